"""From ranges as the instrument gives them to distances, or to the reason why each cannot be used."""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, TypeVar

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints, Strings
from isurus_core.log import Ranges, Stream, Usbl
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind, RangeSample, RangeVerdict

MAX_RANGE_M = 15_000.0
USUAL_OF = 15  # an instrument's usual sigma is the median of so many of its last
Distance = TypeVar("Distance", float, Floats)


@dataclass(frozen=True, kw_only=True)
class Pings(Stream):
    arrival_s: Floats
    beacon_id: Strings
    beacon: Ints  # its place in the mission
    range_m: Floats  # the mean of the two legs, at the mission's sound speed
    sigma_m: Floats  # the instrument's own figure, or 0
    fault: Strings  # empty if it can be used
    one_way: Bools
    by_usbl: Bools
    beacon_ned_m: Floats  # NaN unless the range says where its beacon was


class Ping(NamedTuple):
    arrival_s: float
    time_s: float
    beacon_id: str
    beacon: int
    range_m: float
    sigma_m: float
    fault: str

    def verdict(self, reason: str, residual_m: float = np.nan) -> RangeVerdict:
        return RangeVerdict(self.time_s, self.beacon_id, self.range_m, residual_m, reason in USED, reason)


USED = ("ok", "acquired", "reflected")
_FAULTS = np.array(["unsupported_kind", "moving_beacon", "unknown_beacon", "impossible_value", ""], "U20")


def _with_usbl(ranges: Ranges, usbl: Usbl) -> Ranges:
    unknown = np.full((len(usbl), 3), np.nan)
    its = Ranges(
        usbl.time_s, usbl.beacon, np.full(len(usbl), RangeKind.RANGE.value), usbl.range_m, unknown[:, 0], unknown
    )
    return Ranges(*(np.concatenate([getattr(ranges, one.name), getattr(its, one.name)]) for one in fields(Ranges)))


def pings_of(ranges: Ranges, mission: Mission, usbl: Usbl | None = None) -> Pings:
    """Those of a USBL come after the others."""
    others, ranges = len(ranges), _with_usbl(ranges, usbl) if usbl else ranges
    beacon, turnaround_s = np.full(len(ranges), -1), np.zeros(len(ranges))
    for index, known in enumerate(mission.beacons):
        its = ranges.beacon == known.id
        beacon[its], turnaround_s[its] = index, known.turnaround
    timed, given = ranges.kind == RangeKind.TWO_WAY_TIME.value, ranges.kind == RangeKind.RANGE.value
    metres = np.where(timed, mission.sound_speed / 2, np.where(given, 1.0, mission.sound_speed))
    with np.errstate(over="ignore"):
        range_m, sigma_m = (ranges.value - timed * turnaround_s) * metres, ranges.sigma * metres
    possible = (range_m > 0) & (range_m < MAX_RANGE_M) & np.isfinite(ranges.time_s)
    one_way, moves = (
        ranges.kind == RangeKind.ONE_WAY_TIME.value,
        np.array([*(one.moving for one in mission.beacons), False]),
    )
    undeclared = np.isfinite(ranges.beacon_ned_m[:, 0]) & ~moves[beacon]
    faults = np.array([~(timed | given | one_way), undeclared, beacon < 0, ~possible, np.ones(len(ranges), bool)])
    fault = _FAULTS[faults.argmax(axis=0)]
    return Pings(
        time_s=ranges.time_s,
        arrival_s=ranges.time_s + np.where(~given & (fault == ""), ranges.value, 0.0),
        beacon_id=ranges.beacon,
        beacon=beacon,
        range_m=range_m,
        sigma_m=np.where((sigma_m > 0) & (sigma_m < MAX_RANGE_M), sigma_m, 0.0),
        fault=fault,
        one_way=one_way,
        by_usbl=np.arange(len(ranges)) >= others,
        beacon_ned_m=ranges.beacon_ned_m,
    )


def same_ping_s(range_m: Distance, mission: Mission) -> Distance:
    """How far apart two reports of one ping may be stamped: one as it was sent, and one after its reply."""
    return 1.0 + 2 * range_m / mission.sound_speed


def each_once(pings: Pings, mission: Mission) -> Pings:
    """A range that a USBL reports too, with its bearing, gets a fault."""
    fault = pings.fault.copy()
    usable = fault == ""
    for beacon in np.unique(pings.beacon[pings.by_usbl & usable]):
        its = usable & (pings.beacon == beacon)
        usbl_s = np.sort(pings.time_s[its & pings.by_usbl])
        reach_s = same_ping_s(pings.range_m, mission)
        twice = np.searchsorted(usbl_s, pings.time_s + reach_s) > np.searchsorted(usbl_s, pings.time_s - reach_s)
        fault[its & twice & ~pings.by_usbl] = "same_ping"
    return replace(pings, fault=fault)


def for_paper(pings: Pings, mission: Mission) -> Pings:
    """The paper's method knows only fixed beacons that reply."""
    moves = np.array([*(beacon.moving for beacon in mission.beacons), False])[pings.beacon]
    return replace(pings, fault=np.select([pings.one_way, moves], _FAULTS[:2], pings.fault))


def pings_of_sample(sample: RangeSample, mission: Mission) -> Pings:
    columns = (sample.time_s, sample.beacon, int(sample.kind), sample.value, sample.sigma)
    return pings_of(Ranges(*(np.array([each]) for each in (*columns, sample.beacon_ned_m or (np.nan,) * 3))), mission)


def plain_ping(sample: RangeSample, mission: Mission) -> Ping | None:
    """A usable reply of a fixed beacon, as `pings_of` would give it, in a tenth of the time. None for any other."""
    timed = sample.kind == RangeKind.TWO_WAY_TIME
    if not (timed or sample.kind == RangeKind.RANGE) or sample.beacon_ned_m or not math.isfinite(sample.time_s):
        return None
    for index, beacon in enumerate(mission.beacons):
        if beacon.id == sample.beacon and not beacon.moving:
            metres, value = mission.sound_speed / 2 if timed else 1.0, float(sample.value)
            range_m, sigma_m = (value - timed * beacon.turnaround) * metres, float(sample.sigma) * metres
            if 0 < range_m < MAX_RANGE_M:
                time_s, sigma_m = float(sample.time_s), sigma_m if 0 < sigma_m < MAX_RANGE_M else 0.0
                return Ping(time_s + timed * value, time_s, beacon.id, index, range_m, sigma_m, "")
    return None


def only_ping(pings: Pings) -> Ping:
    return Ping._make(getattr(pings, name).item() for name in Ping._fields)


def excess_sigma_m(sigma_m: Floats) -> Floats:
    """The usual noise is learnt from the ranges, so an instrument's own sigma counts only where it is above that."""
    if not sigma_m.any():
        return sigma_m
    padded_m = np.concatenate([np.full(USUAL_OF - 1, sigma_m[0]), sigma_m])
    usual_m = np.median(np.lib.stride_tricks.sliding_window_view(padded_m, USUAL_OF), axis=1)
    return np.sqrt(np.maximum(sigma_m**2 - usual_m**2, 0.0))
