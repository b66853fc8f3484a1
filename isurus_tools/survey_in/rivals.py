"""Which beliefs the pings contradict, and the other explanations that fit them as well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from isurus_core.arrays import Floats
from isurus_smoother.full.screening import lasting_gain
from isurus_tools.survey_in.beliefs import Beliefs, Doubt
from isurus_tools.survey_in.fit import SurveyFit

# As logarithms. A rival may be so much less likely, with the prices counted; and the pings must favour it by so much.
ALIKE = 4.0
_SUPPORT = 1.0
_AFLOAT_M = 0.7


class Rival(NamedTuple):
    doubts: list[Doubt]  # the beliefs that it gives up
    fit: SurveyFit

    @property
    def cost(self) -> float:
        return self.fit.cost + sum(doubt.price for doubt in self.doubts)


def _gain(doubt: Doubt, beliefs: Beliefs, fit: SurveyFit) -> float:
    """How much likelier the pings would be under the wider prior, as a logarithm."""
    wider = fit.stated.widened(beliefs.sigma_without([doubt]))
    return lasting_gain(wider.cov() - fit.stated.cov(), fit.smoothed)


def _explained(fit: SurveyFit, beliefs: Beliefs, doubts: list[Doubt], others: Sequence[Doubt]) -> Rival:
    """With `doubts` given up in place of any of `others`."""
    sigma = fit.stated.sigma.copy()
    changed = [state for doubt in (*doubts, *others) for state in doubt.states]
    sigma[changed] = beliefs.sigma_without(doubts)[changed]
    return Rival(doubts, fit.under(sigma))


def overrule(fit: SurveyFit, beliefs: Beliefs, doubts: Sequence[Doubt]) -> tuple[SurveyFit, list[Doubt]]:
    """Gives up the belief that the pings contradict most, and so on until they contradict none."""
    overruled: list[Doubt] = []
    while left := [doubt for doubt in doubts if doubt not in overruled]:
        gains = [_gain(doubt, beliefs, fit) - doubt.price for doubt in left]
        if max(gains) <= 0:
            break
        overruled.append(left[int(np.argmax(gains))])
        fit = _explained(fit, beliefs, overruled, doubts).fit
        fit.settle()
    return fit, overruled


def rivals_of(fit: SurveyFit, beliefs: Beliefs, doubts: Sequence[Doubt], overruled: list[Doubt]) -> list[Rival]:
    """The likely explanations that differ from this one by a belief or two, the likeliest first."""
    found = [Rival(overruled, fit)]
    starts = [_explained(fit, beliefs, [one for one in overruled if one != kept], doubts) for kept in overruled]
    for start in (found[0], *starts):
        for doubt in (doubt for doubt in doubts if doubt not in overruled):
            gain = _gain(doubt, beliefs, start.fit)
            # The gain is that of a straight line, and a depth's is far from it.
            hopeful = start is not found[0] or gain - doubt.price > -ALIKE
            if gain > _SUPPORT and hopeful and gain > (start.cost - found[0].cost) / 4:
                found.append(_explained(start.fit, beliefs, [*start.doubts, doubt], doubts))
    found = sorted([*found, *starts], key=lambda rival: rival.cost)
    return [rival for rival in found if rival.cost < found[0].cost + ALIKE]


class Afloat(NamedTuple):
    fit: SurveyFit
    chance: float


def afloat(best: SurveyFit, depths: Sequence[int]) -> Afloat | None:
    """The beacons of those states all hang just under the surface, as on buoys; None if that is unlikely."""
    x = best.x
    mean = best.stated.mean.copy()
    sigma = best.stated.sigma.copy()
    x[depths] = mean[depths] = sigma[depths] = _AFLOAT_M
    fit = best.under(sigma, mean, x)
    log_odds = best.cost + _unseen_narrowing(best, depths) - fit.cost
    return Afloat(fit, float(expit(log_odds))) if log_odds > -ALIKE else None


def _unseen_narrowing(fit: SurveyFit, depths: Sequence[int]) -> float:
    """What `cost` lacks near the surface, where a depth has no slope and is yet held by its square."""
    variances_m2 = np.diag(fit.cov)[depths]
    information = np.maximum(1 / variances_m2 - fit.stated.sigma[depths] ** -2.0, 1e-12)
    down_m = np.abs(fit.x[depths] - fit.x[fit.layout.at.draught])
    of_square_m2 = np.maximum(2 * down_m / np.sqrt(information), _AFLOAT_M**2)
    return float(np.log(np.maximum(variances_m2 / of_square_m2, 1.0)).sum()) / 2


def covering(cov: Floats, rival_cov: Floats, apart: Floats) -> Floats:
    """Widened along each direction in which it does not yet cover a rival answer."""
    lacking, axes = np.linalg.eigh(rival_cov + np.outer(apart, apart) / 2 - cov)
    return cov + (axes * np.maximum(lacking, 0.0)) @ axes.T


def covering_sigmas(rivals: Sequence[Rival]) -> Floats:
    """Of each of the first one's constants."""
    variances = [np.diag(rival.fit.cov) + (rival.fit.x - rivals[0].fit.x) ** 2 / 2 for rival in rivals]
    return np.sqrt(np.max(variances, axis=0).clip(0.0))
