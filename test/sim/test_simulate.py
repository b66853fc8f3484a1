"""The command, its files, and scenarios that it must refuse."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from isurus_core.errors import InputError
from isurus_core.frames import wrap
from isurus_core.mission import load_mission
from isurus_core.readers import read_log
from isurus_sim.flight import fly
from isurus_sim.recording import record
from isurus_sim.scenario import BUILTIN, load_scenario

PLAN = "start: {north: 0, east: 0}\nplan: [{north: 50, east: 0}]\n"


def isurus(*arguments):
    return subprocess.run([sys.executable, "-m", "isurus_tools", *map(str, arguments)], capture_output=True, text=True)


def loaded(tmp_path, text):
    path = tmp_path / "survey.yaml"
    path.write_text(text)
    return load_scenario(path)


def test_the_command_records_what_fly_flies(tmp_path):
    done = isurus("simulate", "demo", "--seed", 2, "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "demo, seed 2: completed" in done.stdout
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


def test_a_bad_scenario_gets_one_message_and_leaves_nothing(tmp_path):
    (tmp_path / "bad.yaml").write_text(PLAN + "simulation: {vehicel: survey}")
    done = isurus("simulate", tmp_path / "bad.yaml", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "unknown key simulation.vehicel; the nearest known key is vehicle" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("undulation: {shallow: 30, deep: 5}", "deep limit"),
        ("cruise_speed: 4", "makes 2.20 m/s at most"),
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
    with pytest.raises(InputError, match="aveiro, demo, field, front, hostile"):
        load_scenario("aviero")


def test_a_plan_that_the_battery_will_cut_short_is_flown_with_a_warning(tmp_path, caplog):
    loaded(tmp_path, "plan: [{north: 0, east: 0}, {north: 99000, east: 0}]\nbattery_return: {}")
    assert "will turn for home early" in caplog.text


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
