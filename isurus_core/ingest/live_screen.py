"""Takes held, frozen and wild values out of samples as they arrive, be it from a driver or from the simulator."""

import math
from typing import Any

from isurus_core.ingest.frozen import FrozenWatch
from isurus_core.ingest.remote import HeldWatch
from isurus_core.ingest.spikes import SpikeWatch
from isurus_core.mission import Mission
from isurus_core.streams.declaration import Kind

_MOST_INSTRUMENTS = 100


class Screen:
    """Of one stream."""

    def __init__(self, kind: Kind, mission: Mission) -> None:
        self._kind = kind
        self._name_at = kind.index_of(kind.shared_by) if kind.shared_by else None
        # A sample that is NaN here has no value to judge.
        self._value_at = kind.index_of(kind.watched[0].columns[0]) if kind.watched and kind.place != "anywhere" else 0
        self._watches: dict[str, tuple[HeldWatch | None, list[FrozenWatch]]] = {}
        self._spikes = SpikeWatch(kind, mission)
        self._arrival_s = -math.inf
        self._stamp_s = -math.inf

    def judge(self, sample: Any, now_s: float) -> tuple[Any, str]:
        """The sample, without its values if they are not believed; and why not, or ""."""
        if sample[self._value_at] != sample[self._value_at]:
            return sample, ""
        name = sample[self._name_at] if self._name_at else ""
        held, frozen = self._watches.get(name) or self._watch(name)
        if held and held.is_held(sample):
            return self._kind.blanked(sample), "held"
        # Messages that waited in a queue arrive together, and some stamps never change.
        step_s = max(now_s - self._arrival_s, sample[0] - self._stamp_s)
        self._arrival_s = now_s
        self._stamp_s = sample[0]
        is_frozen = False
        for watch in frozen:
            is_frozen |= watch.is_frozen(now_s, sample)
        if is_frozen:
            return self._kind.blanked(sample), "frozen"
        return (self._kind.blanked(sample), "spike") if self._spikes.is_wild(step_s, sample) else (sample, "")

    def _watch(self, name: str) -> tuple[HeldWatch | None, list[FrozenWatch]]:
        kind = self._kind
        watches = HeldWatch(kind) if kind.held else None, [FrozenWatch(kind, watched) for watched in kind.watched]
        if len(self._watches) < _MOST_INSTRUMENTS:
            self._watches[name] = watches
        return watches
