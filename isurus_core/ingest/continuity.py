"""Tells a step forward of the clock from a gap in the recording, by whether the vehicle moved meanwhile."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.bags.steps import Step
from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Raw

_SAMPLES = 5  # on each side, at the least
_SPAN_S = 3.0  # over which more are taken, if there are more
_REACH_S = 60.0
WATCHED = [name for name, kind in STREAMS.items() if kind.continuous]


class Series(NamedTuple):
    received_s: Floats
    values: Floats
    least: float  # a smaller miss is noise, however smooth the series
    of_place: bool  # or else it comes round again in any dive, as a heading does


def series_of(streams: Mapping[str, Raw], live: Raw | None) -> Iterator[Series]:
    """`live` holds what our navigation node published, which keeps its own time through a step."""
    for stream in WATCHED:
        kind = STREAMS[stream]
        columns = kind.continuous
        raw = streams.get(stream, {})
        for name in columns.keys() & raw.keys():
            for own in kind.instruments(raw):
                rows = own & np.isfinite(raw[name])
                values = np.unwrap(raw[name][rows]) if kind.orients else raw[name][rows]
                least = columns[name] or 2e-3 * float(np.median(np.abs(values)) if len(values) else 0.0)
                yield Series(raw["received"][rows], values, least, not kind.steady)
    if live is None:
        return
    for name in "position.x", "position.y":
        rows = np.isfinite(live[name])
        yield Series(live["received"][rows], live[name][rows], 0.1, True)


def _line(since_s: Floats, values: Floats) -> tuple[float, float, float] | None:
    """Of the samples nearest to 0, in spite of a wild one: the value there, its rate, and how far that may be off."""
    order = np.argsort(np.abs(since_s))
    count = max(_SAMPLES, int(np.sum(np.abs(since_s) < _SPAN_S)))
    rows = order[: count : max(count // 30, 1)]
    since_s = since_s[rows]
    values = values[rows]
    if len(rows) < _SAMPLES or np.abs(since_s).max() > _REACH_S or not np.ptp(since_s):
        return None
    first, second = np.nonzero(since_s[:, None] < since_s)
    rate = float(np.median((values[second] - values[first]) / (since_s[second] - since_s[first])))
    value = float(np.median(values - rate * since_s))
    return value, rate, float(np.sort(np.abs(values - value - rate * since_s))[-2])


def _testimony(series: Series, step: Step) -> Literal["stopped", "same place", "leapt", "cannot tell"]:
    since_s = series.received_s - step.at_s
    later = since_s > step.size_s / 2
    before = _line(since_s[~later], series.values[~later])
    after = _line(since_s[later] - step.size_s, series.values[later])
    if before is None or after is None:
        return "cannot tell"
    values, rates, scatters = zip(before, after, strict=True)
    usual_s = float(np.median(np.diff(series.received_s)))
    # In a turn the two lines are chords of a curve, and meet less well.
    doubt = series.least + 2 * sum(scatters) + abs(rates[1] - rates[0]) * max(2 * usual_s, 1.0)
    miss = abs(values[1] - values[0])
    if miss > 3 * doubt:
        return "leapt"
    least_moved = min(np.abs(rates)) * step.size_s * (rates[0] * rates[1] > 0)
    moving = min(np.abs(rates)) * max(_SAMPLES * usual_s, _SPAN_S) > 3 * max(scatters) + series.least
    if not series.of_place:
        return "cannot tell"
    return "stopped" if moving and miss < doubt < least_moved / 3 else "same place"


def no_time_passed(step: Step, every: list[Series]) -> bool:
    """Two measures of the place are unchanged across the silence, though one was changing steadily; and none leapt."""
    said = [_testimony(series, step) for series in every]
    return "stopped" in said and "leapt" not in said and said.count("stopped") + said.count("same place") >= 2
