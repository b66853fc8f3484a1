"""Each ping, with where the boat was and how it lay at sending and at reception, in the mission's plane."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Strings
from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding
from isurus_core.frames import wrap
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Stream
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind
from isurus_core.streams import places
from isurus_core.streams.declaration import Fault, Raw
from isurus_core.streams.reading import mission_id
from isurus_tools.survey_in.boat import EARTH_RADIUS_M, Vectors
from isurus_tools.survey_in.boat_log import BoatLog, read_boat_log
from isurus_tools.survey_in.further import REPLY

MAX_PINGS = 100_000
MAX_TRAVEL_S = 30.0
_FARTHEST_M = 50_000.0  # from the middle of the survey
_FARTHEST_ORIGIN_M = 150_000.0
_LONGEST_SILENCE_S = 10.0  # of the GNSS or the compass, across which the boat is interpolated
_LONGEST_TURNAROUND_S = 10.0
_VELOCITY_SPAN_S = 2.5
_FASTEST_MPS = 15.0
_MOST_TILT_RAD = 0.5  # that a boat can keep up
_NOWHERE = complex(np.nan, np.nan)


@dataclass(frozen=True, kw_only=True)
class Pings(Stream):
    """What is not known is NaN. A pair is at sending and at reception."""

    beacon: Strings
    travel_s: Floats
    flight_s: Floats  # longer, if the turnaround has been taken out of the travel time
    bearing_rad: Floats  # clockwise from the bow, or from true north if no ping has a heading
    antenna_m: Vectors  # a pair
    velocity_mps: Vectors  # from a track of its own
    height_m: Floats  # a pair, of the antenna
    heave_m: Floats  # a pair, of the transducer
    attitude_rad: Floats  # a pair, of heading, pitch and roll
    fault: Strings  # empty if it can be used

    @property
    def place_m(self) -> Vectors:
        return self.antenna_m[:, 0]

    @property
    def heading_rad(self) -> Floats:
        return self.attitude_rad[:, 0, 0]

    @property
    def has_heading(self) -> bool:
        return bool(np.isfinite(self.heading_rad).any())


class Read(NamedTuple):
    pings: Pings
    plane: TangentPlane  # the mission's, else one about the middle of the survey
    findings: list[Finding]


def read_pings(path: Path, mission: Mission) -> Read:
    log = read_boat_log(path, mission, MAX_TRAVEL_S)
    ranges = log.usual["ranges"]
    time_s, beacon, travel_s = ranges["time"], ranges["beacon"].astype(str), _travel_s(path, ranges, mission)
    own = _of_each_ping(time_s, beacon, log.further.get("ranges", {}), mission)
    flight_s = _flight_s(path, travel_s, own.get("reply_time", time_s * np.nan) - time_s)

    def pair(stream: Raw, values: Any, at_reply: Any, angle: bool = False) -> Any:
        if values is None:
            return np.full((len(time_s), 2), np.nan)
        sent, received = (_at(time_s, stream["time"], values, later_s, angle) for later_s in (0.0, flight_s))
        return np.column_stack([sent, received if at_reply is None else at_reply])

    gnss, track_m, plane = _track(path, log, mission)
    antenna_m = pair(gnss, track_m, _places_at_reply(path, own, plane, mission))
    antenna_m[~(np.abs(np.diff(antenna_m)[:, 0]) < _FASTEST_MPS * (flight_s + 1)), 1] = _NOWHERE
    before_m, after_m = (_at(time_s, gnss["time"], track_m, side * _VELOCITY_SPAN_S) for side in (-1, 1))
    antenna, hull, attitude = (
        log.further.get("gnss", {}),
        log.further.get("attitude", {}),
        log.usual.get("attitude", {}),
    )
    height_m = pair(antenna, antenna.get("height"), own.get(REPLY + "height"))
    if "up" in antenna and "gnss" not in log.usual:  # beside a latitude, it is likelier the beacon's
        # The sea falls away below the plane.
        fallen_m = np.abs(np.where(np.isnan(antenna_m), antenna_m[:, :1], antenna_m)) ** 2 / (2 * EARTH_RADIUS_M)
        height_m = pair(antenna, antenna["up"], own.get(REPLY + "up")) + fallen_m
    radians = {name: np.radians(values) for name, values in own.items() if name.endswith("_deg")}
    angles = [
        pair(attitude, attitude.get(f"{name}_rad"), radians.get(f"{REPLY}{name}_deg"), True)
        for name in ("heading", "pitch", "roll")
    ]
    bearing_rad = _righted(path, attitude, angles) * radians.get("bearing_deg", time_s * np.nan)

    repeated = np.ones(len(beacon), bool)
    repeated[np.unique(np.rec.fromarrays([time_s, beacon, travel_s]), return_index=True)[1]] = False
    faults = {
        "no_beacon": beacon == "",
        "no_reply": ~(travel_s > 0),
        "impossible_value": travel_s > MAX_TRAVEL_S,
        "no_fix": np.isnan(antenna_m[:, 0]),
        "duplicate": repeated,
    }
    if faults["no_fix"].all():
        raise InputError(f"no ping in {path} has a position: the fixes do not cover their times, so check both clocks")
    pings = Pings(
        time_s=time_s,
        beacon=beacon,
        travel_s=travel_s,
        flight_s=flight_s,
        bearing_rad=bearing_rad,
        antenna_m=antenna_m,
        velocity_mps=(after_m - before_m) / (2 * _VELOCITY_SPAN_S),
        height_m=height_m,
        heave_m=pair(hull, hull.get("heave"), own.get(REPLY + "heave")),
        attitude_rad=np.stack(angles, axis=-1),
        fault=np.select(list(faults.values()), list(faults), ""),
    ).take(np.isfinite(time_s) & (ranges["fault"] != Fault.NOT_SELECTED))
    return Read(pings.take(np.argsort(pings.time_s, kind="stable")), plane, log.findings)


def _travel_s(path: Path, ranges: Raw, mission: Mission) -> Floats:
    """Both ways, with the turnaround."""
    selected = np.isfinite(ranges["time"]) & (ranges["fault"] != Fault.NOT_SELECTED)
    if not len(selected):
        raise InputError(f"{path} has no rows")
    if selected.sum() > MAX_PINGS:
        raise InputError(f"{path} has more than the limit of {MAX_PINGS:,} pings")
    turnarounds_s = {beacon.id: beacon.turnaround for beacon in mission.beacons}
    one_way_s = ranges["value"] / np.where(ranges["kind"] == RangeKind.RANGE, mission.sound_speed, 1.0)
    both_ways_s = 2 * one_way_s + [turnarounds_s.get(name, 0.0) for name in ranges["beacon"]]
    travel_s = np.where(ranges["kind"] == RangeKind.TWO_WAY_TIME, ranges["value"], both_ways_s * (one_way_s > 0))
    if not (replied := selected & (travel_s > 0)).any():
        raise NoResultError(f"no ping in {path} has a travel_time")
    if (usual := np.median(travel_s[replied])) > MAX_TRAVEL_S:
        raise InputError(
            f"{path}: a travel_time of {usual:g} is not in seconds; name its unit, as in `travel_time (ms)`"
        )
    return travel_s


def _of_each_ping(time_s: Floats, beacon: Strings, further: Raw, mission: Mission) -> Raw:
    if not further:
        return {}
    ids = [each.id for each in mission.beacons]
    named = [mission_id(name, ids) for name in further["beacon"].tolist()]
    keys = list(zip(time_s.tolist(), beacon.tolist(), strict=True))
    theirs = list(zip(further["time"].tolist(), named, strict=True))
    row_of = {key: row for row, key in enumerate(theirs)}
    rows = range(len(keys)) if keys == theirs else [row_of.get(key, -1) for key in keys]
    return {name: np.r_[each, np.nan][rows] for name, each in further.items() if name not in ("time", "beacon")}


def _flight_s(path: Path, travel_s: Floats, stated_s: Floats) -> Floats:
    fits = (stated_s > travel_s - 1) & (stated_s < travel_s + _LONGEST_TURNAROUND_S)
    if 2 * fits.sum() < np.isfinite(stated_s + travel_s).sum():
        raise InputError(f"{path}: reply_time is not a travel_time after time; give both on one clock, in one unit")
    return np.nan_to_num(np.where(fits, np.maximum(stated_s, travel_s), travel_s))


def _degrees(path: Path, latitude: Floats, longitude: Floats, mission: Mission) -> tuple[Floats, Floats]:
    """NaN where there is no fix: receivers send 0, 0 before they have one."""
    degrees, given = np.full((2, len(latitude)), np.nan), np.isfinite(latitude + longitude)
    given &= (latitude != 0) | (longitude != 0)
    degrees[:, given] = places.in_degrees(latitude[given], longitude[given], mission.origin, path.name, [])
    degrees[:, ~((np.abs(degrees[0]) <= 90) & (np.abs(degrees[1]) <= 360))] = np.nan
    return degrees[0], degrees[1]


def _local_m(plane: TangentPlane, latitude_deg: Floats, longitude_deg: Floats) -> Vectors:
    north_m, east_m = plane.to_local(np.nan_to_num(latitude_deg), np.nan_to_num(longitude_deg))
    return np.where(np.isnan(latitude_deg), _NOWHERE, north_m + 1j * east_m)


def _track(path: Path, log: BoatLog, mission: Mission) -> tuple[Raw, Vectors, TangentPlane]:
    """The stream that gives the antenna's places, those places, and the plane that they lie in."""
    plane = mission.plane
    if "gnss" not in log.usual:
        if plane is None:
            raise InputError(f"{path} gives the boat's north and east, so the mission needs the origin of those")
        gnss = log.further["gnss"]
        track_m = gnss["north"] + 1j * gnss["east"]
        if not (near := np.abs(track_m) < _FARTHEST_ORIGIN_M).any():
            raise InputError(f"{path}: north and east are metres from the origin; map UTM as northing and easting")
        return gnss, np.where(near, track_m, _NOWHERE), plane
    gnss = log.usual["gnss"]
    degrees = _degrees(path, gnss["latitude"], gnss["longitude"], mission)
    if not (fixed := np.isfinite(degrees[0])).any():
        raise InputError(f"no ping in {path} has a position: latitude and longitude are signed decimal degrees")
    # Unlike a mean, one of the fixes' own longitudes is right across the date line too.
    middle_deg = [float(np.quantile(column[fixed], 0.5, method="lower")) for column in degrees]
    middle = TangentPlane(*middle_deg)
    if plane and not np.hypot(*plane.to_local(*middle_deg)) < _FARTHEST_ORIGIN_M:
        raise InputError(
            f"{path} lies at {middle_deg[0]:.4f}, {middle_deg[1]:.4f}, over {_FARTHEST_ORIGIN_M / 1000:.0f} km from "
            "the mission's origin: check the order and signs of latitude and longitude, and that they are in degrees"
        )
    near = np.abs(_local_m(middle, *degrees)) < _FARTHEST_M
    return gnss, np.where(near, _local_m(plane or middle, *degrees), _NOWHERE), plane or middle


def _places_at_reply(path: Path, own: Raw, plane: TangentPlane, mission: Mission) -> Vectors | None:
    if own.keys() >= {REPLY + "latitude", REPLY + "longitude"}:
        return _local_m(plane, *_degrees(path, own[REPLY + "latitude"], own[REPLY + "longitude"], mission))
    return own[REPLY + "north"] + 1j * own[REPLY + "east"] if own.keys() >= {REPLY + "north", REPLY + "east"} else None


def _righted(path: Path, attitude: Raw, angles: list[Floats]) -> float:
    """Turns the roll of a head that hangs upside down into the boat's, and returns the sign of its bearings."""
    _, pitch_rad, roll_rad = angles
    if not (known := np.isfinite(pitch_rad + roll_rad)).any():
        return 1.0
    inverted = np.median(np.cos(roll_rad[known])) < 0
    roll_rad[:] = wrap(roll_rad + np.pi * inverted)
    beyond = np.abs(attitude["pitch_rad"]) + np.abs(attitude["roll_rad"]) > 3 * np.pi
    if beyond.mean() > 0.1 or np.median(np.hypot(pitch_rad, roll_rad)[known]) > _MOST_TILT_RAD:
        raise InputError(
            f"{path}: no boat has such a pitch and roll; give their unit or scale under inputs.attitude.fields"
        )
    return -1.0 if inverted else 1.0


def _at(time_s: Floats, known_s: Floats, values: Any, later_s: Any, angle: bool = False) -> Any:
    """A value so much later than each ping: between its neighbours in time, unless each ping has a row of its own."""
    unknown = np.full(len(time_s), np.nan) * np.ones(1, values.dtype)
    if np.array_equal(time_s, known_s, equal_nan=True):
        return unknown if np.any(later_s) else values
    rows = np.flatnonzero(np.isfinite(known_s + values))
    rows = rows[np.argsort(known_s[rows], kind="stable")]
    if len(rows) < 2:
        return unknown
    time_s, known_s, steps_s = time_s + later_s, known_s[rows], np.diff(known_s[rows])
    after = np.clip(np.searchsorted(known_s, time_s), 1, len(rows) - 1)
    nearest_s = np.minimum(np.abs(time_s - known_s[after - 1]), np.abs(known_s[after] - time_s))
    between = (time_s >= known_s[0]) & (time_s <= known_s[-1]) & (steps_s[after - 1] <= _LONGEST_SILENCE_S)
    found = np.interp(time_s, known_s, np.unwrap(values[rows]) if angle else values[rows])
    return np.where(between | ((nearest_s < 0.5) & ~np.any(later_s)), found, unknown)
