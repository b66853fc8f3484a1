"""A computer's clock that is set in mid-dive, a logger that goes on in new files, and long pauses."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from recordings import EPOCH_S, assert_same_log, codes, make_dive, stamp, write_bag, write_tables

from isurus_core.errors import InputError
from isurus_core.messages.bag import BagWriter
from isurus_core.messages.encode import Encoder
from isurus_core.mission import dump_mission
from isurus_core.readers import read_log, read_series
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey
from isurus_smoother.estimate import estimate

EPOCH_NS = int(EPOCH_S) * 10**9


def flown(changes):
    survey = Survey(load_scenario("demo").changed(changes), 1)
    return survey.mission, list(islice(survey, 1500))


@pytest.fixture(scope="module")
def flight():
    return flown({})


def logged(flight, folder, ahead_s=lambda time_s: 0, kept=lambda time_s: True):
    """As our logger and our nodes do it: receipts and stamps both follow the computer's clock."""
    mission, ticks = flight
    ticks = [tick for tick in ticks if kept(tick.truth.time_s)]
    first_s = ticks[0].truth.time_s
    with BagWriter(folder, dump_mission(mission), EPOCH_NS + round((first_s + ahead_s(first_s)) * 1e9)) as bag:
        for truth, samples, live, *_ in ticks:
            epoch_ns = EPOCH_NS + round(ahead_s(truth.time_s) * 1e9)
            if epoch_ns != bag.encoder.epoch_ns:
                bag.encoder = Encoder(epoch_ns, "", mission)
            bag.record(truth.time_s, [*samples, live])
    return folder


@pytest.fixture(scope="module")
def sound(flight, tmp_path_factory):
    log = read_log(logged(flight, tmp_path_factory.mktemp("sound") / "bag"))[0]
    assert log.findings == () and log.attitude.time_s[-1] > 140
    return log


@pytest.mark.parametrize("step_s", [-1.5, -30.0, -100.0, -3600.0, -4e7, 3.0, 30.0, 3600.0, 7200.0, 4e7])
def test_a_step_in_mid_dive(flight, sound, tmp_path, step_s):
    bag = logged(flight, tmp_path / "bag", lambda time_s: step_s * (time_s > 70))
    log, mission = read_log(bag)
    assert codes(log) == ["clock_step"]
    assert_same_log(log, sound, 1e-5)
    np.testing.assert_allclose(
        read_series(bag, "propeller", mission)["time"] - EPOCH_S, sound.propeller.time_s, atol=1e-5
    )


def test_several_steps(flight, sound, tmp_path):
    def ahead_s(time_s):
        return 600 * (time_s > 40) - 900 * (time_s > 80) - 20 * (time_s > 120)

    assert_same_log(read_log(logged(flight, tmp_path / "bag", ahead_s))[0], sound, 1e-5)


def test_without_beacons_the_live_estimate_shows_a_step_forward(tmp_path):
    flight = flown({"beacons": [], "simulation.sensors.lbl": None})
    stepped = logged(flight, tmp_path / "stepped", lambda time_s: 7200 * (time_s > 70))
    assert_same_log(read_log(stepped)[0], read_log(logged(flight, tmp_path / "sound"))[0], 1e-5)


@pytest.mark.parametrize("from_s", [5, 30, 55, 80, 95])
@pytest.mark.parametrize("for_s", [1.5, 6, 40])
def test_a_gap_is_no_step(flight, sound, tmp_path, from_s, for_s):
    log = read_log(logged(flight, tmp_path / "bag", kept=lambda time_s: not 0 < time_s - from_s < for_s))[0]
    assert "clock_step" not in codes(log) and log.attitude.time_s[-1] == sound.attitude.time_s[-1]


def restamped(row, by_s):
    header = row[3]["header"]
    return *row[:3], row[3] | {"header": header | {"stamp": stamp(row[0] - 0.01 + by_s)}}


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
@pytest.mark.parametrize("step_s", [-500.0, 5000.0])
def test_another_recorder_and_a_sensor_whose_own_clock_takes_no_step(
    topics, clean, lab_mission, tmp_path, storage, step_s
):
    def ahead_s(time_s):
        return step_s * (time_s > EPOCH_S + 100.1)

    stepped = [
        rows if name == "depth" else [restamped(row, ahead_s(row[0])) for row in rows] for name, rows in topics.items()
    ]
    bag = write_bag(stepped, tmp_path / "dive.bag", storage, clock=lambda time_s: time_s + ahead_s(time_s))
    log = read_log(bag, lab_mission)[0]
    assert codes(log) == ["clock_step"]
    assert_same_log(log, clean, 1e-3)


@pytest.mark.parametrize(
    "order",
    [
        lambda rows: rows[len(rows) // 2 :] + rows[: len(rows) // 2],
        lambda rows: rows[:1000] + rows[1200:1500] + rows[1000:1200] + rows[1500:],
        lambda rows: rows[:1500] + rows[1000:],
        lambda rows: sorted(rows, key=lambda row: row[1]),
        lambda rows: sorted(rows, key=lambda row: (row[0] // 30, row[1])),
        lambda rows: rows[::-1],
    ],
    ids=["halves exchanged", "a block late", "a block twice", "topic by topic", "blocks of each topic", "reversed"],
)
def test_sound_times_that_were_written_out_of_order(topics, clean, lab_mission, tmp_path, order):
    log = read_log(write_bag(topics.values(), tmp_path / "bag", order=order), lab_mission)[0]
    assert set(codes(log)) <= {"unordered", "duplicates"}
    assert_same_log(log, clean)


def in_files(flight, folder, count, ahead_s=lambda time_s: 0):
    """The metadata is that of the first file alone."""
    folder.mkdir()
    for number in reversed(range(count)):
        part = folder.with_name(f"part{number}")
        logged(flight, part, ahead_s, lambda time_s, number=number: min(time_s // 12, count - 1) == number)
        (part / "bag_0.mcap").rename(folder / f"bag_{number}.mcap")
        (part / "metadata.yaml").replace(folder / "metadata.yaml")
    return folder


@pytest.mark.parametrize("listed", [True, False])
def test_a_logger_that_goes_on_in_new_files(flight, sound, tmp_path, listed):
    bag = in_files(flight, tmp_path / "bag", 12)
    if not listed:
        (bag / "metadata.yaml").unlink()
    assert read_log(tmp_path)[0].findings == ()
    for number in 0, 9, 11:
        path = bag / f"bag_{number}.mcap"
        path.write_bytes(path.read_bytes()[:-60])
    (bag / "bag_12.mcap").touch()
    log = read_log(tmp_path)[0]
    assert set(codes(log)) == {"bag_cut_short"}
    assert_same_log(log, sound)

    (bag / "bag_4.mcap").write_bytes((bag / "bag_4.mcap").read_bytes()[:700])
    time_s = read_log(tmp_path)[0].attitude.time_s
    np.testing.assert_array_equal(time_s, sound.attitude.time_s[sound.attitude.time_s // 12 != 4])


def test_a_clock_that_went_back_while_the_logger_was_stopped(flight, sound, tmp_path):
    log = read_log(in_files(flight, tmp_path / "bag", 12, lambda time_s: -3000 * (time_s >= 120)))[0]
    assert_same_log(log, sound, 1e-5)
    assert any(finding.undermines for finding in log.findings)


@pytest.mark.parametrize("pause_s", [4000.0, 20 * 3600.0])
def test_a_long_pause_drops_nothing(tmp_path, pause_s):
    whole = make_dive(duration_s=600.0)

    def paused(time_s):
        return time_s + pause_s * (time_s > EPOCH_S + 400)

    dive = whole.with_rows(lambda time_s: abs(time_s - EPOCH_S - 400) > 30).with_clock(paused)
    log, mission = read_log(write_tables(dive, tmp_path))
    assert len(log.attitude) == len(dive.tables["attitude"]["time"]) and not log.dropped
    assert set(codes(log)) == {"gap"}
    solution = estimate(log, mission)
    assert not any(finding.undermines for finding in solution.findings)
    track = solution.smoothed
    true_m = np.interp(
        track.time_s + log.start_s, paused(whole.truth[:, 0]), whole.truth[:, 1] + 1j * whole.truth[:, 2]
    )
    assert np.abs(track.north_m + 1j * track.east_m - true_m).max() < 1


def test_a_part_after_days_is_refused_and_not_dropped(dive, tmp_path):
    dive = dive.with_clock(lambda time_s: time_s + 3 * 86400 * (time_s > EPOCH_S + 160))
    with pytest.raises(InputError, match=r"edits\.window"):
        read_log(write_tables(dive, tmp_path / "whole"))
    window = replace(dive, mission=dive.mission | {"edits": {"window": {"end": 1000}}})
    assert read_log(write_tables(window, tmp_path / "first"))[0].attitude.time_s[-1] == 160
