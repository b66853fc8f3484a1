"""Where the soundings bear a chart out: its slopes are the seabed's and not its noise, and its depths still hold."""

from typing import NamedTuple

import numpy as np
import scipy

from isurus_core.arrays import Bools, Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.running import running_median
from isurus_nav.terrain.relief import GRAIN_M, Relief, moved, smoothed
from isurus_nav.terrain.search import despiked

BORNE_OUT = 0.35  # the mean square of the slope that the soundings do not share, over that of the chart's
MEMORY_M, MEMORY_CELLS = 15.0, 4  # of a chart's errors
LEVEL_S = 900.0  # the sea's level is the median over so long
AT_ODDS = 3.5  # times the usual misfit
TOLERATED = 1.5
SMOOTHINGS = (0.0, 0.6, 1.0, 1.6, 2.5)  # in cells


class Agreement(NamedTuple):
    """For each sounding."""

    used: Bools
    at_odds: Bools
    worse: Floats  # the factor on the chart's sigma
    least: Floats  # the mean square below which a slope may be noise


def _running(values: Floats, count: int) -> Floats:
    """The mean of those that are known."""
    known = np.isfinite(values)
    sums = scipy.ndimage.uniform_filter1d(np.where(known, values, 0.0), count)
    return np.asarray(sums / np.maximum(scipy.ndimage.uniform_filter1d(known.astype(float), count), 1e-9))


class Witness:
    """A dive's soundings. Only those that are `sure` of their place are ever used."""

    def __init__(self, chart: Chart, time_s: Floats, place_m: Vectors, depth_m: Floats, sure: Bools) -> None:
        self._time_s, self._depth_m, self._sure = time_s, despiked(depth_m), sure
        self._step_m = max(float(np.median(np.abs(np.diff(place_m)))), 0.1)
        self._step_s = float(np.median(np.diff(time_s)))
        self._window = max(round(GRAIN_M / self._step_m), 15)
        self._memory = max(round(max(MEMORY_M, MEMORY_CELLS * chart.cell_m) / self._step_m), 3)
        self.memory_s = self._memory * self._step_s
        miss_m = (self._depth_m - chart.at(place_m.real, place_m.imag))[sure]
        self.chart = moved(chart, 0j, float(np.nanmedian(miss_m)) if np.isfinite(miss_m).any() else 0.0)

    def _unshared_m(self, chart: Chart, place_m: Vectors, good: Bools) -> Floats:
        """What the soundings show beyond the chart, less the sea's level as the `good` ones give it."""
        miss_m = self._depth_m - chart.at(place_m.real, place_m.imag)
        good = good & np.isfinite(miss_m)
        if good.sum() < 2:
            return miss_m
        count = min(round(LEVEL_S / self._step_s), int(good.sum())) | 1
        time_s, level_m = self._time_s[good], miss_m[good]
        # A median lags at the ends of a tide that runs, so the tide's mean rate is taken out first.
        apart = min(count, len(time_s)) // 2
        rate_mps = np.median((level_m[apart:] - level_m[:-apart]) / (time_s[apart:] - time_s[:-apart]))
        level_m = running_median(level_m - rate_mps * time_s, count)
        return np.asarray(miss_m - rate_mps * self._time_s - np.interp(self._time_s, time_s, level_m))

    def best_smoothing_m(self, place_m: Vectors, used: Bools) -> float:
        """That under which the chart best predicts the soundings."""
        smoothings_m = self.chart.cell_m * np.array(SMOOTHINGS)
        misses_m = [self._unshared_m(smoothed(self.chart, one_m), place_m, used)[used] for one_m in smoothings_m]
        return float(smoothings_m[np.argmin([np.nansum(np.abs(miss_m)) for miss_m in misses_m])])

    def agreement(self, relief: Relief, place_m: Vectors) -> Agreement:
        sounded_m = scipy.ndimage.gaussian_filter1d(self._depth_m, relief.slope_m / self._step_m)
        unshared = np.gradient(sounded_m - relief.coarse.at(place_m.real, place_m.imag)) / self._step_m
        slope = np.abs(relief.slope(place_m))
        least = _running(unshared**2, self._window) / BORNE_OUT
        if self.chart.sigma_m is not None:  # it is an estimate, whose slopes have already been shrunk by their doubt
            least = np.zeros(len(least))
        borne = self._sure & np.isfinite(unshared + slope) & (least < _running(slope**2, self._window) / 2)
        borne &= least < _running(slope**2, self._memory)  # or a plain would borrow the relief of the hills beside it
        if not borne.any():
            return Agreement(borne, borne, np.ones(len(borne)), least)

        at_odds = np.zeros(len(borne), bool)
        for _ in range(2):  # what is at odds must not set the level, nor what is usual
            good = borne & ~at_odds if (borne & ~at_odds).any() else borne
            sigmas = self._unshared_m(relief.chart, place_m, good) / relief.sigma_m(place_m)
            misfit = np.sqrt(np.abs(_running(sigmas**2, self._memory)))
            worse = misfit / max(float(np.median(misfit[good])), 0.5)
            # A change of the seabed tapers off, and its skirts would pass for a shift of the vehicle.
            at_odds = scipy.ndimage.maximum_filter1d(worse > AT_ODDS, 2 * self._memory + 1)
        return Agreement(borne & ~at_odds, at_odds, np.maximum(worse / TOLERATED, 1.0), least)
