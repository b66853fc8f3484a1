"""What each measurement should read for a given state, and how likely a wrong one is."""

import cmath
import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.models import reckoning, state
from isurus_nav.models.motion import DRIVERS, displacement
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import pair, set_pair

# A node is an instant at which the estimators step: when a reply or a fix arrives, and every BEAT_S in any case.
BEAT, RANGE, FIX, KNOWN = range(4)
BEAT_S = 5.0
# Its columns. VALUE is a range, or north and east from the centre. SIGMA is a fix's or a known position's; for a range
# it is what the instrument says it has beyond the usual. SINCE_S is the ping's time, or the previous beat's.
# SHARES are those of a range's path in each layer, less those of the usual path.
TIME, KIND, BEACON, VALUE, VALUE_EAST, SIGMA, SINCE_S, SHARES = range(8)
NODE_COLUMNS = SHARES + state.LAYERS

MAX_FIX_DEPTH_M = 2.0  # a receiver that is under water repeats its last fix
ECHO_SCALE_M = 8.0
WILD_SCALE_M = 100.0


@compiled
def row_count(node: Floats, tally: Tally, since: Tally) -> int:
    """How many numbers a node measures."""
    if node[KIND] == BEAT:
        return 2 if (tally[reckoning.SLIP + reckoning.WET_S] - since[reckoning.SLIP + reckoning.WET_S]).real > 1 else 0
    if node[KIND] == FIX and tally[reckoning.DEPTH].real > MAX_FIX_DEPTH_M:
        return 0
    return 1 if node[KIND] == RANGE else 2


@compiled
def _range(x: Floats, node: Floats, tally: Tally, since: Tally, jacobian: Floats) -> float:
    """The mean of two legs: from where the transducer was at the ping, and back to where it is now."""
    beacon = state.BEACONS + state.PER_BEACON * int(node[BEACON])
    rotor, stretch = cmath.rect(1.0, x[state.HEADING_OFFSET]), 1 + x[state.SCALE]
    slopes = np.empty(state.GAINS_END, np.complex128)
    flown_m = displacement(x, since, tally, reckoning.MOTION, slopes)
    range_m = 0.0
    for outward in range(2):
        then = since if outward else tally
        lever_m = rotor * then[reckoning.TRANSDUCER]
        level_m = pair(x, state.POSITION) - outward * flown_m + lever_m - pair(x, beacon)
        down_m = then[reckoning.TRANSDUCER_DEPTH].real - x[beacon + state.BEACON_DEPTH]
        leg_m = math.sqrt(level_m.real**2 + level_m.imag**2 + (stretch * down_m) ** 2 + 1e-12)
        range_m += leg_m / 2
        toward = level_m / (2 * leg_m)
        set_pair(jacobian, state.POSITION, pair(jacobian, state.POSITION) + toward)
        set_pair(jacobian, beacon, pair(jacobian, beacon) - toward)
        jacobian[beacon + state.BEACON_DEPTH] -= stretch**2 * down_m / (2 * leg_m)
        jacobian[state.SCALE] += stretch * down_m**2 / (2 * leg_m)
        jacobian[state.HEADING_OFFSET] += (1j * lever_m * toward.conjugate()).real
        if outward:
            for driver in DRIVERS:
                jacobian[driver] -= (slopes[driver] * toward.conjugate()).real
    slowness = 1 + dot(node[SHARES:], x[state.LAYER :])
    for index in range(len(jacobian)):
        jacobian[index] *= slowness
    for layer in range(state.LAYERS):
        jacobian[state.LAYER + layer] = range_m * node[SHARES + layer]
    jacobian[state.RANGE_OFFSET] = jacobian[beacon + state.BEACON_DRIFT] = 1.0
    return node[VALUE] - (range_m * slowness + x[state.RANGE_OFFSET] + x[beacon + state.BEACON_DRIFT])


@compiled
def _place(x: Floats, node: Floats, tally: Tally, axis: int, jacobian: Floats) -> float:
    """A fix is in true metres. Scaling the fix instead of the state would scale its noise too, and bias the scale."""
    pick = -1j if axis else 1 + 0j
    shrink = 1 / (1 + x[state.SCALE])
    lever_m, place_m = 0j, x[state.POSITION + axis] * shrink
    if node[KIND] == FIX:
        lever_m = cmath.rect(1.0, x[state.HEADING_OFFSET]) * tally[reckoning.ANTENNA] * pick
        jacobian[state.FIX_DRIFT + axis] = node[SIGMA]
    jacobian[state.POSITION + axis], jacobian[state.SCALE] = shrink, -place_m * shrink
    jacobian[state.HEADING_OFFSET] = -lever_m.imag
    drift_m = jacobian[state.FIX_DRIFT + axis] * x[state.FIX_DRIFT + axis]
    return node[VALUE + axis] - (place_m + lever_m.real + drift_m)


@compiled
def _slip(x: Floats, tally: Tally, since: Tally, axis: int, jacobian: Floats) -> float:
    """Propeller and current together must have moved the vehicle as far as the DVL says."""
    pick = -1j if axis else 1 + 0j
    slopes = np.empty(state.GAINS_END, np.complex128)
    slip_m = displacement(x, since, tally, reckoning.SLIP, slopes)
    # Both instruments turn with the heading, so only the current shows it; the slip's own noise must not seem to.
    slopes[state.HEADING_OFFSET] = -1j * pair(x, state.CURRENT) * slopes[state.CURRENT]
    for driver in DRIVERS:
        jacobian[driver] = (slopes[driver] * pick).real
    return -(slip_m * pick).real


@compiled
def observe(x: Floats, node: Floats, tally: Tally, since: Tally, axis: int, jacobian: Floats) -> float:
    """Measured minus predicted. `jacobian` gets the prediction's derivatives."""
    for index in range(len(jacobian)):
        jacobian[index] = 0.0
    if node[KIND] == RANGE:
        return _range(x, node, tally, since, jacobian)
    if node[KIND] == BEAT:
        return _slip(x, tally, since, axis, jacobian)
    return _place(x, node, tally, axis, jacobian)


@compiled
def noise_terms(node: Floats, tally: Tally, since: Tally) -> tuple[int, float, float]:
    """A measurement's variance is a noise level times an exposure, plus a fixed part: these three."""
    if node[KIND] == RANGE:
        return state.RANGE_WHITE, 1.0, node[SIGMA] ** 2
    if node[KIND] == FIX:
        return state.FIX_WHITE, node[SIGMA] ** 2, 1e-6
    if node[KIND] == BEAT:
        wet_s = (tally[reckoning.SLIP + reckoning.WET_S] - since[reckoning.SLIP + reckoning.WET_S]).real
        return state.SLIP_WHITE, wet_s, 0.0
    return state.FIX_WHITE, 0.0, node[SIGMA] ** 2 + 1e-6


@compiled
def outlier_density(kind: float, residual_m: float) -> float:
    """For each axis, two Cauchy densities: echoes, which for a range are mostly long, and wild values."""
    near_m = 1.0 if kind == BEAT else ECHO_SCALE_M
    lean = 1.0 if kind != RANGE else 1 + 0.7 * math.tanh(residual_m)
    near, wild = near_m / (near_m**2 + residual_m**2), WILD_SCALE_M / (WILD_SCALE_M**2 + residual_m**2)
    return (lean * near + wild) / math.tau


@compiled
def normal_density(residual: float, variance: float) -> float:
    return math.exp(-0.5 * residual**2 / variance) / math.sqrt(math.tau * variance)


@compiled
def project(cov: Floats, jacobian: Floats, cross: Floats) -> float:
    """H P H'. `cross` gets P H'."""
    for j in range(len(cross)):
        cross[j] = 0.0
    for i in range(len(cross)):
        if jacobian[i] != 0:
            for j in range(len(cross)):
                cross[j] += jacobian[i] * cov[i, j]
    return max(dot(jacobian, cross), 0.0)


@compiled
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@compiled
def correct(x: Floats, cov: Floats, cross: Floats, innovation: float, variance: float) -> None:
    """The Kalman update for one number."""
    for i in range(len(cross)):
        gain = cross[i] / variance
        x[i] += gain * innovation
        for j in range(len(cross)):
            cov[i, j] -= gain * cross[j]
