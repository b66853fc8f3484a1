"""The seabed on a grid of a map's own coordinates, and its GeoTIFF."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_smoother.site.seabed import Seabed

MAX_CELLS = 25_000_000
_MOST_STRETCH = 8.0  # as of Web Mercator at 83°. A projection that stretches more is meant for another place.
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Raster:
    """Cells lie on multiples of their size, so that the grids of several surveys line up."""

    crs: Any  # pyproj's
    cell_m: float
    step: tuple[float, float]  # of x and y, in the CRS's own unit
    corner: tuple[float, float]  # of the north-west
    bands: Floats  # depth, uncertainty and count

    @property
    def crs_name(self) -> str:
        return ":".join(self.crs.to_authority() or [self.crs.name])


def parse_crs(text: str) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        crs = CRS.from_user_input(text.strip())
    except CRSError:
        raise InputError(f"{text} is not a known CRS: give its code, such as EPSG:32629") from None
    if crs.is_compound:
        raise InputError(f"{text} has a vertical datum, which the depths are not on: give its horizontal CRS alone")
    if not (crs.is_projected or crs.is_geographic):
        raise InputError(f"{text} is no CRS for a map: give a projected or a geographic one")
    return crs


def raster(seabed: Seabed, plane: TangentPlane, crs_name: str | None, cell_m: float | None) -> Raster:
    """A cell has the depth at its centre. By default it is in the local UTM zone."""
    from pyproj import Transformer

    crs = parse_crs(crs_name or _local_crs(plane))
    transformer = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    unit = crs.axis_info[0].unit_conversion_factor  # in metres, or radians

    def to_map(north_m: Floats, east_m: Floats) -> Floats:
        x, y = np.array(transformer.transform(*plane.to_geodetic(north_m, east_m)[::-1]))
        return np.array([np.unwrap(x, period=math.tau / unit) if crs.is_geographic else x, y])

    chart, points = seabed.chart, seabed.points
    cell_m = cell_m or _default_cell_m(float(np.ptp(points.ne_m, axis=0).max()))
    unit_m = unit * (6.371e6 * np.array([math.cos(math.radians(plane.latitude_deg)), 1]) if crs.is_geographic else 1.0)
    step = np.full(2, cell_m) / unit_m
    south_m, north_m, west_m, east_m = chart.bounds_m
    outline_m = np.array([[south_m, south_m, north_m, north_m], [west_m, east_m, west_m, east_m]])
    cells = to_map(*np.c_[outline_m, points.ne_m.T]) / step[:, None]
    if not _is_sound(cells[:, :3] * cell_m, (north_m - south_m) * (east_m - west_m)):
        raise InputError(f"the CRS {crs.name} does not reach this site")
    first = np.floor(cells.min(axis=1))
    width, height = (np.floor(cells.max(axis=1)) - first + 1).astype(int).tolist()
    if width * height > MAX_CELLS:
        raise InputError(f"a grid of {width} by {height} cells is over {MAX_CELLS:,}: ask for larger cells")

    bands = np.full((3, height, width), np.nan, np.float32)
    for row in range(0, height, _ROWS_AT_ONCE):
        rows = np.arange(row, min(row + _ROWS_AT_ONCE, height))
        x, y = np.meshgrid((first[0] + 0.5 + np.arange(width)) * step[0], (first[1] + 0.5 + rows) * step[1])
        places_m = plane.to_local(*transformer.transform(x, y, direction="INVERSE")[::-1])
        bands[:2, rows] = chart.at(*places_m), chart.sample(seabed.uncertainty_95_m, *places_m)
    columns, rows = (np.floor(cells[:, 4:]) - first[:, None]).astype(np.int64)
    _add_soundings(bands.reshape(3, -1), rows * width + columns, seabed)
    corner = float(first[0] * step[0]), float((first[1] + height) * step[1])
    return Raster(crs, cell_m, (float(step[0]), float(step[1])), corner, bands[:, ::-1])


def write_raster(path: Path, grid: Raster, tags: Mapping[str, str]) -> None:
    from rasterio import Affine, MemoryFile

    _, height, width = grid.bands.shape
    transform = Affine(grid.step[0], 0, grid.corner[0], 0, -grid.step[1], grid.corner[1])
    layout = {"width": width, "height": height, "count": 3, "dtype": "float32", "nodata": np.nan}
    with MemoryFile() as memory:  # GDAL may only log a failure to write
        with memory.open(
            driver="GTiff", crs=grid.crs.to_wkt(), transform=transform, compress="deflate", **layout
        ) as file:
            file.write(grid.bands)
            file.descriptions, file.units = ("depth", "uncertainty", "count"), ("m", "m", "1")
            file.update_tags(
                depth="at the cell's centre, positive down",
                uncertainty="half width of the depth's 95 % interval",
                count="of the cell's soundings; 0 where the depth is interpolated",
                **tags,
            )
        path.write_bytes(memory.read())


def _add_soundings(bands: Floats, flat: Any, seabed: Seabed) -> None:
    """Their count; and their mean, in a large cell whose centre the surface does not reach."""
    filled, cell, count = np.unique(flat, return_inverse=True, return_counts=True)
    points = seabed.points
    depth_m = np.bincount(cell, points.depth_m) / count
    sigma_m = np.sqrt(np.bincount(cell, points.sigma_m**2 + (points.depth_m - depth_m[cell]) ** 2) / count)
    blank = np.isnan(bands[0, filled])
    bands[:2, filled[blank]] = depth_m[blank], 1.96 * sigma_m[blank]
    bands[2, np.isfinite(bands[0])] = 0
    bands[2, filled] = count


def _is_sound(corners_m: Floats, area_m2: float) -> bool:
    if not np.isfinite(corners_m).all():
        return False
    stretch = math.sqrt(abs(np.linalg.det(corners_m[:, 1:] - corners_m[:, :1])) / area_m2)
    return 1 / _MOST_STRETCH < stretch < _MOST_STRETCH


def _local_crs(plane: TangentPlane) -> str:
    north = plane.latitude_deg >= 0
    if not -80 <= plane.latitude_deg <= 84:
        return "EPSG:5041" if north else "EPSG:5042"  # polar stereographic, where UTM ends
    return f"EPSG:{(32601 if north else 32701) + int((plane.longitude_deg + 180) % 360 // 6)}"


def _default_cell_m(extent_m: float) -> float:
    sizes_m = (step * 10.0**power for power in range(7) for step in (2, 5, 10))
    return next(size_m for size_m in sizes_m if extent_m / size_m < 2000)
