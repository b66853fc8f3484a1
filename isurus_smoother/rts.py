"""The paper's filter over a whole log, and its Rauch-Tung-Striebel pass."""

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models.inputs import origin_depth_m
from isurus_nav.paper.filter import (
    STEP_COLUMNS,
    STEP_S,
    TURN_RATE,
    WET,
    Settings,
    correct,
    describe_step,
    expected_range,
    predict,
)

# The columns of the table of ranges, which is in order of arrival.
RANGE, AGE, BEACON_NED = 0, 1, 2


@compiled
def describe_steps(rows: Floats, settings: Settings) -> tuple[Floats, Floats]:
    """The step that leads to each row, and the depth there."""
    steps, depth_m = np.zeros((len(rows), STEP_COLUMNS)), np.empty(len(rows))
    for k in range(len(rows)):
        before = max(k - 1, 0)
        describe_step(rows[before], rows[k], steps[before, TURN_RATE], settings, steps[k])
        depth_m[k] = origin_depth_m(rows[k], settings.cell_body_m)
    return steps, depth_m


@compiled
def _copy(state: Floats, cov: Floats, to_state: Floats, to_cov: Floats) -> None:
    for i in range(4):
        to_state[i] = state[i]
        for j in range(4):
            to_cov[i, j] = cov[i, j]


@compiled
def run_filter(
    state: Floats, cov: Floats, rows: Floats, steps: Floats, range_rows: Ints, ranges: Floats, settings: Settings
) -> tuple[Floats, Floats, Bools]:
    """The filtered states and covariances from the given one at the first row, and which ranges passed the gate."""
    states, covs = np.empty((len(rows), 4)), np.empty((len(rows), 4, 4))
    accepted = np.zeros(len(ranges), np.bool_)
    waiting = 0
    for k in range(len(rows)):
        if k:
            predict(state, cov, steps[k])
        while waiting < len(ranges) and range_rows[waiting] <= k:
            if range_rows[waiting] == k:
                ping = ranges[waiting]
                range_m, jacobian = expected_range(state, rows[k], steps[k], ping[BEACON_NED:], ping[AGE], settings)
                accepted[waiting] = correct(state, cov, ping[RANGE] - range_m, jacobian, settings)
            waiting += 1
        _copy(state, cov, states[k], covs[k])
    return states, covs, accepted


@compiled
def smooth_backwards(states: Floats, covs: Floats, steps: Floats) -> None:
    """Turns filtered states and covariances into smoothed ones, in place."""
    ahead, ahead_cov = np.empty(4), np.empty((4, 4))
    gain_t, change, product = np.empty((4, 4)), np.empty((4, 4)), np.empty((4, 4))
    for k in range(len(states) - 2, -1, -1):
        _copy(states[k], covs[k], ahead, ahead_cov)
        predict(ahead, ahead_cov, steps[k + 1])
        carried_s = steps[k + 1, STEP_S] * steps[k + 1, WET]
        for i in range(4):
            for j in range(4):
                gain_t[i, j] = covs[k, i, j] + (carried_s * covs[k, i + 2, j] if i < 2 else 0.0)
                change[i, j] = covs[k + 1, i, j] - ahead_cov[i, j]
        # The prediction's covariance is positive definite, so elimination needs no pivoting.
        for pivot in range(4):
            scale = 1 / ahead_cov[pivot, pivot]
            for j in range(4):
                ahead_cov[pivot, j] *= scale
                gain_t[pivot, j] *= scale
            for i in range(4):
                if i != pivot:
                    factor = ahead_cov[i, pivot]
                    for j in range(4):
                        ahead_cov[i, j] -= factor * ahead_cov[pivot, j]
                        gain_t[i, j] -= factor * gain_t[pivot, j]
        for i in range(4):
            for j in range(4):
                states[k, i] += gain_t[j, i] * (states[k + 1, j] - ahead[j])
                product[i, j] = 0.0
                for m in range(4):
                    product[i, j] += gain_t[m, i] * change[m, j]
        for i in range(4):
            for j in range(4):
                for m in range(4):
                    covs[k, i, j] += product[i, m] * gain_t[m, j]


@compiled
def range_residuals(
    states: Floats, rows: Floats, steps: Floats, range_rows: Ints, ranges: Floats, settings: Settings
) -> Floats:
    residual_m = np.empty(len(ranges))
    for index, k in enumerate(range_rows):
        ping = ranges[index]
        range_m = expected_range(states[k], rows[k], steps[k], ping[BEACON_NED:], ping[AGE], settings)[0]
        residual_m[index] = ping[RANGE] - range_m
    return residual_m
