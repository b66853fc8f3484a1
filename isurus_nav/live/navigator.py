"""The full method, live. Each measurement is applied at its own time: a late one rewinds the filter to there."""

import math
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin, Start
from isurus_core.samples import (
    AltitudeSample,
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
from isurus_nav.live.backlog import Backlog, Waiting
from isurus_nav.live.doubts import doubts_of, reason_of
from isurus_nav.live.filter import BankFilter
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

if TYPE_CHECKING:
    from isurus_core.chart import Chart
    from isurus_nav.terrain.matching import ChartStatus, Matcher

_SOUNDING = SOURCE_NUMBER["sounding"]
_CHART_WIDENING = 2.0  # of the variance of the best hypothesis, for the others and for what none allows for


def is_adrift(mission: Mission) -> bool:
    """With nothing to tie the frame to the world, it is centred on where the vehicle begins."""
    return not (mission.beacons or mission.origin)


class FullNavigator:
    def __init__(self, mission: Mission, chart: "Chart | None" = None) -> None:
        self.plane, self._chart = mission.plane, chart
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
        self._matcher: Matcher | None = None
        if self._chart:
            from isurus_nav.terrain import matching

            self._matcher = matching.Matcher(self._chart, placed, self._centre_m)
            shift_m = self._chart.place_sigma_m or setup.chart_shift_m
            setup = replace(setup, chart_memory_s=self._matcher.memory_s, chart_shift_m=shift_m)
        self._filter, self._hearing = BankFilter(setup, started), Hearing(placed)
        self._repeats = RepeatWatch(placed)
        self._timeline = Timeline(self._mission, self._filter.model)
        self._backlog = Backlog(self._filter)
        self._altitude: AltitudeSample | None = None  # one that awaits an estimate
        self._sounded_s = -math.inf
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
        elif type(sample) is AltitudeSample:
            self._add_altitude(sample)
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
            self._backlog.redo(self._changed_s)
        self._changed_s, self._now_s = math.inf, time_s
        timeline.catch_up(time_s)
        if time_s // epochs.BEAT_S * epochs.BEAT_S > self._beaten_s:
            self._beat(time_s)
        if not timeline.rows:
            return NavEstimate(*[time_s] + [math.nan] * 14 + [self._odom_m.real, self._odom_m.imag])
        if not self._backlog.has_begun:
            self._filter.belief.sums[:] = timeline.sums[0]
        for one in self._backlog.due(time_s):
            self._apply(one)
        estimate = self._read(time_s)
        if self._matcher and self._altitude and self._altitude.time_s <= time_s:
            self._sound(self._matcher, self._altitude, estimate)
        return estimate

    @property
    def chart_status(self) -> "ChartStatus | None":
        return self._matcher.status if self._matcher else None

    def take_verdicts(self) -> list[RangeVerdict]:
        verdicts, self._verdicts = self._verdicts, []
        return verdicts

    def doubts(self) -> list[str]:
        return doubts_of(self._filter)

    def _take(self, heard: Iterable[Heard]) -> None:
        for measured, ping in heard:
            if measured is not None and self._repeats.is_repeat(measured):
                self._verdicts += [ping.verdict("same_ping")] if ping else []
            elif (measured is None or not self._backlog.insert(measured, ping)) and ping:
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
            later = self._backlog.since(time_s // spacing_s * spacing_s)
            if any(other.source == source and other.time_s <= time_s for other in later):
                return
        self._take([Heard(epochs.measurements(source, time_s, place_m.real, place_m.imag, sigma=sigma_m))])

    def _beat(self, time_s: float) -> None:
        """Adds the beats that are due, and forgets what can no longer be rewound to."""
        if self._timeline.rows:
            for beat in epochs.beats_until(max(self._beaten_s, self._timeline.times_s[0]), time_s)[:, None]:
                self._backlog.insert(beat)
        self._beaten_s = time_s
        held_from_s = self._matcher.held_from_s if self._matcher else math.inf
        dropped, waiting = self._backlog.forget(time_s, held_from_s), self._backlog.waiting
        self._verdicts += [one.ping.verdict("not_started") for one in dropped if one.ping]
        if self._matcher:
            self._matcher.forget(time_s, dropped[-1].time_s if dropped else -math.inf)
        kept_s = min(held_from_s, waiting[0].time_s if waiting else math.inf)
        self._timeline.forget(min(time_s, kept_s + MAX_LATE_S))

    def _add_altitude(self, sample: AltitudeSample) -> None:
        """The first echo of each second."""
        spacing_s = INSTRUMENTS[_SOUNDING].spacing_s
        is_echo = 0 < sample.altitude_m < inputs.MAX_DEPTH_M
        if is_echo and not self._altitude and self._sounded_s <= sample.time_s <= self._now_s + MAX_LATE_S:
            self._altitude, self._sounded_s = sample, (sample.time_s // spacing_s + 1) * spacing_s

    def _sound(self, matcher: "Matcher", sample: AltitudeSample, now: NavEstimate) -> None:
        self._altitude = None
        since_m = complex(now.velocity_north_mps, now.velocity_east_mps) * (now.time_s - sample.time_s)
        vehicle_m = complex(now.north_m, now.east_m) - since_m
        cov_m2 = np.array([[now.var_north_m2, now.cov_north_east_m2], [now.cov_north_east_m2, now.var_east_m2]])
        if on_chart := self._filter.on_chart():
            vehicle_m, cov_m2 = vehicle_m + on_chart[0], _CHART_WIDENING * on_chart[1]
        if not (math.isfinite(abs(vehicle_m) + now.depth_m) and matcher.wants(vehicle_m)):
            return
        epoch = self._timeline.epoch(epochs.measurements(_SOUNDING, sample.time_s, sample.altitude_m))
        matcher.add(epoch, vehicle_m, cov_m2)
        if matcher.is_due:
            matched = matcher.match(self._filter.turn_rad)
            self._backlog.withdraw(_SOUNDING, matched.withdrawn_from_s)
            for measured in matched.soundings[:, None]:
                self._backlog.insert(measured)
            for one in self._backlog.due(now.time_s, were_held=True):
                self._apply(one)

    def _apply(self, one: Waiting) -> None:
        self._filter.run(self._timeline.epoch(one.measured))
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


_AT = SimpleNamespace(**{name: index for index, name in enumerate(NavEstimate._fields)})
_UNSTARTED = dict.fromkeys(("north_m", "east_m", "var_north_m2", "cov_north_east_m2", "var_east_m2"), math.nan)
