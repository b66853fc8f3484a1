"""The last minute of the dead-reckoning instruments, in time order however it arrived."""

import math
from bisect import bisect_left, bisect_right
from typing import Any

from isurus_core.mission import Mission
from isurus_core.samples import AttitudeSample, DepthSample, NavInput, PropellerSample, ThrustSample, VelocitySample
from isurus_nav.lock import has_lock
from isurus_nav.models.inputs import MAX_DEPTH_M, MAX_RPM, MAX_THRUST, NEVER_S, SURFACE_M

MAX_LATE_S = 30.0  # an older sample is of no use
KEEP_S = 60.0  # a late reply needs the motion since its ping
MAX_SAMPLES = 30_000
_SILENT_S = 12.0  # a glider's compass may be this slow, and still be reporting


class _Level(AttitudeSample):
    """Stands in for an attitude, and gives way to a measured one."""


class Series:
    def __init__(self) -> None:
        self.times_s: list[float] = []
        self.samples: list[Any] = []

    def insert(self, sample: Any) -> bool:
        """False if there is a sample of that instant already."""
        times_s = self.times_s
        if not times_s or sample.time_s > times_s[-1]:
            times_s.append(sample.time_s)
            self.samples.append(sample)
            return True
        index = bisect_left(times_s, sample.time_s)
        if times_s[index] == sample.time_s:
            return False
        times_s.insert(index, sample.time_s)
        self.samples.insert(index, sample)
        return True

    def held(self, time_s: float) -> Any:
        index = bisect_right(self.times_s, time_s)
        return self.samples[index - 1] if index else None

    def forget(self, before_s: float) -> None:
        """Keeps the one sample that still holds at `before_s`."""
        count = max(bisect_right(self.times_s, before_s) - 1, 0)
        del self.times_s[:count], self.samples[:count]
        del self.times_s[MAX_SAMPLES:], self.samples[MAX_SAMPLES:]  # a clock that runs ahead must not fill the memory


class InputHistory:
    def __init__(self, mission: Mission) -> None:
        self._declination_rad = mission.declination_rad
        self.attitude, self._propeller, self._velocity, self._depth = Series(), Series(), Series(), Series()
        self._thrust = Series()
        self._is_glider = mission.platform == "glider"
        self._awaited_since_s = math.inf  # the last attitude that was measured, or else the first depth

    def add(self, sample: NavInput) -> bool:
        """False if the sample is a repeat, or holds no usable value."""
        if type(sample) is AttitudeSample:
            if not math.isfinite(sum(sample)):
                return False
            if type(held := self.attitude.held(sample.time_s)) is _Level and held.time_s == sample.time_s:
                self.attitude.samples[self.attitude.times_s.index(sample.time_s)] = sample
            elif not self.attitude.insert(sample):
                return False
            self._awaited_since_s = sample.time_s
            return True
        if type(sample) is PropellerSample:
            return abs(sample.rpm) < MAX_RPM and self._propeller.insert(sample)
        if type(sample) is DepthSample:
            is_new = abs(sample.depth_m) < MAX_DEPTH_M and self._depth.insert(sample)
            if is_new and self._is_glider and sample.depth_m < SURFACE_M:
                self._lie_level(sample.time_s)
            return is_new
        if type(sample) is VelocitySample:
            propeller = self._propeller.held(sample.time_s)
            return has_lock(*sample[1:], propeller.rpm if propeller else 0.0) and self._velocity.insert(sample)
        if type(sample) is ThrustSample:
            return abs(sample.forward) + abs(sample.starboard) < MAX_THRUST and self._thrust.insert(sample)
        return False

    def _lie_level(self, time_s: float) -> None:
        """A glider gives no attitude afloat. It has no way on then, so that its heading moves it nowhere."""
        self._awaited_since_s = min(self._awaited_since_s, time_s)
        if time_s > self._awaited_since_s + _SILENT_S:
            last = self.attitude.held(time_s)
            self.attitude.insert(_Level(time_s, last.heading_rad if last else 0.0, 0.0, 0.0))

    def latest(self) -> list[NavInput]:
        """Of each instrument."""
        every = self.attitude, self._propeller, self._velocity, self._depth, self._thrust
        return [series.samples[-1] for series in every if series.samples]

    def attitudes(self, after_s: float, until_s: float) -> list[AttitudeSample]:
        times_s = self.attitude.times_s
        return self.attitude.samples[bisect_right(times_s, after_s) : bisect_right(times_s, until_s)]

    def row(self, attitude: AttitudeSample) -> tuple[float, ...]:
        """The input row at an attitude sample, from what was measured until then."""
        time_s, heading_rad, pitch_rad, roll_rad = attitude
        rpm_time_s, rpm = self._propeller.held(time_s) or (time_s - NEVER_S, 0.0)
        lock_time_s, *body_mps = self._velocity.held(time_s) or (time_s - NEVER_S, 0.0, 0.0, 0.0)
        depth, thrust = self._depth.held(time_s), self._thrust.held(time_s)
        return (
            *(time_s, heading_rad + self._declination_rad, pitch_rad, roll_rad, rpm, time_s - rpm_time_s),
            *(*body_mps, time_s - lock_time_s, depth.depth_m if depth else math.nan, 0.0),
            *(thrust[1:] if thrust else (0.0, 0.0)),
            0.0,
        )

    def forget(self, now_s: float) -> None:
        for series in (self.attitude, self._propeller, self._velocity, self._depth, self._thrust):
            series.forget(now_s - KEEP_S)
