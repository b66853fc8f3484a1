"""The navigation node's part in tf: it reads the vehicle's mounts there, and publishes what nobody else does."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from isurus_core.formats.bags.decode import Layout
from isurus_core.formats.bags.decode_one import MessageDecoder
from isurus_core.formats.bags.definitions import Definitions
from isurus_core.ingest.transforms import LINK_PATHS, FrameTree, Link, links_of
from isurus_core.messages import topics
from isurus_core.messages.convert import quaternion_of
from isurus_core.messages.health import Health, Level
from isurus_core.ros.node import IsurusNode
from isurus_core.samples import NavEstimate

_DISCOVERY_S = 2.0  # by then, another node's latched transforms have come
_GONE_AFTER_S = 5.0
_ODOM_OLD_AFTER_S = 1.0
_STAMP = "transforms.header.stamp"


class Frames:
    def __init__(self, node: IsurusNode) -> None:
        self._node = node
        self._wanted = {
            "odom": node.parameter("publish_map_to_odom", True, "Publish the transform from map to odom."),
            "base_link": node.parameter(
                "publish_odom_to_base_link", True, "Publish the transform from odom to base_link."
            ),
        }
        layout = Layout(Definitions().resolve(topics.TF.type, ""), topics.TF.type, [*LINK_PATHS, _STAMP], certain=True)
        self._decode = MessageDecoder(layout)
        self._sent: dict[bytes, None] = {}  # lately, since our own transforms come back to us
        self._mounts: list[tuple[str, str, tuple[float, ...]]] = []
        self._sent_static: set[bytes] = set()
        self._static: list[str] | None = None  # the frames whose mounts we publish
        self._moving_s: dict[str, float] = {}  # when another node last published each child on /tf
        self._their_odom: deque[tuple[float, tuple[float, ...]]] = deque(maxlen=50)
        self._hears_tf = False
        self._began_s = math.inf
        self._on_change: Callable[[], None] = lambda: None
        self.tree = FrameTree()

    def listen(self, on_change: Callable[[], None]) -> None:
        """Waits a moment for the mounts, so that the first samples are read with them."""
        node = self._node
        self.tree.base_frame = (node.mission.inputs.base_frame or node.encoder.frame("base_link")).lstrip("/")
        self._began_s = time.monotonic()
        node.listen(topics.TF_STATIC, self._on_static)
        node.pause(0.3)
        while (
            self._others(topics.TF_STATIC) and not self.tree.links and time.monotonic() < self._began_s + _DISCOVERY_S
        ):
            node.pause(0.05)
        self._on_change = on_change
        self._look()
        node.pause(0.2 * self._hears_tf)
        node.every(0.5, self._look)

    def publish_mounts(self) -> None:
        encoder = self._node.encoder
        self._mounts = self._mounts or encoder.mount_links(self._node.mission.mounts)
        links = [link for link in self._mounts if not self._is_anothers(link[1])]
        if (children := [link[1] for link in links]) != self._static:
            self._static = children
            self._send(topics.TF_STATIC, encoder.transforms(0.0, links))

    def publish(self, estimate: NavEstimate) -> None:
        encoder = self._node.encoder
        links = encoder.estimate_links(estimate)
        if self._hears_tf or self.tree.links or not all(self._wanted.values()):
            links = [link for link in links if self._publishes(link[1])]
            if not self._publishes("base_link") and links:
                pose = self._map_to_their_odom(estimate)
                links = [("map", "odom", pose)] if pose else []
            if not links:
                return
        self._send(topics.TF, encoder.transforms(estimate.time_s, links))

    def health(self, time_s: float) -> Health:
        frame = self._node.encoder.frame
        taken = [frame(child) for child, wanted in self._wanted.items() if wanted and self._is_anothers(child)]
        values = {"published": ", ".join(frame(child) for child in self._wanted if self._publishes(child))}
        fresh = bool(self._their_odom) and time_s - self._their_odom[-1][0] < _GONE_AFTER_S
        if self._publishes("odom") and not self._publishes("base_link") and not fresh:
            message = f"map to odom needs another node's transform from {frame('odom')} to {frame('base_link')}"
            return Health("tf", Level.WARN, message, values)
        if taken:
            message = f"another node publishes the transform to {' and '.join(taken)}, so this one does not"
            return Health("tf", Level.WARN, f"{message}: turn one of them off", values)
        return Health("tf", Level.OK, "no transform is published twice", values)

    def _publishes(self, child: str) -> bool:
        return self._wanted[child] and not self._is_anothers(child)

    def _is_anothers(self, child: str) -> bool:
        name = self._node.encoder.frame(child)
        return name in self.tree.links or time.monotonic() - self._moving_s.get(name, -math.inf) < _GONE_AFTER_S

    def _others(self, topic: topics.Topic) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(topic.name)) > 1)

    def _look(self) -> None:
        # Alone on /tf, a node would only spend time on hearing itself.
        if not self._hears_tf and self._others(topics.TF):
            self._hears_tf = True
            self._node.listen(topics.TF, self._on_moving)
        if time.monotonic() > self._began_s + _DISCOVERY_S:
            self.publish_mounts()

    def _send(self, topic: topics.Topic, data: bytes) -> None:
        if self._hears_tf and topic is topics.TF:
            self._sent[_key(data)] = None
            if len(self._sent) > 5000:
                del self._sent[next(iter(self._sent))]
        elif topic is topics.TF_STATIC:
            self._sent_static.add(_key(data))
        self._node.send(topic, data)

    def _links(self, data: bytes) -> tuple[list[Link], float]:
        """With the stamp of the first, on the node's clock."""
        values = self._decode(data)
        if not values or not values[LINK_PATHS[0]]:
            return [], math.nan
        stamp_s = values[f"{_STAMP}.sec"][0] - self._node.encoder.epoch_ns / 1e9 + values[f"{_STAMP}.nanosec"][0] / 1e9
        return list(links_of([values[path] for path in LINK_PATHS])), stamp_s

    def _on_static(self, data: bytes) -> None:
        if _key(data) not in self._sent_static and True in [self.tree.add(link) for link in self._links(data)[0]]:
            self._on_change()
            if self._static is not None:
                self.publish_mounts()

    def _on_moving(self, data: bytes) -> None:
        if _key(data) in self._sent:
            return
        frame = self._node.encoder.frame
        links, stamp_s = self._links(data)
        for link in links:
            if link.child in self._moving_s or len(self._moving_s) < 10_000:
                self._moving_s[link.child] = time.monotonic()
            if (link.parent, link.child) == (frame("odom"), frame("base_link")):
                self._their_odom.append((stamp_s, link.pose))
        if True in [self.tree.add_if_steady(link) for link in links]:
            self._on_change()

    def _map_to_their_odom(self, e: NavEstimate) -> tuple[float, ...] | None:
        """What puts base_link at our estimate when it is joined to the other node's odometry."""
        at_s, pose = min(self._their_odom, key=lambda each: abs(each[0] - e.time_s), default=(math.inf, ()))
        attitude = quaternion_of(e.heading_rad, e.pitch_rad, e.roll_rad)
        late_s = at_s - e.time_s
        place_m = [e.east_m + late_s * e.velocity_east_mps, e.north_m + late_s * e.velocity_north_mps, -e.depth_m]
        if not (abs(late_s) < _ODOM_OLD_AFTER_S and math.isfinite(sum(place_m) + sum(attitude))):
            return None
        map_R_odom = Rotation.from_quat(attitude) * Rotation.from_quat(pose[3:]).inv()
        return (*(np.array(place_m) - map_R_odom.apply(pose[:3])).tolist(), *map_R_odom.as_quat().tolist())


def _key(data: bytes) -> bytes:
    """The middleware may pad a message, and say so in its first bytes."""
    return data[4:].rstrip(b"\0")
