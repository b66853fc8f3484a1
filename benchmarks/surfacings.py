"""Scores a glider's track at the surfacings that were left out: each second one, and then each of the others."""

from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ELLIPSE_95
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.track import Track
from isurus_smoother.estimate import estimate
from isurus_smoother.origin import settle_origin

DIVED_M = 8.0


@dataclass(frozen=True)
class Misses:
    """In metres, one for each surfacing: the median over its fixes."""

    ours: Floats
    sigmas: Floats  # the same in our ellipse's own measure
    line: Floats  # of a straight line between the fixes that were kept

    @property
    def inside(self) -> Floats:
        return self.sigmas < ELLIPSE_95


def surfacing_numbers(log: Log) -> np.ndarray:
    """Of each fix. A dive lies between two surfacings."""
    dived_s = log.depth.time_s[log.depth.depth_m > DIVED_M]
    return np.unique(np.searchsorted(dived_s, log.gnss.time_s), return_inverse=True)[1]


def _misses(track: Track, time_s: Floats, place_m: Floats) -> tuple[Floats, Floats]:
    miss_m = place_m - np.interp(time_s, track.time_s, track.north_m + 1j * track.east_m)
    off_m = np.column_stack([miss_m.real, miss_m.imag])
    cov_m2 = track.cov_ne_m2[np.searchsorted(track.time_s[:-1], time_s)]
    return np.abs(miss_m), np.sqrt(np.einsum("ni,nij,nj->n", off_m, np.linalg.inv(cov_m2), off_m))


def left_out(log: Log, mission: Mission, surfacings: Floats) -> Misses:
    log, mission, _ = settle_origin(log, mission)
    numbers, time_s = surfacing_numbers(log), log.gnss.time_s
    north_m, east_m = mission.plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg)
    place_m = north_m + 1j * east_m
    out = np.isin(numbers, surfacings)
    track = estimate(replace(log, gnss=log.gnss.take(~out)), mission).smoothed
    line_m = np.abs(place_m - np.interp(time_s, time_s[~out], place_m[~out]))
    columns = *_misses(track, time_s, place_m), line_m
    return Misses(*(np.array([np.median(column[numbers == one]) for one in surfacings]) for column in columns))


def every_other(log: Log, mission: Mission) -> Misses:
    """The first and the last are always kept."""
    inner = np.arange(1, surfacing_numbers(log).max())
    halves = [left_out(log, mission, half) for half in (inner[::2], inner[1::2]) if len(half)]
    return Misses(*(np.concatenate([getattr(half, name) for half in halves]) for name in ("ours", "sigmas", "line")))
