"""Whether anyone else commands the actuators."""

import time
from collections import deque

from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.messages.topics import Topic
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.owners import has_owner

WATCHDOG = "watchdog"  # the node's name, and the frame of its commands

_REMEMBERED = 2000  # commands of our own, which come back to us
_HOLDS_S = 3.0


def is_watchdogs(data: bytes) -> bool:
    return WATCHDOG.encode() in data


def other_publishers(node: IsurusNode, topic: Topic) -> list[str]:
    """By name, each once: a node that was killed is listed for some time beside its successor."""
    found = node.get_publishers_info_by_topic(node.resolve_topic_name(topic.name))
    names = {f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in found if has_owner(each)}
    watchdog = f"{node.get_namespace().rstrip('/')}/{WATCHDOG}"
    return sorted(names - {node.get_fully_qualified_name(), watchdog})


class Rivals:
    """A rival is known by its name; or, if it has this node's, by its commands."""

    def __init__(self, node: IsurusNode, topic: Topic) -> None:
        self._node, self._topic = node, topic
        self._own_ns: deque[int] = deque(maxlen=_REMEMBERED)
        self._heard_at = -_HOLDS_S
        self._named: list[str] = []
        node.listen(topic, self._hear)
        node.every(0.5, self._look)

    def note_own(self, stamp_ns: int) -> None:
        self._own_ns.appendleft(stamp_ns)

    @property
    def fault(self) -> str:
        if not self._named and time.monotonic() - self._heard_at > _HOLDS_S:
            return ""
        return f"{' and '.join(self._named) or 'another node'} publishes {self._topic.name} too"

    def _look(self) -> None:
        self._named = other_publishers(self._node, self._topic)

    def _hear(self, data: bytes) -> None:
        if stamp_ns_of(data) not in self._own_ns and not is_watchdogs(data):
            self._heard_at = time.monotonic()
