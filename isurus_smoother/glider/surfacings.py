"""Brings a glider's depths and fixes to agree on when it was afloat. A new fix proves that its antenna was clear."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Depth, Gnss, Log
from isurus_core.mission import Mission
from isurus_nav.models.fixes import FIX_SCATTER_M, MAX_FIX_DEPTH_M, fix_sigma_m
from isurus_nav.models.inputs import GLIDER_AFLOAT_M, SURFACE_M
from isurus_smoother.depths import AFLOAT_M

DIVED_M = 4.0
_USUAL_RISE_MPS, _FASTEST_RISE_MPS = 0.15, 0.3
_UNLOGGED_SURFACING_S = 120.0
SHALLOW_M = 15.0  # a long silence between two depths less than this is a surfacing
_LATEST_STAMP_S = 300.0
_DRIFT_MPS = 0.3
_FASTEST_DRIFT_MPS = 2.0
_CARRIED_OVER_S = 60.0


def _fresh(gnss: Gnss) -> Gnss:
    """A glider goes on logging its last fix until it has another."""
    moved = np.diff(gnss.latitude_deg, prepend=np.nan) + 1j * np.diff(gnss.longitude_deg, prepend=np.nan)
    return gnss.take(moved != 0)


def _around(time_s: Floats, known_s: Floats) -> tuple[Ints, Ints]:
    """The samples on either side of each time, or the same twice."""
    before = np.searchsorted(known_s, time_s, "right") - 1
    return before.clip(0), np.searchsorted(known_s, time_s).clip(max=len(known_s) - 1)


def _with_unlogged_surfacings(depth: Depth, fix_s: Floats, afloat_m: float) -> Depth:
    """Many gliders log no depth while they are afloat. This adds their coming up, their fixes and their going down."""
    time_s, below_m = depth.time_s, np.maximum(depth.depth_m - afloat_m, 0.0)
    before, after = _around(fix_s, time_s)
    reached = np.ones(len(fix_s), bool)
    for side in before, after:
        reached &= below_m[side] < _FASTEST_RISE_MPS * np.abs(fix_s - time_s[side])
    silent_s, way_m = np.diff(time_s), below_m[:-1] + below_m[1:]
    paused = silent_s > np.maximum(max(_UNLOGGED_SURFACING_S, 4 * np.median(silent_s)), 2 * way_m / _USUAL_RISE_MPS)
    paused = np.flatnonzero(paused & (np.maximum(below_m[:-1], below_m[1:]) < SHALLOW_M))
    up_s = time_s[paused] + below_m[paused] / _USUAL_RISE_MPS
    down_s = time_s[paused + 1] - below_m[paused + 1] / _USUAL_RISE_MPS
    ends_s = time_s[[0, -1]] + np.array([-1, 1]) * below_m[[0, -1]] / _USUAL_RISE_MPS
    fixed = [np.any(fix_s < time_s[0] + _LATEST_STAMP_S), np.any(fix_s > time_s[-1])]
    ends_s = ends_s[(below_m[[0, -1]] < SHALLOW_M) & fixed]
    added_s = np.setdiff1d(np.r_[fix_s[reached], up_s, down_s, ends_s], time_s)
    added_s = added_s[np.interp(added_s, time_s, below_m) > SURFACE_M - AFLOAT_M]
    at = np.searchsorted(time_s, added_s)
    return Depth(np.insert(time_s, at, added_s), np.insert(depth.depth_m, at, afloat_m))


def _stamped_afloat(gnss: Gnss, depth: Depth, mission: Mission) -> Gnss:
    """The first fix to be stamped under water is moved to when the glider was last afloat, and doubted for that."""
    depth_m = depth.depth_m - mission.mounts.depth.down
    afloat_s = depth.time_s[depth_m < GLIDER_AFLOAT_M]
    if not len(afloat_s):
        return gnss
    nearest_s = afloat_s[np.interp(gnss.time_s, afloat_s, np.arange(len(afloat_s))).round().astype(int)]
    late_s = np.abs(gnss.time_s - nearest_s)
    moved = (np.interp(gnss.time_s, depth.time_s, depth_m) > MAX_FIX_DEPTH_M) & (late_s < _LATEST_STAMP_S)
    time_s = np.where(moved, nearest_s, gnss.time_s)
    sigma_m = np.where(moved, np.hypot(fix_sigma_m(gnss.sigma_m, mission), _DRIFT_MPS * late_s), gnss.sigma_m)
    return replace(gnss, time_s=time_s, sigma_m=sigma_m).take(np.unique(time_s, return_index=True)[1])


def _on_a_boat_s(log: Log) -> Floats:
    """Before the first dive and after the last: until, and from, fixes that move faster than anything adrift."""
    gnss, under_s = log.gnss, log.depth.time_s[log.depth.depth_m > DIVED_M]
    spans_s = np.empty((0, 2))
    if not len(under_s):
        return spans_s
    for begins, its in (True, gnss.time_s < under_s[0]), (False, gnss.time_s > under_s[-1]):
        fixes = gnss.take(its & (np.diff(gnss.time_s // _CARRIED_OVER_S, prepend=-np.inf) > 0))
        if len(fixes) < 3:
            continue
        plane = TangentPlane(fixes.latitude_deg[0], fixes.longitude_deg[0])
        steps_m = np.hypot(*np.diff(plane.to_local(fixes.latitude_deg, fixes.longitude_deg)))
        fast = np.flatnonzero(steps_m > FIX_SCATTER_M + _FASTEST_DRIFT_MPS * np.diff(fixes.time_s))
        if len(fast) > 2:  # one wild fix makes two
            span_s = (-np.inf, fixes.time_s[fast[-1] + 1]) if begins else (fixes.time_s[fast[0]], np.inf)
            spans_s = np.vstack([spans_s, span_s])
    return spans_s


def with_surfacings(log: Log, mission: Mission) -> Log:
    gnss = _fresh(log.gnss)
    depth = _with_unlogged_surfacings(log.depth, gnss.time_s, AFLOAT_M + mission.mounts.depth.down)
    log = replace(log, depth=depth, gnss=_stamped_afloat(gnss, depth, mission))
    return log if len(log.out_of_water_s) else replace(log, out_of_water_s=_on_a_boat_s(log))
