"""What the dead-reckoning instruments said at an instant, in the one form that both methods take."""

import math

from isurus_core.arrays import Floats
from isurus_nav.kernel import kernel

# The columns of an input row; there is one row for each attitude sample. An age is that of the newest sample.
TIME, HEADING, PITCH, ROLL, RPM, RPM_AGE, FORWARD, STARBOARD, DOWN, VELOCITY_AGE, DEPTH, ASHORE = range(12)
THRUST_FORWARD, THRUST_STARBOARD = 12, 13
ATTITUDE_GAP = 14  # in a row that stands in for a silent attitude, how long that silence is; else 0
INPUT_COLUMNS = 15  # DEPTH alone may be NaN: the cell has not spoken. ASHORE is 1 where the log is out of the water

NEVER_S = 1e9  # the age of an instrument that has not spoken
FRESH_S = 3.0  # the slowest sensors speak once a second, and may miss a turn
DVL_FRESH_S = 1.5  # the propeller is a better guess than an older velocity
SURFACE_M = 0.7  # shallower than this, waves and wind push the hull
GLIDER_AFLOAT_M = 1.2  # a glider floats nose down, and its cell may be a metre under water
GLIDER_LOST_S = 400.0  # between rows that are further apart, a glider may have done anything
MAX_SPEED_MPS = 15.0  # no-lock markers such as -32.768 lie beyond
MAX_RPM = 1e5
MAX_THRUST = 100.0  # full is 1, and the gain that is learnt takes up a command in other units
MAX_DEPTH_M = 12_000.0
TURNING_RPM = 50.0  # exact zeros from a DVL while the propeller turns mean no lock
TURN_FILTER_S = 1.0


@kernel
def rotate(
    heading_rad: float, pitch_rad: float, roll_rad: float, forward: float, starboard: float, down: float
) -> tuple[complex, float]:
    """A body vector's horizontal part, as north plus i times east, and its downward part."""
    if forward == 0 and starboard == 0 and down == 0:
        return 0j, 0.0
    sin_pitch, cos_pitch = math.sin(pitch_rad), math.cos(pitch_rad)
    sin_roll, cos_roll = math.sin(roll_rad), math.cos(roll_rad)
    below = starboard * sin_roll + down * cos_roll
    level = complex(forward * cos_pitch + below * sin_pitch, starboard * cos_roll - down * sin_roll)
    return level * complex(math.cos(heading_rad), math.sin(heading_rad)), below * cos_pitch - forward * sin_pitch


@kernel
def to_world(row: Floats, forward: float, starboard: float, down: float) -> tuple[complex, float]:
    return rotate(row[HEADING], row[PITCH], row[ROLL], forward, starboard, down)


@kernel
def turned_rad(before: Floats, row: Floats) -> float:
    return (row[HEADING] - before[HEADING] + math.pi) % math.tau - math.pi


@kernel
def lag_share(step_s: float, lag_s: float) -> float:
    """How much of the way to its input a first-order lag goes in one step."""
    return -math.expm1(-step_s / lag_s)


@kernel
def follow(value: float, target: float, step_s: float, lag_s: float) -> float:
    return value + (target - value) * lag_share(step_s, lag_s)


@kernel
def origin_depth_m(row: Floats, cell_body_m: Floats) -> float:
    """The depth of the body's origin; 0 without a depth cell."""
    if math.isnan(row[DEPTH]):
        return 0.0
    return row[DEPTH] - to_world(row, cell_body_m[0], cell_body_m[1], cell_body_m[2])[1]
