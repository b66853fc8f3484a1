"""Findings as the report gives them: each with links to its times and its beacons on the map."""

from collections.abc import Iterator, Sequence

from isurus_core.findings import Finding, Span
from isurus_smoother.report.page import Cell, Notes
from isurus_smoother.report.timeline import is_long
from isurus_smoother.report.wording import clock, moment
from isurus_smoother.results.dive import Dive

_MOST_LINKS = 12


def notes(dive: Dive, findings: Sequence[Finding]) -> Notes:
    return Notes(findings, lambda finding: list(_links(dive, finding)))


def _links(dive: Dive, finding: Finding) -> Iterator[Cell]:
    for span_s in finding.spans_s[:_MOST_LINKS]:
        yield Cell(_when(dive, span_s), span_s=span_s)
    for name in finding.beacons:
        if beacon := dive.solution.calibration.beacons.get(name):
            yield Cell(f"beacon {name}", place_m=(beacon.north_m, beacon.east_m))


def _when(dive: Dive, span_s: Span) -> str:
    if is_long(dive.solution.smoothed):
        start_s = dive.solution.start_s if dive.has_date else None
        return " to ".join(dict.fromkeys(moment(end_s, start_s) for end_s in span_s)) + " UTC" * dive.has_date
    ends_s = dict.fromkeys(round(end_s) for end_s in span_s)
    minutes = " to ".join(f"{end_s / 60:.1f}" for end_s in ends_s) + " min"
    if not dive.has_date:
        return minutes
    return f"{minutes} ({' to '.join(clock(dive.solution.start_s + end_s) for end_s in ends_s)} UTC)"
