"""The sea's level in each dive, from where the dives cross and from how they lie beside each other."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve

from isurus_core.arrays import Floats, Ints
from isurus_smoother.site.points import Points, tiles
from isurus_smoother.site.roughness import Roughness, learn
from isurus_smoother.site.stretches import Stretch, without_stretches
from isurus_smoother.site.surface import POINT_CELLS, Patch, usual_cell_m

_TIDE_RADPS = 2 * np.pi / (12.42 * 3600)
_TIDE_MEMORY_S = 8 * 3600.0
_KNOT_S = 1200.0
_MOST_KNOTS = 400
_IN_PATCH, _WIDEST_PATCH = 400, 128  # points and cells
_AS_STATED_M = 0.05  # of a dive's level, when a tide table and the depth cell are right
_TIDES_M = (0.0, 0.3, 0.7, 1.5, 3.0)  # standard deviations
_DRAFTS_M = (_AS_STATED_M, 0.15, 0.4, 1.0, 3.0)
_DECISIVE = 4.0  # the log of the odds at which a tide table is overruled
_USUAL_TIDE_M = 0.7


@dataclass(frozen=True)
class Levels:
    """By how much each dive reads too deep. With no tide table, that is against the mean of the dives."""

    points: Points  # with that taken out
    stretches: tuple[Stretch, ...] = ()  # which are not among the points
    roughness: Roughness | None = None
    knots_s: tuple[Floats, ...] = ()  # for each dive; there are none if nothing was taken out
    excess_m: tuple[Floats, ...] = ()
    sigma_m: tuple[Floats, ...] = ()

    @property
    def shoals(self) -> list[Stretch]:
        """The stretches that may be hazards, the highest first."""
        return sorted((each for each in self.stretches if each.rise_m > 0), key=lambda each: -each.rise_m)

    def at(self, dive: int, time_s: Floats) -> tuple[Floats, Floats]:
        """The excess and its sigma."""
        if dive >= len(self.knots_s) or not len(knots_s := self.knots_s[dive]):
            return np.zeros(len(time_s)), np.zeros(len(time_s))
        return np.interp(time_s, knots_s, self.excess_m[dive]), np.interp(time_s, knots_s, self.sigma_m[dive])

    def of(self, dive: Ints, time_s: Floats) -> Floats:
        """As `at`, for a mixture of dives."""
        both = np.zeros((2, len(time_s)))
        for each in np.unique(dive):
            both[:, dive == each] = self.at(each, time_s[dive == each])
        return both


def level(points: Points, has_tide: bool = False) -> Levels:
    """Soundings that a tide table has reduced are left as they are, unless they clearly disagree."""
    if not len(points):
        return Levels(points)
    points, stretches = without_stretches(points)
    cell_m = usual_cell_m(points)
    means = points.averaged(POINT_CELLS * cell_m)
    roughness = learn(means, cell_m)
    knots_s = _knots_s(means)
    firsts = np.cumsum([len(each) for each in knots_s])[:-1]
    normal, pull = _normal_equations(means, roughness, cell_m, knots_s)

    fits = {sizes: _fit(normal, pull, _prior_m2(knots_s, *sizes)) for sizes in product(_TIDES_M, _DRAFTS_M)}
    if has_tide:
        evidence, excess_m, cov_m2 = max(fits.values(), key=lambda fit: fit[0])
        if evidence < fits[0.0, _AS_STATED_M][0] + _DECISIVE:
            return Levels(points, stretches, roughness)
    else:  # so a tide that the soundings cannot show is still allowed for
        likeliest = max(fits, key=lambda sizes: fits[sizes][0] - _surprise(*sizes))
        _, excess_m, cov_m2 = fits[likeliest]
        weights = np.concatenate([np.ones(len(each)) / max(len(each), 1) for each in knots_s])
        about_mean = np.eye(len(weights)) - weights / weights.sum()
        excess_m, cov_m2 = about_mean @ excess_m, about_mean @ cov_m2 @ about_mean.T
    sigma_m = np.sqrt(np.maximum(cov_m2.diagonal(), 0))
    found = Levels(
        points, stretches, None, knots_s, tuple(np.split(excess_m, firsts)), tuple(np.split(sigma_m, firsts))
    )
    levelled = points.lowered(-found.of(points.dive, points.time_s)[0])
    return replace(found, points=levelled, roughness=learn(levelled.averaged(POINT_CELLS * cell_m), cell_m))


def _surprise(tide_m: float, draft_m: float) -> float:
    return 2 * float(np.log((tide_m + 0.05) / _USUAL_TIDE_M)) ** 2 + float(np.log(draft_m / _AS_STATED_M))


def _knots_s(points: Points) -> tuple[Floats, ...]:
    times_s = [points.time_s[points.dive == dive] for dive in range(points.dive.max() + 1)]
    step_s = max(_KNOT_S, sum(np.ptp(each) for each in times_s if len(each)) / _MOST_KNOTS)
    return tuple(
        np.linspace(each.min(), each.max() + 1, int(np.ptp(each) / step_s) + 2) if len(each) else each
        for each in times_s
    )


def _normal_equations(
    points: Points, roughness: Roughness, cell_m: float, knots_s: tuple[Floats, ...]
) -> tuple[Floats, Floats]:
    """Of the levels at the knots, with the seabed of each patch eliminated."""
    at = np.zeros(len(points))
    count = 0
    for dive, own_s in enumerate(knots_s):
        if len(own_s):
            at[points.dive == dive] = count + np.interp(points.time_s[points.dive == dive], own_s, range(len(own_s)))
        count += len(own_s)
    normal, pull = np.zeros((count, count)), np.zeros(count)
    cells = (points.ne_m - points.ne_m.min(axis=0)) / cell_m
    sounded = np.zeros(cells.max(axis=0).astype(int) + 1, bool)
    sounded[tuple(cells.astype(int).T)] = True
    for tile in tiles(cells, sounded, _IN_PATCH, _WIDEST_PATCH):
        rows = tile.rows[:: len(tile.rows) // (2 * _IN_PATCH) + 1]
        patch = Patch.of(points.take(rows), roughness, levels_m2=1.0).with_levels_known()
        rows = rows[patch.rows]
        knots = np.unique(np.r_[np.floor(at[rows]), np.ceil(at[rows])]).astype(int)
        white = patch.whitening @ np.maximum(1 - np.abs(at[rows, None] - knots), 0)
        normal[np.ix_(knots, knots)] += white.T @ white
        pull[knots] += white.T @ patch.white_depths
    return normal, pull


def _prior_m2(knots_s: tuple[Floats, ...], tide_m: float, draft_m: float) -> Floats:
    apart_s = [each[:, None] - each for each in knots_s]
    tides = [np.cos(_TIDE_RADPS * each) * np.exp(-((each / _TIDE_MEMORY_S) ** 2)) for each in apart_s]
    return np.asarray(block_diag(*(tide_m**2 * each + draft_m**2 + 1e-5 * np.eye(len(each)) for each in tides)))


def _fit(normal: Floats, pull: Floats, prior_m2: Floats) -> tuple[float, Floats, Floats]:
    """The log of the evidence, the levels and their covariance."""
    root_m = np.linalg.cholesky(prior_m2)
    factor = cho_factor(np.eye(len(pull)) + root_m.T @ normal @ root_m)
    cov_m2 = root_m @ cho_solve(factor, root_m.T)
    return float(pull @ cov_m2 @ pull / 2 - np.log(factor[0].diagonal()).sum()), cov_m2 @ pull, cov_m2
