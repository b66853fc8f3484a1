"""`isurus survey-in` from end to end: the mission file, the summary and the residuals."""

import json
import math
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import ellipse
from isurus_core.mission import Beacon, Mission
from isurus_core.output import Claim, result_folder
from isurus_core.samples import GnssSample
from isurus_nav.models.fixes import plane_through
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.earlier import other_files
from isurus_smoother.results.provenance import provenance
from isurus_smoother.results.summary import plain
from isurus_tools.survey_in import levels
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.boat_log import boat_files
from isurus_tools.survey_in.draft import Draft, mission_text, read_draft
from isurus_tools.survey_in.further import without_boat_maps
from isurus_tools.survey_in.locate import Survey, locate
from isurus_tools.survey_in.located import Located
from isurus_tools.survey_in.pings import read_pings
from isurus_tools.survey_in.remarks import finds_depth, finds_sound_speed, remarks

# The boat's rays cross other water than the vehicle's will.
_OTHER_WATER_MPS = 2.0


def survey_in(
    pings_path: Path, mission_path: Path, boat: Boat, out: Path, cast: Path | None = None, replace_other: bool = False
) -> dict[str, Any]:
    """Writes the results, and returns the summary."""
    draft, given = read_draft(mission_path), [mission_path, *filter(None, [cast])]
    pings_files = boat_files(pings_path, draft.mission)
    other_input = partial(other_files, paths=pings_files, what="the survey of other pings")
    claim = Claim(("mission.yaml", "summary.json", "residuals.csv"), other_input=other_input, replace=replace_other)
    with result_folder(out, "survey-in", [pings_path, *given], claim) as folder:
        findings = []
        if draft.lacks_origin:
            draft, finding = _with_origin(draft, pings_path, boat)
            findings.append(finding)
        draft, survey = _survey(draft, pings_path, boat, cast)
        findings += remarks(survey, draft)
        mission = _surveyed(draft, survey, bool(cast))
        summary = _summary(survey, mission, findings)
        summary["provenance"] = provenance([*pings_files, *given], draft.mission, boat=asdict(boat))
        (folder / "mission.yaml").write_text(mission_text(mission, draft.simulation, out), encoding="utf-8")
        (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        write_csv(folder / "residuals.csv", _residuals(survey, draft.mission))
    return summary


def in_words(summary: dict[str, Any]) -> str:
    lines = []
    for name, found in summary["calibration"]["beacons"].items():
        place = "north {north:.1f}, east {east:.1f} ± {sigma:.1f} m, depth {depth:.1f} ± {depth_sigma:.1f} m"
        lines.append(f"{name}: {place.format_map(found)}, from {found['accepted']} of {found['pings']} pings")
    if (speed := summary["calibration"]["sound_speed"])["determined"]:
        lines.append("Sound speed: {value:.1f} ± {sigma:.1f} m/s".format_map(speed))
    return "\n".join(lines)


def _survey(draft: Draft, path: Path, boat: Boat, cast: Path | None = None) -> tuple[Draft, Survey]:
    pings, _, findings = read_pings(path, draft.mission)
    draft = draft.with_beacons(dict.fromkeys(pings.beacon[pings.fault == ""].tolist()))
    survey = locate(pings, draft.mission, sorted(draft.guessed), boat, cast)
    return draft, replace(survey, findings=findings + survey.findings)


def _with_origin(draft: Draft, path: Path, boat: Boat) -> tuple[Draft, Finding]:
    """A plan in north and east was drawn about the first guesses, so the origin goes where it keeps them true."""
    where = "at the first beacon that is given by latitude and longitude"
    if not draft.by_latitude:
        plane = read_pings(path, draft.mission).plane
        draft, where = draft.with_origin(plane), "in the middle of the survey"
        located = _survey(replace(draft, guessed=frozenset()), path, boat)[1].located if draft.guessed else {}
        if anchors := [beacon for name, beacon in located.items() if name in draft.guessed]:
            weights = [1 / (beacon.sigma_m**2 + beacon.stated.sigma**2) for beacon in anchors]
            found_m = np.average([beacon.place_m for beacon in anchors], weights=weights)
            meant_m = np.average(
                [complex(*draft.mission.beacon_ned_m(each.stated)[:2]) for each in anchors], weights=weights
            )
            latitude_deg, longitude_deg = plane.to_geodetic(found_m.real, found_m.imag)
            fix = GnssSample(0.0, float(latitude_deg), float(longitude_deg), math.nan)
            # Having placed the origin, the guesses have nothing more to say about where the beacons are on the Earth.
            draft = replace(draft.with_origin(plane_through(fix, meant_m)), guessed=draft.guessed - located.keys())
            where = "where the beacons best fit their first guesses"
    message = f"The mission has no origin, so one is set {where}."
    cure = "Check that any start and plan lie where you mean them."
    return draft, Finding("origin_chosen", "warning" if draft.mission.route else "info", message, cure)


def _surveyed(draft: Draft, survey: Survey, has_cast: bool) -> Mission:
    mission, stated, beacons = draft.mission, survey.sea.stated, []
    for beacon in mission.beacons:
        if beacon.id in survey.located:
            beacons.append(_placed(survey.located[beacon.id]))
        elif beacon.id in draft.guessed or beacon.moving:
            beacons.append(beacon)
    changes: dict[str, Any] = {"beacons": tuple(beacons)}
    if (inputs := without_boat_maps(mission.inputs)) != mission.inputs:
        changes["inputs"] = inputs
    if finds_sound_speed(survey) or has_cast:
        sigma_mps = max(survey.sound_speed_sigma_mps, min(_OTHER_WATER_MPS, mission.sound_speed_sigma))
        changes |= {"sound_speed": round(survey.sound_speed_mps, 2), "sound_speed_sigma": _up(sigma_mps)}
        factor = survey.sound_speed_mps / survey.sea.speed_mps
        if stated.sound_speed_profile:
            changes["sound_speed_profile"] = tuple(
                point.model_copy(update={"depth": round(point.depth, 3), "speed": round(factor * point.speed, 2)})
                for point in stated.sound_speed_profile
            )
    return mission.model_copy(update=changes)


def _placed(found: Located) -> Beacon:
    keys = found.stated.model_dump(exclude_unset=True, exclude={"latitude", "longitude"})
    keys |= {"north": round(found.place_m.real, 2), "east": round(found.place_m.imag, 2), "sigma": _up(found.sigma_m)}
    if finds_depth(found) or "depth" in found.overruled or "depth" not in keys:
        keys |= {"depth": round(float(found.depth_m), 2), "depth_sigma": _up(found.depth_sigma_m)}
    if "turnaround" in found.overruled:
        keys["turnaround"] = round(max(float(found.turnaround_s), 0.0), 5)
    return Beacon(**keys)


def _up(sigma: float) -> float:
    return math.ceil(100 * sigma - 1e-6) / 100


def _reasons(survey: Survey) -> Any:
    fault, residual_m = survey.pings.fault, survey.residual_m
    cases = [fault != "", np.isnan(residual_m), survey.accepted, residual_m > 0]
    return np.select(cases, [fault, "not_located", "ok", "too_long"], "too_short")


def _residuals(survey: Survey, mission: Mission) -> dict[str, Any]:
    pings = survey.pings
    turnarounds_s = {beacon.id: beacon.turnaround for beacon in mission.beacons}
    turnarounds_s |= {name: beacon.turnaround_s for name, beacon in survey.located.items()}
    flight_s = pings.travel_s - [turnarounds_s.get(name, 0.0) for name in pings.beacon.tolist()]
    angled = ~survey.judged.replies.is_range
    missed_rad = survey.for_each_ping(survey.judged.residual, angled)
    verdicts = np.where(survey.for_each_ping(survey.judged.trust, angled) > 0.5, "accepted", "rejected")
    of_bearings = {
        "bearing_residual_deg": np.degrees(missed_rad),
        "bearing_verdict": np.where(np.isnan(missed_rad), "", verdicts),
    }
    return {
        "time": pings.time_s,
        "beacon": pings.beacon,
        "range": flight_s * survey.sound_speed_mps / 2,
        "residual": survey.residual_m,
        "verdict": np.where(survey.accepted, "accepted", "rejected"),
        "reason": _reasons(survey),
        "north": pings.place_m.real,
        "east": pings.place_m.imag,
    } | (of_bearings if angled.any() else {})


def _boat_terms(survey: Survey) -> dict[str, Any]:
    layout = survey.fit.layout
    forward, starboard, _ = layout["lever"]
    lengths = {"forward": forward, "starboard": starboard, "range_offset": layout.at.range_offset}
    terms = {name: {"value": survey.fit.x[at], "sigma": survey.sigma[at], "unit": "m"} for name, at in lengths.items()}
    for angle in ("yaw", "pitch", "roll"):
        for at in layout[f"head_{angle}"]:
            value_deg, sigma_deg = np.degrees([survey.fit.x[at], survey.sigma[at]])
            terms[f"usbl_{angle}"] = {"value": value_deg, "sigma": sigma_deg, "unit": "deg"}
    return terms


def _summary(survey: Survey, mission: Mission, findings: list[Finding]) -> dict[str, Any]:
    plane, reasons = mission.plane, _reasons(survey)
    assert plane
    beacons = {}
    for name, found in survey.located.items():
        own = survey.pings.beacon == name
        latitude_deg, longitude_deg = plane.to_geodetic(found.place_m.real, found.place_m.imag)
        _, minor_m, bearing_rad = ellipse(found.cov_ne_m2)
        used_m = survey.residual_m[own & survey.accepted]
        beacons[name] = {
            **{"north": found.place_m.real, "east": found.place_m.imag, "depth": found.depth_m},
            **{"latitude": latitude_deg, "longitude": longitude_deg},
            **{"sigma": found.sigma_m, "sigma_minor": minor_m, "sigma_bearing_deg": np.degrees(bearing_rad)},
            **{"depth_sigma": found.depth_sigma_m, "depth_determined": finds_depth(found), "side": found.side},
            **{"pings": own.sum(), "accepted": len(used_m)},
            "rejected": dict(Counter(reasons[own & ~survey.accepted].tolist())),
            "residual_rms": np.sqrt(np.mean(used_m**2)) if len(used_m) else None,
        }
    sound_speed = {"value": survey.sound_speed_mps, "sigma": survey.sound_speed_sigma_mps}
    sound_speed["determined"] = finds_sound_speed(survey)
    noise = levels.reported(survey.fit.levels, "head_yaw" in survey.fit.layout)
    summary: dict[str, Any] = plain(
        {
            "format": 1,
            "origin": {"latitude": plane.latitude_deg, "longitude": plane.longitude_deg},
            "calibration": {
                "sound_speed": sound_speed,
                "beacons": beacons,
                "boat": _boat_terms(survey),
                "noise": noise,
            },
            "findings": [asdict(finding) for finding in findings],
        }
    )
    return summary
