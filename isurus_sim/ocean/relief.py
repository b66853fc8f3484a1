"""A seabed's relief, drawn from a seed: a Gaussian field with von Kármán's spectrum, as is fitted to real seabeds."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.jit import jit
from isurus_sim.noise import stream
from isurus_sim.schema.ocean import ReliefKeys

_SIDE = 1024  # cells of the tile
_CELLS_PER_LENGTH = 64
_FINEST = 12.0  # waves this many times shorter than the length fade out, as under a beam's footprint
# The tile is laid twice, the second time turned by an angle that fits no lattice, so that the sum never repeats.
_COS, _SIN = math.cos(1.0), math.sin(1.0)


class Relief:
    def __init__(self, keys: ReliefKeys, seed: int) -> None:
        self._tile = _tile(seed if keys.seed is None else keys.seed, keys.hurst)
        self._cells_per_m = _CELLS_PER_LENGTH / keys.length
        self._scale_m = keys.height / math.sqrt(2)
        self.highest_m = -2 * self._scale_m * float(self._tile.min())

    def __call__(self, north_m: Any, east_m: Any) -> Any:
        """What it adds to the depth, at one point given as floats, or at many given as arrays of one shape."""
        if not isinstance(north_m, np.ndarray):
            return self._scale_m * _at_point(self._tile, north_m * self._cells_per_m, east_m * self._cells_per_m)
        cells = np.array((north_m, east_m), float).reshape(2, -1) * self._cells_per_m
        return self._scale_m * _at_points(self._tile, cells).reshape(north_m.shape)


@lru_cache(maxsize=2)
def _tile(seed: int, hurst: float) -> Floats:
    """Periodic, with a mean of 0 and a variance of 1."""
    white = stream(seed, "world/relief").standard_normal((_SIDE, _SIDE))
    waves_per_length = _CELLS_PER_LENGTH * np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    amplitude = (1 + waves_per_length**2) ** (-(hurst + 1) / 2) * np.exp(-((waves_per_length / _FINEST) ** 2))
    amplitude[0, 0] = 0.0
    tile = np.fft.irfft2(np.fft.rfft2(white) * amplitude)
    return tile / tile.std()


@jit
def _between(tile: Floats, row: float, column: float) -> float:
    if not abs(row) + abs(column) < 1e15:
        return math.nan
    i, j = math.floor(row), math.floor(column)
    down, right = row - i, column - j
    upper = tile[i % _SIDE, j % _SIDE] * (1 - right) + tile[i % _SIDE, (j + 1) % _SIDE] * right
    lower = tile[(i + 1) % _SIDE, j % _SIDE] * (1 - right) + tile[(i + 1) % _SIDE, (j + 1) % _SIDE] * right
    return float(upper * (1 - down) + lower * down)


@jit
def _at_point(tile: Floats, row: float, column: float) -> float:
    turned = _between(tile, _SIDE / 2 + _COS * row - _SIN * column, _SIDE / 2 + _SIN * row + _COS * column)
    return _between(tile, row, column) + turned


@jit
def _at_points(tile: Floats, cells: Floats) -> Floats:
    heights = np.empty(cells.shape[1])
    for k in range(len(heights)):
        heights[k] = _at_point(tile, cells[0, k], cells[1, k])
    return heights
