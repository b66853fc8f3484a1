"""The map of a dive."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.frames import radius_95
from isurus_core.track import Track
from isurus_smoother.report import afloat, charts, glider
from isurus_smoother.report.charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, Trace
from isurus_smoother.report.page import Section
from isurus_smoother.report.relief import relief_layers
from isurus_smoother.results.accuracy import Truth
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.legs import plan_ne_m
from isurus_smoother.results.verdict import LineVerdict, Verdict

MOST_LINES = 500
_AMBER, _BROWN = "#ffd477", "#8a4b00"
_CAPTION = "Where the vehicle passed more than once, the ellipses are those of the least certain pass."


def map_section(dive: Dive, verdict: Verdict, truth: Truth | None) -> Section:
    solution, track, plan = dive.solution, dive.solution.smoothed, plan_ne_m(dive.mission)
    east_m, north_m = np.r_[track.east_m, plan[:, 1]], np.r_[track.north_m, plan[:, 0]]
    box = charts.box_around(east_m, north_m)
    views = {"Whole track" if solution.dive_currents else "Survey": box}
    span_m = float(np.diff(box)[::2].max())
    reckoned, radius_m = solution.dead_reckoning_ne_m, np.nan_to_num(dive.radius_95_m)

    bands, labels = _warned(dive)
    chart = solution.chart or dive.log.chart
    traces = [*(relief_layers(chart, box) if chart else ()), *bands, *afloat.map_layers(dive)]
    traces += glider.own_reckoning(dive)
    if len(plan):
        traces.append(charts.line("Plan", plan[:, 1], plan[:, 0], INK, width=1, dash="dash").unprobed)
    traces += [
        charts.line("Dead reckoning", reckoned[:, 1], reckoned[:, 0], GREY, width=1, hidden=True, most=8000),
        _timed("Real time", solution.realtime, ORANGE, 1.2),
    ]
    if truth:
        true = charts.line("Truth", truth.east_m, truth.north_m, GREEN, width=1.2, hidden=True, most=10_000)
        traces.append(true.probed({"minutes": truth.time_s / 60}, apart=True))
    # Of the passes over one place, the pointer prefers the least certain.
    pull = 3 + 6 * radius_m / max(radius_m.max(), 1e-9)
    sprawling = bool(np.mean(radius_95(solution.realtime.cov_ne_m2) > 0.1 * span_m) > 0.25)
    traces += [
        charts.line("Smoothed", track.east_m, track.north_m, BLUE).probed({"minutes": track.time_s / 60, "pull": pull}),
        replace(charts.track_ellipses("95 % ellipses, real time", "#d98600", live=True), hidden=sprawling),
        charts.track_ellipses("95 % ellipses, smoothed", BLUE, live=False),
    ]
    poor, label = radius_m > verdict.accuracy_m, f"Worse than {verdict.accuracy_m:g} m"
    faults = [_stretches(label, track, poor, RED, 3)] if poor.any() else []
    faults += _lines_again([judged for judged in verdict.lines if judged.to_fly_again][:MOST_LINES], span_m)
    traces += [replace(trace, hidden=bool(poor.mean() > 0.9)) for trace in faults]  # or they would only cover the track
    traces += glider.upper_layers(dive)
    first = np.flatnonzero(np.isfinite(track.north_m))[:1]
    start = charts.points("", track.east_m[first], track.north_m[first], INK, size=9, names=["Start"])
    traces += [start.probed({"minutes": track.time_s[first] / 60}), *labels, *_beacons(dive)]

    beyond = [(beacon.east_m, beacon.north_m) for beacon in solution.calibration.beacons.values()]
    beyond += [end for path in solution.beacon_paths.values() for end in afloat.corners_m(path)]
    if beyond:
        more_east_m, more_north_m = np.transpose(beyond)
        views["With the beacons"] = charts.box_around(np.r_[east_m, more_east_m], np.r_[north_m, more_north_m])
    if solution.beacon_paths:  # a boat is a part of the picture
        views = dict(reversed(views.items()))
    caption = glider.CAPTION if solution.dive_currents else _CAPTION
    return Section("Map", [charts.map_chart("", traces, views, caption)])


def _timed(label: str, track: Track, colour: str, width: float) -> Trace:
    line = charts.line(label, track.east_m, track.north_m, colour, width=width)
    return line.probed({"minutes": track.time_s / 60}, apart=True)


def _stretches(label: str, track: Track, within: Bools, colour: str, width: float) -> Trace:
    rows = np.flatnonzero(within | np.roll(within, 1))  # with the row after each stretch, which breaks the line
    east_m = np.where(within, track.east_m, np.nan)[rows]
    return charts.line(label, east_m, track.north_m[rows], colour, width=width, most=8000).unprobed


def _warned(dive: Dive) -> tuple[list[Trace], list[Trace]]:
    """The stretches that the warnings name, and their labels. They are numbered as in the list."""
    track, within = dive.solution.smoothed, np.zeros(len(dive.solution.smoothed), bool)
    names: dict[int, list[str]] = {}
    for number, finding in enumerate((one for one in dive.findings if one.severity != "info"), 1):
        for span_s in finding.spans_s:
            first, last = np.searchsorted(track.time_s[:-1], span_s).tolist()
            within[first : last + 1] = True
            names.setdefault((first + last) // 2, []).append(str(number))
    if not names:
        return [], []
    middles, words = track.take(np.array(list(names))), [f"Warning {', '.join(each)}" for each in names.values()]
    marks = charts.points("Warnings", middles.east_m, middles.north_m, _BROWN, size=6, names=words)
    return [_stretches("Warnings", track, within, _AMBER, 11)], [marks.unprobed]


def _beacons(dive: Dive) -> list[Trace]:
    beacons = dive.solution.calibration.beacons
    if not beacons:
        return []
    given = np.array([dive.mission.beacon_ned_m(beacon) for beacon in dive.mission.fixed_beacons]).reshape(-1, 3)
    found = np.array([(beacon.north_m, beacon.east_m) for beacon in beacons.values()])
    cov_ne_m2 = np.array([beacon.cov_ne_m2 for beacon in beacons.values()])
    label = "Beacons, estimated" if dive.solution.method == "full" else "Beacons, as used"
    return [
        charts.points("Beacons, given", given[:, 1], given[:, 0], INK, symbol="diamond-open", size=13),
        charts.points(label, found[:, 1], found[:, 0], PURPLE, symbol="diamond", size=9, names=list(beacons)),
        charts.ellipses(label, found[:, 0], found[:, 1], cov_ne_m2, PURPLE),
    ]


def _lines_again(again: list[LineVerdict], span_m: float) -> list[Trace]:
    """Lines that lie on one another, as at several depths, share a label."""
    numbers: dict[complex, list[str]] = {}
    for judged in again:
        middle = complex(*judged.line.ends_ne_m.mean(axis=0))
        middle = next((other for other in numbers if abs(other - middle) < 0.04 * span_m), middle)
        numbers.setdefault(middle, []).append(str(judged.line.number))
    if not numbers:
        return []
    middles, label = np.array(list(numbers)), "Lines to fly again"
    names = [", ".join(shared[:4]) + ("…" if len(shared) > 4 else "") for shared in numbers.values()]
    marks = charts.points(label, middles.imag, middles.real, "#6b0f08", symbol="square", size=8, names=names).unprobed
    if again[0].line.waypoints is None:
        return [marks]
    ends_m = np.concatenate([np.r_[judged.line.ends_ne_m, [[np.nan] * 2]] for judged in again])
    return [charts.line(label, ends_m[:, 1], ends_m[:, 0], RED, width=2.5, dash="dash").unprobed, marks]
