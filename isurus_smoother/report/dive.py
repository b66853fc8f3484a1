"""The report on one dive."""

from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from isurus_smoother.report import acoustics, afloat, calibration, science, track
from isurus_smoother.report.current import current_section
from isurus_smoother.report.edits import editable
from isurus_smoother.report.findings import notes
from isurus_smoother.report.page import Banner, Cell, Fact, Section, Table, duration, metres, percent, write_page
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.track_map import map_section
from isurus_smoother.results.accuracy import Truth, true_error
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.summary import distance_m
from isurus_smoother.results.verdict import Verdict


def write_report(path: Path, dive: Dive, verdict: Verdict, truth: Truth | None) -> None:
    warnings = [finding for finding in dive.findings if finding.severity != "info"]
    solution, warned_s = dive.solution, [span_s for finding in warnings for span_s in finding.spans_s]
    start_s = solution.start_s if dive.has_date else None
    timeline = Timeline(solution.smoothed, solution.realtime, start_s, solution.plane, warned_s)
    water = [
        current_section(dive, timeline),
        science.seabed_section(dive, timeline),
        science.water_section(dive, timeline),
    ]
    is_about_water = bool(solution.dive_currents)  # as a glider's dive is
    sections = [
        Section("Warnings", [notes(dive, warnings)]) if warnings else None,
        map_section(dive, verdict, truth),
        *(water if is_about_water else []),
        track.lines_section(dive, verdict),
        track.uncertainty_section(dive, timeline, verdict),
        acoustics.ranges_section(dive, timeline),
        afloat.bearings_section(dive, timeline),
        afloat.fixes_section(dive, timeline),
        acoustics.check_section(dive),
        calibration.beacons_section(dive),
        afloat.usbl_section(dive),
        calibration.calibration_section(dive),
        calibration.next_dive_section(dive),
        *([] if is_about_water else water),
        science.echogram_section(dive, timeline),
        science.plankton_section(dive, timeline),
        track.truth_section(dive, timeline, truth),
        _record_section(dive),
    ]
    below = [f"Read the {'warning' if len(warnings) == 1 else f'{len(warnings)} warnings'} below."] if warnings else []
    banner = Banner(verdict.level, verdict.headline, [*verdict.reasons, *below], _facts(dive, truth))
    write_page(path, dive.name, _subtitle(dive), banner, sections, timeline, editable(dive))


def _subtitle(dive: Dive) -> str:
    solution, parts = dive.solution, []
    if dive.has_date:
        parts.append(f"{datetime.fromtimestamp(solution.start_s, timezone.utc):%Y-%m-%d %H:%M} UTC")
    if solution.plane:
        north_deg, east_deg = solution.plane.latitude_deg, (solution.plane.longitude_deg + 180) % 360 - 180
        parts.append(
            f"{abs(north_deg):.4f}° {'NS'[int(north_deg < 0)]}, {abs(east_deg):.4f}° {'EW'[int(east_deg < 0)]}"
        )
    else:
        parts.append("no origin, so in local metres only")
    return " · ".join([*parts, f"{solution.method} method"])


def _facts(dive: Dive, truth: Truth | None) -> list[Fact]:
    smoothed, residuals = dive.solution.smoothed, dive.solution.residuals
    worst_s = float(smoothed.time_s[np.nanargmax(dive.radius_95_m)])
    facts = [
        Fact(metres(float(np.nanmedian(dive.radius_95_m))), "95 % radius, median"),
        Fact(metres(float(np.nanmax(dive.radius_95_m))), "95 % radius, at worst", (worst_s, worst_s)),
        Fact(duration(float(np.ptp(smoothed.time_s))), f"over {metres(distance_m(smoothed))} of track"),
    ]
    if len(residuals):
        facts.append(Fact(percent(float(residuals.accepted.mean())), f"of {len(residuals):,} ranges used"))
    for name, verdicts in (("bearings", dive.solution.bearings), ("fixes", dive.solution.fixes)):
        if verdicts:
            facts.append(Fact(percent(float(verdicts.accepted.mean())), f"of {len(verdicts):,} {name} used"))
    if truth:
        facts.append(Fact(metres(true_error(smoothed, truth).rms_m), "true error, RMS"))
    return facts


def _record_section(dive: Dive) -> Section:
    remarks = [finding for finding in dive.findings if finding.severity == "info"]
    rows = [[file["file"], Cell(file["sha256"], code=True)] for file in dive.provenance.get("inputs", ())]
    table = Table(["File", "SHA-256"], rows, "Inputs", folded=True)
    return Section("Record", [notes(dive, remarks), table] if remarks else [table])
