"""One NetCDF file, of which only what is whole is read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.native import DamagedFileError, extra, head_of

_FAULTS = (OSError, RuntimeError, ValueError, IndexError, AttributeError)  # what the library raises for a broken file
_SEAGLIDER_NAME = re.compile(r"p\d{7}(\D.*)?\.nc(\.gz)?")


class NetcdfFile:
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset
        self.variables: dict[str, Any] = dataset.variables
        self.lost: set[str] = set()  # the variables that could not be read

    @property
    def damage(self) -> str:
        return f"is cut short or broken, and lacks {len(self.lost):,} of its variables" if self.lost else ""

    def attribute(self, name: str, of: str | None = None) -> str:
        """Of the file, or of a variable."""
        holder = self.variables[of] if of else self.dataset
        return str(holder.getncattr(name)).strip() if name in holder.ncattrs() else ""

    def is_numeric(self, name: str) -> bool:
        return getattr(self.variables[name].dtype, "kind", "") in ("f", "i", "u")

    def raw(self, name: str) -> Any:
        try:
            return self.variables[name][...] if name in self.variables else None
        except _FAULTS:
            self.lost.add(name)
            return None

    def numbers(self, name: str) -> Floats | None:
        """Unpacked, and NaN where the file marks none. Flags of quality may be stored as characters."""
        if (values := self.raw(name)) is None:
            return None
        if self.is_numeric(name):
            return np.ma.filled(np.ma.asarray(values, float), np.nan).ravel()
        text = b"".join(np.ma.filled(values, b" ").astype("S").ravel().tolist())
        digits = np.frombuffer(text, np.uint8) - float(ord("0"))
        return np.where((digits >= 0) & (digits <= 9), digits, np.nan)

    def has_values(self, name: str) -> bool:
        values = self.good(name)
        return values is not None and bool(np.isfinite(values).any())

    def text(self, name: str) -> str:
        if name not in self.variables or self.is_numeric(name) or (values := self.raw(name)) is None:
            return ""
        items = np.ma.compressed(values).tolist()
        return "".join(each.decode(errors="replace") if isinstance(each, bytes) else each for each in items).strip()

    def number(self, name: str) -> float:
        values = self.numbers(name)
        return float(values[0]) if values is not None and len(values) else np.nan

    def good(self, name: str) -> Floats | None:
        """Without the values that its flags call bad or probably bad, as Argo and QARTOD number them."""
        values = self.numbers(name)
        flags = self.numbers(f"{name}_qc" if f"{name}_qc" in self.variables else f"{name}_QC")
        if values is None or flags is None or len(flags) not in (1, len(values)):
            return values
        return np.where(np.isin(flags, (3, 4)), np.nan, values)


def is_seaglider_dive(file: Path) -> bool:
    """One that was renamed is known by its dimensions."""
    if _SEAGLIDER_NAME.fullmatch(file.name.lower()):
        return True
    head = head_of(file) if file.suffix.lower() == ".nc" else b""
    return b"sg_data_point" in head and b"gps_info" in head


@contextmanager
def opened(data: bytes) -> Iterator[NetcdfFile]:
    """From memory, since on disk the library reads zeros past the end of a file that is cut short."""
    library = extra("netCDF4", "netcdf", "NetCDF files")
    try:
        dataset = library.Dataset("memory", memory=data)
    except _FAULTS:
        raise DamagedFileError("is cut short, or is no NetCDF file") from None
    with dataset:
        yield NetcdfFile(dataset)
