"""`isurus plan`."""

import math
import sys
from typing import Annotated

import typer

from isurus_core.errors import InputError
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
    from isurus_sim.scenario import scenario_path
    from isurus_tools.plan.results import plan

    if accuracy is not None and not 0 < accuracy < math.inf:
        raise InputError(f"--accuracy is {accuracy:g}: it must be a number of metres above 0")
    outlook = plan(scenario_path(scenario), accuracy, out, replace)
    print(f"{outlook.headline}.", *outlook.sentences, sep="\n", flush=True)
    for finding in outlook.findings:
        print(finding, file=sys.stderr)
    print(f"Report: {out / 'report.html'}")
