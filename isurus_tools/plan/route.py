"""Where the plan takes the vehicle: a point that follows the autopilot's guidance, and knows where it is."""

import math
from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import InputError
from isurus_core.frames import wrap
from isurus_core.log import Stream
from isurus_core.samples import NavEstimate
from isurus_nav.control.dive import DiveControl
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.pid import clamp
from isurus_nav.control.surfacing import SurfaceCalls
from isurus_sim.preflight import check_duration, time_limit_s
from isurus_sim.scenario import Scenario
from isurus_sim.world import World

STEP_S = 1.0
_RESPONSE = 0.4  # the share of an error in heading or pitch that one step takes out
_TURNING_RADIUS_M = 4.0
_DIVE_RUN_M = 8.0  # on the surface, before the fins bite
_AFLOAT_M = 0.1
_BLANK = NavEstimate._make([0.0] * len(NavEstimate._fields))


@dataclass(frozen=True, kw_only=True)
class Route(Stream):
    ned_m: Floats
    heading_rad: Floats
    pitch_rad: Floats
    speed_mps: Floats  # through the water
    current_mps: Floats
    has_fix: Bools

    def at(self, time_s: Floats) -> Floats:
        return np.column_stack([np.interp(time_s, self.time_s, axis) for axis in self.ned_m.T])


def follow_plan(scenario: Scenario, world: World) -> tuple[Route, bool]:
    """The route, and whether it ended before the time limit."""
    check_duration(scenario, world)
    (north_m, east_m, depth_m), heading_rad, ocean = world.start_ned_m, world.start_heading_rad, world.ocean
    follower, dive = LineFollower(scenario.guidance, scenario.route, north_m, east_m), DiveControl(scenario)
    calls, sensors = SurfaceCalls(scenario.surfacing), scenario.simulation.sensors
    gnss = sensors.gnss if scenario.origin else None
    pitch_rad, covered_s, afloat_m, rows = 0.0, -math.inf, 0.0, []
    for time_s in np.arange(0.0, time_limit_s(scenario, world) + STEP_S, STEP_S).tolist():
        current_mps = ocean.current_mps(north_m, east_m, depth_m, time_s)
        here = _BLANK._replace(time_s=time_s, north_m=north_m, east_m=east_m, depth_m=depth_m)
        here = here._replace(current_north_mps=current_mps[0], current_east_mps=current_mps[1])
        while reached := follower.advance(here):
            if reached.surface:
                calls.begin()
        if not gnss or depth_m + scenario.mounts.gnss.down > gnss.max_depth:
            covered_s = time_s
        if has_fix := bool(gnss and time_s > covered_s + gnss.acquisition):
            calls.fix(time_s)
        calls.update(time_s, depth_m)
        speed_mps = 0.0 if follower.done else follower.waypoint.speed or scenario.cruise_speed
        rows.append((time_s, north_m, east_m, depth_m, heading_rad, pitch_rad, speed_mps, *current_mps, has_fix))
        if follower.done:
            if not calls.active:
                break
            depth_m = max(depth_m - 0.1 * STEP_S, _AFLOAT_M)  # it floats up
        else:
            turn_rad = _RESPONSE * wrap(follower.heading_rad(here, speed_mps, STEP_S) - heading_rad)
            heading_rad += clamp(turn_rad, speed_mps * STEP_S / _TURNING_RADIUS_M)
            afloat_m = afloat_m + speed_mps * STEP_S if depth_m <= _AFLOAT_M and not calls.active else 0.0
            wanted_rad = dive.pitch_rad(here, -1.0 if calls.active else follower.waypoint.depth, math.inf, STEP_S)
            pitch_rad += _RESPONSE * (wanted_rad * (not 0 < afloat_m < _DIVE_RUN_M) - pitch_rad)
            depth_m = max(depth_m - speed_mps * math.sin(pitch_rad) * STEP_S, _AFLOAT_M)
        level_mps = speed_mps * math.cos(pitch_rad)
        north_m += (level_mps * math.cos(heading_rad) + current_mps[0]) * STEP_S
        east_m += (level_mps * math.sin(heading_rad) + current_mps[1]) * STEP_S
    if len(rows) < 3:
        raise InputError("the plan ends where it begins: give a start, or a second waypoint")

    table = np.array(rows)
    route = Route(
        time_s=table[:, 0],
        ned_m=table[:, 1:4],
        heading_rad=table[:, 4] % math.tau,
        pitch_rad=table[:, 5],
        speed_mps=table[:, 6],
        current_mps=table[:, 7:9],
        has_fix=table[:, 9] > 0,
    )
    return route, follower.done or scenario.simulation.duration is not None
