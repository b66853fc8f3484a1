"""The units in which a field or column may be given."""

import math
import re
import unicodedata
from functools import lru_cache

from isurus_core.errors import InputError

_ANGLE = {"deg degree degrees ° dd degn dege °n °e": 1.0, "rad radian radians": 180 / math.pi, "mrad": 0.18 / math.pi}
_LENGTH = {
    "m metre metres meter meters": 1.0,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
    "km": 1000.0,
    "ft feet foot": 0.3048,
}
_TIME = {
    "s sec secs second seconds utc gmt unix epoch iso iso8601 timeofday gpsweek": 1.0,
    "ms msec millisecond milliseconds": 1e-3,
    "us μs usec microsecond microseconds": 1e-6,
    "ns nsec nanosecond nanoseconds": 1e-9,
    "min minute minutes": 60.0,
    "h hour hours": 3600.0,
    "day days spreadsheet": 86400.0,
}
_SPEED = {"m/s mps": 1.0, "cm/s": 0.01, "mm/s": 0.001, "kn kt kts knot knots": 1852 / 3600, "km/h": 1 / 3.6}
_TURNS = {"rpm 1/min rev/min": 1.0, "hz rps rev/s": 60.0, "rad/s": 60 / math.tau, "deg/s": 1 / 6}
_PRESSURE = {
    "pa pascal": 1.0,
    "hpa mbar millibar": 100.0,
    "kpa": 1e3,
    "dbar db decibar decibars": 1e4,
    "bar": 1e5,
    "mpa": 1e6,
    "psi": 6894.757,
}
_CONDUCTIVITY = {"s/m": 1.0, "ms/cm": 0.1, "us/cm μs/cm microsiemenspercentimeter": 1e-4}
_TEMPERATURE = {"degc °c c celsius": 1.0, "k kelvin": 1.0, "degf °f f fahrenheit": 5 / 9}
_BATTERY = [
    {"fraction": 1.0, "% percent": 0.01},
    {"v": 1.0, "mv": 1e-3},
    {"a": 1.0, "ma": 1e-3},
    {"ah": 1.0, "mah": 1e-3},
]
_KINDS = [
    {name: factor for names, factor in kind.items() for name in names.split()}
    for kind in (_ANGLE, _LENGTH, _TIME, _SPEED, _TURNS, _PRESSURE, _CONDUCTIVITY, _TEMPERATURE, *_BATTERY)
]
# Added after scaling. A spreadsheet counts its days from 30 December 1899.
_OFFSETS = dict.fromkeys(["k", "kelvin"], -273.15) | dict.fromkeys(["degf", "°f", "f", "fahrenheit"], -160 / 9)
_OFFSETS["spreadsheet"] = -25569 * 86400.0


def _spelling(unit: str) -> str:
    spelt = re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", unit.replace("º", "°")).lower())
    return re.sub(r"since(01/01/1970|1970(-01-01.*)?|(the)?(unix)?epoch|midnight|(the)?start)$", "", spelt)


def base_unit(text: str) -> str | None:
    """The first unit of the same kind as `text`; None if `text` is no unit, or one of a battery, as in `sensor_a`."""
    return next((next(iter(kind)) for kind in _KINDS[: -len(_BATTERY)] if _spelling(text) in kind), None)


@lru_cache(maxsize=1024)
def conversion(given: str, ours: str, subject: str) -> tuple[float, float]:
    """The factor and then the offset that turn a value in `given` into one in `ours`."""
    kind = next((kind for kind in _KINDS if _spelling(ours) in kind), None)
    if kind is None:
        raise InputError(f"{subject} takes no unit")
    if _spelling(given) not in kind:
        known = {factor + _OFFSETS.get(name, 0.0): name for name, factor in reversed(kind.items())}
        raise InputError(f"{subject}: the unit {given} is not one of {', '.join(reversed(known.values()))}")
    return kind[_spelling(given)] / kind[_spelling(ours)], _OFFSETS.get(_spelling(given), 0.0)
