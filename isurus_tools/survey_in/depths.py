"""The depth of a shallow beacon. Far ranges go with its square, so no slope tells how well it is known."""

import math

import numpy as np
from scipy.special import softmax

from isurus_core.arrays import Floats
from isurus_tools.survey_in.beliefs import EXACT
from isurus_tools.survey_in.blocks import depth_state
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.rivals import ALIKE

SIGMAS_95 = 1.96
_DEPTHS = 9
_REGRIDS = 4


def over_depths(fit: SurveyFit, index: int, deepest_m: float, stated: bool) -> tuple[Floats, Floats]:
    """The constants and their covariance, from a fit at each depth that the beacon may have."""
    at = depth_state(fit.layout, index)
    depths_m, xs, costs = _along_valley(fit, at, deepest_m, stated)
    # No order of depth is likelier than another.
    edges_m = np.r_[depths_m[0], (depths_m[1:] + depths_m[:-1]) / 2, depths_m[-1]]
    weights = softmax(np.log(np.diff(edges_m if stated else np.log1p(edges_m))) - costs)
    x = weights @ xs

    # The spread along the valley is stretched until no depth is more sigmas away than the pings put it.
    fine_m = np.linspace(depths_m[0], depths_m[-1], 200)
    sigmas = np.maximum(np.interp(fine_m, depths_m, np.sqrt(2 * (costs - costs.min()))), SIGMAS_95)
    reach_m = np.max(np.abs(fine_m - x[at]) / sigmas * (sigmas**2 / 2 < 2 * ALIKE))
    spread = (weights * (xs - x).T) @ (xs - x)
    spread *= max(reach_m**2 / max(spread[at, at], EXACT), 1.0)
    cov = fit.cov
    return x, cov - np.outer(cov[at], cov[at]) / cov[at, at] + spread


def _along_valley(fit: SurveyFit, at: int, deepest_m: float, stated: bool) -> tuple[Floats, Floats, Floats]:
    """A grid that spans the likely depths, and the constants and the cost at each."""
    depth_m = abs(fit.x[at])
    deepest_m = max(deepest_m, depth_m)
    between_m = 0.0, min(depth_m + 3 * math.sqrt(fit.cov[at, at]), deepest_m)
    loosened = fit.cov[at, at] / fit.cov_at_levels[at, at]
    tried: dict[float, SurveyFit] = {}
    for _ in range(_REGRIDS):
        depths_m = np.linspace(*between_m, _DEPTHS)
        for pinned_m in depths_m[np.argsort(np.abs(depths_m - depth_m))].tolist():
            if pinned_m not in tried:
                nearest = tried[min(tried, key=lambda each_m: abs(each_m - pinned_m))] if tried else fit
                tried[pinned_m] = _pinned(nearest, at, pinned_m)
        fits = [tried[pinned_m] for pinned_m in depths_m.tolist()]
        costs = np.array([each.misfit for each in fits]) / loosened
        costs += stated * ((depths_m - fit.stated.mean[at]) / fit.stated.sigma[at]) ** 2 / 2
        likely = np.flatnonzero(costs < costs.min() + ALIKE)
        if likely[-1] == _DEPTHS - 1 and between_m[1] < deepest_m:
            between_m = between_m[0], min(2 * between_m[1], deepest_m)
        elif len(likely) < _DEPTHS // 2:
            between_m = depths_m[max(likely[0] - 1, 0)], depths_m[min(likely[-1] + 1, _DEPTHS - 1)]
        else:
            break
    return depths_m, np.array([each.x for each in fits]), costs


def _pinned(fit: SurveyFit, at: int, depth_m: float) -> SurveyFit:
    x = fit.x
    mean = fit.stated.mean.copy()
    sigma = fit.stated.sigma.copy()
    x[at] = mean[at] = depth_m
    sigma[at] = EXACT
    return fit.under(sigma, mean, x)
