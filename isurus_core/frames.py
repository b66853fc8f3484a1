"""Angles and rotations in the frames used inside: north-east-down world, forward-starboard-down body."""

import math
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import scipy  # it loads a part on first use, and a dive with no mounts never needs this one
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

Angle = TypeVar("Angle", float, Floats)

# A two-dimensional Gaussian holds 95 % inside this many standard deviations.
ELLIPSE_95 = math.sqrt(-2.0 * math.log(0.05))


def wrap(angle_rad: Angle) -> Angle:
    """The same direction, in [-pi, pi)."""
    return (angle_rad + math.pi) % math.tau - math.pi


def ned_R_body(heading_rad: ArrayLike, pitch_rad: ArrayLike, roll_rad: ArrayLike) -> "Rotation":
    """The rotation, or rotations, from body to world."""
    return scipy.spatial.transform.Rotation.from_euler(
        "ZYX", np.stack(np.broadcast_arrays(heading_rad, pitch_rad, roll_rad), axis=-1)
    )


def interpolate_angle(time_s: Floats, known_time_s: Floats, known_rad: Floats) -> Floats:
    """Linear interpolation the short way round, in [0, 2 pi)."""
    return np.interp(time_s, known_time_s, np.unwrap(known_rad)) % math.tau


def _semi_axes_m(cov_ne_m2: Floats) -> tuple[Floats, Floats]:
    north, cross, east = cov_ne_m2[..., 0, 0], cov_ne_m2[..., 0, 1], cov_ne_m2[..., 1, 1]
    mean, spread = (north + east) / 2, np.hypot((north - east) / 2, cross)
    return np.sqrt(mean + spread), np.sqrt(np.maximum(mean - spread, 0.0))


def ellipse(cov_ne_m2: Floats) -> tuple[Floats, Floats, Floats]:
    """The 1-sigma major and minor semi-axes, and the major axis's bearing, of covariances shaped (..., 2, 2)."""
    bearing_rad = np.arctan2(2 * cov_ne_m2[..., 0, 1], cov_ne_m2[..., 0, 0] - cov_ne_m2[..., 1, 1]) / 2 % math.pi
    return *_semi_axes_m(cov_ne_m2), bearing_rad


def radius_95(cov_ne_m2: Floats) -> Floats:
    """The radius of the circle that holds the true position 95 times in 100, by Leenhouts's cubic (within 0.3 %)."""
    major_m, minor_m = _semi_axes_m(cov_ne_m2)
    ratio = minor_m / np.maximum(major_m, 1e-300)
    return major_m * np.polyval([0.371625, 0.114276, 0.004071, 1.960790], ratio)
