"""An operator's orders and the failsafes, flown on the truth."""

import math

import pytest
from piloting import Dive, nearest_m, scenario, told

from isurus_core.errors import InputError
from isurus_core.messages.health import Level
from isurus_core.mission.control import Waypoint
from isurus_core.payload import AltitudeSample
from isurus_core.vehicle import BatterySample, Phase
from isurus_nav.control import Autopilot
from isurus_nav.control.autopilot import Refused
from isurus_nav.control.state import Mode, State, StateFile
from isurus_sim.dynamics import Outcome
from isurus_sim.vehicle.motion import EAST

NAN = math.nan
SQUARE = [{"north": 60, "east": 0}, {"north": 60, "east": 60}, {"north": 0, "east": 60}]


def test_only_start_undoes_standby_and_abort():
    dive = Dive(state=State(Mode.STANDBY))
    pilot = dive.pilot
    for stop in (lambda: None), pilot.abort:
        stop()
        pilot.pause()
        with pytest.raises(Refused, match="only start"):
            pilot.resume()
        pilot.go([Waypoint(north=30, east=5)])
        dive.fly(5)
        assert not any(command.rpm for command in dive.commands[-49:])
        pilot.start()
        assert dive.fly(5).rpm[-1] > 500


def test_after_a_pause_it_goes_back_to_where_it_left_the_line_and_skips_no_waypoint():
    dive = Dive({"ocean": {"current": {"north": 0.4}}}, plan=SQUARE)
    left = dive.fly(30)[-1]
    dive.pilot.pause()
    assert dive.fly(150).north_m[-1] > 90
    dive.pilot.resume()
    truth = dive.fly()
    assert nearest_m(truth, left.north_m, left.east_m) < 4
    assert max(nearest_m(truth, **{f"{axis}_m": at for axis, at in corner.items()}) for corner in SQUARE) < 5


def test_a_detour_is_flown_and_then_the_rest_of_the_route():
    dive = Dive(plan=SQUARE)
    left = dive.fly(30)[-1]
    dive.pilot.go([Waypoint(north=100, east=-40, depth=6), Waypoint(north=20, east=-60)])
    truth = dive.fly()
    assert max(nearest_m(truth, *at) for at in [(100, -40), (20, -60), (left.north_m, 0), (60, 0), (0, 60)]) < 4
    assert truth.depth_m.max() == pytest.approx(6, abs=0.6)
    assert dive.dynamics.outcome == Outcome.COMPLETED


@pytest.mark.parametrize("cancelled", [False, True])
def test_an_order_to_come_home_ends_the_mission_unless_it_is_cancelled(cancelled):
    dive = Dive(plan=SQUARE, home={"north": -20, "east": -20})
    dive.fly(70)
    dive.pilot.go([], home=True)
    dive.fly(30)
    if cancelled:
        dive.pilot.cancel()
    assert nearest_m(dive.fly()[-1:], *((0, 60) if cancelled else (-20, -20))) < 4
    assert dive.dynamics.outcome == (Outcome.COMPLETED if cancelled else Outcome.CALLED_HOME)


def test_with_no_route_a_started_vehicle_waits_for_goals():
    dive = Dive()
    dive.pilot = Autopilot(dive.keys.mission.model_copy(update={"plan": ()}), State(Mode.STANDBY))
    dive.fly(1)
    dive.pilot.start()
    assert not dive.fly(5).rpm.any()
    dive.pilot.go([Waypoint(north=30, east=0)])
    assert nearest_m(dive.fly(60), 30, 0) < 3
    assert (dive.commands[-1].rpm, dive.health("mission").message) == (0, "waiting for a goal")


def test_a_jammed_dive_plane_is_stopped_at_the_depth_limit():
    dive = Dive(plan=[{"north": 300, "east": 0}], failsafe={"max_depth": 4.5})
    dive.fly(30)
    truth = dive.fly(spoil=lambda command: command._replace(dive_rad=0.05 if command.rpm else 0.0))
    assert 4.5 < truth.depth_m.max() < 6.5 and truth.depth_m[-1] < 0.6
    assert dive.dynamics.outcome == Outcome.STOPPED
    assert dive.health("failsafe").level == Level.ERROR and "max_depth of 4.5 m" in dive.health("failsafe").message


def test_one_wild_reading_trips_nothing():
    dive = Dive(failsafe={"max_depth": 8, "geofence": {"radius": 150}})
    dive.fly(10)
    assert dive.pilot.command(9.95, told(dive.dynamics.truth)._replace(depth_m=500, east_m=900)).rpm > 0
    dive.fly()
    assert dive.dynamics.outcome == Outcome.COMPLETED


FENCE = {"corners": [{"north": n, "east": e} for n, e in [(-20, -30), (120, -30), (120, 30), (-20, 30)]]}


@pytest.mark.parametrize("response", ["home", "surface"])
@pytest.mark.parametrize(
    "limit", [{"geofence": FENCE}, {"geofence": {"north": 50, "radius": 55}}, {"max_duration": 50}]
)
def test_the_fence_and_the_clock_bring_it_home_or_up(limit, response):
    dive = Dive(failsafe=limit | {"response": response})
    dive.fly(20)
    if "geofence" in limit:
        dive.dynamics._motion.state[EAST] += 60
    while not dive.pilot.state.breach:
        dive.fly(0.5)
    if response == "home":
        with pytest.raises(Refused, match="abort that first"):
            dive.pilot.go([Waypoint(north=10, east=0)])
    truth = dive.fly()
    assert f"failsafe.{next(iter(limit))}" in dive.health("failsafe").message
    if response == "home":
        assert nearest_m(truth[-1:], 0, 0) < 4 and dive.dynamics.outcome == Outcome.CALLED_HOME
    else:
        assert truth.depth_m[-1] < 0.6 and truth.rpm[-1] < 1 and dive.dynamics.outcome == Outcome.STOPPED


def test_a_vehicle_that_cannot_turn_for_home_is_stopped():
    dive = Dive(failsafe={"max_duration": 30})
    truth = dive.fly(spoil=lambda command: command._replace(rudder_rad=0.0))
    assert 45 < truth.time_s[truth.rpm > 100][-1] < 65
    assert "30 s, and then the heading did not follow the rudder" in dive.health("failsafe").message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"failsafe": {"max_depth": 3}}, "waypoint 1 is 3 m deep"),
        ({"failsafe": {"geofence": {"radius": 50}}}, "waypoint 1 .* is outside"),
        ({"failsafe": {"geofence": FENCE}, "home": {"north": 0, "east": 40}}, "home is outside"),
        ({"failsafe": {"geofence": {"corners": SQUARE[:2]}}}, "three or more corners"),
        ({"home": SQUARE[0], "battery_return": {"home": SQUARE[1]}}, "two places"),
    ],
)
def test_a_mission_that_breaks_its_own_limits_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        scenario(**keys)


GAUGES = {
    "mavros": lambda s: s._replace(charge_ah=NAN, capacity_ah=NAN, share=round(s.share, 2)),
    "zeros": lambda s: BatterySample(s.time_s, 0, 0, 0, 0, math.ceil(100 * s.share) / 100),
    "per cent": lambda s: BatterySample(s.time_s, NAN, NAN, NAN, NAN, round(100 * s.share)),
    "no charge": lambda s: s._replace(charge_ah=0.0),
    "no current": lambda s: s._replace(current_a=NAN, share=NAN),
}


@pytest.mark.parametrize("current_mps", [-0.3, 0.4])
@pytest.mark.parametrize("gauge", GAUGES)
def test_any_gauge_brings_it_home_with_its_reserve(gauge, current_mps):
    simulation = {"vehicle": {"battery": {"capacity": 5}}, "ocean": {"current": {"north": current_mps}}}
    dive = Dive(simulation, gauge=GAUGES[gauge], plan=[{"north": 2000, "east": 0}], battery_return={"reserve": 0.2})
    truth = dive.fly()
    assert dive.dynamics.outcome == Outcome.RETURNED and nearest_m(truth[-1:], 0, 0) < 4
    assert 0.2 <= 1 - truth.energy_used_wh[-1] / 5 < 0.5
    assert dive.health("battery").level == Level.OK


@pytest.mark.parametrize("unknown", [(NAN,) * 4, (0,) * 4, (-2, NAN, NAN, -0.01), None])
def test_a_battery_that_tells_nothing_is_an_error_and_no_reason_to_turn(unknown):
    dive = Dive(battery_return={}, failsafe={"waive": "battery"})
    dive.gauge = lambda s: BatterySample(s.time_s, 24, *unknown) if unknown else AltitudeSample(s.time_s, NAN)
    dive.fly(10)
    assert dive.health("battery").level == Level.ERROR and "nothing to go on" in dive.health("battery").message
    assert dive.commands[-1].phase == Phase.SURVEY


def restarted(dive, path, after_s):
    file = StateFile(path / "autopilot.json", dive.keys.mission)
    file.save(1000.0, dive.pilot.state, durably=True)
    dive.pilot = Autopilot(dive.keys.mission, file.load(1000.0 + after_s)[0])


def test_a_restarted_autopilot_goes_on_with_its_leg_its_home_and_its_clock(tmp_path):
    dive = Dive(plan=SQUARE, failsafe={"max_duration": 150})
    dive.fly(90)
    restarted(dive, tmp_path, 20)
    truth = dive.fly(39)
    assert dive.commands[-391].waypoint == dive.commands[-389].waypoint == 1
    assert nearest_m(truth, 60, 60) < 4 and nearest_m(truth, 60, 0) > 20
    dive.fly(2)
    assert dive.commands[-1].phase == Phase.RETURNING
    restarted(dive, tmp_path, 1)
    assert nearest_m(dive.fly()[-1:], 0, 0) < 4


@pytest.mark.parametrize(("order", "after_s"), [("pause", 1), ("abort", 1), ("start", 3600), ("start", -100)])
def test_a_restarted_autopilot_stays_still_if_it_was_stopped_or_gone_for_long(tmp_path, order, after_s):
    dive = Dive(plan=SQUARE)
    dive.fly(70)
    getattr(dive.pilot, order)()
    restarted(dive, tmp_path, after_s)
    dive.fly(5)
    assert not any(command.rpm for command in dive.commands[-49:])
    dive.pilot.start()
    dive.fly(1)
    assert dive.commands[-1].rpm > 0 and dive.commands[-1].waypoint == 1


def test_a_checkpoint_in_doubt_means_standing_by(tmp_path):
    path = tmp_path / "autopilot.json"
    file = StateFile(path, scenario().mission)
    assert file.load(0) is None
    file.save(0, State(Mode.RUNNING), durably=False)
    assert StateFile(path, scenario(cruise_depth=9).mission).load(0)[0].mode == Mode.STANDBY
    (tmp_path / "autopilot.json.new").mkdir()
    with pytest.raises(OSError):
        file.save(1, State(Mode.PAUSED), durably=True)
    assert file.load(2)[0].mode == Mode.STANDBY
