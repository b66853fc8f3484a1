"""Noise with heavy tails in time: dead reckoning, or one beacon's ranges, may be poor for a while in any way.

Each stretch of the dive has its own extra noise in each channel. That is nil until the measurements call for it
clearly, and is then learnt as a level is. So a bad spell bends neither the calibration nor the rest of the track.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.running import windows
from isurus_nav.live.regimes import LOOSE, RESTLESS, WILD
from isurus_nav.models.layout import Layout
from isurus_smoother.full.linear import Smoothed
from isurus_smoother.full.prepared import Prepared

STRETCH_S = 15.0
UNAIDED_S = 45.0  # a longer time without a range or a fix is one stretch
RECKONING = ("position", "stray", "surge", "veer")
DORMANT = frozenset(RECKONING[1:])
# Noise grows where the fit needs this many times what it expects. The demand falls to 1 as a spell gains freedom.
FIRST_DEMAND = 10.0
HALVING_FREEDOM = 0.4
SEED_FREEDOM = 0.01
SPELL_LOG_COST = 3.0
FREEDOM_LOG_COST = 0.5
_NEIGHBOURS = np.array([0.5, 1.0, 0.5])
_SPELL_STRETCHES = 9
_MOST_PER_S = {"position": 1.0, "stray": 0.3, "surge": 0.3, "veer": 0.3, "beacon_slow": 4.0}
# What each regime of the live filter suggests as a first guess.
_GUESSES_PER_S = {
    LOOSE: {"position": 0.01, "stray": 5e-4, "surge": 3e-4, "veer": 3e-4},
    WILD: {"position": 0.2, "stray": 0.02, "surge": 0.01, "veer": 0.01},
    RESTLESS: {"beacon_slow": 0.02},
}


class Channel(NamedTuple):
    block: str
    beacon: int = -1

    def states(self, layout: Layout) -> Ints:
        return layout[self.block] if self.beacon < 0 else layout.of_beacon(self.block, self.beacon)


def _stretches(dive: Prepared) -> tuple[Ints, Bools]:
    """The stretch of the step into each epoch, and which stretches are unaided."""
    time_s = dive.time_s
    aided_s = np.r_[time_s[0], time_s[dive.aiding], time_s[-1]]
    unaided = np.diff(aided_s)[np.searchsorted(aided_s, time_s).clip(1) - 1] > UNAIDED_S
    parted = (np.diff(unaided) != 0) | (~unaided[1:] & (np.diff(time_s // STRETCH_S) > 0))
    parted |= unaided[1:] & (np.diff(np.searchsorted(aided_s, time_s)) > 0)
    return np.r_[0, np.cumsum(parted)], unaided[np.r_[True, parted]]


def _over_a_spell(freedom: Floats) -> Floats:
    return np.asarray(windows(freedom, _SPELL_STRETCHES, "constant").sum(axis=-1))


def _pooled_ratio(seen: Floats, expected: Floats) -> Floats:
    """With each neighbour's at half the weight at most, or a calm neighbour would decide for a rough stretch."""
    ratio = seen / expected
    shared = np.minimum(expected[:, 1:], expected[:, :-1]) / 2
    total = seen.copy()
    weight = expected.copy()
    for own, other in ((np.s_[:, 1:], np.s_[:, :-1]), (np.s_[:, :-1], np.s_[:, 1:])):
        total[own] += shared * ratio[other]
        weight[own] += shared
    return total / weight


@dataclass(frozen=True)
class Roughness:
    channels: tuple[Channel, ...]  # those of dead reckoning first
    stretch: Ints  # of each epoch
    unaided: Bools  # for each stretch
    step_s: Floats  # into each epoch
    rates: Floats  # the variance per second, for each channel and stretch
    freedom: Floats  # the degrees of freedom that each of those takes
    alike: bool = True  # the unaided stretches and the others; a glider that only surfaces is adrift in those

    @classmethod
    def guessed(cls, dive: Prepared, regimes: Ints) -> "Roughness":
        """From the live filter's regime at each epoch, which changes some pings after its cause."""
        beacons = range(len(dive.mission.beacons))
        channels = (*map(Channel, RECKONING), *(Channel("beacon_slow", beacon) for beacon in beacons))
        stretch, unaided = _stretches(dive)
        rates = np.zeros((len(channels), len(unaided)))
        for regime, guesses in _GUESSES_PER_S.items():
            held = windows(np.bincount(stretch, regimes == regime), 3, "constant").any(axis=-1)
            rates += np.outer([guesses.get(channel.block, 0.0) for channel in channels], held)
        step_s = np.diff(dive.time_s, prepend=dive.time_s[0])
        alike = dive.mission.platform != "glider" or bool(beacons)
        return cls(channels, stretch, unaided, step_s, rates, np.zeros(rates.shape), alike)

    def on(self, dive: Prepared) -> "Roughness":
        """Of the same epochs, where more of them aid the track."""
        stretch, unaided = _stretches(dive)
        was = self.stretch[np.searchsorted(stretch, np.arange(len(unaided)))]
        freedom = self.freedom[:, was] / np.bincount(was)[was]
        return replace(self, stretch=stretch, unaided=unaided, rates=self.rates[:, was], freedom=freedom)

    @property
    def in_reckoning(self) -> bool:
        return bool(self.rates[: len(RECKONING)].any())

    @property
    def share(self) -> float:
        """Of the epochs, those with any extra noise."""
        return float(np.mean(self.rates.sum(axis=0)[self.stretch] > 0))

    @property
    def in_ranges(self) -> bool:
        return bool(self.spells()[1:].any())

    def with_calm_ranges(self, beacon: int = -1) -> "Roughness":
        """Of one beacon, or of all."""
        calm = np.array([[channel.beacon >= 0 and beacon in (-1, channel.beacon)] for channel in self.channels])
        return replace(self, rates=self.rates * ~calm, freedom=self.freedom * ~calm)

    def add_to(self, noise: Floats, layout: Layout) -> None:
        for channel, rates in zip(self.channels, self.rates, strict=True):
            if rates.any():
                noise[:, channel.states(layout)] += (rates[self.stretch] * self.step_s)[:, None]

    def _by_source(self, freedom: Floats) -> Floats:
        """With the channels of dead reckoning summed into the first row."""
        return np.vstack([freedom[: len(RECKONING)].sum(axis=0), freedom[len(RECKONING) :]])

    def _demand(self, freedom: Floats) -> Floats:
        nearby = _over_a_spell(self._by_source(freedom))
        nearby = nearby[np.maximum(np.arange(len(self.channels)) - len(RECKONING) + 1, 0)]
        return np.asarray(1 + (FIRST_DEMAND - 1) / (1 + nearby / HALVING_FREEDOM))

    def learnt(self, found: Smoothed, layout: Layout, may_grow: bool) -> "Roughness":
        seen = np.zeros(self.rates.shape)
        expected = np.zeros(self.rates.shape)
        for row, channel in enumerate(self.channels):
            states = channel.states(layout)
            seen[row] = np.bincount(self.stretch, self.step_s * (found.adjoint[:, states] ** 2).sum(axis=1))
            expected[row] = np.bincount(self.stretch, self.step_s * found.information[:, states].sum(axis=1))
        expected = np.maximum(expected, 1e-12)
        factor = _pooled_ratio(seen, expected) / self._demand(self.rates * expected)
        rates = self.rates * factor.clip(0.1, 10.0 if may_grow else 1.0)
        seed = SEED_FREEDOM / (windows(expected, 3, "constant") @ _NEIGHBOURS)
        rates[(factor < 1) & (rates < seed / 4)] = 0.0
        if may_grow:
            rates = np.where(factor > 1, np.maximum(rates, seed * factor.clip(max=10.0)), rates)
        rates = np.minimum(rates, np.array([[_MOST_PER_S[channel.block]] for channel in self.channels]))
        return replace(self, rates=rates, freedom=np.minimum(rates, self.rates) * expected)

    def spells(self) -> Bools:
        """For dead reckoning and then each beacon: whether it is clearly rough at each epoch."""
        freedom = self._by_source(self.freedom)
        return np.asarray((_over_a_spell(freedom) > 1) & (freedom > 0.05))[:, self.stretch]

    def log_cost(self) -> float:
        """Of having fitted where and how rough the dive is."""
        cost = FREEDOM_LOG_COST * self.freedom.sum()
        for freedom in self._by_source(self.freedom):
            of_spells = np.bincount(np.cumsum(freedom <= 0), np.maximum(freedom, 0.0))
            cost += SPELL_LOG_COST * np.minimum(of_spells, 1.0).sum()
        return float(cost)

    def allowed_for(self) -> "Roughness":
        """For the ellipses. Learning understates a spell, and what goes unaided may be as rough as the rest was."""
        rates = self.rates * np.sqrt(self._demand(self.freedom))
        spread = windows(rates, 3, "symmetric") @ _NEIGHBOURS / _NEIGHBOURS.sum()
        rates = np.maximum(rates, spread * (self.alike | ~self.unaided))
        if self.alike and not self.unaided.all():
            rates[:, self.unaided] += rates[:, ~self.unaided].mean(axis=1, keepdims=True)
        return replace(self, rates=rates)
