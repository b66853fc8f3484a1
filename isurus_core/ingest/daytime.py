"""Clocks that begin again: times of day, seconds of the GPS week, and counters that overflow."""

import numpy as np

from isurus_core.arrays import Floats

DAY_S = 86400.0
WEEK_S = 7 * DAY_S
PERIODS_S = {
    DAY_S: "at midnight",
    DAY_S / 2: "every 12 hours",
    WEEK_S: "with the week",
    3600.0: "every hour",
    2.0**16: "as a 16-bit count of seconds does",
    2**32 / 1e6: "as a 32-bit count of microseconds does",
    2**32 / 1e3: "as a 32-bit count of milliseconds does",
}
_LONGEST_SILENCE_S = 3600.0
_LATE_S = 60.0
_GPS_EPOCH_S = 315_964_800.0
_LEAP_SECONDS_S = (1_136_073_600, 1_230_768_000, 1_341_100_800, 1_435_708_800, 1_483_228_800)  # since 1999


def from_hhmmss(packed: Floats) -> Floats:
    """NMEA's time of day, in seconds; NaN if it is none."""
    hours = packed // 10000
    minutes = packed // 100 % 100
    seconds = packed % 100
    valid = (packed >= 0) & (hours < 24) & (minutes < 60) & (seconds < 61)
    return np.where(valid, 3600 * hours + 60 * minutes + seconds, np.nan)


def may_be_hhmmss(times: Floats) -> bool:
    return bool(len(times)) and times.max() < 240_000 and bool(np.isfinite(from_hhmmss(times)).all())


def minutes_ended(times: Floats) -> int:
    """How often numbers that could all be hhmmss skip just 40 as a minute ends, if they mostly do so."""
    if len(times) < 10 or not may_be_hhmmss(times):
        return 0
    packed = np.unique(times)
    steps_s = np.diff(from_hhmmss(packed))
    new_minute = np.diff(packed // 100) > 0
    if not new_minute.any() or new_minute.all() or len(np.unique(packed // 1)) < 20:
        return 0
    usual_s = np.median(steps_s[~new_minute])
    even = np.abs(steps_s[new_minute] - usual_s) <= usual_s / 2
    return int(even.sum()) if even.mean() >= 0.5 else 0


def shows_hhmmss(times: Floats) -> bool:
    """One or two such skips may be gaps."""
    return minutes_ended(times) >= 3


def unwrapped(time_s: Floats) -> tuple[Floats, float | None]:
    """The times, going on where they step back by one period in the order written; and that period."""
    known = np.flatnonzero(np.isfinite(time_s))
    if len(known) < 2 or np.ptp(time_s[known]) < 3000:
        return time_s, None
    if np.mean(np.diff(time_s[known]) < 0) > 0.9 and len(known) > 10:  # the newest row comes first
        known = known[::-1]
    known_s = time_s[known]
    steps_s = np.diff(known_s)
    if steps_s.min() >= 0:
        return time_s, None
    usual_s = float(np.median(np.abs(steps_s)))
    for period_s in PERIODS_S:
        silence_s = _LONGEST_SILENCE_S if period_s >= DAY_S / 2 else min(10 * usual_s + 1, 600)
        back = (steps_s < silence_s - period_s) & (steps_s > -period_s - _LATE_S)
        # A row from before the turn may be written just after it.
        late = np.abs(steps_s - period_s) < _LATE_S
        turns = back.astype(int) - late
        # A 12-hour clock shows 12:59 before 1:00.
        counts_within = known_s.min() >= 0 and known_s.max() < period_s + (3601 if period_s == DAY_S / 2 else 1)
        date_stays = period_s == DAY_S and (known_s[1:][back] % DAY_S < silence_s).all()
        if (counts_within or date_stays) and turns.sum() > 0 and (steps_s[~back] > -_LATE_S).all():
            mended_s = time_s.copy()
            mended_s[known[1:]] += period_s * np.cumsum(turns)
            return mended_s, period_s
    return time_s, None


def may_span_midnight(time_s: Floats) -> bool:
    """The times run up to both ends of a day and leave most of it empty, as they would if sorted after midnight."""
    known_s = time_s[np.isfinite(time_s)]
    if len(known_s) < 10 or not DAY_S / 2 < np.ptp(known_s) <= DAY_S:
        return False
    ordered_s = np.unique(known_s)
    if len(ordered_s) < 10 or ordered_s[0] < 0:
        return False
    steps_s = np.diff(ordered_s)
    return bool(0 <= ordered_s[0] + DAY_S - ordered_s[-1] < 10 * np.median(steps_s) and steps_s.max() > DAY_S / 2)


def turned_at_longest_silence(time_s: Floats, period_s: float) -> Floats:
    """For times in any order that are known to begin again: those before their longest silence come last."""
    ordered_s = np.sort(time_s[np.isfinite(time_s)])
    silences_s = np.diff(ordered_s, append=ordered_s[0] + period_s)
    last = int(silences_s.argmax())
    return np.where(time_s <= ordered_s[last], time_s + period_s, time_s) if last < len(ordered_s) - 1 else time_s


def gps_week_start_s(unix_s: float) -> float:
    """In UTC, of the GPS week that holds this instant."""
    ahead_s = 13 + sum(unix_s >= at_s for at_s in _LEAP_SECONDS_S)
    return (unix_s + ahead_s - _GPS_EPOCH_S) // WEEK_S * WEEK_S + _GPS_EPOCH_S - ahead_s
