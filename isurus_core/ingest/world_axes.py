"""Holds a velocity against the heading. A DVL's points along the hull, and one in the world's axes turns with it."""

import numpy as np

from isurus_core.findings import Finding
from isurus_core.ingest.source import Source
from isurus_core.log import Attitude

WORLD_FRAME = "world_frame"
_MOVING_MPS = 0.2
_FEWEST = 30


def drop_if_in_world_axes(source: Source, attitude: Attitude, findings: list[Finding]) -> None:
    level_mps = source.raw["forward"] + 1j * source.raw["starboard"]
    moving = np.abs(level_mps) > _MOVING_MPS
    if moving.sum() < _FEWEST or len(attitude) < 2:
        return
    direction = np.exp(1j * np.angle(level_mps[moving]))
    bow = np.exp(1j * np.interp(source.time_s[moving], attitude.time_s, np.unwrap(attitude.heading_rad)))
    # As north and east, and as east and north; each read as forward and starboard, and as forward and left.
    in_world = max(np.mean(direction / way).real for way in (bow, bow.conj(), 1j * bow.conj(), -1j * bow))
    if in_world > max(0.8, abs(direction.mean()) + 0.1):
        count = source.drop(np.ones(len(moving), bool), WORLD_FRAME)
        message = (
            f"{source.label}: its velocities turn with the heading, so they are in the world's axes, whatever their "
            f"frame says; they are no DVL's, and all {count:,} are left out"
        )
        cure = "If the vehicle has a DVL, name its own topic or table under inputs.velocity."
        findings.append(source.finding(WORLD_FRAME, "warning", message, cure, size=count))
