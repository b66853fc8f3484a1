"""From a log and its mission to a solution, by either method."""

from dataclasses import replace

from isurus_core.errors import NoResultError
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Method
from isurus_smoother.depths import with_depth_sigma
from isurus_smoother.full.zero import solve_at_best_zero
from isurus_smoother.origin import fit_origin, settle_origin
from isurus_smoother.paper import solve_paper
from isurus_smoother.solution import Solution


def estimate(log: Log, mission: Mission, method: Method = "full") -> Solution:
    if len(log.attitude) < 2:
        raise NoResultError("the log has fewer than two attitude samples, and dead reckoning needs a heading")
    if (mission.platform == "torpedo" or method == "paper") and not (len(log.propeller) or len(log.velocity)):
        raise NoResultError(
            "the log has neither propeller speed nor velocity, and dead reckoning needs one of them. Only the full "
            "method does without, if the mission says `platform: hovering` or `platform: glider`"
        )
    log, mission, findings = settle_origin(log, mission)
    solution, settled = solve_at_best_zero(log, mission) if method == "full" else (solve_paper(log, mission), log)
    solution = replace(
        solution,
        smoothed=with_depth_sigma(solution.smoothed, settled, mission),
        realtime=with_depth_sigma(solution.realtime, log, mission),
    )
    if mission.plane is None and len(log.gnss):
        plane, finding = fit_origin(log.gnss, solution.smoothed)
        solution = replace(solution, plane=plane)
        findings.append(finding)
    return replace(solution, findings=(*findings, *solution.findings))
