"""What is believed of the noise before a survey, and how the learnt levels are reported."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission.quality import GnssQuality
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.layout import Layout
from isurus_tools.survey_in.blocks import LASTING_MEMORY_S, SLOW_MEMORY_S
from isurus_tools.survey_in.boat import Vectors

_RANGE_M = 0.5
_GNSS = [LEVEL.boat_white, LEVEL.boat_slow, LEVEL.boat_lasting]
# The shares of a receiver's sigma.
_WHITE, _SLOW, _LASTING = 0.35, 0.45, 0.85
_NORMAL_MEDIAN = 1.18  # of the length of a vector with a sigma of 1 on each axis


def guess_levels(layout: Layout, jitter_m: float, stated_m: float | None) -> None:
    """`stated_m` is the GNSS's sigma. All of it may last, which the pings cannot refute, so they only add to it."""
    sigma_m = stated_m or GnssQuality().sigma
    white_m = min(jitter_m, _WHITE * sigma_m)
    guess = layout.level_guess
    guess[LEVEL.range] = _RANGE_M**2
    guess[_GNSS] = np.maximum(np.square([white_m, _SLOW * sigma_m, _LASTING * sigma_m]), layout.level_floor[_GNSS])
    if stated_m:
        guess[LEVEL.boat_lasting] = layout.level_floor[LEVEL.boat_lasting] = stated_m**2


def jitter_m(time_s: Floats, place_m: Vectors) -> float:
    """The most that the fixes' white error can be, by how far each lies from the cubic through its four neighbours."""
    time_s, rows = np.unique(time_s, return_index=True)
    if len(rows) < 5:
        return math.inf
    times_s, places_m = (np.lib.stride_tricks.sliding_window_view(each, 5) for each in (time_s, place_m[rows]))
    weights = 1 / np.prod(times_s[:, :, None] - times_s[:, None] + np.eye(5), axis=2)  # of a divided difference
    misses_m = np.sum(weights * (places_m - places_m[:, 2:3]), axis=1) / np.linalg.norm(weights, axis=1)
    return float(np.median(np.abs(misses_m))) / _NORMAL_MEDIAN


def gnss_sigma_m(levels: Floats) -> float:
    return math.sqrt(levels[_GNSS].sum())


def reported(levels: Floats, with_bearings: bool) -> dict[str, float]:
    slow_m2 = levels[[LEVEL.boat_slow, LEVEL.boat_lasting]]
    sigmas = np.sqrt(levels)
    noise = {
        "range_m": sigmas[LEVEL.range],
        "gnss_m": gnss_sigma_m(levels),
        "gnss_memory_s": slow_m2.sum() / np.sum(slow_m2 / [SLOW_MEMORY_S, LASTING_MEMORY_S]),
        "sound_speed_share": sigmas[LEVEL.water_change],
        "beacon_m": sigmas[LEVEL.range_slow],
    }
    if with_bearings:
        noise["bearing_deg"] = math.degrees(sigmas[LEVEL.bearing])
        noise["compass_deg"] = math.degrees(sigmas[LEVEL.head_slow])
    return noise
