"""Takes the weather out of the live depth."""

import math
from statistics import median

from isurus_core.mission import Mission
from isurus_core.mission.schema import Mount

_WINDOW_S = 2.0
_STEADY_M = 0.03  # from one window to the next
_WEATHER_M = 0.6  # what 60 hPa come to
_SLACK_M = 0.04


class SurfaceZero:
    """What the cell reads in air, in metres, from its steady readings while the vehicle rests at the surface.

    There it is either dry or afloat, and the cell alone cannot tell which. So the standard atmosphere is kept for as
    long as one of the two explains each reading.
    """

    def __init__(self, mission: Mission) -> None:
        self._is_given = mission.surface_pressure is not None
        self.remount(mission.mounts.depth)
        self._window_m: list[float] = []
        self._began_s = self._last_m = math.nan
        self._lowest_m = math.inf
        self._refuted = False
        self.zero_m = 0.0

    def remount(self, cell: Mount) -> None:
        self._afloat_m = cell.afloat_depth_m

    def add(self, time_s: float, depth_m: float, at_rest: bool, wet: bool) -> None:
        """`wet` says that an acoustic instrument hears something."""
        if self._is_given or not (at_rest and -_WEATHER_M < depth_m < _WEATHER_M + self._afloat_m):
            self._window_m.clear()
            self._last_m = math.nan
            return
        if not self._window_m:
            self._began_s = time_s
        self._window_m.append(depth_m)
        if abs(time_s - self._began_s) < _WINDOW_S:
            return
        last_m, self._last_m = self._last_m, median(self._window_m)
        self._window_m.clear()
        if abs(self._last_m - last_m) < _STEADY_M:
            self._rest_at(self._last_m, wet)

    def _rest_at(self, read_m: float, wet: bool) -> None:
        explanations_m = (self._afloat_m,) if wet else (0.0, self._afloat_m)
        self._refuted |= all(abs(read_m - each_m) > _SLACK_M for each_m in explanations_m)
        self._lowest_m = min(self._lowest_m, read_m - self._afloat_m * wet)
        if self._refuted:
            self.zero_m = self._lowest_m
