"""Reads a recording from end to end: its sources, their clocks, the edits, and the checks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.doctor.checks import check_log, settle_declination
from isurus_core.doctor.depth import WRONG_DEPTH
from isurus_core.doctor.dry import out_of_water
from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding, gravest_first
from isurus_core.log import Log
from isurus_core.messages.topics import NAV_STATE
from isurus_core.mission import Mission, load_mission, parse_mission
from isurus_core.mission.files import parse_yaml
from isurus_core.mission.reading import Input, Window
from isurus_core.readers import (
    calibrated,
    choosing,
    clocks,
    continuity,
    depths,
    edits,
    from_tables,
    from_topics,
    own_bags,
    readings,
    stamps,
    surface,
)
from isurus_core.readers.bags import Bag, Channel, holds_bag, read_bag, steps
from isurus_core.readers.build import build_log
from isurus_core.readers.folder import unread_files
from isurus_core.readers.from_tables import log_folder
from isurus_core.readers.limits import MAX_DURATION_S, MAX_PAUSE_S
from isurus_core.readers.mounts import with_mounts
from isurus_core.readers.source import Source
from isurus_core.readers.streams import FURTHER, KINDS, ONLY_LIVE, Raw, take
from isurus_core.readers.table import MissingColumnError
from isurus_core.readers.times import show_time
from isurus_core.readers.transforms import LINK_PATHS, FrameTree, is_moving_tf

_CLOCK_STREAMS = ("attitude", "propeller", "velocity", "depth")  # those by which the log's clock is settled
_STREAMS = [name for name in choosing.STREAMS if name not in ONLY_LIVE]


@dataclass(frozen=True)
class Recording:
    log: Log
    mission: Mission
    mission_source: str | None  # None if there is no mission file
    bag: Bag | None
    labels: dict[str, str]  # the topic or file of each stream
    tables: dict[str, np.ndarray]  # the times of each table's rows, as recorded
    skipped: list[str]  # the checks that this log does not allow, each with why


@dataclass(frozen=True)
class _Opened:
    path: Path
    bag: Bag | None
    mission: Mission
    mission_source: str | None = None
    own: bool = False  # our logger recorded it
    # For each stream, the topics or tables that were found to be something else.
    passed_over: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    simulated_density: float | None = None  # by which our simulator made the pressures, whatever its ocean held
    notes: tuple[Finding, ...] = ()


def read_log(path: Path, mission_path: Path | None = None, also_read: Iterable[Path] = ()) -> tuple[Log, Mission]:
    """The bag or folder of tables at `path`, and its mission with the edits applied and the declination settled.

    `also_read` are files that the caller reads itself, of which no finding need say that they were passed over.
    """
    recording = examine(path, mission_path, also_read)
    errors = [finding for finding in recording.log.findings if finding.severity == "error"]
    if errors:
        more = f" (isurus doctor lists {len(errors) - 1} more)" if len(errors) > 1 else ""
        stop = "" if errors[0].message.endswith("?") else "."
        raise NoResultError(f"{path}: {errors[0].message}{stop} {errors[0].cure}{more}")
    return recording.log, recording.mission


def examine(path: Path, mission_path: Path | None = None, also_read: Iterable[Path] = ()) -> Recording:
    """As `read_log`, but a log that cannot be smoothed is returned too, with findings that say why."""
    mission_path = mission_path or _mission_in(path)
    opened = _open(path, mission_path)
    if opened.mission.calibrated_on:
        opened = replace(opened, mission=_for_this_dive(opened))
    home = mission_path.parent if mission_path else log_folder(path)
    _mend_steps_forward(opened, home)
    read = [
        *also_read,
        *([mission_path] if mission_path else []),
        *(home / each for each in opened.mission.message_files),
    ]
    recording, given = _assemble(opened, read), opened.mission.inputs.depth
    if (dive := calibrated.taught_by(recording.log, opened.mission)) is not None:
        opened = replace(
            opened, mission=calibrated.as_before(opened.mission, dive), notes=(calibrated.OWN_CALIBRATION,)
        )
        recording = _assemble(opened, read)
    refused, unused = list[Finding](), 0
    # A depth that the rest of the log contradicts gives way to the next likeliest, unless the user asked for it.
    while not (given.topic or given.file or given.fields):
        wrong = [finding for finding in recording.log.findings if finding.code == WRONG_DEPTH]
        if not wrong or any(
            finding.code == "pressure_unit" and finding.severity == "error" for finding in recording.log.findings
        ):
            break
        refused += wrong
        unused += len(recording.log.depth)
        opened.passed_over["depth"].add(recording.labels["depth"])
        read.append(log_folder(path) / recording.labels["depth"].lstrip("/"))
        recording = _assemble(opened, read)
    if refused:
        instead = recording.labels.get("depth")
        outcome = (
            f"; {instead} is used instead"
            if instead
            else "; unless inputs.depth names it, it is not used, and the depth is taken to be 0"
        )
        refused = [replace(each, message=each.message + outcome, undermines=not instead) for each in refused]
        others = [finding for finding in recording.log.findings if finding.code != "no_depth"]
        findings = tuple(gravest_first([*refused, *others]))
        dropped = {**recording.log.dropped, "depth": {**recording.log.dropped.get("depth", {}), WRONG_DEPTH: unused}}
        recording = replace(recording, log=replace(recording.log, findings=findings, dropped=dropped))
    return recording


def read_series(path: Path, name: str, mission: Mission, home: Path | None = None) -> Raw:
    """`time`, on the clock of the log at `path`, and every number in a topic of that log or column of a table.

    A table is sought in the log's folder. `home` is the folder of the mission file, for its `message_files`.
    """
    bag_path, sources = _find_bag(path), {}
    if (table := log_folder(path) / name).is_file():
        series = Source(table.name, from_tables.read_table(table), every_row=True)
    else:
        bag = _read_bag(bag_path, mission, home or log_folder(path), name, _CLOCK_STREAMS) if bag_path else None
        _mend_steps_forward(_Opened(path, bag, mission), home or log_folder(path))
        filled = [channel for channel in (bag.channels if bag else ()) if len(channel)]
        found = [channel for channel in filled if choosing.is_named(channel.topic, name)]
        if len({channel.topic for channel in found}) != 1:
            choice = f"; the topics are {', '.join(channel.topic for channel in found or filled)}" if filled else ""
            raise InputError(f"{path} has {'several' if found else 'no'} tables or topics named {name}{choice}")
        series = Source(found[0].topic, from_topics.joined([_numbers(channel) for channel in found]), every_row=True)
        sources = _sources(_Opened(path, bag, mission), _CLOCK_STREAMS, [])
    _settle_clocks(sources | {name: series}, mission, [])
    return series.raw


def read_sources(path: Path, mission: Mission, streams: Sequence[str], home: Path) -> dict[str, Source]:
    """Some streams of a log, on one clock and in order, for a tool that needs no whole dive."""
    bag_path, findings = _find_bag(path), list[Finding]()
    sources = _sources(
        _Opened(path, _read_bag(bag_path, mission, home) if bag_path else None, mission), streams, findings
    )
    if error := next((finding for finding in findings if finding.severity == "error"), None):
        raise InputError(f"{path}: {error.message}. {error.cure}")
    _settle_clocks(sources, mission, findings)
    return sources


def _numbers(channel: Channel) -> Raw:
    columns = channel.columns()
    # A field that is itself named `time` need not be one.
    raw = {
        f"message.{name}" if name in ("time", "received") else name: values
        for name, values in columns.items()
        if values.ndim == 1 and values.dtype == float and not name.startswith("header.")
    }
    raw["received"] = channel.received_s
    if "header.stamp.nanosec" in columns:
        raw["time"] = columns["header.stamp.sec"] + columns["header.stamp.nanosec"] / 1e9
    sound = from_topics.fitting(channel, [])
    raw = take(raw, sound)
    return raw | {"time": channel.mended(raw["time"], sound)} if "time" in raw else raw


def _mission_in(path: Path) -> Path | None:
    files = sorted(path.iterdir()) if path.is_dir() else []
    return next((each for each in files if each.name.lower() in ("mission.yaml", "mission.yml")), None)


def _for_this_dive(opened: _Opened) -> Mission:
    """A calibrated mission holds nothing of any one dive, so that comes from the log's own missions."""
    mission = opened.mission
    if beside := _mission_in(opened.path):
        mission = calibrated.for_this_dive(mission, load_mission(beside))
    if opened.bag and (recorded := own_bags.recorded_mission(opened.bag)):
        mission = calibrated.for_this_dive(mission, parse_mission(recorded, f"the mission recorded in {opened.path}"))
    return mission


def _open(path: Path, mission_path: Path | None) -> _Opened:
    bag_path = _find_bag(path)
    mission, source = (load_mission(mission_path), str(mission_path)) if mission_path else (Mission(), None)
    if bag_path is None:
        return _Opened(path, None, mission, source)
    home = mission_path.parent if mission_path else log_folder(path)
    bag = _read_bag(bag_path, mission, home)
    recorded = own_bags.recorded_mission(bag)
    if recorded is None:
        return _Opened(path, bag, mission, source)
    read_with = mission
    if source is None:
        source = f"the mission recorded in {path}"
        mission = parse_mission(recorded, source)
    keys = parse_yaml(recorded, source)
    mission = own_bags.as_our_logger_kept_it(mission, keys, bag.channels, home, log_folder(path))
    if (mission.inputs, mission.message_files) != (read_with.inputs, read_with.message_files):
        bag = _read_bag(bag_path, mission, home)
    passed_over = defaultdict(set, own_bags.not_heard(mission, keys, bag.channels))
    density = keys.get("water_density", Mission().water_density) if own_bags.is_simulated(bag.channels) else None
    return _Opened(path, bag, mission, source, True, passed_over, density)


def _assemble(opened: _Opened, also_read: list[Path]) -> Recording:
    path, bag, mission = opened.path, opened.bag, opened.mission
    findings = [*opened.notes, *(bag.findings if bag else ())]
    sources = _sources(opened, _STREAMS, findings)
    if bag is None and not sources and not opened.passed_over["depth"]:
        held = ", ".join(sorted(each.name for each in path.iterdir())[:20]) or "nothing"
        raise InputError(
            f"{path} holds neither a bag nor tables such as attitude.csv, but {held}; "
            "tables with other names are given under inputs in the mission file"
        )
    labels = {name: source.label for name, source in sources.items()}
    tables = {source.label: source.time_s for source in sources.values() if "received" not in source.raw}
    refused = [log_folder(path) / each.message.split()[0] for each in findings if each.code == "unreadable_table"]
    findings += unread_files(path, mission, labels, [*also_read, *refused], bag is not None, opened.own)
    mission = with_mounts(mission, {name: source.mount for name, source in sources.items() if source.mount})
    _settle_clocks(sources, mission, findings)
    uncut = {name: source.copy() for name, source in sources.items()} if mission.edits.window != Window() else {}
    first_s = 0.0
    if "attitude" in sources and len(sources["attitude"].time_s):
        first_s = clocks.recorded_span(sources)[0]
        mission = edits.cut_to_window(sources, mission, first_s, findings)
        span_s = clocks.recorded_span(sources)
        _check_length(path, sources["attitude"].time_s, span_s)
        clocks.set_aside_strays(sources, span_s, findings)
    log = _with_true_depths(build_log(sources, mission, opened.own, findings), sources, uncut, opened, findings)
    log, mission = edits.edit_log(log, mission, first_s, findings)
    mission = settle_declination(log, mission, findings)
    log = replace(log, out_of_water_s=out_of_water(log, mission, findings))
    findings += _unmatched_clocks(path, bag, mission)
    skipped: list[str] = []
    # A stream whose topic has an error needs no second finding, whose cure would be to name that topic.
    told = {
        "no_track" if name == "beacons" else f"no_{name}"
        for name in ("attitude", "depth", "ranges", "beacons")
        for each in findings
        if each.severity == "error" and f"inputs.{name}" in each.cure
    }
    checked = check_log(log, mission, labels, opened.mission_source is not None, skipped)
    findings += [finding for finding in checked if finding.code not in told]
    if len(log.beacons) and len(log.attitude):
        first_s, last_s = log.attitude.time_s[[0, -1]]
        during = np.abs(log.beacons.time_s - (first_s + last_s) / 2) <= (last_s - first_s) / 2 + edits.TRACK_MARGIN_S
        sources["beacons"].drop(~during, "outside_the_dive")
        log = replace(log, beacons=log.beacons.take(during))
    dropped = {name: dict(+source.dropped) for name, source in sources.items() if source.dropped.total()}
    log = replace(log, findings=tuple(gravest_first(findings)), dropped=dropped)
    return Recording(log, mission, opened.mission_source, bag, labels, tables, skipped)


def _with_true_depths(
    log: Log, sources: dict[str, Source], uncut: dict[str, Source], opened: _Opened, findings: list[Finding]
) -> Log:
    """`uncut` are the sources as they were before a window, which may have cut off the surface."""
    cell, mission = sources.get("depth"), opened.mission
    if not (cell and cell.law and len(log.depth)):
        return log
    if mission.surface_pressure is None:
        zero = surface.find_zero(log, cell.law, mission, opened.own, cell.label)
        if zero.other_pa is not None and uncut:
            whole = build_log(uncut, mission, opened.own, [])
            zero = surface.zero_of_the_whole(whole, uncut["depth"].law or cell.law, mission, opened.own, cell.label)
        log = depths.with_zero(log, cell.law, zero, findings)
    if mission.water_density == opened.simulated_density:
        return log
    return depths.with_density(log, cell.law, mission, findings)


def _check_length(path: Path, time_s: Floats, span_s: tuple[float, float]) -> None:
    time_s = time_s[(time_s >= span_s[0]) & (time_s <= span_s[1])]
    if len(paused := np.flatnonzero(np.diff(time_s) > MAX_PAUSE_S)):
        before_s, after_s = time_s[paused[0] : paused[0] + 2]
        raise InputError(
            f"{path} pauses for over a day, from {show_time(before_s)} to {show_time(after_s)}, so it holds several "
            "dives, or its clock was set; choose a part with edits.window"
        )
    if span_s[1] - span_s[0] > MAX_DURATION_S:
        raise InputError(
            f"{path} lasts {(span_s[1] - span_s[0]) / 86400:,.1f} days, past the limit of "
            f"{MAX_DURATION_S / 86400:.0f}; check the unit of its times, or choose a part with edits.window"
        )


def _find_bag(path: Path) -> Path | None:
    if not path.exists():
        raise InputError(f"there is no log at {path}")
    if path.is_file():
        return path.parent if path.name == "metadata.yaml" else path
    # `isurus simulate` puts its bag in a folder of that name.
    return next((folder for folder in (path, path / "bag") if holds_bag(folder)), None)


def _mend_steps_forward(opened: _Opened, home: Path) -> None:
    """The bag is read once more for this, but only if all its topics fall silent together."""
    bag_path = _find_bag(opened.path)
    if not (opened.bag and bag_path and (silences := steps.silences(opened.bag.channels))):
        return
    witnesses = _read_bag(bag_path, opened.mission, home, NAV_STATE.name, continuity.WATCHED)
    sources = _sources(replace(opened, bag=witnesses), list(continuity.WATCHED), [])
    live = next((each for each in witnesses.channels if each.type == NAV_STATE.type and each.layout), None)
    streams = {name: source.raw for name, source in sources.items() if "received" in source.raw}
    series = list(continuity.series_of(streams, _numbers(live) if live else None))
    found = [silence for silence in silences if continuity.no_time_passed(silence, series)]
    opened.bag.findings.extend(steps.mend_steps_forward(opened.bag.channels, found))


def _read_bag(
    path: Path, mission: Mission, home: Path, series: str | None = None, streams: Iterable[str] = _STREAMS
) -> Bag:
    for_streams = partial(from_topics.wanted_fields, mission.inputs, list(streams))

    def wanted(topic: str, message_type: str) -> set[str] | None:
        fields = for_streams(topic, message_type)
        return {"*", *(fields or ())} if series and choosing.is_named(topic, series) else fields

    bag = read_bag(path, wanted, [home / name for name in mission.message_files])
    if series is None and from_topics.needs_moving_tf(bag.channels, mission.inputs):
        again = read_bag(path, lambda *topic: LINK_PATHS if is_moving_tf(*topic) else None, []).channels
        both = zip(bag.channels, again, strict=False)
        bag = replace(bag, channels=[new if is_moving_tf(new.topic, new.type) else old for old, new in both])
    return bag


def _sources(opened: _Opened, streams: Sequence[str], findings: list[Finding]) -> dict[str, Source]:
    """A table in the log's folder gives a stream that the bag does not."""
    sources, mission = {}, opened.mission
    tree = from_topics.frame_tree(opened.bag.channels if opened.bag else [], mission.inputs)
    for name in streams:
        given = choosing.given_for(mission.inputs, name)
        if not choosing.is_wanted(mission, name):
            continue
        if name in KINDS:
            KINDS[name].check(name, given)
        if source := _source(opened, name, tree, findings):
            if "fault" in source.raw:
                source.drop(source.raw["fault"] == readings.NOT_SELECTED, "not_selected")
            if source.dropped["not_selected"] and not len(source.raw["fault"]):
                message = f"inputs.{name}.where selects nothing of {source.label}"
                findings.append(Finding("nothing_selected", choosing.gravity(name), message, "Correct its values."))
            else:
                sources[name] = source
    return sources


def _source(opened: _Opened, name: str, tree: FrameTree, findings: list[Finding]) -> Source | None:
    mission, passed_over = opened.mission, set(opened.passed_over[name])
    given = choosing.given_for(mission.inputs, name)
    while opened.bag:
        of_choice: list[Finding] = []
        channels = choosing.choose(mission.inputs, name, opened.bag.channels, passed_over, of_choice)
        source = from_topics.read_stream(channels, name, mission, tree, findings) if channels else None
        if source and not source.raw and not given.topic:
            passed_over.add(source.label)
            continue
        findings += of_choice
        if channels:
            return source if source and source.raw else None
        break
    table = from_tables.find_table(opened.path, name, given) if name in KINDS else None
    if table is None or table.name in passed_over:
        return None
    try:
        return from_tables.read_stream(table, name, mission, tree, findings)
    except MissingColumnError as error:
        if name not in FURTHER or given != Input():
            raise
        # A lab's `beacons.csv` may well be its list of moorings.
        cure = f"If it is something else, set inputs.{name}.use to false."
        findings.append(Finding("unreadable_table", "warning", f"{table.name} is not read: {error}", cure))
        return None


def _settle_clocks(sources: dict[str, Source], mission: Mission, findings: list[Finding]) -> None:
    corrected = {name for name, source in sources.items() if edits.clock_edit(mission, name, source.label)}
    clocks.unwrap_days(sources, corrected, findings)
    stamps.fill_stamps(sources, corrected, findings)
    clocks.mend_clock(sources, findings)
    for name, source in sources.items():
        clocks.put_in_order(name, source, findings)
    edits.correct_clocks(sources, mission, findings)


def _unmatched_clocks(path: Path, bag: Bag | None, mission: Mission) -> list[Finding]:
    names = [channel.topic for channel in bag.channels] if bag else []
    cure = f"Name `all`, a topic, a table's file, or one of {', '.join(KINDS)}."
    return [
        Finding("unknown_clock", "error", f"edits.clocks names {key}, which is not in the log", cure)
        for key in mission.edits.clocks
        if key not in ("all", *choosing.STREAMS)
        and not any(choosing.is_named(topic, key) for topic in names)
        and not (log_folder(path) / key).is_file()
    ]
