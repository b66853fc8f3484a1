"""How an instrument's numbers relate to the body."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from isurus_core.frames import ned_R_body
from isurus_core.streams.elementwise import Value

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

Quaternion = tuple[Value, Value, Value, Value]  # x, y, z, w, of any length


def has_marine_axes(frame: str) -> bool:
    """REP 103 and 145 mark north-east-down and forward-starboard-down by a suffix on the frame's name."""
    return frame.lower().endswith(("_ned", "_fsd", "_frd")) or frame.lower() == "ned"


@dataclass(frozen=True)
class Axes:
    marine: bool  # north-east-down and forward-starboard-down, or else those of REP 103
    turn_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the mount's yaw, pitch and roll

    @cached_property
    def turned(self) -> bool:
        return any(self.turn_deg)

    @cached_property
    def body_R_sensor(self) -> list[list[float]]:
        return self._rotation.as_matrix().tolist()

    @cached_property
    def sensor_q_body(self) -> Quaternion:
        return tuple(self._rotation.inv().as_quat().tolist())

    @property
    def _rotation(self) -> "Rotation":
        return ned_R_body(*np.radians(self.turn_deg))
