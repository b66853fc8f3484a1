"""The standard files that `--export` adds to a result."""

import importlib.util
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding
from isurus_smoother.exports.geotiff import write_geotiff
from isurus_smoother.exports.maps import write_geojson, write_kml
from isurus_smoother.exports.netcdf import write_netcdf
from isurus_smoother.exports.og1 import FOLDER, write_og1
from isurus_smoother.exports.og1_metadata import og1_findings
from isurus_smoother.exports.poses import write_bag, write_mbsystem, write_tum
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import Verdict


@dataclass(frozen=True)
class Export:
    write: Callable[[Path, Dive, Verdict], None]
    file: str
    needs: tuple[str, ...] = ()  # keys of _LACKS
    library: str = ""
    extra: str = ""  # that has the library, unless it has the export's name
    remarks: Callable[[Dive], list[Finding]] = lambda dive: []


EXPORTS = {
    "netcdf": Export(write_netcdf, "trajectory.nc", library="xarray"),
    "geojson": Export(write_geojson, "trajectory.geojson", ("origin",)),
    "kml": Export(write_kml, "trajectory.kml", ("origin",)),
    "tum": Export(write_tum, "trajectory.tum"),
    "mbsystem": Export(write_mbsystem, "trajectory.mbnav", ("origin", "date")),
    "geotiff": Export(write_geotiff, "bathymetry.tif", ("origin", "soundings"), "rasterio"),
    "bag": Export(write_bag, "trajectory_bag/bag_0.mcap", ("stamps",)),
    "og1": Export(write_og1, f"{FOLDER}/*.nc", ("glider", "origin", "date"), "netCDF4", "netcdf", og1_findings),
}
_LACKS = {
    "glider": "the result holds no dive of a glider: that takes the full method, and `platform: glider`",
    "origin": "the place on Earth is not known: give an origin in the mission",
    "date": "the log's times are not dates: give them as Unix or ISO 8601 times",
    "soundings": "there are no soundings: the log needs the altimeter's ranges",
    "stamps": "the log's times do not fit a ROS stamp, which runs from 0 to the year 2038",
}


def parse_exports(names: Iterable[str]) -> tuple[str, ...]:
    """Each name may be several, with commas between. CSV is always written."""
    wanted = [part.strip().lower() for name in names for part in name.split(",") if part.strip()]
    for name in wanted:
        if name not in (*EXPORTS, "csv", "all"):
            raise InputError(f"there is no export called {name}: choose from csv, {', '.join(EXPORTS)} and all")
        if name in EXPORTS and (why := _not_installed(name)):
            raise InputError(f"cannot export {name}, since {why}")
    return tuple(name for name in (*EXPORTS, "all") if name in wanted)


def possible_exports(dive: Dive, wanted: tuple[str, ...]) -> tuple[list[str], list[Finding]]:
    """One that was named must be possible. `all` takes those that are, and says which it left out."""
    solution = dive.solution
    first_s, last_s = solution.start_s + solution.smoothed.time_s[[0, -1]]
    has = {
        "glider": bool(solution.dive_currents),
        "origin": solution.plane is not None,
        "date": dive.has_date,
        "soundings": dive.has_seabed,
        "stamps": first_s >= 0 and last_s < 2**31,
    }
    possible, findings = [], []
    for name, export in EXPORTS.items():
        why = _not_installed(name) or next((_LACKS[need] for need in export.needs if not has[need]), "")
        if why and name in wanted:
            raise NoResultError(f"cannot export {name}, since {why}")
        if "glider" in export.needs and not has["glider"]:
            continue  # no other vehicle's user would miss it
        if why and "all" in wanted:
            cause, cure = why.split(": ", 1) if ": " in why else (why, "")
            cure = cure and f"{cure[0].upper()}{cure[1:]}."
            findings.append(Finding("export_left_out", "info", f"There is no {name} export, since {cause}.", cure))
        elif name in wanted or "all" in wanted:
            possible.append(name)
            findings += export.remarks(dive)
    return possible, findings


def _not_installed(name: str) -> str:
    library = EXPORTS[name].library
    if library and not importlib.util.find_spec(library):
        return f"{library} is not installed: install isurus with its extra [{EXPORTS[name].extra or name}]"
    return ""
