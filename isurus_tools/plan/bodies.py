"""How each platform moves under its guidance, as a point that knows where it is."""

import cmath
import math
from typing import NamedTuple, Protocol

from isurus_core.frames import wrap
from isurus_core.samples import NavEstimate
from isurus_nav.control.dive import DiveControl
from isurus_nav.control.gliding import GliderHelm
from isurus_nav.control.guidance import LineFollower
from isurus_nav.control.hovering import HoverHelm
from isurus_nav.control.pid import clamp
from isurus_sim.scenario import Scenario

STEP_S = 1.0
AFLOAT_M = 0.1
_RESPONSE = 0.4  # the share of an error in heading, pitch or place that one step takes out
_TURNING_RADIUS_M = 4.0
_DIVE_RUN_M = 8.0  # on the surface, before the fins bite
_FLOATING_MPS = 0.1
_GLIDER_RADIUS_M = 15.0
_GLIDER_TURNS_OVER_S = 45.0
HOVER_CLIMB_MPS = 0.3
_HOVER_TURN_RADPS = 0.5
_HOVER_ALIGNED_RAD = math.radians(10)


class Move(NamedTuple):
    """Of one step."""

    heading_rad: float
    pitch_rad: float
    water_mps: complex  # north + i east, through the water
    sinking_mps: float


class Body(Protocol):
    def move(self, here: NavEstimate, leg: LineFollower, surfacing: bool) -> Move: ...


def _turned_rad(here: NavEstimate, wanted_rad: float, most_radps: float) -> float:
    return here.heading_rad + clamp(_RESPONSE * wrap(wanted_rad - here.heading_rad), most_radps * STEP_S)


def _ahead(heading_rad: float, pitch_rad: float, speed_mps: float) -> Move:
    level_mps = cmath.rect(speed_mps * math.cos(pitch_rad), heading_rad)
    return Move(heading_rad, pitch_rad, level_mps, -speed_mps * math.sin(pitch_rad))


class _Torpedo:
    def __init__(self, scenario: Scenario) -> None:
        self._cruise_mps = scenario.cruise_speed
        self._dive = DiveControl(scenario)
        self._afloat_m = 0.0

    def move(self, here: NavEstimate, leg: LineFollower, surfacing: bool) -> Move:
        if leg.done:
            return Move(here.heading_rad, here.pitch_rad, 0j, -_FLOATING_MPS)
        speed_mps = leg.waypoint.speed or self._cruise_mps
        heading_rad = _turned_rad(here, leg.heading_rad(here, speed_mps, STEP_S), speed_mps / _TURNING_RADIUS_M)
        self._afloat_m = self._afloat_m + speed_mps * STEP_S if here.depth_m <= AFLOAT_M and not surfacing else 0.0
        wanted_rad = self._dive.pitch_rad(here, -1.0 if surfacing else leg.waypoint.depth, math.inf, STEP_S)
        wanted_rad *= not 0 < self._afloat_m < _DIVE_RUN_M
        return _ahead(heading_rad, here.pitch_rad + _RESPONSE * (wanted_rad - here.pitch_rad), speed_mps)


class _Glider:
    def __init__(self, scenario: Scenario) -> None:
        self._helm = GliderHelm(scenario)

    def move(self, here: NavEstimate, leg: LineFollower, surfacing: bool) -> Move:
        asked = self._helm.steering(here, leg, math.inf, surfacing, None, STEP_S)
        if surfacing and here.depth_m <= AFLOAT_M:
            return Move(here.heading_rad, 0.0, 0j, 0.0)
        wanted_rad = -math.asin(asked.slope)
        pitch_rad = here.pitch_rad + clamp(wanted_rad - here.pitch_rad, 2 * abs(wanted_rad) / _GLIDER_TURNS_OVER_S)
        return _ahead(
            _turned_rad(here, asked.heading_rad, asked.speed_mps / _GLIDER_RADIUS_M), pitch_rad, asked.speed_mps
        )


class _Hovering:
    def __init__(self, scenario: Scenario) -> None:
        self._helm = HoverHelm(scenario)

    def move(self, here: NavEstimate, leg: LineFollower, surfacing: bool) -> Move:
        asked = self._helm.steering(here, leg, math.inf, surfacing, None, STEP_S)
        ground_mps = 0j
        if not surfacing and abs(wrap(asked.heading_rad - here.heading_rad)) < _HOVER_ALIGNED_RAD:
            way_m = complex(leg.waypoint.north - here.north_m, leg.waypoint.east - here.east_m)
            ground_mps = cmath.rect(min(_RESPONSE * abs(way_m) / STEP_S, asked.speed_mps), cmath.phase(way_m))
        water_mps = ground_mps - complex(here.current_north_mps, here.current_east_mps)
        sinking_mps = clamp(_RESPONSE * (asked.depth_m - here.depth_m) / STEP_S, HOVER_CLIMB_MPS)
        return Move(_turned_rad(here, asked.heading_rad, _HOVER_TURN_RADPS), 0.0, water_mps, sinking_mps)


def body_of(scenario: Scenario) -> Body:
    bodies: dict[str, type[_Torpedo | _Glider | _Hovering]] = {
        "torpedo": _Torpedo,
        "glider": _Glider,
        "hovering": _Hovering,
    }
    return bodies[scenario.platform](scenario)
