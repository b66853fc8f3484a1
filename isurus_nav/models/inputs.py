"""What the dead-reckoning instruments said at an instant, in the one form that both methods take."""

import math

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled

# The columns of an input row; there is one row for each attitude sample. An age is that of the newest sample.
TIME, HEADING, PITCH, ROLL, RPM, RPM_AGE, FORWARD, STARBOARD, DOWN, VELOCITY_AGE, DEPTH = range(11)
INPUT_COLUMNS = 11  # DEPTH alone may be NaN: the cell has not spoken

NEVER_S = 1e9  # the age of an instrument that has not spoken
FRESH_S = 3.0
MAX_SPEED_MPS = 15.0  # no-lock markers such as -32.768 lie beyond
MAX_RPM = 1e5
MAX_DEPTH_M = 12_000.0
TURNING_RPM = 50.0  # exact zeros from a DVL while the propeller turns mean no lock
TURN_FILTER_S = 1.0


@compiled
def to_world(row: Floats, forward: float, starboard: float, down: float) -> tuple[complex, float]:
    """A body vector's horizontal part, as north plus i times east, and its downward part."""
    sin_pitch, cos_pitch = math.sin(row[PITCH]), math.cos(row[PITCH])
    sin_roll, cos_roll = math.sin(row[ROLL]), math.cos(row[ROLL])
    below = starboard * sin_roll + down * cos_roll
    level = complex(forward * cos_pitch + below * sin_pitch, starboard * cos_roll - down * sin_roll)
    return level * complex(math.cos(row[HEADING]), math.sin(row[HEADING])), below * cos_pitch - forward * sin_pitch


@compiled
def turned_rad(before: Floats, row: Floats) -> float:
    return (row[HEADING] - before[HEADING] + math.pi) % math.tau - math.pi


@compiled
def follow(value: float, target: float, step_s: float, lag_s: float) -> float:
    """One step of a first-order lag."""
    return value + (target - value) * -math.expm1(-step_s / lag_s)


@compiled
def origin_depth_m(row: Floats, cell_body_m: Floats) -> float:
    """The depth of the body's origin; 0 without a depth cell."""
    if math.isnan(row[DEPTH]):
        return 0.0
    return row[DEPTH] - to_world(row, cell_body_m[0], cell_body_m[1], cell_body_m[2])[1]
