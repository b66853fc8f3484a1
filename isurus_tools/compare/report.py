"""What `isurus compare` says, and its page."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import radius_95
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, Chart
from isurus_smoother.report.page import (
    Banner,
    Block,
    Fact,
    Notes,
    Section,
    Table,
    duration,
    metres,
    offset,
    percent,
    write_page,
)
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.wording import term, with_sigma
from isurus_smoother.results.gaps import broken_at_gaps
from isurus_tools.compare.difference import Change, Difference

_LETTERS = "AB"
_NOTABLE_SIGMAS = 2.0


def headline(difference: Difference) -> str:
    return f"The tracks differ by {metres(difference.figures['rms'])} RMS"


def sentences(difference: Difference) -> Iterator[str]:
    figures, judge, other = difference.figures, _LETTERS[difference.judge], _LETTERS[1 - difference.judge]
    yield "A is {}, and B is {}.".format(*(side.name for side in difference.sides))
    yield (
        f"On average B lies {offset(figures['shift_north'], figures['shift_east'])} from A, and without that shift"
        f" they differ by {metres(figures['rms_without_shift'])}. They are furthest apart, by"
        f" {metres(figures['worst'])}, at {duration(figures['worst_time'] - difference.start_s)}."
    )
    yield (
        f"{other} lies inside the 95 % ellipse of {judge} for {percent(figures['inside_95'])} of the time."
        " A difference does not say which of the two is right."
    )
    if figures["compared"] < 0.99:
        yield f"{other} covers only {percent(figures['compared'])} of {judge}, and the rest is not compared."
    unplaced = difference.sides[1 - difference.judge]
    if not unplaced.is_placed_on(difference.plane):
        yield f"North and east in {other} are taken to count from the origin of {judge}."
    verdicts = [side.summary.get("verdict", {}).get("headline") for side in difference.sides]
    yield from (f"The verdict on {letter} is: {said}." for letter, said in zip(_LETTERS, verdicts, strict=True) if said)
    if changed := [term(change.key).name for change in difference.changes if change.sigmas > _NOTABLE_SIGMAS]:
        yield f"These terms changed by over {_NOTABLE_SIGMAS:g} sigmas: {', '.join(changed)}."
    for side, letter in enumerate(_LETTERS):
        if codes := dict.fromkeys(finding["code"] for finding in difference.own_findings(side)):
            yield f"Only {letter} has the findings {', '.join(codes)}."


def write_report(path: Path, difference: Difference) -> None:
    figures, judged = difference.figures, difference.tracks[difference.judge]
    timeline = Timeline(judged, replace(judged, cov_ne_m2=np.nan * judged.cov_ne_m2), plane=difference.plane)
    worst_s = figures["worst_time"] - difference.start_s
    facts = [
        Fact(metres(figures["median"]), "apart, typically"),
        Fact(metres(figures["worst"]), "apart, at worst", (worst_s, worst_s)),
        Fact(metres(figures["rms_without_shift"]), "RMS, without the mean shift"),
        *([Fact(metres(figures["depth_rms"]), "in depth, RMS")] if math.isfinite(figures["depth_rms"]) else []),
    ]
    sections = [Section("Map", [_map(difference)]), Section("Over time", _over_time(difference, timeline))]
    if all(side.summary for side in difference.sides):
        sections += [Section("Calibration", _calibration(difference)), Section("Findings", _findings(difference))]
    banner = Banner("plain", headline(difference), list(sentences(difference)), facts)
    title = "Comparison: {} and {}".format(*(side.name for side in difference.sides))
    write_page(path, title, "Two tracks of one dive", banner, sections, timeline)


def _map(difference: Difference) -> Chart:
    traces = []
    for letter, side, track, colour in zip(_LETTERS, difference.sides, difference.tracks, (BLUE, ORANGE), strict=True):
        north_m = broken_at_gaps(track.time_s, track.north_m)
        traces.append(
            charts.line(f"{letter}: {side.name}", track.east_m, north_m, colour).probed(
                {"minutes": track.time_s / 60}, apart=track is not difference.tracks[difference.judge]
            )
        )
    worst = [int(difference.distance_m.argmax())]
    east_m, north_m = np.hstack([(track.east_m[worst], track.north_m[worst]) for track in difference.paired])
    traces.append(charts.points("Furthest apart", east_m, north_m, RED, symbol="circle-open", size=14).unprobed)
    east_m, north_m = np.hstack([(track.east_m, track.north_m) for track in difference.tracks])
    return charts.map_chart("Both tracks", traces, {"Tracks": charts.box_around(east_m, north_m)})


def _over_time(difference: Difference, timeline: Timeline) -> list[Block]:
    time_s, judge = difference.time_s, _LETTERS[difference.judge]

    def series(label: str, values_m: np.ndarray, colour: str) -> charts.Trace:
        return charts.series(label, time_s / 60, broken_at_gaps(time_s, values_m), colour)

    radius_m = radius_95(difference.paired[difference.judge].cov_ne_m2)
    apart = [series("Distance", difference.distance_m, INK), series(f"95 % radius of {judge}", radius_m, GREY)]
    parts = zip(("North", "East", "Depth"), difference.ned_m.T, (BLUE, ORANGE, GREEN), strict=True)
    axes = [series(*part) for part in parts if np.isfinite(part[1]).any()]
    return [
        timeline.chart("Distance between the tracks", apart, "m", "m", y_axis={"rangemode": "tozero"}),
        timeline.chart("B less A", axes, "m", "m"),
    ]


def _calibration(difference: Difference) -> list[Block]:
    def row(change: Change) -> list[str]:
        found = [with_sigma(one["value"], one["sigma"] or 0.0, one["unit"]) for one in (change.first, change.second)]
        return [term(change.key).name, *found, f"{change.sigmas:.1f}"]

    shifts = [[name, offset(*shift_m)] for name, shift_m in difference.beacon_shifts_m.items()]
    terms = [row(change) for change in difference.changes]
    tables: list[Block] = [Table(["Beacon", "In B, from its place in A"], shifts)] if shifts else []
    tables += [Table(["Quantity", "A (± 1σ)", "B (± 1σ)", "Change, in the larger σ"], terms)] if terms else []
    return tables or ["The two have no calibrated term in common."]


def _findings(difference: Difference) -> list[Block]:
    blocks: list[Block] = []
    for side, letter in enumerate(_LETTERS):
        own = [Finding(f["code"], f["severity"], f["message"], f["cure"]) for f in difference.own_findings(side)]
        blocks += [f"Only {letter} has these.", Notes(own)] if own else []
    return blocks or ["Both have the same kinds of finding."]
