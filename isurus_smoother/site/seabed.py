"""The seabed as it is handed over: the surface, with all that its soundings may be wrong by together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from isurus_core.arrays import Floats
from isurus_core.chart import Chart
from isurus_smoother.site.levelling import Levels
from isurus_smoother.site.points import Points
from isurus_smoother.site.stretches import Stretch
from isurus_smoother.site.surface import cell_for_m, surface, usual_cell_m

_NEAREST = 8
_FINEST = 4  # times finer than the usual cell. A yet finer grid would show nothing more.
_MOST_CELLS = 8_000_000
_AT_ONCE = 200_000


@dataclass(frozen=True)
class Seabed:
    chart: Chart
    uncertainty_95_m: Floats  # on the chart's grid
    points: Points  # levelled, and with the level's doubt in their sigma


def seabed(levels: Levels, cell_m: float | None = None, widened_by: float = 1.0) -> Seabed:
    """`widened_by` is by how much the soundings' stated uncertainty was found to fall short."""
    points = levels.points
    usual_m = usual_cell_m(points)
    cell_m = float(np.clip(cell_m or usual_m, max(usual_m / _FINEST, cell_for_m(points, _MOST_CELLS)), usual_m))
    chart = surface(points, cell_m, levels.roughness)
    level_sigma_m = levels.of(points.dive, points.time_s)[1]
    points = replace(points, sigma_m=np.hypot(widened_by * points.sigma_m, level_sigma_m))

    # The frame, the draft and the sound speed are common to the soundings round a cell, and do not average out.
    known = np.isfinite(chart.depth_m)
    shared_m2 = np.full(known.shape, np.nan)
    shared_m2[known] = _stated_m2(points.averaged(3 * cell_m), chart.first_m + cell_m * np.argwhere(known), cell_m)
    assert chart.sigma_m is not None
    uncertainty_m = 1.96 * np.sqrt(chart.sigma_m**2 + shared_m2)
    return Seabed(chart, uncertainty_m + _rises_m(chart, levels.shoals), points)


def _rises_m(chart: Chart, shoals: Sequence[Stretch]) -> Floats:
    """One pass cannot tell fish from a wreck, so the uncertainty there covers both."""
    rises_m = np.zeros_like(chart.depth_m)
    for shoal in shoals:
        middle, reach = (shoal.middle_m - chart.first_m) / chart.cell_m, shoal.reach_m / chart.cell_m + 1
        first, last = np.clip([middle - reach, middle + reach + 1], 0, rises_m.shape).astype(int)
        rows, columns = np.mgrid[first[0] : last[0], first[1] : last[1]]
        within = np.hypot(rows - middle[0], columns - middle[1]) <= reach
        rises_m[rows, columns] = np.maximum(rises_m[rows, columns], shoal.rise_m * within)
    return rises_m


def _stated_m2(points: Points, places_m: Floats, cell_m: float) -> Floats:
    """The variance of the soundings round each place. As in the surface, the near and the certain count for most."""
    tree = KDTree(points.ne_m)
    precision = 1 / np.maximum(points.sigma_m, 1e-3) ** 2
    parts = []
    for some_m in np.array_split(places_m, len(places_m) // _AT_ONCE + 1):
        apart_m, rows = tree.query(some_m, [*range(1, min(_NEAREST, len(points)) + 1)])
        weight = 1 / (apart_m**2 + (2 * cell_m) ** 2)
        parts.append(weight.sum(axis=1) / (weight * precision[rows]).sum(axis=1))
    return np.concatenate(parts)
