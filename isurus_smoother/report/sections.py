"""Sections through the water: a quantity in colour, against depth and either time or the distance along the track."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_smoother.report import charts
from isurus_smoother.report.charts import INK, Chart, Scale, Trace
from isurus_smoother.report.page import duration
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.tables import Table
from isurus_smoother.science.cycles import Cycles, cycles_of

DOWNWARD = {"autorange": "reversed"}
_CELLS = 45, 400  # in depth, and along
_GLIDER_ROWS, _HALF_COLUMNS = 80, 180
_BRIDGED_S = 600.0
_BRIDGED_DIVES = 1.5  # some gliders sample only one profile of each dive
_MOST_MARKED_PROFILES = 80  # the samples of more would hide the picture


def for_pointer(dive: Dive, table: Table) -> dict[str, Floats]:
    """Each sample's own time, place and uncertainty."""
    place = {name: table[name] for name in ("north", "east", "depth")}
    return {"minutes": (table["time"] - dive.solution.start_s) / 60, **place, "radius": table["uncertainty_95"]}


@dataclass(frozen=True)
class Sections:
    """Those of one table of samples."""

    dive: Dive
    timeline: Timeline
    table: Table

    @cached_property
    def cycles(self) -> Cycles | None:
        return cycles_of(self.dive.solution)

    @cached_property
    def sampled(self) -> dict[str, Floats]:
        return for_pointer(self.dive, self.table)

    @property
    def note(self) -> str:
        gaps = f"At each depth, gaps of up to {duration(self._bridged_s)} are interpolated."
        if not self.cycles:
            return f"The samples lie along the black line. {gaps}"
        return f"The dots are samples. {gaps}" if self._is_marked else gaps

    def over_time(self, title: str, values: Floats, unit: str, scale: Scale, half: bool = True) -> Chart:
        traces = self._traces(title, values, unit, scale, self.sampled["minutes"], self._bridged_s / 60, half)
        return self.timeline.chart(f"{title} over time", traces, "Depth (m)", "", y_axis=DOWNWARD, half=half)

    def along_track(self, title: str, values: Floats, unit: str, scale: Scale, half: bool = True) -> Chart:
        distance_m = self._distance_m
        speed_mps = max(np.ptp(distance_m), 1.0) / max(np.ptp(self.table["time"]), 0.06)
        traces = self._traces(title, values, unit, scale, distance_m, self._bridged_s * speed_mps, half)
        x_title, x_axis = charts.length_axis("Distance flown", self.timeline.distance_m[-1])
        style = dict[str, Any](x_axis=x_axis, y_axis=DOWNWARD, half=half)
        return Chart(f"{title} along the track", traces, x_title, "Depth (m)", along="distance", **style)

    @cached_property
    def _distance_m(self) -> Floats:
        return np.interp(60 * self.sampled["minutes"], self.dive.solution.smoothed.time_s, self.timeline.distance_m)

    @cached_property
    def _bridged_s(self) -> float:
        if not self.cycles:
            return _BRIDGED_S
        return max(_BRIDGED_DIVES * float(np.percentile(np.diff(self.cycles.dives_s), 90)), _BRIDGED_S)

    @property
    def _is_marked(self) -> bool:
        return not self.cycles or len(self.cycles.profiles_s) <= _MOST_MARKED_PROFILES

    def _traces(
        self, title: str, values: Floats, unit: str, scale: Scale, x: Floats, bridged: float, half: bool
    ) -> list[Trace]:
        rows = np.flatnonzero(np.isfinite(values + self.table["depth"]))
        x, depth_m = x[rows], self.table["depth"][rows]
        cells = (_glider_rows(depth_m), _HALF_COLUMNS if half else _CELLS[1]) if self.cycles else _CELLS
        picture = charts.heatmap(*_gridded(x, depth_m, values[rows], cells, bridged), unit, scale)
        traces = [picture.probed(label=f"{title}, interpolated", digits=_digits(picture, 2))]
        if not self._is_marked:
            return traces
        flown = charts.line("", x, depth_m, INK, width=0.7, most=2000)
        if self.cycles:  # a line would also join the profiles that were sampled across those that were not
            flown = charts.points("", x, depth_m, INK, size=1.5, most=1000)
        columns = {name: column[rows] for name, column in (self.sampled | {"value": values}).items()}
        return [*traces, flown.probed(columns, label=title, unit=unit, digits=_digits(picture, 3))]


def _digits(picture: Trace, usual: int) -> int | None:
    """None leaves it to the page, as for a backscatter of 0.0003."""
    return usual if max(abs(picture.spec["zmin"]), abs(picture.spec["zmax"])) >= 1 else None


def _glider_rows(depth_m: Floats) -> int:
    """No finer than the samples, which may come tens of metres apart, or the profiles would have holes."""
    steps_m = np.abs(np.diff(depth_m))
    step_m = float(np.percentile(steps_m, 75)) if len(steps_m) else 0.0
    return int(np.clip(np.ptp(depth_m) / max(1.3 * step_m, 1e-3), 2, _GLIDER_ROWS))


def _binned(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Each value's bin, and the bins' middles."""
    edges = np.histogram_bin_edges(values, count)
    bins = ((values - edges[0]) / (edges[1] - edges[0])).astype(np.int64)
    return np.minimum(bins, count - 1), (edges[1:] + edges[:-1]) / 2


def _gridded(
    x: Floats, depth_m: Floats, values: Floats, cells: tuple[int, int], bridged: float
) -> tuple[Floats, Floats, Floats]:
    """The mean in each cell, and at each depth a straight line across the gaps that are no longer than `bridged`."""
    row_of, levels_m = _binned(depth_m, cells[0])
    column_of, middles = _binned(x, min(cells[1], len(values)))
    grid = np.full((len(levels_m), len(middles)), np.nan)
    cell_of = row_of * len(middles) + column_of
    total = np.bincount(cell_of, values, grid.size).reshape(grid.shape)
    count = np.bincount(cell_of, minlength=grid.size).reshape(grid.shape)
    for row in np.flatnonzero(count.any(axis=1)):
        seen = count[row] > 0
        known = middles[seen]
        padded = np.r_[-np.inf, known, np.inf]
        gap = padded[np.searchsorted(known, middles) + 1] - padded[np.searchsorted(known, middles, "right")]
        grid[row] = np.where(gap <= bridged, np.interp(middles, known, total[row, seen] / count[row, seen]), np.nan)
    return middles, levels_m, grid
