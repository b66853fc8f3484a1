"""Small scenarios, and flights in which the autopilot is told the truth, so that only the control is on trial."""

import numpy as np

from isurus_core.mission.validation import validate
from isurus_core.samples import NavEstimate
from isurus_nav.control import Autopilot, PilotInput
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
    dynamics, sensors, autopilot = Dynamics(scenario, seed), Sensors(scenario, seed), Autopilot(scenario.mission)
    truths, commands = [], []
    while True:
        truths.append(dynamics.truth)
        samples = sensors.sense(dynamics.truth)
        for sample in samples:
            if isinstance(sample, PilotInput):
                autopilot.add(sample)
        commands.append(autopilot.command(dynamics.truth.time_s, spoil(told(dynamics.truth, samples[0]))))
        if dynamics.finished(commands[-1]):
            return table(truths), table(commands), dynamics.outcome
        dynamics.step(commands[-1])
