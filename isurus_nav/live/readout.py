"""The bank's answer at an instant after its last epoch."""

import cmath
import math

from isurus_core.arrays import Floats
from isurus_core.samples import NavEstimate
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.live.bank import FAINT_LOG_WEIGHT, RESERVE_LOG_WEIGHT, Bank, is_rough
from isurus_nav.models import inputs, motion, transition
from isurus_nav.models.algebra import along, pair, value
from isurus_nav.models.model import Model
from isurus_nav.models.motion.step import CRUISES

ESTIMATE = record_type(**dict.fromkeys(NavEstimate._fields, float))
# What the other hypotheses change in the best one's place and spread. Between epochs that stays much the same.
BLEND = record_type(shift_m=complex, size_m2=float, shape_m2=complex, heading_rad2=float)
NEAR_SIGMAS = 4.0
LEAST_VARIANCE_M2 = 1e-8
_GLANCE_S = 0.01
_RESERVE_REACH = 10.0  # times the variance of the best: a 95 % ellipse need not cover a rough regime that is unlikely
STEERAGE_MPS = 0.3  # a slower vehicle says little of its heading by where it goes


@kernel
def _spread(model: Model, cov: Floats, with_position: bool) -> tuple[float, complex]:
    """Of what `model.slopes` are the slopes of: the covariance, as the means of |error|^2 and of error^2."""
    slopes, drivers, position = model.slopes, model.transition.drivers, model.offsets[0].position
    slopes[position], slopes[position + 1] = with_position, 1j * with_position
    size, shape, end = 0.0, 0j, drivers[-1] + 1
    for i in range(end):
        if slopes[i] != 0:
            north, east, row = 0.0, 0.0, cov[i]
            for j in range(end):
                north += row[j] * slopes[j].real
                east += row[j] * slopes[j].imag
            size += along(slopes[i], complex(north, east))
            shape += slopes[i] * complex(north, east)
    return size, shape


@kernel
def position(model: Model, bank: Bank, slot: int, begin: Record, end: Record) -> tuple[complex, float, complex]:
    """In true metres, with its spread."""
    at, x = model.offsets[0], bank.mean[slot]
    shrink = 1 / (1 + x[at.scale])
    place_m = (pair(x, at.position) + transition.displacement(model, x, begin.motion, end.motion, False)) * shrink
    model.slopes[at.scale] -= place_m
    size_m2, shape_m2 = _spread(model, bank.cov[slot], True)
    return place_m, size_m2 * shrink**2, shape_m2 * shrink**2


@kernel
def noise_m2(model: Model, levels: Floats, begin: Record, end: Record) -> float:
    drives, total_m2 = model.transition.drives, 0.0
    for d in range(len(drives)):
        if drives[d].state == model.offsets[0].position:
            total_m2 += transition.exposure(drives[d], begin, end) * transition.drive_variance(drives[d], levels)
    return total_m2


@kernel
def _other_north_rad(model: Model, bank: Bank, slot: int) -> float:
    """By how much it turns the compass from the best one, if one takes it for true and one for magnetic; else 0."""
    at, best = model.offsets[0], bank.slots[0]
    if at.deviation < 0 or bank.notes[slot].family or bank.notes[best].family:
        return 0.0
    heading = at.heading_offset
    apart_rad = bank.mean[slot, heading] - bank.mean[best, heading]
    return apart_rad if apart_rad**2 > bank.cov[slot, heading, heading] + bank.cov[best, heading, heading] else 0.0


@kernel
def _north_doubt_rad2(model: Model, bank: Bank) -> float:
    doubt_rad2 = 0.0
    for rank in range(1, bank.size[0]):
        apart_rad = _other_north_rad(model, bank, bank.slots[rank])
        if apart_rad != 0:
            odds = math.exp(bank.notes[bank.slots[rank]].log_weight)
            doubt_rad2 = max(doubt_rad2, odds / (1 + odds) * apart_rad**2)
    return doubt_rad2


@kernel
def _heading_rad2(model: Model, bank: Bank, sums: Record) -> float:
    """Whatever a rough regime lets move the vehicle sideways may be the heading's error."""
    at = model.offsets[0]
    x = bank.mean[bank.slots[0]]
    cov = bank.cov[bank.slots[0]]
    variance_rad2 = cov[at.heading_offset, at.heading_offset] + _north_doubt_rad2(model, bank)
    for term in range(at.deviation, at.deviation + 4 if at.deviation >= 0 else at.deviation):
        variance_rad2 += cov[term, term] / 2  # the mean over all headings
    speed_mps = max(abs(sums.velocity_mps), STEERAGE_MPS)
    aside_mps = along(pair(x, at.stray), 1j * cmath.rect(1.0, sums.heading_rad + x[at.heading_offset]))
    aside_m2ps2 = aside_mps**2 + cov[at.stray, at.stray]
    if at.current >= 0 and is_rough(bank.notes[bank.slots[0]].regime):
        aside_m2ps2 += sums.wet * cov[at.current, at.current]
    return float(variance_rad2 + min(aside_m2ps2 / speed_mps**2, 1.0))


@kernel
def blend(model: Model, bank: Bank, sums: Record, out: Record) -> None:
    """Rivals nearby are averaged in. Distant ones only widen the ellipse: halfway to a mirror track is nowhere."""
    best_m, best_m2, best_shape_m2 = position(model, bank, bank.slots[0], sums, sums)
    total, near, size_m2, shape_m2, offset_m, near_offset_m = 1.0, 1.0, 0.0, 0j, 0j, 0j
    for slot in bank.slots[1 : bank.size[0]]:
        if bank.notes[slot].log_weight > FAINT_LOG_WEIGHT:
            weight = math.exp(bank.notes[slot].log_weight)
            place_m, own_size_m2, own_shape_m2 = position(model, bank, slot, sums, sums)
            apart_m = place_m - best_m
            if bank.notes[slot].regime and bank.notes[slot].log_weight < RESERVE_LOG_WEIGHT:
                weight *= min(
                    1.0,
                    _RESERVE_REACH * (best_m2 + LEAST_VARIANCE_M2) / (own_size_m2 + along(apart_m, apart_m) + 1e-18),
                )
            total, offset_m = total + weight, offset_m + weight * apart_m
            size_m2 += weight * (own_size_m2 - best_m2 + along(apart_m, apart_m))
            shape_m2 += weight * (own_shape_m2 - best_shape_m2 + apart_m * apart_m)
            if along(apart_m, apart_m) < NEAR_SIGMAS**2 * best_m2 and not _other_north_rad(model, bank, slot):
                near, near_offset_m = near + weight, near_offset_m + weight * apart_m
    out.shift_m, offset_m = near_offset_m * (1 / near), offset_m * (1 / total)
    aside_m = offset_m - out.shift_m
    out.size_m2 = size_m2 / total - along(offset_m, offset_m) + along(aside_m, aside_m)
    out.shape_m2 = shape_m2 * (1 / total) - offset_m * offset_m + aside_m * aside_m
    out.heading_rad2 = _heading_rad2(model, bank, sums)


@kernel
def read_pose(
    model: Model, bank: Bank, others: Record, levels: Floats, begin: Record, end: Record, row: Floats, out: Record
) -> None:
    """From the sums at the last epoch, and those now. The place counts from the centre."""
    place_m, size_m2, shape_m2 = position(model, bank, bank.slots[0], begin, end)
    size_m2, shape_m2 = size_m2 + others.size_m2, shape_m2 + others.shape_m2
    size_m2 = max(size_m2, abs(shape_m2) * (1 + 1e-9)) + 2 * (noise_m2(model, levels, begin, end) + LEAST_VARIANCE_M2)

    out.north_m, out.east_m = (place_m + others.shift_m).real, (place_m + others.shift_m).imag
    out.depth_m = end.depth_m
    out.var_north_m2, out.var_east_m2 = (size_m2 + shape_m2.real) / 2, (size_m2 - shape_m2.real) / 2
    out.cov_north_east_m2 = shape_m2.imag / 2
    heading_rad = row[inputs.HEADING]
    heading_rad += transition.heading_correction_rad(model, bank.mean[bank.slots[0]], heading_rad)
    out.heading_rad, out.pitch_rad, out.roll_rad = heading_rad % math.tau, row[inputs.PITCH], row[inputs.ROLL]
    before_any_epoch = others.heading_rad2 == 0
    out.var_heading_rad2 = _heading_rad2(model, bank, begin) if before_any_epoch else others.heading_rad2


@kernel
def read_motion(
    model: Model, bank: Bank, levels: Floats, last: Records, row: Floats, spare: Records, out: Record
) -> None:
    """From the sums at the last row."""
    at, x, cov = model.offsets[0], bank.mean[bank.slots[0]], bank.cov[bank.slots[0]]
    shrink, spare[0] = 1 / (1 + x[at.scale]), last[0]
    motion.advance(spare[0], row, row, row[inputs.TIME] + _GLANCE_S, model.vehicle[0])
    velocity_mps = transition.displacement(model, x, last[0].motion, spare[0].motion, False) * (shrink / _GLANCE_S)
    out.velocity_north_mps, out.velocity_east_mps = velocity_mps.real, velocity_mps.imag
    # The white noise is that of the mean over a second.
    out.var_velocity_m2ps2 = _spread(model, cov, False)[0] / (2 * _GLANCE_S**2)
    out.var_velocity_m2ps2 += noise_m2(model, levels, last[0], spare[0]) / _GLANCE_S

    out.water_speed_mps = row[inputs.FORWARD]
    if row[inputs.RPM_AGE] <= max(row[inputs.VELOCITY_AGE], inputs.FRESH_S):
        out.water_speed_mps = model.vehicle[0].speed_per_rpm * row[inputs.RPM] * (1 + value(x, at.speed_gain) * shrink)
    current_mps = transition.current_mps(model, x, last[0]) * shrink
    if model.vehicle[0].platform != CRUISES:
        through_mps = velocity_mps - current_mps
        out.water_speed_mps = along(through_mps, cmath.rect(1.0, row[inputs.HEADING] + x[at.heading_offset]))
    out.current_north_mps, out.current_east_mps = current_mps.real, current_mps.imag
    out.turn_rate_radps = last[0].turn_rate_radps
