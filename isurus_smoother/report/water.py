"""The section on the water: the CTD, and the further channels of a vehicle's own files."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, DEEP, GREEN, ORANGE, Chart, Trace
from isurus_smoother.report.page import Block, Section, Table, Text
from isurus_smoother.report.sections import DOWNWARD, Sections
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.results.dive import Dive
from isurus_smoother.science.samples import Samples

_WARM = [[0, "#042333"], [0.25, "#5a3d9b"], [0.5, "#b15f82"], [0.75, "#f99341"], [1, "#e8fa5b"]]
_WET_DBAR = 0.3
_MOST_DRAWN, _MOST_LISTED = 8, 200  # channels
_FEWEST_DRAWN = 20  # samples of a channel


def water_section(dive: Dive, timeline: Timeline) -> Section | None:
    blocks = _ctd(dive, timeline, dive.samples["ctd"]) if "ctd" in dive.samples else []
    blocks += _channels(dive, timeline, dive.samples["channels"]) if "channels" in dive.samples else []
    return Section("Water", blocks) if blocks else None


def _ctd(dive: Dive, timeline: Timeline, made: Samples) -> list[Block]:
    wet = np.isfinite(made.table["depth"] + made.table["salinity"]) & (made.table["pressure"] > _WET_DBAR)
    if not wet.any():
        return []
    table = {name: values[wet] for name, values in made.table.items()}
    sections = Sections(dive, timeline, table)
    quantities = [("Temperature", table["temperature"], "°C", _WARM), ("Salinity", table["salinity"], "", DEEP)]
    blocks: list[Block] = [sections.note]
    if sections.cycles:
        blocks += [sections.along_track(*quantity, half=False) for quantity in quantities]
        blocks += [sections.over_time(*quantity) for quantity in quantities]
    else:
        blocks += [draw(*quantity) for quantity in quantities for draw in (sections.over_time, sections.along_track)]
    how = {"data": "found from the data", "mission": "as the mission gives it"}.get(made.notes["lag_source"])
    lag = f"Temperature trails conductivity by {made.notes['lag']:.2f} s, {how}." if how else "No lag was corrected."

    def profile(label: str, name: str, colour: str, unit: str = "") -> Trace:
        points = charts.points(label, table[name], table["depth"], colour, size=2.5, most=1500)
        return points.probed(sections.sampled | {"value": table[name]}, unit=unit, digits=3)

    salinity = [profile("Salinity", "salinity", BLUE)]
    if not np.allclose(table["salinity_raw"], table["salinity"], rtol=0, atol=1e-3, equal_nan=True):
        salinity = [profile("As read", "salinity_raw", ORANGE), profile("Corrected", "salinity", BLUE)]
    sound = [profile("Sound speed", "sound_speed", GREEN, "m/s")]
    return [
        *blocks,
        Chart("Salinity profile", salinity, "Practical salinity", "Depth (m)", lag, y_axis=DOWNWARD, half=True),
        Chart("Sound speed profile", sound, "m/s", "Depth (m)", y_axis=DOWNWARD, half=True),
    ]


def _channels(dive: Dive, timeline: Timeline, made: Samples) -> list[Block]:
    placed = np.isfinite(made.table["depth"])
    sections = Sections(dive, timeline, made.table)
    drawn: list[Block] = []
    rows: list[list[Text]] = []
    for name, unit in list(made.notes["units"].items())[:_MOST_LISTED]:
        values = made.table[name]
        known = np.isfinite(values)
        spread = [f"{value:.6g}" for value in np.percentile(values[known], [0, 50, 100])] if known.any() else ["–"] * 3
        rows.append([name, unit, f"{known.sum():,}", *spread])
        shown = values[known & placed]
        if len(drawn) < _MOST_DRAWN and len(shown) >= _FEWEST_DRAWN and _is_of_the_water(shown, unit):
            drawn.append(sections.along_track(name, values, unit, "Viridis"))
    title = f"The {len(made.notes['units'])} further channels in samples/channels.csv"
    return [*drawn, Table(["Channel", "Unit", "Samples", "Least", "Median", "Most"], rows, title, folded=bool(drawn))]


def _is_of_the_water(values: Floats, unit: str) -> bool:
    """A clock, a counter or a setting only ever steps one way, if at all. A length is a depth or an altitude."""
    steps = np.diff(values)
    return unit != "m" and bool(min(np.mean(steps > 0), np.mean(steps < 0)) > 0.05)
