"""What is believed before the survey, and what to believe instead where the pings contradict it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Beacon, Mission
from isurus_tools.survey_in import model
from isurus_tools.survey_in.boat import Boat

Subject = Literal["sound_speed", "offset", "position", "depth", "turnaround"]

_ANYWHERE_M = 5000.0
_EXACT = 1e-6
_TURNAROUND_SIGMA_S, _ANY_TURNAROUND_S = 1e-4, 0.2
_MEASURED_M, _UNMEASURED_M, _ANY_OFFSET_M = 0.2, 1.0, 30.0
_CRAB_RAD = 0.15  # between a boat's bow and its course
_ANY_SLOWNESS = 0.04
# How much likelier the pings must be without a belief, as a logarithm, before it is given up.
_STATED, _ASSUMED = 6.0, 3.0


@dataclass(frozen=True)
class Doubt:
    """A part of the prior that can be widened to `sigma`."""

    subject: Subject
    beacon: int | None
    unknowns: tuple[int, ...]
    sigma: float
    price: float


@dataclass(frozen=True)
class Beliefs:
    mean: Floats
    sigma: Floats
    doubts: list[Doubt]


def beliefs_of(
    mission: Mission, beacons: Sequence[Beacon], guessed: Sequence[bool], boat: Boat, has_heading: bool, rough: Floats
) -> Beliefs:
    """`rough` has a row for each beacon: north, east and depth by the pings alone, and its shortest range."""
    offset_m = boat.forward_m or 0.0, boat.starboard_m or 0.0
    measured = boat.forward_m is not None or boat.starboard_m is not None
    offset_sigma_m = _MEASURED_M + _CRAB_RAD * np.hypot(*offset_m) * (not has_heading) if measured else _UNMEASURED_M
    draught_sigma_m = _UNMEASURED_M if boat.transducer_depth_m is None else _MEASURED_M
    mean = [1.0, *offset_m, boat.transducer_depth_m or 0.0]
    sigma = [mission.sound_speed_sigma / mission.sound_speed, offset_sigma_m, offset_sigma_m, draught_sigma_m]
    doubts = [
        Doubt("sound_speed", None, (model.SLOWNESS,), _ANY_SLOWNESS, _STATED),
        Doubt("offset", None, (model.FORWARD, model.STARBOARD), _ANY_OFFSET_M, _STATED if measured else _ASSUMED),
    ]
    m_per_s = mission.sound_speed / 2
    for index, (beacon, (north_m, east_m, _, nearest_m)) in enumerate(zip(beacons, rough, strict=True)):
        first, given = model.first_of(index), beacon.model_fields_set
        mean += mission.beacon_ned_m(beacon)[:2] if guessed[index] else (north_m, east_m)
        sigma += [beacon.sigma if guessed[index] else _ANYWHERE_M] * 2
        # A beacon is no deeper than its shortest range.
        mean += [beacon.depth if "depth" in given else nearest_m / 2, beacon.turnaround * m_per_s]
        sigma += [beacon.depth_sigma if "depth" in given else nearest_m / 2, _TURNAROUND_SIGMA_S * m_per_s]
        turnaround_price = _STATED if "turnaround" in given else _ASSUMED
        doubts += [
            Doubt("position", index, (first + model.NORTH, first + model.EAST), _ANYWHERE_M, _ASSUMED),
            Doubt("depth", index, (first + model.DEPTH,), max(nearest_m, beacon.depth), _STATED),
            Doubt("turnaround", index, (first + model.TURNAROUND,), _ANY_TURNAROUND_S * m_per_s, turnaround_price),
        ]
    sigmas = np.maximum(sigma, _EXACT)
    return Beliefs(np.array(mean), sigmas, [doubt for doubt in doubts if doubt.sigma > sigmas[doubt.unknowns[0]]])


def gain_without(doubt: Doubt, mean: Floats, sigma: Floats, x: Floats, cov: Floats) -> float:
    """How much likelier the pings would be under the wider prior, as a logarithm, less the price."""
    unknowns = list(doubt.unknowns)
    offset, own = (x - mean)[unknowns] / sigma[unknowns], sigma[unknowns[0]]
    dropped = 1 - (own / doubt.sigma) ** 2  # the share of the prior's information
    left = np.eye(len(unknowns)) - dropped * cov[np.ix_(unknowns, unknowns)] / own**2
    fit = dropped * offset @ np.linalg.solve(left, offset) - np.linalg.slogdet(left)[1]
    return float(fit / 2 + len(unknowns) * np.log(own / doubt.sigma) - doubt.price)
