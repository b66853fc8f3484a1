"""On first use, another process compiles the smoother's fit while this one compiles the live filter.

Numba compiles on one core. Whatever the other process has not yet put in the cache, this one compiles itself.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from isurus_core.jit import numba
from isurus_core.log import Attitude, Log, Propeller
from isurus_core.mission import Mission
from isurus_core.mission.schema import Start
from isurus_core.worker import worker
from isurus_nav.live.filter import BankFilter
from isurus_smoother.estimate import estimate
from isurus_smoother.full.fill import fill
from isurus_smoother.full.first_pass import FirstPass
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.prepared import prepare


class _OnFirstCompile(numba.core.event.Listener):  # type: ignore[misc,name-defined]
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._begun = False

    def on_start(self, event: Any) -> None:
        if not self._begun:
            self._begun = True
            self._stack.enter_context(worker()).submit(compile_fit)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def fit_compiled_alongside() -> Iterator[None]:
    with ExitStack() as stack, numba.core.event.install_listener("numba:compile", _OnFirstCompile(stack)):
        yield


def _at_rest() -> tuple[Log, Mission]:
    time_s, still = np.arange(20.0), np.zeros(20)
    log = Log(0.0, Attitude(time_s, still, still, still), Propeller(time_s, still))
    return log, Mission(start=Start(north=0, east=0))


def compile_estimate() -> None:
    """The same loops serve every dive."""
    estimate(*_at_rest())


def compile_fit() -> None:
    """Fits a few seconds of dead reckoning, from a first guess that takes no live filter."""
    dive = prepare(*_at_rest())[-1]
    live, count = BankFilter(dive.setup, started=True), len(dive.epochs)
    states, levels = np.tile(live.hypotheses().mean[0], (count, 1)), live.belief.learner.levels
    fit = Fit(dive, FirstPass(live.layout, states, np.zeros(count, int), levels, live.families[0], [], []), True)
    fit.converge()
    fill(fit, np.zeros((count, 2, 2)))
