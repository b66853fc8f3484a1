"""How the seabed and the soundings' errors vary from place to place, as learnt from the soundings themselves."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist, pdist

from isurus_core.arrays import Bools, Floats
from isurus_smoother.site.points import Neighbours, Points

UNKNOWN_M2 = 100.0  # the variance of the mean depth of a patch, about that of its points
_PATCHES = 14
_STEPS = 4096  # of the correlation's table, which is finest near 0
_FARTHEST = 16.0  # lengths
_LEAST_NOISE_M2 = 0.005**2
# For each number that is fitted, in the order of the fields: its usual value, and the spread and limits of its log.
# The first two are factors on what the patches show at first sight.
_PRIOR = np.array(
    [
        (1.0, 2.0, -5.0, 5.0),
        (1.0, 1.5, -3.5, 4.0),
        (1.2, 0.7, -0.9, 1.6),
        (1.0, 0.3, -1.2, 1.2),
        (1.0, 0.3, -1.2, 1.2),
        (0.05, 1.5, -3.0, 5.0),
        (0.4, 0.5, -2.0, 4.0),
        (60.0, 0.7, -1.5, 3.0),
        (0.4, 0.7, -2.0, 1.0),
    ]
)
_PATCH_PRIOR = (1.0, 0.35, -3.0, 3.0)
_SEABED_TERMS = 5
_STRETCHES = (3, 4)
_PLAIN_GRAIN = 1.5  # the gain in log likelihood, for each patch, that shows ridges
_EVEN_TURNS, _MOST_TURNS = 8, 24
_NUDGE, _LONGEST_STEP, _DAMPING = 0.01, 0.7, 2.0
_SETTLED = 0.3
_BANDS = 10
_FALSE_SIGMAS = 5.0


@dataclass(frozen=True)
class Roughness:
    """The seabed is a Matérn field. A sounding has an error of its own, and one that it shares with its pass."""

    relief_m: float
    length_m: float
    smoothness: float  # 0.5 is rock, and 5 is rolling mud
    stretch_north: float  # ridges are longer than they are wide
    stretch_diagonal: float
    scatter_m: float  # of one echo
    share: float  # of the stated sigma, which differs from pass to pass
    memory_s: float  # of that part
    growth: float  # the power by which that share grows with the doubt of the place, since the best are wrong together
    usual_place_m: float

    @cached_property
    def _to_lengths(self) -> Floats:
        north, diagonal = np.log([self.stretch_north, self.stretch_diagonal])
        size = np.hypot(north, diagonal) + 1e-12
        shape = np.cosh(size) * np.eye(2) - np.sinh(size) / size * np.array([[north, diagonal], [diagonal, -north]])
        return np.asarray(shape / self.length_m)

    def seabed_m2(self, these_m: Floats, those_m: Floats) -> Floats:
        """The covariance of the depths at two sets of places."""
        values, slopes = _matern(self.smoothness)
        to_steps = self._to_lengths * (_STEPS**2 / _FARTHEST)
        at = np.sqrt(cdist(these_m @ to_steps, those_m @ to_steps))
        index = at.astype(np.intp)
        at -= index
        at *= slopes.take(index, mode="clip")
        at += values.take(index, mode="clip")
        at *= self.relief_m**2
        return np.asarray(at)

    def errors_m2(self, points: Points) -> Floats:
        """The covariance of the points' errors."""
        apart_s = np.abs(points.time_s[:, None] - points.time_s)
        shared_m = (
            self.share * points.sigma_m * (1 + (points.place_sigma_m / self.usual_place_m) ** 2) ** (self.growth / 2)
        )
        cov_m2 = np.exp(-np.minimum(apart_s / self.memory_s, 30.0)) * (points.dive[:, None] == points.dive)
        cov_m2 *= np.outer(shared_m, shared_m)
        cov_m2.flat[:: len(points) + 1] += self.scatter_m**2 / points.count + _LEAST_NOISE_M2
        return np.asarray(cov_m2)


def whitening(cov_m2: Floats) -> Floats:
    """The inverse of the Cholesky factor, for depths whose mean is not known."""
    jitter_m2 = np.diag(1e-5 * cov_m2.diagonal())  # more than the error of the correlation's table
    factor = lapack.dpotrf((cov_m2 + jitter_m2 + UNKNOWN_M2).T, lower=True, overwrite_a=True)[0]
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])


def false_echoes(precision: Floats, pull: Floats) -> Bools:
    """The points that the others miss by far. One drags its neighbours along, so only the worst are named."""
    missed = np.abs(pull) / np.sqrt(precision.diagonal())
    usual = max(1.0, 1.4826 * float(np.median(missed)))
    return np.asarray(missed > max(_FALSE_SIGMAS * usual, 0.7 * missed.max()))


def learn(points: Points, cell_m: float) -> Roughness:
    """By the likelihood of patches spread over the survey. In each, the relief and the dives' levels are its own."""
    neighbours = Neighbours(points.ne_m, cell_m)
    count = min(_PATCHES, len(points) // 80 + 1)
    centres_m = points.ne_m[np.random.default_rng(0).choice(len(points), count, replace=False)]
    patches = [points.take(neighbours.of(centre_m, 0.6)) for centre_m in centres_m]
    place_m = max(float(np.quantile(points.place_sigma_m, 0.25)), 0.01)
    usual, spread, lowest, highest = np.r_[_PRIOR, np.tile(_PATCH_PRIOR, (count, 1))].T
    usual[:2] *= _at_first_sight(patches)

    def roughness(logs: Floats) -> Roughness:
        return Roughness(*[*(usual * np.exp(logs))[: len(_PRIOR)].tolist(), place_m])

    logs = np.zeros(len(usual))
    free = ~np.isin(np.arange(len(logs)), _STRETCHES)
    for turn in range(_MOST_TURNS):
        nudged = [term for term in range(len(_PRIOR)) if free[term] or turn == _EVEN_TURNS]
        models = [roughness(logs + _NUDGE * (np.arange(len(logs)) == term)) for term in nudged]
        rise, information = -logs / spread**2, np.diag(spread**-2.0)
        for own, patch in enumerate(patches, len(_PRIOR)):
            terms = [*nudged, own]
            its_rise, its_information, false = _scored(patch, roughness(logs), models, nudged, np.exp(2 * logs[own]))
            rise[terms] += its_rise
            information[np.ix_(terms, terms)] += its_information
            patches[own - len(_PRIOR)] = patch.take(~false)
        # Lines see few directions, so a grain that is not plain is more often a freak of their crossings.
        if turn == _EVEN_TURNS and _step(rise, information, np.ones_like(free))[1] > _PLAIN_GRAIN * count:
            free[:] = True
        pinned = ((logs <= lowest) & (rise < 0)) | ((logs >= highest) & (rise > 0))
        step, gain = _step(rise, information, free & ~pinned)
        logs = np.clip(logs + step / max(1.0, np.abs(step).max() / _LONGEST_STEP), lowest, highest)
        if turn >= _EVEN_TURNS and gain < _SETTLED:
            break
    return roughness(logs)


def _at_first_sight(patches: list[Points]) -> tuple[float, float]:
    """The relief, and the distance over which half of its variance comes about."""
    apart_m = np.concatenate([pdist(patch.ne_m) for patch in patches])
    halves_m2 = np.concatenate([pdist(patch.depth_m[:, None], "sqeuclidean") / 2 for patch in patches])
    if len(apart_m) < _BANDS:
        return 1.0, 50.0
    bands = np.array_split(np.argsort(apart_m), _BANDS)
    variogram_m2 = np.array([np.median(halves_m2[rows]) for rows in bands]) / 0.455  # the median of chi squared
    half = bands[int(np.argmax(variogram_m2 >= variogram_m2.max() / 2))]
    return max(float(np.sqrt(variogram_m2.max())), 0.02), max(float(apart_m[half].mean()), 1.0)


def _step(rise: Floats, information: Floats, free: Bools) -> tuple[Floats, float]:
    """Newton's, a little damped, and what it should gain."""
    step = np.zeros(len(rise))
    step[free] = np.linalg.solve(information[np.ix_(free, free)] + _DAMPING * np.eye(free.sum()), rise[free])
    return step, float(step @ rise / 2)


def _scored(
    patch: Points, model: Roughness, nudged: list[Roughness], terms: list[int], scale: float
) -> tuple[Floats, Floats, Bools]:
    """The log likelihood's slope and average information, by each term and then by the patch's own relief."""
    seabed_m2, errors_m2 = scale * model.seabed_m2(patch.ne_m, patch.ne_m), model.errors_m2(patch)
    white = whitening(seabed_m2 + errors_m2 + (patch.dive[:, None] == patch.dive))
    precision = white.T @ white
    pull = precision @ (patch.depth_m - patch.depth_m.mean())
    changes_m2 = [
        (scale * each.seabed_m2(patch.ne_m, patch.ne_m) - seabed_m2)
        if term < _SEABED_TERMS
        else each.errors_m2(patch) - errors_m2
        for term, each in zip(terms, nudged, strict=True)
    ]
    slopes_m2 = np.array([*changes_m2, 2 * _NUDGE * seabed_m2]) / _NUDGE
    moved = slopes_m2 @ pull
    rise = (moved @ pull - slopes_m2.reshape(len(moved), -1) @ precision.ravel()) / 2
    return rise, moved @ precision @ moved.T / 2, false_echoes(precision, pull)


@lru_cache(maxsize=2)
def _matern(smoothness: float) -> tuple[Floats, Floats]:
    """The correlation at distances that grow as squares, and its change from each to the next."""
    from scipy.special import gamma, kv

    scaled = np.sqrt(2 * smoothness) * _FARTHEST * (np.arange(1, _STEPS) / _STEPS) ** 2
    values = np.r_[1.0, 2 ** (1 - smoothness) / gamma(smoothness) * scaled**smoothness * kv(smoothness, scaled), 0.0]
    return values, np.diff(values, append=0.0)
