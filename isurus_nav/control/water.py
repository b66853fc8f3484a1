"""Whether the vehicle is in the water.

A CTD can tell air from water. An acoustic instrument can prove water, but also hears nothing when it is out of range.
"""

import math
from dataclasses import dataclass

from isurus_core.mission import Mission
from isurus_core.payload import AltitudeSample, CtdSample
from isurus_core.samples import FixSample, RangeSample, UsblSample, VelocitySample

WaterSign = CtdSample | AltitudeSample | VelocitySample | RangeSample | UsblSample | FixSample

_WET_S_PER_M = 0.002  # a soft lake has more, and a dry cell far less
_SUBMERGED_M = 0.7  # more than the weather does to a depth cell
_FRESH_S, _PINGS_FRESH_S = 10.0, 30.0
_GULP_S = 1.5  # afloat, a CTD takes in air between waves
_BUBBLES_S = 5.0  # and for longer, they take away an echo
_SAYS_DRY = {
    CtdSample: "the CTD reads air",
    AltitudeSample: "the altimeter has no echo",
    VelocitySample: "the DVL has no lock",
}


@dataclass
class _Witness:
    heard_s: float = -math.inf
    wet_s: float = -math.inf  # it takes two signs in a row, since a knock on deck can pass for one
    says_wet: bool = False


class WaterWatch:
    def __init__(self, mission: Mission) -> None:
        self._has_beacons = bool(mission.fixed_beacons)
        self._witnesses: dict[type, _Witness] = {}
        self._submerged_s = -math.inf

    def add(self, time_s: float, sample: WaterSign) -> None:
        kind, wet = type(sample), _is_wet(sample)
        if isinstance(sample, CtdSample) and math.isnan(sample.conductivity_s_per_m):
            # A cell in air may repeat one value, which is then dropped as frozen. It is still dry.
            if (last := self._witnesses.get(kind)) and not last.says_wet:
                last.heard_s = time_s
            return
        if kind in _SAYS_DRY or wet:  # a beacon that is silent says nothing of the others
            witness = self._witnesses.get(kind) or self._witnesses.setdefault(kind, _Witness())
            if wet and witness.says_wet and time_s - witness.heard_s < 2 * _PINGS_FRESH_S:
                witness.wet_s = time_s
            witness.heard_s, witness.says_wet = time_s, wet

    def add_depth(self, time_s: float, depth_m: float) -> None:
        if depth_m > _SUBMERGED_M:
            self._submerged_s = time_s

    def is_wet(self, time_s: float) -> bool:
        """Whether something has lately shown water."""
        return time_s - self._submerged_s < _GULP_S or any(
            time_s - witness.wet_s < (_FRESH_S if kind in _SAYS_DRY else _PINGS_FRESH_S)
            for kind, witness in self._witnesses.items()
        )

    def lifted(self, time_s: float) -> str:
        """What shows that the vehicle has left the water, or ""."""
        dry = self._saying_dry(time_s)
        if not dry:
            return ""
        unproven_s = time_s - max(self._submerged_s, self._last_sign_s)
        for kind in dry:
            wet_s = self._witnesses[kind].wet_s
            if kind is CtdSample:
                proven = unproven_s > (_GULP_S if math.isfinite(wet_s) else _FRESH_S)
            else:  # an echo that was lost on the way up was lost to the range
                proven = unproven_s > _BUBBLES_S and wet_s > self._submerged_s - _BUBBLES_S
            if proven:
                return _listed(dry)
        return ""

    def objection(self, time_s: float) -> str:
        """Why the vehicle seems not to be in the water, or "". A depth does not outweigh a CTD, as it may be stuck."""
        dry = self._saying_dry(time_s)
        if self.lifted(time_s) or (CtdSample in dry and time_s - self._last_sign_s > _FRESH_S):
            return f"the vehicle is out of the water: {_listed(dry)}"
        if self.is_wet(time_s) or not (dry or self._has_beacons):
            return ""
        silent = "no beacon is heard" if self._has_beacons else ""
        return f"nothing shows that the vehicle is in the water: {' and '.join(filter(None, [_listed(dry), silent]))}"

    @property
    def _last_sign_s(self) -> float:
        return max((witness.wet_s for witness in self._witnesses.values()), default=-math.inf)

    def _saying_dry(self, time_s: float) -> list[type]:
        return [
            kind for kind, each in self._witnesses.items() if not each.says_wet and time_s - each.heard_s < _FRESH_S
        ]


def _listed(dry: list[type]) -> str:
    return " and ".join(words for kind, words in _SAYS_DRY.items() if kind in dry)


def _is_wet(sample: WaterSign) -> bool:
    match sample:
        case RangeSample():
            return 0 < sample.value < math.inf
        case UsblSample():
            return 0 < sample.range_m < math.inf
        case FixSample():
            return math.isfinite(sample.latitude_deg) or math.isfinite(sample.north_m)
        case CtdSample():
            return _WET_S_PER_M < sample.conductivity_s_per_m < math.inf
        case VelocitySample():
            return 0 < math.hypot(*sample[1:4]) < 10
    return 0 < sample.altitude_m < math.inf
