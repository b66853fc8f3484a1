"""The terms in which `blocks/` declares the state."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from isurus_core.mission import Mission

DEG = math.radians(1.0)
HOUR_S = 3600.0


@dataclass(frozen=True)
class Setup:
    """What one dive has, which decides the blocks that it carries."""

    mission: Mission
    used: frozenset[str] = frozenset()  # the totals that have grown, and the kinds of measurement that were heard
    layers: int = 0  # of the sound speed's profile, down to the deepest transducer or beacon
    suspects: frozenset[str] = frozenset()  # the dormant blocks to carry
    chart_memory_s: float = 15.0  # for how long the vehicle meets much the same error of the chart
    chart_shift_m: float = 0.3  # the sigma by which the whole chart may lie off
    spots: int = 0  # pairs of times at which the vehicle was at one spot


Given = Any  # a number or an array, or a function of the `Setup` that gives one


def resolve(given: Given, setup: Setup) -> Any:
    return given(setup) if callable(given) else given


def uses(name: str) -> Callable[[Setup], bool]:
    return lambda setup: name in setup.used


class Level(NamedTuple):
    """A noise level is a variance for each unit of its exposure. `guess` and `floor` are its square roots."""

    name: str
    label: str  # as reported, with the unit of the square root
    guess: Given
    floor: float
    exposure: str = ""  # the total that it is multiplied by; else it is a measurement's, or a decaying block's own
    live: bool = True  # slow errors show only over a whole dive, so the live filter keeps its guess at them
    log_variance: float = 6.0  # of the smoother's log-normal prior on it: 6 allows a sigma 3.4 times the guess


class Decay(NamedTuple):
    """A first-order Gauss-Markov process. With a `level`, that is the variance which it keeps."""

    memory_s: Given
    level: str = ""
    clock: str = "time_s"


class Feed(NamedTuple):
    """Over a step, the block `target` gains this block times the growth of the total `by`."""

    target: str
    by: str


class Report(NamedTuple):
    """The calibration that users see is `zero + factor * state`, under a name for each element."""

    names: Given
    unit: str
    factor: Given = 1.0
    zero: Given = 0.0


@dataclass(frozen=True)
class Block:
    """States that belong together. With no `noise`, `decay` or feed into it, a block is constant."""

    name: str
    sigma: Given = 0.0  # of the prior
    size: Given = 1  # for each beacon, if `per_beacon`
    mean: Given = 0.0
    when: Callable[[Setup], bool] = lambda setup: True
    per_beacon: bool = False
    horizontal: bool = False  # north and east, so turning the whole dive turns it
    place: bool = False  # a position from the centre, in acoustic lengths
    acoustic: bool = False  # true once divided by 1 + scale
    gain: bool = False  # displacement is linear in it, and the motion models sum its coefficient
    moves_vehicle: bool = False  # it is no gain, but `transition.displacement` depends on it
    noise: tuple[str, ...] = ()  # the levels that drive it as a random walk
    decay: Decay | None = None
    feeds: tuple[Feed, ...] = ()
    dormant: Given = False  # it stands for a fault, and is carried only where that is suspected
    doubted_sigma: Given = 0.0  # the prior for a mission that is far worse than it says
    report: Report | None = None
