"""Shows on a terminal that long work goes on."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Advance = Callable[[float], None]  # takes the share that is done
QUIET_S = 1.0


def _watched() -> bool:
    """A campaign's workers share its terminal, and would draw over its bar."""
    return sys.stderr.isatty() and multiprocessing.parent_process() is None


@contextmanager
def busy(label: str) -> Iterator[None]:
    """For work that cannot say how far it is."""
    if not _watched():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), label, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as spinner:
        spinner.add_task("", total=None)
        yield


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    """A bar, once the work turns out to be long."""
    show_from = time.monotonic() + QUIET_S if _watched() else float("inf")
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= show_from:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(escape(label), total=1.0)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield advance
