"""Lines of equal depth."""

import math
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_smoother.site.seabed import Seabed

MOST_LEVELS = 1000
_USUAL_LEVELS = 20


@dataclass(frozen=True)
class Contour:
    depth_m: float
    ne_m: Floats


def usual_interval_m(seabed: Seabed) -> float:
    """A round number, and no less than the depths' uncertainty, or the contours would draw their errors."""
    range_m = np.nanmax(seabed.chart.depth_m) - np.nanmin(seabed.chart.depth_m)
    least_m = max(range_m / _USUAL_LEVELS, np.nanmedian(seabed.uncertainty_95_m))
    sizes_m = (step * 10.0**power for power in range(-1, 9) for step in (1, 2, 5))
    return next(size_m for size_m in sizes_m if size_m >= least_m)


def contours(seabed: Seabed, interval_m: float) -> list[Contour]:
    from contourpy import contour_generator

    chart = seabed.chart
    first, last = math.ceil(np.nanmin(chart.depth_m) / interval_m), math.floor(np.nanmax(chart.depth_m) / interval_m)
    if last - first >= MOST_LEVELS:
        raise InputError(f"contours every {interval_m:g} m would be over {MOST_LEVELS:,} levels")
    generator = contour_generator(z=np.ma.masked_invalid(chart.depth_m), line_type="Separate")
    return [
        Contour(round(level * interval_m, 9), chart.first_m + chart.cell_m * np.asarray(line)[:, ::-1])
        for level in range(first, last + 1)
        for line in generator.lines(level * interval_m)
    ]
