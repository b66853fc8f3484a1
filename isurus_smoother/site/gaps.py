"""The parts of the surveyed area that the map lacks, and a line that would fill each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.chart import Chart
from isurus_smoother.site.s44 import ORDER_1
from isurus_smoother.site.site import SiteDive

_LEAST_CELLS = 25
_RIM_CELLS = 4  # the bays between turns are no gaps
_RUN_IN_M = 10.0


@dataclass(frozen=True)
class Gap:
    area_m2: float
    blank: float  # the share of it that has no depth. The rest is too far from a line to be trusted.
    ends_ne_m: Floats  # (2, 2): of a line along its middle


@dataclass(frozen=True)
class Coverage:
    area_m2: float = 0.0  # of the survey
    mapped: float = 0.0  # the share of that which has a depth
    gaps: tuple[Gap, ...] = ()  # the largest first
    widest_m: float = np.nan  # the widest space between soundings


def coverage(chart: Chart, dives: Sequence[SiteDive], sounded_ne_m: Floats) -> Coverage:
    """A gap is where the interpolation alone is less certain than S-44's order 1 allows a sounding to be."""
    from scipy import ndimage

    assert chart.sigma_m is not None
    known = np.isfinite(chart.depth_m)
    area = ndimage.binary_fill_holes(_between_lines(chart, dives, known))
    inner = ndimage.binary_erosion(area, iterations=_RIM_CELLS)
    labels, _ = ndimage.label(inner & ~(1.96 * chart.sigma_m <= ORDER_1.tvu_m(chart.depth_m)))
    gaps = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        own = labels[box] == label
        if own.sum() >= _LEAST_CELLS:
            places_m = chart.first_m + chart.cell_m * (np.argwhere(own) + [side.start for side in box])
            gaps.append(Gap(own.sum() * chart.cell_m**2, float(np.mean(~known[box][own])), _along(places_m)))

    sounded = np.zeros_like(known)
    sounded[tuple(np.round((sounded_ne_m - chart.first_m) / chart.cell_m).astype(int).T)] = True
    widest_m = 2 * chart.cell_m * float(ndimage.distance_transform_edt(~sounded)[area].max(initial=0))
    gaps.sort(key=lambda gap: -gap.area_m2)
    mapped = float(known[area].mean()) if area.any() else 0.0
    return Coverage(area.sum() * chart.cell_m**2, mapped, tuple(gaps), widest_m)


def _between_lines(chart: Chart, dives: Sequence[SiteDive], known: Bools) -> Bools:
    """The cells within the outline of any dive's lines, flown or not. With no such outline, those that are mapped."""
    import shapely

    ends_m = [np.reshape([judged.line.ends_ne_m for judged in dive.verdict.lines], (-1, 2)) for dive in dives]
    outline = shapely.union_all([shapely.multipoints(each).convex_hull for each in ends_m if len(each)])
    inside = shapely.contains_xy(outline, *(np.indices(known.shape).T * chart.cell_m + chart.first_m).T)
    return np.asarray(inside if inside.sum() >= _LEAST_CELLS else known)


def _along(places_m: Floats) -> Floats:
    middle_m = places_m.mean(axis=0)
    direction = np.linalg.eigh(np.cov(places_m.T))[1][:, 1]
    along_m = (places_m - middle_m) @ direction
    return np.asarray(middle_m + np.outer([along_m.min() - _RUN_IN_M, along_m.max() + _RUN_IN_M], direction))
