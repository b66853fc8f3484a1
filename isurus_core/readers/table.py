"""Tables of text, as spreadsheets and loggers save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.mission.reading import Input
from isurus_core.progress import progress
from isurus_core.readers.cells import Cells, holds_dates, holds_numbers
from isurus_core.readers.limits import MAX_SAMPLES, MAX_TABLE_BYTES
from isurus_core.readers.units import base_unit
from isurus_core.text import open_text

Content = Literal["number", "time", "text", "any"]  # any: numbers if most of its cells are, else text
SUFFIXES = (".csv", ".tsv", ".txt")
_SEPARATORS = ",;\t| "
_HEAD_LINES, _MAX_LINE, _BATCH_ROWS = 500, 2**16, 50_000
# Comments, the end mark of DOS, and ruled lines. A spreadsheet's #DIV/0! or #N/A is no comment.
_NO_ROW = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|[%\x1a]|[-=_+|\s]*$")
_SYNONYMS = {"timestamp": "time", "datetime": "time", "lat": "latitude", "lon": "longitude", "long": "longitude"}


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    unit: str | None  # as the header gives it
    bracketed: bool  # and so surely meant as a unit


def _key(text: str) -> str:
    key = re.sub(r"[\W_]+", "", text.lower())
    return _SYNONYMS.get(key, key)


@lru_cache(maxsize=4096)
def _split(title: str) -> tuple[str, str | None, bool]:
    """`Depth (ft)` or `depth_ft` as the name's key, the unit, and whether that was in brackets."""
    if match := re.fullmatch(r"([^(\[]+)[(\[](.+)[)\]]", title):
        return _key(match[1]), match[2].strip(), True
    if (match := re.fullmatch(r"(.*\w)[_ ]([^_ ]+)", title[:200])) and base_unit(match[2]):
        return _key(match[1]), match[2], False
    return _key(title), None, False


def _rows(lines: Iterable[str], separator: str) -> Any:
    tidy = (line.replace("\0", "") for line in lines)
    if separator == " ":
        tidy = (" ".join(line.split()) for line in tidy)
    return csv.reader(tidy, delimiter=separator, skipinitialspace=True)


class Table:
    """`names` are the columns expected, by which the header is told from a title above it."""

    def __init__(self, path: Path, names: Collection[str], given: Input | None = None) -> None:
        self.path, self._given = path, given or Input()
        self.findings: list[Finding] = []
        with open_text(path) as file:
            self._size = path.stat().st_size
            head = list(islice(iter(lambda: file.readline(_MAX_LINE), ""), _HEAD_LINES))
        if self._size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB for a table")
        self._skip, self._separator, titles = self._find_header(head, names)
        self.columns = [Column(index, title, *_split(title)[1:]) for index, title in enumerate(titles)]
        below = [cell.strip("()[] ") for cell in next(_rows(head[self._skip :][:1], self._separator), [])]
        if any(map(base_unit, below)) and not any(re.match(r"[-+.]?\d[^/]*$", cell) for cell in below):
            for column, unit in zip(self.columns, below, strict=False):
                self.columns[column.index] = replace(column, unit=unit, bracketed=True) if unit.strip("-") else column
            self._skip += 1

    def _find_header(self, head: list[str], names: Collection[str]) -> tuple[int, str, list[str]]:
        keys = {_split(name)[0] for name in names} | set(map(_key, names))
        best: tuple[tuple[int, ...], int, str, list[str]] = (), 0, ",", []
        for number, line in enumerate(head, 1):
            for separator in _SEPARATORS if len(line) < _MAX_LINE and re.search("[A-Za-z]{2}|^[^0-9]*$", line) else "":
                titles = [cell.strip() for cell in next(_rows([line.lstrip("#% ")], separator), [])]
                known = len(keys & {key for title in titles for key in (_key(title), _split(title)[0])})
                score = len(titles) > 1, known, sum(map(bool, titles)) * (separator != " ")
                if known and score > best[0]:
                    best = score, number, separator, titles
        if not head:
            raise InputError(f"{self.path} is empty")
        if not best[3]:
            raise InputError(f"{self.path} has no header that names its columns ({', '.join(names)})")
        return best[1:]

    def find(self, name: str) -> Column | None:
        """The column so named, in any letter case and with or without a unit."""
        found = [column for column in self.columns if _key(column.title) == _key(name)]
        found = found or [column for column in self.columns if _split(column.title)[0] == _split(name)[0]]
        if len(found) > 1:
            raise InputError(f"{self.path} has several columns for {name}: {', '.join(c.title for c in found)}")
        return found[0] if found else None

    def missing(self, wanted: str) -> InputError:
        titles = ", ".join(column.title for column in self.columns if column.title)
        return InputError(f"{self.path} has no column {wanted}; its columns are {titles[:400]}")

    def read(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        """In the file's order, with NaN for an empty cell."""
        cells = Cells(self.path, self._separator, self._given.decimal, self._given.date_order)
        date = self.find("date")
        parts: dict[Column, list[NDArray[Any]]] = {column: [] for column in wanted}
        words = {column for column in wanted if wanted[column] == "text"}
        for cells.lines, rows in self._batches():
            texts = {column: [row[column.index] for row in rows] for column in parts}
            words |= {c for c in parts if wanted[c] == "any" and not parts[c] and not holds_numbers(texts[c])}
            numeric = [column for column in parts if column not in words and not holds_dates(texts[column])]
            cells.learn_marks({column.title: texts[column] for column in numeric})
            for column, text in texts.items():
                if wanted[column] == "text":
                    parts[column].append(cells.names(column.title, text))
                elif column in words:
                    parts[column].append(np.array([cell.strip() for cell in text], object))
                elif wanted[column] == "time" and holds_dates(text):
                    if date and date != column and re.match(r"\s*\d\d?:", text[0]):
                        text = [f"{row[date.index]} {cell}" for row, cell in zip(rows, text, strict=True)]
                    parts[column].append(self._dated(column, cells.times(column.title, text)))
                else:
                    parts[column].append(cells.numbers(column.title, text))
        return {
            column: np.concatenate(arrays) if arrays else np.empty(0, str if wanted[column] == "text" else float)
            for column, arrays in parts.items()
        }

    def _dated(self, column: Column, times_s: NDArray[Any]) -> NDArray[Any]:
        known_s = times_s[np.isfinite(times_s)]
        if len(known_s) and known_s.max() < 90_000 and np.diff(np.sort(known_s)).max(initial=0) > 43_200:
            raise InputError(f"{self.path}: the times pass midnight and have no date; add a column named date")
        # A date is not in the unit that the header may name.
        self.columns[column.index] = replace(column, unit=None)
        return times_s

    def _batches(self) -> Iterator[tuple[list[int], list[list[str]]]]:
        """The numbers of the lines, and their cells."""
        width, titles = len(self.columns), [column.title for column in self.columns]
        lines: list[int] = []
        rows: list[list[str]] = []
        short, count = False, 0
        with open_text(self.path) as file, progress(f"Reading {self.path.name}") as advance:
            reader = _rows(islice(file, self._skip, None), self._separator)
            try:
                for row in reader:
                    text = "".join(row).strip()
                    if _NO_ROW.match(text) or row == titles:
                        continue
                    line = self._skip + reader.line_num
                    if "\n" in text and text.count(self._separator) >= width - 1:
                        raise InputError(f"{self.path}, line {line}: a quotation mark on an earlier line is not closed")
                    if "".join(row[width:]).strip() or (short and self._separator == " "):
                        raise InputError(
                            f"{self.path}, line {lines[-1] if len(row) <= width else line}: the row does not have the "
                            f"header's {width} cells; a decimal comma or a date may be splitting one in two"
                        )
                    if len(rows) == _BATCH_ROWS:
                        yield lines, rows
                        lines, rows, count = [], [], count + _BATCH_ROWS
                        advance(file.buffer.tell() / self._size)
                        if count >= MAX_SAMPLES:
                            raise InputError(f"{self.path} has more than the limit of {MAX_SAMPLES:,} rows")
                    short = len(row) < width
                    lines.append(line)
                    rows.append(row + [""] * (width - len(row)) if short else row)
            except csv.Error as error:
                raise InputError(f"{self.path}, line {self._skip + reader.line_num}: {error}") from None
        if short and (self._separator == " " or not self._ends_its_line()):
            message = f"{self.path.name} ends in the middle of line {lines.pop()}, which is left out"
            self.findings.append(Finding("table_cut_short", "info", message, "Nothing is needed."))
            rows.pop()
        if rows:
            yield lines, rows

    def _ends_its_line(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(-1, 2)
            return file.read() in b"\r\n"
