"""What the other nodes of one vehicle have lately said on /diagnostics."""

import time

from diagnostic_msgs.msg import DiagnosticArray

from isurus_core.messages import topics
from isurus_core.messages.health import Health, Level
from isurus_core.ros import qos
from isurus_core.ros.node import IsurusNode

SILENT_AFTER_S = 4.0  # each reports once a second


class Reports:
    def __init__(self, node: IsurusNode, names: list[str]) -> None:
        self._names = {topics.prefixed(node.get_namespace(), name): name for name in names}
        self._healths: dict[str, list[Health]] = {}
        self._heard_at: dict[str, float] = {}
        node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS.name, self._hear, qos.LIVE_IN)

    def silence_s(self, name: str) -> float | None:
        """None if the node has never spoken."""
        return time.monotonic() - self._heard_at[name] if name in self._heard_at else None

    def of(self, name: str) -> list[Health]:
        """Nothing if the node is silent."""
        silence_s = self.silence_s(name)
        return self._healths[name] if silence_s is not None and silence_s < SILENT_AFTER_S else []

    def _hear(self, array: DiagnosticArray) -> None:
        name = self._names.get(array.status[0].name.partition(": ")[0]) if array.status else None
        if name:
            self._heard_at[name] = time.monotonic()
            self._healths[name] = [
                Health(
                    status.name.partition(": ")[2],
                    Level(min(ord(status.level), Level.STALE)),
                    status.message,
                    {pair.key: pair.value for pair in status.values},
                )
                for status in array.status
            ]
