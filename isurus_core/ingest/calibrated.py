"""Reads a log with a mission that other dives, or this one, have calibrated."""

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import wrap
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.calibration import ROUTE_DEPTH_KEYS, ROUTE_KEYS, START, CalibratedOn, Keys
from isurus_core.mission.validation import validate

_MARKS = 12
_SAME_S = 0.005
_SAME_DEG = 0.02

OWN_CALIBRATION = Finding(
    "own_calibration",
    "info",
    "the mission was calibrated on this very log, which would then count twice; so it is used as it was before that",
    "Nothing is needed.",
)


def marks_of(log: Log) -> Keys:
    """By which `taught_by` knows the log again, in whatever form or window."""
    attitude = log.attitude.take(
        np.unique(np.linspace(0, len(log.attitude) - 1, _MARKS * bool(log.attitude), dtype=int))
    )
    return {
        "start": round(log.start_s, 3),
        "times": attitude.time_s.round(3).tolist(),
        "headings_deg": np.degrees(attitude.heading_rad).round(2).tolist(),
    }


def _is_of(dive: CalibratedOn, log: Log) -> bool:
    """On the log's clock, or from its beginning, since the clock may have been corrected."""
    attitude = log.attitude
    marks = np.array([*zip(dive.times, dive.headings_deg, strict=False)]).reshape(-1, 2)
    for shift_s in dive.start - log.start_s, 0.0:
        time_s = marks[:, 0] + shift_s
        within = (time_s > attitude.time_s[0] - _SAME_S) & (time_s < attitude.time_s[-1] + _SAME_S)
        rows = np.searchsorted(attitude.time_s, time_s[within] - _SAME_S)
        same = np.abs(attitude.time_s[rows] - time_s[within]) < _SAME_S
        same &= np.abs(wrap(attitude.heading_rad[rows] - np.radians(marks[within, 1]))) < np.radians(_SAME_DEG)
        if same.sum() > within.sum() / 2:
            return True
    return False


def taught_by(log: Log, mission: Mission) -> int | None:
    """Which of the dives that calibrated the mission this is."""
    dives = mission.calibrated_on if len(log.attitude) else ()
    return next((number for number, dive in enumerate(dives) if _is_of(dive, log)), None)


def as_before(mission: Mission, number: int) -> Mission:
    """Without what that dive taught, and what the later ones built on it."""
    keys = mission.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    for dive in reversed(mission.calibrated_on[number:]):
        for change in dive.changes:
            if change.at != START or dive is mission.calibrated_on[number]:
                change.undo(keys)
    keys["calibrated_on"] = keys["calibrated_on"][:number]
    return validate(Mission, keys, "the mission, less what calibrated_on says that this log changed")


def for_this_dive(calibrated: Mission, flown: Mission) -> Mission:
    """With the route, the start and the edits of the mission that the log brings, where it has none itself."""
    if flown.origin != calibrated.origin:
        return calibrated
    names = [name for name in ("start", "edits") if name not in calibrated.model_fields_set]
    if flown.route and not calibrated.route:
        names += [*ROUTE_KEYS, *ROUTE_DEPTH_KEYS]
    differing = {name: value for name in names if (value := getattr(flown, name)) != getattr(calibrated, name)}
    return calibrated.model_copy(update=differing)
