"""Where the first pass lost the vehicle, either it was misled, or something that no model knows of moved it."""

from copy import copy

import numpy as np

from isurus_nav.live.bank import ACCEPTED
from isurus_smoother.full.first_pass import FirstPass, Loss
from isurus_smoother.full.fit import Fit, Shock
from isurus_smoother.full.prepared import Prepared
from isurus_smoother.full.trials import refit
from isurus_smoother.glider.afresh import afresh

JUMP_LOG_COST = 15.0
FREEDOM_LOG_COST = 3.0  # about what a fit gains by bending to one outlier
JUMP_REACH_S = 120.0
JUMP_CURRENT_MPS = 0.2


def _fit_with(dive: Prepared, first: FirstPass, jumps: list[Loss]) -> Fit:
    fit = Fit(dive, first, dive.mission.start is not None and all(loss.suspect for loss in first.losses))
    rows, place_m = fit.chain.row_epochs, fit.states[:, fit.layout["position"]]
    for suspect, _, found in set(first.losses) - set(jumps):
        fit.trust[(suspect <= rows) & (rows < found)], fit.modes[suspect:found] = 0.0, ACCEPTED
    for _, lost, found in jumps:
        jump_m2, spread = np.sum((place_m[found] - place_m[max(found - 1, 0)]) ** 2) + 1.0, np.ones(found + 1 - lost)
        fit.shocks += (Shock("position", -1, lost, jump_m2 * spread / len(spread)),)
        fit.shocks += (Shock("current", -1, lost, JUMP_CURRENT_MPS**2 * spread / len(spread)),)
        fit.modes[lost : found + 1] = ACCEPTED
    fit.converge()
    return fit


def without_needless_jumps(fit: Fit) -> Fit:
    """A fault that was found later may be all that lost the first pass."""
    if not fit.faults or all(shock.fault for shock in fit.shocks):
        return fit
    steady = copy(fit)
    steady.shocks = tuple(shock for shock in fit.shocks if shock.fault)
    trials = [fit]
    for has_start in {fit.has_start, fit.dive.mission.start is not None}:
        trials.append(copy(steady))
        trials[-1].has_start = has_start
    best = max(trials, key=lambda trial: refit(copy(trial)))
    if best is not fit:
        best.converge()
    return best


def first_fit(dive: Prepared, first: FirstPass) -> Fit:
    """The converged fit, with a jump only where the measurements around it are much better explained by one."""
    first = afresh(dive, first)
    fit = _fit_with(dive, first, first.losses)
    if not first.losses:
        return fit
    steady = _fit_with(dive, first, [])
    gain, jumps = fit.scores - steady.scores, []
    # Shocks that can follow a run of outliers one by one explain anything, so each degree of freedom has its price.
    for shock in fit.shocks:
        gain[shock.span] -= FREEDOM_LOG_COST * fit.freedom(shock)
    for loss in first.losses:
        span_s = dive.time_s[[loss.suspect, loss.found]] + [-JUMP_REACH_S, JUMP_REACH_S]
        if gain[slice(*np.searchsorted(dive.time_s, span_s))].sum() > JUMP_LOG_COST:
            jumps.append(loss)
    if len(jumps) == len(first.losses):
        return fit
    return _fit_with(dive, first, jumps) if jumps else steady
