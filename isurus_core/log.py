"""A dive as arrays: what every reader makes, and all that an estimator sees besides the mission.

Units and frames are those of `samples`. Within a stream the times rise strictly (rows of different beacons or sources
may share a time), and values are finite unless a field says otherwise. A stream that was not recorded is empty.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import Self

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.streams import STREAMS
from isurus_core.streams.attitude import Attitude as Attitude
from isurus_core.streams.beacons import BeaconTracks as BeaconTracks
from isurus_core.streams.declaration import Stream as Stream
from isurus_core.streams.declaration import empty
from isurus_core.streams.depth import Depth as Depth
from isurus_core.streams.fixes import Fixes as Fixes
from isurus_core.streams.gnss import Gnss as Gnss
from isurus_core.streams.placed import Places as Places
from isurus_core.streams.positions import Positions as Positions
from isurus_core.streams.propeller import Propeller as Propeller
from isurus_core.streams.ranges import Ranges as Ranges
from isurus_core.streams.thrust import Thrust as Thrust
from isurus_core.streams.usbl import Usbl as Usbl
from isurus_core.streams.velocity import Velocity as Velocity

if TYPE_CHECKING:
    from isurus_core.chart import Chart
    from isurus_core.evidence import Belief

COVERING_SIGMAS = 1.8  # an error of so many sigmas lies just inside the 95 % interval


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
    out_of_water_s: Floats = empty(2)  # the start and end of each span ashore or on deck, in order
    dropped: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # samples left out, by stream and reason
    fixes: Fixes = field(default_factory=Fixes)
    beacons: BeaconTracks = field(default_factory=BeaconTracks)
    usbl: Usbl = field(default_factory=Usbl)
    thrust: Thrust = field(default_factory=Thrust)
    depth_doubt: DepthDoubt = DepthDoubt()
    others: Mapping[str, Stream] = field(default_factory=dict)  # the navigation's streams that have no field here
    same_spots: Floats = empty(3)  # two times at which the vehicle was at one spot, and the sigma of that in m
    chart: "Chart | None" = None  # of the seabed, against which the altimeter gives the position
    from_other_dives: "Belief | None" = None  # of the terms that this one shares with them

    @classmethod
    def of(cls, start_s: float, streams: Mapping[str, Stream]) -> Self:
        """Each stream goes where its declaration puts it."""
        navigation: dict[str, Any] = {
            name: streams[name] for name, kind in STREAMS.items() if kind.navigates and name in streams
        }
        payload = {name: stream for name, stream in streams.items() if name not in navigation and len(stream)}
        others = {name: navigation.pop(name) for name in navigation.keys() - {each.name for each in fields(cls)}}
        return cls(start_s, **navigation, payload=payload, others=others)

    def stream(self, name: str) -> Any:
        """By its name, and empty if the log lacks it."""
        for held in vars(self), self.others, self.payload:
            if name in held:
                return held[name]
        return (STREAMS[name].arrays or Stream)()

    @property
    def under_water_s(self) -> Floats:
        """The first and the last time that the vehicle was under water, or nothing if it never was."""
        depth = self.depth
        under_s = depth.time_s[depth.depth_m > max(depth.depth_m.min(initial=np.inf), 0.0) + 1.0]
        return np.r_[under_s[:1], under_s[-1:]]


def is_within(time_s: Floats, spans_s: Floats) -> Bools:
    """Whether each time lies in one of the spans, which are in order and include their ends."""
    return np.searchsorted(spans_s[:, 0], time_s, "right") > np.searchsorted(spans_s[:, 1], time_s)
