"""An indexed MCAP file. Messages are packed here, since `mcap`'s writer takes a third of a simulation's time."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from struct import Struct

import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from numpy.typing import NDArray

MAGIC = b"\x89MCAP0\r\n"
_CHUNK_BYTES = 2**20
_MESSAGE = Struct("<BQHIQQ")  # opcode, length, channel, sequence, log time, publish time
_MESSAGE_OPCODE, _MESSAGE_FIELDS = int(Opcode.MESSAGE), _MESSAGE.size - 9
_INDEX = Struct("<BQHI")  # opcode, length, channel, length of the entries
_FOOTER = Struct("<BQQQ")  # up to its checksum


def _packed(some: Iterable[records.McapRecord]) -> bytes:
    builder = RecordBuilder()
    for record in some:
        record.write(builder)
    return bytes(builder.end())


class McapFile:
    """What was added before a `flush` can be read back even if the file is never closed."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("xb")
        self.file.write(MAGIC + _packed([records.Header(profile="ros2", library="isurus")]))
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._schemas: list[records.Schema] = []
        self._channels: list[records.Channel] = []
        self._chunks: list[records.ChunkIndex] = []
        self._counts: list[int] = []
        self._chunk = bytearray()
        self._entries: list[list[int]] = []  # for each channel: the time and offset of each message in the chunk

    def add_schema(self, name: str, definition: bytes) -> int:
        self._schemas.append(records.Schema(len(self._schemas) + 1, definition, "ros2msg", name))
        self._chunk += _packed(self._schemas[-1:])
        return self._schemas[-1].id

    def add_channel(self, topic: str, schema: int, metadata: dict[str, str]) -> int:
        self._channels.append(records.Channel(len(self._channels) + 1, topic, "cdr", metadata, schema))
        self._chunk += _packed(self._channels[-1:])
        self._entries.append([])
        self._counts.append(0)
        return self._channels[-1].id

    def add_message(self, channel: int, time_ns: int, data: bytes) -> None:
        chunk = self._chunk
        self._entries[channel - 1] += time_ns, len(chunk)
        chunk += _MESSAGE.pack(_MESSAGE_OPCODE, _MESSAGE_FIELDS + len(data), channel, 0, time_ns, time_ns)
        chunk += data
        if len(chunk) > _CHUNK_BYTES:
            self.flush()

    def add_messages(self, channel: int, times_ns: NDArray[np.int64], rows: NDArray[np.uint8]) -> None:
        """Of one length, each a row of bytes."""
        head = _MESSAGE.pack(_MESSAGE_OPCODE, _MESSAGE_FIELDS + rows.shape[1], channel, 0, 0, 0)
        size = len(head) + rows.shape[1]
        step = _CHUNK_BYTES // size + 1
        for first in range(0, len(rows), step):
            some_ns = times_ns[first : first + step]
            heads = np.tile(np.frombuffer(head, np.uint8), (len(some_ns), 1))
            heads[:, -16:].view("<u8")[:] = some_ns[:, None]
            offsets = len(self._chunk) + size * np.arange(len(some_ns))
            self._entries[channel - 1] += np.column_stack([some_ns, offsets]).ravel().tolist()
            self._chunk += np.hstack([heads, rows[first : first + step]]).tobytes()
            self.flush()

    def count(self, channel: int) -> int:
        return self._counts[channel - 1] + len(self._entries[channel - 1]) // 2

    def span_ns(self) -> tuple[int, int]:
        """The first and last time of what has been flushed."""
        first_ns = min((chunk.message_start_time for chunk in self._chunks), default=0)
        return first_ns, max((chunk.message_end_time for chunk in self._chunks), default=0)

    def flush(self) -> None:
        if any(self._entries):
            self._write_chunk()
        self.file.flush()

    def finish(self, name: str, metadata: dict[str, str]) -> None:
        """Ends the file with one record of metadata, and the summary."""
        self.flush()
        file = self.file
        record = _packed([records.Metadata(name, metadata)])
        index = records.MetadataIndex(file.tell(), len(record), name)
        file.write(record + _packed([records.DataEnd(0)]))
        start, summary, offsets = file.tell(), b"", []
        for opcode, group in (
            (Opcode.SCHEMA, _packed(self._schemas)),
            (Opcode.CHANNEL, _packed(self._channels)),
            (Opcode.STATISTICS, _packed([self._statistics()])),
            (Opcode.CHUNK_INDEX, _packed(self._chunks)),
            (Opcode.METADATA_INDEX, _packed([index])),
        ):
            offsets += [records.SummaryOffset(opcode, start + len(summary), len(group))] if group else []
            summary += group
        summary += _packed(offsets) + _FOOTER.pack(Opcode.FOOTER, 20, start, start + len(summary))
        file.write(summary + zlib.crc32(summary).to_bytes(4, "little") + MAGIC)

    def _write_chunk(self) -> None:
        chunk, file = self._chunk, self.file
        indices = {k + 1: np.array(entries, "<u8") for k, entries in enumerate(self._entries) if entries}
        times_ns = np.concatenate([entries[::2] for entries in indices.values()])
        first_ns, last_ns = int(times_ns.min()), int(times_ns.max())
        compressed, start, offsets = self._compressor.compress(chunk), file.tell(), {}
        length = file.write(
            _packed([records.Chunk("zstd", compressed, last_ns, first_ns, zlib.crc32(chunk), len(chunk))])
        )
        for channel, entries in indices.items():
            offsets[channel] = file.tell()
            file.write(
                _INDEX.pack(Opcode.MESSAGE_INDEX, 6 + entries.nbytes, channel, entries.nbytes) + entries.tobytes()
            )
            self._counts[channel - 1] = self.count(channel)
            self._entries[channel - 1].clear()
        self._chunks.append(
            records.ChunkIndex(
                chunk_length=length,
                chunk_start_offset=start,
                compression="zstd",
                compressed_size=len(compressed),
                message_end_time=last_ns,
                message_index_length=file.tell() - start - length,
                message_index_offsets=offsets,
                message_start_time=first_ns,
                uncompressed_size=len(chunk),
            )
        )
        chunk.clear()

    def _statistics(self) -> records.Statistics:
        first_ns, last_ns = self.span_ns()
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=dict(enumerate(self._counts, 1)),
            chunk_count=len(self._chunks),
            message_count=sum(self._counts),
            message_end_time=last_ns,
            message_start_time=first_ns,
            metadata_count=1,
            schema_count=len(self._schemas),
        )
