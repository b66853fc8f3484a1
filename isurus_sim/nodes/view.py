"""Markers of the true vehicle and its world. It only listens, so that watching changes no result."""

import math
from functools import partial
from typing import cast

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from isurus_core.messages import topics
from isurus_core.messages.topics import Topic
from isurus_core.ros import markers, qos
from isurus_core.vehicle import TruthSample
from isurus_sim import drawing
from isurus_sim.nodes.base import SimulatorNode
from isurus_sim.world import draw_world

_KINDS = {"triangles": Marker.TRIANGLE_LIST, "line": Marker.LINE_STRIP, "cubes": Marker.CUBE_LIST}
_FRAME_PERIOD_S = 0.05
_TRAIL_POINTS = 1000
_FRAMES_PER_TRAIL = 5


def shape_marker(header: Header, shape: drawing.Shape, on_body: bool = False) -> Marker:
    rgba = np.asarray(shape.rgba)
    scale = np.take(shape.size_m, [1, 0, 2]) if shape.kind == "cubes" else shape.size_m
    overall = rgba if rgba.ndim == 1 else np.ones(4)
    marker = markers.marker(header, shape.name, 0, _KINDS[shape.kind], list(scale), list(overall))
    marker.points = markers.body_points(shape.points_m) if on_body else markers.points(shape.points_m)
    if rgba.ndim == 2:
        marker.colors = [markers.colour(row) for row in rgba.tolist()]
    return marker


class View(SimulatorNode):
    def __init__(self) -> None:
        super().__init__("view")
        self._newest: dict[Topic, bytes] = {}
        self._trail_m: list[tuple[float, ...]] = []
        self._trail_step_m = 0.5
        self._frames = 0

    def work(self) -> None:
        world = draw_world(self.scenario, self.seed)
        self._geometry = world.vehicle.geometry
        self._header = Header(frame_id=topics.prefixed(self.get_namespace(), "map"))
        self._hull = shape_marker(self._header, drawing.hull(self._geometry), on_body=True)
        shapes = [shape for shape in drawing.world_shapes(self.scenario, world) if len(shape.points_m)]
        scene = [shape_marker(self._header, shape) for shape in shapes]
        self.advertise(topics.VIEW_WORLD, topics.VIEW_VEHICLE)
        beacons = markers.beacon_markers(self._header, dict(world.beacons_ned_m))
        self.send(topics.VIEW_WORLD, MarkerArray(markers=scene + beacons))
        for topic in topics.TRUTH, topics.ALTITUDE, topics.HEADROOM:
            self.listen(topic, partial(self._keep, topic), qos.NEWEST_IN)
        self.every(_FRAME_PERIOD_S, self._draw)
        self.spin()

    def _keep(self, topic: Topic, data: bytes) -> None:
        self._newest[topic] = data

    def _echo_m(self, topic: Topic) -> float:
        return cast(float, self.decoder.decode(topic, self._newest[topic])[1]) if topic in self._newest else math.nan

    def _draw(self) -> None:
        if topics.TRUTH not in self._newest:
            return
        truth = cast(TruthSample, self.decoder.decode(topics.TRUTH, self._newest.pop(topics.TRUTH)))
        here_m = truth.north_m, truth.east_m, truth.depth_m
        moving = [
            *drawing.fins(self._geometry, truth.rudder_rad, truth.dive_rad),
            *drawing.beams(self.scenario, self._echo_m(topics.ALTITUDE), self._echo_m(topics.HEADROOM)),
        ]
        parts = [self._hull, *(shape_marker(self._header, shape, on_body=True) for shape in moving)]
        pose = markers.pose(here_m, truth.heading_rad, truth.pitch_rad, truth.roll_rad)
        for part in parts:
            part.pose = pose

        if not self._trail_m or math.dist(here_m, self._trail_m[-1]) >= self._trail_step_m:
            self._trail_m.append(here_m)
        if len(self._trail_m) > _TRAIL_POINTS:
            self._trail_m, self._trail_step_m = self._trail_m[::2], 2 * self._trail_step_m
        if self._frames % _FRAMES_PER_TRAIL == 0:
            trail = drawing.Shape("trail", "line", np.array([*self._trail_m, here_m]), (1, 0.8, 0.1, 1), (0.15, 0, 0))
            parts.append(shape_marker(self._header, trail))
        self._frames += 1
        self.send(topics.VIEW_VEHICLE, MarkerArray(markers=parts))


main = View.main
