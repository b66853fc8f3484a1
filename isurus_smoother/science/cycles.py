"""A glider's dives, from one surfacing to the next, and its profiles, each a descent or a climb."""

from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.log import is_within
from isurus_smoother.solution import Solution

_UNDER_M = 1.0
_LEAST_DIVE_M = 5.0  # of one that the estimator gave no current
# A turn counts once the glider has come back by so much. Less is a wave, or a stall in the pycnocline.
_TURN_M, _TURN_SHARE = 2.0, 0.03


@dataclass(frozen=True)
class Cycles:
    """Each span is a start and an end. They are in order, and numbered from 1."""

    dives_s: Floats
    profiles_s: Floats
    descends: Ints  # of each profile: 1 if it goes down, and -1 if up

    def dive_at(self, time_s: Floats) -> Ints:
        """The time afloat counts with the dive before it, and so is 0 before the first."""
        return np.searchsorted(self.dives_s[:, 0], time_s, "right")

    def profile_at(self, time_s: Floats) -> Ints:
        """0 between profiles."""
        return np.searchsorted(self.profiles_s[:, 0], time_s, "right") * is_within(time_s, self.profiles_s)

    def direction_at(self, time_s: Floats) -> Ints:
        return np.asarray(np.r_[0, self.descends][self.profile_at(time_s)])

    def columns(self, time_s: Floats) -> dict[str, Ints]:
        return {"dive": self.dive_at(time_s), "profile": self.profile_at(time_s)}


def cycles_of(solution: Solution) -> Cycles | None:
    """None unless the vehicle is a glider that dived."""
    if not solution.dive_currents:
        return None
    known = np.isfinite(solution.smoothed.depth_m)
    time_s, depth_m = solution.smoothed.time_s[known], solution.smoothed.depth_m[known]
    dives_s = _dives_s(time_s, depth_m, np.array([(one.start_s, one.end_s) for one in solution.dive_currents]))
    firsts, ends = np.searchsorted(time_s, dives_s[:, 0]), np.searchsorted(time_s, dives_s[:, 1], "right")
    profiles = [first + _profiles(depth_m[first:end]) for first, end in zip(firsts, ends, strict=True)]
    rows = np.concatenate(profiles)
    return Cycles(dives_s, time_s[rows], np.sign(depth_m[rows[:, 1]] - depth_m[rows[:, 0]]).astype(np.int64))


def _dives_s(time_s: Floats, depth_m: Floats, estimated_s: Floats) -> Floats:
    """The estimator's, and any other time under water, such as that of a dive whose files were cut short."""
    under = np.diff(depth_m > _UNDER_M, prepend=False, append=False)
    runs = np.flatnonzero(under).reshape(-1, 2)
    deep = np.array([depth_m[first:end].max() > _LEAST_DIVE_M for first, end in runs], bool)
    runs_s = time_s[runs[deep] - [0, 1]]
    apart = np.searchsorted(estimated_s[:, 0], runs_s[:, 1], "right") == np.searchsorted(
        estimated_s[:, 1], runs_s[:, 0]
    )
    dives_s = np.r_[estimated_s, runs_s[apart]]
    return np.asarray(dives_s[np.argsort(dives_s[:, 0])])


def _profiles(depth_m: Floats) -> Ints:
    """The first and the last row of each profile of one dive."""
    if len(depth_m) < 2:
        return np.empty((0, 2), np.int64)
    turns = _turns(depth_m, max(_TURN_M, _TURN_SHARE * float(depth_m.max())))
    profiles = np.array([turns[:-1], turns[1:]], np.int64).T.reshape(-1, 2)
    for profile in profiles:  # without any wait at the surface, before it or after it
        under = profile[0] + np.flatnonzero(depth_m[profile[0] : profile[1] + 1] > _UNDER_M)
        if len(under):
            profile[:] = max(under[0] - 1, profile[0]), min(under[-1] + 1, profile[1])
    return profiles


def _turns(depth_m: Floats, turn_m: float) -> list[int]:
    """The rows of the shallowest and the deepest points, in turn, that are at least `turn_m` apart in depth."""
    steps_m = np.diff(depth_m)
    candidates = np.r_[0, np.flatnonzero(steps_m[:-1] * steps_m[1:] <= 0) + 1, len(depth_m) - 1]
    turns: list[int] = []
    shallowest = deepest = 0
    direction = 0
    for row in candidates.tolist():
        shallowest = row if depth_m[row] < depth_m[shallowest] else shallowest
        deepest = row if depth_m[row] > depth_m[deepest] else deepest
        if direction <= 0 and depth_m[row] >= depth_m[shallowest] + turn_m:
            turns.append(shallowest)
            deepest, direction = row, 1
        elif direction >= 0 and depth_m[row] <= depth_m[deepest] - turn_m:
            turns.append(deepest)
            shallowest, direction = row, -1
    return [*turns, deepest if direction > 0 else shallowest] if turns else []
