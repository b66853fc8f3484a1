"""What an Odometry holds besides the estimate itself: angular rates, and a variance for every part.

Other filters take a variance of 0 for an exact value, and would follow it whatever their own sensors say.
"""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission.science import Science
from isurus_core.samples import NavEstimate
from isurus_core.streams.elementwise import Value, sin_cos
from isurus_core.track import Track

NOT_ESTIMATED = 1e6  # the variance of what an Odometry has room for and the filter does not know

_UNKNOWN_CURRENT_M2PS2 = 0.5**2  # for a filter that states no variance of its velocity
_LEAST_VARIANCE = 1e-9
_RATE_LAG_S = 0.3  # the attitude's noise is differenced over about this long
_LONGEST_STEP_S = 3.0


def _body_speeds(north_mps: Value, east_mps: Value, heading_rad: Value, level: Value) -> tuple[Value, Value]:
    """Forward and left. The vehicle is taken to move along its own axis in the vertical plane."""
    sin, cos = sin_cos(heading_rad)
    return (north_mps * cos + east_mps * sin) / level, north_mps * sin - east_mps * cos


def _body_rates(turn: Value, pitch: Value, roll: Value, pitch_rad: Value, roll_rad: Value) -> tuple[Value, ...]:
    """About forward, left and up, from the rates of heading, pitch and roll."""
    rise, level = sin_cos(pitch_rad)
    sin, cos = sin_cos(roll_rad)
    return roll - turn * rise, -(pitch * cos + turn * level * sin), -(turn * level * cos - pitch * sin)


class Kinematics:
    """Follows a run of estimates. `fresh` is the estimate with NaN for each value whose sensor has fallen silent."""

    def __init__(self, keys: Science) -> None:
        self._depth_m2, self._tilt_rad2, self._heading_rad2 = (
            max(sigma**2, _LEAST_VARIANCE)
            for sigma in (keys.depth_sigma, math.radians(keys.tilt_sigma_deg), math.radians(keys.heading_sigma_deg))
        )
        tilt_rate = self._tilt_rad2 / _RATE_LAG_S**2
        self._rate_variances = tilt_rate, tilt_rate, self._heading_rad2 / _RATE_LAG_S**2
        self._last = (math.nan,) * 4
        self._angle_rates: tuple[float, float, float] | None = None

    def pose_variances(self, fresh: NavEstimate) -> tuple[float, float, float, float]:
        """Of z, roll, pitch and yaw."""
        depth_m2 = NOT_ESTIMATED if math.isnan(fresh.depth_m) else self._depth_m2
        if math.isnan(fresh.heading_rad):
            return depth_m2, NOT_ESTIMATED, NOT_ESTIMATED, NOT_ESTIMATED
        heading_rad2 = fresh.var_heading_rad2 if fresh.var_heading_rad2 > 0 else self._heading_rad2
        return depth_m2, self._tilt_rad2, self._tilt_rad2, heading_rad2

    def twist(self, e: NavEstimate, fresh: NavEstimate) -> tuple[float, ...]:
        """Speeds forward and left, rates about forward, left and up, and then the variances of those five."""
        level = math.cos(e.pitch_rad)
        forward_mps, left_mps = _body_speeds(e.velocity_north_mps, e.velocity_east_mps, e.heading_rad, level)
        variance = e.var_velocity_m2ps2 if e.var_velocity_m2ps2 > 0 else _UNKNOWN_CURRENT_M2PS2
        if math.isnan(forward_mps):
            forward_mps, left_mps, variance = 0.0, 0.0, NOT_ESTIMATED
        speed_variances = variance / (level * level), variance

        self._follow(fresh)
        if self._angle_rates is None:
            return forward_mps, left_mps, 0.0, 0.0, 0.0, *speed_variances, *(NOT_ESTIMATED,) * 3
        turn, pitch, roll = self._angle_rates
        turn = turn if math.isnan(e.turn_rate_radps) else e.turn_rate_radps
        rates = _body_rates(turn, pitch, roll, e.pitch_rad, e.roll_rad)
        return forward_mps, left_mps, *rates, *speed_variances, *self._rate_variances

    def of_track(self, track: Track) -> tuple[Value, ...]:
        """The values of `pose_variances` and then of `twist`, for all rows of a finished track at once."""
        time_s = track.time_s
        before_s = np.maximum(time_s - _RATE_LAG_S / 2, time_s[0])
        after_s = np.minimum(time_s + _RATE_LAG_S / 2, time_s[-1])

        def rate(values: Floats) -> Floats:
            change = np.interp(after_s, time_s, values) - np.interp(before_s, time_s, values)
            return change / np.maximum(after_s - before_s, 1e-9)

        level = np.cos(track.pitch_rad)
        speeds = _body_speeds(rate(track.north_m), rate(track.east_m), track.heading_rad, level)
        turn, pitch, roll = map(rate, np.unwrap([track.heading_rad, track.pitch_rad, track.roll_rad]))
        rates = _body_rates(turn, pitch, roll, track.pitch_rad, track.roll_rad)
        heading_rad2 = np.where(track.heading_sigma_rad > 0, track.heading_sigma_rad**2, self._heading_rad2)
        steps_s = np.diff(time_s, prepend=time_s[0], append=time_s[-1])
        is_followed = (np.maximum(steps_s[:-1], steps_s[1:]) <= _LONGEST_STEP_S) & (len(track) > 1)
        return (
            *(self._depth_m2, self._tilt_rad2, self._tilt_rad2, heading_rad2),
            *speeds,
            *(np.where(is_followed, each, 0.0) for each in rates),
            *(_UNKNOWN_CURRENT_M2PS2 / level**2, _UNKNOWN_CURRENT_M2PS2),
            *(np.where(is_followed, each, NOT_ESTIMATED) for each in self._rate_variances),
        )

    def _follow(self, e: NavEstimate) -> None:
        """The rates of heading, pitch and roll, through a first-order lag."""
        last_s, heading_rad, pitch_rad, roll_rad = self._last
        step_s, self._last = e.time_s - last_s, (e.time_s, e.heading_rad, e.pitch_rad, e.roll_rad)
        if not 0 <= step_s <= _LONGEST_STEP_S or math.isnan(heading_rad + e.heading_rad):
            self._angle_rates = None
        elif step_s:
            lag_s = _RATE_LAG_S if self._angle_rates else 0.0
            turn, pitch, roll = self._angle_rates or (0.0, 0.0, 0.0)
            self._angle_rates = (
                (lag_s * turn + math.remainder(e.heading_rad - heading_rad, math.tau)) / (lag_s + step_s),
                (lag_s * pitch + e.pitch_rad - pitch_rad) / (lag_s + step_s),
                (lag_s * roll + math.remainder(e.roll_rad - roll_rad, math.tau)) / (lag_s + step_s),
            )
