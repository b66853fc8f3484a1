"""A sheet of an Excel workbook, as the text of a table."""

import csv
import io
import warnings
import zlib
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from isurus_core.errors import InputError
from isurus_core.formats.limits import MAX_TABLE_BYTES

SUFFIXES = (".xlsx", ".xlsm")
_DAY_ZERO = datetime(1899, 12, 31)
_NO_DATE = datetime(1900, 3, 1)


def sheet_text(path: Path, sheet: str | None, verbatim: bool = False) -> str:
    """Of the sheet so named, or else of the only one that holds anything. A `verbatim` cell is not tidied."""
    try:
        sheets = _sheets(path.resolve(), verbatim, path.stat().st_mtime_ns, path.stat().st_size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or 'it is no workbook'}") from None
    except (BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, EOFError):
        raise InputError(f"{path} is not an Excel workbook, or is damaged or locked: save it again as .xlsx") from None
    found = [text for name, text in sheets.items() if sheet is None or name.casefold() == sheet.casefold()]
    if sheets and len(found) != 1:
        lack = f"no sheet {sheet}" if sheet else "several sheets"
        raise InputError(
            f"{path} has {lack}: it holds {', '.join(sheets)}. Keep one, or for a log's table give `sheet` under inputs"
        )
    return found[0] if found else ""


@lru_cache(maxsize=1)
def _sheets(path: Path, verbatim: bool, *_: int) -> dict[str, str]:
    """Several streams may share a workbook. Its time and size are given, so that a changed one is read again."""
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_TABLE_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_TABLE_BYTES >> 20} MiB for a table")
    sheets = {}
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, and rows past it would be lost
            text = io.StringIO()
            if verbatim:
                rows = ([_as_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows())
            else:
                rows = ([_cell(value) for value in row] for row in sheet.iter_rows(values_only=True))
            csv.writer(text, lineterminator="\n").writerows(rows)
            if text.getvalue().strip(',"\n '):
                sheets[sheet.title] = text.getvalue()
    return sheets


def _as_shown(value: object, number_format: str | None) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _cell(value)
    # A format of only zeros is how a sheet keeps the leading zeros of an id.
    width = len(number_format) if number_format and set(number_format) == {"0"} else 0
    return repr(value).removesuffix(".0").zfill(width)


def _cell(value: object) -> str:
    if isinstance(value, datetime) and value < _NO_DATE:  # a time of day that has run past 24:00
        value = value - _DAY_ZERO
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    if isinstance(value, float) and len(repr(value).partition(".")[2]) == 3:
        return f"{value}0" if "e" not in repr(value) else repr(value)  # so that 1.234 cannot be taken for 1234
    return "" if value is None else " ".join(str(value).split())
