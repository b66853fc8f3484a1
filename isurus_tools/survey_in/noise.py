"""The errors of the ranges: white noise, and the slow error of the GNSS, which neighbouring pings share.

The slow error is a Gauss-Markov process on each axis. A Kalman filter over it turns correlated rows into independent
ones, in time that grows only with their number.
"""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled


class Noise(NamedTuple):
    range_m: float
    gnss_m: float  # for each axis
    gnss_memory_s: float


class Whitened(NamedTuple):
    columns: Floats  # with unit, independent errors
    variances: Floats  # of each row, given the earlier ones
    gains: Floats


@compiled
def whiten(columns: Floats, time_s: Floats, slopes: Floats, white_m2: Floats, memory_s: float) -> Whitened:
    """`slopes` is what a GNSS error of one sigma, north and east, adds to each row."""
    count, width = columns.shape
    whitened, variances, gains = np.empty((count, width)), np.empty(count), np.empty((count, 2))
    north, east, nn, ne, ee = np.zeros(width), np.zeros(width), 1.0, 0.0, 1.0
    for k in range(count):
        kept = math.exp((time_s[max(k - 1, 0)] - time_s[k]) / memory_s)
        nn, ne, ee = 1 + kept**2 * (nn - 1), kept**2 * ne, 1 + kept**2 * (ee - 1)
        a, b = slopes[k, 0], slopes[k, 1]
        by_north, by_east = nn * a + ne * b, ne * a + ee * b
        variances[k] = a * by_north + b * by_east + white_m2[k]
        gain_north, gain_east, weight = by_north / variances[k], by_east / variances[k], variances[k] ** -0.5
        for j in range(width):
            innovation = columns[k, j] - kept * (a * north[j] + b * east[j])
            north[j], east[j] = kept * north[j] + gain_north * innovation, kept * east[j] + gain_east * innovation
            whitened[k, j] = innovation * weight
        nn, ne, ee = nn - gain_north * by_north, ne - gain_north * by_east, ee - gain_east * by_east
        gains[k, 0], gains[k, 1] = gain_north, gain_east
    return Whitened(whitened, variances, gains)


@compiled
def precision_times(done: Whitened, time_s: Floats, slopes: Floats, memory_s: float) -> tuple[Floats, Floats]:
    """The inverse of the rows' covariance times the columns that were whitened, and that inverse's diagonal."""
    count, width = done.columns.shape
    product, diagonal = np.empty((count, width)), np.empty(count)
    north, east, nn, ne, ee = np.zeros(width), np.zeros(width), 0.0, 0.0, 0.0
    for k in range(count - 1, -1, -1):
        kept = math.exp((time_s[max(k - 1, 0)] - time_s[k]) / memory_s)
        a, b, gain_north, gain_east = slopes[k, 0], slopes[k, 1], done.gains[k, 0], done.gains[k, 1]
        by_north, by_east = nn * gain_north + ne * gain_east, ne * gain_north + ee * gain_east
        diagonal[k], weight = (
            1 / done.variances[k] + gain_north * by_north + gain_east * by_east,
            done.variances[k] ** -0.5,
        )
        for j in range(width):
            product[k, j] = done.columns[k, j] * weight - gain_north * north[j] - gain_east * east[j]
            north[j], east[j] = kept * (north[j] + a * product[k, j]), kept * (east[j] + b * product[k, j])
        nn = kept**2 * (nn - 2 * a * by_north + a * a * diagonal[k])
        ne = kept**2 * (ne - a * by_east - b * by_north + a * b * diagonal[k])
        ee = kept**2 * (ee - 2 * b * by_east + b * b * diagonal[k])
    return product, diagonal
