"""From a range as the instrument gives it to a distance, or to the reason why it cannot be used."""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind, RangeSample, RangeVerdict

MAX_RANGE_M = 15_000.0
LAYER_DEPTHS_M = np.array([4.0, 10.0, 24.0, 58.0])


class Ping(NamedTuple):
    arrival_s: float
    time_s: float
    beacon_id: str
    beacon: int  # its place in the mission
    range_m: float  # the mean of the two legs, at the mission's sound speed
    sigma_m: float  # the instrument's own figure, or 0
    fault: str  # empty if it can be used

    def verdict(self, reason: str, residual_m: float = math.nan) -> RangeVerdict:
        return RangeVerdict(self.time_s, self.beacon_id, self.range_m, residual_m, reason == "ok", reason)


class BeaconField:
    def __init__(self, mission: Mission) -> None:
        self.ned_m = np.array([mission.beacon_ned_m(beacon) for beacon in mission.beacons]).reshape(-1, 3)
        self.sigma_m = np.array([beacon.sigma for beacon in mission.beacons], float)
        self._known = {beacon.id: (index, beacon.turnaround) for index, beacon in enumerate(mission.beacons)}
        self._sound_speed_mps = mission.sound_speed

    def ping(self, sample: RangeSample) -> Ping:
        index, turnaround_s = self._known.get(sample.beacon, (-1, 0.0))
        flight_s, range_m, sigma_m = 0.0, math.nan, sample.sigma
        if sample.kind == RangeKind.TWO_WAY_TIME:
            flight_s = sample.value
            range_m = (sample.value - turnaround_s) * self._sound_speed_mps / 2
            sigma_m *= self._sound_speed_mps / 2
        elif sample.kind == RangeKind.RANGE:
            range_m = sample.value

        if sample.kind not in (RangeKind.TWO_WAY_TIME, RangeKind.RANGE):
            fault = "unsupported_kind"
        elif sample.beacon_ned_m is not None:
            fault = "moving_beacon"
        elif index < 0:
            fault = "unknown_beacon"
        elif not (0 < range_m < MAX_RANGE_M and math.isfinite(sample.time_s)):
            fault = "impossible_value"
        else:
            fault = ""
        arrival_s = sample.time_s + (0.0 if fault else flight_s)
        sigma_m = sigma_m if 0 < sigma_m < MAX_RANGE_M else 0.0
        return Ping(arrival_s, sample.time_s, sample.beacon, index, range_m, sigma_m, fault)


def layer_shares(depth_m: Floats | float, beacon_depth_m: Floats | float) -> Floats:
    """How much of a straight path lies below each layer's soft top. Through a thermocline, range depends on depth."""
    width_m = LAYER_DEPTHS_M / 5
    upper = (np.minimum(depth_m, beacon_depth_m)[..., None] - LAYER_DEPTHS_M) / width_m - 0.01
    lower = (np.maximum(depth_m, beacon_depth_m)[..., None] - LAYER_DEPTHS_M) / width_m + 0.01
    return (np.logaddexp(0, lower) - np.logaddexp(0, upper)) / (lower - upper)


def excess_sigma_m(sigma_m: float, usual_m: float) -> float:
    """The usual noise is learnt from the ranges, so an instrument's own sigma counts only where it is above that."""
    return math.sqrt(max(sigma_m**2 - usual_m**2, 0.0))
