"""How the state and its uncertainty move from one instant's sums to another's."""

import cmath
import math

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel
from isurus_nav.models.algebra import add_pair, pair, value
from isurus_nav.models.blocks.flows import FLOW_COUNT, WINDAGE
from isurus_nav.models.model import Model


@kernel
def _drifted_m(model: Model, x: Floats, index: int, factor: float) -> complex:
    if index >= 0:
        model.slopes[index], model.slopes[index + 1] = factor, 1j * factor
    return factor * pair(x, index)


@kernel
def _steered_m(model: Model, x: Floats, index: int, slope_s: complex) -> complex:
    if index >= 0:
        model.slopes[index] = slope_s
    return slope_s * value(x, index)


@kernel
def _hovered_m(model: Model, x: Floats, begin: Record, end: Record, rotor: complex) -> complex:
    """It has no slope in the heading's offset: a vehicle that can crab says nothing of its compass by where it goes."""
    at, hover_s = model.offsets[0], end.hover_s - begin.hover_s
    moved_m = _drifted_m(model, x, at.hover_brief, hover_s) + _drifted_m(model, x, at.hover_lasting, hover_s)
    for axis in range(2 if at.thrust_gain >= 0 else 0):
        moved_m += _steered_m(model, x, at.thrust_gain + axis, rotor * (end.thrust_s[axis] - begin.thrust_s[axis]))
    return moved_m + _steered_m(model, x, at.hover_ahead, rotor * (end.ahead_s - begin.ahead_s))


@kernel
def current_mps(model: Model, x: Floats, sums: Record) -> complex:
    """At the vehicle."""
    at = model.offsets[0]
    sum_mps = pair(x, at.current)
    for flow in range(WINDAGE if at.eddies >= 0 else 0):
        sum_mps += float(sums.flow_weights[flow]) * pair(x, at.eddies + 2 * flow)
    return sum_mps


@kernel
def velocity_mps(model: Model, x: Floats, sums: Record) -> complex:
    """Over the ground, as far as instruments give it. It serves to move a measurement by a second or two."""
    at = model.offsets[0]
    drift_mps = float(sums.wet) * current_mps(model, x, sums)
    return cmath.rect(1.0, x[at.heading_offset]) * complex(sums.velocity_mps) + drift_mps


@kernel
def displacement(model: Model, x: Floats, begin: Record, end: Record, x_is_at_end: bool) -> complex:
    """Between two values of a channel, under the calibration in `x`. `model.slopes` gets its derivatives."""
    at, slopes, gain_states = model.offsets[0], model.slopes, model.transition.gain_states
    wet_s, dvl_s = end.wet_s - begin.wet_s, end.dvl_s - begin.dvl_s
    dvl_share = dvl_s / (dvl_s + wet_s) if dvl_s > 0 else 0.0
    rotor = cmath.rect(1.0, x[at.heading_offset] + dvl_share * value(x, at.dvl_turn))
    slopes[at.scale] = rotor * (end.steady_m - begin.steady_m)
    driven_m = rotor * (end.nominal_m - begin.nominal_m) + slopes[at.scale] * x[at.scale]
    for column in range(len(gain_states)):
        gain = gain_states[column]
        if gain >= 0:
            slopes[gain] = rotor * (end.gains[column] - begin.gains[column])
            driven_m += slopes[gain] * x[gain]
    if at.dvl_turn >= 0:
        turn, dvl_m = cmath.rect(1.0, x[at.dvl_turn]), rotor * (end.dvl_m - begin.dvl_m)
        slopes[at.dvl_turn], driven_m = 1j * (turn * dvl_m + dvl_share * driven_m), driven_m + (turn - 1) * dvl_m
    slopes[at.heading_offset] = 1j * driven_m
    drifted_m = _drifted_m(model, x, at.current, wet_s)
    drifted_m += _drifted_m(model, x, at.current_rate, (-0.5 if x_is_at_end else 0.5) * wet_s**2)
    drifted_m += _drifted_m(model, x, at.stray, end.elapsed_s - begin.elapsed_s)
    drifted_m += _drifted_m(model, x, at.flutter, end.elapsed_s - begin.elapsed_s)
    for flow in range(FLOW_COUNT if at.eddies >= 0 else 0):
        drifted_m += _drifted_m(model, x, at.eddies + 2 * flow, end.flows_s[flow] - begin.flows_s[flow])
    if at.hover_brief >= 0:
        drifted_m += _hovered_m(model, x, begin, end, rotor)
    return driven_m + drifted_m + _drifted_m(model, x, at.carried_velocity, end.carried_s - begin.carried_s)


@kernel
def move(model: Model, x: Floats, begin: Record, end: Record, factors: Floats) -> None:
    """Carries `x` from one instant's sums to another's, and writes each link's factor."""
    drivers, links = model.transition.drivers, model.transition.links
    add_pair(x, model.offsets[0].position, displacement(model, x, begin.motion, end.motion, False))
    for k in range(len(drivers)):
        factors[2 * k], factors[2 * k + 1] = model.slopes[drivers[k]].real, model.slopes[drivers[k]].imag
    for k in range(2 * len(drivers), len(links)):
        link = links[k]
        grown = end.totals[link.by] - begin.totals[link.by]
        factors[k] = math.expm1(-max(grown, 0.0) / link.memory_s) if link.memory_s else grown
        x[link.target] += factors[k] * x[link.source]


@kernel
def exposure(drive: Record, begin: Record, end: Record) -> float:
    """What a drive's variance is multiplied by over a step. Steps are short, so the noise is all added at their end."""
    grown = max(end.totals[drive.by] - begin.totals[drive.by], 0.0)
    return -math.expm1(-2 * grown / drive.memory_s) if drive.memory_s else grown


@kernel
def drive_variance(drive: Record, levels: Floats) -> float:
    return levels[drive.level] if drive.level >= 0 else drive.fixed


@kernel
def heading_correction_rad(model: Model, x: Floats, heading_rad: float) -> float:
    """What to add to the instrument's heading. Its lag is left out: the track cannot tell that from sideslip."""
    at = model.offsets[0]
    correction_rad = x[at.heading_offset]
    if at.deviation >= 0:
        once = cmath.rect(1.0, heading_rad)
        for term, wave in enumerate((once.imag, once.real, (once * once).imag, (once * once).real)):
            correction_rad += x[at.deviation + term] * wave
    return correction_rad
