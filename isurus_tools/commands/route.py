"""`isurus route`."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from isurus_core.errors import InputError
from isurus_tools.options import OutOption, ReplaceOption


def _metres(help: str, least: float, most: float) -> Any:
    return typer.Option(metavar="M", min=least, max=most, help=help)


def command(
    area: Annotated[Path, typer.Argument(metavar="AREA", help="Polygons in a GeoJSON, KML or KMZ file.")],
    spacing: Annotated[float, _metres("Between the lines.", 0.5, 10_000)],
    depth: Annotated[float, _metres("At which to fly.", 0, 11_000)],
    out: OutOption,
    mission: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A mission or scenario whose keys, but for its route, are kept.")
    ] = None,
    bearing: Annotated[
        float | None,
        typer.Option(metavar="DEG", min=-360, max=360, help="Of the lines, from true north.  [default: the shortest]"),
    ] = None,
    cross_lines: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=200, help="[default: one for every 15 spacings]")
    ] = None,
    run_in: Annotated[float | None, _metres("Straight flight before a line.  [default: 26]", 0, 1000)] = None,
    clearance: Annotated[float, _metres("The least distance from the route to a hole.", 1, 1000)] = 5.0,
    accuracy: Annotated[
        float | None,
        _metres("The 95 % radius that the survey needs. The vehicle surfaces as that requires.", 0.01, 1e5),
    ] = None,
    beacons: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=32, help="Propose where to lay so many beacons.")
    ] = None,
    beacon_depth: Annotated[float | None, _metres("At which those beacons will lie.", 0, 12_000)] = None,
    beacon_sigma: Annotated[
        float | None, _metres("How well their places will be known, as one sigma.  [default: 5]", 0.001, 1000)
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Make a mission that surveys an area, with its turns, cross lines, surfacings and beacons."""
    from isurus_tools.route.files import route
    from isurus_tools.route.proposal import Request

    numbers = spacing, depth, bearing, cross_lines, run_in, clearance, accuracy, beacons, beacon_depth, beacon_sigma
    if any(math.isnan(number or 0) for number in numbers):
        raise InputError("an option is given as nan, where it needs a number")
    if not beacons and (beacon_depth is not None or beacon_sigma is not None):
        raise InputError(
            "--beacon-depth and --beacon-sigma are of the beacons that --beacons N proposes: give that too"
        )
    proposal, outlook = route(area, mission, Request(*numbers), out, replace)
    print(
        *proposal.sentences[:2],
        f"{outlook.headline}.",
        *outlook.sentences,
        *proposal.sentences[2:],
        sep="\n",
        flush=True,
    )
    for finding in (*proposal.findings, *outlook.findings):
        print(finding, file=sys.stderr)
    print(f"Mission: {out / 'mission.yaml'}", f"Report: {out / 'report.html'}", sep="\n")
