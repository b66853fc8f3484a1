"""The page of `isurus plan`."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, Chart, Trace
from isurus_smoother.report.page import (
    Banner,
    Block,
    Fact,
    Notes,
    Section,
    Table,
    duration,
    metres,
    percent,
    write_page,
)
from isurus_tools.plan.layout import SHALLOWEST_CUT_DEG, Zone, crossings, geometry
from isurus_tools.plan.outlook import Case, Outlook

_CELLS = 160
_MOST_LOSS_MAPS = 8
_MET_OR_MISSED = [[0, "#35c28f"], [0.5, BLUE], [0.5, "#f0502e"], [1, "#6b0a12"]]
_ZONES = {
    Zone.MIRROR: ("Mirror zone", "#cfe6f7"),
    Zone.BASELINE: ("Baseline zone", "#f7d391"),
    Zone.ONE_BEACON: ("One beacon", "#e3c3d8"),
    Zone.OUT_OF_REACH: ("Out of reach", "#c3cbd3"),
}


def write_report(path: Path, name: str, outlook: Outlook) -> None:
    whole, route, area = outlook.whole, outlook.route, _Area(outlook)
    facts = [
        Fact(metres(whole.smoothed.rms_m), "smoothed error, RMS"),
        Fact(metres(whole.live.rms_m), "live error, RMS"),
        Fact(percent(whole.smoothed.within(outlook.accuracy_m)), f"of the route within {outlook.accuracy_m:g} m"),
        Fact(duration(route.time_s[-1]), "under way"),
    ]
    sections = [
        Section("Findings", [Notes(outlook.findings)]) if outlook.findings else None,
        Section("Along the route", [area.route_map(), _over_time(outlook)]),
        Section("The layout", [area.fix_map()]) if len(outlook.losses) > 1 else None,
        Section("Losing a beacon", _losses(outlook, area)) if outlook.losses else None,
    ]
    banner = Banner(outlook.level, outlook.headline, outlook.sentences, facts)
    write_page(
        path, f"Plan: {name}", "The error to expect, by covariance analysis of the full method", banner, sections
    )


def _over_time(outlook: Outlook) -> Chart:
    minutes, whole = outlook.route.time_s / 60, outlook.whole
    traces = [
        charts.series("Live", minutes, whole.live.radius_95_m, ORANGE),
        charts.series("Smoothed", minutes, whole.smoothed.radius_95_m, BLUE),
        charts.line("Asked for", minutes[[0, -1]], [outlook.accuracy_m] * 2, GREY, dash="dash"),
    ]
    if (fixed := outlook.route.has_fix).any():
        traces.append(charts.points("GNSS", minutes[fixed], 0 * minutes[fixed], GREEN, symbol="square", size=6))
    top_m = 1.15 * max(whole.live.worst_95_m, whole.smoothed.worst_95_m, outlook.accuracy_m)
    caption = "Lost pings are spread evenly here. In a real gap the live error rises for a while."
    y_axis = {"range": [-0.03 * top_m, top_m]}
    return Chart("95 % radius over time", traces, "Minutes", "95 % radius (m)", caption, y_axis=y_axis)


def _losses(outlook: Outlook, area: "_Area") -> list[Block]:
    cases = {"None": outlook.whole} | {f"Beacon {name}": case for name, case in outlook.losses.items()}
    header = [
        "Lost",
        "Smoothed RMS",
        "Live RMS",
        "Worst 95 % radius",
        f"Within {outlook.accuracy_m:g} m",
        "Mirror crossings",
    ]
    rows = [
        [
            *(name, metres(case.smoothed.rms_m), metres(case.live.rms_m), metres(case.smoothed.worst_95_m)),
            *(percent(case.smoothed.within(outlook.accuracy_m)), str(len(crossings(case.along)))),
        ]
        for name, case in cases.items()
    ]
    dearest = sorted(outlook.losses, key=lambda name: -outlook.losses[name].smoothed.rms_m)[:_MOST_LOSS_MAPS]
    return [Table(header, rows), *(area.loss_map(name) for name in outlook.losses if name in dearest)]


class _Area:
    """The maps, on one grid at the route's usual depth."""

    def __init__(self, outlook: Outlook) -> None:
        self._outlook, scenario, ned_m = outlook, outlook.scenario, outlook.route.ned_m
        self._beacons_m = np.array([scenario.beacon_ned_m(beacon) for beacon in scenario.beacons]).reshape(-1, 3)
        all_m = np.r_[ned_m, self._beacons_m]
        west, east, south, north = box = charts.box_around(all_m[:, 1], all_m[:, 0])
        self._views = {"Layout": box, "Route": charts.box_around(ned_m[:, 1], ned_m[:, 0])}
        # Wide enough to fill a map of any shape.
        steps_m = np.linspace(-1, 1, _CELLS) * max(east - west, north - south)
        self._east_m, self._north_m = (west + east) / 2 + 1.1 * steps_m, (south + north) / 2 + 0.8 * steps_m
        self._depth_m = float(np.median(ned_m[:, 2]))
        east_m, north_m = np.meshgrid(self._east_m, self._north_m)
        self._cells_m = np.column_stack([north_m.ravel(), east_m.ravel(), np.full(east_m.size, self._depth_m)])

    def route_map(self) -> Chart:
        caption = (
            f"The route's colour is the 95 % radius after smoothing: red misses {self._outlook.accuracy_m:g} m. In a "
            f"baseline zone the range circles cut at under {SHALLOWEST_CUT_DEG:g}°. In a mirror zone the beacons in "
            "reach stand in one line, and the ranges fit either side of it."
        )
        traces = [*self._zones(None), self._reach(), *self._route(self._outlook.whole), *self._beacons(None)]
        return charts.map_chart("Expected error", traces, self._views, caption)

    def loss_map(self, name: str) -> Chart:
        lost = list(self._outlook.losses).index(name)
        traces = [*self._zones(lost), *self._route(self._outlook.losses[name]), *self._beacons(lost)]
        return replace(charts.map_chart(f"Without {name}", traces, self._views), half=True)

    def fix_map(self) -> Chart:
        fix_m = geometry(self._outlook.scenario, self._cells_m).fix_95_m
        best_m = float(np.nanmin(fix_m, initial=1e3))
        colours = charts.heatmap(
            self._east_m, self._north_m, fix_m.reshape(_CELLS, -1), "m", "YlGnBu", (best_m, 4 * best_m)
        )
        colours = replace(colours, spec={**colours.spec, "reversescale": True, "opacity": 0.75})
        ned_m = self._outlook.route.ned_m
        traces = [
            colours,
            self._reach(),
            charts.line("Route", ned_m[:, 1], ned_m[:, 0], INK, width=1),
            *self._beacons(None),
        ]
        caption = (
            f"The 95 % radius from one range of each beacon, {self._depth_m:.0f} m deep, with the beacons and the "
            "sound speed as uncertain as the mission says. A dive averages and calibrates, so it does better."
        )
        return charts.map_chart("A single fix", traces, self._views, caption)

    def _zones(self, lost: int | None) -> list[Trace]:
        zones, traces = geometry(self._outlook.scenario, self._cells_m, lost).zone.reshape(_CELLS, -1), []
        for zone, (label, colour) in _ZONES.items():
            if (zones == zone).any():
                inside = np.where(zones == zone, 1.0, np.nan)
                spec = charts.heatmap(self._east_m, self._north_m, inside, "", [[0, colour], [1, colour]], (0, 2)).spec
                traces.append(Trace(label, colour, "■", {**spec, "showscale": False, "hoverinfo": "skip"}))
        return traces

    def _route(self, case: Case) -> list[Trace]:
        north_m, east_m, _ = self._outlook.route.ned_m.T
        radius_m, rows = case.smoothed.radius_95_m, charts.evenly(len(north_m), 2500)
        rows = rows[np.argsort(radius_m[rows])]  # where the route passes twice, the worse lies on top
        bar = {"title": {"text": "m"}, "thickness": 10, "outlinewidth": 0, "xpad": 4, "ypad": 0}
        top_m = 2 * self._outlook.accuracy_m
        marker = {"color": charts.packed(radius_m[rows]), "colorscale": _MET_OR_MISSED, "cmin": 0, "cmax": top_m}
        dots = charts.points("Route", east_m[rows], north_m[rows], BLUE)
        spec = {**dots.spec, "marker": {**marker, "size": 5, "colorbar": bar}}
        traces = [replace(dots, spec=spec | {"hovertemplate": "%{marker.color:.2f} m<extra></extra>"})]
        if len(crossed := crossings(case.along)):
            traces.append(
                charts.points("Mirror crossing", east_m[crossed], north_m[crossed], RED, symbol="circle-open", size=11)
            )
        return traces

    def _reach(self) -> Trace:
        lbl = self._outlook.scenario.simulation.sensors.lbl
        level_m2 = (lbl.max_range if lbl else 0.0) ** 2 - (self._beacons_m[:, 2:] - self._depth_m) ** 2
        turn = np.exp(1j * np.r_[np.linspace(0, math.tau, 181), np.nan])
        rim_m = (self._beacons_m[:, :2] @ [[1], [1j]] + np.sqrt(np.maximum(level_m2, 0.0)) * turn).ravel()
        label = f"Reach, {metres(lbl.max_range)}" if lbl and len(rim_m) else ""
        return charts.line(label, rim_m.imag, rim_m.real, GREY, width=1, dash="dash")

    def _beacons(self, lost: int | None) -> list[Trace]:
        def marks(label: str, rows: list[int], colour: str, symbol: str) -> list[Trace]:
            places_m: Floats = self._beacons_m[rows]
            names = [self._outlook.scenario.beacons[row].id for row in rows]
            trace = charts.points(label, places_m[:, 1], places_m[:, 0], colour, symbol=symbol, size=10, names=names)
            return [trace] if rows else []

        kept = [row for row in range(len(self._beacons_m)) if row != lost]
        return marks("Beacons", kept, INK, "diamond") + marks("Lost", [] if lost is None else [lost], RED, "x-thin")
