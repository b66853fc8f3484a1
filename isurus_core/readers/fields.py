"""Applies an input's map of fields: what a table and a topic have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.mission.reading import FieldMap
from isurus_core.readers.streams import Raw, take
from isurus_core.readers.times import FIRST_SERIAL_DAY, LAST_SERIAL_DAY
from isurus_core.readers.units import conversion

Lookup = Callable[[str], NDArray[Any]]


def mapped(rule: FieldMap, lookup: Lookup, count: int) -> NDArray[Any]:
    """The fields that a rule names, or its constants, side by side if there are several."""
    columns = [lookup(name) for name in rule.field] or [np.full(count, value) for value in rule.value]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def converted(values: NDArray[Any], rule: FieldMap, ours: str, subject: str, stated: str | None = None) -> Floats:
    """In the unit `ours`. `stated` is the unit that the source itself gives."""
    try:
        numbers = values.astype(float)
    except ValueError:
        raise InputError(f"{subject} is text, not a number") from None
    unit = rule.unit or (stated if abs(rule.scale) == 1 else None)
    factor, offset = conversion(unit, ours, subject) if unit else (1.0, 0.0)
    with np.errstate(over="ignore", invalid="ignore"):
        return (numbers * rule.scale + rule.offset) * factor + offset


def seconds(values: NDArray[Any], rule: FieldMap, subject: str, stated: str | None = None) -> Floats:
    time_s = converted(values, rule, "s", subject, stated)
    known_s = np.unique(time_s[np.isfinite(time_s)])
    if rule.unit or rule.scale != 1 or len(known_s) < 2:
        return time_s
    middle_s = known_s[len(known_s) // 2]
    too_dense = len(known_s) > 10 and np.median(np.diff(known_s)) < 2e-4
    if FIRST_SERIAL_DAY < middle_s < LAST_SERIAL_DAY and (too_dense or (len(known_s) > 3 and np.ptp(known_s) < 2)):
        cure = "save them as dates with their seconds, or in a log's table map them with `unit: spreadsheet`"
        raise InputError(f"{subject} seems to count a spreadsheet's days; if so, {cure}")
    # As seconds these would lie thousands of years ahead, so they can only be the epoch's ms, us or ns.
    return time_s / next((per for per in (1e9, 1e6, 1e3) if middle_s > 1e8 * per), 1.0)


def ids(values: NDArray[Any]) -> NDArray[np.str_]:
    """Beacon ids as text, be they recorded as text or as numbers."""
    if values.dtype.kind != "f":
        return values.astype("U100").astype(object).astype(str)
    numbers, where = np.unique(values, return_inverse=True)
    names = ["" if np.isnan(number) else f"{number:.15g}" for number in numbers]
    return np.array(names, str)[where].reshape(values.shape)


def one_to_a_row(raw: Raw, stream: str, subject: str) -> Raw:
    """Spreads the ranges that came several to a message or row."""
    wide = {name: values.shape[1] for name, values in raw.items() if values.ndim == 2}
    if not wide:
        return raw
    if stream != "ranges" or "time" in wide:
        raise InputError(f"{subject}: {next(iter(wide))} is an array; name one item of it, as in data[0]")
    if "beacon" not in wide or wide["beacon"] < max(wide.values()):
        raise InputError(f"{subject}: there are {max(wide.values())} ranges to a row, so map as many beacon ids")
    width = min(wide.values())
    raw = {name: each[:, :width].ravel() if name in wide else np.repeat(each, width) for name, each in raw.items()}
    values = [raw[name] for name in ("travel_time", "one_way_time", "range") if name in raw]
    return take(raw, np.isfinite(values).any(axis=0))
