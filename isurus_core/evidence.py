"""What dives say of the terms that they share, such as a beacon's place. Values are true, and in SI units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats


class Term(NamedTuple):
    part: str  # what has it: the compass, the hull, a beacon. A part's terms change together
    name: str
    beacon: str = ""  # its id, if the part is that beacon's


@dataclass(frozen=True)
class Belief:
    """A normal distribution. In a log, it takes the place of the mission's own priors on these terms."""

    terms: tuple[Term, ...]
    mean: Floats
    cov: Floats


@dataclass(frozen=True)
class Evidence:
    """With d = x − `prior.mean`, a dive's log likelihood is pull · d − d · information · d / 2.

    Evidence from different dives adds. It holds no prior, so none is counted twice.
    """

    prior: Belief  # what the dive would assume of the terms by itself
    wander: Floats  # the sigma by which each differs from one dive to the next, with nothing changed
    information: Floats
    pull: Floats

    def loosened(self, variance: Floats) -> tuple[Floats, Floats]:
        """Its information and its pull on values from which the dive's own differ by so much."""
        factor = np.eye(len(variance)) + self.information * variance
        information = np.linalg.solve(factor, self.information)
        return (information + information.T) / 2, np.asarray(np.linalg.solve(factor, self.pull), float)

    def log_likelihood(self, mean: Floats, cov: Floats) -> float:
        """Averaged over a belief in its terms."""
        apart = mean - self.prior.mean
        left = self.pull - self.information @ apart
        factor = np.eye(len(apart)) + self.information @ cov
        spread = left @ cov @ np.linalg.solve(factor, left) - np.linalg.slogdet(factor)[1]
        return float((self.pull + left) @ apart + spread) / 2
