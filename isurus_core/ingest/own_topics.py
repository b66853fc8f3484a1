"""The messages of our own graph, as samples."""

import math
from collections.abc import Callable
from typing import Any

from isurus_core.formats.bags.decode import Layout
from isurus_core.formats.bags.decode_one import field_getter
from isurus_core.ingest.adapter import Adapter
from isurus_core.ingest.topic_map import TopicMap, wanted_paths
from isurus_core.ingest.transforms import FrameTree
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.convert import (
    PLAIN,
    Sample,
    heading_of,
    pressure_law,
)
from isurus_core.messages.definitions import typestore
from isurus_core.messages.topics import Topic
from isurus_core.mission.reading import Input
from isurus_core.mission.schema import Mission
from isurus_core.payload import (
    EchogramSample,
    PlanktonSample,
)
from isurus_core.samples import (
    NavEstimate,
    RangeVerdict,
)
from isurus_core.streams import BY_TOPIC
from isurus_core.streams.declaration import Kind
from isurus_core.vehicle import HandledSample, TruthSample

_NS = 1_000_000_000


class Decoder:
    """Messages on our topics to samples in the body's axes. `epoch_ns` is the stamp of `time_s` 0."""

    def __init__(self, epoch_ns: int, mission: Mission = PLAIN) -> None:
        self.epoch_ns = epoch_ns
        self._mission = mission
        self._store = typestore()
        self._by_topic: dict[Topic, Callable[[float, Any], Sample]] = {
            topics.ECHOGRAM: lambda t, m: EchogramSample(
                t, m.upward, tuple(m.frequencies.tolist()), m.bin_size, m.sv.reshape(len(m.frequencies), -1)
            ),
            topics.PLANKTON: lambda t, m: PlanktonSample(t, m.volume, tuple(m.counts.tolist())),
            topics.HANDLED: lambda t, _: HandledSample(t),
            **{commands.topic: commands.decode for commands in COMMANDS.values()},
            topics.TRUTH: _truth,
            topics.NAV_STATE: _estimate,
            topics.VERDICT: lambda t, m: RangeVerdict(t, m.beacon, m.range, m.residual, m.accepted, m.reason),
        }

    def decode(self, topic: Topic, data: bytes) -> Sample:
        return self.convert(topic, self._store.deserialize_cdr(data, topic.type))

    def convert(self, topic: Topic, message: Any) -> Sample:
        """From a message object, be it of `rosbags` or of `rclpy`. One without a header has NaN for its time."""
        if topic not in self._by_topic:
            self._by_topic[topic] = self._of_stream(BY_TOPIC[topic])
        if not hasattr(message, "header"):
            return self._by_topic[topic](math.nan, message)
        stamp = message.header.stamp
        return self._by_topic[topic]((stamp.sec * _NS + stamp.nanosec - self.epoch_ns) / 1e9, message)

    def _of_stream(self, kind: Kind) -> Callable[[float, Any], Sample]:
        """By the rules that read any driver's messages, but with the simulator's own law of pressure."""
        topic = kind.topic
        message_type = topic.type
        layout = Layout(self._store.fielddefs, message_type, wanted_paths(kind.name, topic.name, message_type, Input()))
        fields_of = field_getter(layout)
        topic_map = TopicMap(kind.name, topic.name, layout, Input())
        adapter = Adapter(kind.name, topic.name, Input(), topic_map.standard, self._mission, FrameTree())
        surface_pa, pascals_per_m = pressure_law(self._mission)

        def convert(time_s: float, message: Any) -> Sample:
            reading = adapter.read(topic_map.quantities(fields_of(message)), "")
            if kind.from_pressure:
                reading["depth"] = (reading["pressure"] - surface_pa) / pascals_per_m
            return kind.sample_of(time_s, reading)

        return convert


def _body(vector: Any) -> tuple[float, float, float]:
    return vector.x, -vector.y, -vector.z


def _pose(m: Any) -> tuple[float, float, float, float, float, float]:
    return m.position.y, m.position.x, -m.position.z, heading_of(m.yaw), -m.pitch, m.roll


def _truth(time_s: float, m: Any) -> TruthSample:
    current_east, current_north = m.current.tolist()
    rest = current_north, current_east, m.rpm, m.rudder, m.dive, m.power, m.energy_used_wh
    return TruthSample(time_s, *_pose(m), *_body(m.twist.linear), *_body(m.twist.angular), *rest)


def _estimate(time_s: float, m: Any) -> NavEstimate:
    ee, ne, _, nn = m.position_covariance.tolist()
    (v_east, v_north), (c_east, c_north) = m.velocity.tolist(), m.current.tolist()
    odom_east, odom_north = m.odom_position.tolist()
    return NavEstimate(
        time_s, *_pose(m), nn, ne, ee, v_north, v_east, m.water_speed, c_north, c_east, odom_north, odom_east
    )
