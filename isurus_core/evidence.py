"""What dives say of the terms that they share, such as a beacon's place, apart from any prior on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Floats


@dataclass(frozen=True)
class Evidence:
    """The log likelihood of the named terms x is pull · x − x · information · x / 2, in true SI units.

    Evidence from different dives adds. As it holds no prior, none is counted twice.
    """

    names: tuple[str, ...]
    information: Floats
    pull: Floats

    def on(self, names: Sequence[str]) -> "Evidence":
        """The same, among these names, which must include its own."""
        at = [names.index(name) for name in self.names]
        information, pull = np.zeros((len(names), len(names))), np.zeros(len(names))
        information[np.ix_(at, at)], pull[at] = self.information, self.pull
        return Evidence(tuple(names), information, pull)
