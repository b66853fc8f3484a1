"""Which of a DVL's samples are measurements, for the live filter and the smoother alike."""

from isurus_core.streams.elementwise import Value
from isurus_nav.models.inputs import MAX_SPEED_MPS, TURNING_RPM


def has_lock(forward_mps: Value, starboard_mps: Value, down_mps: Value, rpm: Value) -> Value:
    """Of one sample or of many. `rpm` is the propeller's last before the sample."""
    size_mps = abs(forward_mps) + abs(starboard_mps) + abs(down_mps)
    return (size_mps < MAX_SPEED_MPS) & ((size_mps > 0) | (abs(rpm) < TURNING_RPM))
