"""A topic as a node hears it, one message at a time, through the same map and adapter as a bag."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.mission import Mission
from isurus_core.payload import AltitudeSample, CtdSample, HeadroomSample
from isurus_core.readers import fields, places, pressure, readings, remote, spikes
from isurus_core.readers.adapter import ONE_INSTRUMENT, TAKES_OVER_AFTER_S, Adapter
from isurus_core.readers.bags.decode import Layout
from isurus_core.readers.bags.decode_one import MessageDecoder
from isurus_core.readers.bags.definitions import Types
from isurus_core.readers.choosing import given_for
from isurus_core.readers.elementwise import Values
from isurus_core.readers.frozen import WATCHED, FrozenWatch
from isurus_core.readers.gravity import check_gravity
from isurus_core.readers.mounts import Placement
from isurus_core.readers.streams import KINDS, as_arrays
from isurus_core.readers.topic_map import TopicMap, wanted_paths
from isurus_core.readers.transforms import FrameTree
from isurus_core.samples import (
    AttitudeSample,
    BeaconSample,
    DepthSample,
    FixSample,
    GnssSample,
    PropellerSample,
    RangeKind,
    RangeSample,
    ThrustSample,
    UsblSample,
    VelocitySample,
)
from isurus_core.vehicle import BatterySample, LeakSample

# A sample, and why it is of no use, or "". One that is of no use holds NaN, or is None if it is not the instrument's.
Heard = tuple[Any, str]
_MAX_BEACONS = 100  # whose ranges are watched for a frozen value
_GRAVITY_EVERY_S = 30.0
_BEACON_COLUMNS = (
    "beacon",
    "latitude",
    "longitude",
    "north",
    "east",
    "depth",
    "sigma",
    "heading_rad",
    "pitch_rad",
    "roll_rad",
)
_NOT_BELIEVED = ("frozen", "spike", "impossible_value", "held", "exchanged", "far_from_origin")


def _range(time_s: float, r: Values) -> RangeSample:
    # An unknown kind passes as its number, so that the navigator can reject it with a reason.
    kind = RangeKind(int(r["kind"])) if 0 <= r["kind"] < len(RangeKind) else int(r["kind"])
    place_m = (r["north"], r["east"], r["down"]) if r["north"] == r["north"] else None
    return RangeSample(time_s, r["beacon"], kind, r["value"], r["sigma"], place_m)  # type: ignore[arg-type]


_SAMPLES: dict[str, Callable[[float, Values], Any]] = {
    "attitude": lambda t, r: AttitudeSample(t, r["heading_rad"], r["pitch_rad"], r["roll_rad"]),
    "propeller": lambda t, r: PropellerSample(t, r["rpm"]),
    "velocity": lambda t, r: VelocitySample(t, r["forward"], r["starboard"], r["down"]),
    "depth": lambda t, r: DepthSample(t, r["depth"]),
    "ranges": _range,
    "gnss": lambda t, r: GnssSample(t, r["latitude"], r["longitude"], r["sigma"]),
    "fixes": lambda t, r: FixSample(
        t,
        r["latitude"],
        r["longitude"],
        r["north"],
        r["east"],
        (r["north_m2"], r["cross_m2"], r["east_m2"]),
        r["source"],
    ),
    "beacons": lambda t, r: BeaconSample(t, *(r[name] for name in _BEACON_COLUMNS)),
    "usbl": lambda t, r: UsblSample(t, r["beacon"], r["range"], r["bearing_rad"], r["elevation_rad"]),
    "thrust": lambda t, r: ThrustSample(t, r["forward"], r["starboard"]),
    "ctd": lambda t, r: CtdSample(t, r["temperature"], r["conductivity"], r["pressure"]),
    "altitude": lambda t, r: AltitudeSample(t, r["altitude"]),
    "headroom": lambda t, r: HeadroomSample(t, r["headroom"]),
    "battery": lambda t, r: BatterySample(
        t, r["voltage"], r["current"], r["charge"], r["capacity"], r["percentage"], r["location"]
    ),
    "leak": lambda t, r: LeakSample(t, abs(r["leak"]) > 0),
}


class LiveInput:
    """One stream from one topic of one type. Raises InputError, with the map that would do, if it cannot give it."""

    def __init__(
        self, stream: str, topic: str, message_type: str, types: Types, mission: Mission, tree: FrameTree
    ) -> None:
        given = given_for(mission.inputs, stream)
        KINDS[stream].check(stream, given)
        layout = Layout(types, message_type, wanted_paths(stream, topic, message_type, given), certain=True)
        self.stream, self.topic, self._mission = stream, topic, mission
        self._decode, self._map = MessageDecoder(layout), TopicMap(stream, topic, layout, given)
        self.adapter = Adapter(stream, topic, given, self._map.standard, mission, tree)
        self.fault = ""  # why the last message could not be read
        self._make, self._axes_given = _SAMPLES[stream], bool(given.frame)
        self.frame: str | None = None  # of the instrument in use
        self._frame_heard_s = self._gravity_s = self._last_s = self._last_stamp_s = -math.inf
        self._cell = pressure.LiveCell(pressure.has_unit(given), mission, topic)
        self._spikes = spikes.SpikeWatch(spikes.limits(stream, mission))
        self._held = remote.HeldWatch(stream) if stream in remote.HELD else None
        self._frozen: dict[str, list[FrozenWatch]] = {}
        self._remarks: list[Finding] = []

    @property
    def placement(self) -> Placement | None:
        placed = self.adapter.placed(self.frame) if self.frame is not None else None
        return placed[1] if placed else None

    @property
    def findings(self) -> list[Finding]:
        placement, law = self.placement, self._cell.law
        return [*self._remarks, *(placement.findings if placement else ()), *(law.findings if law else ())]

    def hear(self, data: bytes, now_s: float, epoch_ns: int) -> list[Heard]:
        """`now_s` and the samples' times count from `epoch_ns`. A message without a stamp has the time of arrival."""
        values = self._decode(data)
        if values is None:
            return [(None, "damaged")]
        try:
            stamp_s = self._map.time_s(values, epoch_ns)
            rows = self._spread(values) if self._map.is_wide else (self._map.quantities(values),)
            if stamp_s is not None and not abs(stamp_s + epoch_ns / 1e9) > 1e-5:
                stamp_s = None
            heard = [self._one(quantities, stamp_s, now_s) for quantities in rows]
        except InputError as error:
            self.fault = str(error)
            return [(None, "unreadable")]
        self.fault = ""
        return heard

    def _spread(self, values: Values) -> list[Values]:
        """The ranges that came several to a message."""
        columns = {path: np.array([value], object if _is_text(value) else float) for path, value in values.items()}
        with np.errstate(invalid="ignore", over="ignore"):
            raw = as_arrays(self._map.quantities(columns | {"": np.ones(1, bool)}), 1)
            raw = fields.one_to_a_row(raw, self.stream, self.topic)
        return [dict(zip(raw, row, strict=True)) for row in zip(*(each.tolist() for each in raw.values()), strict=True)]

    def _one(self, quantities: Values, stamp_s: float | None, now_s: float) -> Heard:
        frame = quantities["frame_id"]
        if not quantities.get("selected", True):
            return None, "not_selected"
        if frame != self.frame and (why := self._passes_over(quantities, frame, now_s)):
            return None, why
        if frame == self.frame:
            self._frame_heard_s = now_s
        reading = self.adapter.read(quantities, frame)
        fault = readings.FAULTS[reading["fault"]]
        if self.stream == "depth" and "pressure" in reading:
            depth_m = math.nan if fault else self._cell.depth_m(reading["pressure"])
            reading["depth"] = math.nan if depth_m is None else depth_m
            fault = fault or ("unit_unknown" if depth_m is None else "impossible_value" * (depth_m != depth_m))
        elif self.stream == "gnss" and not fault:
            fault = self._in_degrees(reading)
        elif self.stream in ("fixes", "beacons") and not fault:
            fault = self._near_origin(reading)
        elif "az" in quantities and not (fault or self._axes_given) and now_s > self._gravity_s:
            self._gravity_s, placed = now_s + _GRAVITY_EVERY_S, self.adapter.placed(frame)
            if placed and "heading_deg" not in quantities:
                self._remarks = check_gravity(quantities, reading, placed[0], self.topic)
        time_s = stamp_s if stamp_s is not None else now_s - (readings.flight_s(reading) if "kind" in reading else 0.0)
        if (fault := fault or self._screen(reading, time_s, now_s)) in _NOT_BELIEVED:
            reading = {name: value if name in readings.NAMES else math.nan for name, value in reading.items()}
        return self._make(time_s, reading), fault

    def _passes_over(self, quantities: Values, frame: str, now_s: float) -> str:
        """Why a message in another frame than the one in use is left out, or ""."""
        adapter = self.adapter
        if why := adapter.refusal(frame):
            return why
        if self.frame is None or adapter.preference(frame) < adapter.preference(self.frame):
            self.frame = frame
        elif self.stream in ONE_INSTRUMENT:
            if now_s - self._frame_heard_s <= TAKES_OVER_AFTER_S:
                return "other_frame"
            if adapter.placed(frame) is None:
                adapter.place(quantities, frame)
            if not adapter.may_stand_in(frame, self.frame):
                return "other_frame"
        return ""

    def _in_degrees(self, reading: Values) -> str:
        if spelt := places.spelling(reading["latitude"], reading["longitude"], self._mission.origin):
            reading["latitude"], reading["longitude"] = spelt[1](reading["latitude"], reading["longitude"])
            self._remarks = [places.spelt_finding(self.topic, spelt[0], self.stream)]
        reading["latitude"], reading["longitude"] = float(reading["latitude"]), float(reading["longitude"])
        return "" if places.is_on_earth(reading["latitude"], reading["longitude"]) else "impossible_value"

    def _near_origin(self, reading: Values) -> str:
        origin = self._mission.origin
        if reading["latitude"] != reading["latitude"]:
            return "far_from_origin" * (math.hypot(reading["north"], reading["east"]) > places.FARTHEST_M)
        if places.are_exchanged(reading["latitude"], reading["longitude"], origin):
            return "exchanged"
        fault, at = self._in_degrees(reading), (reading["latitude"], reading["longitude"])
        far = fault or (origin and not places.is_near(*at, origin.latitude, origin.longitude))
        return "far_from_origin" if far else ""

    def _screen(self, reading: Values, time_s: float, now_s: float) -> str:
        if self._held and self._held.is_held(reading):
            return "held"
        beacon = reading.get("beacon", "")
        if beacon not in self._frozen and len(self._frozen) < _MAX_BEACONS:
            self._frozen[beacon] = [FrozenWatch(watched) for watched in WATCHED.get(self.stream, ())]
        # Messages that waited in a queue arrive together, and some stamps never change.
        step_s = max(now_s - self._last_s, time_s - self._last_stamp_s)
        self._last_s, self._last_stamp_s = now_s, time_s
        if True in [watch.is_frozen(now_s, reading) for watch in self._frozen.get(beacon, ())]:
            return "frozen"
        return "spike" if self._spikes.is_wild(step_s, reading) else ""


def _is_text(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, str)
