"""Steps of the recorder's clock. The times of receipt then lie, and only the order of writing tells the truth."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.formats.bags.channel import MOST_FALLS, Channel, Fall
from isurus_core.formats.times import CALENDAR_S, show_time

_RUN = 4  # messages on each side of a step, that must come steadily
_LEAST_SILENCE_S = 0.9
_SILENT_PERIODS = 8
_MOST_SILENCES = 100


class Step(NamedTuple):
    at_s: float  # the last receipt before it, on the clock as it was mended until then
    size_s: float  # forward is positive

    def finding(self, evidence: str) -> Finding:
        way, moved = ("forward", "back") if self.size_s > 0 else ("back", "on")
        message = (
            f"the recorder's clock steps {way} {abs(self.size_s):.2f} s at {show_time(self.at_s)}, as {evidence}; "
            f"later times are moved {moved} by as much"
        )
        cure = (
            "Set the clock before recording starts. If it was right only after the step, give "
            f"edits.clocks.all: {{offset: {self.size_s:.2f}}}."
        )
        return Finding("clock_step", "warning", message, cure)


def _busiest(channels: Iterable[Channel]) -> Channel:
    """A sensor before any other, since it comes one message at a time."""
    return max(channels, key=lambda channel: (channel.layout is not None, len(channel)))


def _period_s(received_s: Floats) -> float:
    """Messages may come in bursts, so this is the usual mean of several."""
    return float(np.median(received_s[_RUN - 1 :] - received_s[: 1 - _RUN])) / (_RUN - 1)


def _fills_a_hole(before_s: Floats, after_s: Floats, period_s: float) -> bool:
    """Messages that were only written late stop, or skip on, just where the earlier ones resume."""
    resumed_s = before_s[before_s >= after_s[0]].min()
    lead_up = (after_s < resumed_s) & (after_s > resumed_s - 2.5 * period_s)
    overlap = (after_s >= resumed_s) & (after_s < resumed_s + 2.5 * period_s)
    return bool(lead_up.any() and not overlap.any())


def _is_copy(channel: Channel, row: int) -> bool:
    """Whether the message at this row was written before, with the same receipt and the same values."""
    earlier = np.flatnonzero(np.array(channel.received_ns[:row]) == channel.received_ns[row])
    if channel.layout is None or not len(earlier):
        return False
    columns = channel.columns().values()
    return any(
        all(repr(values[[row]].tolist()) == repr(values[[other]].tolist()) for values in columns) for other in earlier
    )


def _step_back(fall: Fall, channels: Sequence[Channel]) -> Step | None:
    """By the busiest topic that goes on across the fall. It must go back too, and come steadily on both sides."""
    rows = {channel: fall.counts.get(channel, 0) for channel in channels}
    across = [channel for channel, row in rows.items() if _RUN <= row <= len(channel) - _RUN]
    if not across:
        return None
    channel = _busiest(across)
    before_s, after_s = np.split(channel.received_s, [rows[channel]])
    period_s = _period_s(before_s)
    steps_s = np.r_[np.diff(before_s[-_RUN:]), np.diff(after_s[:_RUN])]
    steady = steps_s.min() > -period_s and steps_s.max() < max(_SILENT_PERIODS * period_s, _LEAST_SILENCE_S)
    if not steady or after_s[0] >= before_s[-1]:
        return None
    if _fills_a_hole(before_s, after_s, period_s) or _is_copy(channel, rows[channel]):
        return None
    return Step(float(before_s[-1]), float(after_s[0] - before_s[-1] - period_s))


def mend_steps_back(channels: Sequence[Channel], falls: Sequence[Fall]) -> Iterator[Finding]:
    for fall in falls if len(falls) < MOST_FALLS else ():  # or else the messages are shuffled
        if (step := _step_back(fall, channels)) is None:
            continue
        for channel in channels:
            channel.move(fall.counts.get(channel, 0), -step.size_s)
        yield step.finding("the order of the messages shows")
        if fall.opens_a_file:
            message = (
                f"the clock went back between two files at {show_time(step.at_s)}, so nothing tells how long the "
                "recorder was stopped; the parts are joined as if no time had passed"
            )
            cure = "Smooth each part by itself, with edits.window."
            yield Finding("clock_step", "warning", message, cure, undermines=True)


def silences(channels: Iterable[Channel]) -> list[Step]:
    """Where no topic has a message. Each is a step forward if no time passed in truth, and else a gap."""
    filled = [channel for channel in channels if len(channel) >= 2 * _RUN]
    if not filled:
        return []
    busiest_s = np.sort(_busiest(filled).received_s)
    period_s = _period_s(busiest_s)
    rows = np.flatnonzero(np.diff(busiest_s) > max(_LEAST_SILENCE_S, _SILENT_PERIODS * period_s))
    found = []
    for row in rows[:_MOST_SILENCES]:
        before_s, after_s = busiest_s[row : row + 2]
        margin_s = max(0.25, 2 * period_s)
        heard = any(
            np.any((each.received_s > before_s + margin_s) & (each.received_s < after_s - margin_s)) for each in filled
        )
        # A clock that leaps from 1970 was never set, and the part before is moved instead.
        if not heard and not before_s < CALENDAR_S <= after_s:
            found.append(Step(float(before_s), float(after_s - before_s - period_s)))
    return found


def mend_steps_forward(channels: Sequence[Channel], steps: Sequence[Step]) -> Iterator[Finding]:
    for step in reversed(steps):
        for channel in channels:
            channel.move(int(np.sum(channel.received_s < step.at_s + step.size_s / 2)), -step.size_s)
        yield step.finding("the vehicle goes on from the same place at the same pace")
