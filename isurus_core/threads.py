"""Keeps BLAS to one thread, unless the user's environment says how many it may have.

Our matrices are too small to gain from more. Idle threads spin, and on a busy machine a dive takes five times as long.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from threading import Lock
from typing import Any

LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"

_lock = Lock()
_limited = ExitStack()
_callers = 0


def keep_to_one_thread() -> None:
    """For a process of our own, and those that it starts. Before NumPy is imported, this costs nothing."""
    if _is_stated():
        return
    os.environ.update(dict.fromkeys(LIMITS, "1"))
    if "numpy" in sys.modules:
        _limit_loaded()


@contextmanager
def one_thread() -> Iterator[None]:
    """For the user's process, which gets its threads back when the last of these blocks ends."""
    global _callers
    with _lock:
        if not (_callers or _is_stated()):
            import_module("scipy.special")  # SciPy brings a BLAS of its own, and only one that is loaded can be limited
            _limited.enter_context(_limit_loaded())
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limited.close()


def _is_stated() -> bool:
    return any(map(os.environ.get, LIMITS))


def _limit_loaded() -> Any:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
