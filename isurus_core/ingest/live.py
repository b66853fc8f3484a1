"""A topic as a node hears it, one message at a time, through the same map and adapter as a bag."""

import math
from typing import Any

import numpy as np

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags.decode import Layout
from isurus_core.formats.bags.decode_one import MessageDecoder
from isurus_core.formats.bags.definitions import Types
from isurus_core.ingest import accuracy, fields, pressure, readings
from isurus_core.ingest.adapter import TAKES_OVER_AFTER_S, Adapter
from isurus_core.ingest.choosing import given_for
from isurus_core.ingest.gravity import check_orientation
from isurus_core.ingest.live_screen import Screen
from isurus_core.ingest.mounts import Placement
from isurus_core.ingest.topic_map import TopicMap, wanted_paths
from isurus_core.ingest.transforms import FrameTree
from isurus_core.mission import Mission
from isurus_core.streams import STREAMS, places
from isurus_core.streams.declaration import as_arrays
from isurus_core.streams.elementwise import Values
from isurus_core.streams.ranges import flight_s

# A sample, and why it is of no use, or "". One that is of no use holds NaN, or is None if it is not the instrument's.
Heard = tuple[Any, str]
_GRAVITY_EVERY_S = 30.0


class LiveInput:
    """One stream from one topic of one type. Raises InputError, with the map that would do, if it cannot give it."""

    def __init__(
        self, stream: str, topic: str, message_type: str, types: Types, mission: Mission, tree: FrameTree
    ) -> None:
        given = given_for(mission.inputs, stream)
        self.kind = STREAMS[stream]
        self.kind.check(given)
        layout = Layout(types, message_type, wanted_paths(stream, topic, message_type, given), certain=True)
        self.stream = stream
        self.topic = topic
        self._mission = mission
        self._decode = MessageDecoder(layout)
        self._map = TopicMap(stream, topic, layout, given)
        self.adapter = Adapter(stream, topic, given, self._map.standard, mission, tree)
        self.fault = ""  # why the last message could not be read
        self.frame: str | None = None  # of the instrument in use
        self._frame_heard_s = self._gravity_s = -math.inf
        self._cell = pressure.LiveCell(pressure.has_unit(given), mission, topic)
        self._screen = Screen(self.kind, mission)
        self._remarks: list[Finding] = []

    @property
    def placement(self) -> Placement | None:
        placed = self.adapter.placed(self.frame) if self.frame is not None else None
        return placed[1] if placed else None

    @property
    def findings(self) -> list[Finding]:
        placement = self.placement
        law = self._cell.law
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
        fault = readings.REASONS[reading["fault"]]
        if self.kind.from_pressure and "pressure" in reading:
            depth_m = math.nan if fault else self._cell.depth_m(reading["pressure"])
            reading["depth"] = math.nan if depth_m is None else depth_m
            fault = fault or ("unit_unknown" if depth_m is None else "impossible_value" * (depth_m != depth_m))
        elif self.kind.place == "afloat" and not fault:
            fault = self._in_degrees(reading)
        elif self.kind.place and not fault:
            fault = self._near_origin(reading)
        elif "az" in quantities and not fault and now_s > self._gravity_s:
            self._gravity_s = now_s + _GRAVITY_EVERY_S
            placed = self.adapter.placed(frame)
            if placed:
                self._remarks = check_orientation(
                    quantities, reading, placed[0], self._mission, self.topic, self._map.standard
                )
        if self.kind.place and accuracy.stated_m(reading) < accuracy.LEAST_M:
            self._remarks = [accuracy.too_fine(self.kind, self.topic, accuracy.stated_m(reading))]
            accuracy.forget(reading, True)
        if stamp_s is None:
            stamp_s = now_s - (flight_s(reading["kind"], reading["value"]) if self.kind.times_a_flight else 0.0)
        sample = self.kind.sample_of(stamp_s, reading)
        if not fault:
            return self._screen.judge(sample, now_s)
        return sample if reading["fault"] else self.kind.blanked(sample), fault

    def _passes_over(self, quantities: Values, frame: str, now_s: float) -> str:
        """Why a message in another frame than the one in use is left out, or ""."""
        adapter = self.adapter
        if why := adapter.refusal(frame):
            return why
        if self.frame is None or adapter.preference(frame) < adapter.preference(self.frame):
            self.frame = frame
        elif self.kind.one_instrument:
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
        fault = self._in_degrees(reading)
        at = (reading["latitude"], reading["longitude"])
        far = fault or (origin and not places.is_near(*at, origin.latitude, origin.longitude))
        return "far_from_origin" if far else ""


def _is_text(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, str)
