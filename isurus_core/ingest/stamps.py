"""Holds each topic's stamps against the times at which its messages were received."""

import math
from collections import deque

import numpy as np
import scipy

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.ingest.source import Source
from isurus_core.streams.declaration import Kind, Raw, take
from isurus_core.streams.ranges import flight_s

AHEAD_S = 0.5  # no message arrives before it was stamped
# A longer delay than this, if it is steady, is no driver's. A modem may report only when all its beacons have replied.
_BEHIND_S = 2.0
_RANGES_BEHIND_S = 8.0
_RELAYED_BEHIND_S = 20.0  # of what may come by an acoustic modem
_RUN = 25  # messages, whose median is free of the jitter in their delivery


def behind_s(kind: Kind) -> float:
    return _RELAYED_BEHIND_S if kind.relayed else _RANGES_BEHIND_S if kind.times_a_flight else _BEHIND_S


def is_steady(offset_s: float, scatter_s: float) -> bool:
    return scatter_s < min(2.0, abs(offset_s) / 4)


def fill_stamps(sources: dict[str, Source], corrected: set[str], findings: list[Finding]) -> None:
    """Gives messages without a stamp, or with one from a clock of their own, a time by when they were received.

    The streams in `corrected` have a clock edit, which is trusted.
    """
    received = {name: source for name, source in sources.items() if "received" in source.raw}
    stamped = {name: _stamped(source.raw) for name, source in received.items()}
    good = {
        name: take({key: received[name].raw[key] for key in ("time", "received")}, rows)
        for name, rows in stamped.items()
        if rows.any()
    }
    guides = {name: raw for name, raw in good.items() if name not in corrected and _may_guide(sources[name].kind)}
    reference = _reference(guides, [source.time_s for name, source in sources.items() if name not in received])
    for name, source in received.items():
        raw = source.raw
        blank = ~stamped[name]
        if "time" in raw and blank.any():
            how = "never change" if raw["time"][blank].any() else "are zero"
            message = f"{source.label}: {blank.sum():,} of {len(blank):,} stamps {how}; the time of receipt is used"
            findings.append(source.finding("zero_stamps", "warning", message, "Have the driver stamp its messages."))
        if blank.any():
            guide = good.get(name) or good.get(reference or "")
            by_receipt_s = _by_receipt(raw["received"], guide) if guide else raw["received"]
            raw["time"] = np.where(blank, by_receipt_s, raw.get("time", 0.0))
        if reference and name in good and name not in (reference, *corrected) and not source.kind.by_user:
            _remove_offset(name, source, good[reference], sources[reference].label, findings)
    for source in sources.values():
        source.raw.pop("received", None)
        if count := source.drop(~(np.abs(source.time_s) < 1e12), "no_time"):
            message = f"{source.label}: {count:,} rows have no time, and are left out"
            findings.append(source.finding("missing_times", "warning", message, "Fill in their times, or delete them."))


def _may_guide(kind: Kind) -> bool:
    """A range's stamp is that of its ping."""
    return not (kind.times_a_flight or kind.relayed or kind.by_user)


def _reference(guides: dict[str, Raw], tables_s: list[Floats]) -> str | None:
    """The topic whose clock is the log's: one that agrees with the recorder's, or else with most of the others."""
    if len(guides) < 2:
        return next(iter(guides), None)
    first = next(iter(guides.values()))
    first_s, received_s = (np.percentile(first[key], [1, 99]) for key in ("time", "received"))
    middles_s = [np.median(time_s[np.isfinite(time_s)]) for time_s in tables_s if np.isfinite(time_s).any()]
    if any(first_s[0] < at_s < first_s[1] and not received_s[0] - 60 < at_s < received_s[1] + 60 for at_s in middles_s):
        return next(iter(guides))  # the tables beside the bag are on its clock
    # One that does so throughout comes before one that is set on the way.
    for shares in (2, 98), (25, 25):
        for name, raw in guides.items():
            least_s, most_s = np.percentile(raw["time"] - raw["received"], shares)
            if least_s > -_BEHIND_S and most_s < AHEAD_S:
                return name
    offsets_s = {name: np.median(raw["time"] - _by_receipt(raw["received"], first)) for name, raw in guides.items()}
    return max(guides, key=lambda name: sum(abs(each - offsets_s[name]) < AHEAD_S for each in offsets_s.values()))


def _remove_offset(stream: str, source: Source, guide: Raw, guide_label: str, findings: list[Finding]) -> None:
    raw = source.raw
    ahead_s = raw["time"] - _by_receipt(raw["received"], guide)
    # The guide's own delay makes the others seem early. It is known if the recorder has the same clock.
    delay_s = float(np.median(guide["received"] - guide["time"]))
    same_clock = -AHEAD_S < delay_s < _BEHIND_S
    most_s = AHEAD_S + (max(delay_s, 0.0) if same_clock else 0.4)
    if source.kind.times_a_flight:  # whose stamp is early only if it is later than its reply
        most_s += float(np.percentile(flight_s(raw["kind"], raw["value"]), 90))
    offset_s = float(np.median(ahead_s))
    shift_s = np.zeros(len(ahead_s))
    if not -behind_s(source.kind) <= offset_s <= most_s and is_steady(offset_s, np.median(np.abs(ahead_s - offset_s))):
        shift_s += offset_s
    # A clock may be set, or drift, on the way, as a receiver's is when it learns of the leap seconds.
    if same_clock and len(ahead_s) > _RUN and np.ptp(ahead_s) > most_s:
        local_s = scipy.ndimage.median_filter(ahead_s, 9, mode="nearest")
        early = scipy.ndimage.median_filter(raw["time"] - raw["received"], 9, mode="nearest") > AHEAD_S
        apart = np.abs(local_s - shift_s) > most_s
        shift_s = np.where(apart & ((early & (local_s > most_s)) | (np.abs(local_s) < most_s)), local_s, shift_s)
    if not (moved := np.abs(shift_s) > AHEAD_S).any():
        return
    raw["time"] = raw["time"] - shift_s
    offset_s = float(np.median(shift_s[moved]))
    part = "" if moved.all() else f"for {moved.sum():,} of {len(moved):,} messages, "
    message = (
        f"{part}{source.label} is stamped by a clock {offset_s:+,.1f} s from that of {guide_label}"
        f"{', as GPS time is from UTC' * (abs(offset_s - 18) < 0.5)}; that offset, which the times of receipt "
        "show, is removed"
    )
    cure = (
        f"Synchronise the clocks, or give the exact correction, as in edits.clocks.{stream}: "
        f"{{offset: {-offset_s:.1f}}}. If the stamps are right, give an offset of 0."
    )
    findings.append(source.finding("other_clock", "warning", message, cure, size=offset_s))


def _stamped(raw: Raw) -> Bools:
    if "time" not in raw:
        return np.zeros(len(raw["received"]), bool)
    set_ = raw["time"] != 0
    # A simulated clock does begin at zero.
    if set_.any() and raw["time"][set_][0] < 60 and set_.argmax() <= 8:
        set_[: set_.argmax()] = True
    if len(set_) > _RUN and np.ptp(raw["time"]) == 0 and np.ptp(raw["received"]) > 10:
        set_[:] = False
    return set_


def _by_receipt(received_s: Floats, guide: Raw) -> Floats:
    """What the guide's clock read when each message was received."""
    order = np.argsort(guide["received"], kind="stable")
    at_s = guide["received"][order]
    ahead_s = (guide["time"] - guide["received"])[order]
    run = min(_RUN, len(order))
    whole = len(order) // run * run
    at_s, ahead_s = (np.median(each[:whole].reshape(-1, run), axis=1) for each in (at_s, ahead_s))
    return received_s + np.interp(received_s, at_s, ahead_s)


class StampWatch:
    """The same for one topic as it arrives, against the node's own clock."""

    _STEADY_AFTER_S = 3.0  # a queue that is being emptied is late too, but not steadily
    _USELESS_BEHIND_S = 25.0  # the filters go back 30 s

    def __init__(self, kind: Kind) -> None:
        self._behind_s = behind_s(kind)
        self._offsets: deque[tuple[float, float]] = deque(maxlen=_RUN)
        self._since_s = math.inf
        self._trusted_s = -math.inf  # the newest stamp, if the topic's clock has been seen to be ours
        self.offset_s: float | None = None  # while a steady one is being removed

    def time_s(self, stamp_s: float, arrival_s: float) -> float:
        """The stamp; or if that is on another clock, the stamp less a steady offset, or else the time of arrival."""
        ahead_s = stamp_s - arrival_s
        if -self._behind_s <= ahead_s <= AHEAD_S and (self.offset_s is None or abs(ahead_s - self.offset_s) > 1):
            self._since_s = math.inf
            self._trusted_s = stamp_s
            self.offset_s = None
            self._offsets.clear()
            return stamp_s
        # Stamps that were on time, and fall behind without stepping back, are right: the messages wait in a queue.
        if -math.inf < self._trusted_s - 1 < stamp_s and -self._USELESS_BEHIND_S <= ahead_s <= 0:
            self._trusted_s = stamp_s
            return stamp_s
        if math.isfinite(ahead_s) and (not self._offsets or arrival_s - self._offsets[-1][0] > 0.2):
            self._since_s = min(self._since_s, arrival_s)
            self._offsets.append((arrival_s, ahead_s))
            self._judge(arrival_s)
        if self.offset_s is not None:
            self._trusted_s = -math.inf
            if -self._behind_s <= ahead_s - self.offset_s <= AHEAD_S:
                return stamp_s - self.offset_s
        usable = -(self._USELESS_BEHIND_S if self.offset_s is None else self._behind_s) <= ahead_s <= 2 * AHEAD_S
        return stamp_s if usable else arrival_s

    def is_late(self, time_s: float, arrival_s: float) -> bool:
        return arrival_s - time_s > self._behind_s

    def _judge(self, now_s: float) -> None:
        offsets_s = sorted(offset_s for _, offset_s in self._offsets)
        low_s, middle_s, high_s = (offsets_s[len(offsets_s) * quarter // 4] for quarter in (1, 2, 3))
        settled = len(offsets_s) >= 3 and now_s - self._since_s >= self._STEADY_AFTER_S
        if not settled or -self._behind_s <= middle_s <= AHEAD_S or high_s - low_s > min(AHEAD_S, abs(middle_s) / 4):
            self.offset_s = None
        elif self.offset_s is None or abs(middle_s - self.offset_s) > 0.1:
            self.offset_s = middle_s
