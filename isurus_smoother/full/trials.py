"""Fits with one more fault, each with its log odds against the fit without it."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.running import short_median
from isurus_nav.live.bank import ACCEPTED, IN_BURST
from isurus_nav.models.blocks import LEVEL, LEVELS
from isurus_nav.models.faults import BENDING, CHANGING, DUCT, REFLECTED, SCORED, SWAY, SWING, UNSTEADY, Fault
from isurus_nav.models.sources import FIRST_BEACON
from isurus_smoother.full import reflections
from isurus_smoother.full.fit import Fit, Shock
from isurus_smoother.full.screening import quietened, screen

ADMIT_LOG_ODDS = -1.5  # a fault that has one chance in five would take the truth out of a 95 % ellipse too often
CLEAR_LOG_ODDS = 3.0
TRIED_LOG_ODDS = -2.5  # one that is not admitted may still be likely enough for the ellipses to cover
MOST_TRIED = 4  # of one screening's faults, the best so many are fitted
LEADING_SHARE = 0.25  # but not those with less than this of the best one's score
ROUNDS, SLACK = 8, 5.0  # a trial need not converge as far as the last fit
JUDGED_ROUNDS = 5  # the last so many: before those, the levels have not begun to move
HOPELESS_LOG_ODDS = 10.0
WANDERING_M = 0.12  # slow errors of the ranges above this call for a cause
SHOCK_REACH_S = 90.0
STEADY_RANGES, STEADY_SIGMAS = 8, 4.0
LAYERED = 0.0015  # of the sound speed, between the dive's paths: 2 m/s
MATTERS_M = 0.25
LOG_ODDS_PER_ROW = 1 / 300  # what the models' own small errors can add up to
SHORT_DIVE_ROWS = 1200  # up to here the prior odds allow for those errors
LAYERED_LOG_COST = 5.0  # strong layers are never quite level, and what that leaves passes for a tide or a wrong depth
UNEXPLAINED_M = 0.3
WANDERING_LOG_COST = 5.0  # almost any fault explains a little of ranges that wander by more than that
HIGHEST_BEACON_M = -2.0  # ranges fit a beacon as far above the vehicle as it is below
RESTLESS_CURRENT = 5.0  # times its guess
BRIEF_SHARE = 0.1
CALM_SHARE = 0.5
_OF_MOTION = np.array([bool(level.exposure) for level in LEVELS])


class Trial(NamedTuple):
    log_odds: float
    fault: Fault


class Trials(NamedTuple):
    ranked: list[Trial]  # the best first
    best_fit: Fit  # only that one is held, since fits are large
    screened: dict[Fault, float]  # the screening's log odds of every fault


def with_fault(fit: Fit, fault: Fault) -> Fit:
    fit = fit.carrying(fault.kind.blocks)
    fit.faults += (fault,)
    if fault.kind is BENDING:  # the layers of a fit with straight rays are no guide
        fit.states, fresh = fit.states.copy(), np.concatenate([fit.layout[block] for block in fault.kind.means])
        fit.states[:, fresh] = fit.prior().mean[fresh]
    if fault.kind in (SWING, SWAY, UNSTEADY):  # without it, the levels of the motion took its place
        fit.levels = np.minimum(fit.levels, fit.layout.level_guess * np.where(_OF_MOTION, CALM_SHARE**2, 1.0))
    if fault.beacon >= 0 or fault.kind in (SWING, SWAY):
        fit.roughness = fit.roughness.with_calm_ranges(fault.beacon)
    if fault.kind.sudden:
        ((block, sigma),) = fault.kind.sigmas.items()
        first, last = np.searchsorted(fit.dive.time_s, fit.dive.time_s[fault.epoch] + np.array([-1, 1]) * SHOCK_REACH_S)
        shares = np.ones(last - first) / (last - first)
        shares[fault.epoch - first] += 1.0
        fit.shocks += (Shock(block, fault.beacon, int(first), sigma**2 * shares / 2, fault),)
    return fit


def refit(fit: Fit, needed: float = -np.inf) -> float:
    """Its evidence, with the prior as stated, so that only a fault can explain a contradiction.

    It is given up if, gaining in every round what it did in the last, it would end far below the `needed` evidence.
    """
    fit.yields = False
    before = -np.inf
    for left in fit.rounds(ROUNDS, SLACK):
        if np.isfinite(needed) and 0 < left <= JUDGED_ROUNDS:
            evidence = fit.log_evidence()
            if evidence + left * abs(evidence - before) < needed - HOPELESS_LOG_ODDS:
                return evidence
            before = evidence
    return fit.log_evidence()


def _steadily_rejected(fit: Fit, source: int) -> Bools:
    """Rows that agree with their neighbours, and so are no chance outliers: a fault might explain them."""
    its, steady = fit.chain.row_sources == source, np.zeros(len(fit.trust), bool)
    miss_m, sigma_m = fit.smoothed.left_out[its], np.sqrt(fit.own_variances[its])
    if len(miss_m):
        near = np.abs(miss_m - short_median(miss_m, 5)) < STEADY_SIGMAS * sigma_m
        steady[its] = near & short_median(near & (fit.trust[its] < 0.5), 7)
        in_burst = fit.modes[fit.chain.row_epochs] == IN_BURST
        if in_burst[its].mean() < BRIEF_SHARE and not steady[its][-STEADY_RANGES:].any():  # it came and went
            steady &= ~in_burst
    return steady


def _hopeful(fit: Fit) -> Iterator[Fit]:
    """The fit, believing in turn the beacons that it most steadily rejects, and then all of them."""
    sources = range(FIRST_BEACON, len(fit.chain.model.sources))
    masks = [mask for mask in (_steadily_rejected(fit, source) for source in sources) if mask.sum() >= STEADY_RANGES]
    for mask in sorted(masks, key=np.sum)[-2:] + ([np.any(masks, axis=0)] if len(masks) > 1 else []):
        hopeful = copy(fit)
        hopeful.trust, hopeful.modes = np.where(mask, 1.0, fit.trust), fit.modes.copy()
        hopeful.modes[fit.chain.row_epochs[mask]] = ACCEPTED
        yield hopeful


def _is_layered(fit: Fit) -> bool:
    ranged, layers = fit.chain.row_sources >= FIRST_BEACON, fit.layout["layers"]
    if not (BENDING.when(fit.layout) and ranged.any() and np.abs(fit.states[-1, layers]).sum() > LAYERED):
        return False
    added_m = fit.chain.linearise(fit.states, fit.paths).jacobians[:, layers][ranged] @ fit.states[-1, layers]
    shares = added_m / fit.dive.epochs["values"][fit.chain.row_epochs[ranged], 0]
    return bool(np.ptp(np.percentile(shares, [3, 97])) > LAYERED)


def _is_possible(fit: Fit, fault: Fault) -> bool:
    """And large enough to be told from what the models leave out."""
    depths = fit.layout["beacon_depth"]
    if np.any(
        fit.states[-1, depths]
        < np.minimum(fit.stated.mean[depths], 0.0) + HIGHEST_BEACON_M - 3 * fit.stated.sigma[depths]
    ):
        return False
    for block, most in fault.kind.most(fit.layout).items():
        states = fault.states(fit.layout, block)
        if np.abs(fit.states[:, states] - fit.stated.mean[states]).max() > most:
            return False
    return not fault.kind.least or abs(fit.states[-1, fit.layout[fault.kind.name]].item()) >= fault.kind.least


def misfit_log_cost(fit: Fit, fault: Fault) -> float:
    """What a fault may gain merely from the errors of the models."""
    log_cost = WANDERING_LOG_COST * float(fit.levels[LEVEL.range_slow] > UNEXPLAINED_M**2)
    if fault.kind in SCORED:
        log_cost += LOG_ODDS_PER_ROW * max(len(fit.trust) - SHORT_DIVE_ROWS, 0)
        log_cost += LAYERED_LOG_COST * any(other.kind is BENDING for other in fit.faults)
    return log_cost


def trials_of(fit: Fit, evidence: float) -> Trials:
    trials: list[Trial] = []
    best_fit = fit
    admitted = [fault.kind for fault in fit.faults]

    def attempt(trial: Fit) -> None:
        nonlocal best_fit
        fault = trial.faults[-1]
        trial.levels = np.where(np.arange(LEVEL.size) == LEVEL.range_slow, quietened(trial.levels), trial.levels)
        to_matter = max([TRIED_LOG_ODDS, *(other.log_odds - CLEAR_LOG_ODDS for other in trials)])
        log_odds = refit(trial, evidence + to_matter - fault.kind.log_odds) - evidence + fault.kind.log_odds
        # A fault that changes nothing is not worth a false alarm, unless it is plain.
        moved_m = np.sqrt(2 * np.mean((trial.track_m - fit.track_m) ** 2))
        plain = fault.kind not in SCORED or log_odds > CLEAR_LOG_ODDS + LOG_ODDS_PER_ROW * len(fit.trust)
        log_odds -= misfit_log_cost(fit, fault)
        if np.isfinite(log_odds) and _is_possible(trial, fault) and (plain or moved_m > MATTERS_M):
            if all(log_odds > other.log_odds for other in trials):
                best_fit = trial
            trials.append(Trial(log_odds, fault))

    hopeful, screened = list(_hopeful(fit)), screen(fit)
    for base in (fit, *hopeful):
        odds = screened if base is fit else screen(base)
        best = sorted(odds, key=odds.__getitem__, reverse=True)[: MOST_TRIED if base is fit else MOST_TRIED // 2]
        for fault in best:
            if odds[fault] > TRIED_LOG_ODDS and odds[fault] >= min(
                LEADING_SHARE * odds[best[0]], odds[best[0]] - CLEAR_LOG_ODDS
            ):
                attempt(with_fault(base, fault))

    wandering = "beacon_slow" in fit.layout and fit.levels[LEVEL.range_slow] > WANDERING_M**2
    wandering |= fit.roughness.in_ranges
    swinging = SWING in admitted or SWAY in admitted
    if wandering or hopeful or swinging or max(screened.values(), default=0.0) > CLEAR_LOG_ODDS:
        for beacon, base in reflections.relabelled(fit):
            attempt(with_fault(base, Fault(REFLECTED, beacon)))
    for kind in (BENDING, DUCT) if BENDING not in admitted and DUCT not in admitted and _is_layered(fit) else ():
        attempt(with_fault(fit, Fault(kind)))
    restless = fit.levels[LEVEL.current] > RESTLESS_CURRENT**2 * fit.layout.level_guess[LEVEL.current]
    if restless and UNSTEADY.when(fit.layout) and UNSTEADY not in admitted:
        attempt(with_fault(fit, Fault(UNSTEADY)))
    for kind in (SWING, SWAY) if wandering and not swinging and SWING.when(fit.layout) else ():
        attempt(with_fault(fit, Fault(kind)))
    # Water that changes has no sign to test either, and would pass for a tide or a wrong depth.
    if (
        CHANGING.when(fit.layout)
        and CHANGING not in admitted
        and any(trial.log_odds > ADMIT_LOG_ODDS for trial in trials)
    ):
        attempt(with_fault(fit, Fault(CHANGING)))
    return Trials(sorted(trials, key=lambda trial: -trial.log_odds), best_fit, screened)
