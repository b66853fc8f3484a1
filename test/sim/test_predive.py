"""When a real vehicle's autopilot turns the propeller, and when it refuses to."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from piloting import Dive, nearest_m, scenario, told

from isurus_core.messages.health import Level
from isurus_core.mission.control import Failsafe, Geofence, Waypoint
from isurus_core.payload import AltitudeSample, CtdSample
from isurus_core.samples import RangeSample, VelocitySample
from isurus_core.vehicle import BatterySample, LeakSample, Phase
from isurus_nav.control import Autopilot
from isurus_nav.control.autopilot import Refused
from isurus_nav.control.fence import Fence
from isurus_nav.control.state import Mode, State
from isurus_sim.dynamics import Dynamics, Outcome

NAN = math.nan
BEACON = [{"id": "A", "north": 100, "east": 100}]
AFLOAT = told(Dynamics(scenario(), 0).truth)
DRY_CTD, WET_CTD = CtdSample(0, 9, 5e-5, 0), CtdSample(0, 9, 0.01, 0)
NO_ECHO, ECHO = AltitudeSample(0, NAN), AltitudeSample(0, 12)


def battery(share, location=""):
    return BatterySample(0, 15, -2, NAN, NAN, share, location)


class Bench:
    def __init__(self, mode=Mode.STANDBY, **mission):
        self.pilot, self.time_s = Autopilot(scenario(**mission).mission, State(mode)), 0.0

    def run(self, duration_s, *samples, **estimate):
        """The commanded rpm at each half second."""
        rpms = []
        for _ in range(round(2 * duration_s)):
            self.time_s += 0.5
            for sample in samples:
                self.pilot.add(self.time_s, sample)
            rpms.append(self.pilot.command(self.time_s, AFLOAT._replace(time_s=self.time_s, **estimate)).rpm)
        return rpms


def test_it_waits_for_an_order_whatever_its_sensors_say():
    pilot = Autopilot(scenario().mission)
    for time_s in range(100):
        pilot.add(time_s, WET_CTD)
        assert pilot.command(time_s, AFLOAT._replace(time_s=time_s, depth_m=2.0)).rpm == 0


@pytest.mark.parametrize(
    ("mission", "samples", "estimate", "words"),
    [
        ({}, [DRY_CTD, NO_ECHO], {}, "out of the water: the CTD reads air and the altimeter has no echo"),
        ({}, [DRY_CTD], {"depth_m": 3.0}, "the CTD reads air"),
        ({}, [NO_ECHO], {}, "nothing shows that the vehicle is in the water"),
        ({}, [VelocitySample(0, 0, 0, 0)], {}, "the DVL has no lock"),
        ({"beacons": BEACON}, [RangeSample(0, "A", 0, NAN)], {}, "no beacon is heard"),
        ({}, [battery(0.01)], {}, "the battery is down to 1%"),
        ({}, [battery(0.9, "id0"), battery(0.1, "id1")], {}, "the battery is down to 10%"),
        ({}, [battery(0.0)], {}, "the battery reads 0%"),
        ({"battery_return": {}}, [], {}, "the battery is silent"),
        ({}, [LeakSample(0, True)], {}, "the hull leaks"),
        ({}, [], {"north_m": NAN}, "there is no position"),
        ({}, [], {"var_east_m2": 1e4}, "less certain"),
        ({}, [], {"heading_rad": NAN}, "the attitude is not known"),
        ({}, [], {"depth_m": NAN}, "the depth is not known"),
        ({"plan": [{"north": 1e5, "east": 0}]}, [], {}, "waypoint 1 is 100,000 m from home"),
        ({}, [], {"east_m": 2e4}, "20,000 m from home"),
        ({"cruise_depth": 500}, [], {}, "500 m deep: if that is meant, give failsafe.max_depth"),
    ],
)
def test_an_order_is_refused_with_the_reason_and_is_not_kept(mission, samples, estimate, words):
    bench = Bench(**mission)
    bench.run(12, *samples, **estimate)
    with pytest.raises(Refused, match=words):
        bench.pilot.start()
    assert not any(bench.run(60, WET_CTD, battery(0.9)))


@pytest.mark.parametrize(
    ("mission", "samples"),
    [
        ({}, []),
        ({}, [WET_CTD, NO_ECHO]),
        ({}, [DRY_CTD, ECHO]),
        ({"beacons": BEACON}, [RangeSample(0, "A", 0, 0.2), NO_ECHO]),
        ({"failsafe": {"waive": "water"}}, [NO_ECHO]),
        ({}, [battery(NAN)]),
        ({}, [battery(0.9, "id0"), battery(0.0, "id1"), LeakSample(0, False)]),
        ({"cruise_depth": 500, "failsafe": {"max_depth": 600}}, []),
        ({"plan": [{"north": 1e5, "east": 0}], "failsafe": {"max_range": 2e5}}, []),
    ],
)
def test_a_fit_vehicle_starts_at_once(mission, samples):
    bench = Bench(**mission)
    bench.run(12, *samples)
    assert bench.pilot.start().startswith("started: going to waypoint 0")
    assert min(bench.run(12, *samples)) > 500


def test_resume_is_checked_as_start_is():
    bench = Bench()
    bench.run(2)
    bench.pilot.start()
    bench.pilot.pause()
    bench.run(2, battery(0.02))
    with pytest.raises(Refused, match="down to 2%"):
        bench.pilot.resume()


def test_a_mission_that_asks_for_a_search_circles_at_once_and_says_so():
    bench = Bench(failsafe={"search": 30})
    bench.run(2, north_m=NAN)
    assert "circling at the surface" in bench.pilot.start()
    rpms = bench.run(60, north_m=NAN)
    assert rpms[0] > 500 and not any(rpms[62:] + bench.run(10))


def test_asked_to_start_by_itself_it_does_so_once_and_only_on_a_sign_of_water():
    bench = Bench(Mode.ARMED)
    assert not any(bench.run(200) + bench.run(5, NO_ECHO) + bench.run(0.5, ECHO) + bench.run(20, NO_ECHO))
    assert bench.run(2, WET_CTD)[-1] > 500
    assert not any(bench.run(3, DRY_CTD)[-2:] + bench.run(100, WET_CTD))


def test_a_ctd_that_gulps_air_between_waves_stops_nothing():
    bench = Bench(cruise_depth=0)
    bench.run(2, WET_CTD)
    bench.pilot.start()
    assert min(rpm for _ in range(8) for rpm in bench.run(1, DRY_CTD) + bench.run(1, WET_CTD)) > 500


def test_a_bench_test_turns_the_propeller_slowly_for_four_seconds_on_deck():
    bench = Bench()
    bench.run(12, DRY_CTD)
    bench.pilot.bench_test()
    with pytest.raises(Refused, match="testing already"):
        bench.pilot.bench_test()
    assert bench.run(6, DRY_CTD) == pytest.approx([309] * 7 + [0] * 5)
    for stop in bench.pilot.abort, bench.pilot.pause:
        bench.pilot.bench_test()
        assert bench.run(0.5)[0] > 0
        stop()
        assert not any(bench.run(2))


def test_an_autopilot_that_was_held_up_at_the_surface_needs_a_new_order():
    bench = Bench(cruise_depth=0)
    bench.run(2)
    bench.pilot.start()
    bench.run(2)
    bench.time_s += 20
    assert not any(bench.run(10)) and "was not running" in bench.pilot.state.breach.reason


@pytest.mark.parametrize(
    ("goal", "words"),
    [({"north": 10, "depth": 500}, "500 m deep, past the limit of 8 m"), ({"north": 1e5}, "100,000 m from home")],
)
def test_a_goal_beyond_what_the_plan_implies_is_refused(goal, words):
    bench = Bench()
    bench.run(1)
    with pytest.raises(Refused, match=words):
        bench.pilot.go([Waypoint(east=0, **goal)])


def test_a_click_does_not_start_a_vehicle_that_has_long_waited_for_a_goal():
    bench = Bench()
    bench.pilot = Autopilot(scenario().mission.model_copy(update={"plan": ()}))
    bench.run(1)
    bench.pilot.start()
    bench.run(100)
    bench.pilot.go([Waypoint(north=30, east=0)])
    assert not any(bench.run(5))


@pytest.mark.parametrize("trouble", ["standby", "sag", "two packs"])
def test_what_mavros_reports_sends_no_full_vehicle_home(trouble):
    dive = Dive(state=State(Mode.STANDBY), plan=[{"north": 300, "east": 0}], battery_return={})

    def gauge(sample):
        time_s, driven = sample.time_s, dive.pilot.state.mode == Mode.RUNNING
        if trouble == "two packs":
            return battery(*[(0.98, "id0"), (0.6, "id1")][round(time_s) % 2])
        return battery(round(1 - min(time_s, 300) / 1500, 2) if trouble == "standby" else 1 - 0.2 * driven)

    dive.gauge = gauge
    dive.fly(300)
    dive.pilot.start()
    dive.fly()
    assert dive.dynamics.outcome == Outcome.COMPLETED and dive.health("failsafe").level == Level.OK


U = [(-20, -20), (160, -20), (160, 120), (-20, 120), (-20, 80), (120, 80), (120, 20), (-20, 20)]
U_FENCE = {"corners": [{"north": north, "east": east} for north, east in U]}
U_PLAN = [{"north": 140, "east": 0}, {"north": 140, "east": 100}, {"north": 0, "east": 100}]


@pytest.mark.parametrize("why", ["order", "failsafe"])
def test_the_way_home_goes_round_the_corners_of_a_concave_fence(why):
    dive = Dive(plan=U_PLAN, failsafe={"geofence": U_FENCE, "max_duration": 330 if why == "failsafe" else 9999})
    dive.fly(329)
    if why == "order":
        dive.pilot.go([], home=True)
    truth = dive.fly()
    assert all(dive.keys.failsafe.geofence.holds(row.north_m, row.east_m) for row in truth)
    assert dive.commands[-2].phase == Phase.RETURNING and nearest_m(truth[-1:], 0, 0) < 4


def test_a_plan_that_cuts_across_its_fence_is_refused():
    bench = Bench(plan=[U_PLAN[0], U_PLAN[2]], failsafe={"geofence": U_FENCE})
    bench.run(1)
    with pytest.raises(Refused, match="the leg to waypoint 2 leaves"):
        bench.pilot.start()


@given(seed=st.integers(0, 10**6))
def test_the_way_between_any_two_places_of_a_star_stays_inside_it(seed):
    random = np.random.default_rng(seed)
    corners = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False)) * random.uniform(60, 400, 12)
    keys = Geofence(corners=[{"north": corner.real, "east": corner.imag} for corner in corners])
    here, there = ((at.real, at.imag) for at in 0.7 * random.choice(corners, 2, replace=False))
    way = np.array([here, *Fence(Failsafe(geofence=keys)).way_m(here, there)])
    shares = np.linspace(0, len(way) - 1, 400)
    places = zip(*(np.interp(shares, np.arange(len(way)), axis) for axis in way.T), strict=True)
    assert all(keys.holds(*place) for place in places) and tuple(way[-1]) == there
