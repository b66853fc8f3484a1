"""A glider's deployment from end to end. The fit itself is the full method's."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from isurus_core.geodesy import TangentPlane
from isurus_core.log import Gnss, Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Start
from isurus_smoother.glider.pieces import cut, joined, pieces_of, trimmed
from isurus_smoother.glider.planes import OwnPlane
from isurus_smoother.glider.rows import ASSUMED_PITCH_SHARE, NO_PITCH, with_rows
from isurus_smoother.glider.surfacings import with_surfacings
from isurus_smoother.solution import Solution

Solve = Callable[[Log, Mission], tuple[Solution, Log]]

_STARTING_FIXES, _STARTING_S = 5, 60.0  # so many, so soon, give the filter its own start
_START_SIGMA_M = 1000.0  # wide enough to add nothing to the fix that it comes from
_WIDEST_START_M = 1e5
_USUAL_SPEED_MPS = 0.3  # through the water
_FASTEST_MPS = 0.7


def _has_only_surfacings(log: Log, mission: Mission) -> bool:
    """Anything else ties the log to the mission's plane, or one of its times to another."""
    others = mission.beacons, log.fixes, log.same_spots
    tied = any(len(other) for other in others) or log.chart is not None or log.from_other_dives is not None
    return bool(mission.plane and len(log.gnss) and not tied)


def _start(log: Log, mission: Mission, gnss: Gnss) -> Start | None:
    """A glider's fixes may be too few to agree on a start, and the first may come hours into the log."""
    first_s, plane = log.attitude.time_s[0], mission.plane
    if not plane or np.sum(log.gnss.time_s < first_s + _STARTING_S) >= _STARTING_FIXES:
        return None
    nearest = np.argsort(np.abs(gnss.time_s - first_s))[:3]
    north_m, east_m = plane.to_local(gnss.latitude_deg[nearest], gnss.longitude_deg[nearest])
    sigma_m = _START_SIGMA_M + _FASTEST_MPS * np.abs(gnss.time_s[nearest] - first_s).max()
    return Start(
        north=float(np.median(north_m)), east=float(np.median(east_m)), sigma=min(float(sigma_m), _WIDEST_START_M)
    )


def _solve_piece(log: Log, mission: Mission, all_fixes: Gnss, declared_at: TangentPlane, solve: Solve) -> Solution:
    if plane := OwnPlane.of(log, mission, declared_at):
        log, mission = plane.entered(log, mission)
    start = None if mission.start else _start(log, mission, all_fixes)
    solution = solve(log, mission.model_copy(update={"start": mission.start or start}))[0]
    if start:  # which the vehicle did not know
        live = solution.realtime
        known = np.where(live.time_s >= log.gnss.time_s.min(initial=np.inf), 1.0, np.nan)
        cov_m2 = live.cov_ne_m2 * known[:, None, None]
        live = replace(live, north_m=live.north_m * known, east_m=live.east_m * known, cov_ne_m2=cov_m2)
        solution = replace(solution, realtime=live)
    return plane.left(solution) if plane else solution


def _solve_in_pieces(log: Log, mission: Mission, solve: Callable[[Log, Mission], Solution]) -> Solution:
    pieces = pieces_of(log.attitude.time_s, log.gnss.time_s)
    if len(pieces) < 2:
        return solve(cut(log, pieces[0]) if pieces else log, mission)
    solutions = []
    for piece in pieces:
        solutions.append(trimmed(solve(cut(log, piece), mission), piece))
        mission = mission.model_copy(update={"start": None})
    return joined(solutions, pieces)


def _with_doubts(solution: Solution, speed_sigma_mps: float) -> Solution:
    """What widens the track's ellipses widens each dive's current too."""
    dives = (
        replace(one, sigma_mps=math.hypot(solution.widened_by * one.sigma_mps, speed_sigma_mps))
        for one in solution.dive_currents
    )
    return replace(solution, dive_currents=tuple(dives))


def solve_glider(log: Log, mission: Mission, declared_at: TangentPlane | None, solve: Solve) -> tuple[Solution, Log]:
    """With the log as it then stands. It must have depths. The mission's declination is that of `declared_at`."""
    has_heading = len(log.attitude) > 0
    log, findings = with_rows(with_surfacings(log, mission))
    if declared_at and _has_only_surfacings(log, mission):
        solve_piece = partial(_solve_piece, all_fixes=log.gnss, declared_at=declared_at, solve=solve)
        solution = _solve_in_pieces(log, mission, solve_piece)
    else:
        solution, log = solve(log, mission)
    solution = _with_doubts(solution, ASSUMED_PITCH_SHARE * _USUAL_SPEED_MPS * (NO_PITCH in findings))
    if not has_heading:  # what was fitted as the current is its own motion too
        solution = replace(solution, current=None, dive_currents=())
    return replace(solution, findings=(*findings, *solution.findings)), log
