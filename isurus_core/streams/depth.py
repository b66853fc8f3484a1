"""The depth of the pressure cell."""

from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import has_marine_axes
from isurus_core.streams.declaration import Kind, Limit, Mounting, Quantity, Stream, Watched, empty
from isurus_core.streams.elementwise import Value, Values, each, is_known, where
from isurus_core.streams.standard import ODOMETRY, POSES, Standard, bare, pose_frames

_NOT_THE_SEA = "leak|baro|internal|inside|hull|enclosure|housing|diff_|atm_"  # in the name of another pressure


class DepthSample(NamedTuple):
    time_s: float
    depth_m: float  # of the cell


@dataclass(frozen=True)
class Depth(Stream):
    depth_m: Floats = empty()


def _read(quantities: Values, *_: object) -> tuple[Values, Value]:
    """A pressure becomes a depth later, once its unit and its zero are known."""
    name = "depth" if "depth" in quantities else "pressure"
    return {name: quantities[name]}, is_known(quantities[name])


def _height(values: Values) -> Values:
    """A pose's z, which counts down only in a frame whose name says so."""
    return values | {"depth": where(each(has_marine_axes, values["world"]), 1.0, -1.0) * values["depth"]}


def _rel_alt(values: Values) -> Values:
    """ArduSub's depth, as MAVROS passes it on: a height above the surface."""
    return {"depth": -values["depth"]}


KIND = Kind(
    name="depth",
    about="Down from the surface. Without it the depth is taken to be 0",
    role="navigation",
    topic=topics.PRESSURE,
    sensor="depth",
    quantities={
        "depth": Quantity("m", "(vehicle_)?(depth|dep)|dfs"),
        "pressure": Quantity("Pa", "(water_|sea_|fluid_)?(pressure|press|pres)"),
    },
    enough=(("depth",), ("pressure",)),
    standards=[
        Standard(topics.PRESSURE.type, {"pressure": "fluid_pressure"}, hint="pressure|depth", not_if=_NOT_THE_SEA),
        *(
            Standard(
                pose, {"depth": f"{POSES[pose]}.position.z"} | pose_frames(pose), _height, hint="depth", by_type=False
            )
            for pose in dict.fromkeys([ODOMETRY, *POSES])
        ),
        Standard("std_msgs/msg/Float64", {"depth": "data"}, _rel_alt, hint="rel_alt$", only_if="/rel_alt$"),
        *bare("depth", "(^|/)depth$"),
    ],
    read=_read,
    lacking="possible value",
    sample=DepthSample,
    arrays=Depth,
    columns={"depth_m": "depth"},
    mounting=Mounting("depth", "depth|pressure|bar30"),
    one_instrument=True,
    unlikely_frames=_NOT_THE_SEA,
    steady=True,
    least_gap_s=10.0,
    gap_effect="The depths of that time are only interpolated or held, and may be metres off.",
    watched=(Watched(("depth",), 1.0, rest=0.5),),
    limits=lambda _: [Limit("depth", 0.25, 1.5)],
    from_pressure=True,
    continuous={"depth": 0.2, "pressure": 0.0},
)
