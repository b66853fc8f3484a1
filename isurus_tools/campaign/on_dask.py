"""Runs jobs on a Dask cluster, whose scheduler gives a lost worker's job to another."""

import logging
import sys
from collections.abc import Generator, Mapping
from itertools import islice

from distributed import Client, KilledWorker, as_completed

from isurus_core.errors import InputError, IsurusError
from isurus_tools.campaign.job import Job, attempt, failure
from isurus_tools.campaign.journal import Row, code_digest

_SUBMITTED_AT_ONCE = 4000  # more than any cluster runs at a time, and few enough for the scheduler's memory
_CONNECT_TIMEOUT_S = 10


def run_on_dask(jobs: Mapping[str, Job], scheduler: str) -> Generator[tuple[str, Row], None, None]:
    """Each job's key and row, as it ends."""
    with _connected(scheduler) as client:
        if not client.nthreads():
            print(f"waiting for a worker to join {scheduler}", file=sys.stderr)
        waiting = iter(jobs.items())
        keys = {}
        running = as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for key, job in islice(waiting, count):
                future = client.submit(attempt, job, code_digest(), pure=False)
                keys[future.key] = key
                running.add(future)

        submit(_SUBMITTED_AT_ONCE)
        for future in running:
            try:
                row = future.result()
            except KilledWorker:
                row = failure("every worker that took this run died, perhaps for want of memory")
            except Exception as error:
                if future.cancelled() or client.status != "running":
                    lost = "the scheduler was lost: the same command resumes from the runs that ended"
                    raise IsurusError(lost) from None
                row = failure(f"{type(error).__name__}: {error}")
            yield keys.pop(future.key), row
            future.release()
            submit(1)


def _connected(scheduler: str) -> Client:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a fault reaches the user as a failed run
    try:
        return Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
