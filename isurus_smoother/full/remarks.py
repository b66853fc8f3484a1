"""What the user should know about a fit before trusting it."""

import math
from collections.abc import Iterator

import numpy as np

from isurus_core.findings import Finding
from isurus_core.mission import Mission
from isurus_nav.models import inputs, observation
from isurus_nav.models.reckoning import DVL_FRESH_S
from isurus_smoother.full.first_pass import FirstPass
from isurus_smoother.full.fit import Fit
from isurus_smoother.solution import Solution

CONTRADICTED_SIGMAS = 4.0
SHOWN_SPANS = 5
_WORTH_NAMING = {
    "the sound speed": ["sound_speed"],
    "the speed factor": ["speed_per_rpm"],
    "the compass's bias": ["compass_bias"],
    "the compass's deviation": ["deviation_sin", "deviation_cos", "deviation_sin_2", "deviation_cos_2"],
    "the gyro's drift": ["gyro_drift"],
    "the DVL's scale and alignment": ["dvl_scale_error", "dvl_yaw"],
    "sideslip": ["sideslip"],
    "the loss of speed in turns": ["turn_speed_loss", "turn_speed_loss_squared"],
}


def _spans(spans_s: list[tuple[float, float]]) -> str:
    shown = ", ".join(f"{begin_s:.0f} to {end_s:.0f} s" for begin_s, end_s in spans_s[:SHOWN_SPANS])
    more = f" and {len(spans_s) - SHOWN_SPANS} more times" if len(spans_s) > SHOWN_SPANS else ""
    return f"{shown} into the log{more}"


def _on_the_track(fit: Fit, first: FirstPass, solution: Solution) -> Iterator[Finding]:
    if first.rivals and solution.residuals.accepted.any():
        apart_m = max(np.hypot(*offset_m.T).max() for _, offset_m in first.rivals)
        yield Finding(
            "ambiguous_track",
            "warning",
            f"A mirror track up to {apart_m:.0f} m away fits the ranges too (probability "
            f"{sum(share for share, _ in first.rivals):.1%}). The ellipses are widened to take it in.",
            "Give `start` in the mission file. Next time add a beacon off the baseline, or turn during the dive.",
        )
    if fit.jumps:
        spans_s = [(fit.dive.time_s[lost], fit.dive.time_s[found]) for _, lost, found in fit.jumps]
        yield Finding(
            "reacquired",
            "warning",
            f"Dead reckoning and measurements parted, and the position was found afresh, at {_spans(spans_s)}.",
            "Look for a tow, a snag or a sudden change of current there.",
        )
    if not fit.settled:
        yield Finding(
            "not_converged",
            "warning",
            "The fit was still moving when it was stopped, so the track may be further off than its ellipses say.",
            "Run `isurus doctor` on the log, and check the beacons' ids and positions.",
        )
    if solution.check and not solution.check.passed:
        yield Finding(
            "check_failed",
            "warning",
            f"Of the ranges left out as a check, {solution.check.outlier_share:.0%} miss altogether, and "
            f"{solution.check.within_95:.0%} of the rest lie in their 95 % interval. Do not trust the ellipses.",
            "Check the beacons' ids, positions and turnaround times, and run `isurus doctor` on the log.",
        )


def _on_the_instruments(fit: Fit, solution: Solution) -> Iterator[Finding]:
    residuals, rows = solution.residuals, fit.dive.rows
    for beacon in solution.calibration.beacons:
        accepted = residuals.accepted[residuals.beacon == beacon]
        if len(accepted) >= 10 and accepted.mean() < 0.3:
            yield Finding(
                "beacon_rejected",
                "warning",
                f"Only {accepted.sum()} of the {len(accepted)} ranges to beacon {beacon} fit the track.",
                "Check its position and turnaround. If it was dropped roughly or has moved, raise its sigma.",
            )
    fixes = fit.trust[fit.dive.nodes[fit.layout.row_nodes, observation.KIND] == observation.FIX]
    if len(fixes) >= 10 and fixes.mean() < 0.5:
        yield Finding(
            "gnss_rejected",
            "warning",
            f"{1 - fixes.mean():.0%} of the GNSS fixes disagree with the track, and are not used.",
            "Check that the origin, and the beacons' positions, are in WGS 84 like the fixes.",
        )
    lost = rows[:, inputs.VELOCITY_AGE] > DVL_FRESH_S
    if lost.any() and not lost.all():
        edges = np.flatnonzero(np.diff(lost, prepend=False, append=False)).reshape(-1, 2)
        time_s = rows[:, inputs.TIME]
        spans_s = [(time_s[begin] - DVL_FRESH_S, time_s[end - 1] + DVL_FRESH_S) for begin, end in edges]
        yield Finding(
            "dvl_no_lock",
            "info",
            f"The DVL gave no velocity at {_spans([(max(begin, 0), end) for begin, end in spans_s])}. "
            "There the track rests on the propeller, if there is one, and the ellipses grow.",
            "Fly within the DVL's range of the seabed.",
        )


def _on_the_calibration(mission: Mission, solution: Solution) -> Iterator[Finding]:
    calibration = solution.calibration
    contradicted = [
        f"{name} is {found.value:.5g} {found.unit}, not {found.prior_value:.5g}"
        for name in ("sound_speed", "speed_per_rpm", "compass_bias")
        if (found := calibration.parameters.get(name))
        and abs(found.value - found.prior_value) > CONTRADICTED_SIGMAS * max(found.prior_sigma, found.sigma, 1e-9)
    ]
    for beacon in mission.beacons:
        place = calibration.beacons[beacon.id]
        moved_m = math.dist((place.north_m, place.east_m), mission.beacon_ned_m(beacon)[:2])
        if moved_m > CONTRADICTED_SIGMAS * beacon.sigma + 0.01:
            contradicted.append(f"beacon {beacon.id} lies {moved_m:.1f} m from its given place")
    if mission.start:
        track = solution.smoothed
        off_m = math.dist((track.north_m[0], track.east_m[0]), (mission.start.north, mission.start.east))
        if off_m > CONTRADICTED_SIGMAS * math.sqrt(mission.start.sigma**2 + np.trace(track.cov_ne_m2[0])) + 0.01:
            contradicted.append(f"the dive began {off_m:.1f} m from `start`")
    if contradicted:
        yield Finding(
            "prior_contradicted",
            "warning",
            f"The dive contradicts the mission file: {'; '.join(contradicted)}. The track uses the values found.",
            "Correct the mission file for the next dive. A large compass_bias is usually a missing declination.",
        )
    unknown = [
        words
        for words, names in _WORTH_NAMING.items()
        if (there := [calibration.parameters[name] for name in names if name in calibration.parameters])
        and not any(one.determined for one in there)
    ]
    unknown += [f"beacon {name}" for name, place in calibration.beacons.items() if not place.determined]
    if unknown:
        yield Finding(
            "not_determined",
            "info",
            f"The dive added little to what was known of: {', '.join(unknown)}. The ellipses allow for that.",
            "None is needed if they are small enough. More headings, depths, beacons and GNSS fixes determine more.",
        )


def remarks(fit: Fit, first: FirstPass, mission: Mission, solution: Solution) -> tuple[Finding, ...]:
    return (
        *_on_the_track(fit, first, solution),
        *_on_the_instruments(fit, solution),
        *_on_the_calibration(mission, solution),
    )
