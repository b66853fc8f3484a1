"""Scores a glider's track at the surfacings that were left out: each second one, and then each of the others."""

import math
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ELLIPSE_95
from isurus_core.log import Gnss, Log
from isurus_core.mission import Mission
from isurus_core.streams.carried import OwnTrack
from isurus_core.track import Track
from isurus_smoother.estimate import estimate
from isurus_smoother.origin import settle_origin

DIVED_M = 8.0
OWN_REACH_S = 600.0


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


def _places_m(stream: Gnss | OwnTrack, mission: Mission) -> Floats:
    north_m, east_m = mission.plane.to_local(stream.latitude_deg, stream.longitude_deg)
    return north_m + 1j * east_m


def _misses(track: Track, time_s: Floats, place_m: Floats) -> tuple[Floats, Floats]:
    miss_m = place_m - np.interp(time_s, track.time_s, track.north_m + 1j * track.east_m)
    off_m = np.column_stack([miss_m.real, miss_m.imag])
    cov_m2 = track.cov_ne_m2[np.searchsorted(track.time_s[:-1], time_s)]
    return np.abs(miss_m), np.sqrt(np.einsum("ni,nij,nj->n", off_m, np.linalg.inv(cov_m2), off_m))


def left_out(log: Log, mission: Mission, surfacings: Floats) -> Misses:
    log, mission, _ = settle_origin(log, mission)
    numbers, time_s, place_m = surfacing_numbers(log), log.gnss.time_s, _places_m(log.gnss, mission)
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


def foreseen_m(log: Log, mission: Mission, live: Track) -> tuple[float, float]:
    """The median miss at the first fix after a dive: of our live filter, and of the vehicle's own dead reckoning."""
    log, mission, _ = settle_origin(log, mission)
    firsts = log.gnss.take(np.flatnonzero(np.diff(surfacing_numbers(log))) + 1)
    place_m = _places_m(firsts, mission)
    before = np.searchsorted(live.time_s, firsts.time_s - 1) - 1
    ours_m = float(np.nanmedian(np.abs(place_m - (live.north_m + 1j * live.east_m)[before])))
    if (own := log.payload.get("own_track")) is None:
        return ours_m, math.nan
    # It leaps to the first fix that it gets, which need not be logged. So it is taken where it last was under water.
    under = own.take(np.interp(own.time_s, log.depth.time_s, log.depth.depth_m) > DIVED_M / 4)
    last = under.take(np.searchsorted(under.time_s, firsts.time_s - OWN_REACH_S / 10) - 1)
    near = np.abs(firsts.time_s - last.time_s) < 3 * OWN_REACH_S
    return ours_m, float(np.median(np.abs(place_m - _places_m(last, mission))[near])) if near.any() else math.nan
