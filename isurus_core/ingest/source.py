"""A stream on its way from a recording to a `Log`."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding, Severity
from isurus_core.ingest.pressure import Law
from isurus_core.messages.topics import Topic
from isurus_core.mission.schema import Mount
from isurus_core.streams.declaration import Kind, Raw, take
from isurus_core.streams.reading import any_of

# What a series of the user's own is taken for: nothing is known of it.
PLAIN = Kind(name="", about="", role="science", topic=Topic("", ""), read=any_of(), sample=None)


@dataclass
class Source:
    label: str  # its topic or file
    raw: Raw
    every_row: bool = False  # a user's own series may hold several rows for one time, even equal ones
    kind: Kind = PLAIN
    time_unit: str = ""  # as the map or the file states it
    marine: bool = True  # the axes in which it was read
    mount: Mount | None = None
    law: Law | None = None  # by which a pressure became its depths
    dropped: Counter[str] = field(default_factory=Counter)  # samples, by the reason

    @property
    def time_s(self) -> Floats:
        return self.raw["time"]

    def copy(self) -> "Source":
        return replace(self, raw=dict(self.raw), dropped=self.dropped.copy())

    def finding(self, code: str, severity: Severity, message: str, cure: str, **facts: Any) -> Finding:
        return Finding(code, severity, message, cure, stream=self.kind.name, source=self.label, **facts)

    def drop(self, rows: Bools, reason: str) -> int:
        """Returns their count."""
        if count := int(np.count_nonzero(rows)):
            self.dropped[reason] += count
            self.raw = take(self.raw, ~rows)
        return count
