"""Stretches left out, times on deck, and spots passed twice."""

import numpy as np
import pytest
from results_helpers import START_S, isurus, write_tables

from isurus_core.errors import InputError
from isurus_core.mission import parse_mission
from isurus_core.readers import read_log
from isurus_core.streams import LOGGED

SECONDS = np.arange(0.0, 121)
ECHOES = {"time": SECONDS, "altitude": 20 + np.sin(SECONDS)}


def edited(folder, lines, **tables):
    write_tables(folder, **tables)
    with (folder / "mission.yaml").open("a") as file:
        file.write(lines + "\n")
    return folder


def findings_of(log):
    return {finding.code: finding for finding in log.findings}


@pytest.mark.parametrize(
    ("name", "stream", "count"),
    [
        ("attitude", "attitude", 81),
        ("Propeller", "propeller", 81),
        ("depth", "depth", 81),
        ("ranges", "ranges", 20),
        ("soundings", "altitude", 41),
    ],
)
def test_a_stretch_is_left_out_and_counted_and_is_no_fault_of_the_sensor(tmp_path, name, stream, count):
    whole, _ = read_log(edited(tmp_path / "whole", "", altitude=ECHOES))
    line = f"edits.left_out: [{{stream: {name}, start: 30, end: 70}}]"
    log, _ = read_log(edited(tmp_path / "cut", line, altitude=ECHOES))
    time_s = whole.stream(stream).time_s
    assert log.stream(stream).time_s.tolist() == time_s[(time_s < 30) | (time_s > 70)].tolist()
    assert log.dropped == {stream: {"dropped_by_edit": count}}
    told = findings_of(log)
    assert (told["left_out"].size, told["left_out"].spans_s) == (count, ((30, 70),))
    assert told.keys() - findings_of(whole).keys() == {"left_out"}


def test_every_stream_of_a_log_can_be_named():
    for name in LOGGED:
        assert parse_mission(f"edits.left_out: [{{stream: {name}, start: 1, end: 2}}]").edits.left_out[0].stream == name


def test_pasted_lines_add_to_each_other_and_to_the_files_own_edits():
    mission = parse_mission(
        "edits:\n  on_deck: [{start: 1, end: 2}]\n"
        "edits.on_deck: [{start: 3, end: 4}]\nedits.on_deck: [{start: 5, end: 6}]\nedits.on_deck: [{start: 7, end: 8}]"
    )
    assert [stretch.start for stretch in mission.edits.on_deck] == [1, 3, 5, 7]


def test_a_time_on_deck_is_out_of_the_water_and_hears_nothing(tmp_path):
    depth = {"time": SECONDS, "depth": np.interp(SECONDS, [30, 50], [0, 5])}
    lines = "edits.on_deck: [{start: -100, end: 20}, {start: 10, end: 2026-05-28T21:27:10+01:00}]"
    log, _ = read_log(edited(tmp_path / "log", lines, depth=depth))
    assert log.out_of_water_s.tolist() == [[0, 30]]
    assert log.ranges.time_s[0] == 31
    assert log.dropped == {"ranges": {"on_deck": 15}}
    assert "deck_under_water" not in findings_of(log)

    log, _ = read_log(edited(tmp_path / "wet", "edits.on_deck: [{start: 0, end: 60}]", depth=depth))
    assert findings_of(log)["deck_under_water"].spans_s == ((39, 60),)


@pytest.mark.parametrize(("start_s", "times"), [(START_S, "[100, 10]"), (5000.0, "[5010, 5100]")])
def test_a_spot_passed_twice_is_on_the_logs_axis(tmp_path, start_s, times):
    log, _ = read_log(edited(tmp_path / "log", f"edits.same_spots: [{{times: {times}, sigma: 0.5}}]", start_s=start_s))
    assert log.same_spots.tolist() == [[10, 100, 0.5]]


@pytest.mark.parametrize(
    "line",
    [
        "edits.left_out: [{stream: ranges, start: 500, end: 600}]",
        "edits.left_out: [{stream: gnss, start: 0, end: 600}]",
        "edits.on_deck: [{start: 500, end: 600}]",
        "edits.same_spots: [{times: [10, 600]}]",
        "edits.same_spots: [{times: [10, 10]}]",
    ],
)
def test_an_edit_that_matches_nothing_is_questioned(tmp_path, line):
    log, _ = read_log(edited(tmp_path / "log", line))
    assert findings_of(log)["edit_unmatched"].severity == "warning"
    assert not (log.dropped or log.out_of_water_s.size or log.same_spots.size)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("edits.left_out: [{stream: dvl, start: 1, end: 2}]", "dvl is none of attitude, .*velocity"),
        ("edits.left_out: [{stream: depth, start: 1}]", "needs the key end"),
        ("edits.left_out: [{stream: depth, start: 9, end: 2}]", "before its start"),
        ("edits.left_out: [{stream: attitude, start: 0, end: 20}]", "edits.window.start"),
        ("edits.same_spots: [{times: [1]}]", "two times"),
    ],
)
def test_a_wrong_edit_is_refused_with_its_cause(tmp_path, line, told):
    with pytest.raises(InputError, match=told):
        read_log(edited(tmp_path / "log", line))


@pytest.mark.parametrize(
    "line",
    [
        "edits.left_out: [{stream: ranges, start: 10, end: 20}]",
        "edits.on_deck: [{start: 0, end: 2026-05-28T20:27:00Z}]",
        "edits.same_spots: [{times: [10, 60]}]",
    ],
)
def test_the_edits_of_one_dive_are_not_made_to_several(tmp_path, capsys, line):
    first, second = edited(tmp_path / "first", line), write_tables(tmp_path / "second")
    assert isurus("smooth", first, second, "--mission", first / "mission.yaml", "--out", tmp_path / "out") == 2
    assert f"{line.partition(':')[0]} with no date" in capsys.readouterr().err


def test_a_calibrated_mission_carries_no_edit_into_the_next_dive(tmp_path):
    first = edited(tmp_path / "first", "edits.left_out: [{stream: ranges, start: 10, end: 20}]")
    assert isurus("smooth", first, "--method", "paper", "--out", tmp_path / "out") == 0
    later = write_tables(tmp_path / "later", start_s=START_S + 9000)
    assert len(read_log(later, tmp_path / "out" / "calibrated_mission.yaml")[0].ranges) == 60
    assert len(read_log(first, tmp_path / "out" / "calibrated_mission.yaml")[0].ranges) == 55
