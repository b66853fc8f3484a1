"""The tracks of beacons that move, on boats and buoys."""

import math
from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Strings
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import (
    Fault,
    Kind,
    Quantity,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, only_if, sqrt
from isurus_core.streams.placed import (
    ANY_PLACE,
    NAV_SAT_FIX,
    NAV_SAT_FIX_TYPE,
    PLACE_COLUMNS,
    PLACE_PAIRS,
    POSE_STANDARDS,
    Places,
    any_place,
    nav_sat_fix,
    with_north_and_east,
)
from isurus_core.streams.reading import (
    ANGLES,
    BEACON,
    beacon_of,
    number,
    radians_of,
    sigma_of,
    within_a_turn,
)
from isurus_core.streams.standard import Standard, same

if TYPE_CHECKING:
    from isurus_core.mission import Mission


class BeaconSample(NamedTuple):
    """Where the antenna of a moving beacon is, by one pair of coordinates. What is not known is NaN."""

    time_s: float
    beacon: str
    latitude_deg: float = nan
    longitude_deg: float = nan
    north_m: float = nan
    east_m: float = nan
    depth_m: float = nan  # of the transducer, in place of the mission's
    sigma_m: float = nan  # per axis
    heading_rad: float = nan  # true
    pitch_rad: float = nan
    roll_rad: float = nan


@dataclass(frozen=True)
class BeaconTracks(Places):
    """Where the antenna of each moving beacon was, and how its craft lay. All but the place is NaN if unknown."""

    beacon: Strings = empty(dtype=np.str_)
    depth_m: Floats = empty()  # of the transducer, in place of the mission's
    sigma_m: Floats = empty()
    heading_rad: Floats = empty()  # true
    pitch_rad: Floats = empty()
    roll_rad: Floats = empty()


def _read(quantities: Values, axes: Axes, mission: "Mission") -> tuple[Values, Value]:
    quantities = with_north_and_east(quantities, axes)
    columns, known = any_place(quantities, mission)
    by_covariance_m = sqrt((quantities.get("north_m2", nan) + quantities.get("east_m2", nan)) / 2)
    columns |= {
        "beacon": beacon_of(quantities, mission),
        "depth": number(quantities.get("depth", nan)),
        "sigma": sigma_of({"sigma": by_covariance_m} | quantities),
        "heading_rad": within_a_turn(radians_of(quantities, "heading_deg")),
        "pitch_rad": radians_of(quantities, "pitch_deg"),
        "roll_rad": radians_of(quantities, "roll_deg"),
    }
    return columns, known


def _state(values: Values) -> Values:
    in_map = values.pop("in_map") > 0
    given = dict.fromkeys(["north", "east"], in_map) | dict.fromkeys(["latitude", "longitude"], in_map == 0)
    given |= {"depth": values.pop("has_depth") > 0, "heading_deg": values.pop("has_heading") > 0}
    given |= dict.fromkeys(["pitch_deg", "roll_deg"], values.pop("has_tilt") > 0)
    for name, known in given.items():
        values[name] = only_if(known, values[name] * (180 / math.pi if name.endswith("_deg") else 1.0))
    return values


_STATE = same("beacon", "in_map", "latitude", "longitude", "north", "east", "sigma", "has_depth", "depth")
_STATE |= same("has_heading", "heading_deg", "has_tilt", "pitch_deg", "roll_deg")

KIND = Kind(
    name="beacons",
    about="Where each moving beacon's antenna was. The heading is true, and `depth` is the transducer's",
    role="navigation",
    topic=topics.BEACON_STATE,
    sensor="beacons",
    quantities=ANY_PLACE | {"beacon": BEACON, "depth": Quantity("m")} | ANGLES,
    enough=PLACE_PAIRS,
    standards=[
        Standard(topics.BEACON_STATE.type, _STATE, _state),
        Standard(NAV_SAT_FIX_TYPE, NAV_SAT_FIX, nav_sat_fix, by_type=False),
        *POSE_STANDARDS,
    ],
    frames=("enu", "ned"),
    read=_read,
    unless_known=Fault.NO_FIX,
    sample=BeaconSample,
    arrays=BeaconTracks,
    columns=PLACE_COLUMNS | {"depth_m": "depth", "sigma_m": "sigma"},
    shared_by="beacon",
    relayed=True,
    outlasts_dive=True,
    watched=(Watched(("latitude", "longitude"), 1e-4), Watched(("north", "east"), 10.0)),
    place="anywhere",
    usual=False,
)
