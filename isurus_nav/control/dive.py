"""The depth loop: it holds a depth or saw-tooths between two, and keeps clear of the seabed."""

import math
from collections import deque

from isurus_core.mission import Mission
from isurus_core.mounting import beam_body
from isurus_core.payload import AltitudeSample
from isurus_core.samples import NavEstimate
from isurus_nav.control.pid import Pid

_TURN_EARLY_M = 0.4  # a limit counts as reached this far short of it
_SOUNDINGS_KEPT_S = 6.0
_LOOK_AHEAD_S = 10.0


class SeabedWatch:
    """How deep the vehicle may go, from the last few seconds of soundings."""

    def __init__(self, mission: Mission) -> None:
        mount = mission.mounts.echosounder
        self._lever_m, self._beam = mount.lever_body_m, beam_body(mount)
        self._clearance_m = mission.seabed_clearance
        self._soundings: deque[tuple[float, float]] = deque()
        self._floor_m = math.inf

    def add(self, sample: AltitudeSample, estimate: NavEstimate) -> None:
        if not 0 < sample.altitude_m < math.inf:
            return
        x, y, z = (arm + sample.altitude_m * along for arm, along in zip(self._lever_m, self._beam, strict=True))
        pitch_rad, roll_rad = estimate.pitch_rad, estimate.roll_rad
        below_m = math.cos(pitch_rad) * (y * math.sin(roll_rad) + z * math.cos(roll_rad)) - x * math.sin(pitch_rad)
        seabed_m = estimate.depth_m + below_m
        self._soundings.append((sample.time_s, seabed_m))
        while self._soundings[0][0] < sample.time_s - _SOUNDINGS_KEPT_S:
            self._soundings.popleft()
        # The beam sees nothing ahead, so a rising seabed is taken to go on rising.
        first_s, first_m = self._soundings[0]
        rise_mps = max(first_m - seabed_m, 0.0) / max(sample.time_s - first_s, _SOUNDINGS_KEPT_S / 2)
        self._floor_m = max(seabed_m - rise_mps * _LOOK_AHEAD_S - self._clearance_m, 0.0)

    def floor_m(self, time_s: float) -> float:
        heard = self._soundings and time_s - self._soundings[-1][0] < _LOOK_AHEAD_S + _SOUNDINGS_KEPT_S
        return self._floor_m if heard else math.inf


class DiveControl:
    def __init__(self, mission: Mission) -> None:
        self.seabed = SeabedWatch(mission)
        self._undulation, self._cruise_depth_m = mission.undulation, mission.cruise_depth
        self._max_pitch_rad = math.radians(mission.autopilot.max_pitch_deg)
        self._loop = Pid(mission.autopilot.depth, self._max_pitch_rad)
        self._descending = True

    def reset(self) -> None:
        self._loop.reset()

    def pitch_rad(self, estimate: NavEstimate, depth_m: float | None, step_s: float) -> float:
        """The pitch that leads to `depth_m`. Without one it undulates, or else holds the cruise depth."""
        floor_m, undulation = self.seabed.floor_m(estimate.time_s), self._undulation
        self._loop.limit = self._max_pitch_rad
        if depth_m is None and undulation:
            deep_m = min(undulation.deep, floor_m)
            if estimate.depth_m <= undulation.shallow + _TURN_EARLY_M:
                self._descending = True
            elif estimate.depth_m >= deep_m - _TURN_EARLY_M:
                self._descending = False
            depth_m = deep_m if self._descending else undulation.shallow
            wanted_rad = math.radians(undulation.pitch_deg)
            self._loop.limit = wanted_rad if estimate.depth_m <= floor_m else max(wanted_rad, self._max_pitch_rad)
        target_m = min(self._cruise_depth_m if depth_m is None else depth_m, floor_m)
        return -self._loop.update(target_m, estimate.depth_m, step_s)
