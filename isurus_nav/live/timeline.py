"""Dead reckoning over the recent past, redone from wherever a late sample belongs."""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_nav.history import KEEP_S, InputHistory
from isurus_nav.models import reckoning
from isurus_nav.models.reckoning import Tally


class Timeline:
    """An input row and a tally for each attitude sample."""

    def __init__(self, mission: Mission) -> None:
        self.history = InputHistory(mission)
        self.rig = reckoning.rig_of(mission)
        self.times_s: list[float] = []
        self.rows: list[Floats] = []
        self.tallies: list[Tally] = []

    def rewind(self, time_s: float) -> None:
        """Drops what rests on the inputs from `time_s` on. The first tally stays: the sums begin there."""
        index = max(bisect_left(self.times_s, time_s), 1)
        del self.times_s[index:], self.rows[index:], self.tallies[index:]

    def catch_up(self, time_s: float) -> None:
        for attitude in self.history.attitudes(self.times_s[-1] if self.times_s else -math.inf, time_s):
            row = np.array(self.history.row(attitude))
            if self.rows:
                tally = self.tallies[-1].copy()
                reckoning.advance(tally, self.rows[-1], row, self.rig)
            else:
                tally = reckoning.first_tally(row, self.rig)
            self.times_s.append(attitude.time_s)
            self.rows.append(row)
            self.tallies.append(tally)

    def at(self, time_s: float) -> Tally:
        """The tally from what was measured until `time_s`, so that it does not matter when it is asked for."""
        index = max(bisect_right(self.times_s, time_s) - 1, 0)
        return reckoning.extend(self.tallies[index], self.rows[index], time_s, self.rig)

    def forget(self, now_s: float) -> None:
        count = max(bisect_right(self.times_s, now_s - KEEP_S) - 1, 0)
        del self.times_s[:count], self.rows[:count], self.tallies[:count]
        self.history.forget(now_s)
