"""A trial of the propeller and the fins, out of the water."""

import math

from isurus_core.mission import Mission

BENCH_S = 4.0
_SHARE_OF_CRUISE = 0.3


def bench_rpm(mission: Mission) -> float:
    return min(_SHARE_OF_CRUISE * mission.cruise_speed / mission.speed_per_rpm, mission.autopilot.max_rpm)


def bench_commands(mission: Mission, since_s: float) -> tuple[float, float, float]:
    """Rudder, dive fin and rpm. The rudder swings to starboard and to port, and then the dive fins down and up."""
    fin_rad = math.radians(mission.autopilot.max_fin_deg) * math.sin(2 * math.tau * since_s / BENCH_S)
    if since_s < BENCH_S / 2:
        return fin_rad, 0.0, bench_rpm(mission)
    return 0.0, fin_rad, bench_rpm(mission)
