"""The vehicle's transducer as seen from a beacon's, on which ranges and bearings both depend."""

import cmath

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel
from isurus_nav.models.algebra import add, add_pair, along, pair, value
from isurus_nav.models.model import Model
from isurus_nav.models.transition import velocity_mps

_COMMON_SHARE = 0.5**0.5  # half of a lasting error's variance is the sky's, and so is every nearby receiver's


@kernel
def of_beacon(first: int, size: int, beacon: int) -> int:
    return first + size * beacon if first >= 0 and beacon >= 0 else -1


@kernel
def _places(model: Model, epoch: Record) -> tuple[int, ...]:
    """The vectors of the state that add up to a fixed beacon's place."""
    at, beacon = model.offsets[0], epoch.beacon
    swing, sway = of_beacon(at.beacon_swing, 2, beacon), of_beacon(at.beacon_sway, 2, beacon)
    return at.beacon_place + 2 * beacon, swing, sway, at.common_swing


@kernel
def _track_errors(model: Model, epoch: Record) -> tuple[tuple[int, float], ...]:
    """The vectors of the state that correct a moving beacon's track, each with its factor to true metres."""
    at, sigma_m, mover = model.offsets[0], epoch.there.sigma_m, model.heads[epoch.beacon].mover
    return (
        (of_beacon(at.track_slow, 2, mover), -sigma_m),
        (of_beacon(at.track_bias, 2, mover), -sigma_m * _COMMON_SHARE),
        (of_beacon(at.gnss_bias, 0, mover), -sigma_m * _COMMON_SHARE),
    )


@kernel
def lateness_s(model: Model, x: Floats, epoch: Record) -> float:
    at = model.offsets[0]
    return value(x, at.range_clock) + value(x, at.range_stamp) * (epoch.time_s - epoch.since_s)


@kernel
def beacon_m(model: Model, x: Floats, epoch: Record, outward: int) -> complex:
    at, there = model.offsets[0], epoch.there
    place_m = there.place_m[outward] + there.steady_m * x[at.scale]
    for index in _places(model, epoch):
        place_m += pair(x, index)
    for index, factor in _track_errors(model, epoch):
        place_m += factor * (1 + x[at.scale]) * pair(x, index)
    return complex(place_m + (value(x, at.track_clock) - lateness_s(model, x, epoch)) * there.velocity_mps)


@kernel
def apart(model: Model, x: Floats, epoch: Record, outward: int) -> tuple[complex, float, float]:
    """The level vector from the beacon, the vehicle's depth and the beacon's. The vehicle is where it is now."""
    at, end, late_s = model.offsets[0], epoch.since if outward else epoch.now, lateness_s(model, x, epoch)
    vehicle_m = pair(x, at.position) + cmath.rect(1.0, x[at.heading_offset]) * end.lever_m
    return (
        vehicle_m - late_s * velocity_mps(model, x, end.sums) - beacon_m(model, x, epoch, outward),
        end.depth_m - late_s * end.sums.sinking_mps + value(x, at.draught),
        x[at.beacon_depth + epoch.beacon] + value(x, at.depth_offset) + epoch.there.lowered_m,
    )


@kernel
def add_slopes(
    model: Model,
    x: Floats,
    epoch: Record,
    outward: int,
    toward: complex,
    by_depth: float,
    by_beacon_depth: float,
    jacobian: Floats,
) -> None:
    """Of something whose derivatives by the three results of `apart` are these."""
    at, end, late_s = model.offsets[0], epoch.since if outward else epoch.now, lateness_s(model, x, epoch)
    add_pair(jacobian, at.position, toward)
    for index in _places(model, epoch):
        add_pair(jacobian, index, -toward)
    for index, factor in _track_errors(model, epoch):
        add_pair(jacobian, index, -factor * (1 + x[at.scale]) * toward)
        jacobian[at.scale] -= factor * along(pair(x, index), toward)
    jacobian[at.scale] -= along(epoch.there.steady_m, toward)
    jacobian[at.beacon_depth + epoch.beacon] += by_beacon_depth
    add(jacobian, at.depth_offset, by_beacon_depth)
    add(jacobian, at.draught, by_depth)
    turned_m = 1j * cmath.rect(1.0, x[at.heading_offset]) * (end.lever_m - late_s * end.sums.velocity_mps)
    jacobian[at.heading_offset] += along(turned_m, toward)
    add_pair(jacobian, at.current, -late_s * end.sums.wet * toward)
    by_track_clock = -along(epoch.there.velocity_mps, toward)
    by_lateness = -along(velocity_mps(model, x, end.sums), toward) - end.sums.sinking_mps * by_depth - by_track_clock
    add(jacobian, at.track_clock, by_track_clock)
    add(jacobian, at.range_clock, by_lateness)
    add(jacobian, at.range_stamp, by_lateness * (epoch.time_s - epoch.since_s))
