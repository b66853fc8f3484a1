"""Ties a fit to a chart of the seabed, wherever the soundings bear the chart's relief out."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter, uniform_filter1d
from scipy.special import softmax

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.track import COVERING_SHARE
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.measurements.soundings import DOUBT
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_nav.terrain.relief import Relief, around, footprints, moved, smoothed
from isurus_nav.terrain.search import despiked
from isurus_smoother.full import linear
from isurus_smoother.full.fill import position_covs
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.locking import SHIFTED_M, Lock, Sounded, search
from isurus_smoother.full.screening import lasting_gain

FEWEST = 30  # soundings
SPACING_M = 0.7  # closer soundings meet the same errors of the chart
MEMORY_M, MEMORY_CELLS = 15.0, 4  # of those errors
WINDOW_M = 70.0
BORNE_OUT = 0.35  # the mean square of the slope that the soundings do not share, over that of the chart's
ROUNDS = 4
SMOOTHINGS = (0.0, 0.6, 1.0, 1.6, 2.5)  # in cells
# By how much charts lie off, as one sigma, and how often: placed by a corrected GNSS, by a plain one, in another datum.
SHIFTS_M, SHIFT_SHARES = np.array([0.3, 2.5, 30.0]), np.array([0.87, 0.10, 0.03])
LIKELY_SHARE = 0.2


@dataclass(frozen=True)
class Charting:
    """How the chart served."""

    given: Chart
    soundings: int = 0  # that could have been used
    on_chart: int = 0
    log_odds: float = 0.0
    upside_down: bool = False
    matched: Chart | None = None  # right way up, on the soundings' datum and where the track has it
    used_s: Floats | None = None
    unused_s: Floats | None = None  # of soundings on the chart that disagree with it
    shift_m: complex = 0j  # if it is taken to lie off
    rivals: tuple[tuple[float, Floats], ...] = ()  # the weight and the offset of the track, were it to lie otherwise


def _places_m(fit: Fit, epochs: Ints) -> Vectors:
    """Of the vehicle on the chart."""
    shift_m = fit.states[epochs][:, fit.layout["chart_shift"]] if "chart_shift" in fit.layout else 0.0
    return np.asarray((fit.track_m[epochs] + shift_m) @ [1, 1j])


def _footprints(fit: Fit, epochs: Ints) -> tuple[Vectors, Floats]:
    return footprints(fit.dive.epochs[epochs], fit.dive.mission, fit.states[epochs, fit.layout.at.heading_offset])


def _spaced(fit: Fit, chart: Chart) -> Ints:
    """The epochs of the soundings that may be used."""
    epochs = np.flatnonzero(fit.dive.source == SOURCE_NUMBER["sounding"])
    epochs = epochs[np.isfinite(fit.dive.epochs["now"]["depth_m"][epochs])]
    run_m = np.cumsum(np.abs(np.diff(fit.track_m @ [1, 1j], prepend=0.0)))[epochs]
    return epochs[np.diff(run_m // max(SPACING_M, chart.cell_m / 4), prepend=-1) > 0]


def _running_m2(values: Floats, known: Bools, count: int) -> Floats:
    weights = uniform_filter1d(known.astype(float), count)
    return np.asarray(uniform_filter1d(np.where(known, values, 0.0) ** 2, count) / np.maximum(weights, 1e-9))


class _Matcher:
    def __init__(self, chart: Chart, epochs: Ints, place_m: Vectors, depth_m: Floats, sure: Bools) -> None:
        self.epochs, self._sure, self._depth_m = epochs, sure, despiked(depth_m)
        self._step_m = max(float(np.median(np.abs(np.diff(place_m)))), 0.1)
        self.window = max(round(WINDOW_M / self._step_m), 15)
        miss_m = self._depth_m - chart.at(place_m.real, place_m.imag)
        self.chart = moved(chart, 0j, float(np.nanmedian(miss_m[sure])) if np.isfinite(miss_m[sure]).any() else 0.0)
        self.used, self.at_odds = sure, np.zeros(len(epochs), bool)

    def _unshared_m(self, chart: Chart, place_m: Vectors) -> Floats:
        """What the soundings show beyond the chart, less its slow part."""
        miss_m = self._depth_m - chart.at(place_m.real, place_m.imag)
        known = np.isfinite(miss_m)
        if known.any():
            miss_m[known] -= median_filter(miss_m[known], 4 * self.window + 1, mode="mirror")
        return miss_m

    def best_smoothing_m(self, place_m: Vectors) -> float:
        """That under which the chart best predicts the soundings."""
        smoothings_m = self.chart.cell_m * np.array(SMOOTHINGS)
        misses_m = [self._unshared_m(smoothed(self.chart, one_m), place_m)[self.used] for one_m in smoothings_m]
        return float(smoothings_m[np.argmin([np.nansum(np.abs(miss_m)) for miss_m in misses_m])])

    def _borne_out(self, relief: Relief, place_m: Vectors) -> tuple[Bools, Floats]:
        """Whether the slopes near each sounding are the seabed's and not the chart's noise; and its misfit there."""
        cells, charted_m = relief.slope_m / self._step_m, relief.coarse.at(place_m.real, place_m.imag)
        unshared = np.gradient(gaussian_filter1d(self._depth_m, cells) - charted_m) / self._step_m
        slope = np.abs(relief.slope(place_m))
        known = np.isfinite(unshared + slope)
        borne = _running_m2(unshared, known, self.window) < BORNE_OUT * _running_m2(slope, known, self.window) / 2
        misfit_m = self._unshared_m(relief.chart, place_m) / relief.sigma_m(place_m)
        return known & borne, np.sqrt(np.abs(_running_m2(misfit_m, np.isfinite(misfit_m), self.window // 3)))

    def laid(self, fit: Fit, vehicle_m: Vectors, smoothing_m: float, strict: bool) -> Fit | None:
        """The fit with a plane under each sounding that is of use. Until the track is close, that is every sure one."""
        relief, (footprint_m, depth_m) = Relief(self.chart, smoothing_m), _footprints(fit, self.epochs)
        soundings = fit.dive.epochs[self.epochs]
        relief.lay(soundings, vehicle_m, footprint_m, depth_m)
        borne, misfit = self._borne_out(relief, vehicle_m + footprint_m)
        on_chart = soundings["sigma"] > 0
        self.used = on_chart & self._sure & (borne | (not strict and not (borne & self._sure).any()))
        if self.used.sum() < FEWEST:
            return None
        # Where the chart fits worse than it does as a rule, it counts for less.
        worse = misfit / max(float(np.median(misfit[self.used])), 1e-6)
        self.at_odds = on_chart & (worse > 4)
        soundings["sigma"] *= self.used * np.maximum(worse / 1.5, 1.0)
        soundings["values"][:, DOUBT] = np.abs(soundings["slope"]) * relief.slope_m / 2 * (not strict)
        epochs = fit.dive.epochs.copy()
        epochs[self.epochs] = soundings
        speed_mps = self._step_m / np.median(np.diff(soundings["time_s"]))
        memory_s = max(MEMORY_M, MEMORY_CELLS * self.chart.cell_m) / speed_mps
        return fit.measuring(replace(fit.dive, epochs=epochs, chart_memory_s=memory_s, chart_shift_m=SHIFTS_M[-1]))

    def tied(self, fit: Fit, lock: Lock) -> Fit | None:
        """With the chart free to lie off."""
        vehicle_m, smoothing_m = _places_m(fit, self.epochs) + lock.offset_m, max(lock.cell_m, self.chart.cell_m)
        for round_ in range(ROUNDS):
            if (laid := self.laid(fit, vehicle_m, smoothing_m, strict=round_ > 0)) is None:
                return None
            fit = laid
            fit.converge(6, 5.0)
            vehicle_m = _places_m(fit, self.epochs)
            best_m = self.best_smoothing_m(vehicle_m + _footprints(fit, self.epochs)[0])
            smoothing_m = max(best_m, smoothing_m / 3 * (round_ < ROUNDS - 2))
        return fit


def _settle_shift(fit: Fit, chart: Chart) -> tuple[Fit, complex, tuple[tuple[float, Floats], ...]]:
    """The fit under the likeliest size of the chart's shift, that shift unless it is the least, and the rivals."""
    sizes_m = SHIFTS_M if chart.place_sigma_m is None else np.hypot(chart.place_sigma_m, [0.0, *SHIFTS_M[1:]])
    fits = [fit.measuring(replace(fit.dive, chart_shift_m=size_m)) for size_m in sizes_m]
    for one in fits:
        one.yields = False
    found = [linear.solve(one.problem())[1] for one in fits]
    least = fits[0].prior().cov()
    shares = softmax([lasting_gain(one.prior().cov() - least, found[0]) for one in fits] + np.log(SHIFT_SHARES))
    best, place = int(shares.argmax()), fit.layout["position"]
    rivals = tuple(
        (max(share, COVERING_SHARE) if share > LIKELY_SHARE else share, (one.corrections - found[best].corrections))
        for share, one in zip(shares, found, strict=True)
    )
    fit = fits[best]
    fit.yields = True
    fit.states = fit.states + found[best].corrections
    fit.converge()
    shift_m = complex(*fit.states[-1, fit.layout["chart_shift"]]) * (best > 0)
    return fit, shift_m, tuple((weight, apart[:, place]) for weight, apart in rivals)


def with_chart(fit: Fit, given: Chart) -> tuple[Fit, Charting]:
    """The fit comes back as it was, unless the chart is shown to be of this seabed."""
    epochs, centre = _spaced(fit, given), centre_m(fit.dive.mission)
    if len(epochs) < FEWEST:
        return fit, Charting(given, len(epochs))
    finished = copy(fit)
    finished.finish()
    cov_m2 = position_covs(fit.layout, finished.states, finished.smoothed.kept_cov)[epochs]
    footprint_m, depth_m = _footprints(fit, epochs)
    place_m, time_s = _places_m(fit, epochs) + footprint_m, fit.dive.time_s[epochs]
    chart = around(moved(given, -centre), place_m, 5 * np.sqrt(cov_m2.max()) + 2 * SHIFTED_M)
    lock = search(Sounded(time_s, place_m, depth_m, cov_m2), chart)
    on_chart = int(np.isfinite(chart.at(place_m.real, place_m.imag)).sum())
    outcome = Charting(given, len(epochs), on_chart, lock.log_odds, lock.upside_down)
    if not lock.holds:
        return fit, outcome

    chart = chart.upside_down() if lock.upside_down else chart
    matcher = _Matcher(chart, epochs, place_m + lock.offset_m, depth_m, lock.sure)
    if (tied := matcher.tied(fit, lock)) is None:
        return fit, outcome
    tied, shift_m, rivals = _settle_shift(tied, chart)
    datum_m = float(tied.states[epochs, tied.layout.at.chart_datum].mean())
    under_water = fit.dive.epochs["now"]["sums"]["depth_m"][epochs] > SURFACE_M
    return tied, replace(
        outcome,
        matched=moved(matcher.chart, centre - shift_m, datum_m),
        used_s=time_s[matcher.used],
        unused_s=time_s[matcher.at_odds & under_water],
        shift_m=shift_m,
        rivals=rivals,
    )
