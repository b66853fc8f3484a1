"""The streams of a log, the quantities that each is read from, and the message types that need no map."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.mission.reading import Input
from isurus_core.readers.bags.decode import Columns
from isurus_core.readers.bags.definitions import DVL_TYPE

# A stream before it is in order: "time" on the log's own clock, and its quantities in the units of `Kind`.
Raw = dict[str, NDArray[Any]]


def take(raw: Raw, rows: Any) -> Raw:
    return {name: values[rows] for name, values in raw.items()}


@dataclass(frozen=True)
class Kind:
    units: dict[str, str]  # of each quantity that a table or a map may name
    enough: tuple[tuple[str, ...], ...]  # the sets of quantities that each make a stream, the preferred one first

    def check(self, name: str, given: Input) -> None:
        known = ["time", *self.units, "valid"]
        for quantity in given.fields:
            if quantity not in known:
                raise InputError(f"inputs.{name}.fields: {quantity} is not one of {', '.join(known)}")

    def choose(self, present: Iterable[str], given: Input) -> set[str] | None:
        """Of the quantities present, those to read: what the user mapped wins over its alternatives."""
        present = set(present)
        whole = [set(needed) for needed in self.enough if present.issuperset(needed)]
        if not whole:
            return None
        mapped = [needed for needed in whole if needed <= {*given.fields, "beacon"}]
        return present - set().union(*self.enough) | set().union(*(mapped or whole))

    @property
    def needs(self) -> str:
        return ", or ".join(" and ".join(needed) for needed in self.enough)


QUATERNION = ("qx", "qy", "qz", "qw")
KINDS = {
    "attitude": Kind(
        {"heading_deg": "deg", "pitch_deg": "deg", "roll_deg": "deg"} | dict.fromkeys(QUATERNION, ""),
        (("heading_deg",), QUATERNION),
    ),
    "propeller": Kind({"rpm": "rpm"}, (("rpm",),)),
    "velocity": Kind(dict.fromkeys(["forward", "starboard", "down"], "m/s"), (("forward", "starboard"),)),
    "depth": Kind({"depth": "m", "pressure": "Pa"}, (("depth",), ("pressure",))),
    "ranges": Kind(
        {"beacon": "", "travel_time": "s", "one_way_time": "s", "range": "m", "sigma": ""},
        (("beacon", "travel_time"), ("beacon", "one_way_time"), ("beacon", "range")),
    ),
    "gnss": Kind({"latitude": "deg", "longitude": "deg", "sigma": "m"}, (("latitude", "longitude"),)),
    "ctd": Kind(
        {"temperature": "degC", "conductivity": "S/m", "pressure": "dbar"},
        (("temperature", "conductivity", "pressure"),),
    ),
    "altitude": Kind({"altitude": "m"}, (("altitude",),)),
    "headroom": Kind({"headroom": "m"}, (("headroom",),)),
}
NAVIGATION = ("attitude", "propeller", "velocity", "depth", "ranges", "gnss", "positions")


@dataclass(frozen=True)
class Standard:
    """How one message type gives one stream."""

    stream: str
    type: str
    fields: dict[str, str]  # the path of each quantity, and of whatever else `finish` or the stream's builder needs
    finish: Callable[[Columns], Columns] = lambda values: values
    frame: str | None = None
    ours: str = ""  # our own name for the topic
    hint: str = "$^"  # a pattern that the name of a likely topic has
    by_type: bool = True  # whether a topic without the hint is a candidate too
    not_if: str = field(default="$^", kw_only=True)

    def rank(self, topic: str) -> int | None:
        """Lower is likelier, and None is never taken unless the mission names it."""
        if _NEVER.search(topic) or re.search(self.not_if, topic, re.IGNORECASE):
            return None
        if self.ours and topic.endswith("/" + self.ours):
            return 0
        return 1 if re.search(self.hint, topic, re.IGNORECASE) else 2 if self.by_type else None


_NEVER = re.compile(
    r"/(truth|nav|smoother)/|ground_?truth|(^|[/_])(cmd|command|desired|setpoint|goal|target)($|[/_])", re.IGNORECASE
)


def _xyz(path: str, *names: str) -> dict[str, str]:
    return {name: f"{path}.{axis}" for name, axis in zip(names, "xyzw", strict=False)}


def _imu(values: Columns) -> Columns:
    return values | {"valid": values.pop("variance") != -1}  # REP 145


def _fix(values: Columns) -> Columns:
    variance_m2 = (values.pop("east_m2") + values.pop("north_m2")) / 2
    known = (values.pop("known") != 0) & (variance_m2 > 0)
    values["blank"] = np.isnan(values["latitude"] + values["longitude"])
    return values | {"valid": values.pop("status") != -1, "sigma": np.sqrt(np.where(known, variance_m2, np.nan))}


def _dvl(values: Columns) -> Columns:
    # Velocity through the water is not what the estimators take a DVL's for.
    return values | {"valid": (values.pop("mode") != 2) & (values.pop("beams") >= 3)}


def _echo(name: str, topic: topics.Topic, hint: str) -> Standard:
    def finish(values: Columns) -> Columns:
        within = (values[name] >= values["least"]) & ((values[name] <= values["most"]) | (values["most"] <= 0))
        return {name: values[name], "valid": within}

    fields = {name: "range", "least": "min_range", "most": "max_range"}
    not_if = "/up$" if name == "altitude" else "$^"
    return Standard(name, topic.type, fields, finish, ours=topic.name, hint=hint, by_type=False, not_if=not_if)


def _twist(message_type: str, path: str, hint: str = "dvl|doppler", by_type: bool = True) -> Standard:
    fields = _xyz(path, "forward", "starboard", "down") | {"frame_id": "header.frame_id"}
    if message_type == _ODOMETRY:
        fields["frame_id"] = "child_frame_id"
    not_if = "filtered|gps|gnss|(^|/)(fix_?)?vel$"  # a filter's output, or a velocity in the world's axes
    return Standard("velocity", message_type, fields, frame="flu", hint=hint, by_type=by_type, not_if=not_if)


def _pose(message_type: str, path: str) -> list[Standard]:
    attitude = _xyz(f"{path}.orientation", *QUATERNION)
    depth = {"depth": f"{path}.position.z"}
    return [
        Standard("attitude", message_type, attitude, frame="enu", by_type=False),
        Standard("depth", message_type, depth, lambda values: {"depth": -values["depth"]}, hint="depth", by_type=False),
    ]


def _own(stream: str, topic: topics.Topic, **fields: str) -> Standard:
    return Standard(stream, topic.type, fields, ours=topic.name, by_type=topic.type.startswith("isurus/"))


_ODOMETRY = "nav_msgs/msg/Odometry"
# Of two types that are equally likely for a stream, the earlier is taken.
STANDARDS = [
    Standard(
        "attitude",
        topics.IMU.type,
        _xyz("orientation", *QUATERNION)
        | _xyz("linear_acceleration", "ax", "ay", "az")
        | {"variance": "orientation_covariance[0]", "frame_id": "header.frame_id"},
        _imu,
        frame="enu",
        ours=topics.IMU.name,
        not_if="data_raw$",
    ),
    Standard(
        "depth",
        topics.PRESSURE.type,
        {"pressure": "fluid_pressure"},
        ours=topics.PRESSURE.name,
        hint="pressure|depth",
        not_if="leak|baro|internal|hull|enclosure|housing|diff_|atm_",
    ),
    Standard(
        "gnss",
        topics.GNSS.type,
        {"latitude": "latitude", "longitude": "longitude", "status": "status.status"}
        | {"east_m2": "position_covariance[0]", "north_m2": "position_covariance[4]"}
        | {"known": "position_covariance_type"},
        _fix,
        ours=topics.GNSS.name,
        not_if="filtered",
    ),
    _twist(topics.DVL.type, "twist.twist.linear"),
    Standard(
        "velocity",
        DVL_TYPE,
        _xyz("velocity", "forward", "starboard", "down") | {"mode": "velocity_mode", "beams": "num_good_beams"},
        _dvl,
        frame="fsd",
        hint=".",
    ),
    _twist("geometry_msgs/msg/TwistStamped", "twist.linear"),
    _twist(_ODOMETRY, "twist.twist.linear"),
    _twist("geometry_msgs/msg/Twist", "linear", by_type=False),
    *_pose(_ODOMETRY, "pose.pose"),
    *_pose("geometry_msgs/msg/PoseWithCovarianceStamped", "pose.pose"),
    *_pose("geometry_msgs/msg/PoseStamped", "pose"),
    _echo("altitude", topics.ALTITUDE, "altimeter|altitude"),
    _echo("headroom", topics.HEADROOM, "headroom"),
    _own("propeller", topics.PROPELLER, rpm="rpm"),
    _own(
        "ranges",
        topics.LBL,
        **{name: name for name in ("beacon", "kind", "value", "sigma", "has_beacon_position")},
        **_xyz("beacon_position", "east", "north", "up"),
    ),
    _own(
        "positions",
        topics.KNOWN_POSITION,
        **_xyz("pose.pose.position", "east", "north"),
        east_m2="pose.covariance[0]",
        north_m2="pose.covariance[7]",
    ),
    _own("ctd", topics.CTD, temperature="temperature", conductivity="conductivity", pressure="pressure_dbar"),
    _own("echogram", topics.ECHOGRAM, **{name: name for name in ("upward", "frequencies", "bin_size", "sv")}),
    _own("plankton", topics.PLANKTON, volume="volume", counts="counts"),
]
