"""A position that the user vouches for may be mistyped, so it is first held against the track without it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.log import Log, Positions
from isurus_core.mission import Mission
from isurus_smoother.full.wording import towards
from isurus_smoother.solution import Solution

CONTRADICTED_SIGMAS = 4.0
WITNESS_REACH_S = 60.0
_CURE = "Check its time and its place under `edits.positions`."


def _aided_s(log: Log, solution: Solution) -> Floats:
    return np.r_[log.gnss.time_s, log.fixes.time_s, solution.residuals.time_s[solution.residuals.accepted]]


def solve_vouched(log: Log, mission: Mission, solve: Callable[[Log], tuple[Solution, Log]]) -> tuple[Solution, Log]:
    """One that the ranges or fixes of its time contradict is left out. Against dead reckoning alone, it is used."""
    known = log.positions
    if not len(known) or not (mission.start or len(log.ranges) or len(log.usbl) or len(log.gnss) or len(log.fixes)):
        return solve(log)
    try:
        unaided, settled = solve(replace(log, positions=Positions()))
    except NoResultError:
        return solve(log)
    if any(finding.undermines or finding.code == "relative_track" for finding in unaided.findings):
        return solve(log)

    near = unaided.smoothed.take(np.searchsorted(unaided.smoothed.time_s[:-1], known.time_s))
    off_m = np.column_stack([known.north_m - near.north_m, known.east_m - near.east_m])
    cov_m2 = near.cov_ne_m2 + known.sigma_m[:, None, None] ** 2 * np.eye(2)
    contradicted = np.einsum("ni,nij,nj->n", off_m, np.linalg.inv(cov_m2), off_m) > CONTRADICTED_SIGMAS**2
    witnessed = np.abs(_aided_s(log, unaided) - known.time_s[:, None]).min(axis=1, initial=np.inf) < WITNESS_REACH_S
    used = ~(contradicted & witnessed)
    solution, settled = solve(replace(log, positions=known.take(used))) if used.any() else (unaided, settled)
    if (contradicted & used).any():
        both = solution.smoothed.covering(unaided.smoothed)
        solution = replace(solution, smoothed=replace(both, cov_ne_m2=both.cov_ne_m2 + unaided.smoothed.cov_ne_m2))

    findings = []
    for row in np.flatnonzero(contradicted):
        message = f"The known position at {known.time_s[row]:.0f} s into the log lies {towards(complex(*off_m[row]))} "
        if used[row]:
            message += "from where dead reckoning puts the vehicle. It is used, and the ellipses cover both."
        else:
            message += "from where the ranges and fixes put the vehicle, and is not used."
        findings.append(
            Finding("position_contradicted", "warning", message, _CURE, spans_s=((float(known.time_s[row]),) * 2,))
        )
    return replace(solution, findings=(*findings, *solution.findings)), settled
