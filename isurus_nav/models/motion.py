"""How the state and its uncertainty move between two tallies.

The Jacobian is kept as a list of links, each adding a multiple of one state to another. Few states move, so applying
the links costs far less than a matrix product.
"""

import cmath
import math

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models import reckoning, state
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import pair, set_pair

_DRIVERS = (*range(state.CURRENT, state.SCALE + 1), *range(state.GAINS, state.GAINS_END))
DRIVERS = np.array(_DRIVERS)  # the states that displacement depends on


def links_of(size: int) -> Ints:
    """(to, from) for each link, ordered so that a state is read before it is changed."""
    links = [(state.POSITION + axis, driver) for driver in _DRIVERS for axis in (0, 1)]
    links += [(state.CURRENT + axis, source + axis) for source in (state.CURRENT_RATE, state.SHEAR) for axis in (0, 1)]
    links += [(state.HEADING_OFFSET, state.GYRO_DRIFT), (state.HEADING_OFFSET, state.GYRO_SCALE)]
    fading = [state.CURRENT_RATE, state.CURRENT_RATE + 1, state.FIX_DRIFT, state.FIX_DRIFT + 1]
    fading += range(state.BEACONS + state.BEACON_DRIFT, size, state.PER_BEACON)
    return np.array(links + [(index, index) for index in fading])


@compiled
def displacement(x: Floats, begin: Tally, end: Tally, channel: int, slopes: Tally) -> complex:
    """A channel's displacement under the calibration in `x`. `slopes` gets its derivative by each state."""
    rotor = cmath.rect(1.0, x[state.HEADING_OFFSET])
    driven_m = rotor * (end[channel + reckoning.NOMINAL] - begin[channel + reckoning.NOMINAL])
    slopes[state.SCALE] = driven_m if channel == reckoning.MOTION else 0j
    driven_m += slopes[state.SCALE] * x[state.SCALE]
    for gain in range(state.GAINS, state.GAINS_END):
        column = channel + reckoning.GAIN_SUMS + gain - state.GAINS
        slopes[gain] = rotor * (end[column] - begin[column])
        driven_m += slopes[gain] * x[gain]
    slopes[state.HEADING_OFFSET] = 1j * driven_m
    wet_s = (end[channel + reckoning.WET_S] - begin[channel + reckoning.WET_S]).real
    slopes[state.CURRENT], slopes[state.CURRENT + 1] = wet_s, 1j * wet_s
    # Motion is reckoned on from the state at its beginning; slip is compared with the state at its end.
    ramp_s2 = wet_s**2 / 2 if channel == reckoning.MOTION else -(wet_s**2) / 2
    slopes[state.CURRENT_RATE], slopes[state.CURRENT_RATE + 1] = ramp_s2, 1j * ramp_s2
    return driven_m + pair(x, state.CURRENT) * wet_s + pair(x, state.CURRENT_RATE) * ramp_s2


@compiled
def move(x: Floats, begin: Tally, end: Tally, links: Ints, factors: Floats) -> None:
    """Carries `x` from one tally to the next, and writes each link's factor."""
    slopes = np.empty(state.GAINS_END, np.complex128)
    set_pair(x, state.POSITION, pair(x, state.POSITION) + displacement(x, begin, end, reckoning.MOTION, slopes))
    for k in range(len(DRIVERS)):
        set_pair(factors, 2 * k, slopes[DRIVERS[k]])
    step_s = (end[reckoning.CLOCK_S] - begin[reckoning.CLOCK_S]).real
    for k in range(2 * len(DRIVERS), len(links)):
        target, source = links[k, 0], links[k, 1]
        if target == source:
            factors[k] = math.expm1(-step_s / _memory_s(target))
        elif source == state.GYRO_SCALE:
            factors[k] = (end[reckoning.TURNED_RAD] - begin[reckoning.TURNED_RAD]).real
        elif source == state.SHEAR or source == state.SHEAR + 1:
            factors[k] = (end[reckoning.SLOW_DEPTH] - begin[reckoning.SLOW_DEPTH]).real
        else:
            factors[k] = step_s
        x[target] += factors[k] * x[source]


@compiled
def _memory_s(index: int) -> float:
    if index >= state.BEACONS:
        return state.RANGE_DRIFT_S
    return state.FIX_DRIFT_S if index >= state.FIX_DRIFT else state.TIDE_S


@compiled
def exposures(begin: Tally, end: Tally, exposure: Floats) -> float:
    """Writes what each noise level is multiplied by over a step; returns the variance that silence adds."""
    for level in range(state.PROCESS_LEVELS):
        exposure[level] = max((end[reckoning.EXPOSURE + level] - begin[reckoning.EXPOSURE + level]).real, 0.0)
    step_s = (end[reckoning.CLOCK_S] - begin[reckoning.CLOCK_S]).real
    exposure[state.TIDE] = -math.expm1(-2 * step_s / state.TIDE_S)
    exposure[state.FIX_SLOW] = -math.expm1(-2 * step_s / state.FIX_DRIFT_S)
    exposure[state.RANGE_SLOW] = -math.expm1(-2 * step_s / state.RANGE_DRIFT_S)
    return max((end[reckoning.BLIND_M2] - begin[reckoning.BLIND_M2]).real, 0.0)


@compiled
def driven_by(level: int, size: int) -> range:
    """The states that a noise level adds variance to."""
    if level == state.RANGE_SLOW:
        return range(state.BEACONS + state.BEACON_DRIFT, size, state.PER_BEACON)
    first = state.LEVEL_STATE[level]
    return range(first, first + (0 if first < 0 else 1 if first == state.HEADING_OFFSET else 2), 1)


@compiled
def process_noise(exposure: Floats, levels: Floats, blind_m2: float, variance: Floats) -> None:
    """The diagonal of a step's noise. Steps are short, so it is all added at their end."""
    for index in range(len(variance)):
        variance[index] = blind_m2 if index < state.CURRENT else 0.0
    for level in range(state.LEVELS):
        for index in driven_by(level, len(variance)):
            variance[index] += exposure[level] * levels[level]


@compiled
def carry_vector(vector: Floats, links: Ints, factors: Floats, backwards: bool) -> None:
    """F v, or backwards F' v. Links to or from states beyond the vector are left out."""
    for step in range(len(links)):
        k = len(links) - 1 - step if backwards else step
        target, source = links[k, int(backwards)], links[k, 1 - int(backwards)]
        if max(target, source) < len(vector):
            vector[target] += factors[k] * vector[source]


@compiled
def link_matrix(matrix: Floats, target: int, source: int, factor: float) -> None:
    """The covariance after a multiple of one state is added to another."""
    diagonal = matrix[target, target] + factor * (2 * matrix[target, source] + factor * matrix[source, source])
    for j in range(len(matrix)):
        matrix[target, j] += factor * matrix[source, j]
        matrix[j, target] = matrix[target, j]
    matrix[target, target] = diagonal


@compiled
def carry_matrix(matrix: Floats, links: Ints, factors: Floats, backwards: bool) -> None:
    """F P F', or backwards F' N F, of a symmetric matrix."""
    size = len(matrix)
    for step in range(len(links)):
        k = len(links) - 1 - step if backwards else step
        target, source, factor = links[k, int(backwards)], links[k, 1 - int(backwards)], factors[k]
        if factor != 0 and max(target, source) < size:
            link_matrix(matrix, target, source, factor)


@compiled
def heading_correction_rad(x: Floats, heading_rad: float) -> float:
    """What to add to the instrument's heading. Its lag is left out: the track cannot tell that from sideslip."""
    terms = x[state.DEVIATION : state.DEVIATION + 4]
    deviation_rad = terms[0] * math.sin(heading_rad) + terms[1] * math.cos(heading_rad)
    deviation_rad += terms[2] * math.sin(2 * heading_rad) + terms[3] * math.cos(2 * heading_rad)
    return x[state.HEADING_OFFSET] + deviation_rad
