"""The lines that cover an area. Places are north and east, in metres."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.mission.control import LegKind
from isurus_tools.route.waters import Waters, polygons_of

MOST_LINES = 2000
_SPACINGS_PER_CROSS_LINE = 15  # IHO S-44's most
_SHORTEST_M = 2.0
_SLIVER_M = 0.02  # what rounding may leave of an edge that is meant to lie along a line
_STEP_DEG = 5
_EDGES_TRIED = 12


class Run(NamedTuple):
    """What is flown without a break: a straight line, or one that bends round a hole."""

    kind: LegKind
    corners_m: Floats

    @property
    def length_m(self) -> float:
        return float(np.hypot(*np.diff(self.corners_m, axis=0).T).sum())


def best_bearing_deg(waters: Waters) -> float:
    """That with the least distance to fly, turns included."""
    corners_m = shapely.get_coordinates(waters.area.convex_hull)
    outline = waters.area.simplify(waters.spacing_m / 20)
    edges_m = np.vstack([np.diff(corners_m, axis=0), np.diff(shapely.get_coordinates(outline), axis=0)])
    longest_m = edges_m[np.argsort(-np.hypot(*edges_m.T))[: 2 * _EDGES_TRIED]]
    bearings_deg = [*np.degrees(np.arctan2(longest_m[:, 1], longest_m[:, 0])).round(4) % 180, *range(0, 180, _STEP_DEG)]

    def distance_m(bearing_deg: float) -> float:
        lines = _spans(outline, waters.spacing_m, bearing_deg)
        return float(shapely.length(lines).sum() + len(lines) * (2 * waters.run_in_m + waters.spacing_m))

    return float(min(dict.fromkeys(bearings_deg), key=distance_m))


def main_lines(waters: Waters, bearing_deg: float) -> list[Run]:
    return _runs("line", shapely.intersection(_spans(waters.area, waters.spacing_m, bearing_deg), waters.free))


def lines_round_holes(waters: Waters, lines: list[Run]) -> list[Run]:
    """Those edges of the holes' clearance that cover what the lines, which stop short of the holes, leave."""
    left = uncovered(waters, lines)
    rings = [shapely.get_coordinates(ring) for ring in waters.free.interiors]
    edges = [shapely.LineString(ring[index : index + 2]) for ring in rings for index in range(len(ring) - 1)]
    needed = []
    while edges and not left.is_empty:
        covers = shapely.buffer(edges, waters.spacing_m / 2 + _SLIVER_M, quad_segs=32)
        gains_m2 = shapely.area(shapely.intersection(covers, left))
        if not gains_m2.any():
            break
        best = int(gains_m2.argmax())
        needed.append(edges[best])
        left = left.difference(covers[best])
        edges = [edge for index, edge in enumerate(edges) if index != best and gains_m2[index]]
    return _runs("line", shapely.line_merge(shapely.MultiLineString(needed)))


def cross_lines(waters: Waters, bearing_deg: float, count: int | None) -> list[Run]:
    """At right angles to the others, which they check."""
    axes = _axes(bearing_deg + 90)
    start_m, left_m, end_m, right_m = _turned(waters.area, axes.T).bounds
    if count is None:
        count = math.ceil((right_m - left_m) / (_SPACINGS_PER_CROSS_LINE * waters.spacing_m) - 1e-3)
    offsets_m = left_m + (np.arange(count) + 0.5) * (right_m - left_m) / max(count, 1)
    lines = [shapely.LineString(np.array([(start_m, across_m), (end_m, across_m)]) @ axes) for across_m in offsets_m]
    runs = _runs("cross", shapely.intersection(lines, waters.area.intersection(waters.free))) if lines else []
    return [run for run in runs if run.length_m > waters.spacing_m]


def uncovered(waters: Waters, lines: list[Run]) -> shapely.Geometry:
    """What lies further than half a spacing from every line."""
    shapes = [shapely.LineString(run.corners_m) for run in lines]
    return waters.area.difference(
        shapely.union_all(shapely.buffer(shapes, waters.spacing_m / 2 + _SLIVER_M, quad_segs=32))
    )


def _spans(area: shapely.Geometry, spacing_m: float, bearing_deg: float) -> list[shapely.LineString]:
    """Each line is as long as the area is anywhere in the strip that it stands for."""
    axes = _axes(bearing_deg)
    turned = _turned(area, axes.T)
    start_m, left_m, end_m, right_m = turned.bounds
    count = max(math.ceil((right_m - left_m - _SLIVER_M) / spacing_m), 1)
    if count > MOST_LINES:
        raise InputError(f"the area is over {MOST_LINES:,} spacings across, the limit: divide it, or widen --spacing")
    offsets_m = (left_m + right_m) / 2 + spacing_m * (np.arange(count) - (count - 1) / 2)
    half_m = spacing_m / 2 - _SLIVER_M / 2
    strips = shapely.intersection(turned, shapely.box(start_m - 1, offsets_m - half_m, end_m + 1, offsets_m + half_m))
    lines = []
    for across_m, strip in zip(offsets_m, strips, strict=True):
        spans_m: list[list[float]] = []
        for begin_m, _, until_m, _ in sorted(part.bounds for part in polygons_of(strip)):
            if spans_m and begin_m <= spans_m[-1][1] + _SHORTEST_M:
                spans_m[-1][1] = max(spans_m[-1][1], until_m)
            else:
                spans_m.append([begin_m, max(until_m, begin_m + _SHORTEST_M + _SLIVER_M)])
        lines += [shapely.LineString(np.column_stack([span_m, [across_m] * 2]) @ axes) for span_m in spans_m]
    return lines


def _runs(kind: LegKind, shapes: object) -> list[Run]:
    parts = [part for part in shapely.get_parts(shapes) if part.geom_type == "LineString"]
    return [Run(kind, shapely.get_coordinates(part.simplify(1e-6))) for part in parts if part.length >= _SHORTEST_M]


def _axes(bearing_deg: float) -> Floats:
    """Its rows point along the bearing, and to starboard of it."""
    cos, sin = math.cos(math.radians(bearing_deg)), math.sin(math.radians(bearing_deg))
    return np.array([(cos, sin), (-sin, cos)])


def _turned(shape: shapely.Geometry, matrix: Floats) -> shapely.Geometry:
    return shapely.transform(shape, lambda places_m: places_m @ matrix)
