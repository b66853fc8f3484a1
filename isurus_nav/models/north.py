"""Whether the headings are true or magnetic, where the mission does not say."""

import math

from isurus_core.declination import declination_deg
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission

MAGNETIC_SHARE = 1 / 3  # before the dive has had its say
# The middle of the present magnetic model's years. The field turns by about a degree in five years.
UNDATED_S = 1_814_400_000.0
_BEST_COMPASS_DEG = 0.25  # a heading that is stated to be better than this is no magnetic one


def doubted_declination_rad(mission: Mission, place: TangentPlane | None, unix_s: float = UNDATED_S) -> float:
    """What the headings lack if they are magnetic. It is 0 if that is not in doubt, or would change nothing."""
    bias_deg = mission.quality.compass.bias_deg
    # A compass's curve holds whatever declination its headings lacked.
    stated = mission.declination_deg is not None or mission.compass_curve is not None
    if stated or place is None or mission.heading_source == "gyro" or bias_deg < _BEST_COMPASS_DEG:
        return 0.0
    local_deg = declination_deg(place.latitude_deg, place.longitude_deg, unix_s)
    if local_deg is None:
        local_deg = declination_deg(place.latitude_deg, place.longitude_deg, UNDATED_S) or 0.0
    return math.radians(local_deg) if abs(local_deg) > bias_deg / 2 else 0.0
