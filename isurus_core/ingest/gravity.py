"""Holds an IMU's orientation against its accelerometer."""

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import ned_R_body
from isurus_core.streams.axes import Axes
from isurus_core.streams.elementwise import Values


def check_gravity(quantities: Values, reading: Values, axes: Axes, label: str) -> list[Finding]:
    """Of one message, or of many. It is for an IMU whose frame the user has not given."""
    columns = [
        *(quantities[name] for name in ("ax", "ay", "az")),
        *(reading[f"{n}_rad"] for n in ("heading", "pitch", "roll")),
    ]
    rows = np.column_stack([np.atleast_1d(column)[:: max(np.size(column) // 1000, 1)] for column in columns])
    rows = rows[(np.abs(rows) < 1e6).all(axis=1)]
    if not len(rows):
        return []
    body_mps2 = (rows[:, :3] * ([1, 1, 1] if axes.marine else [1, -1, -1])) @ np.transpose(axes.body_R_sensor)
    if not 7 < np.median(ned_R_body(*rows[:, 3:].T).apply(body_mps2)[:, 2]) < 13:
        return []
    taken, other = ("ned", "enu") if axes.marine else ("enu", "ned")
    message = (
        f"{label} is read as {taken.upper()}, but its accelerometer then has gravity pointing up: "
        f"it is probably {other.upper()}"
    )
    cure = f"Set inputs.attitude.frame to {other}, or to {taken} if it is the accelerometer that has the wrong sign."
    return [Finding("imu_frame", "warning", message, cure, undermines=True, stream="attitude", source=label)]
