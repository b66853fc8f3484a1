"""A USBL's ranges and angles."""

import math
from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Strings
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import (
    Kind,
    Mounting,
    Quantity,
    Stream,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, is_known, only_if
from isurus_core.streams.placed import (
    SAME_PLACE_M,
)
from isurus_core.streams.reading import (
    BEACON,
    beacon_of,
    number,
    radians_of,
)
from isurus_core.streams.standard import Standard, same

if TYPE_CHECKING:
    from isurus_core.mission import Mission


class UsblSample(NamedTuple):
    """The vehicle as a beacon's head sees it; or the beacon as the vehicle's head sees it, if the mission says so."""

    time_s: float  # when the vehicle was there
    beacon: str
    range_m: float  # slant, at the mission's sound speed
    bearing_rad: float  # clockwise from the bow of the head's craft, or from true north if that has no heading
    elevation_rad: float = nan  # above the head's level plane, so negative for a target below


@dataclass(frozen=True)
class Usbl(Stream):
    """The columns of `UsblSample`, as recorded, NaN or not."""

    beacon: Strings = empty(dtype=np.str_)
    range_m: Floats = empty()
    bearing_rad: Floats = empty()
    elevation_rad: Floats = empty()


def _read(quantities: Values, _: Axes, mission: "Mission") -> tuple[Values, Value]:
    columns = {
        "beacon": beacon_of(quantities, mission),
        "range": number(quantities["range"]),
        "bearing_rad": radians_of(quantities, "bearing_deg"),
        "elevation_rad": radians_of(quantities, "elevation_deg"),
    }
    return columns, is_known(columns["range"]) | is_known(columns["bearing_rad"])


def _ours(values: Values) -> Values:
    elevation_deg = only_if(values.pop("has_elevation") > 0, values["elevation_deg"] * (180 / math.pi))
    return values | {"bearing_deg": values["bearing_deg"] * (180 / math.pi), "elevation_deg": elevation_deg}


KIND = Kind(
    name="usbl",
    about="The vehicle as that beacon's head sees it. `range` is slant, at the mission's `sound_speed`. The bearing is "
    "clockwise from the beacon's `heading_deg`, or from true north without one. The elevation is negative below "
    "the head",
    role="navigation",
    topic=topics.USBL,
    sensor="usbl",
    quantities={
        "beacon": BEACON,
        "range": Quantity("m", "(slant_?)?range|distance"),
        "bearing_deg": Quantity("deg", "bearing|azimuth"),
        "elevation_deg": Quantity("deg", "elevation"),
    },
    enough=(("range", "bearing_deg"),),
    standards=[
        Standard(topics.USBL.type, same("beacon", "range", "bearing_deg", "has_elevation", "elevation_deg"), _ours)
    ],
    read=_read,
    keeps_blanks=True,  # the estimators give every range a verdict
    sample=UsblSample,
    arrays=Usbl,
    columns={"range_m": "range"},
    mounting=Mounting("usbl", "usbl|transponder", "axes"),
    shared_by="beacon",
    relayed=True,
    least_gap_s=90.0,
    held=("range", "bearing_rad", "elevation_rad"),
    continuous={"range": SAME_PLACE_M},
    usual=False,
)
