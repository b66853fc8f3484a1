"""The method of Matos, Cruz and Pereira: it takes the beacons, the sound speed and the noise levels as given."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.doctor import legs
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.frames import ellipse
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.pings import for_paper
from isurus_core.track import Track
from isurus_nav.history import MAX_LATE_S
from isurus_nav.models import inputs
from isurus_nav.models.north import doubted_declination_rad
from isurus_nav.paper import filter as kalman
from isurus_nav.paper.navigator import PaperNavigator
from isurus_smoother import rts
from isurus_smoother.inputs import covered_pings, input_rows, residuals_of
from isurus_smoother.replay import estimates, replay
from isurus_smoother.solution import BeaconEstimate, Calibration, Current, Parameter, Solution

_LEFT_OUT = Finding(
    "not_used_by_paper",
    "warning",
    "The paper's method uses no acoustic fixes, no bearings and no beacons that move, and this log has some.",
    "Use the full method.",
)


def _find_start(log: Log, mission: Mission, reckoned_m: Floats) -> tuple[complex, float]:
    """Where the live filter first found itself, reckoned back to the first sample."""
    for row, estimate in enumerate(estimates(log, mission, PaperNavigator(mission))):
        if math.isfinite(estimate.north_m):
            drift_m = mission.paper.current_sigma * (estimate.time_s - log.attitude.time_s[0])
            place_m = complex(estimate.north_m, estimate.east_m) - complex(*reckoned_m[row])
            return place_m, math.hypot(math.sqrt(estimate.var_north_m2), drift_m)
    raise NoResultError(
        "the paper's method found no start: no GNSS fixes or ranges agree on one place. "
        "Give `start` in the mission file, or use --method full"
    )


def _track(rows: Floats, depth_m: Floats, states: Floats, covs: Floats) -> Track:
    return Track(
        time_s=rows[:, inputs.TIME],
        north_m=states[:, 0].copy(),
        east_m=states[:, 1].copy(),
        depth_m=depth_m,
        heading_rad=rows[:, inputs.HEADING] % math.tau,
        pitch_rad=rows[:, inputs.PITCH],
        roll_rad=rows[:, inputs.ROLL],
        cov_ne_m2=covs[:, :2, :2].copy(),
    )


def _as_given(mission: Mission) -> Calibration:
    speed = (mission.sound_speed, mission.sound_speed_sigma)
    return Calibration(
        parameters={"sound_speed": Parameter(*speed, "m/s", *speed, determined=False)},
        beacons={
            beacon.id: BeaconEstimate(*mission.beacon_ned_m(beacon), np.eye(2) * beacon.sigma**2, determined=False)
            for beacon in mission.fixed_beacons
        },
        noise={"range_m": math.sqrt(mission.paper.range_variance)},
    )


def solve_paper(log: Log, mission: Mission) -> Solution:
    """Where no range holds the track, its ellipses also cover headings that are magnetic."""
    solution = _solve(log, mission)
    declination_rad = doubted_declination_rad(mission, legs.place(log, mission), log.start_s)
    if not declination_rad or solution.residuals.accepted.any():
        return solution
    magnetic = _solve(log, mission.model_copy(update={"declination_deg": math.degrees(declination_rad)}))
    return replace(
        solution,
        smoothed=solution.smoothed.covering(magnetic.smoothed),
        realtime=solution.realtime.covering(magnetic.realtime),
    )


def _solve(log: Log, mission: Mission) -> Solution:
    settings = kalman.settings_of(mission)
    rows = input_rows(log, mission, causal=True)
    time_s = log.attitude.time_s
    steps, depth_m = rts.describe_steps(rows, settings)
    reckoned_m = np.cumsum(steps[:, kalman.INPUT_N : kalman.INPUT_E + 1] * steps[:, [kalman.STEP_S]], axis=0)

    pings = for_paper(covered_pings(log, mission), mission)
    pings.fault[(pings.fault == "") & (pings.arrival_s > time_s[-1])] = "outside_log"
    usable = np.flatnonzero(pings.fault == "")
    usable = usable[np.argsort(pings.arrival_s[usable], kind="stable")]
    heard = pings.take(usable)
    range_rows = np.searchsorted(time_s, heard.arrival_s)
    age_s = time_s[range_rows] - (heard.time_s + heard.arrival_s) / 2
    ranges = np.column_stack([heard.range_m, age_s, kalman.beacons_ned_m(mission)[heard.beacon]])
    in_time = age_s <= MAX_LATE_S

    # The paper has no place for known positions; live they restart the filter, so they can stand in for a start.
    if mission.start:
        start = complex(mission.start.north, mission.start.east), mission.start.sigma
    else:
        start = _find_start(log, mission, reckoned_m)
    states, covs, accepted = rts.run_filter(
        *kalman.first_state(mission, *start), rows, steps, np.where(in_time, range_rows, -1), ranges, settings
    )
    realtime = _track(rows, depth_m, states, covs) if mission.start else replay(log, mission, PaperNavigator(mission))
    rts.smooth_backwards(states, covs, steps)

    residual_m = rts.range_residuals(states, rows, steps, range_rows, ranges, settings)
    reasons = np.where(accepted, "ok", np.where(in_time, "outside_gate", "too_late"))
    current = Current(
        time_s=time_s, north_mps=states[:, 2], east_mps=states[:, 3], sigma_mps=ellipse(covs[:, 2:, 2:])[0]
    )
    return Solution(
        method="paper",
        start_s=log.start_s,
        plane=mission.plane,
        smoothed=_track(rows, depth_m, states, covs),
        realtime=realtime,
        dead_reckoning_ne_m=states[0, :2] + reckoned_m,
        residuals=residuals_of(pings, usable, residual_m, reasons),
        calibration=_as_given(mission),
        current=current.take(slice(None, None, 10)) if len(log.propeller) else None,
        check=None,
        findings=(_LEFT_OUT,) if len(log.fixes) or len(log.usbl) or len(log.beacons) else (),
    )
