"""A progress bar, for work that turns out to be long, on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Advance = Callable[[float], None]  # takes the share that is done
QUIET_S = 1.0


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    show_from = time.monotonic() + QUIET_S if sys.stderr.isatty() else float("inf")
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
