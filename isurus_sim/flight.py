"""A scenario flown straight into arrays, for studies that need no bag."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from isurus_core import log, samples
from isurus_core.arrays import Floats
from isurus_core.messages.commands import COMMANDS
from isurus_core.mission import Mission
from isurus_core.streams import BY_SAMPLE, arrays_of
from isurus_core.vehicle import TruthSample
from isurus_sim.dynamics import Outcome
from isurus_sim.schema import Scenario
from isurus_sim.survey import Survey
from isurus_sim.world import World


@dataclass(frozen=True)
class Flight:
    """The three tables have a row for each tick, and their samples' fields as columns: `truth.north_m`."""

    mission: Mission
    log: log.Log
    truth: np.recarray
    estimates: np.recarray  # those that were steered on
    actuators: np.recarray
    world: World
    outcome: Outcome
    heading_walk_rad: float = 0.0  # how far a gyro had wandered by the end


def fly(scenario: Scenario, seed: int) -> Flight:
    survey = Survey(scenario, seed)
    rows: dict[type, list[Any]] = defaultdict(list)
    for tick in survey:
        for sample in (tick.truth, *tick.samples, tick.estimate, tick.actuators):
            rows[type(sample)].append(sample)
    truth, estimates, actuators = (
        np.rec.fromarrays(_columns(rows[kind], kind), [(name, float) for name in kind._fields])
        for kind in (TruthSample, samples.NavEstimate, COMMANDS[scenario.platform].sample)
    )
    sensed = arrays_of(sample for kind in BY_SAMPLE for sample in rows[kind])
    recorded = replace(log.Log.of(scenario.simulation.start_time_s, sensed), chart=survey.chart)
    world = survey.dynamics.world
    outcome = survey.dynamics.outcome
    walk_rad = survey.sensors.compass.walk_rad
    assert outcome
    return Flight(survey.mission, recorded, truth, estimates, actuators, world, outcome, walk_rad)


def _columns(rows: Sequence[tuple[float, ...]], kind: Any) -> list[Floats]:
    return list(np.array(rows, float).reshape(len(rows), len(kind._fields)).T.copy())
