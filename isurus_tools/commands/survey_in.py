"""`isurus survey-in`."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_tools.options import OutOption, ReplaceOption


def _metres(least: float, most: float, text: str) -> Any:
    return typer.Option(metavar="M", min=least, max=most, help=text)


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
    forward: Annotated[float | None, _metres(-300, 300, "How far the transducer is ahead of the GNSS antenna.")] = None,
    starboard: Annotated[float | None, _metres(-100, 100, "How far it is to starboard of the antenna.")] = None,
    down: Annotated[float | None, _metres(0, 1000, "How far it is below the antenna.")] = None,
    transducer_depth: Annotated[float | None, _metres(0, 1000, "How far it is below the surface.")] = None,
    gnss_sigma: Annotated[float | None, _metres(0.005, 30, "The boat's GNSS error: one sigma for each axis.")] = None,
    range_offset: Annotated[float | None, _metres(-100, 100, "By how much every range reads long.")] = None,
    cast: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the sound speed profile from this CTD cast.")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Locate beacons from a boat's pings, and write the mission file with them."""
    from isurus_tools.survey_in.boat import Boat
    from isurus_tools.survey_in.results import survey_in

    given = forward, starboard, transducer_depth, gnss_sigma, down, range_offset
    if any(value is not None and math.isnan(value) for value in given):
        raise InputError("an option is nan, which is no number of metres")
    summary = survey_in(pings, mission, Boat(*given), out, cast, replace)
    for finding in summary["findings"]:
        print(Finding(**finding), file=sys.stderr)
    for name, found in summary["calibration"]["beacons"].items():
        place = "north {north:.1f}, east {east:.1f} ± {sigma:.1f} m, depth {depth:.1f} ± {depth_sigma:.1f} m"
        print(f"{name}: {place.format_map(found)}, from {found['accepted']} of {found['pings']} pings")
    if (speed := summary["calibration"]["sound_speed"])["determined"]:
        print("Sound speed: {value:.1f} ± {sigma:.1f} m/s".format_map(speed))
    print(f"Mission: {out / 'mission.yaml'}")
