"""Learns the noise levels while the filter runs, by recursive maximum likelihood.

For each level it carries how the core of the state, and its covariance, would differ if that level were higher. An
innovation's size, and whether those differences would have foreseen it, then say which way each level should go.
"""

import math

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models import state
from isurus_nav.models.motion import carry_matrix, carry_vector, driven_by
from isurus_nav.models.observation import correct, dot, project
from isurus_nav.models.state import CORE, LIVE_LEVELS

# A learner has a row for each level: its logarithm, its row of the logarithms' covariance, and the two derivatives.
LOG_LEVEL, LOG_COV = 0, 1
STATE_SLOPE = LOG_COV + LIVE_LEVELS
COV_SLOPE = STATE_SLOPE + CORE
COLUMNS = COV_SLOPE + CORE * CORE

FIRST_LOG_VARIANCE = 1.5
LOG_DRIFT_PER_S = 1e-5
MAX_LOG_STEP = 0.3
MAX_RISE = 1e4


def first_learner() -> Floats:
    learner = np.zeros((LIVE_LEVELS, COLUMNS))
    learner[:, LOG_LEVEL] = np.log(state.LEVEL_GUESS[:LIVE_LEVELS])
    learner[:, LOG_COV:STATE_SLOPE] = FIRST_LOG_VARIANCE * np.eye(LIVE_LEVELS)
    return learner


@compiled
def levels_of(learner: Floats) -> Floats:
    levels = np.empty(state.LEVELS)
    for level in range(state.LEVELS):
        levels[level] = math.exp(learner[level, LOG_LEVEL]) if level < LIVE_LEVELS else state.LEVEL_GUESS[level]
    return levels


@compiled
def _cov_slope(learner: Floats, level: int) -> Floats:
    return learner[level, COV_SLOPE:].reshape(CORE, CORE)


@compiled
def carry(learner: Floats, links: Ints, factors: Floats, exposure: Floats) -> None:
    for level in range(LIVE_LEVELS):
        slope = _cov_slope(learner, level)
        carry_vector(learner[level, STATE_SLOPE:COV_SLOPE], links, factors, False)
        carry_matrix(slope, links, factors, False)
        for index in driven_by(level, CORE):
            slope[index, index] += exposure[level] * math.exp(learner[level, LOG_LEVEL])
        if learner[level, LOG_COV + level] < FIRST_LOG_VARIANCE:
            learner[level, LOG_COV + level] += LOG_DRIFT_PER_S * exposure[state.HEADING_WALK]


@compiled
def learn(
    learner: Floats, jacobian: Floats, cross: Floats, innovation: float, variance: float, own: int, own_variance: float
) -> None:
    """Takes in an accepted measurement, of whose `variance` the level `own` gives `own_variance`."""
    evidence = np.empty((2, LIVE_LEVELS))
    seen = np.empty(CORE)
    for level in range(LIVE_LEVELS):
        shift, slope = learner[level, STATE_SLOPE:COV_SLOPE], _cov_slope(learner, level)
        widening = project(slope, jacobian[:CORE], seen) + (own_variance if level == own else 0.0)
        foreseen = dot(shift, jacobian)
        evidence[0, level], evidence[1, level] = widening / (variance * math.sqrt(2)), foreseen / math.sqrt(variance)
        for i in range(CORE):
            gain = cross[i] / variance
            shift[i] += (seen[i] - gain * widening) * innovation / variance - gain * foreseen
            for j in range(CORE):
                slope[i, j] += gain * (widening * cross[j] / variance - seen[j]) - seen[i] * cross[j] / variance

    cov, step, pull = learner[:, LOG_COV:STATE_SLOPE].copy(), np.zeros(LIVE_LEVELS), np.empty(LIVE_LEVELS)
    surprises = ((innovation**2 / variance - 1) / math.sqrt(2), innovation / math.sqrt(variance))
    for k in range(2):
        spread = project(cov, evidence[k], pull) + 1
        correct(step, cov, pull, surprises[k] - dot(evidence[k], step), spread)
    for level in range(LIVE_LEVELS):
        moved = learner[level, LOG_LEVEL] + min(max(step[level], -MAX_LOG_STEP), MAX_LOG_STEP)
        lowest, highest = math.log(state.LEVEL_FLOOR[level]), math.log(MAX_RISE * state.LEVEL_GUESS[level])
        learner[level, LOG_LEVEL] = min(max(moved, lowest), highest)
        state.copy_into(learner[level, LOG_COV:STATE_SLOPE], cov[level])
