import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recordings import EPOCH_S, codes, message_of, write_tables

from isurus_core.doctor.report import as_text, diagnosis
from isurus_core.errors import InputError
from isurus_core.readers import examine, read_log, read_series
from isurus_smoother.estimate import estimate

ROOT = Path(__file__).parents[2]


def scaled(table, column, factor):
    return lambda dive: dive.with_columns(table, **{column: dive.tables[table][column] * factor})


def with_dvl(dive, forward=1.0, down_sign=1.0):
    """A vehicle that stays level, and heaves."""
    depth = dive.tables["depth"]
    level = dive.with_columns("attitude", pitch_deg=0 * depth["depth"])
    down_mps = down_sign * np.gradient(depth["depth"], 0.2)
    return level.with_columns(
        "velocity", time=depth["time"], forward=forward + 0 * down_mps, starboard=0 * down_mps, down=down_mps
    )


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (scaled("ranges", "travel_time", 1000), "implausible_unit", "is it in ms"),
        (scaled("attitude", "heading_deg", np.pi / 180), "implausible_unit", "is it in rad"),
        (lambda dive: with_dvl(dive, 1000.0), "implausible_unit", "is it in mm/s"),
        (scaled("ranges", "travel_time", 0.5), "ranges_too_short", "one_way_time"),
        (scaled("depth", "depth", -1), "depth_sign", "scale: -1"),
        (scaled("attitude", "pitch_deg", -1), "pitch_sign", "nose is up"),
        (scaled("propeller", "rpm", -1), "moving_astern", "rpm"),
        (scaled("propeller", "rpm", 0.25), "speed_scale", "about 0.004"),
        (scaled("gnss", "latitude", 100), "gnss_unit", "ddmm"),
        (lambda dive: with_dvl(dive, down_sign=-1), "velocity_frame", "fsd or flu"),
        (lambda dive: dive.with_keys(mounts={"compass": {"yaw_deg": 45}}), "heading_offset", "clockwise"),
        (lambda dive: dive.with_keys(beacons=dive.mission["beacons"][:2]), "unknown_beacon", "B3 (79 ranges)"),
        (lambda dive: dive.with_rows(lambda t: np.abs(t - EPOCH_S - 100) > 10), "gap", "20 s from 90 s"),
        (lambda dive: dive.without("depth"), "no_depth", "taken to be 0"),
        (lambda dive: dive.without("propeller"), "no_speed", "propeller.csv"),
        (
            lambda dive: dive.with_columns("ranges", time=dive.tables["ranges"]["time"] + 3600),
            "no_overlap",
            "edits.clocks.ranges",
        ),
        (lambda dive: dive.with_keys(beacons=[{"id": "B1", "north": 0, "east": 0}]), "no_turnaround", "B1"),
        (lambda dive: dive.with_keys(edits={"clocks": {"cdt": {"offset": 1}}}), "unknown_clock", "cdt"),
    ],
)
def test_a_fault_is_named_with_its_cure(dive, as_tables, fault, code, words):
    assert words in message_of(as_tables(fault(dive)).log, code)


def test_sound_logs_raise_no_alarm(dive, as_tables, shared_data):
    assert as_tables(with_dvl(dive)).log.findings == ()
    for name in ("plaza1", "goats14", "synthetic/hostile"):
        assert set(codes(read_log(shared_data / name / "log")[0])) <= {"gap", "no_depth", "spikes"}


def test_a_window_keeps_its_part_and_loosens_the_start(dive, as_tables):
    for window in ({"start": 100, "end": 200}, {"start": EPOCH_S + 100, "end": "2026-05-28T20:30:00Z"}):
        recording = as_tables(dive.with_keys(edits={"window": window}))
        assert (recording.log.start_s, recording.log.attitude.time_s[-1]) == (EPOCH_S + 100, 100)
        assert recording.mission.start.sigma > 100
    with pytest.raises(InputError, match="holds nothing of the log"):
        as_tables(dive.with_keys(edits={"window": {"start": 1000}}))


def test_beacons_dropped_and_moved_and_a_position_known(dive, as_tables):
    edits = {
        "dropped_beacons": [{"id": "B1", "after": 50, "until": 100}],
        "moved_beacons": [{"id": "B2", "after": 200}, {"id": "B2", "after": 120, "north": -140, "east": 170}],
        "positions": [{"time": 30, "latitude": 40.641, "longitude": -8.79, "sigma": 2}],
    }
    recording = as_tables(dive.with_keys(edits=edits))
    ranges, beacons = recording.log.ranges, {beacon.id: beacon for beacon in recording.mission.beacons}
    spans = {name: ranges.time_s[ranges.beacon == name][[0, -1]].tolist() for name in beacons}
    assert (spans["B2"], spans["B2#2"], spans["B2#3"]) == ([2, 119], [122, 197], [200, 236])
    assert np.diff(ranges.time_s[ranges.beacon == "B1"]).max() == 54
    assert [(each.north, each.sigma, each.turnaround) for each in list(beacons.values())[3:]] == [
        (-140, 0.1, 0.05),
        (-140, 50, 0.05),
    ]
    assert [each[0] for each in vars(recording.log.positions).values()] == pytest.approx([30, 111.05, 0, 2], abs=0.01)


def test_the_command_prints_a_mission_to_start_from(dive, tmp_path):
    def doctor(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "isurus_tools", "doctor", *arguments], capture_output=True, text=True, cwd=ROOT
        )

    (write_tables(dive, tmp_path) / "mission.yaml").unlink()
    done = doctor(tmp_path, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["messages"]) == (1, sum(len(table["time"]) for table in dive.tables.values()))
    assert all(set(finding) >= {"code", "severity", "message", "cure", "undermines"} for finding in found["findings"])
    (tmp_path / "mission.yaml").write_text(re.sub(r"(?m)^# (beacons|-)", r"\1", found["starting_mission"]))
    done = doctor(tmp_path)
    assert done.returncode == 0 and re.search(r"attitude\.csv +table +1,200 +5 ", done.stdout)
    done = doctor(tmp_path / "nothing")
    assert (done.returncode, done.stderr) == (2, f"isurus: there is no log at {tmp_path / 'nothing'}\n")


def test_a_real_auvs_bag_is_diagnosed_and_smoothed(shared_data, tmp_path):
    bag = shared_data / "bags" / "couguv" / "SO_lastbag_mcap"
    text = " ".join(as_text(diagnosis(examine(bag))).split())
    assert "18,558 messages" in text
    assert "/coug2/modem_imu: 1,196 of 1,196 stamps are zero" in text
    assert "/coug2/fix: 262 of 263 fixes are NaN" in text
    assert re.search("/coug2/pressure/data is taken for the depth, and not [^>]*/coug2/leak/data", text)
    (tmp_path / "mission.yaml").write_text("""
water_density: 1000
start: {north: 0, east: 0, sigma: 1}
inputs:
  attitude: modem_imu
  depth: pressure/data
  velocity:
    topic: dvl/data
    frame: fsd
    fields: {forward: velocity.x, starboard: velocity.y, down: velocity.z, valid: velocity_valid}
""")
    log, mission = read_log(bag, tmp_path / "mission.yaml")
    assert np.isfinite(log.velocity.body_mps).mean() > 0.9 and 0.5 < log.depth.depth_m.max() < 5
    track = estimate(log, mission, "full").smoothed
    # The DVL's own dead reckoning, on its own gyro, is the only other account of the dive.
    theirs = read_series(bag, "dvl/position", mission)
    ours_m = np.interp(theirs["time"] - log.start_s, track.time_s, track.north_m + 1j * track.east_m)
    theirs_m = theirs["position.x"] + 1j * theirs["position.y"]
    ours_m, theirs_m = ours_m - ours_m.mean(), theirs_m - theirs_m.mean()
    turn = np.exp(1j * np.angle(np.vdot(ours_m, theirs_m)))
    assert np.sqrt(np.mean(np.abs(ours_m * turn - theirs_m) ** 2)) < 0.05 * np.abs(np.diff(theirs_m)).sum()
