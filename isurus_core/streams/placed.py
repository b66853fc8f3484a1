"""What the streams that hold a place share."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams import places
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import TEXT, Quantity, Stream, empty
from isurus_core.streams.elementwise import Value, Values, is_known, only_if, sqrt
from isurus_core.streams.reading import number
from isurus_core.streams.standard import POSES, Standard, same, xyz

if TYPE_CHECKING:
    from isurus_core.mission import Mission

ACOUSTIC = "sbl|ugps|underwater_?gps|acoustic"  # in the name of fixes that hold at any depth
ON_GLOBE = {
    "latitude": Quantity("deg", "(gps_?|gnss_?)?lat(itude)?"),
    "longitude": Quantity("deg", "(gps_?|gnss_?)?(lon|lng|long|longitude)"),
    "sigma": Quantity("m"),
    "easting": Quantity("m", "easting"),
    "northing": Quantity("m", "northing"),
    "north_south": TEXT,
    "east_west": TEXT,
    "zone": TEXT,
}
ANY_PLACE = {"north": Quantity("m"), "east": Quantity("m")} | ON_GLOBE
PLACE_PAIRS = ("latitude", "longitude"), ("north", "east"), ("easting", "northing")
PLACE_COLUMNS = {"latitude_deg": "latitude", "longitude_deg": "longitude", "north_m": "north", "east_m": "east"}
COVARIANCE = ("north_m2", "cross_m2", "east_m2")
SAME_PLACE_M = 0.3
SAME_ON_GLOBE = dict.fromkeys(["latitude", "longitude"], SAME_PLACE_M / 111e3)

_STATUS_UNKNOWN = -2  # since Jazzy, what a driver leaves that never sets the status
NAV_SAT_FIX_TYPE = topics.GNSS.type
NAV_SAT_FIX = same("latitude", "longitude") | {
    "status": "status.status",
    "known": "position_covariance_type",
    "east_m2": "position_covariance[0]",
    "north_m2": "position_covariance[4]",
}


@dataclass(frozen=True)
class Places(Stream):
    """Each row has either a latitude and a longitude, or a north and an east. The other pair is NaN."""

    latitude_deg: Floats = empty()
    longitude_deg: Floats = empty()
    north_m: Floats = empty()
    east_m: Floats = empty()


def nav_sat_fix(values: Values) -> Values:
    variance_m2 = (values.pop("east_m2") + values.pop("north_m2")) / 2
    known = (values.pop("known") != 0) & (variance_m2 > 0)
    status = values.pop("status")
    # A fix that is NaN has no value, whatever its status.
    valid = (status >= 0) | (values["latitude"] != values["latitude"])
    return values | {
        "valid": valid,
        "vouched": status >= 0,
        "unset": status == _STATUS_UNKNOWN,
        "sigma": sqrt(only_if(known, variance_m2)),
    }


def _pose(message_type: str, path: str) -> Standard:
    fields = xyz(f"{path}.position", "x", "y")
    if path == "pose.pose":
        fields |= {name: f"pose.covariance[{at}]" for name, at in (("x_m2", 0), ("cross_m2", 1), ("y_m2", 7))}
    return Standard(message_type, fields, frame="enu", by_type=False)


POSE_STANDARDS = [_pose(*pose) for pose in POSES.items()]


def on_globe(quantities: Values, mission: "Mission") -> tuple[Value, Value, Value]:
    """Latitude and longitude, and whether they are a place."""
    if "latitude" in quantities:
        latitude = places.in_hemisphere(number(quantities["latitude"]), quantities.get("north_south", ""))
        longitude = places.in_hemisphere(number(quantities["longitude"]), quantities.get("east_west", ""))
    elif "easting" in quantities:
        easting_m = only_if(quantities["easting"] > 0, quantities["easting"])
        northing_m = number(quantities["northing"])
        latitude, longitude = places.from_utm(easting_m, northing_m, quantities.get("zone"), mission.origin)
    else:
        return math.nan, math.nan, False
    # Receivers send 0, 0 before they have a fix.
    return latitude, longitude, is_known(latitude + longitude) & (abs(latitude) + abs(longitude) > 1e-6)


def with_north_and_east(quantities: Values, axes: Axes) -> Values:
    """Of a pose, whose x may be either."""
    if "x" not in quantities:
        return quantities
    north, east = "xy" if axes.marine else "yx"
    found = {"north": quantities[north], "east": quantities[east]}
    if "x_m2" in quantities:
        found |= {"north_m2": quantities[f"{north}_m2"], "east_m2": quantities[f"{east}_m2"]}
    return found | quantities


def any_place(quantities: Values, mission: "Mission") -> tuple[Values, Value]:
    """By latitude and longitude if they are given, and else by north and east. The other pair is NaN."""
    latitude, longitude, is_on_globe = on_globe(quantities, mission)
    north_m = quantities.get("north", math.nan)
    east_m = quantities.get("east", math.nan)
    is_local = (is_on_globe == 0) & is_known(north_m) & is_known(east_m)
    columns = {
        "latitude": only_if(is_on_globe, latitude),
        "longitude": only_if(is_on_globe, longitude),
        "north": only_if(is_local, north_m),
        "east": only_if(is_local, east_m),
    }
    return columns, is_on_globe | is_local
