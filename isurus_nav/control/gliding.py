"""A buoyancy glider's helm, which flies yos between two depths, and the watch on whether it obeys."""

import math

from isurus_core.mission import Mission
from isurus_core.mission.platforms import glide_rad, top_speed_mps
from isurus_core.samples import NavEstimate
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.fence import Point
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.helm import ABOVE_WATER_M, BENCH_S, Efforts, Helm, bench_swing
from isurus_nav.control.loops import HeadingLoop
from isurus_nav.control.obedience import UNDER_M, Obedience, Steering
from isurus_nav.control.pid import Pid, clamp

_SHALLOW_M = 3.0  # of a yo, unless the mission undulates
_BLIND_M = 2.5  # above it, a glider may give no attitude
_PUMPING_S = 45.0  # from diving to climbing
_TURNS_EARLY_S = 20.0  # for so long it sinks on
_TOP_SPEED_AT_RAD = math.radians(26)
_PITCH_PER_TRIM_RAD = math.radians(35)
_GAIN_M, _SLOWEST_SHARE = 1.0, 0.25
_TURNS_WITHIN_S, _DIVES_WITHIN_S = 120.0, 180.0


class GliderHelm(Helm):
    resting = 0.0, 0.0, -0.5
    on_bench = "the rudder swings, and then the sliding mass"
    takes_fixes_at_both_ends = True

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._glide_rad = glide_rad(mission)
        # The square of the speed goes with the buoyancy, and with the sine of the glide.
        self._top_mps = top_speed_mps(mission) * math.sqrt(math.sin(self._glide_rad) / math.sin(_TOP_SPEED_AT_RAD))
        self._fin_rad = math.radians(mission.autopilot.max_fin_deg)
        self._heading = HeadingLoop(mission.autopilot.heading, self._fin_rad)
        self._pitch = Pid(mission.autopilot.pitch, 1.0)
        self._last_heading_rad = 0.0
        self._is_blind = False
        self.reset()

    def reset(self) -> None:
        self._heading.reset()
        self._pitch.reset()
        self._descending = True
        self._heaviness = -1.0  # as far as the pump can have got: from -1, climbing, to 1, diving

    def completed(self, estimate: NavEstimate) -> NavEstimate:
        """Afloat it has nothing to steer, and so needs no attitude."""
        self._is_blind = math.isnan(estimate.heading_rad + estimate.pitch_rad + estimate.roll_rad)
        if not self._is_blind:
            self._last_heading_rad = estimate.heading_rad
        elif estimate.depth_m < _BLIND_M:
            return estimate._replace(heading_rad=self._last_heading_rad, pitch_rad=0.0, roll_rad=0.0)
        return estimate

    def steering(
        self,
        estimate: NavEstimate,
        leg: LineFollower,
        floor_m: float,
        surfacing: bool,
        home_m: Point | None,
        step_s: float,
    ) -> Steering:
        mission, waypoint = self._mission, leg.waypoint
        speed_mps = min(waypoint.speed or mission.cruise_speed, self._top_mps)
        deep_m = min(mission.deepest_on_leg_m(waypoint), floor_m)
        shallow_m = mission.undulation.shallow if mission.undulation else _SHALLOW_M
        shallow_m = shallow_m if shallow_m < deep_m - _SHALLOW_M else min(_SHALLOW_M, deep_m / 2)
        early_m = min(speed_mps * math.sin(self._glide_rad) * _TURNS_EARLY_S, (deep_m - shallow_m) / 3)
        if surfacing or estimate.depth_m >= deep_m - early_m:
            self._descending = False
        elif estimate.depth_m <= shallow_m + early_m:
            self._descending = True
        depth_m = ABOVE_WATER_M if surfacing else deep_m if self._descending else shallow_m
        heading_rad = leg.heading_rad(estimate, speed_mps * math.cos(self._glide_rad), step_s)
        slope = math.sin(self._glide_rad) * (1 if self._descending else -1)
        return Steering(leg, heading_rad, depth_m, speed_mps, slope, travels=not surfacing)

    def efforts(self, estimate: NavEstimate, asked: Steering, trial_rad: float | None, step_s: float) -> Efforts:
        side = 1.0 if self._descending else -1.0
        self._heaviness += clamp(side - self._heaviness, 2 * step_s / _PUMPING_S)
        throw = 1.0 if asked.depth_m < 0 else (asked.speed_mps / self._top_mps) ** 2
        ballast = (1 + side * throw) / 2
        # The nose follows the pump, since a glider that points against its buoyancy slides backwards.
        pitch_rad = -self._glide_rad * self._heaviness
        trim = -pitch_rad / _PITCH_PER_TRIM_RAD
        if self._is_blind or estimate.depth_m < UNDER_M:
            self._heading.reset()
            self._pitch.reset()
            return 0.0, ballast, clamp(trim, 1.0)
        trim -= self._pitch.update(pitch_rad, estimate.pitch_rad, step_s)
        return self._heading.update(asked.heading_rad, estimate.heading_rad, step_s), ballast, clamp(trim, 1.0)

    def bench(self, since_s: float) -> Efforts:
        swing = bench_swing(since_s)
        return (self._fin_rad * swing, 0.0, 0.0) if since_s < BENCH_S / 2 else (0.0, 0.0, swing)


class GliderObedience(Obedience):
    """A glider loses its way at each turn of a yo, and may lose ground for as long as a tide runs."""

    tries_the_cell = False
    _DIVE_KEY = "ballast"
    _TURNING_RUN_M = 60.0
    _WAY_SCALE = 100.0

    def __init__(self, mission: Mission, first: NavEstimate, astray: Response) -> None:
        super().__init__(mission, first, astray)
        self._steepest_rad += max(glide_rad(mission) - math.radians(mission.autopilot.max_pitch_deg), 0.0)
        self._side = self._mark_m = self._due_s = 0.0

    def _depth(self, estimate: NavEstimate, asked: Steering, has_fix: bool) -> Breach | None:
        time_s, depth_m, side = estimate.time_s, estimate.depth_m, math.copysign(1.0, asked.slope)
        afloat = has_fix or depth_m < UNDER_M
        gained_m = side * (depth_m - self._mark_m)
        if side != self._side or (afloat and side < 0):
            self._side, self._mark_m = side, depth_m
            self._due_s = time_s + (_DIVES_WITHIN_S if afloat else _TURNS_WITHIN_S)
        elif gained_m > _GAIN_M:
            self._mark_m = depth_m
            self._due_s = time_s + _GAIN_M / (_SLOWEST_SHARE * asked.speed_mps * abs(asked.slope))
        elif gained_m < 0:
            self._mark_m = depth_m
        if time_s < self._due_s:
            return None
        if afloat:
            return Breach("ballast", "the glider could not dive: it is out of the water, or too buoyant")
        return Breach("ballast", f"the depth stayed near {depth_m:.0f} m: its cell is stuck, or the glider is")

    def _heading(self, estimate: NavEstimate, asked: Steering) -> Breach | None:
        if estimate.depth_m > _BLIND_M:
            return super()._heading(estimate, asked)
        self._turning.restart()
        return None
