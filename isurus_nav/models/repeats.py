"""Finds the measurements that only say again what others have said, as a USBL's finished fixes do of its pings.

Whatever is computed from a ping has that ping's noise. So two sources are one witness if they jitter alike.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.beacon_tracks import Vectors
from isurus_core.mission import Mission
from isurus_nav.kernel import Records
from isurus_nav.models.blocks import FIX_SOURCES
from isurus_nav.models.epochs import MEASUREMENT
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import FIRST_BEACON, SOURCE_NUMBER

_FIXES = [SOURCE_NUMBER[name] for name in FIX_SOURCES]
_BEARING = SOURCE_NUMBER["bearing"]
_NEAR_S = 30.0  # a fix may be stamped so far from its ping
_MOST_SHIFTS = 15  # samples either way, over which that lag is sought
_FEWEST = 12
_MOST_COMPARED = 600
_ALIKE, _ALIKE_SIGMAS = 0.4, 5.0  # a correlation that shows one witness, and how far it must lie from chance
_UNLIKE, _FEWEST_UNLIKE = 0.3, 60  # one that shows two, and over how many samples
_CHANCE = 1.55  # the sigma of a correlation by chance, times the root of the count
_REMEMBERED = 3000
_JUDGED_EVERY = 10  # fixes

Repeats = dict[int, list[int]]  # for each source that repeats others, those others


class _Likeness(NamedTuple):
    correlation: float = 0.0
    samples: int = 0

    @property
    def shows_one_witness(self) -> bool:
        sigmas = math.atanh(min(self.correlation, 0.9999)) * math.sqrt(self.samples) / _CHANCE
        return self.correlation > _ALIKE and sigmas > _ALIKE_SIGMAS

    @property
    def shows_two(self) -> bool:
        return self.correlation < _UNLIKE and self.samples >= _FEWEST_UNLIKE


def _jitter(time_s: Floats, values: Floats) -> Floats:
    """What no smooth motion explains, in its own sigmas, with the wild values cut back."""
    rates = np.diff(values) / np.maximum(np.diff(time_s), 1e-3)
    rough = np.diff(rates, 2)
    return np.clip(rough / (1.5 * np.median(np.abs(rough)) + 1e-12), -2.0, 2.0)


def _nearest(time_s: Floats, known_s: Floats) -> Ints:
    return np.interp(time_s, known_s, np.arange(len(known_s))).round().astype(int)


def _place_m(made: Records) -> Vectors:
    return made["values"][:, 0] + 1j * made["values"][:, 1]


def _read_and_implied(heard: Records, fixes: Records, mission: Mission) -> tuple[Floats, Floats]:
    """What one source read, and what it would have read with the vehicle at each fix."""
    source = heard["source"][0]
    if source != _BEARING and source < FIRST_BEACON:
        return heard["values"][:, 0], fixes["values"][:, 0]
    beacon = mission.beacons[heard["beacon"][0]]
    beacon_m = heard["there"]["place_m"][:, 0]
    if not beacon.moving:
        beacon_m = complex(*mission.beacon_ned_m(beacon)[:2]) - centre_m(mission)
    away_m = _place_m(fixes) - beacon_m
    if source != _BEARING:
        return heard["values"][:, 0], np.abs(away_m)
    bearing_rad = heard["values"][:, 0] + heard["there"]["attitude_rad"][:, 0]
    return np.unwrap(bearing_rad), np.unwrap(np.angle(away_m))


def _likeness(heard: Records, fixes: Records, mission: Mission) -> _Likeness:
    """At the lag that makes it greatest."""
    if min(len(heard), len(fixes)) < _FEWEST:
        return _Likeness()
    by_fix = np.median(np.diff(fixes["time_s"])) > np.median(np.diff(heard["time_s"])) or len(fixes) < len(heard)
    sparse, dense = (fixes, heard) if by_fix else (heard, fixes)
    dense_s = dense["time_s"]
    partners, rows = np.unique(_nearest(sparse["time_s"], dense_s), return_index=True)
    near = np.abs(dense_s[partners] - sparse["time_s"][rows]) < _NEAR_S
    partners = partners[near][:_MOST_COMPARED]
    sparse = sparse[rows[near][:_MOST_COMPARED]]
    if len(sparse) < _FEWEST:
        return _Likeness()
    most = min(math.ceil(_NEAR_S / max(np.median(np.diff(dense_s)), 1e-3)), _MOST_SHIFTS)
    best = 0.0
    for shift in range(-most, most + 1):
        paired = dense[np.clip(partners + shift, 0, len(dense) - 1)]
        its_heard, its_fixes = (paired, sparse) if by_fix else (sparse, paired)
        read, implied = _read_and_implied(its_heard, its_fixes, mission)
        one = _jitter(its_heard["time_s"], read)
        other = _jitter(its_fixes["time_s"], implied)
        best = max(best, abs(float(one @ other)) / math.sqrt((one @ one) * (other @ other) + 1e-12))
    return _Likeness(best, len(sparse))


def _of_fixes(made: Records, source: int, mission: Mission) -> Repeats:
    fixes = made[made["source"] == source]
    bearings = made[made["source"] == _BEARING]
    # A second positioning system is rare beside a USBL, so there it is the difference that must be shown.
    heads = (bearings[bearings["beacon"] == beacon] for beacon in np.unique(bearings["beacon"]))
    repeated = [] if all(_likeness(heard, fixes, mission).shows_two for heard in heads) else [_BEARING]
    plain = made[made["mounted"] != _BEARING]

    likeness = {
        other: _likeness(plain[plain["source"] == other], fixes, mission)
        for other in np.unique(plain["source"]).tolist()
        if other == SOURCE_NUMBER["gnss"] or _FIXES[0] <= other < source or other >= FIRST_BEACON
    }
    alike = [other for other, found in likeness.items() if found.shows_one_witness]
    # Even a few fixes of a second source would halve the lasting error, so it waits until it can be judged.
    alike += [other for other, found in likeness.items() if other in _FIXES and found.samples < 2 * _FEWEST]
    repeated += [other for other in alike if other < FIRST_BEACON]
    beacons = [other for other in alike if other >= FIRST_BEACON]
    if len(beacons) == 1 and not repeated:  # the fixes say more than one beacon's ranges do
        return {beacons[0]: [source]}
    return {source: repeated + beacons} if repeated or beacons else {}


def find_repeats(made: Records, mission: Mission) -> Repeats:
    """Among measurements in time order."""
    repeats: Repeats = {}
    for source in _FIXES:
        if (made["source"] == source).any():
            repeats |= _of_fixes(made, source, mission)
    return repeats


def is_repeat(made: Records, repeats: Repeats) -> Bools:
    """A source stands in for the one that it repeats while that is silent."""
    rows = np.zeros(len(made), bool)
    for source, originals in repeats.items():
        said_s = made["time_s"][np.isin(made["source"], originals)]
        near = np.abs(said_s[_nearest(made["time_s"], said_s)] - made["time_s"]) < _NEAR_S
        rows |= near & (made["source"] == source)
    return rows


class RepeatWatch:
    """The same for one measurement at a time, by those that have come so far."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._recent: deque[bytes] = deque(maxlen=_REMEMBERED)
        self._heard_s: dict[int, float] = {}
        self._fixes = 0
        self._repeats: Repeats = {}

    def is_repeat(self, measured: Records) -> bool:
        source = measured["source"].item()
        time_s = measured["time_s"].item()
        is_new = source not in self._heard_s
        self._heard_s[source] = time_s
        self._recent.append(measured.tobytes())
        self._fixes += source in _FIXES
        # Ever less often: by then the answer stands, and each look costs milliseconds.
        every = _JUDGED_EVERY * (1 + self._fixes // 200 * 10)
        if self._fixes and (is_new or (source in _FIXES and self._fixes % every == 0)):
            recent = np.frombuffer(b"".join(self._recent), MEASUREMENT)
            self._repeats = find_repeats(recent[np.argsort(recent["time_s"])], self._mission)
        return any(abs(time_s - self._heard_s[other]) < _NEAR_S for other in self._repeats.get(source, ()))
