"""Lengthens the steps by which the noise levels are learnt.

Each plain step assumes that its level alone explains what the fit needs of it. Where it does not, the level creeps
towards its place over tens of rounds. The change of the step from one round to the next shows how far off that is.
"""

import numpy as np

from isurus_core.arrays import Floats

MOST_GAIN = 6.0
MOST_GROWTH = 1.6  # of a gain, in a round
LONGEST_LOG_STEP = 0.7


class Pace:
    def __init__(self, count: int) -> None:
        self._plain = np.zeros(count)
        self._taken = np.zeros(count)
        self._gain = np.ones(count)

    def lengthened(self, plain: Floats) -> Floats:
        """The step to take in the logarithms, by the secant method for each level."""
        slope = np.divide(self._plain - plain, self._taken, out=np.ones(len(plain)), where=self._taken != 0)
        self._gain = np.clip(1 / np.maximum(slope, 1 / MOST_GAIN), 1.0, MOST_GROWTH * self._gain)
        longest = np.maximum(np.abs(plain), LONGEST_LOG_STEP)
        self._plain = plain
        self._taken = np.clip(self._gain * plain, -longest, longest)
        return self._taken
