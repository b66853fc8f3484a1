"""The command, its files, and scenarios that it must refuse."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml
from results_helpers import isurus

from isurus_core.errors import InputError
from isurus_core.frames import wrap
from isurus_core.mission import load_mission
from isurus_core.readers import read_log
from isurus_sim.flight import fly
from isurus_sim.recording import record
from isurus_sim.scenario import BUILTIN, load_scenario
from isurus_tools.campaign.flights import as_read

PLAN = "start: {north: 0, east: 0}\nplan: [{north: 50, east: 0}]\n"


def loaded(tmp_path, text):
    path = tmp_path / "survey.yaml"
    path.write_text(text)
    return load_scenario(path)


def test_the_command_records_what_fly_flies(tmp_path, capsys):
    assert isurus("simulate", "demo", "--seed", 2, "--out", tmp_path) == 0
    said = capsys.readouterr()
    assert (said.out.startswith("demo, seed 2: completed"), said.err) == (True, "")
    assert said.out.endswith(f"isurus smooth {tmp_path}/bag --truth {tmp_path}/truth.csv --out {tmp_path}/result\n")
    flight, (log, mission) = fly(load_scenario("demo"), 2), read_log(tmp_path / "bag")
    truth = np.genfromtxt(tmp_path / "truth.csv", delimiter=",", names=True)
    assert truth.dtype.names == ("time", "north", "east", "depth")
    assert truth["north"] == pytest.approx(flight.truth.north_m, abs=1e-4)
    assert truth["time"] == pytest.approx(log.start_s + log.attitude.time_s, abs=1e-5)
    assert wrap(log.attitude.heading_rad - flight.log.attitude.heading_rad) == pytest.approx(0, abs=1e-9)
    assert log.ranges.value.tolist() == flight.log.ranges.value.tolist()
    assert mission == load_mission(tmp_path / "mission.yaml") == flight.mission
    assert yaml.safe_load((tmp_path / "truth.yaml").read_text())["sound_speed"] == flight.world.sound_speed_mps


def test_the_recorded_mission_is_the_same_whatever_is_true(tmp_path):
    scenario = load_scenario("field").changed({"simulation.duration": 1})
    other = scenario.changed({"simulation.truth.sound_speed": 1480, "simulation.ocean.current.north": 0.1})
    record(scenario, 1, tmp_path / "one")
    record(other, 2, tmp_path / "other")
    text = (tmp_path / "one" / "mission.yaml").read_text()
    assert text == (tmp_path / "other" / "mission.yaml").read_text()
    assert "simulation" not in text
    assert read_log(tmp_path / "one" / "bag")[1] == scenario.mission


def test_front_crosses_its_front_with_the_whole_payload():
    flight = fly(load_scenario("front"), 1)
    payload, truth = flight.log.payload, flight.truth
    assert payload.keys() == {"ctd", "altitude", "headroom", "echogram_down", "echogram_up", "plankton"}
    assert truth.north_m[-1] == pytest.approx(1900, abs=10)
    assert not as_read(flight).log.findings  # its ranges are short, but its far beacons are never heard together
    assert np.min(flight.world.ocean.seabed(truth.north_m, truth.east_m) - truth.depth_m) > 7
    shallow = payload["ctd"].temperature_c[(truth.depth_m > 3) & (truth.depth_m < 6)]
    assert shallow[0] - shallow[-1] == pytest.approx(2.2, abs=0.3)
    plankton = payload["plankton"]
    there = [np.interp(plankton.time_s - 0.45, truth.time_s, truth[name]) for name in ("north_m", "east_m", "depth_m")]
    expected = flight.world.ocean.fields["calanus"](*there) @ plankton.volume_m3
    assert plankton.counts.sum() == pytest.approx(expected, abs=3 * np.sqrt(expected))


def test_the_echogram_file_holds_the_pings(tmp_path):
    scenario = load_scenario("front").changed({"simulation.duration": 20})
    record(scenario, 1, tmp_path)
    payload = fly(scenario, 1).log.payload
    with xr.open_dataset(tmp_path / "echogram.nc") as file:
        assert file.frequency.values.tolist() == [38e3, 120e3, 200e3]
        assert file.time_down[1] == np.datetime64("2026-06-01T09:00:00.5")
        assert file.range_up[0] == 0.25
        assert np.array_equal(file.sv_down, payload["echogram_down"].sv_db)
        assert np.array_equal(file.sv_up, payload["echogram_up"].sv_db)


@pytest.mark.parametrize("name", BUILTIN)
def test_built_in_scenarios_load_without_a_warning(name, caplog):
    assert load_scenario(name.upper()).route
    assert caplog.messages == []


def test_a_bad_scenario_gets_one_message_and_leaves_nothing(tmp_path, capsys):
    (tmp_path / "bad.yaml").write_text(PLAN + "simulation: {vehicel: survey}")
    assert isurus("simulate", tmp_path / "bad.yaml", "--out", tmp_path / "out") == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert said.endswith("unknown key simulation.vehicel; the nearest known key is vehicle")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("undulation: {shallow: 30, deep: 5}", "deep limit"),
        ("cruise_speed: 4", "makes 2.20 m/s at most"),
        ("speed_per_rpm: 0.0003", "max_rpm allows 0.90 m/s"),
        ("simulation: {vehicle: {battery: {capacity: 0.8}}, ocean: {current: {north: -0.7}}}", "shorten the plan"),
        ("cruise_depth: 120", "where the seabed is at 100.0 m"),
        ("surfacing: {every: 600}", "needs the mission's origin"),
        ("declination_deg: auto", "give it as a number"),
        ("lawnmower: {north: 0, east: 0, length: 100, width: 9000, spacing: 0.1}", "more than 20000 waypoints"),
        ("lawnmower: {north: 0, east: 0, length: 9000, width: 200, spacing: 10}", "shorten the plan"),
        ("battery_return: {reserve: 0.5}\nsimulation: {vehicle: {battery: {charge: 0.4}}}", "turn for home at once"),
        ("simulation: {vehicle: {fin_position: 3}}", "rear half"),
        ("simulation: {sensors: {ctd: {}}}", "sensors.ctd needs a field named temperature"),
        ("simulation: {sensors: {camera: {field: calanis}}, ocean: {fields: {calanus: 9}}}", "calanis, but .* calanus"),
        ("simulation: {ocean: {fields: {temprature: 9, salinity: 35}}}", "needs a field named temperature"),
        ("simulation: {sensors: {lbl: {spells: [{start: 0, duration: 9, beacon: B7}]}}}", "beacon B7"),
        ("simulation: {sensors: {echosounder: {echogram: {bin: 0.01}}}}", "more than 5000 bins"),
        ("simulation: {launch: {depth: 150}}", "below the seabed"),
        ("simulation: {step: 0.005, duration: 300000}", "10,000,000 steps"),
        ("simulation: {truth: {sound_speed: 150}}", "between 1300 and 1700"),
    ],
)
def test_a_scenario_that_cannot_be_flown_is_refused_at_load(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        loaded(tmp_path, PLAN + text)


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="aveiro, charted, demo, escort, field, front, glider, hostile"):
        load_scenario("aviero")


def test_a_plan_that_the_battery_will_cut_short_is_flown_with_a_warning(tmp_path, caplog):
    loaded(tmp_path, "plan: [{north: 0, east: 0}, {north: 99000, east: 0}]\nbattery_return: {}")
    assert "will turn for home early" in caplog.text


def test_a_current_that_cannot_be_stemmed_is_warned_of_at_load(tmp_path, caplog):
    loaded(tmp_path, PLAN + "simulation: {ocean: {current: {east: 1.2}}}")
    assert caplog.messages == ["the current is too strong for the leg to waypoint 1"]


@pytest.mark.parametrize("vehicle", ["isurus", "remus100"])
def test_the_true_speed_factor_lies_about_the_missions(tmp_path, vehicle):
    texts = (PLAN + f"speed_per_rpm: {factor}\nsimulation: {{vehicle: {vehicle}}}" for factor in (0.001, 0.002))
    usual, coarse = (fly(loaded(tmp_path, text), 0).truth for text in texts)
    assert coarse.rpm[400] == pytest.approx(usual.rpm[400] / 2, rel=0.01)
    assert coarse.north_m[400] == pytest.approx(usual.north_m[400], rel=0.02)


def test_a_vehicle_that_cannot_dive_is_told_so(tmp_path, capsys):
    (tmp_path / "slow.yaml").write_text(PLAN + "cruise_speed: 0.3")
    assert isurus("simulate", tmp_path / "slow.yaml", "--out", tmp_path / "out") == 0
    assert "never left the surface" in capsys.readouterr().err


def test_automatic_declination_is_settled_for_compass_and_filter_alike(tmp_path):
    scenario = loaded(tmp_path, PLAN + "origin: {latitude: 47.6, longitude: -122.3}\ndeclination_deg: auto")
    flight = fly(scenario, 0)
    assert flight.mission.declination_deg == pytest.approx(15, abs=0.5)
    assert np.abs(flight.truth.east_m).max() < 1


def test_a_changed_scenario_is_checked_too():
    demo = load_scenario("demo")
    assert demo.changed({"beacons.1.north": 5, "simulation.vehicle.mass": 36}).beacons[1].north == 5
    for key in ("beacons.9.north", "simulation.sensors.lbl.perod", "cruise_depth.deep", "beacons.north"):
        with pytest.raises(InputError, match="key"):
            demo.changed({key: 1})


def test_the_example_in_the_docs_flies(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "scenario.md").read_text(encoding="utf-8")
    assert fly(loaded(tmp_path, page.split("```yaml")[1].split("```")[0]), 1).outcome == "completed"
