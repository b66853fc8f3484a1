"""From a log to a folder of results."""

import json
from pathlib import Path

import numpy as np

from isurus_core.errors import NoResultError
from isurus_core.mission.schema import Method
from isurus_core.readers import read_log
from isurus_smoother.estimate import estimate
from isurus_smoother.report.dive import write_report
from isurus_smoother.results.accuracy import Truth
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.provenance import log_files, provenance
from isurus_smoother.results.summary import summary
from isurus_smoother.results.tables import residual_table, track_table
from isurus_smoother.results.verdict import Verdict


def smooth_log(log_path: Path, mission_path: Path | None, method: Method) -> Dive:
    log, mission = read_log(log_path, mission_path)
    solution = estimate(log, mission, method)
    if not np.isfinite(solution.smoothed.north_m).any():
        raise NoResultError(f"{log_path} gives no position at any time: see what `isurus doctor` says of it")
    inputs = log_files(log_path) + ([mission_path] if mission_path else [])
    return Dive(dive_name(log_path), log, mission, solution, provenance(inputs, mission, method=method))


def dive_name(log_path: Path) -> str:
    """`harbour/bag` and `harbour/log` are the dive `harbour`."""
    path = log_path.resolve()
    if path.name in ("bag", "log") and path.parent.name:
        return path.parent.name
    return path.stem if path.is_file() else path.name


def write_results(folder: Path, dive: Dive, verdict: Verdict, truth: Truth | None) -> None:
    write_csv(folder / "trajectory.csv", dive.trajectory)
    write_csv(folder / "realtime.csv", track_table(dive.solution.realtime, dive.solution))
    write_csv(folder / "residuals.csv", residual_table(dive.solution))
    (folder / "summary.json").write_text(json.dumps(summary(dive), indent=2) + "\n", encoding="utf-8")
    write_report(folder / "report.html", dive, verdict, truth)
