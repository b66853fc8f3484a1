"""What every estimator makes, and every writer takes."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import Stream

COVERING_SHARE = 0.3  # the weight at which a rival track lies well inside the 95 % ellipse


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
    # These are zeros unless they are given.
    heading_sigma_rad: Floats = field(default_factory=partial(np.empty, 0))
    depth_sigma_m: Floats = field(default_factory=partial(np.empty, 0))
    tide_m: Floats = field(default_factory=partial(np.empty, 0))  # the sea's rise since the start, if it shows
    tide_sigma_m: Floats = field(default_factory=partial(np.empty, 0))

    def __post_init__(self) -> None:
        for name in "heading_sigma_rad", "depth_sigma_m", "tide_m", "tide_sigma_m":
            if len(getattr(self, name)) != len(self):
                object.__setattr__(self, name, np.zeros(len(self)))

    def covering(self, rival: "Track") -> "Track":
        """With ellipses that take in another track of the same instants."""
        apart_m = np.column_stack([rival.north_m - self.north_m, rival.east_m - self.east_m])
        return replace(self, cov_ne_m2=self.cov_ne_m2 + COVERING_SHARE * apart_m[:, :, None] * apart_m[:, None])
