"""What both peers are handed: dead reckoning, and each range flattened to the horizontal at its middle instant."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid

from isurus_core.arrays import Floats, Ints
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_nav.models import inputs
from isurus_nav.models.ranging import BeaconField
from isurus_smoother.inputs import input_rows, pings_of


@dataclass(frozen=True)
class Reckoned:
    time_s: Floats
    heading_rad: Floats  # unwrapped
    place_m: Floats  # north + i east, from 0
    through_water: bool
    beacons_m: Floats  # north + i east
    range_s: Floats
    range_beacon: Ints
    range_m: Floats


def reckon(log: Log, mission: Mission) -> Reckoned:
    rows, beacons = input_rows(log, mission, causal=False), BeaconField(mission).ned_m
    time_s, heading_rad = rows[:, inputs.TIME], np.unwrap(rows[:, inputs.HEADING])
    through_water = not len(log.velocity)
    body_mps = rows[:, inputs.FORWARD] + 1j * rows[:, inputs.STARBOARD]
    if through_water:
        body_mps = mission.speed_per_rpm * rows[:, inputs.RPM] * np.cos(rows[:, inputs.PITCH])
    place_m = cumulative_trapezoid(body_mps * np.exp(1j * heading_rad), time_s, initial=0)

    pings = sorted(((p.time_s + p.arrival_s) / 2, p.beacon, p.range_m) for p in pings_of(log, mission) if not p.fault)
    range_s, beacon, slant_m = map(np.array, zip(*pings, strict=True))
    down_m = np.interp(range_s, time_s, np.nan_to_num(rows[:, inputs.DEPTH])) - beacons[beacon, 2]
    range_m = np.sqrt(np.maximum(slant_m**2 - down_m**2, 0.0))
    beacons_m = beacons[:, 0] + 1j * beacons[:, 1]
    return Reckoned(time_s, heading_rad, place_m, through_water, beacons_m, range_s, beacon, range_m)
