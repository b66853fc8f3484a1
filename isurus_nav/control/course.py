"""Where the vehicle is going: along the mission's route, to an operator's waypoints, or home."""

import math
from dataclasses import dataclass, field
from functools import partial

from isurus_core.mission import Mission
from isurus_core.mission.control import Guidance, Waypoint
from isurus_core.samples import NavEstimate
from isurus_nav.control.fence import Fence, Point
from isurus_nav.control.guidance import LineFollower

_ASTRAY_LOOKAHEADS = 2.0  # any nearer, and the guidance finds the line by itself


@dataclass
class Progress:
    """All of a course that must outlive the node."""

    began_m: Point | None = None
    index: int = 0  # of the route's waypoint that comes next
    on_route_m: Point | None = None  # where the route was last flown
    detour: list[Waypoint] = field(default_factory=list)  # what is left of it
    homing: bool = False  # after the detour
    last: bool = False  # whether the mission ends with the detour
    home_speed_mps: float | None = None


class Course:
    def __init__(self, mission: Mission, progress: Progress) -> None:
        self._mission, self._route, self.progress = mission, mission.route, progress
        self._fence = Fence(mission.failsafe)
        self._follower = partial(LineFollower, stops=mission.platform == "hovering")
        self._on_route: LineFollower | None = None
        self._aside: LineFollower | None = None  # to the detour's next waypoint, home, or back to the route
        self.interrupt()

    @property
    def diverted(self) -> bool:
        return bool(self.progress.detour) or self.progress.homing

    @property
    def done(self) -> bool:
        return not self.diverted and (self.progress.last or self.progress.index >= len(self._route))

    @property
    def home_m(self) -> Point | None:
        home = self._mission.given_home
        return (home.north, home.east) if home else self.progress.began_m

    @property
    def ahead_m(self) -> list[Point]:
        """What is left of the detour and the way home."""
        home = [self.home_m] if self.progress.homing and self.home_m else []
        return [*((point.north, point.east) for point in self.progress.detour), *home]

    @property
    def remaining(self) -> list[Waypoint]:
        """All that is still to be flown."""
        progress = self.progress
        if progress.homing:
            return [*progress.detour, self._home]
        if progress.last or progress.index >= len(self._route):
            return [*progress.detour]
        rejoining = [self._rejoining_at(progress.on_route_m)] if progress.on_route_m else []
        return [*progress.detour, *rejoining, *self._route[progress.index :]]

    def way_home_m(self, here_m: Point) -> list[Point]:
        return self._fence.way_m(here_m, self.home_m or here_m)

    @property
    def follower(self) -> LineFollower:
        follower = self._aside or self._on_route
        assert follower
        return follower

    def divert(self, detour: list[Waypoint], homing: bool, last: bool, home_speed_mps: float | None = None) -> None:
        progress = self.progress
        progress.detour, progress.homing, progress.last = detour, homing, last or homing
        progress.home_speed_mps = home_speed_mps
        self.interrupt()

    def interrupt(self) -> None:
        """The vehicle may be anywhere when it goes on."""
        self._aside, self._astray = None, True

    def advance(self, estimate: NavEstimate) -> bool:
        """Passes the waypoints that are reached, and says whether one of them asks for the surface."""
        progress, here, surface = self.progress, (estimate.north_m, estimate.east_m), False
        progress.began_m = progress.began_m or here
        while self.diverted:
            self._aside = self._aside or self._leg_aside(here)
            if not _has_arrived(self._aside, estimate):
                return False
            self._aside = None
            if progress.detour:
                del progress.detour[0]
            else:
                progress.homing = False
        if self.done or self._is_rejoining(estimate):
            return False
        if self._on_route is None:
            before = self._route[progress.index - 1] if progress.index else None
            from_m = (before.north, before.east) if before else progress.on_route_m or here
            self._on_route = self._follower(self._mission.guidance, self._route, *from_m, progress.index)
        while reached := self._on_route.advance(estimate):
            surface |= reached.surface
        progress.index, progress.on_route_m = self._on_route.index, here
        return surface

    def _leg_aside(self, here: Point) -> LineFollower:
        guidance, progress = self._mission.guidance.model_copy(update={"cancel_drift": True}), self.progress
        return self._within_fence(guidance, here, progress.detour[0] if progress.detour else self._home)

    @property
    def _home(self) -> Waypoint:
        """The way there keeps to the depth at which the current was measured."""
        depth_m = self._route[min(self.progress.index, len(self._route) - 1)].depth if self._route else None
        north_m, east_m = self.ahead_m[-1]
        return Waypoint(north=north_m, east=east_m, depth=depth_m, speed=self.progress.home_speed_mps)

    def _rejoining_at(self, place_m: Point) -> Waypoint:
        return _moved(self._route[self.progress.index], place_m)

    def _within_fence(self, guidance: Guidance, here: Point, end: Waypoint) -> LineFollower:
        way_m = self._fence.way_m(here, (end.north, end.east))
        return self._follower(guidance, [_moved(end, place_m) for place_m in way_m], *here)

    def _is_rejoining(self, estimate: NavEstimate) -> bool:
        """It goes back to where it left the route, so that the survey has no gap and no waypoint is skipped."""
        guidance, left_m = self._mission.guidance, self.progress.on_route_m
        here = estimate.north_m, estimate.east_m
        if self._astray and not left_m:  # the way to the first waypoint may have to go round a corner of the fence
            first = self._route[self.progress.index]
            corners_m = self._fence.way_m(here, (first.north, first.east))[:-1]
            self._aside = self._follower(guidance, [_moved(first, each) for each in corners_m], *here)
        if self._astray and left_m and math.dist(here, left_m) > _ASTRAY_LOOKAHEADS * guidance.lookahead:
            self._aside = self._within_fence(guidance, here, self._rejoining_at(left_m))
        self._astray = False
        if self._aside and _has_arrived(self._aside, estimate):
            self._aside = None
        return self._aside is not None


def _moved(waypoint: Waypoint, place_m: Point) -> Waypoint:
    hold_s = waypoint.hold if place_m == (waypoint.north, waypoint.east) else 0.0
    return waypoint.model_copy(update={"north": place_m[0], "east": place_m[1], "hold": hold_s})


def _has_arrived(follower: LineFollower, estimate: NavEstimate) -> bool:
    while follower.advance(estimate):
        pass
    return follower.done
