"""Reads a recording from end to end: its sources, their clocks, the edits, and the checks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from isurus_core.doctor.checks import check_log, settle_declination
from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding, gravest_first
from isurus_core.log import Log
from isurus_core.mission import Mission, load_mission, parse_mission
from isurus_core.mission.files import parse_yaml
from isurus_core.mission.reading import Input
from isurus_core.readers import clocks, edits, from_tables, from_topics
from isurus_core.readers.bags import Bag, holds_bag, read_bag
from isurus_core.readers.build import build_log
from isurus_core.readers.clocks import Source
from isurus_core.readers.from_tables import log_folder
from isurus_core.readers.limits import MAX_DURATION_S
from isurus_core.readers.streams import KINDS, Raw, take

_CLOCK_STREAMS = ("attitude", "propeller", "velocity", "depth")  # those by which the log's clock is settled


@dataclass(frozen=True)
class Recording:
    log: Log
    mission: Mission
    mission_source: str | None  # None if there is no mission file
    bag: Bag | None
    labels: dict[str, str]  # the topic or file of each stream
    tables: dict[str, np.ndarray]  # the times of each table's rows, as recorded


def read_log(path: Path, mission_path: Path | None = None) -> tuple[Log, Mission]:
    """The bag or folder of tables at `path`, and its mission with the edits applied and the declination settled."""
    recording = examine(path, mission_path)
    errors = [finding for finding in recording.log.findings if finding.severity == "error"]
    if errors:
        more = f" (isurus doctor lists {len(errors) - 1} more)" if len(errors) > 1 else ""
        raise NoResultError(f"{path}: {errors[0].message}. {errors[0].cure}{more}")
    return recording.log, recording.mission


def examine(path: Path, mission_path: Path | None = None) -> Recording:
    """As `read_log`, but a log that cannot be smoothed is returned too, with findings that say why."""
    bag_path = _find_bag(path)
    if mission_path is None and path.is_dir():
        named = (each for each in sorted(path.iterdir()) if each.name.lower() in ("mission.yaml", "mission.yml"))
        mission_path = next(named, None)
    mission, mission_source = (load_mission(mission_path), str(mission_path)) if mission_path else (Mission(), None)
    home = mission_path.parent if mission_path else log_folder(path)
    bag, own = None, False
    if bag_path:
        bag = _read_bag(bag_path, mission, home)
        recorded = _recorded_mission(bag)
        own = recorded is not None
        if recorded is not None and mission_source is None:
            mission_source = f"the mission recorded in {path}"
            mission = parse_mission(recorded, mission_source)
            if mission.model_fields_set & {"inputs", "message_files"}:
                bag = _read_bag(bag_path, mission, home)

    findings = list(bag.findings) if bag else []
    sources = _sources(path, bag, mission, from_topics.STREAMS, findings)
    if bag is None and not sources:
        raise InputError(
            f"{path} holds neither a bag nor tables such as attitude.csv; "
            "tables with other names are given under inputs in the mission file"
        )
    labels = {name: source.label for name, source in sources.items()}
    tables = {source.label: source.time_s for source in sources.values() if "received" not in source.raw}
    _settle_clocks(sources, mission, findings)
    first_s = 0.0
    if "attitude" in sources and len(sources["attitude"].time_s):
        first_s = clocks.main_span(sources["attitude"].time_s)[0]
        mission = edits.cut_to_window(sources, mission, first_s, findings)
        span_s = clocks.main_span(sources["attitude"].time_s)
        if span_s[1] - span_s[0] > MAX_DURATION_S:
            raise InputError(
                f"{path} lasts {(span_s[1] - span_s[0]) / 86400:,.1f} days, past the limit of "
                f"{MAX_DURATION_S / 86400:.0f}; check the unit of its times, or choose a part with edits.window"
            )
        clocks.set_aside_strays(sources, span_s, findings)
    log, mission = edits.edit_log(build_log(sources, mission, own, findings), mission, first_s, findings)
    mission = settle_declination(log, mission, findings)
    findings += _unmatched_clocks(path, bag, mission)
    findings += check_log(log, mission, labels, has_mission=mission_source is not None)
    log = replace(log, findings=tuple(gravest_first(findings)))
    return Recording(log, mission, mission_source, bag, labels, tables)


def read_series(path: Path, name: str, mission: Mission, home: Path | None = None) -> Raw:
    """`time`, on the clock of the log at `path`, and every number in a topic of that log or column of a table.

    A table is sought in the log's folder. `home` is the folder of the mission file, for its `message_files`.
    """
    bag_path, sources = _find_bag(path), {}
    if (table := log_folder(path) / name).is_file():
        series = Source(table.name, from_tables.read_table(table), every_row=True)
    else:
        bag = _read_bag(bag_path, mission, home or log_folder(path), name) if bag_path else None
        filled = [channel for channel in (bag.channels if bag else ()) if len(channel)]
        found = [channel for channel in filled if from_topics.is_named(channel.topic, name)]
        if len(found) != 1:
            choice = f"; the topics are {', '.join(channel.topic for channel in found or filled)}" if filled else ""
            raise InputError(f"{path} has {'several' if found else 'no'} tables or topics named {name}{choice}")
        (channel,) = found
        # A field that is itself named `time` need not be one.
        raw = {
            f"message.{field}" if field in ("time", "received") else field: values
            for field, values in channel.columns().items()
            if values.ndim == 1 and values.dtype == float and not field.startswith("header.")
        }
        raw = take(raw | from_topics.stamps(channel, Input()), from_topics.fitting(channel, []))
        series = Source(channel.topic, raw, every_row=True)
        sources = _sources(path, bag, mission, _CLOCK_STREAMS, [])
    _settle_clocks(sources | {name: series}, mission, [])
    return series.raw


def _find_bag(path: Path) -> Path | None:
    if not path.exists():
        raise InputError(f"there is no log at {path}")
    if path.is_file():
        return path.parent if path.name == "metadata.yaml" else path
    # `isurus simulate` puts its bag in a folder of that name.
    return next((folder for folder in (path, path / "bag") if holds_bag(folder)), None)


def _read_bag(path: Path, mission: Mission, home: Path, series: str | None = None) -> Bag:
    for_streams = partial(from_topics.wanted_fields, mission.inputs, _CLOCK_STREAMS if series else from_topics.STREAMS)

    def wanted(topic: str, message_type: str) -> set[str] | None:
        fields = for_streams(topic, message_type)
        return {"*", *(fields or ())} if series and from_topics.is_named(topic, series) else fields

    return read_bag(path, wanted, [home / name for name in mission.message_files])


def _recorded_mission(bag: Bag) -> str | None:
    for channel in bag.channels:
        if from_topics.is_mission(channel.topic, channel.type) and len(channel):
            # Other people's vehicles have topics named `mission` too.
            with suppress(InputError, KeyError):
                text = str(channel.columns()["data"][0])
                if {key.lower() for key in parse_yaml(text, channel.topic)} & set(Mission.model_fields):
                    return text
    return None


def _sources(
    path: Path, bag: Bag | None, mission: Mission, streams: Sequence[str], findings: list[Finding]
) -> dict[str, Source]:
    """A table in the log's folder gives a stream that the bag does not."""
    sources = {}
    for name in streams:
        given = from_topics.given_for(mission.inputs, name)
        if not given.use:
            continue
        if name in KINDS:
            KINDS[name].check(name, given)
        channel = from_topics.choose(mission.inputs, name, bag.channels, findings) if bag else None
        if channel is not None:
            if raw := from_topics.read_stream(channel, name, given, findings):
                sources[name] = Source(channel.topic, raw)
        elif name in KINDS and (table := from_tables.find_table(path, name, given)):
            sources[name] = Source(table.name, from_tables.read_stream(table, name, given, findings))
    return sources


def _settle_clocks(sources: dict[str, Source], mission: Mission, findings: list[Finding]) -> None:
    corrected = {name for name, source in sources.items() if edits.clock_edit(mission, name, source.label)}
    clocks.fill_stamps(sources, corrected, findings)
    clocks.mend_clock(sources, findings)
    for name, source in sources.items():
        clocks.put_in_order(name, source, findings)
    edits.correct_clocks(sources, mission, findings)


def _unmatched_clocks(path: Path, bag: Bag | None, mission: Mission) -> list[Finding]:
    topics = [channel.topic for channel in bag.channels] if bag else []
    cure = f"Name `all`, a topic, a table's file, or one of {', '.join(KINDS)}."
    return [
        Finding("unknown_clock", "error", f"edits.clocks names {key}, which is not in the log", cure)
        for key in mission.edits.clocks
        if key not in ("all", *from_topics.STREAMS)
        and not any(from_topics.is_named(topic, key) for topic in topics)
        and not (log_folder(path) / key).is_file()
    ]
