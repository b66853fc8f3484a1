"""Wild readings, which leap away from their neighbours, and back."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from isurus_core.arrays import Bools, Floats
from isurus_core.mission import Mission
from isurus_core.streams.declaration import Kind, Limit

LONGEST = 4  # samples; more in a row are taken for a true change
_LONGEST_RUN_S = 10.0
_SCATTERS = 7.0  # times the median step between samples, which is about one standard deviation of the noise


def _wrapped(step: Floats, limit: Limit) -> Floats:
    return (step + math.pi) % math.tau - math.pi if limit.is_angle else step


def spike_rows(time_s: Floats, values: Floats, limit: Limit) -> Bools:
    wild = np.zeros(len(values), bool)
    width = 2 * LONGEST + 1
    steps = np.abs(_wrapped(np.diff(values), limit))
    if len(values) < 2 * width or steps.max() <= limit.least:
        return wild
    usual = float(np.median(steps))
    # Only samples near a leap are looked at.
    near = np.flatnonzero(np.convolve(steps > max(limit.least, _SCATTERS * usual), np.ones(2 * LONGEST))[3:-3])
    first = np.clip(near - LONGEST, 0, len(values) - width)
    windows = sliding_window_view(values, width)[first]
    if limit.is_angle:
        middle = np.angle(np.median(np.cos(windows), axis=1) + 1j * np.median(np.sin(windows), axis=1))
    else:
        middle = np.median(windows, axis=1)
    around = sliding_window_view(steps, 2 * width - 1)[np.clip(near - width, 0, len(steps) - 2 * width + 1)]
    period_s = (time_s[first + width - 1] - time_s[first]) / (width - 1)
    # Between sparse samples a vehicle can go somewhere, and come back.
    bound = np.maximum(max(limit.least, _SCATTERS * usual), _SCATTERS * np.median(around, axis=1))
    wild[near] = np.abs(_wrapped(values[near] - middle, limit)) > np.maximum(bound, limit.rate / 6 * period_s)
    edges = np.flatnonzero(np.diff(np.r_[False, wild, False])).reshape(-1, 2)
    leaps = np.r_[np.inf, steps, np.inf] > 0.7 * max(limit.least, _SCATTERS * usual)
    for start, end in edges[~(leaps[edges[:, 0]] & leaps[edges[:, 1]])].tolist():
        wild[start:end] = False
    # A longer run is wild too, if it is entered and left faster than any vehicle can.
    signed = _wrapped(np.diff(values), limit)
    jumps = np.flatnonzero(steps > 2 * (max(limit.least, _SCATTERS * usual) + limit.rate * np.diff(time_s))).tolist()
    left = -1
    for start, end in pairwise(jumps):
        back = abs(signed[start] + signed[end]) < 0.2 * steps[start]
        if start != left and back and time_s[end] - time_s[start] < _LONGEST_RUN_S and not wild[start]:
            wild[start + 1 : end + 1] = True
            left = end
    return wild


class SpikeWatch:
    """For samples as they arrive. It cannot wait to see one come back, so it asks for a leap that is impossible."""

    def __init__(self, kind: Kind, mission: Mission) -> None:
        self._limits = [(kind.index_of(limit.column), *limit[1:]) for limit in kind.limits(mission)]
        self._last: Any = None
        self._scatters = [0.0] * len(kind.sample._fields)
        self._in_a_row = 0

    def is_wild(self, step_s: float, sample: Any) -> bool:
        """`step_s` is the time since the sample before."""
        wild = False
        last = self._last or sample
        scatters = self._scatters
        for index, least, rate, is_angle in self._limits:
            step = abs(sample[index] - last[index])
            if not step <= least:
                step = abs(math.remainder(step, math.tau)) if is_angle else step if step == step else 0.0
                bound = max(least + rate * step_s * (self._in_a_row + 1), _SCATTERS * scatters[index])
                wild = wild or step > bound
                step = min(step, bound)
            scatters[index] += (step - scatters[index]) / 20
        self._in_a_row = self._in_a_row + 1 if wild and self._in_a_row < LONGEST else 0
        if not self._in_a_row:
            self._last = sample
        return self._in_a_row > 0
