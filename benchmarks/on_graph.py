"""What the benchmarks on the ROS graph share. They need the built package sourced, and start nodes as the tests do."""

import os
import sys
from pathlib import Path

from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.messages.topics import Topic
from isurus_core.mission import dump_mission
from isurus_core.ros import qos
from isurus_core.ros.node import message_class
from isurus_sim.scenario import Scenario
from isurus_sim.survey import Tick
from isurus_tools.graph.hil import HIL
from isurus_tools.graph.rows import NodeRow

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

from ros_graph import Probe, own_domain, rms_errors_m, running, scenario_file

from isurus_core.streams import USUAL_NAV_INPUTS

__all__ = ["Player", "navigation_alone", "own_domain", "rms_errors_m", "running", "scenario_file"]


def navigation_alone(scenario: Scenario, folder: Path, use_sim_time: bool) -> list[NodeRow]:
    """The navigation node as hil.launch.py starts it on a vehicle."""
    (folder / "mission.yaml").write_text(dump_mission(scenario.mission))
    rows = HIL.nodes(mission=folder / "mission.yaml", out=folder / "run", use_sim_time=use_sim_time)
    return [row for row in rows if row.name == "navigation"]


class Player:
    """Stands in for a vehicle's sensors, and notes the stamp of the newest estimate."""

    def __init__(self, probe: Probe) -> None:
        self.outlets = {topic: probe.publisher(topic) for topic in USUAL_NAV_INPUTS}
        self.estimated_ns, self.estimate = 0, b""
        state = topics.NAV_STATE
        probe.node.create_subscription(message_class(state), state.name, self._hear, qos.LIVE_IN, raw=True)

    def is_heard(self) -> bool:
        return all(outlet.get_subscription_count() for outlet in self.outlets.values())

    def messages(self, encoder: Encoder, tick: Tick) -> list[tuple[Topic, bytes]]:
        """The attitude comes last, so that the estimate which answers it holds all of the others."""
        encoded = [pair for sample in tick.samples for pair in encoder.encode(sample) if pair[0] in self.outlets]
        return sorted(encoded, key=lambda pair: pair[0] is topics.IMU)

    def publish(self, messages: list[tuple[Topic, bytes]]) -> None:
        for topic, data in messages:
            self.outlets[topic].publish(data)

    def _hear(self, data: bytes) -> None:
        self.estimated_ns, self.estimate = stamp_ns_of(data), data
