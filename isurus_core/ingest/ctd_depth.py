"""Holds the CTD's pressure against the depth, be that made of a pressure or given as a column."""

from dataclasses import replace

import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.findings import Finding, Severity
from isurus_core.ingest.origin import place
from isurus_core.ingest.source import Source
from isurus_core.log import COVERING_SIGMAS, Log
from isurus_core.mission import Mission

_ATMOSPHERE_DBAR = 10.13
_UNITS = {"bar": 0.1, "psi": 1.45, "kPa": 10.0, "mbar": 100.0, "Pa": 1e4}  # in one dbar
_LEAST_DIVE_M = 2.0
_WORTH_TELLING_M = 1.0
_FEWEST = 20
_GLIDER_SHARE = 0.03  # a glider's own cell is made to fly by, and turns pressure into depth by a fixed factor


def against_ctd(log: Log, sources: dict[str, Source], mission: Mission, findings: list[Finding]) -> Log:
    """Where they differ a little and nothing says which is wrong, the depths' uncertainty covers both."""
    if len(log.depth) < 2 or log.depth_doubt.other_is_likely:
        return log
    ctd = log.stream("ctd")
    near = np.searchsorted(log.depth.time_s, ctd.time_s + 2) > np.searchsorted(log.depth.time_s, ctd.time_s - 2)
    ctd = ctd.take(np.flatnonzero(near & np.isfinite(ctd.pressure_dbar))[:: len(ctd) // 5000 + 1])
    if len(ctd) < _FEWEST or not np.ptp(ctd.pressure_dbar):
        return log
    cell_m = np.interp(ctd.time_s, log.depth.time_s, log.depth.depth_m)
    plane = place(log, mission)
    with np.errstate(invalid="ignore"):
        salinity = seawater.salinity(ctd.conductivity_s_per_m, ctd.temperature_c, np.maximum(cell_m, 0.0))
    column = seawater.Column.of(cell_m, salinity, ctd.temperature_c)
    latitude_deg = plane.latitude_deg if plane else seawater.DEFAULT_LATITUDE_DEG
    m_per_dbar = 1e4 / (mission.water_density * 9.81)
    if column:
        deepest = np.array([max(cell_m.max(), 1.0)])
        m_per_dbar = float((column.depth_m(deepest, latitude_deg) / deepest)[0])
    ctd_m = ctd.pressure_dbar * m_per_dbar - (mission.mounts.ctd.down - mission.mounts.depth.down)
    return _held_against(log, cell_m, ctd_m, sources, findings, _GLIDER_SHARE * (mission.platform == "glider"))


def _held_against(
    log: Log, cell_m: Floats, ctd_m: Floats, sources: dict[str, Source], findings: list[Finding], usual_share: float
) -> Log:
    """A difference within `usual_share` of the depth is told, but is no fault."""
    source = sources["ctd"]
    both = f"the pressure of {source.label} and the depth of {sources['depth'].label}"
    least_m, most_m = np.percentile(cell_m, [1, 99])
    ends = cell_m <= least_m + (most_m - least_m) / 5, cell_m >= most_m - (most_m - least_m) / 5
    shallow_m, deep_m = (float(np.median(cell_m[rows])) for rows in ends)
    shallow_off_m, deep_off_m = (float(np.median((ctd_m - cell_m)[rows])) for rows in ends)
    scale = 1 + (deep_off_m - shallow_off_m) / (deep_m - shallow_m) if most_m - least_m > _LEAST_DIVE_M else 1.0
    misses_m = np.abs(ctd_m - shallow_m - shallow_off_m - scale * (cell_m - shallow_m))
    if gross := _gross(source, both, scale, shallow_off_m, misses_m, most_m - least_m):
        findings.append(gross)
        return log
    doubt = log.depth_doubt
    off_m = max(abs(shallow_off_m), abs(deep_off_m))
    if off_m > _WORTH_TELLING_M + 2 * doubt.scale_sigma * deep_m:
        message = f"{both} differ by up to {off_m:.1f} m; the depth is used, and its uncertainty covers both"
        cure = "Check the zero of each, and the density by which the depth was computed."
        severity: Severity = "warning" if off_m > _WORTH_TELLING_M + usual_share * deep_m else "info"
        findings.append(source.finding("ctd_pressure", severity, message, cure, size=off_m))
    elif sources["depth"].law:  # whose own doubts cover as much
        return log
    zero_sigma_m = max(doubt.zero_sigma_m, abs(shallow_off_m) / COVERING_SIGMAS)
    deep_sigma_m = np.sqrt(max((deep_off_m / COVERING_SIGMAS) ** 2 - zero_sigma_m**2, 0.0))
    scale_sigma = max(doubt.scale_sigma, float(deep_sigma_m) / max(deep_m, _LEAST_DIVE_M))
    return replace(log, depth_doubt=replace(doubt, zero_sigma_m=zero_sigma_m, scale_sigma=scale_sigma))


def _gross(source: Source, both: str, scale: float, zero_m: float, misses_m: Floats, span_m: float) -> Finding | None:
    if scale < 0.02 or np.percentile(misses_m, 75) > scale * (0.5 + 0.1 * span_m):
        cure = "Check that both are the sea's pressure, and give the CTD's clock under edits.clocks.ctd if that is off."
        return source.finding("ctd_pressure", "warning", f"{both} do not rise and fall together", cure)
    if not 0.8 < scale < 1.25:
        unit = min(_UNITS, key=lambda name: abs(np.log(scale / _UNITS[name])))
        remedy = f"inputs.ctd.fields.pressure.unit: {unit}" * bool(abs(np.log(scale / _UNITS[unit])) < 0.1)
        cure = f"If the depth is right, add `{remedy}` to the mission." if remedy else "Check the unit of each."
        message = f"{both} are in different units: the first changes {scale:.3g} times as much"
        return source.finding("ctd_pressure", "warning", message, cure, size=scale, remedy=remedy)
    if abs(zero_m - _ATMOSPHERE_DBAR) < 1.0:
        message = f"{both} differ by one atmosphere, so the CTD's is absolute, and not that of the sea alone"
        cure = f"Give its pressure an offset under inputs.ctd.fields: -{_ATMOSPHERE_DBAR} if it is in dbar."
        return source.finding("ctd_pressure", "warning", message, cure, size=zero_m)
    return None
