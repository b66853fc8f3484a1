"""One step of the bank: move each hypothesis to the epoch, then branch it on what the measurement was."""

import math
from typing import NamedTuple

from isurus_core.arrays import Floats, Ints
from isurus_nav.kernel import Record, kernel
from isurus_nav.live import learning, record, regimes
from isurus_nav.live.bank import (
    ACCEPTED,
    IN_BURST,
    REFLECTED,
    REJECTED,
    UNSTARTED,
    Bank,
    add_copy,
    add_without_cov,
    is_rough,
)
from isurus_nav.live.learning import Learner, Lessons
from isurus_nav.live.regimes import Regimes
from isurus_nav.models import measurements, transition
from isurus_nav.models.algebra import add_multiple, carry_matrix, fill, pair, project
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.lanes import combine
from isurus_nav.models.layout import Transition
from isurus_nav.models.measurements.kind import BY_SURFACE, DIRECT
from isurus_nav.models.measurements.ranges import curvature_m2
from isurus_nav.models.model import Model
from isurus_nav.models.outliers import log_normal_density, outlier_density
from isurus_nav.models.sources import FIX, NO_START, SLIP

TEACHING_SIGMAS2 = 12.0  # a larger innovation is too likely an outlier to teach the learner
STAY = 0.95  # the chance that a beacon's next range is reflected, or false, as its last was
REFLECTION_ONSET = 0.005
BURST_ONSET = 0.03  # after a miss
STEP_SIGMAS = 3.0  # a smaller error cannot be told from noise
STEPPED_MISSES = 2  # fixes that even a rough regime misses have stepped, as no vehicle does: it waits them out
BURST_WIDENING = 1.5  # of the noise's variance, since the burst's error is only estimated
BURST_DRIFT_SHARE = 0.1  # of the prediction's variance: what the position may wander between two pings
SLIP_EVIDENCE_SHARE = 0.2  # a hull's misfit lasts through a turn and its settling, which is about five slips


class Work(NamedTuple):
    regimes: Regimes
    factors: Floats
    added: Floats
    jacobian: Floats
    cross: Floats
    half: Floats
    targets: Ints


@kernel
def _carry(moves: Transition, cov: Floats, work: Work) -> None:
    """Most hypotheses know most faults to be absent, and need not carry a covariance that is nil."""
    for target in moves.targets:
        work.targets[target] = False
    for k in range(len(moves.links)):
        link = moves.links[k]
        if cov[link.source, link.source] == 0:
            work.factors[k] = 0.0
        elif work.factors[k] != 0 and link.target != link.source:
            work.targets[link.target] = True
    count = 0
    for target in moves.targets:  # they rise, so no mark is overwritten before it is read
        if work.targets[target]:
            work.targets[count] = target
            count += 1
    carry_matrix(cov, moves.links, work.factors, work.targets[:count])


@kernel
def predict(
    model: Model, bank: Bank, learner: Learner, lessons: Lessons, work: Work, begin: Record, end: Record
) -> None:
    moves, drives = model.transition, model.transition.drives
    step_s = max(end.totals[TOTAL.time_s] - begin.totals[TOTAL.time_s], 0.0)
    for d in range(len(drives)):
        work.added[d] = transition.exposure(drives[d], begin, end) * transition.drive_variance(
            drives[d], learner.levels
        )
    for rank in range(bank.size[0]):
        slot = bank.slots[rank]
        cov, notes = bank.cov[slot], bank.notes[slot]
        transition.move(model, bank.mean[slot], begin, end, work.factors)
        _carry(moves, cov, work)
        for d in range(len(drives)):
            cov[drives[d].state, drives[d].state] += work.added[d]
        regimes.add_noise(work.regimes, notes.regime, cov, begin, end)
        notes.parent, notes.verdict, notes.residual_m = rank, UNSTARTED, math.nan
        if rank == 0:
            learning.carry(learner, lessons, work.factors, drives, work.added, step_s)
            learning.bound(learner, cov)


@kernel
def _correct_cov(model: Model, cov: Floats, before: Floats, work: Work, residual: float, variance: float) -> None:
    """Writes the covariance after a row, in one pass over that `before` it.

    Turning the whole dive changes no range, but which states that moves depends on where they are. So the covariance
    follows each correction, as in an invariant filter. Left alone, it would come to claim a bearing that nothing has
    measured. With s the change of that turn's direction, P becomes (I + s h') P (I + s h')'. Each row needs this
    before the next one's slopes are taken.
    """
    heading, cross, swing, half = model.offsets[0].heading_offset, work.cross, work.jacobian, work.half
    weight = 1 / variance
    fill(swing, 0.0)
    for north in model.turning:
        turned = 1j * residual * weight * pair(cross, north)
        swing[north], swing[north + 1] = turned.real, turned.imag
    heading_rad2 = before[heading, heading] - cross[heading] ** 2 * weight
    combine(half, (1.0, -cross[heading] * weight, heading_rad2 / 2), (before[heading], cross, swing))
    for i in range(len(cov)):
        combine(cov[i], (1.0, -cross[i] * weight, half[i], swing[i]), (before[i], cross, swing, half))


@kernel
def _take(
    model: Model, bank: Bank, learner: Learner, lessons: Lessons, work: Work, parent: int, epoch: Record, mode: int
) -> tuple[int, float, float, float]:
    """Adds the hypothesis that believes the measurement.

    Returns its slot, the measurement's density as an outlier, and the variances of its own noise and of its prediction.
    """
    source, slot = model.sources[epoch.source], add_without_cov(bank, bank, parent)
    x, cov, notes = bank.mean[slot], bank.cov[parent], bank.notes[slot]
    own, fixed, as_outlier, predicted = 0.0, 0.0, 1.0, 0.0
    curved = curvature_m2(model, x, cov, epoch) if source.beacon >= 0 else 0.0
    teaches = parent == bank.slots[0] and mode == bank.records[parent, epoch.source].mode
    for row in range(measurements.row_count(model, epoch)):
        exposure, fixed = measurements.noise_terms(model, epoch, row)
        own, path = exposure * learner.levels[source.level], BY_SURFACE if mode == REFLECTED else DIRECT
        residual = notes.residual_m = measurements.residual(model, x, epoch, path, row, work.jacobian)
        predicted = project(cov, work.jacobian, work.cross) + curved
        variance = predicted + own + fixed
        notes.log_weight += log_normal_density(residual, variance)
        as_outlier *= outlier_density(residual, source.outlier_m, source.outlier_lean, predicted * (source.kind == FIX))
        if teaches and residual**2 < TEACHING_SIGMAS2 * variance:
            learning.learn(learner, lessons, work.jacobian, work.cross, residual, variance, source.level, own)
        add_multiple(x, residual / variance, work.cross)
        _correct_cov(model, bank.cov[slot], cov, work, residual, variance)
        cov = bank.cov[slot]
    record.note_hit(bank.records[slot, epoch.source], mode, epoch.time_s)
    notes.verdict, notes.taken = mode, notes.taken + (source.starts != NO_START)
    return slot, as_outlier, own + fixed, predicted


@kernel
def _log_chance(before: int, mode: int) -> float:
    """That a source's measurement, if it is no outlier, is of this mode."""
    if before == mode:
        return 0.0 if mode == ACCEPTED else math.log(STAY)
    return math.log(1 - STAY if mode == ACCEPTED else REFLECTION_ONSET if mode == REFLECTED else BURST_ONSET)


@kernel
def _discount(rejecter: Record, taker: Record, before: float) -> None:
    """Counts a slip for less between hypotheses. In full, its misfit could favour a compass that is far off."""
    total = max(rejecter.log_weight, taker.log_weight)
    total += math.log1p(math.exp(-abs(rejecter.log_weight - taker.log_weight)))
    excess = (1 - SLIP_EVIDENCE_SHARE) * (total - before)
    rejecter.log_weight -= excess
    taker.log_weight -= excess


@kernel
def branch(model: Model, bank: Bank, learner: Learner, lessons: Lessons, work: Work, slot: int, epoch: Record) -> None:
    """Adds up to three hypotheses, and turns this one into that which takes the measurement for an outlier."""
    source, past, notes = model.sources[epoch.source], bank.records[slot, epoch.source], bank.notes[slot]
    rate = past.outlier_rate if source.starts != NO_START and source.outlier_rate else source.outlier_rate
    residual_m, as_outlier, own, predicted = 0.0, 0.0, 0.0, 0.0
    log_weight, taker = notes.log_weight, slot
    for mode in (ACCEPTED, REFLECTED):
        taker, density, own, predicted = _take(model, bank, learner, lessons, work, slot, epoch, mode)
        bank.notes[taker].log_weight += math.log(1 - rate) + _log_chance(past.mode, mode)
        if is_rough(notes.regime) and past.misses >= STEPPED_MISSES and epoch.time_s - past.hit_s < source.patience_s:
            bank.notes[taker].log_weight = -math.inf
        if mode == ACCEPTED:
            residual_m, as_outlier = bank.notes[taker].residual_m, density
        if source.beacon < 0 or (past.mode != REFLECTED and residual_m < STEP_SIGMAS * math.sqrt(own)):
            break

    notes.verdict, notes.residual_m = REJECTED, residual_m
    stepped = source.beacon >= 0 and residual_m**2 > STEP_SIGMAS**2 * own
    if stepped and record.may_burst(model, bank.records[slot], epoch.source, epoch.time_s):
        liar = add_copy(bank, bank, slot)
        variance = BURST_WIDENING * own + BURST_DRIFT_SHARE * predicted
        log_density = log_normal_density(residual_m - record.expected_burst_m(past), variance)
        bank.notes[liar].log_weight += math.log(1 - rate) + _log_chance(past.mode, IN_BURST) + log_density
        bank.notes[liar].verdict = IN_BURST
        record.note_burst(bank.records[liar, epoch.source], residual_m)
    notes.log_weight += math.log(rate * as_outlier + 1e-300) if rate else -math.inf
    record.note_miss(past, residual_m)
    if source.kind == SLIP:
        _discount(notes, bank.notes[taker], log_weight)
