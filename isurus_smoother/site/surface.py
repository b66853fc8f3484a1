"""The seabed between the lines, by kriging, a tile at a time."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.chart import Chart
from isurus_smoother.site.points import Neighbours, Points, Tile, tiles
from isurus_smoother.site.roughness import UNKNOWN_M2, Roughness, false_echoes, learn, whitening

POINT_CELLS = 1.5  # soundings are averaged over so many cells
_USUAL_CELL_M = (0.25, 2.0)
_LEAST_ACROSS = 50  # cells
_MOST_POINTS = 25_000  # a cell that is chosen here grows until there are no more of them
_MOST_CELLS = 2_000_000
_BRIDGED_M = (30.0, 250.0)  # the limits of half of the widest gap that is filled
_MOST_UNKNOWN = 0.6  # of the relief: with a larger sigma, a depth is hardly more than the mean of the site
_ALWAYS_KNOWN_M = 0.15
_ROUNDS = 6
_RELIEF_WEIGHT = 3.0  # of the whole survey's relief against a tile's own, in soundings


def surface(points: Points, cell_m: float | None = None, roughness: Roughness | None = None) -> Chart:
    """NaN where the soundings do not support a depth. The dives must be on one level: see `levelling`.

    `sigma_m` is that of the shape. What all soundings share is not in it: a shift of the whole is `place_sigma_m`.
    """
    if not len(points):
        return Chart("the soundings", (0.0, 0.0), 1.0, np.full((2, 2), np.nan), np.full((2, 2), np.nan))
    cell_m = cell_m or usual_cell_m(points)
    means = points.averaged(POINT_CELLS * cell_m)
    roughness = roughness or learn(means, cell_m)
    bridged = float(np.clip(roughness.length_m, *_BRIDGED_M)) / cell_m
    margin = max(min(bridged / 6, 5.0), 2.0)
    first_m = (np.floor(points.ne_m.min(axis=0) / cell_m) - np.ceil(margin)) * cell_m
    sounded = np.zeros(np.ceil((points.ne_m.max(axis=0) - first_m) / cell_m + margin + 1).astype(int), bool)
    sounded[tuple(np.round((points.ne_m - first_m) / cell_m).astype(int).T)] = True
    wanted, beside = _enclosed(sounded, bridged, margin)

    sums = np.zeros((4, *wanted.shape))
    neighbours = Neighbours(means.ne_m, cell_m)
    for tile in tiles((means.ne_m - first_m) / cell_m, wanted):
        rows, columns, weight = _feathered(tile, wanted)
        near = means.take(neighbours.of(first_m + (tile.first + tile.size / 2) * cell_m))
        made = Patch.of(near, roughness).at(first_m + np.c_[rows, columns] * cell_m)
        sums[:, rows, columns] += weight * np.array([np.ones(len(rows)), *made])
    depth_m, variance_m2, relief_m2 = sums[1:] / np.where(wanted, sums[0], np.nan)

    known = beside | (variance_m2 <= np.maximum(_MOST_UNKNOWN**2 * relief_m2, _ALWAYS_KNOWN_M**2))
    depth_m, sigma_m = np.where(known, [depth_m, np.sqrt(variance_m2)], np.nan)
    place_sigma_m = float(np.median(points.place_sigma_m))
    return Chart("the soundings", (first_m[0], first_m[1]), cell_m, depth_m, sigma_m, place_sigma_m)


def usual_cell_m(points: Points) -> float:
    """Fine enough to place a dive by, and coarse enough to take seconds."""
    extent_m = float(np.ptp(points.ne_m, axis=0).max())
    cell_m = max(float(np.clip(extent_m / _LEAST_ACROSS, *_USUAL_CELL_M)), cell_for_m(points, _MOST_CELLS))
    for _ in range(4):
        if len(points.averaged(POINT_CELLS * cell_m)) > _MOST_POINTS:
            cell_m *= 1.5
    return cell_m


def cell_for_m(points: Points, count: int) -> float:
    """The size at which so many cells cover the soundings."""
    return float(np.sqrt(np.prod(np.ptp(points.ne_m, axis=0) + 20.0) / count))


@dataclass(frozen=True)
class Patch:
    """The soundings round one place, less the false ones, with the relief that the seabed has there."""

    points: Points
    rows: Ints  # of those that were given
    roughness: Roughness
    scale: float  # on the variance of the whole survey's seabed
    whitening: Floats  # the inverse of the covariance's Cholesky factor
    mean_m: float

    @classmethod
    def of(cls, points: Points, roughness: Roughness, levels_m2: float = 0.0) -> "Patch":
        """`levels_m2` is the variance of each dive's own level."""
        seabed_m2 = roughness.seabed_m2(points.ne_m, points.ne_m)
        errors_m2 = roughness.errors_m2(points) + levels_m2 * (points.dive[:, None] == points.dive)
        mean_m = float(np.median(points.depth_m))
        rows = np.arange(len(points))
        scale = 1.0
        for _ in range(_ROUNDS):
            patch = cls(points, rows, roughness, scale, whitening(scale * seabed_m2 + errors_m2), mean_m)
            precision = patch.whitening.T @ patch.whitening
            pull = precision @ (points.depth_m - mean_m)
            false = false_echoes(precision, pull)
            if false.any():
                points, rows = points.take(~false), rows[~false]
                seabed_m2, errors_m2 = seabed_m2[~false][:, ~false], errors_m2[~false][:, ~false]
                continue
            # MacKay's step towards the likeliest variance.
            seen, expected = scale * (pull @ seabed_m2 @ pull), scale * np.vdot(precision, seabed_m2)
            change = (seen + _RELIEF_WEIGHT / scale) / (expected + _RELIEF_WEIGHT)
            if 0.6 < change < 1.4:
                break
            scale = min(scale * change, 1e3)
        return patch

    def with_levels_known(self) -> "Patch":
        seabed_m2 = self.scale * self.roughness.seabed_m2(self.points.ne_m, self.points.ne_m)
        return replace(self, whitening=whitening(seabed_m2 + self.roughness.errors_m2(self.points)))

    @property
    def white_depths(self) -> Floats:
        return self.whitening @ (self.points.depth_m - self.mean_m)

    def at(self, ne_m: Floats) -> tuple[Floats, Floats, Floats]:
        """The depth, its variance, and the variance that it would have with no soundings."""
        shared_m2 = self.scale * self.roughness.seabed_m2(ne_m, self.points.ne_m) + UNKNOWN_M2
        white = blas.dtrmm(1.0, self.whitening, shared_m2.T, lower=True, overwrite_b=True)
        depth_m = self.mean_m + self.white_depths @ white
        relief_m2 = np.full(len(ne_m), self.scale * self.roughness.relief_m**2)
        return depth_m, np.maximum(relief_m2 + UNKNOWN_M2 - np.einsum("ij,ij->j", white, white), 1e-6), relief_m2


def _enclosed(sounded: Bools, bridged: float, margin: float) -> tuple[Bools, Bools]:
    """The cells where a disc of radius `bridged` does not fit between soundings; and those beside a sounding."""
    from scipy.ndimage import distance_transform_edt

    pad = int(min(bridged, max(sounded.shape))) + 2
    away = distance_transform_edt(~np.pad(sounded, pad))
    inside = distance_transform_edt(away <= pad - 2) > pad - 2 - margin
    beside = away[pad:-pad, pad:-pad] < 1.5
    return inside[pad:-pad, pad:-pad] | beside, beside


def _feathered(tile: Tile, wanted: Bools) -> tuple[Ints, Ints, Floats]:
    """The wanted cells of a tile and its rim, with weights that fall towards the edge, so that no seam shows."""
    rim = max(tile.size // 8, 1)
    steps = np.arange(-rim, tile.size + rim)
    ramp = np.minimum(np.minimum(steps + rim + 0.5, tile.size + rim - 0.5 - steps) / (2 * rim), 1.0)
    low = np.maximum(tile.first - rim, 0)
    high = tile.first + tile.size + rim
    rows, columns = np.array(np.nonzero(wanted[low[0] : high[0], low[1] : high[1]])) + low[:, None]
    return rows, columns, ramp[rows - tile.first[0] + rim] * ramp[columns - tile.first[1] + rim]
