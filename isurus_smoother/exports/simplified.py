"""The few rows of a track between which straight lines do as well as all of them."""

import math

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.frames import radius_95
from isurus_core.track import Track

_SHARE_OF_RADIUS = 0.5  # by which the place at any time may differ from the track's
_DEPTH_M = 0.1
_LOG_OF_RADIUS = 0.1
_PIECE_ROWS = 4000  # each has its own tolerance, and the time that Douglas and Peucker's method takes stays linear


def simplified(track: Track) -> Ints:
    """Place, depth and 95 % radius can be interpolated in time between these rows. The track has no gap."""
    radius_m = np.maximum(radius_95(track.cov_ne_m2), 1e-3)
    log_radius = np.log(radius_m)
    kept = [np.array([0])]
    for first in range(0, len(track) - 1, _PIECE_ROWS):
        rows = slice(first, first + _PIECE_ROWS + 1)
        axis_m = _SHARE_OF_RADIUS * np.nan_to_num(radius_m[rows], nan=1e-3).min() / math.sqrt(2)
        limits = (track.north_m, axis_m), (track.east_m, axis_m), (track.depth_m, _DEPTH_M)
        for values, limit in (*limits, (log_radius, _LOG_OF_RADIUS)):
            # The rows that the other columns add can double the error of each.
            kept.append(first + _corners(track.time_s[rows], np.nan_to_num(values[rows]) / (limit / 2)))
    return np.unique(np.concatenate(kept))


def _corners(time_s: Floats, values: Floats) -> Ints:
    """Those that keep the values within 1."""
    import shapely

    # Stretched so far in time that a distance from the line is a difference of values. The row rides along as z.
    along = (time_s - time_s[0]) * 1e6
    line = shapely.linestrings(along, values, np.arange(len(values)))
    return shapely.get_coordinates(shapely.simplify(line, 1.0, preserve_topology=False), include_z=True)[:, 2].astype(
        int
    )
