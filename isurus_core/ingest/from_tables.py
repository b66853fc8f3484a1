"""Streams, and other series, from tables."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.format import Format, log_folder
from isurus_core.formats.series import Column, Content, MissingColumnError, Series
from isurus_core.formats.tables.table import Table
from isurus_core.ingest import daytime, fields
from isurus_core.ingest.adapter import Adapter
from isurus_core.ingest.choosing import given_for
from isurus_core.ingest.gravity import check_order
from isurus_core.ingest.source import Source
from isurus_core.ingest.transforms import FrameTree
from isurus_core.mission import Mission
from isurus_core.mission.reading import FieldMap, Input
from isurus_core.streams import KINDS
from isurus_core.streams.declaration import Kind, Raw, as_arrays, take
from isurus_core.streams.units import base_unit

_AS_NAMED = FieldMap()
_WORDS_OR_NUMBERS = ("valid", "latitude", "longitude")
_ENTITY = "entity"  # the column in which Neptus names the instrument that gave each row


def find_series(formats: Sequence[Format], stream: str, given: Input) -> tuple[Format, Input] | None:
    """The format that holds a stream, and the mission's input for it on top of that format's own."""
    if given.file:
        holder = next((each for each in formats if each.has(given.file)), None)
        if holder is None:
            raise InputError(f"inputs.{stream}.file: there is no file {log_folder(formats[-1].path) / given.file}")
        return holder, given
    for each in formats:
        if default := each.default_input(stream):
            keys = {name: getattr(given, name) for name in given.model_fields_set - {"file", "topic"}}
            rules = {name: _on_top(rule, default.fields.get(name)) for name, rule in given.fields.items()}
            return each, default.model_copy(update=keys | {"fields": default.fields | rules})
    return None


def _on_top(rule: FieldMap, default: FieldMap | None) -> FieldMap:
    if default is None or rule.field or rule.value:
        return rule
    return default.model_copy(update={name: getattr(rule, name) for name in rule.model_fields_set})


def read_stream(path: Path, stream: str, mission: Mission, tree: FrameTree, findings: list[Finding]) -> Source:
    """From the table at `path`."""
    given = given_for(mission.inputs, stream)
    return _source(Table(path, _titles(stream, given), given), stream, given, bool(given.file), mission, tree, findings)


def read_series(
    holder: Format, given: Input, stream: str, mission: Mission, tree: FrameTree, findings: list[Finding]
) -> Source:
    """From what `find_series` found."""
    assert given.file
    series = holder.series(given.file, _titles(stream, given), given)
    shared = bool(given_for(mission.inputs, stream).file) or Path(given.file).stem.lower() != stream
    return _source(series, stream, given, shared, mission, tree, findings)


def _titles(stream: str, given: Input) -> list[str]:
    quantities = "time", *KINDS[stream].units, "valid"
    return [
        *(title for name in quantities for title in given.fields.get(name, _AS_NAMED).field or [name]),
        *given.where,
    ]


def _source(
    series: Series, stream: str, given: Input, shared: bool, mission: Mission, tree: FrameTree, findings: list[Finding]
) -> Source:
    """A `shared` series may hold other instruments' columns and rows too."""
    kind = KINDS[stream]
    raw = _quantities(series, kind, given, shared, findings)
    kept = {key: raw[key] for key in ("time", "plain_time", "unit_known") if key in raw}
    adapter = Adapter(stream, series.name, given, None, mission, tree)
    with np.errstate(invalid="ignore", over="ignore"):
        reading = as_arrays(adapter.read(raw, ""), len(raw["time"]))
    source = Source(series.name, reading | kept, kind=kind, dropped=series.dropped.copy())
    rule = given.fields.get("time", _AS_NAMED)
    column = _find(series, given.field_of("time"))
    source.time_unit = rule.unit or (column and column.unit) or ""
    if placed := adapter.placed(""):
        findings += placed[1].findings
        source.mount = placed[1].mount
        source.marine = placed[0].marine
        if kind.orients:
            findings += check_order(raw, placed[0], mission, series.name, {})
    return source


def _quantities(series: Series, kind: Kind, given: Input, shared: bool, findings: list[Finding]) -> Raw:
    """In the order of writing."""
    units = {"time": "s"} | kind.units | {"valid": ""}
    rules = {quantity: given.fields.get(quantity, _AS_NAMED) for quantity in units}
    present = [quantity for quantity in units if kind.demands(quantity, given) or _find(series, quantity)]
    chosen = kind.choose(present, given)
    if chosen is None or "time" not in chosen:
        fault = series.missing(kind.needs if chosen is None else "time")
        raise MissingColumnError(
            f"{fault}. Other names can be mapped under inputs.{kind.name}.fields in the mission file"
        )
    where = given.where or _one_entity(series, kind, findings)
    wanted = {quantity: units[quantity] for quantity in present if quantity in chosen}
    raw, used = read_mapped(series, wanted, rules, kind.texts, where, kind.name)
    findings += series.findings
    note = partial(Finding, stream=kind.name, source=series.name)
    if not len(raw["time"]):
        findings.append(note("empty_table", "warning", f"{series.name} has no rows", "Export it again, or delete it."))
    unused = [column.title for column in series.columns if column.title and column.index not in used]
    optional = set(kind.units) - set().union(*kind.enough) - set(kind.texts)
    if unused and not shared and optional - chosen:
        message = f"{series.name} has columns that are not used: {', '.join(unused)[:200]}"
        findings.append(
            note("unused_columns", "info", message, f"Map any that matter under inputs.{kind.name}.fields.")
        )
    for quantity in sorted(optional & set(raw)) if kind.blank_voids_row else ():
        if raw[quantity].size and np.isnan(raw[quantity]).all():
            del raw[quantity]
            message = f"{series.name} has no value of {quantity} in any row, so it is read without that column"
            findings.append(note("unused_columns", "info", message, "If that was measured, export it again."))
    pressure = series.find(given.field_of("pressure")) if "pressure" in raw else None
    if pressure and _unit(pressure, "Pa"):
        raw["unit_known"] = np.ones(len(raw["time"]), bool)
    raw = fields.one_to_a_row(raw, kind.name, series.name)
    return _own_rows(raw, kind) if shared and len(used) < len(series.columns) else raw


def _one_entity(table: Series, kind: Kind, findings: list[Finding]) -> dict[str, tuple[str, ...]]:
    """Rows of several instruments would otherwise be read as one's, which goes to and fro between them."""
    column = table.find(_ENTITY) if not kind.pinged and table.find("system") else None
    counts = Counter(table.read({column: "text"})[column].tolist()) if column else Counter()
    if len(counts) < 2:
        return {}
    (most, _), *others = counts.most_common()
    message = (
        f"{table.name} holds several instruments: the entity {most} is used, "
        f"and not {', '.join(other for other, _ in others)[:200]}"
    )
    cure = f"Choose one, as in inputs.{kind.name}.where: {{{_ENTITY}: {most}}}."
    findings.append(Finding("several_frames", "warning", message, cure))
    return {_ENTITY: (most,)}


def _own_rows(raw: Raw, kind: Kind) -> Raw:
    """Of a table that several sensors share, a row to each. A quantity with rows of its own joins the first."""
    filled = {name: ~np.isnan(raw[name]) for name in kind.units if name in raw and name not in kind.texts}
    if kind.pinged:
        return take(raw, np.any([*filled.values(), raw[kind.shared_by] != ""], axis=0))
    if kind.shared_by and not kind.place:
        return take(raw, np.any([filled[name] for name in kind.enough[0] if name in filled], axis=0))
    first, *joining = filled
    own = filled[first]
    if kind.shared_by:
        own = np.any([filled[each[0]] for each in kind.enough if each[0] in filled], axis=0)
        # Only a lone craft's compass is known to be the one that goes with the places.
        lone = len(set(raw.get(kind.shared_by, np.empty(0)).tolist()) - {""}) < 2
        joining = [name for name in joining if name.endswith("_deg") and lone]
    for name in joining:
        _fill_from_nearest(raw["time"], raw[name], own)
    return take(raw, own)


def _fill_from_nearest(time_s: Floats, values: Floats, wanted: Bools) -> None:
    rows = np.flatnonzero(~np.isnan(values) & np.isfinite(time_s))
    rows = rows[np.argsort(time_s[rows], kind="stable")]
    if len(rows) >= 2 and (lacking := np.flatnonzero(wanted & np.isnan(values))).size:
        known_s = time_s[rows]
        nearest = np.minimum(np.searchsorted((known_s[1:] + known_s[:-1]) / 2, time_s[lacking]), len(rows) - 1)
        near = np.abs(known_s[nearest] - time_s[lacking]) <= 2 * np.median(np.diff(known_s))
        values[lacking[near]] = values[rows[nearest[near]]]


def read_table(
    path: Path,
    required: Sequence[str] | None = None,
    optional: Sequence[str] = (),
    text: Sequence[str] = (),
    timed: bool = True,
    units: Mapping[str, str] | None = None,
    findings: list[Finding] | None = None,
) -> dict[str, NDArray[Any]]:
    """The named columns, or without `required` every column; and if `timed`, `time` in seconds, by which the
    rows are then sorted. A cell that is empty or infinite is NaN. Those in `text` are strings.

    A named column whose header gives a unit is converted to its entry in `units`, else to SI or degrees.
    A cell that cannot be read is a gap if there are `findings` to tell of it, and else an error.
    """
    needed = ["time"] * timed + list(required or ())
    table = Table(path, [*needed, *optional])
    names = needed + [name for name in optional if _find(table, name)]
    ours = {"time": "s"} | dict(units or {})
    raw, used = read_mapped(table, {name: ours.get(name) for name in names}, dict.fromkeys(names, _AS_NAMED), text)
    if timed:
        if raw.pop("plain_time", None) is not None and daytime.shows_hhmmss(raw["time"][np.isfinite(raw["time"])]):
            raw["time"] = daytime.from_hhmmss(raw["time"])
        raw["time"] = daytime.unwrapped(raw["time"])[0]
    if required is None:
        others: dict[Column, Content] = {c: "any" for c in table.columns if c.title and c.index not in used}
        for column, values in table.read(others).items():
            name = re.sub(r"\W+", "_", column.title.lower()).strip("_") or "column"
            raw[f"{name}_{column.index + 1}" if name in raw else name] = values
    if findings is not None:
        findings += table.findings
    elif bad := next((each for each in table.findings if each.code == "unreadable_cells"), None):
        raise InputError(f"{path.parent}: {bad.message}, which this table may not have")
    for values in raw.values():
        if values.dtype == float:
            values[np.isinf(values)] = np.nan
    if timed:
        raw = take(raw, np.argsort(raw["time"], kind="stable")[: np.isfinite(raw["time"]).sum()])
    if not any(map(len, raw.values())):
        raise InputError(f"{path} has no rows")
    return raw


def _find(table: Series, name: str) -> Column | None:
    return table.find(name) or (table.find("date") if name == "time" else None)


def _unit(column: Column, ours: str | None) -> str | None:
    """The unit that a header states. A suffix such as that of `vel_h` counts only if it is of the right kind."""
    if ours == "" or not column.unit:
        return None
    return (
        column.unit if (column.bracketed and ours) or base_unit(column.unit) == base_unit(ours or column.unit) else None
    )


def read_mapped(
    table: Series,
    units: Mapping[str, str | None],
    rules: Mapping[str, FieldMap],
    text: Sequence[str],
    where: Mapping[str, tuple[str, ...]] | None = None,
    stream: str = "",
) -> tuple[Raw, set[int]]:
    """The quantities, with `selected` if there is a `where`; and the indices of the columns that gave them."""
    columns: dict[str, Column] = {}
    contents: dict[Column, Content] = {}
    rules = {
        quantity: rule if rule.field or rule.value else rule.model_copy(update={"field": (quantity,)})
        for quantity, rule in rules.items()
        if quantity in units
    }
    named = [(quantity, title) for quantity, rule in rules.items() for title in rule.field]
    for quantity, title in *(("valid", title) for title in where or ()), *named:
        if (column := _find(table, title)) is None:
            raise table.missing(title)
        columns[title] = column
        usual: Content = "text" if quantity in text else "any" if quantity in _WORDS_OR_NUMBERS else "number"
        contents[column] = "time" if quantity == "time" else usual
    read = table.read(contents)
    count = max(map(len, read.values()), default=0)
    raw = {}
    for quantity, rule in rules.items():
        parts = [read[columns[title]] for title in rule.field] or [np.full(count, value) for value in rule.value]
        values = parts[0] if len(parts) == 1 else np.column_stack(parts)
        subject = f"{table.subject}, column {quantity}"
        ours = units[quantity]
        stated = _unit(table.columns[columns[rule.field[0]].index], ours) if rule.field else None
        ours = ours or base_unit(stated or "")
        if quantity == "time":
            values = fields.seconds(values, rule, subject, stated)
            if not (stated or rule.unit or rule.offset or rule.scale != 1):
                raw["plain_time"] = np.ones(count, bool)  # nothing says that these numbers are seconds
        elif quantity == "valid":
            values = np.asarray(fields.validity(values, rule, stream, subject), bool)
        elif quantity not in text:
            values = fields.converted(values, rule, ours or "", subject, stated if ours else None)
        raw[quantity] = values
    for title, names in (where or {}).items():
        raw["selected"] = raw.get("selected", True) & fields.is_among(read[columns[title]], names).astype(bool)
    return raw, {column.index for column in contents}
