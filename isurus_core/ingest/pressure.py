"""Depth from pressure whose unit and zero may not be what the message's type promises."""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.messages.convert import SURFACE_PRESSURE_PA
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input
from isurus_core.streams.elementwise import Value, only_if

GRAVITY_MPS2 = 9.80665
AIR_PA = (5e4, 1.05e5)  # from 5,500 m up to a strong high at the sea
_THIN_AIR_PA = SURFACE_PRESSURE_PA - 3000  # above this, the weather is told apart from the cell's draught later
# What air reads in each unit, where it cannot be taken for another.
_UNITS = {"kPa": (1e3, 50, 120), "hPa": (100.0, 500, 1200), "bar": (1e5, 0.5, 1.2), "psi": (6894.757, 13, 17)}
_RUN = 9  # readings, whose median is a steady one
_FASTEST_MPS = 5.0


class Law(NamedTuple):
    pascals: float  # in one of the cell's units
    surface_pa: float
    pascals_per_m: float
    findings: tuple[Finding, ...] = ()
    lowest_pa: float = math.nan  # the lowest steady reading

    def depth_m(self, pressure: Value) -> Value:
        """NaN where the pressure is impossible."""
        depth_m = (pressure * self.pascals - self.surface_pa) / self.pascals_per_m
        return only_if(depth_m > -4.0, depth_m)


def has_unit(given: Input) -> bool:
    rule = given.fields.get("pressure")
    return bool(rule and (rule.unit or rule.scale != 1))


def law_of(time_s: Floats, pressure: Floats, unit_known: bool, own: bool, mission: Mission, label: str) -> Law:
    """`own` says that our logger recorded it, beside our live navigation."""
    run = min(_RUN, len(pressure))
    whole = len(pressure) // run * run
    steady, steady_s = (np.median(each[:whole].reshape(-1, run), axis=1) for each in (pressure, time_s))
    # A cell that is starting up, or has dropped out, reads exactly zero.
    if (alive := steady != 0).any() and _air_or_deeper(float(steady[alive].min()), unit_known):
        steady = steady[alive]
        steady_s = steady_s[alive]
    fastest = np.percentile(np.abs(np.diff(steady) / np.diff(steady_s)), 99) if len(steady) > 1 else 0.0
    return _law(steady, float(fastest), unit_known, own, mission, label)


class LiveCell:
    """The same law, from the lowest and the highest steady reading so far."""

    def __init__(self, unit_known: bool, mission: Mission, label: str) -> None:
        self._context = unit_known, True, mission, label
        self._run: list[float] = []
        self._lowest = math.inf
        self._highest = -math.inf
        self._spread = 0.0
        self.law: Law | None = None

    def depth_m(self, pressure: float) -> float | None:
        """None for the first few readings of a cell that does not read as the sea's air in Pa."""
        self._run.append(pressure)
        if len(self._run) == _RUN:
            run = sorted(self._run)
            self._run = []
            steady = run[_RUN // 2]
            if steady and (steady < min(self._lowest, _THIN_AIR_PA) or self._highest < min(steady, 2000)):
                if steady < self._lowest:
                    self._lowest = steady
                    self._spread = run[-2] - run[1]
                self._highest = max(steady, self._highest)
                # A unit is wrong in which the readings of one run lie a metre apart.
                self.law = _law(np.array([self._lowest, self._highest]), _FASTEST_MPS * self._spread, *self._context)
        unit_known, _, mission, _ = self._context
        if self.law is None and (pressure > _THIN_AIR_PA or (unit_known and mission.surface_pressure is not None)):
            self.law = _law(np.array([pressure]), 0.0, *self._context)
        return self.law.depth_m(pressure) if self.law else 0.0 if unit_known and not pressure else None


def _law(steady: Floats, fastest: float, unit_known: bool, own: bool, mission: Mission, label: str) -> Law:
    """`fastest` is in the cell's units a second."""
    pascals_per_m = mission.water_density * GRAVITY_MPS2
    factor = 1.0
    findings = []
    if not unit_known and steady.min() < AIR_PA[0]:
        cure = "Give its unit, as in `inputs.depth.fields: {pressure: {unit: dbar}}`."
        for unit, (pascals, least, most) in _UNITS.items():
            if least <= steady.min() <= most and fastest * pascals / pascals_per_m < _FASTEST_MPS:
                message = f"{label} reads {steady.min():.4g} at its lowest, so it is taken to be in {unit}, not Pa"
                remedy = f"inputs.depth.fields: {{pressure: {{unit: {unit}}}}}"
                confirm = f"To confirm that, add `{remedy}` to the mission."
                findings.append(Finding("pressure_unit", "warning", message, confirm, source=label, remedy=remedy))
                factor = pascals
                break
        else:
            if steady.max() < 2000:
                message = f"{label} stays between {steady.min():.4g} and {steady.max():.4g}, which in Pa is no dive"
                findings.append(Finding("pressure_unit", "error", message, cure))
    surface_pa = mission.surface_pressure
    steady_pa = steady * factor
    lowest_pa = float(np.median(steady_pa[steady_pa <= steady_pa.min() + 200]))
    if surface_pa is None:
        surface_pa = _find_surface(lowest_pa, unit_known, own, label, findings)
    return Law(factor, surface_pa, pascals_per_m, tuple(findings), lowest_pa)


def _air_or_deeper(lowest: float, unit_known: bool) -> bool:
    return lowest >= AIR_PA[0] or (not unit_known and any(low <= lowest <= high for _, low, high in _UNITS.values()))


def _find_surface(lowest_pa: float, unit_known: bool, own: bool, label: str, findings: list[Finding]) -> float:
    cure = "If that is wrong, give what the cell reads in air as surface_pressure, in Pa."
    if lowest_pa < AIR_PA[0]:
        zero_pa = lowest_pa if lowest_pa < -1000 else 0.0
        message = f"{label} falls to {lowest_pa:,.0f} Pa, so it is taken for gauge pressure, {zero_pa:,.0f} Pa in air"
        plain = unit_known and abs(lowest_pa) < 5000
        findings.append(Finding("gauge_pressure", "info" if plain else "warning", message, cure))
        return zero_pa
    # A floating vehicle's cell is some way under water. In our own logs its mount says how far.
    if lowest_pa > AIR_PA[1] or abs(lowest_pa - SURFACE_PRESSURE_PA) < 500 or (own and lowest_pa > _THIN_AIR_PA):
        if lowest_pa > AIR_PA[1] and not own:
            message = f"{label} never reads as low as air, so the surface is taken to be at the standard 101.3 kPa"
            findings.append(Finding("surface_pressure", "info", message, cure))
        return SURFACE_PRESSURE_PA
    message = f"{label}: the surface is taken to be at {lowest_pa / 1e3:.1f} kPa, its lowest steady reading"
    findings.append(Finding("surface_pressure", "info", message, cure))
    return lowest_pa
