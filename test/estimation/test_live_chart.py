"""The live filter with a chart of the seabed: a good one places the vehicle, and a bad one does no harm."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.sites.dives import Site, fly
from isurus_core import samples
from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.health import Level
from isurus_core.streams import KINDS
from isurus_nav.charted import mission_chart
from isurus_nav.input_watch import Wiring
from isurus_nav.navigator import make_navigator
from isurus_nav.supervisor import Supervisor
from isurus_sim.scenario import load_scenario
from isurus_sim.users_chart import write_chart
from isurus_smoother.estimate import estimate
from isurus_smoother.replay import arrivals, replay
from isurus_smoother.results.accuracy import true_error

LOCKED_S = 250.0


@cache
def flown_over(kind="hills", beacons=False, duration_s=600.0):
    site = Site.drawn(1, kind)
    return site.seabed, fly(site, 0, duration_s, beacons)


def navigated(flown, chart):
    navigator = make_navigator(flown.mission, chart)
    return replay(replace(flown.log, chart=chart), flown.mission, navigator), navigator


@cache
def without_chart(kind):
    return navigated(flown_over(kind)[1], None)[0]


@pytest.mark.parametrize(("cell_m", "upside_down"), [(3.0, False), (3.0, True), (0.7, False)])
def test_a_chart_places_the_vehicle_whichever_way_up_it_is(cell_m, upside_down):
    seabed, flown = flown_over()
    chart = seabed.chart(cell_m)
    track, navigator = navigated(flown, chart.upside_down() if upside_down else chart)
    error = true_error(track, flown.truth, LOCKED_S)
    assert true_error(without_chart("hills"), flown.truth, LOCKED_S).rms_m > 20
    assert error.rms_m < 2
    assert error.coverage > 0.85
    assert navigator.chart_status.upside_down == upside_down


@pytest.mark.parametrize(("kind", "other_seed"), [("hills", 1000), ("flat", 0), ("dunes", 0)])
def test_a_chart_that_proves_nothing_changes_nothing(kind, other_seed):
    seabed, flown = flown_over(kind)
    track, navigator = navigated(flown, replace(seabed, seed=seabed.seed + other_seed).chart(1.5))
    assert np.array_equal(track.north_m, without_chart(kind).north_m, equal_nan=True)
    assert np.array_equal(track.cov_ne_m2, without_chart(kind).cov_ne_m2, equal_nan=True)
    assert navigator.chart_status.state == "searching"


def test_a_chart_that_lies_off_gives_way_to_the_gnss():
    seabed, flown = flown_over()
    track, navigator = navigated(flown, seabed.chart(shift_m=18 + 24j))
    error = true_error(track, flown.truth, LOCKED_S)
    assert error.rms_m < 5
    assert error.coverage > 0.85
    assert "the chart lies far off the other aids" in navigator.doubts()


def test_the_ellipse_grows_over_a_seabed_that_has_changed():
    seabed, flown = flown_over(duration_s=900.0)
    track, navigator = navigated(flown, replace(seabed, dug_m=1.5).chart())
    assert true_error(track, flown.truth, 60).coverage > 0.85
    assert navigator.chart_status.state == "at_odds"


def test_late_soundings_and_ranges_cost_little_and_each_range_gets_one_verdict():
    seabed, flown = flown_over(beacons=True, duration_s=300.0)
    log = replace(flown.log, chart=seabed.chart())
    navigator, late, verdicts = make_navigator(flown.mission, log.chart), defaultdict(list), []
    for tick, batch in enumerate(arrivals(log, flown.mission)):
        for sample in batch:
            late[tick + 6 * isinstance(sample, samples.AltitudeSample | samples.RangeSample)].append(sample)
        for sample in late.pop(tick):
            navigator.add(sample)
        last = navigator.estimate(batch[-1].time_s)
        verdicts += navigator.take_verdicts()
    assert navigator.chart_status.used > 200
    assert math.hypot(last.north_m - flown.truth.north_m[-1], last.east_m - flown.truth.east_m[-1]) < 1.5
    assert [one.time_s for one in verdicts] == log.ranges.time_s[: len(verdicts)].tolist()
    assert len(verdicts) >= len(log.ranges) - 1


def test_the_smoothers_real_time_track_is_the_live_filters_with_the_chart():
    seabed, flown = flown_over(duration_s=300.0)
    realtime = estimate(replace(flown.log, chart=seabed.chart()), flown.mission).realtime
    track, navigator = navigated(flown, seabed.chart())
    assert navigator.chart_status.used
    assert realtime.east_m == pytest.approx(track.east_m, nan_ok=True)


def test_the_lock_is_among_the_diagnostics():
    seabed, flown = flown_over(duration_s=300.0)
    log = replace(flown.log, chart=seabed.chart())
    supervisor = Supervisor(flown.mission, chart=log.chart)
    topic_of = {kind.sample: kind.topic for kind in KINDS.values()}
    wiring, states = {topic: Wiring(topic.name) for topic in supervisor.topics}, {}
    for batch in arrivals(log, flown.mission):
        time_s = batch[-1].time_s
        for sample in batch:
            supervisor.add_simulated(topic_of[type(sample)], sample, time_s)
        supervisor.estimate(time_s)
        if time_s in (10.0, 200.0):
            states[time_s] = {health.name: health for health in supervisor.health(time_s, wiring)}
    assert [states[time_s]["chart"].values["state"] for time_s in states] == ["searching", "locked"]
    assert states[200.0][topics.ALTITUDE.name].level == Level.OK
    assert topics.ALTITUDE not in Supervisor(flown.mission).topics


def test_a_chart_of_other_waters_is_refused_before_the_dive(tmp_path):
    pytest.importorskip("rasterio")
    scenario = load_scenario("charted")
    write_chart(scenario, 1, tmp_path)
    mission, point = scenario.mission, scenario.mission.route[-1]
    assert np.isfinite(mission_chart(mission, tmp_path / "chart.tif").at(point.north, point.east))
    elsewhere = mission.model_copy(update={"origin": mission.origin.model_copy(update={"latitude": 41.0})})
    with pytest.raises(InputError, match="shows nothing near the plan"):
        mission_chart(elsewhere, tmp_path / "chart.tif")


def test_a_chart_that_is_too_coarse_to_hold_is_not_steered_by():
    seabed, flown = flown_over()
    track, navigator = navigated(flown, seabed.chart(10.0, 0.2))
    assert navigator.chart_status.state == "too_coarse"
    np.testing.assert_allclose(track.north_m, without_chart("hills").north_m, atol=0.01)
