"""`isurus plan`."""

from typing import Annotated

import typer

from isurus_tools.options import AccuracyOption, OutOption, ReplaceOption


def command(
    scenario: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="A scenario or mission file, or a built-in name.")
    ],
    out: OutOption,
    accuracy: AccuracyOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Work out the error to expect along a planned mission, and what losing each beacon would cost."""
    from isurus_tools.api import plan

    plan(scenario, out=out, accuracy=accuracy, replace=replace).tell()
    print(f"Report: {out / 'report.html'}")
