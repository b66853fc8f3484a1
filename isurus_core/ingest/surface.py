"""What the depth cell reads in air. A gauge cell 6 m down reads as the air of a mountain lake does."""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.ingest.pressure import AIR_PA, Law
from isurus_core.log import Log
from isurus_core.messages.convert import SURFACE_PRESSURE_PA
from isurus_core.mission import Mission
from isurus_core.payload import Ctd, Headroom

_AT_SEA_PA = (9.5e4, 1.08e5)  # what an absolute cell reads afloat, from a deep low to a high with the cell's draught
_WEATHER_M = 0.1  # one sigma of the air's pressure, or of a gauge cell's own zero
_DRAUGHT_M = 0.2  # and of a floating vehicle's cell
_AFLOAT_M = 1.5  # from the least depth
_AGREES_M = 1.5
_AGREES_SHARE = 0.03
_NEAR_S = 2.0
_FEWEST = 10
_FRESH_KGPM3 = 1005.0
_CURE = "Give what the cell reads in air as surface_pressure, in Pa: 0 for gauge pressure, or about 101325 at sea."


class Zero(NamedTuple):
    surface_pa: float
    sigma_m: float
    other_pa: float | None = None  # that nothing rules out
    other_is_likely: bool = False
    finding: Finding | None = None  # in place of the law's


def _at(time_s: Floats, log: Log) -> Floats:
    """The cell's depth, or NaN where it was silent."""
    depth = log.depth
    near = np.searchsorted(depth.time_s, time_s + _NEAR_S, "right") > np.searchsorted(depth.time_s, time_s - _NEAR_S)
    return np.where(near, np.interp(time_s, depth.time_s, depth.depth_m), np.nan)


def _has_surfaced(log: Log, least_m: float) -> bool:
    at_fixes_m = _at(log.gnss.time_s, log)
    at_fixes_m = at_fixes_m[np.isfinite(at_fixes_m)]
    return len(at_fixes_m) > 0 and bool(np.median(at_fixes_m) < least_m + _AFLOAT_M)


def _looks_launched(log: Log, least_m: float) -> bool:
    """It dives from its least depth as the log begins, or comes back to that as the log ends."""
    depth_m = log.depth.depth_m
    return bool(min(depth_m[0], depth_m[-1]) < least_m + 0.5 and depth_m.max() > least_m + _AFLOAT_M)


def _witnessed_pa(log: Log, law: Law, time_s: Floats, witness_m: Floats) -> tuple[float, float] | None:
    """The zero that another measure of the depth gives, if it follows the cell; and how far off that may be."""
    cell_m = _at(time_s, log)
    known = np.isfinite(cell_m + witness_m)
    if known.sum() < _FEWEST or not np.ptp(witness_m[known]):
        return None
    witness_m, apart_m = witness_m[known], (cell_m - witness_m)[known]
    usual_m = np.median(apart_m[witness_m <= np.percentile(witness_m, 20)])
    if np.mean(np.abs(apart_m - usual_m) < _AGREES_M / 2 + _AGREES_SHARE * witness_m) < 0.8:
        return None
    doubt_m = _AGREES_M + _AGREES_SHARE * np.percentile(witness_m, 20)
    return float(law.surface_pa + usual_m * law.pascals_per_m), float(doubt_m * law.pascals_per_m)


def _by_witness(log: Log, law: Law, label: str) -> Zero | None:
    ctd = log.payload.get("ctd")
    headroom = log.payload.get("headroom")
    witnesses = {}
    if isinstance(ctd, Ctd):
        witnesses["the CTD"] = _witnessed_pa(log, law, ctd.time_s, ctd.pressure_dbar * 1e4 / law.pascals_per_m)
    if isinstance(headroom, Headroom):
        witnesses["the upward echosounder"] = _witnessed_pa(log, law, headroom.time_s, headroom.headroom_m)
    for name, found in witnesses.items():
        if found is None:
            continue
        zero_pa, doubt_pa = found
        if abs(zero_pa - law.surface_pa) < min(doubt_pa, abs(zero_pa)):
            return _as_the_law(law)
        if abs(zero_pa) < doubt_pa:
            # Some CTDs give absolute pressure too, and two such agree on 10 m at the surface.
            both = name == "the CTD" and _AT_SEA_PA[0] < law.lowest_pa < _AT_SEA_PA[1]
            message = f"{label} never reads 0, but {name} shows that it is gauge pressure"
            finding = None if both else Finding("gauge_pressure", "info", message, _CURE)
            return Zero(0.0, _WEATHER_M, law.surface_pa if both else None, both, finding)
        if name == "the CTD" and AIR_PA[0] < zero_pa < AIR_PA[1]:
            message = f"{label}: the surface is taken to be at {zero_pa / 1e3:.1f} kPa, as {name} shows"
            return Zero(zero_pa, _DRAUGHT_M, finding=Finding("surface_pressure", "info", message, _CURE))
    return None


def _as_the_law(law: Law) -> Zero:
    if law.surface_pa not in (0.0, SURFACE_PRESSURE_PA):
        return Zero(law.surface_pa, _DRAUGHT_M)
    # A cell that reads less than its zero proves that wrong by as much.
    return Zero(law.surface_pa, max(_WEATHER_M, (law.surface_pa - law.lowest_pa) / law.pascals_per_m))


def _in_the_days_weather(log: Log, law: Law, mission: Mission, least_m: float, label: str) -> Zero | None:
    """If the standard atmosphere explains the least depth neither as dry nor as afloat."""
    draught_m = mission.mounts.depth.afloat_depth_m
    is_air = law.surface_pa == SURFACE_PRESSURE_PA and law.lowest_pa < AIR_PA[1] + draught_m * law.pascals_per_m
    if not is_air or -_WEATHER_M < least_m < draught_m + _WEATHER_M:
        return None
    if least_m > 0 and not (_has_surfaced(log, least_m) or _looks_launched(log, least_m)):
        return None
    zero_pa = law.lowest_pa - draught_m / 2 * law.pascals_per_m
    message = f"{label}: the surface is taken to be at {zero_pa / 1e3:.1f} kPa, by its lowest steady reading"
    return Zero(zero_pa, max(_WEATHER_M, draught_m / 2), finding=Finding("surface_pressure", "info", message, _CURE))


def find_zero(log: Log, law: Law, mission: Mission, own: bool, label: str) -> Zero:
    """`log` has its depths by `law`, which knew only the readings. `own` says that our logger recorded it."""
    least_m = (law.lowest_pa - law.surface_pa) / law.pascals_per_m
    if own and (zero := _in_the_days_weather(log, law, mission, least_m, label)):
        return zero
    if law.lowest_pa < AIR_PA[0] or _has_surfaced(log, least_m):
        return _as_the_law(law)
    zero = _by_witness(log, law, label)
    if zero is None and law.lowest_pa < _AT_SEA_PA[0] and mission.water_density > _FRESH_KGPM3:
        zero = Zero(0.0, _WEATHER_M, law.surface_pa, True)
    elif zero is None:
        afloat = _AT_SEA_PA[0] < law.lowest_pa < _AT_SEA_PA[1] and (own or _looks_launched(log, least_m))
        zero = _as_the_law(law)._replace(other_pa=0.0, other_is_likely=not afloat)
    if zero.other_pa is None or not zero.other_is_likely:
        return zero
    readings = [
        f"{'absolute' if zero_pa else 'gauge'} pressure, {(law.lowest_pa - zero_pa) / law.pascals_per_m:.1f} m deep"
        for zero_pa in (zero.surface_pa, zero.other_pa)
    ]
    message = (
        f"{label} reads {law.lowest_pa / 1e3:.1f} kPa at its lowest, and nothing shows the vehicle at the surface. "
        f"That is taken for {readings[0]}, but may be {readings[1]}; the depths' uncertainty covers both"
    )
    return zero._replace(finding=Finding("surface_unknown", "warning", message, _CURE))


def zero_of_the_whole(whole: Log, law: Law, mission: Mission, own: bool, label: str) -> Zero:
    """For a window that does not show it."""
    zero = find_zero(whole, law, mission, own, label)
    message = f"{label} reads {zero.surface_pa / 1e3:.1f} kPa in air, as the log shows outside the window"
    return zero._replace(finding=zero.finding or Finding("surface_pressure", "info", message, _CURE))
