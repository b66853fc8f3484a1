"""A sound speed profile from a cast: a Sea-Bird `.cnv`, a CastAway export, or a plain table."""

import re
from dataclasses import dataclass
from pathlib import Path

import gsw
import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.readers import read_table
from isurus_core.streams.units import conversion

_CNV_FIELD = 11  # characters, with no space between two long numbers
# The columns that may be used, and their units. A sound speed in other units fails the check on its size.
_UNITS = {"depth": "m", "pressure": "dbar", "temperature": "degC", "conductivity": "S/m"}
_UNITS |= {"salinity": "", "sound_speed": "", "sound_velocity": "", "speed": ""}


@dataclass(frozen=True)
class Profile:
    """In any order, and NaN where nothing is known."""

    depth_m: Floats
    sound_speed_mps: Floats
    column: seawater.Column | None = None  # if it has the temperature and the salinity
    findings: tuple[Finding, ...] = ()  # about its table


def read_cast(path: Path, latitude_deg: float = seawater.DEFAULT_LATITUDE_DEG) -> Profile:
    """The instrument's own sound speed, if the file has it."""
    findings: list[Finding] = []
    if path.suffix.lower() == ".cnv":
        columns = _read_cnv(path)
    else:
        columns = read_table(path, [], list(_UNITS), timed=False, units=_UNITS, findings=findings)
    found = {name.replace("velocity", "speed"): values for name, values in columns.items() if np.isfinite(values).any()}
    if "depth" not in found and "pressure" not in found:
        raise InputError(f"{path} has no column depth or pressure")
    depth_m = found["depth"] if "depth" in found else -gsw.z_from_p(found["pressure"], latitude_deg)
    dbar = found["pressure"] if "pressure" in found else seawater.pressure_dbar(depth_m, latitude_deg)
    salinity = found.get("salinity")
    if salinity is None and "temperature" in found and "conductivity" in found:
        salinity = seawater.salinity(found["conductivity"], found["temperature"], dbar)
    celsius = found.get("temperature")
    if "sound_speed" in found:
        speed_mps = found["sound_speed"]
    elif "speed" in found and "temperature" not in found:  # beside a temperature, it is likelier the winch's
        speed_mps = found["speed"]
    elif celsius is not None and salinity is not None:
        if not np.mean((salinity < 50) & (celsius < 42)) > 0.5:
            raise InputError(f"{path} does not describe natural water: give degrees Celsius, and S/m or salinity")
        speed_mps = seawater.sound_speed_mps(salinity, celsius, dbar)
    else:
        raise InputError(f"{path} needs a column sound_speed, or temperature with salinity or conductivity")
    if not np.mean(np.abs(speed_mps - 1500) < 200) > 0.5:
        raise InputError(f"{path} gives sound speeds outside 1300 to 1700 m/s: check its units")
    if not np.mean((depth_m > -2) & (depth_m < 12_000)) > 0.5:
        raise InputError(f"{path} gives depths outside 0 to 12,000 m: depth is positive down, and pressure is in dbar")
    column = None if celsius is None or salinity is None else seawater.Column.of(dbar, salinity, celsius)
    return Profile(depth_m, speed_mps, column, tuple(findings))


def _read_cnv(path: Path) -> dict[str, Floats]:
    try:
        header, _, body = path.read_text(encoding="latin-1").partition("*END*")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    names = [name.strip() for name in re.findall(r"^# name \d+ = [^:\n]*:(.*)$", header, re.MULTILINE)]
    lines = [line.rstrip() for line in body.splitlines() if line.strip()]
    if not names or not lines or re.search(r"^# file_type = binary", header, re.MULTILINE):
        raise InputError(f"{path} is not a Sea-Bird .cnv file in ASCII, with `# name` lines and data after *END*")
    rows = []
    for line in lines:
        cells = line.split()
        if len(cells) != len(names) and len(line) == _CNV_FIELD * len(names):
            cells = [line[first : first + _CNV_FIELD] for first in range(0, len(line), _CNV_FIELD)]
        try:
            rows.append([float(cell) for cell, _ in zip(cells, names, strict=True)])
        except ValueError:
            raise InputError(f"{path}: this line is not {len(names)} numbers: {line.strip()[:60]}") from None
    values = np.array(rows)
    values[(values < 0) & (values > -1e-28)] = np.nan  # Sea-Bird's mark of a bad value, -9.990e-29
    columns = {}
    for title, column in zip(names, values.T, strict=True):  # as in "Temperature, 2 [ITS-90, deg C]"
        name = re.split(r"[,\[]", title)[0].strip().lower().replace(" ", "_")
        if name in _UNITS and name not in columns:
            unit = title.partition("[")[2].partition("]")[0].rpartition(",")[2]
            factor, offset = conversion(unit, _UNITS[name], f"{path}, {title}") if _UNITS[name] else (1.0, 0.0)
            columns[name] = column * factor + offset
    return columns
