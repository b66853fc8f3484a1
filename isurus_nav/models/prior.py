"""What is believed before the dive."""

from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_nav.models.layout import Layout


def centre_m(mission: Mission) -> complex:
    """Acoustic lengths count from here: the middle of the fixed beacons, or else the start."""
    places_m = [complex(*mission.beacon_ned_m(beacon)[:2]) for beacon in mission.fixed_beacons]
    if places_m:
        return sum(places_m) / len(places_m)
    return complex(mission.start.north, mission.start.east) if mission.start else 0j


@dataclass(frozen=True)
class Prior:
    """Beliefs in true metres, from which those in acoustic lengths follow."""

    layout: Layout
    mean: Floats
    sigma: Floats
    cross_cov: Floats | float = 0.0  # between the terms that other dives have measured together

    @classmethod
    def of(cls, layout: Layout) -> "Prior":
        mean, centre = layout.gather("mean"), centre_m(layout.setup.mission)
        mean[layout.flagged("place").reshape(-1, 2)] -= centre.real, centre.imag
        if not layout.setup.mission.start:
            mean[layout["position"]] = 0.0
        return cls(layout, np.nan_to_num(mean), layout.gather("sigma"))

    def cov(self) -> Floats:
        scale, places = self.layout.at.scale, self.layout.flagged("place")
        stretched, own = np.zeros(len(self.mean)), self.sigma**2
        stretched[scale], stretched[places], own[scale] = 1.0, self.mean[places], 0.0
        return np.diag(own) + self.cross_cov + np.outer(stretched, stretched) * self.sigma[scale] ** 2

    def widened(self, sigma: Floats) -> "Prior":
        return replace(self, sigma=np.maximum(self.sigma, sigma))


def in_true_metres(layout: Layout, x: Floats) -> Floats:
    """A state with its places as the mission states them."""
    true = x.copy()
    true[..., layout.flagged("place")] /= 1 + x[..., [layout.at.scale]]
    return true
