"""The heading as an estimate. Ranges measure only the course, so its sigma covers whatever else could explain that."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import COVERING_SIGMAS
from isurus_core.track import Track
from isurus_nav.models.algebra import value
from isurus_smoother.full.amendments import Amendments
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.spells import aside_rad

COMPASS_SHARE = 0.5  # of a course that veers: the rest of the blame is the water's, the hull's or the DVL's
STRAYING_SIGMAS = 1.3  # fewer than would just cover it, since the straying is itself only estimated


def _shared_turn_rad(fit: Fit, amended: Amendments) -> float:
    """Without a propeller, nothing says whether the compass or the DVL is turned."""
    if "dvl_gain" not in fit.layout or "speed_gain" in fit.layout:
        return 0.0
    turn_rad = amended.dvl_turn_rad + value(fit.states[-1], fit.layout.at.dvl_turn)
    if any(fault.kind.name == "compass_bias" for fault in fit.faults):
        turn_rad += fit.states[-1, fit.layout.at.heading_offset] - fit.stated.mean[fit.layout.at.heading_offset]
    return math.remainder(turn_rad, math.tau)


def with_heading(track: Track, fit: Fit, offset_rad2: Floats, amended: Amendments) -> Track:
    """`offset_rad2` is the variance of the heading's offset at each epoch."""
    deviation = fit.layout["deviation"]
    turned_rad = COMPASS_SHARE * np.arctan(fit.states[:, fit.layout["veer"]].sum(axis=1))
    open_rad = np.maximum(np.abs(turned_rad), np.abs(aside_rad(fit) - turned_rad)) / STRAYING_SIGMAS
    variance_rad2 = offset_rad2 + fit.filtered.last_cov[deviation, deviation].sum() / 2 + open_rad**2
    variance_rad2 += (_shared_turn_rad(fit, amended) / COVERING_SIGMAS) ** 2
    lag_s = math.hypot(fit.stated.sigma[fit.layout.at.compass_lag], amended.ranges_late_s(fit) / COVERING_SIGMAS)
    variance_rad2 += (lag_s * fit.dive.epochs["now"]["sums"]["turn_rate_radps"]) ** 2
    return replace(
        track,
        heading_rad=(track.heading_rad + np.interp(track.time_s, fit.dive.time_s, turned_rad)) % math.tau,
        heading_sigma_rad=np.sqrt(np.interp(track.time_s, fit.dive.time_s, np.abs(variance_rad2))),
    )
