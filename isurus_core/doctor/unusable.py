"""Counts the places that stay in a log, but that no track can use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.findings import Finding, Severity
from isurus_core.ingest.source import Source
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.streams import places

_REACH_S = 1800.0  # beyond the attitude's ends, no track goes further
_DEEPEST_FIX_M = 2.0
_LATEST_STAMP_S = 300.0
_REASONS = {
    "outside_the_attitude": (
        "come long before or after the attitude",
        "Check their clock, or supply the rest of the attitude.",
    ),
    "far_from_origin": (
        "lie over 200 km from the mission's origin",
        "Check the origin, and the signs of its coordinates.",
    ),
    "under_water": ("come while the vehicle is under water", "If they do not, check their clock and the depth's zero."),
}


def count_unusable(log: Log, mission: Mission, sources: Mapping[str, Source], findings: list[Finding]) -> None:
    for name, source in sources.items():
        stream = log.stream(name)
        if not source.kind.place or source.kind.outlasts_dive or not len(stream) or not len(log.attitude):
            continue
        tests = (
            _of_a_glider(log, stream, source) if mission.platform == "glider" else _tests(log, mission, stream, source)
        )
        left = np.ones(len(stream), bool)
        for reason, rows in tests.items():
            count = int((rows & left).sum())
            left &= ~rows
            source.dropped[reason] += count
            if count > len(stream) / 2:
                what, cure = _REASONS[reason]
                message = f"{source.label}: {count:,} of {len(stream):,} fixes {what}, and cannot be used"
                severity: Severity = "info" if len(stream) - count >= 10 else "warning"
                findings.append(source.finding("unusable_fixes", severity, message, cure, size=count))


def _tests(log: Log, mission: Mission, stream: Any, source: Source) -> dict[str, Bools]:
    first_s, last_s = log.attitude.time_s[[0, -1]]
    tests = {"outside_the_attitude": (stream.time_s < first_s - _REACH_S) | (stream.time_s > last_s + _REACH_S)}
    if source.kind.place == "afloat" and (origin := mission.origin):
        tests["far_from_origin"] = ~places.is_near(
            stream.latitude_deg, stream.longitude_deg, origin.latitude, origin.longitude
        )
    if source.kind.place == "afloat" and len(log.depth):
        tests["under_water"] = np.interp(stream.time_s, log.depth.time_s, log.depth.depth_m) > _DEEPEST_FIX_M
    return tests


def _of_a_glider(log: Log, stream: Any, source: Source) -> dict[str, Bools]:
    """It goes any distance, logs no attitude afloat, and may stamp a fix when it has begun to dive."""
    depth = log.depth
    if source.kind.place != "afloat" or not len(depth):
        return {}
    shallow = np.r_[0, np.cumsum(depth.depth_m <= _DEEPEST_FIX_M)]
    before = np.searchsorted(depth.time_s, stream.time_s - _LATEST_STAMP_S)
    after = np.searchsorted(depth.time_s, stream.time_s + _LATEST_STAMP_S)
    now = np.searchsorted(depth.time_s, stream.time_s)
    return {"under_water": (before < now) & (now < after) & (shallow[after] == shallow[before])}
