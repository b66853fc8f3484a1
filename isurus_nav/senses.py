"""What stands between the instruments and the helm, besides the filter: the cell's zero, and a watch on silence."""

import math

from isurus_core.mission import Mission
from isurus_core.samples import (
    AttitudeSample,
    DepthSample,
    NavEstimate,
    NavInput,
    PropellerSample,
    RangeSample,
    UsblSample,
    VelocitySample,
)
from isurus_nav.input_watch import SILENT_AFTER_S
from isurus_nav.models.inputs import MAX_DEPTH_M, TURNING_RPM
from isurus_nav.surface_zero import SurfaceZero

_WET_FOR_S = 6.0


class Senses:
    def __init__(self, mission: Mission) -> None:
        self.surface = SurfaceZero(mission)
        self._attitude_s = self._depth_s = self._wet_s = -math.inf
        self._first_depth_s = math.inf  # by its stamp: the filter has no depth for an earlier instant
        self._at_rest = True

    def heard(self, sample: NavInput, now_s: float) -> NavInput:
        """The sample as the filter is to have it."""
        if type(sample) is AttitudeSample:
            if math.isfinite(sum(sample)):
                self._attitude_s = now_s
        elif type(sample) is PropellerSample:
            self._at_rest = not abs(sample.rpm) >= TURNING_RPM
        elif type(sample) is DepthSample:
            if abs(sample.depth_m) < MAX_DEPTH_M:
                self._depth_s = now_s
                self._first_depth_s = min(self._first_depth_s, sample.time_s)
                self.surface.add(now_s, sample.depth_m, self._at_rest, now_s - self._wet_s < _WET_FOR_S)
            if self.surface.zero_m:
                return DepthSample(sample.time_s, sample.depth_m - self.surface.zero_m)
        elif _is_acoustic(sample):
            self._wet_s = now_s
        return sample

    def without_stale(self, estimate: NavEstimate, now_s: float) -> NavEstimate:
        """The filter holds the last attitude and depth that it heard, and nothing should steer on those."""
        if now_s - self._attitude_s > SILENT_AFTER_S:
            estimate = estimate._replace(heading_rad=math.nan, pitch_rad=math.nan, roll_rad=math.nan)
        if now_s - self._depth_s > SILENT_AFTER_S or estimate.time_s < self._first_depth_s:
            estimate = estimate._replace(depth_m=math.nan)
        return estimate


def _is_acoustic(sample: NavInput) -> bool:
    if type(sample) is VelocitySample:
        return 0 < abs(sample.forward_mps) + abs(sample.starboard_mps) < math.inf
    return (type(sample) is RangeSample and sample.value > 0) or (type(sample) is UsblSample and sample.range_m > 0)
