"""`isurus campaign`."""

from pathlib import Path
from typing import Annotated

import typer

from isurus_tools.options import (
    AccuracyOption,
    Method,
    MethodOption,
    OutOption,
    ReplaceOption,
    SchedulerOption,
    WorkersOption,
)


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario file, or a built-in name.")],
    runs: Annotated[
        int, typer.Option(metavar="N", min=1, help="Fly seeds 1 to N of the scenario, or of each variant.")
    ],
    out: OutOption,
    method: MethodOption = Method.full,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B",
            help="Fly a variant for each value of a key, as in simulation.sensors.lbl.period=2,8. May be repeated.",
        ),
    ] = None,
    grid: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A YAML file of keys to vary, with their values.")
    ] = None,
    accuracy: AccuracyOption = None,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Fly and smooth a scenario many times, and report the true errors."""
    from isurus_sim.scenario import load_scenario, scenario_path
    from isurus_tools.campaign.cluster import Cluster
    from isurus_tools.campaign.flights import run_campaign
    from isurus_tools.campaign.flights_report import banner
    from isurus_tools.campaign.grid import read_grid, variants

    cluster, path = Cluster(scheduler, workers), scenario_path(scenario)
    flown = variants(load_scenario(path), read_grid(grid, vary or []))
    summary = banner(run_campaign(path.stem, flown, runs, method.value, cluster, out, [path, grid], accuracy, replace))
    print(f"{summary.headline}.", *summary.sentences, f"Report: {out / 'report.html'}", sep="\n")
