"""The survey loop: the classes that the ROS nodes step, in one process."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from isurus_core.samples import NavEstimate, RangeVerdict
from isurus_core.streams import BY_TOPIC
from isurus_core.vehicle import Command, TruthSample
from isurus_nav.control import Autopilot, PilotInput
from isurus_nav.supervisor import Supervisor
from isurus_sim.dynamics import Dynamics
from isurus_sim.faults import with_faults
from isurus_sim.schema import Scenario
from isurus_sim.sensors import Sample, Sensors
from isurus_sim.users_chart import chart_of

_FOR_AUTOPILOT = frozenset(get_args(PilotInput))


class Tick(NamedTuple):
    truth: TruthSample
    samples: list[Sample]
    estimate: NavEstimate
    verdicts: list[RangeVerdict]
    actuators: Command


class Survey:
    """One run, flown by iterating over its ticks. Only the dynamics and the sensors are given the scenario."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        scenario = with_faults(scenario, seed)
        self.mission = scenario.mission
        self.chart = chart_of(scenario, seed)
        self.dynamics = Dynamics(scenario, seed)
        self.sensors = Sensors(scenario, seed)
        self.supervisor = Supervisor(self.mission, chart=self.chart)
        self._nav_topics = {BY_TOPIC[topic].sample: topic for topic in self.supervisor.topics}
        self.autopilot = Autopilot.of_simulation(self.mission)

    def __iter__(self) -> Iterator[Tick]:
        while True:
            tick = self.tick()
            yield tick
            if self.dynamics.finished(tick.actuators):
                return
            self.dynamics.step(tick.actuators)

    def tick(self) -> Tick:
        """Senses, estimates and steers at the present instant."""
        truth = self.dynamics.truth
        supervisor = self.supervisor
        autopilot = self.autopilot
        time_s = truth.time_s
        samples = self.sensors.sense(truth)
        for sample in samples:
            if topic := self._nav_topics.get(type(sample)):
                supervisor.add_simulated(topic, sample, time_s)  # type: ignore[arg-type]
            if type(sample) in _FOR_AUTOPILOT:
                autopilot.add(time_s, sample)  # type: ignore[arg-type]
        estimate = supervisor.without_stale(supervisor.estimate(time_s), time_s)
        command = autopilot.command(time_s, estimate)
        self.sensors.hear(command)
        return Tick(truth, samples, estimate, supervisor.take_verdicts(), command)
