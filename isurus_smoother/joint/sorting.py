"""Decides which state of each part every dive met, and so what the other dives can tell it."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from isurus_core.arrays import Floats
from isurus_core.evidence import Belief
from isurus_smoother.full.shared import BEACON, COMPASS
from isurus_smoother.full.trials import CLEAR_LOG_ODDS
from isurus_smoother.joint.pool import Choice, Part, Pool, Witness

CHANGED_SHARE = 0.05  # of the dives, before which a part was laid again, altered or exchanged
RETURNED_SHARE = 0.3  # where a part has several states: a dive met another than its nearest neighbour in time did
STATED_APART_SIGMAS = 4.0  # missions that differ by more speak of different states
SWEEPS = 3
_SETTLED_SHARE = 0.5  # of the prior's sigma of a compass: a looser belief says nothing of its north


class Sorted(NamedTuple):
    pool: Pool
    beliefs: dict[str, Belief]  # for each dive, from all the others


class _Candidates:
    """The states that one dive may have met, given a pool that lacks it."""

    def __init__(self, pool: Pool, witness: Witness) -> None:
        self._witness, self._others = witness, pool.posterior()
        self.fresh = {
            part: next(state for state in count() if state not in pool.members.get(part, ())) for part in witness.parts
        }
        self.log_odds = {part: self._log_odds(pool, part) for part in witness.parts}

    def _log_odds(self, pool: Pool, part: Part) -> dict[int, float]:
        """The likeliest first."""
        apart_s = {
            state: min(abs(other.start_s - self._witness.start_s) for other in members.values())
            for state, members in pool.members.get(part, {}).items()
            if self._is_stated_alike(part, state)
        }
        states = sorted(apart_s, key=apart_s.__getitem__)
        shares = [1.0] if len(states) < 2 else [1 - RETURNED_SHARE, *[RETURNED_SHARE / (len(states) - 1)] * len(states)]
        known = {state: math.log((1 - CHANGED_SHARE) * share) for state, share in zip(states, shares, strict=False)}
        return known | {self.fresh[part]: math.log(CHANGED_SHARE)}

    def _is_stated_alike(self, part: Part, state: int) -> bool:
        prior, others = self._witness.evidence.prior, self._others
        for own in self._witness.parts[part]:
            if (at := others.rows.get((part, state, prior.terms[own].name))) is not None:
                apart = min(abs(prior.mean[own] - means[at]) for means in (others.stated_mean, others.mean))
                if apart**2 > STATED_APART_SIGMAS**2 * (prior.cov[own, own] + others.stated_variance[at]):
                    return False
        return True

    def belief(self, choice: Choice) -> tuple[Floats, Floats, list[int]]:
        """The mean and the covariance of the dive's terms, and which of them other dives have."""
        witness, others = self._witness, self._others
        found = [others.rows.get(slot) for slot in witness.slots(choice)]
        own, at = [k for k, index in enumerate(found) if index is not None], [k for k in found if k is not None]
        mean, cov = witness.evidence.prior.mean.copy(), witness.evidence.prior.cov.copy()
        mean[own], cov[np.ix_(own, own)] = others.mean[at], others.cov[np.ix_(at, at)] + np.diag(witness.wander[own])
        return mean, cov, own

    def score(self, choice: Choice) -> float:
        log_odds = sum(self.log_odds[part][state] for part, state in choice.items())
        return log_odds + self._witness.evidence.log_likelihood(*self.belief(choice)[:2])

    def _climbed(self, choice: dict[Part, int]) -> dict[Part, int]:
        """One change at a time, and always the best, so that a beacon which moved is not blamed on the others."""
        while True:
            near = [choice | {part: state} for part, states in self.log_odds.items() for state in states]
            best = max([choice, *(one for one in near if one != choice)], key=self.score)
            if best == choice:
                return choice
            choice = best

    def best(self) -> dict[Part, int]:
        usual = {part: next(iter(states)) for part, states in self.log_odds.items()}
        best = max(map(self._climbed, (usual, self.fresh)), key=self.score)
        # With few beacons, a turn of the whole can put the blame on another. Neither is then relied on.
        beacons = [part for part in best if part.name == BEACON and usual[part] != self.fresh[part]]
        moved, least = [part for part in beacons if best[part] == self.fresh[part]], self.score(best) - CLEAR_LOG_ODDS
        swaps = [(one, other) for one in moved for other in beacons if other not in moved]
        rivals = [b for a, b in swaps if self.score(best | {a: usual[a], b: self.fresh[b]}) > least]
        return best | {part: self.fresh[part] for part in rivals}

    def doubt(self, choice: dict[Part, int]) -> Floats:
        """The variance that each term gains from the chance that the dive met another state."""
        mean, cov, _ = self.belief(choice)
        doubt = np.zeros(len(mean))
        for part, own in self._witness.parts.items():
            choices = [choice | {part: state} for state in self.log_odds[part]]
            for other, share in zip(choices, softmax([*map(self.score, choices)]), strict=True):
                other_mean, other_cov, _ = self.belief(other)
                doubt[own] += share * np.maximum((other_mean - mean) ** 2 + np.diag(other_cov - cov), 0.0)[own]
        return doubt


def _belief(witness: Witness, candidates: _Candidates, choice: dict[Part, int]) -> Belief:
    terms, (mean, cov, own) = witness.evidence.prior.terms, candidates.belief(choice)
    cov = cov + np.diag(candidates.doubt(choice))
    own = [k for k in own if terms[k] != COMPASS or cov[k, k] < _SETTLED_SHARE**2 * witness.variance[k]]
    return Belief(tuple(terms[k] for k in own), mean[own], cov[np.ix_(own, own)])


def sort_out(witnesses: Sequence[Witness]) -> Sorted:
    pool, beliefs = Pool(), {}
    for sweep in range(SWEEPS + 1):
        for witness in sorted(witnesses, key=lambda witness: witness.start_s):
            pool.remove(witness)
            candidates = _Candidates(pool, witness)
            choice = candidates.best()
            if sweep == SWEEPS:
                beliefs[witness.name] = _belief(witness, candidates, choice)
            pool.add(witness, choice, candidates.doubt(choice))
    return Sorted(pool, beliefs)
