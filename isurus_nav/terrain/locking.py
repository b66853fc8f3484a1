"""The coarse search: where along a whole dive its soundings fit the chart, from the track that it has without one."""

from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.frames import ellipse
from isurus_nav.terrain.search import STRETCH_CELLS, STRETCH_M, Grid, despiked

SHIFTED_M = 45.0  # a chart that lies further off than this, beyond the track's own error, is not found
MOST_REACH_M = 1000.0
MOST_STRETCHES = 1000
FEWEST = 6  # soundings in a stretch
DRIFT_MPS = 0.04  # of a fitted track from the true one
MEMORY_S = 400.0  # of that error
LOCKED_LOG_ODDS = 12.0
SURE_SHARE = 0.97
REPEAT_STRETCHES = 8  # no seabed is like itself for so long by chance
STRAYED_SHARE = 0.02  # the chance that the track's ellipse says nothing of the offset


class Sounded(NamedTuple):
    """For each sounding that may be used."""

    time_s: Floats
    place_m: Vectors  # of its footprint
    depth_m: Floats
    cov_m2: Floats  # of that place


class Lock(NamedTuple):
    log_odds: float  # that the chart is of this seabed
    upside_down: bool
    offset_m: Vectors  # from each footprint to its place on the chart
    sure: Bools  # no other place fits nearly as well
    cell_m: float

    @property
    def holds(self) -> bool:
        return self.log_odds > LOCKED_LOG_ODDS and bool(self.sure.any())


def _stretches(sounded: Sounded, chart: Chart) -> list[Ints]:
    run_m = np.cumsum(np.abs(np.diff(sounded.place_m, prepend=sounded.place_m[0])))
    length_m = max(STRETCH_M, STRETCH_CELLS * chart.cell_m, run_m[-1] / MOST_STRETCHES)
    parts = np.split(np.arange(len(run_m)), np.flatnonzero(np.diff(run_m // length_m)) + 1)
    return [rows for rows in parts if len(rows) >= FEWEST]


def _expected(grid: Grid, cov_m2: Floats, share: float) -> Floats:
    """What the track's own ellipse says of the offset. That holds for a while, so each stretch has a share."""
    offsets_m = np.stack([grid.offsets_m.real, grid.offsets_m.imag], axis=-1)
    squares = np.sum(offsets_m @ np.linalg.inv(cov_m2 + grid.cell_m**2 * np.eye(2)) * offsets_m, axis=-1)
    normal = np.exp(-squares / 2)
    return np.asarray(((1 - STRAYED_SHARE) * normal / normal.mean() + STRAYED_SHARE) ** share)


def _forward(grid: Grid, likelihoods: Floats, steps_m: Floats) -> tuple[Floats, float]:
    """The mass after each stretch, and the log evidence of all."""
    masses, log_evidence = np.empty_like(likelihoods), 0.0
    mass = np.full(likelihoods.shape[1:], 1 / likelihoods[0].size)
    for k, step_m in enumerate(steps_m):
        mass = grid.spread(mass, step_m) * likelihoods[k]
        log_evidence += np.log(mass.sum())
        masses[k] = mass = mass / mass.sum()
    return masses, float(log_evidence)


def search(sounded: Sounded, chart: Chart, drift_mps: float | None = None) -> Lock:
    """The error of a live track only grows, by `drift_mps`. That of a fitted one wanders within its ellipse."""
    sigma_m, count = ellipse(sounded.cov_m2)[0], len(sounded.time_s)
    stretches = _stretches(sounded, chart)
    if not stretches:
        return Lock(0.0, False, np.zeros(count, complex), np.zeros(count, bool), chart.cell_m)
    grid = Grid(chart, sounded.place_m, min(4 * sigma_m.max() + SHIFTED_M, MOST_REACH_M))
    middles, depth_m = np.array([rows[len(rows) // 2] for rows in stretches]), despiked(sounded.depth_m)
    lasted_s = np.diff(sounded.time_s[middles], prepend=sounded.time_s[0] - MEMORY_S)
    shares = np.minimum(lasted_s / MEMORY_S, 1.0)
    steps_m = np.maximum(np.minimum(DRIFT_MPS * lasted_s, 2 * sigma_m[middles] + 0.5), sigma_m[middles] * shares**0.5)
    if drift_mps is not None:
        steps_m, shares = np.where(shares < 1, drift_mps * lasted_s, 0.0), np.floor(shares)

    expected: Any = np.empty((len(stretches), *grid.offsets_m.shape), np.float32)
    likelihoods = np.empty((2, *expected.shape), np.float32)
    for k, rows in enumerate(stretches):
        expected[k] = _expected(grid, sounded.cov_m2[middles[k]], shares[k])
        likelihoods[:, k] = expected[k] * grid.ratios(sounded.place_m[rows], depth_m[rows])
    passes = [_forward(grid, way, steps_m) for way in likelihoods]
    way = int(passes[1][1] > passes[0][1])
    masses, log_odds = passes[way][0], passes[way][1] - _forward(grid, expected, steps_m)[1]

    later, peaks, sure = np.ones(grid.offsets_m.shape), np.empty(len(stretches), complex), np.zeros(count, bool)
    for k in range(len(stretches) - 1, -1, -1):
        peaks[k], share = grid.peak(masses[k] * later)
        sure[stretches[k]] = share > SURE_SHARE
        later = grid.spread(later * likelihoods[way, k], steps_m[k])
        later /= later.sum()
    if drift_mps is None and log_odds > LOCKED_LOG_ODDS:
        for together in np.array_split(np.arange(len(stretches)), max(len(stretches) // REPEAT_STRETCHES, 1)):
            if grid.repeats([sounded.place_m[stretches[k]] for k in together]):
                sure[np.concatenate([stretches[k] for k in together])] = False
    known = sure[middles] | ~sure.any()
    offset_m = np.interp(sounded.time_s, sounded.time_s[middles[known]], peaks[known])
    return Lock(log_odds, bool(way), offset_m, sure, grid.cell_m)
