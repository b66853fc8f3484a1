"""NMEA 0183: heading (HDT, THS, HDG, HDM) with tilt (XDR), position (GGA, GNS, RMC), and soundings (DPT, DBT)."""

import math
import re
from contextlib import suppress
from typing import Literal

from isurus_core.mission.hardware import NmeaKeys
from isurus_core.payload import AltitudeSample
from isurus_core.samples import GnssSample
from isurus_core.vehicle import DopFix
from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading, attitude, number, unframe

# What each sentence gives, and the fewest fields that it has.
_SENTENCES = {
    "HDT": ("attitude", 2),
    "THS": ("attitude", 2),
    "HDG": ("attitude", 5),
    "HDM": ("attitude", 2),
    "XDR": ("attitude", 4),
    "GGA": ("gnss", 14),
    "GNS": ("gnss", 10),
    "RMC": ("gnss", 11),
    "DPT": ("altitude", 2),
    "DBT": ("altitude", 4),
}
_TRUE = ["HDT", "THS"]
_MAGNETIC = ["HDG", "HDM"]
_MEASURED_MODES = set("ADFPR")  # the others are no fix, dead reckoning, typed in and simulated
_FOOT_M = 0.3048
_TILTS = {"PTCH": "pitch", "PITCH": "pitch", "ROLL": "roll"}
_MEASURED = ("1", "2", "3", "4", "5", "9")  # the other qualities are no fix, dead reckoning, typed in and simulated
_FRESH_S = 3.0


class Nmea(Protocol):
    """The mission adds `declination_deg` to the headings, so if there is one, they must not hold it already."""

    def __init__(self, keys: NmeaKeys, declination_deg: float | Literal["auto"] | None = 0.0) -> None:
        super().__init__()
        self._keys = keys
        self._declination_deg = declination_deg
        self._magnetic = bool(declination_deg)
        self._preferred = _MAGNETIC + _TRUE if self._magnetic else _TRUE + _MAGNETIC
        self._variation_deg: float | None = None  # as RMC last gave it
        self._latest: dict[str, tuple[float, float]] = {}  # the time and value of each sentence and tilt

    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        address, *fields = unframe(line, self._keys.checksums).split(",")
        kind = "" if address.startswith("P") else address[2:]  # P begins a maker's own sentence
        gives, least_fields = _SENTENCES.get(kind, ("", 0))
        if kind == "RMC" and len(fields) >= least_fields and fields[9] and fields[10]:
            self._variation_deg = _east(*fields[9:11])
        if gives not in self._keys.gives:
            return None
        if len(fields) < least_fields:
            raise BadLineError(f"it has too few fields for {kind}")
        if gives == "gnss":
            fix = self._fix(kind, fields, time_s)
            return [fix] if self._is_first(kind, ["GGA", "GNS", "RMC"], time_s) else None
        if gives == "altitude":
            sounding = AltitudeSample(time_s, _sounding_m(kind, fields) or math.nan)
            return [sounding] if self._is_first(kind, ["DPT", "DBT"], time_s) else None
        return self._tilt(fields, time_s) if kind == "XDR" else self._heading(kind, fields, time_s)

    def _is_first(self, kind: str, preferred: list[str], time_s: float) -> bool:
        """Of the sentences that are being heard. They tell of one measurement, which must count once."""
        self._latest[kind] = time_s, 0.0
        return kind == next(name for name in preferred if self._fresh(name, time_s) is not None)

    def _fresh(self, name: str, time_s: float) -> float | None:
        heard_s, value = self._latest.get(name, (-math.inf, 0.0))
        return value if abs(time_s - heard_s) < _FRESH_S else None

    def _heading(self, kind: str, fields: list[str], time_s: float) -> list[Reading] | None:
        heading_deg = number(fields[0], 0, 360)
        if math.isnan(heading_deg) or (kind == "THS" and fields[1] != "A"):
            return []
        if kind == "HDG":
            heading_deg += _east(*fields[1:3])
        variation_deg = _east(*fields[3:5]) if kind == "HDG" and fields[3] else self._variation_deg
        # One source at a time, or the heading would jump between true and magnetic.
        if not self._is_first(kind, self._preferred, time_s):
            return None
        self.problem = ""
        if kind in _TRUE and self._declination_deg == "auto":
            self.problem = "the headings are true already, but the mission adds a declination"
        elif kind in _TRUE:
            heading_deg -= float(self._declination_deg or 0.0)
        elif not self._magnetic:
            heading_deg += variation_deg or 0.0
            if variation_deg is None and self._declination_deg is None:
                self.problem = "the headings are magnetic, and nothing gives the declination: set declination_deg"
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

    def _fix(self, kind: str, fields: list[str], time_s: float) -> GnssSample:
        if kind == "RMC":
            measured = fields[1] == "A" and set("".join(fields[11:12])) <= _MEASURED_MODES
            place = fields[2:6]
        else:
            measured = fields[5] in _MEASURED if kind == "GGA" else bool(_MEASURED_MODES & set(fields[5]))
            place = fields[1:5]
        if not (measured and place[0] and place[2]):
            return GnssSample(time_s, math.nan, math.nan)
        latitude_deg = _degrees(place[0], place[1], "NS")
        longitude_deg = _degrees(place[2], place[3], "EW")
        if kind == "RMC":
            return GnssSample(time_s, latitude_deg, longitude_deg)
        sigma_m = (number(fields[7], 0, 1e4) or math.nan) * self._keys.sigma_per_hdop
        fix = DopFix(time_s, latitude_deg, longitude_deg, sigma_m)
        with suppress(BadLineError):  # a wild altitude does not spoil the position
            fix.altitude_m = number(fields[8], -1e4, 1e4) + number(fields[10 if kind == "GGA" else 9], -200, 200)
        return fix


def _sounding_m(kind: str, fields: list[str]) -> float:
    """Below the transducer. DBT gives it in feet, and mostly in metres too."""
    if kind == "DPT":
        return number(fields[0], 0, 12000)
    return number(fields[2], 0, 12000) if fields[2] else _FOOT_M * number(fields[0], 0, 40000)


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
