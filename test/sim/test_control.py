import math

import numpy as np
import pytest
from piloting import fly_on_truth, scenario

from isurus_core.frames import wrap
from isurus_core.mission.control import Gains, Lawnmower
from isurus_core.vehicle import Phase
from isurus_nav.control.pid import Pid
from isurus_sim.dynamics import Dynamics, Outcome
from isurus_sim.flight import fly

ORIGIN = {"latitude": 40.0, "longitude": -8.0}
BEACONS = [
    {"id": name, "north": north, "east": east, "depth": 10, "sigma": 0.1, "turnaround": 0.05}
    for name, north, east in (("A", -100, -200), ("B", 150, 250), ("C", 500, -200))
]


def points(*places):
    return [dict(zip(("north", "east", "depth"), place, strict=False)) for place in places]


def test_the_integral_does_not_wind_up_at_the_limit():
    pid = Pid(Gains(p=1, i=1), limit=1.0)
    assert [pid.update(10.0, 0.0, 0.1) for _ in range(500)][-1] == 1.0
    assert pid.update(-0.5, 0.0, 0.1) == pytest.approx(-0.5)


def test_the_integral_grows_with_a_steady_error():
    pid = Pid(Gains(p=0, i=0.1), limit=1.0)
    assert [pid.update(0.5, 0.0, 0.1) for _ in range(101)][-1] == pytest.approx(0.5)


def test_the_derivative_follows_the_measurement_and_not_the_reference():
    pid = Pid(Gains(p=0, d=2), limit=10.0)
    assert [pid.update(reference, 0.0, 0.1) for reference in (0.0, 5.0)] == [0, 0]
    assert [pid.update(0.0, 0.03 * tick, 0.1) for tick in range(100)][-1] == pytest.approx(-0.6)


def test_a_lawnmower_covers_its_area_there_and_back():
    route = Lawnmower(north=0, east=0, length=100, width=30, spacing=20, bearing_deg=90, depths=(2, 4)).waypoints()
    there = [(0, 0), (0, 100), (-15, 100), (-15, 0), (-30, 0), (-30, 100)]
    assert [(point.north, point.east) for point in route] == there + there[::-1]
    assert [point.depth for point in route] == [2] * 6 + [4] * 6


@pytest.mark.parametrize(
    ("vehicle", "speed"),
    [("survey", 0.75), ("survey", 1.5), ("survey", 2.5), ("isurus", 1.03), ("isurus", 2.06), ("remus100", 1.54)],
)
def test_the_gains_hold_line_depth_and_speed_across_both_seams(vehicle, speed):
    # North-north-west to north-north-east crosses 0; the way back crosses 180 degrees.
    plan = points((80, -15), (160, 0), (160, 30), (80, 45), (0, 30))
    truth, commands, outcome = fly_on_truth(scenario({"vehicle": vehicle}, plan=plan, cruise_speed=speed), seed=1)
    assert outcome == Outcome.COMPLETED
    heading = np.unwrap(truth.heading_rad)
    assert np.ptp(heading) < math.radians(240)
    settled = (commands.waypoint == 4) & (truth.north_m < 30)
    assert np.abs(truth.east_m - 30 - 15 / 80 * truth.north_m)[settled].max() < 0.5
    assert truth.depth_m[settled] == pytest.approx(3, abs=0.15)
    assert truth.depth_m.max() < 3.5
    assert truth.forward_mps[settled] == pytest.approx(speed, rel=0.08)
    assert np.degrees([truth.yaw_rate_radps[settled].std(), truth.pitch_rate_radps[settled].std()]).max() < 1.5


@pytest.mark.parametrize(("cancel", "offset"), [(False, 8 * math.tan(math.asin(0.4 / 1.03))), (True, 0.0)])
def test_a_cross_current_leaves_an_offset_unless_drift_is_cancelled(cancel, offset):
    keys = scenario({"ocean": {"current": {"east": 0.4}}}, plan=points((250, 0)), guidance={"cancel_drift": cancel})
    assert fly_on_truth(keys)[0].east_m[-200:] == pytest.approx(offset, abs=0.1)


def test_the_integral_removes_a_drift_that_the_estimate_does_not_know():
    keys = scenario({"ocean": {"current": {"east": 0.3}}}, plan=points((400, 0)))
    truth = fly_on_truth(keys, spoil=lambda estimate: estimate._replace(current_east_mps=0.0))[0]
    assert truth.east_m[:600].max() > 1.5
    assert truth.east_m[-200:] == pytest.approx(0, abs=0.1)


def test_the_autopilot_steers_on_the_estimate():
    truth = fly_on_truth(scenario(), spoil=lambda estimate: estimate._replace(east_m=estimate.east_m + 10))[0]
    assert truth.east_m[-1] == pytest.approx(-10, abs=0.5)


def test_waypoints_inside_the_turning_circle_do_not_trap_the_vehicle():
    plan = points((30, 0), (30, 0), (30, 2), (29, 1), (31, -1), (0, 0))
    keys = scenario({"ocean": {"current": {"east": 0.5}}}, plan=plan, guidance={"acceptance": 0})
    truth, _, outcome = fly_on_truth(keys)
    assert outcome == Outcome.COMPLETED
    assert truth.time_s[-1] < 200


def test_a_current_that_cannot_be_stemmed_still_ends_the_run():
    assert fly_on_truth(scenario({"ocean": {"current": {"north": -2}}}, plan=points((20, 0))))[2] == Outcome.STOPPED


def test_undulation_saw_tooths_between_its_limits():
    keys = scenario(
        {"vehicle": "survey"}, plan=points((700, 0)), cruise_speed=1.5, undulation={"shallow": 3, "deep": 20}
    )
    depth = fly_on_truth(keys, seed=1)[0].depth_m[400:]
    turns = depth[1:-1][np.diff(np.sign(np.diff(depth))) != 0]
    assert len(turns) >= 6
    assert turns[::2] == pytest.approx(20, abs=0.5)
    assert turns[1::2] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("dive", [{"undulation": {"shallow": 2, "deep": 35}}, {"cruise_depth": 35}])
def test_the_altimeter_keeps_the_vehicle_clear_of_a_bank(dive):
    ocean = {"seabed": {"depth": 40, "mounds": [{"north": 350, "east": 0, "radius": 70, "height": 28}]}}
    simulation = {"vehicle": "survey", "ocean": ocean, "sensors": {"echosounder": {}}}
    keys = scenario(simulation, plan=points((600, 0)), cruise_speed=1.5, seabed_clearance=4, **dive)
    truth, _, outcome = fly_on_truth(keys, seed=1)
    altitude = Dynamics(keys, 1).world.ocean.seabed(truth.north_m, truth.east_m) - truth.depth_m
    assert outcome == Outcome.COMPLETED
    assert 3 < altitude.min() < 5
    assert fly_on_truth(keys.changed({"simulation.sensors.echosounder": None}))[2] == Outcome.AGROUND


def test_the_vehicle_surfaces_for_gnss_on_time_and_at_a_marked_waypoint():
    plan = [{"north": 330, "east": 0, "surface": True}]
    flight = fly(scenario(origin=ORIGIN, plan=plan, surfacing={"every": 100, "stay": 15}), 1)
    times = flight.log.gnss.time_s
    calls = np.split(times, np.flatnonzero(np.diff(times) > 10) + 1)[1:]
    assert flight.outcome == Outcome.COMPLETED
    assert [call[-1] - call[0] >= 14 for call in calls] == [True] * 3
    assert flight.truth.depth_m[-1] < 0.3


def test_surfacing_gives_up_when_no_fix_comes():
    keys = {"origin": ORIGIN, "plan": points((220, 0)), "surfacing": {"every": 100, "timeout": 20}}
    truth, commands, _ = fly_on_truth(scenario({"sensors": {"gnss": {"dropout": 1}}}, **keys), seed=1)
    assert np.sum((commands.phase == Phase.SURFACING) & (truth.depth_m < 0.6)) == pytest.approx(200, abs=2)
    assert truth.depth_m[-1] > 2


@pytest.mark.parametrize(
    "fault",
    [{"time_s": 40.0}, {"var_east_m2": 1e4}, {"north_m": math.nan}, {"heading_rad": math.nan}, None],
    ids=["stale", "uncertain", "no position", "no heading", "none"],
)
@pytest.mark.parametrize(
    ("depth_m", "until_s", "goes_on"), [(3, 50, True), (0, 44, True), (0, 50, False), (3, 95, False), (15, 140, False)]
)
def test_after_a_bad_estimate_it_goes_on_only_if_nobody_can_have_got_hold_of_it(fault, depth_m, until_s, goes_on):
    def spoil(estimate):
        return (fault and estimate._replace(**fault)) if 40 < estimate.time_s < until_s else estimate

    truth, commands, outcome = fly_on_truth(scenario(cruise_depth=depth_m), spoil=spoil)
    assert commands.rpm[399] > 500
    assert not commands.rpm[(truth.time_s > 42.1) & (truth.time_s < until_s)].any()
    assert commands.rpm[truth.time_s > 42.1].any() == goes_on
    assert outcome == (Outcome.COMPLETED if goes_on else Outcome.STOPPED)


def test_without_a_position_it_waits_then_circles_at_the_surface_then_floats():
    keys = scenario({"duration": 250}, failsafe={"wait": 10, "search": 200})
    truth, commands, outcome = fly_on_truth(keys, spoil=lambda estimate: estimate._replace(north_m=math.nan))
    assert truth.time_s[commands.rpm > 0][[0, -1]] == pytest.approx([10, 210], abs=0.2)
    assert outcome == Outcome.STOPPED
    assert truth.depth_m.max() < 0.3
    assert np.hypot(truth.north_m, truth.east_m).max() < 45
    assert np.ptp(np.unwrap(truth.heading_rad)) > math.tau


@pytest.mark.parametrize("aid", [{"origin": ORIGIN}, {"beacons": BEACONS}], ids=["gnss", "ranges"])
def test_it_gets_going_without_a_start(aid):
    flight = fly(scenario({"launch": {"north": -30, "east": 20}}, start=None, **aid), 1)
    assert flight.outcome == Outcome.COMPLETED
    sigma = math.sqrt(flight.estimates.var_north_m2[-1] + flight.estimates.var_east_m2[-1])
    assert math.hypot(flight.truth.north_m[-1] - 100, flight.truth.east_m[-1]) < 4 + 3 * sigma


def test_the_vehicle_always_gets_home_with_its_reserve():
    """On the live filter's estimate, with the current from every side, and strongest near the surface."""
    left = []
    for seed in range(1, 31):
        bearing, strength = 0.7 * seed, 0.2 + 0.1 * (seed % 5)
        current = {"north": strength * math.cos(bearing), "east": strength * math.sin(bearing), "decay_depth": 30}
        simulation = {"vehicle": {"battery": {"capacity": 5}}, "ocean": {"current": current}, "step": 0.2}
        simulation["sensors"] = {name: {"rate": 5} for name in ("compass", "depth", "propeller")}
        keys = scenario(simulation, plan=points((2000, 0)), beacons=BEACONS, battery_return={"reserve": 0.2})
        flight = fly(keys, seed)
        assert flight.outcome == Outcome.RETURNED, seed
        assert math.hypot(flight.truth.north_m[-1], flight.truth.east_m[-1]) < 8, seed
        left.append(1 - flight.truth.energy_used_wh[-1] / 5)
    assert min(left) >= 0.2
    assert np.median(left) < 0.45  # nor does it turn far too early


def test_it_speeds_up_to_get_home_against_a_current_as_fast_as_its_cruise():
    simulation = {"vehicle": {"battery": {"capacity": 30}}, "ocean": {"current": {"north": 1.0}}}
    truth, _, outcome = fly_on_truth(scenario(simulation, plan=points((5000, 0)), battery_return={"reserve": 0.2}))
    assert outcome == Outcome.RETURNED
    assert math.hypot(truth.north_m[-1], truth.east_m[-1]) < 5
    assert truth.energy_used_wh[-1] <= 24


def test_isurus_lasts_twenty_hours_at_two_knots_and_reaches_four():
    cruise, dash = (fly_on_truth(scenario(plan=points((200, 0)), cruise_speed=speed))[0] for speed in (1.03, 2.1))
    assert cruise.forward_mps[-1] == pytest.approx(1.03, abs=0.01)
    assert 700 / (3600 * np.diff(cruise.energy_used_wh[[-601, -1]])[0] / 60) > 20
    assert dash.forward_mps[-1] > 4 * 1852 / 3600
    assert abs(wrap(dash.heading_rad[-1])) < 0.01
