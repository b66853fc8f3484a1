"""A chart as soundings are held against it: smoothed, with its slopes, and in the estimators' own frame."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.frames import ned_R_body
from isurus_core.mission import Mission
from isurus_nav.kernel import Records
from isurus_nav.models.measurements.soundings import ALTITUDE, MISS

USUAL_SIGMA_M = 0.06  # of a good chart's depths, over some metres
FINEST_SLOPE_M = 1.5  # a slope is taken over no less than this, since the vehicle is placed no better
SPACING_M = 0.7  # closer soundings meet the same errors of the chart
GRAIN_M = 70.0  # the lie of the land is judged over so far


def footprints(soundings: Records, mission: Mission, turn_rad: Floats | float = 0.0) -> tuple[Vectors, Floats]:
    """Where each beam meets the seabed, from the vehicle, and how deep. `turn_rad` corrects the headings."""
    mount, now = mission.mounts.echosounder, soundings["now"]
    beam = ned_R_body(*np.radians([mount.yaw_deg, mount.pitch_deg, mount.roll_deg])).apply([0.0, 0.0, 1.0])
    turn = ned_R_body(*(now["sums"][name] for name in ("heading_rad", "pitch_rad", "roll_rad")))
    north_m, east_m, down_m = turn.apply(soundings["values"][:, ALTITUDE, None] * beam).T
    return (now["lever_m"] + north_m + 1j * east_m) * np.exp(1j * turn_rad), now["depth_m"] + down_m


def smoothed(chart: Chart, sigma_m: float) -> Chart:
    """Its holes stay as they are."""
    if sigma_m < chart.cell_m / 4:
        return chart
    known, cells = np.isfinite(chart.depth_m), sigma_m / chart.cell_m
    sums = scipy.ndimage.gaussian_filter(np.where(known, chart.depth_m, 0.0), cells, mode="constant")
    weights = scipy.ndimage.gaussian_filter(known.astype(float), cells, mode="constant")
    return replace(chart, depth_m=np.where(known, sums / np.maximum(weights, 1e-9), np.nan))


def around(chart: Chart, places_m: Vectors, reach_m: float) -> Chart:
    """The part within reach of the box that holds these places."""
    spans = []
    for along_m, first_m, count in zip((places_m.real, places_m.imag), chart.first_m, chart.depth_m.shape, strict=True):
        first = min(max(math.floor((along_m.min() - reach_m - first_m) / chart.cell_m), 0), count - 2)
        spans.append(slice(first, max(math.ceil((along_m.max() + reach_m - first_m) / chart.cell_m) + 1, first + 2)))
    rows, columns = spans
    return replace(
        chart,
        first_m=(chart.first_m[0] + rows.start * chart.cell_m, chart.first_m[1] + columns.start * chart.cell_m),
        depth_m=chart.depth_m[rows, columns],
        sigma_m=None if chart.sigma_m is None else chart.sigma_m[rows, columns],
    )


def moved(chart: Chart, by_m: complex, deeper_m: float = 0.0) -> Chart:
    first_m = chart.first_m[0] + by_m.real, chart.first_m[1] + by_m.imag
    return replace(chart, first_m=first_m, depth_m=chart.depth_m + deeper_m if deeper_m else chart.depth_m)


class Relief:
    """A chart's noise would pass for relief, so its slopes are taken over a longer way than its depths."""

    def __init__(self, chart: Chart, smoothing_m: float) -> None:
        self.chart = smoothed(chart, smoothing_m)
        self.slope_m = max(smoothing_m, chart.cell_m, FINEST_SLOPE_M)
        self.coarse = smoothed(chart, self.slope_m)
        self._gradient = np.array(np.gradient(self.coarse.depth_m, chart.cell_m))

    def depth_m(self, places_m: Vectors) -> Floats:
        return self.chart.at(places_m.real, places_m.imag)

    def slope(self, places_m: Vectors) -> Vectors:
        north, east = (self.chart.sample(part, places_m.real, places_m.imag) for part in self._gradient)
        return north + 1j * east

    @cached_property
    def _grain(self) -> list[Floats]:
        """The mean of the slope's squared length round each cell, and both parts of the mean of its square."""
        slope = np.nan_to_num(self._gradient[0] + 1j * self._gradient[1])
        cells = max(round(GRAIN_M / self.chart.cell_m), 5)
        parts = np.array(
            [np.abs(slope) ** 2, (slope**2).real, (slope**2).imag, np.isfinite(self._gradient.sum(axis=0))]
        )
        sums = scipy.ndimage.uniform_filter(scipy.ndimage.uniform_filter(parts, (1, cells, cells)), (1, cells, cells))
        return list(sums[:3] / np.maximum(sums[3], 1e-9))

    def sure_slope(self, places_m: Vectors, least: Floats | float) -> Vectors:
        """Along the crests of dunes, or the contours of an even slope, a chart's slope is its noise and places nothing.

        So that part is left out wherever its mean square is below `least`.
        """
        both, real, imaginary = (self.chart.sample(part, places_m.real, places_m.imag) for part in self._grain)
        slope, across = self.slope(places_m), np.exp(0.5j * np.arctan2(imaginary, real))
        return np.where((both - np.hypot(real, imaginary)) / 2 < least, across * (slope / across).real, slope)

    def sigma_m(self, places_m: Vectors) -> Floats:
        if self.chart.sigma_m is None:
            return np.full(len(places_m), USUAL_SIGMA_M)
        return np.hypot(self.chart.sample(self.chart.sigma_m, places_m.real, places_m.imag), USUAL_SIGMA_M / 2)

    def lay(
        self, soundings: Records, vehicle_m: Vectors, footprint_m: Vectors, depth_m: Floats, least: Floats | float = 0.0
    ) -> None:
        """Gives each its plane, with the vehicle at these places on the chart. One over a hole measures nothing."""
        places_m = vehicle_m + footprint_m
        miss_m, sigma_m = depth_m - self.depth_m(places_m), self.sigma_m(places_m)
        slope = self.sure_slope(places_m, least) if np.any(least) else self.slope(places_m)
        known = np.isfinite(miss_m + slope + sigma_m)
        soundings["pivot_m"] = vehicle_m
        soundings["values"][:, MISS] = np.where(known, miss_m, 0.0)
        soundings["slope"] = np.where(known, slope, 0.0)
        soundings["sigma"] = np.where(known, sigma_m, 0.0)
