"""A dive as arrays: what every reader makes, and all that an estimator sees besides the mission.

Units and frames are those of `samples`. Within a stream the times rise strictly (rows of different beacons or sources
may share a time), and values are finite unless a field says otherwise. A stream that was not recorded is empty.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from typing_extensions import Self

from isurus_core.arrays import Bools, Floats, Ints, Strings
from isurus_core.findings import Finding

COVERING_SIGMAS = 1.8  # an error of so many sigmas lies just inside the 95 % interval


def _empty(*shape: int, dtype: type = np.float64) -> Any:
    return field(default_factory=lambda: np.empty((0, *shape), dtype))


@dataclass(frozen=True)
class Stream:
    """Arrays of one length, a row for each instant."""

    time_s: Floats = _empty()

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: Bools | Ints | slice) -> Self:
        return replace(self, **{column.name: getattr(self, column.name)[rows] for column in fields(self)})


@dataclass(frozen=True)
class Attitude(Stream):
    heading_rad: Floats = _empty()  # as the instrument reads it
    pitch_rad: Floats = _empty()
    roll_rad: Floats = _empty()


@dataclass(frozen=True)
class Propeller(Stream):
    rpm: Floats = _empty()


@dataclass(frozen=True)
class Velocity(Stream):
    body_mps: Floats = _empty(3)  # NaN without lock


@dataclass(frozen=True)
class Depth(Stream):
    depth_m: Floats = _empty()


@dataclass(frozen=True)
class Ranges(Stream):
    beacon: Strings = _empty(dtype=np.str_)
    kind: Ints = _empty(dtype=np.int64)  # RangeKind
    value: Floats = _empty()  # as recorded, NaN or not: the estimators give every row a verdict
    sigma: Floats = _empty()  # NaN if unknown
    beacon_ned_m: Floats = _empty(3)  # NaN unless the range says where its beacon was


@dataclass(frozen=True)
class Gnss(Stream):
    latitude_deg: Floats = _empty()
    longitude_deg: Floats = _empty()
    sigma_m: Floats = _empty()  # NaN if unknown


@dataclass(frozen=True)
class Positions(Stream):
    """Positions that the user vouches for."""

    north_m: Floats = _empty()
    east_m: Floats = _empty()
    sigma_m: Floats = _empty()


@dataclass(frozen=True)
class Places(Stream):
    """Each row has either a latitude and a longitude, or a north and an east. The other pair is NaN."""

    latitude_deg: Floats = _empty()
    longitude_deg: Floats = _empty()
    north_m: Floats = _empty()
    east_m: Floats = _empty()


@dataclass(frozen=True)
class Fixes(Places):
    """Positions of the vehicle that hold at any depth, as the software of a USBL or an SBL gives them."""

    cov_m2: Floats = _empty(3)  # north, north with east, and east; NaN if unknown
    source: Strings = _empty(dtype=np.str_)


@dataclass(frozen=True)
class BeaconTracks(Places):
    """Where the antenna of each moving beacon was, and how its craft lay. All but the place is NaN if unknown."""

    beacon: Strings = _empty(dtype=np.str_)
    depth_m: Floats = _empty()  # of the transducer, in place of the mission's
    sigma_m: Floats = _empty()
    heading_rad: Floats = _empty()  # true
    pitch_rad: Floats = _empty()
    roll_rad: Floats = _empty()


@dataclass(frozen=True)
class Usbl(Stream):
    """The columns of `UsblSample`, as recorded, NaN or not."""

    beacon: Strings = _empty(dtype=np.str_)
    range_m: Floats = _empty()
    bearing_rad: Floats = _empty()
    elevation_rad: Floats = _empty()


@dataclass(frozen=True)
class Thrust(Stream):
    forward: Floats = _empty()
    starboard: Floats = _empty()


@dataclass(frozen=True)
class DepthDoubt:
    """What had to be assumed to make depths of a pressure."""

    zero_sigma_m: float = 0.0
    scale_sigma: float = 0.0  # as a share of the depth
    other_zero_m: float = 0.0  # to add to every depth if gauge and absolute pressure were mistaken for each other
    other_is_likely: bool = False
    assumed_pascals_per_m: float | None = None  # if nothing gave the water's density

    def sigma_m(self, depth_m: Floats) -> Floats:
        other_m = self.other_is_likely * self.other_zero_m / COVERING_SIGMAS
        return np.sqrt(self.zero_sigma_m**2 + other_m**2 + (self.scale_sigma * depth_m) ** 2)


@dataclass(frozen=True)
class Log:
    start_s: float  # the log's own clock where time_s is 0
    attitude: Attitude = field(default_factory=Attitude)
    propeller: Propeller = field(default_factory=Propeller)
    velocity: Velocity = field(default_factory=Velocity)
    depth: Depth = field(default_factory=Depth)
    ranges: Ranges = field(default_factory=Ranges)
    gnss: Gnss = field(default_factory=Gnss)
    positions: Positions = field(default_factory=Positions)
    payload: Mapping[str, Stream] = field(default_factory=dict)  # science data by name; it never moves the track
    findings: tuple[Finding, ...] = ()
    out_of_water_s: Floats = _empty(2)  # the start and end of each span ashore or on deck, in order
    dropped: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # samples left out, by stream and reason
    fixes: Fixes = field(default_factory=Fixes)
    beacons: BeaconTracks = field(default_factory=BeaconTracks)
    usbl: Usbl = field(default_factory=Usbl)
    thrust: Thrust = field(default_factory=Thrust)
    depth_doubt: DepthDoubt = DepthDoubt()

    @property
    def under_water_s(self) -> Floats:
        """The first and the last time that the vehicle was under water, or nothing if it never was."""
        depth = self.depth
        under_s = depth.time_s[depth.depth_m > max(depth.depth_m.min(initial=np.inf), 0.0) + 1.0]
        return np.r_[under_s[:1], under_s[-1:]]


def is_within(time_s: Floats, spans_s: Floats) -> Bools:
    """Whether each time lies in one of the spans, which are in order and include their ends."""
    return np.searchsorted(spans_s[:, 0], time_s, "right") > np.searchsorted(spans_s[:, 1], time_s)
