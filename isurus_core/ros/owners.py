"""Whose the publishers of a topic are. DDS can report a publisher some seconds before it reports its node."""

import time
from typing import Any

from isurus_core.ros.node import IsurusNode

_UNKNOWN = "_NODE_NAME_UNKNOWN_"
_PATIENCE_S = 10.0  # a publisher from outside ROS never gets a node


def has_owner(publisher: Any) -> bool:
    return bool(publisher.node_name != _UNKNOWN)


def namespaces_on(node: IsurusNode, topic: str) -> set[str]:
    """Without their outer slashes. It waits until each is known."""
    until_s = time.monotonic() + _PATIENCE_S
    while not all(map(has_owner, found := node.get_publishers_info_by_topic(topic))) and time.monotonic() < until_s:
        node.pause(0.05)
    return {each.node_namespace.strip("/") for each in found}
