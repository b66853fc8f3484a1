"""Writes CSV that a spreadsheet opens safely."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from isurus_core.arrays import Floats

Columns = Mapping[str, NDArray[Any]]

_CELLS_AT_ONCE = 100_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?((\d[\d,]*(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|nan)?", re.I)
# A tenth of a millimetre and a microsecond. Other numbers keep ten digits.
_DECIMALS = {"time": 6, "latitude": 9, "longitude": 9}
_DECIMALS |= dict.fromkeys(("north", "east", "depth", "heading_deg", "range", "residual", "uncertainty_95"), 4)
_POWERS = np.array([float(10**power) for power in range(309)])


def write_csv(path: Path, columns: Columns, exact: Collection[str] = ()) -> None:
    """A number that is not finite leaves its cell empty. Those of the columns in `exact` keep every digit."""
    rows = len(next(iter(columns.values())))
    step = max(_CELLS_AT_ONCE // len(columns), 1)
    with path.open("wb") as file:
        file.write(",".join(map(text_cell, columns)).encode() + b"\n")
        for first in range(0, rows, step):
            block = [_prepared(name, values[first : first + step], name in exact) for name, values in columns.items()]
            file.write(_lines(block))


def write_rows(path: Path, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    """A value that a row lacks leaves its cell empty."""
    columns = {}
    for name in names:
        if any(isinstance(row.get(name), str) for row in rows):
            columns[name] = np.array([row.get(name, "") for row in rows], object)
        else:
            columns[name] = np.array([row.get(name, np.nan) for row in rows])
    write_csv(path, columns)


def text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def plain_text(cell: str) -> str:
    """Without the apostrophe that `text_cell` gave it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _lines(block: list[Any]) -> bytes:
    if not any(isinstance(column, list) for column in block):
        return _numbers(np.column_stack(block))
    parts: list[Any] = []
    for are_cells, group in groupby(block, lambda column: isinstance(column, list)):
        neighbours = list(group)
        parts += neighbours if are_cells else [_numbers(np.column_stack(neighbours)).splitlines()]
    return b"\n".join(map(b",".join, zip(*parts, strict=True))) + b"\n"


def _prepared(name: str, values: NDArray[Any], exact: bool) -> Floats | list[bytes]:
    """Decimals as they are to be printed, which can be done for neighbouring columns at once; or else the cells."""
    if values.dtype.kind in "iub":
        return _numbers(values.astype(np.uint64 if values.dtype.kind == "u" else np.int64)[:, None]).splitlines()
    if values.dtype.kind != "f":
        texts = list(map(str, values.tolist()))
        safe = {text: text_cell(text).encode() for text in set(texts)}
        return [safe[text] for text in texts]
    digits = 6 if values.dtype == np.float32 else 10
    numbers = values.astype(float)
    if not exact and name in _DECIMALS:
        return _rounded(numbers, 10.0 ** _DECIMALS[name])
    if exact or not (np.rint(numbers) != numbers)[np.isfinite(numbers)].any():  # counts, with gaps
        return [cell.removesuffix(b".0") for cell in _numbers(numbers[:, None]).splitlines()]
    with np.errstate(all="ignore"):
        decimals = (digits - 1 - np.floor(np.log10(np.abs(numbers)))).astype(np.intp)
    return _rounded(numbers, _POWERS.take(decimals, mode="clip"))


def _rounded(values: Floats, scale: Floats | float) -> Floats:
    """The whole part is set aside, since a date in microseconds uses every digit that a float has."""
    with np.errstate(all="ignore"):
        whole = np.trunc(values)
        steps = whole * scale + np.rint((values - whole) * scale)
        return np.where(np.abs(steps) < 2.0**53, steps / scale + 0.0, values)


def _numbers(rows: NDArray[Any]) -> bytes:
    """A line for each row, with the fewest digits that read back the same. That is six times as fast as `%`."""
    text = np.frombuffer(orjson.dumps(rows.ravel(), option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)[1:].copy()
    text[-1] = ord(",")
    text[np.flatnonzero(text == ord(","))[rows.shape[1] - 1 :: rows.shape[1]]] = ord("\n")
    return text.tobytes() if np.isfinite(rows).all() else text.tobytes().replace(b"null", b"")
