"""How many rows of a track are written."""

import math

import numpy as np

from isurus_core.findings import Finding
from isurus_core.ingest.thinning import first_in_period
from isurus_core.track import Track
from isurus_smoother.results.gaps import longest_step_s

_USUAL_HZ = 10.0
_MOST_ROWS = 200_000


def thinned(track: Track, rate_hz: float) -> Track:
    """The first row in each period, and those at the ends and beside each gap. None is interpolated."""
    if rate_hz == math.inf or len(track) < 3:
        return track
    time_s = track.time_s
    gap = np.diff(time_s) > longest_step_s(time_s)
    return track.take(first_in_period(time_s, rate_hz) | np.r_[False, gap] | np.r_[gap, True])


def rate_of_exports(track: Track) -> tuple[float, list[Finding]]:
    """If the user chose none. Only a track that is both long and fast is thinned."""
    if len(track) <= _MOST_ROWS or len(track) < 2 * _USUAL_HZ * np.ptp(track.time_s):
        return math.inf, []
    message = f"the track has {len(track):,} rows, of which the exports hold {_USUAL_HZ:g} for each second"
    cure = "To thin the CSV tracks too, give --rate HZ. To export every row, give --rate inf."
    return _USUAL_HZ, [Finding("exports_thinned", "info", message, cure, size=_USUAL_HZ)]
