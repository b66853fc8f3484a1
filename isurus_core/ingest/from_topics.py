"""Streams from a bag's topics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags import Channel
from isurus_core.formats.bags.channel import FIRST
from isurus_core.formats.bags.decode import WHOLE
from isurus_core.ingest import choosing, fields
from isurus_core.ingest.adapter import TAKES_OVER_AFTER_S, Adapter
from isurus_core.ingest.gravity import check_orientation
from isurus_core.ingest.source import Source
from isurus_core.ingest.topic_map import TopicMap, wanted_paths
from isurus_core.ingest.transforms import (
    LINK_PATHS,
    FrameTree,
    Link,
    is_body,
    is_moving_tf,
    is_static_tf,
    is_world,
    links_of,
)
from isurus_core.mission import Mission
from isurus_core.mission.reading import Inputs
from isurus_core.streams import KINDS, STREAMS
from isurus_core.streams.declaration import Raw, as_arrays, take
from isurus_core.streams.ranges import flight_s

_MOUNTED = [name for name, kind in STREAMS.items() if kind.mounting]
_MAX_FRAMES = 20  # of instruments on one topic; more are a driver's counter or remark in the frame's name


@dataclass(frozen=True)
class _Part:
    """The messages of one type in one frame."""

    adapter: Adapter
    frame: str
    raw: Raw


def wanted_fields(inputs: Inputs, streams: Sequence[str], topic: str, message_type: str) -> set[str] | None:
    """What to decode of a topic, in case it is chosen once all are known."""
    paths = {"data"} if choosing.is_mission(topic, message_type) else set()
    paths |= {*LINK_PATHS} if is_static_tf(topic, message_type) else set()
    paths |= {FIRST, *LINK_PATHS} if is_moving_tf(topic, message_type) else set()
    for stream in streams:
        if choosing.rank(inputs, stream, topic, message_type) is not None:
            paths |= wanted_paths(stream, topic, message_type, choosing.given_for(inputs, stream))
    return paths or None


def frame_tree(channels: Sequence[Channel], inputs: Inputs) -> FrameTree:
    tree = FrameTree(inputs.base_frame)
    ours = [each for each in channels if each.topic.count("/") == 1 or choosing.is_within(each.topic, inputs.namespace)]
    for is_tf, add in (is_static_tf, tree.add), (is_moving_tf, tree.add_if_steady):
        for channel in ours:
            if is_tf(channel.topic, channel.type) and len(channel):
                for link in _links(channel.columns() if channel.layout else channel.first_columns()):
                    (add if channel.layout else tree.note_axes)(link)
    return tree


def _links(columns: Raw) -> Iterator[Link]:
    for row in np.flatnonzero(columns[""]) if set(LINK_PATHS) <= set(columns) else ():
        yield from links_of([columns[path][row].tolist() for path in LINK_PATHS])


def needs_moving_tf(channels: Sequence[Channel], inputs: Inputs) -> bool:
    """Whether /tf may place a frame that /tf_static does not. It is dear to decode, and seldom does."""
    if not any(is_moving_tf(channel.topic, channel.type) for channel in channels):
        return False
    tree = frame_tree(channels, inputs)
    frames = {choosing.given_for(inputs, stream).frame_id or "" for stream in _MOUNTED}
    for channel in channels:
        ranks = (choosing.rank(inputs, stream, channel.topic, channel.type) for stream in _MOUNTED)
        if channel.layout and len(channel) and any(each is not None for each in ranks):
            columns = channel.columns()
            frames |= {str(columns[path][-1]) for path in ("header.frame_id", "child_frame_id") if path in columns}
    frames = {tree.spelt(frame.lstrip("/")) for frame in frames}
    # Our node puts a frame at the body's origin, and withdraws that when another node publishes it.
    statics = [each.columns() for each in channels if is_static_tf(each.topic, each.type) and each.layout and len(each)]
    latest = {name for columns in statics for name in columns.get(LINK_PATHS[1], np.empty((1, 0)))[-1].tolist()}
    withdrawn = {name for name, link in tree.links.items() if link.is_identity and name not in latest}
    placed = {frame for frame in frames - withdrawn if tree.on_body(frame)}
    return any(frame and not (is_world(frame) or is_body(frame)) for frame in frames - placed)


def read_stream(
    channels: Sequence[Channel], stream: str, mission: Mission, tree: FrameTree, findings: list[Finding]
) -> Source | None:
    """`channels` are one topic's, one for each type that it had. The source is empty if none of it is that stream."""
    source = Source(channels[0].topic, {}, kind=STREAMS[stream])
    parts = list[_Part]()
    faults = []
    for channel in channels:
        try:
            with np.errstate(invalid="ignore", over="ignore"):
                parts += _parts(channel, stream, mission, tree, source.dropped, findings)
        except InputError as error:
            faults.append(str(error))
            source.dropped["unreadable"] += len(channel)
    read = len(faults) < len(channels)
    for fault in faults:
        if read:
            message = f"{fault}. The topic's messages of another type are read, and these are left out"
            findings.append(
                source.finding("unreadable_topic", "warning", message, "Have its publishers keep to one type.")
            )
        else:
            cure = f"Correct inputs.{stream} in the mission file{choosing.or_leave_out(stream)}."
            findings.append(source.finding("unreadable_topic", choosing.gravity(stream), fault, cure))
    if not read:
        return None
    if len(channels) > 1 and not faults:
        kinds = " and ".join(f"{len(channel):,} of {channel.type}" for channel in channels)
        message = f"{source.label} changes its type, and both are read: {kinds}"
        findings.append(source.finding("several_types", "info", message, "Nothing is needed."))
    if count := source.dropped["world_frame"]:
        message = (
            f"{source.label}: {count:,} velocities are in a frame of the world, so they are no DVL's, and not used"
        )
        cure = "Name the DVL as inputs.velocity.topic. If this is one, give its axes as inputs.velocity.frame."
        findings.append(source.finding("world_frame", "warning", message, cure))
    if count := source.dropped["relative_frame"]:
        message = (
            f"{source.label}: {count:,} poses are in a frame that is not the world's, as if they counted from a boat "
            "or a USBL's head, and are not used"
        )
        cure = f"If they do count from the mission's origin, give their axes as inputs.{stream}.frame: enu or ned."
        findings.append(source.finding("relative_frame", "warning", message, cure))
    if parts:
        parts.sort(key=lambda part: (part.adapter.preference(part.frame), part.raw["received"][0]))
        if placed := parts[0].adapter.placed(parts[0].frame):
            source.mount = placed[1].mount
            source.marine = placed[0].marine
            findings += placed[1].findings
        parts = _one_instrument(parts, source, findings) if source.kind.one_instrument else parts
        source.raw = joined([part.raw for part in parts])
    return source


def fitting(channel: Channel, findings: list[Finding]) -> Bools:
    """Which messages fit their type's definition."""
    sound = channel.columns()[""]
    if not sound.any():
        raise InputError(f"{channel.topic}: no message fits the definition of {channel.type}; is it another version's?")
    if not sound.all():
        message = f"{channel.topic}: {(~sound).sum():,} of {len(sound):,} messages are damaged, and left out"
        findings.append(Finding("bad_messages", "warning", message, "Copy the bag from the vehicle again."))
    return sound


def _parts(
    channel: Channel, stream: str, mission: Mission, tree: FrameTree, dropped: Counter[str], findings: list[Finding]
) -> Iterator[_Part]:
    columns = channel.columns()
    given = choosing.given_for(mission.inputs, stream)
    received_s = channel.received_s
    assert channel.layout
    topic_map = TopicMap(stream, channel.topic, channel.layout, given)
    if not (sound := fitting(channel, findings)).all():
        columns = take(columns, sound)
        received_s = received_s[sound]
        dropped["damaged"] += len(sound) - len(received_s)
    raw = topic_map.quantities(columns) | {"received": received_s}
    if (time_s := topic_map.time_s(columns)) is not None:
        raw["time"] = channel.mended(time_s, sound)
    raw = as_arrays(raw, len(received_s))
    raw = fields.one_to_a_row(raw, stream, channel.topic) if stream in KINDS else raw
    adapter = Adapter(stream, channel.topic, given, topic_map.standard, mission, tree)
    frames = raw["frame_id"]
    counts = Counter(frames.tolist())
    if not adapter.kind.one_instrument or len(counts) > _MAX_FRAMES:
        counts = Counter(dict(counts.most_common(1)))
    for frame in counts:
        part = take(raw, frames == frame) if len(counts) > 1 else raw
        if why := adapter.refusal(frame):
            dropped[why] += len(part["received"])
            continue
        reading = as_arrays(adapter.read(part, frame), len(part["received"]))
        if adapter.kind.orients and (placed := adapter.placed(frame)):
            findings += check_orientation(part, reading, placed[0], mission, channel.topic, topic_map.standard)
        clocks = {name: part[name] for name in ("time", "received") if name in part}
        if adapter.kind.times_a_flight:
            clocks["received"] = clocks["received"] - flight_s(reading["kind"], reading["value"])
        yield _Part(adapter, frame, reading | clocks)


def _one_instrument(parts: list[_Part], source: Source, findings: list[Finding]) -> list[_Part]:
    """The first part's frame, and any other only where that is silent."""
    first = parts[0]
    kept = list[_Part]()
    for part in parts:
        rows = np.full(len(part.raw["received"]), part.frame == first.frame)
        if part.frame != first.frame and part.adapter.may_stand_in(part.frame, first.frame):
            rows = _far_from(part.raw["received"], np.concatenate([each.raw["received"] for each in kept]))
        if not rows.all():
            source.dropped["other_frame"] += int((~rows).sum())
        kept.append(part if rows.all() else _Part(part.adapter, part.frame, take(part.raw, rows)))
    if count := source.dropped["other_frame"]:
        others = ", ".join(sorted({part.frame or "no frame" for part in parts if part.frame != first.frame}))
        message = (
            f"{source.label} carries several instruments: {first.frame or 'that with no frame'} is used, "
            f"and {count:,} messages of {others} are left out"
        )
        cure = f"To use another, name it as inputs.{source.kind.name}.frame_id."
        chosen = not first.adapter.preference(first.frame)[0]
        findings.append(source.finding("several_frames", "info" if chosen else "warning", message, cure))
    return kept


def _far_from(time_s: Floats, others_s: Floats) -> Bools:
    """Whether each falls in a silence of the others."""
    edges_s = np.r_[-np.inf, np.sort(others_s), np.inf]
    after = np.searchsorted(edges_s, time_s)
    margin_s = np.minimum(time_s - edges_s[after - 1], edges_s[after] - time_s)
    usual_s = float(np.median(np.diff(edges_s[1:-1]))) if len(others_s) > 1 else 0.0
    return (edges_s[after] - edges_s[after - 1] > max(TAKES_OVER_AFTER_S, 3 * usual_s)) & (margin_s > usual_s)


def joined(parts: list[Raw]) -> Raw:
    """In the order of receipt. A time that some parts lack is 0, as a missing stamp is."""
    if len(parts) == 1:
        return parts[0]
    raw = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        is_text = any(name in part and part[name].dtype == object for part in parts)
        blanks = (
            np.full(len(part["received"]), 0.0 if name == "time" else "" if is_text else np.nan) for part in parts
        )
        raw[name] = np.concatenate([part.get(name, blank) for part, blank in zip(parts, blanks, strict=True)])
    return take(raw, np.argsort(raw["received"], kind="stable"))


def values_of(channel: Channel) -> Raw:
    """Each single number and text. Integers that a float would round are given as their digits."""
    columns = dict(channel.columns())
    for path in channel.layout.whole if channel.layout else ():
        whole = columns.pop(path + WHOLE)
        if (np.abs(columns[path]) >= 2.0**53).any():
            columns[path] = whole.astype(str).astype(object)
    # A field that is itself named `time` need not be one.
    raw = {
        f"message.{name}" if name in ("time", "received") else name: values
        for name, values in columns.items()
        if values.ndim == 1 and values.dtype in (float, object) and not name.startswith("header.")
    }
    raw["received"] = channel.received_s
    if "header.stamp.nanosec" in columns:
        raw["time"] = columns["header.stamp.sec"] + columns["header.stamp.nanosec"] / 1e9
    sound = fitting(channel, [])
    raw = take(raw, sound)
    return raw | {"time": channel.mended(raw["time"], sound)} if "time" in raw else raw
