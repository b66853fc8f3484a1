"""A log's streams, brought into the form that the models take."""

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints, Strings
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.samples import RangeSample
from isurus_nav.models import inputs
from isurus_nav.models.ranging import BeaconField, Ping
from isurus_smoother.solution import Residuals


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
    speed_mps = np.abs(log.velocity.body_mps).sum(axis=1)
    rpm = _sample(log.velocity.time_s, log.propeller.time_s, log.propeller.rpm[:, None], causal=True)[0][:, 0]
    return (speed_mps < inputs.MAX_SPEED_MPS) & ((speed_mps > 0) | (np.abs(rpm) < inputs.TURNING_RPM))


def input_rows(log: Log, mission: Mission, causal: bool) -> Floats:
    """A row for each attitude sample. A causal row holds the last samples; otherwise they are interpolated."""
    attitude, time_s = log.attitude, log.attitude.time_s
    propeller = log.propeller.take(np.abs(log.propeller.rpm) < inputs.MAX_RPM)
    velocity = log.velocity.take(dvl_lock(log))
    depth = log.depth.take(np.abs(log.depth.depth_m) < inputs.MAX_DEPTH_M)
    depth_m, depth_age_s = _sample(time_s, depth.time_s, depth.depth_m[:, None], causal)
    return np.column_stack(
        [
            *(time_s, attitude.heading_rad + mission.declination_rad, attitude.pitch_rad, attitude.roll_rad),
            *_sample(time_s, propeller.time_s, propeller.rpm[:, None], causal),
            *_sample(time_s, velocity.time_s, velocity.body_mps, causal),
            np.where(depth_age_s < inputs.NEVER_S, depth_m[:, 0], np.nan),
        ]
    )


def range_samples(log: Log) -> list[RangeSample]:
    ranges = log.ranges
    moving = np.isfinite(ranges.beacon_ned_m[:, 0]).tolist()
    places = [tuple(ranges.beacon_ned_m[row]) if moves else None for row, moves in enumerate(moving)]
    columns = (ranges.time_s, ranges.beacon, ranges.kind, ranges.value, ranges.sigma)
    return list(map(RangeSample._make, zip(*(column.tolist() for column in columns), places, strict=True)))


def pings_of(log: Log, mission: Mission) -> list[Ping]:
    """One for each range. Those that no attitude sample covers carry a fault."""
    first_s, last_s = log.attitude.time_s[[0, -1]].tolist()
    pings = map(BeaconField(mission).ping, range_samples(log))
    return [
        ping
        if ping.fault or first_s - inputs.FRESH_S <= ping.time_s <= last_s + inputs.FRESH_S
        else ping._replace(fault="outside_log")
        for ping in pings
    ]


def residuals_of(pings: list[Ping], judged: Ints, residual_m: Floats, reasons: Strings) -> Residuals:
    """A row for every ping: those at `judged` have a residual and a reason, and the others their fault."""
    all_residual_m = np.full(len(pings), np.nan)
    all_residual_m[judged] = residual_m
    all_reasons = np.array([ping.fault for ping in pings], "U20")
    all_reasons[judged] = reasons
    return Residuals(
        time_s=np.array([ping.time_s for ping in pings], float),
        beacon=np.array([ping.beacon_id for ping in pings], str),
        range_m=np.array([ping.range_m for ping in pings], float),
        residual_m=all_residual_m,
        accepted=all_reasons == "ok",
        reason=all_reasons,
    )
