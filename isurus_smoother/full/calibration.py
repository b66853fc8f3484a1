"""The fit's calibration in users' units, each figure with its uncertainty and whether the dive determined it."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ellipse
from isurus_core.mission import Mission
from isurus_nav.models import inputs, observation, reckoning, state
from isurus_smoother.full.fit import Fit, in_true_metres
from isurus_smoother.solution import BeaconEstimate, Calibration, Current, DeviationCurve, Parameter

DETERMINED = 0.7  # of the prior's sigma
DEG = math.degrees(1.0)

# Name: state, unit, and that unit's worth of the state.
_PROPELLER = {
    "turn_speed_loss": (state.TURN_LOSS, "per rad/s", 1.0),
    "turn_speed_loss_squared": (state.TURN_LOSS_SQUARED, "per (rad/s)^2", 1.0),
    "speed_lag": (state.SPEED_LAG, "", 1.0),
    "sideslip": (state.SIDESLIP, "s", 1.0),
    "current_shear_north": (state.SHEAR, "m/s per m", 1.0),
    "current_shear_east": (state.SHEAR + 1, "m/s per m", 1.0),
}
_DVL = {
    "dvl_scale_error": (state.DVL_GAIN, "%", 100.0),
    "dvl_yaw": (state.DVL_YAW, "deg", DEG),
    "dvl_forward_offset": (state.DVL_LEVER, "m", 1.0),
}
_COMPASS = {
    "compass_bias": (state.HEADING_OFFSET, "deg", DEG),
    **{
        f"deviation_{term}": (state.DEVIATION + k, "deg", DEG)
        for k, term in enumerate(("sin", "cos", "sin_2", "cos_2"))
    },
}
_GYRO = {
    "gyro_final_offset": (state.HEADING_OFFSET, "deg", DEG),
    "gyro_drift": (state.GYRO_DRIFT, "deg/h", DEG * 3600),
    "gyro_scale_error": (state.GYRO_SCALE, "%", 100.0),
}
_ALWAYS = {"course_lead": (state.COMPASS_LAG, "s", 1.0), "range_offset": (state.RANGE_OFFSET, "m", 1.0)}


def _parameter(value: float, sigma: float, unit: str, prior_value: float, prior_sigma: float) -> Parameter:
    return Parameter(
        float(value), float(sigma), unit, prior_value, float(prior_sigma), bool(sigma < DETERMINED * prior_sigma)
    )


def _true_cov(x: Floats, cov: Floats, index: int, count: int) -> Floats:
    """The covariance, in true metres, of `count` acoustic lengths."""
    stretch = 1 + x[state.SCALE]
    slopes = np.eye(len(x))[index : index + count] / stretch
    slopes[:, state.SCALE] = -x[index : index + count] / stretch**2
    return slopes @ cov @ slopes.T


def _parameters(fit: Fit, mission: Mission, cov: Floats) -> dict[str, Parameter]:
    x, stated, totals = fit.states[-1].copy(), fit.stated.sigma, fit.dive.tallies[-1]
    x[state.HEADING_OFFSET] = math.remainder(x[state.HEADING_OFFSET], math.tau)
    sigma, stretch = np.sqrt(np.abs(np.diag(cov))), 1 + x[state.SCALE]
    speed_mps = mission.sound_speed / stretch
    speed_sigma = speed_mps * sigma[state.SCALE] / stretch if mission.beacons else mission.sound_speed_sigma
    found = {"sound_speed": _parameter(speed_mps, speed_sigma, "m/s", mission.sound_speed, mission.sound_speed_sigma)}
    wanted = (_GYRO if mission.heading_source == "gyro" else _COMPASS) | _ALWAYS
    if has_propeller(fit):
        factor, factor_sigma = x[state.SPEED_GAIN] / stretch, _true_cov(x, cov, state.SPEED_GAIN, 1).item() ** 0.5
        given = mission.speed_per_rpm
        found["speed_per_rpm"] = _parameter(
            given * (1 + factor), given * factor_sigma, "m/s per rpm", given, given * stated[state.SPEED_GAIN]
        )
        wanted |= _PROPELLER
    if totals[reckoning.EXPOSURE + state.DVL_TIME].real > 0:
        wanted |= _DVL
    for name, (index, unit, worth) in wanted.items():
        found[name] = _parameter(x[index] * worth, sigma[index] * worth, unit, 0.0, stated[index] * worth)
    return found


def has_propeller(fit: Fit) -> bool:
    return bool(fit.dive.rows[:, inputs.RPM_AGE].min() <= inputs.FRESH_S)


def _deviation(x: Floats, cov: Floats) -> DeviationCurve:
    heading_rad = np.radians(np.arange(0.0, 361.0, 5.0))
    slopes = np.zeros((len(heading_rad), len(x)))
    slopes[:, state.HEADING_OFFSET] = 1.0
    waves = [wave(times * heading_rad) for times in (1, 2) for wave in (np.sin, np.cos)]
    slopes[:, state.DEVIATION : state.DEVIATION + 4] = np.column_stack(waves)
    return DeviationCurve(heading_rad, slopes @ x, np.sqrt(np.sum(slopes @ cov * slopes, axis=1)))


def _noise(fit: Fit) -> dict[str, float]:
    """The levels that had something to act on."""
    used = fit.layout.exposures[1:].any(axis=0) | np.isin(np.arange(state.LEVELS), fit.layout.row_levels)
    used[state.RANGE_SLOW] = used[state.RANGE_WHITE]
    used[[state.FIX_SLOW, state.FIX_WHITE]] = observation.FIX in fit.dive.nodes[:, observation.KIND]
    used[[state.CURRENT_WALK, state.CURRENT_DIVE, state.TIDE]] &= has_propeller(fit)
    return {state.LEVEL_TABLE[level][0]: math.sqrt(fit.levels[level]) for level in np.flatnonzero(used)}


def calibration_of(fit: Fit, mission: Mission, last_cov: Floats) -> Calibration:
    x, centre_m = fit.states[-1], fit.stated.centre_m
    true, beacons = in_true_metres(x), {}
    for beacon, index in zip(mission.beacons, range(state.BEACONS, len(x), state.PER_BEACON), strict=True):
        north_m, east_m, depth_m = true[index : index + 3].tolist()
        cov = _true_cov(x, last_cov, index, 2) + 1e-12 * np.eye(2)
        determined = bool(ellipse(cov)[0] < DETERMINED * beacon.sigma)
        beacons[beacon.id] = BeaconEstimate(north_m + centre_m.real, east_m + centre_m.imag, depth_m, cov, determined)
    deviation = _deviation(x, last_cov) if mission.heading_source == "compass" else None
    return Calibration(_parameters(fit, mission, last_cov), beacons, _noise(fit), deviation)


def current_of(fit: Fit, kept_cov: Floats) -> Current | None:
    if not has_propeller(fit):
        return None
    beats = fit.dive.nodes[:, observation.KIND] == observation.BEAT
    north_mps, east_mps = fit.states[beats, state.CURRENT : state.CURRENT + 2].T / (1 + fit.states[0, state.SCALE])
    sigma_mps = ellipse(kept_cov[beats, 2:4, 2:4])[0]
    return Current(time_s=fit.dive.time_s[beats], north_mps=north_mps, east_mps=east_mps, sigma_mps=sigma_mps)
