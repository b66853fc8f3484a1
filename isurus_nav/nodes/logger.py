"""Records the graph as a rosbag2 folder."""

import os
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from isurus_core.errors import InputError
from isurus_core.ingest.choosing import given_for, is_named
from isurus_core.messages import topics
from isurus_core.messages.bag import require_unused
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.health import Health, Level
from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission, dump_mission
from isurus_core.mission.reading import Inputs
from isurus_core.ros.installed import installed_definition
from isurus_core.ros.lockstep import LOGGER_LEAD_TICKS, RING, Member
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_core.streams import KINDS, STREAMS
from isurus_nav.black_box import BlackBox
from isurus_nav.nodes.following import Followed, Follower, followed_input, settle_inputs

_SENSORS = [kind.topic for kind in STREAMS.values() if kind.sensor and kind.topic is not topics.LEAK]
_STAMPED = (*_SENSORS, *topics.NAV_OUTPUTS, *topics.TRUTHS)
_UNSTAMPED = (topics.LEAK, topics.HANDLED, topics.TF, topics.TF_STATIC)
_FLUSH_PERIOD_S = 0.5
_LAST_WORDS_S = 0.5
_PATIENCE_S = 5.0


class Logger(IsurusNode):
    def __init__(self) -> None:
        super().__init__("logger")
        self.declare_lockstep()
        self._realm = Realm(self)
        out = self.parameter("out", "", "The folder that gets bag/ and mission.yaml.")
        goes_on = self.parameter("go_on", False, "Add to a bag that is there. Otherwise the folder must hold none yet.")
        if not out:
            raise InputError("logger: the parameter out must name a folder")
        self._out = Path(out).expanduser()
        if not goes_on:
            require_unused(self._out / "bag", self._out / "mission.yaml")
        self._box: BlackBox | None = None
        self._lost: Counter[Topic] = Counter()
        self._sequence: dict[Topic, int] = {}
        self._shared = {topics.TF, topics.TF_STATIC, topics.DIAGNOSTICS}  # by several publishers
        self._early: list[tuple[Topic, bytes]] = []
        self._tick_ns = 0
        self._names: dict[Topic, str] = {}  # on the graph
        self._closed = False
        self._subscribed: dict[tuple[str, str], Any] = {}

    def work(self) -> None:
        self._realm.enter()
        text = self.obtain_mission()
        self._commands = COMMANDS[self.mission.platform].topic
        self._shared.add(self._commands)
        if self.lockstep:
            self._work_in_lockstep(self._begin(text))
            return
        self.start_clock()
        mission = settle_inputs(self)
        if mission.chart and (path := self.get_parameter("mission").value):
            # The recording's mission lies in another folder than the user's.
            chart = os.path.relpath(Path(path).expanduser().parent / mission.chart, self._out.resolve())
            mission = mission.model_copy(update={"chart": chart})
            text = dump_mission(mission)
        if mission.inputs != Inputs() or self.mission.inputs != Inputs():
            # With `record`, by which the readers know that each input is recorded under the name that `inputs` gives.
            text = dump_mission(mission.model_copy(update={"record": mission.record}))
        self._begin(text)
        followed = [followed_input(mission, name, partial(self._record_input, mission, name)) for name in KINDS]
        fixed = [topic for topic in _STAMPED if topic not in [kind.topic for kind in KINDS.values()]]
        for topic in (*fixed, self._commands, topics.TF, topics.TF_STATIC, topics.DIAGNOSTICS):
            self._record(topic, topic)
        if self._realm.is_apart:
            self._record(self._realm.commands, self._commands)
        followed += [Followed(name, self._record_further) for name in dict.fromkeys(mission.record)]
        self._follower = Follower(self, followed, mission.inputs.namespace)
        self._follower.start()
        self.every(1.0, self._diagnose)
        self.spin()

    def close(self) -> None:
        if self._box is None or self._closed:
            return
        if not self.lockstep:
            self.linger(_LAST_WORDS_S)  # of the other nodes, such as the command that stops the propeller
        self._closed = True
        self._box.close()
        if self._box.written:
            lost = self._lost.total() + self._box.unwritten
            more = f"; {lost} more were lost" * bool(lost)
            self.get_logger().info(f"recorded {self._box.written.total()} messages in {self._out / 'bag'}{more}")

    def _begin(self, mission_text: str) -> BlackBox:
        self._box = BlackBox(self._out, mission_text, self.get_namespace(), persists=not self.lockstep)
        self.every(_FLUSH_PERIOD_S, self._box.flush)
        return self._box

    def _record_input(self, mission: Mission, stream: str, heard: Topic) -> Any:
        """A sensor that is only remapped keeps our name for it."""
        usual, named = KINDS[stream].topic, given_for(mission.inputs, stream).topic
        if heard.name == self.resolve_topic_name(usual.name) and not (named and is_named(heard.name, named)):
            return self._record(heard, usual._replace(type=heard.type))
        return self._record(heard, heard)

    def _record_further(self, heard: Topic) -> Any:
        return self._record(heard, heard)

    def _record(self, heard: Topic, recorded: Topic) -> Any:
        """Several inputs may share a topic, which is recorded once."""
        name = self.resolve_topic_name(heard.name)
        assert self._box
        self._box.definitions[heard.type] = installed_definition(heard.type)
        if (name, heard.type) in self._subscribed and self._subscribed[name, heard.type] in list(self.subscriptions):
            return None
        self._names[recorded] = name
        self._subscribed[name, heard.type] = self.listen_numbered(heard, partial(self._on_live, recorded))
        return self._subscribed[name, heard.type]

    def _work_in_lockstep(self, box: BlackBox) -> None:
        """A simulation's commands are recorded under the name that a real vehicle's have."""
        recorded = {}
        for topic in (*_STAMPED, self._commands, *_UNSTAMPED):
            heard = self._realm.commands if topic is self._commands else topic
            recorded[heard.name] = topic
            self.listen(heard, partial(self._on_lockstep, topic))
        member = self._member = Member(self, "logger")

        def has_everything() -> bool:
            return all(role in member.reports and member.reports[role].last for role in RING) and all(
                box.written[recorded[name]] >= count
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
        # Watching changes no recording.
        if self._member.last or (topic is topics.TF and topics.VIEWED_FRAME.encode() in data):
            return
        if topic not in _UNSTAMPED:
            self._tick_ns = max(self._tick_ns, stamp_ns_of(data))
        self._early.append((topic, data))
        # Until a stamp has told the simulation's time, there is none to record a message at.
        while self._tick_ns and self._early:
            self._write(*self._early.pop(0), self._tick_ns)
        if topic is self._commands:
            self._member.finish_tick(self._tick_ns)
            if self._member.ticks % (LOGGER_LEAD_TICKS // 4) == 0:
                self._member.report()

    def _on_live(self, topic: Topic, data: bytes, number: int | None) -> None:
        if number is not None and topic not in self._shared:
            self._lost[topic] += max(number - self._sequence.get(topic, number) - 1, 0)
            self._sequence[topic] = number
        self._write(topic, data, self.get_clock().now().nanoseconds)

    def _write(self, topic: Topic, data: bytes, received_ns: int) -> None:
        if self._box and not self._closed:
            self._box.write(topic, received_ns, data)

    def _diagnose(self) -> None:
        # Each publisher numbers its own messages, so gaps mean nothing on a topic that several share.
        for topic in self._sequence.keys() - self._shared:
            if self.count_publishers(self._names[topic]) > 1:
                self._shared.add(topic)
                del self._lost[topic]
        self._lost = +self._lost
        assert self._box
        values = {"messages": self._box.written.total(), "lost": self._lost.total() + self._box.unwritten}
        lost = ", ".join(f"{count} on {topic.name}" for topic, count in self._lost.items())
        level, message = (Level.WARN, f"messages were lost: {lost}") if lost else (Level.OK, "recording")
        followed = self._follower.followed
        unheard = [each.name for each in followed if each.usual is None and each.topic is None]
        if fault := next((each.fault for each in followed if each.fault), ""):
            level, message = Level.WARN, fault
        elif unheard and not lost and self.now_s() > _PATIENCE_S:
            level, message = Level.WARN, f"nobody publishes {', '.join(unheard)}, which `record` names"
        disk_level, of_disk = self._box.health()
        if disk_level != Level.OK:
            level, message = disk_level, of_disk
        self.report(self.now_s(), [Health("recording", level, message, values)])


main = Logger.main
