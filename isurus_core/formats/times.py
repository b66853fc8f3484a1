"""Times as people write and read them."""

import re
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache

from isurus_core.compat import from_iso_8601

# A clock that reads less than this (1973) was never set, or counts from some start of its own.
CALENDAR_S = 1e8
# A spreadsheet's dates from 1982 to 2091, as it counts them in days.
FIRST_SERIAL_DAY = 3e4
LAST_SERIAL_DAY = 7e4

_CLOCK = re.compile(
    r"(?:(?P<date>.*?)[\sT_,]+)??(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AP]M)?\s*(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone>\d\d?):?(?P<zone_minute>\d\d)?)?",
    re.IGNORECASE,
)
_PLAIN_DATES = ["%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y"]
_ORDERED_DATES = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"]}


def show_time(time_s: float) -> str:
    """On the log's own clock, with the date if it tells one."""
    if not CALENDAR_S < time_s < 1e11:
        return f"{time_s:.1f} s"
    return f"{time_s:.1f} ({datetime.fromtimestamp(time_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC)"


def parse_time(text: str, date_order: str) -> float:
    """Unix seconds, UTC unless `text` has a zone; seconds since midnight if it has no date. Else ValueError."""
    if text[4:5] == "-" or text[8:9] == "T":
        with suppress(ValueError):
            moment = from_iso_8601(text)
            return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()
    clock = _CLOCK.fullmatch(text[:80])
    if clock is None:
        return _midnight_s(text, date_order)
    hour = int(clock["hour"])
    # Alone, 12:30 could as well be minutes and seconds.
    if hour > (12 if clock["half"] else 24) or not (clock["date"] or clock["second"]):
        raise ValueError(text)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    zone_minutes = (60 * int(clock["zone"] or 0) + int(clock["zone_minute"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    time_s = (
        3600 * hour + 60 * (int(clock["minute"]) - zone_minutes) + float((clock["second"] or "0").replace(",", "."))
    )
    return time_s + (_midnight_s(clock["date"], date_order) if clock["date"] else 0.0)


@lru_cache(maxsize=1024)
def _midnight_s(date: str, date_order: str) -> float:
    words = re.sub(r"[-/.,\s]+", " ", date).strip()
    for form in _PLAIN_DATES + _ORDERED_DATES[date_order]:
        with suppress(ValueError):
            return datetime.strptime(words, form).replace(tzinfo=timezone.utc).timestamp()
    raise ValueError(date)
