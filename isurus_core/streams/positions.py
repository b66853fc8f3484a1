"""Positions that the user vouches for."""

from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Kind,
    Stream,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, is_known, sqrt, where
from isurus_core.streams.placed import PLACE_COLUMNS
from isurus_core.streams.standard import Standard, xyz


class PositionSample(NamedTuple):
    """A position that the user vouches for."""

    time_s: float
    north_m: float
    east_m: float
    sigma_m: float


@dataclass(frozen=True)
class Positions(Stream):
    """Positions that the user vouches for."""

    north_m: Floats = empty()
    east_m: Floats = empty()
    sigma_m: Floats = empty()


def _read(quantities: Values, *_: object) -> tuple[Values, Value]:
    north_m, east_m, north_m2, east_m2 = (quantities[name] for name in ("north", "east", "north_m2", "east_m2"))
    sigma_m = sqrt(where(east_m2 > north_m2, east_m2, north_m2))
    return {"north": north_m, "east": east_m, "sigma": sigma_m}, is_known(north_m + east_m + sigma_m)


_POSE = xyz("pose.pose.position", "east", "north") | {"east_m2": "pose.covariance[0]", "north_m2": "pose.covariance[7]"}

KIND = Kind(
    name="positions",
    about="What was given to the service `nav/set_position`",
    role="navigation",
    topic=topics.KNOWN_POSITION,
    standards=[Standard(topics.KNOWN_POSITION.type, _POSE, by_type=False)],
    read=_read,
    sample=PositionSample,
    arrays=Positions,
    columns=PLACE_COLUMNS | {"sigma_m": "sigma"},
    by_user=True,
)
