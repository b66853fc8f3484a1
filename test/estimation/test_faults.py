"""Bad acoustics and failing instruments, live and smoothed."""

from dataclasses import replace

import numpy as np
import pytest
from kinematic import codes, dive, solved

from isurus_core.errors import NoResultError
from isurus_core.log import Positions
from isurus_core.samples import RangeKind
from isurus_nav.live.navigator import FullNavigator
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_smoother.estimate import estimate
from isurus_smoother.full.solve import smooth_full
from isurus_smoother.replay import estimates


def between(time_s, begin_s, end_s):
    return (begin_s <= time_s) & (time_s < end_s)


def live_verdicts(flown):
    navigator = FullNavigator(flown.mission)
    return [one for _ in estimates(flown.log, flown.mission, navigator) for one in navigator.take_verdicts()]


@pytest.mark.parametrize("error_m", [60.0, -35.0])
@pytest.mark.parametrize("start", [None, {"north": -10, "east": -90, "sigma": 40}])
def test_the_first_range_is_an_outlier(start, error_m):
    flown = dive(start=start, duration_s=400.0)
    flown = flown.with_range_errors(error_m * (np.arange(len(flown.wrong)) == 0))
    assert solved(flown, 0.3, 0.7).residuals.reason[0] == ("too_long" if error_m > 0 else "too_short")


@pytest.mark.parametrize("error_m", [12.0, -12.0])
@pytest.mark.parametrize("beacons", ["ABC", "AB"])
def test_a_burst_of_outliers_that_agree_with_each_other(beacons, error_m):
    flown = dive(beacons=beacons, outliers=0.0)
    burst = (flown.log.ranges.beacon == "B") & between(flown.log.ranges.time_s, 400, 580)
    flown = flown.with_range_errors(error_m * burst)
    residuals = solved(flown, 0.4, 1.0).residuals
    assert not residuals.accepted[burst].any()
    assert residuals.accepted[~burst].mean() > 0.99
    assert np.mean(residuals.reason[burst] == "burst") > 0.8
    assert sum(verdict.reason == "burst" for verdict in live_verdicts(flown)) > 0.8 * burst.sum()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_half_of_the_ranges_are_wrong_and_no_start_is_given(seed):
    flown = dive(seed, outliers=0.5, start=None)
    accepted = solved(flown, 0.4, 1.2, after_s=200).residuals.accepted
    assert not accepted[flown.wrong].any()
    assert accepted[~flown.wrong].mean() > 0.97


def test_the_current_changes_during_five_minutes_of_silence():
    flown = dive(duration_s=1200.0, current=lambda time_s: -0.2 + 0.3j * np.clip((time_s - 520) / 30, 0, 1))
    flown = flown.with_ranges(~between(flown.log.ranges.time_s, 500, 800))
    solution = estimate(flown.log, flown.mission)
    live = flown.error(solution.realtime)
    assert live.distance_m[between(live.time_s, 790, 800)].min() > 50
    assert live.distance_m[live.time_s > 830].max() < 3
    assert any(one.accepted and 800 < one.time_s < 830 for one in live_verdicts(flown))
    assert flown.error(solution.smoothed).worst_m < 7


def test_a_run_of_outliers_is_not_followed_as_a_series_of_jumps():
    # Eight of this seed's first nine ranges are wild, and the live filter begins by believing two of them.
    flight = fly(load_scenario("hostile").changed({"simulation.duration": 300}), 23)
    solution = smooth_full(flight.log, flight.mission)
    track, truth = solution.smoothed, flight.truth
    assert np.hypot(track.north_m - truth.north_m, track.east_m - truth.east_m).max() < 8
    assert "reacquired" not in codes(solution)


@pytest.mark.parametrize("seed", [4, 21, 23])
def test_the_propeller_does_not_spoil_the_compass_when_there_is_a_dvl(seed):
    # A real hull slips in ways that the model lacks, which must not pass for deviation.
    flight = fly(load_scenario("demo").changed({"beacons": [], "simulation.sensors.dvl": {}}), seed)
    solution, truth = smooth_full(flight.log, flight.mission), flight.truth
    for track in (flight.estimates, solution.smoothed):
        assert np.nanmax(np.hypot(track.north_m - truth.north_m, track.east_m - truth.east_m)) < 10
    assert "ambiguous_track" not in codes(solution)


def test_the_vehicle_is_dragged_aside():
    flown = dive(shove=lambda time_s: (20 + 25j) * (time_s > 500))
    solution = estimate(flown.log, flown.mission)
    smoothed = flown.error(solution.smoothed)
    assert smoothed.distance_m[~between(smoothed.time_s, 490, 510)].max() < 1.5
    assert flown.error(solution.realtime, 540).rms_m < 1
    assert "reacquired" in codes(solution)


@pytest.mark.parametrize("seed", [1, 2])
def test_two_beacons_and_no_start_give_the_right_side(seed):
    assert "ambiguous_track" not in codes(solved(dive(seed, beacons="AB", start=None), 0.3, 0.8, after_s=300))


def test_a_leg_along_the_baseline_is_ambiguous_and_says_so():
    flown = dive(beacons="AB", start=None, duration_s=90.0, current=lambda time_s: 0j * time_s)
    solution = estimate(flown.log, flown.mission)
    assert "ambiguous_track" in codes(solution)
    assert flown.error(solution.smoothed).coverage == flown.error(solution.realtime).coverage == 1


@pytest.mark.parametrize("keys", [{}, {"start": None}])
def test_one_beacon(keys):
    flown = dive(beacons="A", duration_s=1800.0, **keys)
    solution = estimate(flown.log, flown.mission)
    # With no start, nothing shows the compass's bias, which turns the dive about the beacon by 8 m.
    for error in (flown.error(solution.smoothed), flown.error(solution.realtime, 900)):
        assert error.rms_m < (11 if keys else 4)
        assert error.coverage > 0.9


def test_no_beacon_but_gnss_at_the_surface():
    flown = dive(beacons="", duration_s=1500.0, start=None, surfaced=lambda time_s: time_s % 240 < 40)
    assert flown.error(solved(flown, 2.5, 15.0).smoothed).coverage > 0.85


def test_with_nothing_to_place_it_the_track_is_relative():
    flown = dive(beacons="", start=None, duration_s=100.0, dvl=True)
    solution = estimate(flown.log, flown.mission)
    assert "relative_track" in codes(solution)
    assert (solution.smoothed.north_m[0], solution.smoothed.east_m[0]) == pytest.approx((0, 0), abs=1e-6)
    assert solution.smoothed.east_m[-1] == pytest.approx(flown.truth.east_m[-1] - flown.truth.east_m[0], rel=0.03)


def test_a_known_position_places_a_dive():
    flown = dive(beacons="", start=None, duration_s=200.0, dvl=True)
    known = Positions(*np.array([[100.0], [flown.truth.north_m[500]], [flown.truth.east_m[500]], [0.1]]))
    error = flown.error(smooth_full(flown.with_log(positions=known).log, flown.mission).smoothed)
    assert error.distance_m[500] < 0.1
    assert error.coverage == 1


def test_ranges_that_fit_no_place_are_an_error():
    flown = dive(start=None, duration_s=100.0)
    with pytest.raises(NoResultError, match="no start was found"):
        smooth_full(flown.with_range_errors(1000.0 * (flown.log.ranges.beacon == "A") - 200).log, flown.mission)


@pytest.mark.parametrize("marker", [0.0, np.nan, -32.768])
def test_a_dvl_without_lock(marker):
    flown = dive(dvl=True)
    velocity = flown.log.velocity
    lost = between(velocity.time_s, 300, 420)[:, None]
    solution = solved(
        flown.with_log(velocity=replace(velocity, body_mps=np.where(lost, marker, velocity.body_mps))), 0.2, 0.4
    )
    assert "300 to 420 s" in next(finding.message for finding in solution.findings if finding.code == "dvl_no_lock")


def test_a_propeller_that_falls_silent():
    flown = dive()
    propeller = flown.log.propeller
    solved(flown.with_log(propeller=propeller.take(~between(propeller.time_s, 300, 500))), 0.6, 1.0)


def test_a_compass_that_falls_silent_through_a_turn():
    flown = dive()
    attitude = flown.log.attitude
    solved(flown.with_log(attitude=attitude.take(~between(attitude.time_s, 310, 350))), 0.5, 1.0, after_s=400)


@pytest.mark.parametrize("keys", [{}, {"start": None}, {"start": None, "origin": None, "beacons": ""}])
def test_wild_gnss_fixes_never_become_the_origin(keys):
    flown = dive(duration_s=300.0, surfaced=lambda time_s: time_s >= 0, **keys)
    gnss = flown.log.gnss
    latitude_deg, longitude_deg = gnss.latitude_deg.copy(), gnss.longitude_deg.copy()
    for first in (0, 150):
        latitude_deg[first : first + 4] = latitude_deg[first] + 9, 0, np.nan, latitude_deg[first] + 0.01
        longitude_deg[first + 1] = 0
    wild = flown.with_log(gnss=replace(gnss, latitude_deg=latitude_deg, longitude_deg=longitude_deg))
    solution = estimate(wild.log, wild.mission)
    assert "gnss_implausible" in codes(solution)
    for track in (solution.smoothed, solution.realtime):
        north_m, east_m = solution.plane.to_local(gnss.latitude_deg[10:], gnss.longitude_deg[10:])
        place_m = np.interp(gnss.time_s[10:], track.time_s, track.north_m + 1j * track.east_m)
        assert np.abs(place_m - north_m - 1j * east_m).max() < 6


def test_every_range_that_cannot_be_used_has_its_reason():
    flown = dive(duration_s=100.0, outliers=0.0)
    ranges = replace(flown.log.ranges, beacon=flown.log.ranges.beacon.copy())
    ranges.beacon[10], ranges.kind[11], ranges.value[12:15], ranges.beacon_ned_m[15] = (
        "Z",
        RangeKind.ONE_WAY_TIME,
        [np.nan, 0.01, 99],
        1,
    )
    flown = flown.with_log(ranges=ranges)
    reasons = ["unknown_beacon", "unsupported_kind", *["impossible_value"] * 3, "moving_beacon", "ok"]
    assert estimate(flown.log, flown.mission, "paper").residuals.reason[10:17].tolist() == reasons
    reasons[1] = "too_long"  # the full method takes it as the one-way time that it claims to be
    assert estimate(flown.log, flown.mission).residuals.reason[10:17].tolist() == reasons
    assert [verdict.reason for verdict in sorted(live_verdicts(flown))][10:17] == reasons
