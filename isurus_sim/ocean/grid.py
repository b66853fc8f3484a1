"""A NetCDF variable or a raster on a rectangular grid, interpolated linearly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # which loads ndimage only if a grid is used

from isurus_core.arrays import Floats
from isurus_core.chart import Bounds, read_chart
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_sim.schema.ocean import GridKeys, SeabedGridKeys

MAX_VALUES = 50_000_000
_AXES = {
    "north": ("north", "northing", "y"),
    "east": ("east", "easting", "x"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon"),
    "depth": ("depth", "z"),
    "time": ("time",),
}
_METRES = {"m": 1.0, "metre": 1.0, "metres": 1.0, "meter": 1.0, "meters": 1.0, "km": 1e3, "ft": 0.3048, "feet": 0.3048}
_SECONDS = {"s": 1.0, "second": 1.0, "seconds": 1.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0, "days": 86400.0}
_CONVERSIONS = {
    **dict.fromkeys(("k", "kelvin", "degk", "degrees_k"), (1.0, -273.15)),
    **dict.fromkeys(("cm/s", "cm s-1"), (0.01, 0.0)),
    **{unit: (metres, 0.0) for unit, metres in _METRES.items()},
}


@dataclass(frozen=True)
class Grid:
    """Beyond its edges, and in empty cells, the nearest value holds."""

    source: str
    axes: dict[str, Floats]  # rising, in the order of the values' dimensions
    values: Floats
    plane: TangentPlane | None

    def __call__(self, north_m: Any, east_m: Any, depth_m: Any = 0.0, time_s: Any = 0.0) -> Any:
        at = self._coordinates(north_m, east_m) | {"depth": depth_m, "time": time_s}
        indices = np.broadcast_arrays(
            *(np.interp(at[name], axis, np.arange(len(axis))) for name, axis in self.axes.items()),
            north_m,
            depth_m,
        )[:-2]
        values = scipy.ndimage.map_coordinates(self.values, [i.ravel() for i in indices], order=1, mode="nearest")
        return values.reshape(indices[0].shape)[()]

    def require(self, north_m: Floats, east_m: Floats) -> None:
        """Refuses a grid that lies elsewhere, or at another time, than the mission."""
        for name, wanted in (self._coordinates(north_m, east_m) | {"time": np.zeros(1)}).items():
            axis = self.axes.get(name)
            if axis is None:
                continue
            if wanted.min() < 2 * axis[0] - axis[1] or wanted.max() > 2 * axis[-1] - axis[-2]:
                if name == "time":
                    raise InputError(f"the times of {self.source} do not hold simulation.start_time")
                raise InputError(
                    f"{self.source} covers {name} {axis[0]:g} to {axis[-1]:g}, "
                    f"but the plan needs {wanted.min():g} to {wanted.max():g}"
                )

    def _coordinates(self, north_m: Any, east_m: Any) -> dict[str, Any]:
        if self.plane is None:
            return {"north": north_m, "east": east_m}
        latitude_deg, longitude_deg = self.plane.to_geodetic(north_m, east_m)
        return {"latitude": latitude_deg, "longitude": _near(longitude_deg, self.plane.longitude_deg)}


def read_seabed(keys: SeabedGridKeys, plane: TangentPlane | None, start_time_s: float, waters_m: Bounds) -> Grid:
    if keys.variable:
        return read_grid(GridKeys(file=keys.file, variable=keys.variable), plane, start_time_s, seabed=True)
    chart = read_chart(Path(keys.file), plane, waters_m)
    if not np.isfinite(chart.depth_m).any():
        raise InputError(f"{keys.file} shows no seabed near the plan: check the origin, and the raster's CRS")
    rows, columns = (chart.cell_m * np.arange(count) for count in chart.depth_m.shape)
    axes = {"north": chart.first_m[0] + rows, "east": chart.first_m[1] + columns}
    return Grid(keys.file, axes, _filled(chart.depth_m, keys.file), None)


def read_grid(keys: GridKeys, plane: TangentPlane | None, start_time_s: float, seabed: bool = False) -> Grid:
    source = f"{keys.variable} in {keys.file}"
    try:
        import xarray
    except ImportError:
        raise InputError("NetCDF grids need an extra: pip install 'isurus[netcdf]'") from None
    try:
        # As a Path, the name is never taken for the address of a server.
        with xarray.open_dataset(Path(keys.file), engine="netcdf4", decode_timedelta=False) as dataset:
            if keys.variable not in dataset.data_vars:
                raise InputError(f"{keys.file} has no variable {keys.variable}, only: {', '.join(map(str, dataset))}")
            variable = dataset[keys.variable].squeeze(drop=True)
            if variable.size > MAX_VALUES:
                raise InputError(f"{source} has more than {MAX_VALUES:,} values: cut out the mission's area")
            variable = variable.load().astype(float).assign_attrs(variable.attrs)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {keys.file} as NetCDF: {error}") from None

    scale, offset = _CONVERSIONS.get(_unit(variable, ""), (1.0, 0.0))
    values, axes = variable.to_numpy() * scale + offset, {}
    for dimension, label in enumerate(variable.dims):
        name, axis = _axis(variable, str(label), plane, start_time_s, source)
        order = np.argsort(axis)
        if name in axes or not np.all(np.diff(axis[order]) > 0):
            raise InputError(f"{source}: the coordinate {label} is given twice, or has repeated or missing values")
        axes[name], values = axis[order], values.take(order, axis=dimension)
    geographic = bool(axes.keys() & {"latitude", "longitude"})
    if not axes or (geographic and axes.keys() & {"north", "east"}) or (seabed and axes.keys() & {"depth", "time"}):
        raise InputError(f"{source} has the dimensions ({', '.join(axes)}), which do not make such a grid")
    values = _filled(values, source)
    if seabed:
        values = -values if _is_height(variable) else values
        if values.max() <= 0:
            raise InputError(f"{source} has no positive depth: if it holds heights, set its attribute positive to up")
    return Grid(source, axes, values, plane if geographic else None)


def _axis(variable: Any, label: str, plane: TangentPlane | None, start_s: float, source: str) -> tuple[str, Floats]:
    name = next((name for name, labels in _AXES.items() if label.lower() in labels), None)
    if name is None or label not in variable.coords:
        raise InputError(f"{source}: the dimension {label} needs coordinates, and one of the names {', '.join(_AXES)}")
    coordinate = variable[label]
    if coordinate.dtype.kind == "M":
        return name, (coordinate.to_numpy() - np.datetime64(int(start_s), "s")) / np.timedelta64(1, "s")
    if coordinate.dtype.kind not in "iuf":
        raise InputError(f"{source}: the coordinate {label} holds neither numbers nor dates of the usual calendar")
    axis = coordinate.to_numpy().astype(float)
    if name in ("north", "east") and _unit(coordinate, "").startswith("degree"):
        name = "latitude" if name == "north" else "longitude"
    if name in ("latitude", "longitude"):
        if plane is None:
            raise InputError(f"{source} is in latitude and longitude, which needs the mission's origin")
        return name, _near(axis, plane.longitude_deg) if name == "longitude" else axis
    units = _SECONDS if name == "time" else _METRES
    unit = _unit(coordinate, next(iter(units)))
    if unit not in units:
        raise InputError(f"{source}: the coordinate {label} is in {unit}, not in one of {', '.join(units)}")
    upward = name == "depth" and (_is_height(coordinate) or axis.max() <= 0)
    return name, axis * units[unit] * (-1 if upward else 1)


def _near(longitude_deg: Floats, origin_deg: float) -> Floats:
    return (longitude_deg - origin_deg + 180) % 360 - 180 + origin_deg


def _unit(variable: Any, default: str) -> str:
    return str(variable.attrs.get("units", default)).strip().lower()


def _is_height(variable: Any) -> bool:
    if "positive" in variable.attrs:
        return str(variable.attrs["positive"]).lower() == "up"
    names = f"{variable.name} {variable.attrs.get('standard_name', '')}".lower()
    return any(word in names for word in ("elevation", "height", "altitude"))


def _filled(values: Floats, source: str) -> Floats:
    empty = ~(np.abs(values) < 1e30)  # NetCDF's own fill value is 9.97e36
    if empty.all():
        raise InputError(f"{source} holds no values")
    if not empty.any():
        return values
    return values[tuple(scipy.ndimage.distance_transform_edt(empty, return_distances=False, return_indices=True))]
