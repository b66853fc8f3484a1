"""Settles the zero and the scale of depths that come from a pressure, by what the rest of the log shows."""

from dataclasses import replace

import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.ingest.origin import place
from isurus_core.ingest.pressure import Law
from isurus_core.ingest.surface import Zero
from isurus_core.log import COVERING_SIGMAS, Depth, DepthDoubt, Log
from isurus_core.mission import Mission
from isurus_core.payload import Ctd

_MEASURED_SIGMA = 0.001  # of the depth, in water whose density was measured
_BELOW_A_CAST_SIGMA = 0.003
_UNKNOWN_SIGMA = 0.016  # a deep lake is 2.9 % lighter than the default, and the deep sea 2 % heavier
_GRAVITY_SIGMA = 0.002  # it changes with the latitude
_SQUEEZE_PER_M = 1.5e-6  # one density cannot hold at every depth
_WORTH_TELLING_M = 1.0


def with_zero(log: Log, law: Law, zero: Zero, findings: list[Finding]) -> Log:
    if zero.finding:
        findings[:] = [each for each in findings if each.code not in ("gauge_pressure", "surface_pressure")]
        findings.append(zero.finding)
    other_m = 0.0 if zero.other_pa is None else (zero.surface_pa - zero.other_pa) / law.pascals_per_m
    return replace(
        log,
        depth=Depth(log.depth.time_s, log.depth.depth_m + (law.surface_pa - zero.surface_pa) / law.pascals_per_m),
        depth_doubt=DepthDoubt(zero.sigma_m, other_zero_m=other_m, other_is_likely=zero.other_is_likely),
    )


def _latitude_deg(log: Log, mission: Mission) -> float:
    plane = place(log, mission)
    return plane.latitude_deg if plane else seawater.DEFAULT_LATITUDE_DEG


def _by_ctd_m(log: Log, mission: Mission, dbar: Floats) -> Floats | None:
    """The depth of each of the cell's sea pressures, in the water that the vehicle's CTD met."""
    ctd = log.payload.get("ctd")
    if not isinstance(ctd, Ctd):
        return None
    ctd = ctd.take((ctd.time_s >= log.depth.time_s[0]) & (ctd.time_s <= log.depth.time_s[-1]))
    ctd = ctd.take(slice(None, None, len(ctd) // 5000 + 1))
    ctd_dbar = np.interp(ctd.time_s, log.depth.time_s, dbar)
    with np.errstate(invalid="ignore"):
        salinity = seawater.salinity(ctd.conductivity_s_per_m, ctd.temperature_c, ctd_dbar)
    column = seawater.Column.of(ctd_dbar, salinity, ctd.temperature_c)
    return column.depth_m(dbar, _latitude_deg(log, mission)) if column else None


def with_density(log: Log, law: Law, mission: Mission, findings: list[Finding]) -> Log:
    depth_m = log.depth.depth_m
    doubt = log.depth_doubt
    deepest = int(depth_m.argmax())
    deepest_m = float(depth_m[deepest])
    measured_m = _by_ctd_m(log, mission, depth_m * law.pascals_per_m / 1e4)
    off_m = 0.0 if measured_m is None else float(measured_m[deepest]) - deepest_m
    by_ctd = f"the CTD puts the deepest point at {deepest_m + off_m:.1f} m"
    by_key = f"{mission.water_density:g} kg/m³ gives {deepest_m:.1f} m"
    if "water_density" in mission.model_fields_set:
        off = abs(off_m) / max(deepest_m, 1.0) / COVERING_SIGMAS
        sigma = float(np.linalg.norm([_GRAVITY_SIGMA, _SQUEEZE_PER_M * deepest_m, off]))
        if abs(off_m) > max(_WORTH_TELLING_M, 0.01 * deepest_m):
            message = f"{by_ctd}, but the mission's {by_key}; that is used, and the depths' uncertainty covers both"
            findings.append(Finding("water_density", "warning", message, "If the CTD is sound, remove water_density."))
        return replace(log, depth_doubt=replace(doubt, scale_sigma=sigma))
    if measured_m is not None:
        if abs(off_m) > _WORTH_TELLING_M:
            message = f"the water's density is the measured one: {by_ctd}, where {by_key}"
            findings.append(Finding("water_density", "info", message, "If the CTD is not sound, give water_density."))
        depth = Depth(log.depth.time_s, measured_m)
        return replace(log, depth=depth, depth_doubt=replace(doubt, scale_sigma=_MEASURED_SIGMA))
    if (lake_m := COVERING_SIGMAS * _UNKNOWN_SIGMA * deepest_m) > _WORTH_TELLING_M:
        message = (
            f"nothing gives the water's density, so it is taken to be the sea's: {by_key} at the deepest, and fresh "
            f"water up to {lake_m:.1f} m more; the depths' uncertainty covers both"
        )
        cure = "Give water_density, about 1025 at sea and 1000 in a lake; or a cast, with --cast."
        findings.append(Finding("density_unknown", "warning", message, cure))
    assumed = replace(doubt, scale_sigma=_UNKNOWN_SIGMA, assumed_pascals_per_m=law.pascals_per_m)
    return replace(log, depth_doubt=assumed)


def in_measured_water(log: Log, mission: Mission, column: seawater.Column) -> Log:
    """The depths by a cast, if nothing else gave the water's density."""
    pascals_per_m = log.depth_doubt.assumed_pascals_per_m
    if pascals_per_m is None:
        return log
    dbar = log.depth.depth_m * pascals_per_m / 1e4
    reaches = column.pressure_dbar[-1] > 0.7 * dbar.max()
    sigma = _MEASURED_SIGMA if reaches else _BELOW_A_CAST_SIGMA
    return replace(
        log,
        depth=Depth(log.depth.time_s, column.depth_m(dbar, _latitude_deg(log, mission))),
        depth_doubt=replace(log.depth_doubt, scale_sigma=sigma, assumed_pascals_per_m=None),
        findings=tuple(finding for finding in log.findings if finding.code != "density_unknown"),
    )
