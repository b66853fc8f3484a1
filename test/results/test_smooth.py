import csv
import hashlib
import json
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from results_helpers import ODD_NAME, START_S, isurus, write_tables

import isurus_smoother
from isurus_core import __version__
from isurus_smoother.results.csv_file import write_csv

TRACK = ["time", "north", "east", "depth", "heading_deg", "var_north", "cov_north_east", "var_east"]
FILES = ["calibrated_mission.yaml", "realtime.csv", "report.html", "residuals.csv", "summary.json", "trajectory.csv"]
TIME_S = np.arange(0.25, 120)
CTD = {"time": TIME_S, "temperature": 10.0, "conductivity": 3.81124, "pressure": 5.0}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("method", ["full", "paper"])
def test_the_files_and_their_columns(tmp_path, capsys, method):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    assert isurus("smooth", log, "--method", method, "--out", out) == 0
    assert sorted(name for name in contents(out) if name[0] != ".") == FILES
    assert str(out / "report.html") in capsys.readouterr().out
    for name in ("trajectory.csv", "realtime.csv"):
        track = pd.read_csv(out / name)
        assert list(track) == [*TRACK, "latitude", "longitude", "depth_uncertainty_95", "heading_uncertainty_95_deg"]
        assert np.array_equal(track.time, pd.read_csv(log / "attitude.csv").time)
        assert np.nanmax(np.hypot(track.north - (track.time - START_S), track.east)) < 0.5
    residuals = pd.read_csv(out / "residuals.csv")
    assert list(residuals) == ["time", "beacon", "range", "residual", "verdict", "reason"]
    assert len(residuals) == 60 and set(residuals.verdict) == {"accepted"}

    summary = json.loads((out / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["format"] == 1 and summary["provenance"]["version"] == __version__
    assert summary["calibration"]["sound_speed"]["value"] == pytest.approx(1500, abs=3)
    assert summary["calibration"]["beacons"]["B"]["north"] == pytest.approx(170, abs=0.1)
    assert summary["calibration"]["beacons"]["B"]["sigma"] <= 0.101
    assert "beacons.B" in summary["calibration"]["not_determined"]
    assert summary["provenance"]["settings"]["method"] == method
    hashes = {file["file"]: file["sha256"] for file in summary["provenance"]["inputs"]}
    assert hashes == {name: hashlib.sha256(data).hexdigest() for name, data in contents(log).items()}


def test_findings_are_printed_and_kept(tmp_path, capsys):
    log = write_tables(tmp_path / "log", origin="")
    (log / "depth.csv").unlink()
    assert isurus("smooth", log, "--out", tmp_path / "out") == 0
    findings, printed = json.loads((tmp_path / "out/summary.json").read_text())["findings"], capsys.readouterr().err
    assert any("depth" in finding["message"] for finding in findings)
    assert all(finding["message"] in printed for finding in findings)
    assert list(pd.read_csv(tmp_path / "out/trajectory.csv")) == [
        *TRACK,
        "depth_uncertainty_95",
        "heading_uncertainty_95_deg",
    ]


def test_the_verdict_is_printed_before_the_findings(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    assert isurus("smooth", write_tables(tmp_path / "log"), "--out", tmp_path / "out") == 0
    first, *others, last = capsys.readouterr().out.splitlines()
    assert first.startswith("Usable") and last.startswith("Report: ")
    assert any(line.startswith("info [") for line in others)


def test_a_terminal_is_shown_that_the_work_goes_on(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert isurus("smooth", write_tables(tmp_path / "log"), "--method", "paper", "--out", tmp_path / "out") == 0
    printed = capsys.readouterr().err
    assert "Smoothing" in printed and "Writing the results" in printed


def test_truth_reaches_the_report_only(tmp_path):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    pd.DataFrame({"time": TIME_S + START_S, "north": TIME_S, "east": 3.0}).to_csv(tmp_path / "truth.csv", index=False)
    assert isurus("smooth", log, "--out", out) == 0
    before = contents(out)
    assert isurus("smooth", log, "--out", out, "--truth", tmp_path / "truth.csv") == 0
    assert [name for name in FILES if contents(out)[name] != before[name]] == ["report.html"]
    assert "3.00 m" in (out / "report.html").read_text()


def test_a_cast_beside_the_log_is_used(tmp_path):
    log = write_tables(tmp_path / "log")
    (log / "cast.csv").write_text("depth,sound_speed\n1,1492\n9,1488\n")
    assert isurus_smoother.smooth(log).summary["calibration"]["sound_speed"]["prior_value"] == pytest.approx(1490)


@pytest.mark.parametrize(
    ("ctd", "keys"), [(CTD | {"temperature": -9.0}, ""), (CTD, "sound_speed: 1520\nsound_speed_sigma: 3\n")]
)
def test_a_ctd_that_fails_the_checks_is_not_used(tmp_path, ctd, keys):
    mission = write_tables(tmp_path / "log", ctd=ctd) / "mission.yaml"
    mission.write_text(mission.read_text() + keys)
    summary = isurus_smoother.smooth(tmp_path / "log").summary
    assert summary["calibration"]["sound_speed"]["prior_value"] == (1520 if keys else 1500)
    assert "sound_speed_unused" in {finding["code"] for finding in summary["findings"]}


def test_a_ctd_gives_the_sound_speed_unasked(tmp_path):
    assert isurus("smooth", write_tables(tmp_path / "bare"), "--out", tmp_path / "b") == 0
    asked = isurus_smoother.smooth(write_tables(tmp_path / "with", ctd=CTD))
    assert asked.summary["calibration"]["sound_speed"]["prior_value"] == pytest.approx(1489.9, abs=0.2)
    # The ranges were computed with 1500 m/s, so in slower water they were that much shorter.
    asked.write(tmp_path / "c")
    ratio = pd.read_csv(tmp_path / "c/residuals.csv").range / pd.read_csv(tmp_path / "b/residuals.csv").range
    assert np.allclose(ratio, 1489.9 / 1500, atol=2e-4)


def test_any_table_is_georeferenced_with_its_lever_arm(tmp_path, capsys):
    log = write_tables(
        tmp_path / "log", oxygen={"time": np.array([-9.0, 30.25, 60.0]), "o2": [1.5, 2.5, 3.5], "depth": 7}
    )
    assert isurus("smooth", log, "--georeference", "oxygen.csv@2,1,0.5", "--out", tmp_path / "out") == 0
    table = pd.read_csv(tmp_path / "out/samples/oxygen.csv")
    assert table.o2.tolist() == [1.5, 2.5, 3.5] and table.depth_raw.tolist() == [7, 7, 7]
    assert np.allclose(table[["north", "east", "depth"]][1:], [[32.25, 1, 5.5], [62, 1, 5.5]], atol=0.1)
    assert table.iloc[0][["north", "east", "depth", "latitude", "uncertainty_95"]].isna().all()
    assert "1 of 3 oxygen samples lie outside" in capsys.readouterr().err


def test_any_topic_is_georeferenced(survey):
    result = isurus_smoother.smooth(survey / "bag", method="paper", georeference="propeller")
    placed, track = result.to_xarray("propeller"), result.to_xarray()
    assert placed.rpm.max() > 500
    assert np.allclose(placed.north, track.north.interp(time=placed.time), atol=1e-3, equal_nan=True)


def test_the_tide_comes_off_the_soundings(tmp_path, capsys):
    log = write_tables(tmp_path / "log", altitude={"time": TIME_S, "altitude": 10.0})
    (tmp_path / "tide.csv").write_text("Time,Height (cm)\n2026-05-28T20:26:40Z,100\n2026-05-28T20:28:20Z,200\n")
    assert isurus("smooth", log, "--tide", tmp_path / "tide.csv", "--datum", "LAT", "--out", tmp_path / "out") == 0
    table = pd.read_csv(tmp_path / "out/samples/soundings.csv")
    assert np.allclose(table.depth[:100], 15 - (1 + TIME_S[:100] / 100), atol=1e-3)
    assert table.depth[100:].isna().all() and "does not cover 20 of 120" in capsys.readouterr().err
    assert json.loads((tmp_path / "out/summary.json").read_text())["samples"]["soundings"]["datum"] == "LAT"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--export", "shapefile"], 2, "no export called shapefile"),
        (["--export", "kml"], 1, "give an origin"),
        (["--accuracy", "nan"], 2, "above 0 m"),
        (["--truth", "absent.csv"], 2, "absent.csv"),
        (["--truth", "{log}/elsewhen.csv"], 2, "does not cover"),
        (["--mission", "{log}/depth.csv"], 2, "depth.csv"),
        (["--use-ctd"], 1, "no CTD samples"),
        (["--cast", "{log}/depth.csv"], 2, "sound_speed"),
        (["--datum", "LAT"], 2, "tide table"),
        (["--georeference", "depth.csv@tail"], 2, "neither a mount"),
        (["--georeference", "absent"], 2, "absent"),
    ],
)
def test_a_fault_gets_one_message_and_leaves_nothing(tmp_path, capsys, options, status, message):
    log = write_tables(tmp_path / "log", origin="", elsewhen={"time": TIME_S + 1000, "north": 0, "east": 0})
    options = [option.format(log=log) for option in options]
    assert isurus("smooth", log, "--method", "paper", "--out", tmp_path / "out", *options) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out").exists()


def test_a_disk_that_fills_leaves_the_previous_result(tmp_path):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    assert isurus("smooth", log, "--method", "paper", "--out", out, "--export", "tum") == 0
    before = contents(out)
    (log / "depth.csv").unlink()
    run = subprocess.run(
        [sys.executable, "-m", "isurus_tools", "smooth", log, "--method", "paper", "--out", out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000)),  # the report is larger
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2 and "Nothing there was changed" in run.stderr and "Traceback" not in run.stderr
    assert contents(out) == before


def test_the_api_writes_what_the_command_does(survey, result, written, tmp_path):
    assert isurus("smooth", survey / "bag", "--truth", survey / "truth.csv", "--export", "all", "--out", tmp_path) == 0
    assert contents(tmp_path) == contents(written)
    assert result.summary == json.loads((written / "summary.json").read_text())


def test_the_api_gives_datasets(result, written):
    assert result.names == ("trajectory", "realtime", "ctd", "soundings", "echogram_down", "echogram_up", "plankton")
    track, table = result.to_xarray(), pd.read_csv(written / "trajectory.csv")
    assert track.time.dtype.kind == "M" and np.allclose(track.north, table.north, atol=1e-4)
    assert result.to_xarray("echogram_down").sv.dims == ("channel", "bin", "time")
    for times in (track.time[100:102], table.time[100:102]):
        assert np.allclose(result.locate(times, at=(0, 0, 0)).east, table.east[100:102], atol=1e-3)
    track.north[:] = 0
    assert result.to_xarray().north.any()
    with pytest.raises(isurus_smoother.InputError, match="has no sonar"):
        result.to_xarray("sonar")


def test_a_name_stays_text_in_a_spreadsheet(written, tmp_path):
    assert set(pd.read_csv(written / "residuals.csv").beacon) == {"'" + ODD_NAME, "B2", "B3"}
    names = ["-1", "+B", "@x", " =1", "a;=1", "a\nb", "007"]
    write_csv(tmp_path / "t.csv", {"=name": np.array(names), "value": np.r_[np.nan, np.inf, -1.5, 0, 0, 0, 1e-9]})
    with (tmp_path / "t.csv").open(newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert texts == ("'=name", "-1", "'+B", "'@x", "' =1", "a;=1", "a\nb", "007")
    assert numbers == ("value", "", "", "-1.5", "0.0", "0.0", "0.0", "1e-9")


@pytest.mark.parametrize("name", ["synthetic/aveiro", "goats14", "plaza1"])
def test_recordings_from_elsewhere_run_through_to_a_report(shared_data, tmp_path, name):
    assert isurus("smooth", shared_data / name / "log", "--method", "paper", "--out", tmp_path) == 0
    track = pd.read_csv(tmp_path / "trajectory.csv")
    assert len(track) == len(pd.read_csv(shared_data / name / "log/attitude.csv")) and track.north.notna().all()
    assert 'id="verdict"' in (tmp_path / "report.html").read_text()
