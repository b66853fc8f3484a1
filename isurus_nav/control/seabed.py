"""What the altimeter says of the seabed: how deep the vehicle may go, and whether it is about to run aground."""

import math
from collections import deque
from collections.abc import Iterable

from isurus_core.mission import Mission
from isurus_core.mounting import beam_body
from isurus_core.payload import AltitudeSample
from isurus_core.samples import NavEstimate
from isurus_nav.control.breach import Breach, Response

_SOUNDINGS_KEPT_S = 6.0
_LOOK_AHEAD_S = 10.0
_TURN_AWAY_S = 14.0
_LEAST_CLEARANCE_M = 1.0
_RISING_MPS = 0.02
_IN_A_ROW = 3  # soundings, since one may be of a fish
_LOST_AFTER_S = 2.0
_BLIND_CLIMB_MPS = 0.3
_BLIND_TOUCHING_S, _BLIND_NEAR_S = 6.0, 30.0


def below_m(point_body_m: Iterable[float], estimate: NavEstimate) -> float:
    """How far a point lies below the body's origin."""
    x, y, z = point_body_m
    pitch_rad, roll_rad = estimate.pitch_rad, estimate.roll_rad
    return math.cos(pitch_rad) * (y * math.sin(roll_rad) + z * math.cos(roll_rad)) - x * math.sin(pitch_rad)


class SeabedWatch:
    def __init__(self, mission: Mission) -> None:
        mount = mission.mounts.echosounder
        self._lever_m, self._beam = mount.lever_body_m, beam_body(mount)
        self._clearance_m = mission.seabed_clearance
        self._least_m = min(_LEAST_CLEARANCE_M, mission.seabed_clearance / 2)
        self._climb_share = math.sin(math.radians(mission.autopilot.max_pitch_deg))
        self._soundings: deque[tuple[float, float]] = deque()
        self._floor_m = math.inf
        self._echo_s = self._pinged_s = -math.inf
        self._period_s = 0.0
        self._altitude_m = self._farthest_m = 0.0
        self._warnings = 0

    def forget(self) -> None:
        """The vehicle has been adrift, or in someone's hands."""
        self._soundings.clear()
        self._floor_m, self._warnings = math.inf, 0

    def add(self, sample: AltitudeSample, estimate: NavEstimate, speed_mps: float) -> None:
        time_s, altitude_m = sample
        if self._soundings:
            self._period_s = min(time_s - self._pinged_s, _SOUNDINGS_KEPT_S)
        self._pinged_s = time_s
        if not 0 < altitude_m < math.inf:
            if self._altitude_m > max(0.9 * self._farthest_m, 3 * self._clearance_m):
                self.forget()  # the seabed has fallen away out of range
            return
        echo_body_m = (arm + altitude_m * along for arm, along in zip(self._lever_m, self._beam, strict=True))
        seabed_m = estimate.depth_m + below_m(echo_body_m, estimate)
        self._echo_s, self._altitude_m = time_s, altitude_m
        self._farthest_m = max(self._farthest_m, altitude_m)
        self._soundings.append((time_s, seabed_m))
        while self._soundings[0][0] < time_s - _SOUNDINGS_KEPT_S:
            self._soundings.popleft()
        # The beam sees nothing ahead, so a rising seabed is taken to go on rising.
        first_s, first_m = self._soundings[0]
        rise_mps = max(first_m - seabed_m, 0.0) / max(time_s - first_s, _SOUNDINGS_KEPT_S / 2)
        self._floor_m = max(seabed_m - rise_mps * _LOOK_AHEAD_S - self._clearance_m, 0.0)
        highest_m = max(estimate.depth_m - speed_mps * self._climb_share * _TURN_AWAY_S, 0.0)
        too_near = rise_mps > _RISING_MPS and seabed_m - rise_mps * _TURN_AWAY_S - highest_m < self._least_m
        self._warnings = self._warnings + 1 if too_near and self._least_m else 0

    def floor_m(self, time_s: float) -> float:
        """A seabed whose echo is lost is still there. If it was near, the vehicle climbs."""
        if not self._soundings:
            return math.inf
        return max(self._floor_m - _BLIND_CLIMB_MPS * self._blind_near_s(time_s), 0.0)

    def danger(self, time_s: float) -> Breach | None:
        blind_s = self._blind_near_s(time_s) if self._soundings else 0.0
        if blind_s > (_BLIND_TOUCHING_S if self._altitude_m < self._least_m else _BLIND_NEAR_S):
            response = Response.STOP if self._altitude_m < self._least_m else Response.HOME
            return Breach("altimeter", f"the altimeter lost the seabed {self._altitude_m:.1f} m below", response)
        if self._warnings >= _IN_A_ROW and not blind_s:
            reason = f"the seabed was {self._soundings[-1][1]:.1f} m deep, and rose too fast to keep clear of"
            return Breach("seabed", reason, Response.HOME)
        return None

    def _blind_near_s(self, time_s: float) -> float:
        if self._altitude_m > 2 * self._clearance_m:
            return 0.0
        return max(time_s - self._echo_s - _LOST_AFTER_S - self._period_s, 0.0)
