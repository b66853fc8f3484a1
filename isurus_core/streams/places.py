"""The usual spellings of a place, as degrees of latitude and longitude. Most functions take one fix or arrays."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.streams.elementwise import Value, each, only_if, where

if TYPE_CHECKING:
    from isurus_core.mission.schema import Origin

_NEAR_DEG = 2.0  # a fix that is this close to the origin is spelt as it was read
FARTHEST_M = 2e5  # from the origin, of a place that belongs to the dive
_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([NSEW])?\s*([-+])?{_PART}(?:(?:\s*(?:[°º˚:d*]|deg)\s*|[\s-]+){_PART}(?:(?:\s*['′’:m]\s*|[\s-]+){_PART})?)?"
    r"\s*(?:[°º˚'′’\"″”]|''|deg)?[\s,]*([NSEW])?",
    re.IGNORECASE,
)


def is_sexagesimal(unit: str) -> bool:
    return bool(re.fullmatch(r"d{2,3}mm(ss)?(\.[ms]+)?|nmea", unit.lower()))


def from_sexagesimal(packed: Value, unit: str = "ddmm") -> Value:
    """NMEA's ddmm.mm, or ddmmss.ss. NaN if the minutes or seconds reach 60."""
    size = abs(packed)
    seconds = 0.0
    if "ss" in unit.lower():
        size, seconds = size // 100, size % 100
    degrees = only_if((size % 100 < 60) & (seconds < 60), size // 100 + size % 100 / 60 + seconds / 3600)
    return where(packed < 0, -degrees, degrees)


def parse_angle(text: str) -> float | None:
    """From such as 40°38.389'N, W 8 47 28.3 or 4038.389N. The last is NMEA's, and known by its digits."""
    match = _ANGLE.fullmatch(text.strip()[:60].replace("\N{MINUS SIGN}", "-"))
    if not match:
        return None
    before, sign, *parts, after = match.groups()
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in parts)
    if (before and after) or max(minutes, seconds) >= 60 or (parts[1] and degrees % 1) or (parts[2] and minutes % 1):
        return None
    if not parts[1] and (digits := len(re.split("[.,]", parts[0])[0])) > 3:
        degrees = from_sexagesimal(degrees, "ddmmss" if digits > 5 else "ddmm")
    south_or_west = sign == "-" or (before or after or "").upper() in ("S", "W")
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if south_or_west else 1)


def in_hemisphere(angle: Value, letters: Value) -> Value:
    return where(each(lambda letter: letter.strip()[:1].upper() in ("S", "W"), letters), -abs(angle), angle)


@cache
def _grid(zone: int) -> Any:
    """A southern zone is negative."""
    from pyproj import Proj

    return Proj(proj="utm", zone=abs(zone), south=zone < 0, ellps="WGS84")


def from_utm(easting_m: Value, northing_m: Value, zone: Value | None, origin: "Origin | None") -> tuple[Value, Value]:
    """`zone` is text, and None if the source gives none."""
    if zone is not None:
        zones = each(lambda text: parse_zone(text, origin), zone)
    elif origin is not None:
        zones = _zone_near(origin, easting_m)
    else:
        raise InputError("UTM needs its zone: give the mission an origin, or map zone: {value: 29N} under its input")
    easting_m, northing_m, zones = np.broadcast_arrays(easting_m, northing_m, zones)
    degrees = np.full((2, *zones.shape), np.nan)
    for number in np.unique(zones[np.isfinite(zones)]).tolist():
        rows = (zones == number) & (np.abs(easting_m) < 2e6)
        degrees[:, rows] = _grid(int(number))(easting_m[rows], northing_m[rows], inverse=True)
    longitude_deg, latitude_deg = np.where(np.isfinite(degrees), degrees, np.nan)
    return latitude_deg, longitude_deg


def _zone_near(origin: "Origin", easting_m: Value) -> int:
    """That in which the origin has about this easting. Off Norway and Svalbard, or by a border, it is a neighbour's."""
    usual = int((origin.longitude + 180) % 360 // 6)
    zones = [((usual + step) % 60 + 1) * (-1 if origin.latitude < 0 else 1) for step in (0, -1, 1)]
    known_m = np.extract(np.isfinite(easting_m), easting_m)
    middle_m = np.median(known_m) if len(known_m) else 5e5
    return min(zones, key=lambda zone: abs(_grid(zone)(origin.longitude, origin.latitude)[0] - middle_m))


def parse_zone(text: str, origin: "Origin | None") -> float:
    """From 29N, 29T, 29 south or EPSG's 32629. NaN if it is empty."""
    if epsg := re.fullmatch(r"(?:epsg:?)?32([67])(\d\d)", text := text.strip().lower()):
        return int(epsg[2]) * (1 if epsg[1] == "6" else -1)
    match = re.fullmatch(r"(\d\d?)\s*(north|south|[c-hj-np-x]|)", text)
    if not text:
        return math.nan
    if not match or not 1 <= int(match[1]) <= 60:
        raise InputError(f"{text[:20]!r} is not a UTM zone such as 29N")
    if match[2] not in ("", "s"):
        return int(match[1]) * (-1 if match[2] == "south" or match[2] < "n" else 1)
    # S is the south to some, and to others the band from 32° N to 40° N.
    if origin is None:
        raise InputError(
            f"the UTM zone {text.upper()} does not tell the hemisphere: give the mission an origin, "
            f"or map zone: {{value: {match[1]} north}} or south"
        )
    return int(match[1]) * (-1 if origin.latitude < 0 else 1)


Spelling = Callable[[Value, Value], tuple[Value, Value]]


def _alike(function: Callable[[Value], Value]) -> Spelling:
    return lambda latitude, longitude: (function(latitude), function(longitude))


def spelling(latitude: float, longitude: float, origin: "Origin | None") -> tuple[str, Spelling] | None:
    """How a fix is spelt, if not in degrees: the way that puts it near the origin, or without one on the Earth."""

    def fits(place: tuple[Any, Any]) -> bool:
        if origin is None:
            return bool(is_on_earth(*place))
        east_deg = ((place[1] - origin.longitude + 180) % 360 - 180) * math.cos(math.radians(origin.latitude))
        return bool(abs(place[1]) <= 360 and math.hypot(place[0] - origin.latitude, east_deg) < _NEAR_DEG)

    if fits((latitude, longitude)) or not math.isfinite(latitude + longitude) or not (latitude or longitude):
        return None
    ways: dict[str, Spelling] = {"NMEA's degrees and minutes, ddmm.mm": _alike(from_sexagesimal)}
    if origin is not None:
        ways["radians"] = _alike(lambda angle: angle * (180 / math.pi))
        ways["degrees, minutes and seconds, ddmmss.ss"] = _alike(lambda angle: from_sexagesimal(angle, "ddmmss"))
        ways["millionths of a degree"] = _alike(lambda angle: angle / 1e6)
        ways["UTM's northing and easting"] = lambda north, east: from_utm(east, north, None, origin)
    if origin is not None or max(abs(latitude), abs(longitude)) > 1.8e8:
        ways["ten-millionths of a degree"] = _alike(lambda angle: angle / 1e7)
    return next(((name, way) for name, way in ways.items() if fits(way(latitude, longitude))), None)


def is_on_earth(latitude_deg: Value, longitude_deg: Value) -> Value:
    return (abs(latitude_deg) <= 90) & (abs(longitude_deg) <= 360)


def is_near(latitude_deg: Value, longitude_deg: Value, to_latitude_deg: float, to_longitude_deg: float) -> Value:
    east_deg = ((longitude_deg - to_longitude_deg + 180) % 360 - 180) * math.cos(math.radians(to_latitude_deg % 360))
    near = (latitude_deg - to_latitude_deg) ** 2 + east_deg**2 < (FARTHEST_M / 111e3) ** 2
    return near & is_on_earth(latitude_deg, longitude_deg)


def are_exchanged(latitude: float, longitude: float, origin: "Origin | None") -> bool:
    """Without an origin, that shows only in a latitude past the pole."""
    if origin is None:
        return bool(90 < abs(latitude) <= 180 and abs(longitude) <= 90)
    at = origin.latitude, origin.longitude
    return bool(not is_near(latitude, longitude, *at) and is_near(longitude, latitude, *at))


def spelt_finding(label: str, how: str, stream: str = "gnss") -> Finding:
    cure = f"If that is wrong, give their unit or scale under inputs.{stream}.fields."
    return Finding("gnss_unit", "info", f"{label}: the fixes are not in decimal degrees, and are read as {how}", cure)


def in_degrees(
    latitude: Floats,
    longitude: Floats,
    origin: "Origin | None",
    label: str,
    findings: list[Finding],
    stream: str = "gnss",
) -> tuple[Floats, Floats]:
    """Many fixes, spelt as the middle one is. Without an origin to be near, all of them must bear that spelling."""
    if not len(latitude):
        return latitude, longitude
    middle = np.argsort(latitude)[len(latitude) // 2]
    found = spelling(float(latitude[middle]), float(longitude[middle]), origin)
    if found is not None and np.mean(is_on_earth(*(degrees := found[1](latitude, longitude)))) > 0.9:
        findings.append(spelt_finding(label, found[0], stream))
        return degrees
    if origin is None and np.abs(latitude).max() <= math.pi / 2 and np.abs(longitude).max() <= math.pi:
        message = f"{label}: the fixes lie in the open sea near 0°, 0°; are they in radians?"
        cure = f"Give the mission an origin, or map latitude and longitude with unit: rad under inputs.{stream}.fields."
        findings.append(Finding("gnss_unit", "warning", message, cure, undermines=True))
    return latitude, longitude
