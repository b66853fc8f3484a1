"""Ways that stay inside a geofence."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from isurus_core.mission.control import Geofence

Point = tuple[float, float]  # north, east

_MARGINS_M = (10.0, 5.0, 2.0, 0.5)  # from the fence: the widest is taken that leaves the area in one piece
_GRAZE_M = 0.01


class Fence:
    """Shapely is imported late, since only a polygon needs it."""

    def __init__(self, keys: Geofence | None) -> None:
        self._corners_m = [(corner.north, corner.east) for corner in keys.corners] if keys else []
        self._from_corners = lru_cache(maxsize=4)(self._shortest_ways)

    def is_crossed(self, start_m: Point, end_m: Point) -> bool:
        """Whether a straight leg between two places inside goes outside."""
        if not self._corners_m:
            return False
        import shapely

        return not self._area.covers(shapely.LineString([start_m, end_m]))

    def way_m(self, here_m: Point, there_m: Point) -> list[Point]:
        """The places to steer for in turn. The last is `there_m`."""
        if not self._corners_m or self._inner is None:
            return [there_m]
        entry_m = self._nearest_inside_m(here_m)
        exit_m = self._nearest_inside_m(there_m)
        if self._sees(entry_m, [exit_m])[0]:
            return [there_m]
        places_m, lengths_m, following = self._from_corners(exit_m)
        totals_m = np.where(self._sees(entry_m, places_m), lengths_m + np.hypot(*(places_m - entry_m).T), math.inf)
        way_m, index = [], int(totals_m.argmin())
        while following[index] >= 0:
            way_m.append((float(places_m[index, 0]), float(places_m[index, 1])))
            index = following[index]
        return [*way_m, there_m]

    @cached_property
    def _area(self) -> Any:
        import shapely

        return shapely.make_valid(shapely.Polygon(self._corners_m)).buffer(_GRAZE_M)

    @cached_property
    def _inner(self) -> Any:
        """The area less its margin; None if there is no corner to go round."""
        if self._area.area > 0.999 * self._area.convex_hull.area:
            return None
        shrunk = (self._area.buffer(-margin_m, join_style="mitre", mitre_limit=2) for margin_m in _MARGINS_M)
        return next((area for area in shrunk if area.geom_type == "Polygon" and not area.is_empty), None)

    @cached_property
    def _passable(self) -> Any:
        import shapely

        area = self._inner.buffer(_GRAZE_M, join_style="mitre")
        shapely.prepare(area)
        return area

    @cached_property
    def _sightings(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners of the inner area, and the distance between each two that see each other, else infinity."""
        import shapely

        corners_m = np.unique(shapely.get_coordinates(self._inner), axis=0)
        return corners_m, np.array([self._distances_m(tuple(each), corners_m) for each in corners_m])

    def _nearest_inside_m(self, place_m: Point) -> Point:
        import shapely

        north_m, east_m = shapely.shortest_line(self._inner, shapely.Point(place_m)).coords[0]
        return north_m, east_m

    def _sees(self, start_m: Point, ends_m: Any) -> np.ndarray:
        import shapely

        legs_m = np.stack(np.broadcast_arrays(start_m, ends_m), axis=1)
        return shapely.covers(self._passable, shapely.linestrings(legs_m))

    def _distances_m(self, start_m: Point, ends_m: np.ndarray) -> np.ndarray:
        return np.where(self._sees(start_m, ends_m), np.hypot(*(ends_m - start_m).T) + _GRAZE_M, math.inf)

    def _shortest_ways(self, end_m: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each corner: its place, the length of its way to the end, and the next corner on that way."""
        from scipy.sparse.csgraph import dijkstra

        corners_m, between_m = self._sightings
        graph_m = np.pad(between_m, (0, 1), constant_values=math.inf)
        graph_m[-1, :-1] = self._distances_m(end_m, corners_m)
        lengths_m, following = dijkstra(graph_m, directed=False, indices=len(corners_m), return_predecessors=True)
        return np.vstack([corners_m, end_m]), lengths_m, following
