"""A result as data, and the opening of one that was written earlier."""

import json
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isurus_core.errors import InputError
from isurus_core.formats.tables.cells import numbers_if_faithful
from isurus_core.frames import radius_95
from isurus_core.text import open_text
from isurus_smoother.calls import PathText, checked, library
from isurus_smoother.results.csv_file import plain_text
from isurus_smoother.results.dive import is_date
from isurus_smoother.science.samples import BUILT_IN

if TYPE_CHECKING:
    import pandas
    import xarray

TRACKS = "trajectory", "realtime"
_LINE_COLUMNS = "number", "passed", "why_not", "cause", "waypoints", "worst_uncertainty_95"
_TEXTS = "beacon", "source", "verdict", "reason"
_OWN_COLUMNS = "time", "north", "east", "depth", "latitude", "longitude", "uncertainty_95"
# Early releases stored none.
_NO_VERDICT: dict[str, Any] = {
    "state": None,
    "headline": "Stored without a verdict: see its report.html, or smooth the log again",
    "reasons": [],
    "accuracy_m": None,
    "passes_at_m": None,
    "lines": [],
}


class Readable:
    """What a result gives, whether it was just made or stored."""

    name: str

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        raise NotImplementedError

    @property
    def names(self) -> tuple[str, ...]:
        """Those that `to_xarray` takes."""
        raise NotImplementedError

    @property
    def tables(self) -> tuple[str, ...]:
        """Those that `to_pandas` takes."""
        raise NotImplementedError

    def _frame(self, name: str) -> "pandas.DataFrame":
        """With its times in seconds."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<Result of {self.name}: {', '.join(self.names)}. {self.verdict['headline']}>"

    @property
    def verdict(self) -> dict[str, Any]:
        """Whether the track can be used: what `summary.json` holds under that key."""
        return self.summary.get("verdict") or deepcopy(_NO_VERDICT)

    @property
    def findings(self) -> list[dict[str, Any]]:
        return list(self.summary.get("findings", ()))

    @property
    def lines(self) -> "pandas.DataFrame":
        """The verdict on each line of the survey."""
        return library("pandas").DataFrame(self.verdict["lines"], columns=_LINE_COLUMNS)

    @property
    def residuals(self) -> "pandas.DataFrame":
        """A row for each range."""
        return self.to_pandas("residuals")

    @checked
    def to_pandas(self, name: str = "trajectory", *, dates: bool = True) -> "pandas.DataFrame":
        """The CSV file of that name. With `dates`, `time` is in UTC if the log's clock tells the date."""
        self._require(name, self.tables)
        frame = self._frame(name)
        if dates and is_date(self.summary["start_time"]):
            for column in {"time"} & set(frame) or {"start", "end"} & set(frame):
                frame[column] = library("pandas").to_datetime((frame[column] * 1e6).round(), unit="us", utc=True)
        return frame

    def _require(self, name: str, known: tuple[str, ...]) -> None:
        if name not in known:
            raise InputError(f"this result has no {name}: it has {', '.join(known)}")


class StoredResult(Readable):
    """A folder that `isurus smooth` wrote. It can stand wherever its path can."""

    def __init__(self, path: Path) -> None:
        self.folder, self._summary = read_summary(path.absolute())
        self.name = path.resolve().name
        samples = [name for name in self._summary.get("samples", ()) if Path(name).name == name]
        others = [*sorted(self.folder.glob("*residuals.csv")), *self.folder.glob("dive_currents.csv")]
        self._files = {name: self.folder / f"{name}.csv" for name in TRACKS}
        self._files |= {name: self.folder / "samples" / f"{name}.csv" for name in samples}
        self._names = tuple(self._files)
        self._files = {file.stem: file for file in others} | self._files

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def summary(self) -> dict[str, Any]:
        return deepcopy(self._summary)

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._names, *self._files]))

    @checked
    def to_xarray(self, name: str = "trajectory") -> "xarray.Dataset":
        """The columns of the CSV file, along `time`."""
        self._require(name, self.names)
        frame = self.to_pandas(name)
        if frame.time.dtype.kind == "M":
            frame["time"] = frame.time.dt.tz_localize(None)
        return library("xarray").Dataset(
            {column: ("time", frame[column].to_numpy()) for column in frame.columns[1:]},
            {"time": frame.time.to_numpy()},
        )

    def _frame(self, name: str) -> "pandas.DataFrame":
        read, path = library("pandas").read_csv, self._files[name]
        try:
            titles = list(read(path, nrows=0))
            is_users = name in self._names and name not in (*TRACKS, *BUILT_IN)
            texts = [title for title in titles if (title not in _OWN_COLUMNS if is_users else title in _TEXTS)]
            frame = read(path, dtype=dict.fromkeys(texts, object), keep_default_na=False, na_values=[""])
            frame["time" if "time" in frame else "start"].to_numpy(float)
            for title in texts:
                cells = frame[title].fillna("").map(plain_text).to_numpy(object)
                frame[title] = numbers_if_faithful(cells) if is_users else cells
            if name in TRACKS:
                terms = frame[["var_north", "cov_north_east", "cov_north_east", "var_east"]].to_numpy(float)
                frame["uncertainty_95"] = radius_95(terms.reshape(-1, 2, 2))
        except (ValueError, KeyError) as error:
            raise InputError(f"{path} is no longer as isurus smooth wrote it ({error}): smooth the log again") from None
        return frame.rename(columns=plain_text)


def read_summary(path: Path) -> tuple[Path, dict[str, Any]]:
    """The folder of a result, which is `path` or its `result`, and its summary."""
    folder = next((each for each in (path, path / "result") if (each / "trajectory.csv").is_file()), None)
    if folder is None:
        raise InputError(f"{path} holds no trajectory.csv: give the folder that isurus smooth wrote")
    with open_text(folder / "summary.json") as file:
        try:
            summary = json.load(file)
            float(summary["start_time"])
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{folder / 'summary.json'} is not the summary that isurus smooth wrote") from None
    if summary.get("format", 1) != 1:
        raise InputError(f"{folder} is of format {summary['format']}, and this release reads format 1: upgrade Isurus")
    return folder, summary


@checked
def open_result(folder: PathText) -> StoredResult:
    """What `isurus smooth` wrote there, in this release or an earlier one."""
    return StoredResult(Path(folder))
