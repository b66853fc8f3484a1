"""What a Slocum's sensors mean. Each has its own instants; angles are in radians, and places in ddmm.mmmm."""

import re

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.formats.native import Contents
from isurus_core.formats.parts import Columns, Part, nearest, rows_of, together
from isurus_core.streams.places import from_sexagesimal

_FLIGHT = re.compile("m_(heading|pitch|roll|depth|pressure|gps_(lat|lon|status|mag_var)|lat|lon|water_v[xy])")
_SEABED = ("m_altitude", "m_water_depth")
_HOUSEKEEPING = re.compile(r"sci_([mx]_|software|reqd|wants|logger|badd|generic).*|.*_(is_installed|timestamp|error)")
_NO_QUANTITY = ("bool", "enum", "timestamp")
_CTD = {"temperature": "sci_water_temp", "conductivity": "sci_water_cond", "pressure": "sci_water_pressure"}
_DBAR_PER_BAR = 10.0
_PA_PER_BAR = 1e5


def is_wanted(name: str, unit: str) -> bool:
    if name.startswith("sci_"):
        return unit not in _NO_QUANTITY and not _HOUSEKEEPING.fullmatch(name)
    return bool(_FLIGHT.fullmatch(name)) or name in _SEABED


def are_readings(name: str, values: Floats) -> Bools:
    """An instrument's sensors are set to 0 as it starts, and the seabed's to -1 while it is out of reach."""
    if name.startswith("sci_"):
        return (values != 0) | (np.arange(len(values)) > 0)
    return values > 0 if name in _SEABED else np.ones(len(values), bool)


def without_relayed_science(parts: list[Part]) -> list[Part]:
    """The flight computer may log late copies of the science. They count only where no science file has the sensor."""
    flights = [part for part in parts if any(name.startswith("m_") for name in part.series)]
    flown = set(map(id, flights))
    spans_s: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for part in parts:
        for name, columns in part.series.items() if id(part) not in flown else ():
            spans_s.setdefault((part.deployment, name), []).append((columns["time"].min(), columns["time"].max()))
    arrays_s = {key: np.array(each).T for key, each in spans_s.items()}
    for part in flights:
        for name in [name for name in part.series if (part.deployment, name) in arrays_s]:
            starts_s, ends_s = arrays_s[part.deployment, name]
            time_s = part.series[name]["time"]
            if ((starts_s <= time_s.max()) & (ends_s >= time_s.min())).any():
                del part.series[name]
    return parts


def interpret(series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
    into.keys["platform"] = "glider"
    into.add("attitude", "m_heading", _attitude(series, into.findings))
    _add_depth(series, into)
    into.add("gnss", "m_gps_lat", _fixes(series))
    into.add("ctd", "sci_water_*", _ctd(series))
    # The glider's variation is positive to the west, and 0 until its receiver has given one.
    variation_rad = series["m_gps_mag_var"]["value"] if "m_gps_mag_var" in series else np.empty(0)
    logged_deg = -float(np.degrees(np.median(variation_rad[variation_rad != 0]))) if variation_rad.any() else None
    declination_deg = into.take_headings_as_magnetic(logged_deg)
    into.add_own(_places(series, "m_lat", "m_lon"), _current(series, declination_deg))
    for name, columns in series.items():
        used = _FLIGHT.fullmatch(name) or ("ctd" in into.streams and name in _CTD.values())
        if not used and columns["value"].any():  # one that is not fitted reads only 0
            into.add_channel(name, columns, units[name])


def _together(series: dict[str, Columns], **names: str) -> Columns | None:
    logged = set(names.values()) <= series.keys()
    return together({quantity: series[name] for quantity, name in names.items()}) if logged else None


def _attitude(series: dict[str, Columns], findings: list[Finding]) -> Columns | None:
    for name in ("m_heading", "m_pitch"):
        if name not in series:
            cure = "Use the full files (.dbd), or add it to the glider's sbdlist.dat."
            findings.append(Finding("sensor_not_logged", "warning", f"no file holds {name}", cure, stream="attitude"))
    if "m_heading" not in series:
        return None
    time_s = series["m_heading"]["time"]
    angles = {"time": time_s}
    for angle in ("heading", "pitch", "roll"):
        if logged := series.get(f"m_{angle}"):
            angles[f"{angle}_deg"] = np.degrees(nearest(time_s, logged["time"], logged["value"]))
    return angles


def _add_depth(series: dict[str, Columns], into: Contents) -> None:
    if logged := series.get("m_depth"):
        into.add("depth", "m_depth", {"time": logged["time"], "depth": logged["value"]})
    elif name := next((name for name in ("m_pressure", "sci_water_pressure") if name in series), None):
        into.add("depth", name, {"time": series[name]["time"], "pressure": series[name]["value"] * _PA_PER_BAR})
        into.keys["surface_pressure"] = 0.0


def _places(series: dict[str, Columns], latitude: str, longitude: str) -> Columns | None:
    """Without those that stand for none, such as 69696969."""
    if not (places := _together(series, latitude=latitude, longitude=longitude)):
        return None
    places |= {name: from_sexagesimal(places[name]) for name in ("latitude", "longitude")}
    north_deg = np.abs(places["latitude"])
    east_deg = np.abs(places["longitude"])
    return rows_of(places, (north_deg <= 90) & (east_deg <= 180) & (north_deg + east_deg > 0))


def _fixes(series: dict[str, Columns]) -> Columns | None:
    fixes = _places(series, "m_gps_lat", "m_gps_lon")
    if fixes and (status := series.get("m_gps_status")):
        return rows_of(fixes, ~np.isin(fixes["time"], status["time"][status["value"] != 0]))
    return fixes


def _ctd(series: dict[str, Columns]) -> Columns | None:
    if not (ctd := _together(series, **_CTD)):
        return None
    ctd["pressure"] = ctd["pressure"] * _DBAR_PER_BAR
    return rows_of(ctd, (ctd["temperature"] != 0) | (ctd["conductivity"] != 0))


def _current(series: dict[str, Columns], declination_deg: float) -> Columns | None:
    """The glider reckons in axes whose y is magnetic north. It logs 0 before it has an estimate."""
    if not (logged := _together(series, x="m_water_vx", y="m_water_vy")):
        return None
    true_mps = (logged["y"] + 1j * logged["x"]) * np.exp(1j * np.radians(declination_deg))
    return rows_of({"time": logged["time"], "north": true_mps.real, "east": true_mps.imag}, true_mps != 0)
