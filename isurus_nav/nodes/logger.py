"""Records the graph as a rosbag2 folder."""

import os
import time
from collections import Counter
from functools import partial
from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.bag import BagWriter, require_unused
from isurus_core.messages.decode import stamp_ns_of
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.ros.lockstep import LOGGER_LEAD_TICKS, RING, Member
from isurus_core.ros.node import IsurusNode

_STAMPED = (*topics.SENSORS, *topics.NAV_OUTPUTS, topics.ACTUATORS, *topics.TRUTHS)
_FLUSH_PERIOD_S = 0.5


class Logger(IsurusNode):
    def __init__(self) -> None:
        super().__init__("logger")
        self.declare_lockstep()
        out = self.parameter("out", "", "The folder that gets bag/ and mission.yaml. It must hold neither yet.")
        if not out:
            raise InputError("logger: the parameter out must name a folder")
        self._out = Path(out).expanduser()
        require_unused(self._out / "bag", self._out / "mission.yaml")
        self._bag: BagWriter | None = None
        self._received: Counter[Topic] = Counter()
        self._lost: Counter[Topic] = Counter()
        self._sequence: dict[Topic, int] = {}
        self._shared: set[Topic] = set()
        self._early: list[tuple[Topic, bytes]] = []
        self._tick_ns = 0

    def work(self) -> None:
        self._mission_text = self.obtain_mission()
        self.every(_FLUSH_PERIOD_S, self._flush)
        if self.lockstep:
            self._work_in_lockstep()
            return
        self.start_clock()
        for topic in (*_STAMPED, topics.TF, topics.TF_STATIC, topics.DIAGNOSTICS):
            self.listen_numbered(topic, partial(self._on_live, topic))
        self.every(1.0, self._diagnose)
        self.spin()

    def close(self) -> None:
        bag, self._bag = self._bag, None
        if bag is not None:
            bag.close()
            lost = f"; {self._lost.total()} more were lost on the way" if self._lost.total() else ""
            self.get_logger().info(f"recorded {bag.counts.total()} messages in {bag.folder}{lost}")

    def _work_in_lockstep(self) -> None:
        recorded = {topic.name: topic for topic in (*_STAMPED, topics.TF, topics.TF_STATIC)}
        for topic in recorded.values():
            self.listen(topic, partial(self._on_lockstep, topic))
        member = self._member = Member(self, "logger")

        def has_everything() -> bool:
            return all(role in member.reports and member.reports[role].last for role in RING) and all(
                self._received[recorded[name]] >= count
                for step in member.reports.values()
                for name, count in zip(step.topics, step.counts, strict=True)
                if name in recorded
            )

        self.spin_until(has_everything)
        self._member.last = True
        self.close()
        member.report()
        # The others end on that report, so it must reach them.
        deadline = time.monotonic() + 5
        self.spin_until(lambda: not member.publisher.get_subscription_count() or time.monotonic() > deadline)

    def _on_lockstep(self, topic: Topic, data: bytes) -> None:
        if self._member.last:
            return
        if topic in _STAMPED:
            self._tick_ns = max(self._tick_ns, stamp_ns_of(data))
        self._early.append((topic, data))
        # Until a stamp has told the simulation's time, there is none to record a message at.
        while self._tick_ns and self._early:
            self._write(*self._early.pop(0), self._tick_ns)
        if topic is topics.ACTUATORS:
            self._member.finish_tick(self._tick_ns)
            if self._member.ticks % (LOGGER_LEAD_TICKS // 4) == 0:
                self._member.report()

    def _on_live(self, topic: Topic, data: bytes, number: int | None) -> None:
        if number is not None and topic in _STAMPED and topic not in self._shared:
            self._lost[topic] += max(number - self._sequence.get(topic, number) - 1, 0)
            self._sequence[topic] = number
        self._write(topic, data, self.get_clock().now().nanoseconds)

    def _write(self, topic: Topic, data: bytes, received_ns: int) -> None:
        if self._bag is None:
            self._bag = BagWriter(self._out / "bag", self._mission_text, received_ns, self.get_namespace())
            (self._out / "mission.yaml").write_text(self._mission_text, encoding="utf-8")
        self._bag.write(topic, received_ns, data)
        self._received[topic] += 1

    def _flush(self) -> None:
        if self._bag is not None:
            self._bag.flush()
            if not self.lockstep:  # a vehicle can lose its power
                os.fsync(self._bag.fileno())

    def _diagnose(self) -> None:
        # Each publisher numbers its own messages, so gaps mean nothing on a topic that several share.
        for topic in self._sequence.keys() - self._shared:
            if self.count_publishers(self.resolve_topic_name(topic.name)) > 1:
                self._shared.add(topic)
                del self._lost[topic]
        self._lost = +self._lost
        values = {"messages": self._received.total(), "lost": self._lost.total()}
        lost = ", ".join(f"{count} on {topic.name}" for topic, count in self._lost.items())
        level, message = (Level.WARN, f"messages were lost: {lost}") if lost else (Level.OK, "recording")
        self.report(self.now_s(), [Health("recording", level, message, values)])


main = Logger.main
