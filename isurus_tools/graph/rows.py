"""A graph's nodes, and what becomes of the others when one ends."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

Parameters = Mapping[str, str | bool | int | float]

VIEWER = "rviz"
RESPAWN_DELAY_S = 1.0


@dataclass(frozen=True)
class NodeRow:
    package: str
    executable: str
    name: str
    parameters: Parameters = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    ends_graph: bool = True  # when it ends, the others are stopped
    respawn: bool = False
    lingers: bool = False  # it outlasts that end, for as long as RViz is open
    afterwards: bool = False  # it starts only then
    awaits: str = ""  # a file that must exist before it starts
    files: Mapping[str, str] = field(default_factory=dict)  # texts by path, written before it starts
    farewell: str = ""  # said at the very end, if this node ended well

    def write_files(self) -> None:
        for name, text in self.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")


class Argument(NamedTuple):
    name: str
    default: str | None  # None if it must be given
    description: str


class Lifecycle:
    """The launcher tells it of each exit, and asks it what to start, stop and say. It concerns this graph alone."""

    def __init__(self, rows: Iterable[NodeRow]) -> None:
        self._rows = {row.name: row for row in rows}
        self._unstarted = dict(self._rows)
        self._alive: set[str] = set()
        self._told: set[str] = set()
        self._farewells: list[str] = []
        self._closing: set[str] = set()  # told to stop, and with a farewell that is still to come
        self.ended = False
        self.failed = ""  # the node that did

    @property
    def is_awaiting(self) -> bool:
        return not self.ended and any(row.awaits for row in self._unstarted.values())

    @property
    def is_over(self) -> bool:
        return self.ended and not self._is_watched

    def exited(self, name: str, status: int) -> None:
        row = self._rows[name]
        self._closing.discard(name)
        if not row.respawn:
            self._alive.discard(name)
        if row.ends_graph and status and name not in self._told:
            self.failed = self.failed or name
        if row.farewell and not status and row.farewell not in self._farewells:
            self._farewells.append(row.farewell)
        self.ended |= row.ends_graph

    def to_start(self) -> list[NodeRow]:
        if self.ended:
            due = [row for row in self._unstarted.values() if row.afterwards and self._is_quiet and self._is_watched]
        else:
            due = [row for row in self._unstarted.values() if not row.afterwards and Path(row.awaits).exists()]
        for row in due:
            row.write_files()
            self._alive.add(self._unstarted.pop(row.name).name)
        return due

    def to_stop(self) -> list[str]:
        spared = {name for name, row in self._rows.items() if not self.ended or (row.lingers and self._is_watched)}
        due = self._alive - self._told - spared
        self._told |= due
        self._closing |= {name for name in due if self._rows[name].farewell}
        return sorted(due)

    def to_say(self) -> list[str]:
        if self.failed or not self._is_quiet:
            return []
        due, self._farewells = self._farewells, []
        return due

    @property
    def _is_watched(self) -> bool:
        return VIEWER in self._alive and self._rows[VIEWER].lingers and not self.failed

    @property
    def _is_quiet(self) -> bool:
        return not self._closing and all(self._rows[name].lingers or self._rows[name].respawn for name in self._alive)
