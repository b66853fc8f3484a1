"""Teledyne Webb's Slocum: the flight computer's binary files, and the science computer's twin of each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.format import log_folder
from isurus_core.formats.native import Contents, DamagedFileError, Native, extra, files_under, unpacked
from isurus_core.formats.parts import Columns, Part, listed
from isurus_core.formats.slocum import binary, sensors

_CACHE_FOLDERS = re.compile("cac|cache|caches|cachefiles|cache_files|state")
_CLOCKS = ("m_present_time", "sci_m_present_time")
_LONGEST_FILE_S = 30 * 86400.0


class Slocum(Native):
    about = "a Slocum's binary file"
    pattern = re.compile(r".+\.[demnst][bc]d(\.gz)?")

    def twin_of(self, file: Path) -> str:
        return file.name.lower().split(".")[0]

    def files(self) -> Iterable[Path]:
        return [*self.own_files, *(file for files in self._cache_files.values() for file in files)]

    @cached_property
    def _cache_files(self) -> dict[str, list[Path]]:
        """In the log's folder, in a folder for them beside it, or in dbdreader's own."""
        folder = log_folder(self.path).absolute()
        shared = [Path.home() / ".local/share/dbdreader", Path.home() / ".dbdreader"]
        beside = [each for each in folder.parent.glob("*") if _CACHE_FOLDERS.fullmatch(each.name.lower())]
        found = defaultdict(list)
        for each in (folder, *beside, *shared):
            for file in files_under(each):
                if file.suffix.lower() in (".cac", ".ccc"):
                    found[file.stem.lower()].append(file)
        return found

    def parts(self, findings: list[Finding]) -> list[Part]:
        self._dbdreader = extra("dbdreader", "slocum", "A Slocum's files")
        self._lists: dict[str, bytes] = {}  # of sensors, by the name of their cache file
        self._waiting: dict[Path, str] = {}
        with TemporaryDirectory(prefix="isurus-") as self._scratch:
            parts = {part.path: part for part in super().parts(findings)}
            # The first file of a mission may hold the list that the others refer to.
            for file in [file for file, cache_id in self._waiting.items() if cache_id in self._lists]:
                del self._waiting[file]
                try:
                    parts[file] = self.read(file, unpacked(file)[0])
                except DamagedFileError as error:
                    parts[file].damage = str(error)
        if self._waiting:
            findings.append(self._missing_caches(parts.values()))
        return sensors.without_relayed_science(list(parts.values()))

    def _missing_caches(self, parts: Iterable[Part]) -> Finding:
        names = listed(sorted({f"{cache_id}.cac" for cache_id in self._waiting.values()}), 20)
        message = (
            f"the cache file {names} is missing or damaged, "
            f"without which {listed([file.name for file in self._waiting])} cannot be read"
        )
        cure = "Copy it from the glider's STATE/CACHE, or from the dockserver, into the log's folder."
        finding = Finding("missing_cache", "warning", message, cure, size=len(self._waiting))
        if not any(name.startswith("m_") for part in parts for name in part.series):
            raise InputError(f"{self.path}: {finding.in_full}")
        return finding

    def _sizes(self, header: binary.Header) -> tuple[int, ...] | None:
        """Of the file's sensors, whose list is then where dbdreader looks for it."""
        counts = int(header.tags["total_num_sensors"]), int(header.tags["sensors_per_cycle"])
        cache_id = header.cache_id
        if header.sensors and not binary.sizes_in(header.sensors, *counts):
            raise DamagedFileError("has a broken list of sensors")
        if cache_id not in self._lists:
            for sensor_list in [header.sensors] if header.sensors else map(_list_in, self._cache_files[cache_id]):
                if binary.sizes_in(sensor_list, *counts):
                    self._lists[cache_id] = sensor_list
                    Path(self._scratch, f"{cache_id}.cac").write_bytes(sensor_list)
                    break
        return binary.sizes_in(header.sensors or self._lists.get(cache_id, b""), *counts)

    def read(self, file: Path, data: bytes) -> Part:
        data, whole = binary.decompressed(data)
        header = binary.header_of(data)
        segment = header.tags.get("full_filename", "").lower()
        part = Part(file, re.sub(r"(-\d+){4}$", "", segment))
        if not (sizes := self._sizes(header)):
            self._waiting[file] = header.cache_id
            return part
        data, damage = binary.whole_cycles(data, header, sizes)
        part.damage = damage or "is cut short" * (not whole)
        copy = Path(self._scratch, "copy.dbd")
        copy.write_bytes(data)
        # The first cycle repeats each sensor's last value, however old, so it is skipped.
        decoder = self._dbdreader.DBD(str(copy), cacheDir=self._scratch, skip_initial_line=True)
        names = [name for name, unit in decoder.parameterUnits.items() if sensors.is_wanted(name, unit)]
        if not names or not any(map(decoder.has_parameter, _CLOCKS)):
            return part
        read = decoder.get(*names, decimalLatLon=False, discardBadLatLon=False)
        read = [read] if len(names) == 1 else read
        times_s = np.concatenate([time_s for time_s, _ in read])
        middle_s = np.nanmedian(times_s) if len(times_s) else 0.0
        for name, (time_s, values) in zip(names, read, strict=True):
            kept = (np.abs(time_s - middle_s) < _LONGEST_FILE_S) & sensors.are_readings(name, values)
            part.add_sensor(name, time_s[kept], values[kept], decoder.parameterUnits[name])
        return part

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        sensors.interpret(series, units, into)


def _list_in(cache: Path) -> bytes:
    try:
        return binary.decompressed(unpacked(cache)[0])[0]
    except DamagedFileError:
        return b""


FORMAT = Slocum
