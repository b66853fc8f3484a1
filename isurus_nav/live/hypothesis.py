"""One Kalman filter of the bank, packed in one array: the covariance, then a row of state and three of notes."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.models import state

STATE, NOTES, RECORDS, BURSTS = -4, -3, -2, -1
EXTRA_ROWS = 4

# NOTES. A family shares a prior. PARENT, VERDICT and RESIDUAL are of the last node. PLACED_S is when the position was
# last set afresh. The FIX notes are the GNSS's equivalent of a beacon's record.
LOG_WEIGHT, FAMILY, PARENT, VERDICT, RESIDUAL, PLACED_S, FIX_OUTLIER_RATE, FIX_MISSES, TAKEN = range(9)
REJECTED, ACCEPTED, IN_BURST, UNSTARTED = range(4)
# RECORDS and BURSTS hold four numbers for each beacon.
OUTLIER_RATE, MISSES, HITS, HIT_S = range(4)
LAST_MISS_M, BURST_M, BURST_COUNT = range(3)

FIRST_OUTLIER_RATE = 0.15
MAX_HYPOTHESES = 48
PRUNE_LOG_WEIGHT = -20.0
STALE_LOG_WEIGHT = -7.0
PROBATION = 200  # measurements taken since it was placed
MERGE_DISTANCE = 1.0


@compiled
def beacon_count(hypothesis: Floats) -> int:
    return (hypothesis.shape[1] - state.BEACONS) // state.PER_BEACON


@compiled
def clear_records(hypothesis: Floats) -> None:
    for k in range(4 * beacon_count(hypothesis)):
        hypothesis[RECORDS, k] = FIRST_OUTLIER_RATE if k % 4 == OUTLIER_RATE else 0.0
        hypothesis[BURSTS, k] = 0.0
    hypothesis[NOTES, FIX_OUTLIER_RATE], hypothesis[NOTES, FIX_MISSES] = FIRST_OUTLIER_RATE, 0.0


def pack(mean: Floats, cov: Floats, log_weight: float, family: int) -> Floats:
    hypothesis = np.vstack([cov, mean, np.zeros((EXTRA_ROWS - 1, len(mean)))])
    hypothesis[NOTES, [LOG_WEIGHT, FAMILY, PLACED_S]] = log_weight, family, -math.inf
    clear_records(hypothesis)
    return hypothesis


@compiled
def copy_hypothesis(target: Floats, source: Floats) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@compiled
def forget(hypothesis: Floats, index: int, value: float, sigma: float) -> None:
    """Gives one state a new value, which owes nothing to the others."""
    for j in range(hypothesis.shape[1]):
        hypothesis[index, j] = hypothesis[j, index] = 0.0
    hypothesis[STATE, index], hypothesis[index, index] = value, sigma**2


@compiled
def place(hypothesis: Floats, place_m: complex, sigma_m: float, time_s: float) -> None:
    """Forgets the position and takes another. The calibration stays."""
    for axis in range(2):
        forget(hypothesis, state.POSITION + axis, place_m.imag if axis else place_m.real, sigma_m)
    hypothesis[NOTES, PLACED_S], hypothesis[NOTES, TAKEN] = time_s, 0
    clear_records(hypothesis)


@compiled
def _divergence(first: Floats, second: Floats) -> float:
    """Twice the symmetric Kullback-Leibler divergence, over the position and over the heading offset."""
    north, east = first[STATE, 0] - second[STATE, 0], first[STATE, 1] - second[STATE, 1]
    k = state.HEADING_OFFSET
    total = -6.0
    for one, other in ((first, second), (second, first)):
        spread = one[1, 1] * (other[0, 0] + north**2) + one[0, 0] * (other[1, 1] + east**2)
        spread -= 2 * one[0, 1] * (other[0, 1] + north * east)
        total += (spread + 2e-18) / (one[0, 0] * one[1, 1] - one[0, 1] ** 2 + 1e-18)
        total += (other[k, k] + (one[STATE, k] - other[STATE, k]) ** 2) / one[k, k]
    return total


@compiled
def _merge(kept: Floats, other: Floats) -> None:
    """The Gaussian with the mean and covariance of both. The notes stay those of the heavier."""
    ratio = math.exp(other[NOTES, LOG_WEIGHT] - kept[NOTES, LOG_WEIGHT])
    kept[NOTES, LOG_WEIGHT] += math.log1p(ratio)
    share, size = ratio / (1 + ratio), kept.shape[1]
    x, other_x = kept[STATE], other[STATE]
    for i in range(size):
        apart = (1 - share) * (other_x[i] - x[i])
        for j in range(size):
            kept[i, j] += share * (other[i, j] - kept[i, j] + apart * (other_x[j] - x[j]))
    for i in range(size):
        x[i] += share * (other_x[i] - x[i])


@compiled
def _by_weight(bank: Floats, indices: list[int]) -> list[int]:
    for i in range(1, len(indices)):
        while i and bank[indices[i], NOTES, LOG_WEIGHT] > bank[indices[i - 1], NOTES, LOG_WEIGHT]:
            indices[i], indices[i - 1] = indices[i - 1], indices[i]
            i -= 1
    return indices


@compiled
def reduce(bank: Floats) -> Floats:
    """Merges those that say the same and drops the unlikely. The likeliest comes first, with a log weight of 0."""
    order = _by_weight(bank, list(range(len(bank))))
    kept = [order[0]]
    best = bank[order[0]]
    for index in order[1:]:
        one = bank[index]
        # Another prior that fits no better never falls further behind, and would be carried for ever.
        stale = one[NOTES, FAMILY] != best[NOTES, FAMILY] and one[NOTES, TAKEN] > PROBATION
        if not one[NOTES, LOG_WEIGHT] > best[NOTES, LOG_WEIGHT] + (STALE_LOG_WEIGHT if stale else PRUNE_LOG_WEIGHT):
            continue
        for heavier in kept:
            if bank[heavier, NOTES, FAMILY] == one[NOTES, FAMILY] and _divergence(bank[heavier], one) < MERGE_DISTANCE:
                _merge(bank[heavier], one)
                break
        else:
            if len(kept) < MAX_HYPOTHESES:
                kept.append(index)
    reduced = np.empty((len(kept), bank.shape[1], bank.shape[2]))
    for slot, index in enumerate(_by_weight(bank, kept)):
        copy_hypothesis(reduced[slot], bank[index])
        reduced[slot, NOTES, LOG_WEIGHT] -= bank[kept[0], NOTES, LOG_WEIGHT]
    return reduced
