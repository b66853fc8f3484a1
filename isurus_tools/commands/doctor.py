"""`isurus doctor`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    log: Annotated[
        Path,
        typer.Argument(
            metavar="LOG", help="A bag, a folder of tables, one table, a glider's or ArduSub's own files, or NetCDF."
        ),
    ],
    mission: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The mission file.  [default: mission.yaml in LOG, else the one recorded in the bag]"
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say what a log holds and what is wrong with it. Exits with 1 if it cannot be smoothed."""
    from isurus_tools.api import doctor

    found = doctor(log, mission=mission)
    print(json.dumps(found.summary, indent=2) if as_json else found.text)
    raise typer.Exit(0 if found.summary["smoothable"] else 1)
