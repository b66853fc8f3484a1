"""What `isurus smooth` does, for notebooks and scripts. docs/python.md is its manual."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.frames import radius_95
from isurus_core.mission.schema import Method
from isurus_core.output import result_folder
from isurus_smoother.calls import Accuracy, Keys, OneTable, PathText, Several, Tables, checked, files, library, texts
from isurus_smoother.exports import parse_exports
from isurus_smoother.exports.netcdf import cf_dataset, decoded, table_dataset
from isurus_smoother.pipeline import Delivery, Series, Settings, measurement_tables, smooth_log, write_results
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.earlier import other_dive
from isurus_smoother.results.marks import verdict_summary, with_mark
from isurus_smoother.results.summary import summary
from isurus_smoother.results.tables import Table, track_table
from isurus_smoother.results.verdict import judge
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import lever_arm, numbered, series_samples
from isurus_smoother.stored import TRACKS, Readable

if TYPE_CHECKING:
    import pandas
    import xarray


class Result(Readable):
    """A smoothed dive. Only `smooth` makes one."""

    def __init__(self, dive: Dive, inputs: Sequence[Path], accuracy_m: float | None) -> None:
        self.name = dive.name
        self._dive = dive
        self._inputs = inputs
        self._accuracy_m = accuracy_m
        self._verdict = judge(dive, accuracy_m)

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return summary(self._dive, self._verdict)

    @cached_property
    def _measurements(self) -> dict[str, Table]:
        return {Path(file).stem: table for file, table in measurement_tables(self._dive).items()}

    @property
    def summary(self) -> dict[str, Any]:
        return deepcopy(self._summary)

    @property
    def names(self) -> tuple[str, ...]:
        return *TRACKS, *self._dive.samples

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.names, *self._measurements]))

    def _frame(self, name: str) -> "pandas.DataFrame":
        dive = self._dive
        if name in TRACKS:
            track = dive.solution.realtime if name == "realtime" else dive.solution.smoothed
            table = track_table(track, dive.solution) | {"uncertainty_95": radius_95(track.cov_ne_m2)}
        else:
            table = dive.samples[name].table if name in dive.samples else self._measurements[name]
        return library("pandas").DataFrame(with_mark(table, dive, self._verdict, table.get("uncertainty_95")))

    @checked
    def to_xarray(self, name: str = "trajectory") -> "xarray.Dataset":
        """A track, or georeferenced samples. `time` is `datetime64` if the log's clock gives dates, else seconds."""
        self._require(name, self.names)
        library("xarray")
        return decoded(self._dive, cf_dataset(self._dive, self._verdict, name))

    @checked
    def locate(self, time: Any, *, at: Any = None) -> "xarray.Dataset":
        """Where a point of the vehicle was, at seconds on the log's clock or at dates, which are UTC without a zone.

        `at` is a mount's name, or metres forward, starboard and down. A time outside the track gets NaN.
        """
        library("xarray")
        dive, solution = self._dive, self._dive.solution
        where = at if at is None or isinstance(at, str) else ",".join(map(str, np.ravel(np.array(at, object))))
        placer = Placer(solution.smoothed, dive.mission, solution.start_s, solution.plane)
        made = series_samples({"time": _seconds(time, dive.has_date)}, placer, lever_arm(dive.mission.mounts, where))
        made = numbered({"located": made}, solution)["located"]
        return decoded(dive, table_dataset(dive, self._verdict, "located", made.table, made.notes, {}))

    @checked
    def write(
        self,
        out: PathText,
        *,
        export: Several = (),
        rate: float | None = None,
        truth: OneTable | None = None,
        accuracy: Accuracy | None = None,
        replace: bool = False,
    ) -> dict[str, Any]:
        """Write the folder that the command would, whole or not at all. Returns the verdict that was written."""
        with files() as given:
            accuracy_m = accuracy or self._accuracy_m
            delivery = Delivery(parse_exports(texts(export)), given.table(truth, "truth"), accuracy_m, replace, rate)
            claim = delivery.claim(partial(other_dive, log=self._dive.log, provenance=self._dive.provenance))
            with result_folder(Path(out), "smooth", [*self._inputs, delivery.truth], claim) as folder:
                _, verdict = write_results(folder, self._dive, delivery)
        return verdict_summary(verdict)


@checked
def smooth(
    log: Tables,
    *,
    mission: Keys | None = None,
    method: Method = "full",
    cast: OneTable | None = None,
    use_ctd: bool = False,
    tide: OneTable | None = None,
    datum: str | None = None,
    georeference: Several = (),
    chart: PathText | None = None,
    accuracy: Accuracy | None = None,
) -> Result:
    """Smooth a log. Each keyword is the option of `isurus smooth` with that name."""
    with files() as given:
        settings = Settings(
            mission=given.keys(mission),
            method=method,
            cast=given.table(cast, "cast"),
            use_ctd=use_ctd,
            tide=given.table(tide, "tide"),
            datum=datum,
            series=tuple(map(Series.parse, texts(georeference))),
            chart=None if chart is None else Path(chart),
        )
        log_path = given.log(log)
        inputs = [path.absolute() for path in (log_path, *settings.files(log_path))]
        return Result(smooth_log(log_path, settings), inputs, accuracy)


def _seconds(time: Any, has_date: bool) -> Floats:
    pandas = library("pandas")
    try:
        times = np.ravel(time)
        if times.dtype.kind in "fiu":
            return times.astype(float)
        if times.dtype.kind != "M" and not all(isinstance(each, str | date | np.datetime64) for each in times):
            raise ValueError
        dates = pandas.to_datetime(times, utc=True, format="ISO8601")
    except (ValueError, TypeError):
        raise InputError("the times must be all seconds, or all dates such as 2026-05-28T21:30:00+01:00") from None
    if not has_date:
        raise InputError("the log's clock does not tell the date, so give the times as its seconds")
    return np.asarray((dates - pandas.Timestamp(0, tz="UTC")) / pandas.Timedelta(seconds=1), float)
