"""The soundings of any number of dives, as the surface takes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.spatial import KDTree

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.frames import ELLIPSE_95
from isurus_smoother.results.tables import Table
from isurus_smoother.science.soundings import trusted

_ONE_PASS_S = 30.0  # soundings of one cell are averaged only if they are as close in time
_IN_TILE = 56
_WIDEST_TILE = 32  # cells
_NEAR = 110
_FARTHER = 30  # at each coarser level
_LEVELS = (4, 12, 36)  # their spacing, in cells


@dataclass(frozen=True)
class Points:
    ne_m: Floats  # (n, 2)
    depth_m: Floats
    sigma_m: Floats  # as stated. Neighbours in time share most of it.
    place_sigma_m: Floats
    time_s: Floats
    dive: Ints  # counted from 0
    count: Floats  # of the echoes that were averaged

    @classmethod
    def of(cls, tables: Sequence[Table | None]) -> "Points":
        """From a table of soundings for each dive, all on one plane. Suspect rows are left out."""
        kept = {dive: trusted(table) for dive, table in enumerate(tables) if table}

        def joined(name: str) -> Floats:
            return np.concatenate([np.empty(0), *(table[name] for table in kept.values())])

        points = cls(
            np.c_[joined("north"), joined("east")],
            joined("depth"),
            joined("depth_uncertainty_95") / 1.96,
            joined("uncertainty_95") / ELLIPSE_95,
            joined("time"),
            np.repeat(np.array(list(kept), int), [len(table["time"]) for table in kept.values()]),
            np.ones(len(joined("time"))),
        )
        return points.take(np.isfinite(points.sigma_m + points.place_sigma_m))

    def __len__(self) -> int:
        return len(self.depth_m)

    @property
    def radius_95_m(self) -> Floats:
        return ELLIPSE_95 * self.place_sigma_m

    def take(self, rows: Ints | Bools) -> "Points":
        return Points(*(getattr(self, field.name)[rows] for field in fields(self)))

    def lowered(self, by_m: Floats) -> "Points":
        return replace(self, depth_m=self.depth_m + by_m)

    def averaged(self, cell_m: float) -> "Points":
        """One point for each pass through each cell."""
        keys = np.c_[self.dive, np.floor(self.ne_m / cell_m), self.time_s // _ONE_PASS_S]
        order = np.lexsort(keys.T)
        firsts = np.flatnonzero(np.r_[True, np.diff(keys[order], axis=0).any(axis=1)])
        count = np.add.reduceat(self.count[order], firsts)

        def mean(values: Floats) -> Floats:
            return np.asarray(np.add.reduceat((values * self.count)[order], firsts) / count)

        ne_m = np.c_[mean(self.ne_m[:, 0]), mean(self.ne_m[:, 1])]
        means = map(mean, (self.depth_m, self.sigma_m, self.place_sigma_m, self.time_s))
        return Points(ne_m, *means, self.dive[order][firsts], count)  # type: ignore[call-arg, arg-type]


@dataclass(frozen=True)
class Tile:
    first: Ints  # row and column
    size: int  # cells
    rows: Ints  # of the points in it


class Neighbours:
    """All the points near a place, and ever fewer farther off, so that the next lines are always among them."""

    def __init__(self, ne_m: Floats, cell_m: float) -> None:
        rows = np.arange(len(ne_m))
        self._levels = [(KDTree(ne_m), rows, _NEAR)]
        for cells in _LEVELS:
            key = np.floor(ne_m[rows] / (cells * cell_m))
            rows = rows[np.unique(key[:, 0] + 1j * key[:, 1], return_index=True)[1]]
            self._levels.append((KDTree(ne_m[rows]), rows, _FARTHER if cells > _LEVELS[0] else 2 * _FARTHER))

    def of(self, centre_m: Floats, share: float = 1.0) -> Ints:
        found = [
            rows[np.atleast_1d(tree.query(centre_m, min(round(share * count), len(rows)))[1])]
            for tree, rows, count in self._levels
        ]
        return np.unique(np.concatenate(found))


def tiles(cells: Floats, wanted: Bools, most: int = _IN_TILE, widest: int = _WIDEST_TILE) -> Iterator[Tile]:
    """Squares that cover the wanted cells of a grid, and are small where the points, given in its cells, are dense."""
    size = widest * 2 ** max(int(np.ceil(np.log2(max(wanted.shape) / widest))), 0)
    waiting = [Tile(np.zeros(2, int), size, np.arange(len(cells)))]
    while waiting:
        tile = waiting.pop()
        row, column = tile.first
        if not wanted[row : row + tile.size, column : column + tile.size].any():
            continue
        if tile.size <= 2 or (tile.size <= widest and len(tile.rows) <= most):
            yield tile
            continue
        half = tile.size // 2
        beyond = cells[tile.rows] >= tile.first + half
        for corner in np.ndindex(2, 2):
            waiting.append(Tile(tile.first + half * np.array(corner), half, tile.rows[(beyond == corner).all(axis=1)]))
