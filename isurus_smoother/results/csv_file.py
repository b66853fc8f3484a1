"""Writes CSV that a spreadsheet opens safely."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]

_CELLS_AT_ONCE = 100_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?((\d[\d,]*(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|nan)?", re.I)
# A tenth of a millimetre and a microsecond. Other numbers keep ten digits.
_FORMATS = {"time": "%.6f", "latitude": "%.9f", "longitude": "%.9f"}
_FORMATS |= dict.fromkeys(("north", "east", "depth", "heading_deg", "range", "residual", "uncertainty_95"), "%.4f")


def write_csv(path: Path, columns: Columns, exact: Collection[str] = ()) -> None:
    """A number that is not finite leaves its cell empty. Those of the columns in `exact` keep every digit."""
    rows = len(next(iter(columns.values())))
    step = max(_CELLS_AT_ONCE // len(columns), 1)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(text_cell, columns)) + "\n")
        for first in range(0, rows, step):
            printed = [_printed(name, values[first : first + step], name in exact) for name, values in columns.items()]
            forms, cells = zip(*printed, strict=True)
            line = ",".join(forms) + "\n"
            file.writelines(map(line.__mod__, zip(*cells, strict=True)))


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


def _printed(name: str, values: NDArray[Any], exact: bool) -> tuple[str, list[Any]]:
    """A column's part of a line's format, and its cells. One format for a line is faster than one for each cell."""
    cells = values.tolist()
    if values.dtype.kind in "iub":
        return "%d", cells
    if values.dtype.kind != "f":
        texts = list(map(str, cells))
        safe = {text: text_cell(text) for text in set(texts)}
        return "%s", [safe[text] for text in texts]
    if exact:
        return "%s", [repr(cell).removesuffix(".0") if math.isfinite(cell) else "" for cell in cells]
    form = _FORMATS.get(name, "%.6g" if values.dtype == np.float32 else "%.10g")
    if np.isfinite(values).all():
        return form, cells
    return "%s", [form % cell if math.isfinite(cell) else "" for cell in cells]
