import shutil

import pytest
from rosbags.highlevel import AnyReader

from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Level
from isurus_core.readers import read_log
from isurus_core.samples import AttitudeSample, PropellerSample
from isurus_nav import black_box
from isurus_nav.black_box import BlackBox

EPOCH_S = 1_780_000_000


def fill(box, first_s, last_s):
    for tick in range(10 * first_s, 10 * last_s):
        time_s = EPOCH_S + tick / 10
        for sample in AttitudeSample(time_s, tick / 100), PropellerSample(time_s, 1000 + tick):
            ((topic, data),) = Encoder(0).encode(sample)
            box.write(topic, round(time_s * 1e9), data)
    box.flush()


@pytest.fixture
def free_mb(monkeypatch):
    """A list of one number, which the disk says that it has free."""
    free, usage = [1e5], shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(total=1e11, free=free[0] * 1e6))
    monkeypatch.setattr(black_box, "_RETRY_S", 0.0)
    return free


def test_it_warns_of_a_disk_that_fills_closes_its_file_in_time_and_goes_on(tmp_path, free_mb):
    box = BlackBox(tmp_path, "sound_speed: 1490", "", persists=True)
    box.write(topics.TF_STATIC, EPOCH_S * 10**9, Encoder(0).map_ned_transform())
    levels = []
    for second, free_mb[0] in enumerate([1e5, 100, 5, 5, 1e5]):
        fill(box, second, second + 1)
        levels.append(box.health()[0])
    box.close()
    assert levels == [Level.OK, Level.WARN, Level.ERROR, Level.ERROR, Level.WARN] and box.unwritten == 20
    with AnyReader([tmp_path / "bag"]) as reader:
        counts = {name: topic.msgcount for name, topic in reader.topics.items()}
        assert counts == {"/mission": 2, "/tf_static": 2, "/imu/data": 40, "/propeller": 40}
        assert len(list(reader.messages())) == 84


def test_a_successor_adds_a_file_to_one_that_was_never_closed(tmp_path, free_mb):
    killed, successor = (BlackBox(tmp_path, "sound_speed: 1490", "", persists=True) for _ in range(2))
    fill(killed, 0, 5)
    fill(successor, 6, 9)
    successor.close()
    log, mission = read_log(tmp_path / "bag")
    assert (len(log.attitude), mission.sound_speed) == (80, 1490)
    assert not (tmp_path / "bag/metadata.yaml").exists()  # it would hide the first file from rosbag2's tools


def test_tries_that_could_write_nothing_leave_no_empty_files(tmp_path, free_mb):
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag" / "bag_0.mcap").touch()
    box = BlackBox(tmp_path, "sound_speed: 1490", "", persists=True)
    fill(box, 0, 1)
    box.close()
    assert sorted(path.name for path in (tmp_path / "bag").iterdir()) == ["bag_0.mcap", "metadata.yaml"]
    assert len(read_log(tmp_path / "bag")[0].attitude) == 10
