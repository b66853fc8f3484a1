"""`isurus route`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from isurus_tools.options import OutOption, ReplaceOption


def _metres(text: str) -> Any:
    return typer.Option(metavar="M", help=text)


def command(
    area: Annotated[Path, typer.Argument(metavar="AREA", help="Polygons in a GeoJSON, KML or KMZ file.")],
    spacing: Annotated[float, _metres("Between the lines.")],
    depth: Annotated[float, _metres("At which to fly.")],
    out: OutOption,
    mission: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A mission or scenario whose keys, but for its route, are kept.")
    ] = None,
    bearing: Annotated[
        float | None,
        typer.Option(metavar="DEG", help="Of the lines, from true north.  [default: the shortest]"),
    ] = None,
    cross_lines: Annotated[int | None, typer.Option(metavar="N", help="[default: one for every 15 spacings]")] = None,
    run_in: Annotated[float | None, _metres("Straight flight before a line.  [default: 26]")] = None,
    clearance: Annotated[float, _metres("The least distance from the route to a hole.")] = 5.0,
    accuracy: Annotated[
        float | None,
        _metres("The 95 % radius that the survey needs. The vehicle surfaces as that requires."),
    ] = None,
    beacons: Annotated[int | None, typer.Option(metavar="N", help="Propose where to lay so many beacons.")] = None,
    beacon_depth: Annotated[float | None, _metres("At which those beacons will lie.")] = None,
    beacon_sigma: Annotated[
        float | None, _metres("How well their places will be known, as one sigma.  [default: 5]")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Make a mission that surveys an area, with its turns, cross lines, surfacings and beacons."""
    options = dict(locals())
    from isurus_tools.api import route

    route(**options).tell()
    print(f"Mission: {out / 'mission.yaml'}", f"Report: {out / 'report.html'}", sep="\n")
