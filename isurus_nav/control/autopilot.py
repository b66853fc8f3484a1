"""Mission control: what the vehicle should be doing, and the commands that do it."""

import math

from isurus_core.mission import Mission
from isurus_core.mission.control import Surfacing, Waypoint
from isurus_core.payload import AltitudeSample
from isurus_core.samples import GnssSample, NavEstimate
from isurus_core.vehicle import ActuatorSample, BatterySample, Phase
from isurus_nav.control.dive import DiveControl
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.homeward import Homeward
from isurus_nav.control.loops import Loops

PilotInput = AltitudeSample | BatterySample | GnssSample

_AFLOAT_M = 0.6
_ABOVE_WATER_M = -0.3  # steered for while surfacing, which holds the nose up
_RESUME_SHARE = 0.8  # of the largest uncertainty, so that the failsafe does not chatter
_SEARCH_RADIUS_M = 20.0
_MAX_STEP_S = 1.0


class SurfaceCalls:
    """When to be at the surface for GNSS."""

    def __init__(self, keys: Surfacing) -> None:
        self._keys = keys
        self.active = False
        self._left_s = self._afloat_s = self._fixed_s = math.inf

    def fix(self, time_s: float) -> None:
        if self.active:
            self._fixed_s = min(self._fixed_s, time_s)

    def begin(self) -> None:
        if not self.active:
            self.active, self._afloat_s, self._fixed_s = True, math.inf, math.inf

    def update(self, time_s: float, depth_m: float) -> None:
        keys = self._keys
        if not self.active:
            self._left_s = time_s if depth_m < _AFLOAT_M else min(self._left_s, time_s)
            if keys.every and time_s >= self._left_s + keys.every:
                self.begin()
            return
        if depth_m < _AFLOAT_M:
            self._afloat_s = min(self._afloat_s, time_s)
        until_s = self._fixed_s + keys.stay if self._fixed_s < math.inf else self._afloat_s + keys.timeout
        if time_s >= until_s:
            self.active, self._left_s = False, time_s


class Autopilot:
    """It steers on the navigation estimate, and knows nothing else of where the vehicle is."""

    def __init__(self, mission: Mission) -> None:
        self._mission, self._route, self._failsafe = mission, mission.route, mission.failsafe
        self._loops, self._dive, self._calls = Loops(mission), DiveControl(mission), SurfaceCalls(mission.surfacing)
        self._follower: LineFollower | None = None
        self._homeward: Homeward | None = None
        self._returning = False
        self._phase = Phase.WAITING if self._route else Phase.DONE
        self._altitude: AltitudeSample | None = None
        self._battery: BatterySample | None = None
        self._last_s, self._waited_s, self._search_rad = math.inf, 0.0, 0.0

    def add(self, sample: PilotInput) -> None:
        if isinstance(sample, AltitudeSample):
            self._altitude = sample
        elif isinstance(sample, BatterySample):
            self._battery = sample
        elif math.isfinite(sample.latitude_deg):
            self._calls.fix(sample.time_s)

    def command(self, time_s: float, estimate: NavEstimate | None) -> ActuatorSample:
        """`estimate` is the latest that there is, however old."""
        step_s, self._last_s = min(max(time_s - self._last_s, 0.0), _MAX_STEP_S), time_s
        if self._phase == Phase.DONE:
            return self._stop(time_s, Phase.DONE)
        if estimate is None or not self._is_fresh(time_s, estimate):
            return self._stop(time_s, Phase.FLOATING if self._follower else Phase.WAITING)
        if not self._is_certain(estimate):
            return self._stop(time_s, Phase.FLOATING) if self._follower else self._search(time_s, estimate, step_s)
        follower = self._follow(time_s, estimate)
        surfacing = self._calls.active and not self._returning
        if follower.done:
            return self._stop(time_s, Phase.SURFACING if surfacing else Phase.DONE)

        if self._altitude:
            self._dive.seabed.add(self._altitude, estimate)
            self._altitude = None
        waypoint = follower.waypoint
        speed_mps = waypoint.speed or self._mission.cruise_speed
        heading_rad = follower.heading_rad(estimate, speed_mps, step_s)
        pitch_rad = self._dive.pitch_rad(estimate, _ABOVE_WATER_M if surfacing else waypoint.depth, step_s)
        self._phase = Phase.RETURNING if self._returning else Phase.SURFACING if surfacing else Phase.SURVEY
        commands = self._loops.update(estimate, heading_rad, pitch_rad, speed_mps, step_s)
        return ActuatorSample(time_s, *commands, self._phase, self._waypoint_number())

    def _follow(self, time_s: float, estimate: NavEstimate) -> LineFollower:
        """Brings the route up to date: its start, the waypoints reached, a call at the surface, the turn for home."""
        mission, here = self._mission, (estimate.north_m, estimate.east_m)
        if self._follower is None:
            self._follower = LineFollower(mission.guidance, self._route, *here)
            if mission.battery_return:
                self._homeward = Homeward(mission, mission.battery_return, *here)
        while reached := self._follower.advance(estimate):
            if reached.surface:
                self._calls.begin()
        self._calls.update(time_s, estimate.depth_m)
        battery, self._battery = self._battery, None
        if battery and self._homeward and not self._returning and not self._follower.done:
            leg, homeward = self._follower.waypoint, self._homeward
            if homeward.is_due(battery, estimate, leg.speed or mission.cruise_speed):
                # It keeps to the depth at which the current was measured.
                north_m, east_m = homeward.home_m
                home = Waypoint(north=north_m, east=east_m, depth=leg.depth, speed=min(homeward.speed_mps, 10.0))
                guidance = mission.guidance.model_copy(update={"cancel_drift": True})
                self._follower, self._returning = LineFollower(guidance, [home], *here), True
        return self._follower

    def _is_fresh(self, time_s: float, estimate: NavEstimate) -> bool:
        steerable = math.isfinite(estimate.heading_rad + estimate.pitch_rad + estimate.roll_rad + estimate.depth_m)
        return steerable and abs(time_s - estimate.time_s) <= self._failsafe.stale_after

    def _is_certain(self, estimate: NavEstimate) -> bool:
        north_m2, east_m2 = estimate.var_north_m2, estimate.var_east_m2
        major_m2 = (north_m2 + east_m2) / 2 + math.hypot((north_m2 - east_m2) / 2, estimate.cov_north_east_m2)
        limit_m = self._failsafe.max_sigma * (_RESUME_SHARE if self._phase == Phase.FLOATING else 1.0)
        return major_m2 <= limit_m * limit_m and math.isfinite(estimate.north_m + estimate.east_m)

    def _search(self, time_s: float, estimate: NavEstimate, step_s: float) -> ActuatorSample:
        """Without GNSS, ranges may fix a position only once the vehicle moves. So it waits, and then circles."""
        self._waited_s += step_s
        searched_s, speed_mps = self._waited_s - self._failsafe.wait, self._mission.cruise_speed
        if not 0 <= searched_s < self._failsafe.search:
            self._search_rad = estimate.heading_rad
            return self._stop(time_s, Phase.WAITING if searched_s < 0 else Phase.FLOATING)
        self._phase = Phase.WAITING
        heading_rad = self._search_rad + searched_s * speed_mps / _SEARCH_RADIUS_M
        pitch_rad = self._dive.pitch_rad(estimate, _ABOVE_WATER_M, step_s)
        return ActuatorSample(
            time_s, *self._loops.update(estimate, heading_rad, pitch_rad, speed_mps, step_s), self._phase
        )

    def _stop(self, time_s: float, phase: Phase) -> ActuatorSample:
        """With the propeller stopped, the vehicle's spare buoyancy brings it up."""
        self._phase = phase
        self._loops.reset()
        self._dive.reset()
        return ActuatorSample(time_s, 0.0, 0.0, 0.0, phase, self._waypoint_number())

    def _waypoint_number(self) -> int:
        return len(self._route) if self._returning else self._follower.index if self._follower else 0
