"""Compares a rough dead reckoning with positions from elsewhere, leg by leg.

Horizontal vectors are complex here, north + i east, so that a gain on one both scales it and turns it clockwise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats, Ints
from isurus_core.geodesy import TangentPlane
from isurus_core.ingest.origin import place
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.streams.places import FARTHEST_M

Points = NDArray[np.complex128]
LEGS_S = (30.0, 90.0, 270.0)  # the spans over which displacements are compared
LEAST_LEGS = 20
GRAVE_TURN_DEG = 15.0  # more than the estimators take for a compass's own error
_LEAST_LEG_M = 3.0
_ANCHOR_M = 5.0  # by which a GNSS fix may be off


class Reckoning(NamedTuple):
    grid_s: Floats
    heading_rad: Floats  # true, and unwrapped
    track_m: Points | None  # from 0; None if nothing tells the vehicle's speed
    over_ground: bool  # or else through the water

    def at(self, time_s: Floats) -> Points:
        return np.zeros(len(time_s), complex) if self.track_m is None else np.interp(time_s, self.grid_s, self.track_m)


class Fit(NamedTuple):
    gain: complex
    misfit: float  # the usual residual, as a share of the usual displacement


class Anchored(NamedTuple):
    """Where the vehicle was at some instants, by the nearest GNSS fix or the mission's start."""

    place_m: Points
    doubt_m: Floats  # the most by which that is likely to be off


def has_local_places(log: Log, mission: Mission) -> bool:
    """Whether anything is given by north and east, and so fixes the frame."""
    columns = log.positions.north_m, log.fixes.north_m, log.beacons.north_m, log.ranges.beacon_ned_m[:, 0]
    return bool(mission.start or mission.fixed_beacons or any(np.isfinite(north_m).any() for north_m in columns))


def gnss_fixes(log: Log, mission: Mission) -> tuple[Floats, Points]:
    plane = place(log, mission) or TangentPlane(0.0, 0.0)
    north_m, east_m = plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg)
    near = np.hypot(north_m, east_m) < (np.inf if mission.platform == "glider" else FARTHEST_M)
    return log.gnss.time_s[near], (north_m + 1j * east_m)[near]


def anchored(log: Log, mission: Mission, reckoning: Reckoning, time_s: Floats) -> Anchored:
    fix_s, fix_m = gnss_fixes(log, mission)
    usable = np.full(len(fix_s), bool(mission.origin) or not has_local_places(log, mission))
    if len(log.depth):  # a receiver may go on giving its last fix
        usable &= np.interp(fix_s, log.depth.time_s, log.depth.depth_m) < 1.0
    fix_s = fix_s[usable]
    fix_m = fix_m[usable]
    own_m = np.full(usable.sum(), _ANCHOR_M)
    if (start := mission.start) and not (len(fix_s) and fix_s[0] < 60):
        fix_s = np.r_[0.0, fix_s]
        fix_m = np.r_[complex(start.north, start.east), fix_m]
        own_m = np.r_[2 * start.sigma, own_m]
    if not len(fix_s):
        return Anchored(np.zeros(len(time_s), complex), np.full(len(time_s), np.inf))
    nearest = np.interp(time_s, fix_s, np.arange(len(fix_s))).round().astype(int)
    moved_m = reckoning.at(time_s) - reckoning.at(fix_s[nearest])
    adrift_mps = 0.5 if reckoning.track_m is None else 0.2
    doubt_m = own_m[nearest] + 0.5 * np.abs(moved_m) + adrift_mps * np.abs(time_s - fix_s[nearest])
    return Anchored(fix_m[nearest] + moved_m, doubt_m)


def legs_of(fix_s: Floats, grid_s: Floats, leg_s: float) -> tuple[Ints, Ints]:
    """The first and the last fix of each leg that lasts about `leg_s`, and lies within the grid."""
    later = np.minimum(np.searchsorted(fix_s, fix_s + leg_s), len(fix_s) - 1)
    span_s = fix_s[later] - fix_s
    whole = (span_s >= leg_s) & (span_s < 2 * leg_s) & (fix_s >= grid_s[0]) & (fix_s[later] <= grid_s[-1])
    return np.flatnonzero(whole), later[whole]


def regress(reckoned_mps: Points, seen_mps: Points, with_current: bool, rounds: int = 20) -> tuple[complex, Floats]:
    """The gain on the first that best gives the second in spite of outliers, and the size of each residual."""
    weights = np.ones(len(seen_mps))
    for _ in range(rounds):
        x, y = (each - with_current * (weights @ each) / weights.sum() for each in (reckoned_mps, seen_mps))
        gain = np.vdot(x * weights, y) / max(np.vdot(x * weights, x).real, 1e-30)
        residual_mps = np.abs(y - gain * x)
        weights = 1 / (1 + (residual_mps / (np.median(residual_mps) + 1e-6)) ** 2)
    return complex(gain), residual_mps


def fit(fix_s: Floats, fix_m: Points, grid_s: Floats, track_m: Points, leg_s: float, over_ground: bool) -> Fit | None:
    """The gain on the track's displacements that, with a steady current, best gives those between the fixes."""
    first, last = legs_of(fix_s, grid_s, leg_s)
    if len(first) < LEAST_LEGS or np.ptp(fix_s[first]) < max(2 * leg_s, 4 * LEGS_S[0]):
        return None
    at_m = np.interp(fix_s, grid_s, track_m)
    seen_mps, reckoned_mps = ((each[last] - each[first]) / (fix_s[last] - fix_s[first]) for each in (fix_m, at_m))
    # On one heading, or adrift, a current explains anything. It does not move a DVL's track.
    turns = bool(reckoned_mps.std() > 0.5 * np.abs(reckoned_mps).mean())
    if not (turns or over_ground):
        return None
    gain, residual_mps = regress(reckoned_mps, seen_mps, turns)
    spread_mps = np.median(np.abs(seen_mps - turns * seen_mps.mean()))
    misfit = float(np.percentile(residual_mps, 60) / max(spread_mps, 1e-9))
    # Legs overlap, and a turn that so few separate ones cannot tell from their scatter is none.
    if abs(np.angle(gain)) < 3 * misfit / np.sqrt(len(np.unique(fix_s[first] // leg_s))):
        gain = complex(abs(gain))
    return Fit(gain, misfit) if spread_mps * leg_s > _LEAST_LEG_M else None
