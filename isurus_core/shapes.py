"""Triangles, lines and points for RViz, without ROS."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.chart import Chart

_SUN = np.array([0.45, -0.35, -0.82])
_SHALLOW_TO_DEEP = ((0.50, 0.47, 0.30), (0.16, 0.36, 0.36), (0.06, 0.13, 0.30))
_CHART_NODES = 4500


class Shape(NamedTuple):
    name: str
    kind: Literal["triangles", "line", "lines", "points"]
    points_m: Floats  # (n, 3): north, east, down for the world; forward, starboard, down for the vehicle
    rgba: Sequence[float] | Floats  # one colour, or one for each point
    size_m: Sequence[float] = (1.0, 1.0, 1.0)  # a line's width, or a point's width and height


def chart_shape(chart: Chart, way_ned_m: Floats, datum_m: float | None = None) -> Shape:
    """The chart around a way. Unless the depth of its datum is given, it is lowered as far as the way needs."""
    north_m, east_m = area(way_ned_m, 0.25, _CHART_NODES)
    if datum_m is None:
        datum_m = float(np.nanmax(way_ned_m[:, 2] + 1 - chart.at(way_ned_m[:, 0], way_ned_m[:, 1]), initial=0.0))
    return relief("chart", stack(north_m, east_m, chart.at(north_m, east_m) + datum_m), _SHALLOW_TO_DEEP)


def relief(name: str, grid_m: Floats, colours: Sequence[Sequence[float]]) -> Shape:
    """A surface, coloured by its depth. It has holes where that is NaN."""
    corners_m = triangles(grid_m).reshape(-1, 3, 3)
    points_m = corners_m[np.isfinite(corners_m).all(axis=(1, 2))].reshape(-1, 3)
    if not len(points_m):
        return Shape(name, "triangles", points_m, np.empty((0, 4)))
    # Slopes are shaded as if five times steeper, or a seabed would look flat.
    return Shape(name, "triangles", points_m, lit(points_m * [1, 1, 5], shade(points_m[:, 2], colours, 1.0), 0.3))


def area(around_m: Floats, margin: float, nodes: int) -> tuple[Floats, Floats]:
    """A grid of about so many nodes round the points, with a margin that is a share of their extent."""
    low_m, high_m = around_m[:, :2].min(axis=0), around_m[:, :2].max(axis=0)
    margin_m = max(margin * float((high_m - low_m).max()), 20.0)
    low_m, high_m = low_m - margin_m, high_m + margin_m
    counts = np.ceil((high_m - low_m) / math.sqrt(np.prod(high_m - low_m) / nodes)).astype(int) + 1
    north_m, east_m = np.meshgrid(*map(np.linspace, low_m, high_m, counts), indexing="ij")
    return north_m, east_m


def stack(x: Floats, y: Floats, z: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def triangles(grid_m: Floats) -> Floats:
    """Two for each cell of a (rows, columns, 3) grid."""
    a, b, c, d = grid_m[:-1, :-1], grid_m[:-1, 1:], grid_m[1:, 1:], grid_m[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


def lit(points_m: Floats, rgba: Floats, ambient: float) -> Floats:
    """A colour for each corner of the triangles, darker where they are turned from the sun."""
    a, b, c = points_m.reshape(-1, 3, 3).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    facing = np.abs(normals @ _SUN) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    light = np.repeat(ambient + (1 - ambient) * facing, 3)[:, None]
    return rgba * np.where([True, True, True, False], light, 1.0)


def shade(values: Floats, stops: Sequence[Sequence[float]], alpha: float) -> Floats:
    share = (values - values.min()) / max(float(np.ptp(values)), 1e-9)
    channels = [np.interp(share, np.linspace(0, 1, len(stops)), channel) for channel in np.transpose(stops)]
    return np.column_stack([*channels, np.full_like(share, alpha)])
