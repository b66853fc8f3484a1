"""Decides when the battery holds no more than the way home needs."""

import math
from itertools import pairwise

from isurus_core.mission import Mission
from isurus_core.mission.control import BatteryReturn
from isurus_core.mission.platforms import top_speed_mps
from isurus_core.samples import NavEstimate
from isurus_nav.control.fence import Point
from isurus_nav.control.gauge import Gauge
from isurus_nav.control.platforms import PLATFORMS

_TURNING_S = 60.0
_SAFETY = 1.1
_OVER_CURRENT = 1.5  # against a head current, this multiple of it is the speed that costs least for each metre
_CRAWL_MPS = 0.02


class Homeward:
    def __init__(self, mission: Mission) -> None:
        self._keys = mission.battery_return or BatteryReturn()
        self._cruise_mps = mission.cruise_speed
        self._margin_mps = self._keys.current_margin
        self._top_mps = top_speed_mps(mission)
        self._averaging_s = PLATFORMS[mission.platform].draws_evenly_over_s
        self._level = math.cos(math.radians(mission.undulation.pitch_deg)) if mission.undulation else 1.0
        self._first_s = self._last_s = math.nan
        self._share_per_s = self._cubed_speed = self._north_mps = self._east_mps = 0.0

    def speed_mps(self, estimate: NavEstimate) -> float:
        """To fly home at."""
        current_mps = math.hypot(self._north_mps, self._east_mps)
        if not current_mps and math.isfinite(estimate.current_north_mps + estimate.current_east_mps):
            current_mps = math.hypot(estimate.current_north_mps, estimate.current_east_mps)
        return max(self._cruise_mps, min(_OVER_CURRENT * (current_mps + self._margin_mps), self._top_mps))

    def is_due(self, time_s: float, gauge: Gauge, estimate: NavEstimate, speed_mps: float, way_m: list[Point]) -> bool:
        """Called for each reading of the gauge while the vehicle is driven at `speed_mps`."""
        if math.isnan(gauge.share):
            return False
        gauge.drive(speed_mps)
        self._average(time_s, gauge.metered_per_s, estimate, speed_mps)
        home_mps = self.speed_mps(estimate)
        legs_m = pairwise([(estimate.north_m, estimate.east_m), *way_m])
        duration_s = _SAFETY * sum(self._travel_s(*leg_m, home_mps) for leg_m in legs_m) + _TURNING_S
        # As if all the power went to the propeller, which errs on the safe side.
        if math.isnan(gauge.metered_per_s):
            needed = gauge.needed(duration_s, home_mps)
        else:
            needed = duration_s * self._share_per_s * max(home_mps**3 / self._cubed_speed, 1.0)
        return gauge.share <= needed + self._keys.reserve

    def _average(self, time_s: float, share_per_s: float, estimate: NavEstimate, speed_mps: float) -> None:
        if time_s > self._last_s:
            step_s = time_s - self._last_s
            weight = step_s / (step_s + min(self._last_s - self._first_s, self._averaging_s))
        elif time_s == self._last_s:
            return
        else:
            weight, self._first_s = 1.0, time_s
        self._last_s = time_s
        if math.isfinite(share_per_s):
            self._share_per_s += (weight if self._share_per_s else 1.0) * (share_per_s - self._share_per_s)
        self._cubed_speed += weight * (speed_mps**3 - self._cubed_speed)
        if math.isfinite(estimate.current_north_mps + estimate.current_east_mps):
            self._north_mps += weight * (estimate.current_north_mps - self._north_mps)
            self._east_mps += weight * (estimate.current_east_mps - self._east_mps)

    def _travel_s(self, start_m: Point, end_m: Point, speed_mps: float) -> float:
        north_m, east_m = end_m[0] - start_m[0], end_m[1] - start_m[1]
        bearing_rad = math.atan2(east_m, north_m)
        cos, sin = math.cos(bearing_rad), math.sin(bearing_rad)
        along_mps = self._north_mps * cos + self._east_mps * sin - self._margin_mps
        across_mps = self._east_mps * cos - self._north_mps * sin
        over_ground_mps = along_mps + math.sqrt(max((self._level * speed_mps) ** 2 - across_mps**2, 0.0))
        return math.hypot(north_m, east_m) / max(over_ground_mps, _CRAWL_MPS)
