"""A point-mass filter over a grid of offsets from a track: where on the chart its soundings fit.

A stretch of soundings is judged by its shape alone, so datum and tide do not matter. Its likelihood at an offset
is divided by its mean over all offsets, on the chart and on the chart upside down. That is what a seabed of the same
kind would give by chance, so a chart of another place earns no evidence however long the dive.
"""

import numpy as np
import scipy

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.running import running_median
from isurus_nav.terrain.relief import around, smoothed

STRETCH_M, STRETCH_CELLS = 30.0, 8  # a stretch is at least so long
HALF_SIDE = 50  # cells of the grid
FINEST_M = 1.0
FREEDOM = 10  # independent soundings in a stretch, at most
FLOOR_M = 0.04  # no fit is closer, between the grid's points
OUTDATED_SHARE = 0.1  # of the stretches, over which even the right chart is wrong
LEAP_SHARE, LEAP = 0.05, 4.0  # now and then the offset changes by so many times the usual
_PEAK_SHARE = 1e-3
_ALIKE_SHARE = 0.25  # of a shape's variance
_DESPIKED_OF = 5


def despiked(depth_m: Floats) -> Floats:
    """A fish, or a second echo, gives way to its neighbours."""
    usual_m = running_median(depth_m, _DESPIKED_OF)
    scatter_m = 1.4826 * np.median(np.abs(np.diff(depth_m, 2))) / 6**0.5 if len(depth_m) > 2 else 0.0
    return np.where(np.abs(depth_m - usual_m) > max(4 * scatter_m, 0.15), usual_m, depth_m)


class Grid:
    """Of the offsets within `reach_m` of a track that stays in the box round `places_m`."""

    def __init__(self, chart: Chart, places_m: Vectors, reach_m: float) -> None:
        self.cell_m = max(FINEST_M, chart.cell_m / 2, reach_m / HALF_SIDE)
        self._half = int(np.ceil(reach_m / self.cell_m))
        axis_m = self.cell_m * np.arange(-self._half, self._half + 1)
        self.offsets_m: Vectors = axis_m[:, None] + 1j * axis_m
        self._corner_m = complex(places_m.real.min(), places_m.imag.min())
        north_m, east_m = (
            along_m.min() + self.cell_m * np.arange(-self._half, np.ptp(along_m) / self.cell_m + self._half + 2)
            for along_m in (places_m.real, places_m.imag)
        )
        near = smoothed(around(chart, places_m, reach_m + 4 * self.cell_m), self.cell_m / 2)
        self._depth_m = near.at(north_m[:, None], east_m)

    def _shapes_m(self, places_m: Vectors) -> Floats:
        """The chart's depths at these places under each offset, less their mean."""
        cells, side = np.round((places_m - self._corner_m) / self.cell_m), 2 * self._half + 1
        windows = np.lib.stride_tricks.sliding_window_view(self._depth_m, (side, side))
        charted_m = windows[cells.real.astype(int), cells.imag.astype(int)]
        charted_m -= charted_m.mean(axis=0)
        return charted_m

    def repeats(self, stretches_m: list[Vectors]) -> bool:
        """Whether the chart has much the same shape under these stretches at some other offset, as dunes have.

        The luck of the grid, or the track's own ellipse, would then pick one of them, and often the wrong one.
        """
        apart_m2, own_m2 = np.zeros(self.offsets_m.shape), 0.0
        for places_m in stretches_m:
            shapes_m = self._shapes_m(places_m[::2])
            shape_m = shapes_m[:, self._half, self._half]
            if np.isfinite(shape_m).all():
                shape_m2 = float(shape_m @ shape_m)
                own_m2 += shape_m2
                apart_m2 += np.nan_to_num(np.sum((shapes_m.T - shape_m) ** 2, axis=-1).T, nan=2 * shape_m2)
        alike = apart_m2 < _ALIKE_SHARE * own_m2
        near = scipy.ndimage.label(apart_m2 < 2 * _ALIKE_SHARE * own_m2, np.ones((3, 3)))[0]
        return bool(np.any(alike & (near != near[self._half, self._half])))

    def ratios(self, places_m: Vectors, depth_m: Floats) -> Floats:
        """The likelihood of one stretch at each offset, over chance: with the chart as it is, and upside down."""
        charted_m, sounded_m = self._shapes_m(places_m), depth_m - depth_m.mean()
        apart_m2 = np.einsum("kij,kij->ij", charted_m, charted_m) + sounded_m @ sounded_m
        together_m2 = 2 * np.tensordot(sounded_m, charted_m, 1)
        misfit_m2 = np.array([apart_m2 - together_m2, apart_m2 + together_m2]) / len(depth_m)
        known = np.isfinite(misfit_m2)
        if not known.any():
            return np.ones(misfit_m2.shape)
        likelihood = (misfit_m2 + FLOOR_M**2) ** (-min(len(depth_m) - 1, FREEDOM) / 2)
        ratio = np.where(known, likelihood / likelihood[known].mean(), 1.0)
        return OUTDATED_SHARE + (1 - OUTDATED_SHARE) * ratio

    def spread(self, mass: Floats, step_m: float) -> Floats:
        """After the offset has wandered by about so much."""
        usual, leapt = (
            scipy.ndimage.gaussian_filter(mass, times * step_m / self.cell_m, truncate=3.0) for times in (1.0, LEAP)
        )
        return np.asarray((1 - LEAP_SHARE) * usual + LEAP_SHARE * leapt)

    def peak(self, mass: Floats) -> tuple[complex, float]:
        """The mean offset in the hill round the likeliest, and that hill's share of all the mass."""
        hills = scipy.ndimage.label(mass > _PEAK_SHARE * mass.max(), np.ones((3, 3)))[0]
        within = np.where(hills == hills.flat[mass.argmax()], mass, 0.0)
        return complex(np.sum(within * self.offsets_m) / within.sum()), float(within.sum() / mass.sum())
