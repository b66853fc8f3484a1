"""The page of `isurus plan`."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.track import Track
from isurus_smoother.report import charts
from isurus_smoother.report.afloat import craft_layers
from isurus_smoother.report.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, Chart, Trace
from isurus_smoother.report.page import (
    Banner,
    Block,
    Cell,
    Fact,
    Notes,
    Section,
    Table,
    Text,
    duration,
    metres,
    percent,
    write_page,
)
from isurus_smoother.report.relief import relief_layers
from isurus_smoother.report.timeline import Timeline
from isurus_tools.plan.craft import is_afloat
from isurus_tools.plan.flown import Expected
from isurus_tools.plan.layout import SHALLOWEST_CUT_DEG, Zone, crossings, geometry
from isurus_tools.plan.outlook import Case, Outlook

_CELLS = 160
_MOST_LOSS_MAPS = 8
_BEST_TO_WORST = [[0, "#7fd6b4"], [0.35, "#2a8fbd"], [0.7, "#3b3f99"], [1, "#2b0a3d"]]
_ZONES = {
    Zone.MIRROR: ("Mirror zone", "#cfe6f7"),
    Zone.BASELINE: ("Baseline zone", "#f7d391"),
    Zone.ONE_BEACON: ("One beacon", "#e3c3d8"),
    Zone.OUT_OF_REACH: ("Out of reach", "#c3cbd3"),
}


def write_report(path: Path, name: str, outlook: Outlook) -> None:
    whole, route, area = outlook.whole, outlook.route, _Area(outlook)
    timeline = Timeline(_track(outlook, whole.smoothed), _track(outlook, whole.live), plane=outlook.scenario.plane)
    weakest_s = float(route.time_s[_weakest(whole.smoothed)])
    facts = [
        Fact(metres(whole.smoothed.rms_m), "smoothed error, RMS"),
        Fact(metres(whole.live.rms_m), "live error, RMS"),
        Fact(metres(whole.smoothed.worst_95_m), "95 % radius at the weakest place", (weakest_s, weakest_s)),
        Fact(percent(whole.smoothed.within(outlook.accuracy_m)), f"of the route within {outlook.accuracy_m:g} m"),
        Fact(duration(route.time_s[-1]), "under way"),
    ]
    sections = [
        Section("Findings", [Notes(outlook.findings)]) if outlook.findings else None,
        Section("Along the route", [area.route_map(), _over_time(outlook, timeline)]),
        Section("The layout", [area.fix_map()])
        if len(outlook.losses) > 1 and not is_afloat(outlook.scenario)
        else None,
        Section("Losing a beacon", _losses(outlook, area)) if outlook.losses else None,
    ]
    banner = Banner(outlook.level, outlook.headline, outlook.sentences, facts)
    subtitle = "The error to expect, by covariance analysis of the full method"
    write_page(path, f"Plan: {name}", subtitle, banner, sections, timeline)


def _track(outlook: Outlook, expected: Expected) -> Track:
    place = dict(zip(("north_m", "east_m", "depth_m"), outlook.route.ned_m.T, strict=True))
    angles = dict.fromkeys(("heading_rad", "pitch_rad", "roll_rad"), np.full(len(expected.time_s), np.nan))
    return Track(time_s=expected.time_s, cov_ne_m2=expected.square_m2, **place, **angles)


def _weakest(expected: Expected) -> int:
    return int(np.argmax(expected.radius_95_m * (expected.time_s >= expected.after_s)))


def _over_time(outlook: Outlook, timeline: Timeline) -> Chart:
    minutes, whole = outlook.route.time_s / 60, outlook.whole
    traces = [
        charts.series("Live", minutes, whole.live.radius_95_m, ORANGE),
        charts.series("Smoothed", minutes, whole.smoothed.radius_95_m, BLUE),
        charts.line("Asked for", minutes[[0, -1]], [outlook.accuracy_m] * 2, GREY, dash="dash").unprobed,
    ]
    if (fixed := outlook.route.has_fix).any():
        traces.append(
            charts.points("GNSS", minutes[fixed], 0 * minutes[fixed], GREEN, symbol="square", size=6).unprobed
        )
    top_m = 1.15 * max(whole.live.worst_95_m, whole.smoothed.worst_95_m, outlook.accuracy_m)
    caption = "Lost pings are spread evenly here. In a real gap the live error rises for a while."
    y_axis = {"range": [-0.03 * top_m, top_m]}
    return timeline.chart("95 % radius over time", traces, "95 % radius (m)", "m", caption=caption, y_axis=y_axis)


def _losses(outlook: Outlook, area: "_Area") -> list[Block]:
    def with_growth(error_m: float, whole_m: float) -> str:
        times = error_m / whole_m
        growth = f"{round(100 * (times - 1)):+d} %" if times < 3 else f"{times:.0f} times"
        return metres(error_m) + f" ({growth})" * (times != 1)

    def row(name: Text, case: Case) -> list[Text]:
        return [
            name,
            with_growth(case.smoothed.rms_m, outlook.whole.smoothed.rms_m),
            with_growth(case.live.rms_m, outlook.whole.live.rms_m),
            metres(case.smoothed.worst_95_m),
            percent(case.smoothed.within(outlook.accuracy_m)),
            str(len(crossings(case.along))),
        ]

    header = ["Lost", "Smoothed RMS", "Live RMS", "Worst 95 % radius", f"Within {outlook.accuracy_m:g} m"]
    rows, dearest = [row("None", outlook.whole)], outlook.dearest
    for name in outlook.loss_costs:
        marked = name in dearest and len(dearest) < len(outlook.losses)
        rows.append(row(Cell(f"Beacon {name}", "caution") if marked else f"Beacon {name}", outlook.losses[name]))
    note = "The beacons are in order of what their loss adds to the live or the smoothed error, whichever grows more."
    mapped = list(outlook.loss_costs)[:_MOST_LOSS_MAPS]
    maps = [area.loss_map(name) for name in outlook.losses if name in mapped]
    mirrors = (
        "A mirror crossing is a place where the route crosses the line through the only beacons in reach. Their ranges"
        " fit both sides of that line alike, so the live filter could take the wrong one."
        " A beacon off the line cures that."
    )
    return [note, Table([*header, "Mirror crossings"], rows), mirrors, *maps]


class _Area:
    """The maps, on one grid at the route's usual depth."""

    def __init__(self, outlook: Outlook) -> None:
        self._outlook, scenario, ned_m = outlook, outlook.scenario, outlook.route.ned_m
        self._beacons_m = np.array([scenario.beacon_ned_m(beacon) for beacon in scenario.beacons]).reshape(-1, 3)
        all_m, tracks = np.r_[ned_m, self._beacons_m], outlook.foreseen.measured.tracks
        box = charts.box_around(np.r_[all_m[:, 1], tracks.east_m], np.r_[all_m[:, 0], tracks.north_m])
        west, east, south, north = box
        self._views = {"Layout": box, "Route": charts.box_around(ned_m[:, 1], ned_m[:, 0])}
        # Wide enough to fill a map of any shape.
        steps_m = np.linspace(-1, 1, _CELLS) * max(east - west, north - south)
        self._east_m, self._north_m = (west + east) / 2 + 1.1 * steps_m, (south + north) / 2 + 0.8 * steps_m
        self._depth_m = float(np.median(ned_m[:, 2]))
        east_m, north_m = np.meshgrid(self._east_m, self._north_m)
        self._cells_m = np.column_stack([north_m.ravel(), east_m.ravel(), np.full(east_m.size, self._depth_m)])

    def route_map(self) -> Chart:
        caption = "The route's colour is the 95 % radius after smoothing, from this plan's best to its worst."
        if self._outlook.losses and not is_afloat(self._outlook.scenario):
            caption += (
                f" In a baseline zone the range circles cut at under {SHALLOWEST_CUT_DEG:g}°. In a mirror zone the"
                " beacons in reach stand in one line, and the ranges fit either side of it."
            )
        whole = self._outlook.whole
        route = self._route(whole, [whole])
        weakest = self._weakest_mark("Weakest live", whole.live, "#a86400", "bottom center")
        traces = [*self._ground(), self._reach(), *self._paths(None), weakest, *route, *self._beacons(None)]
        return charts.map_chart("Expected error", traces, self._views, caption)

    def loss_map(self, name: str) -> Chart:
        lost = list(self._outlook.losses).index(name)
        route = self._route(self._outlook.losses[name], list(self._outlook.losses.values()))
        traces = [*self._zones(lost), *self._paths(lost), *route, *self._beacons(lost)]
        return replace(charts.map_chart(f"Without {name}", traces, self._views), half=True)

    def fix_map(self) -> Chart:
        fix_m = geometry(self._outlook.scenario, self._cells_m).fix_95_m
        best_m = float(np.nanmin(fix_m, initial=1e3))
        colours = charts.heatmap(
            self._east_m, self._north_m, fix_m.reshape(_CELLS, -1), "m", "YlGnBu", (best_m, 4 * best_m)
        )
        colours = replace(colours, spec={**colours.spec, "reversescale": True, "opacity": 0.75})
        colours = colours.probed(label="95 % radius of one fix", digits=2)
        ned_m = self._outlook.route.ned_m
        traces = [
            colours,
            self._reach(),
            charts.line("Route", ned_m[:, 1], ned_m[:, 0], INK, width=1).unprobed,
            *self._beacons(None),
        ]
        caption = (
            f"The 95 % radius from one range of each beacon, {self._depth_m:.0f} m deep, with the beacons and the "
            "sound speed as uncertain as the mission says. A dive averages and calibrates, so it does better."
        )
        return charts.map_chart("A single fix", traces, self._views, caption)

    def _ground(self) -> list[Trace]:
        """The zones, over the chart if there is one. The route has the map's one scale of colours."""
        sounded = self._outlook.flown.sounded
        if not (layers := relief_layers(sounded.chart, self._views["Layout"]) if sounded else []):
            return self._zones(None)
        zones = self._zones(None) if self._outlook.losses else []
        return [
            *(replace(layer, spec={**layer.spec, "showscale": False}) for layer in layers),
            *(replace(zone, spec={**zone.spec, "opacity": 0.55}) for zone in zones),
        ]

    def _zones(self, lost: int | None) -> list[Trace]:
        zones, traces = geometry(self._outlook.scenario, self._cells_m, lost).zone.reshape(_CELLS, -1), []
        for zone, (label, colour) in _ZONES.items():
            if (zones == zone).any():
                inside = np.where(zones == zone, 1.0, np.nan)
                spec = charts.heatmap(self._east_m, self._north_m, inside, "", [[0, colour], [1, colour]], (0, 2)).spec
                traces.append(Trace(label, colour, "■", {**spec, "showscale": False}))
        return traces

    def _weakest_mark(self, label: str, expected: Expected, colour: str, side: str) -> Trace:
        north_m, east_m, _ = self._outlook.route.ned_m[[_weakest(expected)]].T
        names = [f"{label}: {metres(expected.worst_95_m)}"]
        mark = charts.points("Weakest places", east_m, north_m, colour, symbol="circle-open", size=17, names=names)
        return replace(mark, spec={**mark.spec, "textposition": side}).unprobed

    def _route(self, case: Case, compared: list[Case]) -> list[Trace]:
        """The cases that are `compared` share one scale of colours."""
        route, radius_m, accuracy_m = self._outlook.route, case.smoothed.radius_95_m, self._outlook.accuracy_m
        north_m, east_m, _ = route.ned_m.T
        rows = charts.evenly(len(north_m), 2500)
        rows = rows[np.argsort(radius_m[rows])]  # where the route passes twice, the worse lies on top
        best_m = min(float(each.smoothed.radius_95_m.min()) for each in compared)
        worst_m = max(1.02 * best_m, *(each.smoothed.worst_95_m for each in compared))
        marker = {"color": charts.packed(radius_m[rows]), "colorscale": _BEST_TO_WORST, "cmin": best_m, "cmax": worst_m}
        columns = {"minutes": route.time_s[rows] / 60, "pull": 6 * radius_m[rows] / worst_m}
        dots = charts.points("Route", east_m[rows], north_m[rows], BLUE)
        dots = dots.probed(columns | {"radius": radius_m[rows], "live_radius": case.live.radius_95_m[rows]})
        traces = [
            replace(dots, spec={**dots.spec, "marker": {**marker, "size": 5, "colorbar": charts.colour_bar("m")}}),
            self._weakest_mark("Weakest", case.smoothed, "#b01e14", "top center"),
        ]
        if len(missed := rows[radius_m[rows] > accuracy_m]):
            traces.insert(
                0,
                charts.points(f"Misses {accuracy_m:g} m", east_m[missed], north_m[missed], "#ff9d8c", size=11).unprobed,
            )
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
        label = f"Reach, {metres(lbl.max_range)}" if lbl and np.isfinite(rim_m).any() else ""
        return charts.line(label, rim_m.imag, rim_m.real, GREY, width=1, dash="dash").unprobed

    def _beacons(self, lost: int | None) -> list[Trace]:
        def marks(label: str, rows: list[int], colour: str, symbol: str) -> list[Trace]:
            places_m: Floats = self._beacons_m[rows]
            names = [self._outlook.scenario.beacons[row].id for row in rows]
            if lost is None and len(dearest := self._outlook.dearest) < len(self._outlook.losses):
                names = [f"{name} matters most" if name in dearest else name for name in names]
            trace = charts.points(label, places_m[:, 1], places_m[:, 0], colour, symbol=symbol, size=10, names=names)
            return [trace] if rows else []

        fixed = np.flatnonzero(np.isfinite(self._beacons_m[:, 0])).tolist()
        kept, gone = [row for row in fixed if row != lost], [row for row in fixed if row == lost]
        return marks("Beacons", kept, INK, "diamond") + marks("Lost", gone, RED, "x-thin")

    def _paths(self, lost: int | None) -> list[Trace]:
        tracks, beacons = self._outlook.foreseen.measured.tracks, self._outlook.scenario.beacons
        names = [beacon.id for row, beacon in enumerate(beacons) if beacon.moving and row != lost]
        return craft_layers({name: tracks.take(tracks.beacon == name) for name in names})
