"""From what the survey lead asks for to a mission, and what is to be said of it."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import shapely

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.control import Geofence, Place
from isurus_core.mission.schema import MAX_BEACONS
from isurus_core.mission.validation import validate
from isurus_nav.control.limits import Limits
from isurus_sim.scenario import Scenario
from isurus_smoother.report.page import bearing, metres
from isurus_tools.plan.changes import further_beacons
from isurus_tools.plan.flown import Expected, Flown, Foreseen
from isurus_tools.plan.outlook import ENOUGH
from isurus_tools.route import lines, tour
from isurus_tools.route.beacons import Site
from isurus_tools.route.lines import Run
from isurus_tools.route.waters import Waters

LONGEST_H = 60
_NEARLY = 1.1  # of the best that any number of surfacings gives
_SIGMA_MARGIN = 0.85  # the live ellipse differs from dive to dive
_DIVES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)  # into which the route may be divided
_OWN_KEYS = ("plan", "lawnmower", "undulation", "cruise_depth")


@dataclass(frozen=True)
class Request:
    spacing_m: float
    depth_m: float
    bearing_deg: float | None = None
    cross_lines: int | None = None
    run_in_m: float | None = None
    clearance_m: float = 5.0
    accuracy_m: float | None = None
    beacons: int | None = None
    beacon_depth_m: float | None = None
    beacon_sigma_m: float | None = None


@dataclass(frozen=True)
class Proposal:
    scenario: Scenario
    sentences: list[str]
    findings: list[Finding]


def base_scenario(keys: dict[str, Any], source: str, plane: TangentPlane | None, depth_m: float) -> Scenario:
    """The user's keys, less their route. A scenario needs one, so it has a waypoint, which no fence is held to."""
    keys = {key: value for key, value in keys.items() if key.lower() not in _OWN_KEYS}
    if plane and not any(key.lower() == "origin" for key in keys):
        keys = {"origin": {"latitude": plane.latitude_deg, "longitude": plane.longitude_deg}} | keys
    failsafe = {key: keys.pop(key) for key in list(keys) if key.lower() == "failsafe"}
    scenario = validate(Scenario, keys | {"plan": [{"north": 0, "east": 0}], "cruise_depth": depth_m}, source)
    return scenario.model_copy(update={"failsafe": validate(Mission, failsafe, source).failsafe} if failsafe else {})


def propose(area: shapely.Geometry, base: Scenario, request: Request) -> Proposal:
    if (hours := area.area / request.spacing_m / base.cruise_speed / 3600) > LONGEST_H:
        raise InputError(
            f"the lines would take {hours:,.0f} h, past the limit of {LONGEST_H} h: divide the area, or widen --spacing"
        )
    run_in_m = tour.usual_run_in_m(base) if request.run_in_m is None else request.run_in_m
    waters = Waters(area, request.spacing_m, run_in_m, request.clearance_m)
    bearing_deg = lines.best_bearing_deg(waters) if request.bearing_deg is None else request.bearing_deg
    main = lines.main_lines(waters, bearing_deg)
    if not main:
        raise InputError("the area has no room for a line: it is too small, or all within --clearance of its holes")
    round_holes = lines.lines_round_holes(waters, main)
    runs = tour.in_order(waters, [main, round_holes, lines.cross_lines(waters, bearing_deg, request.cross_lines)])

    scenario = _with_route(_keeping_out(base, waters), waters, runs, math.inf)
    if request.beacons:
        site = Site(scenario, waters)
        scenario = scenario.model_copy(update={"beacons": site.lay(_beacons(base, request, request.beacons))})
    scenario = _with_surfacings(scenario, waters, runs, request.accuracy_m)
    sentences = [*_of_route(scenario, waters, runs, bearing_deg)]
    if request.beacons and request.accuracy_m:
        sentences += _of_beacons(scenario, base, waters, request, request.accuracy_m)
    return Proposal(scenario, sentences, [*_doubts(scenario, waters, [*main, *round_holes], request)])


def _keeping_out(scenario: Scenario, waters: Waters) -> Scenario:
    """So that the way home, too, goes round the holes."""
    holes = [
        Geofence(corners=tuple(Place(north=round(north, 2), east=round(east, 2)) for north, east in corners))
        for corners in (hole.exterior.coords[:-1] for hole in waters.keep_out)
    ]
    if not holes:
        return scenario
    failsafe = scenario.failsafe.model_copy(update={"keep_out": (*scenario.failsafe.keep_out, *holes)})
    return scenario.model_copy(update={"failsafe": failsafe})


def _with_route(scenario: Scenario, waters: Waters, runs: list[Run], surface_every_m: float) -> Scenario:
    return scenario.model_copy(update={"plan": tuple(tour.waypoints(waters, runs, scenario, surface_every_m))})


def _with_surfacings(scenario: Scenario, waters: Waters, runs: list[Run], accuracy_m: float | None) -> Scenario:
    """The fewest that meet the accuracy, and spare the vehicle from coming up by itself in the middle of a line."""
    length_m, counts = _length_m(scenario), [dives for dives in _DIVES if dives <= len(runs)]
    wary = scenario.failsafe.model_copy(update={"max_sigma": _SIGMA_MARGIN * scenario.failsafe.max_sigma})

    @cache
    def forecast(dives: int) -> tuple[Scenario, int, Expected]:
        divided = _with_route(scenario, waters, runs, length_m / dives if dives > 1 else math.inf)
        foreseen = Flown.of(divided).foresee(divided.model_copy(update={"failsafe": wary}))
        return divided, len(foreseen.unasked_s), foreseen.expected()[1]

    def will_do(dives: int) -> bool:
        _, unasked, smoothed = forecast(dives)
        stays_down = not unasked or unasked <= forecast(counts[-1])[1]
        return stays_down and (not accuracy_m or smoothed.within(accuracy_m) >= ENOUGH)

    def is_nearly_best(dives: int) -> bool:
        (_, unasked, smoothed), (_, fewest, best) = forecast(dives), forecast(counts[-1])
        return unasked <= fewest and smoothed.worst_95_m <= _NEARLY * best.worst_95_m

    if will_do(1):
        return forecast(1)[0]
    return forecast(counts[bisect_left(counts, True, key=will_do if will_do(counts[-1]) else is_nearly_best)])[0]


def _beacons(base: Scenario, request: Request, number: int) -> list[Beacon]:
    """The mission's own, and further ones like its last."""
    if len(base.fixed_beacons) < len(base.beacons):
        raise InputError("the mission has beacons that move, and --beacons places only those that lie still")
    if not base.beacons and request.beacon_depth_m is None:
        raise InputError("--beacons needs --beacon-depth, or a --mission that lists your beacons")
    further = further_beacons(base.beacons, number)
    # The sigma of an earlier place says nothing of a new one.
    given = {"sigma": request.beacon_sigma_m or Beacon.model_fields["sigma"].default}
    given |= {} if request.beacon_depth_m is None else {"depth": request.beacon_depth_m}
    return [beacon.model_copy(update=given) for beacon in [*base.beacons, *further][:number]]


def _length_m(scenario: Scenario) -> float:
    return float(shapely.LineString([(point.north, point.east) for point in scenario.route]).length)


def _of_route(scenario: Scenario, waters: Waters, runs: list[Run], bearing_deg: float) -> Iterator[str]:
    main, cross = ([run for run in runs if run.kind == kind] for kind in ("line", "cross"))
    yield (
        f"{_some(len(main), 'line')} on {bearing(bearing_deg)} make {metres(sum(run.length_m for run in main))}. With"
        f" {_some(len(cross), 'cross line')}, the turns and"
        f" {_some(sum(point.surface for point in scenario.route), 'GNSS fix', 'GNSS fixes')}, the route is"
        f" {metres(_length_m(scenario))} long."
    )
    corners = shapely.points([(point.north, point.east) for point in scenario.route])
    outside_m = shapely.distance(waters.area, corners).max() + tour.TURNING_RADIUS_M
    yield f"Its turns reach {outside_m:.0f} m outside the area, so check on a chart that the water there is safe."


def _of_beacons(scenario: Scenario, base: Scenario, waters: Waters, request: Request, accuracy_m: float) -> list[str]:
    site, asked = Site(scenario, waters), len(scenario.beacons)

    proposed = site.flown.foresee(scenario)

    def meets(foreseen: Foreseen) -> bool:
        """Not by coming up in the middle of its lines more often than it would."""
        stays_down = len(foreseen.unasked_s) <= len(proposed.unasked_s)
        return stays_down and foreseen.expected()[1].within(accuracy_m) >= ENOUGH

    def would_do(number: int) -> bool:
        beacons = site.lay(_beacons(base, request, number)) if number else ()
        return meets(site.flown.foresee(scenario.model_copy(update={"beacons": beacons})))

    if meets(proposed):
        fewest = next((number for number in range(asked) if would_do(number)), asked)
        return [f"The fewest beacons that would meet {accuracy_m:g} m on this route are {fewest}."]
    more = sorted({min(number, MAX_BEACONS) for number in (asked + 1, asked + 2, 2 * asked + 2)})
    enough = next(filter(would_do, more), None)
    return [
        f"{enough} beacons would meet {accuracy_m:g} m."
        if enough
        else f"Even {more[-1]} beacons would miss {accuracy_m:g} m."
    ]


def _doubts(scenario: Scenario, waters: Waters, covering: list[Run], request: Request) -> Iterator[Finding]:
    if (left_m2 := lines.uncovered(waters, covering).area) > 1.0:
        message = f"{left_m2:,.0f} m² near the holes is further than half a spacing from any line."
        yield Finding("uncovered", "warning", message, "Give a smaller --clearance, if the holes allow that.")
    if not waters.holes.is_empty:
        flown = Flown.of(scenario)
        live, room_m = (
            flown.expected(scenario)[0],
            shapely.distance(waters.holes, shapely.points(flown.route.ned_m[:, :2])),
        )
        if (lacking_m := (live.radius_95_m - room_m)[live.time_s >= live.after_s].max()) > 0:
            message = "The vehicle passes a hole more closely than it knows its own position, and so may enter it."
            enough_m = math.ceil(waters.clearance_m + lacking_m + tour.TURNING_RADIUS_M / 2)
            cure = f"If that is a danger, give --clearance {enough_m}, or add beacons."
            yield Finding("near_hole", "warning", message, cure)
    home = scenario.given_home or scenario.route[0]
    if doubt := Limits(scenario).doubt_of_plan((home.north, home.east)):
        message = f"A real vehicle would refuse this mission, since {doubt}."
        yield Finding("refused", "warning", message, "Change that in the mission before the dive.")
    if request.beacons:
        message = "The beacons' places are proposals, made without a chart, and may lie outside the area."
        cure = "Give each its id and turnaround in the mission, and run `isurus survey-in` once they are laid."
        yield Finding("beacons_proposed", "info", message, cure)


def _some(number: int, one: str, several: str = "") -> str:
    return f"{number} {one if number == 1 else several or one + 's'}"
