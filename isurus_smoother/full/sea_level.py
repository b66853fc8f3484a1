"""What the ranges say of the sea's level over the beacons, and of the depth cell's zero."""

from dataclasses import replace

import numpy as np

from isurus_core.log import COVERING_SIGMAS, Log
from isurus_core.track import Track
from isurus_smoother.depths import afloat_error_m
from isurus_smoother.full.diagnose import Admitted
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.trials import CLEAR_LOG_ODDS


def with_sea_level(track: Track, fit: Fit, admitted: list[Admitted], widened_by: float, log: Log) -> Track:
    """A tide that is plain goes with the track, for the soundings. Any other offset is only allowed for."""
    if "depth_offset" not in fit.layout:
        return track
    state = fit.layout.at.depth_offset
    kept = fit.kept.tolist().index(state)
    level_m = np.interp(track.time_s, fit.dive.time_s, fit.states[:, state])
    variance_m2 = np.interp(track.time_s, fit.dive.time_s, np.abs(fit.smoothed.kept_cov[:, kept, kept]))
    sigma_m = widened_by * np.sqrt(variance_m2)
    if any(one.fault.kind.name == "tide" and one.log_odds > CLEAR_LOG_ODDS and not one.rivals for one in admitted):
        return replace(track, tide_m=level_m, tide_sigma_m=sigma_m)
    # The cell may be off by the mean, or the beacons' stated depths may. A surfacing tells which.
    mean_m = float(level_m.mean())
    cell_sigma_m = abs(mean_m) / COVERING_SIGMAS if afloat_error_m(track, log) is None else 0.0
    return replace(
        track,
        depth_sigma_m=np.full(len(track), cell_sigma_m),
        tide_sigma_m=np.abs(level_m - mean_m) / COVERING_SIGMAS,
    )
