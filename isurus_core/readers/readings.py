"""From an instrument's quantities to readings in the body's axes, each with the reason, if any, why it is of no use.

Every function takes the numbers of one message, or arrays of many: a topic heard live, a bag and a table pass through
the same rules.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from isurus_core.errors import InputError
from isurus_core.frames import ned_R_body
from isurus_core.mission import Mission
from isurus_core.mission.schema import Mount
from isurus_core.readers import places
from isurus_core.readers.elementwise import Value, Values, atan2, each, is_known, only_if, sin_cos, sqrt, where
from isurus_core.samples import RangeKind

# Why a sample is dropped. A reading's `fault` is an index of these.
FAULTS = ("", "marked_invalid", "no_value", "no_lock", "no_fix", "no_echo", "no_beacon", "not_selected", "out_of_range")
SOUND, MARKED_INVALID, NO_VALUE, NO_LOCK, NO_FIX, NO_ECHO, NO_BEACON, NOT_SELECTED, OUT_OF_RANGE = range(len(FAULTS))
NAMES = ("beacon", "source", "kind", "location")  # the columns that a sample keeps when it has no value
_RANGE_KINDS = {"range": RangeKind.RANGE, "one_way_time": RangeKind.ONE_WAY_TIME, "travel_time": RangeKind.TWO_WAY_TIME}
_NO_LOCK_MPS = 32.768  # what many DVLs send in place of a velocity
_LONGEST_FLIGHT_S = 60.0
_MOST_THRUST = 1.05
Quaternion = tuple[Value, Value, Value, Value]  # x, y, z, w, of any length


@dataclass(frozen=True)
class Axes:
    """How an instrument's numbers relate to the body."""

    marine: bool  # north-east-down and forward-starboard-down, or else those of REP 103
    mount: Mount = field(default_factory=Mount)

    @cached_property
    def turned(self) -> bool:
        return bool(self.mount.yaw_deg or self.mount.pitch_deg or self.mount.roll_deg)

    @cached_property
    def body_R_sensor(self) -> list[list[float]]:
        return self._rotation.as_matrix().tolist()

    @cached_property
    def sensor_q_body(self) -> Quaternion:
        return tuple(self._rotation.inv().as_quat().tolist())

    @property
    def _rotation(self) -> Rotation:
        return ned_R_body(*np.radians([self.mount.yaw_deg, self.mount.pitch_deg, self.mount.roll_deg]))


def read(stream: str, quantities: Values, axes: Axes, mission: Mission) -> Values:
    """The stream's columns, which are NaN where they cannot be used, and `fault`."""
    reader, unless_valid, unless_known = _READERS[stream]
    columns, known = reader(quantities, axes, mission)
    valid = quantities.get("valid", True)
    fault = where(valid, where(known, SOUND, unless_known), unless_valid)
    if stream == "ranges":
        # The estimators give every range a verdict, those without a value too.
        columns["value"] = only_if(valid, columns["value"])
    elif stream == "thrust":
        fault = where((fault == SOUND) & columns.pop("beyond"), OUT_OF_RANGE, fault)
    if stream != "ranges" and (type(fault) is np.ndarray or fault):
        columns = {name: value if name in NAMES else only_if(fault == SOUND, value) for name, value in columns.items()}
    if "beacon" in columns:
        fault = where(columns["beacon"] != "", fault, NO_BEACON)
    columns["fault"] = where(quantities.get("selected", True), fault, NOT_SELECTED)
    return columns


def flight_s(reading: Values) -> Value:
    """How long before its arrival a range was pinged, as far as the range itself tells."""
    value = reading["value"]
    return where((reading["kind"] != RangeKind.RANGE) & (value > 0) & (value < _LONGEST_FLIGHT_S), value, 0.0)


def mission_id(recorded: str, known: Sequence[str]) -> str:
    """The mission's spelling of an id that differs from it only by letter case or Unicode form, or as 07 and 7.0 do."""
    if recorded in known:
        return recorded
    keys = [_id_key(name) for name in known]
    return known[keys.index(_id_key(recorded))] if keys.count(_id_key(recorded)) == 1 else recorded


@lru_cache(maxsize=1024)
def _id_key(name: str) -> str | float:
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return unicodedata.normalize("NFKC", name).strip().casefold()


def _number(value: Value) -> Value:
    return only_if(is_known(value), value)


def _times(a: Quaternion, b: Quaternion) -> Quaternion:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def _attitude(q: Values, axes: Axes, _: Mission) -> tuple[Values, Value]:
    if "heading_deg" in q:
        heading, pitch, roll = (
            _number(q.get(name, 0.0 * q["heading_deg"])) * (math.pi / 180)
            for name in ("heading_deg", "pitch_deg", "roll_deg")
        )
        if not axes.marine:
            heading, pitch = math.pi / 2 - heading, -pitch
        if axes.turned:
            (sh, ch), (sp, cp), (sr, cr) = (sin_cos(angle / 2) for angle in (heading, pitch, roll))
            x, y, z, w = _times(_times((0, 0, sh, ch), (0, sp, 0, cp)), (sr, 0, 0, cr))
    else:
        x, y, z, w = q["qx"], q["qy"], q["qz"], q["qw"]
        size = abs(x) + abs(y) + abs(z) + abs(w)
        w = only_if((size > 1e-6) & (size < 1e12), w)
        if not axes.marine:
            x, y, z, w = x + y, x - y, w - z, w + z
    if axes.turned:
        x, y, z, w = _times((x, y, z, w), axes.sensor_q_body)
    if axes.turned or "heading_deg" not in q:
        sin_roll, cos_roll = 2 * (w * x + y * z), w * w - x * x - y * y + z * z
        heading = atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        pitch = atan2(2 * (w * y - z * x), sqrt(sin_roll * sin_roll + cos_roll * cos_roll))
        roll = atan2(sin_roll, cos_roll)
    # Twice, because a tiny negative angle rounds up to a whole turn.
    columns = {"heading_rad": heading % math.tau % math.tau, "pitch_rad": pitch, "roll_rad": roll}
    return columns, is_known(heading + pitch + roll)


def _velocity(q: Values, axes: Axes, _: Mission) -> tuple[Values, Value]:
    x, y, z = q["forward"], q["starboard"], q.get("down", 0.0 * q["forward"])
    z = where(is_known(z), z, 0.0)
    locked = is_known(x) & is_known(y)
    for axis in x, y, z:
        locked = locked & (abs(abs(axis) - _NO_LOCK_MPS) > 1e-3)
    if not axes.marine:
        y, z = -y, -z
    if axes.turned:
        x, y, z = (a * x + b * y + c * z for a, b, c in axes.body_R_sensor)
    return {"forward": x, "starboard": y, "down": z}, locked


def _depth(q: Values, *_: object) -> tuple[Values, Value]:
    """A pressure becomes a depth later, once its unit and its zero are known."""
    name = "depth" if "depth" in q else "pressure"
    return {name: q[name]}, is_known(q[name])


def _ranges(q: Values, _: Axes, mission: Mission) -> tuple[Values, Value]:
    kind, value = q.get("kind", RangeKind.RANGE), _number(q.get("value", math.nan))
    for name, its_kind in _RANGE_KINDS.items():
        if name in q:
            given = is_known(q[name]) | (value != value)
            kind, value = where(given, its_kind, kind), where(given, _number(q[name]), value)
    sigma, said = q.get("sigma", math.nan), q.get("has_beacon_position", 0) > 0
    ids = [beacon.id for beacon in mission.beacons]
    columns = {
        "beacon": each(lambda name: mission_id(name[:100], ids), q["beacon"]),
        "kind": kind,
        "value": value,
        "sigma": only_if((sigma > 0) & is_known(sigma), sigma),
        "north": only_if(said, q.get("north")),
        "east": only_if(said, q.get("east")),
        "down": -only_if(said, q.get("up")),
    }
    return columns, is_known(value)


def _on_globe(q: Values, mission: Mission) -> tuple[Value, Value]:
    origin = mission.origin
    if "latitude" in q:
        latitude, longitude = _number(q["latitude"]), _number(q["longitude"])
        if "north_south" in q:
            latitude = places.in_hemisphere(latitude, q["north_south"])
        if "east_west" in q:
            longitude = places.in_hemisphere(longitude, q["east_west"])
    elif "zone" in q or origin:
        zone = each(lambda text: places.parse_zone(text, origin), q["zone"]) if "zone" in q else None
        easting_m = only_if(q["easting"] > 0, q["easting"])
        latitude, longitude = places.from_utm(
            easting_m, _number(q["northing"]), places.zone_of(origin) if zone is None and origin else zone
        )
    else:
        raise InputError("UTM needs its zone: give the mission an origin, or map zone: {value: 29N} under its input")
    return latitude, longitude


def _gnss(q: Values, _: Axes, mission: Mission) -> tuple[Values, Value]:
    latitude, longitude = _on_globe(q, mission)
    columns = {"latitude": latitude, "longitude": longitude, "sigma": _number(q.get("sigma", math.nan))}
    # Receivers send 0, 0 before they have a fix.
    return columns, is_known(latitude + longitude) & (abs(latitude) + abs(longitude) > 1e-6)


def _place(q: Values, axes: Axes, mission: Mission) -> tuple[Values, Value]:
    """By latitude and longitude if they are given, and else by north and east. The other pair is NaN."""
    if "x" in q:  # a pose
        north, east = ("x", "y") if axes.marine else ("y", "x")
        q.setdefault("north", q[north])
        q.setdefault("east", q[east])
        if "x_m2" in q:
            q["north_m2"], q["east_m2"] = q[f"{north}_m2"], q[f"{east}_m2"]
    latitude, longitude = _on_globe(q, mission) if "latitude" in q or "easting" in q else (math.nan, math.nan)
    on_globe = is_known(latitude + longitude) & (abs(latitude) + abs(longitude) > 1e-6)
    north_m, east_m = q.get("north", math.nan), q.get("east", math.nan)
    local = (on_globe == 0) & is_known(north_m) & is_known(east_m)
    columns = {"latitude": only_if(on_globe, latitude), "longitude": only_if(on_globe, longitude)}
    return columns | {"north": only_if(local, north_m), "east": only_if(local, east_m)}, on_globe | local


def _sigma(q: Values) -> Value:
    sigma = q.get("sigma", math.nan)
    return only_if((sigma > 0) & is_known(sigma), sigma)


def _radians(q: Values, name: str) -> Value:
    return _number(q.get(name, math.nan)) * (math.pi / 180)


def _beacon(q: Values, mission: Mission) -> Value:
    """A row that names none is that of the beacon after which its frame is named, or of the only one that it can be."""
    ids = [beacon.id for beacon in mission.beacons]
    likely = [beacon.id for beacon in mission.beacons if beacon.moving] or ids
    only = likely[0] if len(likely) == 1 else ""
    if "beacon" in q:
        return each(lambda name: mission_id(name[:100], ids) if name else only, q["beacon"])

    def by_frame(frame: str) -> str:
        names = (mission_id(name, ids) for name in (frame, *re.split("[/_]", frame[:100])))
        return next((name for name in names if name in likely), only)

    return each(by_frame, q.get("frame_id", ""))


def _fixes(q: Values, axes: Axes, mission: Mission) -> tuple[Values, Value]:
    columns, known = _place(q := dict(q), axes, mission)
    nn, ne, ee = (_number(q.get(name, math.nan)) for name in ("north_m2", "cross_m2", "east_m2"))
    sigma = _sigma(q)
    whole = (nn > 0) & (nn * ee > ne * ne) & (sigma != sigma)
    variance = sigma * sigma
    columns |= {"north_m2": where(whole, nn, variance), "east_m2": where(whole, ee, variance)}
    return columns | {"cross_m2": where(whole, ne, 0.0 * sigma), "source": q.get("source", "")}, known


def _beacons(q: Values, axes: Axes, mission: Mission) -> tuple[Values, Value]:
    columns, known = _place(q := dict(q), axes, mission)
    q.setdefault("sigma", sqrt((q.get("north_m2", math.nan) + q.get("east_m2", math.nan)) / 2))
    columns |= {"beacon": _beacon(q, mission), "depth": _number(q.get("depth", math.nan)), "sigma": _sigma(q)}
    heading, pitch, roll = (_radians(q, f"{name}_deg") for name in ("heading", "pitch", "roll"))
    return columns | {"heading_rad": heading % math.tau % math.tau, "pitch_rad": pitch, "roll_rad": roll}, known


def _usbl(q: Values, _: Axes, mission: Mission) -> tuple[Values, Value]:
    range_m, bearing_rad = _number(q["range"]), _radians(q, "bearing_deg")
    columns = {"beacon": _beacon(q, mission), "range": range_m, "bearing_rad": bearing_rad}
    return columns | {"elevation_rad": _radians(q, "elevation_deg")}, is_known(range_m) | is_known(bearing_rad)


def _thrust(q: Values, axes: Axes, _: Mission) -> tuple[Values, Value]:
    forward, starboard = q["forward"], q.get("starboard", 0.0) * (1.0 if axes.marine else -1.0)
    beyond = (abs(forward) > _MOST_THRUST) | (abs(starboard) > _MOST_THRUST)
    return {"forward": forward, "starboard": starboard, "beyond": beyond}, is_known(forward) & is_known(starboard)


def _positions(q: Values, *_: object) -> tuple[Values, Value]:
    sigma_m = sqrt(where(q["east_m2"] > q["north_m2"], q["east_m2"], q["north_m2"]))
    return {"north": q["north"], "east": q["east"], "sigma": sigma_m}, is_known(q["north"] + q["east"] + sigma_m)


Reader = Callable[[Values, Axes, Mission], tuple[Values, Value]]  # gives the columns, and whether they hold a value


def _any_of(*names: str) -> Reader:
    def reader(q: Values, *_: object) -> tuple[Values, Value]:
        columns, known = {name: _number(q.get(name, math.nan)) for name in names}, False
        for value in columns.values():
            known = known | (value == value)
        return columns, known

    return reader


def _battery(q: Values, axes: Axes, mission: Mission) -> tuple[Values, Value]:
    columns, known = _any_of("voltage", "current", "charge", "capacity", "percentage")(q, axes, mission)
    return columns | {"location": q.get("location", "")}, known


# With the fault of a sample that its source marks as not valid, and of one that has no value.
_READERS: dict[str, tuple[Reader, int, int]] = {
    "attitude": (_attitude, MARKED_INVALID, NO_VALUE),
    "propeller": (_any_of("rpm"), MARKED_INVALID, NO_VALUE),
    "velocity": (_velocity, NO_LOCK, NO_LOCK),
    "depth": (_depth, MARKED_INVALID, NO_VALUE),
    "ranges": (_ranges, MARKED_INVALID, NO_VALUE),
    "gnss": (_gnss, MARKED_INVALID, NO_FIX),
    "fixes": (_fixes, MARKED_INVALID, NO_FIX),
    "beacons": (_beacons, MARKED_INVALID, NO_FIX),
    "usbl": (_usbl, MARKED_INVALID, NO_VALUE),
    "thrust": (_thrust, MARKED_INVALID, NO_VALUE),
    "positions": (_positions, MARKED_INVALID, NO_VALUE),
    "ctd": (_any_of("temperature", "conductivity", "pressure"), MARKED_INVALID, NO_VALUE),
    "altitude": (_any_of("altitude"), NO_ECHO, NO_ECHO),
    "headroom": (_any_of("headroom"), NO_ECHO, NO_ECHO),
    "battery": (_battery, MARKED_INVALID, NO_VALUE),
    "leak": (_any_of("leak"), MARKED_INVALID, NO_VALUE),
}
READ = tuple(_READERS)
