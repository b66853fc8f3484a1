"""A mission with no declination, where the headings may be true or magnetic."""

from dataclasses import replace

import kinematic
import numpy as np
import pytest
from kinematic import codes

from isurus_core.frames import radius_95, wrap
from isurus_nav.live.navigator import FullNavigator
from isurus_smoother.estimate import estimate
from isurus_smoother.replay import replay

SEATTLE = {"latitude": 47.6, "longitude": -122.3}, 14.9
MCMURDO = {"latitude": -77.8, "longitude": 166.6}, 140.0


def flown(place, magnetic, **keys):
    origin, declination_deg = place
    lacking_rad = 0.02 + magnetic * np.radians(declination_deg)
    return kinematic.dive(origin=origin, heading_error=lambda heading_rad, time_s: lacking_rad, **keys)


def surfacings(time_s):
    return (time_s < 40) | (time_s % 400 > 360)


@pytest.mark.parametrize("place", [SEATTLE, MCMURDO])
@pytest.mark.parametrize("magnetic", [False, True])
def test_the_ellipses_cover_both_where_nothing_can_tell(place, magnetic):
    dive = flown(place, magnetic, beacons="", dvl=True)
    solution = estimate(dive.log, dive.mission)
    assert "north_unsettled" in codes(solution)
    for track in solution.smoothed, replay(dive.log, dive.mission, FullNavigator(dive.mission)):
        assert dive.error(track).coverage > 0.95
        assert magnetic or dive.error(track).rms_m < 6  # 4.6 m with `declination_deg: 0`


@pytest.mark.parametrize("place", [SEATTLE, MCMURDO])
@pytest.mark.parametrize("magnetic", [False, True])
@pytest.mark.parametrize("aid", [{"beacons": "", "surfaced": surfacings}, {"beacons": "A"}])
def test_what_the_dive_can_tell_is_settled(place, magnetic, aid):
    dive = flown(place, magnetic, dvl=True, **aid)
    solution = kinematic.solved(dive, 2.0, 2.5)
    assert codes(solution) - {"not_revealed", "not_determined"} == ({"headings_magnetic"} if magnetic else set())
    assert np.median(radius_95(solution.smoothed.cov_ne_m2)) < 4
    assert np.degrees(abs(wrap(solution.smoothed.heading_rad - dive.heading_rad))).mean() < 1.5


def test_the_papers_method_covers_both_too():
    dive = flown(SEATTLE, True, beacons="", dvl=True)
    assert dive.error(estimate(dive.log, dive.mission, "paper").smoothed).coverage > 0.95


@pytest.mark.parametrize("keys", [{"declination_deg": 0}, {"quality": {"compass": {"bias_deg": 0.1}}}])
def test_headings_that_are_vouched_for_are_not_doubted(keys):
    dive = flown(SEATTLE, False, beacons="", dvl=True, **keys)
    assert np.median(radius_95(estimate(dive.log, dive.mission).smoothed.cov_ne_m2)) < 20  # 42 m in doubt


def test_a_place_that_only_the_gnss_gives_and_a_log_without_a_date():
    dive = flown(SEATTLE, True, beacons="", dvl=True, surfaced=lambda time_s: time_s < 4)
    dive = replace(dive.with_log(start_s=0.0), mission=dive.mission.model_copy(update={"origin": None}))
    solution = estimate(dive.log, dive.mission)
    for track in solution.smoothed, solution.realtime:
        assert dive.error(track, 30).coverage > 0.95
