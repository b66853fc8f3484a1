"""From a log to a folder of results: the steps that the command and the Python API share."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.errors import InputError, NoResultError
from isurus_core.formats.format import log_folder
from isurus_core.frames import radius_95
from isurus_core.ingest.edits import undated
from isurus_core.ingest.opening import mission_in
from isurus_core.ingest.own_table import read_own_table
from isurus_core.jit import compiling_shown
from isurus_core.log import Log
from isurus_core.mission import Mission, load_mission, parse_mission
from isurus_core.mission.files import read_text
from isurus_core.mission.schema import Method
from isurus_core.output import Claim, refuse_other_input, result_folder
from isurus_core.progress import busy
from isurus_core.readers import read_log, read_series
from isurus_core.side_by_side import side_by_side
from isurus_core.track import Track
from isurus_smoother.charted import chart_path, with_chart
from isurus_smoother.estimate import estimate
from isurus_smoother.exports import EXPORTS, possible_exports
from isurus_smoother.report.dive import write_report
from isurus_smoother.results.accuracy import read_truth
from isurus_smoother.results.afloat import afloat_tables
from isurus_smoother.results.calibrated_mission import FILE_NAME, write_calibrated_mission
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.dives import CURRENTS_FILE, glider_tables
from isurus_smoother.results.earlier import other_dive, other_log
from isurus_smoother.results.marks import with_mark
from isurus_smoother.results.provenance import log_files, provenance
from isurus_smoother.results.rate import rate_of_exports, thinned
from isurus_smoother.results.summary import summary
from isurus_smoother.results.tables import Table, residual_table, track_table
from isurus_smoother.results.users_columns import apart_from_ours, users_columns
from isurus_smoother.results.verdict import Verdict, judge
from isurus_smoother.science.cast import read_cast
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import (
    BUILT_IN,
    lever_arm,
    marked,
    numbered,
    payload_samples,
    sample_findings,
    series_samples,
)
from isurus_smoother.science.sound_speed import (
    cast_beside,
    vehicle_profile,
    with_measured_sound_speed,
    with_own_sound_speed,
)
from isurus_smoother.science.soundings import read_tide

_ALWAYS_WRITTEN = ("trajectory.csv", "realtime.csv", "residuals.csv", "summary.json", FILE_NAME, "report.html")
_parsed_mission = lru_cache(maxsize=2)(parse_mission)  # a long route takes seconds


@dataclass(frozen=True)
class Series:
    """A topic or table to georeference."""

    source: str
    where: str = ""  # a mount, or a lever arm

    @classmethod
    def parse(cls, text: str) -> "Series":
        """From `SOURCE` or `SOURCE@WHERE`."""
        source, where = text.rsplit("@", 1) if "@" in text and not Path(text).is_file() else (text, "")
        return cls(str(Path(source).absolute()) if Path(source).is_file() else source, where)

    def file(self, log_path: Path) -> Path | None:
        return next((path for path in (Path(self.source), log_folder(log_path) / self.source) if path.is_file()), None)


@dataclass(frozen=True)
class Settings:
    """All that decides the numbers."""

    mission: Path | None = None
    method: Method = "full"
    cast: Path | None = None
    use_ctd: bool = False
    tide: Path | None = None
    datum: str | None = None
    series: tuple[Series, ...] = ()
    chart: Path | None = None

    def __post_init__(self) -> None:
        if self.method not in ("full", "paper"):
            raise InputError(f"the method must be full or paper, not {self.method}")
        if self.cast and self.use_ctd:
            raise InputError("the sound speed can come from a cast or from the vehicle's CTD, not from both")
        if self.datum and not self.tide:
            raise InputError("a datum names the zero of a tide table, so give that table too, with --tide")

    def own_cast(self, log_path: Path) -> Path | None:
        return cast_beside(log_path) if log_path.is_dir() and not self.use_ctd else None

    def files(self, log_path: Path) -> list[Path]:
        """Those read besides the log's own."""
        paths = (
            self.mission,
            self.cast or self.own_cast(log_path),
            self.tide,
            self.chart or _chart_of(self.mission, log_path),
            *(series.file(log_path) for series in self.series),
        )
        return [path for path in paths if path]


@dataclass(frozen=True)
class Delivery:
    """What is written of a dive. None of it changes a number."""

    exports: tuple[str, ...] = ()
    truth: Path | None = None
    accuracy_m: float | None = None
    replace: bool = False  # the result of another dive
    rate_hz: float | None = None  # the most rows in a second of each track that is written

    def __post_init__(self) -> None:
        if self.rate_hz is not None and not self.rate_hz > 0:
            raise InputError(f"the rate must be a number of rows in a second, above 0, not {self.rate_hz}")
        if self.accuracy_m is not None and not 0 < self.accuracy_m < math.inf:
            raise InputError(f"the accuracy must be a distance above 0 m, not {self.accuracy_m}")

    def claim(self, other_input: Callable[[Path], str]) -> Claim:
        named = [EXPORTS[name].file for name in self.exports if name in EXPORTS]
        possible = [export.file for export in EXPORTS.values()] if "all" in self.exports else []
        likely = ["*_residuals.csv", CURRENTS_FILE, "samples/*.csv", *possible]
        likely += ["samples/*.nc"] if {"all", "netcdf"} & set(self.exports) else []
        likely += ["og1/*.nc"] if {"all", "og1"} & set(self.exports) else []
        return Claim([*_ALWAYS_WRITTEN, *named], likely, other_input=other_input, replace=self.replace)


def refuse_edits_of_one_dive(mission_path: Path | None) -> None:
    """Of a mission that is to serve several logs."""
    if mission_path and (keys := undated(load_mission(mission_path).edits)):
        raise InputError(
            f"{mission_path} has {' and '.join(keys)} with no date, which would be applied to every"
            " log: give their times as dates, or smooth that dive alone"
        )


def smooth_into(out: Path, log_path: Path, settings: Settings, delivery: Delivery) -> tuple[Dive, Verdict]:
    """A folder that holds another dive's result is refused before the log is smoothed."""

    def check(log: Log, record: dict[str, Any]) -> None:
        refuse_other_input(out, "smooth", delivery.claim(partial(other_dive, log=log, provenance=record)))

    inputs = [log_path, delivery.truth, *settings.files(log_path)]
    with result_folder(out, "smooth", inputs, delivery.claim(partial(other_log, log_path=log_path))) as folder:
        return write_results(folder, smooth_log(log_path, settings, check), delivery)


def smooth_log(
    log_path: Path,
    settings: Settings,
    check: Callable[[Log, dict[str, Any]], None] | None = None,
    at_site: Callable[[Log, Mission], tuple[Log, Mission]] | None = None,
) -> Dive:
    """`check` sees the log and its provenance before the estimator does. `at_site` adds what other dives showed."""
    log, mission = read_log(log_path, settings.mission, settings.files(log_path))
    if at_site:
        log, mission = at_site(log, mission)
    tide = read_tide(settings.tide) if settings.tide else None
    series = _read_all_series(log_path, mission, settings)
    given = mission
    measured_log, mission, source = _with_sound_speed(log, mission, settings, log_path)
    chart = chart_path(mission, settings.chart or _chart_of(settings.mission, log_path), log_path)
    if chart and not chart.exists():
        raise InputError(f"there is no chart at {chart}")
    files = [*log_files(log_path, given), *settings.files(log_path), *filter(None, [chart])]
    record = provenance(files, given, method=settings.method, sound_speed_from=source)
    if check:
        check(log, record)
    log = with_chart(measured_log, mission, chart)
    with busy("Smoothing"), compiling_shown():
        solution = estimate(log, mission, settings.method)
    if not np.isfinite(solution.smoothed.north_m).any():
        raise NoResultError(f"{log_path} gives no position at any time: see what `isurus doctor` says of it")

    placer = Placer(solution.smoothed, mission, solution.start_s, solution.plane)
    samples = payload_samples(log, placer, tide, settings.datum)
    samples |= {
        name: marked(series_samples(table, placer, lever_body_m), log) for name, (table, lever_body_m) in series.items()
    }
    samples = numbered(samples, solution)
    findings = [
        *sample_findings(samples, tide is not None),
        *(tide.findings if tide else ()),
    ]
    return Dive(dive_name(log_path), log, mission, solution, record, samples, tuple(findings), given)


@busy("Writing the results")
def write_results(folder: Path, dive: Dive, delivery: Delivery) -> tuple[Dive, Verdict]:
    """The dive comes back with any findings about the exports."""
    solution = dive.solution
    truth = read_truth(delivery.truth, solution.start_s, solution.smoothed) if delivery.truth else None
    exports, findings = possible_exports(dive, delivery.exports)
    rate_hz, of_rate = rate_of_exports(solution.smoothed) if exports and not delivery.rate_hz else (math.inf, [])
    findings += of_rate
    dive = replace(dive, own_findings=(*dive.own_findings, *findings), rate_hz=delivery.rate_hz or rate_hz)
    verdict = judge(dive, delivery.accuracy_m)

    def write_track(name: str, whole: Track) -> None:
        track = thinned(whole, delivery.rate_hz or math.inf)
        write_csv(folder / name, with_mark(track_table(track, solution), dive, verdict, radius_95(track.cov_ne_m2)))

    side_by_side(
        partial(write_track, "trajectory.csv", solution.smoothed),
        partial(write_track, "realtime.csv", solution.realtime),
    )
    for name, table in measurement_tables(dive).items():
        write_csv(folder / name, with_mark(table, dive, verdict))
    for name, made in dive.samples.items():
        (folder / "samples").mkdir(exist_ok=True)
        users = () if name in BUILT_IN else users_columns(made.table)
        table = with_mark(made.table, dive, verdict, made.table["uncertainty_95"])
        write_csv(folder / "samples" / f"{name}.csv", table, exact=users)
    (folder / "summary.json").write_text(json.dumps(summary(dive, verdict), indent=2) + "\n", encoding="utf-8")
    write_calibrated_mission(folder / FILE_NAME, dive)
    write_report(folder / "report.html", dive, verdict, truth)
    for name in exports:
        EXPORTS[name].write(folder, dive, verdict)
    return dive, verdict


def measurement_tables(dive: Dive) -> dict[str, Table]:
    """By file: all but the tracks and the samples."""
    return {"residuals.csv": residual_table(dive.solution)} | afloat_tables(dive.solution) | glider_tables(dive)


def dive_name(log_path: Path) -> str:
    """`harbour/bag` and `harbour/log` are the dive `harbour`."""
    path = log_path.resolve()
    if path.name in ("bag", "log") and path.parent.name:
        return path.parent.name
    return path.stem if path.is_file() else path.name


def _chart_of(mission_path: Path | None, log_path: Path) -> Path | None:
    """That which the mission's file names. A calibrated mission leaves it to the log's own."""
    with suppress(InputError, OSError):  # the reader says why
        for path in filter(None, (mission_path, mission_in(log_path))):
            mission = _parsed_mission(read_text(path))
            if mission.chart or not mission.calibrated_on:
                return path.parent / mission.chart if mission.chart else None
    return None


def _with_sound_speed(log: Log, mission: Mission, settings: Settings, log_path: Path) -> tuple[Log, Mission, str]:
    """And where that comes from."""
    if settings.cast:
        return *with_measured_sound_speed(log, mission, read_cast(settings.cast), settings.cast.name), "cast"
    if settings.use_ctd:
        return *with_measured_sound_speed(log, mission, vehicle_profile(log, mission), "the vehicle's CTD"), "ctd"
    return with_own_sound_speed(log, mission, settings.own_cast(log_path))


def _read_all_series(
    log_path: Path, mission: Mission, settings: Settings
) -> dict[str, tuple[Table, tuple[float, float, float]]]:
    """By the name that each one's files get."""
    read: dict[str, tuple[Table, tuple[float, float, float]]] = {}
    home = settings.mission.parent if settings.mission else None
    for series in settings.series:
        lever_body_m, file = lever_arm(mission.mounts, series.where), series.file(log_path)
        name = re.sub(r"\W+", "_", (file.stem if file else series.source).lower()).strip("_")[:100] or "series"
        while name in (*BUILT_IN, "trajectory", "realtime", *read):
            name += "_2"
        table = (
            read_own_table(file.absolute(), mission) if file else read_series(log_path, series.source, mission, home)
        )
        read[name] = apart_from_ours(table), lever_body_m
    return read
