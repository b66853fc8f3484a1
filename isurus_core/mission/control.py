"""Mission keys for guidance and the autopilot."""

import math
from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator, model_validator
from typing_extensions import Self

from isurus_core.mission.section import Metres, Section

MAX_WAYPOINTS = 20_000
DiveDepth = Annotated[float, Field(ge=0, le=11000)]
Speed = Annotated[float, Field(ge=0.1, le=10)]
Gain = Annotated[float, Field(ge=0, le=1000)]
Waivable = Literal["water", "sensors", "battery", "leak", "logger", "watchdog"]
WAIVABLE = get_args(Waivable)
LegKind = Literal["line", "cross", "transit"]


class Place(Section):
    north: Metres
    east: Metres


class Waypoint(Place):
    """Depth, speed and kind hold on the leg that ends here."""

    depth: DiveDepth | None = None
    speed: Speed | None = None
    surface: bool = False  # come up for GNSS on arrival
    kind: LegKind | None = None
    # Only for a hovering vehicle.
    hold: float = Field(0.0, ge=0, le=86400)  # s
    heading_deg: float | None = Field(None, ge=-360, le=360)  # else along the leg


class Lawnmower(Place):
    """Parallel lines. The first starts at north and east; the others lie to its starboard."""

    length: float = Field(gt=0, le=1e6)
    width: float = Field(ge=0, le=1e6)
    spacing: float = Field(ge=0.1, le=1e6)
    bearing_deg: float = Field(0.0, ge=-360, le=360)
    depths: tuple[DiveDepth, ...] = ()  # the area is flown once at each, there and back

    @property
    def lines(self) -> int:
        """Enough to reach both edges without a gap wider than the spacing."""
        return math.ceil(self.width / self.spacing - 1e-9) + 1

    @model_validator(mode="after")
    def _not_endless(self) -> Self:
        if 2 * self.lines * max(len(self.depths), 1) > MAX_WAYPOINTS:
            raise ValueError(f"the lawnmower has more than {MAX_WAYPOINTS} waypoints: widen its spacing")
        return self

    def waypoints(self) -> tuple[Waypoint, ...]:
        cos, sin = math.cos(math.radians(self.bearing_deg)), math.sin(math.radians(self.bearing_deg))
        offsets = [self.width * line / max(self.lines - 1, 1) for line in range(self.lines)]
        ends, points = [0.0, self.length], []
        for depth in self.depths or (None,):
            for across in offsets:
                for along in ends:
                    north, east = self.north + along * cos - across * sin, self.east + along * sin + across * cos
                    points.append(Waypoint(north=round(north, 6), east=round(east, 6), depth=depth))
                ends.reverse()
            offsets.reverse()
        return tuple(points)


class Guidance(Section):
    lookahead: float = Field(8.0, ge=0.5, le=1000)  # m along the line to the point steered for
    acceptance: float = Field(3.0, ge=0, le=1000)  # m short of a waypoint at which the next leg begins
    cancel_drift: bool = True  # crab into the current, and integrate the cross-track error


class Undulation(Section):
    shallow: DiveDepth
    deep: DiveDepth
    pitch_deg: float = Field(15.0, ge=1, le=45)

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.deep < self.shallow + 1:
            raise ValueError(f"the deep limit ({self.deep:g} m) must be 1 m or more below shallow ({self.shallow:g} m)")
        return self


class Surfacing(Section):
    every: float | None = Field(None, ge=10)  # s under water; without it, only at waypoints marked `surface`
    stay: float = Field(30.0, ge=0, le=3600)  # s from the first fix
    timeout: float = Field(120.0, gt=0, le=36000)  # s at the surface without a fix


class BatteryReturn(Section):
    reserve: float = Field(0.15, ge=0, lt=1)  # the share of the capacity to arrive with
    home: Place | None = None  # else where the mission began
    current_margin: float = Field(0.2, ge=0, le=5)  # m/s: on one straight leg, current passes for speed


class Geofence(Section):
    """A polygon, or a circle about `north` and `east`."""

    corners: tuple[Place, ...] = Field((), max_length=200)
    north: Metres = 0.0
    east: Metres = 0.0
    radius: float | None = Field(None, gt=0, le=1e7)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        circle = self.radius is not None and not self.corners
        if not circle and (len(self.corners) < 3 or self.radius is not None or self.north or self.east):
            raise ValueError("a geofence needs either three or more corners, or a radius about north and east")
        return self

    def outline_m(self) -> list[tuple[float, float]]:
        """North and east, round to the first point again."""
        if self.radius is None:
            return [(corner.north, corner.east) for corner in (*self.corners, self.corners[0])]
        angles = (math.tau * step / 72 for step in range(73))
        return [(self.north + self.radius * math.cos(a), self.east + self.radius * math.sin(a)) for a in angles]

    def holds(self, north_m: float, east_m: float) -> bool:
        if self.radius is not None:
            return math.hypot(north_m - self.north, east_m - self.east) <= self.radius
        inside = False
        for a, b in zip(self.corners, (*self.corners[1:], self.corners[0]), strict=True):
            if (a.north > north_m) != (b.north > north_m):
                inside ^= east_m < a.east + (north_m - a.north) * (b.east - a.east) / (b.north - a.north)
        return inside


class Failsafe(Section):
    stale_after: float = Field(2.0, gt=0, le=3600)  # s
    max_sigma: float = Field(75.0, gt=0)  # m, the major semi-axis
    resume_within: float = Field(60.0, ge=0, le=3600)  # s: after a longer stop that nobody ordered, it needs an order
    wait: float = Field(20.0, ge=0)  # s for which a simulated vehicle rests for a first position
    search: float = Field(300.0, ge=0)  # s of circling at the surface after that
    max_depth: float | None = Field(None, gt=0, le=11000)
    geofence: Geofence | None = None
    keep_out: tuple[Geofence, ...] = Field((), max_length=50)
    max_duration: float | None = Field(None, gt=0)  # s from the start
    max_range: float | None = Field(None, gt=0)  # m from home to a waypoint or a goal
    max_off_route: float = Field(100.0, gt=0)  # m
    response: Literal["home", "surface"] = "home"  # to the limits of place and time
    waive: tuple[Waivable, ...] = ()

    @field_validator("waive", mode="before")
    @classmethod
    def _name_alone(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    def trespass(self, north_m: float, east_m: float) -> str:
        """Where a place lies that the vehicle may not be at; else ""."""
        if self.geofence and not self.geofence.holds(north_m, east_m):
            return "outside failsafe.geofence"
        return "inside failsafe.keep_out" if any(area.holds(north_m, east_m) for area in self.keep_out) else ""


class Gains(Section):
    p: Gain
    i: Gain = 0.0
    d: Gain = 0.0


class AutopilotTuning(Section):
    heading: Gains = Gains(p=0.6, i=0.02, d=0.4)  # rad of rudder for each rad
    pitch: Gains = Gains(p=0.9, i=0.08, d=0.4)  # rad of dive fin for each rad
    speed: Gains = Gains(p=0.3, i=0.2)  # m/s asked of the propeller for each m/s
    depth: Gains = Gains(p=0.15, i=0.002)  # rad of pitch for each m
    max_pitch_deg: float = Field(20.0, ge=1, le=60)
    max_fin_deg: float = Field(15.0, ge=1, le=45)
    max_rpm: float = Field(3000.0, gt=0, le=1e5)
    top_speed: Speed | None = None  # at a glider's full ballast, or a hovering vehicle's full thrust
    position: Gains = Gains(p=0.25, i=0.03, d=0.3)  # a hovering vehicle's thrust for each m


class ControlKeys(Section):
    plan: tuple[Waypoint, ...] = Field((), max_length=MAX_WAYPOINTS)
    lawnmower: Lawnmower | None = None
    cruise_speed: Speed = 1.03  # through the water
    cruise_depth: DiveDepth = 3.0
    undulation: Undulation | None = None
    seabed_clearance: float = Field(3.0, ge=0, le=1000)
    guidance: Guidance = Guidance()
    surfacing: Surfacing = Surfacing()
    home: Place | None = None  # else where the mission began
    battery_return: BatteryReturn | None = None
    failsafe: Failsafe = Failsafe()
    autopilot: AutopilotTuning = AutopilotTuning()

    @model_validator(mode="after")
    def _keeps_its_own_limits(self) -> Self:
        if self.home and self.given_home != self.home:
            raise ValueError("home and battery_return.home are two places: give only home")
        keys, home = self.failsafe, self.given_home
        if home and (where := keys.trespass(home.north, home.east)):
            raise ValueError(f"home is {where}")
        if (keys.geofence or keys.keep_out or keys.max_depth) and (breach := self.breach(self.route)):
            raise ValueError(breach)
        return self

    def breach(self, waypoints: tuple[Waypoint, ...]) -> str:
        """Why a failsafe would end a flight to these waypoints, if one would."""
        limit_m = self.failsafe.max_depth
        for number, point in enumerate(waypoints, 1):
            depth_m = self.deepest_on_leg_m(point)
            if limit_m and depth_m >= limit_m:
                return f"waypoint {number} is {depth_m:g} m deep, and failsafe.max_depth is {limit_m:g} m"
            if where := self.failsafe.trespass(point.north, point.east):
                return f"waypoint {number} (north {point.north:g}, east {point.east:g}) is {where}"
        return ""

    def deepest_on_leg_m(self, waypoint: Waypoint) -> float:
        if waypoint.depth is not None:
            return waypoint.depth
        return self.undulation.deep if self.undulation else self.cruise_depth

    @property
    def given_home(self) -> Place | None:
        return (self.battery_return and self.battery_return.home) or self.home

    @property
    def route(self) -> tuple[Waypoint, ...]:
        """Every waypoint: the plan, then the lawnmower."""
        return self.plan + (self.lawnmower.waypoints() if self.lawnmower else ())
