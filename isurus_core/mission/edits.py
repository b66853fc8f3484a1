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
    start: Instant | None = None  #: Without it, the window opens as the log begins.
    end: Instant | None = None  #: Without it, the window closes as the log ends.


class Stretch(Section):
    """Both ends are needed, since an open one would reach into every later dive that the mission serves."""

    start: Instant  #: When the stretch begins.
    end: Instant  #: When it ends.


def _stream(name: str) -> str:
    name = name.strip().lower()
    if MADE_OF.get(name, name) not in LOGGED:
        raise ValueError(f"{name} is none of {', '.join([*LOGGED, *MADE_OF])}")
    return MADE_OF.get(name, name)


class LeftOut(Stretch):
    stream: Annotated[str, AfterValidator(_stream)]  #: The stream's name. `soundings` stands for `altitude`.


class SameSpot(Section):
    times: tuple[Instant, ...]  #: The two times.
    sigma: float = Field(1.0, ge=0.001, le=1e5)  #: How nearly it is the same spot, on each axis.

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
    id: str  #: The beacon.
    after: Instant | None = None  #: Without it, they are left out from the log's beginning.
    until: Instant | None = None  #: Without it, they are left out to the log's end.


class MovedBeacon(Place):
    id: str  #: The beacon.
    after: Instant  #: When it moved.
    depth: float | None = Field(None, ge=-100, le=12000)  #: Its new depth, if that changed.
    sigma: Sigma | None = None  #: The uncertainty of its new place.


class KnownPosition(Place):
    time: Instant  #: When the vehicle was there.
    sigma: float = Field(5.0, gt=0, le=1e5)  #: The uncertainty of that position.

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not self.placed:
            raise ValueError("a known position needs north and east, or latitude and longitude")
        return self


class Clock(Section):
    """True time is logged + offset + drift_ppm * 1e-6 * (logged - at); `at` defaults to the first sample."""

    #: The true time is the logged one + `offset` + `drift_ppm` × 10⁻⁶ × (logged − `at`).
    offset: float = Field(0.0, ge=-1e10, le=1e10)
    drift_ppm: float = Field(0.0, ge=-1e5, le=1e5)  #: How fast that correction grows.
    at: Instant | None = None  #: When the offset holds. Without it, that is at the first sample.
    #: The seconds after which its times begin again, or 0 if they never do.
    wraps_every: float | None = Field(None, ge=0)


class Edits(Section):
    #: Only this part of the log is used. The sigma of the mission's `start` gains 2.5 m, in quadrature, for each second
    #: that is cut from the beginning.
    window: Window = Window()
    #: Beacons whose ranges and bearings are left out.
    dropped_beacons: tuple[DroppedBeacon, ...] = Field((), max_length=1000)
    #: Each is a new beacon from then on, such as `B2#2`. If it has no place, it is sought around the old one with a
    #: sigma of 50 m.
    moved_beacons: tuple[MovedBeacon, ...] = Field((), max_length=1000)
    #: Places at which the vehicle is known to have been.
    positions: tuple[KnownPosition, ...] = Field((), max_length=1000)
    #: Stretches of one stream that are left out, before any check sees them.
    left_out: tuple[LeftOut, ...] = Field((), max_length=1000)
    #: Stretches out of the water. The vehicle is taken to be carried, its samples are marked, and its acoustic data are
    #: left out.
    on_deck: tuple[Stretch, ...] = Field((), max_length=1000)
    #: The vehicle was at one place twice, such as a dock. The paper's method and the real-time track do not use this.
    same_spots: tuple[SameSpot, ...] = Field((), max_length=100)
    #: Corrections by the name of a stream, a topic or a table's file, or `all` for the whole log.
    clocks: dict[str, Clock] = {}  # noqa: RUF012
