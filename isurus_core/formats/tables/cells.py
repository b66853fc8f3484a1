"""The cells of a table, as numbers and times."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Bools, Floats, Strings
from isurus_core.errors import InputError
from isurus_core.formats.times import parse_time

_WORDS = dict.fromkeys(["", "na", "n/a", "#n/a", "null", "none", "nat", "-nan(ind)"], "nan")
_WORDS |= {"true": "1", "false": "0"}
_DASHES = re.compile(r"[-–—_*][-–—_*.,: ]*")  # what a display shows while it has no value
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_NEGATIVE = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")  # as accountants write it
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is a thousand and more to half the world
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(\1\d{3})*(?!\d)")
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3})")  # marks that can only group thousands
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_WITH_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([.\s'’]\d{3})+)(,\d+)?([eE][-+]?\d+)?")
_AN_ID = re.compile(r"0\d+|[-+]?\d{16,}|.*_.*")  # Python would read 12_3 as 123
_KEY = "for a log's table give `{}` under the mission's inputs"
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
_LONGEST_NAME = 100


class Unread(NamedTuple):
    """A cell that was taken for empty."""

    line: int
    cell: str
    reason: str


class Cells:
    """Converts one table's cells, a batch of rows at a time. Decimal marks and the order of dates hold throughout."""

    def __init__(self, path: Path, separator: str, decimal: str | None, date_order: str | None) -> None:
        self.path = path
        self.separator = separator
        self.decimal = decimal
        self.date_order = date_order
        self.lines: Sequence[int] = ()  # of the batch
        self._marks: dict[str, str] = {}
        self.unread: dict[str, list[Unread]] = defaultdict(list)  # by column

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
        text = _NEGATIVE.sub(r"-\1\2", _tidy(cell))
        if (grouped := _GROUPED.match(text)) and grouped[1] != mark:
            text = grouped[0].replace(grouped[1], "") + text[grouped.end() :]
        if ("." if mark == "," else ",") in text and _NUMBER.fullmatch(text):
            return self._gap(row, name, cell, "has another decimal mark than the rest of the column")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return self._gap(row, name, cell, "is not a number")

    def _gap(self, row: int, name: str, cell: str, reason: str) -> float:
        self.unread[name].append(Unread(self.lines[row], cell[:60], reason))
        return np.nan

    def names(self, name: str, cells: Sequence[str]) -> Strings:
        for row, cell in enumerate(cells):
            if len(cell) > _LONGEST_NAME:
                self._gap(row, name, cell, f"is longer than {_LONGEST_NAME} characters")
        return np.array([cell.strip() * (len(cell) <= _LONGEST_NAME) for cell in cells], str)

    def times(self, name: str, cells: Sequence[str], zone: tzinfo) -> Floats:
        """Of a column of dates or times of day."""
        filled = np.array([_tidy(cell) != "nan" for cell in cells])
        readings = {order: _times(cells, filled, order, zone) for order in self._date_orders(cells)}
        counts = {order: np.isfinite(times_s).sum() for order, times_s in readings.items()}
        best, *as_good = (order for order in readings if counts[order] == max(counts.values()))
        for other in as_good:
            if (differ := np.flatnonzero(np.abs(readings[best] - readings[other]) > 0)).size:
                first = " or ".join(_FIRST[order] for order in (best, *as_good))
                reason = f"is ambiguous: {first} first? Write dates as 2026-05-28, or {_KEY.format('date_order')}"
                raise self.fault(differ[0], name, cells[differ[0]], reason)
        if len(readings) > 1 and not as_good:
            self.date_order = best
        for row in np.flatnonzero(filled & np.isnan(readings[best])).tolist():
            self._gap(row, name, cells[row], "is not a time such as 2026-05-28T20:30:00.5Z")
        return readings[best]

    def _date_orders(self, cells: Sequence[str]) -> list[str]:
        if self.date_order:
            return [self.date_order]
        usual = cells[len(cells) // 2].lstrip()
        if re.match(r"\d{6}(?!\d)", usual):  # NMEA puts the day first, and many loggers the year
            return ["dmy", "mdy", "ymd"]
        return ["dmy"] if re.match(r"\d{4}|\d+:", usual) else ["dmy", "mdy"]


def _times(cells: Sequence[str], filled: Bools, date_order: str, zone: tzinfo) -> Floats:
    times_s = np.full(len(cells), np.nan)
    for row in np.flatnonzero(filled).tolist():
        with suppress(ValueError, OverflowError):
            times_s[row] = parse_time(cells[row].strip(), date_order, zone)
    return times_s


def holds_dates(cells: Sequence[str]) -> bool:
    """Or else numbers, by most of the first cells that are filled."""
    first = list(islice((cell.strip() for cell in cells if any(map(str.isdigit, cell))), 5))
    dates = [cell for cell in first if re.search(r":|\d[-/T]\d|[A-Za-z]{3}", cell) or _DOTTED_DATE.fullmatch(cell)]
    return 2 * len(dates) > len(first)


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
    return "nan" if _DASHES.fullmatch(text) else _WORDS.get(text, text)


def _decimal_mark(cell: str) -> str | None:
    cell = _SPACED.sub("", cell)
    if not _NUMBER.fullmatch(cell) or _EITHER_WAY.fullmatch(cell):
        return None
    marks = [mark for mark in cell if mark in ".,"]
    if len(marks) > 1 and len(set(marks)) == 1:  # they group thousands, or are a date's
        return ("," if marks[0] == "." else ".") if _GROUPED.fullmatch(cell) else None
    return marks[-1] if marks else None
