"""Every file says what the result is worth, and still opens in the programs that read it."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray
from results_helpers import dive_of, isurus, track_through, write_tables
from rosbags.highlevel import AnyReader

import isurus_smoother
from isurus_smoother.results.marks import with_mark
from isurus_smoother.results.verdict import judge

HEADLINE = "Not usable at 0.01 m"


@pytest.fixture(scope="module")
def poor(result, tmp_path_factory):
    out = tmp_path_factory.mktemp("poor")
    assert result.write(out, export="all", accuracy=0.01)["headline"] == HEADLINE
    return out


def test_the_verdict_is_stored_and_returned(tmp_path):
    log = write_tables(tmp_path / "log")
    assert isurus("smooth", log, "--accuracy", 0.01, "--out", tmp_path / "out") == 0
    stored = json.loads((tmp_path / "out/summary.json").read_text())["verdict"]
    result = isurus_smoother.smooth(log, accuracy=0.01)
    assert stored == result.verdict == result.summary["verdict"] and HEADLINE in repr(result)
    assert (stored["state"], stored["accuracy_m"]) == ("not_usable", 0.01)
    assert [(line["number"], line["passed"], line["why_not"]) for line in stored["lines"]] == [
        (1, False, "100 % too uncertain")
    ]
    assert result.to_xarray().not_usable.all() and result.locate([0.0]).verdict == "not_usable"
    passing = result.write(tmp_path / "out", accuracy=stored["passes_at_m"])
    assert passing["state"] == "usable" and passing["lines"][0]["passed"] and passing["lines"][0]["why_not"] is None
    assert result.write(tmp_path / "out", accuracy=0.85 * stored["passes_at_m"])["state"] != "usable"


def test_every_file_but_the_next_mission_is_marked_and_none_of_a_usable_result(poor, written):
    names = [path.relative_to(poor) for path in poor.rglob("[!.]*.*") if path.suffix not in (".yaml", ".mcap", ".html")]
    assert len(names) == 20
    for name in names:
        assert b"not_usable" in (poor / name).read_bytes() and b"not_usable" not in (written / name).read_bytes()


def test_a_marked_table_has_the_same_numbers_and_a_last_column(poor, written):
    for path in poor.rglob("*.csv"):
        table = pd.read_csv(path)
        assert table.columns[-1] == "not_usable" and (table.not_usable == 1).all()
        assert table.iloc[:, :-1].equals(pd.read_csv(written / path.relative_to(poor)))
    assert np.loadtxt(poor / "trajectory.csv", delimiter=",", skiprows=1)[:, -1].all()


def test_marked_exports_open_and_show_the_verdict(poor, written):
    for name in ("trajectory.tum", "trajectory.mbnav"):
        assert np.array_equal(np.loadtxt(poor / name), np.loadtxt(written / name))
    with xarray.open_dataset(poor / "samples/ctd.nc") as data:
        assert HEADLINE in data.title and data.verdict == "not_usable" and data.not_usable.all()
    with rasterio.open(poor / "bathymetry.tif") as grid:
        assert grid.tags()["TIFFTAG_IMAGEDESCRIPTION"] == HEADLINE and grid.count == 3
    text = (poor / "trajectory.geojson").read_text()
    assert len(shapely.from_geojson(text).geoms) == 4
    assert {feature["properties"]["verdict"] for feature in json.loads(text)["features"]} == {"not_usable"}
    assert ElementTree.parse(poor / "trajectory.kml").findtext("{*}Document/{*}name") == f"survey ({HEADLINE})"
    with AnyReader([poor / "trajectory_bag"]) as bag:
        ((source, _, data),) = bag.messages([each for each in bag.connections if each.topic == "/smoother/verdict"])
        assert json.loads(bag.deserialize(data, source.msgtype).data)["headline"] == HEADLINE


def test_in_a_result_that_is_usable_in_part_the_poor_rows_are_marked():
    track = track_through([(0, 0), (0, 200), (20, 200), (20, 0)])
    poor_rows = (track.time_s > 300) & (track.time_s < 350)
    dive = dive_of(replace(track, cov_ne_m2=np.where(poor_rows[:, None, None], 100, 1) * track.cov_ne_m2))
    verdict = judge(dive, 1.0)
    assert verdict.state == "in_part"
    assert np.array_equal(with_mark(dive.trajectory, dive, verdict)["not_usable"], poor_rows)
