"""Scenario keys for faults: what goes wrong in a dive without the mission saying so."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field, field_validator, model_validator
from typing_extensions import Self

from isurus_core.mission.control import Place
from isurus_core.mission.section import Section

MAX_FAULTS = 100
Bounds = tuple[float, float]
_SPAN = ("start", "duration")


@dataclass(frozen=True)
class Kind:
    """The keys that a kind of fault takes, and the bounds between which those left out are drawn."""

    unit: str = ""
    size: Bounds | None = None
    signed: bool = False
    beacons: Literal["none", "one", "two", "all", "one or all"] = "none"
    duration_s: Bounds | None = None  # else it lasts for the whole run
    period_s: Bounds | None = None
    keys: tuple[str, ...] = ()  # those that it takes besides
    needs: Literal["", "lbl", "gnss", "water"] = ""
    of_place: bool = False  # it moves a beacon, and so strikes only fixed ones
    at_random: bool = True  # whether it is among those drawn when `random_faults` names none
    platforms: tuple[str, ...] = ()  # the only ones that can have it
    sets_in: bool = False  # its start is drawn, though it has no drawn duration

    @property
    def takes(self) -> list[str]:
        drawn = {"beacons": self.beacons != "none", "size": self.size, "period": self.period_s}
        return [*(key for key, taken in drawn.items() if taken), *self.keys]


def _of_vehicle(
    unit: str = "",
    size: Bounds | None = None,
    signed: bool = False,
    duration_s: Bounds | None = None,
    platforms: tuple[str, ...] = (),
) -> Kind:
    return Kind(
        unit, size, signed, duration_s=duration_s, keys=_SPAN, at_random=False, platforms=platforms, sets_in=True
    )


# A failsafe must end the dive on each of these.
VEHICLE_KINDS = {
    "depth_frozen": _of_vehicle(),  #: The depth cell repeats its last reading.
    "port_blocked": _of_vehicle("s", (60, 600)),  #: The depth cell lags with this time constant, and keeps its noise.
    "depth_silent": _of_vehicle(duration_s=(90, 300)),  #: No depth comes.
    "heading_frozen": _of_vehicle(),  #: The heading repeats its last reading.
    "attitude_frozen": _of_vehicle(),  #: All three angles repeat their last reading.
    "attitude_silent": _of_vehicle(duration_s=(90, 300)),  #: No attitude comes.
    #: The dive fins stay at this angle.
    "dive_fin_jammed": _of_vehicle("deg", (2, 15), signed=True, platforms=("torpedo",)),
    #: The rudder stays at this angle.
    "rudder_jammed": _of_vehicle("deg", (1, 15), signed=True, platforms=("torpedo", "glider")),
    "held": _of_vehicle(),  #: The vehicle is held over one spot, and can still turn, dive and float up.
    "lifted": _of_vehicle(duration_s=(90, 300)),  #: It is hoisted to a deck at 0.5 m/s, and later set afloat again.
    #: The seabed rises at this slope to a shore, nine tenths of the way to the farthest waypoint.
    "beach": Kind("deg", (3, 15), at_random=False),
    "leak": _of_vehicle(),  #: The leak sensor is wet.
    "battery_drains": _of_vehicle("%/min", (8, 20)),  #: The battery loses this much more of its capacity.
}
# With those that it must ride out.
FOR_THE_AUTOPILOT = VEHICLE_KINDS | {
    "weather": Kind("hPa", (10, 35), signed=True, at_random=False),  #: The air presses this much harder than usual.
    #: Another battery with this charge reports on the same topic, and both give only whole per cent.
    "second_battery": Kind("%", (40, 90), at_random=False),
    "altimeter_blind": _of_vehicle(),  #: The altimeter gets no echo.
}
KINDS = {
    "noisy_dvl": Kind("m/s", (0.05, 0.3), keys=_SPAN),  #: The DVL has this much more white noise.
    "noisy_compass": Kind("deg", (2, 8), keys=_SPAN),  #: The heading has this much more white noise.
    #: The rpm has this much more white noise.
    "noisy_propeller": Kind("rpm", (50, 250), keys=_SPAN, platforms=("torpedo",)),
    "dvl_turned": Kind("deg", (3, 45), signed=True),  #: The DVL points to starboard of where its mount says.
    #: The water above `depth` is warmer, with a step 6 m thick. It needs temperature and salinity.
    "thermocline": Kind("degC", (5, 14), keys=("depth",), needs="water"),
    #: The ranges are stamped late, unless a driver stamps them.
    "clock_offset": Kind("s", (0.7, 4), signed=True, keys=_SPAN, needs="lbl"),
    "stamped_at_reply": Kind(needs="lbl"),  #: Each range bears the time of its reply, unless a driver stamps it.
    #: One beacon, or all, reply later than stated.
    "turnaround": Kind("s", (0.002, 0.012), signed=True, beacons="one or all", needs="lbl"),
    #: A beacon is deeper than stated.
    "beacon_depth": Kind("m", (5, 15), signed=True, beacons="one", needs="lbl", of_place=True),
    #: A beacon lies this far from its stated place.
    "beacon_misplaced": Kind("m", (3, 15), beacons="one", keys=("bearing_deg",), needs="lbl", of_place=True),
    "beacons_exchanged": Kind(beacons="two", needs="lbl", of_place=True),  #: Two beacons lie in each other's places.
    "depth_offset": Kind("m", (1, 4), signed=True, keys=_SPAN),  #: The depth cell reads too deep.
    "tide": Kind("m", (1.5, 4), signed=True, keys=_SPAN),  #: The sea rises steadily, and then stays.
    #: A beacon moves steadily, and then stays.
    "beacon_dragged": Kind(
        "m", (4, 20), beacons="one", duration_s=(30, 120), keys=(*_SPAN, "bearing_deg"), needs="lbl", of_place=True
    ),
    #: A beacon moves steadily over the whole dive.
    "beacon_drifts": Kind("m", (7, 30), beacons="one", keys=(*_SPAN, "bearing_deg"), needs="lbl", of_place=True),
    #: Every beacon circles its place at this radius, each out of step with the others.
    "beacon_swings": Kind(
        "m", (0.8, 3), beacons="all", period_s=(60, 400), keys=("bearing_deg",), needs="lbl", of_place=True
    ),
    #: A beacon is heard only by a reflection off the surface.
    "surface_path": Kind(beacons="one", duration_s=(300, 900), keys=(*_SPAN, "area"), needs="lbl"),
    #: A beacon is heard only by a reflection off the seabed.
    "seabed_path": Kind(beacons="one", duration_s=(300, 900), keys=(*_SPAN, "area"), needs="lbl"),
    #: A beacon's ranges read long.
    "false_ranges": Kind("m", (5, 25), signed=True, beacons="one", duration_s=(120, 400), keys=_SPAN, needs="lbl"),
    #: A boat carries the vehicle at this speed, before and after the dive. The first trip is a circle that ends at the
    #: launch, so the mission's `start` stays true.
    "deck": Kind("m/s", (1, 3), duration_s=(60, 400), keys=("duration",)),
    "tow": Kind("m/s", (0.7, 2), duration_s=(60, 400), keys=("duration",)),  #: The same, under tow.
    #: The crew reverses the propeller once in each period. The tachometer has no sign, and no failsafe acts.
    "astern": Kind("m/s", (0.5, 1), duration_s=(20, 60), period_s=(300, 700), keys=_SPAN, platforms=("torpedo",)),
    #: Only two beacons are laid, in line with the route's longest leg, so that a mirror track fits the ranges. The
    #: mission states their new places.
    "baseline": Kind(needs="lbl", of_place=True),
    "gnss_bias": Kind("m", (1.5, 5), keys=(*_SPAN, "bearing_deg"), needs="gnss"),  #: Every fix is displaced.
    #: The transducer is further forward than its mount says. A dive can hardly reveal it.
    "lever_arm": Kind("m", (0.3, 1.5), signed=True, needs="lbl", at_random=False),
    **FOR_THE_AUTOPILOT,
}
CARRIED = ("deck", "tow")
# Far past what is met at sea, so that a size in the wrong unit is refused.
_LARGEST = {"m/s": 10.0, "deg": 180.0, "rpm": 1e4, "degC": 25.0, "s": 600.0, "m": 1e4}
_LARGEST |= {"hPa": 100.0, "%": 100.0, "%/min": 100.0}
_LARGEST_TURNAROUND_S = 1.0


def _known(kind: str) -> str:
    spelt = "_".join(kind.lower().replace("-", " ").split())
    if spelt not in KINDS:
        raise ValueError(f"{kind} is no kind of fault; the kinds are {', '.join(KINDS)}")
    return spelt


class Area(Place):
    radius: float = Field(gt=0, le=1e7)  #: Of the circle.


class Fault(Section):
    """One fault. What its kind needs and is not given is drawn for each seed."""

    kind: str  #: One of the kinds below.
    beacons: tuple[str, ...] | None = Field(None, min_length=1)  #: The beacons that it strikes.
    size: float | None = None  #: In its kind's unit.
    start: float | None = Field(None, ge=0, le=1e6)  #: In seconds from the first tick.
    duration: float | None = Field(None, ge=1, le=1e6)  #: How long it lasts.
    period: float | None = Field(None, ge=1, le=1e6)  #: After which it repeats.
    bearing_deg: float | None = None  #: Its direction.
    depth: float | None = Field(None, ge=0, le=12000)  #: Of a thermocline. Without it, 6 to 20 m is drawn.
    area: Area | None = None  #: It acts only while the vehicle is here.

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, value: object) -> object:
        return {"kind": value} if isinstance(value, str) else value

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        return _known(kind)

    @field_validator("beacons", mode="before")
    @classmethod
    def _name_alone(cls, value: object) -> object:
        return [value] if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        kind = KINDS[self.kind]
        for key, value in self:
            if value is not None and key not in ("kind", *kind.takes):
                raise ValueError(f"{self.kind} takes no {key}; its keys are: {', '.join(kind.takes) or 'none'}")
        if self.size is not None:
            largest = _LARGEST_TURNAROUND_S if self.kind == "turnaround" else _LARGEST[kind.unit]
            least = -largest if kind.signed else 0.0
            if not least <= self.size <= largest:
                raise ValueError(f"the size of {self.kind} is in {kind.unit}, from {least:g} to {largest:g}")
        if self.kind == "beach" and self.size is not None and not 0 < self.size < 90:
            raise ValueError("the size of beach is its slope, between 0 and 90 deg")
        if self.beacons and len(set(self.beacons)) < len(self.beacons):
            raise ValueError(f"{self.kind} names a beacon twice")
        if self.beacons and kind.beacons == "two" and len(self.beacons) != 2:
            raise ValueError(f"{self.kind} needs two beacons")
        return self

    def acts(self, time_s: float) -> bool:
        """Whether that time lies in its span."""
        since_s = time_s - (self.start or 0.0)
        return since_s >= 0 and (self.duration is None or since_s < self.duration)

    def size_at(self, time_s: float) -> float:
        """Its size within its span, and 0 outside."""
        return (self.size or 0.0) * self.acts(time_s)

    def repeats_at(self, time_s: float) -> bool:
        """Whether that time lies in its span, or a whole number of periods later."""
        assert self.start is not None and self.period
        return time_s >= self.start and self.acts(self.start + (time_s - self.start) % self.period)

    def grown(self, time_s: float) -> float:
        """Its size if it grows steadily over its span, and then stays."""
        assert self.size is not None and self.duration
        return self.size * min(max((time_s - (self.start or 0.0)) / self.duration, 0.0), 1.0)

    def __str__(self) -> str:
        """As in `beacon_dragged B2 8 m from 900 s for 60 s`."""
        parts = [self.kind, *(self.beacons or ())]
        parts += [f"{self.size:.3g} {KINDS[self.kind].unit}"] if self.size is not None else []
        for words, value_s in (("from", self.start), ("for", self.duration), ("every", self.period)):
            parts += [f"{words} {value_s:.0f} s"] if value_s else []
        return " ".join(parts + ["in an area"] * bool(self.area))


class RandomFaults(Section):
    """Faults whose number and kinds are drawn for each seed."""

    #: The shares of the runs with no fault, one, two and so on.
    shares: tuple[float, ...] = Field((0.1, 0.65, 0.25), min_length=1, max_length=10)
    #: Without it, any that the scenario can have is drawn, but for `lever_arm` and the faults of the vehicle.
    kinds: tuple[str, ...] | None = Field(None, min_length=1, max_length=MAX_FAULTS)

    @field_validator("shares")
    @classmethod
    def _sum_to_one(cls, shares: tuple[float, ...]) -> tuple[float, ...]:
        if min(shares) < 0 or abs(sum(shares) - 1) > 0.02:
            raise ValueError("the shares of the runs with no fault, one, two and so on must be 0 or more and sum to 1")
        return shares

    @field_validator("kinds")
    @classmethod
    def _are_known(cls, kinds: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return kinds and tuple(map(_known, kinds))
