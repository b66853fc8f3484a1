"""Joins lines into one route, with run-ins, turns and surfacings."""

import math
from itertools import pairwise

import numpy as np
import shapely

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_core.mission.control import LegKind, Waypoint
from isurus_tools.route.lines import Run
from isurus_tools.route.waters import Waters

TURNING_RADIUS_M = 5.0  # of a torpedo under 2 m long
_NEAREST_TRIED = 4
_NOSING_OVER_M = 25.0
_FIX_S = 15.0  # from surfacing to the first
_SAME_PLACE_M = 0.5


def usual_run_in_m(mission: Mission) -> float:
    """The turn's overshoot, and then two lookaheads in which the guidance takes that out."""
    return 2 * TURNING_RADIUS_M + 2 * mission.guidance.lookahead


def in_order(waters: Waters, groups: list[list[Run]]) -> list[Run]:
    """Group by group, always on to the nearest end of a line, from the corner that makes that shortest."""
    ends_m, along = _ends_m(groups[0]), np.diff(groups[0][0].corners_m[:2], axis=0)[0]
    across_m = (ends_m @ (-along[1], along[0]) / np.hypot(*along)).round(1)
    by_line = np.lexsort((ends_m @ along, across_m))
    outermost = by_line[across_m[by_line] == across_m.min()], by_line[across_m[by_line] == across_m.max()]
    starts = dict.fromkeys(int(line[end]) for line in outermost for end in (0, -1))
    return min((_greedy(waters, groups, ends_m[start]) for start in starts), key=lambda tour: tour[0])[1]


def waypoints(waters: Waters, runs: list[Run], mission: Mission, surface_every_m: float = math.inf) -> list[Waypoint]:
    """It takes a GNSS fix before the first line and after the last, and between lines as often as it is asked to."""
    descent_m = mission.cruise_depth / math.tan(math.radians(mission.autopilot.max_pitch_deg) / 2) + _NOSING_OVER_M
    fix_m = mission.cruise_speed * (mission.surfacing.stay + _FIX_S)
    route = _Route(waters)
    for index, run in enumerate(runs):
        entry_m = _beyond_m(waters, run.corners_m[::-1])
        if index == 0:
            route.start(entry_m, run.corners_m[1], fix_m + descent_m)
        route.go_round_to(entry_m)
        route.add(run.corners_m[0])
        for corner_m in run.corners_m[1:]:
            route.add(corner_m, run.kind)
        route.add(_beyond_m(waters, run.corners_m))
        if index + 1 < len(runs) and route.dived_m + runs[index + 1].length_m / 2 > surface_every_m:
            route.surface(run.corners_m[-2], fix_m + 2 * descent_m)
    route.finish(runs[-1].corners_m[-2], descent_m)
    return route.points


class _Route:
    def __init__(self, waters: Waters) -> None:
        self._waters = waters
        self.points: list[Waypoint] = []
        self.dived_m = 0.0

    @property
    def _here_m(self) -> Floats:
        return np.array([self.points[-1].north, self.points[-1].east])

    def add(self, place_m: Floats | tuple[float, float], kind: LegKind = "transit") -> None:
        leg_m = math.dist(self._here_m, place_m) if self.points else math.inf
        if leg_m > _SAME_PLACE_M:
            self.dived_m += leg_m if self.points else 0.0
            self.points.append(Waypoint(north=round(place_m[0], 2), east=round(place_m[1], 2), kind=kind))

    def go_round_to(self, place_m: Floats) -> None:
        for corner_m in self._waters.ways.way_m(tuple(self._here_m), tuple(place_m)):
            self.add(corner_m)

    def start(self, entry_m: Floats, towards_m: Floats, length_m: float) -> None:
        """Up the first line and back to its run-in, so that the vehicle is at its depth when the line begins."""
        self.add(entry_m)
        self.points[0] = self.points[0].model_copy(update={"surface": True})
        self.surface(towards_m, length_m)

    def surface(self, towards_m: Floats, length_m: float) -> None:
        """The vehicle keeps its way while it is up, so it gets a leg to spend that on, where it can turn about."""
        here_m, room_m = self._here_m, math.dist(self._here_m, towards_m)
        loops = math.ceil(length_m / 2 / room_m)
        far_m = here_m + (towards_m - here_m) * length_m / 2 / loops / room_m
        if shapely.dwithin(self._waters.barred, shapely.MultiPoint([here_m, far_m]), 2 * TURNING_RADIUS_M):
            return
        self.points[-1] = self.points[-1].model_copy(update={"surface": True})
        for _ in range(loops):
            self.add(far_m)
            self.add(here_m)
        self.dived_m = 0.0

    def finish(self, towards_m: Floats, length_m: float) -> None:
        """It climbs under power, back along the last line, and does not wait to float up."""
        here_m = self._here_m
        if not shapely.dwithin(self._waters.barred, shapely.Point(here_m), 2 * TURNING_RADIUS_M):
            self.add(here_m + (towards_m - here_m) * min(length_m / math.dist(here_m, towards_m), 1.0))
            self.points[-1] = self.points[-1].model_copy(update={"depth": 0.0})
        self.points[-1] = self.points[-1].model_copy(update={"surface": True})


def _beyond_m(waters: Waters, corners_m: Floats) -> Floats:
    """Straight on from the last corner, for the length of a run-in or as far as there is room to turn."""
    end_m, ahead = corners_m[-1], (corners_m[-1] - corners_m[-2]) / math.dist(*corners_m[-2:])
    onward = shapely.LineString([end_m + 0.01 * ahead, end_m + waters.run_in_m * ahead])
    blocked = onward.difference(waters.free)
    if not blocked.length:
        return np.asarray(end_m + waters.run_in_m * ahead)
    return np.asarray(end_m + max(blocked.distance(shapely.Point(end_m)) - TURNING_RADIUS_M, 0.0) * ahead)


def _ends_m(runs: list[Run]) -> Floats:
    return np.array([run.corners_m[end] for run in runs for end in (0, -1)]).reshape(-1, 2)


def _greedy(waters: Waters, groups: list[list[Run]], here_m: Floats) -> tuple[float, list[Run]]:
    def way_m(end: int) -> float:
        corners_m = [tuple(here_m), *waters.ways.way_m(tuple(here_m), tuple(ends_m[end]))]
        return sum(math.dist(*leg_m) for leg_m in pairwise(corners_m))

    transit_m, ordered = 0.0, []
    for runs in groups:
        ends_m, flown = _ends_m(runs), np.zeros(len(runs), bool)
        for _ in runs:
            straight_m = np.where(flown.repeat(2), math.inf, np.hypot(*(ends_m - here_m).T))
            least_m, best = math.inf, 0
            for end in np.argsort(straight_m)[:_NEAREST_TRIED].tolist():
                if straight_m[end] < least_m:
                    least_m, best = min((least_m, best), (way_m(end), end))
            run, flown[best // 2] = runs[best // 2], True
            ordered.append(run._replace(corners_m=run.corners_m[:: -1 if best % 2 else 1]))
            transit_m, here_m = transit_m + least_m, ordered[-1].corners_m[-1]
    return transit_m, ordered
