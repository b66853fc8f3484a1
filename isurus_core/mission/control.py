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

    depth: DiveDepth | None = None  #: On the leg that ends here.
    speed: Speed | None = None  #: On that leg.
    surface: bool = False  #: Come up for GNSS on arrival.
    #: If any waypoint has one, the survey's lines are exactly the legs of the first two kinds. Otherwise their length
    #: tells them from the turns.
    kind: LegKind | None = None
    hold: float = Field(0.0, ge=0, le=86400)  #: How long a hovering vehicle stays here.
    #: The heading that a hovering vehicle keeps. Without it, it faces along the leg.
    heading_deg: float | None = Field(None, ge=-360, le=360)


class Lawnmower(Place):
    """Parallel lines. The first starts at north and east; the others lie to its starboard."""

    length: float = Field(gt=0, le=1e6)  #: Of each line.
    width: float = Field(ge=0, le=1e6)  #: Of the area, to starboard of the first line.
    spacing: float = Field(ge=0.1, le=1e6)  #: The greatest distance between lines.
    bearing_deg: float = Field(0.0, ge=-360, le=360)  #: Of the first line.
    depths: tuple[DiveDepth, ...] = ()  #: The area is flown once at each, there and back.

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
    lookahead: float = Field(8.0, ge=0.5, le=1000)  #: The distance along the line to the point steered for.
    acceptance: float = Field(3.0, ge=0, le=1000)  #: How far short of a waypoint the next leg begins.
    cancel_drift: bool = True  #: Crab into the estimated current, and integrate the cross-track error.


class Undulation(Section):
    shallow: DiveDepth  #: The upper limit.
    deep: DiveDepth  #: The lower limit.
    pitch_deg: float = Field(15.0, ge=1, le=45)  #: The slope of the saw-tooth.

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.deep < self.shallow + 1:
            raise ValueError(f"the deep limit ({self.deep:g} m) must be 1 m or more below shallow ({self.shallow:g} m)")
        return self


class Surfacing(Section):
    #: The time under water. Without it, the vehicle surfaces only at waypoints marked `surface`.
    every: float | None = Field(None, ge=10)
    stay: float = Field(30.0, ge=0, le=3600)  #: How long to stay up after the first fix.
    timeout: float = Field(120.0, gt=0, le=36000)  #: How long to wait for a fix.


class BatteryReturn(Section):
    reserve: float = Field(0.15, ge=0, lt=1)  #: The share of the capacity to arrive with.
    home: Place | None = None  #: The same as `home`.
    #: How much stronger than estimated the current may be. On one straight leg, current passes for speed.
    current_margin: float = Field(0.2, ge=0, le=5)


class Geofence(Section):
    """A polygon, or a circle about `north` and `east`."""

    corners: tuple[Place, ...] = Field((), max_length=200)  #: Of a polygon.
    north: Metres = 0.0  #: Of a circle's centre.
    east: Metres = 0.0  #: Of that centre.
    radius: float | None = Field(None, gt=0, le=1e7)  #: Of that circle.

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
    stale_after: float = Field(2.0, gt=0, le=3600)  #: The propeller rests while the estimate is older than this.
    #: It also rests while the position's sigma, along the longer axis of its ellipse, is larger than this.
    max_sigma: float = Field(75.0, gt=0)
    #: After a longer stop that nobody ordered, the vehicle needs a new order.
    resume_within: float = Field(60.0, ge=0, le=3600)
    wait: float = Field(20.0, ge=0)  #: How long a simulated vehicle lies still for a first position.
    #: How long it then circles at the surface. A real vehicle with no position refuses to start, unless the mission
    #: gives this key.
    search: float = Field(300.0, ge=0)
    #: Without it, the limit is 5 m below the plan's greatest depth, or a tenth of that depth if that is more; and a
    #: plan deeper than 100 m is refused.
    max_depth: float | None = Field(None, gt=0, le=11000)
    geofence: Geofence | None = None  #: The polygon or the circle that the vehicle must stay in.
    keep_out: tuple[Geofence, ...] = Field((), max_length=50)  #: Areas that it must not enter.
    #: From the start. Without it, the propeller may run three times as long as the rest of the route takes in still
    #: water, and 10 min more. Each order works that out anew.
    max_duration: float | None = Field(None, gt=0)
    #: From home to a waypoint or a goal. Without it, a waypoint may lie 5 km out, and a goal 1 km beyond the farthest
    #: waypoint. A geofence takes the place of both.
    max_range: float | None = Field(None, gt=0)
    max_off_route: float = Field(100.0, gt=0)  #: How far the vehicle may be set off its leg.
    response: Literal["home", "surface"] = "home"  #: What it does at a limit of place or time.
    waive: tuple[Waivable, ...] = ()  #: The pre-dive checks to do without.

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
    p: Gain  #: The proportional gain.
    i: Gain = 0.0  #: The integral gain.
    d: Gain = 0.0  #: The derivative gain.


class AutopilotTuning(Section):
    heading: Gains = Gains(p=0.6, i=0.02, d=0.4)  #: Radians of rudder for each radian of heading error.
    pitch: Gains = Gains(p=0.9, i=0.08, d=0.4)  #: Radians of dive fin for each radian of pitch error.
    speed: Gains = Gains(p=0.3, i=0.2)  #: The further m/s asked of the propeller for each m/s of error.
    depth: Gains = Gains(p=0.15, i=0.002)  #: Radians of pitch for each metre of depth error.
    max_pitch_deg: float = Field(20.0, ge=1, le=60)  #: The steepest pitch that is commanded.
    max_fin_deg: float = Field(15.0, ge=1, le=45)  #: The largest angle of a fin that is commanded.
    max_rpm: float = Field(3000.0, gt=0, le=1e5)  #: The highest rpm that is commanded.
    top_speed: Speed | None = None  #: At a glider's full ballast, or a hovering vehicle's full thrust.
    #: A hovering vehicle's thrust for each metre that it is out of place.
    position: Gains = Gains(p=0.25, i=0.03, d=0.3)


class ControlKeys(Section):
    #: The waypoints. With an origin, each may have a latitude and a longitude instead.
    plan: tuple[Waypoint, ...] = Field((), max_length=MAX_WAYPOINTS)
    #: Parallel lines, which are flown after `plan`. The first begins at its north and east.
    lawnmower: Lawnmower | None = None
    cruise_speed: Speed = 1.03  #: The speed through the water, on legs without one.
    cruise_depth: DiveDepth = 3.0  #: The depth on legs without one. Give 0 for a route at the surface.
    undulation: Undulation | None = None  #: Legs without a depth go up and down between two limits.
    seabed_clearance: float = Field(3.0, ge=0, le=1000)  #: The least height above the seabed, if there is an altimeter.
    guidance: Guidance = Guidance()  #: How the vehicle follows a line.
    surfacing: Surfacing = Surfacing()  #: When it comes up for GNSS.
    home: Place | None = None  #: The place to return to. Without it, that is where the mission began.
    #: A vehicle whose battery reports always turns for home in time. Giving this key, even as `{}`, also refuses a
    #: start while the battery is silent.
    battery_return: BatteryReturn | None = None
    failsafe: Failsafe = Failsafe()  #: The vehicle's limits.
    autopilot: AutopilotTuning = AutopilotTuning()  #: The gains and limits of the control loops.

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
