"""A DVL's velocity over the ground."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import (
    Fault,
    Kind,
    Limit,
    Mounting,
    Quantity,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, is_known, where
from isurus_core.streams.standard import ODOMETRY, Standard, xyz

if TYPE_CHECKING:
    from isurus_core.mission import Mission

DVL_TYPE = "marine_acoustic_msgs/msg/Dvl"
AXES = ("forward", "starboard", "down")
_NO_LOCK_MPS = 32.768  # what many DVLs send in place of a velocity
# A filter's output, an autopilot's estimate, or a velocity in the world's axes.
_NO_DVL = "filtered|gps|gnss|(^|/)(fix_?)?vel$|(local|global)_position/"


class VelocitySample(NamedTuple):
    """Over the ground, at the DVL, in the body's axes. NaN without lock."""

    time_s: float
    forward_mps: float
    starboard_mps: float
    down_mps: float = 0.0


@dataclass(frozen=True)
class Velocity(Stream):
    body_mps: Floats = empty(3)  # NaN without lock


def _read(quantities: Values, axes: Axes, _: "Mission") -> tuple[Values, Value]:
    x = quantities["forward"]
    y = quantities["starboard"]
    z = quantities.get("down", 0.0 * x)
    z = where(is_known(z), z, 0.0)
    locked = is_known(x) & is_known(y)
    for axis in x, y, z:
        locked = locked & (abs(abs(axis) - _NO_LOCK_MPS) > 1e-3)
    if not axes.marine:
        y = -y
        z = -z
    if axes.turned:
        x, y, z = (a * x + b * y + c * z for a, b, c in axes.body_R_sensor)
    return {"forward": x, "starboard": y, "down": z}, locked


def _dvl(values: Values) -> Values:
    # Velocity through the water is not what the estimators take a DVL's for.
    return values | {"valid": (values.pop("mode") != 2) & (values.pop("beams") >= 3)}


def _twist(message_type: str, path: str, by_type: bool = True) -> Standard:
    fields = xyz(path, *AXES) | ({"frame_id": "child_frame_id"} if message_type == ODOMETRY else {})
    return Standard(message_type, fields, frame="flu", hint="dvl|doppler", by_type=by_type, not_if=_NO_DVL)


_DVL = xyz("velocity", *AXES) | {"mode": "velocity_mode", "beams": "num_good_beams"}

KIND = Kind(
    name="velocity",
    about="A DVL's velocity over the ground. A cell that is empty or −32.768 means no bottom lock",
    other_names=("dvl",),
    role="navigation",
    topic=topics.DVL,
    sensor="dvl",
    quantities={
        "forward": Quantity("m/s", "(dvl_?)?(v|vel|velocity)_?(x|fwd|forward)|surge"),
        "starboard": Quantity("m/s", "(dvl_?)?(v|vel|velocity)_?(y|stbd|starboard)|sway"),
        "down": Quantity("m/s", "(dvl_?)?(v|vel|velocity)_?z"),
    },
    enough=(("forward", "starboard"),),
    standards=[
        # Drivers that publish a twist beside this leave it in the same axes, against REP 103.
        Standard(DVL_TYPE, _DVL, _dvl, "fsd", hint=".", outranks_ours=True),
        _twist(topics.DVL.type, "twist.twist.linear"),
        _twist("geometry_msgs/msg/TwistStamped", "twist.linear"),
        _twist(ODOMETRY, "twist.twist.linear"),
        _twist("geometry_msgs/msg/Twist", "linear", by_type=False),
    ],
    frames=("flu", "fsd"),
    rivals=("thrust",),
    imc_flag="VAL_VEL_X",
    read=_read,
    unless_valid=Fault.NO_LOCK,
    unless_known=Fault.NO_LOCK,
    keeps_blanks=True,
    sample=VelocitySample,
    arrays=Velocity,
    columns={f"{axis}_mps": axis for axis in AXES} | {"body_mps": AXES},
    mounting=Mounting("dvl", "dvl|doppler", "axes"),
    one_instrument=True,
    over_ground=True,
    in_world_axes="global_position/local$|local_position/velocity_local$",  # of MAVROS
    stands_in_anywhere=True,
    steady=True,
    least_gap_s=10.0,
    watched=(Watched(AXES, math.inf, rest=0.0, zeros_mean_none=True),),
    limits=lambda _: [Limit(axis, 0.7, 2.0) for axis in AXES],
    stand_in="propeller",
)
