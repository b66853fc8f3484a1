"""Holds finished fixes against the GNSS, the mission's start and the dead reckoning."""

from collections.abc import Iterator

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import local_m
from isurus_core.doctor import legs
from isurus_core.doctor.clocks import Suspects, check_clock
from isurus_core.doctor.legs import Points, Reckoning
from isurus_core.findings import Finding
from isurus_core.log import Fixes, Log
from isurus_core.mission import Mission

_MOST_FIXES = 2000
_MOST_SOURCES = 4
_ANCHORS = 15  # the fixes nearest in time to one of the GNSS
_OWN_ERROR_M = 30.0  # a head that is 4° askew gives as much at 400 m


def check_fixes(log: Log, mission: Mission, label: str, reckoning: Reckoning) -> tuple[list[Finding], Floats, Points]:
    """The findings; and the times and places of the busiest source without one."""
    findings: list[Finding] = []
    fix_s = np.empty(0)
    fix_m = np.empty(0, complex)
    names, counts = np.unique(log.fixes.source, return_counts=True)
    for name in names[np.argsort(-counts, kind="stable")[:_MOST_SOURCES]]:
        fixes = log.fixes.take(log.fixes.source == name)
        fixes = fixes.take(slice(None, None, len(fixes) // _MOST_FIXES + 1))
        place_m = local_m(fixes, legs.place(log, mission))
        found = list(_check(log, mission, label + f" ({name})" * (len(names) > 1), fixes, place_m, reckoning))
        if not found and not len(fix_s):
            fix_s = fixes.time_s
            fix_m = place_m
        findings += found
    return findings, fix_s, fix_m


def _check(
    log: Log, mission: Mission, label: str, fixes: Fixes, place_m: Points, reckoning: Reckoning
) -> Iterator[Finding]:
    time_s = fixes.time_s
    suspects: Suspects = {("fixes",): lambda lag_s: (time_s + lag_s, place_m)}
    if late := list(check_clock(suspects, reckoning, {"fixes": label})):
        yield from late
        return
    due_m, doubt_m = legs.anchored(log, mission, reckoning, time_s)
    near = np.argsort(doubt_m)[: min(_ANCHORS, int((doubt_m < 60).sum()))]
    if len(near) < 3:
        return

    def misses(tried_m: Points, allowed_m: float) -> bool:
        return bool(np.percentile(np.abs(tried_m - due_m)[near] - doubt_m[near], 25) > allowed_m)

    own_m = 3 * mission.quality.fixes.sigma
    off_m = float(np.median(np.abs(place_m - due_m)[near]))
    message = f"{label} puts the vehicle {off_m:,.0f} m from where the GNSS or the start does"
    local = bool(np.isfinite(fixes.north_m).all())
    if local and misses(place_m, own_m) and not misses(1j * place_m.conj(), 0.0):
        cure = "For a pose, set inputs.fixes.frame to ned or enu. For a table, map north and east under its fields."
        yield Finding("axes_exchanged", "warning", f"{message}: its north and east are exchanged", cure, True)
    elif misses(place_m, own_m + _OWN_ERROR_M):
        cure = (
            "Give north and east in metres from the mission's origin, and not from the boat."
            if local
            else "Check that they are the vehicle's and not the boat's, and the USBL's own heading and offsets."
        )
        yield Finding("fixes_offset", "warning", message, cure, undermines=True)
