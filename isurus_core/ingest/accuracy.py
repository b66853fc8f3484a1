"""Holds the accuracy that places state against what an instrument can do, and against their own scatter."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.ingest.source import Source
from isurus_core.mission import Mission
from isurus_core.streams.declaration import Kind, Raw, take
from isurus_core.streams.elementwise import Value, Values, sqrt, where
from isurus_core.streams.placed import COVARIANCE

LEAST_M = 0.003  # finer than any moving receiver, even with RTK
_DEGREE_M = 111e3
_ACCELERATION_MPS2 = 0.5  # of waves and turns, which bend a track without any noise
_FEWEST = 15
_CURE = "Have its driver state a sigma in m, or a covariance in m²; or map `sigma` with its unit or scale."


def stated_m(columns: Values) -> Value:
    if "sigma" in columns:
        return where(columns["sigma"] > 0, columns["sigma"], math.nan)
    return sqrt((columns["north_m2"] + columns["east_m2"]) / 2)


def forget(columns: Values, rows: Value) -> None:
    for name in columns.keys() & {"sigma", *COVARIANCE}:
        columns[name] = where(rows, math.nan, columns[name])


def too_fine(kind: Kind, label: str, sigma_m: float) -> Finding:
    as_if = ", as if it were in degrees" * (sigma_m < 3e-4)
    message = (
        f"{label} states an accuracy of {sigma_m:.2g} m, finer than any instrument's{as_if}, so the usual one is taken"
    )
    return Finding("accuracy_overstated", "warning", message, _CURE, stream=kind.name, source=label, size=sigma_m)


def doubt(source: Source, mission: Mission, findings: list[Finding]) -> None:
    """Of places that are in degrees or metres, and in order."""
    raw = source.raw
    if (impossible := stated_m(raw) < LEAST_M).any():
        findings.append(too_fine(source.kind, source.label, float(np.median(stated_m(raw)[impossible]))))
        forget(raw, impossible)
    for own in source.kind.instruments(raw):
        rows = own & np.isfinite(stated_m(raw))
        its = take(raw, rows)
        if rows.sum() < _FEWEST:
            continue
        scatter_m = _scatters_m(its)
        if np.median(scatter_m / stated_m(its)[1:-1]) > 4:
            seen_m = float(np.median(scatter_m))
            message = (
                f"{source.label} states an accuracy of {np.median(stated_m(its)):.2g} m, but its places scatter by "
                f"{seen_m:.2g} m or more, so that is not believed"
            )
            findings.append(source.finding("accuracy_overstated", "warning", message, _CURE, size=seen_m))
            forget(raw, rows)
            if "sigma" in raw and seen_m > mission.quality.gnss.sigma:
                raw["sigma"][rows] = seen_m


def _scatters_m(raw: Raw) -> Floats:
    """How far each place lies from the line between its neighbours, beyond what motion explains, as a sigma."""
    east_deg = np.unwrap(np.nan_to_num(raw["longitude"]), period=360) * np.cos(np.radians(np.median(raw["latitude"])))
    place_m = _DEGREE_M * (raw["latitude"] + 1j * east_deg)
    if "north" in raw:
        place_m = np.where(np.isfinite(place_m), place_m, raw["north"] + 1j * raw["east"])
    before_s = np.diff(raw["time"])[:-1]
    after_s = np.diff(raw["time"])[1:]
    between_m = (place_m[:-2] * after_s + place_m[2:] * before_s) / (before_s + after_s)
    off_m = np.abs(place_m[1:-1] - between_m) - _ACCELERATION_MPS2 * before_s * after_s / 2
    return np.nan_to_num(np.maximum(off_m, 0.0)) / 1.44  # the median of that distance under unit noise
