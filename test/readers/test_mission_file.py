import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isurus_core.errors import InputError
from isurus_core.mission import dump_mission, load_mission, parse_mission

CLEAN = """\
sound_speed: 1490.5
heading_source: gyro
declination_deg: -2.5
beacons:
- {id: B1, north: 10, east: -20.5}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sound_speed", "Sound Speed"),
        ("north", "NORTH"),
        ("beacons:\n- {id", "Beacons:\n- {ID"),
        ("gyro", "Gyro"),
        ("gyro", "gyro\nformat: '1'"),
        ("1490.5", "1490,5"),
        ("1490.5", "1.4905e3"),
        (": 1490.5", ":\t1490.5"),
        ("north: 10", "north: 010"),
        ("-20.5", "\N{MINUS SIGN}20.5"),
        ("-2.5", "2.5 W"),
        ("-2.5", "-2,5"),
        ("\n", "\r\n\r\n"),
        ("beacons:", "plan:\nbeacons:"),
    ],
)
def test_a_file_as_typed_is_the_clean_file(old, new):
    assert parse_mission(CLEAN.replace(old, new)) == parse_mission(CLEAN)


@pytest.mark.parametrize("name", ["007", "1.10", "NO", "12:30", "4", "1e3"])
def test_an_id_is_kept_as_written(name):
    mission = parse_mission(CLEAN.replace("B1", name))
    assert mission.beacons[0].id == name
    assert parse_mission(dump_mission(mission)) == mission


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sound_speed", "sound_sped", "unknown key sound_sped; the nearest known key is sound_speed"),
        ("north", "nort", r"unknown key beacons\[1\].nort; the nearest known key is north"),
        ("beacons:", "inputs: {depth: {fields: {depth: {unt: ft}}}}\nbeacons:", "nearest known key is unit"),
        ("heading_source: gyro", "quality: {gnss.bias: 1}", r"nest its parts, as in gnss: \{bias: \.\.\.\}$"),
        ("heading_source: gyro", "home: {north:0, east:0}", "put a space after the colon, as in north: 0"),
        ("heading_source: gyro", "home: {x: 0, y: 0}", "unknown key home.x; the known keys there are east, north$"),
        ("1490.5", "fast", "sound_speed: should be a number, not 'fast'"),
        ("-20.5", "-20,5", "decimal comma"),
        ("1490.5", "", "sound_speed has no value"),
        ("1490.5", "1,490", "ambiguous"),
        ("1490.5", "149", "sound_speed: should be greater than or equal to 1300, not 149"),
        ("heading_source: gyro", "sound_speed: 1500", "line 2: sound_speed is given twice"),
        ("heading_source: gyro", "Sound_speed: 1500", "given twice"),
        ("- {", "\t- {", "line 5.*not tabs"),
        ("id: B1, ", "", r"beacons\[1\] needs the key id"),
        ("heading_source: gyro", "format: 2", "format 2 is not known"),
        (CLEAN, "a title", "key: value"),
        (CLEAN, "a:\n" + "- " * 2000, "nested too deeply"),
        (CLEAN, "#" * 1_000_001, "limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_mission(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_opens_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "m.yaml").write_text("declination_deg: 2.1° W\nbeacons: [{id: Bóia, north: 0, east: 0}]", encoding)
    mission = load_mission(tmp_path / "m.yaml")
    assert (mission.declination_deg, mission.beacons[0].id) == (-2.1, "Bóia")


def test_too_many_beacons_get_a_plain_sentence():
    beacons = ", ".join(f"{{id: B{number}, north: 0, east: 0}}" for number in range(33))
    with pytest.raises(InputError, match=r": beacons has 33 entries, and the limit is 32$"):
        parse_mission(f"beacons: [{beacons}]")


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "m.yaml").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        load_mission(tmp_path / "m.yaml")


@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.text(":-,{}[]&*!?|>'\"\n\t .01aE<", max_size=5))
def test_a_slip_of_the_hand_gives_a_mission_or_a_message(at, removed, typed):
    with contextlib.suppress(InputError):
        mission = parse_mission(CLEAN[:at] + typed + CLEAN[at + removed :])
        assert parse_mission(dump_mission(mission)) == mission
