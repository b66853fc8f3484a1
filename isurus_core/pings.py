"""From ranges as the instrument gives them to distances, or to the reason why each cannot be used."""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, TypeVar

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints, Strings
from isurus_core.log import Ranges, Stream, Usbl
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind, RangeSample, RangeVerdict, UsblSample
from isurus_core.streams.elementwise import Value, Values, where

MAX_RANGE_M = 15_000.0
USUAL_OF = 15  # an instrument's usual sigma is the median of so many of its last
_NOWHERE = (math.nan,) * 3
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
    """One row of `Pings`."""

    arrival_s: float
    time_s: float
    beacon_id: str
    beacon: int
    range_m: float
    sigma_m: float
    fault: str
    one_way: bool = False
    by_usbl: bool = False
    beacon_ned_m: tuple[float, float, float] = _NOWHERE

    def as_pings(self) -> Pings:
        return Pings(**{name: np.array([value]) for name, value in self._asdict().items()})

    def verdict(self, reason: str, residual_m: float = np.nan) -> RangeVerdict:
        return RangeVerdict(self.time_s, self.beacon_id, self.range_m, residual_m, reason in USED, reason)


AnyPings = TypeVar("AnyPings", Ping, Pings)
USED = ("ok", "acquired", "reflected")


def _with_usbl(ranges: Ranges, usbl: Usbl) -> Ranges:
    unknown = np.full((len(usbl), 3), np.nan)
    its = Ranges(
        usbl.time_s, usbl.beacon, np.full(len(usbl), RangeKind.RANGE.value), usbl.range_m, unknown[:, 0], unknown
    )
    return Ranges(*(np.concatenate([getattr(ranges, one.name), getattr(its, one.name)]) for one in fields(Ranges)))


def _distances(
    time_s: Value, kind: Value, value: Value, sigma: Value, turnaround_s: Value, fault: Value, mission: Mission
) -> Values:
    """Of one range or of many. `fault` is what is wrong with its beacon."""
    timed = kind == RangeKind.TWO_WAY_TIME
    one_way = kind == RangeKind.ONE_WAY_TIME
    given = kind == RangeKind.RANGE
    metres = where(timed, mission.sound_speed / 2, where(given, 1.0, mission.sound_speed))
    range_m = (value - timed * turnaround_s) * metres
    sigma_m = sigma * metres
    possible = (range_m > 0) & (range_m < MAX_RANGE_M) & (abs(time_s) < math.inf)
    fault = where(fault != "", fault, where(possible, "", "impossible_value"))
    fault = where(timed | given | one_way, fault, "unsupported_kind")
    return {
        "time_s": time_s,
        "arrival_s": time_s + where((timed | one_way) & (fault == ""), value, 0.0),
        "range_m": range_m,
        "sigma_m": where((sigma_m > 0) & (sigma_m < MAX_RANGE_M), sigma_m, 0.0),
        "fault": fault,
        "one_way": one_way,
    }


def _beacon_fault(beacon: Value, moves: Value, is_placed: Value) -> Value:
    return where(is_placed > moves, "moving_beacon", where(beacon < 0, "unknown_beacon", ""))


def pings_of(ranges: Ranges, mission: Mission, usbl: Usbl | None = None) -> Pings:
    """Those of a USBL come after the others."""
    others = len(ranges)
    ranges = _with_usbl(ranges, usbl) if usbl else ranges
    beacon = np.full(len(ranges), -1)
    for index, known in enumerate(mission.beacons):
        beacon[ranges.beacon == known.id] = index
    turnaround_s = np.array([*(one.turnaround for one in mission.beacons), 0.0])[beacon]
    moves = np.array([*(one.moving for one in mission.beacons), False])[beacon]
    fault = _beacon_fault(beacon, moves, np.isfinite(ranges.beacon_ned_m[:, 0]))
    with np.errstate(over="ignore"):
        columns = _distances(ranges.time_s, ranges.kind, ranges.value, ranges.sigma, turnaround_s, fault, mission)
    columns["fault"] = columns["fault"].astype("U20")
    by_usbl = np.arange(len(ranges)) >= others
    return Pings(**columns, beacon_id=ranges.beacon, beacon=beacon, by_usbl=by_usbl, beacon_ned_m=ranges.beacon_ned_m)


def ping_of(sample: RangeSample | UsblSample, mission: Mission) -> Ping:
    by_usbl = isinstance(sample, UsblSample)
    if isinstance(sample, UsblSample):
        sample = RangeSample(sample.time_s, sample.beacon, RangeKind.RANGE, sample.range_m)
    number, beacon = next((each for each in enumerate(mission.beacons) if each[1].id == sample.beacon), (-1, None))
    place_m = sample.beacon_ned_m or _NOWHERE
    fault = _beacon_fault(number, bool(beacon and beacon.moving), math.isfinite(place_m[0]))
    turnaround_s = beacon.turnaround if beacon else 0.0
    measured = float(sample.time_s), int(sample.kind), float(sample.value), float(sample.sigma)
    columns = _distances(*measured, turnaround_s, fault, mission)
    return Ping(**columns, beacon_id=sample.beacon, beacon=number, by_usbl=by_usbl, beacon_ned_m=place_m)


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


def for_paper(pings: AnyPings, mission: Mission) -> AnyPings:
    """The paper's method knows only fixed beacons that reply."""
    moves = np.array([*(beacon.moving for beacon in mission.beacons), False])[pings.beacon]
    fault = where(pings.one_way, "unsupported_kind", where(moves, "moving_beacon", pings.fault))
    return pings._replace(fault=fault) if isinstance(pings, Ping) else replace(pings, fault=fault)


def excess_sigma_m(sigma_m: Floats) -> Floats:
    """The usual noise is learnt from the ranges, so an instrument's own sigma counts only where it is above that."""
    if not sigma_m.any():
        return sigma_m
    padded_m = np.concatenate([np.full(USUAL_OF - 1, sigma_m[0]), sigma_m])
    usual_m = np.median(np.lib.stride_tricks.sliding_window_view(padded_m, USUAL_OF), axis=1)
    return np.sqrt(np.maximum(sigma_m**2 - usual_m**2, 0.0))
