"""What every estimator makes, and every writer takes."""

from dataclasses import dataclass

from isurus_core.arrays import Floats
from isurus_core.log import Stream


@dataclass(frozen=True, kw_only=True)
class Track(Stream):
    """The body's origin at each attitude sample. Position and covariance are NaN where there is no estimate."""

    north_m: Floats
    east_m: Floats
    depth_m: Floats
    heading_rad: Floats  # true and calibrated, in [0, 2 pi)
    pitch_rad: Floats
    roll_rad: Floats
    cov_ne_m2: Floats  # (n, 2, 2)
