"""The running sums of dead reckoning, which do not depend on the state.

Displacement is linear in every gain, so it is summed once for each. The motion between any two instants, under any
calibration, then follows from the difference of their sums, and the estimators need to step only at measurements.
"""

import numpy as np

from isurus_core.mission import Mission
from isurus_nav.kernel import Records, record_type
from isurus_nav.models.blocks import GAIN, TOTAL
from isurus_nav.models.blocks.flows import FLOW_COUNT
from isurus_nav.models.motion.step import PLATFORMS

CHANNEL = record_type(
    nominal_m=complex,  # the displacement as the instruments read it
    steady_m=complex,  # the same without a DVL's jitter: what the scale multiplies
    dvl_s=float,  # for how long all of it turned with the DVL
    dvl_m=complex,  # a part of `nominal_m` that alone turns with the DVL
    wet_s=float,  # for how long the current acted
    elapsed_s=float,  # none in the slip
    carried_s=float,
    hover_s=float,  # for how long no instrument gave the speed
    ahead_s=complex,  # the displacement in that time for each m/s along the bow
    thrust_s=(complex, (2,)),  # and for each m/s that full thrust gives, forward and to starboard
    flows_s=(float, (FLOW_COUNT,)),  # the displacement for each m/s of each of a glider's flows
    gains=(complex, (GAIN.size,)),  # the coefficient of each gain
)
SUMS = record_type(
    motion=CHANNEL,
    slip=CHANNEL,  # the propeller's motion less the DVL's, which shows the current while both speak
    totals=(float, (TOTAL.size,)),
    # The rest hold at the instant.
    heading_rad=float,
    pitch_rad=float,
    roll_rad=float,
    depth_m=float,
    sinking_mps=float,
    velocity_mps=complex,  # as the instruments read it
    wet=float,  # 1 while the current adds to that
    turn_rate_radps=float,
    hull_turn_rate_radps=float,
    hull_speed_mps=float,
    slow_turning_radps=float,
    coast_mps=float,  # the way that a usual hull still carries since its propeller stopped
    still_s=float,  # since the propeller last turned
    dvl_recent_mps=complex,  # forward and starboard
    dvl_steady_mps=complex,
    dvl_jitter_m2ps2=float,
    glide_mps=float,
    afloat_s=float,  # since a glider came up
    flow_weights=(float, (FLOW_COUNT,)),
    thrust=(float, (2,)),
)
VEHICLE = record_type(speed_per_rpm=float, depth_cell_m=(float, (3,)), dvl_m=(float, (3,)), platform=np.int64)


def vehicle_of(mission: Mission) -> Records:
    mounts, platform = mission.mounts, PLATFORMS.index(mission.platform)
    return np.array([(mission.speed_per_rpm, mounts.depth.lever_body_m, mounts.dvl.lever_body_m, platform)], VEHICLE)
