"""Where an instrument sits and how it is turned: as the mission says, or else as tf says of its messages' frame."""

import math
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import ned_R_body
from isurus_core.ingest.transforms import FrameTree, half_roll, is_world
from isurus_core.mission import Mission
from isurus_core.mission.schema import Mount
from isurus_core.mounting import beam_body
from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Kind, Mounting

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

_LEVER = ("forward", "starboard", "down")
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")
_SAME_M = 0.05
_SAME_DEG = 1.0


class Placement(NamedTuple):
    mount: Mount
    findings: tuple[Finding, ...] = ()

    @property
    def turn_deg(self) -> tuple[float, float, float]:
        return self.mount.yaw_deg, self.mount.pitch_deg, self.mount.roll_deg


def place(kind: Kind, label: str, frame: str, rolled: bool, tree: FrameTree, mission: Mission) -> Placement:
    """`rolled` says that the frame's own axes are forward-starboard-down, as are the numbers that are given in it."""
    if (mounting := kind.mounting) is None:
        return Placement(Mount())
    key = mounting.key
    given: Mount = getattr(mission.mounts, key)
    said = given.model_fields_set or {*_LEVER, *_ANGLES} if key in mission.mounts.model_fields_set else set()
    note = partial(Finding, stream=kind.name, source=label)
    name_the_frame = f"Name its frame as inputs.{kind.name}.frame_id, or give mounts.{key}."
    guessed = not frame or {"": False, "unknown": frame not in tree, "world": is_world(frame)}[mounting.unnamed_if]
    if guessed:
        likely = _likely_frames(mounting, tree)
        if len({tuple(np.round(tree.on_body(name)[0], 2)) for name in likely}) > 1 and not said:  # type: ignore[index]
            message = f"{label} names no frame, and tf has several that could be its own: {', '.join(likely[:10])}"
            return Placement(given, (note("frame_unknown", "warning", message, name_the_frame),))
        frame = likely[0] if likely else ""
    found = _from_tf(mounting.turn, frame, rolled, tree) if frame else None
    if found is None:
        if frame and tree.links and not said and not re.search("base_link|^(map|odom|world)", frame):
            message = f"tf has no mount for {frame}, the frame of {label}, so it is taken to lie at the body's origin"
            cure = f"Publish that transform, name the body's frame as inputs.base_frame, or give mounts.{key}."
            return Placement(given, (note("frame_unknown", "info", message, cure),))
        return Placement(given)

    findings = []
    taken = [name for names in (_LEVER, _ANGLES) if not said & set(names) for name in names]
    if guessed and "yaw_deg" in taken and mounting.turn != "beam":
        # Numbers that name no frame may well be in the body's axes already.
        taken = [name for name in taken if name in _LEVER]
        if (turn_deg := _apart_deg(mounting.turn, found, given)) > _SAME_DEG:
            message = f"tf turns {frame} by {turn_deg:.0f}°, but {label} names no frame, and is read in the body's axes"
            findings.append(note("frame_unknown", "warning", message, name_the_frame, size=turn_deg))
    findings += [
        note("mounts_disagree", "warning", *each) for each in _disagreements(mounting, frame, found, given, said, tree)
    ]
    news = {name: getattr(found, name) for name in taken if getattr(found, name)}
    if not news:
        return Placement(given, tuple(findings))
    message = f"the mount of {label} is taken from {frame} in tf: {_describe(Mount(**news))}"
    findings.append(note("mount_from_tf", "info", message, f"If that is wrong, give mounts.{key} in the mission file."))
    return Placement(Mount(**given.model_dump(exclude_unset=True) | news), tuple(findings))


def _likely_frames(mounting: Mounting, tree: FrameTree) -> list[str]:
    named = [name for name in tree.links if re.search(mounting.frames, name.rpartition("/")[2], re.IGNORECASE)]
    on_body = [name for name in named if tree.on_body(name)]
    # Our own node puts each frame that nobody else has at the body's origin.
    return [name for name in on_body if not tree.links[name].is_identity] or on_body


def _disagreements(
    mounting: Mounting, frame: str, found: Mount, given: Mount, said: set[str], tree: FrameTree
) -> Iterator[tuple[str, str]]:
    """A message and a cure for each. `said` are the keys of the mount that the mission gives."""
    differences = []
    if (lever_m := math.dist(found.lever_body_m, given.lever_body_m)) > _SAME_M and said & set(_LEVER):
        differences.append(f"{lever_m:.2f} m")
    if (turn_deg := _apart_deg(mounting.turn, found, given)) > _SAME_DEG and said & set(_ANGLES):
        differences.append(f"{turn_deg:.0f}°")
    if differences:
        message = f"mounts.{mounting.key} and tf's {frame} differ by {' and '.join(differences)}; the mission's is used"
        yield message, f"Correct the one that is wrong. According to tf, the mount is {_describe(found)}."
    if frame in tree.changed:
        yield f"tf gives {frame} more than one place; the last is used", f"Give the right one as mounts.{mounting.key}."


def with_mounts(mission: Mission, by_stream: dict[str, Mount]) -> Mission:
    found = [(its.key, mount) for stream, mount in by_stream.items() if (its := STREAMS[stream].mounting)]
    changed = {key: mount for key, mount in found if mount != getattr(mission.mounts, key)}
    return mission.model_copy(update={"mounts": mission.mounts.model_copy(update=changed)}) if changed else mission


def looks_down(frame: str, tree: FrameTree) -> bool:
    """Whether tf has the frame's z axis pointing down."""
    pose = tree.on_body(frame)
    return pose is not None and bool(pose[1].apply([0.0, 0.0, 1.0])[2] < -1e-6)


def _from_tf(turn: str, frame: str, rolled: bool, tree: FrameTree) -> Mount | None:
    pose = tree.on_body(frame)
    if pose is None or np.abs(pose[0]).max() > 100:
        return None
    body_R_sensor = half_roll() * pose[1] if rolled else half_roll() * pose[1] * half_roll()
    angles_deg = np.zeros(3)
    if turn == "axes":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # with its nose straight up or down, any of the equal answers will do
            angles_deg = body_R_sensor.as_euler("ZYX", degrees=True)
    elif turn == "beam" and (beam := body_R_sensor.apply([1.0, 0.0, 0.0]))[2] > 0.25:
        # A Range is measured along x. A frame whose x is level says where the altimeter is, and not where it looks.
        angles_deg = np.degrees([0.0, math.atan2(beam[0], beam[2]), -math.asin(np.clip(beam[1], -1, 1))])
    values = np.round([*half_roll().apply(pose[0]), *angles_deg], 6) + 0.0
    return Mount(**dict(zip((*_LEVER, *_ANGLES), values.tolist(), strict=True)))


def _apart_deg(turn: str, one: Mount, other: Mount) -> float:
    def rotation(mount: Mount) -> "Rotation":
        return ned_R_body(*np.radians([getattr(mount, name) for name in _ANGLES]))

    if turn == "beam":
        return math.degrees(math.acos(min(float(np.dot(beam_body(one), beam_body(other))), 1.0)))
    return math.degrees((rotation(one).inv() * rotation(other)).magnitude()) if turn == "axes" else 0.0


def _describe(mount: Mount) -> str:
    return "{" + ", ".join(f"{name}: {value:.4g}" for name, value in mount if value) + "}"
