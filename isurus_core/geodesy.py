"""Between WGS 84 and north and east in the plane tangent to it at an origin."""

from dataclasses import dataclass

import numpy as np
import pymap3d
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats

_RADIUS_M = 6.371e6
_NEAR_SEA_M = 0.1
_MOST_STEPS = 5  # none is needed within 15 km


@dataclass(frozen=True)
class TangentPlane:
    latitude_deg: float
    longitude_deg: float

    def to_local(self, latitude_deg: ArrayLike, longitude_deg: ArrayLike) -> tuple[Floats, Floats]:
        """North and east in metres; NaN for a point on the far side of the Earth, which would fold back."""
        north_m, east_m, down_m = pymap3d.geodetic2ned(
            np.asarray(latitude_deg, float), np.asarray(longitude_deg, float), 0.0, *self._origin
        )
        far = down_m > 6.3e6
        return np.where(far, np.nan, north_m), np.where(far, np.nan, east_m)

    def to_geodetic(self, north_m: ArrayLike, east_m: ArrayLike) -> tuple[Floats, Floats]:
        """Latitude and longitude in degrees."""
        north, east = np.asarray(north_m, float), np.asarray(east_m, float)
        # The sea falls away below the plane, and the point sought lies on the sea.
        down_m = (north**2 + east**2) / (2 * _RADIUS_M)
        latitude_deg, longitude_deg, height_m = pymap3d.ned2geodetic(north, east, down_m, *self._origin)
        for _ in range(_MOST_STEPS):
            if not np.any(np.abs(height_m) > _NEAR_SEA_M):
                break
            down_m = down_m + height_m / np.maximum(1 - down_m / _RADIUS_M, 0.1)
            latitude_deg, longitude_deg, height_m = pymap3d.ned2geodetic(north, east, down_m, *self._origin)
        return np.asarray(latitude_deg), np.asarray(longitude_deg)

    @property
    def _origin(self) -> tuple[float, float, float]:
        return self.latitude_deg, self.longitude_deg, 0.0
