"""`isurus adjust`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from isurus_tools.options import (
    AccuracyOption,
    ChartOption,
    DatumOption,
    OutOption,
    RateOption,
    ReplaceOption,
    SchedulerOption,
    TideOption,
    WorkersOption,
)


def command(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="The dives of one site.")],
    out: OutOption,
    mission: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One mission file, in place of each log's own.")
    ] = None,
    tide: TideOption = None,
    datum: DatumOption = None,
    chart: ChartOption = None,
    accuracy: AccuracyOption = None,
    crs: Annotated[
        str | None, typer.Option(metavar="CODE", help="Of the grid, such as EPSG:3763.  [default: the site's UTM zone]")
    ] = None,
    cell: Annotated[
        float | None, typer.Option(metavar="M", help="The size of the grid's cells.  [default: 2, or more if wide]")
    ] = None,
    contours: Annotated[
        float | None, typer.Option(metavar="M", help="The interval of the contours.  [default: to suit the relief]")
    ] = None,
    export: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Formats to write for each dive, as for isurus smooth.")
    ] = None,
    rate: RateOption = None,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Fit several dives of one site together, and make one map of them."""
    from isurus_smoother.exports import parse_exports
    from isurus_smoother.pipeline import Delivery, Settings
    from isurus_smoother.site.write import MapOptions
    from isurus_tools.adjust import adjust_logs
    from isurus_tools.campaign.cluster import Cluster

    mission, tide, chart = (path and path.absolute() for path in (mission, tide, chart))
    settings = Settings(mission, tide=tide, datum=datum, chart=chart)
    delivery = Delivery(parse_exports(export or ()), accuracy_m=accuracy, replace=replace, rate_hz=rate)
    options, cluster = MapOptions(crs, cell, contours), Cluster(scheduler, workers)
    site, assessment, exit_status = adjust_logs(logs, settings, delivery, options, cluster, out)
    for dive in site.dives:
        print(f"{dive.name}: {dive.after.verdict.headline}.")
    print(f"{assessment.headline}.", *assessment.reasons, sep="\n", flush=True)
    for name, why in site.left_out.items():
        print(f"isurus: {name} is left out: {why}", file=sys.stderr)
    for finding in assessment.findings:
        print(finding, file=sys.stderr)
    print(f"Report: {out / 'report.html'}")
    raise typer.Exit(exit_status)
