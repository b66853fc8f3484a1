"""Finds the vehicle from a handful of recent ranges that agree with each other, whatever any filter believes."""

import math

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled

WINDOW_RANGES = 16
WINDOW_S = 180.0
MIN_SUPPORT = 5
DRIFT_MPS = 0.35  # what an unknown current and speed factor add to dead reckoning

# The columns of a window: each range is a circle on which the vehicle now lies, once dead reckoning has carried it on.
CENTRE_N, CENTRE_E, RADIUS, SLACK, AGE, BEACON = range(6)
# The columns of a candidate.
NORTH, EAST, SIGMA, SUPPORT, BEACONS = range(5)


@compiled
def support_for(window: Floats, place: complex, age_s: float) -> tuple[float, int, int]:
    """How well the circles fit a place found `age_s` ago; how many pass it; how many beacons give two that do."""
    score, count, once, twice, beacons = 0.0, 0, 0, 0, 0
    for row in window:
        miss_m = abs(place - complex(row[CENTRE_N], row[CENTRE_E])) - row[RADIUS]
        share = miss_m / (row[SLACK] + DRIFT_MPS * abs(row[AGE] - age_s))
        if abs(share) < 1:
            score += 1 - 0.5 * share**2
            count += 1
            bit = 1 << int(row[BEACON])
            if once & bit and not twice & bit:
                twice |= bit
                beacons += 1
            once |= bit
    return score, count, beacons


@compiled
def agreeing_places(window: Floats) -> NDArray[np.float64]:
    """No candidate, one, or two if a mirror place fits nearly as well; the best comes first."""
    size = len(window)
    found = np.empty((size * size, 6))
    count = 0
    for i in range(size):
        for j in range(i):
            first, second = window[i], window[j]
            centre = complex(first[CENTRE_N], first[CENTRE_E])
            baseline = complex(second[CENTRE_N], second[CENTRE_E]) - centre
            slack_m = max(first[SLACK], second[SLACK]) + DRIFT_MPS * abs(first[AGE] - second[AGE])
            if first[BEACON] == second[BEACON] or abs(baseline) < slack_m:
                continue
            along_m = (abs(baseline) ** 2 + first[RADIUS] ** 2 - second[RADIUS] ** 2) / (2 * abs(baseline))
            across_m = math.sqrt(max(first[RADIUS] ** 2 - along_m**2, 0.0))
            # Circles that graze fix the place poorly, but no worse than their curvature allows.
            crossing = across_m * abs(baseline) / max(first[RADIUS] * second[RADIUS], 1.0)
            crossing = max(crossing, math.sqrt(slack_m / max(first[RADIUS], second[RADIUS], slack_m)))
            age_s = (first[AGE] + second[AGE]) / 2
            for side in (-1.0, 1.0):
                place = centre + complex(along_m, side * across_m) * baseline / abs(baseline)
                score, support, beacons = support_for(window, place, age_s)
                if beacons >= 2 and support >= max(MIN_SUPPORT, 0.4 * size):
                    row = found[count]
                    row[NORTH], row[EAST], row[SUPPORT], row[BEACONS] = place.real, place.imag, support, beacons
                    row[SIGMA] = math.hypot(slack_m / crossing, DRIFT_MPS * age_s)
                    row[5] = score - 0.02 * age_s
                    count += 1

    places = np.empty((2, 5))
    for rank in range(2):
        best = -1
        for k in range(count):
            if rank:
                apart_m = math.hypot(found[k, NORTH] - places[0, NORTH], found[k, EAST] - places[0, EAST])
                if apart_m < 2 * (places[0, SIGMA] + found[k, SIGMA]) or found[k, SUPPORT] < places[0, SUPPORT] - 1:
                    continue
            if best < 0 or found[k, 5] > found[best, 5]:
                best = k
        if best < 0:
            return places[:rank]
        for column in range(5):
            places[rank, column] = found[best, column]
    return places


@compiled
def slack_m(range_m: float, beacon_sigma_m: float) -> float:
    """How far a good range may miss before anything is calibrated."""
    return 3.0 + 0.02 * range_m + 2.0 * beacon_sigma_m
