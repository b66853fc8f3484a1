"""The fit's checks on itself, which need no truth: it must predict measurements that it was not given.

A flexible fit absorbs a fault, and then predicts a few missing ranges well. So long stretches, whole beacons and whole
surfacings are left out too. The noise levels, the faults and the verdicts on the other measurements are kept.
"""

from collections.abc import Iterator

import numpy as np

from isurus_core.arrays import Bools
from isurus_nav.models.epochs import totals_of
from isurus_nav.models.sources import ACOUSTIC_FIX, FIRST_BEACON, FIX, KNOWN, RANGE, SLIP, SOURCE_NUMBER
from isurus_smoother.full import linear
from isurus_smoother.full.fit import Fit
from isurus_smoother.solution import BlockCheck, LeftOutCheck

EVERY = 5
RUN = 4  # ranges in a row, so that dead reckoning is tried too and not just the noise of one ping
LEAST_COUNT = 10
OUTLIER_SIGMAS = 4.0
LEAST_WITHIN_95 = 0.88
MOST_OUTLIERS = 0.65

STRETCH_SHARE, STRETCH_BOUNDS_S, EVERY_STRETCH = 1 / 12, (60.0, 300.0), 3
SURFACING_GAP_S = 60.0
MOST_GROUPS = 3  # of beacons, that are left out in turn
AVERAGED = 8  # measurements in a row, whose mean leaves little but the track's error
USUAL_SIGMAS = 3.0  # a block may have only one independent miss, so its RMS can be this far above the expected 1
FAILING_SIGMAS = 5.0


def solved_without(fit: Fit, problem: linear.Problem, without: Bools) -> linear.Smoothed:
    variances = fit.variances(np.where(without, 0.0, fit.trust))
    return linear.solve(problem._replace(variances=variances), rows_only=True)[1]


def left_out_check(fit: Fit, problem: linear.Problem) -> LeftOutCheck | None:
    """Solves again without a fifth of the ranges, or else of the finished fixes."""
    chain = fit.chain
    kind, of, rows = (RANGE, "ranges", 1) if RANGE in chain.row_kinds else (ACOUSTIC_FIX, "fixes", 2)
    its = chain.row_kinds == kind
    without = its & (((np.cumsum(its) + rows - 1) // (rows * RUN)) % EVERY == EVERY // 2)
    if without.sum() < LEAST_COUNT:
        return None
    answer = solved_without(fit, problem, without)
    miss_m = np.abs(answer.left_out[without])
    sigmas = miss_m / np.sqrt(answer.left_out_var + fit.own_variances)[without]
    plausible = sigmas[sigmas < OUTLIER_SIGMAS]
    within = float(np.mean(plausible < 1.96)) if len(plausible) else 0.0
    outliers = 1 - len(plausible) / len(sigmas)
    chance = 2 * np.sqrt(0.05 * 0.95 / max(len(plausible), 1))
    passed = bool(within >= LEAST_WITHIN_95 - chance and outliers <= MOST_OUTLIERS)
    distances_m = np.linalg.norm(miss_m.reshape(-1, rows), axis=1)
    return LeftOutCheck(len(distances_m), float(np.median(distances_m)), within, outliers, passed, of)


def _blocks(fit: Fit) -> Iterator[tuple[str, Bools]]:
    source, time_s = fit.chain.row_sources, fit.dive.time_s[fit.chain.row_epochs] - fit.dive.time_s[0]
    is_fix = source == SOURCE_NUMBER["gnss"]
    stretch_s = np.clip(STRETCH_SHARE * (fit.dive.time_s[-1] - fit.dive.time_s[0]), *STRETCH_BOUNDS_S)
    in_stretch = time_s // stretch_s % EVERY_STRETCH == 1
    glides = fit.dive.mission.platform == "glider"
    untried = [SLIP, KNOWN, FIX] if glides else [SLIP, KNOWN]  # a glider's drift afloat says nothing of its dives
    yield f"stretches of {stretch_s:.0f} s", in_stretch & ~np.isin(fit.chain.row_kinds, untried)

    heard, beacons = np.unique(source[(source >= FIRST_BEACON) & (fit.trust > 0.5)]), fit.dive.mission.beacons
    for first in range(min(len(heard), MOST_GROUPS) if len(heard) > 1 else 0):
        group = heard[first::MOST_GROUPS]
        names = ", ".join(beacons[one - FIRST_BEACON].id for one in group)
        yield f"beacon{'s' * (len(group) > 1)} {names}", np.isin(source, group)

    surfacing = np.full(len(source), -1)
    clock_s = totals_of(fit.dive.epochs, "submerged_s")[fit.chain.row_epochs] if glides else time_s
    surfacing[is_fix] = np.cumsum(np.diff(clock_s[is_fix], prepend=-np.inf) > SURFACING_GAP_S)
    finished = fit.chain.row_kinds == ACOUSTIC_FIX
    if len(heard) and finished.any():
        yield "all acoustic fixes", finished
    if (len(heard) or finished.any()) and is_fix.any():
        yield "all surfacings", is_fix
    elif surfacing.max(initial=0) > 1:
        yield "every second surfacing", is_fix & (surfacing % 2 == 0)


def block_checks(fit: Fit, problem: linear.Problem) -> tuple[BlockCheck, ...]:
    chain, checks = fit.chain, []
    axis = np.arange(len(chain.row_epochs)) - np.searchsorted(chain.row_epochs, chain.row_epochs)
    for words, without in _blocks(fit):
        rows = np.flatnonzero(without & (fit.trust > 0.5))
        if len(rows) < LEAST_COUNT:
            continue
        found = solved_without(fit, problem, without)
        rows = rows[np.lexsort((axis[rows], chain.row_sources[rows]))]
        time_s = fit.dive.time_s[chain.row_epochs[rows]]
        parted = (np.abs(np.diff(time_s, prepend=-np.inf)) > SURFACING_GAP_S) | (np.arange(len(rows)) % AVERAGED == 0)
        run = np.cumsum(parted | (np.diff(chain.row_sources[rows] + 0.5 * axis[rows], prepend=-1) != 0)) - 1
        counts = np.bincount(run)
        miss_m, predicted_m2, own_m2 = (
            np.bincount(run, each[rows]) / counts for each in (found.left_out, found.left_out_var, fit.own_variances)
        )
        rms_m = float(np.sqrt(np.average(miss_m**2, weights=counts)))
        sigmas = float(np.sqrt(np.average(miss_m**2 / (predicted_m2 + own_m2 / counts), weights=counts)))
        checks.append(BlockCheck(words, len(set(chain.row_epochs[rows])), rms_m, sigmas, sigmas < FAILING_SIGMAS))
    return tuple(checks)


def widening(checks: tuple[BlockCheck, ...]) -> float:
    """The factor on the ellipses' axes. It rises from 1 until, where a check fails, it is all that the check shows."""
    sigmas = max((check.rms_sigmas for check in checks), default=0.0)
    return (
        sigmas
        if sigmas > FAILING_SIGMAS
        else float(np.interp(sigmas, [USUAL_SIGMAS, FAILING_SIGMAS], [1, FAILING_SIGMAS]))
    )
