"""Finds the vehicle from one beacon. Its ranges leave the bearing open until the vehicle has turned.

A Kalman filter started on the whole circle settles on a bearing long before it can know one. So the last minutes of
ranges are fitted as a batch, from bearings all round, and a place is given only when the good fits coincide.
"""

import cmath
import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.models.agreement import AGE, CENTRE_N, RADIUS
from isurus_nav.models.observation import correct, dot, project
from isurus_nav.models.state import copy_into, pair, set_pair

KEPT_RANGES = 64
SPACING_S = 6.0
WINDOW_S = 1800.0
FEWEST_RANGES = 16
BEARINGS = 16
RANGE_SIGMA_M = 1.5  # with the errors of dead reckoning that the fit leaves out
RIVAL_COST = 10.0
SURE_SHARE = 0.06  # of the range: a wider place is too curved for a Kalman filter

# A fit: the place now, the current, and the complex factor on dead reckoning, less 1. Then the place's sigma.
PLACE, CURRENT, FACTOR, SIGMA = 0, 2, 4, 6
_PRIOR_VARIANCE = np.array([200.0, 200.0, 0.3, 0.3, 0.12, 0.07]) ** 2


@compiled
def _miss_m(x: Floats, row: Floats, beacon_m: complex, jacobian: Floats) -> float:
    moved_m = pair(row, CENTRE_N) - beacon_m
    away_m = pair(x, PLACE) - moved_m * (1 + pair(x, FACTOR)) - pair(x, CURRENT) * row[AGE] - beacon_m
    unit = away_m / (abs(away_m) + 1e-9)
    set_pair(jacobian, PLACE, unit)
    set_pair(jacobian, CURRENT, -unit * row[AGE])
    set_pair(jacobian, FACTOR, -unit * moved_m.conjugate())
    return row[RADIUS] - abs(away_m)


@compiled
def _fit(window: Floats, beacon_m: complex, fit: Floats) -> float:
    """Gauss-Newton under a Cauchy loss that narrows as it goes. Returns the cost."""
    x, jacobian, cross, step, cov = fit[:SIGMA], np.empty(6), np.empty(6), np.empty(6), np.empty((6, 6))
    scale_m = 60.0
    for _ in range(10):
        for i in range(6):
            step[i] = -x[i] if i >= CURRENT else 0.0
            for j in range(6):
                cov[i, j] = _PRIOR_VARIANCE[i] if i == j else 0.0
        for row in window:
            miss_m = _miss_m(x, row, beacon_m, jacobian)
            variance = project(cov, jacobian, cross) + scale_m**2 + miss_m**2 / 2
            correct(step, cov, cross, miss_m - dot(jacobian, step), variance)
        for i in range(6):
            x[i] += step[i]
        scale_m = max(scale_m / 2, RANGE_SIGMA_M)
    fit[SIGMA] = math.sqrt(cov[0, 0] + cov[1, 1])
    cost = 0.0
    for i in range(CURRENT, 6):
        cost += x[i] ** 2 / (2 * _PRIOR_VARIANCE[i])
    for row in window:
        cost += math.log1p((_miss_m(x, row, beacon_m, jacobian) / RANGE_SIGMA_M) ** 2 / 2)
    return cost


@compiled
def locate(window: Floats, beacon_m: complex) -> Floats:
    """The fit, or an empty array while the ranges do not settle on one. The window is as in `agreement`."""
    fits, costs = np.zeros((BEARINGS, SIGMA + 1)), np.empty(BEARINGS)
    if len(window) < FEWEST_RANGES:
        return np.empty(0)
    radii = window[-3:, RADIUS]
    radius_m = max(min(radii[0], radii[1]), min(max(radii[0], radii[1]), radii[2]))  # the median
    best = 0
    for k in range(BEARINGS):
        set_pair(fits[k], PLACE, beacon_m + cmath.rect(radius_m, math.tau * k / BEARINGS))
        costs[k] = _fit(window, beacon_m, fits[k])
        best = k if costs[k] < costs[best] else best
    sure_m = 5.0 + SURE_SHARE * radius_m
    for k in range(BEARINGS):
        if costs[k] < costs[best] + RIVAL_COST and abs(pair(fits[k], PLACE) - pair(fits[best], PLACE)) > sure_m:
            return np.empty(0)
    if not (fits[best, SIGMA] < sure_m and costs[best] < 3.0 * len(window)):
        return np.empty(0)
    found = np.empty(SIGMA + 1)
    copy_into(found, fits[best])
    return found
