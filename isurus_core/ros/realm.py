"""Keeps a simulation and a real vehicle apart.

Each node says which it belongs to, by a publisher that sends nothing. A simulated node listens before it speaks, and
ends if a real one shares its namespace. Its commands go to a topic of their own besides, so that no race in discovery
can turn a propeller.
"""

from collections.abc import Iterable

from std_msgs.msg import Empty

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS, Commands
from isurus_core.messages.topics import Topic
from isurus_core.ros.node import IsurusNode

_REAL, _SIMULATED = "realm/real", "realm/simulated"
_LOOK_EVERY_S = 0.2


def simulated_below(node: IsurusNode, names: Iterable[str]) -> tuple[str, ...]:
    """The namespaces other than the node's in which a simulation runs, each with its last slash."""
    own = node.resolve_topic_name(_SIMULATED)
    markers = [
        name for name in names if name.endswith(f"/{_SIMULATED}") and not own.startswith(name[: -len(_SIMULATED)])
    ]
    return tuple(name.removesuffix(_SIMULATED) for name in markers if node.count_publishers(name))


class Realm:
    """`simulated` is given for the simulator's own nodes. The others are told by a parameter."""

    def __init__(self, node: IsurusNode, simulated: bool | None = None) -> None:
        self._node = node
        if simulated is None:
            simulated = node.parameter("simulated", node.lockstep, "The node is part of a simulation.")
        self.simulated = simulated
        self._is_joined = node.parameter(
            "hardware", False, "A simulation may run beside real nodes, and its commands go out on actuators."
        )
        self.is_apart = simulated and not self._is_joined
        self.intrusion = ""  # on a real vehicle: why what is heard may be simulated

    @property
    def commands(self) -> Topic:
        """Of the node's mission."""
        return self.topic_for(COMMANDS[self._node.mission.platform])

    def topic_for(self, commands: Commands) -> Topic:
        return topics.simulated(commands.topic) if self.is_apart else commands.topic

    def enter(self) -> None:
        """To be called before the node publishes or serves anything."""
        node = self._node
        if self.is_apart:
            self._refuse_real()
            node.every(_LOOK_EVERY_S, self._refuse_real)
            node.await_discovery()
            self._refuse_real()
            node.create_publisher(Empty, _SIMULATED, 1)
        elif not self.simulated:
            node.create_publisher(Empty, _REAL, 1)
            self._look_for_simulation()
            node.every(_LOOK_EVERY_S, self._look_for_simulation)

    def _refuse_real(self) -> None:
        if self._has(_REAL):
            raise InputError(
                f"{self._node.get_name()}: a real vehicle's nodes run in the namespace {self._node.get_namespace()}, "
                "so no simulation may: give it another namespace or ROS_DOMAIN_ID"
            )

    def _look_for_simulation(self) -> None:
        found = f"a simulation runs in the namespace {self._node.get_namespace()}, which is this vehicle's"
        self.intrusion = found if self._has(_SIMULATED) else ""

    def _has(self, marker: str) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(marker)))
