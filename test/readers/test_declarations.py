"""What follows from the declaration of a stream, and from that of a format."""

import json
from pathlib import Path

import numpy as np
import pytest
from recordings import assert_same_log, codes, write_tables

from isurus_core import formats
from isurus_core.doctor.proposal import examine_or_propose
from isurus_core.doctor.report import as_text, diagnosis
from isurus_core.readers import examine

ROOT = Path(__file__).parents[2]


def test_the_manuals_format_is_one_file(dive, clean, tmp_path, monkeypatch):
    source = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("### Adding a format")[1]
    (tmp_path / "archive.py").write_text(source.split("```python")[1].split("```")[0])
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    attitude = dive.tables["attitude"]
    arrays = {"t": attitude["time"], "psi": np.radians(attitude["heading_deg"]), "n": np.full(1200, 1000.0)}
    np.savez(tmp_path / "dive.npz", **arrays, origin=[40.64, -8.79])
    found = examine(tmp_path / "dive.npz")
    np.testing.assert_allclose(found.log.attitude.heading_rad, clean.attitude.heading_rad)
    assert found.mission.origin.latitude == 40.64 and found.log.propeller.rpm[0] == 1000
    (tmp_path / "mission.yaml").write_text("inputs.propeller.fields.rpm.scale: 2")
    assert examine(tmp_path / "dive.npz").log.propeller.rpm[0] == 2000


def test_one_table_gets_a_mission_that_follows_the_doctors_advice(dive, clean, tmp_path):
    attitude = dive.tables["attitude"]
    columns = {
        "Timestamp": attitude["time"],
        "cmd_heading": 0 * attitude["time"],
        "AHRS.Heading": attitude["heading_deg"],
        "Pitch (deg)": attitude["pitch_deg"],
        "Motor RPM": dive.tables["propeller"]["rpm"],
        "Vehicle Depth": -dive.tables["depth"]["depth"],
        "Battery (V)": 0 * attitude["time"] + 24,
    }
    (write_tables(dive.without(*dive.tables).with_columns("run 7", **columns), tmp_path) / "mission.yaml").unlink()
    found = diagnosis(examine_or_propose(tmp_path / "run 7.csv", None))
    uses = [["time"], [], ["attitude.heading_deg"], ["attitude.pitch_deg"], ["propeller.rpm"], ["depth.depth"], []]
    assert {each["name"]: each["used_as"] for each in found["columns"]} == dict(zip(columns, uses, strict=True))
    assert "Battery (V)" in as_text(json.loads(json.dumps(found))) and "depth_sign" in as_text(found)
    (tmp_path / "mission.yaml").write_text(found["starting_mission"])
    log = examine(tmp_path / "run 7.csv").log
    assert codes(log) == ["no_ranges"]
    np.testing.assert_array_equal(log.depth.depth_m, clean.depth.depth_m)


@pytest.mark.parametrize(
    ("stream", "quantity", "factor", "code"),
    [
        ("depth", "depth", -1, "depth_sign"),
        ("ranges", "travel_time", 1000, "implausible_unit"),
        ("propeller", "rpm", -1, "moving_astern"),
    ],
)
def test_a_cure_works_as_printed_and_keeps_the_fields_name(dive, clean, tmp_path, stream, quantity, factor, code):
    table = dict(dive.tables[stream])
    table["Theirs"] = factor * table.pop(quantity)
    changed = (
        dive.without(stream).with_columns(stream, **table).with_keys(inputs={stream: {"fields": {quantity: "Theirs"}}})
    )
    cure = next(each.cure for each in examine(write_tables(changed, tmp_path)).log.findings if each.code == code)
    with (tmp_path / "mission.yaml").open("a") as file:
        file.write(cure.split("`")[1])
    assert_same_log(examine(tmp_path).log, clean)
