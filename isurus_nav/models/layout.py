"""Where each block lies in one dive's state, and all else that follows from the table of blocks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.kernel import Record, Records, record_type
from isurus_nav.models.blocks import BLOCKS, GAIN, LEVEL, LEVELS, TOTAL
from isurus_nav.models.declaration import Block, Setup, resolve
from isurus_nav.models.lanes import padded

# The first index of each block, or -1 if the dive does not carry it.
OFFSETS = record_type(**{block.name: np.int64 for block in BLOCKS})
# Over a step `target` gains `source` times the growth of the total `by`; or, with a memory, it decays by that clock.
LINK = record_type(target=np.int64, source=np.int64, by=np.int64, memory_s=float)
# Over a step `state` gains a variance: the level's, or else `fixed`, times the growth of the total `by`; or, with a
# memory, times the share that has been forgotten by that clock.
DRIVE = record_type(state=np.int64, level=np.int64, fixed=float, by=np.int64, memory_s=float)


class Transition(NamedTuple):
    """The links begin with a pair, into north and east, for each driver. A state is read before it is changed.

    Those by which a state decays come last.
    """

    drivers: Ints  # the states that displacement depends on
    gain_states: Ints  # for each column of the summed gains, its state or -1
    links: Records
    targets: Ints  # the states that others feed
    drives: Records


class Layout:
    def __init__(self, setup: Setup, table: tuple[Block, ...] = (), pad: bool = False) -> None:
        """Of a dive, unless `table` declares the blocks of another problem. `pad` adds states that stay nil."""
        self.setup, self.size = setup, 0
        self.blocks: list[Block] = []
        self._spans: dict[str, slice] = {}
        for block in table or BLOCKS:
            size = resolve(block.size, setup) * (len(setup.mission.beacons) if block.per_beacon else 1)
            if size and block.when(setup) and (not resolve(block.dormant, setup) or block.name in setup.suspects):
                self.blocks.append(block)
                self._spans[block.name], self.size = slice(self.size, self.size + size), self.size + size
        self.size = padded(self.size) if pad else self.size
        firsts = tuple(self._spans[block.name].start if block.name in self else -1 for block in BLOCKS)
        self.offsets: Records = np.array([firsts], OFFSETS)
        self.at: Record = self.offsets[0]
        self.transition = self._transition()
        self.level_guess = np.array([max(resolve(level.guess, setup), level.floor) for level in LEVELS]) ** 2
        self.level_floor = np.array([level.floor for level in LEVELS]) ** 2

    def __contains__(self, name: str) -> bool:
        return name in self._spans

    def __getitem__(self, name: str) -> Ints:
        """The indices of a block; none if the dive does not carry it."""
        return np.arange(self.size)[self._spans.get(name, slice(0))]

    def of_beacon(self, name: str, beacon: int) -> Ints:
        return self[name].reshape(len(self.setup.mission.beacons), -1)[beacon]

    def flagged(self, flag: str) -> Ints:
        return np.concatenate([np.empty(0, int), *(self[block.name] for block in self.blocks if getattr(block, flag))])

    def gather(self, field: str) -> Floats:
        """One of the blocks' figures, for each state."""
        values = np.zeros(self.size)
        for block in self.blocks:
            values[self[block.name]] = np.ravel(resolve(getattr(block, field), self.setup))
        return values

    def shared_with(self, other: "Layout") -> tuple[Ints, Ints]:
        """The indices here and in `other` of the states that both have."""
        pairs = [pair for name in self._spans for pair in zip(self[name], other[name], strict=False)]
        here, there = np.array(pairs).T
        return here, there

    @property
    def core_size(self) -> int:
        """How many leading states hold all those whose noise the live filter learns."""
        drives = self.transition.drives
        learnt = [state for state, level in zip(drives["state"], drives["level"], strict=True) if _is_live(level)]
        return int(max(learnt)) + 1

    def stationary_variance(self, levels: Floats) -> Floats:
        """The slow errors have been going on since long before the dive, so each begins with its whole variance."""
        drives, variance = self.transition.drives, np.zeros(self.size)
        slow = drives[(drives["memory_s"] > 0) & (drives["level"] >= 0)]
        variance[slow["state"]] = levels[slow["level"]]
        return variance

    def _transition(self) -> Transition:
        drivers = np.sort(np.concatenate([self.flagged("gain"), self.flagged("moves_vehicle")]))
        gain_states = np.full(GAIN.size, -1)
        for block in self.blocks:
            if block.gain:
                gain_states[getattr(GAIN, block.name) + np.arange(block.size)] = self[block.name]
        moves = [(axis, driver, -1, 0.0) for driver in drivers for axis in self["position"]]
        links = np.array([*moves, *self._feeds(), *self._decays()], LINK)
        fed = np.unique(links["target"][links["target"] != links["source"]])
        return Transition(drivers, gain_states, links, fed, np.array([*self._drives()], DRIVE))

    def _feeds(self) -> Iterator[tuple[Any, ...]]:
        for block in self.blocks:
            for feed in (feed for feed in block.feeds if feed.target in self):
                for target, source in zip(self[feed.target], self[block.name], strict=True):
                    yield target, source, getattr(TOTAL, feed.by), 0.0

    def _decays(self) -> Iterator[tuple[Any, ...]]:
        for block in self.blocks:
            for state in self[block.name] if block.decay else ():
                assert block.decay
                yield state, state, getattr(TOTAL, block.decay.clock), resolve(block.decay.memory_s, self.setup)

    def _drives(self) -> Iterator[tuple[Any, ...]]:
        sigma = self.gather("sigma")
        for state in self["position"]:
            yield state, -1, 1.0, TOTAL.blind_m2, 0.0
        for block in self.blocks:
            for state in self[block.name]:
                for level in (getattr(LEVEL, name) for name in block.noise):
                    yield state, level, 0.0, getattr(TOTAL, LEVELS[level].exposure), 0.0
                if block.decay and not block.noise:  # without a level, it keeps the variance of its prior
                    level = getattr(LEVEL, block.decay.level) if block.decay.level else -1
                    by, memory_s = getattr(TOTAL, block.decay.clock), resolve(block.decay.memory_s, self.setup)
                    yield state, level, sigma[state] ** 2, by, memory_s


def _is_live(level: int) -> bool:
    return level >= 0 and LEVELS[level].live
