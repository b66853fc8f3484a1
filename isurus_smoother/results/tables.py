"""The columns of the track and residual files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.geodesy import TangentPlane
from isurus_core.track import Track
from isurus_smoother.science.cycles import cycles_of
from isurus_smoother.solution import Solution

Table = dict[str, NDArray[Any]]


def track_table(track: Track, solution: Solution) -> Table:
    cycles = cycles_of(solution)
    return {
        "time": track.time_s + solution.start_s,
        "north": track.north_m,
        "east": track.east_m,
        "depth": track.depth_m,
        "heading_deg": compass_degrees(track.heading_rad),
        "var_north": track.cov_ne_m2[:, 0, 0],
        "cov_north_east": track.cov_ne_m2[:, 0, 1],
        "var_east": track.cov_ne_m2[:, 1, 1],
        **geodetic_columns(solution.plane, track.north_m, track.east_m),
        "depth_uncertainty_95": 1.96 * track.depth_sigma_m,
        "heading_uncertainty_95_deg": np.minimum(1.96 * np.degrees(track.heading_sigma_rad), 180.0),
        **(cycles.columns(track.time_s) if cycles else {}),
    }


def residual_table(solution: Solution) -> Table:
    residuals = solution.residuals
    return {
        "time": residuals.time_s + solution.start_s,
        "beacon": residuals.beacon,
        "range": residuals.range_m,
        "residual": residuals.residual_m,
        "verdict": np.where(residuals.accepted, "accepted", "rejected"),
        "reason": residuals.reason,
    }


def compass_degrees(heading_rad: Floats) -> Floats:
    """Rounded first, so that no heading is printed as 360."""
    return np.asarray(np.round(np.degrees(heading_rad), 4) % 360, float)


def geodetic_columns(plane: TangentPlane | None, north_m: Floats, east_m: Floats) -> Table:
    if plane is None:
        return {}
    known = np.isfinite(north_m + east_m)
    latitude_deg, longitude_deg = np.full((2, len(known)), np.nan)
    if known.any():
        latitude_deg[known], longitude_deg[known] = plane.to_geodetic(north_m[known], east_m[known])
    return {"latitude": latitude_deg, "longitude": longitude_deg}
