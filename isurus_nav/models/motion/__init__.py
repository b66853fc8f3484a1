"""Preintegration: each step between two input rows is added to the sums, by the first motion model that applies."""

import cmath
import math

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel, switch
from isurus_nav.models import inputs
from isurus_nav.models.blocks import GAIN, TOTAL
from isurus_nav.models.inputs import FRESH_S, follow, lag_share, origin_depth_m, turned_rad
from isurus_nav.models.motion.carried import CARRIED, COASTING_S
from isurus_nav.models.motion.dvl import DVL
from isurus_nav.models.motion.glider import GLIDER, add_flows, unseen_m2
from isurus_nav.models.motion.hovering import HOVERING
from isurus_nav.models.motion.propeller import PROPELLER
from isurus_nav.models.motion.step import CRUISES, GLIDES, HOVERS, Step

MOTIONS = (DVL, CARRIED, HOVERING, GLIDER, PROPELLER)  # the last must always apply
_applies, _integrate = switch([each.applies for each in MOTIONS]), switch([each.integrate for each in MOTIONS])

HULL_LAG_S = 3.0  # sideslip and loss of speed build up behind the turn
SURGE_LAG_S = 6.0  # and the speed behind the propeller
COAST_M = 8.0  # drag goes as the square of the speed, so over this a hull keeps 1/e of its way
DEPTH_LAG_S = 4.0  # the depth cell's noise and the waves are not to count as diving
BLIND_SPEED_MPS = 0.2  # by how much the speed may change while its sensor is silent
LONGEST_SILENCE_S = 300.0  # by then the speed has changed more than once, and its errors begin to cancel
BLIND_TURN_S = 60.0  # the time in which a heading that is not known may change by a radian
_SPIN_UP_S = 1.0  # a log that begins with the propeller still for longer begins with the vehicle carried


@kernel
def begin(sums: Record, row: Floats, vehicle: Record) -> None:
    """Sets sums that are all zero to those at the first row."""
    sums.heading_rad, sums.pitch_rad, sums.roll_rad = row[inputs.HEADING], row[inputs.PITCH], row[inputs.ROLL]
    sums.depth_m = sums.totals[TOTAL.slow_depth_m] = origin_depth_m(row, vehicle.depth_cell_m[:])
    sums.totals[TOTAL.time_s], sums.hull_speed_mps = row[inputs.TIME], vehicle.speed_per_rpm * row[inputs.RPM]
    sums.still_s = COASTING_S - _SPIN_UP_S


@kernel
def _follow_instruments(sums: Record, step: Step, vehicle: Record) -> None:
    row, step_s, totals = step.row, step.step_s, sums.totals
    sunk_m = step.share * (origin_depth_m(row, vehicle.depth_cell_m[:]) - sums.depth_m)
    sums.depth_m += sunk_m
    sums.heading_rad = step.before[inputs.HEADING] + step.turn_rad
    sums.pitch_rad += step.share * (row[inputs.PITCH] - sums.pitch_rad)
    sums.roll_rad = row[inputs.ROLL]
    sums.turn_rate_radps = follow(sums.turn_rate_radps, step.turn_rad / step_s, step_s, inputs.TURN_FILTER_S)
    sums.hull_turn_rate_radps = follow(sums.hull_turn_rate_radps, step.turn_rad / step_s, step_s, HULL_LAG_S)
    sums.hull_speed_mps = follow(sums.hull_speed_mps, step.speed_mps, step_s, SURGE_LAG_S)
    sums.slow_turning_radps = follow(sums.slow_turning_radps, abs(sums.hull_turn_rate_radps), step_s, SURGE_LAG_S)
    sums.still_s = sums.still_s + step_s if abs(row[inputs.RPM]) < inputs.TURNING_RPM else 0.0
    sums.coast_mps = (
        sums.coast_mps / (1 + abs(sums.coast_mps) * step_s / COAST_M) if sums.still_s else sums.hull_speed_mps
    )
    dived_m = lag_share(step_s, DEPTH_LAG_S) * (sums.depth_m - totals[TOTAL.slow_depth_m])
    sums.sinking_mps = dived_m / step_s
    totals[TOTAL.slow_depth_m] += dived_m
    totals[TOTAL.diving_m] += 0.0 if step.platform == GLIDES else abs(dived_m)  # it meets the same layers again
    totals[TOTAL.turned_rad] += step.turn_rad
    totals[TOTAL.turning_rad] += abs(sums.turn_rate_radps) * step_s
    if row[inputs.RPM_AGE] <= FRESH_S and step.platform != HOVERS:
        totals[TOTAL.rpm_s] += step_s


@kernel
def _add_compass(channel: Record, move_m: complex, step: Step) -> None:
    """How a displacement would swing under each of the compass's errors."""
    swing_m, twice = 1j * move_m, step.facing * step.facing
    channel.gains[GAIN.compass_lag] += swing_m * step.turn_rad / step.step_s
    for term, wave in enumerate((step.facing.imag, step.facing.real, twice.imag, twice.real)):
        channel.gains[GAIN.deviation + term] += swing_m * wave


@kernel
def advance(sums: Record, before: Floats, row: Floats, until_s: float, vehicle: Record) -> None:
    """From the row `before`, where the sums stand, towards `row`, by the trapezoid rule.

    With the same row twice, the instruments are taken to go on saying the same.
    """
    step_s = until_s - before[inputs.TIME]
    if not step_s > 0:
        return
    whole_s = max(row[inputs.TIME] - before[inputs.TIME], step_s)
    turn_rad = step_s / whole_s * turned_rad(before, row)
    facing = cmath.rect(1.0, before[inputs.HEADING] + turn_rad / 2)
    ahead_s = facing * math.cos((before[inputs.PITCH] + row[inputs.PITCH]) / 2) * step_s
    speed_mps = vehicle.speed_per_rpm * (before[inputs.RPM] + row[inputs.RPM]) / 2
    step = Step(before, row, step_s / whole_s, step_s, turn_rad, facing, ahead_s, speed_mps, vehicle.platform)
    _follow_instruments(sums, step, vehicle)
    motion = 0
    while not _applies(motion, sums, step):
        motion += 1
    wet_s = sums.motion.wet_s
    move_m = _integrate(motion, sums, step, vehicle)
    sums.wet = 1.0 if sums.motion.wet_s > wet_s else 0.0
    if sums.wet and step.platform == GLIDES:
        add_flows(sums, step, vehicle)
    sums.motion.nominal_m += move_m
    sums.motion.elapsed_s += step_s
    sums.motion.gains[GAIN.surge] += move_m
    sums.motion.gains[GAIN.veer] += 1j * move_m
    _add_compass(sums.motion, move_m, step)
    sums.velocity_mps += lag_share(step_s, inputs.TURN_FILTER_S) * (move_m / step_s - sums.velocity_mps)

    # A silent instrument's last value is wrong in the same way for as long as it is silent.
    silent_s = min(max(min(row[inputs.RPM_AGE], row[inputs.VELOCITY_AGE]) - FRESH_S, 0.0), LONGEST_SILENCE_S)
    silent_s *= step.platform == CRUISES
    unheard_s = max(whole_s, row[inputs.ATTITUDE_GAP])
    gap_s = max(unheard_s - FRESH_S, 0.0)
    if step.platform == GLIDES:
        unsteered_m2 = unseen_m2(step, abs(move_m) / step_s, gap_s)
    else:
        unsteered_m2 = (abs(move_m) / step_s * gap_s) ** 2 * min(gap_s / BLIND_TURN_S, 0.5)
    sums.totals[TOTAL.blind_m2] += 2 * BLIND_SPEED_MPS**2 * silent_s * step_s + step_s / unheard_s * unsteered_m2
    sums.totals[TOTAL.time_s] = until_s
