"""Stretches where the altimeter jumps off the seabed and back: a school of fish, a second echo, or else a wreck."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from isurus_core.arrays import Bools, Floats
from isurus_smoother.site.points import Points

_LEAST_JUMP_M = 1.0
_JUMP_STEPS = 12  # times the usual change from one sounding to the next
_LONGEST_S = 120.0
_MOST_JUMPS = 20  # within one stretch
_LEAST_REACH_M = 3.0
_ALIKE = 0.25  # of the jump


@dataclass(frozen=True)
class Stretch:
    dive: int
    span_s: tuple[float, float]
    ends_ne_m: Floats  # (2, 2)
    rise_m: float  # above the seabed on either side; negative if it is deeper

    @property
    def middle_m(self) -> Floats:
        return np.asarray(self.ends_ne_m.mean(axis=0))

    @property
    def reach_m(self) -> float:
        """From its middle, if it is a thing as wide as it is long."""
        return _LEAST_REACH_M + float(np.hypot(*(self.ends_ne_m[1] - self.ends_ne_m[0]))) / 2

    def holds(self, dive: int, time_s: Floats) -> Bools:
        return (time_s >= self.span_s[0]) & (time_s <= self.span_s[1]) & (dive == self.dive)


def without_stretches(points: Points) -> tuple[Points, tuple[Stretch, ...]]:
    """One that another pass found as well is the seabed, and stays."""
    points = points.take(np.lexsort([points.time_s, points.dive]))
    candidates = _between_jumps(points)
    if not candidates:
        return points, ()
    tree = KDTree(points.ne_m)
    kept = np.ones(len(points), bool)
    found = []
    for first, last, rise_m in candidates:
        span_s = float(points.time_s[first]), float(points.time_s[last])
        stretch = Stretch(int(points.dive[first]), span_s, points.ne_m[[first, last]], rise_m)
        near = points.take(np.array(tree.query_ball_point(stretch.middle_m, stretch.reach_m), int))
        others = ~((near.dive == stretch.dive) & (np.abs(near.time_s - np.mean(span_s)) <= np.ptp(span_s) / 2 + 1))
        alike = np.abs(near.depth_m - np.median(points.depth_m[first : last + 1])) < _ALIKE * abs(rise_m)
        if np.sum(others & alike) < 3:
            kept[first : last + 1] = False
            found.append(stretch)
    return points.take(kept), tuple(found)


def _between_jumps(points: Points) -> list[tuple[int, int, float]]:
    """The first and last rows, and the rise, of what lies between a sheer jump and the one that undoes it."""
    if len(points) < 3:
        return []
    change_m = np.diff(points.depth_m)
    least_m = max(_LEAST_JUMP_M, _JUMP_STEPS * float(np.median(np.abs(change_m))))
    jumps = np.flatnonzero(np.abs(change_m) > np.maximum(least_m, np.hypot(*np.diff(points.ne_m, axis=0).T))).tolist()
    found = []
    waiting = jumps[::-1]
    while waiting:
        out = waiting.pop()
        off_m = change_m[out]
        for passed, back in enumerate(waiting[:-_MOST_JUMPS:-1], 1):
            if points.dive[out] != points.dive[back + 1] or points.time_s[back] - points.time_s[out] > _LONGEST_S:
                break
            off_m += change_m[back]
            if abs(off_m) < max(0.5 * min(abs(change_m[out]), abs(change_m[back])), least_m):
                found.append((out + 1, back, float(-change_m[out])))
                del waiting[-passed:]
                break
    return found
