"""What several streams' readers share. Each function takes the numbers of one message, or arrays of many."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from isurus_core.streams.declaration import Quantity, Reader
from isurus_core.streams.elementwise import Value, Values, each, is_known, only_if

if TYPE_CHECKING:
    from isurus_core.mission import Mission

BEACON = Quantity(usual_names="(beacon|transponder|responder|modem|src)_?(id|name)?|id|address", is_text=True)
ANGLES = {
    "heading_deg": Quantity("deg", "(true_|mag_|magnetic_|compass_)?(heading|hdg)|yaw|compass|psi"),
    "pitch_deg": Quantity("deg", "pitch|theta"),
    "roll_deg": Quantity("deg", "roll|phi"),
}


def number(value: Value) -> Value:
    return only_if(is_known(value), value)


def sigma_of(quantities: Values) -> Value:
    sigma = quantities.get("sigma", math.nan)
    return only_if((sigma > 0) & is_known(sigma), sigma)


def radians_of(quantities: Values, name: str) -> Value:
    return number(quantities.get(name, math.nan)) * (math.pi / 180)


def within_a_turn(angle_rad: Value) -> Value:
    # Twice, because a tiny negative angle rounds up to a whole turn.
    return angle_rad % math.tau % math.tau


def any_of(*names: str) -> Reader:
    """The reader of a stream whose columns are its quantities."""

    def read(quantities: Values, *_: object) -> tuple[Values, Value]:
        columns = {name: number(quantities.get(name, math.nan)) for name in names}
        known = False
        for value in columns.values():
            known = known | (value == value)
        return columns, known

    return read


def mission_id(recorded: str, known: Sequence[str]) -> str:
    """The mission's spelling of an id that differs from it only by letter case or Unicode form, as 07 and 7.0 do."""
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


def beacon_of(quantities: Values, mission: "Mission") -> Value:
    """A row that names none is that of the beacon after which its frame is named, or of the only one that it can be."""
    ids = [beacon.id for beacon in mission.beacons]
    likely = [beacon.id for beacon in mission.beacons if beacon.moving] or ids
    only = likely[0] if len(likely) == 1 else ""
    if "beacon" in quantities:
        return each(lambda name: mission_id(name[:100], ids) if name else only, quantities["beacon"])

    def by_frame(frame: str) -> str:
        names = (mission_id(name, ids) for name in (frame, *re.split("[/_]", frame[:100])))
        return next((name for name in names if name in likely), only)

    return each(by_frame, quantities.get("frame_id", ""))
