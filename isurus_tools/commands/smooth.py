"""`isurus smooth`."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from isurus_core.errors import InputError


class Method(StrEnum):
    full = "full"
    paper = "paper"


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A bag, or a folder of tables.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    mission: Annotated[Path | None, typer.Option(metavar="FILE", help="Replaces the log's own mission.")] = None,
    method: Annotated[Method, typer.Option(help="full calibrates itself; paper is the published one.")] = Method.full,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="time, north, east: for the report.")] = None,
    accuracy: Annotated[
        float | None, typer.Option(metavar="M", help="The 95 % radius that the verdict asks for.  [default: 2]")
    ] = None,
) -> None:
    """Turn a log into a track with its uncertainty, and a report."""
    from isurus_core.output import result_folder
    from isurus_smoother.results.accuracy import read_truth
    from isurus_smoother.results.verdict import judge
    from isurus_smoother.results.write import smooth_log, write_results

    if accuracy is not None and not 0 < accuracy < math.inf:
        raise InputError(f"the accuracy must be a distance above 0 m, not {accuracy}")
    with result_folder(out, "smooth", [log, mission, truth]) as folder:
        dive = smooth_log(log, mission, method.value)
        known = read_truth(truth, dive.solution.start_s, dive.solution.smoothed) if truth else None
        verdict = judge(dive, accuracy)
        write_results(folder, dive, verdict, known)
    for finding in dive.findings:
        print(f"{finding.severity}: {finding.message} {finding.cure}", file=sys.stderr)
    print(f"{verdict.headline}. Report: {out / 'report.html'}")
