"""The clock of a simulation that may not be the only one on the graph."""

import time
from functools import partial

from isurus.msg import Step
from rclpy.time import Time
from std_msgs.msg import Empty

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.ros import qos
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.owners import namespaces_on

_OWN_CLOCK = topics.CLOCK._replace(name="clock")
_CLAIM = "/realm/clock"  # its publishers mean to take /clock, once they have listened for each other
_READY = topics.Topic("lockstep/clock", "isurus/msg/Step")


class SimulationClock:
    """Surveys that share it tell each other which tick they are ready for, and none takes a tick ahead of another.

    The first by name of those that still fly publishes it.
    """

    def __init__(self, node: IsurusNode, sharers: list[str], patience_s: float) -> None:
        self._node, self._patience_s, self._name = node, patience_s, node.get_namespace().strip("/")
        self._topic = topics.CLOCK
        self._peers: dict[str, Step | None] = dict.fromkeys({name.strip("/") for name in sharers} - {self._name})
        self._heard = dict.fromkeys(self._peers, time.monotonic())
        self._ready: Step | None = None
        self._shared = bool(self._peers)
        is_remapped = node.resolve_topic_name(topics.CLOCK.name) != topics.CLOCK.name
        self._claim = None if is_remapped else node.create_publisher(Empty, _CLAIM, 1)
        if self._shared:
            self._publisher = node.create_publisher(Step, _READY.name, qos.LATCHED)
            node.every(0.25, self._beat)
        for name in self._peers:
            node.create_subscription(Step, _READY.resolve(name), partial(self._hear, name), qos.LATCHED)

    def take(self) -> None:
        """To be called after discovery. Of those that claim /clock at once, the first by name has it."""
        node, friends = self._node, {*self._peers, self._name}
        claimants = namespaces_on(node, _CLAIM) - friends
        if self._claim and (
            namespaces_on(node, topics.CLOCK.name) - set(self._peers) or any(name < min(friends) for name in claimants)
        ):
            node.destroy_publisher(self._claim)
            if self._shared or not (self._name and node.lockstep):
                raise InputError("another node has /clock: give this simulation a namespace, and clock:=own")
            self._topic = _OWN_CLOCK
            node.get_logger().warning(f"/clock is taken, so this survey's is {_OWN_CLOCK.resolve(self._name)}")
        node.advertise(self._topic, profile=qos.LIVE_OUT)

    def begin(self) -> None:
        node = self._node
        if self._shared:
            self._announce(0.0)
            node.spin_until(self._all_have_come, f"the surveys {', '.join(sorted(self._peers))}, which share the clock")
            for name, step in self._peers.items():
                if step and step.counts[0] != node.encoder.epoch_ns // 10**9:
                    raise InputError(f"{name} and {self._name} cannot share a clock: their start_time differs")

    def tick(self, time_s: float) -> None:
        if self._peers:
            self._announce(time_s)
            self._node.spin_until(partial(self._all_are_ready, self._node.encoder.stamp_ns(time_s)))
        if all(self._name < name for name in self._peers):
            self._node.send(self._topic, self._node.encoder.clock(time_s))

    def end(self) -> None:
        if self._shared:
            self._ready = self._ready or Step(counts=[self._node.encoder.epoch_ns // 10**9])
            self._ready.last = True
            self._beat()

    def _announce(self, time_s: float) -> None:
        encoder = self._node.encoder
        self._ready = Step(counts=[encoder.epoch_ns // 10**9])
        self._ready.header.stamp = Time(nanoseconds=encoder.stamp_ns(time_s)).to_msg()
        self._beat()

    def _beat(self) -> None:
        if self._ready is not None:
            self._publisher.publish(self._ready)

    def _hear(self, name: str, step: Step) -> None:
        if step.last:
            self._peers.pop(name, None)
        elif name in self._peers:
            self._peers[name], self._heard[name] = step, time.monotonic()

    def _all_have_come(self) -> bool:
        self._forget_the_silent()
        return all(self._peers.values())

    def _all_are_ready(self, stamp_ns: int) -> bool:
        self._forget_the_silent()
        return all(step and Time.from_msg(step.header.stamp).nanoseconds >= stamp_ns for step in self._peers.values())

    def _forget_the_silent(self) -> None:
        for name, step in list(self._peers.items()):
            if time.monotonic() - self._heard[name] > self._patience_s * (1 if step else 4):
                del self._peers[name]
                self._node.get_logger().warning(f"the survey {name} is silent, and the clock goes on without it")
