"""The static transforms of a vehicle, and where they put a frame on its body."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.axes import has_marine_axes

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

_WORLD = re.compile(
    r"(^|/)(map|odom|world|earth|utm|ecef|enu|ned|local|local_origin)(_(ned|enu|frd|frame|combined))?$", re.IGNORECASE
)
_BODIES = (r"(^|[/_])base_link$", r"(^|[/_])(base|body|hull|vehicle|chassis)(_link|_frame|_footprint)?(_ned|_f[sr]d)?$")
_POSE = [f"transforms.transform.translation.{axis}" for axis in "xyz"] + [
    f"transforms.transform.rotation.{axis}" for axis in "xyzw"
]
LINK_PATHS = ("transforms.header.frame_id", "transforms.child_frame_id", *_POSE)
_MAX_FRAMES = 10_000


class Link(NamedTuple):
    parent: str
    child: str
    pose: tuple[float, ...]  # x, y, z, and a quaternion

    @property
    def is_identity(self) -> bool:
        return not any(self.pose[:6])


def is_static_tf(topic: str, message_type: str) -> bool:
    return topic.endswith(topics.TF_STATIC.name) and message_type == topics.TF_STATIC.type


def is_moving_tf(topic: str, message_type: str) -> bool:
    return topic.endswith(topics.TF.name) and message_type == topics.TF.type


def is_body(frame: str) -> bool:
    return any(re.search(pattern, frame) for pattern in _BODIES)


def half_roll() -> "Rotation":
    """Between forward-left-up and forward-starboard-down."""
    return scipy.spatial.transform.Rotation.from_quat([1.0, 0.0, 0.0, 0.0])


def is_world(frame: str) -> bool:
    return bool(_WORLD.search(frame))


def links_of(columns: Sequence[Sequence[Any]]) -> Iterator[Link]:
    """Of one TFMessage, from its lists in the order of LINK_PATHS."""
    for parent, child, *pose in zip(*columns, strict=True):
        if parent and child and all(abs(part) < 1e7 for part in pose) and sum(map(abs, pose[3:])) > 1e-6:
            yield Link(parent.lstrip("/"), child.lstrip("/"), tuple(map(float, pose)))


class FrameTree:
    """`base_frame` is the body's, where the user names it."""

    def __init__(self, base_frame: str | None = None) -> None:
        self.base_frame = base_frame and base_frame.lstrip("/")
        self.links: dict[str, Link] = {}  # by child
        self.changed: set[str] = set()  # the frames that were given two places
        self._repeated: dict[str, Link] = {}  # the first of each frame's links on /tf
        self._moving: set[str] = set()
        self.marine_bodies: set[str] = set()  # forward-starboard-down, though their names do not say so

    def note_axes(self, link: Link) -> bool:
        """A vehicle is upright, so a body whose z lies along that of a north-east-down world has it pointing down.

        Returns whether that is news.
        """
        x, y, z, w = link.pose[3:]
        along = z * z + w * w > 3 * (x * x + y * y)
        body = is_body(link.child) or link.child == self.base_frame
        if (
            not (along and body and is_world(link.parent) and has_marine_axes(link.parent))
            or link.child in self.marine_bodies
        ):
            return False
        self.marine_bodies.add(link.child)
        return True

    def add(self, link: Link) -> bool:
        """Whether it is news. A later link replaces an earlier one, unless it only says that there is no mount."""
        self.note_axes(link)
        before = self.links.get(link.child)
        if before == link or (before and link.is_identity) or len(self.links) >= _MAX_FRAMES:
            return False
        if before and not before.is_identity and not np.allclose(before.pose, link.pose, atol=1e-3):
            self.changed.add(link.child)
        self.links[link.child] = link
        return True

    def add_if_steady(self, link: Link) -> bool:
        """For a link on /tf, where ROS 1's publishers repeat a mount. It counts once it has come twice alike.

        Returns whether the tree has changed.
        """
        if is_world(link.parent) or is_body(link.child) or link.child in self._moving:
            return self.note_axes(link)
        free = link.child not in self.links or self.links[link.child].is_identity
        if (before := self._repeated.get(link.child)) is None:
            if free and len(self._repeated) < _MAX_FRAMES:
                self._repeated[link.child] = link
            return False
        if before == link:
            return free and self.add(link)
        self._moving.add(link.child)
        return self.links.get(link.child) == before and bool(self.links.pop(link.child))

    def spelt(self, frame: str) -> str:
        """As the tree has it. A driver and the vehicle's description often differ on whether it has a prefix."""
        if not frame or frame in self:
            return frame
        alike = [name for name in self.links if name.endswith(f"/{frame}") or frame.endswith(f"/{name}")]
        return alike[0] if len(alike) == 1 else frame

    def __contains__(self, frame: str) -> bool:
        return frame in self.links or any(link.parent == frame for link in self.links.values())

    def on_body(self, frame: str) -> tuple[Floats, "Rotation"] | None:
        """The frame's origin in the body's forward-left-up axes, and the rotation from its axes to those."""
        if frame not in self or is_world(frame):
            return None
        root, place_m, turn = self._from_root(frame)
        if (body := self._body(frame, root)) is None:
            return None
        _, body_place_m, body_turn = self._from_root(body)
        is_marine = has_marine_axes(body) or body in self.marine_bodies
        body_R_root = half_roll() * body_turn.inv() if is_marine else body_turn.inv()
        return body_R_root.apply(place_m - body_place_m), body_R_root * turn

    def _chain(self, frame: str) -> list[str]:
        """The frame and those above it. The world is no part of the vehicle."""
        chain = [frame]
        while (link := self.links.get(chain[-1])) and link.parent not in chain and not is_world(link.parent):
            chain.append(link.parent)
        return chain

    def _body(self, frame: str, root: str) -> str | None:
        near_first = dict.fromkeys([*self._chain(frame), *self.links])
        named = [f"^{re.escape(self.base_frame)}$"] if self.base_frame else []
        for pattern in (*named, *_BODIES):
            for name in near_first:
                if re.search(pattern, name) and self._chain(name)[-1] == root:
                    return name
        return None

    def _from_root(self, frame: str) -> tuple[str, Floats, "Rotation"]:
        *below, root = self._chain(frame)
        place_m = np.zeros(3)
        turn = scipy.spatial.transform.Rotation.identity()
        for pose in (self.links[name].pose for name in reversed(below)):
            place_m = place_m + turn.apply(pose[:3])
            turn = turn * scipy.spatial.transform.Rotation.from_quat(pose[3:])
        return root, place_m, turn
