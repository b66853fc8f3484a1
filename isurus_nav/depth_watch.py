"""Holds the depth against the pitch, the DVL and the fixes of the last minutes, as the readers do for a whole log."""

import math
from collections import deque

import numpy as np

from isurus_core.doctor.depth import STEP_S, check_depth
from isurus_core.log import Depth, Gnss, Log
from isurus_core.mission import Mission
from isurus_core.samples import AttitudeSample, DepthSample, GnssSample, NavInput, PropellerSample, VelocitySample

_KEPT_S = 600.0
_JUDGE_EVERY_S = 30.0
_FRESH_S = 3.0
_SCALES = 0.4, 2.5  # wide, since the speed is not calibrated here


class DepthWatch:
    def __init__(self, mission: Mission) -> None:
        self._mps_per_rpm = mission.speed_per_rpm
        self._is_torpedo = mission.platform == "torpedo"
        self._newest: dict[type, NavInput] = {}
        self._rows: deque[tuple[float, ...]] = deque(maxlen=round(_KEPT_S / STEP_S))
        self._due_s = self._judged_s = -math.inf
        self._doubt = ""
        self.blames_depth = False

    def add(self, sample: NavInput) -> None:
        """Takes the samples that are of use."""
        self._newest[type(sample)] = sample
        if type(sample) is not AttitudeSample or sample.time_s < self._due_s:
            return
        time_s = sample.time_s
        self._due_s = (self._due_s if time_s < self._due_s + STEP_S else time_s) + STEP_S
        depth, dvl, propeller, fix = (
            found if (found := self._newest.get(kind)) and time_s - found.time_s < _FRESH_S else None
            for kind in (DepthSample, VelocitySample, PropellerSample, GnssSample)
        )
        # Only a torpedo dives by its pitch and speed.
        foretold = (dvl or propeller) if self._is_torpedo else isinstance(dvl, VelocitySample) and dvl[3]
        if not (isinstance(depth, DepthSample) and foretold):
            self._rows.clear()  # the rows must be evenly spaced
            return
        by_propeller_mps = propeller.rpm * self._mps_per_rpm if isinstance(propeller, PropellerSample) else 0.0
        body_mps = dvl[1:] if isinstance(dvl, VelocitySample) else (by_propeller_mps, 0.0, 0.0)
        self._rows.append((depth.depth_m, sample.pitch_rad, *body_mps, fix is not None))

    def doubt(self, label: str, now_s: float) -> str:
        """What is wrong and its cure; empty if nothing is."""
        if now_s >= self._judged_s + _JUDGE_EVERY_S and len(self._rows) > 100:
            self._judged_s = now_s
            rows = np.array(self._rows)
            grid_s = STEP_S * np.arange(len(rows), dtype=float)
            log = Log(0.0, depth=Depth(grid_s, rows[:, 0]), gnss=Gnss(grid_s[rows[:, 5] > 0]))
            found = next(check_depth(log, label, grid_s, rows[:, 1], rows[:, 2:5].T, _SCALES), None)
            self._doubt = found.in_full if found else ""
            self.blames_depth = found is not None and found.code != "velocity_frame"
        return self._doubt
