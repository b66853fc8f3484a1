"""Runs jobs on this machine. Each worker has an executor of its own, so that its death costs only its own run."""

from collections import deque
from collections.abc import Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack

from isurus_core.worker import worker
from isurus_tools.campaign.job import Job, attempt, failure
from isurus_tools.campaign.journal import Row, code_digest


def run_on_cores(jobs: Mapping[str, Job], workers: int) -> Generator[tuple[str, Row], None, None]:
    """Each job's key and row, as it ends."""
    waiting = deque(jobs)
    idle: list[Executor] = []
    running: dict[Future[Row], tuple[str, Executor]] = {}
    with ExitStack() as stack:
        while waiting or running:
            while waiting and len(running) < workers:
                key = waiting.popleft()
                executor = idle.pop() if idle else stack.enter_context(worker())
                running[executor.submit(attempt, jobs[key], code_digest())] = key, executor
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key, executor = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield key, failure("the worker that took this run died, perhaps for want of memory")
                else:
                    idle.append(executor)
                    yield key, future.result()
