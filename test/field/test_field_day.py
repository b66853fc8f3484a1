import json
import re
import shlex
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
from results_helpers import isurus

PAGE = (Path(__file__).parents[2] / "docs" / "field-day.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_pages_rehearsal_runs_from_the_polygon_to_the_map(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("area.geojson").write_text(*blocks("json"))
    Path("vehicle.yaml").write_text(*blocks("yaml"))
    commands = [
        shlex.split(line)[1:] for block in blocks("sh") for line in block.splitlines() if line.startswith("isurus")
    ]
    assert [command[0] for command in commands] == [
        "route",
        "plan",
        "survey-in",
        "simulate",
        "doctor",
        "smooth",
        "smooth",
        "adjust",
    ]
    for command in commands:
        if command[0] != "survey-in":  # it needs a boat, and the page says to skip it
            assert isurus(*command) == 0, command
    assert json.loads(Path("dive/result/summary.json").read_text())["verdict"]["state"] == "usable"
    track = json.loads(Path("dive/result/trajectory.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert track[len(track) // 2] == pytest.approx([-8.7894, 40.64025], abs=0.001)

    origin = json.loads(Path("map/summary.json").read_text())["origin"]
    longitude, latitude = (each.ravel() for each in np.meshgrid([-8.7898, -8.7894, -8.789], [40.6401, 40.6404]))
    true_m = 20 + np.tan(np.radians(2)) * 111_050 * (latitude - origin["latitude"])
    with rasterio.open("map/bathymetry.tif") as grid:
        places = pyproj.Transformer.from_crs(4326, grid.crs, always_xy=True).transform(longitude, latitude)
        assert [bands[0] for bands in grid.sample(zip(*places, strict=True))] == pytest.approx(true_m, abs=0.3)
