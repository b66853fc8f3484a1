"""NMEA 0183: heading (HDT, HDG, HDM) with tilt (XDR), position (GGA), and the depth under the sounder (DPT)."""

import math
import re
from contextlib import suppress
from typing import Literal

from isurus_core.mission.hardware import NmeaKeys
from isurus_core.payload import AltitudeSample
from isurus_core.samples import GnssSample
from isurus_core.vehicle import DopFix
from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading, attitude, number, unframe

_GIVES = {"HDT": "attitude", "HDG": "attitude", "HDM": "attitude", "XDR": "attitude", "GGA": "gnss", "DPT": "altitude"}
_LEAST_FIELDS = {"HDT": 2, "HDG": 5, "HDM": 2, "XDR": 4, "GGA": 14, "DPT": 2}
_TILTS = {"PTCH": "pitch", "PITCH": "pitch", "ROLL": "roll"}
_MEASURED = ("1", "2", "3", "4", "5", "9")  # the other qualities are no fix, dead reckoning, typed in and simulated
_FRESH_S = 3.0


class Nmea(Protocol):
    """The mission adds `declination_deg` to the headings, so if there is one, they must not hold it already."""

    def __init__(self, keys: NmeaKeys, declination_deg: float | Literal["auto"] = 0.0) -> None:
        super().__init__()
        self._keys = keys
        self._declination_deg = declination_deg
        self._magnetic = bool(declination_deg)
        self._preferred = ["HDG", "HDM", "HDT"] if self._magnetic else ["HDT", "HDG", "HDM"]
        self._latest: dict[str, tuple[float, float]] = {}  # the time and value of each heading and tilt

    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        address, *fields = unframe(line, self._keys.checksums).split(",")
        kind = "" if address.startswith("P") else address[2:]  # P begins a maker's own sentence
        if _GIVES.get(kind) not in self._keys.gives:
            return None
        if len(fields) < _LEAST_FIELDS[kind]:
            raise BadLineError(f"it has too few fields for {kind}")
        if kind == "GGA":
            return [self._fix(fields, time_s)]
        if kind == "DPT":
            return [AltitudeSample(time_s, number(fields[0], 0, 12000) or math.nan)]
        return self._tilt(fields, time_s) if kind == "XDR" else self._heading(kind, fields, time_s)

    def _fresh(self, name: str, time_s: float) -> float | None:
        heard_s, value = self._latest.get(name, (-math.inf, 0.0))
        return value if abs(time_s - heard_s) < _FRESH_S else None

    def _heading(self, kind: str, fields: list[str], time_s: float) -> list[Reading] | None:
        heading_deg = number(fields[0], 0, 360)
        if math.isnan(heading_deg):
            return []
        if kind == "HDG":
            heading_deg += _east(*fields[1:3]) + (0.0 if self._magnetic else _east(*fields[3:5]))
        self._latest[kind] = time_s, heading_deg
        # One source at a time, or the heading would jump between true and magnetic.
        if kind != next(name for name in self._preferred if self._fresh(name, time_s) is not None):
            return None
        twice = kind == "HDT" and self._declination_deg == "auto"
        if kind == "HDT" and self._declination_deg != "auto":
            heading_deg -= self._declination_deg
        self.problem = "the headings are true already, but the mission adds a declination" if twice else ""
        return [attitude(time_s, heading_deg, self._fresh("pitch", time_s) or 0.0, self._fresh("roll", time_s) or 0.0)]

    def _tilt(self, fields: list[str], time_s: float) -> list[Reading] | None:
        # Sought by name, because real talkers do not all keep to groups of four.
        tilts = {
            _TILTS[name.upper()]: number(value, -180, 180)
            for kind, value, unit, name in zip(fields, fields[1:], fields[2:], fields[3:], strict=False)
            if (kind, unit) == ("A", "D") and name.upper() in _TILTS and value.strip()
        }
        self._latest |= {name: (time_s, value) for name, value in tilts.items()}
        return [] if tilts else None

    def _fix(self, fields: list[str], time_s: float) -> GnssSample:
        if fields[5] not in _MEASURED or not (fields[1] and fields[3]):
            return GnssSample(time_s, math.nan, math.nan)
        sigma_m = (number(fields[7], 0, 1e4) or math.nan) * self._keys.sigma_per_hdop
        fix = DopFix(time_s, _degrees(fields[1], fields[2], "NS"), _degrees(fields[3], fields[4], "EW"), sigma_m)
        with suppress(BadLineError):  # a wild altitude does not spoil the position
            fix.altitude_m = number(fields[8], -1e4, 1e4) + number(fields[10], -200, 200)
        return fix


def _sign(side: str, sides: str) -> int:
    if side not in tuple(sides):
        raise BadLineError(f"{side!r} is neither {sides[0]} nor {sides[1]}")
    return 1 if side == sides[0] else -1


def _east(value: str, side: str) -> float:
    angle_deg = number(value, 0, 180)
    return angle_deg * _sign(side, "EW") if angle_deg > 0 else 0.0


def _degrees(value: str, side: str, sides: str) -> float:
    parts = re.fullmatch(r"(\d{1,3})([0-5]\d(?:\.\d*)?)", value)
    if parts is None or (degrees := int(parts[1]) + float(parts[2]) / 60) > (90 if sides == "NS" else 180):
        raise BadLineError(f"{value} is not in degrees and minutes")
    return degrees * _sign(side, sides)
