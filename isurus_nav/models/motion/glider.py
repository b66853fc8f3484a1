"""A glider's speed through the water is its depth rate over the tangent of its pitch plus its angle of attack."""

import math

from isurus_nav.kernel import Record, kernel
from isurus_nav.models import inputs
from isurus_nav.models.blocks import DEG, GAIN, TOTAL, USUAL_ATTACK_RAD
from isurus_nav.models.blocks.flows import FLOW_COUNT, weigh
from isurus_nav.models.inputs import GLIDER_AFLOAT_M, GLIDER_LOST_S, follow, origin_depth_m
from isurus_nav.models.motion.step import GLIDES, Motion, Step

# Nearer to level than the second it is turning over, and below the first its depth rate says nothing of its speed.
_FLAT_RAD, _STEEP_RAD = 6 * DEG, 14 * DEG
_MEMORY_S = 20.0  # of the speed that it had while it was steep
_COASTING_S = 120.0  # in which it loses that speed
_BROACHING_S = 60.0  # a shorter time at the surface does not end a dive
_LOST_MPS = 0.2  # one sigma of each axis, where nothing says how it flew
_STRAYING_S = 7200.0  # a heading that is held strays by about 12 degrees in five minutes, and as the root of the time
_ANY_WAY = 0.5  # the variance of each axis of a unit vector that may point anywhere


@kernel
def applies(sums: Record, step: Step) -> bool:
    """A glider that has a thruster is a torpedo while that turns."""
    return step.platform == GLIDES and abs(step.row[inputs.RPM]) < inputs.TURNING_RPM


@kernel
def _is_afloat(step: Step, vehicle: Record) -> bool:
    """The same for a whole step as for any part of it, or a total could shrink from one epoch to the next."""
    cell_m = vehicle.depth_cell_m[:]
    return origin_depth_m(step.before, cell_m) + origin_depth_m(step.row, cell_m) < 2 * GLIDER_AFLOAT_M


@kernel
def _broached_m(sums: Record, step: Step) -> complex:
    """It may fly on just under the surface and dive again. With its sign, the depth rate of waves comes to nothing."""
    pitch_rad = (step.before[inputs.PITCH] + step.row[inputs.PITCH]) / 2
    if sums.afloat_s > _BROACHING_S or abs(pitch_rad) < _STEEP_RAD:
        return 0j
    glide_rad = pitch_rad + math.copysign(USUAL_ATTACK_RAD, pitch_rad)
    return -step.facing * step.step_s * float(sums.sinking_mps) / math.tan(glide_rad)


@kernel
def integrate(sums: Record, step: Step, vehicle: Record) -> complex:
    step_s = step.step_s
    sums.motion.wet_s += step_s
    sums.totals[TOTAL.driven_s] += step_s
    if _is_afloat(step, vehicle):
        sums.glide_mps = 0.0
        sums.totals[TOTAL.surface_s] += step_s
        return _broached_m(sums, step)

    pitch_rad = abs(step.before[inputs.PITCH] + step.row[inputs.PITCH]) / 2
    steep = min(max((pitch_rad - _FLAT_RAD) / (_STEEP_RAD - _FLAT_RAD), 0.0), 1.0)
    glide_rad = min(pitch_rad + USUAL_ATTACK_RAD, math.pi / 2)
    flown_mps = abs(sums.sinking_mps) / math.tan(glide_rad)
    held_mps = follow(sums.glide_mps, 0.0, (1 - steep) * step_s, _COASTING_S)
    sums.glide_mps = follow(held_mps, flown_mps, steep * step_s, _MEMORY_S)

    move_m = step.facing * step_s * (steep * flown_mps + (1 - steep) * held_mps)
    sums.motion.gains[GAIN.attack] -= step.facing * step_s * steep * abs(sums.sinking_mps) / math.sin(glide_rad) ** 2
    sums.motion.gains[GAIN.trim] += move_m
    sums.motion.gains[GAIN.trim + 1] += 1j * move_m
    sums.motion.steady_m += move_m
    sums.totals[TOTAL.glide_s] += step_s
    sums.totals[TOTAL.inflecting_s] += (1 - steep) * step_s
    return move_m


@kernel
def add_flows(sums: Record, step: Step, vehicle: Record) -> None:
    """Of a step in which the current acted, under its wings or its thruster."""
    step_s, afloat = step.step_s, _is_afloat(step, vehicle)
    middle_m = sums.depth_m - sums.sinking_mps * step_s / 2
    weigh(step.before[inputs.TIME] + step_s / 2, middle_m, afloat, sums.flow_weights[:])
    for flow in range(FLOW_COUNT):
        sums.motion.flows_s[flow] += sums.flow_weights[flow] * step_s
        sums.totals[TOTAL.eddies_s + flow] += 0.0 if afloat else sums.flow_weights[flow] * step_s
    sums.afloat_s = sums.afloat_s + step_s if afloat else 0.0
    sums.totals[TOTAL.submerged_s] += 0.0 if afloat else step_s
    sums.totals[TOTAL.surfaced_s] += min(max(sums.afloat_s - _BROACHING_S, 0.0), step_s)


@kernel
def unseen_m2(step: Step, speed_mps: float, unheard_s: float) -> float:
    """The variance that a time without a heading costs, as a whole. A glider holds its course, or turns steadily."""
    if step.step_s > GLIDER_LOST_S * step.share:
        return (_LOST_MPS * unheard_s) ** 2
    turn_rad = step.turn_rad / step.step_s * unheard_s  # which may have come at any time in between
    return (speed_mps * unheard_s) ** 2 * min(unheard_s / _STRAYING_S + turn_rad**2 / 12, _ANY_WAY)


GLIDER = Motion(applies, integrate)
