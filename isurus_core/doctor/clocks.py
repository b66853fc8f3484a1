"""Finds positions that were logged on another clock than the vehicle's."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import local_m
from isurus_core.doctor import legs
from isurus_core.doctor.legs import Points, Reckoning
from isurus_core.findings import Finding
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.pings import pings_of

Shifted = Callable[[float], tuple[Floats, Points]]  # the times and the fixes, with so many seconds added to a clock
Suspects = dict[tuple[str, ...], Shifted]  # for each set of streams that may share a wrong clock
_LEAST_S = 6.0  # a compass's own lag and a turning hull's slip account for less
_NEAR_S = (6.0, 12.0, 18.0, 27.0, 37.0, 50.0, 70.0, 95.0, 120.0)
_GPS_AHEAD_S = 18.0
_MOST_PINGS = 500
_ZONES_S = (1800.0, 3600.0)
_LEAST_EVIDENCE = 3.5  # standard errors


def _residuals_mps(fix_s: Floats, fix_m: Points, reckoning: Reckoning) -> Floats:
    """For the leg that begins at each fix, or NaN."""
    first, last = legs.legs_of(fix_s, reckoning.grid_s, legs.LEGS_S[0])
    first, last = (each[np.isfinite(fix_m[first] + fix_m[last])] for each in (first, last))
    found_mps = np.full(len(fix_s), np.nan)
    if len(first) >= legs.LEAST_LEGS:
        reckoned_mps, seen_mps = (
            (each[last] - each[first]) / (fix_s[last] - fix_s[first]) for each in (reckoning.at(fix_s), fix_m)
        )
        found_mps[first] = legs.regress(reckoned_mps, seen_mps, True, rounds=4)[1]
    return found_mps


def _evidence(fix_s: Floats, before_mps: Floats, after_mps: Floats) -> tuple[float, float]:
    """By how much the legs fit better on average, and by how many standard errors."""
    both = np.isfinite(before_mps + after_mps)
    if both.sum() < legs.LEAST_LEGS:
        return 0.0, 0.0
    floor_mps = np.median(before_mps[both]) / 2 + 0.01
    gains = np.log(np.hypot(before_mps[both], floor_mps) / np.hypot(after_mps[both], floor_mps))
    # Legs overlap, so only whole minutes are independent.
    minutes = np.bincount(np.unique(fix_s[both] // 60, return_inverse=True)[1], gains)
    return float(gains.mean()), float(minutes.sum() / max(minutes.std() * np.sqrt(len(minutes)), 1e-9))


def check_clock(suspects: Suspects, reckoning: Reckoning, labels: Mapping[str, str]) -> Iterator[Finding]:
    if reckoning.track_m is None:
        return
    fix_s, fix_m = next(iter(suspects.values()))(0.0)
    before_mps = _residuals_mps(fix_s, fix_m, reckoning)

    def scored(streams: tuple[str, ...], lag_s: float) -> tuple[float, float, float, tuple[str, ...]]:
        return *_evidence(fix_s, before_mps, _residuals_mps(*suspects[streams](lag_s), reckoning)), lag_s, streams

    lags_s = [sign * lag_s for lag_s in (*_NEAR_S, *_ZONES_S) for sign in (1, -1)]
    found = []
    for streams in suspects:
        best = max(scored(streams, lag_s) for lag_s in lags_s)
        for step_s in (8.0, 4.0, 2.0, 1.0) if best[0] > 0 and abs(best[2]) not in _ZONES_S else ():
            best = max(best, scored(streams, best[2] - step_s), scored(streams, best[2] + step_s))
        found.append(best)
    gain, evidence, lag_s, streams = max(found)
    if abs(lag_s) < _LEAST_S or gain < 0.04 or evidence < _LEAST_EVIDENCE:
        return
    lag_s = _snapped_s(lag_s)
    # Where nothing fits, some lag still fits a little less badly.
    fix_s, fix_m = suspects[streams](lag_s)
    shifted = fix_s[np.isfinite(fix_m)], fix_m[np.isfinite(fix_m)]
    fits = (
        legs.fit(*shifted, reckoning.grid_s, reckoning.track_m, each, reckoning.over_ground) for each in legs.LEGS_S
    )
    if any(each and each.misfit < 0.25 for each in fits):
        yield _finding({each: labels[each] for each in streams}, lag_s, "when its turns show")


def check_track_clocks(log: Log, mission: Mission) -> Iterator[Finding]:
    """A beacon that gives only ranges can be checked while the GNSS says where the vehicle is."""
    if len(mission.fixed_beacons) == len(mission.beacons) or len(log.gnss) < 2:
        return
    pings = pings_of(log.ranges, mission)
    fix_s, fix_m = legs.gnss_fixes(log, mission)
    afloat = np.searchsorted(fix_s, pings.time_s + 2) > np.searchsorted(fix_s, pings.time_s - 2)
    lags_s = np.r_[0.0, np.arange(-120.0, 121)]
    for number, beacon in enumerate(mission.beacons):
        its = pings.take(np.flatnonzero(afloat & (pings.beacon == number) & (pings.fault == ""))[:_MOST_PINGS])
        track = log.beacons.take(log.beacons.beacon == beacon.id)
        if not beacon.moving or len(its) < 10 or len(track) < 2:
            continue
        beacon_m = np.interp(its.time_s - lags_s[:, None], track.time_s, local_m(track, legs.place(log, mission)))
        due_m = np.hypot(np.abs(beacon_m - np.interp(its.time_s, fix_s, fix_m)), beacon.depth)
        # A turnaround or a clock that is off lengthens all the ranges alike.
        off_m = its.range_m - due_m
        misses_m = np.percentile(np.abs(off_m - np.median(off_m, axis=1, keepdims=True)), 70, axis=1)
        best = int(misses_m.argmin())
        if abs(lags_s[best]) >= _LEAST_S and misses_m[0] > max(4 * misses_m[best], 5.0):
            label = f"the track of beacon {beacon.id}"
            yield _finding({"beacons": label}, _snapped_s(lags_s[best]), "its ranges while the GNSS has a fix")


def _snapped_s(lag_s: float) -> float:
    """No check tells a lag to better than 2 s."""
    return float(np.copysign(_GPS_AHEAD_S, lag_s) if abs(abs(lag_s) - _GPS_AHEAD_S) <= 2 else lag_s)


def _finding(labels: Mapping[str, str], lag_s: float, evidence: str) -> Finding:
    message = (
        f"the times of {' and '.join(labels.values())} are about {abs(lag_s):,.0f} s "
        f"{'behind' if lag_s > 0 else 'ahead of'} the vehicle's clock, to judge by {evidence}"
    )
    edits = ", ".join(f"{stream}: {{offset: {lag_s:.0f}}}" for stream in labels)
    remedy = f"edits.clocks: {{{edits}}}"
    cure = f"GPS time is 18 s ahead of UTC. Add `{remedy}` to the mission."
    return Finding("clocks_differ", "warning", message, cure, undermines=True, size=lag_s, remedy=remedy)
