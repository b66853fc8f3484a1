"""The full method from end to end."""

from dataclasses import replace

import numpy as np

from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.log import Log, Ranges
from isurus_core.mission import Mission
from isurus_core.mission.schema import Start
from isurus_nav.live.navigator import FullNavigator
from isurus_nav.models import observation
from isurus_nav.models.prior import prior_of
from isurus_smoother.full.calibration import calibration_of, current_of
from isurus_smoother.full.check import left_out_check
from isurus_smoother.full.fill import fill, position_covs
from isurus_smoother.full.first_pass import first_pass
from isurus_smoother.full.fit import Fit, best_fit
from isurus_smoother.full.linearise import linearise
from isurus_smoother.full.nodes import dive_of
from isurus_smoother.full.remarks import remarks
from isurus_smoother.inputs import residuals_of
from isurus_smoother.replay import replay
from isurus_smoother.solution import Residuals, Solution

FEWEST_TO_START = 10  # with fewer measurements, finding no start says nothing against them
COVERING_SHARE = 0.2  # the weight at which a rival track falls inside the 95 % ellipse
LIKELY_RIVAL = 0.01

_RELATIVE = Finding(
    "relative_track",
    "warning",
    "No start, GNSS or ranges place this dive, so north and east count from where it began.",
    "Give `start` in the mission file, or a known position among its edits.",
)


def _residuals(fit: Fit) -> Residuals:
    dive, row_nodes = fit.dive, fit.layout.row_nodes
    rows = dive.node_ping[row_nodes] >= 0
    residual_m = linearise(fit.states, dive.nodes, dive.tallies, dive.since, fit.links, row_nodes)[3][rows]
    reasons = np.select(
        [fit.trust[rows] > 0.5, fit.bursts[row_nodes[rows]], residual_m > 0], ["ok", "burst", "too_long"], "too_short"
    )
    return residuals_of(dive.pings, dive.node_ping[row_nodes[rows]], residual_m, reasons)


def smooth_full(log: Log, mission: Mission) -> Solution:
    """All but the real-time track, for which the smoothed one stands in."""
    prior = prior_of(mission)
    dive = dive_of(log, mission, prior.centre_m)
    first = first_pass(dive, mission, prior, started=mission.start is not None)
    if first is None:
        measured = np.sum(dive.nodes[:, observation.KIND] != observation.BEAT)
        if measured >= FEWEST_TO_START:
            raise NoResultError(
                f"no start was found: the {measured} ranges and fixes never agree on one place. Give `start` in the "
                "mission file (a single beacon needs it unless the vehicle turns), and check the beacons' ids, "
                "positions and turnaround times"
            )
        adrift = mission.model_copy(update={"start": Start(north=0, east=0, sigma=0), "origin": None})
        solution = smooth_full(replace(log, ranges=Ranges()), adrift)
        pings = [ping._replace(fault=ping.fault or "not_started") for ping in dive.pings]
        residuals = residuals_of(pings, np.empty(0, int), np.empty(0), np.empty(0, str))
        return replace(solution, residuals=residuals, findings=(_RELATIVE, *solution.findings))

    fit, answer = best_fit(dive, mission, prior, first)
    covs = position_covs(fit.states, answer.kept_cov)
    for share, offset_m in first.rivals:
        weight = max(share, COVERING_SHARE) if share > LIKELY_RIVAL else share
        covs += weight * offset_m[:, :, None] * offset_m[:, None, :]
    track, reckoned_m = fill(dive, fit.states, covs, prior.centre_m)
    solution = Solution(
        method="full",
        start_s=log.start_s,
        plane=mission.plane,
        smoothed=track,
        realtime=track,
        dead_reckoning_ne_m=reckoned_m,
        residuals=_residuals(fit),
        calibration=calibration_of(fit, mission, answer.last_cov),
        current=current_of(fit, answer.kept_cov),
        check=left_out_check(fit),
        findings=(),
    )
    return replace(solution, findings=remarks(fit, first, mission, solution))


def solve_full(log: Log, mission: Mission) -> Solution:
    return replace(smooth_full(log, mission), realtime=replay(log, mission, FullNavigator(mission)))
