"""How well a track's depths are known, and the level of the sea that they count from."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import COVERING_SIGMAS, Log
from isurus_core.mission import Mission
from isurus_core.track import Track

AFLOAT_M = 0.2  # the depth of a cell while the antenna is clear
_SINKING_MPS = 0.15  # one sigma, while the cell is silent
_TIDE_M, _TIDE_RADPS = 0.7, 1.4e-4  # one sigma of a usual tide's height, and its half-daily pace


def _silent_sigma_m(time_s: Floats, log: Log) -> Floats:
    depth = log.depth
    if len(depth) < 2:
        return np.full(len(time_s), np.nan)
    nearest = np.interp(time_s, depth.time_s, np.arange(len(depth))).round().astype(int)
    silent_s = np.abs(time_s - depth.time_s[nearest]) - np.median(np.diff(depth.time_s))
    return np.clip(_SINKING_MPS * silent_s, 0.0, max(depth.depth_m.max(), 1.0))


def afloat_error_m(track: Track, log: Log) -> float | None:
    """By how much the depth at the GNSS fixes is unlike a floating vehicle's. None unless those are its least."""
    if not len(log.gnss):
        return None
    at_fixes_m = float(np.median(np.interp(log.gnss.time_s, track.time_s, track.depth_m)))
    return max(abs(at_fixes_m - AFLOAT_M) - AFLOAT_M, 0.0) if at_fixes_m < track.depth_m.min() + 1.0 else None


def with_depth_sigma(track: Track, log: Log, mission: Mission) -> Track:
    """Adds the cell's own error, and all that was assumed, to what the estimator found."""
    sigmas_m = np.broadcast_arrays(
        track.depth_sigma_m,
        mission.science.depth_sigma,
        log.depth_doubt.sigma_m(track.depth_m),
        _silent_sigma_m(track.time_s, log),
        (afloat_error_m(track, log) or 0.0) / COVERING_SIGMAS,
    )
    track = replace(track, depth_sigma_m=np.linalg.norm(sigmas_m, axis=0))
    if track.tide_m.any():
        return track
    # With no tide known, the level that soundings count from is that of the dive's middle.
    turned_rad = np.minimum(_TIDE_RADPS * np.abs(track.time_s - np.median(track.time_s)), np.pi)
    return replace(track, tide_sigma_m=np.hypot(track.tide_sigma_m, 2 * _TIDE_M * np.sin(turned_rad / 2)))
