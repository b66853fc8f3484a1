import math

import numpy as np
import pytest
from piloting import scenario, table, told

from isurus_core.errors import InputError
from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.definitions import typestore
from isurus_core.messages.encode import Encoder
from isurus_core.mission import Mission
from isurus_core.samples import AttitudeSample, DepthSample
from isurus_core.vehicle import GliderCommand, HoverCommand, Phase, TruthSample
from isurus_nav.control import Autopilot
from isurus_nav.control.limits import Limits
from isurus_nav.history import InputHistory
from isurus_sim.dynamics import Dynamics, Outcome
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey


def open_loop(platform, command, duration_s, **simulation):
    keys = {"launch": {"depth": 50, "heading_deg": 0}, "ocean": {"seabed": {"depth": 900}}} | simulation
    flown = scenario(keys, platform=platform, origin={"latitude": 40, "longitude": -8})
    dynamics = Dynamics(flown, 0)
    return table([dynamics.step(command) for _ in range(round(duration_s / flown.simulation.step))])


def short_glider(**changes):
    plan = [{"north": 0, "east": -450}]
    return load_scenario("glider").changed({"plan": plan, "undulation.deep": 40, "simulation.step": 1} | changes)


def short_rov(**changes):
    no_boat = {"beacons": [], "simulation.craft": {}, "simulation.sensors.usbl": None, "cruise_depth": 5}
    return load_scenario("rov").changed(no_boat | {"plan": [{"north": 0, "east": 60}]} | changes)


def test_a_glider_settles_where_lift_and_drag_balance_its_weight():
    end = open_loop("glider", GliderCommand(0, 0.0, 1.0, 0.8), 400)[-1]
    speed_mps, attack_rad = math.hypot(end.forward_mps, end.down_mps), math.atan2(end.down_mps, end.forward_mps)
    glide_rad, weight_n = attack_rad - end.pitch_rad, 1025 * 9.81 * 250e-6
    pressure_n = 1025 / 2 * 0.1 * speed_mps**2
    assert math.degrees(end.pitch_rad) == pytest.approx(-math.degrees(math.atan(0.8 * 1.8 / 3)), abs=1)
    assert pressure_n * 6.1 * attack_rad == pytest.approx(weight_n * math.cos(glide_rad), rel=0.05)
    assert pressure_n * (0.15 + 6.1 * attack_rad**2) == pytest.approx(weight_n * math.sin(glide_rad), rel=0.05)


def test_a_glider_turns_to_starboard_on_its_radius():
    end = open_loop("glider", GliderCommand(0, math.radians(25), 1.0, 0.7), 400)[-1]
    assert end.forward_mps * math.cos(end.pitch_rad) / end.yaw_rate_radps == pytest.approx(12, rel=0.2)


@pytest.mark.parametrize("platform", ["glider", "hovering"])
def test_at_rest_it_floats_up_and_the_wind_takes_it(platform):
    keys = {"launch": {"depth": 5}, "ocean": {"wind": {"east": 10}, "current": {"north": 0.1}}}
    truth = open_loop(platform, COMMANDS[platform].stop(0, Phase.FLOATING), 400, **keys)
    assert abs(truth.east_m[truth.depth_m > 1]).max() < 0.5
    assert truth.depth_m[-1] == pytest.approx(0.1, abs=0.02)
    last = truth[truth.time_s >= 300]
    assert (np.ptp(last.north_m), np.ptp(last.east_m)) == pytest.approx((10, 30), abs=1.5)
    assert not truth.current_east_mps.any()


@pytest.mark.parametrize(
    ("efforts", "moved", "speed"),
    [
        ((1, 0, 0, 0), "forward_mps", 1.05),  # 80 = 13 v + 60 v^2
        ((0, 1, 0, 0), "starboard_mps", 0.81),
        ((0, 0, 1, 0), "down_mps", 0.615),  # less its buoyancy
        ((0, 0, 0, 1), "yaw_rate_radps", 1.21),
    ],
)
def test_each_of_an_rovs_axes_reaches_the_speed_at_which_drag_meets_thrust(efforts, moved, speed):
    assert open_loop("hovering", HoverCommand(0, *efforts), 15)[-1][moved] == pytest.approx(speed, abs=0.01)


def test_a_glider_flies_yos_and_takes_fixes_afloat_with_no_attitude():
    flight = fly(short_glider(), 1)
    truth, log = flight.truth, flight.log
    assert flight.outcome == Outcome.COMPLETED
    assert truth.depth_m.max() == pytest.approx(40, abs=2)
    assert np.sum(np.diff(truth.depth_m > 20)) >= 6
    assert np.median(np.abs(truth.pitch_rad[truth.depth_m > 10])) == pytest.approx(math.radians(26), abs=0.02)
    assert np.interp(log.attitude.time_s, truth.time_s, truth.depth_m).min() > 0.49
    assert log.gnss.time_s[10] < log.attitude.time_s[0] and log.attitude.time_s[-1] < log.gnss.time_s[-10]
    assert not len(log.propeller)
    afloat = flight.estimates[-1]
    assert math.dist((afloat.north_m, afloat.east_m), (truth.north_m[-1], truth.east_m[-1])) < 10


def test_an_rov_stops_holds_and_turns_on_the_spot_in_a_current():
    plan = [{"north": 0, "east": 15, "hold": 40}, {"north": 0, "east": 15, "heading_deg": 200, "hold": 5}]
    flight = fly(short_rov(plan=[*plan, {"north": 10, "east": 15, "heading_deg": 90}]), 0)
    truth, waypoint = flight.truth, flight.actuators.waypoint
    assert flight.outcome == Outcome.COMPLETED
    there = truth[(truth.time_s > truth.time_s[waypoint == 0][-1] - 35) & (waypoint < 2)]
    assert np.hypot(there.north_m, there.east_m - 15).max() < 0.6
    assert np.abs(there.depth_m - 5).max() < 0.15
    assert np.degrees(there.heading_rad[[0, -1]]) == pytest.approx([90, 200], abs=5)
    sideways = truth[(waypoint == 2) & (truth.north_m > 4) & (truth.north_m < 8)]
    assert sideways.starboard_mps.mean() == pytest.approx(-0.4, abs=0.08)
    # The log's thrust is the command of the tick before.
    thrust = flight.log.thrust
    ticks = np.round(thrust.time_s[1:] / 0.1).astype(int) - 1
    assert np.array_equal(thrust.starboard[1:], flight.actuators.starboard[ticks])


@pytest.mark.parametrize(
    ("flown", "fault", "key"),
    [
        (short_glider, {"kind": "port_blocked", "size": 300, "start": 420}, "ballast"),
        (short_glider, {"kind": "rudder_jammed", "size": 10, "start": 420}, "rudder"),
        (short_glider, {"kind": "attitude_silent", "start": 420}, "stalled"),
        (short_glider, {"kind": "leak", "start": 420}, "leak"),
        (short_rov, {"kind": "port_blocked", "size": 600, "start": 10}, "depth_cell"),
        (short_rov, {"kind": "lifted", "start": 40, "duration": 30}, "thrusters"),
        (short_rov, {"kind": "held", "start": 40}, "held"),
    ],
)
def test_a_failsafe_ends_the_dive_and_nothing_drives_afterwards(flown, fault, key):
    survey = Survey(flown(**{"simulation.faults": [fault]}), 1)
    ticks = list(survey)
    assert survey.autopilot.state.breach.name == key
    assert survey.dynamics.outcome == Outcome.STOPPED
    assert max(tick.truth.depth_m for tick in ticks) < survey.autopilot.guard.limits.depth_m + 5
    stopped = next(at for at, tick in enumerate(ticks) if tick.actuators.phase == Phase.FLOATING)
    assert not any(tick.actuators.drives for tick in ticks[stopped:])


@pytest.mark.parametrize("platform", ["glider", "hovering"])
def test_a_real_one_is_driven_only_between_start_and_pause(platform):
    plan, surfacing = [{"north": 500, "east": 0, "depth": 20}], {"timeout": 0.05}
    pilot = Autopilot(Mission(platform=platform, plan=plan, surfacing=surfacing))
    truth = TruthSample(0.0, 0.0, 0.0, 0.1, *[0.0] * 16)
    drives = []
    for tick in range(30):
        if order := {10: pilot.start, 20: pilot.pause}.get(tick):
            order()
        estimate = told(truth)._replace(time_s=tick / 10)
        command = pilot.command(tick / 10, estimate)
        drives.append(command.drives)
    assert not any(drives[:10] + drives[20:]) and all(drives[12:20])


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        (HoverCommand(2.0, 0.1, 0.2, 0.3, 0.4, Phase.SURFACING, 7), {"left": -0.2, "up": -0.3, "yaw": -0.4}),
        (GliderCommand(2.0, 0.1, 0.9, -0.5, Phase.DONE, 1), {"rudder": 0.1, "ballast": 0.9, "trim": -0.5}),
    ],
)
def test_commands_cross_the_graph_in_ros_axes(command, fields):
    ((topic, data),) = Encoder(0).encode(command)
    message = typestore().deserialize_cdr(data, topic.type)
    assert {name: getattr(message, name) for name in fields} == fields
    assert Decoder(0).decode(topic, data) == command


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"simulation.vehicle": "survey"}, "survey needs platform: torpedo"),
        ({"simulation.vehicle": {"fin_area": 0.1}}, "fin_area is a key of torpedoes"),
        ({"simulation.faults": ["astern"]}, "needs platform: torpedo"),
        ({"simulation.step": 0.5}, "at most 0.25 s"),
        ({"simulation.vehicle": {"coefficients": {"surge_thrus": 50}}}, "nearest is surge_thrust"),
    ],
)
def test_what_an_rov_cannot_have_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        Dynamics(short_rov(**changes), 1)


def test_a_torpedo_refuses_a_plan_that_it_would_have_to_hover_for():
    mission = Mission(plan=[{"north": 50, "east": 0, "hold": 10}])
    assert "only platform: hovering" in Limits(mission).doubt_of_plan((0, 0))


def test_a_measured_attitude_displaces_the_level_one_of_a_glider_afloat():
    history = InputHistory(Mission(platform="glider"))
    for time_s in range(21):
        history.add(DepthSample(float(time_s), 0.1))
    assert history.attitudes(18.0, 20.0) == [(19.0, 0.0, 0.0, 0.0), (20.0, 0.0, 0.0, 0.0)]
    assert history.add(AttitudeSample(20.0, 1.0, -0.2, 0.0))
    assert history.attitudes(19.0, 20.0) == [(20.0, 1.0, -0.2, 0.0)]
