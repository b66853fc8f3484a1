"""Takes an opened log through the steps: sources, clocks, the window, screening, depths and edits."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags import Bag
from isurus_core.formats.format import log_folder
from isurus_core.formats.limits import MAX_DEPLOYED_S, MAX_DURATION_S, MAX_PAUSE_S
from isurus_core.formats.times import show_time
from isurus_core.ingest import choosing, clocks, depths, edits, stretches, surface
from isurus_core.ingest.build import build_log
from isurus_core.ingest.carried import carried_by, with_carried
from isurus_core.ingest.ctd_depth import against_ctd
from isurus_core.ingest.folder import unread_files
from isurus_core.ingest.gather import settle_clocks, sources_of
from isurus_core.ingest.mounts import with_mounts
from isurus_core.ingest.opening import Opened
from isurus_core.ingest.source import Source
from isurus_core.ingest.surfacings import zeroed_afloat
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.edits import Window
from isurus_core.streams import KINDS, LOGGED, STREAMS


@dataclass(frozen=True)
class Assembled:
    log: Log
    mission: Mission  # with the mounts from tf, and the edits applied
    sources: dict[str, Source]  # with what the log holds of each
    tables: dict[str, Floats]  # the times of each table's rows, as recorded
    findings: list[Finding]


def assemble(opened: Opened, also_read: Iterable[Path]) -> Assembled:
    """`also_read` are files of which no finding need say that they were passed over."""
    path = opened.path
    findings = [*opened.notes, *(opened.bag.findings if opened.bag else ())]
    findings += [finding for each in opened.formats for finding in each.findings()]
    sources = sources_of(opened, LOGGED, findings)
    if opened.bag is None and not sources and not any(opened.passed_over.values()):
        raise _nothing_in(path)
    # Of the streams that share a table, the one with the most rows stands for it.
    by_length = sorted(sources.values(), key=lambda source: len(source.raw["fault"]))
    longest = {source.label: source.time_s for source in by_length if "received" not in source.raw}
    tables = {source.label: longest[source.label] for source in sources.values() if source.label in longest}
    findings += _unread_files(opened, sources, also_read, findings)
    mission = with_mounts(opened.mission, {name: source.mount for name, source in sources.items() if source.mount})
    carried = carried_by(opened, sources)
    settle_clocks(sources, mission, findings)
    uncut = {name: source.copy() for name, source in sources.items()} if mission.edits.window != Window() else {}
    first_s = 0.0
    glides = mission.platform == "glider"
    span_of = clocks.deployed_span if glides else clocks.recorded_span
    if leader := clocks.leading(sources):
        first_s = span_of(sources, leader)[0]
        mission = edits.cut_to_window(sources | {"attitude": leader}, mission, first_s, findings)
        span_s = span_of(sources, leader)
        if not glides:
            _check_pauses(path, leader.time_s, span_s)
        _check_length(path, span_s, MAX_DEPLOYED_S if glides else MAX_DURATION_S)
        clocks.set_aside_strays(sources, span_s, findings)
    counts = stretches.cut_out(sources, mission.edits, first_s)
    log = _with_true_depths(build_log(sources, mission, opened.own, findings), sources, uncut, opened, findings)
    if glides and len(log.depth):
        log = zeroed_afloat(log, mission, sources["depth"].label, findings)
    log = against_ctd(log, sources, mission, findings)
    edited, mission = edits.edit_log(log, mission, first_s, findings)
    for name, source in sources.items():
        if source.kind.shared_by:
            source.dropped["dropped_by_edit"] += len(log.stream(name)) - len(edited.stream(name))
    log = stretches.with_stretches(edited, mission.edits, first_s, counts, findings)
    log = with_carried(log, carried, sources, mission.edits.window)
    findings += _unmatched_clocks(path, opened.bag, mission)
    return Assembled(log, mission, sources, tables, findings)


def _nothing_in(path: Path) -> InputError:
    if path.is_file():
        return InputError(
            f"the mission's inputs take nothing from {path}; `isurus doctor` proposes which column is what"
        )
    held = ", ".join(sorted(each.name for each in path.iterdir())[:20]) or "nothing"
    return InputError(
        f"{path} holds neither a bag, a vehicle's own files nor tables such as attitude.csv, but {held}; "
        "tables with other names are given under inputs in the mission file"
    )


def _unread_files(
    opened: Opened, sources: dict[str, Source], also_read: Iterable[Path], findings: list[Finding]
) -> list[Finding]:
    told = [each.source for each in findings if each.code == "unreadable_table"]
    told += [label.lstrip("/") for labels in opened.passed_over.values() for label in labels]
    read = [
        *also_read,
        *(log_folder(opened.path) / name for name in told),
        *(file for each in opened.formats for file in each.files()),
        *(opened.home / name for name in opened.mission.message_files),
        *([opened.mission_path] if opened.mission_path else []),
    ]
    labels = {name: source.label for name, source in sources.items()}
    return unread_files(opened.path, opened.mission, labels, read, opened.own)


def _with_true_depths(
    log: Log, sources: dict[str, Source], uncut: dict[str, Source], opened: Opened, findings: list[Finding]
) -> Log:
    """`uncut` are the sources as they were before a window, which may have cut off the surface."""
    cell = sources.get("depth")
    mission = opened.mission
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


def _check_pauses(path: Path, time_s: Floats, span_s: tuple[float, float]) -> None:
    time_s = time_s[(time_s >= span_s[0]) & (time_s <= span_s[1])]
    if len(paused := np.flatnonzero(np.diff(time_s) > MAX_PAUSE_S)):
        before_s, after_s = time_s[paused[0] : paused[0] + 2]
        raise InputError(
            f"{path} pauses for over a day, from {show_time(before_s)} to {show_time(after_s)}, so it holds several "
            "dives, or its clock was set; choose a part with edits.window"
        )


def _check_length(path: Path, span_s: tuple[float, float], most_s: float) -> None:
    if span_s[1] - span_s[0] > most_s:
        raise InputError(
            f"{path} lasts {(span_s[1] - span_s[0]) / 86400:,.1f} days, past the limit of "
            f"{most_s / 86400:.0f}; check the unit of its times, or choose a part with edits.window"
        )


def _unmatched_clocks(path: Path, bag: Bag | None, mission: Mission) -> list[Finding]:
    names = [channel.topic for channel in bag.channels] if bag else []
    cure = f"Name `all`, a topic, a table's file, or one of {', '.join(KINDS)}."
    return [
        Finding("unknown_clock", "error", f"edits.clocks names {key}, which is not in the log", cure)
        for key in mission.edits.clocks
        if key not in ("all", *STREAMS)
        and not any(choosing.is_named(topic, key) for topic in names)
        and not (log_folder(path) / key).is_file()
    ]
