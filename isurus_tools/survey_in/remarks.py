"""What the survey could not settle, and where it contradicts the mission."""

from collections.abc import Iterator

import numpy as np

from isurus_core.findings import Finding
from isurus_core.mission import Mission
from isurus_tools.survey_in.draft import Draft
from isurus_tools.survey_in.locate import Located, Survey

_KNOWN_DEPTH_M, _KNOWN_SPEED_MPS = 0.5, 2.0
_LOOSE_M = 5.0
_MANY_OUTLIERS = 0.35
_NOISY_M = 5.0
_OVERHEAD = "Ping from right above it too, and from a distance about equal to its depth."


def finds_sound_speed(survey: Survey, mission: Mission) -> bool:
    return "sound_speed" in survey.overruled or survey.sound_speed_sigma_mps < mission.sound_speed_sigma / 2


def finds_depth(beacon: Located) -> bool:
    """Ranges go with the square of the depth, so one that is not well clear of zero has no honest sigma."""
    return beacon.depth_sigma_m < min(beacon.depth_prior_m / 2, abs(beacon.depth_m) / 4)


def remarks(survey: Survey, draft: Draft) -> Iterator[Finding]:
    mission = draft.mission
    for name, why in survey.passed_over.items():
        fate = "stays as it was" if name in draft.guessed else "is left out of the mission"
        yield Finding("not_located", "warning", f"Beacon {name} {why}, so it {fate}.", "Ping it from all round.")
    for name, beacon in survey.located.items():
        yield from _on_geometry(name, beacon)
        yield from _on_mission(name, beacon, mission)
        own = (survey.pings.beacon == name) & np.isfinite(survey.residual_m)
        if (share := 1 - survey.accepted[own].mean()) > _MANY_OUTLIERS:
            message = f"{100 * share:.0f} % of the pings of {name} were rejected."
            yield Finding(
                "many_outliers", "warning", message, "See in residuals.csv whether it moved, or shares its id."
            )

    found = f"{survey.sound_speed_mps:.1f} ± {survey.sound_speed_sigma_mps:.1f} m/s"
    if "sound_speed" in survey.overruled:
        message = f"The pings give a sound speed of {found}, not the mission's {mission.sound_speed:g}."
        yield Finding("sound_speed_contradicted", "warning", message, "Check it against a cast.")
    elif not finds_sound_speed(survey, mission) and mission.sound_speed_sigma > _KNOWN_SPEED_MPS:
        message = "This track does not give the sound speed, so the mission's stays."
        yield Finding("sound_speed_undetermined", "warning", message, "Ping from near and far, or give it from a cast.")
    if "offset" in survey.overruled:
        forward_m, starboard_m = survey.offset_m.real, survey.offset_m.imag
        message = (
            f"The pings put the transducer {forward_m:.1f} m forward and {starboard_m:.1f} m starboard of the antenna."
        )
        cure = "Measure it for --forward and --starboard, and check that each position is that at the ping."
        yield Finding("offset_contradicted", "warning", message, cure)
    if survey.noise.range_m > _NOISY_M:
        message = f"The ranges scatter by {survey.noise.range_m:.0f} m about the fit."
        yield Finding("poor_fit", "warning", message, "Check that the travel times are two-way, and the ids right.")


def _on_geometry(name: str, beacon: Located) -> Iterator[Finding]:
    mirror = f"north {beacon.mirror_m.real:.0f}, east {beacon.mirror_m.imag:.0f}"
    straight = f"The boat passed {name} on a straight line, so the pings fit its mirror image at {mirror} as well."
    if beacon.side == "unknown":
        cure = "Ping from off that line, or give a first guess with a sigma that rules out one side."
        yield Finding("mirror_ambiguous", "warning", f"{straight} Its sigma covers both.", cure)
    elif beacon.side == "first_guess":
        cure = "Ping from off that line, unless you are sure of the side."
        yield Finding("mirror_by_first_guess", "warning", f"{straight} The side is that of your first guess.", cure)
    elif beacon.sigma_m > _LOOSE_M:
        message = f"Beacon {name} is placed to {beacon.sigma_m:.0f} m only."
        yield Finding("weak_geometry", "warning", message, "Ping it from all round.")
    if not finds_depth(beacon) and beacon.depth_prior_m > _KNOWN_DEPTH_M:
        message = (
            f"This track does not give the depth of {name}: it is {beacon.depth_m:.1f} ± {beacon.depth_sigma_m:.1f} m."
        )
        yield Finding("depth_undetermined", "warning", message, f"{_OVERHEAD} Or give its depth.")


def _on_mission(name: str, beacon: Located, mission: Mission) -> Iterator[Finding]:
    stated = beacon.stated
    if "position" in beacon.overruled:
        away_m = abs(beacon.place_m - complex(*mission.beacon_ned_m(stated)[:2]))
        message = f"Beacon {name} is {away_m:.0f} m from its first guess, whose sigma was {stated.sigma:g} m."
        yield Finding("position_contradicted", "info", message, "Check that it is the beacon that you think.")
    if "depth" in beacon.overruled:
        message = (
            f"The pings put {name} {beacon.depth_m:.1f} ± {beacon.depth_sigma_m:.1f} m deep, not {stated.depth:g}."
        )
        yield Finding("depth_contradicted", "warning", message, "Check its depth, and --transducer-depth.")
    if "turnaround" in beacon.overruled:
        found = f"{1000 * beacon.turnaround_s:.1f} ± {1000 * beacon.turnaround_sigma_s:.1f} ms"
        message = f"The pings give {name} a turnaround of {found}, not {1000 * stated.turnaround:g}."
        yield Finding("turnaround_contradicted", "warning", message, "Give the beacon's own setting, and run again.")
    elif "turnaround" not in stated.model_fields_set:
        message = f"Beacon {name} has no turnaround in the mission, so it is taken as 0."
        yield Finding("turnaround_missing", "warning", message, "Give it in seconds: each ms is 0.75 m of range.")
