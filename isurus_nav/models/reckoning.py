"""Dead reckoning as running sums that do not depend on the state.

Displacement is linear in every gain, so it is summed once for each gain. The motion between any two instants, under
any calibration, then follows from the difference of two tallies, and the estimators need to step only at measurements.
"""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_nav.compiled import compiled
from isurus_nav.models import inputs, state
from isurus_nav.models.inputs import FRESH_S, follow, origin_depth_m, to_world, turned_rad

Tally = NDArray[np.complex128]

# A channel: the displacement as the instruments read it, the seconds for which the current acted, and a sum per gain.
NOMINAL, WET_S, GAIN_SUMS = 0, 1, 2
CHANNEL = GAIN_SUMS + state.GAINS_END - state.GAINS
# A tally has two: the motion, and the propeller's motion less the DVL's, which shows the current while both speak.
MOTION, SLIP = 0, CHANNEL
EXPOSURE = 2 * CHANNEL  # for each process noise level, what it is multiplied by
BLIND_M2, TURNED_RAD, CLOCK_S, SLOW_DEPTH = range(EXPOSURE + state.PROCESS_LEVELS, EXPOSURE + state.PROCESS_LEVELS + 4)
# The rest are not sums, but hold at the instant.
TURN_RATE, SLOW_TURN_RATE, SLOW_SPEED, DEPTH, TRANSDUCER, TRANSDUCER_DEPTH, ANTENNA = range(
    SLOW_DEPTH + 1, SLOW_DEPTH + 8
)
TALLY_SIZE = ANTENNA + 1

# A rig: the mission's speed factor, and lever arms of three numbers each.
SPEED_PER_RPM, CELL_ARM, TRANSDUCER_ARM, ANTENNA_ARM, DVL_ARM = 0, 1, 4, 7, 10

HULL_LAG_S = 3.0  # sideslip and loss of speed build up behind the turn
SURGE_LAG_S = 6.0
DEPTH_LAG_S = 4.0
DVL_FRESH_S = 1.5
SURFACE_M = 0.7
BLIND_SPEED_MPS = 0.2


def rig_of(mission: Mission) -> Floats:
    mounts = mission.mounts
    arms = (mount.lever_body_m for mount in (mounts.depth, mounts.lbl, mounts.gnss, mounts.dvl))
    return np.concatenate([[mission.speed_per_rpm], *arms])


@compiled
def _arm(row: Floats, rig: Floats, arm: int) -> tuple[complex, float]:
    if rig[arm] == 0 and rig[arm + 1] == 0 and rig[arm + 2] == 0:
        return 0j, 0.0
    return to_world(row, rig[arm], rig[arm + 1], rig[arm + 2])


@compiled
def _add(tally: Tally, channel: int, gain: int, value: complex) -> None:
    tally[channel + GAIN_SUMS + gain - state.GAINS] += value


@compiled
def _add_move(tally: Tally, move_m: complex, facing: complex, turn_rate: float) -> None:
    """A displacement, and how it would swing under each of the compass's errors."""
    tally[MOTION + NOMINAL] += move_m
    swing_m, twice = 1j * move_m, facing * facing
    _add(tally, MOTION, state.COMPASS_LAG, swing_m * turn_rate)
    _add(tally, MOTION, state.DEVIATION, swing_m * facing.imag)
    _add(tally, MOTION, state.DEVIATION + 1, swing_m * facing.real)
    _add(tally, MOTION, state.DEVIATION + 2, swing_m * twice.imag)
    _add(tally, MOTION, state.DEVIATION + 3, swing_m * twice.real)


@compiled
def _add_propeller(tally: Tally, channel: int, ahead_s: complex, speed_mps: float, step_s: float) -> None:
    move_m, turn_rate = ahead_s * speed_mps, tally[SLOW_TURN_RATE].real
    tally[channel + WET_S] += step_s
    _add(tally, channel, state.SPEED_GAIN, move_m)
    _add(tally, channel, state.TURN_LOSS, -move_m * abs(turn_rate))
    _add(tally, channel, state.TURN_LOSS_SQUARED, -move_m * turn_rate**2)
    _add(tally, channel, state.SPEED_LAG, ahead_s * (tally[SLOW_SPEED].real - speed_mps))
    _add(tally, channel, state.SIDESLIP, -1j * move_m * turn_rate)


@compiled
def _add_dvl(tally: Tally, move_m: complex, swung: complex) -> None:
    _add(tally, MOTION, state.DVL_GAIN, move_m)
    _add(tally, MOTION, state.DVL_YAW, 1j * move_m)
    _add(tally, MOTION, state.DVL_LEVER, -swung)


@compiled
def _note_instant(tally: Tally, row: Floats, rig: Floats) -> None:
    depth_m = origin_depth_m(row, rig[CELL_ARM : CELL_ARM + 3])
    lever_m, lever_down_m = _arm(row, rig, TRANSDUCER_ARM)
    tally[CLOCK_S], tally[DEPTH], tally[ANTENNA] = row[inputs.TIME], depth_m, _arm(row, rig, ANTENNA_ARM)[0]
    tally[TRANSDUCER], tally[TRANSDUCER_DEPTH] = lever_m, depth_m + lever_down_m


@compiled
def first_tally(row: Floats, rig: Floats) -> Tally:
    tally = np.zeros(TALLY_SIZE, np.complex128)
    _note_instant(tally, row, rig)
    tally[SLOW_DEPTH], tally[SLOW_SPEED] = tally[DEPTH], rig[SPEED_PER_RPM] * row[inputs.RPM]
    return tally


@compiled
def advance(tally: Tally, before: Floats, row: Floats, rig: Floats) -> None:
    """Adds the step from one input row to the next, by the trapezoid rule."""
    step_s = row[inputs.TIME] - before[inputs.TIME]
    if step_s <= 0:
        return
    _note_instant(tally, row, rig)
    turn_rad = turned_rad(before, row)
    facing = cmath.rect(1.0, before[inputs.HEADING] + turn_rad / 2)
    speed_mps = rig[SPEED_PER_RPM] * (before[inputs.RPM] + row[inputs.RPM]) / 2
    slow_depth_m = follow(tally[SLOW_DEPTH].real, tally[DEPTH].real, step_s, DEPTH_LAG_S)
    turn_rate = follow(tally[TURN_RATE].real, turn_rad / step_s, step_s, inputs.TURN_FILTER_S)
    exposure = tally[EXPOSURE:BLIND_M2]
    exposure[state.CURRENT_WALK] += step_s
    exposure[state.HEADING_WALK] += step_s
    exposure[state.CURRENT_DIVE] += abs(slow_depth_m - tally[SLOW_DEPTH].real)
    exposure[state.HEADING_TURN] += abs(turn_rate) * step_s
    tally[TURNED_RAD] += turn_rad
    tally[SLOW_DEPTH], tally[TURN_RATE] = slow_depth_m, turn_rate
    tally[SLOW_TURN_RATE] = follow(tally[SLOW_TURN_RATE].real, turn_rad / step_s, step_s, HULL_LAG_S)
    tally[SLOW_SPEED] = follow(tally[SLOW_SPEED].real, speed_mps, step_s, SURGE_LAG_S)

    rpm_age_s, dvl_age_s = row[inputs.RPM_AGE], row[inputs.VELOCITY_AGE]
    ahead_s = facing * math.cos((before[inputs.PITCH] + row[inputs.PITCH]) / 2) * step_s
    if dvl_age_s <= DVL_FRESH_S or (rpm_age_s > FRESH_S and dvl_age_s < rpm_age_s):
        # A row from before the lock holds no velocity worth averaging.
        body = before if before[inputs.VELOCITY_AGE] <= FRESH_S else row
        velocity = to_world(before, body[inputs.FORWARD], body[inputs.STARBOARD], body[inputs.DOWN])[0]
        velocity += to_world(row, row[inputs.FORWARD], row[inputs.STARBOARD], row[inputs.DOWN])[0]
        move_m = velocity * step_s / 2 - (_arm(row, rig, DVL_ARM)[0] - _arm(before, rig, DVL_ARM)[0])
        _add_move(tally, move_m, facing, turn_rad / step_s)
        _add_dvl(tally, move_m, 1j * facing * turn_rad)
        exposure[state.DVL_TIME] += step_s
        exposure[state.DVL_DISTANCE] += abs(move_m)
        if rpm_age_s <= FRESH_S:
            # The hull's model is too crude to calibrate the compass or to align the DVL, so their terms are left out.
            tally[SLIP + NOMINAL] += ahead_s * speed_mps - move_m
            _add_propeller(tally, SLIP, ahead_s, speed_mps, step_s)
            # The DVL's gain acts on the propeller's figure: on its own, shrinking it would shrink the noise.
            _add(tally, SLIP, state.DVL_GAIN, -ahead_s * speed_mps)
    else:
        move_m = ahead_s * speed_mps
        _add_move(tally, move_m, facing, turn_rad / step_s)
        _add_propeller(tally, MOTION, ahead_s, speed_mps, step_s)
        exposure[state.WATER] += step_s
        exposure[state.TURN] += turn_rate**2 * step_s
        if tally[DEPTH].real < SURFACE_M:
            exposure[state.SURFACE] += step_s

    # A silent instrument's last value is wrong in the same way for as long as it is silent.
    silent_s = min(max(min(rpm_age_s, dvl_age_s) - FRESH_S, 0.0), 300.0)
    gap_s = max(step_s - FRESH_S, 0.0)
    tally[BLIND_M2] += 2 * BLIND_SPEED_MPS**2 * silent_s * step_s
    tally[BLIND_M2] += (abs(move_m) / step_s * gap_s) ** 2 * min(gap_s / 60, 0.5)


@compiled
def extend(tally: Tally, row: Floats, time_s: float, rig: Floats) -> Tally:
    """The tally at a time after its row, if the instruments go on saying the same."""
    later, extended = row.copy(), tally.copy()
    later[inputs.TIME] = time_s
    advance(extended, row, later, rig)
    extended[TURN_RATE], extended[SLOW_TURN_RATE] = tally[TURN_RATE], tally[SLOW_TURN_RATE]
    return extended
