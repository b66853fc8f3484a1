"""The report on a site."""

from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.frames import radius_95
from isurus_smoother.report.calibration import on_a_plotter, parameter_tables
from isurus_smoother.report.page import (
    Banner,
    Block,
    Cell,
    Fact,
    Notes,
    Paragraph,
    Section,
    Table,
    Text,
    bearing,
    metres,
    percent,
    write_page,
)
from isurus_smoother.results.verdict import Level, State
from isurus_smoother.site import s44
from isurus_smoother.site.assessment import Assessment, order_sentence
from isurus_smoother.site.contours import Contour
from isurus_smoother.site.crossings import agreement
from isurus_smoother.site.product import Product
from isurus_smoother.site.report_maps import MOST_GAPS, crossings_map, depth_map, doubt_map
from isurus_smoother.site.site import Site, SiteDive

_MOST_PAIRS = 300
_TONES: dict[State, Level] = {"usable": "good", "not_usable": "bad"}


def write_report(path: Path, made: Product, judged: Assessment, lines: Sequence[Contour], files: Sequence[str]) -> None:
    site = made.site
    warnings = [finding for finding in judged.findings if finding.severity != "info"]
    remarks = [finding for finding in judged.findings if finding.severity == "info"]
    sections = [
        Section("Warnings", [Notes(warnings)]) if warnings else None,
        Section("Map", [depth_map(made, lines)]) if site.dives else None,
        Section("What to fly next", judged.to_do or ["Nothing needs flying again."]),
        _dives_section(made),
        _crossings_section(made),
        _gaps_section(made),
        _orders_section(made),
        _beacons_section(site),
        _calibration_section(site),
        Section("Record", [*([Notes(remarks)] if remarks else []), _files(files)]),
    ]
    banner = Banner(_TONES.get(judged.state, "caution"), judged.headline, judged.reasons, _facts(made))
    write_page(path, site.name, _subtitle(site), banner, sections)


def _subtitle(site: Site) -> str:
    days = sorted({_began(dive.after)[:10] for dive in site.dives if dive.after.has_date})
    count = f"{len(site.dives)} dive{'s' * (len(site.dives) != 1)} in one adjustment"
    return " · ".join(filter(None, [count, " to ".join(dict.fromkeys(days[:1] + days[-1:]))]))


def _began(dive: SiteDive) -> str:
    return f"{datetime.fromtimestamp(dive.track['time'][0], timezone.utc):%Y-%m-%d %H:%M}" if dive.has_date else "–"


def _facts(made: Product) -> list[Fact]:
    if not made.seabed:
        return []
    depth_m = made.seabed.chart.depth_m
    return [
        Fact(f"{np.nanmin(depth_m):.1f} – {np.nanmax(depth_m):.1f} m", "deep"),
        Fact(metres(float(np.nanmedian(made.seabed.uncertainty_95_m))), "in depth at 95 %, median"),
        Fact(metres(float(np.median(made.seabed.points.radius_95_m))), "in place at 95 %, median"),
        Fact(percent(made.coverage.mapped), f"of {_area(made.coverage.area_m2)} is mapped"),
        Fact(f"{len(made.seabed.points):,}", "soundings"),
    ]


def _dives_section(made: Product) -> Section:
    header = [
        "Dive",
        "Began (UTC)",
        "Verdict",
        "95 % radius alone",
        "Adjusted",
        "Placed by the seabed of",
        "In the map",
    ]
    rows: list[list[Text]] = [
        [
            Cell(dive.name, link=f"dives/{dive.name}/report.html"),
            _began(dive.after),
            Cell(dive.after.verdict.headline, dive.after.verdict.level),
            metres(dive.before.median_radius_m),
            metres(dive.after.median_radius_m),
            ", ".join(filter(None, [made.site.chart, *dive.placed_by])) or "–",
            Cell("no", "bad") if index in made.unmapped else "yes",
        ]
        for index, dive in enumerate(made.site.dives)
    ]
    if made.levels.knots_s:
        header.append("Levelled by")
        for index, (dive, row) in enumerate(zip(made.site.dives, rows, strict=True)):
            excess_m = made.levels.at(index, dive.after.track["time"])[0]
            row.append("–" if index in made.unmapped else metres(-float(excess_m.mean())))
    blocks: list[Block] = [Table(header, rows)] if rows else []
    if made.site.left_out:
        blocks.append(Table(["Log", "Why"], list(made.site.left_out.items()), "Logs that were left out"))
    return Section("Dives", blocks)


def _crossings_section(made: Product) -> Section | None:
    table = made.crossings
    if not len(table["north"]):
        return Section("Crossings", ["No line crosses another, so nothing checks the map."]) if made.seabed else None
    columns = {"difference_before": "RMS, each dive alone", "difference": "RMS, adjusted"}
    levelled = {"difference_levelled": "RMS, levelled (no check)"} if made.levels.knots_s else {}
    header = ["Crossings", "Count", *columns.values(), "Mean", "Within their uncertainty", *levelled.values()]

    def row(name: str, rows: Bools) -> list[Text]:
        rms = [metres(agreement(table, rows, column)["rms"]) for column in (*columns, *levelled)]
        after = agreement(table, rows)
        return [name, f"{after['count']:,}", *rms[:2], metres(after["mean"]), percent(after["within_95"]), *rms[2:]]

    kinds = {"Checks": made.checks, "Used in the fit": made.mapped_crossings & ~made.checks}
    names = [dive.name for dive in made.site.dives]
    pairs = []
    for one, other in np.unique(np.c_[table["dive_1"], table["dive_2"]], axis=0)[:_MOST_PAIRS]:
        rows = (table["dive_1"] == one) & (table["dive_2"] == other)
        name = f"{names[one]} and {'itself' if one == other else names[other]}"
        pairs.append(row(name + " (used in the fit)" * (not table["is_check"][rows].any()), rows))
    blocks: list[Block] = [
        "Where two passes cross, they should give the same depth. That is a check only if the fit did not draw them "
        "together: if neither dive was placed by the other's soundings, and they were not placed by the same seabed.",
        Table(header, [row(name, rows) for name, rows in kinds.items()]),
        Table(header, pairs, "By pair of dives", folded=len(pairs) > 6),
        crossings_map(made),
    ]
    return Section("Crossings", blocks)


def _gaps_section(made: Product) -> Section | None:
    if not made.seabed:
        return None
    gaps = made.coverage.gaps
    rule = "A gap is where the map is blank, or the interpolation is less certain than S-44's order 1 allows."
    blocks: list[Block] = [doubt_map(made), f"{rule} {'' if gaps else 'There is none between the lines.'}".strip()]
    rows = []
    for number, gap in enumerate(gaps[:MOST_GAPS], 1):
        north_m, east_m = gap.ends_ne_m[1] - gap.ends_ne_m[0]
        course = f"{metres(float(np.hypot(north_m, east_m)))} on {bearing(np.degrees(np.arctan2(east_m, north_m)))}"
        rows.append([str(number), _area(gap.area_m2), percent(gap.blank), _place(made.site, *gap.ends_ne_m[0]), course])
    if rows:
        title = f"The {MOST_GAPS} largest of {len(gaps)}" if len(gaps) > MOST_GAPS else ""
        blocks.append(Table(["Gap", "Area", "Blank", "To fill it, fly from", "For"], rows, title))
    return Section("Gaps", blocks)


def _orders_section(made: Product) -> Section | None:
    if not made.seabed:
        return None
    depth_m = float(np.median(made.seabed.points.depth_m))
    header = ["Order", "Allowed in place", "Soundings within it", "Allowed in depth", "Soundings within it", "Met"]
    rows: list[list[Text]] = [
        [
            met.order.name,
            metres(float(met.order.thu_m(depth_m))),
            percent(met.horizontal),
            metres(float(met.order.tvu_m(depth_m))),
            percent(met.vertical),
            Cell("yes", "good") if met.both >= s44.ENOUGH and made.site.datum else "no",
        ]
        for met in made.orders
    ]
    how = (
        f"An order counts as met if {percent(s44.ENOUGH)} of the soundings are within both of its limits, which are "
        f"shown for the median depth of {metres(depth_m)}. The tide table is taken as exact."
    )
    sounded = (
        f"Here a beam {s44.BEAM_DEG:g}° wide would have sounded about {percent(made.sounded_share)} of the area, and "
        f"the widest space between soundings is {metres(made.coverage.widest_m)}."
    )
    return Section("IHO S-44", [order_sentence(made), Table(header, rows), how, f"{s44.LIMITS} {sounded}"])


def _beacons_section(site: Site) -> Section | None:
    rows: list[list[Text]] = [
        [
            Cell(name, place_m=(float(beacon.north_m), float(beacon.east_m))),
            _place(site, beacon.north_m, beacon.east_m),
            metres(float(radius_95(beacon.cov_ne_m2))),
            metres(beacon.depth_m),
        ]
        for name, beacon in site.beacons.items()
    ]
    return Section("Beacons", [Table(["Beacon", "Place", "95 % radius", "Depth"], rows)]) if rows else None


def _calibration_section(site: Site) -> Section | None:
    several = len(site.calibration) > 1
    blocks = [block for name, terms in site.calibration.items() for block in parameter_tables(terms, name * several)]
    return Section("Calibration", blocks) if blocks else None


def _files(files: Sequence[str]) -> Paragraph:
    links = [Cell(name, link=name) for name in files if not name.endswith((".csvt", ".prj"))]
    return Paragraph(["Beside this report: ", *[part for link in links for part in (link, ", ")][:-1], "."])


def _place(site: Site, north_m: float, east_m: float) -> str:
    if not site.plane:
        return f"{north_m:.1f} m north, {east_m:.1f} m east"
    latitude_deg, longitude_deg = map(float, site.plane.to_geodetic(north_m, east_m))
    return f"{on_a_plotter(latitude_deg, 'NS')}, {on_a_plotter(longitude_deg, 'EW')}"


def _area(area_m2: float) -> str:
    if area_m2 >= 1e6:
        return f"{area_m2 / 1e6:,.1f} km²"
    return f"{area_m2 / 1e4:.1f} ha" if area_m2 >= 1e4 else f"{area_m2:,.0f} m²"
