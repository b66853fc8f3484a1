"""Values that a driver repeats while its sensor has none.

A value may also stay the same because the vehicle does, or because the sensor is coarse. So it counts as frozen only
if the sensor was just then so noisy that it could not have repeated itself, or if the value then leaps to catch up.
"""

import math
from collections import deque
from operator import itemgetter
from typing import Any

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.streams.declaration import Kind, Watched

LEAST_S = 3.0
LEAST_SAMPLES = 10
_WINDOW = 20  # changes of value, by which a sensor's liveliness is judged
_STILL_MPS = 0.15  # no vehicle stops from this speed between two samples


def digits(watched: Watched) -> int:
    """An angle that was part of a quaternion comes out of it a little different each time."""
    return 6 if watched.are_angles else 12


def _steps(values: Floats, watched: Watched) -> Floats:
    steps = np.diff(values, axis=0)
    return (steps + math.pi) % math.tau - math.pi if watched.are_angles else steps


def _patience_s(times_s: Floats) -> float:
    """How long a value must hold to stand out from values that changed at these times."""
    holds_s = np.abs(np.diff(times_s))
    return max(LEAST_S, 8.5 * float(np.median(holds_s)), 3 * float(np.percentile(holds_s, 90)))


def is_noisy(values: Floats, watched: Watched) -> bool:
    """Whether some column goes to and fro, by several times the least step that it can make, from the first row on."""
    if len(values) < _WINDOW // 2:
        return False
    for steps in _steps(values, watched).T:
        bends = np.diff(steps)
        usual = float(np.median(np.abs(bends)))
        sizes = np.abs(np.r_[steps, bends])
        fine = usual > 10.0 ** (1 - digits(watched)) and sizes[sizes > 1e-3 * usual].min() < usual / 3.5
        turns = np.sign(bends) * (np.abs(bends) > usual / 3)
        if fine and np.abs(steps[:3]).max() > usual / 6 and np.mean(turns[1:] * turns[:-1] < 0) >= watched.reversing:
            return True
    return False


def _may_rest(value: Floats, others: Floats, watched: Watched) -> bool:
    """A propeller stops at once. Anything else comes to rest by steps like the `others`, the nearest of them first."""
    if np.abs(value).max() > watched.rest:
        return False
    stride = 2 * np.percentile(np.linalg.norm(np.diff(others, axis=0), axis=1), 75)
    return bool(watched.stops_at_once or np.linalg.norm(others[0]) < max(_STILL_MPS, 3 * watched.rest, stride))


def frozen_rows(time_s: Floats, values: Floats, watched: Watched) -> Bools:
    """The repeats of each frozen value. All of a DVL's zeros count, however few, if they begin or end abruptly."""
    frozen = np.zeros(len(time_s), bool)
    values = values.round(digits(watched))
    starts, counts = runs(values)
    held_s = time_s[starts + counts - 1] - time_s[starts]
    zeros = ~values[starts].any(axis=1) & watched.zeros_mean_none
    for run in np.flatnonzero(zeros | ((counts >= LEAST_SAMPLES) & (held_s >= LEAST_S))).tolist():
        start = starts[run]
        if watched.stops_at_once and 0 < run < len(starts) - 1 and not values[starts[[run - 1, run + 1]]].any():
            continue  # a trial of the motor, from rest to rest
        for side in starts[max(run - _WINDOW, 0) : run][::-1], starts[run + 1 : run + 1 + _WINDOW]:
            if len(side) < 5 or _may_rest(values[start], values[side], watched):
                continue
            leap = float(np.abs(_steps(values[starts[run : run + 2]], watched)).max(initial=0))
            leaps = leap > max(watched.leap, 8 * np.median(np.abs(_steps(values[side], watched)).max(axis=1)))
            if (zeros[run] or held_s[run] >= _patience_s(time_s[side])) and (leaps or is_noisy(values[side], watched)):
                # The first of a run was a measurement, unless it is a stand-in.
                measured = (
                    run > 0 and not zeros[run] and _follows(values[starts[max(run - _WINDOW, 0) : run + 1]], watched)
                )
                frozen[start + measured : start + counts[run]] = True
                break
    return frozen


def _follows(values: Floats, watched: Watched) -> bool:
    """Whether the last value is reached by a step like those before it."""
    sizes = np.abs(_steps(values, watched)).max(axis=1)
    return bool(sizes[-1] <= 8 * np.median(sizes))


def runs(values: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the length of each run of equal rows."""
    starts = np.flatnonzero(np.r_[len(values) > 0, (values[1:] != values[:-1]).any(axis=1)])
    return starts, np.diff(np.r_[starts, len(values)])


class FrozenWatch:
    """The same judgement for samples as they arrive, which can look only back."""

    def __init__(self, kind: Kind, watched: Watched) -> None:
        self._watched = watched
        indices = [kind.index_of(column) for column in watched.columns]
        self._value_of = itemgetter(*indices) if len(indices) > 1 else itemgetter(slice(indices[0], indices[0] + 1))
        self._same = 10.0 ** -digits(watched) / 2
        self._changes: deque[tuple[float, tuple[float, ...]]] = deque(maxlen=_WINDOW + 1)
        self._value = (math.inf,) * len(indices)
        self._count = 0
        self._patience_s: float | None = None

    def is_frozen(self, time_s: float, sample: Any) -> bool:
        value = self._value_of(sample)
        if math.dist(value, self._value) < self._same:
            self._count += 1
        else:
            self._changes.append((time_s, value))
            self._value = value
            self._count = 1
            self._patience_s = None
        zeros = self._watched.zeros_mean_none and not any(value)
        if not zeros and self._count < LEAST_SAMPLES:
            return False
        if self._patience_s is None:
            times_s, values = (np.array(column) for column in zip(*self._changes, strict=True))
            values = values.round(digits(self._watched))
            before = values[-2::-1]
            stuck = is_noisy(before, self._watched) and not _may_rest(values[-1], before, self._watched)
            self._patience_s = math.inf if not stuck else 0.0 if zeros else _patience_s(times_s[:-1])
        return time_s - self._changes[-1][0] >= self._patience_s
