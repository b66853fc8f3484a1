"""Finds the time that the vehicle spent out of the water: ashore, on a trailer or on deck."""

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.doctor.legs import gnss_fixes
from isurus_core.findings import Finding
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.payload import Altitude, Ctd
from isurus_core.running import short_median

_LEAST_S = 15  # of a span; and the run of seconds over which each sign is judged
_AFLOAT_WITHIN_M = 0.6  # of the log's least depth
_LEAST_DRAUGHT_M = 0.06
_CARRIED_MPS = 1.5  # over the ground with the propeller still, which few currents reach
_NEAR_AN_END_S = 3.5 * 86400.0  # in the middle of a longer deployment, a vehicle is at sea
_IN_AIR_M = 1.0  # an altimeter in air reads its own ringing


def out_of_water(log: Log, mission: Mission, findings: list[Finding]) -> Floats:
    """The start and end of each span. One needs a sign of being dry, and none of being wet."""
    if len(log.attitude) < 2 or np.ptp(log.attitude.time_s) < _LEAST_S:
        return np.empty((0, 2))
    first_s, last_s = log.attitude.time_s[[0, -1]]
    early_s = np.arange(first_s, min(last_s, first_s + _NEAR_AN_END_S))
    grid_s = np.r_[early_s, np.arange(max(early_s[-1] + 1, last_s - _NEAR_AN_END_S), last_s)]
    depth_m = _steady(grid_s, log.depth.time_s, log.depth.depth_m)
    shallow = ~(depth_m > min(np.nanmin(depth_m, initial=np.inf), 1.0) + _AFLOAT_WITHIN_M)
    locked_s = log.velocity.time_s[np.abs(log.velocity.body_mps).sum(axis=1) > 0]
    heard = _near(grid_s, locked_s, 1.0) | _near(grid_s, log.ranges.time_s[log.ranges.value > 0], 1.0)
    signs = _signs(grid_s, depth_m, shallow, heard, log, mission)
    heard |= _near(grid_s, log.usbl.time_s[log.usbl.range_m > 0], 1.0)
    dry = np.any(list(signs.values()), axis=0)
    spans_s = []
    told = set()
    for start, end in np.flatnonzero(np.diff(np.r_[False, shallow & ~heard, False])).reshape(-1, 2).tolist():
        rows = start + np.flatnonzero(dry[start:end])
        if len(rows) >= _LEAST_S:
            told |= {sign for sign, seen in signs.items() if seen[start:end].sum() >= _LEAST_S / 2}
            # A vehicle that is dry near an end of its log was so up to that end.
            spans_s.append((grid_s[rows[0]] if start else first_s, grid_s[rows[-1]] if end < len(grid_s) else last_s))
    if spans_s:
        listed = ", ".join(f"{start_s:.0f} to {end_s:.0f} s" for start_s, end_s in spans_s[:5])
        message = f"the vehicle is out of the water from {listed} into the log: {', and '.join(sorted(told))}"
        cure = "Nothing is needed: the samples of that time are marked. To leave it out, set edits.window."
        findings.append(
            Finding("out_of_water", "info", message, cure, spans_s=tuple((float(a), float(b)) for a, b in spans_s[:5]))
        )
    return np.array(spans_s, float).reshape(-1, 2)


def _signs(
    grid_s: Floats, depth_m: Floats, shallow: Bools, heard: Bools, log: Log, mission: Mission
) -> dict[str, Bools]:
    own_mps = np.abs(_steady(grid_s, log.propeller.time_s, log.propeller.rpm)) * mission.speed_per_rpm
    ground_mps = _ground_speed_mps(grid_s, log, mission)
    top_mps = np.nanmax(own_mps, initial=0.0)
    signs = {
        "it moves faster than its propeller drives it": ((own_mps < 0.05) & (ground_mps > _CARRIED_MPS))
        | (ground_mps > max(6.0, 3 * top_mps))
    }
    # These two count only for a vehicle whose DVL or modem does hear something while it floats.
    # One that hovers may hear it just under the surface, and then float higher.
    if (afloat := shallow & heard & np.isfinite(depth_m)).sum() >= 5 and mission.platform != "hovering":
        afloat_m = depth_m[afloat & (depth_m <= np.median(depth_m[afloat]))]
        draught_m = max(_LEAST_DRAUGHT_M, 3 * float(afloat_m.std()))
        signs["its depth cell reads less than when it floats"] = depth_m < np.median(afloat_m) - draught_m
        if isinstance(echoes := log.payload.get("altitude"), Altitude):
            altitude_m = _steady(grid_s, echoes.time_s, echoes.altitude_m)
            signs["its altimeter has no water to sound"] = altitude_m < _IN_AIR_M
    if isinstance(ctd := log.payload.get("ctd"), Ctd):
        siemens = _steady(grid_s, ctd.time_s, ctd.conductivity_s_per_m)
        if len(wet := siemens[~shallow & np.isfinite(siemens)]) and np.median(wet) > 0.002:
            # A cell on top of the hull is in air while the vehicle drives on the surface.
            signs["its CTD is dry"] = (siemens < 0.02 * np.median(wet)) & ~(own_mps > 0.05)
    return signs


def _steady(grid_s: Floats, time_s: Floats, values: Floats) -> Floats:
    """A running median on the grid, and NaN where the stream is silent."""
    known = np.isfinite(values)
    if not known.any():
        return np.full(len(grid_s), np.nan)
    steady = short_median(np.interp(grid_s, time_s[known], values[known]), _LEAST_S, "edge")
    return np.where(_near(grid_s, time_s[known], 10.0), steady, np.nan)


def _near(grid_s: Floats, time_s: Floats, within_s: float) -> Bools:
    return np.searchsorted(time_s, grid_s + within_s, "right") > np.searchsorted(time_s, grid_s - within_s)


def _ground_speed_mps(grid_s: Floats, log: Log, mission: Mission) -> Floats:
    fix_s, fix_m = gnss_fixes(log, mission)
    north_m, east_m = (_steady(grid_s, fix_s, axis) for axis in (fix_m.real, fix_m.imag))
    rows = np.arange(len(grid_s))
    before = np.maximum(rows - 5, 0)
    after = np.minimum(rows + 5, len(rows) - 1)
    speed_mps = np.hypot(north_m[after] - north_m[before], east_m[after] - east_m[before]) / (after - before)
    return np.where(_near(grid_s, fix_s, 3.0), speed_mps, np.nan)
