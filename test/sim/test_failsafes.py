"""A vehicle whose mission has no key `failsafe`, closed round the hull, its sensors and the live filter."""

import math

import numpy as np
import pytest
from piloting import Dive, fly_on_truth, scenario, table

from benchmarks.failsafes import MARGIN_M, flown
from isurus_core.messages import topics
from isurus_core.samples import AttitudeSample, DepthSample, NavEstimate, RangeKind, RangeSample
from isurus_nav.control.standstill import Standstill
from isurus_nav.supervisor import Supervisor
from isurus_sim.dynamics import Outcome
from isurus_sim.flight import fly
from isurus_sim.survey import Survey

BEACONS = [
    {"id": name, "north": north, "east": east, "depth": 20, "sigma": 0.5, "turnaround": 0.05}
    for name, north, east in (("A", -100, -150), ("B", 50, 250), ("C", 300, -100))
]
PLAN = [{"north": 150, "east": 0}, {"north": 150, "east": 60}, {"north": 0, "east": 60}]
COARSE = {"depth": {"noise": 0.002, "resolution": 0.01}, "compass": {"noise_deg": 0.1, "resolution_deg": 1}}
WATER = {"fields": {"temperature": 13, "salinity": 35}}


def minimal(*faults, sensors=None, ocean=None, vehicle="isurus", **mission):
    simulation = {"faults": list(faults), "sensors": sensors or {}, "ocean": WATER | (ocean or {}), "vehicle": vehicle}
    return scenario(simulation, **{"beacons": BEACONS, "plan": PLAN, "cruise_depth": 10} | mission)


def fault(kind, start=90, **keys):
    return {"kind": kind, "start": start, **keys}


@pytest.mark.parametrize(
    ("set_fault", "causes", "within_s"),
    [
        (fault("depth_frozen", 0), ["depth_cell"], 45),
        (fault("depth_frozen", 25), ["depth_cell"], 20),
        (fault("depth_frozen"), ["depth_cell"], 35),
        (fault("port_blocked", 25, size=600), ["depth_cell"], 20),
        (fault("depth_silent", duration=100), ["stalled"], 65),
        (fault("heading_frozen", 130), ["rudder"], 60),
        (fault("attitude_frozen", 25), ["dive_fins", "depth_cell", "rudder"], 45),
        (fault("attitude_silent", duration=100), ["stalled"], 65),
        (fault("dive_fin_jammed", size=15), ["dive_fins"], 10),
        (fault("dive_fin_jammed", size=3), ["dive_fins"], 30),
        (fault("dive_fin_jammed", size=-4), ["dive_fins"], 30),
        (fault("rudder_jammed", size=12), ["rudder"], 20),
        (fault("rudder_jammed", size=-1), ["rudder"], 50),
        (fault("held"), ["held"], 45),
        (fault("lifted", duration=100), ["dive_fins", "surfaced"], 20),  # before it is out of the water
        (fault("leak"), ["leak"], 1),
        (fault("battery_drains", size=20), ["battery_return"], 200),
    ],
    ids=lambda value: " ".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_a_fault_ends_the_dive_afloat_with_its_cause(set_fault, causes, within_s):
    ending = flown(minimal(set_fault, sensors=COARSE), 1, afterwards_s=120)
    assert ending.afloat_and_still and ending.past_limit_m < MARGIN_M / 2
    assert ending.cause in causes
    assert ending.delay_s < within_s


@pytest.mark.parametrize("sensors", [{"ctd": {}}, {"echosounder": {}}, {"dvl": {}}], ids=lambda keys: next(iter(keys)))
def test_lifted_out_of_a_run_at_the_surface_it_stops_and_stays_stopped(sensors):
    keys = minimal(fault("lifted", 40, duration=60), sensors=sensors, ocean={"seabed": {"depth": 30}}, cruise_depth=0)
    ending = flown(keys, 1, afterwards_s=60)
    assert (ending.cause, ending.afloat_and_still) == ("water", True)
    assert ending.delay_s < (4 if "ctd" in sensors else 7)


def test_floated_by_a_silent_compass_and_lifted_out_it_does_not_restart_on_deck():
    faults = fault("attitude_silent", 40, duration=55), fault("lifted", 75, duration=90)
    flight = fly(minimal(*faults, cruise_depth=3), 1)
    assert flight.truth.depth_m[1000] < -1 and np.isfinite(flight.estimates.heading_rad[1000])
    assert not flight.actuators.rpm[440:].any()


@pytest.mark.parametrize("slope_deg", [3, 8, 15])
def test_it_turns_away_from_a_beach_and_comes_home(slope_deg):
    keys = minimal({"kind": "beach", "size": slope_deg}, plan=[{"north": 200, "east": 0}], cruise_depth=3)
    flight = fly(keys, 1)
    truth = flight.truth
    assert flight.outcome == Outcome.CALLED_HOME
    assert (flight.world.ocean.seabed(truth.north_m, truth.east_m) - truth.depth_m).min() > 0.7
    assert math.hypot(truth.north_m[-1], truth.east_m[-1]) < 6 and truth.depth_m[-1] < 0.6


def test_with_its_altimeter_blind_near_the_seabed_it_climbs_and_does_not_nose_down():
    flight = fly(minimal(fault("altimeter_blind", 60), ocean={"seabed": {"depth": 8}}), 1)
    assert flight.truth.depth_m.max() < 5.5 and flight.outcome == Outcome.CALLED_HOME


def test_a_shoal_too_shallow_for_the_altimeter_is_not_dived_on():
    ocean = {"seabed": {"depth": 0.7, "mounds": [{"north": 60, "east": 0, "radius": 40, "height": 0.3}]}}
    keys = minimal(
        sensors={"echosounder": {"min_range": 0.5}}, ocean=ocean, start={"north": -20, "east": 0, "sigma": 0}
    )
    flight = fly(keys.changed({"simulation.launch.depth": 0.09}), 1)
    assert flight.outcome in (Outcome.STOPPED, Outcome.CALLED_HOME) and flight.truth.depth_m.max() < 0.4


def test_an_echo_that_is_lost_to_the_range_does_not_hold_the_vehicle_up():
    ocean = {"seabed": {"depth": 15, "slope_deg": 40}}
    keys = minimal(sensors={"echosounder": {"max_range_down": 20}}, ocean=ocean, plan=PLAN[:1], cruise_depth=30)
    flight = fly(keys, 1)
    assert flight.outcome == Outcome.COMPLETED and flight.truth.depth_m[-1] == pytest.approx(30, abs=0.5)


def test_a_current_that_it_cannot_stem_ends_the_dive():
    ending = flown(minimal(ocean={"current": {"north": -1.4}}), 1, afterwards_s=0)
    assert ending.cause in ("max_off_route", "headway") and ending.outcome in (Outcome.CALLED_HOME, Outcome.STOPPED)


def test_a_route_that_takes_far_too_long_is_given_up():
    dive = Dive({"ocean": {"current": {"north": -0.82}}}, plan=[{"north": 600, "east": 0}])
    truth = dive.fly()
    assert (dive.pilot.state.breach.name, dive.dynamics.outcome) == ("max_duration", Outcome.CALLED_HOME)
    assert truth.time_s[truth.north_m.argmax()] == pytest.approx(3 * (600 / 1.03 + 10) + 600, abs=40)


def test_it_does_not_dive_on_a_flat_battery():
    keys = minimal(vehicle={"battery": {"charge": 0.01}})
    assert flown(keys, 1, afterwards_s=0)[1:3] == (Outcome.STOPPED, "checks")
    assert not fly(keys, 1).actuators.rpm.any()


def test_a_second_battery_on_the_topic_sends_no_full_vehicle_home():
    assert flown(minimal({"kind": "second_battery", "size": 45}), 1, afterwards_s=0)[1:3] == (Outcome.COMPLETED, "")


@pytest.mark.parametrize("weather_hpa", [-35, -12, 0, 12, 35])
@pytest.mark.parametrize("on_deck", [True, False])
def test_the_weather_is_taken_out_of_the_live_depth(weather_hpa, on_deck):
    launch = {"kind": "deck", "duration": 30, "size": 1} if on_deck else {"kind": "tow", "duration": 15, "size": 0.1}
    keys = minimal({"kind": "weather", "size": weather_hpa}, launch).changed({"simulation.duration": 90})
    flight = fly(keys, 1)
    reads_as_if_afloat = on_deck and weather_hpa == 12
    error_m = np.mean((flight.estimates.depth_m - flight.truth.depth_m)[-200:])
    assert error_m == pytest.approx(0, abs=0.14 if reads_as_if_afloat else 0.03)


@pytest.mark.parametrize(
    ("vehicle", "speed_mps", "sensors"),
    [
        ("isurus", 1.03, COARSE),
        ({"base": "isurus", "buoyancy": 3}, 1.03, {"depth": {"noise": 0.1}}),
        ("survey", 0.75, {"compass": {"noise_deg": 3, "tilt_noise_deg": 1}}),
        ("survey", 2.5, {"ctd": {}, "echosounder": {"max_range_down": 20}}),
        ("remus100", 1.54, {"dvl": {}}),
    ],
)
def test_a_sound_vehicle_is_left_in_peace(vehicle, speed_mps, sensors):
    plan = [point | {"depth": depth_m} for point, depth_m in zip(PLAN, (20, 0, 6), strict=True)]
    keys = minimal(
        vehicle=vehicle, sensors=sensors, ocean={"current": {"east": 0.3}}, cruise_speed=speed_mps, plan=plan
    )
    ending = flown(keys, 2, afterwards_s=120)
    assert (ending.outcome, ending.cause) == (Outcome.COMPLETED, "")


def test_a_trial_of_a_sound_depth_cell_costs_under_a_metre():
    """The cell is so coarse that it never changes in level flight."""
    survey = Survey(minimal(sensors={"depth": {"noise": 0, "resolution": 0.1}}, plan=[{"north": 400, "east": 0}]), 1)
    rows = [(tick.truth, survey.autopilot.guard.trial_pitch_rad is not None) for tick in survey]
    truth = table([row[0] for row in rows])
    assert any(trying for _, trying in rows) and survey.dynamics.outcome == Outcome.COMPLETED
    assert truth.depth_m[900:] == pytest.approx(10, abs=0.9)


def test_a_vehicle_that_grows_uncertain_comes_up_for_a_fix_before_it_must_stop():
    keys = minimal(beacons=[], origin={"latitude": 40, "longitude": -8}, plan=[{"north": 700, "east": 0}])
    flight = fly(keys, 1)
    assert flight.outcome == Outcome.COMPLETED and np.ptp(flight.log.gnss.time_s) > 100


@pytest.mark.parametrize("angle", ["pitch_rad", "heading_rad"])
def test_an_angle_that_is_wired_with_the_wrong_sign_stops_the_vehicle(angle):
    keys = minimal(beacons=[])
    truth, _, outcome = fly_on_truth(keys, spoil=lambda e: e._replace(**{angle: -getattr(e, angle)}))
    assert outcome == Outcome.STOPPED and truth.depth_m.max() < 15 + MARGIN_M


@pytest.mark.parametrize(("turns_about", "held"), [(True, False), (False, True)])
def test_ranges_that_hardly_change_show_a_held_vehicle_only_if_it_kept_its_heading(turns_about, held):
    places = {"A": (100, -300), "B": (100, 300)}
    standstill = Standstill(scenario(beacons=[{"id": name, "north": n, "east": e} for name, (n, e) in places.items()]))
    verdicts = []
    for step in range(80):
        north_m = 0.4 * (10 - abs(step % 20 - 10)) * turns_about
        heading_rad = math.pi * (turns_about and step % 20 >= 10)
        for name, place in places.items():
            standstill.add(RangeSample(step, name, kind=RangeKind.RANGE, value=math.dist((north_m, 0), place)))
        estimate = NavEstimate._make([0.0] * len(NavEstimate._fields))._replace(heading_rad=heading_rad)
        verdicts.append(standstill.is_held(estimate, 1.0))
    assert any(verdicts) == held


def test_an_estimate_from_before_the_first_depth_has_no_depth():
    supervisor, depths_m = Supervisor(scenario()), []
    supervisor.add(topics.PRESSURE, DepthSample(0.2, 13.0), 0.2)
    for time_s in 0.0, 0.1, 0.2, 0.3:
        supervisor.add(topics.IMU, AttitudeSample(time_s, 0, 0, 0), max(time_s, 0.2))
        depths_m.append(supervisor.without_stale(supervisor.estimate(time_s), max(time_s, 0.2)).depth_m)
    assert depths_m == pytest.approx([math.nan, math.nan, 13, 13], nan_ok=True)
