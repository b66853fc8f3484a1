"""The inner loops: heading, pitch and speed."""

import math

from isurus_core.frames import wrap
from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.pid import Pid

_SPEED_TRIM_MPS = 0.5


class HeadingLoop(Pid):
    """The seam is dealt with here: the controller sees a continuous heading, and a reference within half a turn."""

    _unwrapped_rad = 0.0

    def update(self, reference: float, measured: float, step_s: float) -> float:
        self._unwrapped_rad += wrap(measured - self._unwrapped_rad)
        return super().update(self._unwrapped_rad + wrap(reference - self._unwrapped_rad), self._unwrapped_rad, step_s)


class Loops:
    def __init__(self, mission: Mission) -> None:
        tuning = mission.autopilot
        self._heading = HeadingLoop(tuning.heading, math.radians(tuning.max_fin_deg))
        self._pitch = Pid(tuning.pitch, math.radians(tuning.max_fin_deg))
        self._speed = Pid(tuning.speed, _SPEED_TRIM_MPS)
        self._speed_per_rpm, self._max_rpm = mission.speed_per_rpm, tuning.max_rpm

    def reset(self) -> None:
        for loop in (self._heading, self._pitch, self._speed):
            loop.reset()

    def update(
        self, estimate: NavEstimate, heading_rad: float, pitch_rad: float, speed_mps: float, step_s: float
    ) -> tuple[float, float, float]:
        """Rudder, dive fin and rpm."""
        rudder_rad = self._heading.update(heading_rad, estimate.heading_rad, step_s)
        dive_rad = -self._pitch.update(pitch_rad, estimate.pitch_rad, step_s)
        measured_mps = estimate.water_speed_mps if math.isfinite(estimate.water_speed_mps) else speed_mps
        rpm = (speed_mps + self._speed.update(speed_mps, measured_mps, step_s)) / self._speed_per_rpm
        return rudder_rad, dive_rad, min(max(rpm, 0.0), self._max_rpm)
