"""Subscriptions that take whichever type a topic's publishers have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.qos import DurabilityPolicy

from isurus_core.errors import InputError
from isurus_core.ingest import choosing
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input
from isurus_core.ros.installed import installed_class
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import simulated_below
from isurus_core.streams import KINDS
from isurus_nav.sources import SENSORS

_LOOK_EVERY_S = 0.5


@dataclass
class Followed:
    name: str  # as the user gives it: without a leading slash, it may lie under any namespace
    # Given the topic that was found, it subscribes and returns the subscription, or raises InputError.
    subscribe: Callable[[Topic], Any]
    usual: Topic | None = None  # what is listened to as long as nobody publishes `name`
    topic: Topic | None = None
    subscription: Any = None
    fault: str = ""  # why the topic that was found cannot be heard
    also: str = ""  # a type that some of its publishers have, and that is not heard


def settle_inputs(node: IsurusNode) -> Mission:
    """The node's mission, with `inputs` as they hold on this graph. A remapping overrides an input's topic."""
    ours = node.names("ours", "Sensors that our simulator or drivers publish, whatever `inputs` says, between commas.")
    for name in set(ours) - SENSORS.keys():
        raise InputError(f"{node.get_name()}: ours names {name}, which is not one of {', '.join(SENSORS)}")
    inputs = node.mission.inputs
    changed = {}
    for stream in KINDS:
        given = choosing.given_for(inputs, stream)
        usual = KINDS[stream].topic
        KINDS[stream].check(given)
        resolved = node.resolve_topic_name(usual.name)
        if usual in [SENSORS[name] for name in ours] and given.use and not given.file and given != Input():
            changed[stream] = Input()
        elif given.topic and resolved != usual.resolve(node.get_namespace()):
            # The logger records it under the usual name, unless it is the very topic that the map is for.
            same = choosing.is_named(resolved, given.topic)
            changed[stream] = given.model_copy(update={"topic": resolved if same else usual.name})
    return node.mission.model_copy(update={"inputs": inputs.model_copy(update=changed)}) if changed else node.mission


def followed_input(mission: Mission, stream: str, subscribe: Callable[[Topic], Any]) -> Followed:
    given = choosing.given_for(mission.inputs, stream)
    return Followed(given.topic or KINDS[stream].topic.name, subscribe, KINDS[stream].topic)


class Follower:
    """Watches the graph, and moves each subscription to the topic and the type that are being published."""

    def __init__(self, node: IsurusNode, followed: Sequence[Followed], namespace: str | None) -> None:
        self._node = node
        self.followed = followed
        self._namespace = namespace or node.get_namespace()
        self.on_graph: list[tuple[str, list[str]]] = []
        self._resolved: dict[str, str] = {}

    def start(self) -> None:
        self._look()
        self._node.every(_LOOK_EVERY_S, self._look)

    def resolve(self, name: str) -> str:
        if name not in self._resolved:
            try:
                self._resolved[name] = self._node.resolve_topic_name(name)
            except (RuntimeError, ValueError):
                raise InputError(f"the mission names the topic {name!r}, which is no name that ROS allows") from None
        return self._resolved[name]

    def _look(self) -> None:
        self.on_graph = self._node.get_topic_names_and_types()
        types = dict(self.on_graph)
        for each in self.followed:
            # Most often nothing has changed, and asking for the publishers would delay an estimate.
            if each.topic and each.topic.name == self.resolve(each.name) and len(types.get(each.topic.name, ())) == 1:
                each.also = ""
                if types[each.topic.name] == [each.topic.type]:
                    continue
            if (found := self._find(each, types)) and found != each.topic:
                self._move(each, found)

    def _find(self, each: Followed, types: dict[str, list[str]]) -> Topic | None:
        exact = self.resolve(each.name)
        usual = each.usual and self.resolve(each.usual.name)
        below = [name for name in types if choosing.is_named(name, each.name) and name != exact and exact != usual]
        below = [name for name in below if choosing.is_within(name, self._namespace) and self._publishers(name)]
        rehearsals = simulated_below(self._node, types)
        below = [name for name in below if not name.startswith(rehearsals)]
        each.also = ""
        if len(below) > 1 and not self._publishers(exact):
            each.fault = f"{each.name} could be any of {', '.join(below)}: give its whole path under inputs"
            return None
        # A topic that was heard stays the one, so that a driver's restart does not hand over to another source.
        settled = each.topic is not None and each.topic.name != usual
        for name in exact, *below, *([usual] if usual and not settled else []):
            if name in types and (publishers := self._publishers(name)):
                kinds = sorted({publisher.topic_type for publisher in publishers})
                kind = each.topic.type if each.topic and each.topic.type in kinds else kinds[0]
                each.also = next((other for other in kinds if other != kind), "")
                kept = all(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in publishers)
                return Topic(name, kind, latched=kept and each.usual is None)
        return Topic(exact, each.usual.type) if each.usual and exact == usual and each.topic is None else None

    def _publishers(self, name: str) -> list[Any]:
        return self._node.get_publishers_info_by_topic(name)

    def _move(self, each: Followed, topic: Topic) -> None:
        # The middleware allows a process only one type for a topic.
        if each.subscription is not None:
            self._node.destroy_subscription(each.subscription)
        each.topic = topic
        each.subscription = None
        each.fault = ""
        try:
            installed_class(topic.type)
        except InputError as error:
            each.fault = f"{topic.name} cannot be heard, since its type {error}"
            return
        try:
            each.subscription = each.subscribe(topic)
        except InputError as error:
            each.fault = str(error)
        except RuntimeError as error:  # it is tried again, since the old subscription takes a moment to go
            each.topic = None
            each.fault = f"{topic.name} cannot be heard as a {topic.type}: {str(error).splitlines()[0]}"
