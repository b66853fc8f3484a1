"""What is believed before the dive: the mission's own figures, and what is usual for such vehicles."""

import math
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_nav.models import state

_SIGMAS = {
    state.CURRENT: 0.3,
    state.CURRENT + 1: 0.3,
    state.SPEED_GAIN: 0.1,
    state.TURN_LOSS: 0.5,  # s
    state.TURN_LOSS_SQUARED: 3.0,  # s^2
    state.SPEED_LAG: 0.5,
    state.SIDESLIP: 0.7,  # s
    state.DVL_GAIN: 0.02,
    state.DVL_YAW: math.radians(1.0),
    state.DVL_LEVER: 0.3,  # m
    state.COMPASS_LAG: 0.3,  # s
    state.SHEAR: 0.02,  # 1/s
    state.SHEAR + 1: 0.02,
    state.RANGE_OFFSET: 0.05,  # m
}
_COMPASS_SIGMAS = {state.HEADING_OFFSET: math.radians(3.0)} | {state.DEVIATION + k: math.radians(1.5) for k in range(4)}
_GYRO_SIGMAS = {state.HEADING_OFFSET: math.pi, state.GYRO_DRIFT: math.radians(100.0) / 3600, state.GYRO_SCALE: 0.005}
# For a mission whose figures are far worse than it says.
_DOUBTED_SIGMAS = {
    state.SCALE: 0.05,
    state.SPEED_GAIN: 0.6,
    state.DVL_GAIN: 0.1,
    state.HEADING_OFFSET: math.radians(20.0),
    state.CURRENT: 0.6,
    state.CURRENT + 1: 0.6,
}
_ASTRAY_M = 15.0
_LAYER_SIGMA = 0.5  # of the sound speed's own


@dataclass(frozen=True)
class Prior:
    """Independent beliefs in true metres, from which the correlated ones in acoustic lengths follow."""

    centre_m: complex
    mean: Floats
    sigma: Floats

    def cov(self) -> Floats:
        stretched = np.zeros(len(self.mean))
        stretched[state.SCALE] = 1.0
        for index in (state.POSITION, *range(state.BEACONS, len(self.mean), state.PER_BEACON)):
            stretched[index : index + 2] = self.mean[index : index + 2]
        own = self.sigma**2
        own[state.SCALE] = 0.0
        return np.diag(own) + np.outer(stretched, stretched) * self.sigma[state.SCALE] ** 2

    def doubted(self) -> "Prior":
        sigma = self.sigma.copy()
        for index, value in _DOUBTED_SIGMAS.items():
            if index != state.SCALE or len(sigma) > state.BEACONS:
                sigma[index] = max(sigma[index], value)
        return Prior(self.centre_m, self.mean, sigma)

    def with_beacon_astray(self, beacon: int) -> "Prior":
        sigma, index = self.sigma.copy(), state.BEACONS + state.PER_BEACON * beacon
        sigma[index : index + 2] = 3 * sigma[index] + _ASTRAY_M
        return Prior(self.centre_m, self.mean, sigma)


def prior_of(mission: Mission) -> Prior:
    """Without a start in the mission, the position is that of the centre, and means nothing."""
    beacons_m = np.array([mission.beacon_ned_m(beacon) for beacon in mission.beacons]).reshape(-1, 3)
    start_m = complex(mission.start.north, mission.start.east) if mission.start else 0j
    centre_m = complex(*beacons_m[:, :2].mean(axis=0)) if len(beacons_m) else start_m
    mean, sigma = np.zeros((2, state.BEACONS + state.PER_BEACON * len(beacons_m)))
    for index, value in (_SIGMAS | (_GYRO_SIGMAS if mission.heading_source == "gyro" else _COMPASS_SIGMAS)).items():
        sigma[index] = value
    sigma[state.SCALE] = mission.sound_speed_sigma / mission.sound_speed if mission.beacons else 0.0
    sigma[state.LAYER : state.BEACONS] = _LAYER_SIGMA * sigma[state.SCALE]
    if mission.start:
        mean[:2] = (start_m - centre_m).real, (start_m - centre_m).imag
        sigma[:2] = mission.start.sigma
    mean[state.BEACONS :].reshape(-1, state.PER_BEACON)[:, :3] = beacons_m - [centre_m.real, centre_m.imag, 0.0]
    for beacon, row in zip(mission.beacons, sigma[state.BEACONS :].reshape(-1, state.PER_BEACON), strict=True):
        row[:3] = beacon.sigma, beacon.sigma, beacon.depth_sigma
    return Prior(centre_m, mean, sigma)


def stationary_exposure() -> Floats:
    """The slow errors have been going on since long before the dive: each begins with its whole variance."""
    exposure = np.zeros(state.LEVELS)
    exposure[[state.TIDE, state.FIX_SLOW, state.RANGE_SLOW]] = 1.0
    return exposure
