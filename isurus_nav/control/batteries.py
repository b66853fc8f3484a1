"""All the batteries that report on one topic. Each is judged alone, and the first to run low decides."""

import math

from isurus_core.mission import Mission
from isurus_core.mission.control import BatteryReturn
from isurus_core.samples import NavEstimate
from isurus_core.vehicle import BatterySample
from isurus_nav.control.breach import Breach, Response
from isurus_nav.control.course import Course
from isurus_nav.control.gauge import Gauge, Usage
from isurus_nav.control.homeward import Homeward

BATTERY = "battery_return"

_MOST_BATTERIES = 16
_LAST_SHARE_OF_RESERVE = 0.25  # kept for the lights and the radio
_IN_A_ROW = 3  # readings


class Batteries:
    """`usages` outlive the node, by location."""

    def __init__(self, mission: Mission, usages: dict[str, Usage]) -> None:
        self._mission, self._usages = mission, usages
        self._reserve = (mission.battery_return or BatteryReturn()).reserve
        self._gauges: dict[str, Gauge] = {}
        self._homewards: dict[str, Homeward] = {}
        self._unjudged: set[str] = set()
        self._lows: dict[str, int] = {}

    @property
    def are_heard(self) -> bool:
        return bool(self._gauges)

    def add(self, sample: BatterySample) -> None:
        location = sample.location
        if location not in self._gauges:
            if len(self._gauges) >= _MOST_BATTERIES:
                return
            self._gauges[location] = Gauge(self._usages.get(location) or Usage())
            self._homewards[location] = Homeward(self._mission)
        self._gauges[location].add(sample)
        self._usages[location] = self._gauges[location].usage
        self._unjudged.add(location)

    def rest(self) -> None:
        """Called while the propeller is stopped, since what is drawn then says nothing of the way home."""
        for gauge in self._gauges.values():
            gauge.rest()

    def lowest(self, time_s: float) -> float:
        """The least share that is left; NaN if none is known."""
        return min((gauge.share for gauge in self._gauges.values() if not gauge.fault(time_s)), default=math.nan)

    def fault(self, time_s: float) -> str:
        """Why there is nothing to go on, if that is so."""
        if math.isfinite(self.lowest(time_s)):
            return ""
        return next((gauge.fault(time_s) for gauge in self._gauges.values()), Gauge(Usage()).fault(time_s))

    def objection(self, time_s: float, homing: bool) -> str:
        """Why not to set out, or "". The reserve is there to be spent on the way home."""
        share = self.lowest(time_s)
        if share <= self._reserve * (_LAST_SHARE_OF_RESERVE if homing else 1.0):
            return f"the battery is down to {share:.0%}, and its reserve is {self._reserve:.0%}"
        if math.isnan(share) and any(gauge.reads_zero for gauge in self._gauges.values()):
            return "the battery reads 0%"
        return self.fault(time_s) if self._mission.battery_return else ""

    def judge(self, time_s: float, estimate: NavEstimate, speed_mps: float, course: Course) -> Breach | None:
        """Called under way."""
        found = None
        while self._unjudged:
            location = self._unjudged.pop()
            gauge = self._gauges[location]
            way_m = course.way_home_m((estimate.north_m, estimate.east_m))
            due = self._homewards[location].is_due(time_s, gauge, estimate, speed_mps, way_m)
            self._lows[location] = self._lows.get(location, 0) + 1 if due else 0
            if self._lows[location] < _IN_A_ROW:
                continue
            what = f"the battery{f' {location}' * bool(location)} is down to {gauge.share:.0%}"
            if gauge.share < self._reserve * _LAST_SHARE_OF_RESERVE:
                self._unjudged.clear()
                return Breach("battery", f"{what}, which is too little to get home on")
            found = Breach(BATTERY, f"{what}, which the way home needs", Response.HOME)
        return found

    def home_speed_mps(self, estimate: NavEstimate) -> float:
        return max(each.speed_mps(estimate) for each in self._homewards.values() or [Homeward(self._mission)])
