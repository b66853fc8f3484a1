"""Which legs of a plan are survey lines. That follows from the plan alone, so each dive of it numbers them alike."""

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.mission import Mission

_SHORT_SHARE = 0.4  # of the usual leg's length
_LONGEST_JOIN_M = 150.0
_LONGEST_TURN_M = 60.0  # of several legs that join two lines by a detour
_LONGEST_TAIL_M = 20.0  # before the first line, or after the last
_HALF_CIRCLE = 1.6  # its length over its chord


def plan_ne_m(mission: Mission) -> Floats:
    return np.array([(waypoint.north, waypoint.east) for waypoint in mission.route], float).reshape(-1, 2)


def is_long(lengths_m: Floats) -> Bools:
    """Beside the length in which half of the whole distance is flown."""
    return (lengths_m >= _short_m(lengths_m)) & (lengths_m > 0)


def line_legs(mission: Mission) -> Bools:
    """For each leg of a route of two waypoints or more. The others only lead from one line to the next."""
    plan_m = plan_ne_m(mission)
    lengths_m = np.hypot(*np.diff(plan_m, axis=0).T)
    is_line = np.zeros(len(lengths_m), bool)
    is_line[len(mission.plan) :: 2] = True  # the lawnmower's
    if any(point.kind for point in mission.plan):
        is_line[: len(mission.plan) - 1] = [point.kind in ("line", "cross") for point in mission.plan[1:]]
        return is_line & (lengths_m > 0)
    undecided = [(0, min(len(mission.plan), len(lengths_m)))]
    while undecided:
        begin, end = undecided.pop()
        if not lengths_m[begin:end].any():
            continue
        is_line[begin:end] = is_long(lengths_m[begin:end])
        short_m = _short_m(lengths_m[begin:end])
        runs = begin + np.flatnonzero(np.diff(np.r_[True, is_line[begin:end], True])).reshape(-1, 2)
        # Short legs that do more than join two lines are a survey of their own, with its own lines and joins.
        undecided += [(first, last) for first, last in runs.tolist() if not _only_joins(plan_m, first, last, short_m)]
    return is_line


def _short_m(lengths_m: Floats) -> float:
    ordered_m = np.sort(lengths_m)
    usual_m = ordered_m[np.searchsorted(np.cumsum(ordered_m), ordered_m.sum() / 2)]
    return min(_SHORT_SHARE * float(usual_m), _LONGEST_JOIN_M)


def _only_joins(plan_m: Floats, first: int, last: int, short_m: float) -> bool:
    """Of the legs from one waypoint to another."""
    length_m = np.hypot(*np.diff(plan_m[first : last + 1], axis=0).T).sum()
    if first == 0 or last == len(plan_m) - 1:
        return bool(length_m < short_m and length_m <= _LONGEST_TAIL_M)
    chord_m = np.hypot(*(plan_m[last] - plan_m[first]))
    return bool(length_m < short_m and length_m <= max(_LONGEST_TURN_M, _HALF_CIRCLE * chord_m))
