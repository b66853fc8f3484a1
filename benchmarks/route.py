"""Routes and beacons proposed for random areas, held against an even ring of beacons and against a simulated dive.

python -m benchmarks.route --areas 10
"""

import argparse
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from isurus_core.geodesy import TangentPlane
from isurus_sim.scenario import Scenario
from isurus_sim.survey import Survey
from isurus_tools.plan.changes import placed
from isurus_tools.plan.flown import Flown
from isurus_tools.route.proposal import Request, base_scenario, propose

PLANE = TangentPlane(40.64, -8.79)


class Flight(NamedTuple):
    outcome: str
    off_line_m: float  # the 95th percentile, along the lines, of the distance to the true track
    from_holes_m: float
    shallowest_m: float  # on a line


def random_area(seed: int) -> shapely.Polygon:
    """Some hundreds of metres across, and concave. Every second one has a hole."""
    draw = np.random.default_rng(seed)
    corners = int(draw.integers(5, 12))
    angles_rad = (np.arange(corners) + draw.uniform(0, 0.6, corners)) * math.tau / corners
    radii_m = draw.uniform(120, 260, corners)
    area = shapely.Polygon(np.c_[np.cos(angles_rad) * draw.uniform(0.8, 1.5), np.sin(angles_rad)] * radii_m[:, None])
    hole = shapely.Point(draw.uniform(-20, 20, 2)).buffer(draw.uniform(20, 40), int(draw.choice([1, 2, 8])))
    return area.difference(hole) if seed % 2 else area


def lines_of(scenario: Scenario) -> shapely.MultiLineString:
    legs = [[(a.north, a.east), (b.north, b.east)] for a, b in pairwise(scenario.route) if b.kind == "line"]
    return shapely.MultiLineString(legs)


def furthest_m(area: shapely.Geometry, lines: shapely.Geometry) -> float:
    """From a line, of any point on the area's edges or on a grid over it."""
    south, west, north, east = area.bounds
    grid = shapely.points(
        *(each.ravel() for each in np.meshgrid(np.arange(south, north, 2.3), np.arange(west, east, 2.3)))
    )
    edges = shapely.points(shapely.get_coordinates(area.segmentize(1.0)))
    return float(shapely.distance(lines, [*grid[shapely.contains(area, grid)], *edges]).max())


def fly(scenario: Scenario, area: shapely.Polygon, seed: int) -> Flight:
    survey = Survey(scenario, seed)
    rows = [(tick.truth, survey.autopilot.course.progress.index) for tick in survey][::5]
    path = shapely.LineString([(truth.north_m, truth.east_m) for truth, _ in rows])
    on_lines = shapely.points(shapely.get_coordinates(lines_of(scenario).segmentize(5.0)))
    kinds = [*(point.kind for point in scenario.route), None]
    return Flight(
        str(survey.dynamics.outcome),
        float(np.percentile(shapely.distance(path, on_lines), 95)),
        min((path.distance(shapely.Polygon(ring)) for ring in area.interiors), default=math.inf),
        min(truth.depth_m for truth, index in rows if kinds[index] in ("line", "cross")),
    )


def even_ring_m(scenario: Scenario, area: shapely.Geometry) -> float:
    """The worst 95 % radius with the beacons set evenly on the circle round the area, at the best of three phases."""
    middle_m = shapely.get_coordinates(shapely.minimum_bounding_circle(area).centroid)
    count, flown, worst_m = len(scenario.beacons), Flown.of(scenario), []
    for phase in (0.1, 0.43, 0.77):
        angles_rad = math.tau * (np.arange(count) + phase) / count
        ring_m = middle_m + shapely.minimum_bounding_radius(area) * np.c_[np.cos(angles_rad), np.sin(angles_rad)]
        ringed = scenario.model_copy(update={"beacons": placed(scenario.beacons, ring_m)})
        worst_m.append(flown.expected(ringed)[1].worst_95_m)
    return min(worst_m)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--areas", type=int, default=10)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    given = parser.parse_args()
    print("seed spacing  furthest/spacing  lines/(area/spacing)  beacons  proposed/ring  flight")
    for seed in range(given.first, given.first + given.areas):
        area, spacing_m, count = random_area(seed), (15, 20, 25)[seed % 3], 3 + seed // 2 % 3
        request = Request(spacing_m, 6, beacons=count, beacon_depth_m=25, beacon_sigma_m=(0.5, 1.5, 5)[seed // 3 % 3])
        scenario = propose(area, base_scenario({}, "", PLANE, request.depth_m), request).scenario
        lines, flight = lines_of(scenario), fly(scenario, area, seed)
        proposed_m = Flown.of(scenario).expected(scenario)[1].worst_95_m
        print(
            f"{seed:4} {spacing_m:7} {furthest_m(area, lines) / spacing_m:17.3f}"
            f" {lines.length * spacing_m / area.area:21.2f} {count:8} {proposed_m / even_ring_m(scenario, area):14.3f}"
            f"  {flight.outcome}, {flight.off_line_m:.1f} m off the lines, {flight.from_holes_m:.1f} m from a hole,"
            f" at least {flight.shallowest_m:.1f} m deep",
            flush=True,
        )


if __name__ == "__main__":
    main()
