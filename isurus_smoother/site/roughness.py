"""How the seabed and the soundings' errors vary from place to place, as learnt from the soundings themselves."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from isurus_core.arrays import Floats
from isurus_smoother.site.points import Neighbours, Points

UNKNOWN_M2 = 100.0  # the variance of the mean depth of a patch, about that of its points
_PATCHES = 14
_STEPS = 1024  # of the correlation's table, which is finest near 0
_FARTHEST = 16.0  # lengths
_LEAST_NOISE_M2 = 0.005**2
_PATCH_FREEDOM = 8.0  # of the t distribution by which one wild patch does not decide for all
# For each number that is fitted, in the order of the fields: its usual value, and the spread and limits of its log.
_PRIOR = np.array(
    [
        (1.0, 2.0, -5.0, 7.0),
        (50.0, 1.5, -3.5, 5.0),
        (1.2, 0.7, -0.9, 1.6),
        (1.0, 0.3, -1.2, 1.2),
        (1.0, 0.3, -1.2, 1.2),
        (0.05, 1.5, -3.0, 5.0),
        (0.4, 0.5, -2.0, 4.0),
        (60.0, 0.7, -1.5, 3.0),
        (0.4, 0.7, -2.0, 1.0),
    ]
)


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
        cov_m2.flat[:: len(points) + 1] += self.scatter_m**2 / points.count + _LEAST_NOISE_M2 + 1e-5 * self.relief_m**2
        return np.asarray(cov_m2)


def learn(points: Points, cell_m: float) -> Roughness:
    """By the likelihood of patches spread over the survey. Within a patch, each dive may have a level of its own."""
    from scipy.optimize import minimize

    neighbours = Neighbours(points.ne_m, cell_m)
    count = min(_PATCHES, len(points) // 60 + 1)
    centres_m = points.ne_m[np.random.default_rng(0).choice(len(points), count, replace=False)]
    patches = [points.take(neighbours.of(centre_m, 0.6)) for centre_m in centres_m]
    levels_m2 = [UNKNOWN_M2 + (patch.dive[:, None] == patch.dive) for patch in patches]
    usual, spread = _PRIOR[:, :2].T
    place_m = max(float(np.quantile(points.place_sigma_m, 0.25)), 0.01)

    def roughness(logs: Floats) -> Roughness:
        return Roughness(*[*(usual * np.exp(logs)).tolist(), place_m])

    def cost(logs: Floats) -> float:
        model = roughness(logs)
        misfit = sum(_misfit(model, *each) for each in zip(patches, levels_m2, strict=True))
        return float(misfit + 0.5 * np.sum((logs / spread) ** 2)) / (10 * count)

    options = {"maxiter": 30, "ftol": 1e-4, "eps": 1e-4}
    best = minimize(cost, np.zeros(len(usual)), method="L-BFGS-B", bounds=_PRIOR[:, 2:], options=options)
    return roughness(best.x)


def _misfit(model: Roughness, patch: Points, levels_m2: Floats) -> float:
    cov_m2 = model.seabed_m2(patch.ne_m, patch.ne_m) + model.errors_m2(patch) + levels_m2
    factor, failed = lapack.dpotrf(cov_m2.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        return 1e6
    white = lapack.dtrtrs(factor, patch.depth_m - patch.depth_m.mean(), lower=True)[0]
    surprise = (_PATCH_FREEDOM + len(patch)) / 2 * np.log1p(white @ white / _PATCH_FREEDOM)
    return float(np.log(factor.diagonal()).sum() + surprise)


@lru_cache(maxsize=4)
def _matern(smoothness: float) -> tuple[Floats, Floats]:
    """The correlation at distances that grow as squares, and its change from each to the next."""
    from scipy.special import gamma, kv

    scaled = np.sqrt(2 * smoothness) * _FARTHEST * (np.arange(1, _STEPS) / _STEPS) ** 2
    values = np.r_[1.0, 2 ** (1 - smoothness) / gamma(smoothness) * scaled**smoothness * kv(smoothness, scaled), 0.0]
    return values, np.diff(values, append=0.0)
