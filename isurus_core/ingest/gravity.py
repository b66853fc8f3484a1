"""Holds an orientation against which way is up: the vehicle floats upright, and its accelerometer feels gravity."""

import json
from collections.abc import Mapping

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.frames import ned_R_body
from isurus_core.mission import Mission
from isurus_core.streams.attitude import KIND as ATTITUDE
from isurus_core.streams.attitude import QUATERNION
from isurus_core.streams.axes import Axes
from isurus_core.streams.elementwise import Values
from isurus_core.streams.standard import Standard

_UPRIGHT = 0.75  # the cosine of a tilt that few vehicles pass
_ORDERS = {"first": ("qw", "qx", "qy", "qz"), "last": ("qy", "qz", "qw", "qx")}  # what qx, qy, qz and qw truly hold


def check_orientation(
    quantities: Values, reading: Values, axes: Axes, mission: Mission, label: str, standard: Standard | None
) -> list[Finding]:
    """Of one message, or of many."""
    if wrong_order := check_order(quantities, axes, mission, label, standard.fields if standard else {}):
        return wrong_order
    if "az" not in quantities or "heading_deg" in quantities or mission.inputs.attitude.frame:
        return []
    return _check_gravity(quantities, reading, axes, label)


def check_order(
    quantities: Values, axes: Axes, mission: Mission, label: str, paths: Mapping[str, str]
) -> list[Finding]:
    """With its scalar in the wrong place, a quaternion rolls over as the vehicle turns."""
    if "heading_deg" in quantities:
        return []
    some = {name: np.atleast_1d(quantities[name])[:: max(np.size(quantities[name]) // 1000, 1)] for name in QUATERNION}
    as_read = _tilt_cosines(some, axes, mission)
    # An instrument that is mounted upside down is steadily so, and its accelerometer agrees.
    feels_upright = np.median(quantities.get("az", 0.0)) * (-1 if axes.marine else 1) > 7
    if not len(as_read) or not (as_read.std() > 0.2 or feels_upright):
        return []
    for place, order in _ORDERS.items():
        upright = np.mean(_tilt_cosines(dict(zip(order, some.values(), strict=True)), axes, mission) > _UPRIGHT)
        if upright > max(0.9, np.mean(as_read > _UPRIGHT) + 0.2):
            theirs = [mission.inputs.attitude.field_of(name, paths.get(name, "")) for name in QUATERNION]
            fields = ", ".join(f"{name}: {json.dumps(field)}" for name, field in zip(order, theirs, strict=True))
            remedy = f"inputs.attitude.fields: {{{fields}}}"
            message = (
                f"{label}: its quaternions have their scalar {place}: as they are labelled, the vehicle rolls over"
            )
            cure = f"Correct the driver, or add `{remedy}` to the mission."
            return [Finding("quaternion_order", "error", message, cure, stream="attitude", source=label, remedy=remedy)]
    return []


def _tilt_cosines(quaternions: Values, axes: Axes, mission: Mission) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        angles, known = ATTITUDE.read(quaternions, axes, mission)
        return (np.cos(angles["pitch_rad"]) * np.cos(angles["roll_rad"]))[known]


def _check_gravity(quantities: Values, reading: Values, axes: Axes, label: str) -> list[Finding]:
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
    remedy = f"inputs.attitude.frame: {other}"
    cure = f"Add `{remedy}` to the mission, or {taken} if it is the accelerometer that has the wrong sign."
    return [
        Finding("imu_frame", "warning", message, cure, undermines=True, stream="attitude", source=label, remedy=remedy)
    ]
