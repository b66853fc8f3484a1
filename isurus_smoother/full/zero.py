"""Gauge or absolute pressure, where the log itself cannot tell: the ranges to beacons of known depth may."""

from dataclasses import replace

from isurus_core.findings import Finding
from isurus_core.log import Depth, Log
from isurus_core.mission import Mission
from isurus_smoother.full.solve import solve_full
from isurus_smoother.full.trials import LOG_ODDS_PER_ROW
from isurus_smoother.solution import Solution

_SETTLED_LOG_ODDS = 5.0


def solve_at_best_zero(log: Log, mission: Mission) -> tuple[Solution, Log]:
    """With the log as it then stands."""
    doubt, first = log.depth_doubt, solve_full(log, mission)
    solution = first.solution
    if not (doubt.other_zero_m and solution.residuals.accepted.any() and (doubt.other_is_likely or first.has_faults)):
        return solution, log
    certain = replace(doubt, other_zero_m=0.0, other_is_likely=False)
    other_log = replace(log, depth=Depth(log.depth.time_s, log.depth.depth_m + doubt.other_zero_m), depth_doubt=certain)
    other = solve_full(other_log, mission)
    log_odds = other.log_evidence - first.log_evidence
    stated = all("depth" in beacon.model_fields_set for beacon in mission.fixed_beacons)
    if not (stated and abs(log_odds) > _SETTLED_LOG_ODDS + LOG_ODDS_PER_ROW * len(solution.residuals)):
        covered = replace(solution, smoothed=solution.smoothed.covering(other.solution.smoothed))
        return covered if doubt.other_is_likely else solution, log
    if log_odds < 0 and not doubt.other_is_likely:
        return solution, log
    if log_odds > 0:
        solution = replace(other.solution, realtime=solution.realtime)
    log = other_log if log_odds > 0 else replace(log, depth_doubt=certain)
    message = (
        "The ranges show whether the depth cell reads gauge or absolute pressure: "
        f"the vehicle's least depth is {log.depth.depth_m.min():.1f} m."
    )
    finding = Finding("surface_from_ranges", "info", message, "Give what the cell reads in air as `surface_pressure`.")
    return replace(solution, findings=(finding, *solution.findings)), log
