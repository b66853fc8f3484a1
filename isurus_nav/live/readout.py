"""The bank's answer at an instant after its last node."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.live import learning
from isurus_nav.live.hypothesis import LOG_WEIGHT, NOTES, STATE
from isurus_nav.models import inputs, motion, reckoning, state
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import pair

FAINTEST_LOG_WEIGHT = -7.0
NEAR_SIGMAS = 4.0


@compiled
def _position(one: Floats, node: Tally, tally: Tally, slopes: Tally) -> tuple[complex, float, complex]:
    """In true metres: the place, and its covariance as the means of |error|^2 and of error^2."""
    x = one[STATE]
    shrink = 1 / (1 + x[state.SCALE])
    place_m = (pair(x, state.POSITION) + motion.displacement(x, node, tally, reckoning.MOTION, slopes)) * shrink
    slopes[state.POSITION], slopes[state.POSITION + 1] = 1.0, 1j
    slopes[state.SCALE] -= place_m
    size_m2, shape_m2 = 0.0, 0j
    for i in range(state.GAINS_END):
        north, east = 0.0, 0.0
        for j in range(state.GAINS_END):
            north += one[i, j] * slopes[j].real
            east += one[i, j] * slopes[j].imag
        size_m2 += slopes[i].real * north + slopes[i].imag * east
        shape_m2 += slopes[i] * complex(north, east)
    return place_m, size_m2 * shrink**2, shape_m2 * shrink**2


@compiled
def travelled_m(bank: Floats, begin: Tally, end: Tally) -> complex:
    x, slopes = bank[0, STATE], np.empty(state.GAINS_END, np.complex128)
    return motion.displacement(x, begin, end, reckoning.MOTION, slopes) / (1 + x[state.SCALE])


@compiled
def read(
    bank: Floats, learner: Floats, node: Tally, last: Tally, row: Floats, rig: Floats, time_s: float
) -> tuple[complex, float, float, float, float, float, complex, float, complex]:
    """Place from the centre; its variances north, across and east; depth; heading; velocity; water speed; current."""
    tally = reckoning.extend(last, row, time_s, rig)
    slopes = np.zeros(state.GAINS_END, np.complex128)
    best_m, best_m2, shape_m2 = _position(bank[0], node, tally, slopes)
    # Rivals nearby are averaged in. Distant ones only widen the ellipse: halfway to a mirror track is nowhere.
    total, near, size_m2, offset_m, near_offset_m = 1.0, 1.0, best_m2, 0j, 0j
    for one in bank[1:]:
        if one[NOTES, LOG_WEIGHT] > FAINTEST_LOG_WEIGHT:
            weight = math.exp(one[NOTES, LOG_WEIGHT])
            place_m, own_size_m2, own_shape_m2 = _position(one, node, tally, slopes)
            apart_m = place_m - best_m
            total, offset_m = total + weight, offset_m + weight * apart_m
            size_m2 += weight * (own_size_m2 + abs(apart_m) ** 2)
            shape_m2 += weight * (own_shape_m2 + apart_m**2)
            if abs(apart_m) ** 2 < NEAR_SIGMAS**2 * best_m2:
                near, near_offset_m = near + weight, near_offset_m + weight * apart_m
    shift_m, offset_m = near_offset_m / near, offset_m / total
    size_m2 = size_m2 / total - abs(offset_m) ** 2 + abs(offset_m - shift_m) ** 2
    shape_m2 = shape_m2 / total - offset_m**2 + (offset_m - shift_m) ** 2

    exposure, noise = np.zeros(state.LEVELS), np.empty(state.BEACONS)
    blind_m2 = motion.exposures(node, tally, exposure)
    motion.process_noise(exposure, learning.levels_of(learner), blind_m2, noise)
    size_m2 += 2 * noise[state.POSITION] + 2e-8

    x = bank[0, STATE]
    shrink = 1 / (1 + x[state.SCALE])
    heading_rad = row[inputs.HEADING] + motion.heading_correction_rad(x, row[inputs.HEADING])
    velocity_mps = travelled_m(bank, last, reckoning.extend(last, row, row[inputs.TIME] + 0.01, rig)) / 0.01
    water_mps = row[inputs.FORWARD]
    if row[inputs.RPM_AGE] <= max(row[inputs.VELOCITY_AGE], inputs.FRESH_S):
        water_mps = rig[reckoning.SPEED_PER_RPM] * row[inputs.RPM] * (1 + x[state.SPEED_GAIN] * shrink)
    return (
        best_m + shift_m,
        (size_m2 + shape_m2.real) / 2,
        shape_m2.imag / 2,
        (size_m2 - shape_m2.real) / 2,
        tally[reckoning.DEPTH].real,
        heading_rad % math.tau,
        velocity_mps,
        water_mps,
        pair(x, state.CURRENT) * shrink,
    )
