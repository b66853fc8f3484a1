"""The water between the boat and each beacon: from a cast, from the mission's profile, or uniform."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_nav.models.water import water_of
from isurus_smoother.science.cast import read_cast
from isurus_smoother.science.sound_speed import with_measured_sound_speed

_PATH_POINTS = 200


class Sea(NamedTuple):
    stated: Mission  # with the cast in it, if there is one
    speed_mps: float  # the mean from the surface down to the beacons, as stated

    @classmethod
    def down_to(cls, stated: Mission, depths_m: Floats) -> "Sea":
        water = water_of(stated, 0)
        path_m = np.linspace(0, depths_m, 2 * _PATH_POINTS + 1)[1::2]
        slowness = np.interp(path_m, water.depth_m, np.sqrt(water.slowness2)).mean()
        return cls(stated, float(stated.sound_speed / slowness))


def sea_of(mission: Mission, cast: Path | None) -> Sea:
    """The mission's beacons must be roughly in their places."""
    if cast:
        profile = read_cast(cast, mission.origin.latitude) if mission.origin else read_cast(cast)
        mission = with_measured_sound_speed(Log(0.0), mission, profile, cast.name)[1]
    return Sea.down_to(mission, np.array([beacon.depth for beacon in mission.beacons]))
