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
    latitude: Latitude  #: In degrees on WGS 84, or as in 40°38.4'N.
    longitude: Longitude  #: Likewise, as in -8.79 or 8.79 W.


class Start(Section):
    north: Metres
    east: Metres
    sigma: Sigma = 5.0  #: The uncertainty of that position.


class Mount(Section):
    """Where a sensor sits on the body, and how it is turned from its usual direction."""

    forward: Arm = 0.0  #: From the point that the track follows, or a craft's antenna.
    starboard: Arm = 0.0  #: From the same point.
    down: Arm = 0.0  #: From the same point.
    #: Starboard down is positive. The angles turn a compass, a DVL, a USBL's head or an echosounder.
    roll_deg: float = 0.0
    pitch_deg: float = 0.0  #: Nose up is positive, which tilts an echosounder's beam forward.
    yaw_deg: float = 0.0  #: Clockwise from the bow.

    @property
    def lever_body_m(self) -> tuple[float, float, float]:
        return self.forward, self.starboard, self.down

    @property
    def afloat_depth_m(self) -> float:
        """The axis of a floating hull lies about 0.1 m deep."""
        return max(0.1 + self.down, 0.0)


class Beacon(Section):
    id: str = Field(min_length=1)  #: Its name in the log.
    north: Metres | None = None
    east: Metres | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    depth: float = Field(0.0, ge=-100, le=12000)  #: Of its transducer. Without it the depth is estimated.
    #: The uncertainty of its horizontal place. For a moving beacon it applies to each logged place that states none,
    #: and defaults to `quality.gnss.sigma`.
    sigma: Sigma = 5.0
    depth_sigma: Sigma = 0.1  #: The uncertainty of its depth.
    turnaround: float = Field(0.0, ge=0, le=10)  #: Its delay before it replies. Without it that is estimated.
    moving: bool = False  #: A boat or a buoy carries it, and its places come from the log.
    #: A moving beacon's transducer from its craft's GNSS antenna, and how a USBL's head is turned. The lever arm needs
    #: the craft's heading. Its `down` says only how pitch and roll swing the transducer.
    mount: Mount = Mount()

    @model_validator(mode="after")
    def _one_position(self) -> Self:
        if self.moving:
            if (self.north, self.east, self.latitude, self.longitude) != (None,) * 4:
                raise ValueError(f"beacon {self.id} moves, so its places come from the log: give it none here")
        elif not is_one_place(self.north, self.east, self.latitude, self.longitude):
            raise ValueError(f"beacon {self.id} needs either north and east, or latitude and longitude")
        return self


class ProfilePoint(Section):
    depth: float = Field(ge=0, le=12000)  #: Below the surface.
    speed: float = Field(ge=1300, le=1700)  #: The sound speed there.


class Mounts(Section):
    compass: Mount = Mount()  #: The compass, or the IMU.
    depth: Mount = Mount()  #: The depth cell.
    lbl: Mount = Mount()  #: The transducer that measures ranges.
    gnss: Mount = Mount()  #: The GNSS antenna.
    dvl: Mount = Mount()  #: The DVL.
    ctd: Mount = Mount()  #: The CTD.
    echosounder: Mount = Mount()  #: The echosounder, whose beam otherwise points straight down.
    camera: Mount = Mount()  #: The camera.
    #: The vehicle's transponder or its own USBL head, which is also the point that an acoustic fix gives.
    usbl: Mount = Mount()


class CompassCurve(Section):
    """What to add to the heading h: a constant, and the factors of sin h, cos h, sin 2h and cos 2h."""

    #: Five terms to add to the heading h: a constant, and the factors of sin h, cos h, sin 2h and cos 2h.
    correction_deg: tuple[Annotated[float, Field(ge=-180, le=180)], ...] = Field(min_length=5, max_length=5)
    #: Their five sigmas, which take the place of `quality.compass`.
    sigma_deg: tuple[Annotated[float, Field(ge=0, le=180)], ...] = Field(min_length=5, max_length=5)


class PaperTuning(Section):
    """The noise levels that the paper's method needs, and does not state."""

    position_noise: float = Field(0.15, gt=0, le=100)  #: The position's process noise, in m/√s.
    turn_noise: float = Field(2.0, ge=0, le=1000)  #: More of that in turns, in m/√s for each rad/s.
    current_noise: float = Field(0.003, gt=0, le=10)  #: The current's process noise, in m/s/√s.
    current_sigma: float = Field(0.3, gt=0, le=10)  #: The current's uncertainty at the start.
    range_variance: float = Field(1.0, gt=0, le=1e6)  #: The noise of a range, in m².
    gate: float = Field(16.0, gt=0)  #: A range is rejected if its squared innovation over its variance is larger.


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
    format: Literal[1] = 1  #: The version of this file's format.
    #: The point from which north and east count. Without it the first fix or beacon's place in the log gives one, or
    #: else the results are in local metres only.
    origin: Origin | None = None
    #: A first guess, and the speed at which any ranges in metres were computed.
    sound_speed: float = Field(1500.0, ge=1300, le=1700)
    #: The uncertainty of that guess, or of the profile. 0 holds the sound speed fixed.
    sound_speed_sigma: float = Field(15.0, ge=0, le=200)
    #: Points from the top down, through which the rays are traced.
    sound_speed_profile: tuple[ProfilePoint, ...] = Field((), max_length=MAX_PROFILE_POINTS)
    speed_per_rpm: float = Field(0.001, gt=0, le=1)  #: A first guess at the speed through the water for each rpm.
    #: A `hovering` vehicle moves smoothly in any direction, and follows its thrust commands if the log has them. A
    #: `glider` flies by its pitch and depth rate. Neither needs a DVL or a propeller.
    platform: Literal["torpedo", "hovering", "glider"] = "torpedo"
    usbl_head: Literal["beacon", "vehicle"] = "beacon"  #: Which of the two carries the USBL's head.
    heading_source: Literal["compass", "gyro"] = "compass"  #: A gyro drifts, and has an unknown offset.
    #: A compass's calibration, as a calibrated mission gives it. The paper's method does not use it.
    compass_curve: CompassCurve | None = None
    #: The position at the log's beginning. Without it the start is found from the measurements.
    start: Start | None = None
    #: A fixed beacon needs north and east, or latitude and longitude. A moving one has no place.
    beacons: tuple[Beacon, ...] = Field((), max_length=MAX_BEACONS)
    #: A raster of the seabed, against which the altimeter aids the track. Its path counts from this file's folder.
    chart: str | None = Field(None, min_length=1)
    mounts: Mounts = Mounts()  #: Where each instrument sits. A mount that is not given comes from `/tf_static`.
    quality: Quality = Quality()  #: How good the instruments are. Each key but `bias_time` is one sigma.
    live_method: Method = "full"  #: The navigation node's filter. `isurus smooth` has `--method` instead.
    paper: PaperTuning = PaperTuning()  #: The noise levels of the paper's method. The full method learns its own.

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
