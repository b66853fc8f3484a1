"""What `isurus doctor` prints."""

from dataclasses import asdict
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.doctor.examine import Recording
from isurus_core.doctor.starter import starting_mission
from isurus_core.findings import Finding, printable
from isurus_core.formats.times import show_time


def diagnosis(recording: Recording) -> dict[str, Any]:
    """As `--json` gives it."""
    log = recording.log
    channels = recording.bag.channels if recording.bag else []
    sources = [(channel.topic, channel.type, channel.received_s) for channel in channels]
    sources += [(name, "table", time_s) for name, time_s in recording.tables.items()]
    topics = [
        {"name": name, "type": kind, "messages": len(time_s)}
        | _timing(time_s)
        | {"used_as": [stream for stream, label in recording.labels.items() if label == name]}
        for name, kind, time_s in sources
    ]
    time_s = log.attitude.time_s
    return {
        "format": 1,
        "smoothable": all(finding.severity != "error" for finding in log.findings),
        "messages": sum(len(time_s) for *_, time_s in sources),
        "start": log.start_s + float(time_s[0]) if len(time_s) else None,
        "duration": float(time_s[-1] - time_s[0]) if len(time_s) else None,
        "mission": recording.mission_source,
        "topics": topics,
        "columns": recording.columns,
        "dropped": log.dropped,
        "skipped_checks": recording.skipped,
        "findings": [asdict(finding) for finding in log.findings],
        "starting_mission": None
        if recording.mission_source and not recording.proposed
        else starting_mission(recording),
    }


def _timing(time_s: Floats) -> dict[str, Any]:
    steps_s = np.diff(np.sort(time_s[np.isfinite(time_s)]))
    steps_s = steps_s[steps_s < 86400]  # a leap of the clock is no gap
    if not steps_s.sum() > 0:
        return {"rate_hz": None, "longest_gap": None}
    return {"rate_hz": float(f"{len(steps_s) / steps_s.sum():.4g}"), "longest_gap": round(float(steps_s.max()), 3)}


def as_text(found: dict[str, Any]) -> str:
    lines = [f"{found['messages']:,} messages"]
    if found["start"] is not None:
        lines[0] += f"; the dive lasts {found['duration']:,.0f} s from {show_time(found['start'])}"
    if found["mission"]:
        lines.append(f"Read with {found['mission']}")
    rows = [("Topic or table", "Type", "Count", "Hz", "Longest gap", "Used as")]
    for topic in found["topics"]:
        timed = topic["rate_hz"] is not None
        timing = (f"{topic['rate_hz']:g}", f"{topic['longest_gap']:.1f} s") if timed else ("", "")
        kind = topic["type"].replace("/msg/", "/")
        rows.append((topic["name"], kind, f"{topic['messages']:,}", *timing, ", ".join(topic["used_as"])))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += [""] * bool(found["topics"])
    for row in rows if found["topics"] else ():
        lines.append(
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>><", widths, strict=True))
        )
    if columns := found["columns"]:
        width = max(len(each["table"] + each["name"]) for each in columns) + 2
        lines += ["", "Columns, and what each is taken for:"]
        lines += [
            f"  {each['table'] + ': ' + each['name']:{width}}  {', '.join(each['used_as']) or '-'}" for each in columns
        ]
    if found["dropped"]:
        lines += ["", "Samples that are not used:"]
        for stream, counts in found["dropped"].items():
            lines.append(f"  {stream}: {', '.join(f'{count:,} {reason}' for reason, count in counts.items())}")
    for finding in found["findings"]:
        lines += ["", *str(Finding(**finding)).splitlines()]
    if found["skipped_checks"]:
        lines += ["", *(f"Not checked: {each}." for each in found["skipped_checks"])]
    if found["starting_mission"]:
        lines += ["", "A mission.yaml to start from:", "", *found["starting_mission"].splitlines()]
    elif remedies := dict.fromkeys(finding["remedy"] for finding in found["findings"] if finding["remedy"]):
        lines += ["", "To follow this advice, add to the mission:", "", *remedies]
    doubted = any(finding["undermines"] for finding in found["findings"])
    outlook = ", but its track cannot be believed until the warnings are cured." if doubted else "."
    lines += [
        "",
        f"This log can be smoothed{outlook}" if found["smoothable"] else "This log cannot be smoothed as it is.",
    ]
    return "\n".join(printable(line.rstrip()) for line in lines)
