"""A boat that has the vehicle on deck or under tow before the dive and after it, or that lifts it out meanwhile."""

import cmath
import math

from isurus_core.vehicle import TruthSample
from isurus_sim.ocean import Point
from isurus_sim.schema.faults import Fault

_DECK_M = -1.5  # a depth
_HOIST_MPS, _LEVELLING_S = 0.5, 3.0
_RAMP_S = 10.0  # in which the boat gathers or loses way, and hoists or lowers the vehicle


class Carrier:
    """Before the dive the boat steams a circle astern of the launch. Afterwards it steams straight away.

    The circle begins where it ends, so that the mission's `start` is true of the log's first instant. On deck the
    vehicle lies athwartships, and under tow it points along the course.
    """

    def __init__(self, fault: Fault, ned_m: Point, heading_rad: float, start_s: float, launching: bool) -> None:
        assert fault.size is not None and fault.duration
        self._speed_mps, self._duration_s, self._launching = fault.size, fault.duration, launching
        self._start_s, self.end_s = start_s, start_s + fault.duration
        self._ramp_s = min(_RAMP_S, fault.duration / 2)
        self._place_m, self._afloat_m = complex(*ned_m[:2]), ned_m[2]
        on_deck = fault.kind == "deck"
        self._carried_m = _DECK_M if on_deck else self._afloat_m
        self._skew_rad = math.pi / 2 * on_deck  # of the course from the heading
        self._course_rad = heading_rad + (math.pi / 2 if launching else self._skew_rad)
        length_m = self._speed_mps * (fault.duration - self._ramp_s)
        self._turn_rad_per_m = math.tau / length_m if launching and length_m else 0.0

    @property
    def last_heading_rad(self) -> float:
        return self._course_rad - self._skew_rad

    def observe(self, time_s: float) -> tuple[float, ...]:
        """As `Motion.observe`: position, heading, pitch and roll, and the body's speeds over the ground and rates."""
        since_s, ramp_s = min(time_s - self._start_s, self._duration_s), self._ramp_s
        gathered_s, braked_s = min(since_s, ramp_s), max(since_s - self._duration_s + ramp_s, 0.0)
        speed_mps = self._speed_mps * (gathered_s - braked_s) / ramp_s
        run_m = self._speed_mps * (since_s - gathered_s + (gathered_s**2 - braked_s**2) / (2 * ramp_s))
        turned_rad = self._turn_rad_per_m * run_m
        chord_m = 2 * math.sin(turned_rad / 2) / self._turn_rad_per_m if self._turn_rad_per_m else run_m
        place_m = self._place_m + cmath.rect(chord_m, self._course_rad + turned_rad / 2)

        hoist_m = self._carried_m - self._afloat_m
        lifted = 1 - braked_s / ramp_s if self._launching else gathered_s / ramp_s
        down_mps = hoist_m / ramp_s * (0 < lifted < 1) * (-1 if self._launching else 1)
        body_mps = cmath.rect(speed_mps, self._skew_rad)
        return (
            *(place_m.real, place_m.imag, self._afloat_m + hoist_m * lifted),
            *((self._course_rad + turned_rad - self._skew_rad) % math.tau, 0.0, 0.0),
            *(body_mps.real, body_mps.imag, down_mps),
            *(0.0, 0.0, self._turn_rad_per_m * speed_mps),
        )


class Hoist:
    """It lifts the vehicle straight up to the deck, keeps it there for the fault's duration, and sets it afloat."""

    def __init__(self, fault: Fault, caught: TruthSample, afloat_m: float) -> None:
        assert fault.duration
        self._caught = caught
        self._afloat_m = afloat_m
        on_deck_s = caught.time_s + (caught.depth_m - _DECK_M) / _HOIST_MPS
        self.end_s = on_deck_s + fault.duration + (afloat_m - _DECK_M) / _HOIST_MPS

    def observe(self, time_s: float) -> tuple[float, ...]:
        """As `Motion.observe`."""
        caught = self._caught
        since_s = time_s - caught.time_s
        rising_m = caught.depth_m - _HOIST_MPS * since_s
        lowering_m = self._afloat_m - _HOIST_MPS * max(self.end_s - time_s, 0.0)
        depth_m, down_mps = max((rising_m, -_HOIST_MPS), (_DECK_M, 0.0), (lowering_m, _HOIST_MPS))
        tilt = math.exp(-since_s / _LEVELLING_S)
        return (
            *(caught.north_m, caught.east_m, depth_m),
            *(caught.heading_rad, tilt * caught.pitch_rad, tilt * caught.roll_rad),
            *(0.0, 0.0, down_mps, 0.0, 0.0, 0.0),
        )
