"""`isurus doctor`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A bag (folder or storage file), a folder of tables, or one table.")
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
    from isurus_core.doctor.proposal import examine_or_propose
    from isurus_core.doctor.report import as_text, diagnosis
    from isurus_smoother.trial import with_trial

    found = diagnosis(with_trial(examine_or_propose(log, mission)))
    print(json.dumps(found, indent=2) if as_json else as_text(found))
    raise typer.Exit(0 if found["smoothable"] else 1)
