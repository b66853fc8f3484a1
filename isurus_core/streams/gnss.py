"""The vehicle's own satellite fixes."""

from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import Fault, Kind, Mounting, Stream, Watched, empty
from isurus_core.streams.elementwise import Value, Values
from isurus_core.streams.placed import (
    ACOUSTIC,
    NAV_SAT_FIX,
    NAV_SAT_FIX_TYPE,
    ON_GLOBE,
    PLACE_COLUMNS,
    SAME_ON_GLOBE,
    nav_sat_fix,
    on_globe,
)
from isurus_core.streams.reading import number
from isurus_core.streams.standard import Standard

if TYPE_CHECKING:
    from isurus_core.mission import Mission


class GnssSample(NamedTuple):
    time_s: float
    latitude_deg: float
    longitude_deg: float
    sigma_m: float = nan  # per axis; NaN if the receiver gives none


@dataclass(frozen=True)
class Gnss(Stream):
    latitude_deg: Floats = empty()
    longitude_deg: Floats = empty()
    sigma_m: Floats = empty()  # NaN if unknown


def _read(quantities: Values, _: Axes, mission: "Mission") -> tuple[Values, Value]:
    latitude, longitude, known = on_globe(quantities, mission)
    return {"latitude": latitude, "longitude": longitude, "sigma": number(quantities.get("sigma", nan))}, known


KIND = Kind(
    name="gnss",
    about="WGS 84, or UTM. `north_south` and `east_west` hold the letters N or S, and E or W",
    other_names=("gps",),
    role="navigation",
    topic=topics.GNSS,
    sensor="gnss",
    quantities=ON_GLOBE,
    enough=(("latitude", "longitude"), ("easting", "northing")),
    standards=[Standard(NAV_SAT_FIX_TYPE, NAV_SAT_FIX, nav_sat_fix, not_if=f"filtered|{ACOUSTIC}")],
    rivals=("fixes", "beacons"),
    imc_flag="VALID_POS",
    read=_read,
    unless_known=Fault.NO_FIX,
    sample=GnssSample,
    arrays=Gnss,
    columns=PLACE_COLUMNS | {"sigma_m": "sigma"},
    mounting=Mounting("gnss", "gnss|gps"),
    one_instrument=True,
    watched=(Watched(("latitude", "longitude"), 1e-4),),
    place="afloat",
    continuous=SAME_ON_GLOBE,
)
