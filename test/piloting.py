"""Small scenarios, and flights in which the autopilot is told the truth, so that only the control is on trial."""

import math

import numpy as np

from isurus_core.mission.validation import validate
from isurus_core.samples import NavEstimate
from isurus_core.vehicle import BatterySample
from isurus_nav.control import Autopilot, PilotInput
from isurus_nav.control.state import Mode, State
from isurus_nav.control.status import healths
from isurus_sim.dynamics import Dynamics
from isurus_sim.scenario import Scenario
from isurus_sim.sensors import Sensors


def scenario(simulation=None, **mission):
    keys = {"start": {"north": 0, "east": 0, "sigma": 0}, "plan": [{"north": 100, "east": 0}]} | mission
    return validate(Scenario, keys | {"simulation": simulation or {}}, "test")


def told(truth, attitude=None, sigma_m=0.1):
    """An estimate with the true position and current, and the compass's attitude if there is one."""
    angles = attitude[1:] if attitude else (truth.heading_rad, truth.pitch_rad, truth.roll_rad)
    current = truth.current_north_mps, truth.current_east_mps
    variance = sigma_m**2
    return NavEstimate(*truth[:4], *angles, variance, 0.0, variance, 0.0, 0.0, truth.rpm / 1000, *current, 0.0, 0.0)


def table(rows):
    return np.rec.fromrecords(rows, names=rows[0]._fields)


def fly_on_truth(scenario, seed=0, spoil=lambda estimate: estimate):
    """The truth and the commands as tables, and the outcome. The attitude has the compass's lag and noise."""
    dynamics, sensors = Dynamics(scenario, seed), Sensors(scenario, seed)
    autopilot = Autopilot.of_simulation(scenario.mission)
    truths, commands = [], []
    while True:
        truths.append(dynamics.truth)
        samples = sensors.sense(dynamics.truth)
        for sample in samples:
            if isinstance(sample, PilotInput):
                autopilot.add(dynamics.truth.time_s, sample)
        commands.append(autopilot.command(dynamics.truth.time_s, spoil(told(dynamics.truth, samples[0]))))
        if dynamics.finished(commands[-1]):
            return table(truths), table(commands), dynamics.outcome
        dynamics.step(commands[-1])


class Dive:
    """With a `state`, the autopilot is that of a real vehicle."""

    def __init__(self, simulation=None, state=None, gauge=lambda sample: sample, **mission):
        self.keys = scenario(simulation, **mission)
        self.dynamics, self.sensors = Dynamics(self.keys, 0), Sensors(self.keys, 0)
        self.pilot, self.gauge = Autopilot(self.keys.mission, state or State(Mode.ARMED), simulated=not state), gauge
        self.commands = []

    def fly(self, duration_s=math.inf, spoil=lambda command: command):
        """The truth of these seconds, or of the rest of the run."""
        truths, until_s = [], self.dynamics.truth.time_s + duration_s
        while (truth := self.dynamics.truth).time_s < until_s:
            truths.append(truth)
            for sample in self.sensors.sense(truth):
                if isinstance(sample, PilotInput):
                    self.pilot.add(truth.time_s, self.gauge(sample) if isinstance(sample, BatterySample) else sample)
            self.commands.append(self.pilot.command(truth.time_s, told(truth)))
            if self.dynamics.finished(self.commands[-1]):
                break
            self.dynamics.step(spoil(self.commands[-1]))
        return table(truths)

    def health(self, name):
        return next(row for row in healths(self.pilot, self.keys.mission, self.commands[-1]) if row.name == name)


def nearest_m(truth, north_m, east_m):
    return np.hypot(truth.north_m - north_m, truth.east_m - east_m).min()
