"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from isurus_core.compat import StrEnum


class Method(StrEnum):
    full = "full"
    paper = "paper"


AccuracyOption = Annotated[
    float | None,
    typer.Option(
        metavar="M",
        help="The accuracy that the survey needs: the radius, in metres, that must hold the true position 95 times in"
        " 100. It decides only the verdict and its marks."
        "  [default: 2; 5 with only a USBL, moving beacons or a chart; 100 or more for a glider]",
    ),
]
MethodOption = Annotated[
    Method,
    typer.Option(
        help="The estimator: full calibrates the instruments and finds faults; paper is the published baseline."
    ),
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace what the folder holds even if that was made from another input.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=1024, help="How many runs or logs to work on at once.  [default: one for each core]"
    ),
]
RateOption = Annotated[
    float | None,
    typer.Option(
        metavar="HZ",
        help="The most rows in a second of each track that is written."
        "  [default: all, but 10 in the exports of a long and fast log]",
    ),
]
ChartOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A raster of the seabed, against which the altimeter gives the position."),
]
TideOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of time and height, which is taken off the soundings.")
]
DatumOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The name of the zero of the tide table, such as LAT.")
]
