"""A survey is short, so its noise levels are themselves in doubt, and the likeliest alone would promise too much."""

import math

import numpy as np
from scipy.special import softmax

from isurus_core.arrays import Floats
from isurus_nav.models.blocks import LEVEL, LEVELS
from isurus_tools.survey_in.fit import SurveyFit

_STEPS = np.arange(-2, 4)  # of the grid over the logarithm of a level


def added_by_levels(fit: SurveyFit) -> Floats:
    """What that adds to the covariance of the constants."""
    spare = max(fit.trust[fit.replies.is_range].sum() - 3 * fit.beacon_count - 1, 1.0)
    spacings = {LEVEL.range: min(2 / math.sqrt(spare), 1.0), LEVEL.boat_slow: 0.7, LEVEL.boat_lasting: 1.0}
    added = sum(_over_level(fit, level, spacing) - fit.cov_at_levels for level, spacing in spacings.items())
    variances, axes = np.linalg.eigh(added)
    return (axes * np.maximum(variances, 0.0)) @ axes.T


def _over_level(fit: SurveyFit, level: int, spacing: float) -> Floats:
    """The covariance, over all that one level may be."""
    tried = np.tile(fit.levels, (len(_STEPS), 1))
    tried[:, level] = np.maximum(fit.levels[level] * np.exp(spacing * _STEPS), fit.layout.level_floor[level])
    fits = [fit.at_levels(levels) for levels in tried]
    unusual = np.log(tried[:, level] / fit.layout.level_guess[level]) ** 2 / (2 * LEVELS[level].log_variance)
    weights = softmax(-unusual - [each.cost for each in fits])
    apart = np.array([each.x for each in fits]) - fit.x
    return np.tensordot(weights, [each.cov_at_levels for each in fits], 1) + (weights * apart.T) @ apart
