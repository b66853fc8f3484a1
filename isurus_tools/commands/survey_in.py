"""`isurus survey-in`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from isurus_tools.options import OutOption, ReplaceOption


def _metres(text: str) -> Any:
    return typer.Option(metavar="M", help=text)


def command(
    pings: Annotated[
        Path,
        typer.Argument(
            metavar="PINGS",
            help="A table of time, beacon, travel_time, latitude and longitude; or the boat's bag or folder of tables.",
        ),
    ],
    mission: Annotated[
        Path, typer.Option(metavar="FILE", help="The mission file to complete. Its beacons need no position.")
    ],
    out: OutOption,
    forward: Annotated[float | None, _metres("How far the transducer is ahead of the GNSS antenna.")] = None,
    starboard: Annotated[float | None, _metres("How far it is to starboard of the antenna.")] = None,
    down: Annotated[float | None, _metres("How far it is below the antenna.")] = None,
    transducer_depth: Annotated[float | None, _metres("How far it is below the surface.")] = None,
    gnss_sigma: Annotated[float | None, _metres("The boat's GNSS error: one sigma for each axis.")] = None,
    range_offset: Annotated[float | None, _metres("By how much every range reads long.")] = None,
    cast: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the sound speed profile from this CTD cast.")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Locate beacons from a boat's pings, and write the mission file with them."""
    options = dict(locals())
    from isurus_tools.api import survey_in

    survey_in(**options).tell()
    print(f"Mission: {out / 'mission.yaml'}")
