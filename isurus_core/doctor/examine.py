"""Reads a log, and checks it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.doctor import remedies
from isurus_core.doctor.checks import check_log, settle_declination
from isurus_core.doctor.depth import WRONG_DEPTH
from isurus_core.doctor.dry import out_of_water
from isurus_core.doctor.unusable import count_unusable
from isurus_core.findings import Finding, gravest_first
from isurus_core.formats.bags import Bag
from isurus_core.ingest import calibrated, edits, stretches
from isurus_core.ingest.assemble import assemble
from isurus_core.ingest.gather import mend_steps_forward
from isurus_core.ingest.opening import Opened, open_log
from isurus_core.ingest.world_axes import WORLD_FRAME
from isurus_core.log import Log
from isurus_core.mission import Mission

_LACK_OF = {"no_attitude": "attitude", "no_depth": "depth", "no_ranges": "ranges", "no_track": "beacons"}


@dataclass(frozen=True)
class Recording:
    log: Log
    mission: Mission
    mission_source: str | None  # None if there is no mission file
    bag: Bag | None
    labels: dict[str, str]  # the topic or file of each stream
    tables: dict[str, Floats]  # the times of each table's rows, as recorded
    skipped: list[str]  # the checks that this log does not allow, each with why
    proposed: dict[str, Any] = field(default_factory=dict)  # the `inputs` that it was read with, for want of any
    columns: list[dict[str, Any]] = field(default_factory=list)  # of a table that is the whole log


def examine(path: Path, mission_path: Path | None = None, also_read: Iterable[Path] = ()) -> Recording:
    """A log that cannot be smoothed is returned too, with findings that say why."""
    return examine_opened(open_log(path, mission_path), list(also_read))


def examine_opened(opened: Opened, also_read: list[Path]) -> Recording:
    mend_steps_forward(opened)
    recording = _checked(opened, also_read)
    if (dive := calibrated.taught_by(recording.log, opened.mission)) is not None:
        opened = replace(
            opened, mission=calibrated.as_before(opened.mission, dive), notes=(calibrated.OWN_CALIBRATION,)
        )
        recording = _checked(opened, also_read)
    while in_world := _in_world_axes(recording, opened):
        opened.passed_over[in_world.stream].add(in_world.source)
        opened = replace(opened, notes=(*opened.notes, in_world))
        recording = _checked(opened, also_read)
    # A depth that the rest of the log contradicts gives way to the next likeliest, unless the user asked for it.
    given = opened.mission.inputs.depth
    refused: list[Finding] = []
    unused = 0
    while not (given.topic or given.file or given.fields) and (wrong := _wrong_depths(recording.log)):
        refused += wrong
        unused += len(recording.log.depth)
        opened.passed_over["depth"].add(recording.labels["depth"])
        recording = _checked(opened, also_read)
    return _with_refusals(recording, refused, unused) if refused else recording


def _in_world_axes(recording: Recording, opened: Opened) -> Finding | None:
    """Of a topic that was taken for the DVL unasked, and has hidden the next likeliest."""
    label = recording.labels.get("velocity", "")
    if len(recording.log.velocity) or opened.mission.inputs.velocity.topic or not label.startswith("/"):
        return None
    return next((each for each in recording.log.findings if (each.code, each.source) == (WORLD_FRAME, label)), None)


def _wrong_depths(log: Log) -> list[Finding]:
    """None while the unit of the pressure is not known."""
    if any(finding.code == "pressure_unit" and finding.severity == "error" for finding in log.findings):
        return []
    return [finding for finding in log.findings if finding.code == WRONG_DEPTH]


def _with_refusals(recording: Recording, refused: list[Finding], unused: int) -> Recording:
    log = recording.log
    instead = recording.labels.get("depth")
    outcome = "is not used unless inputs.depth names it, and the depth is taken to be 0"
    outcome = f"is not used, and {instead} is used instead" if instead else outcome
    findings = [replace(each, undermines=not instead) for each in refused]
    findings += [
        Finding(
            WRONG_DEPTH, "info", f"{each.source} {outcome}", "Nothing is needed.", stream="depth", source=each.source
        )
        for each in refused
    ]
    findings += [finding for finding in log.findings if finding.code != "no_depth"]
    dropped = {**log.dropped, "depth": {**log.dropped.get("depth", {}), WRONG_DEPTH: unused}}
    return replace(recording, log=replace(log, findings=tuple(gravest_first(findings)), dropped=dropped))


def _checked(opened: Opened, also_read: list[Path]) -> Recording:
    made = assemble(opened, also_read)
    findings = made.findings
    labels = {name: source.label for name, source in made.sources.items()}
    mission = settle_declination(made.log, made.mission, findings)
    dry_s = stretches.joined([*made.log.out_of_water_s, *out_of_water(made.log, mission, findings)])
    log = replace(made.log, out_of_water_s=dry_s, findings=tuple(findings))
    skipped: list[str] = []
    # A stream whose source has an error needs no second finding, whose cure would be to name that source.
    told = {finding.stream for finding in findings if finding.severity == "error"}
    checked = check_log(log, mission, labels, opened.mission_source is not None, skipped)
    findings += [
        remedies.completed(finding, made.sources, mission)
        for finding in checked
        if _LACK_OF.get(finding.code) not in told
    ]
    if len(log.beacons) and len(log.attitude):
        first_s, last_s = log.attitude.time_s[[0, -1]]
        during = np.abs(log.beacons.time_s - (first_s + last_s) / 2) <= (last_s - first_s) / 2 + edits.TRACK_MARGIN_S
        made.sources["beacons"].drop(~during, "outside_the_dive")
        log = replace(log, beacons=log.beacons.take(during))
    count_unusable(log, mission, made.sources, findings)
    dropped = {name: dict(+source.dropped) for name, source in made.sources.items() if source.dropped.total()}
    log = replace(log, findings=tuple(gravest_first(findings)), dropped=dropped)
    return Recording(log, mission, opened.mission_source, opened.bag, labels, made.tables, skipped)
