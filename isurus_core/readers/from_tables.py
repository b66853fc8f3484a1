"""Streams, and other series, from tables."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.mission.reading import FieldMap, Input
from isurus_core.readers import fields
from isurus_core.readers.streams import KINDS, Raw, take
from isurus_core.readers.table import SUFFIXES, Column, Content, Table
from isurus_core.readers.units import base_unit

_AS_NAMED = FieldMap()


def log_folder(log: Path) -> Path:
    return log if log.is_dir() else log.parent


def find_table(log: Path, name: str, given: Input) -> Path | None:
    folder = log_folder(log)
    if given.file:
        if not (folder / given.file).is_file():
            raise InputError(f"inputs.{name}.file: there is no file {folder / given.file}")
        return folder / given.file
    files = sorted(log.iterdir()) if log.is_dir() else []
    found = [path for path in files if path.stem.lower() == name and path.suffix.lower() in SUFFIXES]
    found = [path for path in found if path.suffix.lower() == ".csv"] or found
    if len(found) > 1:
        raise InputError(f"both {found[0]} and {found[1].name} could be the {name}: name one as inputs.{name}.file")
    return found[0] if found else None


def read_stream(path: Path, name: str, given: Input, findings: list[Finding]) -> Raw:
    kind = KINDS[name]
    units = {"time": "s"} | kind.units | {"valid": ""}
    rules = {quantity: given.fields.get(quantity, _AS_NAMED) for quantity in units}
    titles = [title for quantity, rule in rules.items() for title in rule.field or [quantity]]
    table = Table(path, titles, given)
    present = [quantity for quantity in units if quantity in given.fields or _find(table, quantity)]
    chosen = kind.choose(present, given)
    if chosen is None or "time" not in chosen:
        fault = table.missing(kind.needs if chosen is None else "time")
        raise InputError(f"{fault}. Other names can be mapped under inputs.{name}.fields in the mission file")
    raw, used = _read(
        table, {quantity: units[quantity] for quantity in present if quantity in chosen}, rules, ["beacon"]
    )
    findings += table.findings
    if not len(raw["time"]):
        findings.append(Finding("empty_table", "warning", f"{path.name} has no rows", "Export it again, or delete it."))
    unused = [column.title for column in table.columns if column.title and column.index not in used]
    if unused and not given.file and set(kind.units) - set().union(*kind.enough) - chosen:
        message = f"{path.name} has columns that are not used: {', '.join(unused)[:200]}"
        findings.append(Finding("unused_columns", "info", message, f"Map any that matter under inputs.{name}.fields."))
    pressure = table.find((rules["pressure"].field or ["pressure"])[0]) if "pressure" in raw else None
    if pressure and _unit(pressure, "Pa"):
        raw["unit_known"] = np.ones(len(raw["time"]), bool)
    return fields.one_to_a_row(raw, name, path.name)


def read_table(
    path: Path,
    required: Sequence[str] | None = None,
    optional: Sequence[str] = (),
    text: Sequence[str] = (),
    timed: bool = True,
    units: Mapping[str, str] | None = None,
) -> dict[str, NDArray[Any]]:
    """The named columns, or without `required` every column; and if `timed`, `time` in seconds, by which the
    rows are then sorted. A cell that is empty or infinite is NaN. Those in `text` are strings.

    A named column whose header gives a unit is converted to its entry in `units`, else to SI or degrees.
    """
    needed = ["time"] * timed + list(required or ())
    table = Table(path, [*needed, *optional])
    names = needed + [name for name in optional if _find(table, name)]
    ours = {"time": "s"} | dict(units or {})
    raw, used = _read(table, {name: ours.get(name) for name in names}, dict.fromkeys(names, _AS_NAMED), text)
    if required is None:
        others: dict[Column, Content] = {c: "any" for c in table.columns if c.title and c.index not in used}
        for column, values in table.read(others).items():
            name = re.sub(r"\W+", "_", column.title.lower()).strip("_") or "column"
            raw[f"{name}_{column.index + 1}" if name in raw else name] = values
    for values in raw.values():
        if values.dtype == float:
            values[np.isinf(values)] = np.nan
    if timed:
        raw = take(raw, np.argsort(raw["time"], kind="stable")[: np.isfinite(raw["time"]).sum()])
    if not any(map(len, raw.values())):
        raise InputError(f"{path} has no rows")
    return raw


def _find(table: Table, name: str) -> Column | None:
    return table.find(name) or (table.find("date") if name == "time" else None)


def _unit(column: Column, ours: str | None) -> str | None:
    """The unit that a header states. A suffix such as that of `vel_h` counts only if it is of the right kind."""
    if ours == "" or not column.unit:
        return None
    return (
        column.unit if (column.bracketed and ours) or base_unit(column.unit) == base_unit(ours or column.unit) else None
    )


def _read(
    table: Table, units: Mapping[str, str | None], rules: Mapping[str, FieldMap], text: Sequence[str]
) -> tuple[Raw, set[int]]:
    """The quantities, and the indices of the columns that gave them."""
    columns: dict[str, Column] = {}
    contents: dict[Column, Content] = {}
    rules = {
        quantity: rule if rule.field or rule.value else rule.model_copy(update={"field": (quantity,)})
        for quantity, rule in rules.items()
        if quantity in units
    }
    for quantity, rule in rules.items():
        for title in rule.field:
            if (column := _find(table, title)) is None:
                raise table.missing(title)
            columns[title] = column
            contents[column] = "time" if quantity == "time" else "text" if quantity in text else "number"
    read = table.read(contents)
    count = max(map(len, read.values()), default=0)
    raw = {}
    for quantity, rule in rules.items():
        values = fields.mapped(rule, lambda title: read[columns[title]], count)
        subject, ours = f"{table.path}, column {quantity}", units[quantity]
        stated = _unit(table.columns[columns[rule.field[0]].index], ours) if rule.field else None
        ours = ours or base_unit(stated or "")
        if quantity == "time":
            values = fields.seconds(values, rule, subject, stated)
        elif quantity not in text:
            values = fields.converted(values, rule, ours or "", subject, stated if ours else None)
        raw[quantity] = values
    return raw, {column.index for column in contents}
