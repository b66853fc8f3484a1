"""Detection, identification and adaptation: admit the likeliest fault as a state, fit again, and look once more."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.faults import CHANGING, REFLECTED, SCORED, SWAY, SWING, UNUSUAL_MOTION, Fault
from isurus_smoother.full.fit import PRIOR_REACH, Fit
from isurus_smoother.full.trials import (
    ADMIT_LOG_ODDS,
    CLEAR_LOG_ODDS,
    TRIED_LOG_ODDS,
    UNEXPLAINED_M,
    misfit_log_cost,
    refit,
    trials_of,
    with_fault,
)

MOST_FAULTS = 6
PLAIN_LOG_ODDS = 15.0
_SWAY_S2 = 80.0**2 * 50 / (80 + 50)  # of its place over that of its rate, from the memories of the two blocks


@dataclass(frozen=True)
class Admitted:
    fault: Fault
    log_odds: float
    rivals: tuple[Fault, ...] = ()  # that explain the data alike, and are carried too


@dataclass(frozen=True)
class Diagnosis:
    fit: Fit
    admitted: list[Admitted]
    screened: dict[Fault, float]  # the log odds of those that are not
    # Where the fault was not clear either way: how much the other answer would move the track.
    close_calls_m: list[Floats]


def without(fit: Fit, fault: Fault) -> Fit:
    own = frozenset([*fault.kind.carries, *fault.kind.means])
    fit = fit.dropping(own) if own else copy(fit)
    fit.faults = tuple(other for other in fit.faults if other != fault)
    fit.shocks = tuple(shock for shock in fit.shocks if shock.fault != fault)
    return fit


def _pruned(fit: Fit, admitted: list[Admitted], known: list[Admitted]) -> tuple[Fit, list[Admitted]]:
    """A later fault may explain what an earlier one was admitted for."""
    kept, evidence = admitted[-1:], fit.log_evidence()
    for one in admitted[-2::-1]:
        if one.fault.kind is not REFLECTED and one not in known:  # the paths stay as they are judged
            trial = without(fit, one.fault)
            trial_evidence = refit(trial)
            one = replace(one, log_odds=evidence - trial_evidence + one.fault.kind.log_odds)
            if one.log_odds < ADMIT_LOG_ODDS:
                fit, evidence = trial, trial_evidence
                continue
            one = replace(one, log_odds=one.log_odds - misfit_log_cost(fit, one.fault))
        kept.insert(0, one)
    return fit, kept


def swing_m(fit: Fit) -> float:
    """The RMS distance of a beacon from its place."""
    variance_m2 = 2 * fit.levels[LEVEL.swing] * ("beacon_swing" in fit.layout)
    variance_m2 += fit.levels[LEVEL.sway] * _SWAY_S2 * ("beacon_sway" in fit.layout)
    return float(np.sqrt(2 * variance_m2))


def contradictions(fit: Fit) -> dict[str, float]:
    """For each block, by how many of its prior's sigmas the fit has moved it, if by more than `PRIOR_REACH`."""
    stated, yielded = fit.prior().sigma, fit.prior(yields=True).sigma
    sigmas = PRIOR_REACH * yielded / np.where(stated > 0, stated, np.inf)
    worst = {block.name: float(sigmas[fit.layout[block.name]].max()) for block in fit.layout.blocks}
    return {name: moved for name, moved in worst.items() if moved > PRIOR_REACH + 1e-6}


def _wandering(fit: Fit, evidence: float) -> tuple[Fit, float] | None:
    """The fit with ranges that simply wander, if that is better. A level climbs too slowly to find that by itself."""
    if "beacon_slow" not in fit.layout or fit.levels[LEVEL.range_slow] > UNEXPLAINED_M**2:
        return None
    wandering = copy(fit)
    wandering.levels = np.where(np.arange(LEVEL.size) == LEVEL.range_slow, (2 * UNEXPLAINED_M) ** 2, fit.levels)
    its_evidence = refit(wandering)
    return (wandering, its_evidence) if its_evidence > evidence else None


def diagnose(fit: Fit, known: list[Admitted]) -> Diagnosis:
    """From a converged fit, one with the faults that the dive shows. The `known` ones need no showing."""
    admitted, close_calls_m = list(known), {}
    for one in known:
        fit = with_fault(fit, one.fault)
    evidence = refit(fit if known else copy(fit)) if known or contradictions(fit) else fit.log_evidence()
    # Across a wide array, moving the beacons would hide a change of the water. So it is carried, whatever its odds.
    if "level_gradient" in fit.layout:
        fit, steady_evidence = with_fault(fit, Fault(CHANGING)), evidence
        evidence = refit(fit)
        admitted.append(Admitted(Fault(CHANGING), evidence - steady_evidence + CHANGING.log_odds))
    known = list(admitted)  # none of these is pruned
    while True:
        trials, best_fit, screened = trials_of(fit, evidence)
        if trials and ADMIT_LOG_ODDS < trials[0].log_odds < PLAIN_LOG_ODDS and (wandering := _wandering(fit, evidence)):
            fit, evidence = wandering
            trials, best_fit, screened = trials_of(fit, evidence)
        if not trials or trials[0].log_odds < ADMIT_LOG_ODDS or len(admitted) == MOST_FAULTS:
            break
        if trials[0].log_odds < CLEAR_LOG_ODDS:
            close_calls_m[trials[0].fault] = fit.track_m - best_fit.track_m
        best, fit = trials[0], best_fit
        least = max(best.log_odds - CLEAR_LOG_ODDS, ADMIT_LOG_ODDS)
        rivals = [trial.fault for trial in trials[1:] if trial.log_odds > least and trial.fault.kind in SCORED]
        rivals = [rival for rival in rivals if rival.kind is not UNUSUAL_MOTION]
        admitted.append(Admitted(best.fault, best.log_odds, tuple(rivals)))
        evidence = refit(fit)
    passed_over_m = [best_fit.track_m - fit.track_m for trial in trials[:1] if trial.log_odds > TRIED_LOG_ODDS]
    if len(admitted) > 1:
        fit, admitted = _pruned(fit, admitted, known)

    carried = {(fault.kind, fault.beacon) for fault in fit.faults}
    for index, one in enumerate(admitted):
        rivals = list({(r.kind, r.beacon): r for r in one.rivals if (r.kind, r.beacon) not in carried}.values())
        admitted[index] = replace(one, rivals=tuple(rivals))
        for rival in rivals:
            fit = with_fault(fit, rival)
            carried.add((rival.kind, rival.beacon))
    # Slow errors of the ranges are taken to cancel between beacons. Large ones, of unknown cause, may not.
    if SWING.when(fit.layout) and fit.levels[LEVEL.range_slow] > UNEXPLAINED_M**2 and not swing_m(fit):
        fit = with_fault(fit, Fault(SWING))
        admitted.append(Admitted(Fault(SWING), ADMIT_LOG_ODDS))
    if admitted:
        fit.yields = True
        fit.converge()
    # A swing is covered in full, by the caller.
    kept = [one.fault for one in admitted if one.fault in close_calls_m and one.fault.kind not in (SWING, SWAY)]
    return Diagnosis(fit, admitted, screened, [*passed_over_m, *(close_calls_m[fault] for fault in kept)])
