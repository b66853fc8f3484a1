import math
from dataclasses import replace

import numpy as np
import pytest

from isurus_core.chart import Chart
from isurus_core.shapes import chart_shape
from isurus_sim import chart, drawing
from isurus_sim.scenario import BUILTIN, load_scenario
from isurus_sim.users_chart import chart_of
from isurus_sim.vehicle.geometry import Geometry
from isurus_sim.world import draw_world

GEOMETRY = Geometry(2.0, 0.2, 1.85, 0.007, 2.0)


def corners(shape):
    return shape.points_m.reshape(-1, 3, 3).transpose(1, 0, 2)


def test_the_hull_is_closed_and_has_the_simulated_volume():
    a, b, c = corners(drawing.hull(GEOMETRY))
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(GEOMETRY.volume_m3, rel=0.04)
    assert np.ptp(drawing.hull(GEOMETRY).points_m, axis=0) == pytest.approx([2.0, 0.2, 0.2])


def test_fins_have_their_area_and_swing_the_way_that_turns_and_dives():
    rudder, planes = drawing.fins(GEOMETRY, 0.3, 0.2)
    for shape, axis, angle in (rudder, 1, 0.3), (planes, 2, 0.2):
        a, b, c = corners(shape)
        assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(2 * GEOMETRY.fin_area_m2)
        trailing = shape.points_m[shape.points_m[:, 0].argmin()]
        assert trailing[axis] == pytest.approx(GEOMETRY.fin_chord_m / 2 * math.sin(angle))
    assert drawing.fins(replace(GEOMETRY, fin_area_m2=0), 0.3, 0.2) == []


def test_a_beam_ends_at_its_echo_or_else_at_its_range():
    down, up = drawing.beams(load_scenario("front"), 20.0, math.nan)
    assert (down.points_m[:, 2].max(), up.points_m[:, 2].min()) == pytest.approx((20, -50))
    assert np.ptp(down.points_m[:, 1]) == pytest.approx(40 * math.tan(math.radians(3.5)))


def test_the_animals_are_drawn_where_they_live():
    scenario = load_scenario("front")
    world = draw_world(scenario, 0)
    shapes = {shape.name: shape.points_m for shape in drawing.world_shapes(scenario, world)}
    assert shapes["calanus"].mean(axis=0) == pytest.approx([1000, 0, 22], abs=5)
    north, east, depth = shapes["cod"].T
    assert np.mean(world.ocean.seabed(north, east) - depth) == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize("name", BUILTIN)
def test_every_built_in_world_is_finite_and_small_enough_to_publish(name):
    scenario = load_scenario(name)
    for shape in drawing.world_shapes(scenario, draw_world(scenario, 1)):
        assert np.isfinite(shape.points_m).all() and np.isfinite(shape.rgba).all() and len(shape.points_m) < 30000


def test_the_chart_is_drawn_at_the_seabeds_level():
    scenario = load_scenario("charted")
    world = draw_world(scenario, 1)
    (shape,) = drawing.world_shapes(scenario, world, chart_of(scenario, 1))
    north, east, depth = shape.points_m.T
    assert shape.name == "chart" and len(depth) < 30000
    assert 0.02 < np.sqrt(np.mean((depth - world.ocean.seabed(north, east)) ** 2)) < 0.15


def test_a_chart_on_an_unknown_datum_lies_under_the_track_and_keeps_its_holes():
    depth_m = np.full((21, 21), 2.0)
    depth_m[8:13, 8:13] = np.nan
    way_m = np.array([(20, 20, 5), (100, 100, 30), (180, 180, 9)], float)
    points_m = chart_shape(Chart("", (0.0, 0.0), 10.0, depth_m), way_m).points_m
    assert points_m[:, 2] == pytest.approx(10)
    assert np.abs(points_m[:, :2] - 100).max(axis=1).min() > 29
    assert not len(chart_shape(Chart("", (900.0, 0.0), 10.0, depth_m), way_m).points_m)


def test_wide_lines_keep_clear_of_the_vehicle():
    line_m = np.array([(-50, 3, 4), (50, 3, 4), (50, 4, 4), (0, 0, 4), (1, 0, 4)], float)
    parts_m = chart.beyond(line_m, (0, 0, 9), 5.0).reshape(-1, 2, 3)
    assert parts_m[:2, :, 0].tolist() == [[-50, pytest.approx(-4)], [pytest.approx(4), 50]]
    assert np.hypot(parts_m[..., 0], parts_m[..., 1]).min() == pytest.approx(5)
    assert np.linalg.norm(np.diff(parts_m, axis=1), axis=2).sum() == pytest.approx(92 + 1 + math.hypot(50, 4) - 5)


def test_the_wide_route_keeps_clear_of_where_a_fast_vehicle_will_be():
    mission = load_scenario("front").mission
    drawn = chart.Chart(mission, [(0, 0, 0)], GEOMETRY, 0.5)
    for north_m in 100, 106:
        drawn.trail.add((north_m, 0, 0))
        route_m = drawn.lines((north_m, 0, 0))[1].points_m
    assert route_m[route_m[:, 0] > 106, 0].min() == pytest.approx(106 + 6 + 9)
    assert drawn.wake((107, 0, 0)).points_m[:, 0].max() == pytest.approx(107 - GEOMETRY.length_m)


def test_dots_near_the_vehicle_are_only_small():
    given = drawing.Shape("fixes", "points", np.array([(3, 0, 5), (40, 0, 5)], float), (0, 1, 0, 1), (1.5,) * 3)
    small, large = chart.Chart(load_scenario("usbl").mission, [], GEOMETRY, 0.5).dots(given, (0, 0, 5))
    assert len(small.points_m) == 2 and small.size_m[0] < GEOMETRY.length_m / 10
    assert large.points_m.tolist() == [[40, 0, 5]] and large.size_m == given.size_m
