"""The fit's check on itself, which needs no truth: it must predict ranges that it was not given."""

import numpy as np

from isurus_nav.models import observation
from isurus_smoother.full.fit import Fit
from isurus_smoother.solution import LeftOutCheck

EVERY = 5
RUN = 4  # ranges in a row, so that dead reckoning is tried too and not just the noise of one ping
LEAST_COUNT = 10
OUTLIER_SIGMAS = 4.0
LEAST_WITHIN_95 = 0.88
MOST_OUTLIERS = 0.65


def left_out_check(fit: Fit) -> LeftOutCheck | None:
    """Solves again without a fifth of the ranges. The noise levels, and the verdicts on the others, are kept."""
    is_range = fit.dive.nodes[fit.layout.row_nodes, observation.KIND] == observation.RANGE
    without = is_range & ((np.cumsum(is_range) // RUN) % EVERY == EVERY // 2)
    if without.sum() < LEAST_COUNT:
        return None
    answer = fit.solve(without)
    miss_m = np.abs(answer.left_out[without])
    sigmas = miss_m / np.sqrt(answer.left_out_var + fit.own_variances)[without]
    plausible = sigmas[sigmas < OUTLIER_SIGMAS]
    within = float(np.mean(plausible < 1.96)) if len(plausible) else 0.0
    outliers = 1 - len(plausible) / len(sigmas)
    chance = 2 * np.sqrt(0.05 * 0.95 / max(len(plausible), 1))
    passed = bool(within >= LEAST_WITHIN_95 - chance and outliers <= MOST_OUTLIERS)
    return LeftOutCheck(len(sigmas), float(np.median(miss_m)), within, outliers, passed)
