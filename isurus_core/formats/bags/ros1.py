"""ROS 1 bags, format 2.0 (https://wiki.ros.org/Bags/Format/2.0), indexed or not."""

import struct
from pathlib import Path

from isurus_core.formats.bags.channel import Channel, Channels, Outcome
from isurus_core.formats.bags.packing import unpack
from isurus_core.formats.limits import MAX_RECORD_BYTES
from isurus_core.progress import Advance

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE = b"\2"
_BAG_HEADER = b"\3"
_CHUNK = b"\5"
_CHUNK_INFO = b"\6"
_CONNECTION = b"\7"
_length = struct.Struct("<I").unpack_from


def read(path: Path, channels: Channels, advance: Advance) -> Outcome:
    outcome = Outcome(cut=True)
    size = path.stat().st_size
    by_id: dict[bytes, Channel] = {}
    chunk_counts: list[int] = []
    index_at = 0
    chunks = -1
    with path.open("rb") as file:

        def block() -> tuple[bytes, int]:
            (length,) = _length(file.read(4))
            return file.read(min(length, size - file.tell(), MAX_RECORD_BYTES)), length

        file.seek(len(MAGIC))
        try:
            while file.tell() < size:
                header = _fields(block()[0])
                data, length = block()
                if header[b"op"] == _CHUNK:
                    # The chunk that was open when the recorder died still has the length 0.
                    data = data if length else file.read(min(size - file.tell(), MAX_RECORD_BYTES))
                    records = unpack(header[b"compression"].decode(errors="replace"), data)
                    sound = _records(records, channels, by_id) and len(records) == _length(header[b"size"])[0]
                    outcome.damaged += not sound and len(data) == length
                    advance(file.tell() / size)
                elif header[b"op"] == _BAG_HEADER:
                    index_at, chunks = struct.unpack("<QI", header[b"index_pos"] + header[b"chunk_count"])
                elif header[b"op"] == _CHUNK_INFO and len(data) == length:
                    chunk_counts.append(sum(count for _, count in struct.iter_unpack("<II", data)))
        except (struct.error, KeyError):
            return outcome
    if index_at and len(chunk_counts) == chunks:
        outcome.cut = False
        outcome.stated_count = sum(chunk_counts)
    return outcome


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields = {}
    at = 0
    while at < len(header):
        end = at + 4 + _length(header, at)[0]
        name, _, value = header[at + 4 : end].partition(b"=")
        fields[name] = value
        at = end
    return fields


def _records(chunk: bytes, channels: Channels, by_id: dict[bytes, Channel]) -> bool:
    """Whether all of `chunk` could be taken."""
    at = 0
    sound = True
    try:
        while at < len(chunk):
            middle = at + 4 + _length(chunk, at)[0]
            header = _fields(chunk[at + 4 : middle])
            at = middle + 4 + _length(chunk, middle)[0]
            if at > len(chunk):
                return False
            if header[b"op"] == _CONNECTION:
                about = _fields(chunk[middle + 4 : at])
                texts = header[b"topic"], about[b"type"], b"ros1", about[b"message_definition"]
                by_id[header[b"conn"]] = channels.open(*(text.decode(errors="replace") for text in texts))
            elif header[b"op"] == _MESSAGE and (channel := by_id.get(header[b"conn"])) is not None:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                channels.receive(channel, seconds * 10**9 + nanoseconds)
                if channel.keeps:
                    channel.keep(chunk[middle + 4 : at])
            else:
                sound = False
    except (struct.error, KeyError):
        return False
    return sound
