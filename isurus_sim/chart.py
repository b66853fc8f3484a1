"""The plan, the trail and a pointer to the vehicle, sized so that they show when a whole survey is in view.

RViz draws in metres, and a line that shows from afar would swallow the vehicle. So near it the lines are thin.
"""

import math
from collections.abc import Sequence

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_core.mission.control import Geofence
from isurus_core.shapes import Shape
from isurus_core.view import THIN_M, clearing_m
from isurus_sim.drawing import fins, hull, plan_m
from isurus_sim.vehicle.geometry import Geometry

_PLAN, _TRAIL, _FENCE = (0.75, 0.85, 1.0, 1.0), (1.0, 0.8, 0.1, 1.0), (1.0, 0.35, 0.3, 1.0)
_DOT_M = 0.15
_MOST_POINTS = 500
_POINTER_PIXELS, _STAFF_PIXELS, _STAFF_FOOT_M = 60, 70, 4.5


class Trail:
    """Where something has been, in ever longer steps."""

    def __init__(self, step_m: float = 0.5) -> None:
        self.points_m: list[Sequence[float]] = []
        self.step_m = step_m

    def add(self, here_m: Sequence[float]) -> None:
        if not self.points_m or math.dist(here_m, self.points_m[-1]) >= self.step_m:
            self.points_m.append(here_m)
        if len(self.points_m) > _MOST_POINTS:
            self.points_m, self.step_m = self.points_m[::2], 2 * self.step_m


class Chart:
    def __init__(
        self, mission: Mission, start_m: Sequence[Sequence[float]], geometry: Geometry, pixel_m: float
    ) -> None:
        self._failsafe, self._geometry, self._pixel_m = mission.failsafe, geometry, pixel_m
        self._platform = mission.platform
        self._plan_m = plan_m(mission, start_m)
        self._clearing_m = clearing_m(pixel_m)
        self._drawn_at_m: Sequence[float] | None = None
        self.trail = Trail()

    def fixed(self) -> list[Shape]:
        def outline(name: str, fence: Geofence | None) -> Shape:
            corners_m = np.array([(*at, 0.0) for at in fence.outline_m()] if fence else [])
            return Shape(name, "line", corners_m, _FENCE, (2.5 * self._pixel_m, 0, 0))

        return [
            Shape("plan", "line", self._plan_m, _PLAN, (THIN_M, 0, 0)),
            outline("geofence", self._failsafe.geofence),
            *(outline(f"keep out {number}", area) for number, area in enumerate(self._failsafe.keep_out, 1)),
        ]

    def pointer(self) -> Shape:
        """The vehicle, magnified and made stouter, to fly above the real one."""
        parts = hull(self._geometry, self._platform), *fins(self._geometry, 0.0, 0.0)
        times = _POINTER_PIXELS * self._pixel_m / self._geometry.length_m * np.array([1.0, 1.7, 1.7])
        points_m, rgba = (np.concatenate([getattr(part, name) for part in parts]) for name in ("points_m", "rgba"))
        return Shape("pointer", "triangles", points_m * times, rgba)

    def staff(self, here_m: Sequence[float]) -> Shape:
        """From the vehicle up to the pointer."""
        rises_m = np.array([[0, 0, _STAFF_FOOT_M], [0, 0, max(_STAFF_PIXELS * self._pixel_m, 2 * _STAFF_FOOT_M)]])
        return Shape("staff", "line", np.subtract(here_m, rises_m), (1.0, 1.0, 1.0, 1.0), (1.5 * self._pixel_m, 0, 0))

    def wake(self, here_m: Sequence[float]) -> Shape:
        """The thin end of the trail, which stops short of the tail."""
        wake_m = np.array([*self.trail.points_m[-int(3 * self._clearing_m / self.trail.step_m) - 1 :], here_m])
        return Shape("wake", "lines", beyond(wake_m, here_m, self._geometry.length_m), _TRAIL, (THIN_M, 0, 0))

    def lines(self, here_m: Sequence[float]) -> list[Shape]:
        """The wide ones. The route's also keeps clear of where the vehicle may get before they are drawn again."""
        stride_m = min(math.dist(here_m, self._drawn_at_m or here_m), self._clearing_m)
        self._drawn_at_m = here_m
        trail_m = beyond(np.array([*self.trail.points_m, here_m]), here_m, self._clearing_m)
        route_m = beyond(self._plan_m[:_MOST_POINTS], here_m, self._clearing_m + stride_m)
        return [
            Shape("trail", "lines", trail_m, _TRAIL, (3 * self._pixel_m, 0, 0)),
            Shape("route", "lines", route_m, _PLAN, (1.5 * self._pixel_m, 0, 0)),
        ]

    def dots(self, dots: Shape, here_m: Sequence[float]) -> list[Shape]:
        """All of them small, and those that are not near the vehicle at their given size too."""
        is_far = np.hypot(*(dots.points_m[:, :2] - here_m[:2]).T) > 2 * self._clearing_m
        far = dots._replace(name=f"{dots.name} from afar", points_m=dots.points_m[is_far])
        return [dots._replace(size_m=(_DOT_M,) * 3), far]


def beyond(line_m: Floats, centre_m: Sequence[float], radius_m: float) -> Floats:
    """The parts of a line that are outside an upright cylinder, as pairs of points."""
    start_m, along_m = line_m[:-1], np.diff(line_m, axis=0)
    from_m, level_m = start_m[:, :2] - centre_m[:2], along_m[:, :2]
    squared_m2 = np.maximum((level_m**2).sum(axis=1), 1e-12)
    nearest = -(from_m * level_m).sum(axis=1) / squared_m2
    half = np.sqrt(np.maximum(nearest**2 - ((from_m**2).sum(axis=1) - radius_m**2) / squared_m2, 0.0))
    enters, leaves = np.clip(nearest - half, 0, 1), np.clip(nearest + half, 0, 1)
    shares = np.stack([0 * enters, enters, leaves, 1 + 0 * leaves], axis=1)
    pairs_m = (start_m[:, None] + shares[..., None] * along_m[:, None]).reshape(-1, 2, 3)
    return pairs_m[np.diff(shares.reshape(-1, 2)).ravel() > 0].reshape(-1, 3)
