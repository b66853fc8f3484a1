"""The chart that goes with a simulated dive: the user's own, or one such as an earlier survey would have left."""

import math
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from isurus_core.chart import MAX_CELLS, Chart
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_nav.charted import mission_chart
from isurus_sim.noise import Noise, stream
from isurus_sim.schema import CHART_FILE, Scenario
from isurus_sim.world import draw_world

_WITHIN_CELL = (-1 / 3, 0.0, 1 / 3)


def check_chart(scenario: Scenario) -> None:
    if scenario.chart:
        _given(scenario)
    elif scenario.is_charted and not find_spec("rasterio"):
        raise InputError("the scenario's chart needs rasterio: install isurus with its extra [geotiff]")


def write_chart(scenario: Scenario, seed: int, folder: Path) -> None:
    """Beside the recording's mission, if that names a chart."""
    if scenario.is_charted:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CHART_FILE).write_bytes(_geotiff(scenario, seed))


def chart_of(scenario: Scenario, seed: int) -> Chart | None:
    """As it reads from the recording's file, so that every way of flying steers on the same numbers."""
    if not scenario.is_charted:
        return None
    with tempfile.TemporaryDirectory() as folder:
        write_chart(scenario, seed, Path(folder))
        return mission_chart(scenario.mission, Path(folder, CHART_FILE))


def _given(scenario: Scenario) -> Chart:
    return mission_chart(scenario, Path(scenario.chart or ""))


def _surveyed(scenario: Scenario, seed: int) -> Chart:
    """Each cell has the mean of the true seabed in it, and the errors of a survey."""
    keys, seabed = scenario.simulation.chart, draw_world(scenario, seed).ocean.seabed
    assert keys
    south_m, north_m, west_m, east_m = scenario.waters_m
    cell_m = max(keys.cell, math.sqrt((north_m - south_m) * (east_m - west_m) / MAX_CELLS))
    axes_m = np.arange(south_m, north_m + cell_m, cell_m), np.arange(west_m, east_m + cell_m, cell_m)
    true_north_m, true_east_m = np.meshgrid(axes_m[0] - keys.shift.north, axes_m[1] - keys.shift.east, indexing="ij")
    offsets_m = [(cell_m * north, cell_m * east) for north in _WITHIN_CELL for east in _WITHIN_CELL]
    depth_m = sum(seabed(true_north_m + north, true_east_m + east) for north, east in offsets_m) / len(offsets_m)
    datum_m = keys.datum if keys.datum is not None else 2.0 + Noise(seed, "chart/datum").uniform(1.0)
    noise_m = keys.noise * stream(seed, "chart").standard_normal(true_north_m.shape) if seed else 0.0
    return Chart(CHART_FILE, (south_m, west_m), cell_m, np.asarray(depth_m - datum_m + noise_m))


def _geotiff(scenario: Scenario, seed: int) -> bytes:
    """Heights, north up, on the mission's own plane."""
    from rasterio import Affine, MemoryFile

    assert scenario.plane
    chart = _given(scenario) if scenario.chart else _surveyed(scenario, seed)
    _, north_m, west_m, _ = chart.bounds_m
    cell_m, (height, width) = chart.cell_m, chart.depth_m.shape
    transform = Affine(cell_m, 0, west_m - cell_m / 2, 0, -cell_m, north_m + cell_m / 2)
    layout = {"width": width, "height": height, "count": 1, "dtype": "float32", "nodata": np.nan}
    with MemoryFile() as memory:  # GDAL may only log a failure to write
        with memory.open(driver="GTiff", crs=_crs(scenario.plane), transform=transform, **layout) as raster:
            raster.write(-chart.depth_m[::-1].astype(np.float32), 1)
            raster.descriptions, raster.units = ("height",), ("m",)
        return bytes(memory.read())


def _crs(plane: TangentPlane) -> str:
    """Within 10 km of the origin it is the tangent plane to a centimetre."""
    return f"+proj=tmerc +lat_0={plane.latitude_deg!r} +lon_0={plane.longitude_deg!r} +datum=WGS84 +units=m"
