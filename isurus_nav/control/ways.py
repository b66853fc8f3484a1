"""The shortest ways within a polygon, which may be concave and have holes."""

import math
from functools import cached_property, lru_cache

import numpy as np
import shapely

Point = tuple[float, float]  # north, east

GRAZE_M = 0.01


class Ways:
    def __init__(self, area: shapely.Polygon) -> None:
        self._area = area
        self._passable = area.buffer(GRAZE_M, join_style="mitre")
        shapely.prepare(self._passable)
        self._from_corners = lru_cache(maxsize=4)(self._shortest_ways)

    def way_m(self, here_m: Point, there_m: Point) -> list[Point]:
        """The places to steer for in turn. The last is `there_m`. Either end may lie outside the area."""
        entry_m = self._nearest_inside_m(here_m)
        exit_m = self._nearest_inside_m(there_m)
        if self._sees(entry_m, np.array([exit_m]))[0]:
            return [there_m]
        places_m, lengths_m, following = self._from_corners(exit_m)
        totals_m = np.where(self._sees(entry_m, places_m), lengths_m + np.hypot(*(places_m - entry_m).T), math.inf)
        way_m, index = [], int(totals_m.argmin())
        while following[index] >= 0:
            way_m.append((float(places_m[index, 0]), float(places_m[index, 1])))
            index = following[index]
        return [*way_m, there_m]

    @cached_property
    def _sightings(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners, and the distance between each two that see each other, else infinity."""
        corners_m = np.unique(shapely.get_coordinates(self._area), axis=0)
        return corners_m, np.array([self._distances_m(tuple(each), corners_m) for each in corners_m])

    def _nearest_inside_m(self, place_m: Point) -> Point:
        north_m, east_m = shapely.shortest_line(self._area, shapely.Point(place_m)).coords[0]
        return north_m, east_m

    def _sees(self, start_m: Point, ends_m: np.ndarray) -> np.ndarray:
        legs_m = np.stack(np.broadcast_arrays(start_m, ends_m), axis=1)
        return np.asarray(shapely.covers(self._passable, shapely.linestrings(legs_m)))

    def _distances_m(self, start_m: Point, ends_m: np.ndarray) -> np.ndarray:
        return np.where(self._sees(start_m, ends_m), np.hypot(*(ends_m - start_m).T) + GRAZE_M, math.inf)

    def _shortest_ways(self, end_m: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each corner: its place, the length of its way to the end, and the next corner on that way."""
        from scipy.sparse.csgraph import dijkstra

        corners_m, between_m = self._sightings
        graph_m = np.pad(between_m, (0, 1), constant_values=math.inf)
        graph_m[-1, :-1] = self._distances_m(end_m, corners_m)
        lengths_m, following = dijkstra(graph_m, directed=False, indices=len(corners_m), return_predecessors=True)
        return np.vstack([corners_m, end_m]), lengths_m, following
