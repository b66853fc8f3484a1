"""The depth loop: it holds a depth, or saw-tooths between two."""

import math

from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.pid import Pid

_TURN_EARLY_M = 0.4  # a limit counts as reached this far short of it


class DiveControl:
    def __init__(self, mission: Mission) -> None:
        self._undulation, self._cruise_depth_m = mission.undulation, mission.cruise_depth
        self._max_pitch_rad = math.radians(mission.autopilot.max_pitch_deg)
        self._loop = Pid(mission.autopilot.depth, self._max_pitch_rad)
        self._descending = True
        self.target_m = 0.0

    def reset(self) -> None:
        self._loop.reset()

    def pitch_rad(self, estimate: NavEstimate, depth_m: float | None, floor_m: float, step_s: float) -> float:
        """The pitch that leads to `depth_m`, or to `floor_m` if that is less.

        Without a depth it undulates, or else holds the cruise depth.
        """
        undulation = self._undulation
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
        self.target_m = min(self._cruise_depth_m if depth_m is None else depth_m, floor_m)
        return -self._loop.update(self.target_m, estimate.depth_m, step_s)
