"""Line-of-sight guidance along the legs of a route."""

import math
from collections.abc import Sequence

from isurus_core.mission.control import Guidance, Waypoint
from isurus_core.samples import NavEstimate
from isurus_nav.control.pid import clamp

_MAX_CRAB = 0.9  # the sine of the largest angle to the line
_INTEGRAL_LOOKAHEADS = 8.0  # the integral's time constant, as a distance flown


class LineFollower:
    def __init__(
        self,
        keys: Guidance,
        route: Sequence[Waypoint],
        north_m: float,
        east_m: float,
        index: int = 0,
        stops: bool = False,
    ) -> None:
        """The leg to the waypoint `index` begins at the given place. One that `stops` passes none until `release`."""
        self._stops = stops
        self._keys, self._route = keys, route
        self.index = index
        self.bearing_rad = self.length_m = self._integral_m = 0.0
        self._begin_leg(north_m, east_m)

    @property
    def done(self) -> bool:
        return self.index >= len(self._route)

    @property
    def waypoint(self) -> Waypoint:
        return self._route[min(self.index, len(self._route) - 1)]

    def advance(self, estimate: NavEstimate) -> Waypoint | None:
        """The waypoint that has just been reached.

        It is reached by coming abeam of it, so one inside the turning circle is not circled for ever.
        """
        if self.done or not (self._is_released if self._stops else self._is_abeam(estimate)):
            return None
        reached = self.waypoint
        self.index += 1
        self._begin_leg(reached.north, reached.east)
        return reached

    def release(self) -> None:
        self._is_released = True

    def heading_rad(self, estimate: NavEstimate, speed_mps: float, step_s: float) -> float:
        keys, across_m = self._keys, self.to_go_m(estimate)[1]
        course_rad = self.bearing_rad - math.atan2(across_m + self._integral_m, keys.lookahead)
        if not keys.cancel_drift:
            return course_rad
        # The integral fades far from the line, where the error comes from a turn and not from drift.
        weight = 1 / (1 + (4 * across_m / keys.lookahead) ** 2)
        growth_m = weight * across_m * speed_mps * step_s / (_INTEGRAL_LOOKAHEADS * keys.lookahead)
        self._integral_m = clamp(self._integral_m + growth_m, keys.lookahead)
        drift_mps = estimate.current_east_mps * math.cos(course_rad) - estimate.current_north_mps * math.sin(course_rad)
        return (
            course_rad - math.asin(clamp(drift_mps / speed_mps, _MAX_CRAB)) if math.isfinite(drift_mps) else course_rad
        )

    def distances_m(self, estimate: NavEstimate) -> tuple[float, float]:
        """To the end of the leg, and to its nearest point."""
        along_m, across_m = self.to_go_m(estimate)
        return math.hypot(along_m, across_m), math.hypot(max(along_m - self.length_m, -along_m, 0.0), across_m)

    def _is_abeam(self, estimate: NavEstimate) -> bool:
        return not (self.length_m and self.to_go_m(estimate)[0] > min(self._keys.acceptance, self.length_m / 2))

    def _begin_leg(self, north_m: float, east_m: float) -> None:
        self._is_released = False
        self._integral_m = 0.0
        if not self.done:
            self._end_m = self.waypoint.north, self.waypoint.east
            self.length_m = math.dist((north_m, east_m), self._end_m)
            self.bearing_rad = math.atan2(self._end_m[1] - east_m, self._end_m[0] - north_m)

    def to_go_m(self, estimate: NavEstimate) -> tuple[float, float]:
        """The distance left along the line, and how far the vehicle is to starboard of it."""
        north_m, east_m = self._end_m[0] - estimate.north_m, self._end_m[1] - estimate.east_m
        cos, sin = math.cos(self.bearing_rad), math.sin(self.bearing_rad)
        return north_m * cos + east_m * sin, north_m * sin - east_m * cos
