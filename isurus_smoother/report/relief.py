"""A chart of the seabed as the background of a map."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.chart import Chart
from isurus_smoother.report import charts
from isurus_smoother.report.charts import Box, Trace

_CELLS = 200  # along the longer side
_MARGIN = 0.35  # of the view's longer side: a map is wider than its box, and can be moved
_PALE = [[0, "#fbfbe4"], [0.35, "#cdebd3"], [0.7, "#b0d6e3"], [1, "#a9b4dc"]]  # the tracks must stand out
_SHADE = [[0, "rgba(20,33,46,0.38)"], [0.5, "rgba(20,33,46,0)"], [0.5001, "rgba(255,255,255,0)"], [1, "#ffffff99"]]
_GENTLEST = 0.02  # a slope; a flatter seabed is not shaded as if it had hills


def relief_layers(chart: Chart, view: Box) -> list[Trace]:
    """The depth in colour, lit from the north-west. Nothing, if the chart has no depth near the view."""
    margin_m = _MARGIN * max(view[1] - view[0], view[3] - view[2])
    south_m, north_m, west_m, east_m = chart.bounds_m
    west_m, east_m = max(west_m, view[0] - margin_m), min(east_m, view[1] + margin_m)
    south_m, north_m = max(south_m, view[2] - margin_m), min(north_m, view[3] + margin_m)
    cell_m = max(chart.cell_m, (east_m - west_m) / _CELLS, (north_m - south_m) / _CELLS)
    easts_m, norths_m = np.arange(west_m, east_m, cell_m), np.arange(south_m, north_m, cell_m)
    if min(len(easts_m), len(norths_m)) < 2:
        return []
    depth_m = chart.at(norths_m[:, None], easts_m)
    if not np.isfinite(depth_m).any():
        return []
    deepening_north, deepening_east = np.asarray(np.gradient(depth_m, cell_m))
    facing = (deepening_north - deepening_east) / math.sqrt(2)  # a slope faces the way that it deepens
    steep = max(float(np.percentile(np.abs(np.nan_to_num(facing)), 98)), _GENTLEST)
    colours = charts.heatmap(easts_m, norths_m, depth_m, "Depth (m)", _PALE).probed(label="Chart", unit="m", digits=1)
    shade = charts.heatmap(easts_m, norths_m, facing, "", _SHADE, (-steep, steep)).unprobed
    return [
        replace(trace, label="Chart", colour="#488e9e", spec={**trace.spec, "zsmooth": "fast", "showscale": scaled})
        for trace, scaled in ((colours, True), (shade, False))
    ]
