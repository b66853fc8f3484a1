"""What a navigator needs around it on a vehicle: a watch on its inputs, and a way back after a restart."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from isurus_core.chart import Chart
from isurus_core.frames import ellipse, radius_95
from isurus_core.geodesy import TangentPlane
from isurus_core.ingest.live_screen import Screen
from isurus_core.messages import topics
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission
from isurus_core.mission.schema import Mounts, Start
from isurus_core.samples import (
    BeaconSample,
    DepthSample,
    FixSample,
    GnssSample,
    NavEstimate,
    NavInput,
    PropellerSample,
    RangeSample,
    RangeVerdict,
    UsblSample,
    VelocitySample,
)
from isurus_core.streams import BY_TOPIC, NAV_INPUTS, USUAL_NAV_INPUTS
from isurus_core.streams.ranges import flight_s
from isurus_nav.charted import chart_health
from isurus_nav.input_watch import SILENT_AFTER_S, InputWatch, Wiring
from isurus_nav.models import fixes, inputs
from isurus_nav.navigator import make_navigator
from isurus_nav.senses import Senses

RANGES_OLD_AFTER_S = 30.0

_REPLAYED_S = 20.0  # a mount that becomes known so soon after the first sample is applied to all of them
_COASTING_S = 5.0  # about how long a vehicle keeps its way once the autopilot has lost its estimate
_DRIFT_MPS = 0.5
_LIMITS: dict[type, float] = {
    VelocitySample: inputs.MAX_SPEED_MPS,
    PropellerSample: inputs.MAX_RPM,
    DepthSample: inputs.MAX_DEPTH_M,
}


class Supervisor:
    """`resumed` is an earlier process's last estimate and its age: the filter then starts there, and odom goes on."""

    def __init__(
        self, mission: Mission, resumed: tuple[NavEstimate, float] | None = None, chart: Chart | None = None
    ) -> None:
        self._mission, self._chart = mission, chart
        self.topics = (*NAV_INPUTS, topics.ALTITUDE) if chart else NAV_INPUTS
        self._odom_to_join: tuple[float, float] | None = None
        self._odom_offset_m = (0.0, 0.0)
        if resumed is not None:
            mission = mission.model_copy(update={"start": self._resume(*resumed)})
        self._start = mission.start
        self._navigator = make_navigator(mission, chart)
        self._senses = Senses(mission)
        self._early: list[NavInput] | None = []
        self._inputs = {topic: InputWatch(BY_TOPIC[topic]) for topic in self.topics}
        self._screens = {topic: Screen(BY_TOPIC[topic], mission) for topic in self.topics}
        self._beacons = {beacon.id for beacon in mission.beacons}
        self._moving = {beacon.id for beacon in mission.beacons if beacon.moving}
        self._untracked = set(self._moving)
        self._heard_s: dict[str, float] = {}
        self._good_range_s = -math.inf
        self._verdicts: Counter[str] = Counter()
        self._began_s: float | None = None
        self.latest: NavEstimate | None = None

    def add(self, topic: Topic, sample: NavInput | None, now_s: float, fault: str = "") -> NavInput | None:
        """Returns the sample as it was used, on the node's clock. `fault` says why it is of no use, if known."""
        if (watched := self._inputs.get(topic)) is not None:
            if sample is not None:
                flown_s = flight_s(sample.kind, sample.value) if type(sample) is RangeSample else 0.0
                if (time_s := watched.time_s(sample.time_s, now_s, flown_s)) != sample.time_s:
                    sample = sample._replace(time_s=time_s)
                fault = fault or self._fault_of(sample)
            watched.count(now_s, fault)
            if fault and not (watched.kind.usual or (watched.kind.keeps_blanks and fault != "held")):
                return None  # only what gets a verdict goes on without a value
        if sample is not None:
            sample = sample if fault else self._senses.heard(sample, now_s)
            self._navigator.add(sample)
            if self._early is not None:
                self._early.append(sample)
                if sample.time_s > self._early[0].time_s + _REPLAYED_S or len(self._early) > 100_000:
                    self._early = None
        return sample

    def add_simulated(self, topic: Topic, sample: NavInput, now_s: float) -> None:
        """For a sample that no `LiveInput` has screened, since it never had to be read."""
        screened, fault = self._screens[topic].judge(sample, now_s)
        self.add(topic, screened, now_s, fault)

    def remount(self, mounts: Mounts) -> None:
        """Goes on with other lever arms. The adapters have turned the samples, but for a USBL's and a beam's."""
        before = self._mission.mounts
        self._senses.surface.remount(mounts.depth)
        aimed_alike = mounts.usbl == before.usbl and (mounts.echosounder == before.echosounder or not self._chart)
        if aimed_alike and all(each.lever_body_m == getattr(before, name).lever_body_m for name, each in mounts):
            return
        self._mission = self._mission.model_copy(update={"mounts": mounts})
        if self._early is None and self.latest is not None:
            self._start = self._resume(self.latest, 0.0)
        self._navigator = make_navigator(self._mission.model_copy(update={"start": self._start}), self._chart)
        for sample in self._early or ():
            self._navigator.add(sample)
        if self._early and self.latest is not None:
            self._navigator.estimate(self.latest.time_s)
            self._navigator.take_verdicts()  # they have been given
            self._join_odom()

    def estimate(self, time_s: float) -> NavEstimate:
        estimate = self._navigator.estimate(time_s)
        if self._odom_to_join is not None and math.isfinite(estimate.odom_north_m + estimate.odom_east_m):
            north_m, east_m = self._odom_to_join
            self._odom_offset_m = north_m - estimate.odom_north_m, east_m - estimate.odom_east_m
            self._odom_to_join = None
        if any(self._odom_offset_m):
            north_m, east_m = self._odom_offset_m
            estimate = estimate._replace(
                odom_north_m=estimate.odom_north_m + north_m, odom_east_m=estimate.odom_east_m + east_m
            )
        self.latest = estimate
        return estimate

    def without_stale(self, estimate: NavEstimate, now_s: float) -> NavEstimate:
        return self._senses.without_stale(estimate, now_s)

    @property
    def plane(self) -> TangentPlane | None:
        return self._navigator.plane

    def take_verdicts(self) -> list[RangeVerdict]:
        verdicts = self._navigator.take_verdicts()
        for verdict in verdicts:
            self._verdicts["accepted" if verdict.accepted else f"rejected ({verdict.reason})"] += 1
            if verdict.beacon in self._beacons:
                self._heard_s[verdict.beacon] = verdict.time_s
            if verdict.accepted:
                self._good_range_s = max(self._good_range_s, verdict.time_s)
        return verdicts

    def reset(self) -> None:
        """Forgets the position, which is then found again from ranges, GNSS or the user."""
        self._join_odom()
        self._navigator.reset()
        self._early = None

    def health(self, now_s: float, wiring: Mapping[Topic, Wiring]) -> list[Health]:
        if self._began_s is None:
            self._began_s = now_s
        up_s = now_s - self._began_s
        shown = [topic for topic in self.topics if topic in USUAL_NAV_INPUTS or self._is_in_use(topic, wiring)]
        sensors = [self._input_health(topic, wiring[topic], now_s, up_s) for topic in shown]
        charted = [chart_health(self._chart, self._navigator, now_s)] if self._chart else []
        return [*sensors, self._range_health(now_s, up_s), *charted, self._position_health(up_s)]

    def _is_in_use(self, topic: Topic, wiring: Mapping[Topic, Wiring]) -> bool:
        wired = wiring.get(topic)
        return wired is not None and bool(wired.named or wired.fault or self._inputs[topic].heard or self._needs(topic))

    def _needs(self, topic: Topic) -> bool:
        """Whether the mission cannot be flown without this sensor, unless a second source of speed stands in."""
        if topic in (topics.PROPELLER, topics.DVL):
            return self._mission.platform == "torpedo"
        if topic is topics.LBL:
            return bool(self._beacons) and not (self._inputs[topics.USBL].heard or self._inputs[topics.FIX].heard)
        if topic is topics.BEACON_STATE:
            return bool(self._untracked)
        return topic in (topics.IMU, topics.PRESSURE, topics.ALTITUDE)

    def _join_odom(self) -> None:
        if self.latest is not None and math.isfinite(self.latest.odom_north_m + self.latest.odom_east_m):
            self._odom_to_join = self.latest.odom_north_m, self.latest.odom_east_m

    def _fault_of(self, sample: NavInput) -> str:
        """Why the filter will not use a sample, as far as that is known before it is weighed."""
        if isinstance(sample, RangeSample):
            if sample.beacon_ned_m is not None:
                self._untracked.discard(sample.beacon)
            unplaced = self._unplaced(sample.beacon) if sample.beacon_ned_m is None else ""
            return unplaced if math.isfinite(sample.value) else "no_value"
        if isinstance(sample, UsblSample):
            return self._unplaced(sample.beacon)
        if isinstance(sample, BeaconSample):
            self._untracked.discard(sample.beacon)
            return "" if sample.beacon in self._moving else self._unplaced(sample.beacon) or "not_moving"
        if isinstance(sample, FixSample):
            return ""
        if isinstance(sample, GnssSample):
            deep = self.latest is not None and self.latest.depth_m > fixes.MAX_FIX_DEPTH_M
            return "no_fix" if not fixes.is_fix(sample) else "too_deep" if deep else ""
        size = sum(map(abs, sample[1:]))
        return "" if size < _LIMITS.get(type(sample), math.inf) else "no_value" if size != size else "impossible_value"

    def _unplaced(self, beacon: str) -> str:
        return "unknown_beacon" if beacon not in self._beacons else "no_track" * (beacon in self._untracked)

    def _resume(self, last: NavEstimate, age_s: float) -> Start | None:
        north_m, east_m = (
            np.nan_to_num([last.velocity_north_mps, last.velocity_east_mps]) * min(age_s, _COASTING_S)
        ).tolist()
        if math.isfinite(last.odom_north_m + last.odom_east_m):
            self._odom_to_join = last.odom_north_m + north_m, last.odom_east_m + east_m
        sigma_m = math.sqrt(last.var_north_m2 + last.var_east_m2) + 1.0 + _DRIFT_MPS * age_s
        if not math.isfinite(last.north_m + last.east_m) or not sigma_m < 1e5:
            return None
        return Start(north=last.north_m + north_m, east=last.east_m + east_m, sigma=sigma_m)

    def _input_health(self, topic: Topic, wiring: Wiring, now_s: float, up_s: float) -> Health:
        other_speed = {topics.PROPELLER: topics.DVL, topics.DVL: topics.PROPELLER}.get(topic)
        has_other = other_speed is not None and now_s - self._inputs[other_speed].valid_s <= SILENT_AFTER_S
        needed = self._needs(topic) and not has_other
        bad = Level.ERROR if needed and topic in (topics.IMU, topics.PROPELLER, topics.DVL) else Level.WARN
        if topic is topics.LBL and needed and self._moving and not wiring.hint:
            wiring = wiring._replace(hint=f"a USBL's replies on {topics.USBL.name} would do as well")
        # A topic that the mission names is expected, even if the filter can do without it.
        missing = None if not (needed or wiring.named) else bad if up_s >= SILENT_AFTER_S else Level.OK
        return self._inputs[topic].health(topic.name, wiring, now_s, missing, bad)

    def _range_health(self, now_s: float, up_s: float) -> Health:
        since_s = now_s - self._good_range_s
        heard = sorted(beacon for beacon, time_s in self._heard_s.items() if now_s - time_s <= RANGES_OLD_AFTER_S)
        values = {"beacons_heard": ", ".join(heard), "since_good_range_s": round(since_s, 1), **self._verdicts}
        if self._beacons and min(since_s, up_s) > RANGES_OLD_AFTER_S:
            return Health("ranges", Level.WARN, f"no good range for {min(since_s, up_s):.0f} s", values)
        return Health("ranges", Level.OK, f"{len(heard)} of {len(self._beacons)} beacons heard", values)

    def _position_health(self, up_s: float) -> Health:
        e = self.latest
        if e is None or not math.isfinite(e.north_m + e.east_m):
            level = Level.WARN if up_s >= SILENT_AFTER_S else Level.OK
            return Health("position", level, "not known yet", {"uncertainty_95_m": math.nan})
        covariance = np.array([[e.var_north_m2, e.cov_north_east_m2], [e.cov_north_east_m2, e.var_east_m2]])
        sigma_m = float(ellipse(covariance)[0])
        radius_m = float(radius_95(covariance))
        level = Level.OK
        message = f"within {radius_m:.1f} m (95 %)"
        if doubts := self._navigator.doubts():
            level = Level.WARN
            message = f"{message}, but {'; '.join(doubts)}"
        if sigma_m > self._mission.failsafe.max_sigma:
            level = Level.ERROR
            message = f"{message}, which is too uncertain to steer on"
        return Health("position", level, message, {"uncertainty_95_m": round(radius_m, 2)})
