"""Heading, pitch and roll, from a compass or an IMU."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes, Quaternion
from isurus_core.streams.declaration import (
    Kind,
    Limit,
    Mounting,
    Quantity,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, atan2, is_known, only_if, sin_cos, sqrt
from isurus_core.streams.reading import (
    ANGLES,
    number,
    within_a_turn,
)
from isurus_core.streams.standard import POSES, Standard, pose_frames, xyz

if TYPE_CHECKING:
    from isurus_core.mission import Mission

QUATERNION = ("qx", "qy", "qz", "qw")
_COLUMNS = ("heading_rad", "pitch_rad", "roll_rad")
_LEAP_RAD = math.radians(10)


class AttitudeSample(NamedTuple):
    time_s: float
    heading_rad: float  # clockwise, as the instrument reads it: the estimators add the declination
    pitch_rad: float = 0.0
    roll_rad: float = 0.0


@dataclass(frozen=True)
class Attitude(Stream):
    heading_rad: Floats = empty()  # as the instrument reads it
    pitch_rad: Floats = empty()
    roll_rad: Floats = empty()


def _times(a: Quaternion, b: Quaternion) -> Quaternion:
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def _quaternion_of(*angles_rad: Value) -> Quaternion:
    (sh, ch), (sp, cp), (sr, cr) = (sin_cos(angle / 2) for angle in angles_rad)
    return _times(_times((0, 0, sh, ch), (0, sp, 0, cp)), (sr, 0, 0, cr))


def _body_angles(ned_q_sensor: Quaternion, axes: Axes) -> tuple[Value, Value, Value]:
    x, y, z, w = _times(ned_q_sensor, axes.sensor_q_body) if axes.turned else ned_q_sensor
    sin_roll = 2 * (w * x + y * z)
    cos_roll = w * w - x * x - y * y + z * z
    heading_rad = atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    pitch_rad = atan2(2 * (w * y - z * x), sqrt(sin_roll * sin_roll + cos_roll * cos_roll))
    return heading_rad, pitch_rad, atan2(sin_roll, cos_roll)


def _from_angles(quantities: Values, axes: Axes) -> tuple[Value, Value, Value]:
    level = 0.0 * quantities["heading_deg"]
    heading_rad, pitch_rad, roll_rad = (number(quantities.get(name, level)) * (math.pi / 180) for name in ANGLES)
    if not axes.marine:
        heading_rad = math.pi / 2 - heading_rad
        pitch_rad = -pitch_rad
    if axes.turned:
        return _body_angles(_quaternion_of(heading_rad, pitch_rad, roll_rad), axes)
    return heading_rad, pitch_rad, roll_rad


def _from_quaternion(quantities: Values, axes: Axes) -> tuple[Value, Value, Value]:
    x, y, z, w = map(quantities.__getitem__, QUATERNION)
    size = abs(x) + abs(y) + abs(z) + abs(w)
    w = only_if((size > 1e-6) & (size < 1e12), w)
    return _body_angles((x, y, z, w) if axes.marine else (x + y, x - y, w - z, w + z), axes)


def _read(quantities: Values, axes: Axes, _: "Mission") -> tuple[Values, Value]:
    angles_of = _from_angles if "heading_deg" in quantities else _from_quaternion
    heading_rad, pitch_rad, roll_rad = angles_of(quantities, axes)
    columns = {"heading_rad": within_a_turn(heading_rad), "pitch_rad": pitch_rad, "roll_rad": roll_rad}
    return columns, is_known(heading_rad + pitch_rad + roll_rad)


def _imu(values: Values) -> Values:
    return values | {"valid": values.pop("variance") != -1}  # REP 145


def _limits(mission: "Mission") -> list[Limit]:
    # A hovering vehicle can look aside and back within a second or two.
    least_rad, rate_radps = np.radians((45, 360) if mission.platform == "hovering" else (20, 90)).tolist()
    return [Limit(column, least_rad, rate_radps, is_angle=True) for column in _COLUMNS]


_IMU = xyz("orientation", *QUATERNION) | xyz("linear_acceleration", "ax", "ay", "az")

KIND = Kind(
    name="attitude",
    about="Clockwise from [true or magnetic north](method.md#true-or-magnetic-north); "
    "nose up and starboard down are positive",
    other_names=("imu",),
    role="navigation",
    topic=topics.IMU,
    sensor="compass",
    quantities=ANGLES | {name: Quantity("", f"(q|quat|quaternion|orientation)_?{name[1]}") for name in QUATERNION},
    enough=(("heading_deg",), QUATERNION),
    standards=[
        Standard(topics.IMU.type, _IMU | {"variance": "orientation_covariance[0]"}, _imu, "enu", not_if="data_raw$"),
        *(
            Standard(pose, xyz(f"{path}.orientation", *QUATERNION) | pose_frames(pose), frame="enu", by_type=False)
            for pose, path in POSES.items()
        ),
    ],
    frames=("enu", "ned"),
    blank_voids_row=True,
    read=_read,
    lacking="orientation",
    sample=AttitudeSample,
    arrays=Attitude,
    mounting=Mounting("compass", "imu|ahrs|compass", "axes"),
    one_instrument=True,
    orients=True,
    stands_in_anywhere=True,
    steady=True,
    least_gap_s=5.0,
    gap_effect="There is no track for that time.",
    watched=(Watched(_COLUMNS, _LEAP_RAD, are_angles=True), Watched(_COLUMNS[:1], _LEAP_RAD, are_angles=True)),
    limits=_limits,
    continuous={"heading_rad": 0.05},
    essential=True,
)
