"""The one controller behind every loop."""

from isurus_core.mission.control import Gains

_RATE_FILTER_S = 0.15


def clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


class Pid:
    """The derivative acts on the measurement's filtered rate, so a new reference gives no kick.

    The integral rests while it would push the output further past its limit. Angles come unwrapped.
    """

    def __init__(self, gains: Gains, limit: float) -> None:
        self._p, self._i, self._d = gains.p, gains.i, gains.d
        self.limit = limit
        self.reset()

    def reset(self) -> None:
        self._integral = self._rate = 0.0
        self._measured: float | None = None

    def update(self, reference: float, measured: float, step_s: float) -> float:
        if self._measured is not None:
            self._rate += (measured - self._measured - self._rate * step_s) / (_RATE_FILTER_S + step_s)
        self._measured = measured
        error = reference - measured
        output = self._p * error + self._integral - self._d * self._rate
        if abs(output) < self.limit or output * error < 0:
            self._integral = clamp(self._integral + self._i * error * step_s, self.limit)
        return clamp(output, self.limit)
