"""The priors that the bank begins with: the mission as stated and, less likely, the ways in which it is often wrong."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from isurus_core.mission import Mission
from isurus_nav.live.bank import Bank, add_copy, empty_bank
from isurus_nav.models.blocks import lacks_depth
from isurus_nav.models.blocks.seabed import SHIFT_SHARES, SHIFTS_M
from isurus_nav.models.faults import DVL_TURN, LIVE, MISPLACED, SCORED, Fault
from isurus_nav.models.layout import Layout
from isurus_nav.models.model import Model
from isurus_nav.models.north import MAGNETIC_SHARE, doubted_declination_rad
from isurus_nav.models.prior import Prior

GYRO_OFFSETS = 10  # a Kalman filter finds a heading that is up to 18 degrees off
GYRO_OFFSET_LOG_WEIGHT = -0.5  # the gyro's own zero comes first, for as long as nothing tells the offsets apart
DOUBT_LOG_WEIGHT = -5.0
LIVE_LOG_WEIGHT = -2.5  # of each named fault, at least
DRIFT_LOG_WEIGHT = -4.5
EXCHANGE_LOG_WEIGHT = -9.0
OTHER_DEPTHS_M = ((1.0, 1.0), (60.0, 30.0), (200.0, 100.0), (1000.0, 600.0))  # each with its sigma
OTHER_DEPTH_LOG_WEIGHT = -1.0
SHIFT_COVERED_ODDS = 0.2, 0.01
MOST_BEACONS_DOUBTED = 6  # among more, one that is wrong is simply outvoted

_DRIFTS = next(kind for kind in SCORED if kind.name == "beacon_drifts")
_SHIFT_DOUBTS = "the chart lies a few metres off the other aids", "the chart lies far off the other aids"
_DOUBTED = "the compass, the speed factor or the sound speed is far from what the mission says"


class Family(NamedTuple):
    prior: Prior
    log_weight: float
    doubt: str = ""  # what it means for the user if this family wins
    exchanged: tuple[int, int] | None = None
    covered_odds: float = math.inf  # from these, the ellipse covers it in full, since nothing may ever settle it


def _outvoted(mission: Mission) -> list[int]:
    """The fixed beacons of which the others could show that they are astray, or adrift."""
    few = 3 <= len(mission.beacons) <= MOST_BEACONS_DOUBTED and mission.heading_source != "gyro"
    return [number for number, beacon in enumerate(mission.beacons) if few and not beacon.moving]


def suspects_of(mission: Mission) -> frozenset[str]:
    """The dormant blocks that the families and the regimes need."""
    kinds = (*LIVE, _DRIFTS) if _outvoted(mission) else LIVE
    return frozenset(["stray"]).union(*(kind.blocks for kind in kinds))


def exchanged(mission: Mission, first: int, second: int) -> Mission:
    """The mission with each of two ids given to the other's beacon."""
    beacons = list(mission.beacons)
    one, other = beacons[first], beacons[second]
    beacons[first], beacons[second] = other.model_copy(update={"id": one.id}), one.model_copy(update={"id": other.id})
    return mission.model_copy(update={"beacons": tuple(beacons)})


def _exchanged_prior(stated: Prior, first: int, second: int) -> Prior:
    layout, order = stated.layout, np.arange(stated.layout.size)
    for block in (block for block in layout.blocks if block.per_beacon):
        one, other = layout.of_beacon(block.name, first), layout.of_beacon(block.name, second)
        order[one], order[other] = other, one
    return Prior(layout, stated.mean[order], stated.sigma[order])


def _at_other_depths(stated: Prior) -> Iterator[Family]:
    """A range is far from linear in a beacon's depth, so no one prior can span all depths."""
    layout = stated.layout
    lacking = [not beacon.moving and lacks_depth(layout.setup, beacon) for beacon in layout.setup.mission.beacons]
    for depth_m, sigma_m in OTHER_DEPTHS_M if any(lacking) else ():
        prior = Prior(layout, stated.mean.copy(), stated.sigma.copy())
        prior.mean[layout["beacon_depth"][lacking]] = depth_m
        prior.sigma[layout["beacon_depth"][lacking]] = sigma_m
        yield Family(prior, OTHER_DEPTH_LOG_WEIGHT, f"the beacons that state no depth lie roughly {depth_m:g} m deep")


def _with_chart_shifted(stated: Prior) -> Iterator[Family]:
    shift = stated.layout["chart_shift"]
    shifts = zip(SHIFTS_M[1:], SHIFT_SHARES[1:], _SHIFT_DOUBTS, SHIFT_COVERED_ODDS, strict=True)
    for shift_m, share, doubt, covered_odds in shifts if len(shift) else ():
        prior = Prior(stated.layout, stated.mean, stated.sigma.copy())
        prior.sigma[shift] = np.hypot(prior.sigma[shift], shift_m)
        yield Family(prior, math.log(share / SHIFT_SHARES[0]), doubt, covered_odds=covered_odds)


def families_of(layout: Layout) -> list[Family]:
    mission, stated = layout.setup.mission, Prior.of(layout)
    # A vehicle cannot know that no DVL will speak, so its log is filtered with that family too.
    kinds = [kind for kind in LIVE if kind.when(layout) or kind is DVL_TURN]
    ids = [beacon.id for beacon in mission.beacons]
    doubted = stated.widened(layout.gather("doubted_sigma"))
    families = [Family(stated, 0.0), Family(doubted, DOUBT_LOG_WEIGHT, _DOUBTED)]
    families += _with_chart_shifted(stated)
    if mission.heading_source == "gyro":  # the bank has no room for more
        return families
    families += [
        Family(Fault(kind).admitted_to(stated), max(LIVE_LOG_WEIGHT, kind.log_odds), kind.live) for kind in kinds
    ]
    families += _at_other_depths(stated)
    if len(ids) > MOST_BEACONS_DOUBTED:
        return families
    fixed = [number for number, beacon in enumerate(mission.beacons) if not beacon.moving]
    for beacon in _outvoted(mission):
        astray = Fault(MISPLACED, beacon).admitted_to(stated)
        families.append(Family(astray, DOUBT_LOG_WEIGHT, f"beacon {ids[beacon]} is not at its stated place"))
        adrift = Fault(_DRIFTS, beacon).admitted_to(stated)
        families.append(Family(adrift, DRIFT_LOG_WEIGHT, f"beacon {ids[beacon]} is drifting"))
    for pair in combinations(fixed, 2):
        doubt = f"beacons {ids[pair[0]]} and {ids[pair[1]]} are exchanged"
        families.append(Family(_exchanged_prior(stated, *pair), EXCHANGE_LOG_WEIGHT, doubt, pair))
    return families


def first_bank(model: Model, families: list[Family]) -> Bank:
    """A hypothesis for each family; for a gyro, each at offsets all round the compass."""
    layout = families[0].prior.layout
    offsets, heading = GYRO_OFFSETS if layout.setup.mission.heading_source == "gyro" else 1, layout.at.heading_offset
    chosen = [(number, turn) for number in range(len(families)) for turn in range(offsets)]
    declination_rad = doubted_declination_rad(layout.setup.mission, layout.setup.mission.plane)
    bank = empty_bank(len(chosen) + bool(declination_rad), layout.size, len(model.sources))
    bank.size[0], bank.notes["placed_s"], bank.records["hit_s"] = len(chosen), -math.inf, -math.inf
    bank.records["outlier_rate"] = model.sources["outlier_rate"]
    slow = np.diag(layout.stationary_variance(layout.level_guess))
    for slot, (number, turn) in enumerate(chosen):
        prior, notes = families[number].prior, bank.notes[slot]
        bank.mean[slot], bank.cov[slot] = prior.mean, prior.cov() + slow
        notes.family, notes.log_weight = number, families[number].log_weight + bool(turn) * GYRO_OFFSET_LOG_WEIGHT
        if offsets > 1:
            bank.mean[slot, heading] = math.remainder(math.tau * turn / offsets, math.tau)
            bank.cov[slot, heading, heading] = (math.pi / offsets) ** 2
    if declination_rad:
        _allow_for_magnetic(bank, heading, declination_rad)
    return bank


def _allow_for_magnetic(bank: Bank, heading: int, declination_rad: float) -> None:
    """The first family gets a second hypothesis. There is no room to double the others, so each covers both."""
    others = slice(1, bank.size[0])
    bank.mean[others, heading] += MAGNETIC_SHARE * declination_rad
    bank.cov[others, heading, heading] += MAGNETIC_SHARE * (1 - MAGNETIC_SHARE) * declination_rad**2
    magnetic = add_copy(bank, bank, 0)
    bank.mean[magnetic, heading] += declination_rad
    bank.notes["log_weight"][magnetic] = math.log(MAGNETIC_SHARE / (1 - MAGNETIC_SHARE))
