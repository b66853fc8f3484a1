"""Everything that watches the vehicle, and says when a failsafe must act or an order must be refused."""

import math
from collections.abc import Iterator
from typing import get_args

from isurus_core.mission import Mission
from isurus_core.payload import AltitudeSample
from isurus_core.samples import GnssSample, NavEstimate, RangeSample
from isurus_core.vehicle import BatterySample, HandledSample, LeakSample
from isurus_nav.control.batteries import Batteries
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.course import Course
from isurus_nav.control.depth_trial import DepthTrial
from isurus_nav.control.limits import Limits
from isurus_nav.control.obedience import Obedience, Steering
from isurus_nav.control.platforms import PLATFORMS
from isurus_nav.control.seabed import SeabedWatch
from isurus_nav.control.state import State
from isurus_nav.control.water import WaterSign, WaterWatch

PilotInput = WaterSign | GnssSample | BatterySample | LeakSample | HandledSample

_WATER_SIGNS = frozenset(get_args(WaterSign))
_PERIOD_S = 0.5 - 1e-6
_FIX_HOLDS_S = 3.0
_HANDLED_HOLDS_S = 0.3
_LEAK_HOLDS_S = 10.0  # the water in a hull sloshes off its sensor and back
_TURNING_AWAY_S = 25.0
_RISE_M, _DEEP_M = 0.3, 2.0


class Guard:
    def __init__(self, mission: Mission, state: State) -> None:
        self._mission, self._state = mission, state
        self._platform = PLATFORMS[mission.platform]
        self._waived = mission.failsafe.waive
        self.limits, self.water = Limits(mission), WaterWatch(mission)
        self.seabed, self.batteries = SeabedWatch(mission), Batteries(mission, state.usages)
        self.fixed_s = self._leaked_s = self._handled_s = self._judged_s = self._shoal_s = -math.inf
        self._altitude: AltitudeSample | None = None
        self._monitors: tuple[Obedience, DepthTrial] | None = None  # while it is driven
        self._risen: tuple[float, float] | None = None  # the time and the depth, while it floats up
        self._ended_s = math.inf  # when the mission ended

    def add(self, time_s: float, sample: PilotInput) -> None:
        """`time_s` is when it was heard, since an instrument's own clock may be wrong."""
        if type(sample) in _WATER_SIGNS:
            self.water.add(time_s, sample)  # type: ignore[arg-type]
        if isinstance(sample, AltitudeSample):
            self._altitude = AltitudeSample(time_s, sample.altitude_m)
        elif isinstance(sample, RangeSample) and self._monitors:
            self._monitors[0].standstill.add(sample)
        elif isinstance(sample, BatterySample):
            self.batteries.add(sample._replace(time_s=time_s))
        elif isinstance(sample, GnssSample) and math.isfinite(sample.latitude_deg):
            self.fixed_s = time_s
        elif isinstance(sample, LeakSample) and sample.leaking:
            self._leaked_s = time_s
        elif isinstance(sample, HandledSample):
            self._handled_s = time_s

    def is_handled(self, time_s: float) -> bool:
        return time_s - self._handled_s < _HANDLED_HOLDS_S

    def is_leaking(self, time_s: float) -> bool:
        return time_s - self._leaked_s < _LEAK_HOLDS_S

    def objections(self, time_s: float, homing: bool, simulated: bool) -> Iterator[tuple[str, str]]:
        """The pre-dive checks that fail, each by its name and with the reason."""
        if self.is_leaking(time_s):
            yield "leak", "the hull leaks"
        if reason := self.water.lifted(time_s) if simulated else self.water.objection(time_s):
            yield "water", reason
        if reason := self.batteries.objection(time_s, homing):
            yield "battery", reason

    def at_any_time(self, time_s: float, estimate: NavEstimate | None) -> Breach | None:
        """What ends a mission, whether or not the propeller turns."""
        if estimate and (deep := self.limits.depth(time_s, estimate)):
            return deep
        if "water" not in self._waived and (sign := self.water.lifted(time_s)):
            return Breach("water", f"the vehicle left the water: {sign}")
        if self.is_leaking(time_s) and "leak" not in self._waived:
            return Breach("leak", "the hull leaks", Response.CLIMB)
        return None

    def floor_m(self, time_s: float, estimate: NavEstimate, speed_mps: float) -> float:
        if self._altitude:
            self.seabed.add(self._altitude, estimate, speed_mps)
            self._altitude = None
        return self.seabed.floor_m(time_s)

    @property
    def trial_pitch_rad(self) -> float | None:
        return self._monitors[1].pitch_rad if self._monitors else None

    def under_way(self, time_s: float, estimate: NavEstimate, asked: Steering, course: Course) -> list[Breach]:
        step_s = time_s - self._judged_s
        if step_s < _PERIOD_S:
            return []
        self._judged_s = time_s
        self._risen, self._ended_s = None, math.inf
        found = [self._aground(time_s, estimate, course), *self._disobedience(time_s, estimate, asked, step_s)]
        if "battery" not in self._waived:
            found.append(self.batteries.judge(time_s, estimate, asked.speed_mps, course))
        if not self._state.breach:  # else it is on its way home already
            found.append(self.limits.place(time_s, estimate))
            found.append(self.limits.duration(self._state.elapsed_s or 0.0, self._state.allowed_s))
        return [breach for breach in found if breach]

    def rest(self) -> None:
        """Called while the propeller is stopped."""
        self._monitors = None
        self.seabed.forget()
        self.batteries.rest()

    def stuck_below(self, time_s: float, depth_m: float) -> Breach | None:
        """Called after the mission's end, when a buoyant vehicle must come up."""
        if not (self._risen and _DEEP_M < self._risen[1] - _RISE_M < depth_m):
            self._risen = time_s, depth_m
        self._ended_s = min(self._ended_s, time_s)
        if depth_m > _DEEP_M and self.fixed_s > max(self._ended_s + _FIX_HOLDS_S, time_s - 1):
            return Breach("depth_cell", f"the depth read {depth_m:.1f} m while the GNSS had a fix")
        if time_s - self._risen[0] < self._platform.rises_within_s:
            return None
        return Breach("depth_cell", f"the depth stays at {depth_m:.0f} m: its cell is stuck, or the vehicle is")

    def _disobedience(
        self, time_s: float, estimate: NavEstimate, asked: Steering, step_s: float
    ) -> list[Breach | None]:
        if self._monitors is None or self.is_handled(time_s):
            self._monitors = (
                self._platform.obedience(self._mission, estimate, self.limits.response),
                DepthTrial(self._mission, estimate),
            )
            return []
        obedience, trial = self._monitors
        has_fix = time_s - self.fixed_s < _FIX_HOLDS_S
        pace_mps = obedience.steady_pace_mps or asked.speed_mps
        tried = obedience.tries_the_cell and trial.judge(
            estimate, asked.depth_m, pace_mps, asked.slope, step_s, has_fix
        )
        return [tried or None, obedience.judge(estimate, asked, step_s, has_fix)]

    def _aground(self, time_s: float, estimate: NavEstimate, course: Course) -> Breach | None:
        """It turns away from a shoal if home lies astern, and else stops."""
        breach = self.seabed.danger(time_s)
        if not breach or breach.name != "seabed":
            return breach
        if time_s - self._shoal_s < _TURNING_AWAY_S:
            return None
        self._shoal_s = time_s
        north_m, east_m = course.way_home_m((estimate.north_m, estimate.east_m))[0]
        bearing_rad = math.atan2(east_m - estimate.east_m, north_m - estimate.north_m)
        astern = math.cos(bearing_rad - estimate.heading_rad) < 0
        return breach if astern and not self._state.breach else breach._replace(response=Response.STOP)
