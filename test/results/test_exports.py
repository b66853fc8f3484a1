"""Every export, read back by its usual library, within 1 cm and 1 ms."""

import json
from dataclasses import replace
from datetime import datetime, timezone
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
import xarray
from compliance_checker.runner import CheckSuite, ComplianceChecker
from results_helpers import ODD_NAME, START_S, dive_of, track_through, write_tables
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

import isurus_smoother
from isurus_core.compat import from_iso_8601
from isurus_core.errors import NoResultError
from isurus_core.payload import Altitude
from isurus_smoother.exports import EXPORTS, possible_exports
from isurus_smoother.results.verdict import judge
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import Samples
from isurus_smoother.science.soundings import soundings

KML = {"": "http://www.opengis.net/kml/2.2", "gx": "http://www.google.com/kml/ext/2.2"}


@pytest.fixture(scope="module")
def track(written):
    return pd.read_csv(written / "trajectory.csv")


def assert_same(table, time_s, longitude, latitude, depth_m):
    apart_m = pyproj.Geod(ellps="WGS84").inv(table.longitude, table.latitude, np.array(longitude), np.array(latitude))[
        2
    ]
    assert apart_m.max() < 0.01
    assert np.abs(table.time - np.array(time_s)).max() < 1e-3 and np.abs(table.depth - np.array(depth_m)).max() < 0.01


def rows_at(track, time_s):
    """Of a simplified track, which still runs from end to end."""
    rows = np.searchsorted(track.time, np.array(time_s) - 1e-3)
    assert (rows[0], rows[-1]) == (0, len(track) - 1)
    return track.iloc[rows]


def assert_same_pose(track, result, time_s, xyz, xyzw):
    assert np.abs(track.time - time_s).max() < 1e-3
    assert np.abs(np.c_[track.east, track.north, -track.depth] - xyz).max() < 0.01
    nose, port = (Rotation.from_quat(xyzw).apply(axis) for axis in ([1, 0, 0], [0, 1, 0]))
    attitude = result.to_xarray()
    heading, pitch, roll = np.radians([track.heading_deg, attitude.pitch_deg, attitude.roll_deg])
    expected = np.c_[np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)]
    assert np.allclose(nose, expected, atol=1e-4) and np.allclose(port[:, 2], np.sin(roll) * np.cos(pitch), atol=1e-4)


def complaints(path):
    CheckSuite.load_all_available_checkers()
    report = path.with_name("complaints.txt")
    passed, crashed = ComplianceChecker.run_checker(str(path), ["cf:1.8"], 0, "strict", output_filename=str(report))
    return "" if passed and not crashed else report.read_text()


@pytest.mark.parametrize(
    "name", ["trajectory", *(f"samples/{name}" for name in ("ctd", "soundings", "echogram_down", "plankton"))]
)
def test_netcdf(written, result, tmp_path, name):
    with xarray.open_dataset(written / f"{name}.nc") as data:
        time_s = (data.time - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
        assert_same(pd.read_csv(written / f"{name}.csv"), time_s, data.longitude, data.latitude, data.depth)
        assert data.featureType == "trajectory" and json.loads(data.provenance) == result.summary["provenance"]
    (tmp_path / "copy.nc").write_bytes((written / f"{name}.nc").read_bytes())
    assert not complaints(tmp_path / "copy.nc")


def test_netcdf_of_a_log_with_no_place_or_date_and_of_a_users_table(tmp_path):
    odd = {
        "time": np.array([1.0, 1.5, 2.0]),
        "2nd value": [1, 2, 3],
        "trajectory": [4, 5, 6],
        "site": ["Ría", "", "=2"],
    }
    log = write_tables(tmp_path / "log", origin="", start_s=100.0, odd=odd)
    result = isurus_smoother.smooth(log, method="paper", georeference="odd.csv")
    result.write(tmp_path / "out", export="all")
    assert result.to_xarray().time[0] == 100 and result.locate([130, 110, 110]).north.round().values.tolist() == [
        30,
        10,
        10,
    ]
    with xarray.open_dataset(tmp_path / "out/samples/odd.nc") as data:
        assert data.value_2nd_value.values.tolist() == [1, 2, 3] and "date is unknown" in data.time.comment
        assert data.site.values.tolist() == ["Ría", "", "=2"]
    left_out = [found["message"] for found in json.loads((tmp_path / "out/summary.json").read_text())["findings"]]
    assert sum("export, since" in message for message in left_out) == 4


def test_geojson(written, track):
    text = (written / "trajectory.geojson").read_text()
    line, *beacons = shapely.from_geojson(text).geoms
    features = json.loads(text)["features"]
    time_s = features[0]["properties"]["time"]
    assert_same(rows_at(track, time_s), time_s, *line.xy, features[0]["properties"]["depth"])
    assert len(beacons) == 3 and features[1]["properties"]["name"] == ODD_NAME


def test_kml(written, track):
    root = ElementTree.parse(written / "trajectory.kml")
    time_s = [from_iso_8601(when.text).timestamp() for when in root.iterfind(".//gx:Track/when", KML)]
    longitude, latitude, up_m = np.array([at.text.split() for at in root.iterfind(".//gx:coord", KML)], float).T
    assert_same(rows_at(track, time_s), time_s, longitude, latitude, -up_m)
    line = np.array([point.split(",") for point in root.findtext(".//LineString/coordinates", "", KML).split()], float)
    assert np.array_equal(line, np.c_[longitude, latitude])
    assert ODD_NAME in [name.text for name in root.iterfind(".//Placemark/name", KML)]


def test_tum(written, track, result, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # evo writes its settings there when it is imported
    from evo.tools.file_interface import read_tum_trajectory_file

    poses = read_tum_trajectory_file(written / "trajectory.tum")
    assert poses.check()[0]
    xyzw = np.roll(poses.orientations_quat_wxyz, -1, axis=1)
    assert_same_pose(track, result, poses.timestamps, poses.positions_xyz, xyzw)


def test_mbsystem(written, track, result):
    rows = np.loadtxt(written / "trajectory.mbnav")
    epoch_s, longitude, latitude, heading_deg, speed_kmh, draft_m, roll_deg, pitch_deg, heave_m = rows[:, 6:].T
    assert_same(track, epoch_s, longitude, latitude, draft_m)
    dated_s = [datetime(*map(int, row[:5]), tzinfo=timezone.utc).timestamp() + row[5] for row in rows]
    assert np.abs(dated_s - epoch_s).max() < 1e-5 and (np.diff(epoch_s) > 0).all() and not heave_m.any()
    assert np.allclose([heading_deg, pitch_deg], [track.heading_deg, result.to_xarray().pitch_deg], atol=1e-3)
    assert np.allclose(roll_deg, result.to_xarray().roll_deg, atol=1e-3)
    assert speed_kmh.mean() == pytest.approx(3.6 * result.summary["distance"] / result.summary["duration"], rel=0.01)


def test_bag(written, track, result):
    with AnyReader([written / "trajectory_bag"]) as bag:
        odometry = [connection for connection in bag.connections if connection.topic == "/smoother/odometry"]
        messages = [bag.deserialize(data, source.msgtype) for source, _, data in bag.messages(odometry)]
    poses = [(message.pose.pose.position, message.pose.pose.orientation) for message in messages]
    time_s = [message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec for message in messages]
    xyz, xyzw = [(p.x, p.y, p.z) for p, _ in poses], [(q.x, q.y, q.z, q.w) for _, q in poses]
    assert_same_pose(track, result, time_s, xyz, xyzw)
    covariances = np.array([message.pose.covariance[[0, 1, 7]] for message in messages])
    assert np.allclose(covariances, track[["var_east", "cov_north_east", "var_north"]])


def test_geotiff(written):
    table = pd.read_csv(written / "samples/soundings.csv").query("suspect == 0")
    with rasterio.open(written / "bathymetry.tif") as grid:
        assert grid.descriptions == ("depth", "uncertainty", "count") and grid.crs.to_epsg() == 32629
        assert "sea surface" in grid.tags()["datum"] and "sha256" in grid.tags()["provenance"]
        x_m, y_m = pyproj.Transformer.from_crs(4326, 32629, always_xy=True).transform(table.longitude, table.latitude)
        table["row"], table["column"] = rasterio.transform.rowcol(grid.transform, x_m, y_m)
        depth_m, uncertainty_m, count = grid.read()
    cells = table.groupby(["row", "column"])
    at = tuple(np.array(cells.depth.mean().index.tolist()).T)
    assert np.abs(depth_m[at] - cells.depth.mean()).mean() < 0.1 and np.array_equal(count[at], cells.size())
    assert (uncertainty_m[at] >= table.depth_uncertainty_95.min()).all()
    assert np.nansum(count) == len(table) and np.array_equal(np.isfinite(count), np.isfinite(depth_m))
    assert np.isfinite(depth_m).sum() > 2 * cells.ngroups


@pytest.mark.parametrize(("latitude", "longitude"), [(-16.5, 179.9995), (88.0, 200.0), (-33.0, -71.0)])
def test_any_place_on_earth(tmp_path, latitude, longitude):
    dive = dive_of(track_through([(0, 0), (0, 100)]), origin={"latitude": latitude, "longitude": longitude})
    placer = Placer(dive.solution.smoothed, dive.mission, START_S, dive.solution.plane)
    table = soundings(Altitude(time_s=np.arange(100.0), altitude_m=np.full(100, 10.0)), placer, None)
    dive = replace(dive, samples={"soundings": Samples(table, {"datum": "the surface"})})
    for name in ("geojson", "geotiff"):
        EXPORTS[name].write(tmp_path, dive, judge(dive, None))
    lines = shapely.from_geojson((tmp_path / "trajectory.geojson").read_text())
    assert shapely.get_num_coordinates(lines) in (2, 4) and 0 < lines.length < 0.1  # degrees: none circles the Earth
    with rasterio.open(tmp_path / "bathymetry.tif") as grid:
        place = pyproj.Transformer.from_crs(4326, grid.crs, always_xy=True).transform(longitude, latitude)
        assert next(grid.sample([place]))[0] == pytest.approx(15) and max(grid.shape) < 70


@pytest.mark.parametrize(
    ("name", "message"), [("mbsystem", "not dates"), ("geotiff", "no soundings"), ("bag", "stamp")]
)
def test_an_export_that_the_data_cannot_give_is_refused(name, message):
    dive = dive_of(track_through([(0, 0), (0, 10)]), start_s=-5.0, origin={"latitude": 1, "longitude": 1})
    with pytest.raises(NoResultError, match=message):
        possible_exports(dive, (name,))
