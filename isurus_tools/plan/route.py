"""Where the plan takes the vehicle: a point that follows the autopilot's guidance, and knows where it is."""

import cmath
import math
from copy import copy
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import InputError
from isurus_core.log import Stream
from isurus_core.samples import NavEstimate
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.surfacing import SurfaceCalls
from isurus_sim.preflight import check_duration, time_limit_s
from isurus_sim.scenario import Scenario
from isurus_sim.world import World
from isurus_tools.plan.bodies import AFLOAT_M, STEP_S, Move, body_of

_BLANK = NavEstimate._make([0.0] * len(NavEstimate._fields))
# Most of a survey is straight and level, and is crossed in strides.
_STRIDE_S = 20 * STEP_S
_SETTLED_RAD, _SETTLED_MPS = 2e-3, 3e-3


@dataclass(frozen=True, kw_only=True)
class Route(Stream):
    ned_m: Floats
    heading_rad: Floats
    pitch_rad: Floats
    water_mps: Floats  # the velocity through the water: north, east and down
    current_mps: Floats
    drift_mps: Floats  # with the wind, while afloat
    has_fix: Bools

    def at(self, time_s: Floats) -> Floats:
        return self.sampled(self.ned_m, time_s)

    def sampled(self, columns: Floats, time_s: Floats) -> Floats:
        return np.column_stack([np.interp(time_s, self.time_s, column) for column in columns.T])


def _is_settled(here: NavEstimate, move: Move, ground_mps: complex, leg: LineFollower, scenario: Scenario) -> bool:
    """On its line and at its depth, and not about to arrive."""
    turn_rad = abs(move.heading_rad - here.heading_rad) + abs(move.pitch_rad - here.pitch_rad)
    if turn_rad > _SETTLED_RAD or abs(move.sinking_mps) > _SETTLED_MPS or here.depth_m <= AFLOAT_M or not ground_mps:
        return False
    aside_mps = (ground_mps * cmath.rect(1.0, -leg.bearing_rad)).imag
    left_m = leg.to_go_m(here)[0] - scenario.guidance.acceptance
    return abs(aside_mps) < 2 * _SETTLED_MPS and left_m > 2 * _STRIDE_S * abs(ground_mps)


def _calls_within_stride(calls: SurfaceCalls, here: NavEstimate) -> bool:
    later = copy(calls)
    later.update(here.time_s + _STRIDE_S, here.depth_m)
    return calls.active or later.active


def _every_step(table: Floats) -> Floats:
    """Within a stride only the time and the place change."""
    time_s = np.arange(0.0, table[-1, 0] + STEP_S / 2, STEP_S)
    filled = table[np.searchsorted(table[:, 0], time_s, side="right") - 1]
    filled[:, :4] = np.column_stack([np.interp(time_s, table[:, 0], column) for column in table[:, :4].T])
    return filled


def follow_plan(scenario: Scenario, world: World) -> tuple[Route, bool]:
    """The route, and whether it ended before the time limit."""
    check_duration(scenario, world)
    north_m, east_m, depth_m = world.start_ned_m
    follower = LineFollower(scenario.guidance, scenario.route, north_m, east_m, stops=scenario.platform == "hovering")
    body = body_of(scenario)
    calls = SurfaceCalls(scenario.surfacing)
    gnss = scenario.simulation.sensors.gnss if scenario.origin else None
    wind = scenario.simulation.ocean.wind
    windswept_mps = scenario.simulation.vehicle.windage * complex(wind.north, wind.east) if wind else 0j
    if fixes_at_both_ends := scenario.platform == "glider":
        calls.begin()

    heading_rad, pitch_rad = world.start_heading_rad, 0.0
    time_s, end_s = 0.0, time_limit_s(scenario, world)
    covered_s, rows = -math.inf, []
    while time_s < end_s + STEP_S:
        current_mps = world.ocean.current_mps(north_m, east_m, depth_m, time_s)
        here = _BLANK._replace(
            time_s=time_s,
            north_m=north_m,
            east_m=east_m,
            depth_m=depth_m,
            heading_rad=heading_rad,
            pitch_rad=pitch_rad,
            current_north_mps=current_mps[0],
            current_east_mps=current_mps[1],
        )
        while reached := follower.advance(here):
            if reached.surface or (follower.done and fixes_at_both_ends):
                calls.begin()
        if not gnss or depth_m + scenario.mounts.gnss.down > gnss.max_depth:
            covered_s = time_s
        if has_fix := bool(gnss and time_s > covered_s + gnss.acquisition):
            calls.fix(time_s)
        calls.update(time_s, depth_m)
        heading_rad, pitch_rad, water_mps, sinking_mps = move = body.move(here, follower, calls.active)
        drift_mps = windswept_mps if depth_m <= AFLOAT_M else 0j
        velocities_mps = water_mps.real, water_mps.imag, sinking_mps, *current_mps, drift_mps.real, drift_mps.imag
        rows.append((time_s, north_m, east_m, depth_m, here.heading_rad, here.pitch_rad, has_fix, *velocities_mps))
        if follower.done and not calls.active:
            break
        ground_mps = water_mps + complex(*current_mps) + drift_mps
        strides = time_s + _STRIDE_S < end_s and _is_settled(here, move, ground_mps, follower, scenario)
        step_s = _STRIDE_S if strides and not _calls_within_stride(calls, here) else STEP_S
        time_s += step_s
        north_m += ground_mps.real * step_s
        east_m += ground_mps.imag * step_s
        depth_m = max(depth_m + sinking_mps * step_s, AFLOAT_M)
    if len(rows) < 3:
        raise InputError("the plan ends where it begins: give a start, or a second waypoint")

    table = _every_step(np.array(rows))
    route = Route(
        time_s=table[:, 0],
        ned_m=table[:, 1:4],
        heading_rad=table[:, 4] % math.tau,
        pitch_rad=table[:, 5],
        has_fix=table[:, 6] > 0,
        water_mps=table[:, 7:10],
        current_mps=table[:, 10:12],
        drift_mps=table[:, 12:14],
    )
    return route, follower.done or scenario.simulation.duration is not None
