"""Acoustic fixes: positions of the vehicle that hold at any depth."""

from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Strings
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import TEXT, Fault, Kind, Mounting, empty
from isurus_core.streams.elementwise import Value, Values, only_if, where
from isurus_core.streams.placed import (
    ACOUSTIC,
    ANY_PLACE,
    COVARIANCE,
    NAV_SAT_FIX,
    NAV_SAT_FIX_TYPE,
    PLACE_COLUMNS,
    PLACE_PAIRS,
    POSE_STANDARDS,
    SAME_ON_GLOBE,
    SAME_PLACE_M,
    Places,
    any_place,
    nav_sat_fix,
    with_north_and_east,
)
from isurus_core.streams.reading import number, sigma_of
from isurus_core.streams.standard import Standard

if TYPE_CHECKING:
    from isurus_core.mission import Mission


class FixSample(NamedTuple):
    """A position of the vehicle that holds at any depth. One of the two pairs of coordinates is NaN."""

    time_s: float
    latitude_deg: float = nan
    longitude_deg: float = nan
    north_m: float = nan
    east_m: float = nan
    cov_m2: tuple[float, float, float] = (nan, nan, nan)  # north, north with east, and east
    source: str = ""


@dataclass(frozen=True)
class Fixes(Places):
    """Positions of the vehicle that hold at any depth, as the software of a USBL or an SBL gives them."""

    cov_m2: Floats = empty(3)  # north, north with east, and east; NaN if unknown
    source: Strings = empty(dtype=np.str_)


def _read(quantities: Values, axes: Axes, mission: "Mission") -> tuple[Values, Value]:
    quantities = with_north_and_east(quantities, axes)
    columns, known = any_place(quantities, mission)
    north_m2, cross_m2, east_m2 = (number(quantities.get(name, nan)) for name in COVARIANCE)
    sigma_m = sigma_of(quantities)
    whole = (north_m2 > 0) & (north_m2 * east_m2 > cross_m2 * cross_m2) & (sigma_m != sigma_m)
    columns |= {
        "north_m2": where(whole, north_m2, sigma_m * sigma_m),
        "east_m2": where(whole, east_m2, sigma_m * sigma_m),
        "cross_m2": where(whole, cross_m2, 0.0 * sigma_m),
        "source": quantities.get("source", ""),
    }
    return columns, known


def _with_covariance(values: Values) -> Values:
    covariance = {name: only_if(values["known"] != 0, values[name]) for name in COVARIANCE}
    return nav_sat_fix(values) | covariance | {"sigma": nan}


KIND = Kind(
    name="fixes",
    about="Positions of the vehicle, as USBL or SBL software gives them. They count at any depth",
    role="navigation",
    topic=topics.FIX,
    sensor="fixes",
    quantities=ANY_PLACE | {"source": TEXT},
    enough=PLACE_PAIRS,
    standards=[
        Standard(
            NAV_SAT_FIX_TYPE,
            NAV_SAT_FIX | {"cross_m2": "position_covariance[1]"},
            _with_covariance,
            hint=ACOUSTIC,
            by_type=False,
            not_if=f"filtered|{topics.ANOTHER_CRAFT}",
        ),
        *POSE_STANDARDS,
    ],
    frames=("enu", "ned"),
    rivals=("gnss", "beacons"),
    read=_read,
    unless_known=Fault.NO_FIX,
    sample=FixSample,
    arrays=Fixes,
    columns=PLACE_COLUMNS | {"cov_m2": COVARIANCE},
    mounting=Mounting("usbl", "usbl|transponder", unnamed_if="world"),
    shared_by="source",
    relayed=True,
    least_gap_s=90.0,
    held=("latitude", "longitude", "north", "east"),
    place="anywhere",
    continuous=SAME_ON_GLOBE | {"north": SAME_PLACE_M, "east": SAME_PLACE_M},
    usual=False,
)
