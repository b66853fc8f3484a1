"""Holds the soundings against a chart, a stretch at a time, and gives the filter only those that bear it out.

The filter sees no sounding before its stretch is matched, so a chart that never matches changes nothing at all.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_core.mission import Mission
from isurus_nav.kernel import Records
from isurus_nav.models import epochs
from isurus_nav.models.measurements.soundings import ALTITUDE, MISS
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_nav.terrain import drifting
from isurus_nav.terrain.bearing_out import MEMORY_CELLS, MEMORY_M, Witness
from isurus_nav.terrain.locking import FEWEST, Lock, Sounded
from isurus_nav.terrain.relief import FINEST_SLOPE_M, GRAIN_M, SPACING_M, Relief, around, footprints, smoothed
from isurus_nav.terrain.search import STRETCH_CELLS, STRETCH_M, despiked

SEARCHED_S = 300.0  # the soundings of so long a time are searched together, and the filter can go back as far
REMEMBERED = 300  # soundings, against which the latest are judged
USUAL_SPEED_MPS = 1.0
COARSEST_M = 8.0  # on larger cells a lock is soon lost, and leaves the filter worse off than it was
PROVEN_LOG_ODDS = 7.0  # at the first search; each later one needs more
# The odds that a match needs once the chart has proved itself: as a rule, after a misfit, and once it has been lost.
HELD_LOG_ODDS, DOUBTED_LOG_ODDS, REGAINED_LOG_ODDS = 0.5, 2.0, 5.0
REVOCABLE_S = 75.0  # the soundings of so long before a misfit are taken back
MISFIT_LOG_ODDS, MISFIT_SIGMAS, USUAL_MISS_M = -2.0, 2.0, 0.15
EXPECTED_SIGMAS = 5.0
TRACKING_M, TRACKING_SHARE = 4.0, 0.35  # with so small a sigma, such a share of a stretch is taken at a time
CHART_DOUBT = 1.5  # times its usual sigma: the filter cannot learn that, nor lay a plane anew as the smoother does
STEP_M, TIDE_MPS = 0.4, 1.0 / 3600  # the level may change by so much from one match to the next

# The states of the lock.
SEARCHING, LOCKED, COASTING, AT_ODDS, OFF_CHART = "searching", "locked", "coasting", "at_odds", "off_chart"
TOO_COARSE = "too_coarse"


class ChartStatus(NamedTuple):
    state: str = SEARCHING
    log_odds: float = 0.0  # of the last search
    used: int = 0  # soundings
    used_s: float = -math.inf  # the last of them
    upside_down: bool = False


class Matched(NamedTuple):
    soundings: Records  # measurements for the filter
    withdrawn_from_s: float  # those that it was given since then are to be taken back


@dataclass
class _Sounding:
    time_s: float
    vehicle_m: complex  # on the chart, as well as that is known
    cov_m2: Floats
    epoch: Records
    footprint_m: complex = 0j
    depth_m: float = math.nan
    sure: bool = False


class Matcher:
    def __init__(self, chart: Chart, mission: Mission, centre_m: complex) -> None:
        chart = _coarsened(chart)
        self.status = ChartStatus(TOO_COARSE if chart.cell_m > COARSEST_M else SEARCHING)
        self.memory_s = max(MEMORY_M, MEMORY_CELLS * chart.cell_m) / USUAL_SPEED_MPS
        self._chart, self._mission, self._centre_m = chart, mission, centre_m
        self._spacing_m = max(SPACING_M, chart.cell_m / 4)
        self._stretch_m = max(STRETCH_M, STRETCH_CELLS * chart.cell_m)
        self._close_m = max(TRACKING_M, chart.cell_m)
        self._past: deque[_Sounding] = deque(maxlen=REMEMBERED)
        self._pending: list[_Sounding] = []
        self._latest: list[_Sounding] = []  # the stretch that is being flown
        self._run_m = 0.0
        self._last_m = complex(math.nan)
        self._revocable_s = math.inf  # the soundings that were given since then may yet be taken back
        self._proven_s = -math.inf  # and those until then may not
        self._searches = 0  # since the last match
        self._needed = PROVEN_LOG_ODDS
        self._datum_m = self._level_m = self._smoothing_m = 0.0

    @property
    def held_from_s(self) -> float:
        """Soundings since then may yet be given to the filter, or taken back."""
        return min([self._revocable_s, *(part[0].time_s for part in (self._pending, self._latest) if part)])

    def wants(self, vehicle_m: complex) -> bool:
        return self.status.state != TOO_COARSE and not abs(vehicle_m - self._last_m) < self._spacing_m

    def add(self, epoch: Records, vehicle_m: complex, cov_m2: Floats) -> None:
        step_m = abs(vehicle_m - self._last_m)
        if step_m > self._stretch_m:  # the altimeter was silent, or the vehicle was placed anew
            self._past.clear()
            self._pending, self._latest = [], []
        self._run_m = self._run_m + step_m if self._latest else 0.0
        self._last_m = vehicle_m
        self._latest.append(_Sounding(epoch["time_s"].item(), vehicle_m, cov_m2, epoch))

    def forget(self, now_s: float, lost_s: float) -> None:
        """The filter can no longer go back to `lost_s`."""
        before_s = max(now_s - SEARCHED_S, lost_s)
        if now_s > self.status.used_s + REVOCABLE_S + self._stretch_m / USUAL_SPEED_MPS:
            self._revocable_s = math.inf
        for part in (self._pending, self._latest):
            while part and part[0].time_s <= before_s:
                if math.isfinite((old := part.pop(0)).depth_m):
                    self._past.append(old)

    @property
    def _is_tracking(self) -> bool:
        """Whether the filter knows its place on the chart so well that nothing need be searched."""
        held = self.status.state == LOCKED and self._needed == HELD_LOG_ODDS and not self._pending
        return held and np.trace(self._latest[-1].cov_m2) < self._close_m**2

    @property
    def is_due(self) -> bool:
        if len(self._latest) < FEWEST:
            return False
        run_m = self._stretch_m * (TRACKING_SHARE if self._is_tracking else 1.0) - 2 * self._spacing_m
        return self._run_m >= run_m or self._latest[-1].time_s > self._latest[0].time_s + SEARCHED_S / 2

    def match(self, turn_rad: float) -> Matched:
        """Of the soundings since the last match. `turn_rad` corrects the headings."""
        tracking, latest = self._is_tracking, self._latest
        self._latest = []
        heard = np.concatenate([one.epoch for one in latest], dtype=epochs.EPOCH)
        for one, footprint_m, depth_m in zip(latest, *footprints(heard, self._mission, turn_rad), strict=True):
            one.footprint_m, one.depth_m = footprint_m, depth_m
        self._pending += latest
        made = self._track() if tracking else self._search(len(latest))
        if len(made):
            used, self._searches = self.status.used + len(made), 0
            self.status = self.status._replace(state=LOCKED, used=used, used_s=float(made["time_s"][-1]))
            self._past += self._pending
            self._pending, self._last_m = [], self._past[-1].vehicle_m
            if not tracking and self.status.log_odds > REGAINED_LOG_ODDS:
                self._proven_s = self.status.used_s + 1e-3
            self._revocable_s = max(self.status.used_s - REVOCABLE_S, self._proven_s)
        elif not tracking:
            withdrawn_from_s = (
                self._withdraw() if math.isfinite(self._revocable_s) and self._misfits(latest) else math.inf
            )
            self._note_no_match(_places_m(latest))
            return Matched(made, withdrawn_from_s)
        return Matched(made, math.inf)

    def _track(self) -> Records:
        """Soundings that do not all agree with the chart, where the filter has them, are left to the search."""
        placed = [replace(one, sure=True) for one in self._pending]
        made, at_odds = self._laid(self._chart, placed, False)
        if at_odds and self._misfits(placed):
            self._needed = DOUBTED_LOG_ODDS
        if at_odds or 2 * len(made) < len(placed) or not self._level(made, False):
            return _NONE
        self._pending = placed
        return made

    def _misfits(self, soundings: list[_Sounding]) -> bool:
        """Whether they miss the chart, where the filter has them, by more than its ellipse explains."""
        depth_m, cov_m2 = _columns(soundings, "depth_m", "cov_m2")
        sigma_m = np.sqrt(np.trace(cov_m2, axis1=1, axis2=2) / 2)
        places_m = _places_m(soundings) + np.outer([0, 1, -1, 1j, -1j], sigma_m)
        charted_m = self._chart.at(places_m.real, places_m.imag)
        spread_m2 = np.sum((charted_m[1:] - charted_m[0]) ** 2, axis=0) / 2 + USUAL_MISS_M**2
        squares = (despiked(depth_m) - charted_m[0] - self._level_m) ** 2 / spread_m2
        return bool(np.isfinite(squares).any() and np.nanmean(squares) > MISFIT_SIGMAS**2)

    def _withdraw(self) -> float:
        """A change of the seabed tapers off, and the filter will have taken its skirts for a motion of the vehicle."""
        since_s, self._revocable_s = self._revocable_s, math.inf
        self._past = deque((one for one in self._past if one.time_s < since_s), REMEMBERED)
        self._pending, self._needed, self._last_m = [], REGAINED_LOG_ODDS, complex(math.nan)
        return since_s

    def _search(self, latest: int) -> Records:
        self._searches += 1
        time_s, depth_m, cov_m2 = _columns(self._pending, "time_s", "depth_m", "cov_m2")
        sounded = Sounded(time_s, _places_m(self._pending), depth_m, cov_m2)
        lock, sigma_m = drifting.as_flown(sounded, self._chart), drifting.sigma_m(sounded)
        if not self._is_believed(lock, sigma_m, latest):
            lock = drifting.straightened(sounded, self._chart, lock)
        self.status = self.status._replace(log_odds=lock.log_odds)
        if lock.log_odds < MISFIT_LOG_ODDS:
            self._needed = max(self._needed, REGAINED_LOG_ODDS)
        if not self._is_believed(lock, sigma_m, latest):
            return _NONE
        if not (self.status.used or drifting.is_unique(sounded, self._chart, lock)):
            return _NONE

        placed = [
            replace(one, vehicle_m=one.vehicle_m + offset_m, sure=sure)
            for one, offset_m, sure in zip(self._pending, lock.offset_m, lock.sure, strict=True)
        ]
        chart = self._chart.upside_down() if lock.upside_down else self._chart
        made, at_odds = self._laid(chart, placed, True)
        if len(made) < FEWEST or not self._level(made, lock.log_odds > PROVEN_LOG_ODDS):
            return _NONE
        self._chart, self._pending, self._needed = chart, placed, DOUBTED_LOG_ODDS if at_odds else HELD_LOG_ODDS
        self.status = self.status._replace(upside_down=self.status.upside_down or lock.upside_down)
        return made

    def _note_no_match(self, places_m: Vectors) -> None:
        state = SEARCHING if not self.status.used else COASTING if self._needed < REGAINED_LOG_ODDS else AT_ODDS
        on_chart = np.isfinite(self._chart.at(places_m.real, places_m.imag)).any()
        self.status = self.status._replace(state=state if on_chart else OFF_CHART)

    def _is_believed(self, lock: Lock, sigma_m: Floats, latest: int) -> bool:
        if not lock.sure[-latest:].any() or (lock.upside_down and self.status.used):
            return False
        repeated = 2 * math.log(self._searches)  # so that the chances of a false match have a small sum
        if (np.abs(lock.offset_m) > EXPECTED_SIGMAS * sigma_m + lock.cell_m).any():
            return lock.log_odds > PROVEN_LOG_ODDS + repeated
        needed = self._needed + repeated * (self._needed >= REGAINED_LOG_ODDS)
        room = 2 * math.log(max(sigma_m[-1] / self._close_m, 1.0))  # for a chance fit, within a wide ellipse
        return lock.log_odds > max(needed, room)

    def _laid(self, chart: Chart, new: list[_Sounding], searched: bool) -> tuple[Records, bool]:
        """Those of the new soundings that bear the chart out, each with its plane; and whether any is at odds."""
        every, part = [*self._past, *new], slice(-len(new), None)
        time_s, depth_m, sure = _columns(every, "time_s", "depth_m", "sure")
        places_m = _places_m(every)
        near = around(chart, places_m, GRAIN_M + 8 * chart.cell_m)
        witness = Witness(near, time_s, places_m, depth_m, sure)
        if searched:
            self._smoothing_m = witness.best_smoothing_m(places_m, sure)
        relief = Relief(near, self._smoothing_m)
        agreement = witness.agreement(relief, places_m)
        for one, at_odds in zip(new, agreement.at_odds[part], strict=True):
            one.sure &= not at_odds

        altitude_m = [one.epoch["values"][0, ALTITUDE] for one in new]
        made = epochs.measurements(SOURCE_NUMBER["sounding"], time_s[part], altitude_m)
        vehicle_m, footprint_m = _columns(new, "vehicle_m", "footprint_m")
        relief.lay(made, vehicle_m, footprint_m, depth_m[part], agreement.least[part])
        # The filter counts the memory of the chart's errors in time, so a slow vehicle meets each more often.
        doubt = CHART_DOUBT * math.sqrt(max(witness.memory_s / self.memory_s, 1))
        made["sigma"] *= doubt * agreement.used[part] * agreement.worse[part]
        made["pivot_m"] -= self._centre_m
        return made[made["sigma"] > 0], bool(agreement.at_odds[part].any())

    def _level(self, made: Records, is_proof: bool) -> bool:
        """Takes the chart's datum off. The filter would slide down a slope to explain a step, so it is shown none."""
        level_m = float(np.median(made["values"][:, MISS]))
        allowed_m = STEP_M + TIDE_MPS * (made["time_s"][-1] - self.status.used_s)
        if not self.status.used or abs(level_m - self._level_m) > allowed_m:
            if not is_proof:
                return False
            self._datum_m += level_m - self._level_m
        self._level_m = level_m
        made["values"][:, MISS] -= self._datum_m
        return True


_NONE = np.zeros(0, epochs.MEASUREMENT)


def _coarsened(chart: Chart) -> Chart:
    """Finer cells would cost time at every match, and place the vehicle no better."""
    every = math.floor(FINEST_SLOPE_M / chart.cell_m)
    if every < 2 or min(chart.depth_m.shape) <= every:
        return chart
    depth_m = smoothed(chart, every * chart.cell_m / 3).depth_m[::every, ::every]
    sigma_m = None if chart.sigma_m is None else chart.sigma_m[::every, ::every]
    return replace(chart, cell_m=every * chart.cell_m, depth_m=depth_m, sigma_m=sigma_m)


def _columns(soundings: list[_Sounding], *names: str) -> list[Any]:
    return [np.array([getattr(one, name) for one in soundings]) for name in names]


def _places_m(soundings: list[_Sounding]) -> Vectors:
    return np.array([one.vehicle_m + one.footprint_m for one in soundings])
