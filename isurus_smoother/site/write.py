"""Writes the one product of a site."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.progress import busy
from isurus_smoother.exports.maps import feature
from isurus_smoother.site.assessment import Assessment, assess
from isurus_smoother.site.contours import Contour, contours, usual_interval_m
from isurus_smoother.site.product import Product, product
from isurus_smoother.site.raster import Raster, parse_crs, raster, write_raster
from isurus_smoother.site.report import write_report
from isurus_smoother.site.seabed import Seabed
from isurus_smoother.site.site import Site
from isurus_smoother.site.summary import summary
from isurus_smoother.site.tables import crossing_rows, merged_ctd, merged_soundings, write_points

_TABLES = {"crossings": crossing_rows, "samples/soundings": merged_soundings, "samples/ctd": merged_ctd}
# The first three are always written, and the rest where there is something to put in them.
FILES = (
    "report.html",
    "summary.json",
    *(f"{name}.{ending}" for name in _TABLES for ending in ("csv", "csvt", "prj")),
    "bathymetry.tif",
    "contours.geojson",
    "to_fly.geojson",
)


@dataclass(frozen=True)
class MapOptions:
    crs: str | None = None
    cell_m: float | None = None
    contour_m: float | None = None

    def __post_init__(self) -> None:
        for name, size_m in ("cell size", self.cell_m), ("contour interval", self.contour_m):
            if size_m is not None and not 0.01 <= size_m <= 10_000:
                raise InputError(f"the {name} must be from 0.01 to 10,000 m, not {size_m:g}")
        if self.crs is not None:
            parse_crs(self.crs)


@busy("Making the site's map")
def write_site(folder: Path, site: Site, options: MapOptions) -> Assessment:
    """An option that the site turns out not to allow gives a warning and the default, so that the fit is not lost."""
    made = product(site, options.cell_m)
    findings: list[Finding] = []
    grid = _grid(made.seabed, site.plane, options, findings) if made.seabed else None
    contour_m, lines = _contours(made.seabed, options, findings) if made.seabed else (None, [])
    judged = assess(made, findings)

    tags = {"datum": made.datum, "verdict": judged.state, "verdict_headline": judged.headline}
    if grid:
        about = {"provenance": json.dumps(dict(site.provenance)), "TIFFTAG_IMAGEDESCRIPTION": judged.headline}
        write_raster(folder / "bathymetry.tif", grid, tags | about)
    if site.plane and made.seabed:
        features = [(line.ne_m, {"depth": line.depth_m, "verdict": judged.state}) for line in lines]
        _write_lines(folder / "contours.geojson", site.plane, features, tags)
    if site.plane and (to_fly := _to_fly(made)):
        _write_lines(folder / "to_fly.geojson", site.plane, to_fly, {})
    for name, tabulate in _TABLES.items():
        if table := tabulate(made):
            write_points(folder / f"{name}.csv", table)
    text = json.dumps(summary(made, judged, grid, contour_m), indent=2)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
    write_report(folder / "report.html", made, judged, lines, [name for name in FILES if (folder / name).exists()])
    return judged


def _grid(bed: Seabed, plane: TangentPlane | None, options: MapOptions, findings: list[Finding]) -> Raster | None:
    if not plane:
        message = "There is no bathymetry.tif, and no file of contours, since the place on Earth is not known."
        findings.append(Finding("export_left_out", "warning", message, "Give an origin in the mission."))
        return None
    if not find_spec("rasterio"):
        message = "There is no bathymetry.tif, since rasterio is not installed."
        findings.append(Finding("export_left_out", "warning", message, "Install isurus with its extra [geotiff]."))
        return None
    try:
        return raster(bed, plane, options.crs, options.cell_m)
    except InputError as error:
        grid = raster(bed, plane, None, None)
        message = f"The grid is in {grid.crs_name}, with cells of {grid.cell_m:g} m, since {error}."
        findings.append(
            Finding("map_option_unused", "warning", message, "Choose another `--crs`, or a larger `--cell`.")
        )
        return grid


def _contours(bed: Seabed, options: MapOptions, findings: list[Finding]) -> tuple[float, list[Contour]]:
    usual_m = usual_interval_m(bed)
    try:
        return options.contour_m or usual_m, contours(bed, options.contour_m or usual_m)
    except InputError as error:
        message = f"The contours are {usual_m:g} m apart, since {error}."
        findings.append(Finding("map_option_unused", "warning", message, "Choose a larger `--contours`."))
        return usual_m, contours(bed, usual_m)


def _to_fly(made: Product) -> list[tuple[Floats, dict[str, Any]]]:
    gaps = [
        (gap.ends_ne_m, {"kind": "gap", "number": number, "area": gap.area_m2})
        for number, gap in enumerate(made.coverage.gaps, 1)
    ]
    shoals = [(shoal.ends_ne_m, {"kind": "shoal", "rise": round(shoal.rise_m, 2)}) for shoal in made.levels.shoals]
    again = [
        (judged.line.ends_ne_m, {"kind": "line", "number": judged.line.number, "dive": dive.name, "why": judged.fault})
        for dive in made.site.dives
        for judged in dive.after.verdict.lines
        if judged.kind and not dive.after.only_uncertain
    ]
    return gaps + shoals + again


def _write_lines(
    path: Path, plane: TangentPlane, lines: Iterable[tuple[Floats, dict[str, Any]]], about: dict[str, str]
) -> None:
    features = []
    for ne_m, properties in lines:
        latitude_deg, longitude_deg = plane.to_geodetic(*ne_m.T)
        longitude_deg = np.unwrap(longitude_deg, period=360)  # or a line over the antimeridian would circle the Earth
        features.append(feature("LineString", np.c_[longitude_deg, latitude_deg].round(8).tolist(), properties))
    collection = {"type": "FeatureCollection", **about, "features": features}
    path.write_text(json.dumps(collection, separators=(",", ":")), encoding="utf-8")
