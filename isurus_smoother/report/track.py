"""The sections on the survey's lines, and on how well the track is known."""

from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ellipse, radius_95
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, INK, ORANGE, RED
from isurus_smoother.report.page import Cell, Fact, Facts, Section, Table, bearing, metres, percent
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.track_map import MOST_LINES
from isurus_smoother.results.accuracy import SETTLING_S, Truth, true_error
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import LineVerdict, Verdict


def lines_section(dive: Dive, verdict: Verdict) -> Section | None:
    if not verdict.lines:
        return None
    planned = verdict.lines[0].line.waypoints is not None
    header = ["Line", "Verdict", "Worst 95 % radius", *["Waypoints"] * planned, "Course", "Length", "Depth", "Minutes"]
    depths_m = [waypoint.depth for waypoint in dive.mission.route]

    def table(title: str, lines: list[LineVerdict], folded: bool) -> Table:
        title += f" (the first {MOST_LINES})" if len(lines) > MOST_LINES else ""
        return Table(header, [_line_row(dive, judged, depths_m) for judged in lines[:MOST_LINES]], title, folded)

    again = [judged for judged in verdict.lines if judged.to_fly_again]
    unjudged = [judged for judged in verdict.lines if judged.fault and not judged.to_fly_again]
    good = [judged for judged in verdict.lines if not judged.fault]
    tables = [table(f"To fly again: {len(again)} of {len(verdict.lines)}", again, len(again) > 10)] if again else []
    if unjudged:
        tables.append(table(f"Cannot be judged: {len(unjudged)} of {len(verdict.lines)}", unjudged, True))
    if good:
        tables.append(table(f"Passed at {verdict.accuracy_m:g} m: {len(good)} of {len(verdict.lines)}", good, True))
    notes = [] if planned else ["The mission has no plan, so these are the track's straight stretches."]
    return Section("Lines", [*notes, *tables])


def _line_row(dive: Dive, judged: LineVerdict, planned_depths_m: list[float | None]) -> list[str | Cell]:
    line, flown = judged.line, dive.solution.smoothed.take(judged.line.rows)
    planned_m = planned_depths_m[line.waypoints[1] - 1] if line.waypoints else None
    depth_m = float(np.median(flown.depth_m)) if len(flown) else planned_m
    span_s = (float(flown.time_s[0]), float(flown.time_s[-1])) if len(flown) else None
    return [
        str(line.number),
        Cell(judged.fault, "bad") if judged.fault else Cell("good", "good"),
        metres(judged.worst_m),
        *([f"{line.waypoints[0] or 'start'} → {line.waypoints[1]}"] if line.waypoints else []),
        bearing(line.bearing_deg),
        metres(line.length_m),
        "–" if depth_m is None else f"{depth_m:.1f} m",
        Cell(f"{span_s[0] / 60:.1f} to {span_s[1] / 60:.1f}", span_s=span_s) if span_s else "–",
    ]


def uncertainty_section(dive: Dive, timeline: Timeline, verdict: Verdict) -> Section:
    smoothed, realtime = dive.solution.smoothed, dive.solution.realtime
    minutes, live_m, asked_m = smoothed.time_s / 60, radius_95(realtime.cov_ne_m2), verdict.accuracy_m
    radius = timeline.chart(
        "95 % radius",
        [
            charts.series("Real time", realtime.time_s / 60, live_m, ORANGE, width=1),
            charts.series("Smoothed", minutes, dive.radius_95_m, BLUE),
            charts.line("Asked for", minutes[[0, -1]], [asked_m, asked_m], RED, width=1.5, dash="dash").unprobed,
        ],
        "m",
        "m",
        caption="The true position lies within this distance of the track 95 times in 100.",
        y_axis=_axis_for(live_m, dive.radius_95_m, at_least=asked_m),
    )
    live_major_m, live_minor_m, _ = ellipse(realtime.cov_ne_m2)
    major_m, minor_m, _ = ellipse(smoothed.cov_ne_m2)
    axes = timeline.chart(
        "Semi-axes of the 1σ ellipse",
        [
            charts.series("Real time, major", realtime.time_s / 60, live_major_m, ORANGE, width=1),
            charts.series("Real time, minor", realtime.time_s / 60, live_minor_m, "#f0cd80", width=1),
            charts.series("Smoothed, major", minutes, major_m, BLUE),
            charts.series("Smoothed, minor", minutes, minor_m, charts.SKY),
        ],
        "m",
        "m",
        y_axis=_axis_for(live_major_m, major_m),
        half=True,
    )
    flown = charts.series("", minutes, smoothed.depth_m, BLUE).probed(label="Depth", digits=1)
    depth = timeline.chart("Depth", [flown], "m", "m", y_axis={"autorange": "reversed"}, half=True)
    return Section("Uncertainty", [radius, axes, depth])


def truth_section(dive: Dive, timeline: Timeline, truth: Truth | None) -> Section | None:
    if truth is None:
        return None
    smoothed = true_error(dive.solution.smoothed, truth)
    live = true_error(dive.solution.realtime, truth)
    settled = true_error(dive.solution.realtime, truth, SETTLING_S)
    facts = [
        Fact(metres(smoothed.rms_m), "smoothed, RMS"),
        Fact(metres(smoothed.worst_m), "smoothed, at worst"),
        Fact(percent(smoothed.coverage), "smoothed, inside its 95 % ellipse"),
        Fact(metres(settled.rms_m), "real time, RMS after 2 min"),
        Fact(percent(settled.coverage), "real time, inside its 95 % ellipse"),
    ]
    traces = [
        charts.series("Real time", live.time_s / 60, live.distance_m, ORANGE, width=1),
        charts.series("Smoothed", smoothed.time_s / 60, smoothed.distance_m, BLUE),
        charts.series("Stated 95 % radius", dive.solution.smoothed.time_s / 60, dive.radius_95_m, INK, width=1),
    ]
    y_axis = _axis_for(live.distance_m, np.r_[smoothed.distance_m, dive.radius_95_m])
    return Section(
        "True error", [Facts(facts), timeline.chart("Distance from the truth", traces, "m", "m", y_axis=y_axis)]
    )


def _axis_for(live_m: Floats, smoothed_m: Floats, at_least: float = 0.0) -> dict[str, Any]:
    """The live filter's first, wide guess is left off. If it stays far above the rest, the scale is logarithmic."""
    live_m, top_m = live_m[np.isfinite(live_m)], max(float(np.nanmax(smoothed_m)), at_least, 1e-3)
    settled_m = float(live_m[len(live_m) // 20 :].max(initial=0.0))
    if settled_m < 5 * top_m:
        return {"range": [0.0, 1.1 * max(settled_m, top_m)]}
    bottom_m = max(0.7 * float(np.nanpercentile(smoothed_m, 2)), 1e-3)
    ticks = {"dtick": "D2" if settled_m < 300 * bottom_m else 1, "minorloglabels": "complete"}
    return {"type": "log", **ticks, "range": np.log10([bottom_m, 1.3 * settled_m]).tolist()}
