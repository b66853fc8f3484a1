"""ArduSub, as on a BlueROV: the ground station's telemetry (.tlog), or the autopilot's own log (.BIN)."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from isurus_core.findings import Finding
from isurus_core.formats.ardusub import dataflash, telemetry
from isurus_core.formats.ardusub.readings import TEMPERATURE
from isurus_core.formats.native import Contents, DamagedFileError, Native, head_of
from isurus_core.formats.parts import Columns, Part, listed, rows_of
from isurus_core.formats.times import CALENDAR_S

_USUAL_LOSS = 0.1  # of a tether's packets
_BY_MAVLINK = 14  # as GPS_TYPE: the fixes are sent to the autopilot, as an acoustic system's are
_AIR_PA = (6e4, 1.1e5)
_UNDER_WATER_PA = 2e4
_PARAMETER = "parameter"
_PARAMETERS = {  # each with its names, as they have changed
    "declination": ("COMPASS_DEC",),
    "receiver": ("GPS1_TYPE", "GPS_TYPE"),
    "air": ("BARO2_GND_PRESS", "GND_ABS_PRESS2"),
    "gravity": ("BARO_SPEC_GRAV", "GND_SPEC_GRAV"),
}


class ArduSub(Native):
    about = "ArduSub's .tlog or .BIN"
    pattern = re.compile(r".+\.(tlog|bin)(\.gz)?")
    longest_pause_s = 900.0  # a ground station begins a new file when it connects again
    whole = "dive"

    @classmethod
    def is_own(cls, file: Path) -> bool:
        return super().is_own(file) and (file.suffix.lower() != ".bin" or dataflash.MARK + b"\x80" in head_of(file))

    def parts(self, findings: list[Finding]) -> list[Part]:
        self._losses: Counter[str] = Counter()
        parts = super().parts(findings)
        if self._losses:
            losses = listed([f"{count:,} in {name}" for name, count in self._losses.items()])
            message = f"a few broken messages are left out: {losses}"
            findings.append(Finding("damaged_file", "info", message, "Nothing is needed.", size=self._losses.total()))
        onboard = [part for part in parts if part.series and not _is_telemetry(part.path)]
        if onboard and len(onboard) < sum(bool(part.series) for part in parts):
            message = (
                f"the telemetry is read, and not {listed([part.path.name for part in onboard])}: "
                "the autopilot's own log is on another clock, and may be of another dive"
            )
            findings.append(Finding("unread_file", "info", message, "To read such a file, name it as the log."))
            return [part for part in parts if _is_telemetry(part.path)]
        return parts

    def read(self, file: Path, data: bytes) -> Part:
        readings = (telemetry if _is_telemetry(file) else dataflash).read(data)
        part = Part(file)
        for (stream, label), (time_s, values) in readings.series.items():
            part.add(f"{stream} {label}", time_s, **values)
        if not part.series:
            raise DamagedFileError("holds no attitude, depth or fix")
        start_s = part.span_s[0]
        if start_s < CALENDAR_S:  # each log counts from its own boot
            part.deployment = file.name
        for ours, names in _PARAMETERS.items():
            value = next((readings.parameters[name] for name in names if name in readings.parameters), np.nan)
            part.add(f"{_PARAMETER} {ours}", np.array([start_s]), value=np.array([value]))
        if (broken := readings.counts["broken"]) > _USUAL_LOSS * readings.counts.total():
            part.damage = f"has {broken:,} broken messages"
        elif broken:
            self._losses[file.name] = broken
        return part

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        into.keys["platform"] = "hovering"
        parameters = {}
        for name, columns in sorted(series.items(), key=lambda each: len(each[1]["time"])):
            stream, label = name.split(" ")
            if stream == _PARAMETER:
                parameters[label] = float(columns["value"][-1])
            elif stream == "track":
                into.add_own(columns)
            elif stream != TEMPERATURE:
                into.add(stream, label, columns)
        if (water := series.get(f"{TEMPERATURE} ")) and "attitude" in into.streams:
            first_s, last_s = into.streams["attitude"][1]["time"][[0, -1]]
            into.add_channel(
                TEMPERATURE, rows_of(water, (water["time"] >= first_s) & (water["time"] <= last_s)), "degC"
            )
        if parameters.get("declination"):  # the autopilot has added it
            into.keys["declination_deg"] = 0.0
        if _AIR_PA[0] < parameters.get("air", 0.0) < _AIR_PA[1]:
            into.keys["surface_pressure"] = parameters["air"]
        if 1.0 < parameters.get("gravity", 1.0) < 1.3:  # 1 is its default, and says nothing
            into.keys["water_density"] = round(1000 * parameters["gravity"], 1)
        if parameters.get("receiver") != _BY_MAVLINK and _only_afloat(into):
            into.streams["gnss"] = into.streams.pop("fixes")


def _is_telemetry(file: Path) -> bool:
    return ".tlog" in file.name.lower()


def _only_afloat(contents: Contents) -> bool:
    """Whether the vehicle dives, and the fixes of its receiver do not change meanwhile."""
    label, fixes = contents.streams.get("fixes", ("", {}))
    cell = contents.streams.get("depth", ("", {}))[1]
    if not fixes or label == "GPS_INPUT" or "pressure" not in cell:
        return False
    deep = cell["pressure"] > np.percentile(cell["pressure"], 1) + _UNDER_WATER_PA
    new = np.r_[True, (np.diff(fixes["latitude"]) != 0) | (np.diff(fixes["longitude"]) != 0)]
    return bool(deep.any() and np.interp(fixes["time"][new], cell["time"], deep).mean() < 0.1 * deep.mean())


FORMAT = ArduSub
