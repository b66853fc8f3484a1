"""A node's sensors, heard as the mission's `inputs` say."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from isurus_core.errors import InputError
from isurus_core.formats.bags.definitions import Definitions
from isurus_core.ingest import choosing, mounts
from isurus_core.ingest.live import LiveInput
from isurus_core.ingest.transforms import FrameTree
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input
from isurus_core.ros.installed import installed_definition
from isurus_core.ros.node import IsurusNode
from isurus_core.streams import BY_TOPIC, STREAMS
from isurus_nav.input_watch import Wiring
from isurus_nav.nodes.following import Follower, followed_input, settle_inputs

# Is given our usual topic for the sensor, a sample, the node's time, and why the sample is of no use, or "".
# Such a sample holds NaN, or is None.
Callback = Callable[[Topic, Any, float, str], None]


class Listener:
    """`wanted` are our usual topics for the sensors. The node's clock must have been started."""

    def __init__(
        self, node: IsurusNode, wanted: Iterable[Topic], callback: Callback, tree: FrameTree | None = None
    ) -> None:
        self._node = node
        self._callback = callback
        self._mission = settle_inputs(node)
        self._tree = tree or FrameTree()
        self._wanted = list(wanted)
        self._live: dict[str, LiveInput] = {}
        self._unmapped: dict[str, str] = {}  # why a stream is read without its map
        streams = [BY_TOPIC[topic].name for topic in self._wanted]
        self._followed = {
            stream: followed_input(self._mission, stream, partial(self._subscribe, stream))
            for stream in streams
            if choosing.is_wanted(self._mission, stream)
        }
        self._follower = Follower(node, list(self._followed.values()), self._mission.inputs.namespace)
        self._follower.start()

    def forget_mounts(self) -> None:
        for live in self._live.values():
            live.adapter.forget_mounts()

    def mounted(self) -> Mission:
        """The mission with the mounts that tf gives. A sensor that has not spoken yet goes by the frames' names."""
        found = {}
        for stream in self._followed:
            live = self._live.get(stream)
            given = choosing.given_for(self._mission.inputs, stream)
            placement = live and live.placement
            frame = (given.frame_id or (live and live.frame) or "").lstrip("/")
            placement = placement or mounts.place(STREAMS[stream], "", frame, False, self._tree, self._mission)
            found[stream] = placement.mount
        return mounts.with_mounts(self._mission, found)

    def wiring(self) -> dict[Topic, Wiring]:
        return {topic: self._wiring(BY_TOPIC[topic].name) for topic in self._wanted}

    def _wiring(self, stream: str) -> Wiring:
        if stream not in self._followed:
            return Wiring(self._follower.resolve(STREAMS[stream].topic.name), used=False)
        followed = self._followed[stream]
        live = self._live.get(stream)
        name = followed.topic.name if followed.topic else self._follower.resolve(followed.name)
        findings = [each for each in live.findings if each.severity != "info"] if live else []
        doubts = [each.in_full for each in findings] + [self._unmapped.get(stream, "")]
        if followed.also:
            doubts.insert(0, f"{name} is also published as a {followed.also}, which is not heard")
        fault = followed.fault or (live.fault if live else "")
        doubt = next(filter(None, doubts), "")
        named = bool(choosing.given_for(self._mission.inputs, stream).topic)
        unfit = any(each.severity == "error" for each in findings)
        return Wiring(name, fault, doubt, self._hint(stream, name), named=named, unfit=unfit)

    def _hint(self, stream: str, name: str) -> str:
        """A node takes no topic by its type alone, as the readers do: it might be another vehicle's."""
        if stream in self._live and self._live[stream].placement:
            return ""
        inputs = self._mission.inputs.model_copy(update={stream: Input()})
        offered = [(topic, kind) for topic, kinds in self._follower.on_graph for kind in kinds if topic != name]
        likely = [each for each in choosing.likeliest(inputs, stream, offered)[0] if self._node.count_publishers(each)]
        return f"to use {' or '.join(likely[:3])}, name it as inputs.{stream}.topic" if likely else ""

    def _subscribe(self, stream: str, topic: Topic) -> Any:
        types = Definitions().resolve(topic.type, installed_definition(topic.type))
        mission = self._mission
        usual = STREAMS[stream].topic
        given = choosing.given_for(mission.inputs, stream)
        plain = mission.model_copy(update={"inputs": mission.inputs.model_copy(update={stream: Input()})})
        on_usual = topic.name == self._follower.resolve(usual.name)
        if given.file or (given.topic and on_usual and self._follower.resolve(given.topic) != topic.name):
            mission = plain  # the map is for a table, or for a topic that nobody publishes
        self._live.pop(stream, None)
        self._unmapped.pop(stream, None)
        try:
            live = LiveInput(stream, topic.name, topic.type, types, mission, self._tree)
        except InputError as error:
            if not (on_usual and topic.type == usual.type):
                raise
            live = LiveInput(stream, topic.name, topic.type, types, plain, self._tree)
            self._unmapped[stream] = f"inputs.{stream} does not fit, and is not applied: {error}"
        self._live[stream] = live
        return self._node.listen(topic, partial(self._hear, usual, live))

    def _hear(self, usual: Topic, live: LiveInput, data: bytes) -> None:
        node = self._node
        now_s = node.now_s()
        for sample, fault in live.hear(data, now_s, node.encoder.epoch_ns):
            self._callback(usual, sample, now_s, fault)
