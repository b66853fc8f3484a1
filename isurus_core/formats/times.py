"""Times as people write and read them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

from dateutil import parser, tz

from isurus_core.compat import from_iso_8601

# A clock that reads less than this (1973) was never set, or counts from some start of its own.
CALENDAR_S = 1e8
# A spreadsheet's dates from 1982 to 2091, as it counts them in days.
FIRST_SERIAL_DAY = 3e4
LAST_SERIAL_DAY = 7e4


_OFFSET = r"(?:UTC?|GMT|Z)?\s*([-+−])\s*(\d\d?(?:\.\d+)?)(?::?(\d\d))?"
# dateutil knows no hour past 24, and takes UTC+1 for an hour behind, so it is given the date alone.
_CLOCK = re.compile(
    r"(?:(?P<date>.*?)[\sT_,]+)??(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d))?(?P<part>[.,]\d+)?"
    rf"\s*(?P<half>[AP]M)?\s*(?P<zone>{_OFFSET}|[A-Z]{{1,4}})?",
    re.IGNORECASE,
)
# Only the names that mean one thing the world over.
_ZONES_H = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
}
_ZONES_H |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10}
_ZONES_H |= {"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_UNCLEAR_ZONES = {"LOCAL", "LT", "LST", "LDT", "CST", "CDT", "AST", "ADT", "BST", "IST", "ET", "PT", "CT", "MT"}
_EPOCH = datetime(1970, 1, 1)


def show_time(time_s: float) -> str:
    """On the log's own clock, with the date if it tells one."""
    if not CALENDAR_S < time_s < 1e11:
        return f"{time_s:.1f} s"
    return f"{time_s:.1f} ({datetime.fromtimestamp(time_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC)"


@lru_cache(maxsize=64)
def zone_in(text: str) -> tzinfo | None:
    """The time zone that a title or a remark names. ValueError if it names one that could be any of several."""
    if offset := re.search(rf"(?:^|[^a-z\d]|(?=UTC|GMT)){_OFFSET}(?![-\d])", text, re.IGNORECASE):
        sign, hours, minutes = offset.groups()
        return timezone(timedelta(hours=float(hours), minutes=int(minutes or 0)) * (1 if sign == "+" else -1))
    if (place := re.search(r"[A-Z][a-z]+(/[A-Z][A-Za-z_]+)+", text)) and (zone := tz.gettz(place[0])):
        return zone
    words = re.findall("[A-Za-z]+", text)
    named_h = {_ZONES_H[word.upper()] for word in words if word.upper() in _ZONES_H}
    unclear = not named_h and _UNCLEAR_ZONES.intersection(map(str.upper, words))
    if unclear or len(named_h) > 1 or "est" in words:  # which may be short for estimated
        raise ValueError(text)
    return timezone(timedelta(hours=named_h.pop())) if named_h else None


def parse_time(text: str, date_order: str, zone: tzinfo = timezone.utc) -> float:
    """Unix seconds, in `zone` unless `text` has its own; seconds since midnight if it has no date. Else ValueError."""
    # Python takes the fraction of an hour or of a minute for one of a second.
    if (text[4:5] == "-" or text[8:9] == "T") and not {text[11:12], text[13:14], text[16:17]} & {".", ","}:
        with suppress(ValueError):
            moment = from_iso_8601(text)
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    clock = _CLOCK.fullmatch(text[:80])
    if clock is None:
        return _midnight(text, date_order).replace(tzinfo=zone).timestamp()
    hour = int(clock["hour"])
    # Alone, 12:30 could as well be minutes and seconds.
    if (clock["half"] and hour > 12) or not (clock["date"] or clock["second"]):
        raise ValueError(text)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    part_s = float(f"0.{(clock['part'] or '')[1:]}") * (1 if clock["second"] else 60)
    since_midnight_s = 3600 * hour + 60 * int(clock["minute"]) + int(clock["second"] or 0) + part_s
    its_zone = zone_in(clock["zone"]) if clock["zone"] else zone
    if its_zone is None or not (clock["date"] or isinstance(its_zone, timezone)):
        raise ValueError(text)
    day = _midnight(clock["date"], date_order) if clock["date"] else _EPOCH
    return (day + timedelta(seconds=since_midnight_s)).replace(tzinfo=its_zone).timestamp()


@lru_cache(maxsize=1024)
def _midnight(date: str, date_order: str) -> datetime:
    year_leads = bool(re.match(r"\d{4}\D|\d{8}", date))
    order: dict[str, Any] = {"dayfirst": date_order == "dmy" and not year_leads, "yearfirst": date_order == "ymd"}
    # What the text lacks comes from the default, and so differs between the two.
    day, again = (
        parser.parse(date, None, default=datetime(year, month, month), **order)
        for year, month in ((2000, 1), (2004, 3))
    )
    if day != again or day.tzinfo or day.hour or day.minute:
        raise ValueError(date)
    # dateutil exchanges day and month where it must.
    leading = {"dmy": day.day, "mdy": day.month, "ymd": day.year % 100}[date_order]
    if not (year_leads or re.search("[A-Za-z]", date)) and int(re.findall(r"\d\d?", date)[0]) != leading:
        raise ValueError(date)
    return day
