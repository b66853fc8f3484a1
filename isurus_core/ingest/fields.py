"""The rules of an input's map, which a table and a topic have in common. They take one value, or an array of many."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.formats.times import FIRST_SERIAL_DAY, LAST_SERIAL_DAY
from isurus_core.ingest import daytime
from isurus_core.mission.reading import FieldMap
from isurus_core.streams import STREAMS, places, ranges
from isurus_core.streams.declaration import Raw, take
from isurus_core.streams.elementwise import Value, each, is_known, is_text, where
from isurus_core.streams.units import conversion

# NMEA says A for valid and V for void; Water Linked's DVLs say y and n.
_VALIDITY = dict.fromkeys(["true", "t", "yes", "y", "ok", "good", "valid", "a"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "bad", "invalid", "void", "v", "", "nan", "na", "n/a", "none", "null", "-"], False
)


def converted(values: Value, rule: FieldMap, ours: str, subject: str, stated: str | None = None) -> Value:
    """In the unit `ours`. `stated` is the unit that the source itself gives."""
    if is_text(values):
        values = _but_for_a_few(lambda text: _number(text, ours, subject), values, math.nan)
    elif type(values) is np.ndarray:
        values = values.astype(float)
    unit = rule.unit or (stated if abs(rule.scale) == 1 else None)
    values = values * rule.scale + rule.offset
    if unit and ours == "deg" and places.is_sexagesimal(unit):
        return places.from_sexagesimal(values, unit)
    factor, offset = conversion(unit, ours, subject) if unit else (1.0, 0.0)
    return values * factor + offset


def _but_for_a_few(read: Callable[[str], Any], texts: Value, blank: Any) -> Value:
    """A text that cannot be read is a gap, unless most are so."""
    faults: dict[str, InputError] = {}

    def or_blank(text: str) -> Any:
        try:
            return read(text)
        except InputError as fault:
            faults[text] = fault
            return blank

    values = each(or_blank, texts)
    filled = [text for text in np.ravel(texts).tolist() if text] if faults else []
    if faults and 2 * len(unread := [text for text in filled if text in faults]) >= len(filled):
        raise faults[unread[0]]
    return values


def _number(text: str, ours: str, subject: str) -> float:
    try:
        return float(text) if _VALIDITY.get(text.strip("-. ").lower(), True) else math.nan
    except ValueError:
        if ours == "deg" and (degrees := places.parse_angle(text)) is not None:
            return degrees
        raise InputError(f"{subject} is text, not a number: {text[:60]!r}") from None


def seconds(values: Any, rule: FieldMap, subject: str, stated: str | None = None) -> Floats:
    if (rule.unit or "").lower().startswith("hhmmss") or (
        not rule.unit and (stated or "").lower().startswith("hhmmss")
    ):
        return daytime.from_hhmmss(converted(values, rule.model_copy(update={"unit": None}), "s", subject))
    time_s = converted(values, rule, "s", subject, stated)
    known_s = np.unique(time_s[np.isfinite(time_s)])
    if rule.unit or rule.scale != 1 or not len(known_s):
        return time_s
    middle_s = known_s[len(known_s) // 2]
    step_s = np.median(np.diff(known_s)) if len(known_s) > 10 else math.inf
    if FIRST_SERIAL_DAY < middle_s < LAST_SERIAL_DAY and (
        step_s < 2e-4 or 0 < np.ptp(known_s) < (2 if len(known_s) > 3 else 1e-3)
    ):
        cure = "save them as dates with their seconds, or in a log's table map them with `unit: spreadsheet`"
        raise InputError(f"{subject} seems to count a spreadsheet's days; if so, {cure}")
    if not stated and known_s[0] >= 0 and known_s[-1] < 367 and step_s < (6e-4 if known_s[-1] < 48 else 5e-5):
        raise InputError(f"{subject} seems to count hours or days: give its unit, `h`, `day` or else `s`")
    # As seconds these would lie thousands of years ahead, so they can only be the epoch's ms, us or ns.
    return time_s / next((per for per in (1e9, 1e6, 1e3) if middle_s > 1e8 * per), 1.0)


def name_of(item: str | float) -> str:
    """An id as text, be it recorded as text or as a number."""
    return item[:100] if isinstance(item, str) else "" if math.isnan(item) else f"{item:.15g}"


def is_among(values: Value, names: tuple[str, ...]) -> Value:
    """In any letter case, and with 7 the same as 7.0."""
    keys = {_key(name) for name in names}
    return each(lambda item: _key(item) in keys, values)


def _key(item: str | float) -> str | float:
    text = str(item).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text).replace(",", "."))
    except ValueError:
        return float(int(text, 16)) if re.fullmatch("0x[0-9a-f]{1,13}", text) else text


def validity(values: Value, rule: FieldMap, stream: str, subject: str) -> Value:
    """Whether each sample is valid: by the rule's tests, or else by a number above 0 or a word such as `true`."""

    def by_tests(item: str | float) -> bool:
        key = _key(item)
        number = key * rule.scale + rule.offset if isinstance(key, float) else math.nan
        whole = int(number) if is_known(number) else 0
        return (
            (not rule.equals or key in map(_key, rule.equals))
            and (not rule.contains or _has_word(str(item), rule.contains))
            and (not rule.bits or whole & rule.bits == rule.bits)
            and (rule.at_least is None or number >= rule.at_least)
            and (rule.at_most is None or number <= rule.at_most)
        )

    def by_word(text: str) -> bool:
        if text.strip().lower() in _VALIDITY:
            return _VALIDITY[text.strip().lower()]
        if isinstance(number := _key(text), float):
            return number * rule.scale + rule.offset > 0
        # Neptus writes an IMC bit field as the names of the bits that are set.
        if stream and STREAMS[stream].imc_flag and re.match(r"\s*VAL(ID)?_", text):
            return _has_word(text, STREAMS[stream].imc_flag)
        raise InputError(
            f"{subject} holds {text[:60]!r}; say what is valid, as in valid: {{field: FIELD, equals: [GOOD]}}, "
            "or with contains or bits"
        )

    if rule.tests or is_text(values):
        return each(by_tests, values) if rule.tests else _but_for_a_few(by_word, values, False)
    return where(is_known(values), values * rule.scale + rule.offset, 0.0) > 0


def _has_word(text: str, word: str) -> bool:
    """INVALID does not contain VALID."""
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE))


def one_to_a_row(raw: Raw, stream: str, subject: str) -> Raw:
    """Spreads the ranges that came several to a message or row."""
    wide = {name: values.shape[1] for name, values in raw.items() if values.ndim == 2}
    if not wide:
        return raw
    if not STREAMS[stream].pinged or "time" in wide:
        raise InputError(f"{subject}: {next(iter(wide))} is an array; name one item of it, as in data[0]")
    if "beacon" not in wide or wide["beacon"] < max(wide.values()):
        raise InputError(f"{subject}: there are {max(wide.values())} ranges to a row, so map as many beacon ids")
    width = min(wide.values())
    raw = {name: each[:, :width].ravel() if name in wide else np.repeat(each, width) for name, each in raw.items()}
    values = [raw[name] for name in ranges.VALUES if name in raw]
    return take(raw, np.isfinite(values).any(axis=0))
