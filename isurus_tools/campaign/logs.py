"""A campaign of recorded logs: each gets the folder that it would alone, and all get an index."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from isurus_core.errors import InputError
from isurus_core.output import Claim, check_claim, result_folder, sha256
from isurus_smoother.pipeline import Delivery, Settings, dive_name, refuse_edits_of_one_dive, smooth_into
from isurus_smoother.report.page import Banner, Cell, Fact, Section, Table, Tone, duration, metres, write_page
from isurus_smoother.results.csv_file import write_rows
from isurus_smoother.results.earlier import other_log
from isurus_smoother.results.folders import without_folders
from isurus_smoother.results.provenance import files_beside
from isurus_tools.campaign.cluster import Cluster, run_jobs
from isurus_tools.campaign.earlier import other_logs
from isurus_tools.campaign.journal import Journal, Row, file_state, job_key

_COLUMNS = ("name", "verdict", "uncertainty_95", "worst_uncertainty_95", "duration", "warnings", "error", "state")
_INDEX_FILES = ("runs.csv", "report.html")
_ELSEWHERE: Row = {
    "error": "its worker wrote the result to a disk that this machine does not see: give a shared folder as --out",
    "exit_status": 2,
}


def smooth_logs(logs: Sequence[Path], settings: Settings, delivery: Delivery, cluster: Cluster, out: Path) -> list[Row]:
    """All paths in `settings` and `delivery` are absolute, since a worker may stand in another folder."""
    paths = list(dict.fromkeys(log.resolve() for log in logs))
    names, journal = folder_names(paths), Journal(out, "smooth")
    refuse_edits_of_one_dive(settings.mission)
    claim = Claim(_INDEX_FILES, other_input=partial(other_logs, names=names), replace=delivery.replace)
    with result_folder(out, "smooth", [*paths, *settings.files(paths[0])], claim) as folder:
        jobs, earlier, done = {}, journal.read(), {}
        for path, name in zip(paths, names, strict=True):
            check_claim(out / name, "smooth", [path], delivery.claim(partial(other_log, log_path=path)))
            states = [file_state(file) for file in (*files_beside(path), *settings.files(path))]
            key = job_key(name, path, states, settings, delivery)
            jobs[key] = partial(smooth_one, path, settings, delivery, out.absolute() / name)
            if key in earlier and _is_delivered(earlier[key], out / name):
                done[key] = earlier[key]
        ended = zip(names, run_jobs(jobs, done, journal, cluster), strict=True)
        rows = [
            {"name": name} | (row if "error" in row or _is_delivered(row, out / name) else _ELSEWHERE)
            for name, row in ended
        ]
        shown = [
            row | {"error": without_folders(row["error"], [path, out / row["name"], *settings.files(path)])}
            if "error" in row
            else row
            for path, row in zip(paths, rows, strict=True)
        ]
        write_rows(folder / "runs.csv", _COLUMNS, shown)
        _write_index(folder / "report.html", shown)
    if not any("error" in row for row in rows):
        journal.path.unlink(missing_ok=True)
    return rows


def smooth_one(log: Path, settings: Settings, delivery: Delivery, out: Path) -> Row:
    dive, verdict = smooth_into(out, log, settings, delivery)
    return {
        "summary_sha256": sha256(out / "summary.json"),
        "state": verdict.state,
        "level": verdict.level,
        "verdict": verdict.headline,
        "uncertainty_95": float(np.nanmedian(dive.radius_95_m)),
        "worst_uncertainty_95": float(np.nanmax(dive.radius_95_m)),
        "duration": float(np.ptp(dive.solution.smoothed.time_s)),
        "warnings": sum(finding.severity != "info" for finding in dive.findings),
        "findings": [str(finding) for finding in dive.findings],
        "reasons": verdict.reasons,
    }


def _is_delivered(row: Row, out: Path) -> bool:
    """Whether the folder holds the result that the row tells of."""
    return (out / "summary.json").is_file() and sha256(out / "summary.json") == row["summary_sha256"]


def folder_names(paths: Sequence[Path]) -> list[str]:
    """Each log's own name. Logs that share one are told apart by the folders above them."""
    steps = [[*path.parent.parts[1:], path.stem if path.is_file() else path.name] for path in paths]
    steps = [parts[:-1] if dive_name(path) != parts[-1] else parts for path, parts in zip(paths, steps, strict=True)]
    depths = [1] * len(paths)
    for _ in range(max(map(len, steps))):
        names = ["-".join(parts[-depth:]) for parts, depth in zip(steps, depths, strict=True)]
        counts = Counter(name.casefold() for name in (*names, *_INDEX_FILES))
        shared = [counts[name.casefold()] > 1 for name in names]
        if not any(shared):
            return names
        depths = [depth + again for depth, again in zip(depths, shared, strict=True)]
    raise InputError(f"{paths[shared.index(True)]} and another log would share one folder of results: rename one")


def _write_index(path: Path, rows: Sequence[Row]) -> None:
    levels = Counter(row.get("level", "failed") for row in rows)
    table: list[list[str | Cell]] = [
        [
            Cell(row["name"], link=f"{row['name']}/report.html"),
            Cell(row["verdict"], row["level"]),
            metres(row["uncertainty_95"]),
            metres(row["worst_uncertainty_95"]),
            duration(row["duration"]),
            str(row["warnings"]),
        ]
        for row in rows
        if "error" not in row
    ]
    failures = [[row["name"], row["error"]] for row in rows if "error" in row]
    header = ["Dive", "Verdict", "95 % radius, median", "At worst", "Duration", "Warnings"]
    sections = [
        Section("Failures", [Table(["Log", "Why it gave no result"], failures)]) if failures else None,
        Section("Dives", [Table(header, table)]) if table else None,
    ]
    labels = {"good": "usable", "caution": "usable in part, or unchecked", "bad": "not usable", "failed": "no result"}
    tone: Tone = "good" if levels["good"] == len(rows) else "caution" if levels["good"] + levels["caution"] else "bad"
    facts = [Fact(str(levels[level]), label) for level, label in labels.items()]
    write_page(path, "Dives", "", Banner(tone, f"{len(table)} of {len(rows)} logs smoothed", (), facts), sections)
