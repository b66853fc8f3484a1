"""The vehicle and its world as triangles, lines and points, made from the numbers that the simulation itself uses."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from isurus_core.arrays import Floats
from isurus_core.chart import Chart
from isurus_core.mission import Mission
from isurus_core.mounting import beam_body
from isurus_core.shapes import Shape, area, chart_shape, lit, relief, shade, stack, triangles
from isurus_core.view import CRAFT_COLOUR, Extent
from isurus_sim.craft import Craft
from isurus_sim.ocean import Point, ScalarField
from isurus_sim.preflight import legs
from isurus_sim.scenario import Scenario
from isurus_sim.vehicle.geometry import Geometry
from isurus_sim.world import World, draw_world

_SEABED = ((0.20, 0.25, 0.27), (0.07, 0.13, 0.20))
_COLD_TO_WARM = ((0.16, 0.25, 0.70), (0.35, 0.75, 0.85), (0.98, 0.90, 0.45), (0.85, 0.22, 0.15))
_VOLUME_COLOURS = {"calanus": (0.45, 0.95, 0.35), "cod": (0.95, 0.45, 0.90)}
_OTHER_VOLUME = (0.9, 0.9, 0.9)
_ASIDE_M = 20.0
_SPECKS = 1500
_ROUND = np.linspace(0, math.tau, 17)


def hull(geometry: Geometry, platform: str = "torpedo") -> Shape:
    points_m = _box(geometry) if platform == "hovering" else _spindle(geometry)
    if platform == "glider":
        points_m = np.concatenate([points_m, _wings(geometry)])
    return Shape("hull", "triangles", points_m, lit(points_m, np.array([1.0, 0.8, 0.1, 1.0]), 0.55))


def _box(geometry: Geometry) -> Floats:
    """It narrows at the bow, to show which way it faces."""
    x_m = geometry.length_m * np.array([-0.5, -0.5, 0.3, 0.5, 0.5])[:, None]
    half_m = geometry.diameter_m / 2 * np.array([0.0, 1.0, 1.0, 0.6, 0.0])[:, None]
    return triangles(stack(x_m, 1.35 * half_m * np.array([1, 1, -1, -1, 1]), half_m * np.array([-1, 1, 1, -1, -1])))


def _wings(geometry: Geometry) -> Floats:
    out_m = geometry.length_m / 3 * np.array([[-1.0], [0.0], [1.0]])
    return triangles(stack(np.array([0.1, -0.05]) - 0.7 * np.abs(out_m), out_m, 0 * out_m))


def _spindle(geometry: Geometry) -> Floats:
    # Closer stations at the ends, where the outline bends.
    x_m = geometry.tail_x_m + geometry.length_m * (1 - np.cos(np.linspace(0, math.pi, 21))) / 2
    radius_m = np.r_[0.0, geometry.radius_m(x_m)][:, None]
    skin = stack(np.r_[x_m[0], x_m][:, None], radius_m * np.cos(_ROUND), radius_m * np.sin(_ROUND))
    return triangles(skin)


def fins(geometry: Geometry, rudder_rad: float, dive_rad: float) -> list[Shape]:
    """A turn to starboard swings the rudder's trailing edge to starboard; a dive swings the planes' down."""
    if not geometry.fin_area_m2:
        return []
    out_m = geometry.fin_root_m + np.array([[0.0], [geometry.fin_span_m]])
    aft_m = geometry.fin_chord_m * np.array([-0.5, 0.5])

    def pair(name: str, angle_rad: float, axes: list[int]) -> Shape:
        x_m, swing_m = geometry.fin_x_m - aft_m * math.cos(angle_rad), aft_m * math.sin(angle_rad)
        blades = [triangles(stack(x_m, swing_m, side * out_m)[..., axes]) for side in (1, -1)]
        points_m = np.concatenate(blades)
        return Shape(name, "triangles", points_m, lit(points_m, np.array([1.0, 0.25, 0.15, 1.0]), 0.6))

    return [pair("rudder", rudder_rad, [0, 1, 2]), pair("dive planes", dive_rad, [0, 2, 1])]


def beams(scenario: Scenario, down_m: float = math.nan, up_m: float = math.nan) -> list[Shape]:
    """Each cone ends at its echo, or at its greatest range if there is none."""
    keys, mount = scenario.simulation.sensors.echosounder, scenario.mounts.echosounder
    if keys is None:
        return []
    axis = np.array(beam_body(mount))
    _, across, other = np.linalg.svd(axis[None])[2]
    rim = math.tan(math.radians(keys.beam_width_deg) / 2) * (
        np.outer(np.cos(_ROUND), across) + np.outer(np.sin(_ROUND), other)
    )
    cones = []
    for name, sign, most_m, echo_m in ("down", 1, keys.max_range_down, down_m), ("up", -1, keys.max_range_up, up_m):
        if most_m:
            mouth = np.fmin(echo_m, most_m) * (sign * axis + rim)
            skin = np.stack([np.zeros_like(mouth), mouth]) + mount.lever_body_m
            cones.append(Shape(f"beam {name}", "triangles", triangles(skin), (0.4, 0.85, 1.0, 0.25)))
    return cones


def plan_m(mission: Mission, start_m: Sequence[Sequence[float]]) -> Floats:
    level_m = 0.0 if mission.undulation else mission.cruise_depth
    route = [(point.north, point.east, level_m if point.depth is None else point.depth) for point in mission.route]
    return np.array([*start_m, *route], float).reshape(-1, 3)


def craft(name: str, length_m: float, has_heading: bool) -> Shape:
    """A boat with its origin on the waterline, or a buoy if nobody knows where its bow is."""
    if has_heading:
        x_m, half_m = length_m * np.array([[-0.5, -0.5, 0.1, 0.35, 0.5], [0.0, 0.14, 0.17, 0.11, 0.0]])[..., None]
        skin = stack(x_m, half_m * np.array([0, 1, 1, -1, -1, 0]), half_m * np.array([0.4, 0, -0.7, -0.7, 0, 0.4]))
    else:
        radius_m, down_m = (
            length_m * np.array([[0.0, 0.2, 0.2, 0.04, 0.0], [0.05, 0.05, -0.08, -0.12, -0.5]])[..., None]
        )
        skin = stack(radius_m * np.cos(_ROUND), radius_m * np.sin(_ROUND), down_m)
    points_m = triangles(skin)
    return Shape(f"craft {name}", "triangles", points_m, lit(points_m, np.array(CRAFT_COLOUR), 0.5))


def extent_of(scenario: Scenario) -> Extent:
    """The same for every seed."""
    return Extent.of(scenario, _craft_reach_m(scenario))


def _craft_reach_m(scenario: Scenario) -> list[Point]:
    """Places that bound where the craft will go."""
    places_m: list[complex] = []
    for beacon in (each for each in scenario.beacons if each.moving):
        keys, given_m = scenario.craft_of(beacon.id), scenario.craft_place_m(beacon.id)
        if keys.motion == "drifts":
            world = draw_world(scenario, 0)
            buoy, planned_s = Craft(scenario, world, 0, beacon), sum(leg.duration_s for leg in legs(scenario, world))
            for time_s in np.linspace(0, min(planned_s, scenario.simulation.duration or math.inf), 50).tolist():
                buoy.follow(time_s, 0j)
                places_m.append(complex(*buoy.pose(time_s).antenna_ned_m[:2]))
        else:
            way = [point for point in (scenario.start, *scenario.route) if point] if keys.motion == "escorts" else []
            centres_m = [given_m + complex(point.north, point.east) for point in way] or [given_m]
            places_m += [centre_m + keys.radius * side for centre_m in centres_m for side in (1, 1j, -1, -1j)]
    return [(place_m.real, place_m.imag, 0.0) for place_m in places_m]


def world_shapes(scenario: Scenario, world: World, chart: Chart | None = None) -> list[Shape]:
    """A chart is drawn in the seabed's place, and at its level."""
    plan, extent = plan_m(scenario, [world.start_ned_m]), extent_of(scenario)
    around_m = np.array([*plan, *world.beacons_ned_m.values(), *_craft_reach_m(scenario)])
    shapes = [_seabed(world, around_m)]
    if chart:
        north_m, east_m, depth_m = shapes[0].points_m.T
        datums_m = depth_m - chart.at(north_m, east_m)
        if np.isfinite(datums_m).any():
            shapes = [chart_shape(chart, around_m, float(np.nanmedian(datums_m)))]
    fields = world.ocean.fields
    if "temperature" in fields:
        shapes.append(_section(world, plan, extent))
    animals = [name for name in _animals(scenario) if name in fields]
    return shapes + [part for name in animals for part in _volume(name, fields[name], world, plan, extent)]


def _animals(scenario: Scenario) -> list[str]:
    sensors = scenario.simulation.sensors
    echogram = sensors.echosounder.echogram if sensors.echosounder else None
    seen = [*(scatterer.field for scatterer in (echogram.scatterers if echogram else ()))]
    return list(dict.fromkeys([*_VOLUME_COLOURS, *seen, *([sensors.camera.field] if sensors.camera else [])]))


def _seabed(world: World, around_m: Floats) -> Shape:
    north_m, east_m = area(around_m, 0.1, 3000)
    depth_m = world.ocean.seabed(north_m, east_m) + np.zeros_like(north_m)
    return relief("seabed", stack(north_m, east_m, depth_m), _SEABED)


def _section(world: World, plan_m: Floats, extent: Extent) -> Shape:
    """Along the far side of the plan, as the first view sees it, so that it hides nothing."""
    low_m, high_m = plan_m[:, :2].min(axis=0) - _ASIDE_M, plan_m[:, :2].max(axis=0) + _ASIDE_M
    corner_m = np.array([high_m[0], low_m[1]])
    north_m, east_m = np.linspace(corner_m, low_m if extent.faces_west else high_m, 60).T
    depth_m = np.outer(world.ocean.seabed(north_m, east_m) + np.zeros_like(north_m), np.linspace(0, 1, 36))
    points_m = triangles(stack(north_m[:, None], east_m[:, None], depth_m))
    temperature_c = world.ocean.fields["temperature"](*points_m.T)
    return Shape("temperature", "triangles", points_m, shade(temperature_c, _COLD_TO_WARM, 1.0) * [0.7, 0.7, 0.7, 1])


def _volume(name: str, field: ScalarField, world: World, plan_m: Floats, extent: Extent) -> list[Shape]:
    """Specks, as dense as the animals are where they pass a quarter of their greatest concentration."""
    north_m, east_m = area(plan_m, 0.15, 900)
    seabed_m = world.ocean.seabed(north_m, east_m) + np.zeros_like(north_m)
    low_m, high_m = (north_m.min(), east_m.min(), 0.0), (north_m.max(), east_m.max(), max(float(seabed_m.max()), 1.0))
    random = np.random.default_rng(0)
    places_m = random.uniform(low_m, high_m, (200_000, 3))
    places_m = places_m[places_m[:, 2] < world.ocean.seabed(places_m[:, 0], places_m[:, 1])]
    amount = field(*places_m.T) + np.zeros(len(places_m))
    share = amount / max(amount.max(initial=0.0), 1e-300)
    specks_m = places_m[(share > 0.25) & (random.random(len(share)) < share)][:_SPECKS]
    # Those that the vehicle will pass are small, or one of them could fill the picture that follows it.
    run_m = np.r_[0.0, np.hypot(*np.diff(plan_m[:, :2], axis=0).T).cumsum()]
    way_m = np.column_stack([np.interp(np.linspace(0, run_m[-1], 5000), run_m, axis) for axis in plan_m[:, :2].T])
    near = KDTree(way_m).query(specks_m[:, :2])[0] < 1.2 * _ASIDE_M
    rgba, size_m = (*_VOLUME_COLOURS.get(name, _OTHER_VOLUME), 1.0), 0.8 * extent.pixel_m
    return [
        Shape(name, "points", specks_m[~near], rgba, (size_m,) * 3),
        Shape(f"{name} on the way", "points", specks_m[near], rgba, (min(size_m, 0.3),) * 3),
    ]
