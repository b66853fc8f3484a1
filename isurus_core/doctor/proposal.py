"""Lists the columns of tables that no mission describes, and proposes which is what. Only `doctor` guesses so."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from isurus_core.doctor.examine import Recording, examine_opened
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.series import Column, Series
from isurus_core.formats.titles import key_of
from isurus_core.ingest.opening import Opened, open_log
from isurus_core.log import Log
from isurus_core.mission.reading import Input, Inputs
from isurus_core.streams import KINDS
from isurus_core.streams.declaration import Kind, Quantity
from isurus_core.streams.units import base_unit

_TIME = Quantity("s", "(date_?)?time(_?stamp)?|stamp|utc|epoch|date|t|secs?|seconds|elapsed|time_\\w+")
_NO_MEASUREMENT = re.compile(
    r"(^|_)(cmd|command|commanded|desired|setpoint|goal|target|ref|max|min|internal|hull|baro)(_|$)"
)
# By which a header is told from a title. The number lets a table through that has none of them.
_LIKELY_TITLES = ("time", "date", "depth", "heading", "pitch", "roll", "latitude", "longitude", "rpm", "1")


def examine_or_propose(path: Path, mission_path: Path | None) -> Recording:
    """As `examine`; but tables from which nothing is taken are read as their titles suggest."""
    opened = open_log(path, mission_path)
    *others, tables = opened.formats
    if len(others) == 1 and others[0].stands_back and not any(map(others[0].default_input, KINDS)):
        tables = others[0] if others[0].names() else tables  # its variables have no standard names
        others = []
    mapped = opened.mission.inputs != Inputs() or (path.is_dir() and any(map(tables.default_input, KINDS)))
    if others or (mapped and path.is_dir()):
        return examine_opened(opened, [])
    every = []
    for name in tables.names():
        try:
            every.append(tables.series(name, _LIKELY_TITLES, Input()))
        except InputError:
            if path.is_file():
                raise
    proposed = {} if mapped else _proposal(every)
    recording = _read_as(opened, proposed) if every and not mapped else examine_opened(opened, [])
    return replace(recording, proposed=proposed, columns=_listing(every, recording.mission.inputs))


def _read_as(opened: Opened, proposed: dict[str, Any]) -> Recording:
    mission = opened.mission.model_copy(update={"inputs": Inputs(**proposed)})
    cure = "Check each against the list of columns, and save the mission below as mission.yaml beside the table."
    note = Finding("proposed_columns", "warning", "which column is what is only a guess from their titles", cure)
    try:
        return examine_opened(replace(opened, mission=mission, notes=(note,)), [])
    except InputError as error:
        message = str(error) if proposed else "no column's title tells what it holds"
        failed = Finding("unreadable_table", "error", message, "Map its columns under inputs in the mission file.")
        return Recording(Log(0.0, findings=(failed,)), mission, opened.mission_source, None, {}, {}, [])


def _proposal(every: list[Series]) -> dict[str, Any]:
    proposed: dict[str, Any] = {}
    for name, kind in KINDS.items():
        # A place alone does not tell whose it is, and is most often the vehicle's GNSS.
        if kind.role == "live" or kind.place == "anywhere" or kind.platforms:
            continue
        found = [(series, fields) for series in every if (fields := _fields(series, kind))]
        if found:
            series, fields = max(found, key=lambda each: len(each[1]))
            proposed[name] = {"file": series.name, "fields": fields}
    if "usbl" in proposed and "range" in proposed.get("ranges", {}).get("fields", ()):
        del proposed["ranges"]
    return proposed


def _fields(series: Series, kind: Kind) -> dict[str, str]:
    found = {
        name: _likeliest(series, name, quantity) for name, quantity in ({"time": _TIME} | dict(kind.quantities)).items()
    }
    titles = {name: column.title for name, column in found.items() if column}
    needed = next((each for each in kind.enough if {"time", *each} <= titles.keys()), None)
    if needed is None:
        return {}
    alternatives = set().union(*kind.enough) - set(needed)
    return {name: title for name, title in titles.items() if name not in alternatives}


def _likeliest(series: Series, name: str, quantity: Quantity) -> Column | None:
    """A title that is one of the usual names, or else one that ends in one, as `AHRS.yaw` does."""
    fitting = {}
    for column in series.columns:
        stated = base_unit(column.unit or "")
        if not (stated and quantity.unit) or stated == base_unit(quantity.unit):
            bare = (
                column.title[: column.title.rfind(column.unit)]
                if column.unit and column.unit in column.title
                else column.title
            )
            words = re.sub(r"[\W_]+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", bare).lower()).strip("_")
            fitting[column] = "" if _NO_MEASUREMENT.search(words) else words
    usual = [name, *([quantity.usual_names] if quantity.usual_names else [])]
    for pattern in (*usual, *(rf"\w+_({each})|({each})_(true|deg|raw)" for each in usual[1:])):
        if found := [column for column, words in fitting.items() if re.fullmatch(pattern, words)]:
            return found[0]
    return None


def _listing(every: list[Series], inputs: Inputs) -> list[dict[str, Any]]:
    listed = []
    for series in every:
        uses: dict[str, list[str]] = {}
        for name in KINDS:
            given: Input = getattr(inputs, name)
            for quantity, rule in given.fields.items() if given.file == series.name else ():
                for title in rule.field:
                    uses.setdefault(title, []).append("time" if quantity == "time" else f"{name}.{quantity}")
        if any("time" in used for used in uses.values()):  # a date goes with the time beside it
            uses |= {column.name: ["time"] for column in series.columns if key_of(column.title) == "date"}
        listed += [
            {"table": series.name, "name": column.name, "used_as": list(dict.fromkeys(uses.get(column.name, [])))}
            for column in series.columns
        ]
    return listed
