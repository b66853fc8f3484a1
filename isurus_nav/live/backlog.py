"""The recent measurements and the filter's past among them, so that a late one is applied at its own time."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from isurus_core.pings import Ping
from isurus_nav.history import MAX_LATE_S
from isurus_nav.kernel import Records
from isurus_nav.live.filter import BankFilter, Snapshot

MAX_WAITING = 2000
_SPARSE_EVERY = 16  # measurements from one snapshot to the next, where nothing has come late


@dataclass(order=True)
class Waiting:
    time_s: float
    source: int = -1
    value: tuple[float, ...] = ()
    measured: Records = field(default=None, compare=False)
    ping: Ping | None = field(default=None, compare=False)  # until it has had its verdict


@dataclass(eq=False)
class _Gap:
    """In place of a snapshot, which copies megabytes. A rewind to here starts from the last one before."""

    behind: int  # measurements since that one


def _behind(kept: Snapshot | _Gap) -> int:
    return kept.behind if isinstance(kept, _Gap) else 0


class Backlog:
    def __init__(self, live: BankFilter) -> None:
        self._filter = live
        self.waiting: list[Waiting] = []
        # Before the first measurement, and after each one that is applied. The first is never a gap.
        self._after: list[Snapshot | _Gap] = []
        self._applied: Snapshot | _Gap | None = None  # the one that the filter stands at
        self._has_rewound = False

    @property
    def has_begun(self) -> bool:
        return bool(self._after)

    def since(self, time_s: float) -> list[Waiting]:
        return self.waiting[self._index(time_s) :]

    def _index(self, time_s: float) -> int:
        return bisect_left(self.waiting, Waiting(time_s))

    def insert(self, measured: Records, ping: Ping | None = None) -> bool:
        """False if there is such a measurement already."""
        value = tuple(measured["values"][0, :2].tolist())
        new = Waiting(measured["time_s"].item(), measured["source"].item(), value, measured, ping)
        index = bisect_left(self.waiting, new)
        if new in self.waiting[index : index + 1]:
            return False
        self.waiting.insert(index, new)
        del self._after[index + 1 :], self.waiting[MAX_WAITING:]  # a clock that runs ahead must not fill the memory
        return True

    def withdraw(self, source: int, time_s: float) -> None:
        """Takes back a source's measurements from that time on."""
        self.redo(time_s)
        self.waiting[self._index(time_s) :] = [one for one in self.since(time_s) if one.source != source]

    def redo(self, time_s: float) -> None:
        del self._after[self._index(time_s) + 1 :]

    def due(self, time_s: float, were_held: bool = False) -> Iterator[Waiting]:
        """Each is to be applied before the next is asked for. Those that `were_held` are no sign of a slow network."""
        if not self._after:
            self._note_snapshot()
        if self._applied is not self._after[-1]:
            while isinstance(last := self._after[-1], _Gap):
                self._after.pop()
            self._applied = last
            self._has_rewound = not were_held
            self._filter.restore(last)
        while len(self._after) <= len(self.waiting) and (one := self.waiting[len(self._after) - 1]).time_s <= time_s:
            yield one
            self._note_snapshot()

    def _note_snapshot(self) -> None:
        behind = _behind(self._after[-1]) + 1 if self._after else _SPARSE_EVERY
        self._applied = self._filter.snapshot() if self._has_rewound or behind >= _SPARSE_EVERY else _Gap(behind)
        self._after.append(self._applied)

    def forget(self, time_s: float, held_from_s: float) -> list[Waiting]:
        """Drops, and returns, those before which nothing can now come."""
        late = self._index(time_s - MAX_LATE_S)
        old = min(late, max(self._index(held_from_s), len(self.waiting) - MAX_WAITING // 2))
        if self._after:
            last = len(self._after) - 1
            self._thin(min(old, last), min(late, last))
            old = min(old, last)
            old -= _behind(self._after[old])
        dropped = self.waiting[:old]
        del self.waiting[:old], self._after[:old]
        return dropped

    def _thin(self, first: int, end: int) -> None:
        """Keeps few snapshots of the time to which only held soundings can go back."""
        for index in range(first + 1, len(self._after) if end > first else 0):
            behind = _behind(self._after[index - 1]) + 1
            if isinstance(kept := self._after[index], _Gap):
                kept.behind = behind
            elif behind < _SPARSE_EVERY and index < end - _SPARSE_EVERY:
                self._after[index] = _Gap(behind)
