"""The section on the current."""

import math

import numpy as np

from isurus_core.frames import ELLIPSE_95
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, GREEN, PURPLE, Chart
from isurus_smoother.report.page import Block, Cell, Fact, Facts, Section, Table, Text, bearing, duration, metres
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.wording import moment
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.dives import CURRENTS_FILE, dive_table
from isurus_smoother.results.summary import mean_current
from isurus_smoother.results.tables import Table as Columns
from isurus_smoother.solution import Current

_MOST_DIVES, _MOST_UNFOLDED, _MOST_BARS = 200, 20, 100


def current_section(dive: Dive, timeline: Timeline) -> Section | None:
    """A glider's surfacings show only each dive's mean, so the current at a moment would say nothing more."""
    solution = dive.solution
    if table := dive_table(dive):
        table |= {name: table[name] - solution.start_s for name in ("time", "start", "end")}
        parts = [_part_chart(table, timeline, *part) for part in (("east", GREEN), ("north", BLUE))]
        return Section("Current", [Facts(_facts(table)), *parts, _dives(table, timeline), _note(table)])
    return Section("Current", [_over_time(solution.current, timeline)]) if solution.current else None


def _facts(table: Columns) -> list[Fact]:
    count, doubt_mps = len(table["dive"]), np.median(table["current_uncertainty_95"])
    facts = [
        Fact(f"{count:,} dive{'s' * (count > 1)}", f"to {table['deepest'].max():.0f} m at the deepest"),
        Fact(f"{np.median(table['speed']):.2f} m/s", f"median current, ± {doubt_mps:.2f} at 95 %"),
    ]
    if "own_current_east" in table:
        apart_mps = np.hypot(*(table[f"own_current_{way}"] - table[f"current_{way}"] for way in ("east", "north")))
        if np.isfinite(apart_mps).any():
            facts.append(Fact(f"{np.nanmedian(apart_mps):.2f} m/s", "from the vehicle's own current, median"))
    if "own_miss" in table and (both := np.isfinite(table["own_miss"] + table["realtime_miss"])).any():
        own_m, ours_m = (float(np.median(table[name][both])) for name in ("own_miss", "realtime_miss"))
        facts.append(Fact(metres(own_m), "its own reckoning off on surfacing, median"))
        facts.append(Fact(metres(ours_m), "our real-time track off then, median"))
    return facts


def _part_chart(table: Columns, timeline: Timeline, way: str, colour: str) -> Chart:
    minutes, mps, doubt_mps = table["time"] / 60, table[f"current_{way}"], table["current_uncertainty_95"]
    few = len(minutes) <= _MOST_BARS
    if few:
        bars = np.c_[mps - doubt_mps, mps + doubt_mps, np.nan * mps].ravel()
        traces = [charts.line("95 %", np.repeat(minutes, 3), bars, colour, width=1.2).unprobed]
    else:
        traces = [charts.band("95 %", minutes, mps - doubt_mps, mps + doubt_mps, colour)]
    if (own_mps := table.get(f"own_current_{way}")) is not None:
        own = charts.points("The vehicle's own", minutes, own_mps, PURPLE, symbol="circle-open", size=8 if few else 3)
        traces.append(own.probed(digits=3))
    traces.append(charts.points("Each dive", minutes, mps, colour, size=7 if few else 3).probed(digits=3))
    return timeline.chart(f"{way.capitalize()}ward, averaged over depth", traces, "m/s", "m/s", half=True)


def _dives(table: Columns, timeline: Timeline) -> Table:
    count = len(table["dive"])
    began = "Began" if timeline.start_s is None else "Began (UTC)"
    header = ["Dive", began, "Lasted", "Deepest", "Mean current", "East (m/s)", "North (m/s)", "± at 95 %"]
    header += ["Its own east, north"] * ("own_current_east" in table)
    last = range(count)[-_MOST_DIVES:]
    rows = [_dive_row({name: values[row] for name, values in table.items()}, timeline) for row in last]
    title = "Each dive" if count <= _MOST_DIVES else f"The last {_MOST_DIVES} of {count:,} dives"
    return Table(header, rows, title, folded=count > _MOST_UNFOLDED)


def _dive_row(one: dict[str, float], timeline: Timeline) -> list[Text]:
    east_mps, north_mps, doubt_mps = one["current_east"], one["current_north"], one["current_uncertainty_95"]
    row: list[Text] = [
        str(one["dive"]),
        Cell(moment(one["start"], timeline.start_s), span_s=(one["start"], one["end"])),
        duration(one["end"] - one["start"]),
        f"{one['deepest']:.0f} m",
        _in_words(north_mps, east_mps, doubt_mps / ELLIPSE_95) + ("" if one["between_fixes"] else " *"),
        *map(_speed, (east_mps, north_mps, doubt_mps)),
    ]
    if "own_current_east" in one:
        own_mps = one["own_current_east"], one["own_current_north"]
        row.append(", ".join(map(_speed, own_mps)) if np.isfinite(own_mps).all() else "–")
    return row


def _speed(speed_mps: float) -> str:
    return f"{round(speed_mps, 3) + 0.0:.3f}".replace("-", "−")


def _note(table: Columns) -> str:
    note = "A current is the mean of what the glider met from one surfacing to the next, without its drift afloat."
    if not table["between_fixes"].all():
        note += " A dive marked * lacks a fix at one end, so its current rests on the dives around it."
    if "own_miss" in table:
        note += (
            " Neither the vehicle's reckoning nor our real-time track knew the fix that ended the dive. Ours allows for"
            " the current so far, and a vehicle's may not: a Seaglider's never does."
        )
    return f"{note} {CURRENTS_FILE} has every dive."


def _in_words(north_mps: float, east_mps: float, sigma_mps: float) -> str:
    """A current that cannot be told from none has no direction."""
    speed_mps, doubt_mps = math.hypot(north_mps, east_mps), ELLIPSE_95 * sigma_mps
    if speed_mps < doubt_mps:
        return f"under {max(speed_mps + doubt_mps, 0.01):.2f} m/s, in no clear direction"
    return f"{speed_mps:.2f} m/s, setting towards {bearing(math.degrees(math.atan2(east_mps, north_mps)))}"


def _over_time(current: Current, timeline: Timeline) -> Block:
    mean, minutes, spread_mps = mean_current(current), current.time_s / 60, 1.96 * current.sigma_mps
    if not mean["determined"]:
        return (
            f"Not determined: the current at a given moment is known only to ± {np.median(spread_mps):.2f} m/s, which"
            " is as much as was found. Lines flown in several directions tell a current from errors of the compass and"
            " the speed."
        )
    traces = []
    for label, values, colour in (("Northward", current.north_mps, BLUE), ("Eastward", current.east_mps, GREEN)):
        traces.append(charts.series(label, minutes, values, colour, most=2000).probed(digits=3))
        traces.append(charts.band(label, minutes, values - spread_mps, values + spread_mps, colour))
    title = f"On average {_in_words(mean['north'], mean['east'], mean['sigma'])}"
    return timeline.chart(title, traces, "m/s", "m/s", caption="At the vehicle, with 95 % bands.")
