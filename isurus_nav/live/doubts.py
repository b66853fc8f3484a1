"""What the live filter has to say of its measurements and of the mission, in words."""

import math
from collections.abc import Iterator

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.live import bank
from isurus_nav.live.allowances import dissents
from isurus_nav.live.filter import BankFilter
from isurus_nav.live.regimes import REGIMES
from isurus_nav.models.blocks import DEG, FIX_SOURCES, LEVEL
from isurus_nav.models.prior import Prior, in_true_metres
from isurus_nav.models.sources import FIRST_BEACON, SOURCE_NUMBER

SURE_SHARE = 0.95  # of the weight, that must be against the mission as stated
SURE_AFTER = 30  # measurements; the first few fit any prior
RIVAL_SHARE = 0.05
RIVAL_SIGMAS = 6.0
MOVED_SIGMAS, MOVED_M = 4.0, 1.0
LASTING = 10  # measurements in a row
INCOHERENT_RAD = 15 * DEG

_PLURALS = {"gnss": "GNSS fixes", "bearing": "bearings", "elevation": "elevations"} | dict.fromkeys(
    FIX_SOURCES, "acoustic fixes"
)
_REASONS = {bank.ACCEPTED: "ok", bank.REFLECTED: "reflected", bank.IN_BURST: "burst", bank.UNSTARTED: "not_started"}


def reason_of(verdict: int, residual_m: float) -> str:
    return _REASONS.get(verdict) or ("too_long" if residual_m > 0 else "too_short")


def _moved_beacons(live: BankFilter, x: Floats, prior: Prior) -> Iterator[str]:
    moved_m = in_true_metres(live.layout, x) - prior.mean
    for number, beacon in enumerate(live.layout.setup.mission.beacons):
        place = live.layout.of_beacon("beacon_place", number)
        if np.hypot(*moved_m[place]) > MOVED_SIGMAS * prior.sigma[place[0]] + MOVED_M:
            yield f"beacon {beacon.id} seems to have moved from its stated place"


def doubts_of(live: BankFilter) -> list[str]:
    if not live.started:
        return []
    held, position, doubts = live.hypotheses(), live.layout["position"], []
    weights = np.exp(held.notes["log_weight"]) / np.exp(held.notes["log_weight"]).sum()
    best = held.notes[0]
    rough = [bank.is_rough(regime) for regime in held.notes["regime"]]
    if best.taken > SURE_AFTER and weights[held.notes["family"] > 0].sum() > SURE_SHARE:
        doubts.append(live.families[best.family].doubt)
    if bank.is_rough(best.regime) and best.in_regime >= LASTING and weights[rough].sum() > SURE_SHARE:
        doubts.append(REGIMES[best.regime].doubt)
    doubts += _moved_beacons(live, held.mean[0], live.families[best.family].prior)
    apart_m = np.hypot(*(held.mean[:, position] - held.mean[0, position]).T)
    rivals = apart_m > RIVAL_SIGMAS * math.sqrt(held.cov[0, position, position].sum())
    if weights[rivals].sum() > RIVAL_SHARE:
        doubts.append(f"a second position, {apart_m[rivals][0]:.0f} m away, fits the measurements too")
    for beacon, record in zip(live.layout.setup.mission.beacons, held.records[0, FIRST_BEACON:], strict=True):
        if record.mode == bank.REFLECTED and record.in_mode >= LASTING:
            doubts.append(f"beacon {beacon.id} is heard by way of the surface")
        elif record.mode == bank.IN_BURST and record.in_mode >= LASTING:
            doubts.append(f"the ranges to beacon {beacon.id} are {record.burst_m:+.1f} m off, and are not used")
        elif record.misses >= LASTING:
            doubts.append(f"the last {record.misses} ranges to beacon {beacon.id} do not fit, and are not used")
    for name, words in _PLURALS.items():
        if (misses := held.records[0, SOURCE_NUMBER[name]].misses) >= LASTING:
            doubts.append(f"the last {misses} {words} do not fit, and are not used")
        if dissents(witness := live.belief.unruled.witnesses[SOURCE_NUMBER[name]]):
            doubts.append(f"the {words} lie {abs(witness.apart_m):.0f} m from the other aids; the ellipse covers both")
    if live.belief.learner.levels[LEVEL.bearing] > INCOHERENT_RAD**2:
        doubts.append("the bearings scatter as no USBL's do: check which way round they run, and the boat's heading")
    return doubts
