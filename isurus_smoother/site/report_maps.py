"""The maps of a site's report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, GREY, INK, ORANGE, PALETTE, PURPLE, RED, Box, Chart, Trace
from isurus_smoother.report.relief import relief_layers
from isurus_smoother.results.gaps import broken_at_gaps
from isurus_smoother.site.contours import Contour
from isurus_smoother.site.product import Product
from isurus_smoother.site.site import SiteDive

MOST_GAPS = 30
_CELLS = 250  # along the longer side
_DOUBT = [[0, "#ffffe5"], [0.35, "#fee391"], [0.7, "#fe9929"], [1, "#8c2d04"]]


def depth_map(made: Product, lines: Sequence[Contour]) -> Chart:
    views = _views(made)
    traces = []
    if made.seabed and (layers := relief_layers(made.seabed.chart, views["Survey"])):
        colours, shade = (replace(layer, label="Seabed") for layer in layers)
        colours = replace(colours, spec={**colours.spec, "colorscale": charts.DEEP})
        traces += [colours.probed(label="Seabed", digits=2), shade]
    if lines:
        north_m, east_m = _joined([line.ne_m for line in lines])
        traces.append(charts.line("Contours", east_m, north_m, INK, width=0.5, most=60_000).unprobed)
    for index, dive in enumerate(made.site.dives):
        track = _track(dive.after, dive.name, PALETTE[index % len(PALETTE)], len(made.site.dives))
        traces.append(replace(track, hidden=bool(made.seabed)))
    caption = (
        f"Depth below {made.datum}, lit from the north-west. A key shows a dive's track."
        if made.seabed
        else "The dives' tracks. There is no seabed to show."
    )
    return charts.map_chart("", [*traces, *_shoals(made), *_beacons(made)], views, caption)


def doubt_map(made: Product) -> Chart:
    assert made.seabed
    chart = made.seabed.chart
    step = -(-max(chart.depth_m.shape) // _CELLS)
    sides = zip(chart.first_m, chart.depth_m.shape, strict=True)
    norths_m, easts_m = (first_m + chart.cell_m * np.arange(0, count, step) for first_m, count in sides)
    doubt_m = made.seabed.uncertainty_95_m[::step, ::step]
    limits_m = 0.0, float(np.nanpercentile(made.seabed.uncertainty_95_m, 99))
    picture = charts.heatmap(easts_m, norths_m, doubt_m, "m", _DOUBT, limits_m)
    traces = [picture.probed(label="Uncertainty at 95 %", digits=2), *_tracks(made)]
    if gaps := made.coverage.gaps[:MOST_GAPS]:
        label = "Lines that would fill the gaps"
        north_m, east_m = _joined([gap.ends_ne_m for gap in gaps])
        middles_m = np.array([gap.ends_ne_m.mean(axis=0) for gap in gaps])
        names = [str(number) for number in range(1, len(gaps) + 1)]
        traces += [
            charts.line(label, east_m, north_m, BLUE, width=2, dash="dash").unprobed,
            charts.points(label, middles_m[:, 1], middles_m[:, 0], BLUE, size=6, names=names),
        ]
    caption = "Half the width of each depth's 95 % interval. Where the map is blank, no depth is given."
    return charts.map_chart("The depth's uncertainty", traces, {"Survey": _views(made)["Survey"]}, caption)


def crossings_map(made: Product) -> Chart:
    table = made.crossings
    outside = np.abs(table["difference_levelled"]) > table["allowed_95"]
    kinds = (
        ("Checks", made.checks & ~outside, BLUE, "circle"),
        ("Used in the fit", made.mapped_crossings & ~made.checks & ~outside, ORANGE, "circle-open"),
        ("Outside their uncertainty", made.mapped_crossings & outside, RED, "diamond"),
        ("With a dive that is not in the map", ~made.mapped_crossings, INK, "x-thin"),
    )
    traces = _tracks(made)
    for label, rows, colour, symbol in kinds:
        if rows.any():
            marks = charts.points(label, table["east"][rows], table["north"][rows], colour, symbol=symbol, size=8)
            traces.append(marks.probed({"value": table["difference_levelled"][rows]}, digits=2))
    caption = "With the dives levelled." if made.levels.knots_s else ""
    return charts.map_chart("Where they are", traces, {"Survey": _views(made)["Survey"]}, caption)


def _views(made: Product) -> dict[str, Box]:
    """A dive that is not in the map may lie anywhere, so it does not decide the view."""
    tracks = [dive.after.track for index, dive in enumerate(made.site.dives) if index not in made.unmapped]
    tracks = tracks or [dive.after.track for dive in made.site.dives]
    east_m, north_m = (np.concatenate([track[name] for track in tracks]) for name in ("east", "north"))
    views = {"Survey": charts.box_around(east_m, north_m)}
    if beacons := made.site.beacons.values():
        more_east_m, more_north_m = np.transpose([(beacon.east_m, beacon.north_m) for beacon in beacons])
        views["With the beacons"] = charts.box_around(np.r_[east_m, more_east_m], np.r_[north_m, more_north_m])
    return views


def _tracks(made: Product) -> list[Trace]:
    return [_track(dive.after, "Tracks", GREY, len(made.site.dives), 0.8).unprobed for dive in made.site.dives]


def _track(dive: SiteDive, label: str, colour: str, among: int, width: float = 1.4) -> Trace:
    east_m = broken_at_gaps(dive.track["time"], dive.track["east"])
    return charts.line(label, east_m, dive.track["north"], colour, width=width, most=max(30_000 // among, 300))


def _shoals(made: Product) -> list[Trace]:
    if not (shoals := made.levels.shoals):
        return []
    north_m, east_m = np.transpose([shoal.middle_m for shoal in shoals])
    marks = charts.points("Shoals that one pass saw", east_m, north_m, RED, symbol="triangle-up", size=10)
    return [marks.probed({"value": [shoal.rise_m for shoal in shoals]}, label="Rise", digits=1)]


def _beacons(made: Product) -> list[Trace]:
    if not (beacons := made.site.beacons):
        return []
    north_m, east_m = np.transpose([(beacon.north_m, beacon.east_m) for beacon in beacons.values()])
    return [charts.points("Beacons", east_m, north_m, PURPLE, symbol="diamond", size=9, names=list(beacons))]


def _joined(lines_m: Sequence[Floats]) -> Floats:
    """North and east, with NaN between the lines."""
    return np.concatenate([part for line_m in lines_m for part in (line_m, np.full((1, 2), np.nan))]).T
