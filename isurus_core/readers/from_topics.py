"""Streams from a bag's topics: which topic gives each, and how."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.findings import Finding, Severity
from isurus_core.messages import topics
from isurus_core.mission.reading import FieldMap, Input, Inputs
from isurus_core.readers import fields
from isurus_core.readers.bags import Channel
from isurus_core.readers.bags.decode import leaf
from isurus_core.readers.streams import KINDS, NAVIGATION, STANDARDS, Raw, Standard, take

STREAMS = list(dict.fromkeys([*KINDS, *(standard.stream for standard in STANDARDS)]))
_STAMP = "header.stamp"


def given_for(inputs: Inputs, stream: str) -> Input:
    return getattr(inputs, stream) if stream in KINDS else Input()


def is_named(topic: str, name: str) -> bool:
    """A name without a leading slash matches under any namespace."""
    return topic == name or (not name.startswith("/") and topic.endswith("/" + name))


def is_mission(topic: str, message_type: str) -> bool:
    return message_type == topics.MISSION.type and is_named(topic, topics.MISSION.name)


def _standard(stream: str, message_type: str) -> Standard | None:
    return next((each for each in STANDARDS if (each.stream, each.type) == (stream, message_type)), None)


def _rank(inputs: Inputs, stream: str, topic: str, message_type: str) -> tuple[int, int] | None:
    """How likely a topic is for a stream: lowest is best."""
    given, standard = given_for(inputs, stream), _standard(stream, message_type)
    outside = inputs.namespace and not topic.startswith(f"/{inputs.namespace.strip('/')}/")
    if not given.use or given.file or (outside and topic != given.topic):
        return None
    if given.topic:
        return (0, 0) if is_named(topic, given.topic) else None
    rank = standard.rank(topic) if standard else None
    return (rank, STANDARDS.index(standard)) if standard and rank is not None else None


def wanted_fields(inputs: Inputs, streams: Sequence[str], topic: str, message_type: str) -> set[str] | None:
    """What to decode of a topic, in case it is chosen once all are known."""
    paths = {"data"} if is_mission(topic, message_type) else set()
    for stream in streams:
        if _rank(inputs, stream, topic, message_type) is not None:
            standard = _standard(stream, message_type)
            paths |= {_STAMP, *(standard.fields.values() if standard else ())}
            paths |= {path for rule in given_for(inputs, stream).fields.values() for path in rule.field}
    return paths or None


def choose(inputs: Inputs, stream: str, channels: Sequence[Channel], findings: list[Finding]) -> Channel | None:
    given = given_for(inputs, stream)
    filled = [channel for channel in channels if len(channel)]
    ranks = {each: rank for each in filled if (rank := _rank(inputs, stream, each.topic, each.type)) is not None}
    best = [channel for channel, rank in ranks.items() if rank == min(ranks.values())]
    cure = f"Name the right one as inputs.{stream}.topic in the mission file"
    if len(best) > 1:
        message = f"several topics could be the {stream}: {', '.join(channel.topic for channel in best)}"
        findings.append(Finding("ambiguous_topic", _gravity(stream), message, f"{cure}, or set inputs.namespace."))
        return None
    if not best and given.topic and given.use:
        nearest = difflib.get_close_matches(given.topic, [channel.topic for channel in filled], cutoff=0)
        message = f"the bag has no messages on {given.topic}" + f"; the nearest are {', '.join(nearest)}" * bool(
            nearest
        )
        findings.append(Finding("missing_topic", _gravity(stream), message, f"{cure}."))
    if best and not given.topic and stream in NAVIGATION and ranks[best[0]][0] > 0:
        others = [each.topic for each in filled if each is not best[0] and (each.type == best[0].type or each in ranks)]
        if others := [topic for topic in others if not re.search("/(truth|nav|smoother)/", topic)]:
            message = f"{best[0].topic} is taken for the {stream}, and not {', '.join(others)}"
            findings.append(Finding("topic_chosen", "warning", message, f"{cure}."))
    return best[0] if best else None


def _gravity(stream: str) -> Severity:
    return "error" if stream in NAVIGATION else "warning"


def read_stream(channel: Channel, stream: str, given: Input, findings: list[Finding]) -> Raw | None:
    try:
        raw = _quantities(channel, stream, given) | stamps(channel, given)
        raw = take(raw, fitting(channel, findings))
        return fields.one_to_a_row(raw, stream, channel.topic) if stream in KINDS else raw
    except InputError as error:
        cure = f"Correct inputs.{stream} in the mission file, or set inputs.{stream}.use to false."
        findings.append(Finding("unreadable_topic", _gravity(stream), str(error), cure))
        return None


def fitting(channel: Channel, findings: list[Finding]) -> NDArray[np.bool_]:
    """Which messages fit their type's definition."""
    sound = channel.columns()[""]
    if not sound.any():
        raise InputError(f"{channel.topic}: no message fits the definition of {channel.type}; is it another version's?")
    if not sound.all():
        message = f"{channel.topic}: {(~sound).sum():,} of {len(sound):,} messages are damaged, and left out"
        findings.append(Finding("bad_messages", "warning", message, "Copy the bag from the vehicle again."))
    return sound


def stamps(channel: Channel, given: Input) -> Raw:
    """ "received", and "time" unless the messages have none or the user distrusts it."""
    raw, columns = {"received": channel.received_s}, channel.columns()
    rule = given.fields.get("time", FieldMap())
    path = rule.field[0] if rule.field else _STAMP
    if given.stamp == "receive":
        return raw
    if f"{path}.nanosec" in columns:
        time_s = columns[f"{path}.sec"] + columns[f"{path}.nanosec"] / 1e9
        raw["time"] = fields.converted(time_s, rule, "s", f"{channel.topic}: {path}")
    elif rule.field:
        raw["time"] = fields.seconds(_field(channel, path), rule, f"{channel.topic}: {path}")
    if "time" in raw and raw["time"].ndim > 1:
        raise InputError(f"{channel.topic}: {path} is an array, and cannot be the time")
    return raw


def _field(channel: Channel, path: str) -> NDArray[Any]:
    columns = channel.columns()
    if not leaf(path) or leaf(path) not in columns:
        assert channel.layout
        raise InputError(f"{channel.topic} has no field {path}; it has {', '.join(channel.layout.fields)[:600]}")
    values, index = columns[leaf(path)], re.search(r"\[(\d{1,9})\]", path)
    if index is None:
        return values
    if values.ndim < 2 or int(index[1]) >= values.shape[1]:
        raise InputError(f"{channel.topic}: no message has an item {path}")
    return values[:, int(index[1])]


def _quantities(channel: Channel, stream: str, given: Input) -> Raw:
    raw, standard, columns = {}, _standard(stream, channel.type), channel.columns()
    if standard:
        paths = {name: path for name, path in standard.fields.items() if name != "frame_id" or path in columns}
        with np.errstate(invalid="ignore", over="ignore"):
            raw = standard.finish({name: _field(channel, path) for name, path in paths.items()})
        if standard.frame:
            # REP 103 and 145 mark the marine axes by a suffix on the frame's name.
            marine = str(raw.pop("frame_id", [""])[0]).endswith(("_ned", "_fsd", "_frd")) or standard.frame == "fsd"
            raw["marine_axes"] = np.full(len(channel), marine)
    if stream not in KINDS:
        return raw
    for quantity, rule in given.fields.items():
        if quantity == "time":
            continue
        if rule.field or rule.value:
            raw[quantity] = fields.mapped(rule, lambda path: _field(channel, path), len(channel))
        elif quantity not in raw:
            raise InputError(f"{channel.topic}: say which field gives {quantity}")
        if quantity != "beacon":
            unit = KINDS[stream].units.get(quantity, "")
            raw[quantity] = fields.converted(raw[quantity], rule, unit, f"{channel.topic}: {quantity}")
    if "beacon" in raw:
        raw["beacon"] = fields.ids(raw["beacon"])
    chosen = KINDS[stream].choose(raw, given)
    if chosen is None and not standard:
        assert channel.layout
        raise InputError(
            f"{channel.topic} is a {channel.type}, so inputs.{stream}.fields must map {KINDS[stream].needs}; "
            f"its fields are {', '.join(channel.layout.fields)[:600]}"
        )
    return {name: values for name, values in raw.items() if chosen is None or name in chosen}
