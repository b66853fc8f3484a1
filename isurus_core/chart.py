"""A chart of the seabed, on a grid of the mission's north and east."""

import math
import warnings
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane

MAX_CELLS = 4_000_000  # a finer chart of the area is averaged down to so many
Bounds = tuple[float, float, float, float]  # south, north, west and east, in metres
_METRES_IN = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 0.3048006, "fathom": 1.8288, "cm": 0.01}
_DEEPEST_M = 12_000  # beyond it, a value marks a hole


@dataclass(frozen=True)
class Chart:
    """Its datum is its own, so only differences between its depths mean anything."""

    name: str
    first_m: tuple[float, float]  # north and east of the centre of the first cell
    cell_m: float
    depth_m: Floats  # by north, then east; NaN in a hole
    sigma_m: Floats | None = None  # of each depth, where that is known
    place_sigma_m: float | None = None  # by which the whole chart may lie off, where that is known

    @property
    def bounds_m(self) -> Bounds:
        rows, columns = self.depth_m.shape
        south_m, west_m = self.first_m
        return south_m, south_m + (rows - 1) * self.cell_m, west_m, west_m + (columns - 1) * self.cell_m

    def at(self, north_m: ArrayLike, east_m: ArrayLike) -> Floats:
        """The depth between the cells. NaN in a hole, and off the chart."""
        return self.sample(self.depth_m, north_m, east_m)

    def sample(self, cells: Floats, north_m: ArrayLike, east_m: ArrayLike) -> Floats:
        """As `at`, of any values on the same grid."""
        places = np.array(np.broadcast_arrays(north_m, east_m), float)
        indices = (places.reshape(2, -1) - np.array(self.first_m)[:, None]) / self.cell_m
        return _between(cells, indices).reshape(places.shape[1:])

    def upside_down(self) -> "Chart":
        """As it would be if its heights were depths."""
        return replace(self, depth_m=-self.depth_m)


def read_chart(path: Path, plane: TangentPlane | None, bounds_m: Bounds) -> Chart:
    """The part of a raster that lies within the bounds: all holes, if none does.

    Values that are mostly negative are taken for heights. On a datum far from the water that may be wrong, as in a
    lake, so whoever matches soundings to the chart tries it both ways up.
    """
    if not find_spec("rasterio"):
        raise InputError("a chart needs rasterio: install isurus with its extra [geotiff]")
    if plane is None:
        raise InputError("a chart needs the dive's place on the Earth: give an origin in the mission")
    if not path.exists():
        raise InputError(f"there is no chart at {path}")
    import rasterio

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(path) as raster:
                return _resampled(path, raster, plane, bounds_m)
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster: {error}") from None


def _resampled(path: Path, raster: Any, plane: TangentPlane, bounds_m: Bounds) -> Chart:
    from pyproj import Transformer
    from rasterio.enums import Resampling
    from rasterio.windows import Window

    if not raster.count:
        raise InputError(f"{path} holds several rasters: save the one of the depths alone")
    if raster.count >= 3 and raster.dtypes[0] == "uint8":
        raise InputError(f"{path} is a picture, and holds colours: give a raster of depths or heights")
    if raster.crs is None or raster.transform.is_identity:
        raise InputError(f"{path} does not say where it lies: give it its CRS, as QGIS's Assign Projection does")
    to_crs = Transformer.from_crs("EPSG:4326", raster.crs.to_wkt(), always_xy=True)

    def pixels(north_m: Floats, east_m: Floats) -> Floats:
        """Rows and columns, from the raster's corner."""
        latitude_deg, longitude_deg = plane.to_geodetic(north_m, east_m)
        if raster.crs.is_geographic and raster.bounds.right > 180:
            longitude_deg = longitude_deg % 360
        x, y = to_crs.transform(longitude_deg, latitude_deg)
        return np.tensordot(np.reshape(~raster.transform, (3, 3))[1::-1], [x, y, np.ones_like(x)], 1)

    south_m, north_m, west_m, east_m = bounds_m
    corners = pixels(np.array([south_m, north_m, south_m, north_m]), np.array([west_m, west_m, east_m, east_m]))
    first = np.maximum(np.floor(corners.min(axis=1)) - 2, 0)
    size = np.minimum(np.ceil(corners.max(axis=1)) + 2, raster.shape) - first
    if not (np.isfinite(corners).all() and (size > 1).all()):
        return Chart(path.name, (south_m, west_m), 1.0, np.full((2, 2), np.nan))

    area_m2 = (north_m - south_m) * (east_m - west_m)
    pixel_m = math.sqrt(area_m2 / abs(np.linalg.det(corners[:, 1:3] - corners[:, :1])))
    shape = np.ceil(size / max(1.0, math.sqrt(size.prod() / MAX_CELLS))).astype(int)
    window = Window(first[1], first[0], size[1], size[0])
    read = raster.read(1, window=window, out_shape=tuple(shape), masked=True, resampling=Resampling.average)
    values = read.astype(float).filled(np.nan) * raster.scales[0] + raster.offsets[0]
    values *= _METRES_IN.get((raster.units[0] or "").lower(), 1.0)
    values[~(np.abs(values) < _DEEPEST_M) | (values == -9999)] = np.nan

    cell_m = max(pixel_m * size[0] / shape[0], math.sqrt(area_m2 / MAX_CELLS))
    axes_m = np.arange(south_m, north_m + cell_m, cell_m), np.arange(west_m, east_m + cell_m, cell_m)
    at = _smoothly(pixels, *axes_m)
    indices = (at.reshape(2, -1) - first[:, None]) * (shape / size)[:, None] - 0.5
    depth_m = _curved(values, indices).reshape(at.shape[1:])
    are_heights = np.sum(depth_m < 0) > np.sum(depth_m > 0)
    return _cropped(Chart(path.name, (south_m, west_m), cell_m, -depth_m if are_heights else depth_m))


def _smoothly(pixels: Any, north_m: Floats, east_m: Floats) -> Floats:
    """A projection bends so little that a spline through a few points gives it at every cell."""
    from scipy.interpolate import RectBivariateSpline

    knots_m = [np.linspace(axis_m[0], axis_m[-1], 9) for axis_m in (north_m, east_m)]
    at_knots = pixels(*np.meshgrid(*knots_m, indexing="ij"))
    return np.array([RectBivariateSpline(*knots_m, part)(north_m, east_m) for part in at_knots])


def _cropped(chart: Chart) -> Chart:
    known = np.isfinite(chart.depth_m)
    rows, columns = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    if min(len(rows), len(columns)) < 2:
        return chart
    first_m = chart.first_m[0] + rows[0] * chart.cell_m, chart.first_m[1] + columns[0] * chart.cell_m
    return replace(chart, first_m=first_m, depth_m=chart.depth_m[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])


def _curved(cells: Floats, indices: Floats) -> Floats:
    """As `_between`, but by a spline: straight lines would cut the crests off a coarse chart."""
    from scipy.ndimage import distance_transform_edt, map_coordinates

    straight, holes = _between(cells, indices), np.isnan(cells)
    if holes.all():
        return straight
    filled = (
        cells[tuple(distance_transform_edt(holes, return_distances=False, return_indices=True))]
        if holes.any()
        else cells
    )
    return np.where(np.isnan(straight), np.nan, map_coordinates(filled, indices, order=3, mode="nearest"))


def _between(cells: Floats, indices: Floats) -> Floats:
    from scipy.ndimage import map_coordinates

    return np.asarray(map_coordinates(cells, np.nan_to_num(indices, nan=-9.0), order=1, cval=np.nan))
