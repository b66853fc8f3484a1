"""What every instrument is made of: a mount, a sample clock, a noise source and a link."""

import heapq
import itertools
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from isurus_core.mission.schema import Mount
from isurus_core.payload import PayloadSample
from isurus_core.samples import NavInput
from isurus_core.vehicle import BatterySample, HandledSample, LeakSample, TruthSample
from isurus_sim.craft import Fleet, turned
from isurus_sim.noise import Noise
from isurus_sim.ocean import Point
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import Fault
from isurus_sim.schema.sensors import LinkKeys
from isurus_sim.world import draw_world

Sample = NavInput | PayloadSample | BatterySample | LeakSample | HandledSample
IN_AIR_M = -0.4  # a depth: any higher, and no wave wets an instrument
_EARLY_S = 1e-7  # rounding must not put off by a whole tick what is due at this one


class Run:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario, self.seed, self.world = scenario, seed, draw_world(scenario, seed)
        self.fleet = Fleet(scenario, self.world, seed)


def single(value: float) -> float:
    """As the 32-bit field of a standard message will carry it."""
    return float(np.float32(value))


def any_acts(faults: Sequence[Fault], time_s: float) -> bool:
    return any(fault.acts(time_s) for fault in faults) if faults else False


def to_world(truth: TruthSample, body: Point) -> Point:
    return turned(truth.heading_rad, truth.pitch_rad, truth.roll_rad, body)


class SampleClock:
    """Says at which ticks a sample is due. It keeps the mean rate, whatever the step."""

    def __init__(self, name: str, rate_hz: float, step_s: float) -> None:
        if rate_hz * step_s > 1 + 1e-6:
            message = "the %s should sample at %g Hz, but a step of %g s allows only %g Hz"
            logging.getLogger(__name__).warning(message, name, rate_hz, step_s, 1 / step_s)
        self.period_s = max(1 / rate_hz, step_s)
        self._count = 0

    def due(self, time_s: float) -> bool:
        periods = (time_s + _EARLY_S) / self.period_s
        if periods < self._count:
            return False
        self._count = int(periods) + 1
        return True


class Dropout:
    """A two-state Markov chain that loses a given share of the samples, in bursts of a given mean length."""

    def __init__(self, share: float, burst_samples: float, noise: Noise) -> None:
        self._noise, self._lost = noise, False
        regain = min(1 / burst_samples, 1 - share) if burst_samples > 0 else 1 - share
        self._stay, self._lose = 1 - regain, regain * share / (1 - share) if share < 1 else 1.0

    def lost(self) -> bool:
        if self._lose:
            self._lost = self._noise.chance(self._stay if self._lost else self._lose)
        return self._lost


class SlowError:
    """A first-order Gauss-Markov process."""

    def __init__(self, sigma: float, lasts_s: float, step_s: float, noise: Noise) -> None:
        self._noise, self._memory = noise, math.exp(-step_s / lasts_s)
        self._fresh = sigma * math.sqrt(1 - self._memory**2)
        self.value = noise.normal(sigma)

    def step(self) -> float:
        self.value = self._memory * self.value + self._noise.normal(self._fresh)
        return self.value


class Lag:
    """A first-order lag, stepped exactly for an input that changes steadily between ticks."""

    def __init__(self, lag_s: float, step_s: float) -> None:
        self._memory = math.exp(-step_s / lag_s) if lag_s > 0 else 0.0
        self._trail = lag_s / step_s * (1 - self._memory)
        self._input: float | None = None
        self._behind = 0.0

    def follow(self, value: float) -> float:
        if self._input is not None:
            self._behind = self._memory * self._behind + self._trail * (value - self._input)
        self._input = value
        return value - self._behind


class Sensor(ABC):
    def __init__(self, run: Run, name: str, keys: LinkKeys, rate_hz: float, mount: Mount | None = None) -> None:
        self.step_s = run.scenario.simulation.step
        self.clock = SampleClock(name, rate_hz, self.step_s)
        self.noise = Noise(run.seed, name)
        self.lever_body_m = mount.lever_body_m if mount else (0.0, 0.0, 0.0)
        self._offset = any(self.lever_body_m)
        bursts = keys.dropout_length / self.clock.period_s
        self._dropout = Dropout(keys.dropout, bursts, Noise(run.seed, f"{name}/dropout")) if keys.dropout else None
        self._delay_s = keys.delay
        self._waiting: list[tuple[float, int, Sample]] = []
        self._order = itertools.count()

    def position_ned_m(self, truth: TruthSample) -> Point:
        if not self._offset:
            return truth.north_m, truth.east_m, truth.depth_m
        north_m, east_m, down_m = to_world(truth, self.lever_body_m)
        return truth.north_m + north_m, truth.east_m + east_m, truth.depth_m + down_m

    def follow(self, truth: TruthSample) -> None:  # noqa: B027
        """Steps the instrument's own states. It is called at every tick."""

    @abstractmethod
    def measure(self, truth: TruthSample) -> Sequence[Sample]:
        """Called when a sample is due, also one that will be lost, so that drop-outs change no other reading."""

    def lose(self) -> None:  # noqa: B027
        """The last measurement is lost."""

    def sense(self, truth: TruthSample, arrived: list[Sample]) -> None:
        self.follow(truth)
        if self.clock.due(truth.time_s):
            samples = self.measure(truth)
            if self._dropout and self._dropout.lost():
                self.lose()
            elif self._delay_s:
                for sample in samples:
                    self.send(sample, truth.time_s)
            else:
                arrived += samples
        while self._waiting and self._waiting[0][0] <= truth.time_s + _EARLY_S:
            arrived.append(heapq.heappop(self._waiting)[2])

    def send(self, sample: Sample, ready_s: float) -> None:
        heapq.heappush(self._waiting, (ready_s + self._delay_s, next(self._order), sample))
