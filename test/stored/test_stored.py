"""What earlier releases wrote must go on opening."""

import json
from pathlib import Path

import pytest

from isurus_core.messages.definitions import own_definitions, typestore
from isurus_core.mission import load_mission
from isurus_core.readers import read_log
from isurus_sim.scenario import load_scenario
from isurus_tools.api import compare, open_result

HERE = Path(__file__).parent


def test_no_released_message_has_changed():
    released = json.loads((HERE / "message_hashes.json").read_text())
    assert {name: typestore().hash_rihs01(name) for name in own_definitions()} == released


def test_a_recording_of_format_1_opens_whole():
    log, mission = read_log(HERE / "format1/bag")
    assert log.start_s == 1780304400
    assert (len(log.attitude), len(log.propeller), len(log.depth)) == (81, 81, 81)
    assert log.ranges.value == pytest.approx([0.744047, 1.459673, 2.347923, 0.741039], abs=1e-6)
    assert log.depth.depth_m[-1] == pytest.approx(0.339, abs=1e-3)
    beams = dict.fromkeys(("altitude", "headroom", "echogram_down", "echogram_up"), 17)
    assert {name: len(stream) for name, stream in log.payload.items()} == {"ctd": 81, "plankton": 9, **beams}
    assert (mission.sound_speed, mission.beacons[1].east, mission.mounts.ctd.forward) == (1485, -450, 0.85)


def test_a_scenario_and_a_mission_of_format_1_open():
    scenario, mission = load_scenario(HERE / "format1/scenario.yaml"), load_mission(HERE / "format1/mission.yaml")
    assert scenario.beacons == mission.beacons and len(mission.beacons) == 3
    assert (mission.undulation.deep, scenario.simulation.sensors.echosounder.echogram.bin) == (45, 4)


def test_a_result_from_before_the_verdict_was_stored_opens():
    result = open_result(HERE / "format1")
    assert result.verdict["state"] is None and result.lines.empty
    assert result.names == ("trajectory", "realtime", "ctd", "soundings", "echogram_down", "echogram_up", "plankton")
    assert [len(result.to_pandas(name)) for name in result.tables] == [81, 81, 81, 17, 17, 17, 9, 4]
    assert result.residuals.residual.tolist() == [-0.5656, -1.4581, 1.5904, -0.2743]
    assert str(result.to_xarray().time.values[1]).startswith("2026-06-01T09:00:00.100000")
    assert result.findings[0]["code"] == "implausible_unit"
    assert compare(result, result.folder / "realtime.csv").summary["difference"]["compared"] == 1
