"""From a CTD's readings to salinity, density and sound speed (TEOS-10)."""

from dataclasses import dataclass

import gsw
import numpy as np
import scipy

from isurus_core import seawater
from isurus_core.arrays import Bools, Floats
from isurus_core.geodesy import TangentPlane
from isurus_core.mission.science import Science
from isurus_core.payload import Ctd
from isurus_smoother.results.gaps import covered
from isurus_smoother.results.tables import Table

_SUBMERGED_DBAR = 0.5  # nearer the surface, air in the cell makes spikes of its own
_SMOOTHING_S = 0.7  # of each of three passes, before the lag is sought
_FEWEST = 50  # samples, each way
_LONGEST_LAG_S = 5.0


@dataclass(frozen=True)
class Lag:
    seconds: float  # by which temperature trails conductivity
    source: str  # "mission", "data" or "not determined"


def process_ctd(ctd: Ctd, keys: Science, plane: TangentPlane | None) -> tuple[Table, Lag]:
    """A row for each sample. The readings are kept beside the corrected values."""
    usable = np.isfinite(ctd.temperature_c + ctd.conductivity_s_per_m + ctd.pressure_dbar)
    usable &= (np.abs(ctd.temperature_c - 20) < 30) & (np.abs(ctd.conductivity_s_per_m - 5) < 6)  # no fill values
    good = ctd.take(usable)
    lag = _find_lag(good, keys) if keys.ctd_lag == "auto" else Lag(keys.ctd_lag, "mission")

    temperature_c, conductivity_s_per_m = np.full((2, len(ctd)), np.nan)
    temperature_c[usable], conductivity_s_per_m[usable] = _matched(good, keys, lag.seconds)
    pressure_dbar = ctd.pressure_dbar
    with np.errstate(invalid="ignore"):
        salinity = seawater.salinity(conductivity_s_per_m, temperature_c, pressure_dbar)
        absolute = _absolute_salinity(salinity, pressure_dbar, plane)
        return {
            "pressure": pressure_dbar,
            "temperature": temperature_c,
            "conductivity": conductivity_s_per_m,
            "salinity": salinity,
            "absolute_salinity": absolute,
            "density": gsw.rho_t_exact(absolute, temperature_c, pressure_dbar),
            "sound_speed": gsw.sound_speed_t_exact(absolute, temperature_c, pressure_dbar),
            "temperature_raw": ctd.temperature_c,
            "conductivity_raw": ctd.conductivity_s_per_m,
            "salinity_raw": seawater.salinity(ctd.conductivity_s_per_m, ctd.temperature_c, pressure_dbar),
        }, lag


def is_too_slow_for_a_lag(time_s: Floats) -> bool:
    """Samples so far apart, as a glider sends ashore, can neither show a lag nor be corrected for one."""
    return len(time_s) > 1 and bool(np.median(np.diff(time_s)) > _LONGEST_LAG_S)


def lagged(time_s: Floats, values: Floats, tau_s: float) -> Floats:
    """What an instrument with a first-order lag would read. Exact for straight lines between uneven samples."""
    if tau_s < 1e-6 or len(values) < 2:
        return values
    steps = np.diff(time_s) / tau_s
    kept, mean_kept = np.exp(-steps), -np.expm1(-steps) / steps
    fed = np.r_[values[0], (1 - mean_kept) * values[1:] + (mean_kept - kept) * values[:-1]]
    return scipy.linalg.solve_banded((1, 0), np.array([np.ones(len(values)), np.r_[-kept, 0.0]]), fed)


def _thermal_mass_error(time_s: Floats, temperature_c: Floats, keys: Science) -> Floats:
    """The cell's wall warms or cools the water in it."""
    excess_c = temperature_c - lagged(time_s, temperature_c, keys.ctd_thermal_time)
    return keys.ctd_thermal_mass * 0.1 * (1 + 0.006 * (temperature_c - 20)) * excess_c


def _matched(ctd: Ctd, keys: Science, lag_s: float) -> tuple[Floats, Floats]:
    """Slows the quicker channel to the other's pace, which adds no noise, and then takes their common delay out."""
    time_s, later_s = ctd.time_s, ctd.time_s + abs(lag_s)
    temperature_c = lagged(time_s, ctd.temperature_c, -lag_s)
    conductivity = lagged(time_s, ctd.conductivity_s_per_m, lag_s) + _thermal_mass_error(time_s, temperature_c, keys)
    if not len(ctd):
        return temperature_c, conductivity
    known = np.where(covered(later_s, time_s), 1.0, np.nan)
    return known * np.interp(later_s, time_s, temperature_c), known * np.interp(later_s, time_s, conductivity)


def _find_lag(ctd: Ctd, keys: Science) -> Lag:
    """The lag that leaves salinity smoothest.

    A lag adds to salinity a multiple of the temperature's rate of change. A halocline that lies a little above or
    below the thermocline does the same, but with opposite signs on the way down and the way up: so both count equally.
    """
    unknown = Lag(0.0, "not determined")
    if len(ctd) < _FEWEST or is_too_slow_for_a_lag(ctd.time_s):
        return unknown
    time_s, celsius, dbar = ctd.time_s, ctd.temperature_c, ctd.pressure_dbar
    conductivity = np.maximum(ctd.conductivity_s_per_m + _thermal_mass_error(time_s, celsius, keys), 0)
    with np.errstate(invalid="ignore"):
        salinity = seawater.salinity(conductivity, celsius, dbar)
        per_degree = (seawater.salinity(conductivity, celsius + 0.01, dbar) - salinity) / 0.01
    trusted = _far_from(time_s, ~(dbar > _SUBMERGED_DBAR) | ~(salinity > 0.01) | _spikes(salinity), 10.0)

    def smoothed_rate(values: Floats) -> Floats:
        for _ in range(3):
            values = lagged(time_s, values, _SMOOTHING_S)
        return np.gradient(values, time_s)

    warming, salting, sinking = smoothed_rate(celsius), smoothed_rate(np.nan_to_num(salinity)), smoothed_rate(dbar) > 0
    bending = np.gradient(warming, time_s)
    # The thermistor's white noise, after the three passes and two derivatives.
    noise_c = np.percentile(np.abs(np.diff(celsius, 2)), 80) / 1.28 / np.sqrt(6)
    noise = noise_c**2 * np.median(np.diff(time_s)) * 3 / (16 * _SMOOTHING_S**5)
    lags_s = []
    for rows in (trusted & sinking, trusted & ~sinking):
        power = bending[rows] @ bending[rows] - noise * rows.sum()
        if rows.sum() < _FEWEST or not power > 2 * noise * rows.sum() + 1e-12:
            return unknown  # the water was too even
        # The water's own salinity goes with its temperature, and that part lags too.
        misread = np.average(per_degree[rows], weights=bending[rows] ** 2)
        own = (np.gradient(salting, time_s)[rows] @ bending[rows] - misread * noise * rows.sum()) / power
        lags_s.append((salting[rows] - own * warming[rows]) @ bending[rows] / power / (own - misread))
    lag_s = float(np.mean(lags_s))
    return Lag(round(lag_s, 3), "data") if abs(lag_s) < _LONGEST_LAG_S and np.ptp(lags_s) < 2.0 else unknown


def _spikes(salinity: Floats) -> Bools:
    """Single samples far from both neighbours: a bubble or an animal in the cell."""
    before, after = np.diff(salinity, prepend=salinity[0]), np.diff(salinity, append=salinity[-1])
    return (before * after < 0) & (np.minimum(np.abs(before), np.abs(after)) > 0.5)


def _far_from(time_s: Floats, bad: Bools, margin_s: float) -> Bools:
    """Also from the record's ends and gaps, where the filters have not settled."""
    bad = bad | ~covered(time_s - 0.5 * np.diff(time_s, prepend=time_s[0] - 1), time_s)
    bad_s = time_s[bad]
    return np.searchsorted(bad_s, time_s - margin_s) == np.searchsorted(bad_s, time_s + 0.2 * margin_s, "right")


def _absolute_salinity(salinity: Floats, pressure_dbar: Floats, plane: TangentPlane | None) -> Floats:
    """Where the atlas of composition has nothing, or the place is unknown, that of the reference water."""
    reference = gsw.SR_from_SP(salinity)
    if plane is None:
        return reference
    local = gsw.SA_from_SP(salinity, pressure_dbar, plane.longitude_deg, plane.latitude_deg)
    return np.where(np.isfinite(local), local, reference)
