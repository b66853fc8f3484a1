"""The boat, and how it moved at each ping. A horizontal vector is the complex number north + i east."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats

Vectors = NDArray[np.complex128]

EARTH_RADIUS_M = 6.371e6
_SHORTEST_SPAN_S = 5.0  # over less, the GNSS noise would pass for speed
_LONGEST_SPAN_S = 150.0  # over more, the boat may have done anything
_FASTEST_MPS = 15.0
STEERAGE_MPS = 0.3  # below it, the course says little about where the bow points
_USUAL_SPEED_MPS = 2.0


@dataclass(frozen=True)
class Boat:
    """From the GNSS antenna to the transducer. None is not known, and is estimated about zero."""

    forward_m: float | None = None
    starboard_m: float | None = None
    transducer_depth_m: float | None = None
    gnss_sigma_m: float | None = None
    down_m: float | None = None
    range_offset_m: float | None = None  # by which every range reads long


@dataclass(frozen=True)
class Motion:
    velocity_mps: Vectors
    velocity_sigma_mps: Floats
    facing: Vectors  # where the bow points; shorter than 1 where that is in doubt


def motion_of(time_s: Floats, place_m: Vectors, heading_rad: Floats, tracked_mps: Vectors) -> Motion:
    """Where `tracked_mps` is NaN, from the neighbouring pings. Where `heading_rad` is, the bow follows the course."""
    before = np.maximum(np.searchsorted(time_s, time_s - _SHORTEST_SPAN_S, "right") - 1, 0)
    after = np.minimum(np.searchsorted(time_s, time_s + _SHORTEST_SPAN_S), len(time_s) - 1)
    rows = np.stack([before, after])
    span_s = time_s[rows] - time_s
    chord_mps = (place_m[rows] - place_m) / np.where(span_s == 0, np.inf, span_s)
    usable = (np.abs(span_s) > 1) & (np.abs(span_s) <= _LONGEST_SPAN_S) & (np.abs(chord_mps) < _FASTEST_MPS)
    # These weights give the slope of the parabola through the three fixes.
    weights = usable / np.maximum(np.abs(span_s), 1.0)
    velocity_mps = (weights * chord_mps).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)

    speed_mps = np.abs(velocity_mps)
    usual_mps = float(np.median(speed_mps[usable.any(axis=0)])) if usable.any() else _USUAL_SPEED_MPS
    sigma_mps = np.select(
        [usable.all(axis=0), usable.any(axis=0)], [np.abs(chord_mps[1] - chord_mps[0]) / 4, usual_mps / 3], usual_mps
    )
    tracked = np.abs(tracked_mps) < _FASTEST_MPS
    velocity_mps, sigma_mps = np.where(tracked, tracked_mps, velocity_mps), np.where(tracked, 0.0, sigma_mps)
    course = velocity_mps / np.sqrt(np.abs(velocity_mps) ** 2 + STEERAGE_MPS**2)
    return Motion(
        velocity_mps, sigma_mps, np.where(np.isnan(heading_rad), course, np.exp(1j * np.nan_to_num(heading_rad)))
    )
