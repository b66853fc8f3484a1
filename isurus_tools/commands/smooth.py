"""`isurus smooth`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from isurus_core.errors import InputError
from isurus_tools.options import (
    AccuracyOption,
    ChartOption,
    DatumOption,
    Method,
    MethodOption,
    OutOption,
    RateOption,
    ReplaceOption,
    SchedulerOption,
    TideOption,
    WorkersOption,
)


def command(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help="Bags, folders of tables, a glider's or ArduSub's own files, or NetCDF."),
    ],
    out: OutOption,
    mission: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The mission file, in place of the log's own.")
    ] = None,
    method: MethodOption = Method.full,
    export: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Formats besides CSV: any of netcdf, geojson, kml, tum, mbsystem, geotiff, bag and og1; or all.",
        ),
    ] = None,
    rate: RateOption = None,
    accuracy: AccuracyOption = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of the true time, north and east. The report shows the error against it."
        ),
    ] = None,
    cast: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the sound speed profile from this CTD cast.")
    ] = None,
    use_ctd: Annotated[
        bool,
        typer.Option("--use-ctd", help="Take the sound speed profile from the vehicle's CTD, unchecked."),
    ] = False,
    tide: TideOption = None,
    datum: DatumOption = None,
    georeference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE[@WHERE]",
            help="Give a position to each row of this topic or table. WHERE is the name of a mount, or metres as"
            " FORWARD,STARBOARD,DOWN. May be repeated.",
        ),
    ] = None,
    chart: ChartOption = None,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Turn each log into a track with its uncertainty, georeferenced samples, and a report."""
    from isurus_smoother.exports import parse_exports
    from isurus_smoother.pipeline import Delivery, Series, Settings
    from isurus_tools.campaign.cluster import Cluster
    from isurus_tools.campaign.logs import smooth_logs, smooth_one
    from isurus_tools.second_core import fit_compiled_alongside

    cluster, many = Cluster(scheduler, workers), len(logs) > 1
    if many and truth:
        raise InputError("--truth belongs to one log, and several were given")
    if scheduler and not many:
        raise InputError("--scheduler shares out several logs, and one was given")
    if many:
        mission, cast, tide, chart = (path and path.absolute() for path in (mission, cast, tide, chart))
    series = tuple(map(Series.parse, georeference or ()))
    settings = Settings(mission, method.value, cast, use_ctd, tide, datum, series, chart)
    delivery = Delivery(parse_exports(export or ()), truth, accuracy, replace, rate)

    if many:
        rows = smooth_logs(logs, settings, delivery, cluster, out)
    else:
        with fit_compiled_alongside() if method.value == "full" else nullcontext():
            rows = [smooth_one(logs[0], settings, delivery, out)]
    for row in rows:
        _tell(row, f"{row['name']}: " if many else "")
    print(f"Report: {out / 'report.html'}")
    raise typer.Exit(max(row.get("exit_status", 0) for row in rows))


def _tell(row: dict[str, Any], prefix: str) -> None:
    if "error" in row:
        print(f"isurus: {prefix}{row['error']}", file=sys.stderr)
        return
    verdict = f"{prefix}{row['verdict']}. The median 95 % radius is {row['uncertainty_95']:.2f} m."
    print(verdict, *(() if prefix else row["reasons"]), sep="\n", flush=True)
    for finding in row["findings"]:
        print(prefix + finding, file=sys.stderr)
