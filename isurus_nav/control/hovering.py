"""A hovering vehicle's helm, and the watch on whether it obeys.

It stops at each waypoint, stays for the `hold`, and turns on the spot. Between waypoints it chases a point that moves
along the leg, and that waits when the vehicle falls behind.
"""

import cmath
import math

from isurus_core.frames import wrap
from isurus_core.mission import Mission
from isurus_core.mission.platforms import top_speed_mps
from isurus_core.samples import NavEstimate
from isurus_nav.control.fence import Point
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.helm import ABOVE_WATER_M, BENCH_S, Efforts, Helm, approach_m
from isurus_nav.control.loops import HeadingLoop
from isurus_nav.control.obedience import Obedience, Steering
from isurus_nav.control.pid import Pid, clamp
from isurus_nav.control.surfacing import AFLOAT_M

_CLIMB_MPS = 0.3
_LEASH_M, _DEPTH_LEASH_M = 2.0, 0.7
_BRAKING_S, _LEVELLING_S = 3.0, 1.5
_ASTRAY_M = 3.0
_AT_DEPTH_M, _ON_HEADING_RAD = 0.5, math.radians(10)
_LEAST_ACCEPTANCE_M = 0.3
_LEAST_LEG_M = 2.0  # a shorter one is not worth a turn
_MOST_TURN, _MOST_HEAVE, _MOST_INTEGRAL = 0.5, 0.8, 0.8
# Roughly how fast it sinks, by which the depth cell is judged.
_USUAL_HOLDING, _SINKING_MPS = 0.1, 0.7
_BENCH_EFFORT = 0.15


class HoverHelm(Helm):
    resting = 0.0, 0.0, 0.0, 0.0
    on_bench = "the thrusters push gently ahead, to starboard, down and round"

    def __init__(self, mission: Mission) -> None:
        self._mission, self._top_mps = mission, top_speed_mps(mission)
        self._heading = HeadingLoop(mission.autopilot.heading, _MOST_TURN)
        self._depth = Pid(mission.autopilot.depth, _MOST_HEAVE)
        self.reset()

    def reset(self) -> None:
        self._heading.reset()
        self._depth.reset()
        self._leg: tuple[LineFollower, int] | None = None
        self._heading_rad = self._depth_m = math.nan
        self._left_m = self._held_s = 0.0  # from the point that is chased to the leg's end; and the time spent there
        self._has_turned = self._has_arrived = False
        self._descending = True
        self._error_m = self._wanted_mps = self._integral = 0j  # north + i east
        self._down = _USUAL_HOLDING

    def steering(
        self,
        estimate: NavEstimate,
        leg: LineFollower,
        floor_m: float,
        surfacing: bool,
        home_m: Point | None,
        step_s: float,
    ) -> Steering:
        along_m, across_m = leg.to_go_m(estimate)
        if self._leg != (leg, leg.index):
            self._begin(estimate, leg)
        speed_mps = leg.waypoint.speed or self._mission.cruise_speed
        floor_m = min(floor_m, approach_m(estimate, home_m))
        depth_m = min(ABOVE_WATER_M if surfacing else self._leg_depth_m(estimate, leg, floor_m), floor_m)
        is_aligned = abs(wrap(self._heading_rad - estimate.heading_rad)) < _ON_HEADING_RAD
        self._has_turned |= is_aligned

        moves = self._has_turned and not surfacing
        ahead_mps = min(speed_mps, self._left_m / _BRAKING_S) if moves else 0.0
        if moves:
            self._left_m = max(along_m + clamp(self._left_m - ahead_mps * step_s - along_m, _LEASH_M), 0.0)
        along = cmath.rect(1.0, leg.bearing_rad)
        self._error_m = complex(along_m - self._left_m, -across_m) * along
        self._wanted_mps = ahead_mps * along

        is_there = math.hypot(along_m, across_m) < max(self._mission.guidance.acceptance, _LEAST_ACCEPTANCE_M)
        is_level = abs(max(depth_m, 0.0) - estimate.depth_m) < _AT_DEPTH_M or self._undulates(leg)
        self._has_arrived |= moves and is_there and is_aligned and is_level
        self._held_s += step_s * self._has_arrived
        if self._has_arrived and self._held_s >= leg.waypoint.hold:
            leg.release()
        travels = (moves and along_m > _ASTRAY_M) or abs(self._error_m) > _ASTRAY_M
        return Steering(
            leg, self._heading_rad, depth_m, speed_mps, _SINKING_MPS * (self._down - _USUAL_HOLDING), travels
        )

    def efforts(self, estimate: NavEstimate, asked: Steering, trial_rad: float | None, step_s: float) -> Efforts:
        self._down = self._heave(estimate, asked.depth_m, step_s)
        if trial_rad is not None:
            self._depth.reset()
            self._down = _USUAL_HOLDING - math.sin(trial_rad) / _SINKING_MPS
        level = self._push(estimate, step_s) * cmath.rect(1.0, -estimate.heading_rad)
        return level.real, level.imag, self._down, self._heading.update(asked.heading_rad, estimate.heading_rad, step_s)

    def bench(self, since_s: float) -> Efforts:
        return tuple(_BENCH_EFFORT * (axis == int(4 * since_s / BENCH_S)) for axis in range(4))

    def _begin(self, estimate: NavEstimate, leg: LineFollower) -> None:
        self._leg = leg, leg.index
        self._left_m = min(max(leg.to_go_m(estimate)[0], 0.0), leg.length_m)
        self._held_s = 0.0
        self._has_turned = self._has_arrived = False
        if leg.waypoint.heading_deg is not None:
            self._heading_rad = math.radians(leg.waypoint.heading_deg)
        elif leg.length_m > _LEAST_LEG_M:
            self._heading_rad = leg.bearing_rad
        elif math.isnan(self._heading_rad):
            self._heading_rad = estimate.heading_rad

    def _undulates(self, leg: LineFollower) -> bool:
        return leg.waypoint.depth is None and self._mission.undulation is not None

    def _leg_depth_m(self, estimate: NavEstimate, leg: LineFollower, floor_m: float) -> float:
        deep_m, undulation = self._mission.deepest_on_leg_m(leg.waypoint), self._mission.undulation
        if not (undulation and self._undulates(leg)):
            return deep_m
        if estimate.depth_m < undulation.shallow + _AT_DEPTH_M:
            self._descending = True
        elif estimate.depth_m > min(deep_m, floor_m) - _AT_DEPTH_M:
            self._descending = False
        return deep_m if self._descending else undulation.shallow

    def _heave(self, estimate: NavEstimate, depth_m: float, step_s: float) -> float:
        before_m = estimate.depth_m if math.isnan(self._depth_m) else self._depth_m
        stepped_m = before_m + clamp((depth_m - before_m) / _LEVELLING_S, _CLIMB_MPS) * step_s
        self._depth_m = estimate.depth_m + clamp(stepped_m - estimate.depth_m, _DEPTH_LEASH_M)
        if max(2 * depth_m, estimate.depth_m) < AFLOAT_M:  # its buoyancy keeps it there
            self._depth.reset()
            return 0.0
        wanted_mps = (stepped_m - before_m) / step_s if step_s else 0.0
        ahead = wanted_mps * (1 / _SINKING_MPS + self._mission.autopilot.depth.d)  # the loop damps all sinking
        return clamp(ahead + self._depth.update(self._depth_m, estimate.depth_m, step_s), _MOST_HEAVE)

    def _push(self, estimate: NavEstimate, step_s: float) -> complex:
        """North + i east. The integral learns the current, and so outlasts a turn."""
        gains = self._mission.autopilot.position
        error_m = _at_most(self._error_m, _LEASH_M)
        self._integral = _at_most(self._integral + gains.i * error_m * step_s, _MOST_INTEGRAL)
        push = self._wanted_mps / self._top_mps + gains.p * error_m + self._integral
        lacking_mps = self._wanted_mps - complex(estimate.velocity_north_mps, estimate.velocity_east_mps)
        return _at_most(push + gains.d * lacking_mps if cmath.isfinite(lacking_mps) else push, 1.0)


def _at_most(vector: complex, size: float) -> complex:
    return vector * size / abs(vector) if abs(vector) > size else vector


class HoverObedience(Obedience):
    """It turns and dives without any way on, so that its patience with those is one of time."""

    steady_pace_mps = 1.0
    _WAY_SCALE = 0.25
    _DIVES_BY, _DIVE_KEY = "thrusters", "thrusters"
    _STEERS_BY, _STEER_KEY = "thrusters: one has failed", "thrusters"
