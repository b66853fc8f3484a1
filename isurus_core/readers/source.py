"""A stream on its way from a recording to a `Log`."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.mission.schema import Mount
from isurus_core.readers.pressure import Law
from isurus_core.readers.streams import Raw, take


@dataclass
class Source:
    label: str  # its topic or file
    raw: Raw
    every_row: bool = False  # a user's own series may hold several rows for one time, even equal ones
    mount: Mount | None = None
    law: Law | None = None  # by which a pressure became its depths
    dropped: Counter[str] = field(default_factory=Counter)  # samples, by the reason

    @property
    def time_s(self) -> Floats:
        return self.raw["time"]

    def copy(self) -> "Source":
        return replace(self, raw=dict(self.raw), dropped=self.dropped.copy())

    def drop(self, rows: Bools, reason: str) -> int:
        """Returns their count."""
        if count := int(np.count_nonzero(rows)):
            self.dropped[reason] += count
            self.raw = take(self.raw, ~rows)
        return count
