"""Depth from pressure whose unit and zero may not be what the message's type promises."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.messages.convert import SURFACE_PRESSURE_PA
from isurus_core.mission import Mission

GRAVITY_MPS2 = 9.80665
_AIR_PA = (5e4, 1.05e5)  # from 5,500 m up to a strong high at the sea
# What air reads in each unit, where it cannot be taken for another.
_UNITS = {"kPa": (1e3, 50, 120), "hPa or mbar": (100.0, 500, 1200), "bar": (1e5, 0.5, 1.2), "psi": (6894.757, 13, 17)}


def depth_m(
    time_s: Floats, pressure: Floats, unit_known: bool, own: bool, mission: Mission, label: str, findings: list[Finding]
) -> Floats:
    """NaN where the pressure is impossible. `own` says that our logger recorded it, beside our live navigation."""
    pascals_per_m = mission.water_density * GRAVITY_MPS2
    run = min(9, len(pressure))
    whole = len(pressure) // run * run
    steady, steady_s = (np.median(each[:whole].reshape(-1, run), axis=1) for each in (pressure, time_s))
    # A cell that is starting up, or has dropped out, reads exactly zero.
    if (alive := steady != 0).any() and _air_or_deeper(float(steady[alive].min()), unit_known):
        steady, steady_s = steady[alive], steady_s[alive]
    factor = 1.0
    if not unit_known and steady.min() < _AIR_PA[0]:
        fastest = np.percentile(np.abs(np.diff(steady) / np.diff(steady_s)), 99) if len(steady) > 1 else 0.0
        cure = "Give the unit, as in inputs.depth.fields: {pressure: {unit: kPa}}."
        for unit, (pascals, least, most) in _UNITS.items():
            if least <= steady.min() <= most and fastest * pascals / pascals_per_m < 5.0:
                message = f"{label} reads {steady.min():.4g} at its lowest, so it is taken to be in {unit}, not Pa"
                findings.append(Finding("pressure_unit", "warning", message, cure))
                factor = pascals
                break
        else:
            if steady.max() < 2000:
                message = f"{label} stays between {steady.min():.4g} and {steady.max():.4g}, which is no dive in Pa"
                findings.append(Finding("pressure_unit", "error", message, cure))
    surface_pa = mission.surface_pressure
    if surface_pa is None:
        surface_pa = _find_surface(steady * factor, own, label, findings)
    depths_m = (pressure * factor - surface_pa) / pascals_per_m
    return np.where(depths_m > -4.0, depths_m, np.nan)


def _air_or_deeper(lowest: float, unit_known: bool) -> bool:
    return lowest >= _AIR_PA[0] or (not unit_known and any(low <= lowest <= high for _, low, high in _UNITS.values()))


def _find_surface(steady_pa: Floats, own: bool, label: str, findings: list[Finding]) -> float:
    lowest_pa = float(np.median(steady_pa[steady_pa <= steady_pa.min() + 200]))
    cure = "If that is wrong, give what the cell reads in air as surface_pressure, in Pa."
    if lowest_pa < _AIR_PA[0]:
        zero_pa = lowest_pa if lowest_pa < -1000 else 0.0
        message = f"{label} falls to {lowest_pa:,.0f} Pa, so it is taken for gauge pressure, {zero_pa:,.0f} Pa in air"
        findings.append(Finding("gauge_pressure", "warning", message, cure))
        return zero_pa
    # A floating vehicle's cell is some way under water. Our logs keep the zero they were flown with, if it is near.
    excess_pa = lowest_pa - SURFACE_PRESSURE_PA
    if lowest_pa > _AIR_PA[1] or abs(excess_pa) < 500 or (own and excess_pa > -3000):
        if lowest_pa > _AIR_PA[1] and not own:
            message = f"{label} never reads as low as air, so the surface is taken to be at the standard 101.3 kPa"
            findings.append(Finding("surface_pressure", "info", message, cure))
        return SURFACE_PRESSURE_PA
    message = f"{label}: the surface is taken to be at {lowest_pa / 1e3:.1f} kPa, its lowest steady reading"
    findings.append(Finding("surface_pressure", "info", message, cure))
    return lowest_pa
