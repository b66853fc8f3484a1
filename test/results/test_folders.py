"""No folder of the user's machine is written into a result."""

import numpy as np
import pandas as pd
import pytest
import xarray
from results_helpers import isurus, write_tables

from benchmarks.survey_trips import Trip, write_pings
from isurus_core.mission import load_mission
from isurus_sim.scenario import load_scenario
from isurus_smoother.results.folders import without_folders


@pytest.fixture
def home(tmp_path):
    (tmp_path / "Ana Lopes").mkdir()
    return tmp_path / "Ana Lopes"


def leaks(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    assert files
    return [path.name for path in files if b"Lopes" in path.read_bytes() or b"pytest-of" in path.read_bytes()]


def test_a_season_names_its_failed_logs_without_their_folders(home, capsys):
    good, broken, lacking = (write_tables(home / name) for name in ("good", "broken", "lacking"))
    (broken / "attitude.csv").write_text("time,heading_deg\n1,north\n")
    (good / "beacons.csv").write_text("mooring,serial\nA,1\n")
    (good / "cast.csv").write_text("depth,colour\n1,blue\n")
    (good / "depth.csv").rename(home / "cell.csv")
    for log, name in ((good, "cell.csv"), (lacking, "else/where.csv")):
        with (log / "mission.yaml").open("a") as file:
            file.write(f"inputs: {{depth: {{file: {home / name}}}}}\n")
    out = home / "season"
    assert (
        isurus("smooth", good, broken, lacking, home / "absent", "--export", "all", "--workers", 1, "--out", out) == 2
    )
    assert str(broken / "attitude.csv") in capsys.readouterr().err
    errors = pd.read_csv(out / "runs.csv").error
    assert errors[1].startswith("attitude.csv, line 2") and errors[3] == "there is no log at absent"
    assert not leaks(out)


def test_a_scenarios_files_are_still_found_from_a_result(home):
    axis = np.arange(-300.0, 301, 100)
    xarray.DataArray(np.full((7, 7), 30.0), {"north": axis, "east": axis}, name="v").to_netcdf(home / "grid.nc")
    (home / "msg").mkdir()
    (home / "site.yaml").write_text(
        "origin: {latitude: 40.64, longitude: -8.79}\nstart: {north: 0, east: 0}\nplan: [{north: 30, east: 0}]\n"
        "beacons: [{id: B1, north: 10, east: 35, depth: 25, turnaround: 0.05}]\nmessage_files: msg\n"
        "simulation: {ocean: {seabed: {grid: {file: grid.nc, variable: v}}}}\n"
    )
    write_pings(home / "pings.csv", Trip(), 1500, 1)
    varied = "--vary", f"simulation.ocean.seabed.grid.file={home / 'grid.nc'}"
    assert isurus("plan", home / "site.yaml", "--out", home / "plan") == 0
    assert isurus("campaign", home / "site.yaml", *varied, "--runs", 1, "--workers", 1, "--out", home / "trial") == 0
    assert isurus("survey-in", home / "pings.csv", "--mission", home / "site.yaml", "--out", home / "surveyed") == 0
    assert [leaks(home / name) for name in ("plan", "trial", "surveyed")] == [[], [], []]
    for name in ("trial/scenarios/1.yaml", "surveyed/mission.yaml"):
        assert (home / "grid.nc").samefile(load_scenario(home / name).simulation.ocean.seabed.grid.file)
    assert load_mission(home / "surveyed/mission.yaml").message_files == ("../msg",)


def test_a_topic_or_a_unit_is_not_taken_for_a_path(tmp_path):
    said = f"[Errno 2] '{tmp_path}/a/b.csv' and /auv/imu/data give m/s"
    assert without_folders(said) == "[Errno 2] 'b.csv' and /auv/imu/data give m/s"
