"""Far from the origin, the plane's north is not true north, its metres are short, and the declination is another.

So a far piece of a deployment is solved on a plane of its own, with its headings turned to that plane's north.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.declination import declination_deg
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin
from isurus_core.track import Track
from isurus_nav.models.north import UNDATED_S
from isurus_smoother.solution import Solution

NEAR_M = 10_000.0  # within it, meridians converge by less than any compass shows
_SAMPLED_S = 3 * 3600.0
_STEP_M = 10.0


def _north_rad(plane: TangentPlane, latitude_deg: Floats, longitude_deg: Floats) -> Floats:
    """Where true north points on the plane."""
    here, south = (np.array(plane.to_local(latitude_deg - step_deg, longitude_deg)) for step_deg in (0.0, 1e-4))
    return np.asarray(np.arctan2(here[1] - south[1], here[0] - south[0]))


def _declination_change_rad(start: TangentPlane, latitude_deg: float, longitude_deg: float, unix_s: float) -> float:
    if declination_deg(latitude_deg, longitude_deg, unix_s) is None:
        unix_s = UNDATED_S
    here_deg = declination_deg(latitude_deg, longitude_deg, unix_s) or 0.0
    there_deg = declination_deg(start.latitude_deg, start.longitude_deg, unix_s) or 0.0
    return math.remainder(math.radians(here_deg - there_deg), math.tau)


def _moved(source: TangentPlane, target: TangentPlane, north_m: Floats, east_m: Floats) -> Floats:
    """A row of north and east for each place."""
    return np.column_stack(target.to_local(*source.to_geodetic(north_m, east_m)))


@dataclass(frozen=True)
class OwnPlane:
    common: TangentPlane  # the mission's
    own: TangentPlane
    time_s: Floats  # of some fixes
    north_rad: Floats  # true north at each, on the own plane
    added_rad: Floats  # what the declination has grown by there

    @classmethod
    def of(cls, log: Log, mission: Mission, declared_at: TangentPlane) -> "OwnPlane | None":
        """None if the mission's will do."""
        gnss, common = log.gnss, mission.plane
        if (
            not (common and len(gnss))
            or np.hypot(*common.to_local(gnss.latitude_deg, gnss.longitude_deg)).max() < NEAR_M
        ):
            return None
        some = gnss.take((np.diff(gnss.time_s // _SAMPLED_S, prepend=-np.inf) > 0) | (gnss.time_s == gnss.time_s[-1]))
        own = TangentPlane(float(some.latitude_deg[len(some) // 2]), float(some.longitude_deg[len(some) // 2]))
        added_rad = np.zeros(len(some))
        if mission.declination_rad:  # else the headings are true, or the fit has yet to settle that
            places = zip(some.latitude_deg.tolist(), some.longitude_deg.tolist(), strict=True)
            added_rad[:] = [_declination_change_rad(declared_at, *place, log.start_s) for place in places]
        return cls(common, own, some.time_s, _north_rad(own, some.latitude_deg, some.longitude_deg), added_rad)

    def entered(self, log: Log, mission: Mission) -> tuple[Log, Mission]:
        attitude, known = log.attitude, log.positions
        turn_rad = np.interp(attitude.time_s, self.time_s, self.north_rad + self.added_rad)
        north_m, east_m = _moved(self.common, self.own, known.north_m, known.east_m).T
        keys: dict[str, object] = {"origin": Origin(latitude=self.own.latitude_deg, longitude=self.own.longitude_deg)}
        if start := mission.start:
            north, east = _moved(self.common, self.own, np.array(start.north), np.array(start.east))[0].tolist()
            keys["start"] = start.model_copy(update={"north": north, "east": east})
        log = replace(
            log,
            attitude=replace(attitude, heading_rad=attitude.heading_rad + turn_rad),
            positions=replace(known, north_m=north_m, east_m=east_m),
        )
        return log, mission.model_copy(update=keys)

    def _track(self, track: Track) -> Track:
        north_m, east_m = _moved(self.own, self.common, track.north_m, track.east_m).T
        slopes = self._slopes()
        return replace(
            track,
            north_m=north_m,
            east_m=east_m,
            heading_rad=(track.heading_rad - np.interp(track.time_s, self.time_s, self.north_rad)) % math.tau,
            cov_ne_m2=slopes @ track.cov_ne_m2 @ slopes.T,
        )

    def _slopes(self) -> Floats:
        """Of the common plane's places by the own plane's."""
        places_m = _moved(self.own, self.common, np.array([0.0, _STEP_M, 0.0]), np.array([0.0, 0.0, _STEP_M]))
        return np.asarray((places_m[1:] - places_m[0]).T / _STEP_M)

    def _true_mps(self, time_s: Floats | float, north_mps: Floats | float, east_mps: Floats | float) -> Floats:
        return np.asarray((north_mps + 1j * east_mps) * np.exp(-1j * np.interp(time_s, self.time_s, self.north_rad)))

    def left(self, solution: Solution) -> Solution:
        """With places on the mission's plane, and headings and currents from true north."""
        smoothed, current, dives = self._track(solution.smoothed), solution.current, []
        if current:
            true_mps = self._true_mps(current.time_s, current.north_mps, current.east_mps)
            current = replace(current, north_mps=true_mps.real, east_mps=true_mps.imag)
        for dive in solution.dive_currents:
            mean_mps = complex(self._true_mps((dive.start_s + dive.end_s) / 2, dive.north_mps, dive.east_mps))
            dives.append(replace(dive, north_mps=mean_mps.real, east_mps=mean_mps.imag))
        reckoned_m = (solution.dead_reckoning_ne_m - solution.dead_reckoning_ne_m[0]) @ self._slopes().T
        return replace(
            solution,
            plane=self.common,
            smoothed=smoothed,
            realtime=self._track(solution.realtime),
            dead_reckoning_ne_m=reckoned_m + np.array([smoothed.north_m[0], smoothed.east_m[0]]),
            current=current,
            dive_currents=tuple(dives),
        )
