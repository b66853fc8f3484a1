"""Lock-step: each tick goes round dynamics, sensors, navigation and autopilot, so that load cannot change a mission.

Every node reports its progress a few times a second. The first reports are the start barrier, the logger's hold the
clock back, and missing ones name a silent node. The run ends when the logger has every message that the others sent.
"""

import time
from collections import Counter, deque
from collections.abc import Iterable
from functools import partial

from isurus.msg import Step
from rclpy.time import Time

from isurus_core.errors import NoResultError
from isurus_core.messages.convert import Sample
from isurus_core.messages.topics import Topic
from isurus_core.ros import qos
from isurus_core.ros.node import IsurusNode, Stopped

RING = ("dynamics", "sensors", "navigation", "autopilot")
MEMBERS = (*RING, "logger")
SENSED = "lockstep/sensed"
LOGGER_LEAD_TICKS = 100

# A first start compiles the numerical code.
_START_PATIENCE = 8


def timeout_of(node: IsurusNode) -> float:
    if not node.has_parameter("timeout"):
        node.parameter("timeout", 30.0, "Seconds of silence after which a lock-step run is given up.")
    return float(node.get_parameter("timeout").value)


class Member:
    """One node's part in the lock-step."""

    def __init__(self, node: IsurusNode, role: str) -> None:
        self.node, self.role = node, role
        self.ticks = 0
        self.stamp_ns = 0
        self.last = False
        self.reports: dict[str, Step] = {}
        self._timeout_s = timeout_of(node)
        self._heard = dict.fromkeys(MEMBERS, time.monotonic())
        self.publisher = node.create_publisher(Step, f"lockstep/{role}", qos.LATCHED)
        for other in MEMBERS if role in ("dynamics", "logger") else ("dynamics", "logger"):
            if other != role:
                hear = node.guarded(partial(self._hear, other))
                node.create_subscription(Step, f"lockstep/{other}", hear, qos.LATCHED)
        node.every(0.25, self._beat)
        self.report()

    @property
    def patience_s(self) -> float:
        ticks = self.reports["dynamics"].ticks if "dynamics" in self.reports else self.ticks
        return self._timeout_s * (1 if ticks > 1 else _START_PATIENCE)

    def step(self, sent: Iterable[Topic]) -> Step:
        names, counts = [topic.name for topic in sent], [self.node.sent[topic] for topic in sent]
        step = Step(ticks=self.ticks, last=self.last, topics=names, counts=counts)
        step.header.stamp = Time(nanoseconds=self.stamp_ns).to_msg()
        return step

    def report(self) -> None:
        self.publisher.publish(self.step(self.node.sent))

    def finish_tick(self, stamp_ns: int) -> None:
        self.ticks += 1
        self.stamp_ns = stamp_ns

    def logger_keeps_up(self) -> bool:
        return bool(self.ticks <= self.reports["logger"].ticks + LOGGER_LEAD_TICKS)

    def silent(self) -> str:
        """Who holds the run up: those not heard from, or else the first that is behind."""
        others = [role for role in MEMBERS if role != self.role]
        since = time.monotonic() - self._timeout_s / 2
        unheard = [role for role in others if role not in self.reports or self._heard[role] < since]
        if unheard:
            return " and ".join(unheard)
        if not self.logger_keeps_up():
            return "logger"
        return next((role for role in others if self.reports[role].ticks <= self.ticks), "logger")

    def _hear(self, role: str, step: Step) -> None:
        self.reports[role], self._heard[role] = step, time.monotonic()
        if role == "logger" and step.last:
            raise Stopped
        if role == "dynamics" and step.last and self.role != "logger" and not self.last:
            self.node.close()
            self.last = True
            self.report()

    def _beat(self) -> None:
        self.report()
        waited_s = time.monotonic() - self._heard["dynamics"]
        # Twice as long as the dynamics node waits, which knows better who is at fault.
        if self.role != "dynamics" and not self.last and waited_s > 2 * self.patience_s:
            raise NoResultError(f"{self.role}: the dynamics node has been silent for {waited_s:.0f} s")


class Gather:
    """Collects each tick's sensor messages, in whatever order they arrive."""

    def __init__(self, node: IsurusNode, wanted: Iterable[Topic]) -> None:
        self._node = node
        self._queues: dict[Topic, deque[bytes]] = {topic: deque() for topic in wanted}
        self._taken: Counter[Topic] = Counter()
        self._steps: deque[Step] = deque()
        for topic, queue in self._queues.items():
            node.listen(topic, partial(_append, queue))
        node.create_subscription(Step, SENSED, partial(_append, self._steps), qos.LOCKSTEP)

    def next_tick(self) -> tuple[float, list[tuple[Topic, Sample]]]:
        """Waits for the tick's time and samples, topic by topic. The first tick sets the node's epoch."""
        node = self._node
        node.spin_until(lambda: self._steps)
        step = self._steps.popleft()
        stamp_ns = Time.from_msg(step.header.stamp).nanoseconds
        if step.ticks == 1:
            node.set_epoch(stamp_ns)
        sent = dict(zip(step.topics, step.counts, strict=True))
        samples = []
        for topic, queue in self._queues.items():
            while self._taken[topic] < sent.get(topic.name, 0):
                node.spin_until(queue.__len__)
                samples.append((topic, node.decoder.decode(topic, queue.popleft())))
                self._taken[topic] += 1
        return (stamp_ns - node.encoder.epoch_ns) / 1e9, samples


def _append(queue: deque, message: object) -> None:
    queue.append(message)
