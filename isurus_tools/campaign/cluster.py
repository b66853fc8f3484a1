"""Shares out the runs that a journal lacks, and shows how far they are."""

import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

from isurus_core.errors import InputError
from isurus_core.worker import core_count
from isurus_tools.campaign.job import Job
from isurus_tools.campaign.journal import Journal, Row
from isurus_tools.campaign.on_cores import run_on_cores


@dataclass(frozen=True)
class Cluster:
    scheduler: str | None = None  # else workers are started on this machine
    workers: int | None = None  # else one for each core

    def __post_init__(self) -> None:
        if self.scheduler and self.workers:
            raise InputError("--workers starts workers on this machine, so it does not go with --scheduler")
        if self.scheduler and not find_spec("distributed"):
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'")

    def run(self, jobs: Mapping[str, Job]) -> Generator[tuple[str, Row], None, None]:
        if not self.scheduler:
            return run_on_cores(jobs, self.workers or core_count())
        from isurus_tools.campaign.on_dask import run_on_dask

        return run_on_dask(jobs, self.scheduler)


def run_jobs(jobs: Mapping[str, Job], done: Mapping[str, Row], journal: Journal, cluster: Cluster) -> list[Row]:
    """A row for each job, in order. That of one that failed has `error` and `exit_status`, and is not journalled."""
    rows = {key: done[key] for key in jobs if key in done}
    if rows:
        print(f"{len(rows)} of {len(jobs)} runs are done already", file=sys.stderr)
    left = {key: job for key, job in jobs.items() if key not in rows}
    if left:
        try:
            with closing(cluster.run(left)) as ended, progress(len(jobs), len(rows)) as advance:
                for key, row in ended:
                    rows[key] = row
                    if "error" not in row:
                        journal.add(key, row)
                    advance("error" in row)
        except KeyboardInterrupt:
            print(f"interrupted after {len(rows)} of {len(jobs)} runs: the same command resumes", file=sys.stderr)
            raise
    return [rows[key] for key in jobs]


@contextmanager
def progress(total: int, done: int) -> Iterator[Callable[[bool], None]]:
    """A bar on a terminal; in a log file, a line for each twentieth."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console, failed = Console(stderr=True), 0
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("runs{task.description}"), TimeRemainingColumn()
    with Progress(*columns, console=console, speed_estimate_period=600, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(has_failed: bool) -> None:
            nonlocal done, failed
            done, failed = done + 1, failed + has_failed
            note = f", {failed} failed" if failed else ""
            bar.update(task, advance=1, description=note)
            if bar.disable and 20 * done // total > 20 * (done - 1) // total:
                print(f"{done}/{total} runs{note}", file=sys.stderr)

        yield advance
