"""Tables of text, as spreadsheets and loggers save them."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from datetime import timezone, tzinfo
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.limits import MAX_SAMPLES, MAX_TABLE_BYTES
from isurus_core.formats.series import Column, Content, MissingColumnError, Series
from isurus_core.formats.tables import workbook
from isurus_core.formats.tables.cells import Cells, Unread, holds_dates, holds_numbers, with_points
from isurus_core.formats.tables.header import MAX_LINE, NO_ROW, find_header, rows_of
from isurus_core.formats.tables.remarks import marks_for_no_value, stated_zone
from isurus_core.formats.times import zone_in
from isurus_core.formats.titles import split_title
from isurus_core.mission.reading import Input
from isurus_core.progress import progress
from isurus_core.streams.units import base_unit
from isurus_core.text import encoding_of, open_text

SUFFIXES = (".csv", ".tsv", ".txt", *workbook.SUFFIXES)
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_HEAD_LINES = 500
_BATCH_ROWS = 50_000
_MOST_MISSHAPEN = 0.02  # of the rows: more show that the cells are parted wrongly
_MOST_NUMBERLIKE = 0.05  # of a column's cells
_PLAIN_BYTES_AT_ONCE = 4 << 20


class Table(Series):
    """`names` are the columns expected. If some are numbers, which count from 1, the table needs no header.

    A `verbatim` table is passed on to its owner, so none of its cells is tidied, and no row with a time is a comment.
    """

    def __init__(self, path: Path, names: Collection[str], given: Input | None = None, verbatim: bool = False) -> None:
        super().__init__(path.name, str(path))
        self.path = path
        self._given = given or Input()
        if path.suffix.lower() in _OTHER_WORKBOOKS:
            raise InputError(f"{path} is a kind of workbook that is not read: save it as .xlsx or as CSV")
        self._size = path.stat().st_size if path.is_file() else 0
        if self._size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB for a table")
        is_workbook = path.suffix.lower() in workbook.SUFFIXES
        self._sheet = workbook.sheet_text(path, self._given.sheet, verbatim) if is_workbook else None
        self._encoding = encoding_of(path) if self._sheet is None else None
        if self._size > 2 * MAX_SAMPLES and self._count_lines() > MAX_SAMPLES + _HEAD_LINES:
            raise self._too_long()
        with self._open() as file:
            head = list(islice(iter(lambda: file.readline(MAX_LINE), ""), _HEAD_LINES))
        if not head:
            raise InputError(f"{path} is empty")
        if (header := find_header(head, names)) is None:
            raise MissingColumnError(
                f"{path} has no header that names its columns ({', '.join(names)}); "
                "those of a log's table can be mapped by number under inputs, as in fields: {time: 1}"
            )
        self._skip, self._separator, titles = header
        self.columns = [Column(index, title, *split_title(title)[1:]) for index, title in enumerate(titles)]
        below: list[str] = next(rows_of([line.lstrip("#% ") for line in head[self._skip :][:1]], self._separator), [])
        below = [cell.strip("()[] ") for cell in below]
        fits = len(below) == len(titles) or not NO_ROW.match("".join(head[self._skip :][:1]))
        if (
            fits
            and any(base_unit(cell) or cell.startswith(("UTC", "GMT")) for cell in below)
            and not any(re.match(r"[-+.]?\d[^/]*$", cell) for cell in below)
        ):
            for column, unit in zip(self.columns, below, strict=False):
                self.columns[column.index] = replace(column, unit=unit, bracketed=True) if unit.strip("-") else column
            self._skip += 1
        self._time = self.find("time") if verbatim else None
        self._remarks = [line for number, line in enumerate(head) if number < self._skip or line.startswith(("#", "%"))]
        self._marks = list(marks_for_no_value(self._remarks))
        self._misshapen: list[int] = []  # the numbers of such lines

    def _open(self) -> AbstractContextManager[TextIO]:
        if self._sheet is None:
            return open_text(self.path, self._encoding)
        return io.TextIOWrapper(io.BytesIO(self._sheet.encode()), "utf-8")

    def _count_lines(self) -> int:
        """Those that are not empty, without the minutes that it takes to parse them."""
        with self._open() as file:
            return sum(block.count("\n") - block.count("\n\n") for block in iter(lambda: file.read(1 << 22), ""))

    def _too_long(self) -> InputError:
        return InputError(f"{self.path} has more than the limit of {MAX_SAMPLES:,} rows")

    def read(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        has_words = {"text", "verbatim"} & set(wanted.values())
        read = (not has_words and self._plain_numbers(wanted)) or self._read_cells(wanted)
        for column, values in read.items():
            if wanted[column] != "time" and values.dtype == float and (marked := np.isin(values, self._marks)).any():
                values[marked] = np.nan
                message = f"{self.name}: {marked.sum():,} values of {column.name} are marked as none, and are gaps"
                self.findings.append(
                    Finding(
                        "fill_values", "info", message, "Nothing is needed.", source=self.name, size=int(marked.sum())
                    )
                )
        return read

    def _read_cells(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        cells = Cells(self.path, self._separator, self._given.decimal, self._given.date_order)
        parts: dict[Column, list[NDArray[Any]]] = {column: [] for column in wanted}
        words = {column for column in wanted if wanted[column] in ("text", "verbatim")}
        for cells.lines, rows in self._batches():
            texts = {column: [row[column.index] for row in rows] for column in parts}
            words |= {c for c in parts if wanted[c] == "any" and not parts[c] and not holds_numbers(texts[c])}
            numeric = [column for column in parts if column not in words and not holds_dates(texts[column])]
            cells.learn_marks({column.name: texts[column] for column in numeric})
            for column, text in texts.items():
                if wanted[column] == "text":
                    parts[column].append(cells.names(column.name, text))
                elif wanted[column] == "verbatim":
                    parts[column].append(np.array(text, object))
                elif column in words:
                    parts[column].append(np.array([cell.strip() for cell in text], object))
                elif wanted[column] == "time" and column not in numeric:
                    parts[column].append(self._times(column, rows, cells))
                else:
                    parts[column].append(cells.numbers(column.name, text))
        read = {
            column: np.concatenate(arrays) if arrays else np.empty(0, str if wanted[column] == "text" else float)
            for column, arrays in parts.items()
        }
        for column, values in read.items():
            if unread := cells.unread[column.name]:
                self._count_unread(
                    column, unread, int(np.sum(np.isfinite(values) if values.dtype == float else values != ""))
                )
        if self._separator != ",":  # between commas, a comma within a cell may as well part the items of a list
            read |= {column: with_points(read[column]) for column in read if wanted[column] == "verbatim"}
        return read

    def _count_unread(self, column: Column, unread: list[Unread], sound: int) -> None:
        """A bad cell is a gap. So many that the column may mean something else are an error."""
        line, cell, reason = unread[0]
        # Were these numbers in a form of their own, such as `<0.5`, their loss would bias the rest.
        numberlike = [each for each in unread if re.match(r"[^#]*\d", each.cell)]
        if biased := len(numberlike) > max(3, _MOST_NUMBERLIKE * sound):
            line, cell, reason = numberlike[0]
        if biased or len(unread) >= sound:
            raise InputError(f"{self.path}, line {line}, column {column.name}: {cell!r} {reason}")
        others = f"; so are {len(unread) - 1:,} more of that column" if len(unread) > 1 else ""
        message = f"{self.name}, line {line}, column {column.name}: {cell!r} {reason}, and is a gap{others}"
        cure = "Nothing is needed if those cells hold no measurement. Otherwise correct them."
        self.findings.append(Finding("unreadable_cells", "warning", message, cure, source=self.name, size=len(unread)))

    def _times(self, column: Column, rows: list[list[str]], cells: Cells) -> NDArray[Any]:
        text = [row[column.index] for row in rows]
        date = self.find("date")
        if date and date != column and re.match(r"\s*\d+:", text[len(text) // 2]):
            text = [f"{row[date.index].removesuffix('T00:00:00')} {row[column.index]}" for row in rows]
        # These are seconds, whatever unit the header may name.
        self.columns[column.index] = replace(column, unit="time_of_day", bracketed=True)
        return cells.times(column.name, text, self._zone(column, date))

    def _zone(self, *columns: Column | None) -> tzinfo:
        stated = [f"{each.title} {each.unit or ''}" for each in columns if each] + [stated_zone(self._remarks)]
        for text in [self._given.time_zone] if self._given.time_zone else stated:
            with suppress(ValueError):
                if zone := zone_in(text):
                    return zone
                if not self._given.time_zone:
                    continue
            raise InputError(
                f"{self.path}: {text.strip()!r} does not tell how far the times are from UTC. Name the zone in the "
                "header, as in `time (UTC+1)`, or for a log's table give `time_zone: Europe/Lisbon` under its input"
            )
        return timezone.utc

    def _plain_numbers(self, wanted: Collection[Column]) -> dict[Column, NDArray[Any]] | None:
        """Most tables have a bare number in every cell, and can be read ten times as fast."""
        if self._separator != "," or self._given.decimal == ",":
            return None
        parts: dict[Column, list[NDArray[Any]]] = {column: [] for column in wanted}
        count = 0
        with self._open() as file, self._progress(file) as advance, suppress(ValueError, UserWarning):
            list(islice(iter(file.readline, ""), self._skip))
            while lines := file.readlines(_PLAIN_BYTES_AT_ONCE):
                with warnings.catch_warnings():
                    warnings.simplefilter("error")  # as of lines that hold no row
                    values = np.loadtxt(lines, delimiter=",", comments=None, ndmin=2)
                if values.shape[1] != len(self.columns):
                    return None
                if (count := count + len(values)) > MAX_SAMPLES:
                    raise self._too_long()
                for column, arrays in parts.items():
                    arrays.append(values[:, column.index].copy())
                advance()
            return {column: np.concatenate(parts.pop(column)) for column in wanted} if count else None
        return None

    @contextmanager
    def _progress(self, file: TextIO) -> Iterator[Callable[[], None]]:
        with progress(f"Reading {self.path.name}") as advance:
            yield lambda: advance(file.buffer.tell() / (len(self._sheet or "") or self._size))

    def _batches(self) -> Iterator[tuple[list[int], list[list[str]]]]:
        """The numbers of the lines, and their cells."""
        lines: list[int] = []
        rows: list[list[str]] = []
        count = 0
        self._misshapen = []
        with self._open() as file, self._progress(file) as advance:
            for line, row in self._rows(file):
                if len(rows) == _BATCH_ROWS:
                    yield lines, rows
                    lines = []
                    rows = []
                    advance()
                if (count := count + 1) > MAX_SAMPLES:
                    raise self._too_long()
                lines.append(line)
                rows.append(row)
        self._count_misshapen(count)
        if rows:
            yield lines, rows

    def _rows(self, file: TextIO) -> Iterator[tuple[int, list[str]]]:
        width = len(self.columns)
        titles = [column.title for column in self.columns]
        short: tuple[int, list[str]] | None = None  # held back, since it may be the last
        reader = rows_of(islice(file, self._skip, None), self._separator)
        try:
            for row in reader:
                text = "".join(row).strip()
                if (NO_ROW.match(text) and not self._has_time(row)) or row == titles:
                    continue
                line = self._skip + reader.line_num
                if self._sheet is None and "\n" in text and text.count(self._separator) >= width - 1:
                    raise InputError(f"{self.path}, line {line}: a quotation mark on an earlier line is not closed")
                if short and self._separator == " ":
                    self._misshapen.append(short[0])
                elif short:
                    yield short
                short = (line, row + [""] * (width - len(row))) if len(row) < width else None
                if "".join(row[width:]).strip():
                    self._misshapen.append(line)
                elif not short:
                    yield line, row
        except csv.Error as error:
            raise InputError(f"{self.path}, line {self._skip + reader.line_num}: {error}") from None
        if short and (self._separator == " " or not self._ends_its_line()):
            message = f"{self.name} ends in the middle of line {short[0]}, which is left out"
            self.findings.append(Finding("table_cut_short", "info", message, "Nothing is needed.", source=self.name))
            self.dropped["cut_short"] = 1
        elif short:
            yield short

    def _count_misshapen(self, sound: int) -> None:
        if not (count := len(self._misshapen)):
            return
        fault = f"line {self._misshapen[0]}: the row does not have the header's {len(self.columns)} cells"
        # A verbatim table's owner expects every row back.
        if count > _MOST_MISSHAPEN * sound or self._time:
            raise InputError(f"{self.path}, {fault}; a decimal comma or a date may be splitting one in two")
        self.dropped["misshapen"] = count
        message = f"{self.name}, {fault}, and is left out" + f"; so are {count - 1:,} more" * (count > 1)
        cure = "Nothing is needed if the logger garbled them. Otherwise correct them."
        self.findings.append(Finding("unreadable_cells", "warning", message, cure, source=self.name, size=count))

    def _has_time(self, row: list[str]) -> bool:
        """A sample's name, such as #12, may begin as a comment does."""
        whole = self._time and len(row) == len(self.columns)
        return bool(self._time and whole and row[self._time.index][:1].isdigit())

    def _ends_its_line(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(-2, 2)
            return self._sheet is not None or file.read().rstrip(b"\0")[-1:] in (b"\r", b"\n")
