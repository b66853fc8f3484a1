"""Whether the beacons show that the vehicle stays where it is.

The filter is slow to believe that, since it trusts the propeller. So this goes by the ranges themselves.
"""

import cmath
import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate, RangeKind, RangeSample

_RUN_M = 30.0  # through the water
_LEAST_NET_M = 0.7 * _RUN_M  # a vehicle that turns about comes back to the same ranges
_STILL_M = 1.5
_LEAST_RANGES = 4
_MOST_RANGES = 200
_LEAST_SPREAD = 0.35  # how much the ranges together must change for each metre moved, in the worst direction


class _Heard(NamedTuple):
    run_m: float
    reckoned_m: complex  # north and east, through the water
    range_m: float


class Standstill:
    """For one spell of driving."""

    def __init__(self, mission: Mission) -> None:
        self._places_ned_m = {beacon.id: mission.beacon_ned_m(beacon) for beacon in mission.fixed_beacons}
        speed_mps = mission.sound_speed
        self._metres = {RangeKind.TWO_WAY_TIME: speed_mps / 2, RangeKind.ONE_WAY_TIME: speed_mps, RangeKind.RANGE: 1.0}
        self._ranges = {name: deque[_Heard](maxlen=_MOST_RANGES) for name in self._places_ned_m}
        self._still: set[str] = set()
        self._run_m = 0.0
        self._reckoned_m = 0j

    def add(self, sample: RangeSample) -> None:
        ranges = self._ranges.get(sample.beacon)
        if ranges is None or sample.kind not in self._metres or not math.isfinite(sample.value):
            return
        ranges.append(_Heard(self._run_m, self._reckoned_m, sample.value * self._metres[sample.kind]))
        while len(ranges) > _LEAST_RANGES and ranges[1].run_m <= self._run_m - _RUN_M:
            ranges.popleft()
        has_run = (
            ranges[0].run_m <= self._run_m - _RUN_M and abs(self._reckoned_m - ranges[0].reckoned_m) > _LEAST_NET_M
        )
        still = has_run and len(ranges) >= _LEAST_RANGES and _are_steady([heard.range_m for heard in ranges])
        (self._still.add if still else self._still.discard)(sample.beacon)

    def is_held(self, estimate: NavEstimate, step_m: float) -> bool:
        self._run_m += step_m
        self._reckoned_m += cmath.rect(step_m, estimate.heading_rad)
        still = [name for name in self._still if self._ranges[name][-1].run_m > self._run_m - _RUN_M / 2]
        if len(still) < 2:
            return False
        sights_m = np.array([self._places_ned_m[name] for name in still]) - estimate[1:4]
        slopes = sights_m[:, :2] / np.maximum(np.linalg.norm(sights_m, axis=1, keepdims=True), 1.0)
        changes_m = [self._ranges[name][-1].range_m - self._ranges[name][0].range_m for name in still]
        moved_m, _, _, spreads = np.linalg.lstsq(slopes, np.array(changes_m), rcond=None)
        return bool(spreads[-1] > _LEAST_SPREAD and np.hypot(*moved_m) < _STILL_M)


def _are_steady(ranges_m: list[float]) -> bool:
    """One in four may be wild, but not the first or the last."""
    if abs(ranges_m[0] - ranges_m[-1]) > 2 * _STILL_M:
        return False
    usual_m = median(ranges_m)
    near = [abs(range_m - usual_m) < _STILL_M for range_m in ranges_m]
    return near[0] and sum(near) >= 0.75 * len(near)
