import io
import struct
import zlib

import pytest
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.reader import make_reader
from mcap.records import Chunk, Footer, Message, MessageIndex
from mcap.stream_reader import StreamReader
from message_samples import EPOCH_NS, SAMPLES
from rosbags.highlevel import AnyReader

from isurus_core.errors import InputError
from isurus_core.messages.bag import BagWriter


def test_a_bag_opens_with_nothing_but_its_own_definitions(tmp_path):
    with BagWriter(tmp_path / "bag", "sound_speed: 1490\n", EPOCH_NS, "/auv") as bag:
        for tick in range(300):
            bag.record(8 + tick, SAMPLES)
    with AnyReader([tmp_path / "bag"]) as reader:
        rows = [(link.topic, ns, reader.deserialize(data, link.msgtype)) for link, ns, data in reader.messages()]
        assert len(rows) == reader.message_count == 1 + 300 * (len(SAMPLES) + 2)
        assert "turnaround included" in reader.topics["/auv/lbl/range"].msgdef.data
    assert (rows[0][0], rows[0][2].data) == ("/auv/mission", "sound_speed: 1490\n")
    _, received_ns, first_range = next(row for row in rows if row[0] == "/auv/lbl/range")
    assert received_ns == EPOCH_NS + 8 * 10**9
    assert (first_range.beacon, first_range.header.stamp.nanosec) == ("Bóia", 700_000_000)


def test_the_index_and_the_checksums_are_right(tmp_path):
    with BagWriter(tmp_path, "", EPOCH_NS) as bag:
        for tick in range(900):
            bag.record(8 + tick, SAMPLES)
    data = (tmp_path / "bag_0.mcap").read_bytes()
    reader = make_reader(io.BytesIO(data), validate_crcs=True)
    summary, seconds = reader.get_summary(), [EPOCH_NS + second * 10**9 for second in range(8, 908)]
    assert summary.statistics.message_count == 1 + 900 * (len(SAMPLES) + 2)
    assert (summary.statistics.message_start_time, summary.statistics.chunk_count > 3) == (EPOCH_NS, True)
    assert [found.log_time for *_, found in reader.iter_messages(["/imu/data"])] == seconds
    assert [record.name for record in reader.iter_metadata()] == ["rosbag2"]
    footer = Footer.read(ReadDataStream(io.BytesIO(data[-28:])))
    assert zlib.crc32(data[footer.summary_start : -12]) == footer.summary_crc

    chunk = summary.chunk_indexes[1]
    inside = zstandard.decompress(Chunk.read(ReadDataStream(io.BytesIO(data[chunk.chunk_start_offset + 9 :]))).data)
    for channel, offset in chunk.message_index_offsets.items():
        index = MessageIndex.read(ReadDataStream(io.BytesIO(data[offset + 9 :])))
        assert index.records
        for time_ns, at in index.records:
            assert struct.unpack_from("<B8xH4xQ", inside, at) == (5, channel, time_ns)


def test_what_was_flushed_is_on_disk_before_the_bag_is_closed(tmp_path):
    with BagWriter(tmp_path, "", EPOCH_NS) as bag:
        bag.record(8, SAMPLES)
        bag.flush()
        with (tmp_path / "bag_0.mcap").open("rb") as file:
            messages = (record for record in StreamReader(file).records if isinstance(record, Message))
            assert [next(messages) for _ in range(len(SAMPLES) + 3)][-1].log_time == EPOCH_NS + 8 * 10**9


def test_a_recording_is_never_overwritten(tmp_path):
    BagWriter(tmp_path, "", 0).close()
    with pytest.raises(InputError, match="never overwritten"):
        BagWriter(tmp_path, "", 0)
