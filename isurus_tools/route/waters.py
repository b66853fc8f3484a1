"""Where a route may go: the area and a margin round it for the turns, but never a hole, which may be an island."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from isurus_core.errors import InputError
from isurus_nav.control.ways import Ways

_ROUGHEST_M = 5.0  # by which an outline may be simplified
_MOST_CORNERS = 200  # of an area in `failsafe.keep_out`


def polygons_of(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(shape) if part.geom_type == "Polygon" and not part.is_empty]


@dataclass(frozen=True)
class Waters:
    area: shapely.Geometry
    spacing_m: float
    run_in_m: float
    clearance_m: float

    @cached_property
    def holes(self) -> shapely.Geometry:
        holes = [shapely.Polygon(ring) for polygon in polygons_of(self.area) for ring in polygon.interiors]
        return shapely.union_all([shapely.Polygon(), *holes])

    @cached_property
    def barred(self) -> shapely.Geometry:
        """The holes with their clearance. A line along its edge still covers all up to the hole, if any can."""
        slack_m = float(np.clip((self.spacing_m / 2 - self.clearance_m) / 2, 0.0, _ROUGHEST_M))
        return _grown(self.holes, self.clearance_m, slack_m)

    @property
    def keep_out(self) -> list[shapely.Polygon]:
        """The holes, with few enough corners for a mission."""
        slack_m, holes = 0.05, polygons_of(self.holes)
        while any(len(hole.exterior.coords) > _MOST_CORNERS for hole in holes):
            holes, slack_m = polygons_of(self.holes.simplify(slack_m)), 2 * slack_m
        return holes

    @cached_property
    def free(self) -> shapely.Polygon:
        """A line's end may lie half a spacing outside a slanting edge, and its run-in beyond that."""
        margin_m = float(np.hypot(self.spacing_m / 2, self.run_in_m)) + self.spacing_m / 2
        outer = _grown(self.area, margin_m, _ROUGHEST_M)
        if outer.geom_type != "Polygon":
            raise InputError(
                "the area has parts that lie apart, and nothing says that the water between them is safe: "
                "make a route for each, or join them"
            )
        return max(polygons_of(outer.difference(self.barred)), key=lambda part: part.area)

    @cached_property
    def ways(self) -> Ways:
        return Ways(self.free)


def _grown(shape: shapely.Geometry, by_m: float, slack_m: float) -> shapely.Geometry:
    """By at least so much, with few corners. Along an edge it is at most twice the slack more."""
    return shape.simplify(slack_m).buffer(by_m + slack_m, join_style="mitre", mitre_limit=1.5)
