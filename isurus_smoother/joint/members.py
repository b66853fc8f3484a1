"""Which of the logs make one site, and which of them are placed well enough to place the others."""

from collections.abc import Mapping

import numpy as np

from isurus_core.geodesy import TangentPlane
from isurus_smoother.joint.passes import Alone

SITE_M = 30_000.0  # from the middle dive
BETTER_SHARE = 0.5  # of another's ellipse: a dive that is placed so much better can place that one
WELL_PLACED_M = 1.5  # a dive with a 95 % radius below this gains nothing from others' soundings


def _middle_deg(dive: Alone) -> tuple[float, float]:
    assert dive.plane
    track = dive.dive.track
    latitude_deg, longitude_deg = dive.plane.to_geodetic(np.nanmedian(track["north"]), np.nanmedian(track["east"]))
    return float(latitude_deg), float(longitude_deg)


def _elsewhere(dives: Mapping[str, Alone]) -> tuple[TangentPlane | None, dict[str, str]]:
    placed = {name: _middle_deg(dive) for name, dive in dives.items() if dive.plane}
    if not placed:
        return None, {}
    apart_m = np.array(
        [np.hypot(*TangentPlane(*one).to_local(*np.array([*placed.values()]).T)) for one in placed.values()]
    )
    near = apart_m < SITE_M
    middle = int(near.sum(axis=1).argmax())
    why = {name: "its place on the Earth is not known: give an origin in its mission" for name in dives.keys() - placed}
    for name, is_near in zip(placed, near[middle], strict=True):
        if not is_near:
            why[name] = f"it lies over {SITE_M / 1000:.0f} km from the other dives, so it is of another site"
    return dives[[*placed][middle]].plane, why


def of_one_site(dives: Mapping[str, Alone]) -> tuple[TangentPlane | None, dict[str, str]]:
    """The site's plane, and why each of the others is left out."""
    plane, why = _elsewhere(dives)
    firsts: dict[str, Alone] = {}
    for name, dive in dives.items():
        if twin := next((other for other, first in firsts.items() if _is_one_dive(dive, first)), None):
            why.setdefault(name, f"it is a recording of the same dive as {twin}, which would count twice")
        elif name not in why:
            firsts[name] = dive
    return plane, why


def _is_one_dive(one: Alone, other: Alone) -> bool:
    """Though it be in another format or window. Two vehicles may fly at once, but not in one place."""
    track, other_track = one.dive.track, other.dive.track
    both = (track["time"] >= other_track["time"][0]) & (track["time"] <= other_track["time"][-1])
    if one.marks.headings_deg == other.marks.headings_deg:
        return True
    if not (one.dive.has_date and both.any() and one.plane == other.plane):
        return False
    apart_m = [
        np.interp(track["time"][both], other_track["time"], other_track[axis]) - track[axis][both]
        for axis in ("north", "east", "depth")
    ]
    return bool(np.nanmedian(np.linalg.norm(apart_m, axis=0)) < 0.1)


def placers(dives: Mapping[str, Alone]) -> tuple[list[str], list[str]]:
    """The dives whose soundings make a chart, and those that it is to place. None is in both, so none counts twice."""
    sounded = {name: dive for name, dive in dives.items() if dive.dive.soundings is not None}
    held = [name for name, dive in sounded.items() if dive.aided and dive.dive.believed]
    best_m = min((sounded[name].radius_95_m for name in held), default=np.inf)
    loose = [
        name
        for name, dive in sounded.items()
        if not dive.charted and dive.radius_95_m > max(best_m / BETTER_SHARE, WELL_PLACED_M)
    ]
    return [name for name in held if name not in loose], loose
