"""Whether the vehicle was as deep as its plan asked."""

import math

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.mission import Mission
from isurus_core.mission.control import Waypoint
from isurus_core.payload import Altitude
from isurus_core.track import Track
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.gaps import covered

AFLOAT_M = 0.6
_LEAST_DIVE_M = 1.0  # a shallower plan cannot be told from one at the surface
_TOLERANCE_M = 1.5
_TOLERANCE_SHARE = 0.1  # of the depth
_NOSING_OVER_M = 10.0  # of a leg, before the depth begins to follow the plan
_ABOVE_CLEARANCE_M = 4.0  # the autopilot climbs early over a rising seabed

Band = tuple[float, float]  # the least and the greatest depth


def planned_band_m(mission: Mission, waypoint: Waypoint | None) -> Band:
    """On the leg to a waypoint; or else the mission's usual one."""
    if waypoint and waypoint.depth is not None:
        return waypoint.depth, waypoint.depth
    if mission.undulation:
        return mission.undulation.shallow, mission.undulation.deep
    if "cruise_depth" in mission.model_fields_set:
        return mission.cruise_depth, mission.cruise_depth
    # Another autopilot may have flown it, so the default depth says only that it was to be under water.
    return _LEAST_DIVE_M, math.inf


def knows_depth(dive: Dive) -> bool:
    """A log without depths gets a track at 0 m."""
    return bool(len(dive.log.depth) or np.nan_to_num(dive.solution.smoothed.depth_m).any())


def was_to_dive(mission: Mission) -> bool:
    """Whether the mission states a depth under water."""
    return any(_LEAST_DIVE_M <= planned_band_m(mission, point)[1] < math.inf for point in mission.route or [None])


def stayed_afloat(dive: Dive) -> bool:
    """A wave may wash over the depth cell."""
    depth_m = dive.solution.smoothed.depth_m
    return knows_depth(dive) and bool(np.mean(depth_m > AFLOAT_M) < 0.02 and not (depth_m > 2 * _LEAST_DIVE_M).any())


def is_at_depth(dive: Dive, flown: Track, along_m: Floats, band_m: Band, from_m: Band) -> Bools:
    """For each instant on a leg, whose band of depths follows `from_m`, that of the line before."""
    mission = dive.mission
    if mission.platform == "glider" or not knows_depth(dive):  # a glider surfaces on its way
        return np.ones(len(flown), bool)
    least_m, most_m = band_m
    # The plan leaves it to the leg to change depth. Half of the steepest pitch allows for a current from astern.
    changed_m = math.tan(math.radians(mission.autopilot.max_pitch_deg) / 2) * np.maximum(along_m - _NOSING_OVER_M, 0)
    top_m = np.minimum(least_m, from_m[0] + changed_m)
    bottom_m = np.maximum(most_m, from_m[1] - changed_m)
    too_shallow = flown.depth_m < top_m - np.maximum(_TOLERANCE_M, _TOLERANCE_SHARE * top_m)
    too_deep = flown.depth_m > bottom_m + np.maximum(_TOLERANCE_M, _TOLERANCE_SHARE * bottom_m)
    afloat = (flown.depth_m < min(AFLOAT_M, least_m / 2)) & (least_m >= _LEAST_DIVE_M) & (along_m > _NOSING_OVER_M)
    return ~(afloat | too_deep | (too_shallow & ~_is_over_the_seabed(dive, flown.time_s)))


def _is_over_the_seabed(dive: Dive, time_s: Floats) -> Bools:
    """As low as `seabed_clearance` allows, which comes before the plan's depth."""
    echoes = dive.log.payload.get("altitude")
    if not isinstance(echoes, Altitude):
        return np.zeros(len(time_s), bool)
    return covered(time_s, echoes.time_s[echoes.altitude_m < dive.mission.seabed_clearance + _ABOVE_CLEARANCE_M])
