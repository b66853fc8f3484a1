"""Gives a log the chart of the waters that it may have been in."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core.chart import Bounds, read_chart
from isurus_core.formats.format import log_folder
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Log
from isurus_core.mission import Mission

_MARGIN_M = 300.0
_FASTEST_MPS = 2.5


def with_chart(log: Log, mission: Mission, given: Path | None, beside: Path) -> Log:
    """The `given` chart, or else the one that the mission names, `beside` the mission's file or the log."""
    if log.chart is not None or not (given or mission.chart):
        return log
    path = given or log_folder(beside) / (mission.chart or "")
    return replace(log, chart=read_chart(path, mission.plane, _waters_m(log, mission.plane)))


def _waters_m(log: Log, plane: TangentPlane | None) -> Bounds:
    places_m = np.array(plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg)) if plane else np.empty((2, 0))
    places_m = places_m if places_m.size else np.zeros((2, 1))
    reach_m = _MARGIN_M + _FASTEST_MPS * np.ptp(log.attitude.time_s) / 2
    (south_m, west_m), (north_m, east_m) = places_m.min(axis=1) - reach_m, places_m.max(axis=1) + reach_m
    return south_m, north_m, west_m, east_m
