"""The paper's filter, live. It steps at each attitude sample, and applies the ranges that have arrived by then."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_core.pings import Ping, for_paper, ping_of
from isurus_core.samples import GnssSample, NavEstimate, NavInput, PositionSample, RangeSample, RangeVerdict
from isurus_nav.history import MAX_LATE_S, InputHistory
from isurus_nav.models import inputs
from isurus_nav.paper import filter as kalman
from isurus_nav.paper.start import StartFinder


class PaperNavigator:
    def __init__(self, mission: Mission) -> None:
        self.plane = mission.plane
        self._mission = mission
        self._settings = kalman.settings_of(mission)
        self._beacons_ned_m = kalman.beacons_ned_m(mission)
        self._verdicts: list[RangeVerdict] = []
        self._odom_m = 0j
        self.reset()
        if mission.start:
            self._start((complex(mission.start.north, mission.start.east), mission.start.sigma))

    def reset(self) -> None:
        self._history = InputHistory(self._mission)
        self._finder = StartFinder(self._mission)
        self._waiting: list[Ping] = []
        self._row: Floats | None = None
        self._step = np.zeros(kalman.STEP_COLUMNS)
        self._state, self._cov = kalman.first_state(self._mission, 0j, 0.0)
        # With nothing to tie the frame to the world, it is centred on where the vehicle begins.
        self._started = not (self._mission.beacons or self._mission.origin)

    def add(self, sample: NavInput) -> None:
        if type(sample) is RangeSample:
            ping = for_paper(ping_of(sample, self._mission), self._mission)
            if ping.fault:
                self._verdicts.append(ping.verdict(ping.fault))
            else:
                self._waiting.append(ping)
        elif type(sample) is GnssSample:
            if not self._started:
                self._start(self._finder.from_fix(sample))
        elif type(sample) is PositionSample:
            if math.isfinite(sum(sample)):
                self._start((complex(sample.north_m, sample.east_m), sample.sigma_m))
        elif math.isfinite(sample.time_s):
            self._history.add(sample)

    def estimate(self, time_s: float) -> NavEstimate:
        for attitude in self._history.attitudes(-math.inf if self._row is None else self._row[inputs.TIME], time_s):
            self._advance(np.array(self._history.row(attitude)))
        self._history.forget(time_s)
        self._judge([ping for ping in self._waiting if abs(time_s - ping.arrival_s) > MAX_LATE_S], "too_late")
        if self._row is None:
            return NavEstimate(*[time_s] + [math.nan] * 14 + [self._odom_m.real, self._odom_m.imag])

        state, cov, step = self._state.copy(), self._cov.copy(), self._step.copy()
        step[kalman.STEP_S] = max(time_s - self._row[inputs.TIME], 0.0)
        kalman.predict(state, cov, step)
        if not self._started:
            state[:2] = cov[:] = math.nan
        velocity_mps = self._velocity_mps()
        odom_m = self._odom_m + velocity_mps * step[kalman.STEP_S]
        row = self._row.tolist()
        return NavEstimate(
            *(time_s, float(state[0]), float(state[1]), inputs.origin_depth_m(self._row, self._settings.cell_body_m)),
            *(row[inputs.HEADING] % math.tau, row[inputs.PITCH], row[inputs.ROLL]),
            *(float(cov[0, 0]), float(cov[0, 1]), float(cov[1, 1]), velocity_mps.real, velocity_mps.imag),
            row[inputs.RPM] * self._settings.speed_per_rpm if step[kalman.WET] else row[inputs.FORWARD],
            *(float(state[2]), float(state[3]), float(odom_m.real), float(odom_m.imag)),
        )

    def take_verdicts(self) -> list[RangeVerdict]:
        verdicts, self._verdicts = self._verdicts, []
        return verdicts

    def doubts(self) -> list[str]:
        return []

    def _velocity_mps(self) -> complex:
        _, north, east, wet, *_ = self._step.tolist()
        return complex(north, east) + wet * complex(self._state[2], self._state[3])

    def _start(self, found: tuple[complex, float] | None) -> None:
        if found:
            self._state, self._cov = kalman.first_state(self._mission, *found)
            self._started = True

    def _judge(self, pings: list[Ping], reason: str, residual_m: float = math.nan) -> None:
        for ping in pings:
            self._waiting.remove(ping)
            self._verdicts.append(ping.verdict(reason, residual_m))

    def _advance(self, row: Floats) -> None:
        before, self._row = row if self._row is None else self._row, row
        kalman.describe_step(before, row, self._step[kalman.TURN_RATE], self._settings, self._step)
        kalman.predict(self._state, self._cov, self._step)
        self._odom_m += self._velocity_mps() * float(self._step[kalman.STEP_S])
        for ping in sorted(ping for ping in self._waiting if ping.arrival_s <= row[inputs.TIME]):
            age_s = row[inputs.TIME] - (ping.time_s + ping.arrival_s) / 2
            if age_s > MAX_LATE_S:
                self._judge([ping], "too_late")
            elif self._started:
                beacon_ned_m = self._beacons_ned_m[ping.beacon]
                range_m, jacobian = kalman.expected_range(
                    self._state, row, self._step, beacon_ned_m, age_s, self._settings
                )
                accepted = kalman.correct(self._state, self._cov, ping.range_m - range_m, jacobian, self._settings)
                self._judge([ping], "ok" if accepted else "outside_gate", ping.range_m - range_m)
            else:
                depth_m = inputs.origin_depth_m(row, self._settings.cell_body_m)
                self._start(self._finder.from_range(ping, self._odom_m, depth_m))
                self._judge([ping], "not_started")
