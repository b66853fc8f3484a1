import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from browser import PHONE, opened
from results_helpers import isurus, write_tables

from isurus_core.errors import InputError
from isurus_core.readers import read_log
from isurus_sim.flight import fly
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_tools.campaign.cluster import Cluster
from isurus_tools.campaign.flights import as_read
from isurus_tools.campaign.flights_report import banner
from isurus_tools.campaign.grid import read_grid, variants
from isurus_tools.campaign.job import attempt
from isurus_tools.campaign.journal import Journal
from isurus_tools.campaign.logs import folder_names

PERIOD = "simulation.sensors.lbl.period"
CAMPAIGN = ["campaign", "demo", "--runs", 5, "--vary", f"{PERIOD}=2,6", "--vary", "simulation.duration=200"]


@contextmanager
def started(*arguments, **options):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    out = tmp_path_factory.mktemp("campaign")
    assert isurus(*CAMPAIGN, "--workers", 2, "--out", out) == 0
    return out


def test_a_row_for_each_run(local):
    runs = pd.read_csv(local / "runs.csv")
    assert runs.seed.tolist() == [1, 2, 3, 4, 5] * 2 and runs[PERIOD].tolist() == [2] * 5 + [6] * 5
    assert runs.error.isna().all() and runs.rms.nunique() == 10
    assert runs.rms.between(0.01, 3).all() and runs.live_rms.mean() > runs.rms.mean()
    assert runs.coverage.between(0, 1).all() and runs.live_coverage.between(0, 1).all()
    often, seldom = runs.groupby(PERIOD).ranges.mean()
    assert often > 2 * seldom


def test_the_reports_command_repeats_the_worst_run(local, monkeypatch):
    with opened(local / "report.html", PHONE) as page:
        assert "over 10 runs" in page.inner_text("#verdict h2")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        commands = page.locator("code").first.inner_text()
    monkeypatch.chdir(local)
    for command in commands.split("&&"):
        assert isurus(*shlex.split(command)[1:]) == 0
    track, truth = (pd.read_csv(Path(commands.split()[-1]) / name) for name in ("trajectory.csv", "truth.csv"))
    errors_m = [track[axis] - np.interp(track.time, truth.time, truth[axis]) for axis in ("north", "east")]
    assert np.sqrt(np.mean(np.hypot(*errors_m) ** 2)) == pytest.approx(pd.read_csv("runs.csv").rms.max(), abs=0.005)


def test_a_real_cluster_gives_the_same_numbers_though_a_worker_is_killed(local, tmp_path):
    from distributed import Client

    file, out, quiet = tmp_path / "scheduler.json", tmp_path / "out", {"stderr": subprocess.DEVNULL}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(started("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", file, **quiet))
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = ["dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
        doomed, _ = (stack.enter_context(started(*worker, "--name", name, **quiet)) for name in ("doomed", "other"))
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        (busy,) = (key for key, about in client.scheduler_info()["workers"].items() if about["name"] == "doomed")

        campaign = stack.enter_context(started("isurus_tools", *CAMPAIGN, "--scheduler", address, "--out", out))
        wait_for(lambda: Journal(out, "campaign").read() and client.processing()[busy])
        doomed.kill()
        assert len(Journal(out, "campaign").read()) < 10
        assert campaign.wait(300) == 0 and len(client.nthreads()) == 1
    for name in ("runs.csv", "report.html"):
        assert (out / name).read_bytes() == (local / name).read_bytes()


def test_an_interrupted_campaign_resumes(local, tmp_path, capsys):
    journal = Journal(tmp_path, "campaign")
    with started("isurus_tools", *CAMPAIGN, "--workers", 1, "--out", tmp_path, stderr=subprocess.PIPE) as campaign:
        wait_for(lambda: len(journal.read()) >= 2)
        family = [psutil.Process(campaign.pid), *psutil.Process(campaign.pid).children(recursive=True)]
        listening = {
            link.laddr.ip for process in family for link in process.net_connections() if link.status == "LISTEN"
        }
        campaign.send_signal(signal.SIGINT)
        _, printed = campaign.communicate(timeout=120)
    assert not listening
    assert campaign.returncode == 130 and "the same command resumes" in printed and "Traceback" not in printed
    assert not psutil.wait_procs(family[1:], timeout=20)[1] or not any(map(is_alive, family[1:]))
    assert not (tmp_path / "runs.csv").exists()

    ended = len(journal.read())
    with journal.path.open("a") as file:
        file.write('\n{"key": "cut sh')
    assert isurus(*CAMPAIGN, "--workers", 1, "--out", tmp_path) == 0
    assert f"{ended} of 10 runs are done already" in capsys.readouterr().err
    assert len(re.findall('"row"', journal.path.read_text())) == 10  # none was flown twice
    assert (tmp_path / "runs.csv").read_bytes() == (local / "runs.csv").read_bytes()


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_a_failed_run_is_recorded_and_stops_no_other(tmp_path):
    grid = tmp_path / "grid.yaml"
    grid.write_text("simulation.duration: {'=brief': 0.1, long: 60}\nsimulation.sensors.compass.rate: [1]\n")
    assert (
        isurus("campaign", "demo", "--runs", 1, "--grid", grid, "--method", "paper", "--workers", 1, "--out", tmp_path)
        == 0
    )
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert runs["simulation.duration"].tolist() == ["'=brief", "long"]
    assert "attitude" in runs.error[0] and np.isnan(runs.rms[0]) and runs.rms[1] < 3
    assert "1 of 2 runs gave no result" in (tmp_path / "report.html").read_text()


def test_many_logs(tmp_path, capsys):
    logs = [write_tables(tmp_path / name) for name in ("may/one", "may/two/log", "may/broken")]
    (logs[2] / "attitude.csv").write_text("time,heading_deg\n1,north\n")
    out, options = tmp_path / "out", ["--method", "paper", "--export", "tum"]
    assert isurus("smooth", *logs, *options, "--workers", 1, "--out", out) == 2
    assert "broken: " in capsys.readouterr().err and not (out / "broken").exists()
    runs = pd.read_csv(out / "runs.csv")
    assert runs.name.tolist() == ["one", "two", "broken"] and runs.error.notna().tolist() == [False, False, True]
    assert 'href="./two/report.html"' in (out / "report.html").read_text()
    assert isurus("smooth", logs[1], *options, "--out", tmp_path / "alone") == 0
    for path in (tmp_path / "alone").iterdir():
        assert path.read_bytes() == (out / "two" / path.name).read_bytes()

    capsys.readouterr()
    assert isurus("smooth", *logs[:2], *options, "--out", out) == 0
    assert "2 of 2 runs are done already" in capsys.readouterr().err


def test_logs_of_one_name_get_folders_of_their_own():
    paths = ["/sea/may/dive/bag", "/sea/june/Dive", "/sea/may/other", "/sea/report.html"]
    assert folder_names([Path(path) for path in paths]) == ["may-dive", "june-Dive", "other", "sea-report.html"]
    with pytest.raises(InputError, match="share one folder"):
        folder_names([Path("/sea/dive/bag"), Path("/sea/dive/log")])


def test_a_grid_of_beacon_layouts():
    layouts = "beacons=[{id: A, north: 0, east: 200}], [{id: A, north: 9, east: 0}, {id: B, north: 0, east: 9}]"
    made = variants(load_scenario("demo"), read_grid(None, [layouts, "simulation.sensors.lbl.outliers=0,0.25"]))
    found = [(len(each.scenario.beacons), each.scenario.simulation.sensors.lbl.outliers) for each in made]
    assert found == [(1, 0), (1, 0.25), (2, 0), (2, 0.25)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "simulation.sensors.lbl.perod=2,4"], "period"),
        (["--vary", f"{PERIOD}=2,-4"], "period=-4"),
        (["--vary", PERIOD], "KEY=VALUE"),
        (["--vary", f"{PERIOD}="], "needs a list"),
        (["--vary", f"{PERIOD}=2", "--vary", f"{PERIOD}=4"], "twice"),
        (["--runs", 10**7], "limit"),
        (["--scheduler", "tcp://127.0.0.1:1", "--workers", 2], "does not go with"),
    ],
)
def test_a_wrong_call_flies_nothing(tmp_path, capsys, options, message):
    assert isurus("campaign", "demo", "--runs", 2, *options, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_worker_that_dies_costs_only_its_own_run():
    jobs = {"dies": partial(os._exit, 9), "raises": partial(int, "x"), "one": partial(dict, rms=1), "two": dict}
    rows = dict(Cluster(workers=2).run(jobs))
    assert "died" in rows.pop("dies")["error"] and "ValueError" in rows.pop("raises")["error"]
    assert rows == {"one": {"rms": 1}, "two": {}}


def test_only_a_scheduler_needs_dask(tmp_path, capsys, monkeypatch):
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    assert dict(Cluster().run({"one": dict})) == {"one": {}}
    assert isurus("campaign", "demo", "--runs", 1, "--scheduler", "tcp://127.0.0.1:1", "--out", tmp_path) == 2
    assert "pip install 'dask[distributed]'" in capsys.readouterr().err


def test_a_worker_with_other_code_runs_nothing():
    assert "another version" in attempt(pytest.fail, "another digest")["error"]


def test_each_run_has_its_faults_its_verdict_and_the_coverage_of_its_calibration(tmp_path):
    grid = tmp_path / "grid.yaml"
    grid.write_text("simulation.faults: {none: [], arm: [{kind: lever_arm, size: 2.5}]}\nsimulation.duration: [150]\n")
    assert (
        isurus("campaign", "demo", "--runs", 1, "--grid", grid, "--accuracy", 7, "--workers", 1, "--out", tmp_path) == 0
    )
    runs = pd.read_csv(tmp_path / "runs.csv", keep_default_na=False)
    assert runs.faults.tolist() == ["", "lever_arm 2.5 m"] and " at 7 m" in runs.verdict[0]
    assert "not_revealed" in runs.findings[0].split()
    assert runs[["coverage_sound_speed", "coverage_compass_correction", "coverage_beacons"]].stack().between(0, 1).all()
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("Compass correction", "lever_arm", "--accuracy 7"))


def test_a_run_misleads_if_it_is_called_usable_with_the_truth_mostly_outside():
    rows = [{"level": level, "coverage": share, "rms": 1.0} for level in ("caution", "bad") for share in (0.4, 0.6)]
    assert "1 of 5 runs were called usable" in " ".join(banner([*rows, {"error": "no position"}]).sentences)


@pytest.mark.parametrize(
    ("smoothed", "live", "words", "tone"),
    [
        (0.95, 0.995, ("was honest: the truth", "real time it was larger than it needed to be"), "good"),
        (0.95, 0.8, ("was honest: the truth", "real time it was too small: the truth lay inside 80"), "caution"),
        (0.7, 0.92, ("was too small: the truth", "real time it was honest"), "bad"),
    ],
)
def test_a_campaign_says_whether_the_uncertainty_was_honest(smoothed, live, words, tone):
    rows = [{"level": "good", "coverage": smoothed, "live_coverage": live, "rms": 1.0, "coverage_usbl_yaw": 1.0}] * 20
    said = " ".join(banner(rows).sentences)
    assert all(each in said for each in words) and banner(rows).tone == tone
    assert "luck" not in said and "USBL" not in said
    unlucky = " ".join(banner([row | {"coverage_usbl_yaw": 0.0} for row in rows[:5]]).sentences)
    assert "may be luck" in unlucky and "terms were too small: USBL yaw" in unlucky


def test_a_flight_is_checked_as_its_bag_would_be(tmp_path):
    faults = [{"kind": "deck", "size": 2.5, "duration": 60}]
    scenario = load_scenario("demo").changed({"simulation.faults": faults, "simulation.duration": 90})
    record(scenario, 1, tmp_path)
    flown, read = as_read(fly(scenario, 1)).log, read_log(tmp_path / "bag")[0]
    assert len(flown.out_of_water_s) == 1 and flown.out_of_water_s == pytest.approx(read.out_of_water_s, abs=1)
    assert {finding.code for finding in flown.findings} == {finding.code for finding in read.findings}
