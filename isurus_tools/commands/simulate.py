"""`isurus simulate`."""

import gc
import shlex
from pathlib import Path
from typing import Annotated

import typer

from isurus_core.errors import InputError
from isurus_tools.options import ReplaceOption


def command(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="A scenario or mission file, or one of aveiro, charted, demo, escort, field, front, glider, "
            "hostile, rough, rov and usbl.",
        ),
    ] = "aveiro",
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The seed of all random errors. 0 gives perfect instruments.")
    ] = 1,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder for the bag, mission.yaml and truth.csv. Needed unless you give --show."
        ),
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the scenario's file, and do not fly it.")] = False,
    replace: ReplaceOption = False,
) -> None:
    """Fly a scenario without ROS, and record it."""
    from isurus_core.mission.files import read_text
    from isurus_core.worker import core_count
    from isurus_sim.scenario import scenario_path

    path = scenario_path(scenario)
    if show:
        print(read_text(path), end="")
        return
    if out is None:
        raise InputError("say where to put the recording, as in --out dive")
    from isurus_tools.simulated import simulate

    gc.freeze()  # else the collector walks all that was imported, again and again
    simulate(path, seed, out, replace, two_cores=core_count() > 1).tell()
    smooth = ["isurus", "smooth", out / "bag", "--truth", out / "truth.csv", "--out", out / "result"]
    print(f"The recording is in {out}. For its report, type:\n{shlex.join(map(str, smooth))}")
