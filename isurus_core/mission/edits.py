"""The mission's `edits`: what only the user knows of a dive."""

import re
from datetime import datetime, timezone
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from typing_extensions import Self

from isurus_core.compat import from_iso_8601
from isurus_core.mission.section import Latitude, Longitude, Metres, Section, Sigma, is_one_place
from isurus_core.streams import LOGGED

MADE_OF = {"soundings": "altitude"}  # samples that a result names otherwise than their stream


def _seconds(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[\d:.,]*:[\d:.,]*\s*[A-Za-z]*|.*[T ]\d\d(:\d\d)?[.,]\d.*", value):
        raise ValueError(
            f"write {value} as seconds from the log's start, such as 632, "
            "or with its date, its seconds and its zone, such as 2026-05-28T10:32:00+01:00"
        )
    if isinstance(value, str) and "-" in value[4:5]:
        try:
            value = from_iso_8601(value)
        except ValueError:
            raise ValueError(f"{value} is neither seconds nor an ISO 8601 time such as 2026-05-28T20:30:00Z") from None
    return value.replace(tzinfo=value.tzinfo or timezone.utc).timestamp() if isinstance(value, datetime) else value


Instant = Annotated[float, BeforeValidator(_seconds)]


class Window(Section):
    start: Instant | None = None
    end: Instant | None = None


class Stretch(Section):
    """Both ends are needed, since an open one would reach into every later dive that the mission serves."""

    start: Instant
    end: Instant


def _stream(name: str) -> str:
    name = name.strip().lower()
    if MADE_OF.get(name, name) not in LOGGED:
        raise ValueError(f"{name} is none of {', '.join([*LOGGED, *MADE_OF])}")
    return MADE_OF.get(name, name)


class LeftOut(Stretch):
    stream: Annotated[str, AfterValidator(_stream)]


class SameSpot(Section):
    times: tuple[Instant, ...]
    sigma: float = Field(1.0, ge=0.001, le=1e5)

    @model_validator(mode="after")
    def _two(self) -> Self:
        if len(self.times) != 2:
            raise ValueError("give two times, as in times: [120, 3400]")
        return self


class Place(Section):
    north: Metres | None = None
    east: Metres | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None

    @property
    def placed(self) -> bool:
        return self.north is not None or self.latitude is not None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        given = self.north, self.east, self.latitude, self.longitude
        if set(given) != {None} and not is_one_place(*given):
            raise ValueError("give either north and east, or latitude and longitude")
        return self


class DroppedBeacon(Section):
    id: str
    after: Instant | None = None
    until: Instant | None = None


class MovedBeacon(Place):
    id: str
    after: Instant
    depth: float | None = Field(None, ge=-100, le=12000)
    sigma: Sigma | None = None


class KnownPosition(Place):
    time: Instant
    sigma: float = Field(5.0, gt=0, le=1e5)

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not self.placed:
            raise ValueError("a known position needs north and east, or latitude and longitude")
        return self


class Clock(Section):
    """True time is logged + offset + drift_ppm * 1e-6 * (logged - at); `at` defaults to the first sample."""

    offset: float = Field(0.0, ge=-1e10, le=1e10)
    drift_ppm: float = Field(0.0, ge=-1e5, le=1e5)
    at: Instant | None = None
    wraps_every: float | None = Field(None, ge=0)  # s after which its times begin again, or 0 if they never do


class Edits(Section):
    window: Window = Window()
    dropped_beacons: tuple[DroppedBeacon, ...] = Field((), max_length=1000)
    moved_beacons: tuple[MovedBeacon, ...] = Field((), max_length=1000)
    positions: tuple[KnownPosition, ...] = Field((), max_length=1000)
    left_out: tuple[LeftOut, ...] = Field((), max_length=1000)
    on_deck: tuple[Stretch, ...] = Field((), max_length=1000)
    same_spots: tuple[SameSpot, ...] = Field((), max_length=100)
    clocks: dict[str, Clock] = {}  # noqa: RUF012 (by stream, topic or table; "all" is the whole log's)
