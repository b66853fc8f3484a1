"""Guidance and control, on the navigation estimate and under an operator's orders."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

from std_srvs.srv import Trigger

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.ros import markers, qos
from isurus_core.ros.lockstep import Gather, Member
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_core.samples import NavEstimate
from isurus_core.vehicle import Command, HandledSample, Phase
from isurus_nav.control import Autopilot, PilotInput
from isurus_nav.control.autopilot import Refused
from isurus_nav.control.breach import Breach
from isurus_nav.control.state import Mode, State, StateFile
from isurus_nav.control.status import healths, summary
from isurus_nav.nodes.goals import Goals
from isurus_nav.nodes.listener import Listener
from isurus_nav.nodes.predive import PreDive
from isurus_nav.nodes.rivals import Rivals

_INPUTS = (
    *(topics.DVL, topics.GNSS, topics.LBL, topics.USBL, topics.FIX),
    *(topics.CTD, topics.ALTITUDE, topics.BATTERY, topics.LEAK),
)


class AutopilotNode(IsurusNode):
    def __init__(self) -> None:
        super().__init__("autopilot")
        self.declare_lockstep()
        self._realm = Realm(self)
        self.declare_frames("map")
        self._autostart = self.parameter(
            "autostart",
            self._realm.simulated,
            "Start once without an order: a real vehicle only when a sensor shows water, and its checks pass.",
        )
        self._needed = self.names("needs", "The nodes, between commas, without which an order to start is refused.")
        self._rate_hz = self.parameter("rate", 10.0, "Commands a second, outside lock-step: from 1 to 1,000.")
        self._state_path = self.parameter(
            "checkpoint",
            "",
            "A file of orders and progress, from which a restarted node goes on. May be empty.",
        )
        if not 1 <= self._rate_hz <= 1000:
            raise InputError(f"autopilot: the rate is {self._rate_hz:g}, and must be from 1 to 1,000 commands a second")
        self._file: StateFile | None = None
        self._rivals: Rivals | None = None
        self._estimate: NavEstimate | None = None
        self._command: Command | None = None
        self._due_s = -math.inf
        self._shown: object = None
        self._outline: tuple[object, ...] = ()

    def work(self) -> None:
        self._realm.enter()
        self.obtain_mission()
        if self.lockstep:
            self.set_epoch(0)
        else:
            self.start_clock()
        self._pilot = pilot = Autopilot(self.mission, self._first_state(), self._realm.simulated)
        self._say_how_it_starts()
        self.advertise(self._realm.commands, topics.GOAL)
        self._goals = Goals(self, pilot, self._obey_now)
        for order in pilot.start, pilot.pause, pilot.resume, pilot.abort, pilot.bench_test:
            self.create_service(Trigger, f"autopilot/{order.__name__}", partial(self._on_order, order))
        self.every(1.0, self._each_second)
        if self.lockstep:
            self._work_in_lockstep()
        self._rivals = Rivals(self, self._realm.commands)
        self._predive = PreDive(self, self._needed)
        self._listener = Listener(self, _INPUTS, self._on_input)
        pilot.further_objections = self._objections
        if self._realm.simulated:
            self.listen(topics.HANDLED, lambda _: pilot.add(self.now_s(), HandledSample(self.now_s())))
        self.listen(topics.NAV_STATE, self._on_estimate, qos.NEWEST_IN)
        self._simulated_time = self.get_parameter("use_sim_time").value
        self.every(1 / self._rate_hz, self._steer_if_due if self._simulated_time else lambda: self._steer(self.now_s()))
        self.spin()

    def close(self) -> None:
        if self._command is not None and not self.lockstep:
            # Commands hold until the next, and there will be none.
            phase = Phase.DONE if self._command.phase == Phase.DONE else Phase.FLOATING
            self._send(COMMANDS[self.mission.platform].stop(self.now_s(), phase, self._command.waypoint))
            if self.stopping:  # whoever sent the signal wants the vehicle still, and the launch will restart this node
                self._pilot.pause()
                self._keep(durably=True)
            self.await_delivery(self._realm.commands)

    def _first_state(self) -> State:
        if self._state_path and not self.lockstep:
            self._file = StateFile(Path(self._state_path).expanduser(), self.mission)
            if restored := self._file.load(self.encoder.epoch_ns / 1e9):
                self.get_logger().warning(restored[1])
                return restored[0]
        return State(Mode.ARMED if self._autostart else Mode.STANDBY)

    def _say_how_it_starts(self) -> None:
        mode = self._pilot.state.mode
        if mode == Mode.STANDBY:
            self.get_logger().info(f"standing by: ros2 service call {self._name('start')} std_srvs/srv/Trigger")
        elif mode == Mode.ARMED and not self._realm.is_apart:
            self.get_logger().warning(
                "KEEP CLEAR: THE PROPELLER WILL START BY ITSELF, since autostart is set. "
                f"{self._name('abort')} prevents that."
            )

    def _name(self, order: str) -> str:
        return topics.Topic(f"autopilot/{order}", "").resolve(self.get_namespace())

    def _work_in_lockstep(self) -> None:
        states: deque[bytes] = deque()
        self.listen(topics.NAV_STATE, lambda data: states.append(data))
        gather, member = Gather(self, (*_INPUTS, topics.HANDLED)), Member(self, "autopilot")
        while True:
            time_s, samples = gather.next_tick()
            for _, sample in samples:
                self._pilot.add(time_s, cast(PilotInput, sample))
            self.spin_until(states.__len__)
            self._estimate = cast(NavEstimate, self.decoder.decode(topics.NAV_STATE, states.popleft()))
            self._steer(time_s)
            member.finish_tick(self.encoder.stamp_ns(time_s))

    @property
    def _graph_fault(self) -> str:
        return self._realm.intrusion or (self._rivals.fault if self._rivals else "")

    def _objections(self) -> Iterator[tuple[str, str]]:
        if fault := self._graph_fault:
            yield "graph", fault
        if not self._realm.simulated:
            if not self.has_discovered:
                yield "graph", "the autopilot has only just started, and cannot yet know what else runs"
            yield from self._predive.objections(self._listener.wiring())

    def _on_input(self, topic: Topic, sample: Any, now_s: float, fault: str) -> None:
        self._predive.heard(topic, now_s)
        if sample is not None:
            self._pilot.add(now_s, sample)

    def _on_estimate(self, data: bytes) -> None:
        self._estimate = cast(NavEstimate, self.decoder.decode(topics.NAV_STATE, data))
        if self._simulated_time:  # which may outrun a timer on the wall clock
            self._steer_if_due()

    def _send(self, command: Command) -> None:
        if self._rivals:
            self._rivals.note_own(self.encoder.stamp_ns(command.time_s))
        self.send(self._realm.commands, self.encoder.encode(command)[0][1])

    def _steer_if_due(self) -> None:
        now_s, period_s = self.now_s(), 1 / self._rate_hz
        if now_s >= self._due_s - 1e-6:
            self._due_s = (self._due_s if now_s < self._due_s + period_s else now_s) + period_s
            self._steer(now_s)

    def _steer(self, time_s: float) -> None:
        if fault := self._graph_fault:
            self._pilot.take_over(Breach("graph", fault))
        self._command = self._pilot.command(time_s, self._estimate)
        state, progress = self._pilot.state, self._pilot.course.progress
        outline = state.mode, state.breach, progress.index, len(progress.detour), progress.homing, progress.began_m
        changed, self._outline = outline != self._outline, outline
        if changed:  # first, so that no restart moves a vehicle that was seen to stop; the slow sync comes after
            self._keep(durably=False)
        self._send(self._command)
        self._goals.follow()
        if changed:
            self._keep(durably=True)
            self._diagnose()

    def _on_order(self, order: Callable[[], str], _: Any, response: Any) -> Any:
        try:
            response.message, response.success = order(), True
        except Refused as refusal:
            response.message = str(refusal)
        self.get_logger().info(response.message)
        if order == self._pilot.abort:
            self._goals.end("aborted by the operator")
        self._obey_now()
        return response

    def _obey_now(self) -> None:
        if not self.lockstep:  # where each tick has one command
            self._steer(self.now_s())
        self._keep(durably=False)
        self._show_goal()

    def _keep(self, durably: bool) -> None:
        try:
            if self._file:
                self._file.save(self.get_clock().now().nanoseconds / 1e9, self._pilot.state, durably)
        except OSError as error:
            self.get_logger().warning(f"cannot keep the checkpoint: {error}", throttle_duration_sec=60)

    def _diagnose(self) -> None:
        if self._command:
            fault = self._graph_fault
            graph = Health("graph", Level.ERROR if fault else Level.OK, fault or "it alone gives commands", {})
            self.report(self._command.time_s, [*healths(self._pilot, self.mission, self._command), graph])

    def _show_goal(self) -> None:
        ahead_m = self._pilot.course.ahead_m
        if ahead_m != self._shown:
            self._shown = ahead_m
            self.send(topics.GOAL, markers.goal_markers(self.encoder.frame("map"), ahead_m, self.mission))

    def _each_second(self) -> None:
        command, estimate = self._command, self._estimate
        if command is not None:
            self._diagnose()
            here_m = (estimate.north_m, estimate.east_m) if estimate else (math.nan, math.nan)
            self._goals.give_feedback(here_m, summary(self._pilot, command.phase)[1])
            self._keep(durably=False)
            self._show_goal()


main = AutopilotNode.main
