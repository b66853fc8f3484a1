"""What is left in the battery and how fast it goes, from whichever fields its driver fills."""

import math
from dataclasses import dataclass

from isurus_core.vehicle import BatterySample

_SILENT_S = 30.0
_QUANTUM = 0.01  # most gauges count whole per cent
_SETTLING_S = 300.0  # until then, one step of the gauge says little
_MEMORY = 0.2  # the fall of the gauge over which its rate is averaged
_RECHARGED = 0.05
_SAG_S = 15.0  # a gauge that goes by the voltage drops when the propeller starts
_JUDGED_OVER_S = 60.0


@dataclass
class Usage:
    """The fall of a gauge, and the driving that caused it."""

    share: float = 0.0  # the lowest reading
    fall: float = 0.0
    driven_s: float = 0.0
    effort: float = 0.0  # the cube of the speed, summed over time


class Gauge:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.reads_zero = False  # which may mean empty, or unknown
        self.share = math.nan  # of the capacity
        self.metered_per_s = math.nan  # the share that is being drawn, if the current and the capacity are known
        self._heard_s, self._full = -math.inf, 1.0
        self.rest()

    def add(self, sample: BatterySample) -> None:
        """Drivers leave a field that they do not know at NaN, 0 or -1."""
        if 1.5 < sample.share <= 100:  # the message asks for 0 to 1, and some drivers give per cent
            self._full = 100.0
        share, capacity_ah = sample.share / self._full, sample.capacity_ah
        sized = 0 < capacity_ah < math.inf
        self.reads_zero = share == 0
        if sized and 0 < sample.charge_ah < math.inf:
            share = sample.charge_ah / capacity_ah
        elif not share > 0:
            share = 0.0 if self.usage.share and (share == 0 or (sized and sample.charge_ah == 0)) else math.nan
        self._heard_s, self.share = sample.time_s, share if share <= 1.5 else math.nan
        metered = sized and 0 < abs(sample.current_a) < math.inf
        self.metered_per_s = abs(sample.current_a) / 3600 / capacity_ah if metered else math.nan
        if self.share > self.usage.share + _RECHARGED or (self.share > 0 and not self.usage.share):
            self.usage = Usage(self.share)

    def fault(self, time_s: float) -> str:
        """Why there is nothing to go on, if that is so."""
        if time_s - self._heard_s > _SILENT_S:
            return "the battery is silent"
        return "the battery gives neither a percentage, nor a charge and a capacity" if math.isnan(self.share) else ""

    def rest(self) -> None:
        """Called while the propeller is stopped."""
        self._started_s = self._driven_at_s = math.inf

    def drive(self, speed_mps: float) -> None:
        """Called for each reading that is taken under way."""
        usage, step_s = self.usage, min(max(self._heard_s - self._driven_at_s, 0.0), _SILENT_S)
        self._driven_at_s = self._heard_s
        self._started_s = min(self._started_s, self._heard_s)
        fall = max(usage.share - self.share, 0.0)
        usage.share = max(min(usage.share, self.share), 1e-9)
        if self._heard_s - self._started_s < _SAG_S:  # nor does what was drawn on standby count as driving
            return
        usage.fall += fall
        usage.driven_s += step_s
        usage.effort += step_s * speed_mps**3
        if usage.fall > _MEMORY:
            kept = _MEMORY / usage.fall
            usage.fall, usage.driven_s, usage.effort = _MEMORY, kept * usage.driven_s, kept * usage.effort

    def needed(self, duration_s: float, speed_mps: float) -> float:
        """The share that so long a run takes, to judge by the gauge's fall alone."""
        usage = self.usage
        if not usage.effort:
            return 0.0
        least_per_s = (usage.fall - _QUANTUM) / max(usage.driven_s, _JUDGED_OVER_S)
        per_s = max(least_per_s, (usage.fall + _QUANTUM) / max(usage.driven_s, _SETTLING_S))
        return _QUANTUM + duration_s * per_s * max(speed_mps**3 * usage.driven_s / usage.effort, 1.0)
