"""The cells of a table, as numbers and times."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats, Strings
from isurus_core.errors import InputError
from isurus_core.formats.times import parse_time

_WORDS = dict.fromkeys(["", "-", "--", "na", "n/a", "#n/a", "null", "none", "nat", "-nan(ind)"], "nan")
_WORDS |= {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is a thousand and more to half the world
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(\1\d{3})*(?!\d)")
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3})")  # marks that can only group thousands
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_WITH_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([.\s'’]\d{3})+)(,\d+)?([eE][-+]?\d+)?")
_AN_ID = re.compile(r"0\d+|[-+]?\d{16,}|.*_.*")  # Python would read 12_3 as 123
_KEY = "for a log's table give `{}` under the mission's inputs"
_LONGEST_NAME = 100


class Cells:
    """Converts one table's cells, a batch of rows at a time. Decimal marks and the order of dates hold throughout."""

    def __init__(self, path: Path, separator: str, decimal: str | None, date_order: str | None) -> None:
        self.path = path
        self.separator = separator
        self.decimal = decimal
        self.date_order = date_order
        self.lines: Sequence[int] = ()  # of the batch
        self._marks: dict[str, str] = {}

    def fault(self, row: int, name: str, cell: str, reason: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, column {name}: {cell[:60]!r} {reason}")

    def learn_marks(self, columns: Mapping[str, Sequence[str]]) -> None:
        """Each column's decimal mark, from its first number that can be read in one way only."""
        for name, cells in columns.items():
            if name not in self._marks and not self.decimal and re.search("[.,]", "".join(cells)):
                mark = next(filter(None, (_decimal_mark(cell.strip()) for cell in cells)), None)
                self._marks |= {name: mark} if mark else {}

    def _mark(self, name: str, cells: Sequence[str]) -> str:
        if mark := self.decimal or self._marks.get(name):
            return mark
        doubtful = next((row for row, cell in enumerate(cells) if _EITHER_WAY.fullmatch(cell.strip())), None)
        if doubtful is None:
            return "."
        own = "," if "," in cells[doubtful] else "."
        others = set(self._marks.values())
        # Commas that mark decimals in one column do not group thousands in the next.
        if others == {own} or (own == "," and own in others) or (not others and (own == "." or self.separator == ";")):
            return own
        # The mark groups thousands if the values pass from 999 to 1.000, or the table is plainly in English.
        hundreds = any(re.fullmatch(r"-?[1-9]\d\d", cell.strip()) for cell in cells)
        if hundreds or (others == {"."} and self.separator == ","):
            self._marks[name] = "." if own == "," else ","
            return self._marks[name]
        reason = f"is ambiguous: is the {own} a decimal mark? Write numbers as 1234.5, or {_KEY.format('decimal')}"
        raise self.fault(doubtful, name, cells[doubtful], reason)

    def numbers(self, name: str, cells: Sequence[str]) -> Floats:
        mark = self._mark(name, cells)
        with suppress(ValueError):
            if mark == ".":
                return np.array(cells, float)
            if "." not in "".join(cells):
                return np.array([cell.replace(",", ".") for cell in cells], float)
        return np.array([self._number(row, name, cell, mark) for row, cell in enumerate(cells)])

    def _number(self, row: int, name: str, cell: str, mark: str) -> float:
        text = _tidy(cell)
        if (grouped := _GROUPED.match(text)) and grouped[1] != mark:
            text = grouped[0].replace(grouped[1], "") + text[grouped.end() :]
        if ("." if mark == "," else ",") in text and _NUMBER.fullmatch(text):
            raise self.fault(row, name, cell, "has another decimal mark than the rest of the column")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.fault(row, name, cell, "is not a number") from None

    def names(self, name: str, cells: Sequence[str]) -> Strings:
        for row, cell in enumerate(cells):
            if len(cell) > _LONGEST_NAME:
                raise self.fault(row, name, cell, f"is longer than {_LONGEST_NAME} characters")
        return np.array([cell.strip() for cell in cells], str)

    def times(self, name: str, cells: Sequence[str]) -> Floats:
        """Of a column of dates or times of day."""
        if self.date_order:
            return self._times(name, cells, self.date_order)
        readings = {}
        faults = []
        for order in ("dmy", "mdy"):
            try:
                readings[order] = self._times(name, cells, order)
            except InputError as fault:
                faults.append(fault)
            if not faults and cells[0].lstrip()[:4].isdigit():  # the year comes first
                break
        if not readings:
            raise faults[0]
        if len(readings) == 2 and (differ := np.flatnonzero(np.abs(readings["dmy"] - readings["mdy"]) > 0)).size:
            reason = f"is ambiguous: day or month first? Write dates as 2026-05-28, or {_KEY.format('date_order')}"
            raise self.fault(differ[0], name, cells[differ[0]], reason)
        order, times_s = readings.popitem()
        self.date_order = order if faults else None
        return times_s

    def _times(self, name: str, cells: Sequence[str], date_order: str) -> Floats:
        times_s = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if _WORDS.get((text := cell.strip()).lower()) != "nan":
                try:
                    times_s[row] = parse_time(text, date_order)
                except (ValueError, OverflowError):
                    raise self.fault(row, name, cell, "is not a time such as 2026-05-28T20:30:00.5Z") from None
        return times_s


def holds_dates(cells: Sequence[str]) -> bool:
    """Or else numbers, by the first cell that is filled."""
    first = next((cell.strip() for cell in cells if any(map(str.isdigit, cell))), "")
    return bool(re.search(r":|\d[-/T]\d|[A-Za-z]{3}", first) or _DOTTED_DATE.fullmatch(first))


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether most of the cells that are filled do."""
    filled = [_SPACED.sub("", text) for cell in cells if (text := _tidy(cell)) != "nan"]
    return 2 * sum(bool(_NUMBER.fullmatch(text)) and not _DOTTED_DATE.fullmatch(text) for text in filled) >= len(filled)


def with_points(cells: NDArray[Any]) -> NDArray[Any]:
    """A column of numbers with decimal commas gets points, and keeps every digit. Any other stays as it is."""
    filled = [cell.strip() for cell in cells if _tidy(cell) != "nan"]
    marks = {_decimal_mark(cell) for cell in filled if "," in cell}
    if not marks or "." in marks or not all(map(_WITH_COMMA.fullmatch, filled)):
        return cells
    return np.array([re.sub(r"[.\s'’]", "", cell).replace(",", ".") for cell in cells], object)


def numbers_if_faithful(cells: NDArray[Any]) -> NDArray[Any]:
    """A column's text as numbers, unless that would change what it says, as it would of 007 or of a long id."""
    texts = [_tidy(cell) for cell in cells]
    if any(map(_AN_ID.fullmatch, texts)):
        return cells
    try:
        numbers = np.array(texts, float)
    except ValueError:
        return cells
    return cells if np.isnan(numbers).all() and any(cells) else numbers


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip().lower()
    return _WORDS.get(text, text)


def _decimal_mark(cell: str) -> str | None:
    cell = _SPACED.sub("", cell)
    if not _NUMBER.fullmatch(cell) or _EITHER_WAY.fullmatch(cell):
        return None
    marks = [mark for mark in cell if mark in ".,"]
    if len(marks) > 1 and len(set(marks)) == 1:  # they group thousands, or are a date's
        return ("," if marks[0] == "." else ".") if _GROUPED.fullmatch(cell) else None
    return marks[-1] if marks else None
