"""The full method from end to end."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.chart import Chart
from isurus_core.doctor import legs
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.log import Fixes, Log, Ranges, Usbl
from isurus_core.mission import Mission
from isurus_core.mission.schema import Start
from isurus_core.pings import Pings
from isurus_core.track import Track
from isurus_nav.live.navigator import FullNavigator, is_adrift
from isurus_nav.models.faults import SWAY, SWING
from isurus_nav.models.north import doubted_declination_rad
from isurus_smoother.depths import AFLOAT_M
from isurus_smoother.full import check
from isurus_smoother.full.amendments import AMENDED, Amendments, cell_offset_m
from isurus_smoother.full.calibration import calibration_of, current_of
from isurus_smoother.full.causes import SURE_SWING_LOG_ODDS, causes
from isurus_smoother.full.chart_remarks import chart_remarks
from isurus_smoother.full.charting import Charting, with_chart
from isurus_smoother.full.consider import considered, other_witnesses_m2
from isurus_smoother.full.diagnose import Admitted, Diagnosis, diagnose, swing_m, without
from isurus_smoother.full.echoes import echoes
from isurus_smoother.full.fill import fill
from isurus_smoother.full.first_pass import FirstPass, first_pass
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.heading import with_heading
from isurus_smoother.full.jumps import first_fit, without_needless_jumps
from isurus_smoother.full.mirrors import best_side
from isurus_smoother.full.north import North, north_remarks, settle_north
from isurus_smoother.full.prepared import Prepared, measurements_of
from isurus_smoother.full.remarks import remarks
from isurus_smoother.full.residuals import Verdicts, beacon_paths
from isurus_smoother.full.sea_level import with_sea_level
from isurus_smoother.full.shared import COMPASS
from isurus_smoother.full.spells import spell_remarks
from isurus_smoother.full.spots import Spotted, with_spots
from isurus_smoother.glider.currents import dive_currents
from isurus_smoother.inputs import covered_pings, residuals_of
from isurus_smoother.replay import replay
from isurus_smoother.solution import BlockCheck, LeftOutCheck, Solution

FEWEST_TO_START = 10  # with fewer measurements, finding no start says nothing against them
MOST_PASSES = 5
JUST_COVERING_SHARE = 0.2  # the weight at which a rival track falls just inside the 95 % ellipse
LIKELY_RIVAL = 0.01
SURE_SWING_M = 1.5  # a smaller swing may as well be the water, so it widens the ellipses and does not move the track

_RELATIVE = Finding(
    "relative_track",
    "warning",
    "No start, GNSS or ranges place this dive, so north and east count from where it began.",
    "Give `start` in the mission file, or a known position among its edits.",
)


class Solved(NamedTuple):
    solution: Solution
    log_evidence: float = 0.0  # with the odds of its faults, to compare with a fit of the same measurements
    has_faults: bool = False


class _Pass(NamedTuple):
    pings: Pings
    epoch_rows: Ints
    first: FirstPass
    diagnosis: Diagnosis
    mirrors: list[tuple[float, Floats]]
    north: North
    charting: Charting | None
    spotted: Spotted


def _relative(log: Log, mission: Mission, pings: Pings, measured: int) -> Solution:
    if measured >= FEWEST_TO_START:
        raise NoResultError(
            f"no start was found: the {measured} ranges and fixes never agree on one place. Give `start` in the "
            "mission file (a single beacon needs it unless the vehicle turns), and check the beacons' ids, "
            "positions and turnaround times"
        )
    adrift = mission.model_copy(update={"start": Start(north=0, east=0, sigma=0), "origin": None})
    solution = smooth_full(replace(log, ranges=Ranges(), usbl=Usbl(), fixes=Fixes()), adrift)
    pings = replace(pings, fault=np.where(pings.fault == "", "not_started", pings.fault))
    residuals = residuals_of(pings, np.empty(0, int), np.empty(0), np.empty(0, str))
    return replace(solution, residuals=residuals, findings=(_RELATIVE, *solution.findings))


def _covering(offset_m: Floats, weight: float = 1.0) -> Floats:
    return weight * offset_m[:, :, None] * offset_m[:, None]


def _checked(fit: Fit) -> tuple[tuple[BlockCheck, ...], LeftOutCheck | None, Floats]:
    """With the residuals. The problem is large, and is not held beyond this."""
    problem = fit.problem()
    return check.block_checks(fit, problem), check.left_out_check(fit, problem), problem.residuals


def _solution(log: Log, passed: _Pass, amended: Amendments, realtime: Track) -> Solution:
    fit, place = passed.diagnosis.fit, passed.diagnosis.fit.layout["position"]
    fit.finish()
    blocks, left_out, residuals = _checked(fit)
    allowed = considered(fit, log)
    covs = allowed.position_m2 * check.widening(blocks) ** 2 + other_witnesses_m2(fit, amended)
    rivals = passed.first.rivals + [(share, track_m - fit.states[:, place]) for share, track_m in passed.mirrors]
    for share, offset_m in rivals:
        covs += _covering(offset_m, max(share, JUST_COVERING_SHARE) if share > LIKELY_RIVAL else share)
    for weight, offset_m in passed.charting.rivals if passed.charting else ():
        covs += _covering(offset_m, weight)
    if passed.spotted.rival_m is not None:
        covs += _covering(passed.spotted.rival_m, JUST_COVERING_SHARE)
    for offset_m in passed.diagnosis.close_calls_m:
        covs += _covering(offset_m, JUST_COVERING_SHARE)
    found = (*causes(passed.diagnosis, amended), *echoes(fit), *spell_remarks(fit), *north_remarks(fit, passed.north))
    found += (*chart_remarks(passed.charting), *passed.spotted.findings)
    swings = [one for one in passed.diagnosis.admitted if one.fault.kind in (SWING, SWAY)]
    if swings and (swing_m(fit) < SURE_SWING_M or swings[0].log_odds < SURE_SWING_LOG_ODDS):
        swung_m, fit = fit.states[:, place], without(fit, swings[0].fault)
        fit.converge()
        fit.finish()
        residuals = fit.problem().residuals
        covs = covs + _covering(fit.states[:, place] - swung_m)
    track, reckoned_m = fill(fit, covs)
    track = with_heading(track, fit, allowed.heading_rad2, amended)
    track = with_sea_level(track, fit, passed.diagnosis.admitted, check.widening(blocks), log)
    if amended.cell_offset_m:
        track = replace(track, depth_sigma_m=np.hypot(track.depth_sigma_m, AFLOAT_M))
    verdicts = Verdicts(fit, residuals, log, passed.pings, passed.epoch_rows)
    solution = Solution(
        method="full",
        start_s=log.start_s,
        plane=fit.dive.mission.plane,
        smoothed=track,
        realtime=realtime,
        dead_reckoning_ne_m=reckoned_m,
        residuals=verdicts.ranges(),
        calibration=calibration_of(fit, amended),
        current=current_of(fit),
        check=left_out,
        findings=(),
        block_checks=blocks,
        widened_by=check.widening(blocks),
        fixes=verdicts.fixes(),
        bearings=verdicts.bearings(),
        beacon_paths=beacon_paths(log, fit.dive.mission),
        dive_currents=dive_currents(fit),
        chart=passed.charting.matched if passed.charting else None,
        evidence=allowed.evidence,
    )
    return replace(solution, findings=(*found, *remarks(passed.diagnosis, rivals, solution)))


def _oriented(fit: Fit, declination_rad: float, chart: Chart | None) -> tuple[Fit, North, Charting | None]:
    """The search of the chart must reach the track under either north, and a match then tells which that is."""
    fit, north = settle_north(fit, declination_rad)
    if chart is None:
        return fit, north, None
    fit, charting = with_chart(fit, chart)
    if charting.matched and fit.rival:
        fit.rival = None
        fit, north = settle_north(fit.with_north(0.0), declination_rad)
    return fit, north, charting


def _smoothed(log: Log, mission: Mission) -> Solved:
    """The real-time track is the first pass's, on the log and the mission as they were given."""
    amended, tracks = Amendments(), []
    known: list[Admitted] = []
    declination_rad = doubted_declination_rad(mission, legs.place(log, mission), log.start_s)
    if log.from_other_dives and COMPASS in log.from_other_dives.terms:  # they have settled it
        declination_rad = 0.0
    while True:
        its_log, its_mission = amended.applied(log, mission)
        pings = covered_pings(its_log, its_mission)
        made, epoch_rows = measurements_of(its_log, its_mission, pings)
        # Epochs are large, so those of the first pass are gone before the fit's are made.
        first, track = first_pass(Prepared.of(its_log, its_mission, made, True), started=mission.start is not None)
        dive = Prepared.of(its_log, its_mission, made, False)
        tracks.append(track)
        if first is None:
            solution = _relative(log, mission, pings, int(dive.aiding.sum()))
            return Solved(solution if is_adrift(mission) else replace(solution, realtime=tracks[0]))
        if len(tracks) == 1:
            amended = Amendments(first.family.exchanged, cell_offset_m(log, mission))
            if amended != Amendments():
                continue
        fit, mirrors = best_side(first_fit(dive, first))
        fit, spotted = with_spots(fit, log.same_spots, epoch_rows)
        fit, north, charting = _oriented(fit, declination_rad, log.chart)
        diagnosis = diagnose(fit, known)
        diagnosis = replace(diagnosis, fit=without_needless_jumps(diagnosis.fit))
        further = amended.after(diagnosis.fit)
        if further == amended or len(tracks) == MOST_PASSES:
            solution = _solution(
                log, _Pass(pings, epoch_rows, first, diagnosis, mirrors, north, charting, spotted), amended, tracks[0]
            )
            log_odds = sum(one.fault.kind.log_odds for one in diagnosis.admitted)
            return Solved(solution, diagnosis.fit.log_evidence() + log_odds, bool(diagnosis.admitted))
        suspects = [Admitted(fault, one.log_odds) for one in diagnosis.admitted for fault in (one.fault, *one.rivals)]
        amended, known = further, [one for one in suspects if one.fault.kind.name in AMENDED]


def smooth_full(log: Log, mission: Mission) -> Solution:
    return _smoothed(log, mission).solution


def solve_full(log: Log, mission: Mission) -> Solved:
    solved = _smoothed(log, mission)
    own_origin = is_adrift(mission) and len(log.gnss) and not len(log.fixes)  # live, the fixes would have given it
    aboard = log.chart if log.chart and log.chart.place_sigma_m is None else None  # and not a site's own soundings
    if own_origin or aboard:
        realtime = replay(log, mission, FullNavigator(mission, aboard))
        return solved._replace(solution=replace(solved.solution, realtime=realtime))
    return solved
