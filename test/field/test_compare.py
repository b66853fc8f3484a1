import json

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, opened
from results_helpers import ODD_NAME, START_S, isurus, write_tables

from isurus_core.geodesy import TangentPlane

PLANE = TangentPlane(40.64, -8.79)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    assert isurus("smooth", write_tables(folder / "log"), "--out", folder / "ours") == 0
    return folder / "ours"


def compared(first, second, out):
    assert isurus("compare", first, second, "--out", out) == 0
    return json.loads((out / "summary.json").read_text())


def test_a_vehicles_own_track_is_compared_at_its_own_times_and_place(result, tmp_path, capsys):
    time_s = np.arange(0.0, 61, 4)
    latitude, longitude = PLANE.to_geodetic(time_s + 3, 0 * time_s - 4)
    latitude[5] = longitude[5] = 0
    dates = pd.to_datetime(time_s + START_S, unit="s")
    own = {"Time": dates, "Latitude": latitude, "Longitude": longitude, "Depth (m)": 5.5, "north": 999, "east": 999}
    pd.DataFrame(own).to_csv(tmp_path / "own.csv", sep=";", index=False)
    figures = compared(result, tmp_path / "own.csv", tmp_path / "out")["difference"]
    expected = {"rms": 5, "shift_north": 3, "shift_east": -4, "rms_without_shift": 0, "depth_rms": 0.5, "compared": 0.5}
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=0.05)
    assert figures["inside_95"] == 0
    assert "B covers only 50 % of A" in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "out" / "difference.csv")) == 15
    turned = compared(tmp_path / "own.csv", result, tmp_path / "turned")["difference"]
    assert turned["shift_east"] == pytest.approx(4, abs=0.05)


def test_two_results_are_compared_on_the_earth_with_their_calibrations_and_findings(result, tmp_path):
    latitude, _ = PLANE.to_geodetic(10, 0)
    log = write_tables(
        tmp_path / "log", f"origin: {{latitude: {latitude:.9f}, longitude: -8.79}}\nspeed_per_rpm: 0.0011"
    )
    (log / "propeller.csv").write_text(pd.read_csv(log / "propeller.csv").assign(rpm=900).to_csv(index=False))
    ranges = pd.read_csv(log / "ranges.csv")
    ranges.assign(beacon=np.where(ranges.index == 7, "C", ranges.beacon)).to_csv(log / "ranges.csv", index=False)
    second = tmp_path / ODD_NAME.replace("/", "")
    assert isurus("smooth", log, "--out", second) == 0
    summary = compared(result, second, tmp_path / "out")
    assert summary["difference"]["shift_north"] == pytest.approx(10, abs=0.1)
    assert summary["beacons"]["A"] == pytest.approx({"north": 10, "east": 0}, abs=0.1)
    speed = summary["calibration"]["speed_per_rpm"]
    assert speed["b"] / speed["a"] == pytest.approx(1 / 0.9, rel=0.02)
    assert "unknown_beacon" in [finding["code"] for finding in summary["findings"]["only_b"]]
    with opened(tmp_path / "out" / "report.html", PHONE) as page:
        text = page.inner_text("body")
        assert second.name in text
        assert "Only B has these" in text


def test_what_cannot_be_compared_is_refused_with_the_cause(result, tmp_path, capsys):
    for text, words in [
        ("time,north,east\n1,0,0\n2,0,1\n", "no time in common"),
        (f"time,x,y\n{START_S},0,0\n", "no columns north and east"),
        (f"time,latitude,longitude\n{START_S},-8.79,40.64\n", "over 200 km"),
    ]:
        (tmp_path / "own.csv").write_text(text)
        assert isurus("compare", result, tmp_path / "own.csv") == 2
        assert words in capsys.readouterr().err
    assert isurus("compare", result, tmp_path) == 2
    assert "holds no trajectory.csv" in capsys.readouterr().err
