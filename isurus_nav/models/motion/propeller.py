"""Speed through the water from the propeller, less what a hull loses and slips in a turn, plus the current."""

from isurus_nav.kernel import Record, kernel
from isurus_nav.models.blocks import GAIN, TOTAL
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.motion.step import Motion, Step


@kernel
def add_hull(channel: Record, sums: Record, step: Step) -> complex:
    move_m, turn_rate = step.ahead_s * step.speed_mps, sums.hull_turn_rate_radps
    channel.wet_s += step.step_s
    channel.gains[GAIN.speed_gain] += step.ahead_s * sums.hull_speed_mps  # which has little of the tachometer's noise
    channel.gains[GAIN.turn_loss] -= move_m * abs(turn_rate)
    channel.gains[GAIN.turn_loss_2] -= move_m * turn_rate**2
    channel.gains[GAIN.speed_lag] += step.ahead_s * (sums.hull_speed_mps - step.speed_mps)
    if sums.still_s:
        channel.gains[GAIN.coast] += step.ahead_s * sums.coast_mps
        sums.totals[TOTAL.coasted_m] += abs(step.ahead_s * sums.coast_mps)
    channel.gains[GAIN.sideslip] -= 1j * move_m * turn_rate
    channel.gains[GAIN.sideslip_2] -= 1j * move_m * turn_rate * abs(turn_rate)
    channel.gains[GAIN.turn_loss_slow] -= move_m * (sums.slow_turning_radps - abs(turn_rate))
    return move_m


@kernel
def applies(sums: Record, step: Step) -> bool:
    return True


@kernel
def integrate(sums: Record, step: Step, vehicle: Record) -> complex:
    move_m = add_hull(sums.motion, sums, step)
    sums.motion.steady_m += move_m
    sums.totals[TOTAL.propeller_s] += step.step_s
    sums.totals[TOTAL.propeller_turn_rad2ps] += sums.turn_rate_radps**2 * step.step_s
    sums.totals[TOTAL.driven_s] += step.step_s
    if sums.depth_m < SURFACE_M:
        sums.totals[TOTAL.surface_s] += step.step_s
    return move_m


PROPELLER = Motion(applies, integrate)
