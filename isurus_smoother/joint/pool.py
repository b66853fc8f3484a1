"""The terms that dives share, and the sum of their evidence on them.

A part is a beacon, a compass, a hull and so on. Each has one or more states: a beacon has a new one each time it is
laid. A dive met one state of each of its parts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.evidence import Evidence, Term
from isurus_smoother.full.consider import SHARED_SURVEY
from isurus_smoother.full.fit import PRIOR_REACH
from isurus_smoother.full.shared import BEACON

_MOST_WANDER = 0.9  # of a prior's variance


class Part(NamedTuple):
    name: str
    beacon: str
    vehicle: str  # its kind, since a glider's hull is never a torpedo's


Slot = tuple[Part, int, str]  # a state of a part, by its number, and the name of one of its terms
Choice = Mapping[Part, int]


@dataclass(frozen=True)
class Witness:
    """A dive."""

    name: str
    start_s: float
    evidence: Evidence
    vehicle: str
    taught: bool = False  # its mission was calibrated on other dives, which may be among these

    @cached_property
    def parts(self) -> dict[Part, Ints]:
        """Where each one's terms are in the evidence."""
        owners = [self.part_of(term) for term in self.evidence.prior.terms]
        return {part: np.flatnonzero([owner == part for owner in owners]) for part in dict.fromkeys(owners)}

    def part_of(self, term: Term) -> Part:
        return Part(term.part, term.beacon, "" if term.beacon else self.vehicle)

    @cached_property
    def variance(self) -> Floats:
        """Of its own prior."""
        return np.diag(self.evidence.prior.cov)

    @cached_property
    def wander(self) -> Floats:
        """As a variance, which is a part of the prior's."""
        return np.minimum(self.evidence.wander**2, _MOST_WANDER * self.variance)

    def slots(self, choice: Choice) -> list[Slot]:
        return [(part := self.part_of(term), choice[part], term.name) for term in self.evidence.prior.terms]


class _Stated(NamedTuple):
    """In the order of preference: a prior that no dive has taught, and then the narrowest."""

    rank: tuple[bool, float]
    mean: float
    variance: float


class Posterior(NamedTuple):
    rows: Mapping[Slot, int]
    mean: Floats
    cov: Floats
    stated_mean: Floats
    stated_variance: Floats


class Pool:
    def __init__(self) -> None:
        self.members: dict[Part, dict[int, dict[str, Witness]]] = {}
        self._stated: dict[Slot, dict[str, _Stated]] = {}
        self._index: dict[Slot, int] = {}
        self._zero, self._pull, self._information = np.empty(0), np.empty(0), np.empty((0, 0))
        self._added: dict[str, tuple[Choice, list[int], Floats, Floats]] = {}

    def choice_of(self, name: str) -> Choice:
        return self._added[name][0]

    def add(self, witness: Witness, choice: Choice, doubt: Floats) -> None:
        """`doubt` is the variance by which its terms may differ from those of the states chosen, beyond the usual."""
        slots, mean = witness.slots(choice), witness.evidence.prior.mean
        for slot, value, variance in zip(slots, mean, witness.variance - witness.wander, strict=True):
            if slot not in self._index:
                self._index[slot], self._zero = len(self._index), np.append(self._zero, value)
            rank = witness.taught, -variance if witness.taught else variance
            self._stated.setdefault(slot, {})[witness.name] = _Stated(rank, value, variance)
        grown = len(self._index) - len(self._pull)
        self._pull, self._information = np.pad(self._pull, (0, grown)), np.pad(self._information, (0, grown))

        at = [self._index[slot] for slot in slots]
        information, pull = witness.evidence.loosened(witness.wander + doubt)
        pull = pull + information @ (mean - self._zero[at])
        self._information[np.ix_(at, at)] += information
        self._pull[at] += pull
        self._added[witness.name] = choice, at, information, pull
        for part, state in choice.items():
            self.members.setdefault(part, {}).setdefault(state, {})[witness.name] = witness

    def remove(self, witness: Witness) -> None:
        if witness.name not in self._added:
            return
        choice, at, information, pull = self._added.pop(witness.name)
        self._information[np.ix_(at, at)] -= information
        self._pull[at] -= pull
        for slot in witness.slots(choice):
            del self._stated[slot][witness.name]
        for part, state in choice.items():
            del self.members[part][state][witness.name]
            if not self.members[part][state]:
                del self.members[part][state]

    def posterior(self) -> Posterior:
        """Each state takes one prior, however many missions state it. One that the dives contradict gives way."""
        slots = [slot for slot, stated in self._stated.items() if stated]
        at, stated = [self._index[slot] for slot in slots], [self._stated[slot].values() for slot in slots]
        mean, variance = np.array([min(each)[1:] for each in stated]).reshape(-1, 2).T
        information = self._information[np.ix_(at, at)]
        pull = self._pull[at] - information @ (mean - self._zero[at])
        axes = np.array([name if part.name == BEACON and name != "depth" else "" for part, _, name in slots], str)
        together = np.eye(len(at)) + SHARED_SURVEY * ((axes[:, None] == axes) & (axes != ""))

        def cov_under(variance: Floats) -> Floats:
            prior = together * np.outer(*[np.sqrt(variance)] * 2)
            cov = prior @ np.linalg.inv(np.eye(len(at)) + information @ prior)
            return np.asarray(cov + cov.T) / 2

        widest = np.array([max(one.variance for one in each) for each in stated])
        variance = np.maximum(variance, (cov_under(widest) @ pull / PRIOR_REACH) ** 2)
        cov = cov_under(variance)
        return Posterior(dict(zip(slots, range(len(slots)), strict=True)), mean + cov @ pull, cov, mean, variance)
