"""What the simulator asks of every kind of vehicle under way."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from isurus_core.errors import InputError

Point = tuple[float, float, float]
Flow = tuple[float, float]  # north and east


class Body(Protocol):
    """One vehicle under way, in a flow that is uniform over its length and steady over a step."""

    state: Any  # it begins with north, east and depth

    def drive(self, duration_s: float, efforts: Sequence[float], flow_mps: Flow) -> None:
        """`efforts` are in the order of its platform's command."""

    def observe(self, flow_mps: Flow, /) -> tuple[float, ...]:
        """Position, heading, pitch and roll, and the body's speeds over the ground and rates."""

    def actuators(self) -> tuple[float, float, float, float]:
        """The rpm, rudder and dive fin, each 0 if it has none, and the power that it draws."""

    def set_afloat(self, position_ned_m: Point, heading_rad: float) -> None:
        """At rest, but for its actuators."""


def with_coefficients(own: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    for name in given.keys() - own.keys():
        nearest = difflib.get_close_matches(name, own, 1, 0)[0]
        raise InputError(f"the vehicle has no coefficient {name}; the nearest is {nearest}")
    return {**own, **given}


def scaled_coefficients(own: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    """For a model whose terms are all positive, and whose steps suit only their usual sizes."""
    merged = with_coefficients(own, given)
    for name, value in given.items():
        if not own[name] / 10 <= value <= own[name] * 10:
            raise InputError(f"the vehicle's {name} must lie between {own[name] / 10:g} and {own[name] * 10:g}")
    return merged
