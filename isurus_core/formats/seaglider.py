"""The Seaglider's basestation: a NetCDF file for each dive."""

import re
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.native import Contents, DamagedFileError, Native
from isurus_core.formats.netcdf.file import NetcdfFile, is_seaglider_dive, opened
from isurus_core.formats.parts import Columns, Part
from isurus_core.geodesy import TangentPlane

_ANGLES = {"heading_deg": "eng_head", "pitch_deg": "eng_pitchAng", "roll_deg": "eng_rollAng"}
_FIX_FLAGS = ("GPS1_qc", "GPS2_qc", "GPSE_qc")  # of the two fixes before the dive, and the one after it
_BAD = (3, 4)
# The glider's own rows hold its engineering and the basestation's results too. An instrument's begin with its name.
_INSTRUMENT = re.compile(r"(eng_)?(aa\d|aanderaa|optode|sbe43|sbe63|wl|qsp|ocr|contopt|codaTODO|suna|rinko).*")
_NO_SCIENCE = re.compile(r".*(time|_qc)|(sbect|legato|gpctd|ctd|auxCompass|auxB|depth|gc)_.*")


class Seaglider(Native):
    about = "a Seaglider's NetCDF file of a dive"

    @classmethod
    def is_own(cls, file: Path) -> bool:
        return is_seaglider_dive(file)

    def read(self, file: Path, data: bytes) -> Part:
        with opened(data) as dive:
            if (time_s := dive.numbers("time")) is None and not dive.lost:
                raise DamagedFileError("has no variable time")
            part = Part(file, f"SG{dive.attribute('glider').zfill(3)}, mission {dive.attribute('mission') or 1}")
            _add_fixes(dive, part)
            if time_s is not None:
                _add_flight(dive, time_s, part)
                _add_ctd(dive, time_s, part)
                _add_channels(dive, part)
            part.damage = dive.damage
        return part

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        into.keys["platform"] = "glider"
        into.add("depth", "depth", series.pop("depth", None))
        into.add("gnss", "log_gps_lat", series.pop("gnss", None))
        into.add("ctd", "conductivity_raw", series.pop("ctd", None))
        into.add_own(series.pop("track", None), series.pop("current", None))
        if attitude := series.pop("attitude", None):
            variation_deg = attitude.pop("variation_deg")
            if np.isfinite(variation_deg).any():
                into.keys["declination_deg"] = round(float(np.nanmedian(variation_deg)), 3)
            else:
                into.take_headings_as_magnetic()
            into.add("attitude", "eng_head", attitude)
        for name, columns in series.items():
            into.add_channel(name, columns, units[name])


def _along(time_s: Floats, values: Floats | None) -> Floats:
    """NaN for a variable that the file lacks, or has at other instants."""
    return values if values is not None and len(values) == len(time_s) else np.full(len(time_s), np.nan)


def _add_flight(dive: NetcdfFile, time_s: Floats, part: Part) -> None:
    angles = {ours: _along(time_s, dive.numbers(theirs)) for ours, theirs in _ANGLES.items()}
    whole_s = np.where(np.isfinite(sum(angles.values())), time_s, np.nan)
    part.add("attitude", whole_s, **angles, variation_deg=np.full(len(time_s), dive.number("magnetic_variation")))
    depth_m = _along(time_s, dive.numbers("depth"))
    if np.isnan(depth_m).all():
        depth_m = _along(time_s, dive.numbers("eng_depth")) / 100
    part.add("depth", time_s, depth=depth_m)
    fixes = part.series.get("gnss")
    if not fixes or not (before := np.flatnonzero(fixes["time"] <= time_s.min(initial=np.inf))).size:
        return
    # The flight model's steps, without the current that the fix after the dive shows.
    steps_m = [_along(time_s, dive.numbers(f"{axis}_displacement")) for axis in ("north", "east")]
    if np.isfinite(steps_m).any():
        plane = TangentPlane(fixes["latitude"][before[-1]], fixes["longitude"][before[-1]])
        latitude_deg, longitude_deg = plane.to_geodetic(*np.nancumsum(steps_m, axis=1))
        part.add("track", time_s, latitude=latitude_deg, longitude=longitude_deg)


def _add_fixes(dive: NetcdfFile, part: Part) -> None:
    if (time_s := dive.numbers("log_gps_time")) is None or len(time_s) != len(_FIX_FLAGS):
        return
    latitude_deg, longitude_deg = (_along(time_s, dive.numbers(f"log_gps_{axis}")) for axis in ("lat", "lon"))
    good = ~np.isin([dive.number(flag) for flag in _FIX_FLAGS], _BAD) & np.isfinite(latitude_deg + longitude_deg)
    part.add("gnss", time_s[good], latitude=latitude_deg[good], longitude=longitude_deg[good])
    north_mps, east_mps = (np.array([dive.number(f"depth_avg_curr_{axis}")]) for axis in ("north", "east"))
    if dive.number("depth_avg_curr_qc") not in _BAD and np.isfinite(north_mps + east_mps).all():
        part.add("current", time_s[-1:], north=north_mps, east=east_mps)


def _add_ctd(dive: NetcdfFile, flight_s: Floats, part: Part) -> None:
    """As measured, since the lags are corrected later, as those of any CTD."""
    time_s = dive.numbers("ctd_time")
    time_s = flight_s if time_s is None else time_s
    measured = {
        name: _along(time_s, dive.good(f"{name}_raw" if f"{name}_raw" in dive.variables else name))
        for name in ("temperature", "conductivity")
    }
    pressure_dbar = _along(time_s, dive.numbers("ctd_pressure"))
    if np.isnan(pressure_dbar).all() and len(flight_s):
        pressure_dbar = np.interp(time_s, flight_s, _along(flight_s, dive.numbers("pressure")))
    known = np.isfinite(measured["temperature"]) | np.isfinite(measured["conductivity"])
    part.add("ctd", np.where(known, time_s, np.nan), **measured, pressure=pressure_dbar)


def _add_channels(dive: NetcdfFile, part: Part) -> None:
    """An instrument on the science controller has a dimension and a time of its own."""
    series = {name: each.dimensions[0] for name, each in dive.variables.items() if len(each.dimensions) == 1}
    clocks = {dimension: name for name, dimension in series.items() if name.endswith("_time")}
    clocks[series["time"]] = "time"
    of_ctd = series.get("ctd_time")
    for name, dimension in series.items():
        apart = dimension.endswith("_data_point") and dimension not in (series["time"], of_ctd)
        wanted = (apart or _INSTRUMENT.fullmatch(name)) and not _NO_SCIENCE.fullmatch(name) and dive.is_numeric(name)
        if wanted and (time_s := dive.numbers(clocks.get(dimension, ""))) is not None:
            part.add_sensor(name, time_s, _along(time_s, dive.good(name)), dive.attribute("units", name))


FORMAT = Seaglider
