"""Decides when the battery holds no more than the way home needs."""

import math

from isurus_core.mission import Mission
from isurus_core.mission.control import BatteryReturn
from isurus_core.samples import NavEstimate
from isurus_core.vehicle import BatterySample

_AVERAGING_S = 60.0
_TURNING_S = 60.0
_SAFETY = 1.1
_OVER_CURRENT = 1.5  # against a head current, this multiple of it is the speed that costs least for each metre
_CRAWL_MPS = 0.02


class Homeward:
    def __init__(self, mission: Mission, keys: BatteryReturn, north_m: float, east_m: float) -> None:
        self._keys, self._cruise_mps = keys, mission.cruise_speed
        self.home_m = (keys.home.north, keys.home.east) if keys.home else (north_m, east_m)
        self._top_mps = mission.autopilot.max_rpm * mission.speed_per_rpm
        self._level = math.cos(math.radians(mission.undulation.pitch_deg)) if mission.undulation else 1.0
        self._first_s = self._last_s = math.nan
        self._amperes = self._cubed_speed = self._north_mps = self._east_mps = 0.0

    @property
    def speed_mps(self) -> float:
        """To fly home at."""
        against_mps = math.hypot(self._north_mps, self._east_mps) + self._keys.current_margin
        return max(self._cruise_mps, min(_OVER_CURRENT * against_mps, self._top_mps))

    def is_due(self, battery: BatterySample, estimate: NavEstimate, speed_mps: float) -> bool:
        """Called for each battery sample while the vehicle is driven at `speed_mps`."""
        if not math.isfinite(battery.current_a + battery.charge_ah + battery.capacity_ah):
            return False
        self._average(battery, estimate, speed_mps)
        # As if all the power went to the propeller, which errs on the safe side.
        amperes = self._amperes * max(self.speed_mps**3 / self._cubed_speed, 1.0)
        needed_ah = amperes * (_SAFETY * self._travel_s(estimate) + _TURNING_S) / 3600
        return battery.charge_ah <= needed_ah + self._keys.reserve * battery.capacity_ah

    def _average(self, battery: BatterySample, estimate: NavEstimate, speed_mps: float) -> None:
        if battery.time_s > self._last_s:
            step_s = battery.time_s - self._last_s
            weight = step_s / (step_s + min(self._last_s - self._first_s, _AVERAGING_S))
        elif battery.time_s == self._last_s:
            return
        else:
            weight, self._first_s = 1.0, battery.time_s
        self._last_s = battery.time_s
        self._amperes += weight * (abs(battery.current_a) - self._amperes)
        self._cubed_speed += weight * (speed_mps**3 - self._cubed_speed)
        if math.isfinite(estimate.current_north_mps + estimate.current_east_mps):
            self._north_mps += weight * (estimate.current_north_mps - self._north_mps)
            self._east_mps += weight * (estimate.current_east_mps - self._east_mps)

    def _travel_s(self, estimate: NavEstimate) -> float:
        north_m, east_m = self.home_m[0] - estimate.north_m, self.home_m[1] - estimate.east_m
        bearing_rad = math.atan2(east_m, north_m)
        cos, sin = math.cos(bearing_rad), math.sin(bearing_rad)
        along_mps = self._north_mps * cos + self._east_mps * sin - self._keys.current_margin
        across_mps = self._east_mps * cos - self._north_mps * sin
        over_ground_mps = along_mps + math.sqrt(max((self._level * self.speed_mps) ** 2 - across_mps**2, 0.0))
        return math.hypot(north_m, east_m) / max(over_ground_mps, _CRAWL_MPS)
