"""Any time series in NetCDF. The mission's `inputs` name its variables, unless their names are standard."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.format import log_folder
from isurus_core.formats.native import Contents, Native, files_under, is_other_log
from isurus_core.formats.netcdf.file import NetcdfFile, is_seaglider_dive, opened
from isurus_core.formats.netcdf.standard import Survey
from isurus_core.formats.netcdf.variables import Variables, unit_of, values_of
from isurus_core.formats.parts import Columns, Part
from isurus_core.formats.series import Series
from isurus_core.formats.tables import Tables
from isurus_core.mission.reading import FieldMap, Input
from isurus_core.streams.units import conversion

_ALL = "*.nc"  # the name of the series of a deployment in several files
_CLOCK = " clock"  # no variable has such a name
_FIXES = " fixes"
_CURRENT = " current"


class Netcdf(Native):
    about = "a NetCDF time series"
    pattern = re.compile(r".+\.(nc|nc4|cdf|netcdf)(\.gz)?")
    stands_back = True

    @classmethod
    def is_own(cls, file: Path) -> bool:
        return super().is_own(file) and not is_seaglider_dive(file)

    @classmethod
    def claims(cls, path: Path) -> bool:
        """Beside any other log too, since a mission may take a stream from such a file."""
        return any(map(cls.is_own, files_under(path, 0) if path.is_dir() else [path]))

    @cached_property
    def own_files(self) -> list[Path]:
        """Beside another log, such a file is more likely a chart or an export, so it is read only if named."""
        if self.path.is_file():
            return [self.path]
        alone = not (self.has_company or is_other_log(self.path) or Tables(self.path).names())
        return [file for file in files_under(self.path, 0) if alone and self.is_own(file)]

    @cached_property
    def contents(self) -> Contents:
        self._maps: dict[Path, dict[str, Input]] = {}
        self._gliders: set[Path] = set()
        return self.gathered(may_be_empty=True)

    def read(self, file: Path, data: bytes) -> Part:
        """All but the streams, which are read when the mission has had its say."""
        with opened(data) as dataset:
            survey = Survey(dataset)
            part = Part(file, _vehicle(dataset))
            streams = dict(survey.streams)
            if current := streams.pop("current", None):
                north, east = (_in(dataset, current[axis], "m/s") for axis in ("north", "east"))
                part.add(_CURRENT, _in(dataset, current["time"]), north=north, east=east)
            if fixes := streams.get("gnss"):
                latitude, longitude = (_in(dataset, fixes[axis]) for axis in ("latitude", "longitude"))
                sound = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & (latitude != 0)
                time_s = np.where(sound, _in(dataset, fixes["time"]), np.nan)
                part.add(_FIXES, time_s, latitude=latitude, longitude=longitude)
            clocks = {name: _in(dataset, name) for name in {*survey.channels().values()}}
            for name, clock in survey.channels().items():
                part.add_sensor(name, clocks[clock], _in(dataset, name), dataset.attribute("units", name))
            if streams:
                time_s = _in(dataset, next(iter(streams.values()))["time"])
                ends_s = np.nanpercentile(time_s, [1, 99]) if np.isfinite(time_s).any() else np.empty(0)
                part.add(_CLOCK, ends_s, value=ends_s)
            self._maps[file] = {stream: _map(dataset, names) for stream, names in streams.items()}
            self._gliders |= {file} if survey.is_glider else set()
            part.damage = dataset.damage
        return part

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        series.pop(_CLOCK, None)
        into.add("gnss", _ALL, series.pop(_FIXES, None))  # for the origin
        into.add_own(None, series.pop(_CURRENT, None))
        for name, columns in series.items():
            into.add_channel(name, columns, units[name])
        if self._gliders.intersection(into.files):
            into.keys["platform"] = "glider"
        if any("depth" in self._maps[file] and "pressure" in self._maps[file]["depth"].fields for file in into.files):
            into.keys["surface_pressure"] = 0.0  # by its standard name, it is the sea's alone

    def files(self) -> Iterable[Path]:
        return self.own_files

    def names(self) -> Collection[str]:
        return [file.name for file in self.own_files]

    def _files_of(self, name: str) -> list[Path]:
        if name == _ALL and self.contents.files:
            return self.contents.files
        named = log_folder(self.path) / name
        found = [named] if named.is_file() else sorted(named.parent.glob(named.name)) if "*" in named.name else []
        return [file for file in found if self.pattern.fullmatch(file.name.lower())]

    def has(self, name: str) -> bool:
        return bool(self._files_of(name))

    def series(self, name: str, titles: Collection[str], given: Input) -> Series:
        return Variables(name, self._files_of(name))

    def default_input(self, stream: str) -> Input | None:
        files = self.contents.files
        found = next((self._maps[file][stream] for file in files if stream in self._maps[file]), None)
        return found and found.model_copy(update={"file": files[0].name if len(files) == 1 else _ALL})


def _vehicle(file: NetcdfFile) -> str:
    """OG1 names a deployment after its vehicle and its start."""
    for name in ("TRAJECTORY", "trajectory", "PLATFORM_SERIAL_NUMBER"):
        if text := file.text(name):
            return text[:60]
    return ""


def _in(file: NetcdfFile, name: str, unit: str | None = None) -> Floats:
    """NaN if it is lost."""
    values = values_of(file, name)
    values = np.full(file.variables[name].size, np.nan) if values is None else values
    return values * conversion(unit_of(file, name) or unit, unit, name)[0] if unit else values


def _map(file: NetcdfFile, names: dict[str, str]) -> Input:
    rules = {quantity: FieldMap(field=(name,)) for quantity, name in names.items()}
    if "depth" in names and file.attribute("positive", names["depth"]).lower() == "up":
        rules["depth"] = FieldMap(field=(names["depth"],), scale=-1.0)
    return Input(fields=rules)


FORMAT = Netcdf
