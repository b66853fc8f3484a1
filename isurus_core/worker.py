"""Another process to give work to, which never outlives the block that asked for it."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from threading import Thread

from isurus_core.threads import keep_to_one_thread

FRESH = get_context("spawn")  # a fork would inherit the locks of this process's threads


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
    keep_to_one_thread()
    Thread(target=_end_with, args=[lifeline], daemon=True).start()
    if prepare:
        prepare()


def _end_with(lifeline: Connection) -> None:
    """The other end is closed with the block, or by the system if the command is killed."""
    lifeline.poll(None)
    os._exit(0)
