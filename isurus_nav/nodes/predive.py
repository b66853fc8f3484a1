"""The pre-dive checks that concern the graph: the other nodes, and the sensors that the autopilot hears itself."""

import math
from collections.abc import Iterator

from isurus_core.messages import topics
from isurus_core.messages.health import Level
from isurus_core.messages.topics import Topic
from isurus_core.ros.node import IsurusNode
from isurus_nav.input_watch import SPARSE_OLD_AFTER_S, Wiring
from isurus_nav.nodes.reports import Reports
from isurus_nav.nodes.rivals import WATCHDOG
from isurus_nav.sources import SENSORS, sensors_of

_OWN_SENSORS = {"altimeter": "echosounder", "ctd": "ctd", "battery": "", "leak": ""}  # each with its mount
_SILENT_AFTER_S = 10.0


class PreDive:
    """`needed` are the names of the nodes that must be running."""

    def __init__(self, node: IsurusNode, needed: list[str]) -> None:
        self._node, self._needed = node, needed
        self._reports = Reports(node, ["navigation", *needed])
        mission = node.mission
        driven = {sensor for keys in mission.instruments.values() if keys.port for sensor in sensors_of(keys)}
        self._fitted = {
            SENSORS[name]
            for name, mount in _OWN_SENSORS.items()
            if name in driven or mount in mission.mounts.model_fields_set
        }
        self._heard_s: dict[Topic, float] = {}

    def heard(self, topic: Topic, now_s: float) -> None:
        self._heard_s[topic] = now_s

    def objections(self, wiring: dict[Topic, Wiring]) -> Iterator[tuple[str, str]]:
        for name in self._needed:
            healths = self._reports.of(name)
            check = name if name in ("logger", WATCHDOG) else "sensors"
            if not healths:
                yield check, f"the node {name} is not heard"
            elif name == "logger" and healths[0].level == Level.ERROR:
                yield check, f"the logger says that {healths[0].message}"
        for health in self._reports.of("navigation"):
            if health.values.get("silent") == "True" or ("topic" in health.values and health.level == Level.ERROR):
                yield "sensors", health.message
        for topic in map(SENSORS.__getitem__, _OWN_SENSORS):
            if reason := self._silence(topic, wiring[topic]):
                yield "sensors", reason

    def _silence(self, topic: Topic, wiring: Wiring) -> str:
        if not (wiring.used and (wiring.named or topic in self._fitted or topic in self._heard_s)):
            return ""
        if topic is topics.LEAK and not wiring.named:  # it may speak only when it has something to say
            return ""
        silence_s = self._node.now_s() - self._heard_s.get(topic, -math.inf)
        patience_s = SPARSE_OLD_AFTER_S if topic in (topics.BATTERY, topics.LEAK) else _SILENT_AFTER_S
        return wiring.fault or f"{wiring.name} is silent" * (silence_s > patience_s)
