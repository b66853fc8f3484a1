"""The live ellipse holds the truth under errors that grow slowly, or that no measurement shows."""

import numpy as np
import pytest
from kinematic import dive

from isurus_core.frames import radius_95
from isurus_nav.navigator import make_navigator
from isurus_smoother.full.first_pass import first_pass
from isurus_smoother.full.prepared import prepare
from isurus_smoother.replay import replay


def passed(flown):
    return first_pass(prepare(flown.log, flown.mission)[2], started=True)


def test_a_drifting_beacon_is_followed_and_named():
    flown = dive(beacon_moves=lambda ids, time_s: (ids == "B") * 0.009j * time_s)
    first, track = passed(flown)
    error = flown.error(track, 120)
    assert first.family.doubt == "beacon B is drifting"
    assert error.rms_m < 0.8
    assert error.coverage > 0.85


def test_ranges_that_wander_widen_the_ellipse():
    clean = dive()
    ranges = clean.log.ranges
    phase = np.searchsorted(["A", "B", "C"], ranges.beacon)
    flown = clean.with_range_errors(0.8 * np.sin(ranges.time_s / (25 + 9 * phase) + 2 * phase))
    assert flown.error(passed(flown)[1], 120).coverage > 0.9
    assert np.median(radius_95(passed(clean)[1].cov_ne_m2)) < 0.8


@pytest.mark.parametrize(("off_m", "least_m", "most_m"), [(0.0, 0.0, 1.0), (10.0, 9.0, 16.0)])
def test_the_ellipse_covers_both_when_the_beacons_and_the_gnss_disagree(off_m, least_m, most_m):
    flown = dive(duration_s=300.0, surfaced=lambda time_s: time_s < 60)
    for number, beacon in enumerate(flown.mission.beacons):
        flown = flown.with_beacon(number, north=beacon.north + off_m)
    flown = flown.with_mission(start={"north": -40 + off_m, "east": -60, "sigma": 1.0})
    navigator = make_navigator(flown.mission)
    track = replay(flown.log, flown.mission, navigator)
    assert flown.error(track, 120).coverage > 0.9
    assert least_m < radius_95(track.cov_ne_m2[-1]) < most_m
    assert any("the ellipse covers both" in doubt for doubt in navigator.doubts()) == bool(off_m)


def test_a_compass_that_was_calibrated_afloat_may_be_off_below():
    flown = dive(
        duration_s=700.0,
        beacons="",
        dvl=True,
        surfaced=lambda time_s: time_s < 450,
        heading_error=lambda heading_rad, time_s: 0.03 + 0.06 * (time_s > 450),
    )
    assert flown.error(passed(flown)[1], 450).coverage > 0.9
