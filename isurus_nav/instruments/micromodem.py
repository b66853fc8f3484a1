"""LBL with the WHOI Micro-Modem. The driver sets the modem's turnaround time, and then schedules the pings.

The modem takes its setting off the round trip, and halves the rest. The driver undoes that with the value that the
modem confirmed, so each beacon's own turnaround applies. Replies are matched to beacons by their order in `SNTTA`,
and are stamped with the modem's acknowledgement of the ping.
"""

import math
from collections.abc import Sequence

from isurus_core.errors import InputError
from isurus_core.mission import Beacon
from isurus_core.mission.hardware import MicroModemKeys
from isurus_core.samples import RangeKind, RangeSample
from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading, frame, number, unframe

_CHANNELS = 4
_GRACE_S = 1.0  # for the modem to answer a command
_MOST_UNANSWERED = 3


class MicroModem(Protocol):
    def __init__(self, keys: MicroModemKeys, beacons: Sequence[Beacon]) -> None:
        super().__init__()
        self._keys = keys
        known = {beacon.id: beacon.turnaround for beacon in beacons}
        self._ids = list(keys.beacons or known)
        if not self._ids or not set(self._ids) <= set(known):
            raise InputError(f"the modem's beacons must be among the mission's: {', '.join(known) or 'it has none'}")
        if keys.reply_hz and len(keys.reply_hz) != len(self._ids):
            raise InputError(f"the modem needs one reply_hz for each of {', '.join(self._ids)}")
        if not keys.reply_hz and len(self._ids) > _CHANNELS:
            raise InputError(f"a digital ping hears {_CHANNELS} beacons: choose the modem's beacons, or give reply_hz")
        self._turnarounds_ms = {name: round(1000 * known[name]) for name in self._ids}
        shortest_ms = min(self._turnarounds_ms.values())
        self._wanted_ms = shortest_ms if keys.turnaround is None else round(1000 * keys.turnaround)
        self._timeout_s = keys.timeout or min(0.9 * keys.period, 20.0)
        self._groups = [range(at, min(at + _CHANNELS, len(self._ids))) for at in range(0, len(self._ids), _CHANNELS)]
        self._pings = 0
        self.silence_s += keys.period
        self.restart()

    def restart(self) -> None:
        self._setting_ms: int | None = None  # as the modem confirmed it
        self._ping: tuple[float, range] | None = None  # that which awaits its answer
        self._next_s = -math.inf
        self._unanswered = 0
        self.problem = "the modem has not confirmed its turnaround setting, so no ping is sent"

    def command(self, now_s: float) -> bytes:
        if self._ping and abs(now_s - self._ping[0]) > self._timeout_s + _GRACE_S:
            self._ping, self._unanswered = None, self._unanswered + 1
            if self._unanswered == _MOST_UNANSWERED:
                self.restart()
        # A wait longer than any that is set here shows that the clock was set back.
        if self._ping or 0 < self._next_s - now_s <= self._keys.period + 2 * _GRACE_S:
            return b""
        if self._setting_ms is None:
            self._next_s = now_s + _GRACE_S
            return frame("CCCFG", "TAT", self._wanted_ms)
        keys, group = self._keys, self._groups[self._pings % len(self._groups)]
        on_time = 0 <= now_s - self._next_s < keys.period / 4
        self._next_s = (self._next_s if on_time else now_s) + keys.period
        self._ping, self._pings = (now_s, group), self._pings + 1
        timeout_ms, unused = round(1000 * self._timeout_s), [0] * (_CHANNELS - len(group))
        if keys.reply_hz:
            replies_hz = [keys.reply_hz[index] for index in group] + unused
            return frame("CCPNT", keys.transmit_hz, keys.pulse_ms, keys.pulse_ms, timeout_ms, *replies_hz, 1)
        return frame("CCPDT", 1, keys.channel, 0, 0, timeout_ms, *[1] * len(group), *unused)

    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        kind, *fields = unframe(line).split(",")
        if kind == "SNTTA":
            return self._ranges(fields)
        if kind in ("SNPNT", "SNPDT") and self._ping:
            # The acknowledgement marks the ping more closely than the command does.
            if 0 <= time_s - self._ping[0] < _GRACE_S:
                self._ping = time_s, self._ping[1]
        elif kind == "CACFG" and len(fields) == 2 and fields[0] == "TAT" and fields[1].strip():
            self._confirm(round(number(fields[1], 0, 10_000)))
        elif kind == "CAREV" and "INIT" in fields:  # it has rebooted
            self.restart()
        elif kind == "CAERR":
            self.problem = f"the modem reports an error: {','.join(fields)}"
        else:
            return None
        return []

    def _confirm(self, setting_ms: int) -> None:
        if self._setting_ms is None:
            self._next_s = -math.inf
        self._setting_ms = setting_ms
        self._check_setting()

    def _check_setting(self) -> None:
        self.problem = ""
        if self._setting_ms != min(self._turnarounds_ms.values()):
            mission = ", ".join(
                f"{turnaround_ms} ms for {name}" for name, turnaround_ms in self._turnarounds_ms.items()
            )
            self.problem = f"the modem's turnaround setting is {self._setting_ms} ms, but the mission has {mission}"

    def _ranges(self, fields: list[str]) -> list[Reading] | None:
        if len(fields) != _CHANNELS + 1:
            raise BadLineError(f"it has {len(fields)} fields, not {_CHANNELS + 1}")
        one_way_s = [number(field, -10, 60) for field in fields[:_CHANNELS]]
        if self._ping is None or self._setting_ms is None:  # the time of its ping is not known
            return None
        (ping_s, group), self._ping, self._unanswered = self._ping, None, 0
        self._check_setting()
        # The modem gives half the round trip less its setting. Undone, each beacon's own turnaround can be applied.
        return [
            RangeSample(ping_s, self._ids[index], RangeKind.TWO_WAY_TIME, 2 * time_s + self._setting_ms / 1000)
            for index, time_s in zip(group, one_way_s, strict=False)
            if time_s > 0
        ]
