"""Between our conventions (north-east-down, forward-starboard-down) and the messages' (REP 103)."""

import math
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission.schema import Mission, Mount
from isurus_core.mounting import body_attitude, body_velocity
from isurus_core.payload import (
    PayloadSample,
)
from isurus_core.samples import (
    AttitudeSample,
    NavEstimate,
    NavInput,
    RangeVerdict,
    VelocitySample,
)
from isurus_core.vehicle import BatterySample, Command, HandledSample, ImuSample, LeakSample, TruthSample

_Sensed = NavInput | PayloadSample | BatterySample | LeakSample | HandledSample | ImuSample
Sample = _Sensed | Command | TruthSample | NavEstimate | RangeVerdict
Quaternion = tuple[float, float, float, float]  # x, y, z, w

SURFACE_PRESSURE_PA = 101325.0
MAX_ECHO_RANGE_M = 12000.0
QUARTER_TURN = math.pi / 2
PLAIN = Mission()

_GRAVITY_MPS2 = 9.80665


def yaw_of(heading_rad: float) -> float:
    return math.remainder(QUARTER_TURN - heading_rad, math.tau) if math.isfinite(heading_rad) else math.nan


def heading_of(yaw_rad: float) -> float:
    # Twice, because a tiny negative angle rounds up to a whole turn.
    return (QUARTER_TURN - yaw_rad) % math.tau % math.tau


def quaternion_of(heading_rad: float, pitch_rad: float, roll_rad: float) -> Quaternion:
    if not math.isfinite(heading_rad + pitch_rad + roll_rad):
        return math.nan, math.nan, math.nan, math.nan
    return quaternions_of(heading_rad, pitch_rad, roll_rad, math)


def quaternions_of(heading_rad: Any, pitch_rad: Any, roll_rad: Any, library: Any = np) -> tuple[Any, Any, Any, Any]:
    """Of arrays of angles. For single ones, `math` is the faster `library`."""
    yaw, pitch, roll = (QUARTER_TURN - heading_rad) / 2, -pitch_rad / 2, roll_rad / 2
    cy, sy, cp, sp = library.cos(yaw), library.sin(yaw), library.cos(pitch), library.sin(pitch)
    cr, sr = library.cos(roll), library.sin(roll)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def attitude_of(x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    """Heading, pitch and roll of a quaternion of any length; NaN if it has none."""
    norm = x * x + y * y + z * z + w * w
    if not 1e-12 < norm < math.inf:
        return math.nan, math.nan, math.nan
    return (
        heading_of(math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)),
        -math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x) / norm))),
        math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z),
    )


def swap_world(xyz: Floats) -> Floats:
    """North-east-down to east-north-up, or back, along the last axis."""
    return xyz[..., [1, 0, 2]] * [1.0, 1.0, -1.0]


def swap_body(xyz: Floats) -> Floats:
    """Forward-starboard-down to forward-left-up, or back, along the last axis."""
    return xyz * [1.0, -1.0, -1.0]


def pose_covariance(var_north_m2: float, cov_north_east_m2: float, var_east_m2: float) -> Floats:
    covariance = np.zeros(36)
    covariance[[0, 1, 6, 7]] = var_east_m2, cov_north_east_m2, cov_north_east_m2, var_north_m2
    return covariance


def is_turned(mount: Mount) -> bool:
    return bool(mount.yaw_deg or mount.pitch_deg or mount.roll_deg)


def turn_attitude(mount: Mount, s: AttitudeSample, back: bool = False) -> AttitudeSample:
    return AttitudeSample(s.time_s, *body_attitude(mount, np.array([s[1:]]), back)[0].tolist())


def turn_velocity(mount: Mount, s: VelocitySample, back: bool = False) -> VelocitySample:
    if not math.isfinite(sum(s[1:])):
        return VelocitySample(s.time_s, math.nan, math.nan, math.nan)
    turn = body_velocity(mount, np.eye(3))
    return VelocitySample(s.time_s, *(np.array(s[1:]) @ (turn.T if back else turn)).tolist())


def pressure_law(mission: Mission) -> tuple[float, float]:
    """What the cell reads in air, and how much more for each metre."""
    surface_pa = SURFACE_PRESSURE_PA if mission.surface_pressure is None else mission.surface_pressure
    return surface_pa, mission.water_density * _GRAVITY_MPS2
