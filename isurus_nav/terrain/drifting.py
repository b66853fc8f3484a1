"""The search of a live track, whose error may grow so fast that it bends each stretch."""

from operator import attrgetter

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_nav.terrain.locking import Lock, Sounded, search
from isurus_nav.terrain.search import FLOOR_M, FREEDOM, despiked

DRIFTS_MPS = 0.04, 0.25  # the least and the most by which the track is taken to drift
TWIST = 0.06  # the sigma of its turn in radians, and of its stretch
OFFSET_M = 4.0  # how well a search places a stretch
PROMISING_LOG_ODDS = 2.0
MOST_LOG_COST = 8.0
UNIQUE_WITHIN_M = 12.0
SWEPT_SIDE, SWEPT_SIGMAS, SWEPT_SOUNDINGS = 51, 2.5, 25
_log_odds = attrgetter("log_odds")


def sigma_m(sounded: Sounded) -> Floats:
    return np.asarray(np.sqrt(np.trace(sounded.cov_m2, axis1=1, axis2=2) / 2))


def _drift_mps(sounded: Sounded) -> float:
    first_m, last_m = sigma_m(sounded)[[0, -1]]
    return float(np.clip((last_m - first_m) / np.ptp(sounded.time_s), *DRIFTS_MPS))


def as_flown(sounded: Sounded, chart: Chart) -> Lock:
    return search(sounded, chart, _drift_mps(sounded))


def _steady_part_m(sounded: Sounded, offset_m: Vectors) -> Vectors:
    """What a current, a turn and a stretch since the first sounding explain of the offsets."""
    since_s, since_m = sounded.time_s - sounded.time_s[0], sounded.place_m - sounded.place_m[0]
    terms = np.column_stack([_drift_mps(sounded) * since_s, TWIST * since_m])
    centred = terms - terms.mean(axis=0)
    normal = centred.conj().T @ centred / len(terms) + (OFFSET_M / 2) ** 2 * np.eye(2)
    return np.asarray(terms @ np.linalg.solve(normal, centred.conj().T @ offset_m / len(terms)))


def _likeliest_current_m(sounded: Sounded, chart: Chart) -> Vectors:
    """The offsets under the steady current that best fits the chart, from a first place that is known."""
    every = slice(None, None, -max(len(sounded.time_s) // SWEPT_SOUNDINGS, 1))
    shares = (sounded.time_s - sounded.time_s[0]) / np.ptp(sounded.time_s)
    sigmas = np.linspace(-SWEPT_SIGMAS, SWEPT_SIGMAS, SWEPT_SIDE)
    ends = (sigmas[:, None] + 1j * sigmas).ravel()
    places_m = sounded.place_m[every] + sigma_m(sounded)[-1] * np.outer(ends, shares[every])
    charted_m, depth_m = chart.at(places_m.real, places_m.imag), despiked(sounded.depth_m)[every]
    misfit_m2 = np.minimum(np.var(depth_m - charted_m, axis=1), np.var(depth_m + charted_m, axis=1))
    cost = FREEDOM * np.log(np.nan_to_num(misfit_m2, nan=np.inf) + FLOOR_M**2) + np.abs(ends) ** 2
    return np.asarray(sigma_m(sounded)[-1] * ends[cost.argmin()] * shares)


def _without(steady_m: Vectors, sounded: Sounded, chart: Chart) -> Lock:
    """A drift that was fitted to the chart makes any chart fit better, by as much as there was room to choose."""
    lock = search(sounded._replace(place_m=sounded.place_m + steady_m), chart, 1.5 * DRIFTS_MPS[0])
    first_m, last_m = sigma_m(sounded)[[0, -1]]
    log_cost = np.log1p(2 * np.pi * ((last_m - first_m) / OFFSET_M) ** 2)
    return lock._replace(log_odds=lock.log_odds - min(log_cost, MOST_LOG_COST), offset_m=lock.offset_m + steady_m)


def straightened(sounded: Sounded, chart: Chart, lock: Lock) -> Lock:
    """The best of this search, and of those that first take a steady drift out of the track."""
    first_m, last_m = sigma_m(sounded)[[0, -1]]
    if first_m < 2 * OFFSET_M < last_m:
        lock = max(lock, _without(_likeliest_current_m(sounded, chart), sounded, chart), key=_log_odds)
    if lock.log_odds > PROMISING_LOG_ODDS:
        lock = max(lock, _without(_steady_part_m(sounded, lock.offset_m), sounded, chart), key=_log_odds)
    return lock


def is_unique(sounded: Sounded, chart: Chart, lock: Lock) -> bool:
    """Whether the soundings single the match out by themselves. On a seabed that repeats, only the ellipse does."""
    wide_m2 = np.broadcast_to(UNIQUE_WITHIN_M**2 * np.eye(2), sounded.cov_m2.shape)
    again = search(sounded._replace(place_m=sounded.place_m + lock.offset_m, cov_m2=wide_m2), chart, DRIFTS_MPS[0])
    return bool(
        np.any(again.sure & (np.abs(again.offset_m) < UNIQUE_WITHIN_M)) and again.upside_down == lock.upside_down
    )
