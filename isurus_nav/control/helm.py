"""The outer loops: from a leg to the heading and the pitch that fly it."""

import math

from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.dive import DiveControl
from isurus_nav.control.fence import Point
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.loops import Loops
from isurus_nav.control.obedience import Steering

_ABOVE_WATER_M = -0.3  # steered for while surfacing, which holds the nose up
_APPROACH_SLOPE, _AFLOAT_WITHIN_M = 0.2, 15.0  # it comes home at the surface, where it can be seen
_SEARCH_RADIUS_M = 20.0


class Helm:
    def __init__(self, mission: Mission) -> None:
        self._cruise_mps = mission.cruise_speed
        self._dive, self.loops = DiveControl(mission), Loops(mission)
        self._circling_rad: float | None = None

    def reset(self) -> None:
        self._dive.reset()
        self.loops.reset()
        self._circling_rad = None

    def steering(
        self,
        estimate: NavEstimate,
        leg: LineFollower,
        floor_m: float,
        surfacing: bool,
        home_m: Point | None,
        step_s: float,
    ) -> tuple[Steering, float]:
        """With the pitch. `home_m` is given on the way there."""
        if home_m:
            to_go_m = math.dist(home_m, (estimate.north_m, estimate.east_m))
            floor_m = min(floor_m, max(_APPROACH_SLOPE * (to_go_m - _AFLOAT_WITHIN_M), _ABOVE_WATER_M))
        waypoint = leg.waypoint
        speed_mps = waypoint.speed or self._cruise_mps
        pitch_rad = self._dive.pitch_rad(estimate, _ABOVE_WATER_M if surfacing else waypoint.depth, floor_m, step_s)
        return Steering(leg, leg.heading_rad(estimate, speed_mps, step_s), self._dive.target_m, speed_mps), pitch_rad

    def circle(self, estimate: NavEstimate, step_s: float) -> tuple[float, float, float]:
        """Rudder, dive fin and rpm for a circle at the surface."""
        before_rad = estimate.heading_rad if self._circling_rad is None else self._circling_rad
        self._circling_rad = before_rad + step_s * self._cruise_mps / _SEARCH_RADIUS_M
        pitch_rad = self._dive.pitch_rad(estimate, _ABOVE_WATER_M, math.inf, step_s)
        return self.loops.update(estimate, self._circling_rad, pitch_rad, self._cruise_mps, step_s)
