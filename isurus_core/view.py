"""How RViz looks at a survey: its extent, and a configuration made for the run."""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import yaml
from numpy.typing import ArrayLike

from isurus_core.messages import topics
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission

CRAFT_COLOUR = (1.0, 0.45, 0.35, 1.0)  # of moving beacons and their paths
THIN_M = 0.03  # the width of a line that is seen from beside the vehicle

_LEAST_SIZE_M = 40.0
_FIELD_OF_VIEW_RAD, _ASPECT = math.radians(45), 1.15  # RViz's own, and that of the window's picture
_PITCH_RAD = 0.85
_OBLONG = 1.3
_CLEARING_PIXELS, _LEAST_CLEARING_M = 14, 9.0


class Extent(NamedTuple):
    """A box in north, east and depth."""

    low_m: tuple[float, ...]
    high_m: tuple[float, ...]

    @classmethod
    def around(cls, ned_m: ArrayLike) -> "Extent":
        points_m = np.asarray(ned_m, float).reshape(-1, 3)
        points_m = points_m[np.isfinite(points_m).all(axis=1)]
        points_m = points_m if len(points_m) else np.zeros((1, 3))
        return cls(tuple(points_m.min(axis=0).tolist()), tuple(points_m.max(axis=0).tolist()))

    @classmethod
    def of(cls, mission: Mission, also_ned_m: Iterable[Sequence[float]] = ()) -> "Extent":
        """Of all that the mission places, and of those places too."""
        fence = mission.failsafe.geofence
        places: list[Any] = [*mission.route, mission.start, mission.given_home]
        level_m = [*((place.north, place.east) for place in places if place), *(fence.outline_m() if fence else ())]
        return cls.around(
            [*((*at, 0.0) for at in level_m), *map(mission.beacon_ned_m, mission.fixed_beacons), *also_ned_m]
        )

    @property
    def sides_m(self) -> list[float]:
        return [high - low for low, high in zip(self.low_m, self.high_m, strict=True)]

    @property
    def centre_m(self) -> list[float]:
        return [(high + low) / 2 for low, high in zip(self.low_m, self.high_m, strict=True)]

    @property
    def size_m(self) -> float:
        return max(*self.sides_m, _LEAST_SIZE_M)

    @property
    def pixel_m(self) -> float:
        """About what a pixel covers in the first view."""
        return self.distance_m / 950

    @property
    def faces_west(self) -> bool:
        """North is up, unless the survey is long from south to north and would not fill the window."""
        return self.sides_m[0] > _OBLONG * self.sides_m[1]

    @property
    def distance_m(self) -> float:
        away_m, across_m = self.sides_m[1::-1] if self.faces_west else self.sides_m[:2]
        tall_m = away_m * math.sin(_PITCH_RAD) + self.sides_m[2] * math.cos(_PITCH_RAD)
        half_m = 0.57 * max(across_m / _ASPECT, tall_m, _LEAST_SIZE_M)
        return half_m / math.tan(_FIELD_OF_VIEW_RAD / 2) + away_m / 2 * math.cos(_PITCH_RAD)

    def behind_m(self, at_m: Sequence[float], pixels: float) -> tuple[float, float, float]:
        """The place on the surface that the first view shows above this one, and beyond the far side of the box."""
        beyond_m = pixels * self.pixel_m
        if self.faces_west:
            return at_m[0], self.low_m[1] - beyond_m, 0.0
        return self.high_m[0] + beyond_m, at_m[1], 0.0

    def beside_m(self, right: float, up: float) -> tuple[float, float, float]:
        """The place on the surface that the first view shows at these shares of the way from its centre to its edge."""
        slope = math.tan(_FIELD_OF_VIEW_RAD / 2)
        north_m, east_m, depth_m = self.centre_m
        sin, cos = math.sin(_PITCH_RAD), math.cos(_PITCH_RAD)
        reach_m = (self.distance_m * sin - depth_m) / (sin - up * slope * cos)
        away_m = reach_m * (cos + up * slope * sin) - self.distance_m * cos
        right_m = reach_m * right * slope * _ASPECT
        return (
            (north_m + right_m, east_m - away_m, 0.0) if self.faces_west else (north_m + away_m, east_m + right_m, 0.0)
        )


def clearing_m(pixel_m: float) -> float:
    """Within this distance of the vehicle, what is sized for the first view would swallow it."""
    return max(_CLEARING_PIXELS * pixel_m, _LEAST_CLEARING_M)


def rviz_config(fixed: str, extent: Extent, follow: str, follow_from_m: float, live: bool) -> str:
    """`fixed` and `follow` are frames. Topics are relative, so they take RViz's namespace."""
    north_m, east_m, depth_m = extent.centre_m
    yaw_rad = 0.0 if extent.faces_west else 1.5 * math.pi
    whole = _orbit("The whole survey", "<Fixed Frame>", extent.distance_m, _PITCH_RAD, yaw_rad)
    whole["Focal Point"] = {"X": east_m, "Y": north_m, "Z": -depth_m}
    close = _orbit("Follow the vehicle", follow, follow_from_m, 0.45 if live else _PITCH_RAD, yaw_rad + 0.4 * live)
    cell_m = 10 ** math.floor(math.log10(extent.size_m / 3))
    grid = {
        "Cell Size": cell_m,
        "Plane Cell Count": 2 * math.ceil(0.7 * extent.size_m / cell_m),
        "Offset": {"X": round(east_m / cell_m) * cell_m, "Y": round(north_m / cell_m) * cell_m, "Z": 0},
        "Color": "120; 160; 200",
        "Alpha": 0.15,
    }
    displays = [_display("Grid", f"Sea surface, {cell_m:g} m", None, **grid), *(_live() if live else ()), *_smoothed()]
    tools: list[dict[str, Any]] = [{"Class": _plugin(name)} for name in ("MoveCamera", "FocusCamera", "Measure")]
    if live:
        tools.append({"Class": _plugin("SetGoal"), "Topic": _topic(topics.CLICKED_GOAL, "Reliable")})
    options = {"Background Color": "8; 16; 28", "Fixed Frame": fixed, "Frame Rate": 30}
    manager = {"Class": "", "Name": "root", "Enabled": True, "Global Options": options, "Displays": displays}
    manager |= {
        "Tools": tools,
        "Views": {"Current": whole | {"Name": "Current View"}, "Saved": [copy.deepcopy(whole), close]},
    }
    return yaml.safe_dump(
        {
            "Panels": [{"Class": f"rviz_common/{name}", "Name": name} for name in ("Displays", "Views")],
            "Visualization Manager": manager,
            "Window Geometry": {"Width": 1500, "Height": 950},
        },
        sort_keys=False,
    )


def _live() -> Iterable[dict[str, Any]]:
    yield _display("MarkerArray", "World", topics.VIEW_WORLD)
    yield _display("MarkerArray", "Vehicle", topics.VIEW_VEHICLE)
    yield _display("MarkerArray", "Goal", topics.GOAL)
    orange = "255; 150; 40"
    arrow = {"Shaft Length": 1, "Shaft Radius": 0.02, "Head Length": 0.2, "Head Radius": 0.06}
    position = {"Value": True, "Scale": 2.448, "Alpha": 0.3, "Color": orange}
    yield _display("Odometry", "Live estimate", topics.NAV_ODOMETRY, Keep=1) | {
        "Topic": _topic(topics.NAV_ODOMETRY, "Best Effort"),
        "Position Tolerance": 0.01,
        "Shape": {"Value": "Arrow", "Color": orange, **arrow},
        "Covariance": {"Value": True, "Position": position, "Orientation": {"Value": False}},
    }


def _smoothed() -> Iterable[dict[str, Any]]:
    yield _display("MarkerArray", "Chart", topics.CHART)
    yield _display("MarkerArray", "Uncertainty", topics.UNCERTAINTY)
    yield _display("MarkerArray", "Replay", topics.REPLAY)
    yield _display("Path", "Real-time path", topics.REALTIME_PATH, Color="255; 150; 40", Alpha=0.6)
    yield _display("Path", "Smoothed path", topics.SMOOTHED_PATH, Color="255; 255; 255", Enabled=False)
    yield _display("MarkerArray", "Ellipses at true size", topics.ELLIPSES, Enabled=False)
    yield _display("MarkerArray", "Estimated beacons", topics.BEACONS)


def _plugin(name: str) -> str:
    return f"rviz_default_plugins/{name}"


def _display(kind: str, name: str, topic: Topic | None, **settings: object) -> dict[str, Any]:
    display = {"Class": _plugin(kind), "Name": name, "Enabled": True, **settings}
    return display | {"Topic": _topic(topic, "Reliable")} if topic else display


def _topic(topic: Topic, reliability: str) -> dict[str, object]:
    return {
        "Value": topic.name,
        "Depth": 5,
        "History Policy": "Keep Last",
        "Reliability Policy": reliability,
        "Durability Policy": "Transient Local" if topic.latched else "Volatile",
    }


def _orbit(name: str, frame: str, distance_m: float, pitch_rad: float, yaw_rad: float) -> dict[str, Any]:
    view = {"Class": _plugin("Orbit"), "Name": name, "Target Frame": frame, "Distance": distance_m}
    # The depth buffer's precision goes with the near clip: at RViz's 0.01 m, far surfaces cut each other raggedly.
    return view | {"Pitch": pitch_rad, "Yaw": yaw_rad, "Near Clip Distance": distance_m / 100}
