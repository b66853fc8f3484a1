"""The site's tables, as they are written: those of its dives merged, and its crossings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.marks import MARK
from isurus_smoother.results.tables import Table, geodetic_columns
from isurus_smoother.site import s44
from isurus_smoother.site.product import Product
from isurus_smoother.site.site import SiteDive

_COORDINATES = {"longitude": "CoordX", "latitude": "CoordY"}
_TYPES = {"f": "Real", "i": "Integer", "b": "Integer"}


def write_points(path: Path, table: Table) -> None:
    """A CSV file, and beside it the two by which QGIS and GDAL open it as points with no questions."""
    from pyproj import CRS

    path.parent.mkdir(exist_ok=True)
    write_csv(path, table, exact=("time_1", "time_2"))
    if "longitude" in table:
        types = [_COORDINATES.get(name) or _TYPES.get(values.dtype.kind, "String") for name, values in table.items()]
        path.with_suffix(".csvt").write_text(",".join(types) + "\n", encoding="utf-8")
        path.with_suffix(".prj").write_text(CRS.from_epsg(4326).to_wkt("WKT1_GDAL"), encoding="utf-8")


def merged_soundings(made: Product) -> Table:
    """With the depths as the map has them: levelled, and with the level's doubt in their uncertainty."""
    tables = []
    for index, dive in enumerate(member.after for member in made.site.dives):
        if not (table := dive.soundings):
            continue
        excess_m, sigma_m = made.levels.at(index, table["time"])
        depth_m = table["depth"] - excess_m
        tvu_m = np.hypot(made.widened_by * table["depth_uncertainty_95"], 1.96 * sigma_m)
        in_map = np.isfinite(table["north"] + depth_m + tvu_m) & ~table["suspect"] & (index not in made.unmapped)
        for stretch in made.levels.stretches:
            in_map &= ~stretch.holds(index, table["time"])
        order = s44.order_of_each(depth_m, made.widened_by * table["uncertainty_95"], tvu_m)
        own = {
            "depth": depth_m,
            "depth_uncertainty_95": tvu_m,
            "levelled_by": 0.0 - excess_m,
            "line": _line_numbers(dive, table["time"]),
            "in_map": in_map,
            "s44_order": np.where(in_map & bool(made.site.datum), order, "none").astype(object),
        }
        tables.append((dive.name, table | own))
    return _merged(tables)


def merged_ctd(made: Product) -> Table:
    return _merged([(dive.name, dive.after.ctd) for dive in made.site.dives if dive.after.ctd])


def crossing_rows(made: Product) -> Table:
    table, dives = made.crossings, [dive.after for dive in made.site.dives]
    rows: Table = {"north": table["north"], "east": table["east"]}
    rows |= geodetic_columns(made.site.plane, table["north"], table["east"])
    for side in "12":
        index, time_s = table[f"dive_{side}"], table[f"time_{side}"]
        line = np.zeros(len(index), int)
        for each in np.unique(index):
            line[index == each] = _line_numbers(dives[each], time_s[index == each])
        rows[f"dive_{side}"] = np.array([dive.name for dive in dives], object)[index]
        rows |= {
            f"line_{side}": line,
            f"time_{side}": time_s.round(2),
            f"depth_{side}": table[f"depth_{side}"].round(4),
        }
    return rows | {
        "difference_before": table["difference_before"].round(4),
        "difference_after": table["difference"].round(4),
        "allowed_95": table["allowed_95"].round(4),
        "used_in_fit": ~table["is_check"],
        "in_map": made.mapped_crossings,
        "difference_levelled": table["difference_levelled"].round(4),
    }


def _line_numbers(dive: SiteDive, time_s: Floats) -> Ints:
    """0 in a turn or a transit."""
    numbers = np.zeros(len(time_s), np.int64)
    for judged, (first_s, last_s) in zip(dive.verdict.lines, dive.lines_s, strict=True):
        numbers[(time_s >= first_s) & (time_s <= last_s)] = judged.line.number
    return numbers


def _merged(tables: Sequence[tuple[str, Table]]) -> Table:
    """A column that a dive lacks is empty in its rows. The mark of a row that falls short stays last."""
    if not tables:
        return {}
    counts = [len(table["time"]) for _, table in tables]
    names = sorted(dict.fromkeys(name for _, table in tables for name in table), key=lambda name: name == MARK)
    merged: Table = {"dive": np.repeat(np.array([name for name, _ in tables], object), counts)}
    for name in names:
        parts = [table.get(name, np.full(len(table["time"]), np.nan)) for _, table in tables]
        merged[name] = np.concatenate(parts)
    return merged
