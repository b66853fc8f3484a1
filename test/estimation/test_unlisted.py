"""Troubles that no fault names cost some accuracy and no honesty, and a silent mission gets true defaults."""

from dataclasses import replace

import numpy as np
import pytest
from kinematic import codes, dive, message, solved

from benchmarks.peers.plain import plain_filter
from benchmarks.troubled.dives import troubled_dive
from isurus_core.frames import radius_95
from isurus_core.log import Attitude, Fixes, Log, Positions
from isurus_core.mission import Mission
from isurus_smoother.estimate import estimate

ALWAYS = {"not_determined", "not_revealed"}


def during(time_s, begin_s, end_s):
    return np.interp(time_s, [begin_s, begin_s + 5, end_s, end_s + 5], [0, 1, 1, 0])


def at_both_ends(time_s):
    return (time_s < 60) | (time_s > 840)


def without(flown, key):
    beacons = [beacon.model_dump(exclude_unset=True, exclude={key}) for beacon in flown.mission.beacons]
    return flown.with_mission(beacons=beacons)


@pytest.mark.parametrize(
    "keys",
    [
        {"current": lambda time_s: 0.6j * during(time_s, 400, 520)},
        {"ahead": lambda time_s: 1 - 0.6 * during(time_s, 400, 520)},
        {"dvl": True, "heading_error": lambda heading_rad, time_s: 0.35 * during(time_s, 400, 520)},
    ],
    ids=["current", "speed", "compass"],
)
def test_a_bad_spell_of_dead_reckoning_is_told_by_its_time_and_bends_nothing(keys):
    flown = dive(**keys)
    solution = solved(flown, 0.3, 0.9)
    plain = plain_filter(flown.log, flown.mission)
    plain_m = np.abs(plain.place_m - flown.truth.north_m - 1j * flown.truth.east_m)[plain.time_s > 120]
    assert flown.error(solution.realtime, 120).rms_m < np.sqrt(np.mean(plain_m**2))
    assert flown.error(solution.smoothed).coverage > 0.9
    assert codes(solution) - ALWAYS == {"poor_reckoning"}
    begin_s, _, end_s = message(solution, "poor_reckoning").partition(" at ")[2].split()[:3]
    assert (float(begin_s), float(end_s)) == pytest.approx((400, 525), abs=20)
    assert solution.calibration.parameters["speed_per_rpm"].value == pytest.approx(0.00105, rel=0.01)


def test_the_sigma_of_the_heading_covers_a_compass_that_is_wrong_for_minutes():
    flown = dive(heading_error=lambda heading_rad, time_s: 0.3 * during(time_s, 300, 600))
    track = estimate(flown.log, flown.mission).smoothed
    error_rad = np.abs(np.angle(np.exp(1j * (track.heading_rad - flown.heading_rad))))
    wrong = during(track.time_s, 300, 600) == 1
    assert np.mean((error_rad < 1.96 * track.heading_sigma_rad)[wrong]) > 0.9
    assert np.median(error_rad[wrong]) < 0.25
    assert np.median(track.heading_sigma_rad[track.time_s < 250]) < 0.04


def test_the_ellipses_cover_both_the_beacons_and_a_gnss_that_disagrees():
    flown = dive(surfaced=at_both_ends, survey_sigma_m=0.3)
    beacons = [one.model_dump(exclude_unset=True) | {"north": one.north + 9} for one in flown.mission.beacons]
    shifted = flown.with_mission(beacons=beacons, start={"north": -31, "east": -60, "sigma": 1})
    error = flown.error(estimate(shifted.log, shifted.mission).smoothed)
    assert error.rms_m > 5 and error.coverage > 0.9


@pytest.mark.parametrize("mistyped_m", [0.0, 40.0])
def test_a_known_position_is_held_against_the_ranges(mistyped_m):
    flown = dive(duration_s=400.0)
    known = Positions(*np.array([[200.0], [flown.truth.north_m[1000] + mistyped_m], [flown.truth.east_m[1000]], [0.5]]))
    solution = estimate(replace(flown.log, positions=known), flown.mission)
    assert flown.error(solution.smoothed).worst_m < 1
    assert ("position_contradicted" in codes(solution)) == bool(mistyped_m)


def test_a_known_position_that_only_dead_reckoning_contradicts_is_covered():
    flown = dive(duration_s=200.0, beacons="", dvl=True)
    known = Positions(*np.array([[100.0], [flown.truth.north_m[500] + 60], [flown.truth.east_m[500]], [0.5]]))
    solution = estimate(replace(flown.log, positions=known), flown.mission)
    assert "cover both" in message(solution, "position_contradicted")
    assert flown.error(solution.smoothed).coverage > 0.9


@pytest.mark.parametrize("deeper_m", [-11.0, 0.0, 70.0, 400.0])
def test_beacons_that_state_no_depth(deeper_m):
    flown = without(dive(deeper_m=deeper_m, dived_m=lambda time_s: 6 + 4 * np.sin(time_s / 90)), "depth")
    solution = solved(flown, 0.6, 1.5, after_s=300)
    assert flown.error(solution.smoothed).coverage > 0.9
    assert codes(solution) - ALWAYS == {"beacon_depth_estimated"}
    found = solution.calibration.beacons["A"]
    assert abs(found.depth_m - 12 - deeper_m) < 3 * found.depth_sigma_m < 20


def test_beacons_that_state_no_turnaround():
    flown = without(dive(), "turnaround")
    solution = solved(flown, 0.8, 2.0, after_s=300)
    assert flown.error(solution.smoothed).coverage > 0.9
    assert "read 37." in message(solution, "range_offset")


@pytest.mark.parametrize("span_s", [(-1, 100), (300, 400), (500, 600)])
def test_ranges_count_while_the_attitude_is_silent(span_s):
    flown = dive(duration_s=600.0)
    attitude = flown.log.attitude
    flown = flown.with_log(attitude=attitude.take((attitude.time_s < span_s[0]) | (attitude.time_s > span_s[1])))
    solution = estimate(flown.log, flown.mission)
    track = solution.smoothed
    silent = track.take((track.time_s > span_s[0] + 10) & (track.time_s < span_s[1] - 10))
    assert len(silent) > 70 and solution.residuals.accepted.mean() > 0.93
    assert flown.error(silent).rms_m < 5 and flown.error(silent).coverage > 0.9
    assert np.median(radius_95(silent.cov_ne_m2)) > 2 * np.median(radius_95(track.cov_ne_m2))
    assert silent.heading_sigma_rad.min() > 0.5


def test_fixes_and_depth_alone_give_a_track():
    flown = dive(beacons="", duration_s=600.0)
    truth = flown.truth.take(slice(None, None, 10))
    noise_m = np.random.default_rng(1).normal(0, 2.0, (2, len(truth)))
    unknown = np.full(len(truth), np.nan)
    places_m = truth.north_m + noise_m[0], truth.east_m + noise_m[1]
    fixes = Fixes(truth.time_s, unknown, unknown, *places_m, np.tile(unknown, (3, 1)).T, np.full(len(truth), "usbl"))
    solution = estimate(Log(0.0, attitude=Attitude(), depth=flown.log.depth, fixes=fixes), Mission())
    error = flown.error(solution.smoothed)
    assert error.rms_m < 1.6 and error.coverage > 0.9
    assert "heading_from_course" in codes(solution)


@pytest.mark.parametrize("dvl", [True, False])
def test_headings_with_another_zero_are_blamed_on_nothing_else(dvl):
    flown = dive(dvl=dvl, heading_error=lambda heading_rad, time_s: 2.0 + 0 * time_s)
    flown = flown.with_log(propeller=flown.log.propeller.take(slice(0 if dvl else None)))
    solution = solved(flown, 0.3, 2.5, after_s=300)
    assert codes(solution) - ALWAYS == {"prior_contradicted"}
    assert "compass_bias is 11" in message(solution, "prior_contradicted")


def test_a_generated_dive_depends_on_its_seed_alone():
    one, again, other = map(troubled_dive, (3, 3, 4))
    np.testing.assert_array_equal(one.log.attitude.heading_rad, again.log.attitude.heading_rad)
    assert not np.array_equal(one.truth.north_m, other.truth.north_m)
