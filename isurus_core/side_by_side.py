"""Work that spends its time in NumPy or on files, and so gains from a second thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """What each returns. An error, or Ctrl-C, waits for the second to end, so that one must be brief."""
    with ThreadPoolExecutor(1) as thread:
        begun = thread.submit(copy_context().run, second)  # the context holds `np.errstate`
        return first(), begun.result()
