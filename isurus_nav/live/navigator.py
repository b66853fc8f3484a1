"""The full method, live. Each measurement is applied at its own time: a late one rewinds the filter to there."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import SimpleNamespace

from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin, Start
from isurus_core.pings import Ping
from isurus_core.samples import (
    BeaconSample,
    FixSample,
    GnssSample,
    NavEstimate,
    NavInput,
    PositionSample,
    RangeSample,
    RangeVerdict,
    UsblSample,
)
from isurus_nav.history import MAX_LATE_S
from isurus_nav.kernel import Records
from isurus_nav.live.doubts import doubts_of, reason_of
from isurus_nav.live.filter import BankFilter, Snapshot
from isurus_nav.live.hearing import Heard, Hearing
from isurus_nav.live.timeline import Timeline
from isurus_nav.models import epochs, fixes, inputs
from isurus_nav.models.blocks import TOTALS, TOTALS_OF_PLATFORM
from isurus_nav.models.declaration import Setup
from isurus_nav.models.north import doubted_declination_rad
from isurus_nav.models.prior import centre_m
from isurus_nav.models.repeats import RepeatWatch
from isurus_nav.models.sources import INSTRUMENTS, SOURCE_NUMBER
from isurus_nav.models.water import layers_down_to

MAX_WAITING = 2000
_SPARSE_EVERY = 16  # measurements from one snapshot to the next, as long as nothing has come late


@dataclass(order=True)
class _Waiting:
    time_s: float
    source: int = -1
    value: tuple[float, ...] = ()
    measured: Records = field(default=None, compare=False)
    ping: Ping | None = field(default=None, compare=False)  # until it has had its verdict


@dataclass(eq=False)
class _Gap:
    """In place of a snapshot, which copies megabytes. A rewind to here starts from the last one before."""

    behind: int  # measurements since that one


def is_adrift(mission: Mission) -> bool:
    """With nothing to tie the frame to the world, it is centred on where the vehicle begins."""
    return not (mission.beacons or mission.origin)


class FullNavigator:
    def __init__(self, mission: Mission) -> None:
        self.plane = mission.plane
        self._mission, self._centre_m = mission, centre_m(mission)
        self._verdicts: list[RangeVerdict] = []
        self._odom_m = 0j
        self._begin(started=is_adrift(mission) or mission.start is not None)

    def reset(self) -> None:
        self._begin(started=is_adrift(self._mission) and self.plane is None)

    def _placed(self) -> Mission:
        """The mission, with the origin that the fixes gave if it has none."""
        if self.plane is None or self._mission.origin:
            return self._mission
        origin = Origin(latitude=self.plane.latitude_deg, longitude=self.plane.longitude_deg)
        return self._mission.model_copy(update={"origin": origin})

    def _begin(self, started: bool) -> None:
        # Any instrument may yet speak, and the vehicle may go to any depth.
        foreign = set().union(*TOTALS_OF_PLATFORM.values()) - TOTALS_OF_PLATFORM[self._mission.platform]
        placed = self._placed()
        setup = Setup(placed, frozenset([*TOTALS, *SOURCE_NUMBER]) - foreign, layers_down_to(placed))
        self._filter, self._hearing = BankFilter(setup, started), Hearing(placed)
        self._repeats = RepeatWatch(placed)
        self._timeline = Timeline(self._mission, self._filter.model)
        self._waiting: list[_Waiting] = []
        # Before the first measurement, and after each one that is applied. The first is never a gap.
        self._after: list[Snapshot | _Gap] = []
        self._applied: Snapshot | _Gap | None = None  # the one that the filter stands at
        self._has_rewound = False
        self._now_s = self._beaten_s = self._placed_s = -math.inf
        self._changed_s = math.inf
        self._last: NavEstimate | None = None
        self._last_fix: GnssSample | None = None
        self._from_here = started and is_adrift(self._mission)  # the frame is centred on where the vehicle began

    def add(self, sample: NavInput) -> None:
        if type(sample) is RangeSample or type(sample) is UsblSample:
            self._take(self._hearing.add_ping(sample, self._now_s))
        elif not self._now_s - MAX_LATE_S <= sample.time_s < math.inf:
            return
        elif type(sample) is GnssSample:
            self._add_fix(sample)
        elif type(sample) is PositionSample:
            if sum(map(abs, sample[1:])) < fixes.MAX_PLACE_M:
                self._add_place("known", sample.time_s, complex(*sample[1:3]), sample.sigma_m)
        elif type(sample) is FixSample:
            self._settle_frame(sample)
            self._take(self._hearing.add_fix(sample))
        elif type(sample) is BeaconSample:
            self._settle_frame(sample)
            self._hearing.add_place(sample)
        elif self._timeline.history.add(sample) and sample.time_s < self._changed_s:
            self._changed_s = sample.time_s

    def estimate(self, time_s: float) -> NavEstimate:
        timeline = self._timeline
        if self._hearing.awaited:
            self._take(self._hearing.due(time_s))
        if self._changed_s <= self._now_s:
            timeline.rewind(self._changed_s)
            del self._after[bisect_left(self._waiting, _Waiting(self._changed_s)) + 1 :]
        self._changed_s, self._now_s = math.inf, time_s
        timeline.catch_up(time_s)
        if time_s // epochs.BEAT_S * epochs.BEAT_S > self._beaten_s:
            self._beat(time_s)
        if not timeline.rows:
            return NavEstimate(*[time_s] + [math.nan] * 14 + [self._odom_m.real, self._odom_m.imag])
        if not self._after:
            self._filter.belief.sums[:] = timeline.sums[0]
            self._note_snapshot()
        if self._applied is not self._after[-1]:
            while isinstance(last := self._after[-1], _Gap):
                self._after.pop()
            self._applied, self._has_rewound = last, True
            self._filter.restore(last)
        while len(self._after) <= len(self._waiting) and self._waiting[len(self._after) - 1].time_s <= time_s:
            self._apply(self._waiting[len(self._after) - 1])
        return self._read(time_s)

    def take_verdicts(self) -> list[RangeVerdict]:
        verdicts, self._verdicts = self._verdicts, []
        return verdicts

    def doubts(self) -> list[str]:
        return doubts_of(self._filter)

    def _insert(self, measured: Records, ping: Ping | None = None) -> bool:
        """False if there is such a measurement already."""
        value = tuple(measured["values"][0, :2].tolist())
        new = _Waiting(measured["time_s"].item(), measured["source"].item(), value, measured, ping)
        index = bisect_left(self._waiting, new)
        if new in self._waiting[index : index + 1]:
            return False
        self._waiting.insert(index, new)
        del self._after[index + 1 :], self._waiting[MAX_WAITING:]  # a clock that runs ahead must not fill the memory
        return True

    def _take(self, heard: Iterable[Heard]) -> None:
        for measured, ping in heard:
            if measured is not None and self._repeats.is_repeat(measured):
                self._verdicts += [ping.verdict("same_ping")] if ping else []
            elif (measured is None or not self._insert(measured, ping)) and ping:
                self._verdicts.append(ping.verdict(ping.fault or "duplicate"))

    def _agrees(self, fix: GnssSample) -> bool:
        before, self._last_fix = self._last_fix, fix
        return before is not None and fixes.fixes_agree(before, fix)

    def _set_plane(self, plane: TangentPlane) -> None:
        self.plane = plane
        self._hearing.mission = self._placed()

    def _begin_again_here(self, last: NavEstimate) -> None:
        """The bank learns of the declination only as it begins, and until now the place on Earth was not known."""
        held = self._timeline.history.latest()
        start = Start(north=last.north_m, east=last.east_m, sigma=math.sqrt(last.var_north_m2 + last.var_east_m2))
        self._mission = self._mission.model_copy(update={"start": start, "origin": self._placed().origin})
        self._centre_m = centre_m(self._mission)
        self._begin(started=True)
        for sample in held:
            self.add(sample)

    def _settle_frame(self, sample: FixSample | BeaconSample) -> None:
        """A mission that has no frame takes that of the places which it is given."""
        if self.plane or self._mission.fixed_beacons or self._mission.start:
            return
        fix = GnssSample(sample.time_s, sample.latitude_deg, sample.longitude_deg)
        on_earth = fixes.is_fix(fix) and self._agrees(fix)
        if on_earth:
            self._set_plane(TangentPlane(fix.latitude_deg, fix.longitude_deg))
        if self._from_here and (on_earth or math.isfinite(sample.north_m + sample.east_m)):
            self._begin(started=False)

    def _add_fix(self, sample: GnssSample) -> None:
        if self.plane is None and self._from_here and self._last and fixes.is_fix(sample) and self._agrees(sample):
            self._set_plane(fixes.plane_through(sample, complex(self._last.north_m, self._last.east_m)))
            if doubted_declination_rad(self._mission, self.plane):
                self._begin_again_here(self._last)
        if self.plane and (place_m := fixes.locate(sample, self.plane)) is not None:
            self._add_place("gnss", sample.time_s, place_m, float(fixes.fix_sigma_m(sample.sigma_m, self._mission)))

    def _add_place(self, name: str, time_s: float, place_m: complex, sigma_m: float) -> None:
        source, place_m = SOURCE_NUMBER[name], place_m - self._centre_m
        if spacing_s := INSTRUMENTS[source].spacing_s:
            later = self._waiting[bisect_left(self._waiting, _Waiting(time_s // spacing_s * spacing_s)) :]
            if any(other.source == source and other.time_s <= time_s for other in later):
                return
        self._take([Heard(epochs.measurements(source, time_s, place_m.real, place_m.imag, sigma=sigma_m))])

    def _beat(self, time_s: float) -> None:
        """Adds the beats that are due, and forgets what can no longer be rewound to."""
        if self._timeline.rows:
            for beat in epochs.beats_until(max(self._beaten_s, self._timeline.times_s[0]), time_s)[:, None]:
                self._insert(beat)
        self._beaten_s = time_s
        old = bisect_left(self._waiting, _Waiting(time_s - MAX_LATE_S))
        if self._after:
            old = min(old, len(self._after) - 1)
            old -= _behind(self._after[old])
        self._verdicts += [one.ping.verdict("not_started") for one in self._waiting[:old] if one.ping]
        del self._waiting[:old], self._after[:old]
        self._timeline.forget(min(time_s, self._waiting[0].time_s + MAX_LATE_S) if self._waiting else time_s)

    def _note_snapshot(self) -> None:
        behind = _behind(self._after[-1]) + 1 if self._after else _SPARSE_EVERY
        self._applied = self._filter.snapshot() if self._has_rewound or behind == _SPARSE_EVERY else _Gap(behind)
        self._after.append(self._applied)

    def _apply(self, one: _Waiting) -> None:
        self._filter.run(self._timeline.epoch(one.measured))
        self._note_snapshot()
        if one.ping:
            bank = self._filter.belief.bank
            notes = bank.notes[bank.slots[0]]
            residual_m, placed_s = float(notes["residual_m"]), notes["placed_s"]
            verdict = one.ping.verdict(reason_of(notes["verdict"], residual_m), residual_m)
            if verdict.accepted and placed_s > self._placed_s:
                self._placed_s, verdict = placed_s, verdict._replace(reason="acquired")
            self._verdicts.append(verdict)
            one.ping = None

    def _read(self, time_s: float) -> NavEstimate:
        # In a list, since `NavEstimate._replace` is slow for a call at every tick.
        values = list(self._filter.read(self._timeline.sums[-1], self._timeline.rows[-1], time_s))
        if self._last:
            velocity_mps = complex(values[_AT.velocity_north_mps], values[_AT.velocity_east_mps])
            self._odom_m += velocity_mps * min(time_s - self._last.time_s, inputs.FRESH_S)
        values[_AT.time_s] = time_s
        values[_AT.north_m] += self._centre_m.real
        values[_AT.east_m] += self._centre_m.imag
        values[_AT.odom_north_m], values[_AT.odom_east_m] = self._odom_m.real, self._odom_m.imag
        estimate = NavEstimate._make(values)
        self._last = estimate if self._filter.started else estimate._replace(**_UNSTARTED)
        return self._last


def _behind(kept: Snapshot | _Gap) -> int:
    return kept.behind if isinstance(kept, _Gap) else 0


_AT = SimpleNamespace(**{name: index for index, name in enumerate(NavEstimate._fields)})
_UNSTARTED = dict.fromkeys(("north_m", "east_m", "var_north_m2", "cov_north_east_m2", "var_east_m2"), math.nan)
