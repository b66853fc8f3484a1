"""A trouble is a shape in time, of a random size, that is added to one quantity of the dive."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from isurus_core.arrays import Floats

# The least and the most that each quantity is disturbed by. Sizes between are equally likely on a log scale.
SIZES = {
    "current_mps": (0.1, 0.7),
    "speed_share": (0.05, 0.8),
    "crab_rad": (0.05, 0.35),
    "compass_rad": (0.05, 0.4),
    "tachometer_share": (0.05, 0.5),
    "dvl_mps": (0.05, 0.6),
    "depth_m": (0.3, 3.0),
    "range_m": (1.0, 10.0),
    "slowness_share": (0.001, 0.006),
    "beacon_m": (1.0, 8.0),
    "gnss_m": (2.0, 10.0),
    "delay_s": (0.3, 2.0),
    "silence": (1.0, 1.0),
}
_LEVEL_VECTORS = ("current_mps", "dvl_mps", "beacon_m", "gnss_m")
_OF_A_STREAM = ("delay_s", "silence")
_OF_A_BEACON = ("range_m", "beacon_m")
_SHAPES = ("burst", "bursts", "step", "drift", "wander")
_COUNT_SHARES = (0.15, 0.45, 0.3, 0.1)  # of the dives with 0 to 3 troubles


@dataclass(frozen=True)
class Trouble:
    quantity: str
    of: str  # the stream or the beacon, where there are several
    shape: str
    size: complex
    values: Floats  # at each step of the dive

    def __str__(self) -> str:
        return f"{self.shape} of {abs(self.size):.2g} in {self.quantity} {self.of}".strip()


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def wander(rng: np.random.Generator, time_s: Floats, memory_s: float) -> Floats:
    """A Gauss-Markov process of unit variance."""
    kept = np.exp(-(time_s[1] - time_s[0]) / memory_s)
    shocks = np.sqrt(1 - kept**2) * rng.standard_normal(len(time_s))
    shocks[0] = rng.standard_normal()
    return np.asarray(lfilter([1.0], [1.0, -kept], shocks))


def _shape(rng: np.random.Generator, shape: str, time_s: Floats) -> Floats:
    def rise(at_s: float) -> Floats:
        return np.clip((time_s - at_s) / ramp_s, 0.0, 1.0)

    def burst(longest_s: float) -> Floats:
        begin_s = rng.uniform(0.0, 0.9) * time_s[-1]
        return rise(begin_s) - rise(begin_s + log_uniform(rng, longest_s / 10, longest_s))

    ramp_s = log_uniform(rng, 2.0, 40.0)
    if shape == "burst":
        return burst(300.0)
    if shape == "bursts":
        return np.clip(sum(burst(100.0) for _ in range(rng.integers(3, 7))), 0.0, 1.0)
    if shape == "step":
        return rise(rng.uniform(0.1, 0.8) * time_s[-1])
    if shape == "drift":
        return time_s / time_s[-1]
    if shape == "wander":
        return wander(rng, time_s, log_uniform(rng, 20.0, 300.0)) / 2
    return np.ones(len(time_s))


def draw_troubles(rng: np.random.Generator, time_s: Floats, streams: list[str], beacons: list[str]) -> list[Trouble]:
    needs = {"dvl_mps": "velocity", "tachometer_share": "propeller", "slowness_share": "ranges"}
    needs |= dict.fromkeys(_OF_A_BEACON, "ranges")
    quantities = [name for name in SIZES if needs.get(name, "attitude") in streams]
    troubles = []
    for _ in range(rng.choice(len(_COUNT_SHARES), p=_COUNT_SHARES)):
        quantity = str(rng.choice(quantities))
        of = str(rng.choice(streams if quantity in _OF_A_STREAM else beacons if quantity in _OF_A_BEACON else [""]))
        shapes = {"silence": _SHAPES[:2], "delay_s": ("constant", "step", "drift")}.get(quantity, _SHAPES)
        shape = str(rng.choice(shapes))
        turn = np.exp(2j * np.pi * rng.random()) if quantity in _LEVEL_VECTORS else rng.choice([-1.0, 1.0])
        size = log_uniform(rng, *SIZES[quantity]) * (1.0 if quantity in _OF_A_STREAM else turn)
        troubles.append(Trouble(quantity, of, shape, size, size * _shape(rng, shape, time_s)))
    return troubles
