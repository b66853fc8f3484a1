"""What a hovering vehicle's thrusters are told."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import Kind, Quantity, Stream, empty
from isurus_core.streams.elementwise import Value, Values, is_known
from isurus_core.streams.standard import Standard, xyz

if TYPE_CHECKING:
    from isurus_core.mission import Mission

_MOST = 1.05


class ThrustSample(NamedTuple):
    """What a hovering vehicle's thrusters are told, each from -1 to 1."""

    time_s: float
    forward: float
    starboard: float = 0.0


@dataclass(frozen=True)
class Thrust(Stream):
    forward: Floats = empty()
    starboard: Floats = empty()


def _read(quantities: Values, axes: Axes, _: "Mission") -> tuple[Values, Value]:
    forward = quantities["forward"]
    starboard = quantities.get("starboard", 0.0) * (1.0 if axes.marine else -1.0)
    beyond = (abs(forward) > _MOST) | (abs(starboard) > _MOST)
    return {"forward": forward, "starboard": starboard, "beyond": beyond}, is_known(forward) & is_known(starboard)


def _command(message_type: str, path: str) -> Standard:
    # A Wrench named `thrust` is more likely in newtons than from -1 to 1.
    return Standard(message_type, xyz(path, "forward", "starboard"), frame="flu", by_type=False, under_our_name=False)


KIND = Kind(
    name="thrust",
    about="What the thrusters are told, from −1 to 1. Only `platform: hovering` reads it",
    role="navigation",
    topic=topics.THRUST,
    sensor="thrust",
    quantities={"forward": Quantity("fraction"), "starboard": Quantity("fraction")},
    enough=(("forward",),),
    standards=[
        Standard(topics.THRUST.type, {"forward": "forward", "starboard": "left"}, frame="flu"),
        _command("geometry_msgs/msg/Twist", "linear"),
        _command("geometry_msgs/msg/TwistStamped", "twist.linear"),
        _command("geometry_msgs/msg/Wrench", "force"),
        _command("geometry_msgs/msg/WrenchStamped", "wrench.force"),
    ],
    frames=("flu", "fsd"),
    platforms=("hovering",),
    blank_voids_row=True,
    read=_read,
    sample=ThrustSample,
    arrays=Thrust,
    out_of_range_cure="They must lie from -1 to 1. Scale them under inputs.thrust.fields, as in "
    "{forward: {unit: percent}}, or for pulses of 1100 to 1900 us {forward: {scale: 0.0025, offset: -3.75}}.",
    usual=False,
)
