"""The message types that give a stream without a map."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from isurus_core.streams.elementwise import Values

BARE = 3  # the rank of a bare number, whose unit and sign its topic's name can only suggest
NEVER = re.compile(
    r"/(truth|nav|smoother)/|ground_?truth|(^|[/_])(cmd|command|desired|setpoint|goal|target)($|[/_])", re.IGNORECASE
)
NUMBERS = [f"std_msgs/msg/{name}" for name in ("Float32", "Float64", "Int16", "Int32", "Int64", "UInt16", "UInt32")]
JOINT_STATE = "sensor_msgs/msg/JointState"
ODOMETRY = "nav_msgs/msg/Odometry"
POSES = {
    "geometry_msgs/msg/PoseWithCovarianceStamped": "pose.pose",
    ODOMETRY: "pose.pose",
    "geometry_msgs/msg/PoseStamped": "pose",
}


@dataclass(frozen=True)
class Standard:
    """How one message type gives one stream. `finish` takes one message's values, or arrays of many."""

    type: str
    fields: dict[str, str]  # the path of each quantity, and of whatever else `finish` or the stream's reader needs
    finish: Callable[[Values], Values] = lambda values: values
    frame: str | None = None
    hint: str = "$^"  # a pattern that the name of a likely topic has
    by_type: bool = True  # whether a topic without the hint is a candidate too
    not_if: str = "$^"  # a pattern in the name of a topic that is taken only if the mission names it
    only_if: str = ""  # a pattern without which the type means something else
    outranks_ours: bool = False  # it states what our own type leaves to convention
    under_our_name: bool = True  # it is taken under our name for the stream, as a sensor that was remapped

    def rank(self, topic: str) -> int | None:
        """Lower is likelier, and None is never taken unless the mission names it."""
        if NEVER.search(topic) or re.search(self.not_if, topic, re.IGNORECASE):
            return None
        if re.search(self.hint, topic, re.IGNORECASE):
            return BARE if self.type in NUMBERS else 1
        return 2 if self.by_type else None


def xyz(path: str, *names: str) -> dict[str, str]:
    return {name: f"{path}.{axis}" for name, axis in zip(names, "xyzw", strict=False)}


def same(*names: str) -> dict[str, str]:
    return {name: name.removesuffix("_deg") for name in names}


def bare(quantity: str, hint: str = "$^") -> list[Standard]:
    return [Standard(name, {quantity: "data"}, hint=hint, by_type=False) for name in NUMBERS]


def pose_frames(message_type: str) -> dict[str, str]:
    return {"world": "header.frame_id"} | ({"frame_id": "child_frame_id"} if message_type == ODOMETRY else {})
