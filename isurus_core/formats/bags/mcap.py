"""MCAP files (https://mcap.dev/spec). The `mcap` package's stream reader is several times slower than this."""

import struct
import zlib
from collections import defaultdict
from pathlib import Path

from isurus_core.formats.bags.channel import Channel, Channels, Outcome
from isurus_core.formats.bags.packing import unpack
from isurus_core.formats.limits import MAX_RECORD_BYTES
from isurus_core.messages.mcap_file import MAGIC
from isurus_core.progress import Advance

_FOOTER = 2
_SCHEMA = 3
_CHANNEL = 4
_MESSAGE = 5
_CHUNK = 6
_STATISTICS = 11
_RECORD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<BQH4xq8x")


def read(path: Path, channels: Channels, advance: Advance) -> Outcome:
    parser = _Parser(channels)
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        while len(head := file.read(_RECORD.size)) == _RECORD.size:
            kind, length = _RECORD.unpack(head)
            if kind == _FOOTER:
                return parser.outcome
            if kind == 0:  # space that was allotted and never written
                break
            if kind not in (_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS):
                file.seek(min(file.tell() + length, size))
                continue
            body = file.read(min(length, size - file.tell(), MAX_RECORD_BYTES))
            whole = len(body) == length
            try:
                sound = parser.chunk(body, whole) if kind == _CHUNK else parser.records(head + body)
            except (struct.error, KeyError):
                sound = False
            if not whole:
                break
            parser.outcome.damaged += not sound
            advance(file.tell() / size)
    parser.outcome.cut = True
    return parser.outcome


def _strings(data: bytes, at: int, count: int) -> list[str]:
    strings = []
    for _ in range(count):
        end = at + 4 + struct.unpack_from("<I", data, at)[0]
        strings.append(data[at + 4 : end].decode(errors="replace"))
        at = end
    return strings


class _Parser:
    def __init__(self, channels: Channels) -> None:
        self.outcome = Outcome()
        self._channels = channels
        self._schemas: dict[int, list[str]] = {0: ["unknown/msg/Unknown", "", ""]}
        self._by_id: dict[int, Channel] = {}

    def chunk(self, body: bytes, whole: bool) -> bool:
        size, checksum, name_length = struct.unpack_from("<16xQII", body)
        data = unpack(_strings(body, 28, 1)[0], body[40 + name_length :])
        if whole and (len(data) != size or (checksum and zlib.crc32(data) != checksum)):
            return False
        return self.records(data)

    def records(self, data: bytes) -> bool:
        """Whether all of `data` could be taken."""
        kept: dict[Channel, list[bytes]] = defaultdict(list)
        try:
            return self._records(data, kept)
        finally:
            for channel, messages in kept.items():
                channel.keep_all(messages)

    def _records(self, data: bytes, kept: dict[Channel, list[bytes]]) -> bool:
        at = 0
        size = len(data)
        sound = True
        by_id = self._by_id
        message_head = _MESSAGE_HEAD.unpack_from
        receive = self._channels.receive
        while at < size:
            if data[at] == _MESSAGE:
                _, length, number, received_ns = message_head(data, at)
                end = at + 9 + length
                if end > size or length < 22:
                    return False
                channel = by_id.get(number)
                if channel is None:
                    sound = False
                else:
                    receive(channel, received_ns)
                    if channel.keeps:
                        kept[channel].append(data[at + 31 : end])
            else:
                kind, length = _RECORD.unpack_from(data, at)
                end = at + 9 + length
                if end > size or kind == 0:
                    return False
                self._other(kind, data[at + 9 : end])
            at = end
        return sound

    def _other(self, kind: int, body: bytes) -> None:
        if kind == _SCHEMA:
            self._schemas[struct.unpack_from("<H", body)[0]] = _strings(body, 2, 3)
        elif kind == _CHANNEL:
            number, schema = struct.unpack_from("<HH", body)
            topic, encoding = _strings(body, 4, 2)
            message_type, _, definition = self._schemas[schema]
            self._by_id[number] = self._channels.open(topic, message_type, encoding, definition)
        elif kind == _STATISTICS:
            self.outcome.stated_count = struct.unpack_from("<Q", body)[0]
