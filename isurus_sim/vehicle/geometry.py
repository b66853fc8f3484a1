"""The torpedo's shape, from which both its forces and its drawing follow."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isurus_core.arrays import Floats

_STATIONS = 400
# Myring's profile with the proportions of REMUS: nose, cylinder and uncut tail over the length, and the tail's taper.
_NOSE, _CYLINDER, _TAIL = 0.191 / 1.3327, 0.654 / 1.3327, 0.541 / 1.3327
_TAPER = math.tan(math.radians(25)) * 0.541 / 0.191


@dataclass(frozen=True)
class Geometry:
    """`x` runs forward from the centre of buoyancy, which is the body's origin. The four fins form a cross."""

    length_m: float
    diameter_m: float
    fin_position_m: float  # behind the nose
    fin_area_m2: float  # of one fin; 0 for a bare hull
    fin_aspect_ratio: float  # effective: of the fin with its mirror image in the hull

    @cached_property
    def nose_x_m(self) -> float:
        behind_m = self._stations_m()
        return float(np.average(behind_m, weights=self._profile_m(behind_m) ** 2))

    @property
    def tail_x_m(self) -> float:
        return self.nose_x_m - self.length_m

    @property
    def fin_x_m(self) -> float:
        return self.nose_x_m - self.fin_position_m

    @property
    def fin_span_m(self) -> float:
        return math.sqrt(self.fin_aspect_ratio * self.fin_area_m2 / 2)

    @property
    def fin_chord_m(self) -> float:
        return math.sqrt(2 * self.fin_area_m2 / self.fin_aspect_ratio)

    @property
    def fin_root_m(self) -> float:
        """From the axis to where a fin leaves the hull."""
        return float(self.radius_m(np.array(self.fin_x_m)))

    @property
    def volume_m3(self) -> float:
        _, radius_m, width_m = self.strips()
        return float(math.pi * np.sum(radius_m**2) * width_m)

    def radius_m(self, x_m: Floats) -> Floats:
        """The hull's outline, between `tail_x_m` and `nose_x_m`."""
        return self._profile_m(self.nose_x_m - x_m)

    def strips(self, count: int = _STATIONS) -> tuple[Floats, Floats, float]:
        """The centres and radii of equal slices of the hull, and their width."""
        behind_m = self._stations_m(count)
        return self.nose_x_m - behind_m, self._profile_m(behind_m), self.length_m / count

    def _stations_m(self, count: int = _STATIONS) -> Floats:
        return (np.arange(count) + 0.5) * self.length_m / count

    def _profile_m(self, behind_m: Floats) -> Floats:
        share = behind_m / self.length_m
        nose = np.sqrt(np.clip(1 - (1 - share / _NOSE) ** 2, 0, 1)) / 2
        tail = np.maximum(share - _NOSE - _CYLINDER, 0) / _TAIL
        rest = 0.5 - (1.5 - _TAPER) * tail**2 + (1 - _TAPER) * tail**3
        return self.diameter_m * np.where(share < _NOSE, nose, rest)
