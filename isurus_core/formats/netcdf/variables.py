"""The variables of NetCDF files as the columns of a series, with the CF conventions' times and units."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.formats.native import DamagedFileError, extra, unpacked
from isurus_core.formats.netcdf.file import NetcdfFile, opened
from isurus_core.formats.series import Column, Content, Series

_SPELLINGS = {
    r"(decimal_?)?(arc_?)?deg(ree)?s?[ _]?(north|east|n|e|true|t)?": "deg",
    r"deg(ree)?s?[ _]?c(elsius)?": "degC",
    r"(s|siemens|mhos?)[ .]?(/m|m\^?-1)": "S/m",
    r"(ms|mmhos?)[ .]?(/cm|cm\^?-1)": "mS/cm",
    r"m[ .]?s\^?-1": "m/s",
    r"cm[ .]?s\^?-1": "cm/s",
    r"mm[ .]?s\^?-1": "mm/s",
    r".+ since .+": "s",  # as `values_of` gives it
    r"1|none|n/a|": None,
}


def unit_of(file: NetcdfFile, name: str) -> str | None:
    """In our spelling."""
    unit = file.attribute("units", name)
    return next((ours for theirs, ours in _SPELLINGS.items() if re.fullmatch(theirs, unit, re.IGNORECASE)), unit)


def is_time(file: NetcdfFile, name: str) -> bool:
    return " since " in file.attribute("units", name).lower()


def dimension_of(file: NetcdfFile, name: str) -> str | None:
    """Along which a variable is a series of numbers. Dimensions of size 1, as that of one trajectory, do not count."""
    variable = file.variables[name]
    long = [each for each, size in zip(variable.dimensions, variable.shape, strict=True) if size != 1]
    along = long or variable.dimensions[-1:]
    return along[0] if len(along) == 1 and file.is_numeric(name) else None


def values_of(file: NetcdfFile, name: str) -> Floats | None:
    """Times are in seconds since 1970."""
    values = file.good(name)
    if values is None or not is_time(file, name):
        return values
    units = file.attribute("units", name)
    calendar = file.attribute("calendar", name).lower() or "standard"
    # The library's dates end at microseconds.
    per = 1000.0 if units.lower().startswith("nano") else 1.0
    try:
        first, second = extra("netCDF4", "netcdf", "NetCDF files").num2date(
            [0, 1], re.sub("(?i)^nano", "micro", units), calendar, only_use_cftime_datetimes=False
        )
        epoch = (
            datetime(1970, 1, 1) if isinstance(first, datetime) else type(first)(1970, 1, 1, calendar=first.calendar)
        )
        return (first - epoch).total_seconds() + values / per * ((second - first) / timedelta(seconds=1))
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"the times of {name} are in {units[:80]!r}, which names no date") from None


class Variables(Series):
    """Of one file, or of several one after another."""

    def __init__(self, name: str, files: Sequence[Path]) -> None:
        super().__init__(name, name)
        self._files = files
        try:
            with opened(unpacked(files[0])[0]) as file:
                names = [name for name in file.variables if dimension_of(file, name)]
                self.columns = [Column(index, name, unit_of(file, name), True) for index, name in enumerate(names)]
        except DamagedFileError as error:
            raise InputError(f"{files[0]} {error}") from None

    def find(self, name: str) -> Column | None:
        """Names that differ only in case are different variables."""
        return next((column for column in self.columns if column.title == name), None) or super().find(name)

    def read(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        pieces = [piece for file in self._files if (piece := self._rows_in(file, list(wanted))) is not None]
        rows = np.concatenate(pieces, axis=1) if pieces else np.empty((len(wanted), 0))
        timed = np.array([content == "time" for content in wanted.values()])
        # Instruments share the rows, and a fix may be repeated on each until the next.
        filled = np.isfinite(rows[timed]).all(axis=0) & (np.isfinite(rows[~timed]).any(axis=0) | timed.all())
        rows = rows[:, filled]
        same = (rows[:, 1:] == rows[:, :-1]) | (np.isnan(rows[:, 1:]) & np.isnan(rows[:, :-1]))
        rows = rows[:, np.r_[True, ~same.all(axis=0)][: rows.shape[1]]]
        return {
            column: np.array([f"{value:.15g}" for value in values]) if content in ("text", "verbatim") else values
            for (column, content), values in zip(wanted.items(), rows, strict=True)
        }

    def _rows_in(self, path: Path, columns: list[Column]) -> Floats | None:
        """None for a damaged file, of which the format tells."""
        try:
            with opened(unpacked(path)[0]) as file:
                present = [column for column in columns if column.title in file.variables]
                if len({file.variables[column.title].size for column in present}) > 1:
                    along = ", ".join(f"{each.title} along {dimension_of(file, each.title)}" for each in present)
                    raise InputError(f"{path} has {along}; map the time that goes with them")
                if other := next((each for each in present if unit_of(file, each.title) != each.unit), None):
                    raise InputError(f"{path} has {other.title} in another unit than {self._files[0].name} has")
                read = {column: values_of(file, column.title) for column in present}
        except DamagedFileError:
            return None
        count = max((len(values) for values in read.values() if values is not None), default=0)
        return np.array([np.full(count, np.nan) if (values := read.get(each)) is None else values for each in columns])
