"""The limits of depth, place and time: those that the mission gives, and else those that its plan implies."""

import math
from collections.abc import Sequence
from itertools import pairwise

from isurus_core.mission import Mission
from isurus_core.mission.control import Waypoint
from isurus_core.samples import NavEstimate
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.fence import Fence, Point

_PERSISTS_S = 1.0  # so that one wild reading ends no mission
_BELOW_PLAN_M, _BELOW_PLAN_SHARE = 5.0, 0.1
_BEYOND_PLAN_M = 1000.0  # for a goal
# A plan that goes further than a small vehicle usually does is more often mistyped than meant.
_USUAL_DEPTH_M, _USUAL_RANGE_M = 100.0, 5000.0
_TIME_FACTOR, _TURN_S, _SPARE_S = 3.0, 10.0, 600.0
_CLIMB_MPS = 0.2


class Limits:
    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._keys = mission.failsafe
        self._route = mission.route
        self._deepest_m = max(map(mission.deepest_on_leg_m, self._route or [Waypoint(north=0, east=0)]))
        derived_m = self._deepest_m + max(_BELOW_PLAN_M, _BELOW_PLAN_SHARE * self._deepest_m)
        self.depth_m = self._keys.max_depth or derived_m
        self.response = Response.HOME if self._keys.response == "home" else Response.STOP
        self.reset()

    def reset(self) -> None:
        self._deep_s = self._outside_s = math.inf

    def doubt_of_plan(self, home_m: Point) -> str:
        """Why the route should not be flown unless the mission vouches for it, or ""."""
        keys = self._keys
        if not keys.max_depth and self._deepest_m > _USUAL_DEPTH_M:
            return f"the plan goes {self._deepest_m:g} m deep: if that is meant, give failsafe.max_depth"
        for number, point in enumerate(self._route, 1):
            if (point.hold or point.heading_deg is not None) and self._mission.platform != "hovering":
                return f"waypoint {number} has a hold or a heading_deg, which only platform: hovering can keep"
        fence = Fence(keys)
        for number, leg_m in enumerate(pairwise(_places_m(self._route)), 2):
            if fence.is_crossed(*leg_m):
                return f"the leg to waypoint {number} leaves failsafe.geofence, or enters failsafe.keep_out"
        return self._too_far(self._route, home_m, _USUAL_RANGE_M)

    def refusal_of_goal(self, waypoints: Sequence[Waypoint], home_m: Point) -> str:
        if reason := self._mission.breach(tuple(waypoints)):
            return reason
        for number, point in enumerate(waypoints, 1):
            if (depth_m := self._mission.deepest_on_leg_m(point)) >= self.depth_m:
                return f"waypoint {number} is {depth_m:g} m deep, past {self._depth_limit}: give failsafe.max_depth"
        reach_m = max((math.dist(home_m, place_m) for place_m in _places_m(self._route)), default=0.0)
        return self._too_far(waypoints, home_m, reach_m + _BEYOND_PLAN_M)

    def allowance_s(self, here_m: Point, waypoints: Sequence[Waypoint]) -> float:
        """How long the propeller may run in order to fly these."""
        legs_m = map(math.dist, [here_m, *_places_m(waypoints)], _places_m(waypoints))
        planned_s = sum(
            length_m / (point.speed or self._mission.cruise_speed) + _TURN_S
            for length_m, point in zip(legs_m, waypoints, strict=True)
        )
        if self._mission.platform != "torpedo":  # it may wait at a waypoint, to get to its depth or to the surface
            planned_s += sum(point.hold + self._mission.deepest_on_leg_m(point) / _CLIMB_MPS for point in waypoints)
        return _TIME_FACTOR * planned_s + _SPARE_S

    def depth(self, time_s: float, estimate: NavEstimate) -> Breach | None:
        self._deep_s = min(self._deep_s, time_s) if estimate.depth_m > self.depth_m else math.inf
        if time_s < self._deep_s + _PERSISTS_S:
            return None
        return Breach("max_depth", f"the depth was {estimate.depth_m:.1f} m, past {self._depth_limit}")

    def place(self, time_s: float, estimate: NavEstimate) -> Breach | None:
        north_m, east_m = estimate.north_m, estimate.east_m
        where = self._keys.trespass(north_m, east_m)
        self._outside_s = min(self._outside_s, time_s) if where else math.inf
        if time_s < self._outside_s + _PERSISTS_S:
            return None
        reason = f"the vehicle was {where} at north {north_m:.0f}, east {east_m:.0f}"
        return Breach("geofence", reason, self.response)

    def duration(self, elapsed_s: float, allowed_s: float | None) -> Breach | None:
        """`allowed_s` is what is left of the allowance, which counts only if the mission gives no limit."""
        limit_s = self._keys.max_duration
        if limit_s and elapsed_s >= limit_s:
            return Breach(
                "max_duration", f"the mission has lasted failsafe.max_duration of {limit_s:g} s", self.response
            )
        if not limit_s and allowed_s is not None and allowed_s <= 0:
            return Breach("max_duration", "the route has taken over three times as long as planned", self.response)
        return None

    @property
    def _depth_limit(self) -> str:
        if self._keys.max_depth:
            return f"failsafe.max_depth of {self.depth_m:g} m"
        return f"the limit of {self.depth_m:g} m that the plan implies"

    def _too_far(self, waypoints: Sequence[Waypoint], home_m: Point, usual_m: float) -> str:
        limit_m = self._keys.max_range or (math.inf if self._keys.geofence else usual_m)
        for number, place_m in enumerate(_places_m(waypoints), 1):
            if (range_m := math.dist(home_m, place_m)) > limit_m:
                return (
                    f"waypoint {number} is {range_m:,.0f} m from home, past the limit of {limit_m:,.0f} m: "
                    "if that is meant, give a larger failsafe.max_range"
                )
        return ""


def _places_m(waypoints: Sequence[Waypoint]) -> list[Point]:
    return [(point.north, point.east) for point in waypoints]
