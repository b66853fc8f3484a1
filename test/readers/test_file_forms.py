"""The forms in which programs save a log's files: encodings, headers, workbooks and exports."""

from datetime import datetime, timezone

import numpy as np
import openpyxl
import pytest
from recordings import (
    assert_same_log,
    build,
    message_of,
    stamp,
    typestore,
    write_tables,
)

from isurus_core.errors import InputError
from isurus_core.formats.tables import table
from isurus_core.ingest import from_tables
from isurus_core.ingest.transforms import FrameTree
from isurus_core.messages.bag import BagWriter
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission
from isurus_core.readers import read_log


def rewritten(dive, folder, change, encoding="utf-8", **inputs):
    write_tables(dive.with_keys(inputs=inputs), folder)
    header, *rows = (folder / "attitude.csv").read_text().splitlines()
    (folder / "attitude.csv").write_text("\r\n".join(change(header, rows)) + "\r\n", encoding, newline="")
    return read_log(folder)[0]


BY_NUMBER = {"fields": {"time": 1, "heading_deg": 2, "pitch_deg": 3, "roll_deg": 4}}


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda _, rows: ["time,Heading (°),Pitch (°),Roll (°)", *rows], {"encoding": "cp1252"}),
        (lambda header, rows: [line.replace(",", "\t") for line in (header, *rows)], {"encoding": "utf-16"}),
        (lambda header, rows: ["# The time and heading follow", f"# Columns: {header}", "# v2", *rows], {}),
        (lambda _, rows: ["// time [s] heading [deg] pitch [deg] roll [deg]", *rows], {}),
        (
            lambda header, rows: [
                *(f"# name {number} = {title}: as logged" for number, title in enumerate(header.split(","))),
                "*END*",
                *(row.replace(",", "   ") for row in rows),
            ],
            {},
        ),
        (lambda header, rows: [header, *(row.replace("-", "\N{MINUS SIGN}") for row in rows)], {}),
        (lambda _, rows: rows, {"attitude": BY_NUMBER}),
        (
            lambda _, rows: ["Compass log 7", "t;a;b;c", *(row.replace(",", ";") for row in rows)],
            {"attitude": BY_NUMBER},
        ),
        (lambda header, rows: [f"{header},valid", "1780000000.1,9,9,9,V", *(f"{row},A" for row in rows)], {}),
        (
            lambda header, rows: [f"{header},status", "1780000000.1,9,9,9,0x0B", *(f"{row},0x0C" for row in rows)],
            {"attitude": {"fields": {"valid": {"field": "status", "bits": "0x4"}}}},
        ),
    ],
)
def test_other_saves_of_a_table_give_the_same_log(dive, clean, tmp_path, change, options):
    assert_same_log(rewritten(dive, tmp_path, change, **options), clean)


def test_a_workbook_is_read_with_its_dates(dive, clean, tmp_path):
    book, columns = openpyxl.Workbook(), dive.tables["attitude"]
    book.active.append(["Dive 7"])
    book.active.append(list(columns))
    for time_s, *angles in zip(*(each.tolist() for each in columns.values()), strict=True):
        book.active.append([datetime.fromtimestamp(time_s, timezone.utc).replace(tzinfo=None), *angles])
    book.save(write_tables(dive.without("attitude"), tmp_path) / "Attitude.xlsx")
    assert_same_log(read_log(tmp_path)[0], clean)
    book.create_sheet("Notes").append(["calm"])
    book.save(tmp_path / "Attitude.xlsx")
    with pytest.raises(InputError, match="several sheets: it holds Sheet, Notes"):
        read_log(tmp_path)
    (tmp_path / "Attitude.xlsx").write_text("time,heading_deg\n")
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_log(tmp_path)


def test_one_sensor_to_a_row_is_no_fault(dive, clean, tmp_path):
    attitude, depth = dive.tables["attitude"], dive.tables["depth"]
    rows = [f"{t},{h},{p},," for t, h, p in zip(*list(attitude.values())[:3], strict=True)]
    rows += [f"{t + 0.01},,,{r}," for t, r in zip(attitude["time"], attitude["roll_deg"], strict=True)]
    rows += [f"{t},,,,{d}" for t, d in zip(*depth.values(), strict=True)]
    shared = dive.without("attitude", "depth").with_keys(
        inputs={name: {"file": "all.csv"} for name in ("attitude", "depth")}
    )
    (write_tables(shared, tmp_path) / "all.csv").write_text("\n".join(["time,heading,pitch,roll,depth", *sorted(rows)]))
    log = read_log(tmp_path)[0]
    assert_same_log(log, clean)
    assert log.findings == ()


def test_an_export_with_flags_as_words_and_several_entities(dive, clean, tmp_path):
    lines = ["timestamp (seconds since 01/01/1970), system, entity , validity (bitfield), lat (rad), lon (rad)"]
    for time_s, *degrees in zip(*dive.tables["gnss"].values(), strict=True):
        lines += [f"{time_s}, auv, GPS, VALID_DATE|VALID_POS, {np.radians(degrees[0])}, {np.radians(degrees[1])}"]
        lines += [f"{time_s + 0.5}, auv, GPS, VALID_DATE, 0.7, -0.15", f"{time_s + 0.7}, auv, Sim, VALID_POS, 0.7, 0.1"]
    folder = write_tables(dive.without("gnss").with_keys(inputs={"gnss": {"file": "GpsFix.csv"}}), tmp_path)
    (folder / "GpsFix.csv").write_text("\n".join(lines))
    log = read_log(folder)[0]
    assert_same_log(log, clean)
    assert "where: {entity: GPS}" in message_of(log, "several_frames")


def test_no_file_is_passed_over_in_silence(dive, tmp_path):
    for name in "velocity.xls", "notes.pdf":
        (write_tables(dive, tmp_path) / name).write_text("x")
    said = message_of(read_log(tmp_path)[0], "unread_file")
    assert "velocity.xls is not read" in said and "notes.pdf" in said


def test_too_many_rows_are_refused_before_they_are_parsed(dive, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_SAMPLES", 500)
    with pytest.raises(InputError, match="more than the limit of 500 rows"):
        rewritten(dive, tmp_path, lambda header, rows: [header, "a,row,that,is,not,parsed", *rows])


def test_a_joint_is_found_by_its_name_in_messages_with_trailing_bytes(dive, clean, tmp_path):
    store, kind, motor = typestore(), "sensor_msgs/msg/JointState", dive.tables["propeller"]
    with BagWriter(tmp_path, None, 0) as bag:
        for number, (time_s, rpm) in enumerate(zip(motor["time"], motor["rpm"], strict=True)):
            order = slice(None, None, 1 if number % 2 else -1)
            body = {"name": ["fin", "screw"][order], "velocity": [0.3, rpm * np.pi / 30][order]}
            data = store.serialize_cdr(build(store, kind, body | {"header": {"stamp": stamp(time_s)}}), kind)
            bag.write(Topic("/joint_states", kind), round(time_s * 1e9), bytes(data) + b"\x07" * 12)
    mapped = {"topic": "joint_states", "fields": {"rpm": {"field": "velocity[screw]", "unit": "rad/s"}}}
    write_tables(dive.without("propeller").with_keys(inputs={"propeller": mapped}), tmp_path)
    assert_same_log(read_log(tmp_path)[0], clean)


def test_a_real_neptus_export_gives_only_its_valid_fixes(shared_data):
    path = shared_data / "real" / "neptus" / "GpsFix.csv"
    fixes = from_tables.read_stream(path, "gnss", Mission(), FrameTree(), []).raw
    assert np.isfinite(fixes["latitude"]).sum() == path.read_text().count("VALID_POS") < len(fixes["time"])
    assert (fixes["latitude"][0], fixes["longitude"][0]) == pytest.approx((63.37015, 10.06882), abs=1e-5)
