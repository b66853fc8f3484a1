"""The true vehicle, which keeps the simulation's time."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TextIO, cast

from rclpy.node import NodeNameNonExistentError

from isurus_core.errors import InputError, NoResultError
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS, efforts_of
from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.mission import dump_mission
from isurus_core.ros.lockstep import MEMBERS, Member, timeout_of
from isurus_core.vehicle import Command, Phase, TruthSample
from isurus_sim.dynamics import Dynamics
from isurus_sim.nodes.base import SimulatorNode
from isurus_sim.nodes.clock import SimulationClock
from isurus_sim.preflight import legs
from isurus_sim.recorder import TRUTH_HEADER, truth_row
from isurus_sim.recording import true_values
from isurus_sim.schema import CHART_FILE
from isurus_sim.users_chart import write_chart

_PROGRESS_PERIOD_S = 5.0


class DynamicsNode(SimulatorNode):
    def __init__(self) -> None:
        super().__init__("dynamics")
        self.declare_lockstep()
        self._speed = self.parameter("speed", 1.0, "Times real time. In lock-step, 0 is as fast as it will go.")
        self._awaited = self.names(
            "wait_for", "Without lock-step: the nodes, between commas, that must be listening before time starts."
        )
        self._owns_clock = self.parameter(
            "publish_clock",
            True,
            "Publish /clock from the scenario's start time. If false, stamps are the wall clock's.",
        )
        self._sharers = self.names("share_clock", "In lock-step: the namespaces of the surveys that share one clock.")
        if not self.lockstep and (self._speed == 0 or (self._speed != 1 and not self._owns_clock)):
            raise InputError(
                "dynamics: without lock-step the speed must be above 0, and on the wall clock it must be 1"
            )
        self._truth_file: TextIO | None = None
        self._out = self.declare_out("truth.csv", "truth.yaml", *[CHART_FILE] * self.scenario.is_charted)
        self._clock_keeper: SimulationClock | None = None
        self._slipped_s = 0.0
        self._kind = COMMANDS[self.mission.platform]
        self._commands: deque[bytes] = deque(maxlen=1)

    def work(self) -> None:
        if self._owns_clock:
            patience_s = timeout_of(self) if self.lockstep else 0.0
            self._clock_keeper = SimulationClock(self, self._sharers if self.lockstep else [], patience_s)
        self._dynamics = Dynamics(self.scenario, self.seed)
        self.realm.enter()
        self.await_discovery()
        self._refuse_another_simulation(0)
        if self._clock_keeper:
            self._clock_keeper.take()
        if self._out:  # before the mission, on which the navigation node reads it
            write_chart(self.scenario, self.seed, self._out)
        self.advertise(topics.MISSION, *topics.TRUTHS)
        self.send(topics.MISSION, self.encoder.text(dump_mission(self.mission)))
        # Somebody else's autopilot knows only the usual topic.
        for topic in {self.realm.commands} if self.lockstep else {self.realm.commands, self._kind.topic}:
            self.listen(topic, lambda data: self._commands.append(data))
        if self.lockstep:
            self._work_in_lockstep()
        else:
            self._work_in_real_time()

    def close(self) -> None:
        if self._clock_keeper:
            self._clock_keeper.end()
        if self._truth_file:
            self._truth_file.close()

    def _work_in_lockstep(self) -> None:
        member = Member(self, "dynamics")

        def wait(condition: Callable[[], object]) -> None:
            deadline = time.monotonic() + member.patience_s
            while not condition():
                self.spin_once()
                if time.monotonic() > deadline and not condition():
                    raise NoResultError(
                        f"the run is given up at {self._dynamics.truth.time_s:.1f} s, after "
                        f"{member.patience_s:g} s without an answer from: {member.silent()}"
                    )

        wait(lambda: len(member.reports) == len(MEMBERS) - 1)
        self._begin()
        while True:
            truth = self._publish_truth()
            wait(self._commands.__len__)
            command = self._take_command()
            member.finish_tick(self.encoder.stamp_ns(truth.time_s))
            if self._dynamics.finished(command):
                break
            self._dynamics.step(command)
            wait(member.logger_keeps_up)
        self._end()
        member.last = True
        member.report()
        wait(lambda: False)  # the logger's last report ends this

    def _work_in_real_time(self) -> None:
        if clock := self._clock_keeper:
            self.every(0.1, lambda: clock.tick(self._dynamics.truth.time_s))
        for name in self._awaited:
            self.spin_until(partial(self._is_listening, name), f"the node {name}")
        self.pause(1.0)  # for their subscriptions to be matched
        if not self._owns_clock:
            self.set_epoch(time.time_ns())
        self._begin()
        command = self._kind.stop(0.0, Phase.WAITING)
        while True:
            truth = self._publish_truth()
            # Faster than real time only while the others keep up: each tick waits for its command, if not for ever.
            deadline = time.monotonic() + 0.9 * self.scenario.simulation.step
            while not self._has_command(truth) and (left_s := deadline - time.monotonic()) > 0:
                self.spin_once(left_s)
            if self._commands:
                command = self._take_command()
            if self._dynamics.finished(command):
                break
            self._dynamics.step(command)
        self._end()

    def _has_command(self, truth: TruthSample) -> bool:
        return bool(self._commands) and stamp_ns_of(self._commands[0]) >= self.encoder.stamp_ns(truth.time_s)

    def _is_listening(self, name: str) -> bool:
        """A node subscribes to the truth, or begins its diagnostics, only once it is ready."""
        try:
            subscribed = self.get_subscriber_names_and_types_by_node(name, self.get_namespace())
            published = self.get_publisher_names_and_types_by_node(name, self.get_namespace())
        except NodeNameNonExistentError:
            return False
        takes_truth = any(topics.TRUTH.type in types for _, types in subscribed)
        return takes_truth or any(topics.DIAGNOSTICS.type in types for _, types in published)

    def _refuse_another_simulation(self, own_publishers: int) -> None:
        name = self.resolve_topic_name(topics.TRUTH.name)
        if self.count_publishers(name) > own_publishers:
            raise InputError(f"another simulation publishes {name}: give this one another namespace or ROS_DOMAIN_ID")

    def _begin(self) -> None:
        self._refuse_another_simulation(1)  # one that was started at the same moment
        if self._clock_keeper:
            self._clock_keeper.begin()
        if self._out:
            self._out.mkdir(parents=True, exist_ok=True)
            self._truth_file = (self._out / "truth.csv").open("x", encoding="utf-8")
            self._truth_file.write(TRUTH_HEADER)
        planned_s = sum(leg.duration_s for leg in legs(self.scenario, self._dynamics.world))
        self._planned_s = min(planned_s or math.inf, self.scenario.simulation.duration or math.inf)
        into = f", into {self._out}" if self._out else ""
        self.get_logger().info(
            f"flying {self.title} with seed {self.seed}{into}: about {_span(self._planned_s)} of dive"
        )
        self._began = time.monotonic()
        self.every(_PROGRESS_PERIOD_S if self.lockstep else 6 * _PROGRESS_PERIOD_S, self._tell_progress)

    def _tell_progress(self) -> None:
        flown_s = self._dynamics.truth.time_s
        pace = flown_s / (time.monotonic() - self._began)
        words = f"{_span(flown_s)} flown, at {pace:.1f} times real time"
        if 0 < flown_s < self._planned_s:
            words = f"{flown_s / self._planned_s:.0%}: {words}; about {_span((self._planned_s - flown_s) / pace)} to go"
        if not self._dynamics.outcome:
            self.get_logger().info(words)

    def _end(self) -> None:
        flown_s, outcome = self._dynamics.truth.time_s, self._dynamics.outcome
        pace = flown_s / (time.monotonic() - self._began)
        ending = f"the vehicle {outcome} after {flown_s:.1f} s, at {pace:.1f} times real time"
        if outcome and outcome.is_mishap:
            self.get_logger().warning(ending)
        else:
            self.get_logger().info(ending)
        if self._out:
            (self._out / "truth.yaml").write_text(true_values(self._dynamics, self.seed), encoding="utf-8")
        self.close()

    def _keep_pace(self, time_s: float) -> None:
        if self._speed:
            early_s = self._began + self._slipped_s + time_s / self._speed - time.monotonic()
            if self._owns_clock and early_s < 0:  # time lost is not made up in a burst
                self._slipped_s -= early_s
            self.pause(early_s)

    def _publish_truth(self) -> TruthSample:
        truth = self._dynamics.truth
        self._keep_pace(truth.time_s)
        if self._clock_keeper:
            self._clock_keeper.tick(truth.time_s)
        self.send_sample(truth)
        if self._truth_file:
            self._truth_file.write(truth_row(self.encoder.epoch_ns / 1e9, *truth[:4]))
        return truth

    def _take_command(self) -> Command:
        command = cast(Command, self.decoder.decode(self._kind.topic, self._commands.popleft()))
        if not math.isfinite(sum(efforts_of(command))):
            self.get_logger().warning("a command is not finite, so the propeller is stopped", throttle_duration_sec=10)
            return self._kind.stop(command.time_s, command.phase, command.waypoint)
        return command


def _span(duration_s: float) -> str:
    return f"{duration_s:.0f} s" if duration_s < 120 else f"{duration_s / 60:.1f} min"


main = DynamicsNode.main
