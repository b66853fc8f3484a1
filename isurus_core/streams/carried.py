"""What a vehicle's own files hold besides the declared streams. It is carried in `Log.payload`, and moves no track."""

from dataclasses import dataclass, replace

from typing_extensions import Self

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.streams.declaration import Stream, empty

OWN_TRACK = "own_track"
OWN_CURRENT = "own_current"


@dataclass(frozen=True)
class OwnTrack(Stream):
    """Where the vehicle reckoned itself to be at the time. It leaps to the fix at each surfacing."""

    latitude_deg: Floats = empty()
    longitude_deg: Floats = empty()


@dataclass(frozen=True)
class OwnCurrent(Stream):
    """The vehicle's own depth-averaged current, toward true north and east. A row is of the last dive before it."""

    north_mps: Floats = empty()
    east_mps: Floats = empty()


@dataclass(frozen=True)
class Channel(Stream):
    """One further science sensor's readings, as the file gives them."""

    values: Floats = empty()
    unit: str = ""  # as the file spells it

    def take(self, rows: Bools | Ints | slice) -> Self:
        return replace(self, time_s=self.time_s[rows], values=self.values[rows])
