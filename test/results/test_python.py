"""The public functions."""

import json
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import yaml
from results_helpers import ODD_NAME, START_S, isurus, write_tables

from benchmarks.survey_trips import Trip, write_pings
from isurus_tools import api

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
SQUARE = {"type": "Polygon", "coordinates": [[[-8.79, 40.64], [-8.789, 40.64], [-8.789, 40.6404], [-8.79, 40.64]]]}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("python") / "tables")


@pytest.fixture(scope="module")
def smoothed(log):
    return api.smooth(log, method="paper")


@pytest.fixture
def frames(log):
    return {path.stem: pd.read_csv(path) for path in log.glob("*.csv")}


@pytest.fixture
def keys(log):
    return yaml.safe_load((log / "mission.yaml").read_text())


def test_the_manuals_example_goes_from_a_log_to_a_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    made = {}
    exec(re.search(r"(?s)```python\n(.*?)```", PAGE)[1], made)
    assert Path("dive.png").read_bytes().startswith(b"\x89PNG")
    truth, track = made["dive"].to_pandas("truth"), made["result"].to_pandas(dates=False)
    drawn_m = made["dots"].get_offsets()
    true_m = np.column_stack([np.interp(track.time, truth.time, truth[axis]) for axis in ("east", "north")])
    assert np.hypot(*(drawn_m - true_m).T).max() < 3
    assert len(made["misses"].lines) == 3 and made["result"].lines.passed.all()
    assert np.hypot(
        made["camera"].north - drawn_m[[600, 1200], 1], made["camera"].east - drawn_m[[600, 1200], 0]
    ).values == pytest.approx(0.7, abs=0.05)


def test_the_manual_names_all_that_is_public():
    assert [name for name in api.__all__ if f"`{name}" not in PAGE or not getattr(api, name)] == []


def test_frames_and_a_dictionary_give_what_their_files_do(smoothed, frames, keys):
    dates = {name: pd.to_datetime(frame.time, unit="s", utc=True) for name, frame in frames.items()}
    frames["attitude"]["time"] = dates["attitude"].dt.tz_convert("-05:00")
    frames["depth"] = frames["depth"].drop(columns="time").set_index(dates["depth"].rename(None))
    frames["ranges"]["time"] = dates["ranges"].dt.tz_localize(None)
    frames["propeller"] = {name: column.to_numpy() for name, column in frames["propeller"].items()}
    keys["beacons"][0]["north"] = np.float32(-50)
    result = api.smooth(frames, mission=keys, method="paper")
    pd.testing.assert_frame_equal(result.to_pandas(), smoothed.to_pandas())
    pd.testing.assert_frame_equal(result.residuals, smoothed.residuals)
    assert "isurus-" not in json.dumps(result.summary)


def test_frames_and_a_dictionary_meet_the_checks_that_files_do(frames, keys):
    with pytest.raises(
        api.InputError, match=r"^mission\.yaml: unknown key sound_sped; the nearest known key is sound_"
    ):
        api.smooth(frames, mission=keys | {"sound_sped": 1490})
    with pytest.raises(api.InputError, match=r"^dive/attitude\.csv has no column"):
        api.smooth(frames | {"attitude": frames["attitude"].rename(columns={"heading_deg": "psi"})}, mission=keys)
    found = api.doctor(frames | {"depth": frames["depth"].query(f"time < {START_S + 50}")}, mission=keys)
    assert [(each["code"], each["spans_s"]) for each in found.findings] == [("gap", [[49.5, 120]])]
    assert found.summary["smoothable"] and "depth.csv falls silent" in found.text


def test_times_may_have_a_zone(smoothed, log, keys):
    local = datetime.fromtimestamp(START_S + 30, timezone(timedelta(hours=-7)))
    for time in local, [local.isoformat()], pd.Series([local]), pd.DatetimeIndex([local]), START_S + 30:
        assert smoothed.locate(time).north.values == pytest.approx([30], abs=0.01)
    later = api.smooth(log, mission=keys | {"edits": {"window": {"start": local}}}, method="paper")
    assert later.to_pandas().time[0] == local


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (lambda log, _: api.smooth(None), "log should be a path, or a dictionary"),
        (lambda log, _: api.smooth(pd.DataFrame({"time": [1]})), "for each stream, not a DataFrame"),
        (lambda log, _: api.smooth({"attitude": 3}), "'attitude' is not a named table"),
        (lambda log, _: api.smooth({"attitude": {"time": [1, 2], "heading_deg": [1]}}), "attitude is not a table"),
        (lambda log, _: api.smooth(), "missing a required argument: 'log'"),
        (lambda log, _: api.smooth(log, acuracy=2), "unexpected keyword argument 'acuracy'; it takes log, mission"),
        (lambda log, _: api.smooth(log, accuracy="fine"), "accuracy should be a valid number"),
        (lambda log, _: api.smooth(log, accuracy=-1), "accuracy should be greater than 0"),
        (lambda log, _: api.smooth(log, method=None), "method should be 'full' or 'paper'"),
        (lambda log, _: api.smooth(log, mission=3), "mission should be a path or a dictionary"),
        (lambda log, _: api.smooth(log, mission={"start": object()}), "it has a object"),
        (lambda log, _: api.smooth(log, georeference=3), "georeference should be a text or a path"),
        (lambda log, _: api.smooth(log, chart="absent.tif"), "there is no chart at absent.tif"),
        (lambda log, _: api.plan("demo", accuracy=float("nan")), "accuracy should be a finite number"),
        (lambda log, _: api.simulate("demo"), "missing a required argument: 'out'"),
        (lambda log, _: api.route(SQUARE, spacing=0, depth=3, out=log), "spacing should be greater than or equal"),
        (lambda log, _: api.adjust(str(log), out=log), "logs should be a valid list"),
        (lambda log, _: api.open_result(log), "holds no trajectory.csv"),
        (lambda _, result: api.compare(result, 3), "b should be a result"),
        (lambda _, result: result.locate([None]), "all seconds, or all dates"),
        (lambda _, result: result.locate("noon"), "all seconds, or all dates"),
        (lambda _, result: result.locate(START_S, at=3), "neither a mount"),
        (lambda _, result: result.to_pandas("sonar"), "has no sonar: it has trajectory, realtime, residuals"),
        (lambda _, result: result.write(None), "out should be a path"),
        (lambda log, result: result.write(log, export=None), "export should be"),
    ],
)
def test_a_wrong_call_is_an_input_error(log, smoothed, call, told):
    with pytest.raises(api.InputError, match=told):
        call(log, smoothed)


def test_a_stored_result_gives_what_the_fresh_one_did(result, written):
    stored = api.open_result(written)
    assert (stored.verdict, stored.names, stored.tables) == (result.verdict, result.names, result.tables)
    assert stored.lines.equals(result.lines) and len(stored.lines) > 1
    for name in result.tables:
        read, fresh = stored.to_pandas(name, dates=False), result.to_pandas(name, dates=False)
        pd.testing.assert_frame_equal(read, fresh, check_dtype=False, check_like=True, rtol=1e-5, atol=1e-4)
    assert ODD_NAME in set(stored.residuals.beacon)
    assert np.abs(stored.to_xarray("ctd").time.values - result.to_xarray("ctd").time.values).max() < np.timedelta64(
        2, "us"
    )


def test_a_track_in_memory_is_compared(smoothed):
    other = smoothed.to_pandas()[["time", "north", "east"]].assign(east=lambda track: track.east + 3)
    difference = api.compare(smoothed, other)
    assert difference.summary["difference"]["shift_east"] == pytest.approx(3)
    assert difference.to_pandas("difference").distance.tolist() == pytest.approx([3] * 241)


def test_a_route_is_made_and_planned_as_the_commands_do_it(tmp_path, capsys):
    made = api.route(SQUARE, spacing=20, depth=4, mission={"cruise_speed": 1.2}, out=tmp_path / "route")
    flat = {"width": 80, "height": 80, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    with rasterio.open(
        tmp_path / "bed.tif", "w", transform=rasterio.Affine(1e-4, 0, -8.793, 0, -1e-4, 40.644), **flat
    ) as bed:
        bed.write(np.full((1, 80, 80), 25.0))
    charted = api.route(SQUARE, spacing=20, depth=4, mission={"chart": tmp_path / "bed.tif"}, out=tmp_path / "charted")
    assert charted.summary["mission"]["chart"] == "../bed.tif"
    outlook = api.plan(made.summary["mission"], accuracy=50)
    assert made.summary["mission"]["cruise_speed"] == 1.2 and outlook.folder is None
    assert isurus("plan", made.folder / "mission.yaml", "--accuracy", 50, "--out", tmp_path / "plan") == 0
    assert capsys.readouterr().out.startswith(outlook.text)
    assert json.loads((tmp_path / "plan" / "summary.json").read_text()).items() > outlook.summary.items()
    assert np.allclose(pd.read_csv(tmp_path / "plan" / "route.csv").smoothed_95, outlook.to_pandas("route").smoothed_95)


def test_beacons_are_surveyed_in_from_a_frame(tmp_path, monkeypatch):
    write_pings(tmp_path / "pings.csv", Trip(), 1500, 1)
    keys = {"origin": {"latitude": 40.64, "longitude": -8.79}, "beacons": [{"id": "B1", "turnaround": 0.05}]}
    monkeypatch.chdir(tmp_path)
    keys["chart"] = "bed.tif"
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(keys))
    assert (
        isurus("survey-in", tmp_path / "pings.csv", "--mission", tmp_path / "site.yaml", "--out", tmp_path / "a") == 0
    )
    found = api.survey_in(pd.read_csv(tmp_path / "pings.csv"), mission=keys, out=tmp_path / "b")
    assert (found.folder / "mission.yaml").read_text() == (tmp_path / "a" / "mission.yaml").read_text()
    assert "chart: ../bed.tif" in (found.folder / "mission.yaml").read_text()
    assert len(found.to_pandas("residuals")) == len(pd.read_csv(tmp_path / "pings.csv"))


def test_dives_in_memory_are_adjusted(tmp_path, frames, keys):
    frames["altitude"] = pd.DataFrame({"time": START_S + np.arange(120.0), "altitude": 20.0})
    later = {name: frame.assign(time=frame.time + 3600) for name, frame in frames.items()}
    later["attitude"]["heading_deg"] = 0.5  # or it would be taken for a second recording of the first
    site = api.adjust([frames, later], mission=keys, out=tmp_path)
    assert [dive["name"] for dive in site.summary["dives"]] == ["dive-1", "dive-2"]
    assert site.to_pandas("soundings").depth.tolist() == pytest.approx([25] * 240, abs=0.05)
    assert api.open_result(site.folder / "dives" / "dive-2").summary["start_time"] == START_S + 3600


def test_the_chart_that_a_mission_names_is_one_of_the_inputs(tmp_path, keys):
    import rasterio

    dive = write_tables(tmp_path / "dive", altitude={"time": np.arange(120.0), "altitude": 20.0})
    with (dive / "mission.yaml").open("a") as file:
        file.write("chart: seabed.tif\n")
    frame = rasterio.transform.from_origin(-8.795, 40.645, 1e-4, 1e-4)
    with rasterio.open(dive / "seabed.tif", "w", "GTiff", 100, 100, 1, "EPSG:4326", frame, "float32") as raster:
        raster.write(np.full((1, 100, 100), 25, np.float32))
    result = api.smooth(dive, method="paper")
    assert "unread_file" not in [each["code"] for each in result.findings]
    result.write(tmp_path / "out")
    again = api.smooth(dive, mission=tmp_path / "out" / "calibrated_mission.yaml", method="paper")
    for each in result, again:
        assert "seabed.tif" in [file["file"] for file in each.summary["provenance"]["inputs"]]
