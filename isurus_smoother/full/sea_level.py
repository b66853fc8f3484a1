"""What the ranges say of the sea's level over the beacons, and of the depth cell's zero."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import COVERING_SIGMAS, Log
from isurus_core.track import Track
from isurus_smoother.depths import afloat_error_m
from isurus_smoother.full.causes import NAMED_LOG_ODDS
from isurus_smoother.full.diagnose import Admitted
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.trials import CLEAR_LOG_ODDS


def _rise_sigma_m(fit: Fit, time_s: Floats) -> Floats:
    """The sea's rise since the start follows from its last rate, and from how that rate changes."""
    if "tide_rate" not in fit.layout:
        return np.zeros(len(time_s))
    since_s = time_s - time_s[0]
    states = [fit.layout.at.tide_rate, fit.layout.at.tide_turn]
    slopes = np.column_stack([since_s, since_s * (since_s / 2 - since_s[-1])])
    return np.sqrt(np.abs(np.sum(slopes @ fit.filtered.last_cov[np.ix_(states, states)] * slopes, axis=1)))


def with_sea_level(track: Track, fit: Fit, admitted: list[Admitted], widened_by: float, log: Log) -> Track:
    """A tide that is likely goes with the track, for the soundings. Any other offset is only allowed for."""
    if "depth_offset" not in fit.layout:
        return track
    state = fit.layout.at.depth_offset
    level_m = np.interp(track.time_s, fit.dive.time_s, fit.states[:, state])
    # The cell may have been off by this from the start, or the beacons' stated depths may. A surfacing tells which.
    offset_m = abs(level_m[0])
    if offset_m**2 > fit.filtered.last_cov[state, state] and afloat_error_m(track, log) is None:
        track = replace(track, depth_sigma_m=np.full(len(track), offset_m / COVERING_SIGMAS))

    tides = [one for one in admitted if any(fault.kind.name == "tide" for fault in (one.fault, *one.rivals))]
    log_odds = max((one.log_odds for one in tides), default=-np.inf)
    rise_m = level_m - level_m[0]
    doubted_m = rise_m / COVERING_SIGMAS * (log_odds < CLEAR_LOG_ODDS)
    sigma_m = np.hypot(widened_by * _rise_sigma_m(fit, track.time_s), doubted_m)
    return replace(track, tide_m=rise_m * (log_odds > NAMED_LOG_ODDS), tide_sigma_m=sigma_m)
