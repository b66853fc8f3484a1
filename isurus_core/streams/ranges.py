"""Ranges and travel times to beacons."""

import math
from dataclasses import dataclass
from enum import IntEnum
from math import nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints, Strings
from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import (
    Kind,
    Mounting,
    Quantity,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, each, is_known, only_if, where
from isurus_core.streams.reading import (
    BEACON,
    mission_id,
    number,
    sigma_of,
)
from isurus_core.streams.standard import Standard, same, xyz

if TYPE_CHECKING:
    from isurus_core.mission import Mission

_LONGEST_FLIGHT_S = 60.0
_BEACON_PLACE = ("north", "east", "down")


class RangeKind(IntEnum):
    """What the value of a range is. The numbers are those of `LblRange.msg`."""

    TWO_WAY_TIME = 0  # s, turnaround included
    ONE_WAY_TIME = 1  # s, between synchronised clocks
    RANGE = 2  # m, slant, computed with the mission's sound speed


class RangeSample(NamedTuple):
    time_s: float  # of the ping
    beacon: str
    kind: RangeKind
    value: float
    sigma: float = nan  # in the value's unit; NaN if the instrument gives none
    beacon_ned_m: tuple[float, float, float] | None = None  # where a moving beacon was


@dataclass(frozen=True)
class Ranges(Stream):
    beacon: Strings = empty(dtype=np.str_)
    kind: Ints = empty(dtype=np.int64)  # RangeKind
    value: Floats = empty()  # as recorded, NaN or not: the estimators give every row a verdict
    sigma: Floats = empty()  # NaN if unknown
    beacon_ned_m: Floats = empty(3)  # NaN unless the range says where its beacon was


VALUES = {"range": RangeKind.RANGE, "one_way_time": RangeKind.ONE_WAY_TIME, "travel_time": RangeKind.TWO_WAY_TIME}


def flight_s(kind: Value, value: Value) -> Value:
    """How long before its arrival a range was pinged, as far as the range itself tells."""
    return where((kind != RangeKind.RANGE) & (value > 0) & (value < _LONGEST_FLIGHT_S), value, 0.0)


def _read(quantities: Values, _: Axes, mission: "Mission") -> tuple[Values, Value]:
    kind = quantities.get("kind", RangeKind.RANGE)
    value = number(quantities.get("value", nan))
    for name, its_kind in VALUES.items():
        if name in quantities:
            given = is_known(quantities[name]) | (value != value)
            kind = where(given, its_kind, kind)
            value = where(given, number(quantities[name]), value)
    placed = quantities.get("has_beacon_position", 0) > 0
    ids = [beacon.id for beacon in mission.beacons]
    columns = {
        "beacon": each(lambda name: mission_id(name[:100], ids), quantities["beacon"]),
        "kind": kind,
        "value": value,
        "sigma": sigma_of(quantities),
        "north": only_if(placed, quantities.get("north")),
        "east": only_if(placed, quantities.get("east")),
        "down": -only_if(placed, quantities.get("up")),
    }
    return columns, is_known(value)


def _sample(time_s: float, reading: Values) -> RangeSample:
    # An unknown kind passes as its number, so that the navigator can reject it with a reason.
    kind = RangeKind(int(reading["kind"])) if 0 <= reading["kind"] < len(RangeKind) else int(reading["kind"])
    place_m = None if math.isnan(reading["north"]) else (reading["north"], reading["east"], reading["down"])
    return RangeSample(time_s, reading["beacon"], kind, reading["value"], reading["sigma"], place_m)  # type: ignore[arg-type]


_OURS = same("beacon", "kind", "value", "sigma", "has_beacon_position") | xyz("beacon_position", "east", "north", "up")

KIND = Kind(
    name="ranges",
    about="`time` is when the ping was sent: by the vehicle, or for a `one_way_time` by the beacon. `travel_time` is "
    "two-way, and includes the turnaround. `range` is slant, as computed with the mission's `sound_speed`. "
    "`sigma` is in the value's unit",
    other_names=("lbl",),
    role="navigation",
    topic=topics.LBL,
    sensor="lbl",
    quantities={
        "beacon": BEACON,
        "travel_time": Quantity("s", "travel_?time|twtt|twt|rtt|round_trip(_time)?"),
        "one_way_time": Quantity("s", "one_way(_time)?|owtt"),
        "range": Quantity("m", "(slant_?)?range|distance"),
        "sigma": Quantity(),
    },
    enough=(("beacon", "travel_time"), ("beacon", "one_way_time"), ("beacon", "range")),
    standards=[Standard(topics.LBL.type, _OURS)],
    read=_read,
    keeps_blanks=True,  # the estimators give every range a verdict
    lasting=("kind", "sigma", *_BEACON_PLACE),
    sample=RangeSample,
    arrays=Ranges,
    columns={"beacon_ned_m": _BEACON_PLACE},
    make_sample=_sample,
    mounting=Mounting("lbl", "lbl|modem|transducer|acoustic|hydrophone", unnamed_if="unknown"),
    shared_by="beacon",
    pinged=True,
    times_a_flight=True,
    least_gap_s=90.0,
    watched=(Watched(("value",), 0.0, reversing=0.15),),  # so sparse that the track bends them too
    continuous={"value": 0.0},
)
