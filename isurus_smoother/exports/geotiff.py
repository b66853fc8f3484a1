"""The seabed that one dive sounded, as a grid in the local UTM zone."""

import json
from pathlib import Path

from isurus_core.errors import InputError
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import verdict_tags
from isurus_smoother.results.verdict import Verdict


def write_geotiff(folder: Path, dive: Dive, verdict: Verdict) -> None:
    from isurus_smoother.site.levelling import Levels
    from isurus_smoother.site.points import Points
    from isurus_smoother.site.raster import raster, write_raster
    from isurus_smoother.site.seabed import seabed
    from isurus_smoother.site.stretches import without_stretches

    assert dive.solution.plane
    made, cell_m = dive.samples["soundings"], dive.mission.science.grid_cell
    bed = seabed(Levels(*without_stretches(Points.of([made.table]))), cell_m)
    try:
        grid = raster(bed, dive.solution.plane, None, cell_m)
    except InputError as error:
        raise InputError(f"{error}, with science.grid_cell") from None
    tags = {
        "datum": made.notes["datum"],
        "provenance": json.dumps(dive.provenance),
        "TIFFTAG_IMAGEDESCRIPTION": verdict.headline,
    }
    write_raster(folder / "bathymetry.tif", grid, tags | verdict_tags(verdict))
