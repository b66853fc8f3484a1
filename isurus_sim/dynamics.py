"""The vehicle in its ocean, a tick at a time."""

import math

from isurus_core.compat import StrEnum
from isurus_core.errors import NoResultError
from isurus_core.frames import ned_R_body
from isurus_core.messages.commands import COMMANDS, efforts_of
from isurus_core.vehicle import Command, Phase, TruthSample
from isurus_sim.carrier import Carrier, Hoist
from isurus_sim.preflight import time_limit_s
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import CARRIED
from isurus_sim.vehicle import Vehicle
from isurus_sim.vehicle.body import Body
from isurus_sim.world import draw_world

_AFLOAT_M, _DIVE_WITHIN_S = 0.6, 120.0
_WINDSWEPT_M = 0.2  # any deeper, and the wind loses its hold
_RUDDER, _DIVE, _RPM = range(3)  # among a torpedo's efforts; a glider's begin with the rudder too


class Outcome(StrEnum):
    COMPLETED = "completed"
    RETURNED = "came home early on the battery"
    CALLED_HOME = "came home early, on an order or a failsafe"
    STOPPED = "was stopped by a failsafe, and floated up"
    DURATION = "reached its duration"
    GIVEN_UP = "was still under way at the time limit"
    AGROUND = "ran aground"
    BATTERY_EMPTY = "emptied its battery"

    @property
    def is_mishap(self) -> bool:
        return self in (Outcome.GIVEN_UP, Outcome.AGROUND, Outcome.BATTERY_EMPTY, Outcome.STOPPED)


class Dynamics:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.world = draw_world(scenario, seed)
        self.outcome: Outcome | None = None
        self._step_ns = round(scenario.simulation.step * 1e9)
        self._time_ns = 0
        self._limit_s = time_limit_s(scenario, self.world)
        self._at_limit = Outcome.DURATION if scenario.simulation.duration else Outcome.GIVEN_UP
        self._at_end = Outcome.COMPLETED
        self._waypoints = len(scenario.route)
        self._floating = False
        battery = scenario.simulation.vehicle.battery
        self._energy_wh = battery.capacity * battery.charge
        self._used_wh = self._deepest_m = 0.0
        self._must_dive = min(scenario.deepest_m) > 2 * _AFLOAT_M
        self._clear_m = -math.inf if self.world.faults_of("tide") else self.world.ocean.seabed.clear_m
        self._astern = self.world.faults_of("astern")
        self._jams = self.world.faults_of("dive_fin_jammed", "rudder_jammed")
        self._holds = self.world.faults_of("held")
        self._drains = self.world.faults_of("battery_drains")
        self._drain_w = battery.capacity * 0.6  # of one per cent a minute
        self._lifts = sorted(self.world.faults_of("lifted"), key=lambda fault: fault.start or 0.0)
        self._hoist: Hoist | None = None
        self._carried = next(iter(self.world.faults_of(*CARRIED)), None)
        self._carrier: Carrier | None = None  # while it has the vehicle
        self._recovered = False
        heading_rad = self.world.start_heading_rad
        if self._carried:
            self._carrier = Carrier(self._carried, self.world.start_ned_m, heading_rad, 0.0, launching=True)
            heading_rad = self._carrier.last_heading_rad
        self._motion: Body = self.world.vehicle.launched(self.world.start_ned_m, heading_rad)
        wind, windage = scenario.simulation.ocean.wind, scenario.simulation.vehicle.windage
        self._drift_mps = (windage * wind.north, windage * wind.east) if wind else None
        self._feel_the_flow(*self.world.start_ned_m, 0.0)
        at_rest = [0.0] * len(COMMANDS[scenario.platform].efforts)
        self._motion.drive(1e-9, at_rest, self._flow_mps)  # compiles now, not in the first tick
        self.truth = self._observe()

    def step(self, actuators: Command) -> TruthSample:
        step_s, before = self._step_ns / 1e9, self.truth
        efforts = list(map(float, efforts_of(actuators)))
        if math.isnan(sum(efforts)):
            efforts = [0.0 if math.isnan(value) else value for value in efforts]
        self._feel_the_flow(before.north_m, before.east_m, before.depth_m, before.time_s)
        if self._astern and efforts[_RPM] > 0 and (astern_mps := self._astern_mps(before.time_s)):
            assert isinstance(self.world.vehicle, Vehicle)
            efforts = [0.0, 0.0, -astern_mps / self.world.vehicle.speed_per_rpm]
        for fault in self._jams:
            if fault.acts(before.time_s):
                efforts[_RUDDER if fault.kind == "rudder_jammed" else _DIVE] = math.radians(fault.size or 0.0)
        if self._carrier and not self._recovered and before.time_s >= self._carrier.end_s:
            self._carrier = None
        if not self._carrier:
            self._motion.drive(step_s, efforts, self._flow_mps)
            if self._holds and self._is_held(before.time_s):
                self._motion.state[:2] = before.north_m, before.east_m
            if self._lifts or self._hoist:
                self._lift()
        self._used_wh += before.power_w * step_s / 3600
        self._time_ns += self._step_ns
        self.truth = self._observe()
        if not abs(self.truth.forward_mps) < 100:
            raise NoResultError(f"the vehicle's motion diverged after {before.time_s:g} s: check its coefficients")
        return self.truth

    def finished(self, actuators: Command) -> bool:
        """Whether this tick is the last; `outcome` then says why."""
        truth = self.truth
        self._deepest_m = max(self._deepest_m, truth.depth_m)
        if actuators.phase == Phase.RETURNING:
            # Only the battery gives up the route for good.
            self._at_end = Outcome.RETURNED if actuators.waypoint == self._waypoints else Outcome.CALLED_HOME
        elif actuators.phase == Phase.SURVEY:
            self._at_end = Outcome.COMPLETED
        floated, self._floating = self._floating, actuators.phase == Phase.FLOATING
        if actuators.phase == Phase.DONE and floated:
            self._at_end = Outcome.STOPPED
        if actuators.phase == Phase.DONE and self._has_come_up() and self._is_brought_home():
            self.outcome = self._at_end
        elif truth.depth_m >= self._clear_m and truth.depth_m >= self.world.seabed_m(*truth[1:3], truth.time_s):
            self.outcome = Outcome.AGROUND
        elif truth.energy_used_wh >= self._energy_wh:
            self.outcome = Outcome.BATTERY_EMPTY
        elif truth.time_s >= self._limit_s:
            self.outcome = self._at_limit
        return self.outcome is not None

    @property
    def never_dived(self) -> bool:
        return self._must_dive and self._deepest_m < _AFLOAT_M and self.truth.time_s > _DIVE_WITHIN_S

    def _feel_the_flow(self, north_m: float, east_m: float, depth_m: float, time_s: float) -> None:
        """The flow that carries the vehicle is the current, and afloat the wind's drift too."""
        self._flow_mps = self._current_mps = self.world.ocean.current_mps(north_m, east_m, depth_m, time_s)
        if self._drift_mps and depth_m < _AFLOAT_M:
            share = min((_AFLOAT_M - depth_m) / (_AFLOAT_M - _WINDSWEPT_M), 1.0)
            north_mps, east_mps = self._current_mps
            self._flow_mps = north_mps + share * self._drift_mps[0], east_mps + share * self._drift_mps[1]

    def _astern_mps(self, time_s: float) -> float:
        """The speed at which the vehicle is made to back, whatever the autopilot commands; else 0."""
        return next((fault.size or 0.0 for fault in self._astern if fault.repeats_at(time_s)), 0.0)

    def _is_held(self, time_s: float) -> bool:
        return any(fault.acts(time_s) for fault in self._holds)

    def _lift(self) -> None:
        """The motion goes on meanwhile, for the sake of its fins and its propeller."""
        truth = self.truth
        afloat_m = self.world.vehicle.geometry.diameter_m / 2
        if self._hoist and truth.time_s >= self._hoist.end_s:
            self._hoist = None
            self._motion.set_afloat((truth.north_m, truth.east_m, afloat_m), truth.heading_rad)
        elif not self._hoist and truth.time_s >= (self._lifts[0].start or 0.0):
            self._hoist = Hoist(self._lifts.pop(0), truth, afloat_m)

    def _has_come_up(self) -> bool:
        """A mission that was cut short ends only when the vehicle is afloat."""
        return not self._hoist and (self._at_end == Outcome.COMPLETED or self.truth.depth_m < _AFLOAT_M)

    def _is_brought_home(self) -> bool:
        """Once the mission is done: a boat that carries the vehicle picks it up when it is afloat."""
        truth = self.truth
        if self._carried and not self._carrier and truth.depth_m < self.world.vehicle.geometry.diameter_m:
            ned_m = truth.north_m, truth.east_m, truth.depth_m
            self._carrier = Carrier(self._carried, ned_m, truth.heading_rad, truth.time_s, launching=False)
            self._recovered = True
        return not self._carried or bool(self._recovered and self._carrier and truth.time_s >= self._carrier.end_s)

    def _observe(self) -> TruthSample:
        time_s = self._time_ns / 1e9
        if self._carrier:
            rpm, rudder_rad, dive_rad, power_w = 0.0, 0.0, 0.0, self.world.vehicle.hotel_load_w
            pose = self._carrier.observe(time_s)
        else:
            rpm, rudder_rad, dive_rad, power_w = self._motion.actuators()
            pose = self._hoist.observe(time_s) if self._hoist else self._motion.observe(self._flow_mps)
        if self._holds and self._is_held(time_s):
            pose = _without_way(pose)
        for fault in self._drains:
            power_w += self._drain_w * fault.size_at(time_s)
        return TruthSample._make((time_s, *pose, *self._current_mps, rpm, rudder_rad, dive_rad, power_w, self._used_wh))


def _without_way(pose: tuple[float, ...]) -> tuple[float, ...]:
    """A pose as `Motion.observe` gives it, with only the vertical part of its speed over the ground."""
    ned_from_body = ned_R_body(*pose[3:6])
    down_mps = ned_from_body.apply(pose[6:9])[2]
    return (*pose[:6], *ned_from_body.inv().apply([0.0, 0.0, down_mps]).tolist(), *pose[9:])
