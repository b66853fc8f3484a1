"""What goes in `summary.json`."""

import math
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ELLIPSE_95, ellipse, radius_95
from isurus_core.track import Track
from isurus_smoother.results.afloat import afloat_summary
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import verdict_summary
from isurus_smoother.results.tables import geodetic_columns
from isurus_smoother.results.verdict import Verdict, doubts
from isurus_smoother.solution import BeaconEstimate, Current, Residuals, Solution

_WEAK_CURRENT_MPS = 0.1


def summary(dive: Dive, verdict: Verdict) -> dict[str, Any]:
    solution, track = dive.solution, dive.solution.smoothed
    plane, residuals = solution.plane, solution.residuals
    return plain(
        {
            "format": 1,
            "method": solution.method,
            "verdict": verdict_summary(verdict),
            "origin": plane and {"latitude": plane.latitude_deg, "longitude": plane.longitude_deg},
            "start_time": solution.start_s + track.time_s[0],
            "duration": track.time_s[-1] - track.time_s[0],
            "distance": distance_m(track),
            "uncertainty_95": {"smoothed": _uncertainty(track), "realtime": _uncertainty(solution.realtime)},
            "uncertainty": {"believed": not doubts(dive), "why_not": doubts(dive), "widened_by": solution.widened_by},
            "ranges": range_counts(residuals)
            | {"beacons": {name: range_counts(rows) for name, rows in by_beacon(residuals).items()}},
            **afloat_summary(solution),
            "calibration": _calibration(solution),
            "current": mean_current(solution.current) if solution.current else None,
            "left_out_check": solution.check and asdict(solution.check),
            "block_checks": [asdict(check) for check in solution.block_checks],
            "samples": {
                name: {"count": made.count, "placed": made.placed, **made.notes} for name, made in dive.samples.items()
            },
            "dropped": dive.log.dropped,
            "findings": [asdict(finding) for finding in dive.findings],
            "provenance": dive.provenance,
        }
    )


def distance_m(track: Track) -> float:
    return float(np.nansum(np.hypot(np.diff(track.north_m), np.diff(track.east_m))))


def by_beacon(residuals: Residuals) -> dict[str, Residuals]:
    order = np.argsort(residuals.beacon, kind="stable")
    names, firsts = np.unique(residuals.beacon[order], return_index=True)
    return {str(name): residuals.take(rows) for name, rows in zip(names, np.split(order, firsts)[1:], strict=True)}


def range_counts(residuals: Residuals) -> dict[str, Any]:
    used_m = residuals.residual_m[residuals.accepted & np.isfinite(residuals.residual_m)]
    return {
        "count": len(residuals),
        "accepted": int(residuals.accepted.sum()),
        "rejected": dict(Counter(residuals.reason[~residuals.accepted].tolist()).most_common()),
        "residual_mean": float(used_m.mean()) if len(used_m) else math.nan,
        "residual_rms": float(np.sqrt(np.mean(used_m**2))) if len(used_m) else math.nan,
    }


def mean_current(current: Current) -> dict[str, float]:
    """It is not determined if its doubt is more than the speeds that were found, and more than a weak current."""
    north_mps, east_mps = float(np.nanmean(current.north_mps)), float(np.nanmean(current.east_mps))
    sigma_mps, usual_mps = np.nanmedian([current.sigma_mps, np.hypot(current.north_mps, current.east_mps)], axis=1)
    return {
        "north": north_mps,
        "east": east_mps,
        "speed": math.hypot(north_mps, east_mps),
        "towards_deg": math.degrees(math.atan2(east_mps, north_mps)) % 360,
        "sigma": float(sigma_mps),
        "determined": bool(ELLIPSE_95 * sigma_mps < max(usual_mps, _WEAK_CURRENT_MPS)),
    }


def plain(value: Any) -> Any:
    """As strict JSON holds it: no NumPy types, and null for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _uncertainty(track: Track) -> dict[str, Floats] | None:
    radius_m = radius_95(track.cov_ne_m2)
    radius_m = radius_m[np.isfinite(radius_m)]
    if not len(radius_m):
        return None
    return dict(zip(("median", "percentile_95", "worst"), np.percentile(radius_m, [50, 95, 100]), strict=True))


def _calibration(solution: Solution) -> dict[str, Any]:
    calibration, curve = solution.calibration, solution.calibration.deviation
    return {name: asdict(parameter) for name, parameter in calibration.parameters.items()} | {
        "beacons": {name: beacon_summary(beacon, solution) for name, beacon in calibration.beacons.items()},
        "not_determined": [name for name, parameter in calibration.parameters.items() if not parameter.determined]
        + [f"beacons.{name}" for name, beacon in calibration.beacons.items() if not beacon.determined],
        "noise": dict(calibration.noise),
        "compass_deviation": curve
        and {
            "heading_deg": np.degrees(curve.heading_rad).round(4),
            "correction_deg": np.degrees(curve.correction_rad).round(4),
            "sigma_deg": np.degrees(curve.sigma_rad).round(4),
        },
    }


def beacon_summary(beacon: BeaconEstimate, solution: Solution) -> dict[str, Any]:
    geodetic = geodetic_columns(solution.plane, np.array([beacon.north_m]), np.array([beacon.east_m]))
    return {
        "north": beacon.north_m,
        "east": beacon.east_m,
        "depth": beacon.depth_m,
        "sigma": ellipse(beacon.cov_ne_m2)[0],
        "var_north": beacon.cov_ne_m2[0, 0],
        "cov_north_east": beacon.cov_ne_m2[0, 1],
        "var_east": beacon.cov_ne_m2[1, 1],
        **{name: values[0] for name, values in geodetic.items()},
        "determined": beacon.determined,
    }
