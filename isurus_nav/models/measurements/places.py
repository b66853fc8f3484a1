"""Places in true metres: a GNSS fix, a finished acoustic fix, a position with no slow error, and a spot revisited."""

import cmath

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel
from isurus_nav.models.algebra import add, add_pair, along, pair, value
from isurus_nav.models.fixes import MAX_FIX_DEPTH_M
from isurus_nav.models.measurements.beacons import of_beacon
from isurus_nav.models.measurements.kind import Kind
from isurus_nav.models.model import Model
from isurus_nav.models.transition import velocity_mps

_FINEST_M2 = 1e-6


@kernel
def _place(model: Model, x: Floats, epoch: Record) -> complex:
    return complex(epoch.values[0], epoch.values[1]) * (1 + float(x[model.offsets[0].scale]))


@kernel
def _miss_m(model: Model, x: Floats, epoch: Record, axis: complex, jacobian: Floats) -> float:
    """The state is shrunk to true metres. Stretching the place instead would stretch its noise, and bias the scale."""
    at = model.offsets[0]
    shrink = 1 / (1 + x[at.scale])
    place_m, lever_m = pair(x, at.position) * shrink, cmath.rect(1.0, x[at.heading_offset]) * epoch.now.lever_m
    add_pair(jacobian, at.position, axis * shrink)
    jacobian[at.scale] -= along(place_m, axis) * shrink
    jacobian[at.heading_offset] += along(1j * lever_m, axis)
    return along(complex(epoch.values[0], epoch.values[1]) - place_m - lever_m, axis)


@kernel
def _error_m(x: Floats, index: int, slope: complex, jacobian: Floats) -> float:
    add_pair(jacobian, index, slope)
    return along(pair(x, index), slope)


@kernel
def _fix_rows(epoch: Record) -> int:
    return 2 if epoch.now.sums.depth_m <= MAX_FIX_DEPTH_M else 0


@kernel
def _fix_noise(epoch: Record, row: int) -> tuple[float, float]:
    return epoch.sigma**2, _FINEST_M2


@kernel
def _fix_residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    at, axis = model.offsets[0], 1j if row else 1 + 0j
    residual_m, slope = _miss_m(model, x, epoch, axis, jacobian), epoch.sigma * axis
    return residual_m - _error_m(x, at.gnss_slow, slope, jacobian) - _error_m(x, at.gnss_bias, slope, jacobian)


@kernel
def _acoustic_noise(epoch: Record, row: int) -> tuple[float, float]:
    return epoch.ellipse.sigmas_m[row] ** 2, _FINEST_M2


@kernel
def _acoustic_residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    """Its rows lie along the axes of its ellipse."""
    at, number = model.offsets[0], model.sources[epoch.source].number
    axis, turn, stretch = (
        epoch.ellipse.axis * (1j if row else 1 + 0j),
        of_beacon(at.fix_turn, 1, number),
        of_beacon(at.fix_stretch, 1, number),
    )
    twist, arm_m = (
        complex(value(x, stretch), value(x, turn)),
        pair(x, at.position) * (1 / (1 + x[at.scale])) - epoch.pivot_m,
    )
    residual_m = _miss_m(model, x, epoch, axis, jacobian) - along(twist * arm_m, axis)
    add_pair(jacobian, at.position, twist.conjugate() * axis)
    jacobian[at.scale] -= along(twist * pair(x, at.position), axis)
    add(jacobian, turn, along(1j * arm_m, axis))
    add(jacobian, stretch, along(arm_m, axis))
    for first, slope in ((at.fix_slow, epoch.sigma), (at.fix_bias, epoch.sigma), (at.fix_shift, 1.0)):
        residual_m -= _error_m(x, of_beacon(first, 2, number), slope * axis, jacobian)
    by_latency = -along(velocity_mps(model, x, epoch.now.sums), axis)
    jacobian[at.fix_latency + number] += by_latency
    return residual_m - by_latency * float(x[at.fix_latency + number])


@kernel
def _known_residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    return _miss_m(model, x, epoch, 1j if row else 1 + 0j, jacobian)


@kernel
def _both_rows(epoch: Record) -> int:
    return 2


@kernel
def _known_noise(epoch: Record, row: int) -> tuple[float, float]:
    return 0.0, epoch.sigma**2 + _FINEST_M2


@kernel
def _spot_rows(epoch: Record) -> int:
    return 2 if epoch.sigma > 0 else 0


@kernel
def _spot_residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    """Its values are a guess at the spot, and the spot's number."""
    axis, spot = 1j if row else 1 + 0j, model.offsets[0].spot + 2 * int(epoch.values[2])
    return _miss_m(model, x, epoch, axis, jacobian) - _error_m(x, spot, -axis, jacobian)


FIX = Kind(_fix_rows, _fix_noise, _fix_residual, _place)
ACOUSTIC_FIX = Kind(_both_rows, _acoustic_noise, _acoustic_residual, _place)
KNOWN = Kind(_both_rows, _known_noise, _known_residual, _place)
SPOT = Kind(_spot_rows, _known_noise, _spot_residual)
