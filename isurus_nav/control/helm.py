"""The outer loops: from a leg to what flies it. Each platform has its own helm; the torpedo's is here."""

import math
from abc import ABC, abstractmethod

from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.dive import DiveControl
from isurus_nav.control.fence import Point
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.loops import Loops
from isurus_nav.control.obedience import Steering

Efforts = tuple[float, ...]  # in the order of the platform's command

BENCH_S = 4.0
ABOVE_WATER_M = -0.3  # steered for while surfacing, which holds the nose up
_APPROACH_SLOPE, _AFLOAT_WITHIN_M = 0.2, 15.0
_SEARCH_RADIUS_M = 20.0
_BENCH_SHARE_OF_CRUISE = 0.3


def bench_swing(since_s: float) -> float:
    """To either side, once in each half of a bench test."""
    return math.sin(2 * math.tau * since_s / BENCH_S)


def approach_m(estimate: NavEstimate, home_m: Point | None) -> float:
    """How deep the vehicle may be. It comes home at the surface, where it can be seen."""
    if not home_m:
        return math.inf
    to_go_m = math.dist(home_m, (estimate.north_m, estimate.east_m))
    return max(_APPROACH_SLOPE * (to_go_m - _AFLOAT_WITHIN_M), ABOVE_WATER_M)


class Helm(ABC):
    resting: Efforts  # with which the vehicle floats up
    on_bench: str  # what a bench test does
    searching = "waiting"  # what it does for a first position
    takes_fixes_at_both_ends = False

    @abstractmethod
    def __init__(self, mission: Mission) -> None: ...

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def steering(
        self,
        estimate: NavEstimate,
        leg: LineFollower,
        floor_m: float,
        surfacing: bool,
        home_m: Point | None,
        step_s: float,
    ) -> Steering:
        """`home_m` is given on the way there."""

    @abstractmethod
    def efforts(self, estimate: NavEstimate, asked: Steering, trial_rad: float | None, step_s: float) -> Efforts:
        """For what `steering` has just asked. While the depth cell is on trial, it climbs at least at `trial_rad`."""

    @abstractmethod
    def bench(self, since_s: float) -> Efforts:
        """A trial of the actuators, out of the water."""

    def search(self, estimate: NavEstimate, step_s: float) -> Efforts:
        return self.resting

    def completed(self, estimate: NavEstimate) -> NavEstimate:
        """With stand-ins for what this platform can do without."""
        return estimate


class TorpedoHelm(Helm):
    resting = 0.0, 0.0, 0.0
    searching = "circling"

    def __init__(self, mission: Mission) -> None:
        self._cruise_mps = mission.cruise_speed
        self._dive, self._loops = DiveControl(mission), Loops(mission)
        self._circling_rad: float | None = None
        self._pitch_rad = 0.0
        self._fin_rad = math.radians(mission.autopilot.max_fin_deg)
        cruise_rpm = mission.cruise_speed / mission.speed_per_rpm
        self._bench_rpm = min(_BENCH_SHARE_OF_CRUISE * cruise_rpm, mission.autopilot.max_rpm)
        self.on_bench = f"the propeller turns at {self._bench_rpm:.0f} rpm, and the fins swing"

    def reset(self) -> None:
        self._dive.reset()
        self._loops.reset()
        self._circling_rad = None

    def steering(
        self,
        estimate: NavEstimate,
        leg: LineFollower,
        floor_m: float,
        surfacing: bool,
        home_m: Point | None,
        step_s: float,
    ) -> Steering:
        floor_m = min(floor_m, approach_m(estimate, home_m))
        waypoint = leg.waypoint
        speed_mps = waypoint.speed or self._cruise_mps
        depth_m = ABOVE_WATER_M if surfacing else waypoint.depth
        self._pitch_rad = self._dive.pitch_rad(estimate, depth_m, floor_m, step_s)
        heading_rad = leg.heading_rad(estimate, speed_mps, step_s)
        return Steering(leg, heading_rad, self._dive.target_m, speed_mps, -math.sin(estimate.pitch_rad))

    def efforts(self, estimate: NavEstimate, asked: Steering, trial_rad: float | None, step_s: float) -> Efforts:
        pitch_rad = self._pitch_rad if trial_rad is None else max(trial_rad, self._pitch_rad)
        return self._loops.update(estimate, asked.heading_rad, pitch_rad, asked.speed_mps, step_s)

    def bench(self, since_s: float) -> Efforts:
        """The rudder swings to starboard and to port, and then the dive fins down and up."""
        fin_rad = self._fin_rad * bench_swing(since_s)
        return (fin_rad, 0.0, self._bench_rpm) if since_s < BENCH_S / 2 else (0.0, fin_rad, self._bench_rpm)

    def search(self, estimate: NavEstimate, step_s: float) -> Efforts:
        """A circle at the surface."""
        before_rad = estimate.heading_rad if self._circling_rad is None else self._circling_rad
        self._circling_rad = before_rad + step_s * self._cruise_mps / _SEARCH_RADIUS_M
        pitch_rad = self._dive.pitch_rad(estimate, ABOVE_WATER_M, math.inf, step_s)
        return self._loops.update(estimate, self._circling_rad, pitch_rad, self._cruise_mps, step_s)
