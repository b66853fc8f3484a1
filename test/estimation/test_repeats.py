"""A ping counts once, however many of the log's streams it reaches."""

from dataclasses import replace

import afloat
import kinematic
import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter

from isurus_core import log as streams
from isurus_core.frames import radius_95
from isurus_core.samples import RangeKind
from isurus_nav.live.navigator import FullNavigator
from isurus_smoother.estimate import estimate
from isurus_smoother.replay import replay


@pytest.fixture(scope="module")
def usbl():
    return afloat.with_usbl(kinematic.dive(beacons=""))


def own_fixes(dive, late_s=0.0, kept=0.0, every=1):
    """As the USBL's software gives them. It may keep a share of each fix in the next."""
    pings, boat = dive.log.usbl, dive.log.beacons
    boat_m = np.interp(pings.time_s, boat.time_s, boat.north_m + 1j * boat.east_m)
    bearing_rad = pings.bearing_rad + np.interp(pings.time_s, boat.time_s, boat.heading_rad)
    place_m = boat_m + np.sqrt(pings.range_m**2 - 3**2) * np.exp(1j * bearing_rad)
    place_m = place_m[0] + lfilter([1 - kept], [1, -kept], place_m - place_m[0])
    return afloat.fixes_at(pings.time_s + late_s, place_m).take(slice(None, None, every))


def as_ranges(pings):
    unknown = np.full((len(pings), 3), np.nan)
    kinds = np.full(len(pings), RangeKind.RANGE)
    return streams.Ranges(pings.time_s - 0.2, pings.beacon, kinds, pings.range_m, unknown[:, 0], unknown)


def assert_counted_once(twice, once, live_share=0.03, live_from=0):
    """The ellipses, smoothed and live, are those of the log that has each ping only once."""
    solutions = [estimate(dive.log, dive.mission) for dive in (twice, once)]
    assert "same_pings" in kinematic.codes(solutions[0])
    live = [replay(dive.log, dive.mission, FullNavigator(dive.mission)) for dive in (twice, once)]
    live = [track.take(slice(live_from, None)) for track in live]
    for tracks, share in ([solution.smoothed for solution in solutions], 0.01), (live, live_share):
        radii_m = [np.nanmedian(radius_95(track.cov_ne_m2)) for track in tracks]
        assert 1 - share < radii_m[0] / radii_m[1] < 1 + 3 * share
        assert twice.error(tracks[0], 120).rms_m < once.error(tracks[1], 120).rms_m * (1 + 3 * share)
    return solutions[0]


@pytest.mark.parametrize("saved", [{}, {"late_s": 7.4}, {"kept": 0.7}, {"every": 4}])
def test_a_usbl_with_its_own_finished_fixes(usbl, saved):
    solution = assert_counted_once(usbl.with_log(fixes=own_fixes(usbl, **saved)), usbl)
    assert np.mean(solution.fixes.reason == "same_ping") > 0.98


def test_a_usbl_with_its_own_ranges(usbl):
    twice = usbl.with_log(ranges=as_ranges(usbl.log.usbl))
    assert np.sum(assert_counted_once(twice, usbl).residuals.reason == "same_ping") == len(usbl.log.usbl)


def test_fixes_are_preferred_to_their_own_ranges_without_bearings(usbl):
    once = usbl.with_log(usbl=streams.Usbl(), fixes=own_fixes(usbl))
    # Live, the first ranges count too, until the repeats are recognised.
    half = len(once.log.attitude) // 2
    assert_counted_once(once.with_log(ranges=as_ranges(usbl.log.usbl)), once, live_share=0.05, live_from=half)


def test_fixes_that_were_computed_from_the_ranges_of_seabed_beacons():
    dive = kinematic.dive(outliers=0.0)
    ranges = dive.log.ranges.take(slice(len(dive.log.ranges) // 3 * 3))
    beacons_m = np.array(list(kinematic.BEACONS.values())) - [0, 0, 5]
    places_m = [
        complex(*least_squares(lambda x, m=m: np.linalg.norm(beacons_m - [*x, 0], axis=1) - m, [0, 0]).x)
        for m in (750 * (ranges.value - 0.05)).reshape(-1, 3)
    ]
    fixes = afloat.fixes_at(ranges.time_s[1::3], np.array(places_m))
    assert_counted_once(dive.with_log(fixes=fixes), dive, live_share=0.1)


def test_one_system_that_is_logged_under_two_names():
    once = afloat.with_fixes(kinematic.dive(beacons=""))
    fixes = once.log.fixes
    both = fixes.take(np.repeat(np.arange(len(fixes)), 2))
    both = replace(both, source=np.resize(["acoustic", "relayed"], len(both)))
    assert_counted_once(once.with_log(fixes=both), once)


def test_fixes_stand_in_while_the_bearings_are_silent(usbl):
    dive = usbl.with_log(fixes=own_fixes(usbl), usbl=usbl.log.usbl.take(usbl.log.usbl.time_s < 400))
    fixes = estimate(dive.log, dive.mission).fixes
    assert fixes.accepted[fixes.time_s > 440].mean() > 0.7 and not fixes.accepted[fixes.time_s < 400].any()


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_a_second_system_is_used(usbl, seed):
    for dive in afloat.with_fixes(usbl, seed), afloat.with_fixes(kinematic.dive(seed), seed + 1):
        assert estimate(dive.log, dive.mission).fixes.accepted.mean() > 0.8
