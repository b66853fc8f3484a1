"""Parts of a log, on its clock, for those who need no whole dive."""

from collections.abc import Sequence
from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats import formats_of
from isurus_core.formats.format import log_folder
from isurus_core.ingest import (
    choosing,
    from_topics,
)
from isurus_core.ingest.gather import mend_steps_forward, settle_clocks, sources_of
from isurus_core.ingest.opening import Opened
from isurus_core.ingest.source import Source
from isurus_core.mission import Mission
from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Raw


def read_series(path: Path, name: str, mission: Mission, home: Path | None = None) -> Raw:
    """`time`, on the clock of the log at `path`, and every single number and text of one of its topics.

    `home` is the folder of the mission file, for its `message_files`.
    """
    steady = [stream for stream, kind in STREAMS.items() if kind.steady]
    opened = Opened(path, formats_of(path), mission, home or log_folder(path)).with_topics(steady, name)
    mend_steps_forward(opened)
    filled = [channel for channel in (opened.bag.channels if opened.bag else ()) if len(channel)]
    found = [channel for channel in filled if choosing.is_named(channel.topic, name)]
    if len({channel.topic for channel in found}) != 1:
        choice = f"; the topics are {', '.join(channel.topic for channel in found or filled)}" if filled else ""
        raise InputError(f"{path} has {'several' if found else 'no'} tables or topics named {name}{choice}")
    series = Source(found[0].topic, from_topics.joined([from_topics.values_of(each) for each in found]), every_row=True)
    settle_clocks(sources_of(opened, steady, []) | {name: series}, mission, [])
    return series.raw


def read_sources(path: Path, mission: Mission, streams: Sequence[str], home: Path) -> dict[str, Source]:
    """Some streams of a log, on one clock and in order."""
    findings: list[Finding] = []
    sources = sources_of(Opened(path, formats_of(path), mission, home).with_topics(), streams, findings)
    settle_clocks(sources, mission, findings)
    if error := next((finding for finding in findings if finding.severity == "error"), None):
        raise InputError(f"{path}: {error.in_full}")
    return sources
