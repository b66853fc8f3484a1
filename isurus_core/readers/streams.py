"""The streams of a log, the quantities that each is read from, and the message types that need no map."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Bools
from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.mission.reading import Input
from isurus_core.readers.bags.definitions import DVL_TYPE
from isurus_core.readers.elementwise import Values, each, only_if, sqrt, where

# A stream before it is in order: "time" on the log's own clock, and its quantities in the units of `Kind`.
Raw = dict[str, NDArray[Any]]


def take(raw: Raw, rows: Any) -> Raw:
    return {name: values[rows] for name, values in raw.items()}


# The streams that several instruments share, each with the column that tells them apart.
SHARED_BY = {"ranges": "beacon", "beacons": "beacon", "usbl": "beacon", "fixes": "source"}


def instruments(stream: str, raw: Raw) -> list[Bools]:
    """The rows of each. A column with very many names is a counter or a remark, and tells no instruments apart."""
    names = set(raw[SHARED_BY[stream]].tolist()) if stream in SHARED_BY else set()
    if not 0 < len(names) <= 1000:
        return [np.ones(len(raw["time"]), bool)]
    return [raw[SHARED_BY[stream]] == name for name in names]


def as_arrays(values: Values, count: int) -> Raw:
    """With a row for each message of what is the same in all."""
    return {name: np.full(count, value) if np.ndim(value) == 0 else value for name, value in values.items()}


@dataclass(frozen=True)
class Kind:
    units: dict[str, str]  # of each quantity that a table or a map may name
    enough: tuple[tuple[str, ...], ...]  # the sets of quantities that each make a stream, the preferred one first

    def check(self, name: str, given: Input) -> None:
        known = ["time", *self.units, "valid"]
        for quantity, rule in given.fields.items():
            if quantity not in known:
                raise InputError(f"inputs.{name}.fields: {quantity} is not one of {', '.join(known)}")
            if rule.tests and quantity != "valid":
                raise InputError(
                    f"inputs.{name}.fields.{quantity}: only valid takes equals, contains, bits, at_least and at_most"
                )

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
_PLACE = {"latitude": "deg", "longitude": "deg", "sigma": "m"} | dict.fromkeys(["easting", "northing"], "m")
_PLACE |= dict.fromkeys(["north_south", "east_west", "zone"], "")
_LOCAL = {"north": "m", "east": "m"}
_ANY_PLACE = ("latitude", "longitude"), ("north", "east"), ("easting", "northing")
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
    "gnss": Kind(_PLACE, (("latitude", "longitude"), ("easting", "northing"))),
    "fixes": Kind(_LOCAL | _PLACE | {"source": ""}, _ANY_PLACE),
    "beacons": Kind(
        _LOCAL | _PLACE | {"beacon": "", "depth": "m"} | dict.fromkeys(["heading_deg", "pitch_deg", "roll_deg"], "deg"),
        _ANY_PLACE,
    ),
    "usbl": Kind(
        {"beacon": "", "range": "m", "bearing_deg": "deg", "elevation_deg": "deg"}, (("range", "bearing_deg"),)
    ),
    "thrust": Kind({"forward": "fraction", "starboard": "fraction"}, (("forward",),)),
    "ctd": Kind(
        {"temperature": "degC", "conductivity": "S/m", "pressure": "dbar"},
        (("temperature", "conductivity", "pressure"),),
    ),
    "altitude": Kind({"altitude": "m"}, (("altitude",),)),
    "headroom": Kind({"headroom": "m"}, (("headroom",),)),
    "battery": Kind(
        {"percentage": "fraction", "voltage": "V", "current": "A", "charge": "Ah", "capacity": "Ah", "location": ""},
        (("percentage",), ("charge", "capacity")),
    ),
    "leak": Kind({"leak": ""}, (("leak",),)),
}
# The quantities that are names, and not numbers.
TEXTS = ("beacon", "source", "north_south", "east_west", "zone", "location")
ONLY_LIVE = ("battery", "leak")  # the autopilot needs them, and no track does
FURTHER = ("fixes", "beacons", "usbl", "thrust")  # than a dive among seabed beacons has
NAVIGATION = ("attitude", "propeller", "velocity", "depth", "ranges", "gnss", "positions", *FURTHER)
OURS = {
    "attitude": topics.IMU,
    "propeller": topics.PROPELLER,
    "velocity": topics.DVL,
    "depth": topics.PRESSURE,
    "ranges": topics.LBL,
    "gnss": topics.GNSS,
    "fixes": topics.FIX,
    "beacons": topics.BEACON_STATE,
    "usbl": topics.USBL,
    "thrust": topics.THRUST,
    "positions": topics.KNOWN_POSITION,
    "ctd": topics.CTD,
    "altitude": topics.ALTITUDE,
    "headroom": topics.HEADROOM,
    "echogram": topics.ECHOGRAM,
    "plankton": topics.PLANKTON,
    "battery": topics.BATTERY,
    "leak": topics.LEAK,
}
NOT_THE_SEA = "leak|baro|internal|inside|hull|enclosure|housing|diff_|atm_"  # in the name of another pressure
_ACOUSTIC = "sbl|ugps|underwater_?gps|acoustic"  # in the name of fixes that hold at any depth


@dataclass(frozen=True)
class Standard:
    """How one message type gives one stream. `finish` takes one message's values, or arrays of many."""

    stream: str
    type: str
    fields: dict[str, str]  # the path of each quantity, and of whatever else `finish` or the stream's builder needs
    finish: Callable[[Values], Values] = lambda values: values
    frame: str | None = None
    hint: str = "$^"  # a pattern that the name of a likely topic has
    by_type: bool = True  # whether a topic without the hint is a candidate too
    not_if: str = field(default="$^", kw_only=True)

    def rank(self, topic: str) -> int | None:
        """Lower is likelier, and None is never taken unless the mission names it."""
        if NEVER.search(topic) or re.search(self.not_if, topic, re.IGNORECASE):
            return None
        if re.search(self.hint, topic, re.IGNORECASE):
            return BARE if self.type in _NUMBERS else 1
        return 2 if self.by_type else None


_DEG = 180 / math.pi
BARE = 3  # the rank of a bare number, whose unit and sign its topic's name can only suggest
_NUMBERS = [f"std_msgs/msg/{name}" for name in ("Float32", "Float64", "Int16", "Int32", "Int64", "UInt16", "UInt32")]
NEVER = re.compile(
    r"/(truth|nav|smoother)/|ground_?truth|(^|[/_])(cmd|command|desired|setpoint|goal|target)($|[/_])", re.IGNORECASE
)


def _xyz(path: str, *names: str) -> dict[str, str]:
    return {name: f"{path}.{axis}" for name, axis in zip(names, "xyzw", strict=False)}


def _imu(values: Values) -> Values:
    return values | {"valid": values.pop("variance") != -1}  # REP 145


def _fix(values: Values) -> Values:
    variance_m2 = (values.pop("east_m2") + values.pop("north_m2")) / 2
    known = (values.pop("known") != 0) & (variance_m2 > 0)
    # A fix that is NaN has no value, whatever its status.
    valid = (values.pop("status") >= 0) | (values["latitude"] != values["latitude"])
    return values | {"valid": valid, "sigma": sqrt(only_if(known, variance_m2))}


def _whole_fix(values: Values) -> Values:
    """With its covariance in place of a sigma."""
    covariance = {name: only_if(values["known"] != 0, values[name]) for name in ("north_m2", "cross_m2", "east_m2")}
    return _fix(values) | covariance | {"sigma": math.nan}


def _beacon_state(values: Values) -> Values:
    in_map = values.pop("in_map") > 0
    given = dict.fromkeys(["north", "east"], in_map) | dict.fromkeys(["latitude", "longitude"], in_map == 0)
    given |= {"depth": values.pop("has_depth") > 0, "heading_deg": values.pop("has_heading") > 0}
    given |= dict.fromkeys(["pitch_deg", "roll_deg"], values.pop("has_tilt") > 0)
    return values | {
        name: only_if(known, values[name] * (_DEG if name.endswith("_deg") else 1.0)) for name, known in given.items()
    }


def _usbl(values: Values) -> Values:
    elevation_deg = only_if(values.pop("has_elevation") > 0, values["elevation_deg"] * _DEG)
    return values | {"bearing_deg": values["bearing_deg"] * _DEG, "elevation_deg": elevation_deg}


def _dvl(values: Values) -> Values:
    # Velocity through the water is not what the estimators take a DVL's for.
    return values | {"valid": (values.pop("mode") != 2) & (values.pop("beams") >= 3)}


def _joint(values: Values) -> Values:
    return values | {"rpm": values["rpm"] * (60 / math.tau)}


def _battery(values: Values) -> Values:
    # Drivers that do not know the capacity leave it at 0, and MAVROS gives an unknown percentage as -0.01.
    return values | {"percentage": only_if(values["percentage"] >= 0, values["percentage"])}


def _height(values: Values) -> Values:
    """A pose's z, which counts down only in a frame whose name says so."""
    return values | {"depth": where(each(has_marine_axes, values["world"]), 1.0, -1.0) * values["depth"]}


def has_marine_axes(frame: str) -> bool:
    """REP 103 and 145 mark north-east-down and forward-starboard-down by a suffix on the frame's name."""
    return frame.lower().endswith(("_ned", "_fsd", "_frd")) or frame.lower() == "ned"


def _echo(name: str, hint: str) -> Standard:
    def finish(values: Values) -> Values:
        least, most = values.pop("least"), values.pop("most")
        # Drivers that leave both limits at 0 state none.
        return values | {"valid": (values[name] >= least) & ((values[name] <= most) | (most <= 0))}

    fields = {name: "range", "least": "min_range", "most": "max_range"}
    not_if = "/up$" if name == "altitude" else "$^"
    return Standard(name, OURS[name].type, fields, finish, hint=hint, by_type=False, not_if=not_if)


def _twist(message_type: str, path: str, hint: str = "dvl|doppler", by_type: bool = True) -> Standard:
    fields = _xyz(path, "forward", "starboard", "down")
    if message_type == _ODOMETRY:
        fields["frame_id"] = "child_frame_id"
    not_if = "filtered|gps|gnss|(^|/)(fix_?)?vel$"  # a filter's output, or a velocity in the world's axes
    return Standard("velocity", message_type, fields, frame="flu", hint=hint, by_type=by_type, not_if=not_if)


def _pose(message_type: str, path: str) -> list[Standard]:
    frames = {"world": "header.frame_id"} | ({"frame_id": "child_frame_id"} if message_type == _ODOMETRY else {})
    attitude, depth = _xyz(f"{path}.orientation", *QUATERNION), {"depth": f"{path}.position.z"}
    return [
        Standard("attitude", message_type, attitude | frames, frame="enu", by_type=False),
        Standard("depth", message_type, depth | frames, _height, hint="depth", by_type=False),
    ]


def _place(stream: str, message_type: str, path: str) -> Standard:
    """Whether x is east or north is for the adapter to say."""
    fields = _xyz(f"{path}.position", "x", "y")
    if path == "pose.pose":
        fields |= {name: f"pose.covariance[{at}]" for name, at in (("x_m2", 0), ("cross_m2", 1), ("y_m2", 7))}
    return Standard(stream, message_type, fields, frame="enu", by_type=False)


def _thrust(message_type: str, path: str) -> Standard:
    return Standard("thrust", message_type, _xyz(path, "forward", "starboard"), frame="flu", by_type=False)


def _same(*names: str) -> dict[str, str]:
    return {name: name.removesuffix("_deg") for name in names}


def _own(stream: str, **fields: str) -> Standard:
    return Standard(stream, OURS[stream].type, fields, by_type=OURS[stream].type.startswith("isurus/"))


def _bare(stream: str, quantity: str, hint: str = "$^") -> list[Standard]:
    return [Standard(stream, name, {quantity: "data"}, hint=hint, by_type=False) for name in _NUMBERS]


JOINT_STATE = "sensor_msgs/msg/JointState"
_ODOMETRY = "nav_msgs/msg/Odometry"
_POSES = {
    "geometry_msgs/msg/PoseWithCovarianceStamped": "pose.pose",
    _ODOMETRY: "pose.pose",
    "geometry_msgs/msg/PoseStamped": "pose",
}
_NAV_SAT_FIX = _same("latitude", "longitude") | {"status": "status.status", "known": "position_covariance_type"}
_NAV_SAT_FIX |= {"east_m2": "position_covariance[0]", "north_m2": "position_covariance[4]"}
# Of two types that are equally likely for a stream, the earlier is taken.
STANDARDS = [
    Standard(
        "attitude",
        topics.IMU.type,
        _xyz("orientation", *QUATERNION)
        | _xyz("linear_acceleration", "ax", "ay", "az")
        | {"variance": "orientation_covariance[0]"},
        _imu,
        frame="enu",
        not_if="data_raw$",
    ),
    Standard(
        "depth",
        topics.PRESSURE.type,
        {"pressure": "fluid_pressure"},
        hint="pressure|depth",
        not_if=NOT_THE_SEA,
    ),
    Standard("gnss", topics.GNSS.type, _NAV_SAT_FIX, _fix, not_if=f"filtered|{_ACOUSTIC}"),
    Standard(
        "fixes",
        topics.GNSS.type,
        _NAV_SAT_FIX | {"cross_m2": "position_covariance[1]"},
        _whole_fix,
        hint=_ACOUSTIC,
        by_type=False,
        not_if=f"filtered|{topics.ANOTHER_CRAFT}",
    ),
    Standard(
        "beacons",
        topics.BEACON_STATE.type,
        _same("beacon", "in_map", "latitude", "longitude", "north", "east", "sigma", "has_depth", "depth")
        | _same("has_heading", "heading_deg", "has_tilt", "pitch_deg", "roll_deg"),
        _beacon_state,
    ),
    Standard("beacons", topics.GNSS.type, _NAV_SAT_FIX, _fix, by_type=False),
    *(_place(stream, *pose) for stream in ("fixes", "beacons") for pose in _POSES.items()),
    Standard(
        "usbl", topics.USBL.type, _same("beacon", "range", "bearing_deg", "has_elevation", "elevation_deg"), _usbl
    ),
    Standard("thrust", topics.THRUST.type, {"forward": "forward", "starboard": "left"}, frame="flu"),
    _thrust("geometry_msgs/msg/Twist", "linear"),
    _thrust("geometry_msgs/msg/TwistStamped", "twist.linear"),
    _thrust("geometry_msgs/msg/Wrench", "force"),
    _thrust("geometry_msgs/msg/WrenchStamped", "wrench.force"),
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
    _echo("altitude", "altimeter|altitude"),
    _echo("headroom", "headroom"),
    _own("propeller", rpm="rpm"),
    _own(
        "ranges",
        **{name: name for name in ("beacon", "kind", "value", "sigma", "has_beacon_position")},
        **_xyz("beacon_position", "east", "north", "up"),
    ),
    _own(
        "positions",
        **_xyz("pose.pose.position", "east", "north"),
        east_m2="pose.covariance[0]",
        north_m2="pose.covariance[7]",
    ),
    _own("ctd", temperature="temperature", conductivity="conductivity", pressure="pressure_dbar"),
    _own("echogram", **{name: name for name in ("upward", "frequencies", "bin_size", "sv")}),
    _own("plankton", volume="volume", counts="counts"),
    Standard("battery", topics.BATTERY.type, {name: name for name in KINDS["battery"].units}, _battery),
    Standard("propeller", JOINT_STATE, {"rpm": "velocity[0]"}, _joint, by_type=False),
    *_bare("depth", "depth", "(^|/)depth$"),
    *_bare("propeller", "rpm", "(^|[/_])rpm$"),
    *_bare("altitude", "altitude"),
    *_bare("headroom", "headroom"),
    Standard("leak", topics.LEAK.type, {"leak": "data"}, hint="leak", by_type=False),
    *_bare("leak", "leak"),
]
# ArduSub's depth, as MAVROS passes it on: a height above the surface.
_REL_ALT = Standard(
    "depth", "std_msgs/msg/Float64", {"depth": "data"}, lambda values: {"depth": -values["depth"]}, hint="rel_alt$"
)


def standard_for(stream: str, topic: str, message_type: str) -> Standard | None:
    if (stream, message_type) == (_REL_ALT.stream, _REL_ALT.type) and topic.endswith("/rel_alt"):
        return _REL_ALT
    return next((each for each in STANDARDS if (each.stream, each.type) == (stream, message_type)), None)
