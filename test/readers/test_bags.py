import contextlib
import re
import shutil
import sqlite3
import tracemalloc

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from recordings import LAB_INPUTS, LAB_TYPES, assert_same_log, codes, message_of, topic, write_bag, write_mission

from isurus_core.errors import InputError, IsurusError
from isurus_core.formats.bags import read_bag
from isurus_core.readers import examine, read_log
from isurus_smoother.estimate import estimate


def repack(source, target, compression):
    """In small chunks, as a recorder writes them."""
    target.parent.mkdir()
    with source.open("rb") as old, target.open("wb") as new:
        reader = make_reader(old)
        writer = Writer(
            new, chunk_size=2**14, compression=compression or CompressionType.NONE, use_chunking=bool(compression)
        )
        writer.start()
        summary = reader.get_summary()
        schemas = {key: writer.register_schema(s.name, s.encoding, s.data) for key, s in summary.schemas.items()}
        ids = {
            key: writer.register_channel(c.topic, "cdr", schemas[c.schema_id]) for key, c in summary.channels.items()
        }
        for _, channel, message in reader.iter_messages():
            writer.add_message(ids[channel.id], message.log_time, message.data, message.log_time)
        writer.finish()
    return target.parent


@pytest.fixture(scope="module")
def bags(topics, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    forms = [("mcap", None), ("mcap", "FILE"), ("sqlite3", None), ("sqlite3", "MESSAGE"), ("sqlite3", "FILE")]
    made = {}
    for storage, compression in [*forms, ("ros1", None), ("ros1", "LZ4"), ("ros1", "BZ2")]:
        name = f"{storage}-{compression}".lower().removesuffix("-none")
        made[name] = write_bag(topics.values(), folder / (name + ".bag" * (storage == "ros1")), storage, compression)
    for name, compression in {"zstd": CompressionType.ZSTD, "lz4": CompressionType.LZ4, "unchunked": None}.items():
        made[f"mcap-{name}"] = repack(storage_file(made["mcap"]), folder / name / "dive.mcap", compression)
    return made


def storage_file(bag):
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.suffix != ".yaml")


def copied(bag, folder):
    return shutil.copytree(bag, folder / "copy") if bag.is_dir() else shutil.copy(bag, folder / bag.name)


def test_every_storage_gives_the_log_of_the_tables(bags, lab_mission, clean):
    for bag in bags.values():
        log, _ = read_log(bag, lab_mission)
        assert log.findings == ()
        assert_same_log(log, clean)


@pytest.mark.parametrize("method", ["paper", "full"])
def test_one_dive_in_four_formats_gives_one_track(bags, lab_mission, dive, as_tables, method):
    tables = as_tables(dive)
    expected = estimate(tables.log, tables.mission, method).smoothed
    assert np.abs(expected.north_m - dive.truth[:, 1]).max() < 1.0
    for name in ("mcap", "sqlite3", "ros1"):
        track = estimate(*read_log(bags[name], lab_mission), method).smoothed
        assert np.hypot(track.north_m - expected.north_m, track.east_m - expected.east_m).max() < 1e-3


@pytest.mark.parametrize("name", ["mcap", "mcap-zstd", "mcap-lz4", "mcap-unchunked", "sqlite3", "ros1", "ros1-lz4"])
def test_a_bag_cut_by_a_power_loss_gives_what_survives(bags, lab_mission, clean, tmp_path, name):
    bag = copied(bags[name], tmp_path)
    file = storage_file(bag)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    log, _ = read_log(bag, lab_mission)
    assert len(log.attitude) > 0.85 * len(clean.attitude)
    np.testing.assert_allclose(log.attitude.pitch_rad, clean.attitude.pitch_rad[: len(log.attitude)], atol=1e-9)
    assert "is read up to" in message_of(log, "bag_cut_short")
    if name in ("mcap", "sqlite3"):  # their metadata.yaml tells when the recording ended
        lost_s = float(re.search(r"the last ([\d.]+) s are lost", message_of(log, "bag_cut_short"))[1])
        assert lost_s == pytest.approx(clean.attitude.time_s[-1] - log.attitude.time_s[-1], abs=0.3)
        assert ("count_mismatch" in codes(log)) == (lost_s > 0)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["mcap-zstd", "sqlite3", "ros1-bz2"])
def test_damage_in_the_middle_is_named_and_read_past(bags, lab_mission, clean, tmp_path, name):
    file = storage_file(copied(bags[name], tmp_path))
    data = bytearray(file.read_bytes())
    at = len(data) // 2 // 4096 * 4096
    if name != "sqlite3":
        at = data.index(b"\x28\xb5\x2f\xfd" if name == "mcap-zstd" else b"BZh9", at) + 100
    data[at : at + 64] = bytes(64)
    file.write_bytes(data)
    log, _ = read_log(file, lab_mission)
    assert "bag_damaged" in codes(log)
    assert 0.95 * len(clean.attitude) < len(log.attitude) < len(clean.attitude)
    assert log.attitude.time_s[-1] == clean.attitude.time_s[-1]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("fault", ["missing", "empty", "no storage id"])
def test_a_bag_opens_whatever_its_metadata(bags, lab_mission, clean, tmp_path, storage, fault):
    metadata = copied(bags[storage], tmp_path) / "metadata.yaml"
    text = re.sub(r"storage_identifier: \w+", "storage_identifier: ''", metadata.read_text())
    metadata.write_text("" if fault == "empty" else text)
    if fault == "missing":
        metadata.unlink()
    assert_same_log(read_log(metadata.parent, lab_mission)[0], clean)


def test_messages_still_in_the_write_ahead_log_are_read(bags, lab_mission, clean, tmp_path):
    live = storage_file(copied(bags["sqlite3"], tmp_path))
    with contextlib.closing(sqlite3.connect(live)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 3000").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 3000; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.commit()
        crashed = shutil.copytree(live.parent, tmp_path / "crashed")
    assert_same_log(read_log(crashed, lab_mission)[0], clean)


def test_a_lab_type_without_a_definition_is_read_from_its_msg_file(bags, dive, clean, tmp_path):
    bag = copied(bags["sqlite3"], tmp_path)
    with contextlib.closing(sqlite3.connect(storage_file(bag))) as database:
        database.execute("DROP TABLE message_definitions")
    write_mission(dive, bag, inputs=LAB_INPUTS)
    log = examine(bag).log
    assert len(log.attitude) == len(clean.attitude)
    assert "does not define lab_msgs/msg/Reply; name its .msg file" in message_of(log, "unreadable_topic")
    (bag / "msg").mkdir()
    for name, text in LAB_TYPES.items():
        (bag / "msg" / f"{name.rpartition('/')[2]}.msg").write_text(f"# A comment\n{text}\n")
    write_mission(dive, bag, inputs=LAB_INPUTS, message_files="msg")
    assert_same_log(read_log(bag)[0], clean)
    (bag / "msg" / "Motor.msg").write_text("std_msgs/Header header\nfloat32 speed\n")
    assert "no message fits the definition" in message_of(examine(bag).log, "unreadable_topic")


def test_the_parts_of_a_split_bag_are_read_in_order_and_other_bags_are_refused(topics, lab_mission, clean, tmp_path):
    rows = sorted((row for each in topics.values() for row in each), key=lambda row: row[0])
    for part in range(12):
        write_bag([rows[part * 400 : part * 400 + 400]], tmp_path / f"dive_{part}.bag", "ros1")
    log, _ = read_log(tmp_path, lab_mission)
    assert log.findings == ()
    assert_same_log(log, clean)
    shutil.copy(tmp_path / "dive_0.bag", tmp_path / "other.bag")
    with pytest.raises(InputError, match="several recordings"):
        read_log(tmp_path, lab_mission)


def test_images_are_not_kept_in_memory(tmp_path):
    images = topic("/camera", "sensor_msgs/msg/Image", np.arange(1.0, 61), [{"data": np.zeros(10**6, np.uint8)}] * 60)
    for storage in ("mcap", "sqlite3", "ros1"):
        bag = write_bag([images], tmp_path / f"{storage}.bag", storage)
        tracemalloc.start()
        channels = examine(bag).bag.channels
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(channels[0]) == 60 and peak < 15e6


@pytest.fixture(scope="module")
def small_files(topics, tmp_path_factory):
    folder, few = tmp_path_factory.mktemp("small"), [rows[:12] for rows in topics.values()]
    made = [write_bag(few, folder / f"{storage}.bag", storage) for storage in ("mcap", "sqlite3", "ros1")]
    made.append(repack(storage_file(made[0]), folder / "zstd" / "dive.mcap", CompressionType.ZSTD))
    return [storage_file(bag) for bag in made], folder / "changed"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", range(4))
@given(st.floats(0, 1), st.none() | st.binary(min_size=1, max_size=8))
def test_a_cut_or_corrupt_file_gives_a_log_or_a_message(small_files, lab_mission, clean, form, share, noise):
    data, path = small_files[0][form].read_bytes(), small_files[1]
    at = int(share * len(data))
    path.write_bytes(data[:at] if noise is None else data[:at] + noise + data[at + len(noise) :])
    with contextlib.suppress(IsurusError):
        log = examine(path, lab_mission).log
        assert (np.diff(log.attitude.time_s) > 0).all() and np.isfinite(log.attitude.heading_rad).all()
        if noise is None:
            np.testing.assert_allclose(log.attitude.roll_rad, clean.attitude.roll_rad[: len(log.attitude)], atol=1e-9)
            assert len(log.attitude) == 12 or "bag_cut_short" in codes(log)


def test_every_real_bag_is_read_with_its_own_count(shared_data):
    known = {"rolling_mcap_no_metadata": 3177, "test2.bag": 6121, "example-lz4.bag": 8647, "no-messages.bag": 0}
    paths = sorted((shared_data / "bags").glob("*/*"))
    assert len(paths) >= 19
    for path in paths:
        if path.name not in known:
            stated = yaml.safe_load((path / "metadata.yaml").read_text())
            known[path.name] = stated["rosbag2_bagfile_information"]["message_count"]
        bag = read_bag(path, lambda *_: None)
        assert sum(map(len, bag.channels)) == known[path.name], path
        assert all(finding.severity == "info" for finding in bag.findings)
