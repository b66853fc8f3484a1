"""Whether the vehicle goes where it is steered.

No cause is looked for. A jammed fin, a frozen compass, a net and a crane all show as an error that does not close.
Patience is counted in metres run through the water, so that it suits every speed.
"""

import math
from typing import NamedTuple

from isurus_core.frames import wrap
from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.standstill import Standstill

_STEEP_RAD = math.radians(20)  # beyond the largest pitch that is commanded
_STILL_M, _STILL_RUN_M = 3.0, 45.0
_JUMP_M = 5.0  # of the estimate, beyond what the vehicle can have moved
_SURFACE_M, UNDER_M, _WELL_UNDER_M = 0.25, 1.2, 1.8
_DIVE_RUN_M = 60.0  # to get its tail under
_HELD = Breach("held", "the vehicle did not move over the ground, though its propeller turned")


class Steering(NamedTuple):
    """What the vehicle is asked to do."""

    leg: LineFollower
    heading_rad: float
    depth_m: float
    speed_mps: float
    slope: float  # by which it should be sinking: metres down for each metre of its pace
    travels: bool = True  # whether it should be getting anywhere


class Closing:
    """An error larger than `tolerance` must be closed: by `gain` in each stretch, and with no loss of `setback`."""

    def __init__(self, tolerance: float, gain: float) -> None:
        self._tolerance = tolerance
        self._gain = gain
        self._side = 0
        self._best = self._gained_at_m = 0.0

    def restart(self) -> None:
        self._side = 0

    def fails(self, error: float, value: float, run_m: float, stretch_m: float, setback: float = math.inf) -> bool:
        """A positive `error` asks for `value` to grow."""
        side = 1 if error > self._tolerance else -1 if error < -self._tolerance else 0
        gained = side * (value - self._best)
        if side != self._side or gained > self._gain:
            self._side, self._best, self._gained_at_m = side, value, run_m
            return False
        return bool(side) and (run_m - self._gained_at_m > stretch_m or -gained > setback)


class Obedience:
    """For one spell of driving. `astray` is the response if the vehicle steers well, and still does not get there."""

    tries_the_cell = True
    steady_pace_mps = 0.0  # counted for turning and diving, in place of the speed
    _TURNING_RUN_M = 20.0
    _WAY_SCALE = 1.0  # of the patience with its way over the ground
    _DIVES_BY, _DIVE_KEY = "dive fins", "dive_fins"
    _STEERS_BY, _STEER_KEY = "rudder: a fin is jammed", "rudder"

    def __init__(self, mission: Mission, first: NavEstimate, astray: Response) -> None:
        self._steepest_rad = math.radians(mission.autopilot.max_pitch_deg) + _STEEP_RAD
        self._off_route_m = mission.failsafe.max_off_route
        self._astray = astray
        self._turning = Closing(math.radians(20), math.radians(5))
        self._diving = Closing(1.0, 0.3)
        self._advancing = Closing(0.0, 5.0 * min(self._WAY_SCALE, 1.0))
        self._rejoining = Closing(0.0, 5.0 * min(self._WAY_SCALE, 1.0))
        self.standstill = Standstill(mission)
        self._last = first
        self._leg: tuple[LineFollower, int] | None = None
        self._run_m = self._paced_m = self._heading_rad = self._moved_at_m = 0.0
        self._moved_to_m = first.north_m, first.east_m
        self._was_under = False

    def judge(self, estimate: NavEstimate, asked: Steering, step_s: float, has_fix: bool) -> Breach | None:
        last, self._last = self._last, estimate
        run_m = asked.speed_mps * step_s * asked.travels
        self._run_m += run_m
        self._paced_m += (self.steady_pace_mps or asked.speed_mps) * step_s
        self._heading_rad += wrap(estimate.heading_rad - last.heading_rad)
        leg = asked.leg, asked.leg.index
        moved_m = math.hypot(estimate.north_m - last.north_m, estimate.east_m - last.east_m)
        if leg != self._leg or moved_m > _JUMP_M + asked.speed_mps * step_s:
            self._leg = leg
            self._advancing.restart()
            self._rejoining.restart()
        if min(abs(estimate.pitch_rad), abs(last.pitch_rad)) > self._steepest_rad:
            return Breach(self._DIVE_KEY, f"the vehicle pitched to {math.degrees(estimate.pitch_rad):.0f}° unasked")
        if self.standstill.is_held(estimate, run_m):
            return _HELD
        return self._depth(estimate, asked, has_fix) or self._heading(estimate, asked) or self._way(estimate, asked)

    def _depth(self, estimate: NavEstimate, asked: Steering, has_fix: bool) -> Breach | None:
        depth_m = estimate.depth_m
        self._was_under = asked.depth_m > _WELL_UNDER_M and (self._was_under or depth_m > UNDER_M)
        if self._was_under and depth_m < _SURFACE_M:
            return Breach("surfaced", f"the vehicle came to the surface while it was steered for {asked.depth_m:.0f} m")
        # With a fix it is as high as it can go, whatever the cell reads.
        error_m = max(asked.depth_m - depth_m, 0.0) if has_fix else asked.depth_m - depth_m
        afloat = has_fix or depth_m < UNDER_M
        stretch_m = _DIVE_RUN_M if afloat else _DIVE_RUN_M / 2
        if not self._diving.fails(error_m, depth_m, self._paced_m, stretch_m, setback=3.0 * max(asked.speed_mps, 1.0)):
            return None
        if afloat and error_m > 0:
            return Breach(self._DIVE_KEY, "the vehicle could not dive: it is out of the water, held, or too buoyant")
        failing = f"did not follow its {self._DIVES_BY} to {max(asked.depth_m, 0):.0f} m"
        return Breach(self._DIVE_KEY, f"the vehicle was at {depth_m:.0f} m, and {failing}")

    def _heading(self, estimate: NavEstimate, asked: Steering) -> Breach | None:
        error_rad = wrap(asked.heading_rad - estimate.heading_rad)
        if self._turning.fails(
            error_rad, self._heading_rad, self._paced_m, self._TURNING_RUN_M, setback=math.radians(90)
        ):
            return Breach(
                self._STEER_KEY, f"the heading did not follow the {self._STEERS_BY}, or the compass is frozen"
            )
        return None

    def _way(self, estimate: NavEstimate, asked: Steering) -> Breach | None:
        here_m, scale = (estimate.north_m, estimate.east_m), self._WAY_SCALE
        if math.dist(here_m, self._moved_to_m) > _STILL_M:
            self._moved_to_m, self._moved_at_m = here_m, self._run_m
        if self._run_m - self._moved_at_m > _STILL_RUN_M * max(scale, 1.0):
            return _HELD
        to_go_m, off_m = asked.leg.distances_m(estimate)
        if self._advancing.fails(1.0, -to_go_m, self._run_m, 120.0 * scale):
            return Breach("headway", "the vehicle made no headway", self._astray)
        # It may lie far off because the estimate has just been put right, and is then on its way back.
        beyond_m = max(off_m - self._off_route_m, 0.0)
        if self._rejoining.fails(beyond_m, -off_m, self._run_m, 60.0 * scale, setback=20.0 * scale):
            return Breach("max_off_route", f"the vehicle was {off_m:.0f} m from its route", self._astray)
        return None
