"""Ties a fit to a chart of the seabed, wherever the soundings bear the chart's relief out."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import scipy

from isurus_core.arrays import Floats, Ints
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.track import COVERING_SHARE
from isurus_nav.models.blocks.seabed import SHIFT_SHARES, SHIFTS_M
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.measurements.soundings import DOUBT
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_nav.terrain.bearing_out import Agreement, Witness
from isurus_nav.terrain.locking import SHIFTED_M, Lock, Sounded, search
from isurus_nav.terrain.relief import SPACING_M, Relief, around, footprints, moved
from isurus_smoother.full import linear
from isurus_smoother.full.fill import position_covs
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.screening import lasting_gain

FEWEST = 30  # soundings
ROUNDS = 5
STRAYED_M = 4.0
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


def _tied(fit: Fit, epochs: Ints, witness: Witness, lock: Lock) -> tuple[Fit, Agreement] | None:
    """With the chart free to lie off. The chart is smoothed less, and its planes laid anew, as the track closes in."""
    vehicle_m, smoothing_m = _places_m(fit, epochs) + lock.offset_m, max(lock.cell_m, witness.chart.cell_m)
    fitted, before_m = np.zeros(len(epochs), bool), vehicle_m
    for round_ in range(ROUNDS):
        relief, (footprint_m, depth_m) = Relief(witness.chart, smoothing_m), _footprints(fit, epochs)
        agreement = witness.agreement(relief, vehicle_m + footprint_m)
        # Where dead reckoning has pulled the track off a place that fitted, the soundings must be free to pull it back.
        strayed = fitted & ~agreement.used & (np.abs(vehicle_m - before_m) > STRAYED_M)
        if strayed.any():
            vehicle_m = np.where(strayed, before_m, vehicle_m)
            agreement = witness.agreement(relief, vehicle_m + footprint_m)
        fitted, before_m = agreement.used, vehicle_m
        if agreement.used.sum() < FEWEST:
            return None
        soundings, all_epochs = fit.dive.epochs[epochs], fit.dive.epochs.copy()
        relief.lay(soundings, vehicle_m, footprint_m, depth_m, agreement.least)
        soundings["sigma"] *= agreement.used * agreement.worse
        soundings["values"][:, DOUBT] = np.abs(soundings["slope"]) * relief.slope_m / 2 * (round_ == 0)
        all_epochs[epochs] = soundings
        dive = replace(fit.dive, epochs=all_epochs, chart_memory_s=witness.memory_s, chart_shift_m=SHIFTS_M[-1])
        fit = fit.measuring(dive)
        fit.converge(6, 5.0)
        vehicle_m = _places_m(fit, epochs)
        best_m = witness.best_smoothing_m(vehicle_m + footprint_m, agreement.used)
        smoothing_m = max(best_m, smoothing_m / 3 * (round_ < ROUNDS - 2))
    return fit, agreement


def _settle_shift(fit: Fit, chart: Chart) -> tuple[Fit, complex, tuple[tuple[float, Floats], ...]]:
    """The fit under the likeliest size of the chart's shift, that shift unless it is the least, and the rivals."""
    sizes_m = SHIFTS_M if chart.place_sigma_m is None else np.hypot(chart.place_sigma_m, [0.0, *SHIFTS_M[1:]])
    fits = [fit.measuring(replace(fit.dive, chart_shift_m=size_m)) for size_m in sizes_m]
    for one in fits:
        one.yields = False
    found = [linear.solve(one.problem())[1] for one in fits]
    least = fits[0].prior().cov()
    shares = scipy.special.softmax(
        [lasting_gain(one.prior().cov() - least, found[0]) for one in fits] + np.log(SHIFT_SHARES)
    )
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
    witness = Witness(chart, time_s, place_m + lock.offset_m, depth_m, lock.sure)
    if (found := _tied(fit, epochs, witness, lock)) is None:
        return fit, outcome
    agreement, (tied, shift_m, rivals) = found[1], _settle_shift(found[0], chart)
    at, vehicle_m = tied.layout.at, tied.dive.epochs["now"]["depth_m"][epochs]
    datum_m = float(np.mean(tied.states[epochs, at.chart_datum] + tied.states[epochs, at.sounding_gain] * vehicle_m))
    under_water = vehicle_m > SURFACE_M
    return tied, replace(
        outcome,
        matched=moved(witness.chart, centre - shift_m, datum_m),
        used_s=time_s[agreement.used],
        unused_s=time_s[agreement.at_odds & under_water],
        shift_m=shift_m,
        rivals=rivals,
    )
