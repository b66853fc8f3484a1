"""The base of every part of a mission or scenario file."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
Sigma = Annotated[float, Field(ge=0, le=1e5)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def is_one_place(north: float | None, east: float | None, latitude: float | None, longitude: float | None) -> bool:
    """Whether exactly one of the two pairs is given, and whole."""
    return (north is None) == (east is None) != (latitude is None) == (longitude is None)
