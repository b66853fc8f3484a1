"""Turns ranges, bearings and finished fixes into measurements, one sample at a time.

One whose beacon moves waits for the beacon's next place, since a track is better interpolated than extrapolated.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from isurus_core import beacon_tracks
from isurus_core.arrays import Floats
from isurus_core.log import BeaconTracks, Fixes, Usbl
from isurus_core.mission import Mission
from isurus_core.mission.schema import MAX_BEACONS
from isurus_core.pings import (
    USUAL_OF,
    Ping,
    excess_sigma_m,
    ping_of,
    same_ping_s,
)
from isurus_core.samples import BeaconSample, FixSample, RangeSample, UsblSample
from isurus_nav.history import KEEP_S, MAX_LATE_S, Series
from isurus_nav.kernel import Records
from isurus_nav.models import measured
from isurus_nav.models.blocks import FIX_SOURCES
from isurus_nav.models.sources import INSTRUMENTS, SOURCE_NUMBER

TRACK_WAIT_S = 2.0
MAX_AWAITED = 500
MAX_FIX_SOURCES = 32
_NO_TRACKS = BeaconTracks()


class Heard(NamedTuple):
    """A measurement; or, with none, a range that cannot be used."""

    measured: Records | None
    ping: Ping | None = None


class _Awaited(NamedTuple):
    ping: Ping
    usbl: Usbl | None


def _stream(kind: Any, samples: Sequence[Any]) -> Any:
    return kind(**dict(zip(samples[0]._fields, map(np.array, zip(*samples, strict=True)), strict=True)))


class Hearing:
    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self._tracks = {beacon.id: Series() for beacon in mission.beacons if beacon.moving}
        self.awaited: list[_Awaited] = []
        self._sigmas_m: deque[float] = deque(maxlen=USUAL_OF)
        self._fixes: dict[str, list[FixSample]] = {}
        self._pinged: deque[tuple[Ping, bool]] = deque(maxlen=MAX_BEACONS)  # each with whether a USBL gave it

    def add_place(self, sample: BeaconSample) -> None:
        if track := self._tracks.get(sample.beacon):
            track.insert(sample)
            track.forget(sample.time_s - KEEP_S - MAX_LATE_S)

    def add_ping(self, sample: RangeSample | UsblSample, now_s: float) -> Iterator[Heard]:
        ping = ping_of(sample, self.mission)
        usbl = _stream(Usbl, [sample]) if ping.by_usbl else None
        if fault := ping.fault or ("too_late" if ping.arrival_s < now_s - MAX_LATE_S else ""):
            yield Heard(None, ping._replace(fault=fault))
        elif not (self._tracks or ping.one_way or ping.by_usbl):
            yield self._once(measured.of_plain_ping(ping, self._excess_sigma_m(ping)), ping, False)
        elif ping.beacon_id in self._tracks and not math.isfinite(ping.beacon_ned_m[0]):
            self.awaited.append(_Awaited(ping, usbl))
        else:
            yield from self._heard(_Awaited(ping, usbl))

    def add_fix(self, sample: FixSample) -> Iterator[Heard]:
        """The first of each second from each source, so that a fix which overtook another is the one that counts."""
        if sample.source not in self._fixes and len(self._fixes) == MAX_FIX_SOURCES:
            return
        past, spacing_s = self._fixes.get(sample.source, []), INSTRUMENTS[SOURCE_NUMBER[FIX_SOURCES[0]]].spacing_s
        if past and sample.time_s // spacing_s <= past[-1].time_s // spacing_s:
            return
        if np.isfinite(beacon_tracks.local_m(_stream(Fixes, [sample]), self.mission.plane)[0]):
            past = self._fixes[sample.source] = [*past[:1], *past[1:][-measured.USUAL_OF - 1 :], sample]
            yield Heard(
                measured.of_fixes(_stream(Fixes, past), list(self._fixes).index(sample.source), self.mission)[
                    -1:
                ].copy()
            )

    def due(self, now_s: float) -> Iterator[Heard]:
        """Those whose beacon's track has come, or will not."""
        awaited, self.awaited = self.awaited, []
        for number, one in enumerate(awaited):
            known_s, waited_s = self._tracks[one.ping.beacon_id].times_s, now_s - one.ping.arrival_s
            given_up = abs(waited_s) > MAX_LATE_S - TRACK_WAIT_S or number < len(awaited) - MAX_AWAITED
            passed = bool(known_s) and known_s[-1] >= (one.ping.time_s if one.ping.one_way else one.ping.arrival_s)
            if passed or given_up or (known_s and waited_s > TRACK_WAIT_S > one.ping.time_s - known_s[-1]):
                yield from self._heard(one)
            else:
                self.awaited.append(one)

    def _excess_sigma_m(self, ping: Ping) -> Floats:
        self._sigmas_m.append(ping.sigma_m)
        return excess_sigma_m(np.array(self._sigmas_m))[-1:]

    def _heard(self, one: _Awaited) -> Iterator[Heard]:
        track = self._tracks.get(one.ping.beacon_id)
        tracks = _stream(BeaconTracks, track.samples) if track and track.samples else _NO_TRACKS
        made = measured.of_pings(one.ping.as_pings(), self._excess_sigma_m(one.ping), tracks, self.mission)
        if made["source"][0] == measured.UNUSABLE:
            yield Heard(None, one.ping._replace(fault="no_beacon_track"))
            return
        for angle in measured.of_usbl(one.usbl, tracks, self.mission) if one.usbl else ():
            if angle["source"][0] != measured.UNUSABLE:
                yield Heard(angle)
        yield self._once(made, one.ping, one.usbl is not None)

    def _once(self, made: Records, ping: Ping, by_usbl: bool) -> Heard:
        """A modem with a USBL's head may report one reply both as a range, and as a range with its bearing."""
        reach_s = same_ping_s(ping.range_m, self.mission)
        for other, other_by_usbl in self._pinged:
            apart_s = abs(ping.time_s - other.time_s)
            if other_by_usbl != by_usbl and other.beacon == ping.beacon and apart_s < reach_s:
                return Heard(None, ping._replace(fault="same_ping"))
        self._pinged.append((ping, by_usbl))
        return Heard(made, ping)
