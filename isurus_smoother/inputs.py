"""A log's streams, brought into the form that the models take."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints, Strings
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.pings import USED, Pings, each_once, pings_of
from isurus_nav.lock import has_lock
from isurus_nav.models import inputs
from isurus_smoother.solution import Residuals
from isurus_smoother.time_axis import attitude_columns


def _sample(time_s: Floats, known_s: Floats, values: Floats, causal: bool) -> tuple[Floats, Floats]:
    """Each column of `values` at `time_s`, and the age of the sample that it rests on."""
    if not len(known_s):
        return np.zeros((len(time_s), values.shape[1])), np.full(len(time_s), inputs.NEVER_S)
    before = np.searchsorted(known_s, time_s, side="right") - 1
    age_s = np.where(before < 0, inputs.NEVER_S, time_s - known_s[before])
    if causal:
        return np.where(before[:, None] < 0, 0.0, values[before]), age_s
    until_next_s = np.abs(known_s[np.minimum(before + 1, len(known_s) - 1)] - time_s)
    return np.column_stack([np.interp(time_s, known_s, column) for column in values.T]), np.minimum(age_s, until_next_s)


def dvl_lock(log: Log) -> Bools:
    """Which velocity samples are measurements."""
    forward_mps, starboard_mps, down_mps = log.velocity.body_mps.T
    rpm = _sample(log.velocity.time_s, log.propeller.time_s, log.propeller.rpm[:, None], causal=True)[0][:, 0]
    return has_lock(forward_mps, starboard_mps, down_mps, rpm)


def input_rows(log: Log, mission: Mission, causal: bool) -> Floats:
    """A row for each attitude sample. A causal row holds the last samples; otherwise they are interpolated."""
    attitude, time_s = log.attitude, log.attitude.time_s
    propeller = log.propeller.take(np.abs(log.propeller.rpm) < inputs.MAX_RPM)
    velocity = log.velocity.take(dvl_lock(log))
    depth = log.depth.take(np.abs(log.depth.depth_m) < inputs.MAX_DEPTH_M)
    thrust = log.thrust.take(np.abs(log.thrust.forward) + np.abs(log.thrust.starboard) < inputs.MAX_THRUST)
    depth_m, depth_age_s = _sample(time_s, depth.time_s, depth.depth_m[:, None], causal)
    heading_rad, pitch_rad, roll_rad, silent_s = attitude_columns(attitude, causal)
    return np.column_stack(
        [
            *(time_s, heading_rad + mission.declination_rad, pitch_rad, roll_rad),
            *_sample(time_s, propeller.time_s, propeller.rpm[:, None], causal),
            *_sample(time_s, velocity.time_s, velocity.body_mps, causal),
            np.where(depth_age_s < inputs.NEVER_S, depth_m[:, 0], np.nan),
            np.searchsorted(log.out_of_water_s.ravel(), time_s, side="right") % 2,
            _sample(time_s, thrust.time_s, np.column_stack([thrust.forward, thrust.starboard]), causal=True)[0],
            silent_s,
        ]
    )


def is_covered(log: Log, time_s: Floats) -> Bools:
    """By the attitude samples, without which there is no track."""
    return np.abs(time_s - np.clip(time_s, *log.attitude.time_s[[0, -1]])) <= inputs.FRESH_S


def covered_pings(log: Log, mission: Mission) -> Pings:
    """One for each range, a USBL's too. Those that no attitude sample covers carry a fault."""
    pings = each_once(pings_of(log.ranges, mission, log.usbl), mission)
    outside = np.isfinite(pings.time_s) & ~is_covered(log, pings.time_s)
    return replace(pings, fault=np.where(outside & (pings.fault == ""), "outside_log", pings.fault))


def residuals_of(pings: Pings, judged: Ints, residual_m: Floats, reasons: Strings) -> Residuals:
    """A row for every ping: those at `judged` have a residual and a reason, and the others their fault."""
    all_residual_m, all_reasons = np.full(len(pings), np.nan), pings.fault.astype("U20")
    all_residual_m[judged], all_reasons[judged] = residual_m, reasons
    residuals = Residuals(
        time_s=pings.time_s,
        beacon=pings.beacon_id,
        range_m=pings.range_m,
        residual_m=all_residual_m,
        accepted=np.isin(all_reasons, USED),
        reason=all_reasons,
    )
    return residuals.take(np.argsort(pings.time_s, kind="stable")) if pings.by_usbl.any() else residuals
