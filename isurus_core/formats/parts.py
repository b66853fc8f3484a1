"""The many files of one deployment, joined into series that are in order and hold each instant once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.formats.times import show_time

_CYCLE_S = 5.0  # of a glider's computer
Columns = dict[str, Floats]  # "time", and a value for each instant under every other name


@dataclass
class Part:
    """What one file holds."""

    path: Path
    deployment: str = ""  # as far as the file tells: the vehicle, and the number of its mission
    series: dict[str, Columns] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)  # of the series that are one sensor's
    damage: str = ""  # what was lost of it, as in "is cut short"

    def add(self, name: str, time_s: Floats, **values: Floats) -> None:
        """The rows that have a time and some value."""
        kept = np.isfinite(time_s) & np.any([np.isfinite(each) for each in values.values()], axis=0)
        if kept.any():
            self.series[name] = _sharing_times(rows_of({"time": time_s} | values, kept), self.series)

    def add_sensor(self, name: str, time_s: Floats, values: Floats, unit: str = "") -> None:
        self.add(name, time_s, value=values)
        self.units[name] = unit

    @property
    def span_s(self) -> tuple[float, float]:
        time_s = np.concatenate([columns["time"] for columns in self.series.values()])
        return float(time_s.min()), float(time_s.max())


def rows_of(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def _sharing_times(columns: Columns, others: dict[str, Columns]) -> Columns:
    """An instrument's sensors have the same instants, which would otherwise take half of the memory."""
    same = (each["time"] for each in others.values() if np.array_equal(each["time"], columns["time"]))
    return columns | {"time": next(same, columns["time"])}


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def one_deployment(parts: list[Part], longest_pause_s: float, whole: str, findings: list[Finding]) -> list[Part]:
    """That with the most time on record. Another has another vehicle or number, or comes after a longer pause."""
    spans_s = {id(part): part.span_s for part in parts}
    groups: list[list[Part]] = []
    last_s = -np.inf
    for part in sorted(parts, key=lambda part: (part.deployment, spans_s[id(part)])):
        start_s, end_s = spans_s[id(part)]
        if not groups or part.deployment != groups[-1][0].deployment or start_s - last_s > longest_pause_s:
            groups.append([])
            last_s = end_s
        groups[-1].append(part)
        last_s = max(last_s, end_s)

    def recorded_s(group: list[Part]) -> float:
        return sum(np.ptp(spans_s[id(part)]) for part in group)

    def described(group: list[Part]) -> str:
        return f"{group[0].deployment} from {show_time(spans_s[id(group[0])][0])}".strip()

    chosen, *others = sorted(groups, key=recorded_s, reverse=True)
    if others:
        message = (
            f"the folder also holds files of another {whole} ({listed([described(each) for each in others], 3)}), "
            f"which are left out: {listed([part.path.name for group in others for part in group])}. "
            f"The longest is read, {described(chosen)}"
        )
        cure = f"Give each {whole} a folder of its own."
        findings.append(Finding("other_deployment", "warning", message, cure, size=sum(map(len, others))))
    return chosen


def joined(parts: Iterable[Part]) -> dict[str, Columns]:
    """Files overlap by design, so an instant that several hold counts once. The parts are emptied."""
    pieces: dict[str, list[Columns]] = defaultdict(list)
    for part in parts:
        while part.series:
            name, columns = part.series.popitem()
            pieces[name].append(columns)
    series: dict[str, Columns] = {}
    for name in sorted(pieces):
        series[name] = _sharing_times(_in_order(pieces.pop(name)), series)
    return series


def _in_order(pieces: list[Columns]) -> Columns:
    titles = dict.fromkeys(title for piece in pieces for title in piece)
    whole = {
        title: np.concatenate(
            [piece[title] if title in piece else np.full(len(piece["time"]), np.nan) for piece in pieces]
        )
        for title in titles
    }
    if (np.diff(whole["time"]) > 0).all():
        return whole
    return rows_of(whole, np.unique(whole["time"], return_index=True)[1])


def nearest(time_s: Floats, known_s: Floats, values: Floats) -> Floats:
    """The value that was logged nearest to each time."""
    return values[np.searchsorted((known_s[1:] + known_s[:-1]) / 2, time_s)]


def together(sensors: dict[str, Columns]) -> Columns:
    """The instants of the first sensor at which the others were logged too, in that cycle or the next."""
    time_s = next(iter(sensors.values()))["time"]
    apart_s = [np.abs(nearest(time_s, each["time"], each["time"]) - time_s) for each in sensors.values()]
    time_s = time_s[np.max(apart_s, axis=0) <= _CYCLE_S]
    return {"time": time_s} | {name: nearest(time_s, each["time"], each["value"]) for name, each in sensors.items()}
