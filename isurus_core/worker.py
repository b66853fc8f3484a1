"""Another process to give work to, which never outlives the block that asked for it."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from threading import Thread

FRESH = get_context("spawn")  # a fork would inherit the locks of this process's threads
_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


def core_count() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker(prepare: Callable[[], None] | None = None) -> Iterator[Executor]:
    """It first calls `prepare`. What it has not finished by the end of the block is abandoned."""
    lifeline, held = FRESH.Pipe(duplex=False)
    with ProcessPoolExecutor(1, FRESH, _begin, (lifeline, prepare)) as executor, lifeline, held:
        yield executor


def _begin(lifeline: Connection, prepare: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    Thread(target=_end_with, args=[lifeline], daemon=True).start()
    if prepare:
        prepare()


def _end_with(lifeline: Connection) -> None:
    """The other end is closed with the block, or by the system if the command is killed."""
    lifeline.poll(None)
    os._exit(0)
