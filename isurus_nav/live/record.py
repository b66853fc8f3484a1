"""What a hypothesis remembers of each beacon: how often it lies, and whether it is repeating one lie.

A reflection that persists gives ranges that agree with each other. They are told from a wrong position by how they
began: with a step, on one beacon, while the others went on agreeing.
"""

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled
from isurus_nav.live.hypothesis import (
    BURST_COUNT,
    BURST_M,
    BURSTS,
    HIT_S,
    HITS,
    LAST_MISS_M,
    MISSES,
    OUTLIER_RATE,
    RECORDS,
    beacon_count,
)

HEALTHY_S = 60.0
LONGEST_BURST_S = 600.0
SETTLED_HITS = 8


@compiled
def next_outlier_rate(rate: float, accepted: bool) -> float:
    return min(max(0.95 * rate + (0.0 if accepted else 0.05), 0.02), 0.8)


@compiled
def healthy_beacons(hypothesis: Floats, time_s: float) -> int:
    count = 0
    for beacon in range(beacon_count(hypothesis)):
        record = hypothesis[RECORDS, 4 * beacon : 4 * beacon + 4]
        lying = record[MISSES] >= 4 or hypothesis[BURSTS, 4 * beacon + BURST_COUNT] > 0
        count += record[HITS] > 0 and not lying and time_s - record[HIT_S] < HEALTHY_S
    return count


@compiled
def in_burst(hypothesis: Floats, beacon: int, time_s: float) -> bool:
    return (
        hypothesis[BURSTS, 4 * beacon + BURST_COUNT] > 0
        and time_s - hypothesis[RECORDS, 4 * beacon + HIT_S] < LONGEST_BURST_S
        and (healthy_beacons(hypothesis, time_s) > 0 or beacon_count(hypothesis) == 1)
    )


@compiled
def note_hit(hypothesis: Floats, beacon: int, time_s: float) -> None:
    record = hypothesis[RECORDS, 4 * beacon : 4 * beacon + 4]
    record[OUTLIER_RATE] = next_outlier_rate(record[OUTLIER_RATE], True)
    record[MISSES], record[HITS], record[HIT_S] = 0, record[HITS] + 1, time_s
    hypothesis[BURSTS, 4 * beacon + BURST_COUNT] = 0


@compiled
def note_miss(hypothesis: Floats, beacon: int, time_s: float, residual_m: float, sigma_m: float) -> bool:
    """True if the range belongs to a burst."""
    record, burst = hypothesis[RECORDS, 4 * beacon : 4 * beacon + 4], hypothesis[BURSTS, 4 * beacon : 4 * beacon + 4]
    belongs = False
    if burst[BURST_COUNT] > 0 and abs(residual_m - burst[BURST_M]) < 4 * sigma_m:
        burst[BURST_M] += 0.3 * (residual_m - burst[BURST_M])
        burst[BURST_COUNT] += 1
        belongs = True
    elif record[MISSES] > 0 and abs(residual_m - burst[LAST_MISS_M]) < 4 * sigma_m < abs(residual_m) / 1.5:
        belongs = record[HITS] >= SETTLED_HITS and time_s - record[HIT_S] < HEALTHY_S
        if belongs:
            burst[BURST_M], burst[BURST_COUNT] = residual_m, 1
    burst[LAST_MISS_M] = residual_m
    record[OUTLIER_RATE] = next_outlier_rate(record[OUTLIER_RATE], False)
    record[MISSES] += 1
    return belongs and in_burst(hypothesis, beacon, time_s)
