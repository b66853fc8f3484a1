"""What the formats in which vehicles save their own logs have in common: many files, read as one deployment."""

import hashlib
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from isurus_core.declination import declination_deg
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags import Bags
from isurus_core.formats.format import Format
from isurus_core.formats.limits import MAX_DEPLOYED_PAUSE_S, MAX_TABLE_BYTES
from isurus_core.formats.parts import Columns, Part, joined, listed, one_deployment
from isurus_core.formats.series import Arrays, Series
from isurus_core.formats.tables import Tables
from isurus_core.mission import load_mission
from isurus_core.mission.reading import Input
from isurus_core.output import written_by_isurus
from isurus_core.streams import KINDS
from isurus_core.streams.carried import OWN_CURRENT, OWN_TRACK, Channel, OwnCurrent, OwnTrack
from isurus_core.streams.declaration import Stream

_FOLDER_LEVELS = 3  # as in delayed/nav/logs
_GZIP = b"\x1f\x8b"


class DamagedFileError(Exception):
    """Nothing of one file can be read. The text follows the file's name, as in "is empty"."""


@dataclass
class Contents:
    """A deployment in our terms. A stream's columns are its quantities, in the units that it declares."""

    streams: dict[str, tuple[str, Columns]] = field(default_factory=dict)  # each with the files' own name for it
    carried: dict[str, Stream] = field(default_factory=dict)
    keys: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # that gave it, in the order of their times

    def add(self, stream: str, label: str, columns: Columns | None) -> None:
        if columns and len(columns["time"]):
            self.streams[stream] = label, columns

    def add_own(self, track: Columns | None, current: Columns | None = None) -> None:
        if track and len(track["time"]):
            self.carried[OWN_TRACK] = OwnTrack(track["time"], track["latitude"], track["longitude"])
        if current and len(current["time"]):
            self.carried[OWN_CURRENT] = OwnCurrent(current["time"], current["north"], current["east"])

    def add_channel(self, title: str, columns: Columns, unit: str) -> None:
        name = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_") or "channel"
        while name in KINDS or name in self.carried or name in (OWN_TRACK, OWN_CURRENT, "soundings"):
            name += "_raw"
        self.carried[name] = Channel(columns["time"], columns["value"], unit)

    @property
    def middle_fix(self) -> tuple[float, float, float] | None:
        """Its latitude, longitude and time."""
        for stream in ("gnss", "fixes"):
            if "latitude" in (fixes := self.streams.get(stream, ("", {}))[1]):
                row = np.argsort(fixes["latitude"])[len(fixes["time"]) // 2]
                return float(fixes["latitude"][row]), float(fixes["longitude"][row]), float(fixes["time"][row])
        return None

    def take_headings_as_magnetic(self, logged_deg: float | None = None) -> float:
        """Returns the declination: the model's, or outside its years the one that the vehicle logged, or else 0."""
        modelled_deg = declination_deg(*fix) if (fix := self.middle_fix) else None
        if modelled_deg is not None or logged_deg is not None:
            self.keys["declination_deg"] = logged_deg if modelled_deg is None else "auto"
        return modelled_deg or logged_deg or 0.0


class Native(Format):
    """A subclass says which files are its own, reads one, and puts what they all hold in our terms."""

    pattern: ClassVar[re.Pattern[str]]  # of its files' names, in lower case
    longest_pause_s = MAX_DEPLOYED_PAUSE_S  # within what its files are read as
    whole = "deployment"  # what that is called

    @classmethod
    def is_own(cls, file: Path) -> bool:
        return bool(cls.pattern.fullmatch(file.name.lower()))

    @classmethod
    def claims(cls, path: Path) -> bool:
        if path.is_file():
            return cls.is_own(path)
        return any(map(cls.is_own, files_under(path))) and not is_other_log(path)

    def twin_of(self, file: Path) -> str:
        """What the names of files that were written together have in common."""
        return file.name

    def read(self, file: Path, data: bytes) -> Part:
        raise NotImplementedError

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        raise NotImplementedError

    @cached_property
    def own_files(self) -> list[Path]:
        if self.path.is_dir():
            return [file for file in files_under(self.path) if self.is_own(file)]
        beside = (file for file in files_under(self.path.parent, 0) if self.twin_of(file) == self.twin_of(self.path))
        return [file for file in beside if self.is_own(file)] or [self.path]

    def parts(self, findings: list[Finding]) -> list[Part]:
        parts = []
        seen = set()
        copies = []
        for file in self.own_files:
            try:
                data, damage = unpacked(file)
                if (digest := hashlib.sha1(data, usedforsecurity=False).digest()) in seen:
                    copies.append(file.name)
                    continue
                part = self.read(file, data)
                part.damage = damage or part.damage
                seen.add(digest)
            except DamagedFileError as error:
                part = Part(file, damage=str(error))
            parts.append(part)
        if copies:
            message = f"some files are copies of others, and count once: {listed(copies)}"
            findings.append(Finding("repeated_file", "info", message, "Nothing is needed.", size=len(copies)))
        return parts

    @cached_property
    def contents(self) -> Contents:
        return self.gathered()

    def gathered(self, may_be_empty: bool = False) -> Contents:
        made = Contents()
        parts = self.parts(made.findings)
        damaged = [f"{part.path.name} {part.damage}" for part in parts if part.damage]
        if not (parts := [part for part in parts if part.series]):
            if may_be_empty and not damaged:
                return made
            raise InputError(f"{self.path} gives no data: {listed(damaged) or 'its files hold no readings'}")
        if damaged:
            message = f"only what is whole is read of damaged files: {listed(damaged)}"
            cure = "Copy them from the vehicle again."
            made.findings.append(Finding("damaged_file", "warning", message, cure, size=len(damaged)))
        parts = one_deployment(parts, self.longest_pause_s, self.whole, made.findings)
        made.files = [part.path for part in parts]
        units = {name: unit for part in parts for name, unit in part.units.items()}
        self.interpret(joined(parts), units, made)
        if fix := made.middle_fix:
            made.keys["origin"] = {"latitude": round(fix[0], 6), "longitude": round(fix[1], 6)}
        return made

    def files(self) -> Iterable[Path]:
        return self.own_files

    def names(self) -> Collection[str]:
        return [label for label, _ in self.contents.streams.values()]

    def series(self, name: str, titles: Collection[str], given: Input) -> Series:
        stream, columns = next((key, each[1]) for key, each in self.contents.streams.items() if each[0] == name)
        units = {"time": "s"} | {title: unit for title, unit in KINDS[stream].units.items() if unit}
        return Arrays(name, columns, units)

    def default_input(self, stream: str) -> Input | None:
        return Input(file=self.contents.streams[stream][0]) if stream in self.contents.streams else None

    def mission_keys(self) -> dict[str, Any]:
        return self.contents.keys

    def carried(self) -> dict[str, Stream]:
        return self.contents.carried

    def findings(self) -> list[Finding]:
        return self.contents.findings


def files_under(folder: Path, levels: int = _FOLDER_LEVELS) -> Iterator[Path]:
    """But for hidden ones, and results of ours."""
    try:
        entries = sorted(folder.iterdir())
        ours = written_by_isurus(folder)
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ours:
            continue
        if entry.is_file():
            yield entry
        elif levels:
            yield from files_under(entry, levels - 1)


def is_other_log(folder: Path) -> bool:
    """A bag, or tables that were made of the vehicle's files, are the log wherever they are present."""
    tables = Tables(folder)
    if Bags.claims(folder) or tables.default_input("attitude") or tables.default_input("depth"):
        return True
    missions = [file for file in files_under(folder, 0) if file.name.lower() in ("mission.yaml", "mission.yml")]
    return any(load_mission(file).inputs.attitude.file in tables.names() for file in missions)


def head_of(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(2**16)
    except OSError:
        return b""


def unpacked(file: Path) -> tuple[bytes, str]:
    """Its bytes, without gzip if it has that; and what was lost of them."""
    try:
        if file.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{file} is larger than the limit of {MAX_TABLE_BYTES / 2**30:.0f} GiB")
        data = file.read_bytes()
    except OSError as error:
        raise DamagedFileError(f"cannot be opened ({error.strerror})") from None
    if not data:
        raise DamagedFileError("is empty")
    return _gunzipped(file, data) if data.startswith(_GZIP) else (data, "")


def _gunzipped(file: Path, data: bytes) -> tuple[bytes, str]:
    """In small steps, so that all before a cut is kept."""
    whole = bytearray()
    unpacker = zlib.decompressobj(wbits=31)
    for start in range(0, len(data), 4096):
        step = data[start : start + 4096]
        try:
            whole += unpacker.decompress(step)
            while unpacker.eof and (step := unpacker.unused_data).startswith(_GZIP):  # files that were joined
                unpacker = zlib.decompressobj(wbits=31)
                whole += unpacker.decompress(step)
        except zlib.error:
            # Wrong bytes may have come long before the one that showed the fault.
            raise DamagedFileError("cannot be unpacked") from None
        if len(whole) > MAX_TABLE_BYTES:
            raise InputError(f"{file} unpacks to more than the limit of {MAX_TABLE_BYTES / 2**30:.0f} GiB")
    return bytes(whole), "" if unpacker.eof else "is cut short"


def extra(module: str, name: str, files: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{files} need an extra: pip install 'isurus[{name}]'") from None
