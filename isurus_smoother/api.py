"""What `isurus smooth` does, for notebooks and scripts. docs/python.md is its manual."""

from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from isurus_core.errors import InputError
from isurus_core.mission.schema import Method
from isurus_core.output import result_folder
from isurus_smoother.exports import parse_exports
from isurus_smoother.exports.netcdf import cf_dataset, decoded, table_dataset
from isurus_smoother.pipeline import Delivery, Series, Settings, smooth_log, write_results
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.earlier import other_dive
from isurus_smoother.results.marks import verdict_summary
from isurus_smoother.results.summary import summary
from isurus_smoother.results.verdict import judge
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import lever_arm, series_samples

if TYPE_CHECKING:
    import xarray

PathText = str | PathLike[str]


class Result:
    """A smoothed dive. Only `smooth` makes one."""

    def __init__(self, dive: Dive, inputs: Sequence[Path], accuracy_m: float | None) -> None:
        self._dive = dive
        self._inputs = inputs
        self._accuracy_m = accuracy_m
        self._verdict = judge(dive, accuracy_m)

    def __repr__(self) -> str:
        return f"<Result of {self._dive.name}: {', '.join(self.names)}. {self._verdict.headline}>"

    @property
    def verdict(self) -> dict[str, Any]:
        """Whether the track can be used: what `summary.json` holds under that key."""
        return verdict_summary(self._verdict)

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return summary(self._dive, self._verdict)

    @property
    def names(self) -> tuple[str, ...]:
        """Those that `to_xarray` takes."""
        return "trajectory", "realtime", *self._dive.samples

    def to_xarray(self, name: str = "trajectory") -> "xarray.Dataset":
        """A track, or georeferenced samples. `time` is `datetime64` if the log's clock gives dates, else seconds."""
        if name not in self.names:
            raise InputError(f"this result has no {name}: it has {', '.join(self.names)}")
        return decoded(self._dive, cf_dataset(self._dive, self._verdict, name))

    def locate(self, time: ArrayLike, *, at: str | Sequence[float] | None = None) -> "xarray.Dataset":
        """Where a point of the vehicle was, at seconds on the log's clock or at `datetime64` times in UTC.

        `at` is a mount's name, or metres forward, starboard and down. A time outside the track gets NaN.
        """
        dive, times = self._dive, np.ravel(time)
        if times.dtype.kind == "M":
            times = (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
        if times.dtype.kind not in "fiu":
            raise InputError("the times must be numbers of seconds, or datetime64 in UTC with no zone")
        where = at if at is None or isinstance(at, str) else ",".join(map(str, at))
        placer = Placer(dive.solution.smoothed, dive.mission, dive.solution.start_s, dive.solution.plane)
        made = series_samples({"time": times}, placer, lever_arm(dive.mission.mounts, where))
        return decoded(dive, table_dataset(dive, self._verdict, "located", made.table, made.notes, {}))

    def write(
        self,
        out: PathText,
        *,
        export: str | Iterable[str] = (),
        truth: PathText | None = None,
        accuracy: float | None = None,
        replace: bool = False,
    ) -> dict[str, Any]:
        """Write the folder that the command would, whole or not at all. Returns the verdict that was written."""
        accuracy_m = self._accuracy_m if accuracy is None else accuracy
        delivery = Delivery(parse_exports(_several(export)), _path(truth), accuracy_m, replace)
        claim = delivery.claim(partial(other_dive, log=self._dive.log, provenance=self._dive.provenance))
        with result_folder(Path(out), "smooth", [*self._inputs, delivery.truth], claim) as folder:
            _, verdict = write_results(folder, self._dive, delivery)
        return verdict_summary(verdict)


def smooth(
    log: PathText,
    *,
    mission: PathText | None = None,
    method: Method = "full",
    cast: PathText | None = None,
    use_ctd: bool = False,
    tide: PathText | None = None,
    datum: str | None = None,
    georeference: PathText | Iterable[PathText] = (),
    chart: PathText | None = None,
    accuracy: float | None = None,
) -> Result:
    """Smooth a bag or a folder of tables. Each keyword is the option of `isurus smooth` with that name."""
    accuracy_m = Delivery(accuracy_m=accuracy).accuracy_m
    series = tuple(map(Series.parse, _several(georeference)))
    settings = Settings(_path(mission), method, _path(cast), use_ctd, _path(tide), datum, series, _path(chart))
    inputs = [path.absolute() for path in (Path(log), *settings.files(Path(log)))]
    return Result(smooth_log(Path(log), settings), inputs, accuracy_m)


def _path(text: PathText | None) -> Path | None:
    return None if text is None else Path(text)


def _several(items: PathText | Iterable[PathText]) -> list[str]:
    return [str(item) for item in ([items] if isinstance(items, str | PathLike) else items)]
