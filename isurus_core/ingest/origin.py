"""Where on the Earth a log lies."""

import numpy as np

from isurus_core.geodesy import TangentPlane
from isurus_core.log import Log
from isurus_core.mission import Mission


def place(log: Log, mission: Mission) -> TangentPlane | None:
    """The mission's origin, or else the middle one of the GNSS's fixes, of the others, or of the beacons' places."""
    for stream in () if mission.plane else (log.gnss, log.fixes, log.beacons):
        fixes = stream.take(np.abs(stream.latitude_deg) + np.abs(stream.longitude_deg) > 0)
        if len(fixes):
            middle = np.argsort(fixes.latitude_deg)[len(fixes) // 2]
            return TangentPlane(float(fixes.latitude_deg[middle]), float(fixes.longitude_deg[middle]))
    return mission.plane
