import sys

import numpy as np
import pytest
import vehicle_files as made

from isurus_core.errors import InputError
from isurus_core.readers import read_log

pytest.importorskip("pymavlink")

LOGS = {"dive.tlog": made.tlog_bytes, "00000012.BIN": made.dataflash_bytes}


def codes(log):
    return {each.code: each.severity for each in log.findings}


@pytest.mark.parametrize("name", LOGS)
def test_a_log_gives_every_stream(name, tmp_path):
    (tmp_path / name).write_bytes(LOGS[name]())
    log, mission = read_log(tmp_path)
    assert (mission.platform, mission.origin.latitude, mission.water_density) == ("hovering", made.LATITUDE, 1025)
    assert codes(log) == {"held_values": "info"}
    assert np.diff(log.attitude.time_s) == pytest.approx(0.2, abs=1e-3)  # however late the packets came
    assert np.degrees(log.attitude.heading_rad) == pytest.approx(90, abs=0.6)
    assert log.depth.depth_m == pytest.approx(5, abs=0.01)
    assert np.median(log.velocity.body_mps, axis=0) == pytest.approx([0.5, -0.01, 0])
    assert np.diff(log.fixes.longitude_deg) == pytest.approx([6.8e-6] * (58 if "tlog" in name else 59))
    assert log.payload["altitude"].altitude_m == pytest.approx(3.5)
    assert log.payload["water_temperature"].values == pytest.approx(12.5)


def test_a_boat_on_the_same_link_is_not_the_vehicle(tmp_path):
    (tmp_path / "dive.tlog").write_bytes(made.tlog_bytes(boat=True))
    log, mission = read_log(tmp_path / "dive.tlog")
    assert np.degrees(log.attitude.heading_rad) == pytest.approx([90] * 300, abs=0.6)
    assert mission.declination_deg == 0


def test_a_receiver_dates_the_autopilot_s_log(tmp_path):
    (tmp_path / "1.bin").write_bytes(made.dataflash_bytes(week=2214))
    log, _ = read_log(tmp_path)
    assert log.start_s + log.attitude.time_s[0] == pytest.approx(1_654_992_000 - 18, abs=1e-3)  # Sunday, 12 June 2022


@pytest.mark.parametrize("name", LOGS)
def test_damage_loses_only_its_own_messages(name, tmp_path):
    data = LOGS[name]()
    (tmp_path / name).write_bytes(data[:9000] + data[9037:20000] + b"\xff" * 50 + data[20000:-9])
    log, _ = read_log(tmp_path)
    assert codes(log) == {"held_values": "info", "damaged_file": "info"}
    assert len(log.attitude) >= 298
    assert np.degrees(log.attitude.heading_rad) == pytest.approx(90, abs=0.6)


def test_the_files_of_one_dive_are_joined_and_others_named(tmp_path):
    for name, seconds, start_s in ("b", 30, 0), ("a", 30, 31), ("later", 40, 7200):
        (tmp_path / f"{name}.tlog").write_bytes(made.tlog_bytes(seconds, made.START_S + start_s))
    (tmp_path / "7.BIN").write_bytes(made.dataflash_bytes(90))
    log, _ = read_log(tmp_path)
    assert len(log.attitude) == 300
    told = {each.code: each.message for each in log.findings}
    assert "later.tlog" in told["other_deployment"]
    assert "7.BIN" in told["unread_file"]


def test_a_fix_that_never_changes_is_not_used(tmp_path):
    (tmp_path / "dive.tlog").write_bytes(made.tlog_bytes(east_deg_per_s=0))
    log, _ = read_log(tmp_path)
    assert not len(log.fixes)
    assert codes(log)["frozen"] == "warning"


def test_a_missing_extra_gives_the_line_that_installs_it(tmp_path, monkeypatch):
    (tmp_path / "dive.tlog").write_bytes(made.tlog_bytes(1))
    monkeypatch.setitem(sys.modules, "pymavlink.dialects.v20.ardupilotmega", None)
    with pytest.raises(InputError, match=r"pip install 'isurus\[ardusub\]'"):
        read_log(tmp_path)
