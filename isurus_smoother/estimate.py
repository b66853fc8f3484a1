"""From a log and its mission to a solution, by either method."""

from dataclasses import replace
from functools import partial

import numpy as np

from isurus_core.errors import NoResultError
from isurus_core.ingest.origin import place
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Method
from isurus_core.track import Track
from isurus_smoother.depths import with_depth_sigma
from isurus_smoother.full.vouched import solve_vouched
from isurus_smoother.full.zero import solve_at_best_zero
from isurus_smoother.glider.solve import solve_glider
from isurus_smoother.origin import fit_origin, settle_origin
from isurus_smoother.paper import solve_paper
from isurus_smoother.solution import Solution
from isurus_smoother.time_axis import bridged, with_silences, without_attitude


def _solve_full(log: Log, mission: Mission) -> tuple[Solution, Log]:
    solution, settled = solve_vouched(bridged(log), mission, partial(solve_at_best_zero, mission=mission))
    smoothed = with_silences(solution.smoothed, log.attitude, mission, causal=False)
    realtime = with_silences(solution.realtime, log.attitude, mission, causal=True)
    return replace(solution, smoothed=smoothed, realtime=realtime), settled


def _solve_paper(log: Log, mission: Mission) -> Solution:
    """It takes the heading as read, and so with the error that the mission states."""

    def stated(track: Track) -> Track:
        return replace(track, heading_sigma_rad=np.full(len(track), np.radians(mission.science.heading_sigma_deg)))

    solution = solve_paper(log, mission)
    return replace(solution, smoothed=stated(solution.smoothed), realtime=stated(solution.realtime))


def estimate(log: Log, mission: Mission, method: Method = "full") -> Solution:
    findings = []
    glides = method == "full" and mission.platform == "glider" and len(log.depth) > 1
    declared_at = place(log, mission)
    if len(log.attitude) < 2:
        if method == "paper":
            raise NoResultError("the log has fewer than two attitude samples, and the paper's method needs a heading")
        log, mission, finding = without_attitude(log, mission, glides)
        findings.append(finding)
    if (mission.platform == "torpedo" or method == "paper") and not (len(log.propeller) or len(log.velocity)):
        raise NoResultError(
            "the log has neither propeller speed nor velocity, and dead reckoning needs one of them. Only the full "
            "method does without, if the mission says `platform: hovering` or `platform: glider`"
        )
    log, mission, of_origin = settle_origin(log, mission)
    findings += of_origin
    if glides:
        solution, settled = solve_glider(log, mission, declared_at, _solve_full)
    else:
        solution, settled = _solve_full(log, mission) if method == "full" else (_solve_paper(log, mission), log)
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
