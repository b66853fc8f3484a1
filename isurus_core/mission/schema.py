"""The mission's keys. Those for navigation are here; the rest come from the neighbouring modules."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.mission.calibration import CalibrationKeys
from isurus_core.mission.control import ControlKeys
from isurus_core.mission.deployment import DeploymentKeys
from isurus_core.mission.hardware import HardwareKeys
from isurus_core.mission.quality import Quality
from isurus_core.mission.reading import ReadingKeys
from isurus_core.mission.science import ScienceKeys
from isurus_core.mission.section import Latitude, Longitude, Metres, Section, Sigma, is_one_place
from isurus_core.mission.validation import validate

MAX_BEACONS = 32
MAX_PROFILE_POINTS = 200
Method = Literal["full", "paper"]
Arm = Annotated[float, Field(ge=-100, le=100)]


class Origin(Section):
    latitude: Latitude
    longitude: Longitude


class Start(Section):
    north: Metres
    east: Metres
    sigma: Sigma = 5.0


class Mount(Section):
    """Where a sensor sits on the body, and how it is turned from its usual direction."""

    forward: Arm = 0.0
    starboard: Arm = 0.0
    down: Arm = 0.0
    roll_deg: float = 0.0
    pitch_deg: float = 0.0
    yaw_deg: float = 0.0

    @property
    def lever_body_m(self) -> tuple[float, float, float]:
        return self.forward, self.starboard, self.down

    @property
    def afloat_depth_m(self) -> float:
        """The axis of a floating hull lies about 0.1 m deep."""
        return max(0.1 + self.down, 0.0)


class Beacon(Section):
    id: str = Field(min_length=1)
    north: Metres | None = None
    east: Metres | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    depth: float = Field(0.0, ge=-100, le=12000)
    sigma: Sigma = 5.0
    depth_sigma: Sigma = 0.1
    turnaround: float = Field(0.0, ge=0, le=10)
    moving: bool = False
    mount: Mount = Mount()  # a moving beacon's transducer from its antenna, and how a USBL's head is turned

    @model_validator(mode="after")
    def _one_position(self) -> Self:
        if self.moving:
            if (self.north, self.east, self.latitude, self.longitude) != (None,) * 4:
                raise ValueError(f"beacon {self.id} moves, so its places come from the log: give it none here")
        elif not is_one_place(self.north, self.east, self.latitude, self.longitude):
            raise ValueError(f"beacon {self.id} needs either north and east, or latitude and longitude")
        return self


class ProfilePoint(Section):
    depth: float = Field(ge=0, le=12000)
    speed: float = Field(ge=1300, le=1700)


class Mounts(Section):
    compass: Mount = Mount()
    depth: Mount = Mount()
    lbl: Mount = Mount()
    gnss: Mount = Mount()
    dvl: Mount = Mount()
    ctd: Mount = Mount()
    echosounder: Mount = Mount()
    camera: Mount = Mount()
    usbl: Mount = Mount()  # the vehicle's transponder, or its own head


class CompassCurve(Section):
    """What to add to the heading h: a constant, and the factors of sin h, cos h, sin 2h and cos 2h."""

    correction_deg: tuple[Annotated[float, Field(ge=-180, le=180)], ...] = Field(min_length=5, max_length=5)
    sigma_deg: tuple[Annotated[float, Field(ge=0, le=180)], ...] = Field(min_length=5, max_length=5)


class PaperTuning(Section):
    """The noise levels that the paper's method needs, and does not state."""

    position_noise: float = Field(0.15, gt=0, le=100)  # m/sqrt(s)
    turn_noise: float = Field(2.0, ge=0, le=1000)  # m/sqrt(s) for each rad/s of turn
    current_noise: float = Field(0.003, gt=0, le=10)  # m/s/sqrt(s)
    current_sigma: float = Field(0.3, gt=0, le=10)  # m/s, at the start
    range_variance: float = Field(1.0, gt=0, le=1e6)  # m^2
    gate: float = Field(16.0, gt=0)  # on the squared innovation over its variance


def _in_metres(point: Any, number: int, origin: Any) -> Any:
    """A waypoint's keys, with its north and east in place of a latitude and a longitude."""
    degrees = (
        {key: point[key] for key in point if key.lower() in Origin.model_fields} if isinstance(point, dict) else {}
    )
    if not degrees:
        return point
    others = {key.lower(): value for key, value in point.items() if key not in degrees}
    if others.keys() & {"north", "east"}:
        raise ValueError(f"waypoint {number} needs either north and east, or latitude and longitude")
    if origin is None:
        raise ValueError(f"waypoint {number} is given by latitude and longitude, which needs an origin")
    try:
        place, origin = validate(Origin, degrees, f"waypoint {number}"), validate(Origin, origin, "origin")
    except InputError as error:
        raise ValueError(str(error)) from None
    north_m, east_m = TangentPlane(origin.latitude, origin.longitude).to_local(place.latitude, place.longitude)
    if not math.hypot(north_m, east_m) < 2e5:
        raise ValueError(f"waypoint {number} is over 200 km from the origin: check its coordinates' order and signs")
    return others | {"north": round(float(north_m), 3), "east": round(float(east_m), 3)}


class Mission(ControlKeys, ReadingKeys, ScienceKeys, HardwareKeys, CalibrationKeys, DeploymentKeys):
    format: Literal[1] = 1
    origin: Origin | None = None
    sound_speed: float = Field(1500.0, ge=1300, le=1700)
    sound_speed_sigma: float = Field(15.0, ge=0, le=200)
    sound_speed_profile: tuple[ProfilePoint, ...] = Field((), max_length=MAX_PROFILE_POINTS)
    speed_per_rpm: float = Field(0.001, gt=0, le=1)
    platform: Literal["torpedo", "hovering", "glider"] = "torpedo"
    usbl_head: Literal["beacon", "vehicle"] = "beacon"
    heading_source: Literal["compass", "gyro"] = "compass"
    compass_curve: CompassCurve | None = None
    start: Start | None = None
    beacons: tuple[Beacon, ...] = Field((), max_length=MAX_BEACONS)
    chart: str | None = Field(None, min_length=1)  # a raster of the seabed, from the mission file's folder
    mounts: Mounts = Mounts()
    quality: Quality = Quality()
    live_method: Method = "full"
    paper: PaperTuning = PaperTuning()

    @model_validator(mode="before")
    @classmethod
    def _waypoints_in_metres(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or not isinstance(keys.get("plan"), list):
            return keys
        origin = next((value for key, value in keys.items() if key.lower() == "origin"), None)
        return keys | {"plan": [_in_metres(point, number, origin) for number, point in enumerate(keys["plan"], 1)]}

    @model_validator(mode="after")
    def _beacons_make_sense(self) -> Self:
        ids = [beacon.id for beacon in self.beacons]
        for beacon in self.beacons:
            if ids.count(beacon.id) > 1:
                raise ValueError(f"two beacons have the id {beacon.id}")
            if beacon.latitude is not None and self.origin is None:
                raise ValueError(f"beacon {beacon.id} is given by latitude and longitude, which needs an origin")
            if beacon.latitude is not None and not math.hypot(*self.beacon_ned_m(beacon)[:2]) < 2e5:
                raise ValueError(
                    f"beacon {beacon.id} is over 200 km from the origin: check the order and signs of its coordinates"
                )
        return self

    @model_validator(mode="after")
    def _profile_descends(self) -> Self:
        if any(lower.depth <= upper.depth for upper, lower in pairwise(self.sound_speed_profile)):
            raise ValueError("sound_speed_profile must go from the top down, with each depth once")
        return self

    @property
    def plane(self) -> TangentPlane | None:
        return TangentPlane(self.origin.latitude, self.origin.longitude) if self.origin else None

    @property
    def declination_rad(self) -> float:
        if self.declination_deg == "auto":
            raise InputError("declination_deg is auto, but the place or the date is not known: give it as a number")
        return math.radians(self.declination_deg or 0.0)

    @property
    def fixed_beacons(self) -> tuple[Beacon, ...]:
        return tuple(beacon for beacon in self.beacons if not beacon.moving)

    def beacon_ned_m(self, beacon: Beacon) -> tuple[float, float, float]:
        """North and east are NaN for a beacon that moves."""
        if beacon.moving:
            return math.nan, math.nan, beacon.depth
        if beacon.north is not None and beacon.east is not None:
            return beacon.north, beacon.east, beacon.depth
        plane = self.plane
        assert plane and beacon.latitude is not None and beacon.longitude is not None
        north_m, east_m = plane.to_local(beacon.latitude, beacon.longitude)
        return float(north_m), float(east_m), beacon.depth
