"""Markers of the vehicle, its plan and its world. It only listens, so that watching changes no result."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from isurus_core.arrays import Floats
from isurus_core.chart import read_chart
from isurus_core.messages import topics
from isurus_core.messages.convert import quaternion_of
from isurus_core.messages.topics import Topic
from isurus_core.mission import load_mission
from isurus_core.payload import AltitudeSample, HeadroomSample
from isurus_core.ros import markers, qos
from isurus_core.ros.markers import shape_marker
from isurus_core.ros.node import IsurusNode
from isurus_core.samples import BeaconSample, FixSample, NavEstimate, UsblSample
from isurus_core.shapes import Shape, area, chart_shape
from isurus_core.vehicle import TruthSample
from isurus_core.view import Extent
from isurus_sim import chart, drawing
from isurus_sim.craft_chart import CraftChart
from isurus_sim.scenario import Scenario, load_scenario
from isurus_sim.users_chart import chart_of
from isurus_sim.vehicle.geometry import Geometry
from isurus_sim.vehicle.glider import Glider
from isurus_sim.vehicle.rov import Rov
from isurus_sim.world import draw_world

_FRAME_PERIOD_S = 0.05
_FRAMES_PER_TRAIL = 5
_ANY_TORPEDO = Geometry(1.6, 0.19, 1.48, 0.007, 2.0)  # a mission does not say what its vehicle looks like
_USUAL = {"glider": Glider.geometry, "hovering": Rov.geometry}


class View(IsurusNode):
    def __init__(self) -> None:
        super().__init__("view")
        self._name = self.parameter("scenario", "aveiro", "A scenario file, or a built-in name.")
        self._seed = self.parameter("seed", 1, "Of the world's errors.")
        self._mission_path = self.parameter("mission", "", "A real vehicle's mission file: its estimate is then drawn.")
        self._scenario: Scenario | None = None
        self._newest: dict[Topic, bytes] = {}
        self._state: TruthSample | NavEstimate | None = None
        self._frames = 0

    def work(self) -> None:
        if self._mission_path:
            self.mission = mission = load_mission(Path(self._mission_path).expanduser())
            self._geometry, self._source = _USUAL.get(mission.platform, _ANY_TORPEDO), topics.NAV_STATE
            start_m = [(mission.start.north, mission.start.east, 0.0)] if mission.start else []
            shapes = self._charted(drawing.plan_m(mission, start_m))
            beacons_m = {beacon.id: mission.beacon_ned_m(beacon) for beacon in mission.fixed_beacons}
            self._pixel_m = Extent.of(mission).pixel_m
        else:
            self._scenario = load_scenario(self._name)
            self.mission, world = self._scenario.mission, draw_world(self._scenario, self._seed)
            self._geometry, self._source = world.vehicle.geometry, topics.TRUTH
            shapes, start_m = (
                drawing.world_shapes(self._scenario, world, chart_of(self._scenario, self._seed)),
                [world.start_ned_m],
            )
            beacons_m, self._pixel_m = dict(world.beacons_ned_m), drawing.extent_of(self._scenario).pixel_m
        self.set_epoch(0)
        self._craft = CraftChart(self.mission, self._pixel_m)
        self._chart = chart.Chart(self.mission, start_m, self._geometry, self._pixel_m)
        self._header = header = Header(frame_id=topics.prefixed(self.get_namespace(), "map"))
        self._hull = self._on_body(drawing.hull(self._geometry, self.mission.platform))
        self._pointer = shape_marker(header, self._chart.pointer(), on_body=True)
        scene = [shape_marker(header, shape) for shape in (*shapes, *self._chart.fixed()) if len(shape.points_m)]
        self.advertise(topics.VIEW_WORLD, topics.VIEW_VEHICLE)
        # A lock-step logger asks for a transient-local /tf, and both ends warn of a publisher that offers less.
        self.advertise(topics.TF, profile=qos.LATCHED_BY_MANY)
        self.send(
            topics.VIEW_WORLD, MarkerArray(markers=scene + markers.beacon_markers(header, beacons_m, self._pixel_m))
        )
        for topic in (self._source, topics.ALTITUDE, topics.HEADROOM) if self._scenario else (self._source,):
            self.listen(topic, partial(self._keep, topic), qos.NEWEST_IN)
        for topic in topics.BEACON_STATE, topics.USBL, topics.FIX:
            self.listen(topic, partial(self._on_craft, topic))
        self.listen(topics.UNCERTAINTY, self._make_room)
        self.every(_FRAME_PERIOD_S, self._draw)
        self.spin()

    def _charted(self, plan_m: Floats) -> list[Shape]:
        if not self.mission.chart:
            return []
        path = Path(self._mission_path).expanduser().parent / self.mission.chart
        way_m = plan_m if len(plan_m) else np.zeros((1, 3))
        north_m, east_m = area(way_m, 0.5, 4)
        bounds_m = north_m.min(), north_m.max(), east_m.min(), east_m.max()
        return [chart_shape(read_chart(path, self.mission.plane, bounds_m), way_m)]

    def _on_body(self, shape: Shape) -> Marker:
        """Locked to the frame that the camera follows, so that it stays in the picture however RViz lags."""
        marker = shape_marker(Header(frame_id=self.encoder.frame(topics.VIEWED_FRAME)), shape, on_body=True)
        marker.frame_locked = True
        return marker

    def _keep(self, topic: Topic, data: bytes) -> None:
        self._newest[topic] = data

    def _on_craft(self, topic: Topic, data: bytes) -> None:
        self._craft.add(cast(BeaconSample | UsblSample | FixSample, self.decoder.decode(topic, data)), self._state)

    def _craft_markers(self, here_m: Sequence[float]) -> list[Marker]:
        drawn = []
        for shape in self._craft.lines():
            if shape.kind == "points":
                for dots in self._chart.dots(shape, here_m):
                    drawn.append(shape_marker(self._header, dots))
                    drawn[-1].type = Marker.SPHERE_LIST
            else:
                drawn.append(shape_marker(self._header, shape))
        for number, (name, shape, (north_m, east_m, _), attitude) in enumerate(self._craft.craft.values()):
            body = shape_marker(self._header, shape, on_body=True)
            body.pose = markers.pose((north_m, east_m, 0.0), *attitude)
            above_m = north_m, east_m, -45 * self._pixel_m
            drawn += [body, markers.label(self._header, "craft names", number, name, above_m, self._pixel_m)]
        return drawn

    def _make_room(self, _: bytes) -> None:
        """The smoothed track has come, and lies where the trail does."""
        names = "trail", "route", "raw fixes", "raw fixes from afar"
        gone = [Marker(header=self._header, ns=name, action=Marker.DELETE) for name in names]
        self.send(topics.VIEW_VEHICLE, MarkerArray(markers=gone))

    def _echo_m(self, topic: Topic) -> float:
        if topic not in self._newest:
            return math.nan
        return cast(AltitudeSample | HeadroomSample, self.decoder.decode(topic, self._newest[topic]))[1]

    def _draw(self) -> None:
        if self._source not in self._newest:
            return
        state = cast(TruthSample | NavEstimate, self.decoder.decode(self._source, self._newest.pop(self._source)))
        here_m, angles = state[1:4], state[4:7]
        if not math.isfinite(sum(state[1:7])):
            return
        self._state = state
        moving = drawing.fins(self._geometry, getattr(state, "rudder_rad", 0.0), getattr(state, "dive_rad", 0.0))
        if self._scenario:
            moving += drawing.beams(self._scenario, self._echo_m(topics.ALTITUDE), self._echo_m(topics.HEADROOM))
        place = here_m[1], here_m[0], -here_m[2], *quaternion_of(*angles)
        self.send(topics.TF, self.encoder.transforms(state.time_s, [("map", topics.VIEWED_FRAME, place)]))
        parts = [self._on_body(shape) for shape in moving]
        staff = self._chart.staff(here_m)
        self._pointer.pose = markers.pose(staff.points_m[-1], angles[0])
        parts += [self._pointer, shape_marker(self._header, staff)]

        self._chart.trail.add(here_m)
        parts.append(shape_marker(self._header, self._chart.wake(here_m)))
        if self._frames % _FRAMES_PER_TRAIL == 0:
            parts += [self._hull, *(shape_marker(self._header, shape) for shape in self._chart.lines(here_m))]
            parts += self._craft_markers(here_m)
        self._frames += 1
        self.send(topics.VIEW_VEHICLE, MarkerArray(markers=parts))


main = View.main
