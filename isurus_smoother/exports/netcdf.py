"""Tables as CF trajectories: xarray datasets, and NetCDF files of them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from isurus_core import __version__
from isurus_core.formats.tables.cells import numbers_if_faithful
from isurus_core.frames import radius_95
from isurus_core.payload import SIZE_CENTRES_M, Echogram, Plankton
from isurus_smoother.exports.units import unit_attributes
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import MARK, titled, verdict_tags, with_mark
from isurus_smoother.results.tables import Table, track_table
from isurus_smoother.results.verdict import Verdict
from isurus_smoother.science.samples import BUILT_IN

if TYPE_CHECKING:
    import xarray

# Long name, units and CF standard name.
_PLACE = {
    "time": ("time", "seconds since 1970-01-01 00:00:00", "time"),
    "north": ("north of the origin, in its tangent plane", "m", ""),
    "east": ("east of the origin, in its tangent plane", "m", ""),
    "depth": ("depth", "m", "depth"),
    "latitude": ("latitude (WGS 84)", "degrees_north", "latitude"),
    "longitude": ("longitude (WGS 84)", "degrees_east", "longitude"),
    "uncertainty_95": ("radius that holds the true horizontal position at 95 % confidence", "m", ""),
    MARK: ("1 where the position does not meet the survey's accuracy, or the result is not usable at all", "1", ""),
}
_NUMBERS = {
    "dive": ("number of the glider's dive, which holds until the next begins", "1", ""),
    "profile": ("number of the glider's descent or climb, and 0 between them", "1", ""),
}
MEASURED = {
    "heading_deg": ("heading, clockwise from true north", "degree", "platform_orientation"),
    "pitch_deg": ("pitch, nose up", "degree", "platform_pitch_fore_up"),
    "roll_deg": ("roll, starboard down", "degree", "platform_roll_starboard_down"),
    "var_north": ("variance of north", "m2", ""),
    "cov_north_east": ("covariance of north and east", "m2", ""),
    "var_east": ("variance of east", "m2", ""),
    "pressure": ("sea pressure", "dbar", "sea_water_pressure_due_to_sea_water"),
    "temperature": ("temperature (ITS-90), corrected for lag", "degree_C", "sea_water_temperature"),
    "conductivity": ("conductivity, corrected for lag", "S m-1", "sea_water_electrical_conductivity"),
    "salinity": ("practical salinity", "1", "sea_water_practical_salinity"),
    "absolute_salinity": ("absolute salinity (TEOS-10)", "g kg-1", "sea_water_absolute_salinity"),
    "density": ("density in situ (TEOS-10)", "kg m-3", "sea_water_density"),
    "sound_speed": ("sound speed (TEOS-10)", "m s-1", "speed_of_sound_in_sea_water"),
    "temperature_raw": ("temperature as read", "degree_C", ""),
    "conductivity_raw": ("conductivity as read", "S m-1", ""),
    "salinity_raw": ("practical salinity from the readings, not corrected", "1", ""),
    "heading_uncertainty_95_deg": ("half width of the 95 % interval of the heading", "degree", ""),
    "depth_uncertainty_95": ("half width of the 95 % interval of the depth", "m", ""),
    "altitude": ("range to the seabed along the beam", "m", ""),
    "tide": ("height of the sea surface above the datum", "m", ""),
    "suspect": ("1 for a spike or a sounding in air, which is left out of grids", "1", ""),
    "out_of_water": ("1 while the vehicle was ashore or on deck", "1", ""),
    "beam_north": ("north part of the unit vector along the beam", "1", ""),
    "beam_east": ("east part of the unit vector along the beam", "1", ""),
    "beam_down": ("downward part of the unit vector along the beam", "1", ""),
    "bin_size": ("length of a bin along the beam", "m", ""),
    "count": ("particles counted", "1", ""),
    "volume": ("volume imaged", "m3", ""),
    "concentration": ("particles in a cubic metre", "m-3", ""),
    "mean_diameter": ("mean equivalent circular diameter", "m", ""),
}
_COORDINATES = ("time", "latitude", "longitude", "depth", "trajectory")


def write_netcdf(folder: Path, dive: Dive, verdict: Verdict) -> None:
    """In the classic format, which every reader opens, and whose writer fails cleanly on a full disk."""
    for name in ("trajectory", *dive.samples):
        dataset = cf_dataset(dive, verdict, name)
        path = folder / "samples" / f"{name}.nc" if name in dive.samples else folder / f"{name}.nc"
        unfilled = {str(key): {"_FillValue": None} for key in dataset.dims if key in dataset.coords}
        dataset.to_netcdf(path, engine="scipy", encoding=unfilled)


def cf_dataset(dive: Dive, verdict: Verdict, name: str) -> "xarray.Dataset":
    """`name` is `trajectory`, `realtime`, or that of some samples. Times are not yet decoded."""
    if name in dive.samples:
        made = dive.samples[name]
        own = made.notes.get("units", ())  # a vehicle's channel may have the name of one of our columns
        meanings = {column: meaning for column, meaning in MEASURED.items() if name in BUILT_IN and column not in own}
        dataset = table_dataset(dive, verdict, name, made.table, made.notes, meanings)
        return _with_spectra(dataset, dive.log.payload.get(name))
    track = dive.written(dive.solution.realtime if name == "realtime" else dive.solution.smoothed)
    tilt = {"pitch_deg": np.degrees(track.pitch_rad), "roll_deg": np.degrees(track.roll_rad)}
    table = track_table(track, dive.solution) | tilt | {"uncertainty_95": radius_95(track.cov_ne_m2)}
    return table_dataset(dive, verdict, name, table, {}, MEASURED)


def table_dataset(
    dive: Dive,
    verdict: Verdict,
    title: str,
    table: Table,
    notes: Mapping[str, Any],
    meanings: Mapping[str, tuple[str, str, str]],
) -> "xarray.Dataset":
    import xarray

    plane, ours = dive.solution.plane, _PLACE | (_NUMBERS if dive.solution.dive_currents else {})
    along = "time" if (np.diff(table["time"]) > 0).all() else "obs"
    variables: dict[str, Any] = {"trajectory": ((), dive.name, {"cf_role": "trajectory_id", "long_name": "dive"})}
    for column, values in with_mark(table, dive, verdict, table["uncertainty_95"]).items():
        meaning = ours.get(column) or meanings.get(column) or (column, "", "")
        values = numbers_if_faithful(values) if values.dtype == object else values
        attributes = {
            key: text for key, text in zip(("long_name", "units", "standard_name"), meaning, strict=True) if text
        }
        attributes |= unit_attributes(notes.get("units", {}).get(column, ""))
        variables[_legal_name(column, variables)] = (
            along,
            values.astype("i1") if values.dtype == bool else values,
            attributes,
        )
    dataset = xarray.Dataset(variables).set_coords([name for name in _COORDINATES if name in variables])
    dataset["time"].attrs |= {"axis": "T", "calendar": "standard"}
    dataset["depth"].attrs |= {"axis": "Z", "positive": "down"}
    if not dive.has_date:
        dataset["time"].attrs["comment"] = (
            "The log's clock was not set: these are its seconds, and the date is unknown."
        )
    if "datum" in notes:
        dataset["depth"].attrs |= {"long_name": "depth of the seabed", "comment": f"Below {notes['datum']}."}
    dataset.attrs = {
        "Conventions": "CF-1.8",
        "title": titled(f"{dive.name}: {title}", verdict),
        "source": f"Isurus {__version__}, {dive.solution.method} method",
        "history": f"Made by Isurus {__version__}",
        "provenance": json.dumps(dive.provenance),
        **verdict_tags(verdict),
        **{name: note for name, note in notes.items() if name != "units"},
    }
    if plane:  # CF knows no trajectory without latitude and longitude
        origin = {"origin_latitude": plane.latitude_deg, "origin_longitude": plane.longitude_deg}
        dataset.attrs |= {"featureType": "trajectory", **origin}
    else:
        del dataset["trajectory"].attrs["cf_role"]
    return dataset


def decoded(dive: Dive, dataset: "xarray.Dataset") -> "xarray.Dataset":
    """As xarray would open it from a file, and a copy, which its user may change."""
    import xarray

    if not dive.has_date:
        dataset["time"].attrs = {"long_name": "time on the log's own clock", "units": "s"}
    return xarray.decode_cf(dataset, decode_timedelta=False).copy(deep=True)


def _legal_name(column: str, taken: Mapping[str, Any]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")[:200]
    name = name if name[:1].isalpha() else f"value_{name}"
    while name in (*taken, "obs"):
        name += "_"
    return name


def _with_spectra(dataset: "xarray.Dataset", stream: object) -> "xarray.Dataset":
    """What has more than one value to an instant, and so no place in a table."""
    along = dataset["time"].dims[0]
    if isinstance(stream, Echogram):
        about = {"long_name": "volume backscattering strength in dB re 1/m", "units": "0.1 lg(re 1 m-1)"}
        middles = {"long_name": "range to the middle of the bin, in units of bin_size", "units": "1"}
        frequency = {"long_name": "frequency of the channel", "units": "Hz", "standard_name": "sound_frequency"}
        return dataset.assign(sv=(("channel", "bin", along), stream.sv_db.transpose(1, 2, 0), about)).assign_coords(
            frequency=(("channel", along), stream.frequencies_hz.T, frequency),
            bin=("bin", np.arange(stream.sv_db.shape[2]) + 0.5, middles),
        )
    if isinstance(stream, Plankton):
        about = {"long_name": "particles counted in each size class", "units": "1"}
        sizes = {"long_name": "equivalent circular diameter at the middle of the class", "units": "m"}
        dataset = dataset.assign(counts=(("diameter", along), stream.counts.T, about))
        return dataset.assign_coords(diameter=("diameter", SIZE_CENTRES_M, sizes))
    return dataset
