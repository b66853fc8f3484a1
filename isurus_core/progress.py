"""Shows on a terminal that long work goes on."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

Advance = Callable[[float], None]  # takes the share that is done
QUIET_S = 1.0

_display: Any = None  # work within other work gets a line of the same display


def _watched() -> bool:
    """A campaign's workers share its terminal, and would draw over its bar."""
    return sys.stderr.isatty() and multiprocessing.parent_process() is None


@contextmanager
def _line(label: str, total: float | None) -> Iterator[Advance]:
    global _display
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    with ExitStack() as stack:
        outer = _display
        display = outer or stack.enter_context(
            Progress(
                *Progress.get_default_columns()[:-1],
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                refresh_per_second=4,
            )
        )
        task = display.add_task(escape(label), total=total)
        _display = display
        try:
            yield lambda share: display.update(task, completed=share)
        finally:
            _display = outer
            display.remove_task(task)


@contextmanager
def busy(label: str) -> Iterator[None]:
    """For work that cannot say how far it is."""
    with _line(label, None) if _watched() else nullcontext():
        yield


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    """A bar, once the work turns out to be long."""
    show_from = time.monotonic() + QUIET_S if _watched() else float("inf")
    show: Advance | None = None

    def advance(share: float) -> None:
        nonlocal show
        if show is None and time.monotonic() >= show_from:
            show = stack.enter_context(_line(label, 1.0))
        if show:
            show(share)

    with ExitStack() as stack:
        yield advance
