"""Another process writes the recording, which is a quarter of the work, while this one flies on."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from multiprocessing.queues import Queue
from pathlib import Path
from queue import Full
from typing import Any

from isurus_core.errors import NoResultError
from isurus_core.messages.commands import COMMANDS
from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate
from isurus_core.vehicle import Command, TruthSample
from isurus_core.worker import FRESH, worker
from isurus_sim.schema import Scenario
from isurus_sim.survey import Tick

_MOST_BATCHES_AHEAD = 200
_inbox: Queue  # in the other process, which can only be given a queue as it starts


def write_alongside(
    scenario: Scenario, seed: int, mission: Mission, folder: Path, batches: Iterable[Sequence[Tick]]
) -> None:
    """As `write_ticks`."""
    queue = FRESH.Queue(_MOST_BATCHES_AHEAD)
    queue.cancel_join_thread()  # after a failure nobody reads the rest
    with worker(partial(_receive_from, queue)) as writer:
        written = writer.submit(_write, scenario, seed, mission, folder)
        for batch in chain(map(_plain, batches), [None]):
            while not written.done():
                with suppress(Full):
                    queue.put(batch, timeout=0.1)
                    break
            if written.done():
                break
        try:
            written.result()
        except BrokenExecutor:
            raise NoResultError("the process that writes the recording ended early") from None


def _plain(ticks: Sequence[Tick]) -> list[tuple[Any, ...]]:
    """Plain tuples are pickled three times as fast as named ones."""
    return [(tuple(truth), sensed, tuple(nav), verdicts, tuple(fins)) for truth, sensed, nav, verdicts, fins in ticks]


def _receive_from(queue: Queue) -> None:
    global _inbox
    _inbox = queue


def _received(command: type[Command]) -> Iterator[list[Tick]]:
    for batch in iter(_inbox.get, None):
        yield [
            Tick(TruthSample(*truth), sensed, NavEstimate(*nav), verdicts, command(*fins))
            for truth, sensed, nav, verdicts, fins in batch
        ]


def _write(scenario: Scenario, seed: int, mission: Mission, folder: Path) -> None:
    from isurus_sim.recorder import write_ticks

    write_ticks(scenario, seed, mission, folder, _received(COMMANDS[mission.platform].sample))
