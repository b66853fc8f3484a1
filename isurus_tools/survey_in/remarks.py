"""What the survey could not settle, and where it contradicts the mission.

A finding's `source` is the beacon that it is about. Its `size` is in the unit of its message: the sigma of what is
undetermined, or by how much the pings contradict something.
"""

from collections.abc import Iterator

import numpy as np

from isurus_core.findings import Finding
from isurus_core.mission import Mission
from isurus_tools.survey_in.draft import Draft
from isurus_tools.survey_in.locate import Survey
from isurus_tools.survey_in.located import Located

_KNOWN_DEPTH_M, _KNOWN_SPEED_MPS = 0.5, 2.0
_LOOSE_M = 5.0
_MANY_OUTLIERS = 0.35
_NOISY_M = 5.0
_SHIP_DRAUGHT_M = 2.0
_OVERHEAD = "Ping from right above it too, and from a distance about equal to its depth."
_LOOKALIKES = {
    "offset": ("another place of the transducer on the boat", "--forward and --starboard"),
    "timing": ("positions that are logged early or late", "the instant of each position"),
    "range_offset": ("an offset in all ranges", "--range-offset"),
    "afloat": ("the beacon at the surface and an offset in all ranges", "the depth"),
    "turnaround": ("another turnaround", "the turnaround"),
    "sound_speed": ("another sound speed", "--cast"),
    "depth": ("a stated depth that is wrong", "the depth"),
    "heave": ("a heave that is wrong", "the heave"),
    "head": ("a head that is turned", "the head's alignment"),
    "compass": ("a compass that deviates", "the heading"),
}


def finds_sound_speed(survey: Survey) -> bool:
    stated_mps = survey.sea.stated.sound_speed_sigma
    return "sound_speed" in survey.overruled or survey.sound_speed_sigma_mps < stated_mps / 2


def finds_depth(beacon: Located) -> bool:
    """Ranges go with the square of the depth, so one that is not well clear of zero has no honest sigma."""
    return beacon.depth_sigma_m < min(beacon.depth_prior_m / 2, abs(beacon.depth_m) / 4)


def remarks(survey: Survey, draft: Draft) -> Iterator[Finding]:
    yield from survey.findings
    for name, why in survey.passed_over.items():
        if not why.moves:
            fate = "stays as it was" if name in draft.guessed else "is left out of the mission"
            message = f"Beacon {name} {why}, so it {fate}."
            yield Finding("not_located", "warning", message, "Ping it from all round.", source=name, size=why.pings)
    for name, beacon in survey.located.items():
        yield from _on_geometry(name, beacon)
        yield from _on_mission(name, beacon, draft.mission)
        yield from _on_outliers(name, survey)
    yield from _on_water(survey)
    yield from _on_rivals(survey)
    yield from _on_lever_and_timing(survey)
    yield from _on_transducer(survey)
    yield from _on_bearings(survey)
    if (scatter_m := survey.fit.range_sigma_m) > _NOISY_M:
        message = f"The ranges scatter by {scatter_m:.0f} m about the fit."
        cure = "Check that the travel times are two-way, and the ids right."
        yield Finding("poor_fit", "warning", message, cure, stream="ranges", size=scatter_m)


def _found(survey: Survey, state: int, factor: float = 1.0) -> str:
    return f"{factor * survey.fit.x[state]:.1f} ± {max(factor * survey.sigma[state], 0.1):.1f}"


def _on_outliers(name: str, survey: Survey) -> Iterator[Finding]:
    own = (survey.pings.beacon == name) & np.isfinite(survey.residual_m)
    if (share := 1 - survey.accepted[own].mean()) > _MANY_OUTLIERS:
        message = f"{100 * share:.0f} % of the pings of {name} were rejected."
        cure = "See in residuals.csv whether it moved, or shares its id."
        yield Finding("many_outliers", "warning", message, cure, stream="ranges", source=name, size=100 * share)


def _on_water(survey: Survey) -> Iterator[Finding]:
    sigma_mps = survey.sound_speed_sigma_mps
    if "sound_speed" in survey.overruled:
        found = f"{survey.sound_speed_mps:.1f} ± {sigma_mps:.1f} m/s"
        message = f"The pings give a sound speed of {found}, not the stated {survey.sea.speed_mps:.5g}."
        faster_mps = survey.sound_speed_mps - survey.sea.speed_mps
        yield Finding("sound_speed_contradicted", "warning", message, "Check it against a cast.", size=faster_mps)
    elif not finds_sound_speed(survey) and survey.sea.stated.sound_speed_sigma > _KNOWN_SPEED_MPS:
        message = "The pings do not determine the sound speed, so the mission's value stays."
        cure = "Ping from near and far, or give --cast."
        yield Finding("sound_speed_undetermined", "warning", message, cure, size=sigma_mps)


def _on_lever_and_timing(survey: Survey) -> Iterator[Finding]:
    fit = survey.fit
    forward, starboard, down = lever = fit.layout["lever"]
    late_s = fit.x[fit.layout.at.range_clock] + fit.x[fit.layout.at.range_stamp] * np.median(fit.replies.flight_s)
    late = f"each of the boat's positions was taken {abs(late_s):.1f} s {'after' if late_s > 0 else 'before'} its ping"
    measure = "Measure it for --forward and --starboard, and check that each position was taken at its ping."
    off_m = fit.x[lever] - fit.stated.mean[lever]
    if "timing" in survey.overruled and not survey.pings.has_heading:
        astern_m = late_s * np.median(np.abs(fit.replies.velocity_mps))
        message = (
            f"The pings put the transducer {fit.x[forward] - astern_m:.1f} m forward and {_found(survey, starboard)} m "
            f"starboard of the antenna, unless {late}. The result allows for either."
        )
        yield Finding("offset_contradicted", "warning", message, measure, size=np.hypot(off_m[0] - astern_m, off_m[1]))
    elif "offset" in survey.overruled:
        has_down = bool(fit.stated.mean[down])
        below = f", {_found(survey, down)} m below" * has_down
        message = (
            f"The pings put the transducer {_found(survey, forward)} m forward{below} and "
            f"{_found(survey, starboard)} m starboard of the antenna."
        )
        size_m = float(np.linalg.norm(off_m * [1, 1, has_down]))
        yield Finding("offset_contradicted", "warning", message, measure, size=size_m)
    if "timing" in survey.overruled and survey.pings.has_heading:
        message = f"The pings fit best if {late}, and the result allows for it."
        cure = "Check the clocks of the modem and the GNSS, and whether the log is written at the reply."
        yield Finding("timing_contradicted", "warning", message, cure, stream="gnss", size=late_s)


def _on_transducer(survey: Survey) -> Iterator[Finding]:
    fit = survey.fit
    draught = fit.layout.at.draught
    if fit.stated.sigma[draught] > _SHIP_DRAUGHT_M:
        message = f"The transducer's depth is taken as {_found(survey, draught)} m, and adds to each beacon's."
        cure = "Give --transducer-depth."
        yield Finding("transducer_depth_missing", "info", message, cure, size=survey.sigma[draught])
    if "heave" in survey.overruled:
        heave = fit.layout["heave"][0]
        message = f"The ranges follow the logged height or heave by a factor of {_found(survey, heave)}, and not 1."
        cure = "Check that it counts upwards, in metres."
        yield Finding("heave_contradicted", "warning", message, cure, size=fit.x[heave])
    if "range_offset" in survey.overruled:
        offset = fit.layout.at.range_offset
        message = f"Every range reads {_found(survey, offset)} m long, and the result allows for it."
        cure = "Check the turnarounds and the modem's own delay, or give --range-offset."
        size_m = fit.x[offset] - fit.stated.mean[offset]
        yield Finding("range_offset_contradicted", "warning", message, cure, stream="ranges", size=size_m)


def _on_bearings(survey: Survey) -> Iterator[Finding]:
    fit = survey.fit
    if "head" in survey.overruled:
        yaw = fit.layout.at.head_yaw
        message = f"The bearings need {_found(survey, yaw, np.degrees(1))}° added, and the result allows for it."
        cure = "Check the head's alignment, and that the heading is true."
        yield Finding("head_turned", "info", message, cure, stream="usbl", size=np.degrees(fit.x[yaw]))
    if "compass" in survey.overruled:
        size_deg = np.degrees(np.hypot(*fit.x[fit.layout["deviation"]].reshape(2, 2).T).sum())
        message = (
            f"The bearings' error changes with the heading by up to {size_deg:.0f}°, and the result allows for it."
        )
        cure = "Calibrate the compass on the boat."
        yield Finding("compass_deviates", "info", message, cure, stream="attitude", size=size_deg)


def _on_geometry(name: str, beacon: Located) -> Iterator[Finding]:
    mirror = f"north {beacon.mirror_m.real:.0f}, east {beacon.mirror_m.imag:.0f}"
    straight = f"The boat passed {name} on a straight line, so the pings fit its mirror image at {mirror} as well."

    def on_place(code: str, message: str, cure: str) -> Finding:
        return Finding(code, "warning", message, cure, source=name, size=beacon.sigma_m)

    if beacon.side == "unknown":
        cure = "Ping from off that line, or give a first guess with a sigma that rules out one side."
        yield on_place("mirror_ambiguous", f"{straight} Its sigma covers both.", cure)
    elif beacon.side == "first_guess":
        cure = "Ping from off that line, unless you are sure of the side."
        yield on_place("mirror_by_first_guess", f"{straight} The side is that of your first guess.", cure)
    elif beacon.side == "bearings":
        message = f"The boat passed {name} on a straight line, so only the bearings tell on which side it lies."
        yield on_place("side_by_bearings", message, "Check that they run clockwise, or ping from all round.")
    elif beacon.sigma_m > _LOOSE_M:
        message = f"The place of beacon {name} is known only to ± {beacon.sigma_m:.0f} m."
        yield on_place("weak_geometry", message, "Ping it from all round.")
    if not finds_depth(beacon) and beacon.depth_prior_m > _KNOWN_DEPTH_M:
        depth = f"{beacon.depth_m:.1f} ± {beacon.depth_sigma_m:.1f} m"
        message = f"The pings do not determine the depth of {name}: it is {depth}."
        cure = f"{_OVERHEAD} Or give its depth."
        yield Finding("depth_undetermined", "warning", message, cure, source=name, size=beacon.depth_sigma_m)


def _on_rivals(survey: Survey) -> Iterator[Finding]:
    for lookalikes in dict.fromkeys(beacon.lookalikes for beacon in survey.located.values() if beacon.lookalikes):
        names = [name for name, beacon in survey.located.items() if beacon.lookalikes == lookalikes]
        causes, cures = zip(*(_LOOKALIKES[subject] for subject in lookalikes), strict=True)
        message = (
            f"For beacon{'s' * (len(names) > 1)} {', '.join(names)}, another depth or place fits the pings as well, "
            f"with {', or with '.join(causes)}. The sigmas cover both."
        )
        cure = f"To narrow them, give {' and '.join(cures)}."
        yield Finding("rival_explanation", "info", message, cure, source=", ".join(names))


def _on_mission(name: str, beacon: Located, mission: Mission) -> Iterator[Finding]:
    stated = beacon.stated
    if "position" in beacon.overruled:
        away_m = abs(beacon.place_m - complex(*mission.beacon_ned_m(stated)[:2]))
        message = f"Beacon {name} is {away_m:.0f} m from its first guess, whose sigma was {stated.sigma:g} m."
        cure = "Check that it is the beacon that you think."
        yield Finding("position_contradicted", "info", message, cure, source=name, size=away_m)
    if "depth" in beacon.overruled:
        found = f"{beacon.depth_m:.1f} ± {beacon.depth_sigma_m:.1f} m"
        message = f"The pings put {name} {found} deep, not {stated.depth:g}."
        cure = "Check its depth, and --transducer-depth."
        yield Finding("depth_contradicted", "warning", message, cure, source=name, size=beacon.depth_m - stated.depth)
    if "turnaround" in beacon.overruled:
        found = f"{1000 * beacon.turnaround_s:.1f} ± {1000 * beacon.turnaround_sigma_s:.1f} ms"
        message = f"The pings give {name} a turnaround of {found}, not {1000 * stated.turnaround:g}."
        cure = "Give the beacon's own setting, and run again."
        longer_ms = 1000 * (beacon.turnaround_s - stated.turnaround)
        yield Finding("turnaround_contradicted", "warning", message, cure, source=name, size=longer_ms)
    elif "turnaround" not in stated.model_fields_set:
        message = f"Beacon {name} has no turnaround in the mission, so it is taken as 0."
        cure = "Give it in seconds: each ms is 0.75 m of range."
        yield Finding("turnaround_missing", "warning", message, cure, source=name)
