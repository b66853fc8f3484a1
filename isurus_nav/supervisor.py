"""What a navigator needs around it on a vehicle: a watch on its inputs, and a way back after a restart."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from isurus_core.frames import ELLIPSE_95, ellipse
from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission
from isurus_core.mission.schema import Start
from isurus_core.samples import (
    DepthSample,
    GnssSample,
    NavEstimate,
    NavInput,
    PropellerSample,
    RangeKind,
    RangeSample,
    RangeVerdict,
    VelocitySample,
)
from isurus_nav.models import fixes, inputs
from isurus_nav.navigator import make_navigator

SILENT_AFTER_S = 3.0
RANGES_OLD_AFTER_S = 30.0
# A stamp further than this from the node's own time is not on the same clock.
STAMP_BEHIND_S, STAMP_AHEAD_S = 60.0, 1.0

_COASTING_S = 5.0  # about how long a vehicle keeps its way once the autopilot has lost its estimate
_DRIFT_MPS = 0.5
_LIMITS: dict[type, float] = {
    VelocitySample: inputs.MAX_SPEED_MPS,
    PropellerSample: inputs.MAX_RPM,
    DepthSample: inputs.MAX_DEPTH_M,
}


@dataclass
class _Input:
    arrivals_s: deque[float] = field(default_factory=lambda: deque(maxlen=20))
    valid_s: float = -math.inf
    messages: int = 0
    invalid: int = 0
    restamped: int = 0
    restamped_s: float = -math.inf


class Supervisor:
    """`resumed` is an earlier process's last estimate and its age: the filter then starts there, and odom goes on."""

    def __init__(self, mission: Mission, resumed: tuple[NavEstimate, float] | None = None) -> None:
        self._mission = mission
        self._odom_to_join: tuple[float, float] | None = None
        self._odom_offset_m = (0.0, 0.0)
        if resumed is not None:
            mission = mission.model_copy(update={"start": self._resume(*resumed)})
        self._navigator = make_navigator(mission)
        self._inputs = {topic: _Input() for topic in topics.NAV_SENSORS}
        self._beacons = {beacon.id for beacon in mission.beacons}
        self._heard_s: dict[str, float] = {}
        self._good_range_s = -math.inf
        self._verdicts: Counter[str] = Counter()
        self._began_s: float | None = None
        self.latest: NavEstimate | None = None

    def add(self, topic: Topic, sample: NavInput, now_s: float) -> NavInput:
        """Returns the sample as it was used: one stamped on another clock takes the time of its arrival."""
        watched = self._inputs.get(topic)
        if watched is not None:
            if not -STAMP_BEHIND_S <= sample.time_s - now_s <= STAMP_AHEAD_S:
                sample = sample._replace(time_s=now_s - _travel_time_s(sample))
                watched.restamped += 1
                watched.restamped_s = now_s
            watched.messages += 1
            watched.arrivals_s.append(now_s)
            if _is_valid(sample):
                watched.valid_s = now_s
            else:
                watched.invalid += 1
        self._navigator.add(sample)
        return sample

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
        """The filter holds the last attitude and depth that it heard, and nothing should steer on those."""
        if now_s - self._inputs[topics.IMU].valid_s > SILENT_AFTER_S:
            estimate = estimate._replace(heading_rad=math.nan, pitch_rad=math.nan, roll_rad=math.nan)
        if now_s - self._inputs[topics.PRESSURE].valid_s > SILENT_AFTER_S:
            estimate = estimate._replace(depth_m=math.nan)
        return estimate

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
        if self.latest is not None and math.isfinite(self.latest.odom_north_m + self.latest.odom_east_m):
            self._odom_to_join = self.latest.odom_north_m, self.latest.odom_east_m
        self._navigator.reset()

    def health(self, now_s: float, names: dict[Topic, str]) -> list[Health]:
        """`names` are the topics as the graph knows them."""
        if self._began_s is None:
            self._began_s = now_s
        up_s = now_s - self._began_s
        sensors = [self._input_health(topic, names[topic], now_s, up_s) for topic in topics.NAV_SENSORS]
        return [*sensors, self._range_health(now_s, up_s), self._position_health(up_s)]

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

    def _input_health(self, topic: Topic, name: str, now_s: float, up_s: float) -> Health:
        watched = self._inputs[topic]
        arrivals_s = watched.arrivals_s
        age_s = now_s - arrivals_s[-1] if arrivals_s else math.inf
        span_s = max(now_s - SILENT_AFTER_S, arrivals_s[-1]) - arrivals_s[0] if arrivals_s else 0.0
        values = {
            "topic": name,
            "age_s": round(age_s, 2),
            "rate_hz": round((len(arrivals_s) - 1) / span_s, 2) if span_s > 0 else 0.0,
            "messages": watched.messages,
            "invalid": watched.invalid,
            "restamped": watched.restamped,
        }
        sparse = topic in (topics.GNSS, topics.LBL)
        other_speed = {topics.PROPELLER: topics.DVL, topics.DVL: topics.PROPELLER}.get(topic)
        has_other = other_speed is not None and now_s - self._inputs[other_speed].valid_s <= SILENT_AFTER_S
        needed = topic is not topics.GNSS and not has_other and (topic is not topics.LBL or bool(self._beacons))
        bad = Level.WARN if has_other or topic in (topics.PRESSURE, topics.LBL) else Level.ERROR
        if not arrivals_s:
            waiting = needed and up_s >= SILENT_AFTER_S
            level, message = bad if waiting else Level.OK, f"waiting for {name}" if needed else "not heard"
        elif not sparse and age_s > SILENT_AFTER_S:
            level, message = bad, f"{name} has been silent for {age_s:.0f} s"
        elif not sparse and now_s - watched.valid_s > SILENT_AFTER_S:
            level, message = bad, f"{name} carries no valid values"
        elif now_s - watched.restamped_s <= RANGES_OLD_AFTER_S:
            level, message = Level.WARN, f"the stamps on {name} are not on this node's clock, so arrival times are used"
        else:
            level, message = Level.OK, "heard"
        return Health(topic.name, level, message, values)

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
        radius_m = ELLIPSE_95 * sigma_m
        level, message = Level.OK, f"within {radius_m:.1f} m (95 %)"
        if sigma_m > self._mission.failsafe.max_sigma:
            level, message = Level.ERROR, f"{message}, which is too uncertain to steer on"
        return Health("position", level, message, {"uncertainty_95_m": round(radius_m, 2)})


def _is_valid(sample: NavInput) -> bool:
    if isinstance(sample, RangeSample):
        return math.isfinite(sample.value)
    if isinstance(sample, GnssSample):
        return fixes.is_fix(sample)
    return sum(map(abs, sample[1:])) < _LIMITS.get(type(sample), math.inf)


def _travel_time_s(sample: NavInput) -> float:
    timed = isinstance(sample, RangeSample) and sample.kind != RangeKind.RANGE
    return sample.value if timed and 0 < sample.value < STAMP_BEHIND_S else 0.0  # type: ignore[union-attr]
