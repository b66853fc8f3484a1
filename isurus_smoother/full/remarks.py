"""What the user should know about a fit before trusting it."""

from collections.abc import Iterator, Sequence

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_nav.models import inputs
from isurus_nav.models.blocks import LEVEL, TOTAL, lacks_depth
from isurus_nav.models.faults import UNUSUAL_MOTION
from isurus_nav.models.fixes import MAX_FIX_DEPTH_M
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_smoother.full.afloat import afloat_remarks
from isurus_smoother.full.diagnose import Diagnosis, contradictions
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.wording import runs_s, spans, towards
from isurus_smoother.glider.afresh import only_surfaces
from isurus_smoother.solution import Solution

CONTRADICTED_SIGMAS, UNDERMINING_SIGMAS = 4.0, 7.0
NOISY_MPS, NOISY_DEG = 0.04, 1.5
CARRIED_S, CARRIED_MPS = 20.0, 0.5
WANDERING_M, INCOHERENT_M = 0.3, 8.0
WELL_KNOWN_M, WELL_KNOWN_MPS = 1.0, 3.0  # a dive is not expected to improve on these
UNSEEN_LOG_ODDS = 1.5  # a fault whose odds the dive lowers by less than this could not have shown
_UNSTATED = {*UNUSUAL_MOTION.sigmas, "shear"}  # their priors are ours, and no claim of the mission
_UNSTATED_OF_GLIDERS = {"current", "attack", "trim"}
_UNSEEN = {
    "range_clock": "ranges that are stamped a second or two off",
    "range_offset": "a turnaround of all beacons that is milliseconds wrong",
    "beacon_offset": "a turnaround of one beacon that is milliseconds wrong",
    "beacon_depth": "a beacon's depth that is some metres wrong",
    "tide": "a tide or an offset of the depth cell of some metres",
    "beacon_drifts": "a beacon that drifts slowly",
    "gnss_bias": "an error of the GNSS that outlasts the dive, beyond `quality.gnss.bias`",
    "dvl_turn": "a DVL that is turned in its mount",
    "compass_bias": "headings that are all turned by many degrees",
    "speed_per_rpm": "a speed factor that is far off",
    "start": "a wrong `start`",
    "track_clock": "a beacon's places that are stamped a second or two off",
    "fix_latency": "acoustic fixes that are stamped several seconds off",
    "fixes_turned": "acoustic fixes that are turned or shifted as a whole",
}
_WORTH_NAMING = {
    "the sound speed": ["sound_speed"],
    "the speed factor": ["speed_per_rpm"],
    "the compass's bias": ["compass_bias"],
    "the compass's deviation": ["deviation_sin", "deviation_cos", "deviation_sin_2", "deviation_cos_2"],
    "the gyro's drift": ["gyro_drift"],
    "the DVL's scale and alignment": ["dvl_scale_error", "dvl_yaw"],
    "sideslip": ["sideslip"],
    "the loss of speed in turns": ["turn_speed_loss", "turn_speed_loss_squared"],
    "the USBL's alignment": ["usbl_yaw"],
    "the clock": ["clock_offset", "clock_drift"],
    "the angle of attack": ["angle_of_attack"],
}


def _on_the_track(fit: Fit, rivals: Sequence[tuple[float, Floats]], solution: Solution) -> Iterator[Finding]:
    time_s = fit.dive.time_s
    if rivals and solution.residuals.accepted.any():
        apart_m = np.max([np.hypot(*offset_m.T) for _, offset_m in rivals], axis=0)
        apart_s = runs_s(time_s, apart_m > apart_m.max() / 5, 60)
        yield Finding(
            "ambiguous_track",
            "warning",
            f"A mirror track up to {apart_m.max():.0f} m away, at {spans(apart_s)}, fits the ranges too "
            f"(probability {min(sum(share for share, _ in rivals), 0.99):.1%}). "
            "The ellipses are widened to take it in.",
            "Give `start` in the mission file. Next time add a beacon off the baseline, or turn during the dive.",
            spans_s=tuple(apart_s),
        )
    if jumps := [tuple(time_s[shock.span][[0, -1]].tolist()) for shock in fit.shocks if shock.block == "position"]:
        yield Finding(
            "reacquired",
            "warning",
            f"Dead reckoning and measurements parted, and the position was found afresh, at {spans(jumps)}.",
            "Look for a tow, a snag or a sudden change of current there.",
            spans_s=tuple(jumps),
        )
    carried = np.diff(fit.dive.epochs["now"]["sums"]["motion"]["carried_s"], prepend=0.0) > 0
    speed_mps = np.hypot(*fit.states[:, fit.layout["carried_velocity"]].T) if carried.any() else carried
    if long := [(b, e) for b, e in runs_s(time_s, carried & (speed_mps > CARRIED_MPS), 30) if e - b > CARRIED_S]:
        yield Finding(
            "carried",
            "info",
            f"The vehicle was carried or towed, at about {np.median(speed_mps[carried]):.1f} m/s, at {spans(long)}. "
            "There the track rests on the GNSS and the ranges alone.",
            "",
            spans_s=tuple(long),
        )
    if not fit.settled:
        yield Finding(
            "not_converged",
            "warning",
            "The fit was still moving when it was stopped, so the track may be further off than its ellipses say.",
            "Run `isurus doctor` on the log, and check the beacons' ids and positions.",
            undermines=True,
        )
    if solution.check and not solution.check.passed:
        yield Finding(
            "check_failed",
            "warning",
            f"Of the {solution.check.of} left out as a check, {solution.check.outlier_share:.0%} miss altogether, and "
            f"{solution.check.within_95:.0%} of the rest lie in their 95 % interval. Do not trust the ellipses.",
            "Check the beacons' ids, positions and turnaround times, and run `isurus doctor` on the log.",
            undermines=True,
        )
    if solution.widened_by > 1:
        worst = max(solution.block_checks, key=lambda check: check.rms_sigmas)
        yield Finding(
            "uncertainty_widened",
            "info" if solution.widened_by < 1.5 else "warning",
            f"With {worst.left_out} left out as a check, the track misses those measurements by {worst.rms_m:.1f} m, "
            f"{worst.rms_sigmas:.1f} times what it claims, and no known fault explains that. "
            f"The ellipses are widened {solution.widened_by:.1f} times.",
            "Check the beacons' places and turnaround times, the sensors' mounts, and their clocks.",
            undermines=not worst.passed,
        )
    if solution.residuals.accepted.any() and (noise_m := fit.range_sigma_m) > INCOHERENT_M:
        yield Finding(
            "check_failed",
            "warning",
            f"The ranges scatter by {noise_m:.0f} m about the track, more than any modem's noise: most are wrong.",
            "Check the beacons' ids, positions and turnaround times, and run `isurus doctor` on the log.",
            undermines=True,
        )
    if "beacon_slow" in fit.layout and (slow_m := fit.levels[LEVEL.range_slow] ** 0.5) > WANDERING_M:
        yield Finding(
            "ranges_wander",
            "info",
            f"The ranges wander by {slow_m:.1f} m over minutes. The ellipses allow for that.",
            "Check the beacons' moorings and depths, and take a cast.",
        )


def _white_sigma(values: Floats) -> float:
    """Of a series that is smooth but for its noise, and that may hold each value for several rows."""
    steps = np.diff(values)
    return (
        float(np.median(np.abs(np.diff(steps[steps != 0]))) / 0.6745 / 6**0.5)
        if np.mean(steps != 0) > 0.05 and len(steps) > 100
        else 0.0
    )


def _on_the_noise(fit: Fit) -> Iterator[Finding]:
    totals, rows = fit.dive.epochs[-1]["now"]["sums"]["totals"], fit.dive.rows
    noises_mps = {
        "The DVL": (totals[TOTAL.dvl_jitter_m2ps] / max(totals[TOTAL.dvl_s], 1.0)) ** 0.5,
        "The propeller's speed": fit.dive.mission.speed_per_rpm * _white_sigma(rows[:, inputs.RPM]),
    }
    learnt = "The fit has learnt that, and it does not bias the calibration."
    for name, noise_mps in noises_mps.items():
        if noise_mps > NOISY_MPS:
            message = f"{name} is noisy, by about {noise_mps:.2f} m/s from one sample to the next. {learnt}"
            yield Finding(
                "noisy_velocity", "info", message, "Check the instrument, if that is more than its maker states."
            )
    sparse = np.median(np.diff(rows[:, inputs.TIME])) > inputs.FRESH_S  # then it has turned from one sample to the next
    if not sparse and (noise_deg := np.degrees(_white_sigma(np.unwrap(rows[:, inputs.HEADING])))) > NOISY_DEG:
        message = f"The heading is noisy, by about {noise_deg:.1f}° from one sample to the next."
        yield Finding("noisy_heading", "info", message, "Move the compass away from the motor and its cables.")


def _on_the_instruments(fit: Fit, solution: Solution) -> Iterator[Finding]:
    residuals, rows = solution.residuals, fit.dive.rows
    for beacon in (beacon.id for beacon in fit.dive.mission.beacons):
        accepted = residuals.accepted[residuals.beacon == beacon]
        if len(accepted) >= 10 and accepted.mean() < 0.3:
            yield Finding(
                "beacon_rejected",
                "warning",
                f"Only {accepted.sum()} of the {len(accepted)} ranges to beacon {beacon} fit the track.",
                "Check its position and turnaround. If it was dropped roughly or has moved, raise its sigma.",
                beacons=(beacon,),
            )
    fixes, heard = (
        fit.trust[fit.chain.row_sources == SOURCE_NUMBER["gnss"]],
        np.sum(fit.dive.source == SOURCE_NUMBER["gnss"]),
    )
    if deep := heard - len(fixes) // 2:
        yield Finding(
            "gnss_under_water",
            "warning" if deep > heard / 2 else "info",
            f"{deep} of {heard} GNSS fixes came while the vehicle was over {MAX_FIX_DEPTH_M:g} m deep, "
            "and are not used: under water a receiver repeats its last fix.",
            "If the vehicle was at the surface then, check the depth's zero and unit.",
        )
    if len(fixes) >= 10 and fixes.mean() < 0.5:
        yield Finding(
            "gnss_rejected",
            "warning",
            f"{1 - fixes.mean():.0%} of the GNSS fixes disagree with the track, and are not used.",
            "Check that the origin, and the beacons' positions, are in WGS 84 like the fixes.",
            undermines=True,
        )
    yield from _on_the_noise(fit)
    lost = rows[:, inputs.VELOCITY_AGE] > inputs.DVL_FRESH_S
    if lost.any() and not lost.all():
        lost_s = [(b - inputs.DVL_FRESH_S, e + inputs.DVL_FRESH_S) for b, e in runs_s(rows[:, inputs.TIME], lost)]
        yield Finding(
            "dvl_no_lock",
            "info",
            f"The DVL gave no velocity at {spans(lost_s)}. "
            "There the track rests on the propeller, if there is one, and the ellipses grow.",
            "Fly within the DVL's range of the seabed.",
            spans_s=tuple(lost_s),
        )


def _on_the_calibration(diagnosis: Diagnosis, solution: Solution) -> Iterator[Finding]:
    calibration, fit = solution.calibration, diagnosis.fit
    mission, start, track = fit.dive.mission, fit.dive.mission.start, solution.smoothed
    if start and not fit.has_start:
        off_m = complex(track.north_m[0] - start.north, track.east_m[0] - start.east)
        if abs(off_m) > CONTRADICTED_SIGMAS * np.sqrt(start.sigma**2 + np.trace(track.cov_ne_m2[0])):
            message = (
                f"The dive contradicts the mission file: it began {towards(off_m)} from `start`, which is not used."
            )
            yield Finding("prior_contradicted", "warning", message, "Correct the mission file for the next dive.")
    unstated = _UNSTATED | (_UNSTATED_OF_GLIDERS if only_surfaces(fit.dive) else set())
    stated = {name: sigmas for name, sigmas in contradictions(fit).items() if name not in unstated}
    explained = {block for fault in fit.faults for block in fault.kind.sigmas}
    stated = {name: sigmas for name, sigmas in stated.items() if name not in explained or sigmas > UNDERMINING_SIGMAS}
    if moved := {name: sigmas for name, sigmas in stated.items() if sigmas > CONTRADICTED_SIGMAS}:
        listed = ", ".join(f"{name.replace('_', ' ')} by {sigmas:.0f} sigmas" for name, sigmas in moved.items())
        yield Finding(
            "prior_contradicted",
            "warning",
            f"The dive moves these far from what was expected of them, and no known fault explains it: {listed}. "
            "The track uses the values found.",
            "Run `isurus doctor` on the log, and check the mission file's mounts and units.",
            undermines=max(moved.values()) > UNDERMINING_SIGMAS,
        )
    for beacon, state in zip(mission.beacons, fit.layout["beacon_depth"], strict=True):
        if not beacon.moving and lacks_depth(fit.layout.setup, beacon):
            depth = f"{fit.states[-1, state]:.1f} ± {abs(fit.filtered.last_cov[state, state]) ** 0.5:.1f} m"
            message = f"The mission gives no depth for beacon {beacon.id}. The ranges put it at {depth}."
            yield Finding("beacon_depth_estimated", "info", message, "Give its `depth`: the track will be better.")
    unknown = [
        words
        for words, names in _WORTH_NAMING.items()
        if (there := [calibration.parameters[name] for name in names if name in calibration.parameters])
        and not any(one.determined for one in there)
        and ("sound_speed" not in names or (mission.beacons and mission.sound_speed_sigma > WELL_KNOWN_MPS))
    ]
    rough = [beacon.id for beacon in mission.fixed_beacons if beacon.sigma > WELL_KNOWN_M]
    unknown += [f"the place of beacon {name}" for name in rough if not calibration.beacons[name].determined]
    if unknown and only_surfaces(fit.dive):
        yield Finding(
            "not_determined",
            "info",
            "Surfacings could not tell the following from the current, and the uncertainties of the track and of the "
            f"currents allow for that: {'; '.join(unknown)}.",
            "Dives on opposite headings, one after the other, calibrate them.",
        )
    elif unknown:
        yield Finding(
            "not_determined",
            "info",
            f"This dive could not calibrate the following, and the ellipses allow for that: {'; '.join(unknown)}.",
            "If the ellipses are too large, fly on more headings and at more depths, or add beacons or surfacings.",
        )


def _on_the_unseen(diagnosis: Diagnosis, solution: Solution) -> Iterator[Finding]:
    calibration, fit, odds = solution.calibration, diagnosis.fit, diagnosis.screened
    unseen = {fault.kind.name for fault in odds if odds[fault] > fault.kind.log_odds - UNSEEN_LOG_ODDS}
    unseen -= {fault.kind.name for fault in fit.faults}  # found on one beacon, though it might hide on another
    words = ["a lever arm that the mission does not declare"]
    if only_surfaces(fit.dive):  # errors of some metres are nothing to it
        words = ["a pitch that is off by many degrees"]
        unseen &= {"compass_bias"}
    words += [words for name, words in _UNSEEN.items() if name in unseen]
    if "dvl_yaw" in calibration.parameters and "speed_per_rpm" not in calibration.parameters:
        words.append("a compass and a DVL that are turned alike, which spoils the heading and the lever arms")
    words += ["all beacons moving together"] * bool(solution.residuals.accepted.any() and calibration.beacons)
    yield Finding(
        "not_revealed",
        "info",
        "No dive can reveal every fault. This one could not have shown the following, "
        f"and the ellipses allow only for the small errors that are usual: {'; '.join(words)}.",
        "Nothing points to any of them. Only a check ashore can rule them out.",
    )


def remarks(diagnosis: Diagnosis, rivals: Sequence[tuple[float, Floats]], solution: Solution) -> Iterator[Finding]:
    yield from _on_the_track(diagnosis.fit, rivals, solution)
    yield from _on_the_instruments(diagnosis.fit, solution)
    yield from afloat_remarks(diagnosis.fit, solution)
    yield from _on_the_calibration(diagnosis, solution)
    yield from _on_the_unseen(diagnosis, solution)
