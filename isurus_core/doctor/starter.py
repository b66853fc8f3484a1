"""A mission file to start from. It reads the log as `doctor` did, and follows its advice."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import yaml

from isurus_core.doctor.examine import Recording
from isurus_core.ingest.origin import place
from isurus_core.mission import Mission
from isurus_core.mission.files import merged, parse_keys
from isurus_core.mission.schema import MAX_BEACONS
from isurus_core.streams import KINDS

_REMARKS = {"sound_speed": "m/s", "speed_per_rpm": "m/s; a first guess"}


class _Dumper(yaml.SafeDumper):
    """For numbers that remember how they were written."""


_Dumper.add_multi_representer(float, lambda dumper, number: dumper.represent_float(float(number)))


def _flow(value: Any) -> str:
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=9999)
    return text.strip()[1:-1]


def starting_mission(recording: Recording) -> str:
    """What only the user can supply is there as comments."""
    keys = _as_read(recording)
    for finding in recording.log.findings:
        keys = merged(keys, parse_keys(finding.remedy, finding.code))
    inputs = keys.pop("inputs")
    lines = [
        f"{key}: {_flow(value)}" + (f"  # {_REMARKS[key]}" if key in _REMARKS else "") for key, value in keys.items()
    ]
    lines += [f"# {key}: {example}" for key, example in _examples(recording) if key not in keys]
    lines += _beacons(recording)
    if inputs or recording.bag or recording.columns:
        lines += ["inputs:", *(f"  {name}: {_flow(given)}" for name, given in inputs.items()), *_lacking(recording)]
    return "\n".join(lines) + "\n"


def _as_read(recording: Recording) -> dict[str, Any]:
    log = recording.log
    keys: dict[str, Any] = {"format": 1}
    if plane := place(log, Mission()):
        keys["origin"] = {"latitude": round(plane.latitude_deg, 6), "longitude": round(plane.longitude_deg, 6)}
    keys["sound_speed"] = 1500.0
    if len(log.propeller):
        keys["speed_per_rpm"] = 0.001
    # To name a source would overrule the finding that doubts it.
    doubted = {finding.source for finding in log.findings if finding.code in ("not_its_gnss", "world_frame")}
    topics = {
        name: {"topic": label}
        for name, label in recording.labels.items()
        if name in KINDS and label not in recording.tables and label not in doubted
    }
    return keys | {"inputs": topics | recording.proposed}


def _examples(recording: Recording) -> Iterator[tuple[str, str]]:
    yield "origin", "{latitude: 0.0, longitude: 0.0}  # without it, results are local only"
    yield "declination_deg", "auto  # if the headings are magnetic; 0 if they are true"
    yield "start", "{north: 0.0, east: 0.0, sigma: 5.0}"
    if not (len(recording.log.propeller) or len(recording.log.velocity)):
        yield "platform", "hovering  # or glider: these two need no speed sensor"


def _beacons(recording: Recording) -> Iterator[str]:
    log = recording.log
    if names := np.unique(np.r_[log.ranges.beacon, log.usbl.beacon]).tolist()[:MAX_BEACONS]:
        yield "# beacons:  # fill in where each one lay, and how deep"
    moving = {*log.beacons.beacon.tolist(), *log.ranges.beacon[np.isfinite(log.ranges.beacon_ned_m[:, 0])].tolist()}
    for name in names:
        where = {"moving": True} if name in moving else {"north": 0.0, "east": 0.0, "sigma": 5.0}
        keys = {"id": name, **where, "depth": 0.0, "turnaround": 0.0}
        yield from ("# " + line for line in f"- {_flow(keys)}".splitlines())


def _lacking(recording: Recording) -> Iterator[str]:
    has = {*recording.labels, *recording.proposed}
    where = "topic: TOPIC" if recording.bag else "file: FILE"
    if "attitude" not in has:
        yield f"  # attitude: {{{where}{'' if recording.bag else ', fields: {time: FIELD, heading_deg: FIELD}'}}}"
    if not {"propeller", "velocity"} & has:
        yield f"  # propeller: {{{where}, fields: {{rpm: FIELD}}}}"
    if not {"ranges", "usbl", "fixes"} & has:
        yield f"  # ranges: {{{where}, fields: {{beacon: FIELD, travel_time: {{field: FIELD, unit: s}}}}}}"
