"""The layout of the full method's state, and of the noise levels that it learns.

Lengths are acoustic: what they would measure if the mission's sound speed were right, that is (1 + SCALE) times
their true size, from a centre near the dive. The ranges then do not depend on the scale, and a fit gains nothing by
shrinking the world. A horizontal vector is often the complex number north + i east, so that i turns it to starboard.
"""

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.compiled import compiled

# What moves.
POSITION = 0  # north, east
CURRENT = 2  # north, east; at the vehicle
CURRENT_RATE = 4  # north, east
HEADING_OFFSET = 6  # added to the instrument's heading
CORE = 7
SCALE = 7  # the mission's sound speed over the true one, less 1
FIX_DRIFT = 8  # north, east: the slow part of the GNSS error, in units of the fix's sigma

# Gains: displacement is linear in each.
GAINS = 10
SPEED_GAIN, TURN_LOSS, TURN_LOSS_SQUARED, SPEED_LAG, SIDESLIP, DVL_GAIN, DVL_YAW, DVL_LEVER = range(10, 18)
COMPASS_LAG, DEVIATION = 18, 19  # the deviation has four terms: sine and cosine of the heading, and of twice it
GAINS_END = 23

SHEAR = 23  # north, east: the current's change with depth
GYRO_DRIFT, GYRO_SCALE, RANGE_OFFSET = range(25, 28)
LAYER, LAYERS = 28, 4  # how much slower sound is below each of four depths than above it

# Then four for each beacon: north, east, depth, and the slow part of its ranges' error.
BEACONS = LAYER + LAYERS
BEACON_DEPTH, BEACON_DRIFT, PER_BEACON = 2, 3, 4

# Noise levels are variances: per second, unless the name or the table says otherwise.
WATER, TURN, SURFACE, DVL_TIME, DVL_DISTANCE, CURRENT_WALK, CURRENT_DIVE, TIDE, HEADING_WALK, HEADING_TURN = range(10)
PROCESS_LEVELS = 10
RANGE_WHITE, FIX_WHITE, SLIP_WHITE = range(10, 13)
LIVE_LEVELS = 13  # the live filter learns these; the two slow parts show only over a whole dive
FIX_SLOW, RANGE_SLOW = 13, 14
LEVELS = 15

# Each level's name with its unit, the square roots of its first guess and of its floor, and the state that it drives.
LEVEL_TABLE = (
    ("water_m_per_sqrt_s", 0.03, 0.003, POSITION),
    ("turn_m_per_sqrt_s_per_radps", 0.3, 0.01, POSITION),
    ("surface_m_per_sqrt_s", 0.03, 0.001, POSITION),
    ("dvl_m_per_sqrt_s", 0.015, 0.001, POSITION),
    ("dvl_m_per_sqrt_m", 0.02, 0.001, POSITION),
    ("current_mps_per_sqrt_s", 0.001, 5e-5, CURRENT),
    ("current_mps_per_sqrt_m_of_depth", 0.01, 5e-4, CURRENT),
    ("current_rate_mps2", 5e-5, 1e-6, CURRENT_RATE),
    ("heading_rad_per_sqrt_s", 3e-4, 1e-5, HEADING_OFFSET),
    ("heading_rad_per_sqrt_rad", 2e-3, 1e-4, HEADING_OFFSET),
    ("range_m", 1.2, 0.02, -1),
    ("gnss_white_per_sigma", 0.5, 0.02, -1),
    ("dvl_against_propeller_m_per_sqrt_s", 0.05, 0.005, -1),
    ("gnss_slow_per_sigma", 0.8, 0.02, FIX_DRIFT),
    ("range_slow_m", 0.05, 0.005, -1),
)
LEVEL_GUESS = np.array([row[1] for row in LEVEL_TABLE]) ** 2
LEVEL_FLOOR = np.array([row[2] for row in LEVEL_TABLE]) ** 2
LEVEL_STATE = np.array([row[3] for row in LEVEL_TABLE])

# How long the slow parts are remembered.
TIDE_S = 900.0
FIX_DRIFT_S = 120.0
RANGE_DRIFT_S = 60.0


@compiled
def pair(values: Floats, index: int) -> complex:
    return complex(values[index], values[index + 1])


@compiled
def set_pair(values: Floats, index: int, value: complex) -> None:
    values[index], values[index + 1] = value.real, value.imag


@compiled
def copy_into(target: Floats, source: Floats) -> None:
    """As `target[:] = source`, which takes Numba seconds to compile."""
    for k in range(len(source)):
        target[k] = source[k]
