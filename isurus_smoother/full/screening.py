"""Scores every fault against a converged fit at once, from one solve that carries them all with no variance.

With the adjoint a and the information N of that solve, adding a variance C multiplies the likelihood by
exp(a' (C^-1 + N)^-1 a / 2) / sqrt(det(I + C N)). This is Baarda's test, with a prior on the fault's size.
"""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.faults import Fault, possible_faults
from isurus_smoother.full import linear
from isurus_smoother.full.fit import Fit

QUIET_RANGE_M = 0.05  # slow errors of the ranges beyond this have been learnt from some fault, and would hide it


def quietened(levels: Floats) -> Floats:
    levels, slow = levels.copy(), [LEVEL.range_slow, LEVEL.swing, LEVEL.sway]
    levels[slow] = np.minimum(levels[slow], np.array([QUIET_RANGE_M, QUIET_RANGE_M, QUIET_RANGE_M / 50]) ** 2)
    return levels


def lasting_gain(added_cov: Floats, found: linear.Smoothed) -> float:
    states = np.flatnonzero(np.diag(added_cov))
    cov, adjoint = added_cov[np.ix_(states, states)], found.adjoint[0, states]
    factor = np.eye(len(states)) + found.first_information[np.ix_(states, states)] @ cov
    return float(adjoint @ cov @ np.linalg.solve(factor, adjoint) - np.linalg.slogdet(factor)[1]) / 2


def _sudden(fit: Fit, fault: Fault, found: linear.Smoothed) -> tuple[float, int]:
    """The mean over all instants at which it may have struck, and the likeliest of them."""
    ((block, sigma),) = fault.kind.sigmas.items()
    states = fit.layout.of_beacon(block, fault.beacon)
    adjoint, diagonal = found.adjoint[:, states], np.maximum(found.information[:, states], 0.0) + sigma**-2
    if len(states) == 1:
        determinant, squared = diagonal[:, 0], adjoint[:, 0] ** 2
    else:
        cross = found.next_information[:, states[0]]
        determinant = np.maximum(diagonal.prod(axis=1) - cross**2, sigma**-4)
        squared = (adjoint**2 * diagonal[:, ::-1]).sum(axis=1) - 2 * cross * adjoint.prod(axis=1)
    scores = (squared / determinant - np.log(determinant * sigma ** (2 * len(states)))) / 2
    return float(np.logaddexp.reduce(scores) - np.log(len(scores))), int(scores.argmax())


def screen(fit: Fit) -> dict[Fault, float]:
    """The log odds of each fault that the fit lacks."""
    faults = [fault for fault in possible_faults(fit.layout) if fault not in fit.faults]
    wide = fit.carrying(frozenset().union(*(fault.kind.blocks for fault in faults)))
    wide.levels, wide.yields = quietened(fit.levels), False
    wide.roughness = fit.roughness.with_calm_ranges()
    found, prior = linear.solve(wide.problem(), with_next=True)[1], wide.prior()
    stated_cov, odds = prior.cov(), {}
    for fault in faults:
        if fault.kind.sudden:
            score, epoch = _sudden(wide, fault, found)
            odds[replace(fault, epoch=epoch)] = score + fault.kind.log_odds
        else:
            odds[fault] = lasting_gain(fault.admitted_to(prior).cov() - stated_cov, found) + fault.kind.log_odds
    return odds
