"""Between the body's axes and those of a sensor that is mounted turned."""

import math
from typing import TYPE_CHECKING

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ned_R_body
from isurus_core.mission.schema import Mount

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation


def _turned(mount: Mount) -> bool:
    return bool(mount.yaw_deg or mount.pitch_deg or mount.roll_deg)


def _body_R_sensor(mount: Mount, back: bool = False) -> "Rotation":
    rotation = ned_R_body(*np.radians([mount.yaw_deg, mount.pitch_deg, mount.roll_deg]))
    return rotation.inv() if back else rotation


def beam_body(mount: Mount) -> tuple[float, float, float]:
    """Where a beam that usually looks down points, in the body's axes."""
    forward, starboard, down = _body_R_sensor(mount).apply([0.0, 0.0, 1.0]).tolist()
    return forward, starboard, down


def body_attitude(mount: Mount, angles_rad: Floats, back: bool = False) -> Floats:
    """Rows of the compass's heading, pitch and roll as the body's, or `back`."""
    if not _turned(mount):
        return angles_rad
    known = np.isfinite(angles_rad).all(axis=1)
    turned_rad = np.full_like(angles_rad, np.nan)
    if known.any():
        turned_rad[known] = (ned_R_body(*angles_rad[known].T) * _body_R_sensor(mount, back).inv()).as_euler("ZYX")
        turned_rad[known, 0] %= math.tau
    return turned_rad


def body_velocity(mount: Mount, velocity_mps: Floats) -> Floats:
    """Rows of the DVL's forward, starboard and down as the body's."""
    return velocity_mps @ _body_R_sensor(mount).as_matrix().T if _turned(mount) else velocity_mps
