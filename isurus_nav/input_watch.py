"""What has been heard of one sensor, what of it was dropped and why, and so how well it is."""

import math
from collections import Counter, deque
from typing import NamedTuple

from isurus_core.ingest.stamps import AHEAD_S, StampWatch
from isurus_core.messages.health import Health, Level
from isurus_core.streams.declaration import Kind

SILENT_AFTER_S = 3.0
SPARSE_OLD_AFTER_S = 30.0  # ranges and fixes may be far apart
_CURES = {
    "world_frame": "they are in a frame of the world, so they are no DVL's",
    "relative_frame": "their frame is not the world's: if they do count from the origin, give `frame` under inputs",
    "other_frame": "they are another instrument's: choose one with frame_id under inputs",
    "too_deep": "the depth cell puts the vehicle under water",
    "frozen": "they repeat one value",
    "unit_unknown": "they are not the sea's pressure in Pa: give their unit under inputs",
    "unknown_beacon": "the mission lacks their beacon",
    "no_beacon": "they name no beacon, and the mission has not just one that moves: map beacon under inputs",
    "not_moving": "the mission does not say `moving: true` of their beacon",
    "no_track": "nothing has told where their beacon is: publish that, or name its topic as inputs.beacons.topic",
    "held": "they only repeat the one before",
    "exchanged": "their latitude and longitude are exchanged",
    "far_from_origin": "they lie far from the mission's origin",
    "out_of_range": "they lie outside -1 to 1: scale them under inputs",
}


class Wiring(NamedTuple):
    """How a sensor is connected."""

    name: str  # its topic, as the graph knows it
    fault: str = ""  # why it cannot be read, and the cure
    doubt: str = ""  # why what is read may be wrong
    hint: str = ""  # what else could be listened to
    used: bool = True
    named: bool = False  # the mission names its topic
    unfit: bool = False  # the doubt is so grave that nothing may steer on what is read


class InputWatch:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.sparse = not kind.steady
        self.valid_s = -math.inf
        self._stamps = StampWatch(kind)
        self._arrivals_s: deque[float] = deque(maxlen=20)
        self._messages = self._restamped = 0
        self._restamped_s = self._dropped_s = -math.inf
        self._dropped: Counter[str] = Counter()
        self._reason = ""
        self._late_s = 0.0

    @property
    def heard(self) -> bool:
        return bool(self._arrivals_s or self._dropped)

    def time_s(self, stamp_s: float, now_s: float, flight_s: float = 0.0) -> float:
        """A sample's time on the node's clock. A range was pinged `flight_s` before it could arrive."""
        sent_s = stamp_s if now_s - flight_s < stamp_s < now_s + AHEAD_S else now_s - flight_s
        time_s = self._stamps.time_s(stamp_s, sent_s)
        if time_s != stamp_s:
            self._restamped += 1
            self._restamped_s = now_s
        self._late_s = sent_s - time_s if self._stamps.is_late(time_s, sent_s) else 0.0
        return time_s

    def count(self, now_s: float, fault: str) -> None:
        if fault:
            self._dropped[fault] += 1
        if fault == "not_selected":  # the user has said that these are something else
            return
        self._messages += 1
        self._arrivals_s.append(now_s)
        if fault:
            self._dropped_s = now_s
            self._reason = fault
        else:
            self.valid_s = now_s

    def health(self, title: str, wiring: Wiring, now_s: float, missing: Level | None, bad: Level) -> Health:
        """`missing` is the level while it has not been heard, or None if it is not needed."""
        arrivals_s = self._arrivals_s
        name = wiring.name
        age_s = now_s - arrivals_s[-1] if arrivals_s else math.inf
        span_s = max(now_s - SILENT_AFTER_S, arrivals_s[-1]) - arrivals_s[0] if arrivals_s else 0.0
        values = {
            "topic": name,
            "age_s": round(age_s, 2),
            "rate_hz": round((len(arrivals_s) - 1) / span_s, 2) if span_s > 0 else 0.0,
            "messages": self._messages,
            "invalid": self._dropped.total() - self._dropped["not_selected"],
            "restamped": self._restamped,
            "silent": wiring.used
            and not self.sparse
            and age_s > SILENT_AFTER_S
            and (self.heard or missing is not None),
            **{f"dropped ({reason})": count for reason, count in self._dropped.items()},
        }
        lately_s = SPARSE_OLD_AFTER_S if self.sparse and self._dropped_s >= self.valid_s else SILENT_AFTER_S
        why = f"{self._reason}: {_CURES[self._reason]}" if self._reason in _CURES else self._reason
        if not wiring.used:
            level = Level.OK if missing is None else missing
            message = "not used, as the mission says"
        elif wiring.fault:
            level = bad
            message = wiring.fault
        elif not arrivals_s:
            level, message = (Level.OK, "not heard") if missing is None else (missing, f"waiting for {name}")
            message += f"; {wiring.hint}" * bool(wiring.hint)
            message += "; `where` selects none of its messages" * bool(self._dropped)
        elif not self.sparse and age_s > SILENT_AFTER_S:
            level = bad
            message = f"{name} has been silent for {age_s:.0f} s"
        elif not self.sparse and now_s - self.valid_s > SILENT_AFTER_S:
            level = bad
            message = f"{name} carries no valid values" + f" ({why})" * (self._reason in _CURES)
        elif wiring.doubt:
            level = Level.ERROR if wiring.unfit else Level.WARN
            message = wiring.doubt
        elif now_s - self._dropped_s <= lately_s:
            level = Level.WARN
            message = f"samples on {name} are dropped ({why})"
        elif now_s - self._restamped_s <= SPARSE_OLD_AFTER_S:
            offset_s = self._stamps.offset_s
            cure = "arrival times are used" if offset_s is None else f"their steady {offset_s:+,.1f} s is taken off"
            level = Level.WARN
            message = f"the stamps on {name} are not on this node's clock, so {cure}"
        elif self._late_s:
            level = Level.WARN
            message = f"the messages on {name} come {self._late_s:.0f} s after their stamps"
        else:
            level = Level.OK
            message = "heard"
        return Health(title, level, message, values)
