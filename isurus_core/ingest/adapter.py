"""One input of the mission, compiled. The nodes give it one message at a time, and the readers a whole bag or table."""

import re

import numpy as np

from isurus_core.ingest import mounts, readings
from isurus_core.ingest.mounts import Placement
from isurus_core.ingest.transforms import FrameTree, is_world
from isurus_core.mission import Mission
from isurus_core.mission.reading import Input
from isurus_core.streams import STREAMS
from isurus_core.streams.axes import Axes, has_marine_axes
from isurus_core.streams.elementwise import Values
from isurus_core.streams.standard import Standard

TAKES_OVER_AFTER_S = 3.0  # of silence from a topic's preferred frame, another frame's messages are used
_MAX_FRAMES = 1000


class Adapter:
    """`standard` is that of the message type; a table, or a type that the user maps, has none."""

    def __init__(
        self, stream: str, label: str, given: Input, standard: Standard | None, mission: Mission, tree: FrameTree
    ) -> None:
        self.kind = STREAMS[stream]
        self.label = label
        self._given = given
        self._standard = standard
        self._mission = mission
        self._tree = tree
        self._placed: dict[str, tuple[Axes, Placement]] = {}

    def read(self, quantities: Values, frame: str) -> Values:
        """Quantities that are all in one frame, as `readings.read` gives them."""
        axes, _ = self._placed.get(frame) or self.place(quantities, frame)
        return readings.read(self.kind, quantities, axes, self._mission)

    def placed(self, frame: str) -> tuple[Axes, Placement] | None:
        """None until a sample in that frame has shown how it is mounted."""
        return self._placed.get(frame)

    def forget_mounts(self) -> None:
        """For when tf has changed."""
        self._placed.clear()

    def refusal(self, frame: str) -> str:
        """Why a frame's messages are something else, or "". The user may say that the frame's name is wrong."""
        if self.kind.over_ground:
            in_world = is_world(frame) or bool(re.search(self.kind.in_world_axes, self.label))
            return "world_frame" * (in_world and not (self._given.frame or self._given.frame_id))
        is_pose = self.kind.place and self._standard and "x" in self._standard.fields
        return "relative_frame" * bool(is_pose and frame and not is_world(frame) and not self._given.frame)

    def preference(self, frame: str) -> tuple[bool, ...]:
        """Of two instruments on one topic, the lower is used; of equals, the one that was heard first."""
        unlikely = re.search(self.kind.unlikely_frames, frame or " ", re.IGNORECASE)
        return frame.lstrip("/") != self._given.frame_id, bool(unlikely), frame.lstrip("/") not in self._tree

    def may_stand_in(self, frame: str, preferred: str) -> bool:
        """Whether a frame's messages can be used while those of the preferred one are missing."""
        if self.preference(frame)[:2] > self.preference(preferred)[:2]:
            return False
        levers_m = [placed[1].mount.lever_body_m for each in (frame, preferred) if (placed := self.placed(each))]
        return (
            self.kind.stands_in_anywhere or len(levers_m) < 2 or bool(np.allclose(levers_m[0], levers_m[1], atol=0.1))
        )

    def _is_marine(self, quantities: Values, frame: str) -> bool:
        if self._given.frame:
            return self._given.frame in ("ned", "fsd")
        usual = self._standard.frame if self._standard else None
        if has_marine_axes(frame) or ("heading_deg" in quantities and self.kind.orients):
            return True
        if self.kind.orients:
            in_marine_vehicle = bool(self._tree.marine_bodies) and mounts.looks_down(frame, self._tree)
            return in_marine_vehicle or has_marine_axes(str(np.ravel(quantities.get("world", ""))[0]))
        return usual not in ("flu", "enu")

    def place(self, quantities: Values, frame: str) -> tuple[Axes, Placement]:
        name = self._tree.spelt((self._given.frame_id or frame).lstrip("/"))
        marine = self._is_marine(quantities, name)

        def placed(rolled: bool) -> tuple[Axes, Placement]:
            placement = mounts.place(self.kind, self.label, name, rolled, self._tree, self._mission)
            return Axes(marine, placement.turn_deg), placement

        # For numbers in marine axes, some labs' tf holds those very axes, and others' a forward-left-up link. The two
        # differ by half a roll: a DVL looks down, and a vehicle is upright.
        turns = marine and self.kind.mounting is not None and self.kind.mounting.turn == "axes"
        found = placed(turns and not self.kind.orients and mounts.looks_down(name, self._tree))
        if turns and self.kind.orients and (other := placed(True))[1].mount != found[1].mount:
            upright = [self._uprightness(quantities, each[0]) for each in (other, found)]
            found = found if upright[1] > upright[0] + 0.5 else other
            if not np.isfinite(upright).all():
                return found
        if len(self._placed) < _MAX_FRAMES:
            self._placed[frame] = found
        return found

    def _uprightness(self, quantities: Values, axes: Axes) -> float:
        reading = readings.read(self.kind, quantities, axes, self._mission)
        cosines = np.atleast_1d(np.cos(reading["pitch_rad"]) * np.cos(reading["roll_rad"]))
        return float(np.median(cosines[np.isfinite(cosines)])) if np.isfinite(cosines).any() else np.nan
