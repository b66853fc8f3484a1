"""A glider's depth cell drifts over its months at sea, and each surfacing shows by how much."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.log import Depth, Log
from isurus_core.mission import Mission
from isurus_core.running import running_median

_AROUND_S = 300.0  # of a fix, in which the glider was surely afloat at some time
_WAVES_M = 0.5
_RESTING = 4  # samples at one depth, which no turn of a dive gives
_RESTING_S = 30.0
_WORTH_MENDING_M = 1.0
_LEAST_DIVE_M = 3.0


def _readings_afloat(log: Log) -> tuple[Floats, Floats]:
    """The time of each surfacing at which the cell rests, and what it then reads."""
    depth = log.depth
    fix_s = log.gnss.time_s
    found = []
    for each_s in np.split(fix_s, np.flatnonzero(np.diff(fix_s) > 2 * _AROUND_S) + 1) if len(fix_s) else ():
        first, last = np.searchsorted(depth.time_s, [each_s[0] - _AROUND_S, each_s[-1] + _AROUND_S])
        depth_m = depth.depth_m[first:last]
        resting = depth_m <= depth_m.min(initial=np.inf) + 2 * _WAVES_M
        # The longest step may be a surfacing that was not logged, between a climb and a dive through this depth.
        steps_s = np.sort(np.diff(depth.time_s[first:last][resting]))[:-1]
        if resting.sum() >= _RESTING and steps_s.sum() >= _RESTING_S:
            found.append((each_s.mean(), np.median(depth_m[resting])))
    time_s, afloat_m = np.reshape(found, (-1, 2)).T
    return time_s, afloat_m


def zeroed_afloat(log: Log, mission: Mission, label: str, findings: list[Finding]) -> Log:
    time_s, afloat_m = _readings_afloat(log)
    if not len(time_s):
        return log
    off_m = running_median(afloat_m, 3) - mission.mounts.depth.afloat_depth_m
    depth_m = log.depth.depth_m - np.interp(log.depth.time_s, time_s, off_m)
    # Only a cell that never reads much less than at the fixes, and does read more, was at the surface then.
    least_m, most_m = np.percentile(depth_m, [0.5, 99])
    if np.abs(off_m).max() < _WORTH_MENDING_M or least_m < -_LEAST_DIVE_M or most_m < _LEAST_DIVE_M:
        return log
    worst_m = float(off_m[np.abs(off_m).argmax()])
    message = f"{label} reads up to {worst_m:+.1f} m afloat, so each depth is corrected by the surfacings around it"
    findings.append(Finding("depth_zeroed", "info", message, "Nothing is needed.", stream="depth", size=worst_m))
    doubt = replace(log.depth_doubt, zero_sigma_m=max(log.depth_doubt.zero_sigma_m, _WAVES_M / 2))
    return replace(log, depth=Depth(log.depth.time_s, depth_m), depth_doubt=doubt)
