"""Regimes: at any time the models may hold, or dead reckoning or the ranges may be poor, for no reason that has a name.

Each hypothesis is in one regime, which adds noise to its steps. After each measurement the leader is copied into the
other regimes, so one that suits the present is always at hand, and takes over once it predicts better.
"""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.live.bank import LOOSE as LOOSE
from isurus_nav.live.bank import RESTLESS as RESTLESS
from isurus_nav.live.bank import WILD as WILD
from isurus_nav.live.bank import Bank, add_copy
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.layout import Layout


class Regime(NamedTuple):
    doubt: str  # what it means for the user if it lasts
    walks: dict[tuple[str, str], float]  # the variance that a block gains for each unit of a total
    log_chances: tuple[float, ...]  # of passing into each regime, after a measurement


_NEVER = -math.inf
_RECKONING = "dead reckoning does not fit the measurements, so the position rests on those"
REGIMES = (
    Regime("", {}, (_NEVER, -5.5, -8.5, -8.0, -7.0)),
    # About the noise of a plain Kalman filter.
    Regime(
        _RECKONING,
        {("position", "time_s"): 0.01, ("current", "propeller_s"): 7e-4, ("stray", "dvl_s"): 1e-3},
        (-4.5, _NEVER, -5.0, -7.0, _NEVER),
    ),
    # The velocity may change by the vehicle's own speed within some pings.
    Regime(_RECKONING, {("position", "time_s"): 0.2, ("stray", "time_s"): 0.03}, (-3.5, -2.5, _NEVER, _NEVER, _NEVER)),
    Regime(
        "the ranges do not fit the beacons as they are stated: one may be moving",
        {("beacon_slow", "time_s"): 0.01, ("beacon_place", "time_s"): 0.03},
        (-3.5, -7.0, -9.0, _NEVER, -4.0),
    ),
    # This keeps half a metre of slow error in each beacon's ranges.
    Regime("", {("beacon_slow", "time_s"): 0.008}, (-6.0, -5.5, -8.5, -8.0, _NEVER)),
)
_WALK = record_type(regime=np.int64, state=np.int64, by=np.int64, variance=float)


class Regimes(NamedTuple):
    walks: Records
    log_chances: Floats
    log_stays: Floats


def regimes_of(layout: Layout) -> Regimes:
    beacons = layout.setup.mission.beacons
    # Between two beacons, one that moves cannot be told from the vehicle's own motion.
    held = [k for k, beacon in enumerate(beacons) if beacon.moving or len(beacons) < 3]
    tracked = [state for k in held for state in layout.of_beacon("beacon_place", k)]
    walks = [
        (number, state, getattr(TOTAL, total), variance)
        for number, regime in enumerate(REGIMES)
        for (block, total), variance in regime.walks.items()
        for state in layout[block]
        if state not in tracked
    ]
    log_chances = np.array([regime.log_chances for regime in REGIMES])
    idle = sorted(set(range(1, len(REGIMES))) - {walk[0] for walk in walks})
    log_chances[:, idle] = _NEVER
    return Regimes(np.array(walks, _WALK), log_chances, np.log1p(-np.exp(log_chances).sum(axis=1)))


@kernel
def add_noise(regimes: Regimes, regime: int, cov: Floats, begin: Record, end: Record) -> None:
    for k in range(len(regimes.walks)):
        walk = regimes.walks[k]
        if walk.regime == regime:
            cov[walk.state, walk.state] += walk.variance * max(end.totals[walk.by] - begin.totals[walk.by], 0.0)


@kernel
def _copy_into_others(regimes: Regimes, bank: Bank, slot: int) -> None:
    log_chances = regimes.log_chances[bank.notes[slot].regime]
    for regime in range(len(log_chances)):
        if math.isfinite(log_chances[regime]) and bank.size[0] < len(bank.slots):
            notes = bank.notes[add_copy(bank, bank, slot)]
            notes.log_weight += log_chances[regime]
            notes.regime = regime
            notes.in_regime = 0


@kernel
def allow_for_change(regimes: Regimes, bank: Bank) -> None:
    """The best that takes the mission as stated is copied too, or a fault would win merely by having a looser prior."""
    leader = stated = -1
    leading = best_stated = -math.inf
    for slot in bank.slots[: bank.size[0]]:
        notes = bank.notes[slot]
        notes.in_regime += 1
        notes.log_weight += regimes.log_stays[notes.regime]
        if notes.log_weight > leading:
            leader = slot
            leading = notes.log_weight
        if notes.family == 0 and notes.log_weight > best_stated:
            stated = slot
            best_stated = notes.log_weight
    if leader >= 0:
        _copy_into_others(regimes, bank, leader)
    if stated >= 0 and stated != leader:
        _copy_into_others(regimes, bank, stated)
