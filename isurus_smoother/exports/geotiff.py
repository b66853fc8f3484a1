"""The soundings as a grid in the local UTM zone. A cell with no sounding stays empty."""

import json
from pathlib import Path

import numpy as np

from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import verdict_tags
from isurus_smoother.results.verdict import Verdict
from isurus_smoother.science.soundings import trusted

MAX_CELLS = 25_000_000


def write_geotiff(folder: Path, dive: Dive, verdict: Verdict) -> None:
    from rasterio import Affine, MemoryFile, warp

    assert dive.solution.plane
    table, crs = trusted(dive.samples["soundings"].table), _projection(dive.solution.plane)
    x_m, y_m = map(np.array, warp.transform("EPSG:4326", crs, table["longitude"], table["latitude"]))
    cell_m = dive.mission.science.grid_cell or _default_cell_m(max(np.ptp(x_m), np.ptp(y_m)))
    # Cells lie on multiples of their size, so that the grids of several dives line up.
    column, row = np.floor(x_m / cell_m), np.floor(y_m / cell_m)
    width, height = int(np.ptp(column)) + 1, int(np.ptp(row)) + 1
    if width * height > MAX_CELLS:
        raise InputError(f"a grid of {width} by {height} cells is over {MAX_CELLS:,}: raise science.grid_cell")
    flat = ((row.max() - row) * width + column - column.min()).astype(np.int64)
    filled, cell, count = np.unique(flat, return_inverse=True, return_counts=True)

    depth_m = np.bincount(cell, table["depth"]) / count
    # A cell's soundings share most of their error, so it does not average out; their spread adds to it.
    squares_m2 = table["depth_uncertainty_95"] ** 2 + (1.96 * (table["depth"] - depth_m[cell])) ** 2
    bands = np.full((3, height * width), np.nan, np.float32)
    bands[:, filled] = depth_m, np.sqrt(np.bincount(cell, squares_m2) / count), count

    transform = Affine(cell_m, 0, column.min() * cell_m, 0, -cell_m, (row.max() + 1) * cell_m)
    layout = {"width": width, "height": height, "count": 3, "dtype": "float32", "nodata": np.nan}
    with MemoryFile() as memory:  # GDAL may only log a failure to write
        with memory.open(driver="GTiff", crs=crs, transform=transform, compress="deflate", **layout) as grid:
            grid.write(bands.reshape(3, height, width))
            grid.descriptions, grid.units = ("depth", "uncertainty", "count"), ("m", "m", "1")
            grid.update_tags(
                datum=dive.samples["soundings"].notes["datum"],
                depth="mean of the cell's soundings, positive down",
                uncertainty="half width of the depth's 95 % interval",
                provenance=json.dumps(dive.provenance),
                TIFFTAG_IMAGEDESCRIPTION=verdict.headline,
                **verdict_tags(verdict),
            )
        (folder / "bathymetry.tif").write_bytes(memory.read())


def _projection(plane: TangentPlane) -> str:
    north = plane.latitude_deg >= 0
    if not -80 <= plane.latitude_deg <= 84:
        return "EPSG:5041" if north else "EPSG:5042"  # polar stereographic, where UTM ends
    return f"EPSG:{(32601 if north else 32701) + int((plane.longitude_deg + 180) % 360 // 6)}"


def _default_cell_m(extent_m: float) -> float:
    sizes_m = (step * 10.0**power for power in range(7) for step in (2, 5, 10))
    return next(size_m for size_m in sizes_m if extent_m / size_m < 2000)
