"""The bank: a weighted set of Kalman filters, each a hypothesis on the prior and on which measurements were right."""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.models.algebra import add_multiple, copy_into
from isurus_nav.models.lanes import aligned_zeros, combine
from isurus_nav.models.model import Model

# What became of a measurement; and of a source, what its measurements have lately been.
ACCEPTED, REFLECTED, IN_BURST, REJECTED, UNSTARTED = range(5)
# The regimes, which `regimes.py` describes.
TUNED, LOOSE, WILD, RESTLESS, WANDERING = range(5)

NOTES = record_type(
    log_weight=float,
    family=np.int64,  # a family shares a prior
    regime=np.int64,  # as `regimes.py` has them; in the first, the models hold
    in_regime=np.int64,  # measurements since it passed into that
    placed_s=float,  # when the position was last set afresh
    taken=np.int64,  # measurements since then
    # Of the last epoch.
    parent=np.int64,  # its rank before
    verdict=np.int64,
    residual_m=float,
)
# What a hypothesis remembers of each source.
RECORD = record_type(
    mode=np.int64,  # ACCEPTED, REFLECTED or IN_BURST
    in_mode=np.int64,  # how many of them
    outlier_rate=float,
    hits=np.int64,
    hit_s=float,
    misses=np.int64,  # since the last hit
    miss_m=float,  # the last one's residual
    burst_m=float,  # the error that a burst repeats
)

MAX_HYPOTHESES = 48  # which bounds the time of a step
RESERVED = 12  # of those, so many may go to families that would otherwise have none
SLOTS = 8 * MAX_HYPOTHESES  # with room for the branches and the offers of one step
PRUNE_LOG_WEIGHT = -20.0  # three good ranges that were taken for outliers cost less
FAINT_LOG_WEIGHT = -7.0  # a thousandth
PROBATION = 200  # measurements; another prior that fits no better by then would be carried for ever
MERGE_DIVERGENCE = 1.0  # about two thirds of a sigma apart
NEGLIGIBLE_RATIO = 0.01  # a hypothesis that is alike, and so much lighter, changes nothing by being merged
RESERVE_LOG_WEIGHT = -3.0  # while a rough regime is less likely than this, one hypothesis stands for all of it


class Bank(NamedTuple):
    """A hypothesis is a slot, which indexes the first four. `slots` lists those in use first, by falling weight."""

    mean: Floats
    cov: Floats
    notes: Records
    records: Records
    slots: Ints
    size: Ints  # one number: how many are in use


def empty_bank(slots: int, states: int, sources: int) -> Bank:
    arrays = aligned_zeros(slots, states), aligned_zeros(slots, states, states)
    return Bank(*arrays, np.zeros(slots, NOTES), np.zeros((slots, sources), RECORD), np.arange(slots), np.zeros(1, int))


@kernel
def is_rough(regime: int) -> bool:
    """Ranges that wander a little are usual at sea, and no sign of trouble."""
    return TUNED < regime < WANDERING


@kernel
def add_copy(bank: Bank, source: Bank, slot: int) -> int:
    """The slot of a new hypothesis, the same as one of `source`."""
    new = add_without_cov(bank, source, slot)
    for i in range(bank.mean.shape[1]):
        copy_into(bank.cov[new, i], source.cov[slot, i])
    return new


@kernel
def add_without_cov(bank: Bank, source: Bank, slot: int) -> int:
    """As `add_copy`, for a caller that writes the covariance."""
    new = bank.slots[bank.size[0]]
    bank.size[0] += 1
    copy_into(bank.mean[new], source.mean[slot])
    bank.notes[new] = source.notes[slot]
    for k in range(bank.records.shape[1]):
        bank.records[new, k] = source.records[slot, k]
    return new


@kernel
def forget(bank: Bank, slot: int, index: int, value: float, sigma: float) -> None:
    """Gives one state a new value, which owes nothing to the others."""
    for j in range(bank.mean.shape[1]):
        bank.cov[slot, index, j] = bank.cov[slot, j, index] = 0.0
    bank.mean[slot, index], bank.cov[slot, index, index] = value, sigma**2


@kernel
def place(model: Model, bank: Bank, slot: int, place_m: complex, sigma_m: float, time_s: float) -> None:
    """Forgets the position and the sources' records, and takes another position. The calibration stays."""
    position, scale, cov = model.offsets[0].position, model.offsets[0].scale, bank.cov[slot]
    for index, value in ((position, place_m.real), (position + 1, place_m.imag)):
        forget(bank, slot, index, value, sigma_m)
        # An acoustic length grows with the scale, which matters far from the centre.
        add_multiple(cov[index], value, cov[scale])
        for j in range(len(cov)):
            cov[j, index] += value * cov[j, scale]
    bank.notes[slot].placed_s, bank.notes[slot].taken = time_s, 0
    for source in range(len(model.sources)):
        record = bank.records[slot, source]
        record.mode, record.outlier_rate = ACCEPTED, model.sources[source].outlier_rate
        record.hits, record.hit_s, record.misses = 0, -math.inf, 0


@kernel
def _divergence(at: Record, bank: Bank, first: int, second: int) -> float:
    """Twice the symmetric Kullback-Leibler divergence, over the position and over the heading offset."""
    n, e, h = at.position, at.position + 1, at.heading_offset
    x, other_x = bank.mean[first], bank.mean[second]
    north, east, total = x[n] - other_x[n], x[e] - other_x[e], -6.0
    for pair in ((first, second), (second, first)):
        one, other = bank.cov[pair[0]], bank.cov[pair[1]]
        spread = one[e, e] * (other[n, n] + north**2) + one[n, n] * (other[e, e] + east**2)
        spread -= 2 * one[n, e] * (other[n, e] + north * east)
        total += (spread + 2e-18) / (one[n, n] * one[e, e] - one[n, e] ** 2 + 1e-18)
        total += (other[h, h] + (x[h] - other_x[h]) ** 2 + 1e-18) / (one[h, h] + 1e-18)
    return total


@kernel
def _alike(at: Record, bank: Bank, heavier: int, other: int) -> bool:
    first = bank.notes[heavier]
    second = bank.notes[other]
    if first.family != second.family or first.regime != second.regime:
        return False
    if first.regime and first.log_weight < RESERVE_LOG_WEIGHT:
        return True
    if second.log_weight > first.log_weight + FAINT_LOG_WEIGHT:
        for source in range(bank.records.shape[1]):
            if bank.records[heavier, source].mode != bank.records[other, source].mode:
                return False
    return _divergence(at, bank, heavier, other) < MERGE_DIVERGENCE


@kernel
def _merge(bank: Bank, kept: int, other: int) -> None:
    """The Gaussian with the mean and covariance of both. The notes and records stay those of the heavier."""
    ratio = math.exp(bank.notes[other].log_weight - bank.notes[kept].log_weight)
    bank.notes[kept].log_weight += math.log1p(ratio)
    if ratio < NEGLIGIBLE_RATIO and not bank.notes[kept].regime:
        return
    share, x, apart = ratio / (1 + ratio), bank.mean[kept], bank.mean[other]
    add_multiple(apart, -1.0, x)
    add_multiple(x, share, apart)
    for i in range(len(x)):
        row = bank.cov[kept, i]
        combine(row, (1 - share, share, share * (1 - share) * apart[i]), (row, bank.cov[other, i], apart))


@kernel
def _sort(bank: Bank) -> None:
    slots = bank.slots
    for rank in range(1, bank.size[0]):
        while rank and bank.notes[slots[rank]].log_weight > bank.notes[slots[rank - 1]].log_weight:
            slots[rank], slots[rank - 1] = slots[rank - 1], slots[rank]
            rank -= 1


@kernel
def _is_sound(bank: Bank, slot: int) -> bool:
    total = bank.notes[slot].log_weight
    for i in range(bank.mean.shape[1]):
        total += abs(bank.mean[slot, i]) + abs(bank.cov[slot, i, i])
    return math.isfinite(total)


@kernel
def _is_first_of_family(bank: Bank, rank: int, among: int) -> bool:
    family = bank.notes[bank.slots[rank]].family
    heavier = 0
    while heavier < among and bank.notes[bank.slots[heavier]].family != family:
        heavier += 1
    return heavier == among


@kernel
def _make_room(bank: Bank) -> None:
    """A full bank holds many versions of the likelier priors, which would crowd out a rare one before it is tried."""
    free = MAX_HYPOTHESES
    for rank in range(MAX_HYPOTHESES, bank.size[0]):  # each of these is alone in its family
        free -= 1
        while free >= MAX_HYPOTHESES - RESERVED and _is_first_of_family(bank, free, free):
            free -= 1
        if free < MAX_HYPOTHESES - RESERVED:
            break
        bank.slots[free], bank.slots[rank] = bank.slots[rank], bank.slots[free]
    bank.size[0] = min(bank.size[0], MAX_HYPOTHESES)


@kernel
def reduce(model: Model, bank: Bank) -> None:
    """Merges those that say the same, and drops the unlikely. The likeliest gets a log weight of 0."""
    slots, notes = bank.slots, bank.notes
    for rank in range(bank.size[0]):
        if not _is_sound(bank, slots[rank]):
            notes[slots[rank]].log_weight = -math.inf
    _sort(bank)
    top = notes[slots[0]].log_weight
    family = notes[slots[0]].family
    kept = 0
    for rank in range(bank.size[0]):
        one = notes[slots[rank]]
        one.log_weight -= top
        stale = one.family != family and one.family != 0 and one.taken > PROBATION
        if not one.log_weight > (FAINT_LOG_WEIGHT if stale else PRUNE_LOG_WEIGHT):
            continue
        for heavier in range(kept):
            if _alike(model.offsets[0], bank, slots[heavier], slots[rank]):
                _merge(bank, slots[heavier], slots[rank])
                break
        else:
            if kept < MAX_HYPOTHESES or _is_first_of_family(bank, rank, kept):
                slots[kept], slots[rank] = slots[rank], slots[kept]
                kept += 1
    bank.size[0] = kept
    _make_room(bank)
    _sort(bank)
    top = notes[slots[0]].log_weight
    for rank in range(bank.size[0]):
        notes[slots[rank]].log_weight -= top
