"""Finds the jumps of a node's clock."""

_LEAST_NS = 1_000_000_000


class JumpWatch:
    """Each method takes a reading of the clock, and returns its jump since the last one, or 0."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._offset_ns: int | None = None

    def rewind_ns(self, now_ns: int) -> int:
        """Simulated time runs at any pace, so only a step back is a jump."""
        jump_ns = 0 if self._last_ns is None else now_ns - self._last_ns
        self._last_ns = now_ns
        return jump_ns if jump_ns < -_LEAST_NS else 0

    def step_ns(self, steady_before_ns: int, now_ns: int, steady_after_ns: int) -> int:
        """The wall clock, read between two readings of the steady one."""
        if steady_after_ns - steady_before_ns > _LEAST_NS / 2:  # the process was held up, so they cannot be compared
            return 0
        offset_ns = now_ns - steady_before_ns
        jump_ns = 0 if self._offset_ns is None else offset_ns - self._offset_ns
        self._offset_ns = offset_ns
        return jump_ns if abs(jump_ns) > _LEAST_NS else 0
