"""The columns that a boat's tables may have beyond those of a vehicle's log."""

from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.tables.table import Table
from isurus_core.ingest import daytime
from isurus_core.ingest.from_tables import read_mapped
from isurus_core.mission.reading import FieldMap, Input, Inputs
from isurus_core.streams.declaration import Raw, take

REPLY = "reply_"  # before the name of anything that is given again for the instant of reception
_LENGTHS = "north", "east", "up", "height"
_ANGLES = "latitude", "longitude", "heading_deg", "pitch_deg", "roll_deg"
FURTHER = {
    "ranges": {"bearing_deg": "deg", "reply_time": "s"}
    | {REPLY + name: "m" for name in (*_LENGTHS, "heave")}
    | {REPLY + name: "deg" for name in _ANGLES},
    "gnss": dict.fromkeys(_LENGTHS, "m"),
    "attitude": {"heave": "m"},
}


def maps_further(stream: str, given: Input) -> bool:
    """Such a map can only be the boat's."""
    return not given.fields.keys().isdisjoint(FURTHER[stream])


def without_further(stream: str, given: Input) -> Input:
    fields = {name: rule for name, rule in given.fields.items() if name not in FURTHER[stream]}
    return given.model_copy(update={"fields": fields})


def without_boat_maps(inputs: Inputs) -> Inputs:
    """The other commands would refuse them. If one map of a table is surely the boat's, the others are taken to be."""
    kept = {name: getattr(inputs, name) for name in inputs.model_fields_set}
    if not any(maps_further(name, getattr(inputs, name)) for name in FURTHER):
        return inputs
    return Inputs(**{name: each for name, each in kept.items() if name not in FURTHER or each.topic})


def on_one_clock(raw: Raw) -> Raw:
    time_s = raw["time"]
    if "plain_time" in raw and daytime.shows_hhmmss(time_s[np.isfinite(time_s)]):
        time_s = daytime.from_hhmmss(time_s)
    return raw | {"time": daytime.unwrapped(time_s)[0]}


def read_further(path: Path, stream: str, given: Input) -> Raw:
    """Those that the table has or the map names, with each row's `time`, and its `beacon` if it is a ping."""
    keys = {"time": "s"} | ({"beacon": ""} if stream == "ranges" else {})
    rules = {name: given.fields.get(name, FieldMap()) for name in (*keys, *FURTHER[stream], "valid")}
    table = Table(path, [title for name, rule in rules.items() for title in rule.field or [name]], given)
    units = {name: unit for name, unit in FURTHER[stream].items() if name in given.fields or table.find(name)}
    if not units:
        return {}
    timed = units.pop("reply_time", None)
    valid = {"valid": ""} if "valid" in given.fields or table.find("valid") else {}
    raw = on_one_clock(read_mapped(table, {**keys, **units, **valid}, rules, ["beacon"], given.where, stream)[0])
    if timed:
        raw["reply_time"] = _times(table, rules["reply_time"])
    raw = take(raw, raw.get("selected", slice(None)))
    if width := max((each.shape[1] for each in raw.values() if each.ndim == 2), default=0):  # several pings to a row
        raw = {name: np.resize(each.T, (width, len(each))).T.ravel() for name, each in raw.items()}
    for name in units:
        raw[name] = np.where(raw.get("valid", True) & np.isfinite(raw[name]), raw[name], np.nan)
    return {name: raw[name] for name in (*keys, *FURTHER[stream]) if name in raw}


def _times(table: Table, rule: FieldMap) -> Floats:
    rule = rule.model_copy(update={"field": rule.field or ("reply_time",)})
    return on_one_clock(read_mapped(table, {"time": "s"}, {"time": rule}, ())[0])["time"]
