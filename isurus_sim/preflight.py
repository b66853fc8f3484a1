"""What can be known to be wrong with a scenario before it is flown."""

import logging
import math
from typing import NamedTuple

import numpy as np

from isurus_core.errors import InputError
from isurus_core.mission.control import BatteryReturn, Waypoint
from isurus_core.mission.platforms import glide_rad, top_speed_mps
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import CARRIED
from isurus_sim.schema.simulation import MAX_DURATION_S, MAX_TICKS
from isurus_sim.world import World, draw_world

_CLIMB_MPS = 0.25
_STOPPING_S = 15.0
_FLOATING_MPS = 0.03
_PIECE_M, _MOST_PIECES = 200.0, 20
_LEAST_HEADWAY = 0.2  # as a share of the speed: a tide that cannot be stemmed will turn
_LIMITS = {"temperature": (-3.0, 45.0), "salinity": (0.0, 45.0)}


class Leg(NamedTuple):
    duration_s: float
    energy_wh: float
    stemmed: bool  # whether the vehicle makes headway all along it


def legs(scenario: Scenario, world: World) -> list[Leg]:
    """The route as straight lines, in the current of the hour at which each is flown."""
    vehicle, here_m, planned, elapsed_s = world.vehicle, complex(*world.start_ned_m[:2]), [], 0.0
    hovers = scenario.platform == "hovering"
    for point in scenario.route:
        speed_mps, way_m = point.speed or scenario.cruise_speed, complex(point.north, point.east) - here_m
        level_mps = speed_mps * math.cos(_pitch_rad(scenario, point))
        depth_m = scenario.usual_depth_m if point.depth is None else point.depth
        pieces, duration_s, stemmed = min(math.ceil(abs(way_m) / _PIECE_M), _MOST_PIECES), 0.0, True
        for piece in range(pieces):
            at_m = here_m + way_m * (piece + 0.5) / pieces
            current = complex(*world.ocean.current_mps(at_m.real, at_m.imag, depth_m, elapsed_s + duration_s))
            current *= abs(way_m) / way_m  # along the line, and across it
            most_mps = vehicle.top_speed_mps if hovers else level_mps
            headway_mps = current.real + math.sqrt(max(most_mps**2 - current.imag**2, 0.0))
            stemmed &= headway_mps > 0 and abs(current.imag) < most_mps
            headway_mps = min(headway_mps, speed_mps) if hovers else headway_mps  # its speed is over the ground
            duration_s += abs(way_m) / pieces / max(headway_mps, _LEAST_HEADWAY * level_mps)
        duration_s += point.surface * (scenario.surfacing.stay + depth_m / _CLIMB_MPS)
        duration_s += hovers * (point.hold + _STOPPING_S)
        planned.append(Leg(duration_s, vehicle.cruising_w(speed_mps) * duration_s / 3600, stemmed))
        here_m, elapsed_s = here_m + way_m, elapsed_s + duration_s
    return planned


def _pitch_rad(scenario: Scenario, point: Waypoint) -> float:
    if scenario.platform == "glider":
        return glide_rad(scenario)
    undulates = scenario.platform == "torpedo" and point.depth is None
    return math.radians(scenario.undulation.pitch_deg) if undulates and scenario.undulation else 0.0


def time_limit_s(scenario: Scenario, world: World) -> float:
    """When a run is ended, even if the current is such that the mission never would be."""
    simulation = scenario.simulation
    carried_s = 2 * sum(fault.duration or 0.0 for fault in world.faults_of(*CARRIED))
    generous_s = 4 * sum(leg.duration_s for leg in legs(scenario, world)) + 900 + carried_s
    if scenario.platform != "torpedo":  # it may have to float up from its deepest
        generous_s += max(scenario.deepest_m) / _FLOATING_MPS + scenario.surfacing.stay
    return simulation.duration or min(generous_s, MAX_DURATION_S, MAX_TICKS * simulation.step)


def check(scenario: Scenario) -> None:
    _ = scenario.mission.declination_rad  # refuses an `auto` that cannot be settled
    world = draw_world(scenario, 0)
    _check_ocean(scenario, world)
    top_mps = world.vehicle.top_speed_mps
    fastest_mps = max(point.speed or scenario.cruise_speed for point in scenario.route)
    if fastest_mps > top_mps:
        raise InputError(f"the plan asks for {fastest_mps:g} m/s, but the vehicle makes {top_mps:.2f} m/s at most")
    allowed_mps, key = top_speed_mps(scenario), "max_rpm" if scenario.platform == "torpedo" else "top_speed"
    if fastest_mps > allowed_mps:
        raise InputError(f"the plan asks for {fastest_mps:g} m/s, but autopilot.{key} allows {allowed_mps:.2f} m/s")
    if stalled := [number for number, leg in enumerate(legs(scenario, world), 1) if not leg.stemmed]:
        logging.getLogger(__name__).warning("the current is too strong for the leg to waypoint %d", stalled[0])
    check_duration(scenario, world)
    _check_battery(scenario, world)


def check_duration(scenario: Scenario, world: World) -> None:
    planned_s = sum(leg.duration_s for leg in legs(scenario, world))
    if not scenario.simulation.duration and planned_s > time_limit_s(scenario, world):
        raise InputError(f"the plan takes {planned_s / 3600:.0f} h, more than can be simulated: give a duration")


def _check_ocean(scenario: Scenario, world: World) -> None:
    ocean, route = world.ocean, scenario.route
    north_m, east_m = np.array([(point.north, point.east) for point in route]).T
    for grid in ocean.grids:
        grid.require(north_m, east_m)
    if world.start_ned_m[2] >= ocean.seabed(*world.start_ned_m[:2]):
        raise InputError("the vehicle is launched below the seabed")
    depth_m = np.array(scenario.deepest_m)
    seabed_m = ocean.seabed(north_m, east_m)
    if not scenario.simulation.sensors.echosounder and np.any(depth_m >= seabed_m):
        index = int(np.argmax(depth_m >= seabed_m))
        raise InputError(
            f"waypoint {index + 1} is {depth_m[index]:g} m deep where the seabed is at {seabed_m[index]:.1f} m, "
            "and the vehicle has no echosounder to keep clear by"
        )
    for name in _LIMITS.keys() & ocean.fields.keys():
        low, high = _LIMITS[name]
        for level in (0 * depth_m, np.minimum(depth_m, seabed_m)):
            values = ocean.fields[name](north_m, east_m, level)
            if values.min() < low or values.max() > high:
                raise InputError(
                    f"{name} runs from {values.min():g} to {values.max():g} on the plan, not {low:g} to {high:g}"
                )


def energy_wh(scenario: Scenario, world: World) -> tuple[float, float]:
    """What the plan needs, and what the battery has above its reserve."""
    battery, turn_back = scenario.simulation.vehicle.battery, scenario.battery_return
    planned = legs(scenario, world)
    elapsed_s, used_wh = np.cumsum([(0.0, 0.0), *(leg[:2] for leg in planned)], axis=0).T
    needed_wh = float(np.interp(time_limit_s(scenario, world), elapsed_s, used_wh))
    return needed_wh, battery.capacity * (battery.charge - (turn_back or BatteryReturn()).reserve)


def _check_battery(scenario: Scenario, world: World) -> None:
    battery, turn_back = scenario.simulation.vehicle.battery, scenario.battery_return
    needed_wh, usable_wh = energy_wh(scenario, world)
    if needed_wh <= usable_wh:
        return
    shortage = (
        f"the plan needs about {needed_wh:.3g} Wh, but the battery has {max(usable_wh, 0):.3g} Wh above its reserve"
    )
    if not turn_back and needed_wh > battery.capacity * battery.charge:
        raise InputError(f"{shortage}: shorten the plan, fly slower, or add battery_return to fly a part of it")
    if turn_back and usable_wh <= 0:
        raise InputError(f"{shortage}: it would turn for home at once")
    ending = "refuse to start" if usable_wh <= 0 else "turn for home early"
    logging.getLogger(__name__).warning("%s: the vehicle will %s", shortage, ending)
