"""The survey lines of a dive: the plan's legs if there is a plan, else the track's straight stretches."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.frames import wrap
from isurus_core.log import is_within
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.gaps import longest_step_s
from isurus_smoother.results.legs import is_long, line_legs, plan_ne_m
from isurus_smoother.results.planned_depth import AFLOAT_M, is_at_depth, planned_band_m

_CORRIDOR_M = 40.0  # farther from a leg than this, the vehicle is not on it
_NARROWEST_M = 10.0  # the corridor of lines that lie close together
_LEAST_HOLE_M = 3.0
_MOST_CELLS = 5_000_000  # legs times instants, in the matching
_STRAIGHT_RAD = np.radians(25.0)
_SHORTEST_M = 20.0
_LONGEST_BRIDGE_S = 60.0  # a longer gap ends a straight stretch


@dataclass(frozen=True)
class Line:
    number: int
    waypoints: tuple[int, int] | None  # counted from 1; 0 is the start
    ends_ne_m: Floats  # (2, 2)
    rows: slice  # of the track
    flown: float = 1.0  # the share of its length
    off_depth: float = 0.0  # the share that was flown, but not at the planned depth
    afloat: float = 0.0  # the part of that which was flown at the surface

    @property
    def length_m(self) -> float:
        return float(np.hypot(*(self.ends_ne_m[1] - self.ends_ne_m[0])))

    @property
    def bearing_deg(self) -> float:
        north_m, east_m = self.ends_ne_m[1] - self.ends_ne_m[0]
        return float(np.degrees(np.arctan2(east_m, north_m)) % 360)


def survey_lines(dive: Dive) -> list[Line]:
    """The legs that only join one line to the next are left out."""
    track, mission = dive.solution.smoothed, dive.mission
    plan = plan_ne_m(mission)
    in_water = ~is_within(track.time_s, dive.log.out_of_water_s)
    known = np.flatnonzero(np.isfinite(track.north_m + track.east_m) & in_water)
    if mission.platform == "glider":  # it makes for its waypoints, and the current sets it far off the way between
        return []
    if len(known) < 3 or (mission.platform != "torpedo" and not len(plan)):  # others fly no straight survey lines
        return []
    count = min(len(known), int(np.ptp(track.time_s[known])) + 3, max(_MOST_CELLS // max(len(plan), 50), 2000))
    rows = known[np.linspace(0, len(known) - 1, count).round().astype(int)]
    points = np.c_[track.north_m[rows], track.east_m[rows]]
    if len(plan) > 1:
        lines = _measured(dive, rows, list(compress(_planned(points, rows, plan), line_legs(mission))))
    elif len(plan):  # one line, from where the dive began
        (line,) = _planned(points, rows, np.r_[points[:1], plan])
        lines = _measured(dive, rows, [replace(line, waypoints=(0, 1))] if line.length_m else [])
    else:
        gaps = np.flatnonzero(np.diff(track.time_s[rows]) > max(_LONGEST_BRIDGE_S, longest_step_s(track.time_s[rows])))
        parts = np.split(np.arange(len(rows)), gaps + 1)
        lines = [line for part in parts for line in _straight(points[part], rows[part], track.heading_rad[rows[part]])]
        lines = list(compress(lines, is_long(np.array([line.length_m for line in lines])))) if lines else []
    return [replace(line, number=number) for number, line in enumerate(lines, 1)]


def _measured(dive: Dive, rows: Ints, lines: list[Line]) -> list[Line]:
    """With how much of each was flown, and at what depth. `rows` are those of the track that count."""
    track = dive.solution.smoothed
    middles_m = np.array([line.ends_ne_m.mean(axis=0) for line in lines])
    route = dive.mission.route
    before_m = (0.0, 0.0)
    measured = []
    for line in lines:
        assert line.waypoints
        own = rows[slice(*np.searchsorted(rows, [line.rows.start, line.rows.stop]))]
        along, off_m, _ = _along_and_off(np.c_[track.north_m[own], track.east_m[own]], line.ends_ne_m)
        near = off_m < _corridor_m(line, middles_m) + np.nan_to_num(dive.radius_95_m[own])
        flown = track.take(own[near])
        along_m = along[near] * line.length_m
        band_m = planned_band_m(dive.mission, route[line.waypoints[1] - 1])
        at_depth = is_at_depth(dive, flown, along_m, band_m, before_m)
        hole_m = max(_LEAST_HOLE_M, 5 * float(np.median(np.abs(np.diff(along_m))))) if len(flown) > 1 else 0.0
        whole, right, under_water = (
            _covered_m(along_m[chosen], hole_m) / line.length_m
            for chosen in (slice(None), at_depth, at_depth | (flown.depth_m >= AFLOAT_M))
        )
        span = line.rows if whole else slice(0, 0)
        measured.append(replace(line, rows=span, flown=whole, off_depth=whole - right, afloat=whole - under_water))
        before_m = band_m
    return measured


def _corridor_m(line: Line, middles_m: Floats) -> float:
    """A pass that is almost on the next line does not stand for this one."""
    along, off_m, _ = _along_and_off(middles_m, line.ends_ne_m)
    spacing_m = off_m[(along > 0) & (along < 1) & (off_m > 1.0)].min(initial=np.inf)
    return float(np.clip(0.6 * spacing_m, _NARROWEST_M, _CORRIDOR_M))


def _covered_m(along_m: Floats, hole_m: float) -> float:
    steps_m = np.diff(np.sort(along_m))
    return float(steps_m[steps_m <= hole_m].sum())


def _along_and_off(points: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
    """For each point the share of the leg passed and the distance from the leg; and the leg's direction."""
    length_m = max(float(np.hypot(*(ends[1] - ends[0]))), 1e-9)
    direction = (ends[1] - ends[0]) / length_m
    along_m = np.clip((points - ends[0]) @ direction, 0, length_m)
    return along_m / length_m, np.hypot(*(points - ends[0] - along_m[:, None] * direction).T), direction


def _planned(points: Floats, rows: Ints, plan: Floats) -> list[Line]:
    """Shares the instants out among the legs, in order and at least cost, so a pattern flown twice is told apart."""
    course = np.gradient(points, axis=0)
    course /= np.maximum(np.hypot(*course.T), 1e-9)[:, None]
    cuts = np.arange(len(points) + 1)
    best = cuts * _CORRIDOR_M  # the least cost of the instants before each cut; so far all are off the plan
    begins = []
    for leg in range(len(plan) - 1):
        _, off_m, direction = _along_and_off(points, plan[leg : leg + 2])
        # The last term gives a pass that fits several legs equally to the first of them.
        cost = np.minimum(off_m + 0.5 * _CORRIDOR_M * (1 - course @ direction), 1.1 * _CORRIDOR_M) + leg * 1e-6
        total = np.r_[0.0, np.cumsum(cost)]
        least = np.minimum.accumulate(best - total)
        begins.append(np.maximum.accumulate(np.where(best - total <= least, cuts, 0)))
        best = least + total

    lines, end = [], int(np.argmin(best - cuts * _CORRIDOR_M))
    for leg in reversed(range(len(plan) - 1)):
        begin, ends = int(begins[leg][end]), plan[leg : leg + 2]
        span = slice(rows[begin], rows[end - 1] + 1) if begin < end else slice(0, 0)
        lines.append(Line(0, (leg + 1, leg + 2), ends, span))
        end = begin
    return lines[::-1]


def _straight(points: Floats, rows: Ints, heading_rad: Floats) -> list[Line]:
    lines, begin, mean_rad = [], 0, float(heading_rad[0])
    for index, now_rad in enumerate([*heading_rad.tolist(), np.nan]):
        turn_rad = wrap(now_rad - mean_rad)
        if abs(turn_rad) < _STRAIGHT_RAD:
            mean_rad += turn_rad / (index - begin + 1)
            continue
        line = Line(0, None, points[[begin, index - 1]], slice(rows[begin], rows[index - 1] + 1))
        if line.length_m >= _SHORTEST_M:
            lines.append(line)
        begin, mean_rad = index, now_rad
    return lines
