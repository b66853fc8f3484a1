"""Gives a log the chart of the waters that it may have been in."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import read_chart
from isurus_core.formats.format import log_folder
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import ACOUSTIC_FIX, FIRST_BEACON, FIX, KNOWN, sources_of
from isurus_smoother.full.prepared import prepare
from isurus_smoother.origin import settle_origin
from isurus_smoother.time_axis import bridged

_MARGIN_M, _MARGIN_SHARE = 250.0, 0.3


def chart_path(mission: Mission, given: Path | None, beside: Path) -> Path | None:
    """The `given` chart, or else the one that the mission names. A bag's own may lie beside the bag."""
    if given or not mission.chart:
        return given
    near, above = (folder / mission.chart for folder in (log_folder(beside), log_folder(beside).absolute().parent))
    return above if above.is_file() and not near.exists() else near


def with_chart(log: Log, mission: Mission, path: Path | None) -> Log:
    if log.chart is not None or path is None or len(log.attitude) < 2:
        return log
    settled, mission, _ = settle_origin(log, mission)  # as the estimator will
    places_m = _waters_m(settled, mission)
    margin_m = _MARGIN_M + _MARGIN_SHARE * max(np.ptp(places_m.real), np.ptp(places_m.imag))
    south_m, west_m = places_m.real.min() - margin_m, places_m.imag.min() - margin_m
    north_m, east_m = places_m.real.max() + margin_m, places_m.imag.max() + margin_m
    return replace(log, chart=read_chart(path, mission.plane, (south_m, north_m, west_m, east_m)))


def _waters_m(log: Log, mission: Mission) -> Vectors:
    """Plain dead reckoning, hung from the fixes; or without any, the reach of the ranges."""
    epochs, centre = prepare(bridged(log), mission)[3].epochs, centre_m(mission)
    reckoned_m, time_s = epochs["now"]["sums"]["motion"]["nominal_m"], epochs["time_s"]
    fixed = np.isin(sources_of(mission)["kind"][epochs["source"]], [FIX, KNOWN, ACOUSTIC_FIX])
    ranges_m = epochs["values"][epochs["source"] >= FIRST_BEACON, 0]
    places_m = [np.array([centre])]
    if fixed.any():
        from scipy.ndimage import median_filter

        off_m = epochs["values"][fixed, :2] - np.ascontiguousarray(reckoned_m[fixed]).view(float).reshape(-1, 2)
        off_m = median_filter(off_m, (5, 1), mode="mirror") @ [1, 1j]
        places_m = [centre + reckoned_m + np.interp(time_s, time_s[fixed], off_m)]
    elif mission.start or not len(ranges_m):
        places_m = [reckoned_m + (complex(mission.start.north, mission.start.east) if mission.start else 0j)]
    if len(ranges_m) and mission.fixed_beacons:
        places_m.append(centre + np.percentile(ranges_m, 90) * np.array([1 + 1j, -1 - 1j]))
    return np.concatenate(places_m)
