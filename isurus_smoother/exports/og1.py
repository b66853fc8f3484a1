"""A glider's deployment in OceanGliders' format OG1.0: one NetCDF-4 file, with a row for each instant of any sample."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_smoother.exports.netcdf import MEASURED
from isurus_smoother.exports.og1_metadata import NERC, ctd_variable, file_attributes, text_variables, users_attributes
from isurus_smoother.exports.units import unit_attributes
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.dives import dive_table
from isurus_smoother.results.marks import MARK, with_mark
from isurus_smoother.results.tables import Table
from isurus_smoother.results.verdict import Verdict, doubts
from isurus_smoother.science.cycles import Cycles, cycles_of
from isurus_smoother.science.georeference import Placer

FOLDER = "og1"
_ROWS = "N_MEASUREMENTS"
_COORDINATES = ("TIME", "LONGITUDE", "LATITUDE", "DEPTH")
_CHUNK_ROWS = 65_536
_NO_PLACE, _NO_NUMBER = -9999.9, -9999
_SMOOTHED = "Dead reckoning smoothed between the fixes, with the current and the compass's errors estimated"
_CLOCK = {"calendar": "gregorian", "units": "seconds since 1970-01-01T00:00:00Z"}
_TIME = {"standard_name": "time", **_CLOCK, "valid_min": 1e9, "valid_max": 4e9}
_LATITUDE = {"standard_name": "latitude", "units": "degrees_north", "valid_min": -90.0, "valid_max": 90.0}
_LONGITUDE = {"standard_name": "longitude", "units": "degrees_east", "valid_min": -180.0, "valid_max": 180.0}
_DEPTH = {"standard_name": "depth", "units": "metres", "valid_min": 0.0, "valid_max": 10_000.0, "positive": "down"}
_FLAGS = {
    "long_name": "quality flag",
    "flag_values": np.arange(5, dtype="i1"),
    "flag_meanings": "no_qc_applied good_data probably_good_data probably_bad_data bad_data",
}
_PROBABLY_BAD = 3
_PHASES = "https://github.com/OceanGlidersCommunity/OG-format-user-manual/blob/main/vocabularyCollection/phase.md"
_ASCENT, _DESCENT, _SURFACE = 1, 2, 3
# Our column, the factor to OG1's unit, that unit, and the standard name.
_CTD = {
    "PRES": ("pressure", 1, "decibar", "sea_water_pressure"),
    "TEMP": ("temperature", 1, "degree_Celsius", "sea_water_temperature"),
    "CNDC": ("conductivity", 10, "mS cm-1", "sea_water_electrical_conductivity"),
    "PSAL": ("salinity", 1, "1", "sea_water_practical_salinity"),
    "DENSITY": ("density", 1, "kg m-3", "sea_water_density"),
}


class Variable(NamedTuple):
    name: str
    values: NDArray[Any]  # in the type that the file gets
    attributes: Mapping[str, Any]
    fill: float | None = None
    flags: NDArray[Any] | int | None = None  # of its own NAME_QC, if it has one


def write_og1(folder: Path, dive: Dive, verdict: Verdict) -> None:
    """The file is named by its `id`, as the format asks."""
    import netCDF4

    solution, currents = dive.solution, dive_table(dive)
    sampled = [dive.samples[name].table["time"] for name in ("ctd", "channels") if name in dive.samples]
    navigated = [stream.time_s + solution.start_s for stream in (solution.smoothed, dive.log.gnss)]
    time_s = np.unique(np.concatenate([*sampled, *navigated, currents["time"]]))
    placer = Placer(solution.smoothed, dive.mission, solution.start_s, solution.plane)
    place = placer.columns(placer.place(time_s - solution.start_s, (0.0, 0.0, 0.0))) | {"time": time_s}
    first = int(np.isfinite(place["latitude"]).argmax())
    attributes = file_attributes(dive, verdict, time_s[first], time_s[-1]) | _bounds(place)
    path = folder / FOLDER / f"{attributes['id']}.nc"
    path.parent.mkdir()
    try:
        with netCDF4.Dataset(path, "w", format="NETCDF4") as file:
            file.setncatts(attributes)
            file.createDimension(_ROWS, None)
            for name, (text, about) in text_variables(dive, time_s[first]).items():
                file.createVariable(name, str).setncatts(about)
                file[name][...] = text
            for variable in _deployment(place, first):
                _write(file, variable)
            for variable in _along(dive, verdict, place, currents):
                _write(file, variable)
            for variable in _channels(dive, time_s):
                _write(file, variable._replace(name=_free_name(variable.name, file.variables)))
            _add_users_attributes(file, dive)
    except RuntimeError as error:  # how the library tells of a full disk
        raise InputError(f"cannot write {path.name} ({error}): check that the disk has room") from None


def _write(file: Any, variable: Variable) -> None:
    name, values, attributes, fill, flags = variable
    along = {"dimensions": (_ROWS,), "zlib": True, "complevel": 1, "chunksizes": (min(values.size, _CHUNK_ROWS),)}
    made = file.createVariable(name, values.dtype, fill_value=fill, **(along if values.ndim else {}))
    made.setncatts(attributes)
    made.set_auto_mask(False)
    if values.ndim:
        made.set_var_chunk_cache(size=8 * _CHUNK_ROWS)  # or each variable keeps tens of MB until the file is closed
        if name not in _COORDINATES:
            made.coordinates = " ".join(_COORDINATES)
    made[:] = values if fill is None or values.dtype.kind != "f" else np.where(np.isfinite(values), values, fill)
    if flags is not None:
        made.ancillary_variables = f"{name}_QC"
        _write(file, Variable(f"{name}_QC", np.broadcast_to(np.asarray(flags, "i1"), values.shape), _FLAGS))


def _add_users_attributes(file: Any, dive: Dive) -> None:
    for variable, name, value in users_attributes(dive):
        if variable and variable not in file.variables:
            raise InputError(f"deployment.attributes names {variable}, and the OG1 file has no such variable")
        (file[variable] if variable else file).setncattr(name, value)


def _bounds(place: Table) -> dict[str, float]:
    columns = {"lat": place["latitude"], "lon": place["longitude"], "vertical": np.maximum(place["depth"], 0)}
    return {
        f"geospatial_{axis}_{end}": float(pick(values))
        for axis, values in columns.items()
        for end, pick in (("min", np.nanmin), ("max", np.nanmax))
    }


def _deployment(place: Table, first: int) -> Iterator[Variable]:
    for column, what, about in (
        ("time", "date", {"standard_name": "time", **_CLOCK}),
        ("latitude", "latitude", {"standard_name": "latitude", "units": "degrees_north"}),
        ("longitude", "longitude", {"standard_name": "longitude", "units": "degrees_east"}),
    ):
        words = {"long_name": f"{what} of deployment", "comment": "That of the first position in the files read."}
        yield Variable(f"DEPLOYMENT_{column.upper()}", np.array(place[column][first]), words | about)


def _along(dive: Dive, verdict: Verdict, place: Table, currents: Table) -> Iterator[Variable]:
    """One at a time, so that only one is in memory."""
    time_s, start_s = place["time"], dive.solution.start_s
    yield from _positions(dive, verdict, place)
    gnss = dive.log.gnss
    fixed_s = gnss.time_s + start_s
    for name, values, what, about, fill in (
        ("TIME", fixed_s, "time", _TIME, -1.0),
        ("LATITUDE", gnss.latitude_deg, "latitude", _LATITUDE, _NO_PLACE),
        ("LONGITUDE", (gnss.longitude_deg + 180) % 360 - 180, "longitude", _LONGITUDE, _NO_PLACE),
    ):
        about = {"long_name": f"{what} of each GPS location", **about}
        yield Variable(f"{name}_GPS", _spread(time_s, fixed_s, values, "f8"), about, fill, 0)
    if cycles := cycles_of(dive.solution):
        yield from _numbers(cycles, np.round(time_s - start_s, 6))
    yield from _attitude(dive, time_s)
    yield from _currents(currents, time_s, _PROBABLY_BAD * bool(doubts(dive)))
    if "ctd" in dive.samples:
        table = dive.samples["ctd"].table
        for name, (column, factor, units, standard_name) in _CTD.items():
            about = {"long_name": standard_name.replace("_", " "), "standard_name": standard_name, "units": units}
            about |= {"vocabulary": _vocabulary(name), "sensor": ctd_variable(dive)}
            yield Variable(name, _spread(time_s, table["time"], factor * table[column]), about, np.nan, 0)


def _positions(dive: Dive, verdict: Verdict, place: Table) -> Iterator[Variable]:
    about = {"long_name": "Time elapsed since 1970-01-01T00:00:00Z", **_TIME, "interpolation_methodology": "none"}
    yield Variable("TIME", place["time"], about | {"axis": "T", "vocabulary": _vocabulary("TIME")}, -1.0, 0)
    flags = _PROBABLY_BAD * with_mark(place, dive, verdict, place["uncertainty_95"]).get(MARK, np.array(0))
    for name, word, axis, limits in (("LATITUDE", "LAT", "Y", _LATITUDE), ("LONGITUDE", "LON", "X", _LONGITUDE)):
        about = {"long_name": f"{name.lower()} of each measurement and GPS location", **limits, "axis": axis}
        about |= {"interpolation_methodology": _SMOOTHED, "vocabulary": _vocabulary(word)}
        yield Variable(name, place[name.lower()], about, _NO_PLACE, flags)
    about = {"long_name": "depth below the surface", **_DEPTH, "axis": "Z", "vocabulary": _vocabulary("DEPTH")}
    about |= {"interpolation_methodology": "Linear in time between the depth cell's readings, and at least 0"}
    yield Variable("DEPTH", np.maximum(place["depth"], 0.0), about, _NO_PLACE, 0)
    about = {"long_name": "radius that holds the true horizontal position at 95 % confidence", "units": "m"}
    yield Variable("POSITION_UNCERTAINTY_95", place["uncertainty_95"].astype("f4"), about, np.nan)


def _numbers(cycles: Cycles, time_s: Floats) -> Iterator[Variable]:
    direction, profile = cycles.direction_at(time_s), cycles.profile_at(time_s)
    dive, ended = cycles.dive_at(time_s), np.searchsorted(cycles.dives_s[:, 1], time_s)
    phase = np.select([direction < 0, direction > 0, dive == ended], [_ASCENT, _DESCENT, _SURFACE], 0)
    about = {"long_name": "behavior of the glider at sea", "phase_vocabulary": _PHASES}
    about |= {"phase_calculation_method": "From the turning points of the depth, not from what was commanded"}
    yield Variable("PHASE", phase.astype("i1"), about, 0, 0)
    for name, values, what, method in (
        ("SEGMENT", ended + 1, "segment", "1 at the start, and one more at each surfacing"),
        ("PROFILE", np.where(profile > 0, profile, _NO_NUMBER), "profile", "One more for each descent and each climb"),
        ("DIVE", dive, "dive", "0 at the start, and one more each time that the glider leaves the surface"),
    ):
        about = {"long_name": f"Identifier of numbered {what} within the dataset"}
        about[f"{what}_number_calculation_method"] = method
        yield Variable(f"{name}_NUMBER", values.astype("i4"), about, _NO_NUMBER)
    about = {"long_name": "Vertical direction of profile"}
    about["profile_direction_calculation_method"] = "1 while descending, -1 while ascending, and otherwise 0"
    yield Variable("PROFILE_DIRECTION", direction.astype("i1"), about, 0)


def _attitude(dive: Dive, time_s: Floats) -> Iterator[Variable]:
    """Only at the instants of a reading."""
    track = dive.solution.smoothed
    track = track.take(np.isin(track.time_s, dive.log.attitude.time_s))
    for name, column, angle_rad in (
        ("HEADING", "heading_deg", track.heading_rad),
        ("PITCH", "pitch_deg", track.pitch_rad),
        ("ROLL", "roll_deg", track.roll_rad),
    ):
        about = dict(zip(("long_name", "units", "standard_name"), MEASURED[column], strict=True))
        yield Variable(
            name, _spread(time_s, track.time_s + dive.solution.start_s, np.degrees(angle_rad)), about, np.nan
        )


def _currents(currents: Table, time_s: Floats, flag: int) -> Iterator[Variable]:
    comment = "The mean from one surfacing to the next, given at the middle of that time."
    for name, way in ("U", "east"), ("V", "north"):
        about = {"long_name": f"depth-averaged {way}ward current", "standard_name": f"{way}ward_sea_water_velocity"}
        values = _spread(time_s, currents["time"], currents[f"current_{way}"])
        yield Variable(f"WATERCURRENTS_{name}", values, about | {"units": "m s-1", "comment": comment}, np.nan, flag)
    about = {"long_name": "radius that holds the true depth-averaged current at 95 % confidence", "units": "m s-1"}
    values = _spread(time_s, currents["time"], currents["current_uncertainty_95"])
    yield Variable("WATERCURRENTS_UNCERTAINTY_95", values, about, np.nan)


def _channels(dive: Dive, time_s: Floats) -> Iterator[Variable]:
    """Under the vehicle's own names, since only their owner can say which of OG1's parameters each one is."""
    made = dive.samples.get("channels")
    for name, unit in made.notes["units"].items() if made else ():
        table = dive.samples["channels"].table
        values = _spread(time_s, table["time"], table[name], "f8")
        yield Variable(name, values, {"long_name": name, **unit_attributes(unit)}, np.nan)


def _spread(time_s: Floats, own_s: Floats, values: Floats, kind: str = "f4") -> NDArray[Any]:
    """Each value in the row of its instant, and NaN in the others."""
    spread = np.full(len(time_s), np.nan, kind)
    spread[np.searchsorted(time_s, own_s)] = values
    return spread


def _vocabulary(term: str) -> str:
    return f"{NERC}/OG1/current/{term}/"


def _free_name(name: str, taken: Mapping[str, Any]) -> str:
    name = re.sub(r"\W+", "_", name.upper(), flags=re.ASCII)[:200]
    name = name if name[:1].isalpha() else f"VALUE_{name}"
    while name in taken or name == _ROWS:
        name += "_RAW"
    return name
