"""Only a result of the same input is replaced, and any other is refused before the work."""

import json
import shutil

import pandas as pd
import pytest
from results_helpers import START_S, isurus, write_tables

import isurus_smoother
from benchmarks.survey_trips import Trip, write_pings
from isurus_sim.scenario import BUILTIN

BRIEF = ["--method", "paper", "--workers", 1, "--vary", "simulation.duration=40"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_the_first_release_wrote(out):
    """Its record had no identity."""
    (path,) = out.glob(".isurus-*.json")
    path.write_text(json.dumps({"format": 1, "files": json.loads(path.read_text())["files"]}))


@pytest.fixture
def refused(tmp_path, monkeypatch, capsys):
    """Runs a command whose `work` must not begin, and returns what it says."""

    def refused(work, *arguments):
        before = contents(tmp_path)
        capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr(work, lambda *_, **__: pytest.fail("the work began"))
            assert isurus(*arguments) == 2
        assert contents(tmp_path) == before
        return capsys.readouterr().err

    return refused


@pytest.mark.parametrize("old", [False, True])
def test_another_dive_is_refused_even_under_the_same_name(tmp_path, refused, old):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    assert isurus("smooth", log, "--export", "kml", "--out", out) == 0
    if old:
        as_the_first_release_wrote(out)
    log.rename(tmp_path / "first")
    write_tables(log)
    pd.read_csv(log / "ranges.csv").eval("range = range + 0.1").to_csv(log / "ranges.csv", index=False)
    assert "another log" in refused("isurus_smoother.pipeline.read_log", "smooth", log, "--out", out)
    with pytest.raises(isurus_smoother.InputError, match="another log"):
        isurus_smoother.smooth(log).write(out)
    assert isurus("smooth", tmp_path / "first", "--export", "kml", "--out", out) == 0
    assert isurus("smooth", log, "--replace", "--out", out) == 0 and not (out / "trajectory.kml").exists()


def test_the_same_dive_with_another_mission_or_other_options_replaces_and_says_what_went(tmp_path, capsys):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    assert isurus("smooth", log, "--export", "kml", "--out", out) == 0
    with (log / "mission.yaml").open("a") as file:
        file.write("inputs: {depth: {use: false}}\nedits: {window: {start: 10}}\n")
    assert isurus("smooth", log, "--method", "paper", "--out", out) == 0
    assert "does not write trajectory.kml" in capsys.readouterr().err
    assert json.loads((out / "summary.json").read_text())["start_time"] == START_S + 10


def test_another_part_of_one_log_is_another_dive(tmp_path, refused):
    log, out = write_tables(tmp_path / "log"), tmp_path / "out"
    for name, window in (("a", "{end: 60}"), ("b", "{start: 60}")):
        (tmp_path / f"{name}.yaml").write_text((log / "mission.yaml").read_text() + f"edits: {{window: {window}}}")
    assert isurus("smooth", log, "--mission", tmp_path / "a.yaml", "--out", out) == 0
    said = refused("isurus_smoother.pipeline.estimate", "smooth", log, "--mission", tmp_path / "b.yaml", "--out", out)
    assert "another part of this log" in said


@pytest.mark.parametrize("name", ["calibrated_mission.yaml", "trajectory.kml"])
def test_an_edited_file_stops_the_command_before_the_work(tmp_path, refused, name):
    call = "smooth", write_tables(tmp_path / "log"), "--export", "all", "--out", tmp_path / "out"
    assert isurus(*call) == 0
    (tmp_path / "out" / name).write_text("mine")
    assert "was changed after" in refused("isurus_smoother.pipeline.read_log", *call)


def test_a_season_may_grow_but_not_shrink_or_change(tmp_path, refused):
    logs = [write_tables(tmp_path / name, start_s=START_S + 1000 * k) for k, name in enumerate("abc")]
    options = "--method", "paper", "--workers", 1, "--out", tmp_path / "out"
    work = "isurus_tools.campaign.logs.run_jobs"
    assert isurus("smooth", *logs[:2], *options) == isurus("smooth", *logs, *options) == 0
    assert "such as c" in refused(work, "smooth", *logs[:2], *options)
    assert "--replace" in refused("isurus_smoother.pipeline.read_log", "smooth", logs[0], *options)
    shutil.rmtree(logs[1])
    write_tables(logs[1], start_s=START_S + 9000)
    assert "out/b holds the result of another log" in refused(work, "smooth", *logs, *options)


def test_a_season_refuses_an_edit_that_can_belong_to_one_dive_only(tmp_path, refused):
    logs = [write_tables(tmp_path / name) for name in "ab"]
    (tmp_path / "all.yaml").write_text("edits: {positions: [{time: 60, north: 1, east: 2}]}")
    call = "smooth", *logs, "--mission", tmp_path / "all.yaml", "--out", tmp_path / "out"
    assert "applied to every log" in refused("isurus_tools.campaign.logs.run_jobs", *call)


def test_a_result_that_stays_on_a_workers_disk_is_a_failure(tmp_path, monkeypatch):
    def elsewhere(jobs, *_):
        rows = [job() for job in jobs.values()]
        shutil.rmtree(tmp_path / "out/b")
        return rows

    monkeypatch.setattr("isurus_tools.campaign.logs.run_jobs", elsewhere)
    assert isurus("smooth", *(write_tables(tmp_path / name) for name in "ab"), "--out", tmp_path / "out") == 2
    assert pd.read_csv(tmp_path / "out/runs.csv").state.fillna("").tolist() == ["usable", ""]


def test_a_campaign_may_grow_but_not_shrink_or_change(tmp_path, refused):
    call, work = ("campaign", "demo", *BRIEF, "--out", tmp_path), "isurus_tools.campaign.flights.run_jobs"
    assert isurus(*call, "--runs", 2) == 0
    assert "2 seeds" in refused(work, *call, "--runs", 1)
    assert "other scenarios" in refused(work, *call, "--runs", 2, "--vary", "cruise_depth=5")
    assert "other method" in refused(work, *call, "--runs", 2, "--method", "full")
    assert isurus(*call, "--runs", 3) == 0 and len(pd.read_csv(tmp_path / "runs.csv")) == 3


def test_a_recording_is_replaced_only_by_the_same_flight(tmp_path, refused):
    scenario = tmp_path / "brief.yaml"
    scenario.write_text(BUILTIN["demo"].read_text() + "  duration: 20\n")
    call, work = ("simulate", scenario, "--out", tmp_path / "dive"), "isurus_sim.recording.record"
    smooth = "smooth", tmp_path / "dive/bag", "--out", tmp_path / "dive/result"
    assert [isurus(*each) for each in (call, smooth, call, smooth)] == [0] * 4
    assert "scenario and seed" in refused(work, *call, "--seed", 2)
    assert "scenario and seed" in refused(work, "simulate", "demo", "--out", tmp_path / "dive")
    assert isurus(*call, "--seed", 2, "--replace") == 0
    assert "another log" in refused("isurus_smoother.pipeline.read_log", *smooth)


def test_a_plan_follows_its_own_file_through_edits(tmp_path, refused):
    mission, out = tmp_path / "mission.yaml", tmp_path / "out"
    mission.write_text(BUILTIN["demo"].read_text())
    assert isurus("plan", mission, "--out", out) == 0
    as_the_first_release_wrote(out)
    assert isurus("plan", mission, "--out", out) == 0
    mission.write_text(mission.read_text().replace("north: 110", "north: 130"))
    assert isurus("plan", mission, "--out", out) == 0
    assert "another mission" in refused("isurus_tools.plan.results.look_ahead", "plan", "demo", "--out", out)


def test_a_survey_is_replaced_only_from_the_same_pings(tmp_path, refused):
    mission = tmp_path / "in.yaml"
    call = "survey-in", tmp_path / "pings.csv", "--mission", mission, "--out", tmp_path / "out"
    write_pings(tmp_path / "pings.csv", Trip(), 1500, 1)
    for depth in ("", ", depth: 25"):
        mission.write_text(f"beacons: [{{id: B1, turnaround: 0.05{depth}}}]")
        assert isurus(*call) == 0
    write_pings(tmp_path / "pings.csv", Trip(), 1500, 2)
    assert "other pings" in refused("isurus_tools.survey_in.results.locate", *call)
