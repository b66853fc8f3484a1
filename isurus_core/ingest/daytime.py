"""Clocks that begin again: times of day, seconds of the GPS week, and counters that overflow."""

import numpy as np

from isurus_core.arrays import Floats

DAY_S = 86400.0
PERIODS_S = {
    DAY_S: "at midnight",
    DAY_S / 2: "every 12 hours",
    7 * DAY_S: "with the week",
    3600.0: "every hour",
    2.0**16: "as a 16-bit count of seconds does",
    2**32 / 1e6: "as a 32-bit count of microseconds does",
    2**32 / 1e3: "as a 32-bit count of milliseconds does",
}
_LONGEST_SILENCE_S = 3600.0


def from_hhmmss(packed: Floats) -> Floats:
    """NMEA's time of day, in seconds; NaN if it is none."""
    hours = packed // 10000
    minutes = packed // 100 % 100
    seconds = packed % 100
    valid = (packed >= 0) & (hours < 24) & (minutes < 60) & (seconds < 61)
    return np.where(valid, 3600 * hours + 60 * minutes + seconds, np.nan)


def may_be_hhmmss(times: Floats) -> bool:
    return bool(len(times)) and bool(np.isfinite(from_hhmmss(times)).all())


def shows_hhmmss(times: Floats) -> bool:
    """Whether the numbers skip 40 as each minute ends, or are so many that seconds would have passed 60."""
    if len(times) < 10 or not may_be_hhmmss(times):
        return False
    packed = np.unique(times)
    steps_s = np.diff(from_hhmmss(packed))
    new_minute = np.diff(packed // 100) > 0
    if not new_minute.any() or new_minute.all():
        return False
    even = steps_s[new_minute] <= 1.5 * np.median(steps_s[~new_minute])
    return bool(even.mean() >= 0.5 and len(np.unique(packed // 1)) >= 20)


def unwrapped(time_s: Floats) -> tuple[Floats, float | None]:
    """The times, going on where they began again, and the period after which they did."""
    known = np.flatnonzero(np.isfinite(time_s))
    steps_s = np.diff(known_s := time_s[known])
    if len(known) < 2 or np.ptp(known_s) < 3000:
        return time_s, None
    mended_s = time_s.copy()
    usual_s = float(np.median(np.abs(steps_s)))
    for period_s in PERIODS_S:
        # A 12-hour clock shows 12:59 before 1:00.
        counts_within = known_s.min() >= 0 and known_s.max() < period_s + (3601 if period_s == DAY_S / 2 else 1)
        silence_s = min(_LONGEST_SILENCE_S, period_s / 6) if period_s >= DAY_S / 2 else min(10 * usual_s + 1, 600)
        if counts_within:
            # In any order of rows: the times fill the two ends of the period, and leave its middle empty.
            ordered_s = np.sort(known_s)
            cut = int(np.diff(ordered_s).argmax())
            around_s = ordered_s[0] + period_s - ordered_s[-1]
            if 0 <= around_s < silence_s < ordered_s[cut + 1] - ordered_s[cut]:
                return np.where(time_s <= ordered_s[cut], time_s + period_s, time_s), period_s
        # A log that is longer than the period; or one whose date was not moved on at midnight.
        turns = (steps_s < silence_s - period_s) & (steps_s > -period_s - 1)
        wraps = counts_within or (period_s == DAY_S and (known_s[1:][turns] % DAY_S < silence_s).all())
        if wraps and turns.any() and (steps_s[~turns] > -60).all() and (steps_s < period_s - silence_s).all():
            mended_s[known[1:]] += period_s * np.cumsum(turns)
            return mended_s, period_s
    return time_s, None
