"""Puts what the formats carry besides the streams on the log's clock."""

from dataclasses import replace

import numpy as np

from isurus_core.ingest import edits
from isurus_core.ingest.opening import Opened
from isurus_core.ingest.source import Source
from isurus_core.log import Log
from isurus_core.mission.edits import Window
from isurus_core.streams.declaration import Stream

_MARGIN_S = 3600.0


def carried_by(opened: Opened, sources: dict[str, Source]) -> dict[str, Stream]:
    """With the mission's corrections of the clocks, which `sources` have yet to get."""
    streams = {name: stream for each in opened.formats for name, stream in each.carried().items()}
    first = {name: source.copy() for name, source in list(sources.items())[:1]}  # from which a drift counts
    clocks = {name: Source(name, {"time": stream.time_s}) for name, stream in streams.items()}
    edits.correct_clocks(first | clocks, opened.mission, [])
    return {name: replace(stream, time_s=clocks[name].time_s) for name, stream in streams.items()}


def with_carried(log: Log, streams: dict[str, Stream], sources: dict[str, Source], window: Window) -> Log:
    """As far as the log's other streams reach."""
    ends_s = [end_s for source in sources.values() for end_s in (*source.time_s[:1], *source.time_s[-1:])]
    margin_s = _MARGIN_S if window == Window() else 0.0
    payload = dict(log.payload)
    elapsed_s = {}  # an instrument's channels share one array of times
    for name, stream in streams.items() if ends_s else ():
        if id(stream.time_s) not in elapsed_s:
            elapsed_s[id(stream.time_s)] = np.round(stream.time_s - log.start_s, 6)
        stream = replace(stream, time_s=elapsed_s[id(stream.time_s)])
        first, last = np.searchsorted(stream.time_s, [min(ends_s) - margin_s - 1e-6, max(ends_s) + margin_s + 1e-6])
        if last > first:
            payload[name] = stream.take(slice(first, last))
    return replace(log, payload=payload)
