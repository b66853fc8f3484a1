"""The base of every part of a mission or scenario file."""

import re
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from isurus_core.streams.places import parse_angle


def _degrees(sides: str, given: Any) -> Any:
    """As a chart or a receiver prints it: 8.79 W, or 40°38.389'N."""
    if not isinstance(given, str) or re.fullmatch(r"[-+\d.,eE]*\d", given):
        return given
    letters = set(re.findall(r"(?<![A-Z])[NSEW](?![A-Z])", given.upper()))
    degrees = parse_angle(given)
    if degrees is None or letters - set(sides) or (letters and given.lstrip().startswith(("-", "+"))):
        raise ValueError(
            f"write {given} as degrees, such as -8.79, or with {sides[0]} or {sides[1]}, such as 8.79 {sides[1]}"
        )
    return degrees


Latitude = Annotated[float, BeforeValidator(partial(_degrees, "NS")), Field(ge=-90, le=90)]
Longitude = Annotated[float, BeforeValidator(partial(_degrees, "EW")), Field(ge=-180, le=360)]
Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
Sigma = Annotated[float, Field(ge=0, le=1e5)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


def is_one_place(north: float | None, east: float | None, latitude: float | None, longitude: float | None) -> bool:
    """Whether exactly one of the two pairs is given, and whole."""
    return (north is None) == (east is None) != (latitude is None) == (longitude is None)
