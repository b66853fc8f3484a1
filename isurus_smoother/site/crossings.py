"""Where one pass of the altimeter crosses another, and by how much their depths differ there."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from isurus_core.arrays import Bools, Floats, Ints
from isurus_smoother.results.gaps import longest_step_s
from isurus_smoother.results.tables import Table
from isurus_smoother.site.levelling import Levels
from isurus_smoother.site.points import Points
from isurus_smoother.site.site import Site

_STEP_M = 3.0  # a pass is straight over so much, whatever the roll does to the footprint
_LEAST_SINE = np.sin(np.radians(20.0))  # at a flatter angle, passes run together
_LEAST_LOOP = 8  # steps
_ONE_CROSSING_M = 6.0
_SAME_CROSSING_S = 60.0


def crossings(site: Site, points: Points, levels: Levels) -> Table:
    """`points` are those of the site's dives as adjusted, in their order. A difference is the first less the second."""
    table = _crossed(points)
    before = _crossed(Points.of([dive.before.soundings for dive in site.dives]))
    excess_m = [levels.of(table[f"dive_{side}"], table[f"time_{side}"])[0] for side in "12"]
    return table | {
        "difference_before": _matched(table, before),
        "difference_levelled": table["difference"] - excess_m[0] + excess_m[1],
        "is_check": ~_fitted(site)[table["dive_1"], table["dive_2"]],
    }


def _fitted(site: Site) -> Bools:
    """For each pair of dives, whether the fit drew their soundings together.

    It did if one was placed by the other, or both by the same seabed. That holds for two passes of one dive too.
    """
    seabeds = [{*dive.placed_by, *([""] if site.chart else [])} for dive in site.dives]
    used = np.array([[other.name in seabed for other in site.dives] for seabed in seabeds], bool, ndmin=2)
    shared = np.array([[bool(one & other) for other in seabeds] for one in seabeds], bool, ndmin=2)
    return np.asarray(used | used.T | shared)


def _crossed(points: Points) -> Table:
    import shapely

    points = points.take(np.lexsort([points.time_s, points.dive]))
    begin, end = _steps(points)
    start_m, along_m = points.ne_m[begin], points.ne_m[end] - points.ne_m[begin]
    segments = shapely.linestrings(np.stack([start_m, start_m + along_m], axis=1))
    one, other = shapely.STRtree(segments).query(segments)
    dive = points.dive[begin]
    turn_m2 = _cross(along_m[one], along_m[other])
    length_m = np.hypot(*along_m.T)
    kept = np.abs(turn_m2) > _LEAST_SINE * length_m[one] * length_m[other]
    kept &= other - one > _LEAST_LOOP * (dive[one] == dive[other])
    one, other, turn_m2 = one[kept], other[kept], turn_m2[kept]
    shares = np.array([_cross(start_m[other] - start_m[one], along_m[rows]) / turn_m2 for rows in (other, one)])
    place_m = start_m[one] + shares[0, :, None] * along_m[one]

    # A craft that hovers crosses its own path without end.
    rows = np.flatnonzero(((shares >= 0) & (shares < 1)).all(axis=0))
    keys = np.c_[dive[one], dive[other], np.floor(place_m / _ONE_CROSSING_M)][rows]
    rows = rows[np.unique(keys, axis=0, return_index=True)[1]]
    rows = rows[np.lexsort([other[rows], one[rows], dive[other[rows]], dive[one[rows]]])]

    table: Table = {"north": place_m[rows, 0], "east": place_m[rows, 1]}
    sigmas_m = []
    for side, step, share in zip("12", (one[rows], other[rows]), shares[:, rows], strict=True):
        at = begin[step] + share * (end[step] - begin[step])
        table[f"dive_{side}"] = dive[step]
        table[f"time_{side}"] = _between(points.time_s, at)
        table[f"depth_{side}"] = _between(points.depth_m, at)
        sigmas_m.append(_between(points.sigma_m, at))
    return table | {"difference": table["depth_1"] - table["depth_2"], "allowed_95": 1.96 * np.hypot(*sigmas_m)}


def _steps(points: Points) -> tuple[Ints, Ints]:
    """The rows at which each straight piece begins and ends. None spans a gap in the soundings."""
    joined = np.zeros(len(points), bool)
    for dive in np.unique(points.dive):
        rows = np.flatnonzero(points.dive == dive)
        joined[rows[1:]] = np.diff(points.time_s[rows]) <= longest_step_s(points.time_s[rows])
    places = (points.ne_m @ np.array([1, 1j])).tolist()
    steps = []
    begin = 0
    for row, is_joined in enumerate(joined.tolist()):
        if not is_joined:
            begin = row
        elif abs(places[row] - places[begin]) >= _STEP_M:
            steps.append((begin, row))
            begin = row
    begins, ends = np.array(steps, int).reshape(-1, 2).T
    return begins, ends


def _matched(after: Table, before: Table) -> Floats:
    """The difference where the same two passes crossed before the adjustment, if they did."""
    if not len(before["north"]) or not len(after["north"]):
        return np.full(len(after["north"]), np.nan)

    def keys(table: Table) -> Floats:
        apart = 2 * _SAME_CROSSING_S
        return np.c_[apart * table["dive_1"], apart * table["dive_2"], table["time_1"], table["time_2"]]

    rows = KDTree(keys(before)).query(keys(after), distance_upper_bound=_SAME_CROSSING_S)[1]
    return np.asarray(np.r_[before["difference"], np.nan][rows])


def _between(values: Floats, at: Floats) -> Floats:
    return np.interp(at, np.arange(len(values)), values) if len(values) else at


def _cross(one: Floats, other: Floats) -> Floats:
    return one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]


def involving(table: Table, dives: Sequence[int]) -> Bools:
    return np.isin(table["dive_1"], dives) | np.isin(table["dive_2"], dives)


def agreement(table: Table, rows: Bools, column: str = "difference") -> dict[str, float]:
    """Of the chosen crossings that have a value in that column."""
    rows = rows & np.isfinite(table[column])
    difference_m = table[column][rows]
    if not len(difference_m):
        return {"count": 0, "mean": np.nan, "rms": np.nan, "within_95": np.nan}
    return {
        "count": len(difference_m),
        "mean": float(difference_m.mean()),
        "rms": float(np.sqrt(np.mean(difference_m**2))),
        "within_95": float(np.mean(np.abs(difference_m) <= table["allowed_95"][rows])),
    }


def disagree(table: Table, rows: Bools) -> bool:
    """Whether, even with the dives levelled, far more of them are outside their uncertainty than chance allows."""
    from scipy.stats import binom

    outside = int(np.sum(np.abs(table["difference_levelled"][rows]) > table["allowed_95"][rows]))
    return outside > 0.2 * rows.sum() and bool(binom.sf(outside - 1, rows.sum(), 0.1) < 0.01)
