"""Whether the depth cell can be steered on.

A cell that is frozen or blocked reads much like one on a vehicle that holds its depth well, and a nose that points down
may only be holding down the spare buoyancy. So a depth that the pitch contradicts, or that never changes, is not
condemned but tried: the vehicle climbs for some seconds, which is the safe way, and the reading must follow.
"""

import math

from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_nav.control.breach import Breach
from isurus_nav.control.seabed import below_m

_SUSPECT_M = 2.0
_UNCHANGED_RUN_M = 20.0  # doubled whenever a cell proves to be only coarse
_ALIVE_M = 1.0  # a reading that has followed the pitch so far is sound
_TRIAL_RAD = math.radians(12)
_TRIAL_RISE_M, _TRIAL_ANSWER_M, _TRIAL_RUN_M = 1.2, 0.3, 15.0
_SHALLOW_M = 1.0  # there is no room to climb
_SHALLOW_SLOPE, _SHALLOW_SUSPECT_M = 0.05, 4.0
_LEVEL_M = 0.3  # from the depth that is asked
_LEARNS_FOR_M, _LEARNS_OVER_M = 40.0, 8.0
_MOST_TRIM = 0.2


class DepthTrial:
    """For one spell of driving. Slopes are metres down for each metre run."""

    def __init__(self, mission: Mission, first: NavEstimate) -> None:
        self._lever_body_m = mission.mounts.depth.lever_body_m
        self._cell_m = math.nan
        self._unchanged_m, self._patience_m = 0.0, _UNCHANGED_RUN_M
        self._trim = 0.0  # the slope of the nose in level flight
        self._depth_m = first.depth_m
        self._speed_mps = self._sunk_m = 0.0
        self._learns_m = 0.0
        self._unexplained = 0.0  # the slope that led to the trial
        self._trying = False
        self._run_m = self._read_m = self._flown_m = 0.0  # since the reading was last known to be sound

    @property
    def pitch_rad(self) -> float | None:
        """The pitch to fly, while a trial lasts."""
        return _TRIAL_RAD - self._trim if self._trying else None

    def judge(
        self, estimate: NavEstimate, asked_m: float, speed_mps: float, slope: float, step_s: float, has_fix: bool
    ) -> Breach | None:
        step_m = speed_mps * step_s
        read_m, self._depth_m = estimate.depth_m - self._depth_m, estimate.depth_m
        if has_fix or (estimate.depth_m < _SHALLOW_M and not self._trying):
            self._trying = False
            self._anchor()
            self._sunk_m = 0.0 if has_fix else max(self._sunk_m + (slope - _SHALLOW_SLOPE) * step_m - read_m, 0.0)
            return self._condemned() if self._sunk_m > _SHALLOW_SUSPECT_M else None
        self._run_m += step_m
        self._read_m += read_m
        self._flown_m += (slope - self._trim) * step_m
        if self._trying:
            return self._try()
        if speed_mps != self._speed_mps:  # the trim changes with the speed
            self._speed_mps, self._learns_m = speed_mps, _LEARNS_FOR_M
        if abs(self._read_m) > _ALIVE_M and 0.5 < self._flown_m / self._read_m < 2:
            self._sunk_m, self._learns_m = 0.0, _LEARNS_FOR_M
            self._anchor()
        elif self._learns_m > 0 and abs(asked_m - estimate.depth_m) < _LEVEL_M:
            self._learns_m -= step_m
            self._learn(((slope - self._trim) * step_m - read_m) / _LEARNS_OVER_M)
        if abs(self._flown_m - self._read_m) > _SUSPECT_M:
            self._begin_trial((self._flown_m - self._read_m) / self._run_m)
        elif self._is_unchanging(estimate, step_m):
            self._patience_m *= 2
            self._begin_trial(0.0)
        return None

    def _is_unchanging(self, estimate: NavEstimate, step_m: float) -> bool:
        cell_m = estimate.depth_m + below_m(self._lever_body_m, estimate)
        if not abs(cell_m - self._cell_m) < 1e-9:
            self._cell_m, self._unchanged_m = cell_m, 0.0
        self._unchanged_m += step_m
        return self._unchanged_m > self._patience_m

    def _begin_trial(self, unexplained: float) -> None:
        self._trying, self._unexplained = True, unexplained
        self._anchor()

    def _try(self) -> Breach | None:
        """Both count from their deepest, since the vehicle may have been diving when the trial began."""
        self._read_m, self._flown_m = min(self._read_m, 0.0), min(self._flown_m, 0.0)
        if -self._read_m > _TRIAL_ANSWER_M:
            self._trying = False
            self._learn(self._unexplained if abs(self._unexplained) < _MOST_TRIM else 0.0)
            self._anchor()
        elif -self._flown_m > _TRIAL_RISE_M or self._run_m > _TRIAL_RUN_M:
            return self._condemned()
        return None

    def _learn(self, slope: float) -> None:
        self._trim = min(max(self._trim + slope, -_MOST_TRIM), _MOST_TRIM)

    def _anchor(self) -> None:
        self._run_m = self._read_m = self._flown_m = 0.0

    def _condemned(self) -> Breach:
        reason = f"the depth read {self._depth_m:.1f} m whatever the pitch: its cell is stuck, or the vehicle is"
        return Breach("depth_cell", reason)
