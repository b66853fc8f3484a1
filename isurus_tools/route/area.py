"""Reads the area to survey, as QGIS or Google Earth saves it."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.text import open_text

MOST_BYTES = 5_000_000
WIDEST_M = 50_000.0
_DEGREES = ("CRS84", "4326", "4258")  # ETRS89 is within a metre of WGS 84
_RESAVE = "save it in WGS 84 (EPSG:4326)"

Rings = list[Floats]  # the outline and then the holes, in degrees of longitude and latitude


def read_area(path: Path, plane: TangentPlane | None = None) -> tuple[shapely.Geometry, TangentPlane]:
    """In metres north and east on `plane`, or else on one that touches the area's middle."""
    try:
        polygons = _polygons(path)
        corners_deg = np.vstack([ring for rings in polygons for ring in rings]) if polygons else None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        SyntaxError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{path} cannot be read as GeoJSON, KML or KMZ: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if corners_deg is None:
        raise InputError(f"{path} holds no polygon: draw the area as a polygon, and not as a path or points")
    if not (np.abs(corners_deg) <= (360, 90)).all():
        raise InputError(f"{path} has corners that are not a longitude and a latitude: {_RESAVE}")
    plane = plane or _plane_amid(corners_deg)
    if not (np.hypot(*plane.to_local(*corners_deg.T[::-1])) < WIDEST_M).all():
        raise InputError(f"{path} reaches over {WIDEST_M / 1000:g} km from the origin, which is the limit")
    return shapely.union_all([_in_metres(rings, plane, path) for rings in polygons]), plane


def _polygons(path: Path) -> list[Rings]:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB: simplify the outline")
    if path.suffix.lower() == ".kmz":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
            with archive.open(names[0]) as file:
                return list(_of_kml(file.read(MOST_BYTES)))
    with open_text(path) as file:
        text = file.read().strip()
    if text.startswith("<"):
        return list(_of_kml(text))
    document = json.loads(text)
    system = str((document.get("crs") or {}).get("properties", {}).get("name", "CRS84"))
    if not system.upper().endswith(_DEGREES):
        raise InputError(f"{path} is in the coordinate system {system}: {_RESAVE}")
    return list(_of_geojson(document))


def _of_geojson(thing: Any) -> Iterator[Rings]:
    for inner in (*thing.get("features", ()), *thing.get("geometries", ()), thing.get("geometry")):
        if inner:
            yield from _of_geojson(inner)
    kind = str(thing.get("type")).lower()
    if kind in ("polygon", "multipolygon"):
        for rings in [thing["coordinates"]] if kind == "polygon" else thing["coordinates"]:
            yield [np.array([corner[:2] for corner in ring], float).reshape(len(ring), 2) for ring in rings]


def _of_kml(text: str | bytes) -> Iterator[Rings]:
    for polygon in ElementTree.fromstring(text).iterfind(".//{*}Polygon"):
        (outline,) = polygon.findall("{*}outerBoundaryIs//{*}coordinates")
        rings = [outline, *polygon.findall("{*}innerBoundaryIs//{*}coordinates")]
        # Google Earth takes a space after a comma, though the standard does not.
        words = [",".join(part.strip() for part in (ring.text or "").split(",")).split() for ring in rings]
        if any(word.count(",") > 2 for ring in words for word in ring):
            raise ValueError("a corner has more than three numbers")
        yield [np.array([word.split(",")[:2] for word in ring], float).reshape(len(ring), 2) for ring in words]


def _plane_amid(corners_deg: Floats) -> TangentPlane:
    """By way of a corner, so that an area may lie across the antimeridian."""
    corner = TangentPlane(*corners_deg[0, ::-1])
    middle_m = [(axis.min() + axis.max()) / 2 for axis in corner.to_local(*corners_deg.T[::-1])]
    return TangentPlane(*(round(float(degrees), 6) for degrees in corner.to_geodetic(*middle_m)))


def _in_metres(rings: Rings, plane: TangentPlane, path: Path) -> shapely.Polygon:
    if not rings or min(map(len, rings)) < 3:
        raise InputError(f"{path} has a polygon with fewer than three corners")
    outline_m, *holes_m = (np.column_stack(plane.to_local(*ring.T[::-1])) for ring in rings)
    polygon = shapely.Polygon(outline_m, holes_m)
    if not polygon.is_valid:
        fault = shapely.is_valid_reason(polygon).partition("[")[0].lower()
        raise InputError(f"{path} has a polygon that encloses no one area ({fault}): draw it so that no edges cross")
    return polygon
