"""Where the vehicle may be: inside the geofence, and outside each area to keep out of."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from isurus_core.mission.control import Failsafe

if TYPE_CHECKING:
    from isurus_nav.control.ways import Ways

Point = tuple[float, float]  # north, east

_MARGINS_M = (10.0, 5.0, 2.0, 0.5)  # from the fence: the widest is taken that leaves the area in one piece
_OPEN_SEA_M = 2e7


class Fence:
    """Shapely is imported late, since only a polygon needs it."""

    def __init__(self, keys: Failsafe) -> None:
        self._keys = keys
        self._has_corners = bool(keys.keep_out or (keys.geofence and keys.geofence.corners))

    def is_crossed(self, start_m: Point, end_m: Point) -> bool:
        """Whether a straight leg between two places inside goes outside."""
        if not self._has_corners:
            return False
        import shapely

        return not self._area.covers(shapely.LineString([start_m, end_m]))

    def way_m(self, here_m: Point, there_m: Point) -> list[Point]:
        """The places to steer for in turn. The last is `there_m`."""
        return self._ways.way_m(here_m, there_m) if self._has_corners and self._ways else [there_m]

    @cached_property
    def _area(self) -> Any:
        import shapely

        from isurus_nav.control.ways import GRAZE_M

        fence = self._keys.geofence
        area = shapely.box(-_OPEN_SEA_M, -_OPEN_SEA_M, _OPEN_SEA_M, _OPEN_SEA_M)
        if fence:
            area = shapely.make_valid(shapely.Polygon(fence.outline_m()))
        barred = [shapely.make_valid(shapely.Polygon(each.outline_m())) for each in self._keys.keep_out]
        return area.difference(shapely.union_all([shapely.Polygon(), *barred])).buffer(GRAZE_M, join_style="mitre")

    @cached_property
    def _ways(self) -> "Ways | None":
        """None if there is no corner to go round."""
        from isurus_nav.control.ways import Ways

        if not self._keys.keep_out and self._area.area > 0.999 * self._area.convex_hull.area:
            return None
        shrunk = (self._area.buffer(-margin_m, join_style="mitre", mitre_limit=2) for margin_m in _MARGINS_M)
        return next((Ways(area) for area in shrunk if area.geom_type == "Polygon" and not area.is_empty), None)
