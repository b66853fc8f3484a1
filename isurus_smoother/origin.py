"""Sorts the GNSS fixes, and ties the local frame to the Earth where the mission does not."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.doctor.legs import has_local_places
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Gnss, Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin
from isurus_core.samples import GnssSample
from isurus_core.track import Track
from isurus_nav.models import fixes

_ROAMING_M = 5e6
_NEIGHBOURS = 21


def _samples(gnss: Gnss) -> list[GnssSample]:
    columns = (gnss.time_s, gnss.latitude_deg, gnss.longitude_deg, gnss.sigma_m)
    return list(map(GnssSample._make, zip(*(column.tolist() for column in columns), strict=True)))


def _within_reach(time_s: Floats, place_m: Floats) -> Bools:
    """Whether a vehicle can have gone between each fix and half of its neighbours, however far apart in time."""
    count = min(_NEIGHBOURS, len(time_s))
    firsts = np.clip(np.arange(len(time_s)) - count // 2, 0, len(time_s) - count)
    reached = np.zeros(len(time_s))
    for others in (firsts + step for step in range(count)):
        reach_m = fixes.FIX_SCATTER_M + fixes.MAX_SURFACE_SPEED_MPS * np.abs(time_s - time_s[others])
        reached += np.hypot(*(place_m - place_m[others]).T) < reach_m
    return reached >= count / 2


def _plausible(gnss: Gnss, plane: TangentPlane | None, roams: bool) -> Bools:
    """Real fixes, near the origin; without an origin, near most of the others and near their neighbours in time.

    A vehicle that `roams` may cross an ocean.
    """
    good = np.array([fixes.is_fix(sample) for sample in _samples(gnss)], bool)
    if not good.any():
        return good
    real = gnss.take(good)
    middle = np.argsort(real.latitude_deg)[len(real) // 2]
    about = plane or TangentPlane(real.latitude_deg[middle], real.longitude_deg[middle])
    local_m = np.column_stack(about.to_local(real.latitude_deg, real.longitude_deg))
    near = np.hypot(*local_m.T) < (_ROAMING_M if roams else fixes.MAX_FIX_DISTANCE_M)
    if (plane is None or roams) and near.any():
        near[near] = _within_reach(real.time_s[near], local_m[near])
    good[good] = near
    return good


def settle_origin(log: Log, mission: Mission) -> tuple[Log, Mission, list[Finding]]:
    """The log with only plausible GNSS fixes. If nothing else defines the frame, the first place becomes the origin."""
    good = _plausible(log.gnss, mission.plane, mission.platform == "glider")
    findings = []
    if not good.all():
        findings.append(
            Finding(
                "gnss_implausible",
                "warning" if good.mean() < 0.5 else "info",
                f"{(~good).sum()} of {len(good)} GNSS fixes are empty, at 0, 0 or far from the dive, and are not used.",
                "If the receiver did have a fix, check the order and the signs of the origin's coordinates.",
            )
        )
    gnss = log.gnss.take(good)
    if not (mission.origin or has_local_places(log, mission)):
        # The readers have dropped those of the other two that are far from the rest.
        first = next((stream for stream in (gnss, log.fixes, log.beacons) if len(stream)), None)
        if first is not None:
            origin = Origin(latitude=float(first.latitude_deg[0]), longitude=float(first.longitude_deg[0]))
            mission = mission.model_copy(update={"origin": origin})
    return replace(log, gnss=gnss), mission, findings


def fit_origin(gnss: Gnss, track: Track) -> tuple[TangentPlane, Finding]:
    """The origin that lays a track, solved in a local frame, on the fixes."""
    first = _samples(gnss.take(slice(1)))[0]
    plane, place_m = fixes.plane_through(first, 0j), 0j
    for _ in range(2):
        north_m, east_m = plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
        place_m += np.median(np.interp(gnss.time_s, track.time_s, track.north_m) - north_m)
        place_m += 1j * np.median(np.interp(gnss.time_s, track.time_s, track.east_m) - east_m)
        plane = fixes.plane_through(first, place_m)
    return plane, Finding(
        "origin_from_gnss",
        "warning",
        "The mission gives north and east but no origin. The track is solved without the GNSS and then laid on it, "
        "so latitude and longitude carry a further error, that of the GNSS.",
        f"Add origin: {{latitude: {plane.latitude_deg:.7f}, longitude: {plane.longitude_deg:.7f}}} "
        "to the mission file, or better the true one.",
    )
