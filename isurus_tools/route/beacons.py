"""Where to lay a number of beacons, by a search on the plan's own forecast."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.mission import Beacon
from isurus_sim.scenario import Scenario
from isurus_tools.plan.changes import placed
from isurus_tools.plan.flown import Flown
from isurus_tools.plan.layout import crossings, geometry
from isurus_tools.route.waters import Waters

_FURTHEST = 1.5  # from the area's middle, over the radius of the circle that holds it
_OFF_ROUTE_M, _UNDER_ROUTE_M = 10.0, 5.0  # one of the two keeps the vehicle off a beacon and its float
_WORTH_A_MOVE = 0.998
_MIRRORED = 2.0  # the forecast does not see a filter that takes the wrong side
_SEARCHED_H = 120.0  # of forecast route, in all


class Site:
    def __init__(self, scenario: Scenario, waters: Waters) -> None:
        self._scenario, self._waters = scenario, waters
        self.flown = Flown.of(scenario)
        self._path = shapely.LineString([(point.north, point.east) for point in scenario.route])
        self._middle_m = shapely.get_coordinates(shapely.minimum_bounding_circle(waters.area).centroid)[0]
        self._radius_m = float(shapely.minimum_bounding_radius(waters.area))

    def lay(self, beacons: Sequence[Beacon]) -> tuple[Beacon, ...]:
        """The best of some regular layouts, and then any move of one beacon that helps, in ever smaller steps."""
        tries = int(np.clip(_SEARCHED_H * 3600 / self.flown.route.time_s[-1], 8, 100))
        regular = [each for each in self._regular_m(len(beacons)) if self._can_lie(beacons, each)][:tries]
        if not regular:
            raise InputError("no place for the beacons is clear of the route: give a --beacon-depth well below --depth")
        costs_m = [self._cost_m(beacons, each) for each in regular]
        best_m, least_m, step_m = regular[int(np.argmin(costs_m))], min(costs_m), self._radius_m / 3
        tries -= len(regular)
        while tries > 0 and step_m > self._radius_m / 20:
            before_m = least_m
            for move in np.r_[np.eye(best_m.size), -np.eye(best_m.size)][:tries]:
                if self._can_lie(beacons, moved_m := best_m + step_m * move.reshape(-1, 2)):
                    tries -= 1
                    if (cost_m := self._cost_m(beacons, moved_m)) < _WORTH_A_MOVE * least_m:
                        best_m, least_m = moved_m, cost_m
            step_m /= 2 if least_m == before_m else 1
        return placed(beacons, best_m)

    def _regular_m(self, count: int) -> Iterator[Floats]:
        """Round a circle, round the area's own outline, spread over it, and to one side of it."""
        widest_m = _FURTHEST * self._radius_m + self._waters.run_in_m - 1
        outline = self._waters.area.convex_hull.buffer(self._waters.run_in_m + 2 * _OFF_ROUTE_M).exterior
        for phase in (0.0, 0.5, 0.25, 0.75):
            shares = (np.arange(count) + phase) / count
            yield self._around_m(widest_m, math.tau * shares)
            yield shapely.get_coordinates(shapely.line_interpolate_point(outline, shares, normalized=True))
            if count <= 2:
                yield self._around_m(widest_m, math.tau * (phase + np.arange(count) / 4.2))
            else:
                yield self._around_m(0.6 * self._radius_m, math.tau * shares)

    def _around_m(self, radius_m: float, angles_rad: Floats) -> Floats:
        return np.asarray(self._middle_m + radius_m * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]))

    def _can_lie(self, beacons: Sequence[Beacon], places_m: Floats) -> bool:
        points = shapely.points(places_m)
        is_level = np.array([beacon.depth < self._scenario.cruise_depth + _UNDER_ROUTE_M for beacon in beacons])
        furthest_m = _FURTHEST * self._radius_m + self._waters.run_in_m + 2 * _OFF_ROUTE_M
        return not (
            shapely.intersects(self._waters.barred, points).any()
            or (is_level & shapely.dwithin(self._path, points, _OFF_ROUTE_M)).any()
            or np.hypot(*(places_m - self._middle_m).T).max() > furthest_m
        )

    def _cost_m(self, beacons: Sequence[Beacon], places_m: Floats) -> float:
        scenario = self._scenario.model_copy(update={"beacons": placed(beacons, places_m)})
        is_mirrored = len(crossings(geometry(scenario, self.flown.route.ned_m[::10]))) > 0
        return self.flown.expected(scenario)[1].worst_95_m * (_MIRRORED if is_mirrored else 1.0)
