"""Random numbers that repeat on every machine and NumPy version."""

import hashlib
import math

import numpy as np

from isurus_core.arrays import Floats, Ints

_BATCH = 256


def stream(seed: int, name: str) -> np.random.RandomState:
    """NumPy promises to keep the streams of RandomState, and not those of Generator."""
    return np.random.RandomState(np.frombuffer(hashlib.sha256(f"{seed}/{name}".encode()).digest(), "<u4"))


class Noise:
    """One named stream, which no other disturbs. With seed 0 it draws nothing, and every error is zero."""

    def __init__(self, seed: int, name: str) -> None:
        self.perfect = seed == 0
        self._random = stream(seed, name)
        self._normals: list[float] = []

    def normal(self, sigma: float) -> float:
        if self.perfect:
            return 0.0
        if not self._normals:
            self._normals = self._random.standard_normal(_BATCH).tolist()
        return sigma * self._normals.pop()

    def uniform(self, spread: float) -> float:
        return 0.0 if self.perfect else spread * (2 * self._random.random_sample() - 1)

    def chance(self, probability: float) -> bool:
        return not self.perfect and self._random.random_sample() < probability

    def quantise(self, value: float, resolution: float) -> float:
        return value if self.perfect or not resolution else value - math.remainder(value, resolution)

    def reading(self, value: float, sigma: float, resolution: float) -> float:
        """`value` with white noise, at an instrument's resolution."""
        if self.perfect:
            return value
        value += sigma * self._normals.pop() if self._normals else self.normal(sigma)
        return value - math.remainder(value, resolution) if resolution else value

    def speckle(self, shape: tuple[int, ...], looks: float) -> Floats:
        """Factors on the power of echoes, each the mean of `looks` independent ones."""
        return np.ones(shape) if self.perfect else self._random.gamma(looks, 1 / looks, shape)

    def poisson(self, means: Floats) -> Ints:
        return self._random.poisson(means)
