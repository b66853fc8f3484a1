import json
import math
import zipfile
from itertools import pairwise

import numpy as np
import pytest
import shapely
from piloting import scenario
from results_helpers import isurus
from shapely import affinity

from benchmarks.route import PLANE, even_ring_m, fly, furthest_m, lines_of, random_area
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import load_mission, parse_mission
from isurus_sim.survey import Survey
from isurus_smoother.results.legs import line_legs
from isurus_tools.plan.flown import Flown
from isurus_tools.route.area import read_area
from isurus_tools.route.proposal import Request, base_scenario, propose

ELL = shapely.Polygon([(0, 0), (200, 0), (200, 70), (90, 70), (90, 150), (0, 150)])
HOLED = affinity.rotate(shapely.box(0, 0, 200, 140).difference(shapely.box(75, 45, 125, 95)), 25)


def in_degrees(area, plane=PLANE):
    return shapely.transform(area, lambda places: np.column_stack(plane.to_geodetic(*places.T)[::-1]))


def as_geojson(path, area, plane=PLANE, **more):
    feature = {"type": "Feature", "properties": {}, "geometry": json.loads(shapely.to_geojson(in_degrees(area, plane)))}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature], **more}))
    return path


def as_kml(area, comma=","):
    def ring(tag, corners):
        text = "\n\t".join(f"{x}{comma}{y}{comma}0" for x, y in corners.coords)
        return f"<{tag}><LinearRing><coordinates>{text}</coordinates></LinearRing></{tag}>"

    area = in_degrees(area)
    rings = ring("outerBoundaryIs", area.exterior) + "".join(ring("innerBoundaryIs", each) for each in area.interiors)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>'
        f"<Placemark><name>Baía</name><Polygon>{rings}</Polygon></Placemark></Folder></Document></kml>"
    )


def proposed(area, spacing_m=20, keys=None, **more):
    return propose(area, base_scenario(keys or {}, "", PLANE, 5), Request(spacing_m, 5, **more))


def path_of(mission):
    return shapely.LineString([(point.north, point.east) for point in mission.route])


@pytest.mark.parametrize("area", [ELL, HOLED, *map(random_area, range(21, 27))], ids=range(8))
def test_the_lines_cover_the_area_with_little_waste_and_keep_out_of_its_holes(area):
    mission = proposed(area).scenario
    lines = lines_of(mission)
    assert furthest_m(area, lines) < 10.05
    assert lines.length < 1.3 * area.area / 20
    assert all(path_of(mission).distance(shapely.Polygon(ring)) > 4.9 for ring in area.interiors)
    assert area.buffer(60).covers(path_of(mission))


def test_lines_lie_along_a_long_area_unless_a_bearing_is_given():
    def bearings_deg(kind, **more):
        route = proposed(affinity.rotate(shapely.box(0, 0, 400, 60), 37.3), **more).scenario.route
        legs = [(b.east - a.east, b.north - a.north) for a, b in pairwise(route) if b.kind == kind]
        return [math.degrees(math.atan2(*leg)) % 180 for leg in legs]

    assert bearings_deg("line") == pytest.approx([37.3] * 3, abs=0.02)
    assert bearings_deg("cross") == pytest.approx([127.3] * 2, abs=0.02)
    assert bearings_deg("cross", cross_lines=0) == []
    assert np.median(bearings_deg("line", bearing_deg=100)) == pytest.approx(100, abs=0.02)


@pytest.mark.parametrize(("area", "beacons"), [(ELL, 3), (HOLED, 4)], ids=["ell", "hole"])
def test_the_simulator_flies_the_proposal_to_a_usable_result(tmp_path, capsys, area, beacons):
    (tmp_path / "ours.yaml").write_text("beacons: [{id: X, north: 0, east: 0, depth: 20, turnaround: 0.05}]")
    arguments = "--spacing", 20, "--depth", 5, "--beacons", beacons, "--beacon-sigma", 1, "--accuracy", 2
    drawn = as_geojson(tmp_path / "area.geojson", area)
    assert isurus("route", drawn, *arguments, "--mission", tmp_path / "ours.yaml", "--out", tmp_path / "route") == 0
    said = capsys.readouterr().out
    assert "Meets 2 m" in said
    assert "The fewest beacons that would meet 2 m on this route are" in said
    mission = load_mission(tmp_path / "route" / "mission.yaml")
    assert [(one.id, one.turnaround) for one in mission.beacons[:2]] == [("X", 0.05), ("B1", 0.05)]

    assert isurus("simulate", tmp_path / "route" / "mission.yaml", "--out", tmp_path / "dive") == 0
    assert isurus("smooth", tmp_path / "dive", "--out", tmp_path / "result") == 0
    verdict = json.loads((tmp_path / "result" / "summary.json").read_text())["verdict"]
    assert verdict["state"] == "usable"
    assert len(verdict["lines"]) == sum(point.kind != "transit" for point in mission.route)


def test_a_vehicle_without_beacons_surfaces_between_lines_and_is_back_at_depth_for_the_next():
    area = shapely.box(0, 0, 150, 80)
    loose, tight = (proposed(area, accuracy_m=each, keys={"failsafe": {"max_sigma": 500}}) for each in (300, 8))
    assert sum(point.surface for point in loose.scenario.route) == 2
    assert sum(point.surface for point in tight.scenario.route) > 2
    flight = fly(tight.scenario, area, 1)
    assert flight.outcome == "completed"
    assert flight.shallowest_m > 4


def test_proposed_beacons_beat_an_even_ring():
    area = random_area(22)
    mission = proposed(area, 60, beacons=3, beacon_depth_m=30, beacon_sigma_m=0.5).scenario
    assert Flown.of(mission).expected(mission)[1].worst_95_m < even_ring_m(mission, area)


def test_it_says_what_a_clearance_leaves_and_when_a_hole_is_too_close():
    assert [finding.code for finding in proposed(HOLED, 20, clearance_m=15).findings] == ["uncovered", "near_hole"]


def test_the_files_for_a_gis_and_a_ground_station_hold_the_missions_route(tmp_path):
    across = TangentPlane(-17.0, 179.9995)
    drawn = as_geojson(tmp_path / "area.geojson", HOLED, across)
    assert isurus("route", drawn, "--spacing", 20, "--depth", 7, "--out", tmp_path / "out") == 0
    mission = load_mission(tmp_path / "out" / "mission.yaml")
    legs = json.loads((tmp_path / "out" / "route.geojson").read_text())["features"]
    assert [leg["properties"]["kind"] for leg in legs] == [point.kind for point in mission.route[1:]]
    assert {leg["properties"]["kind"] for leg in legs} == {"line", "cross", "transit"}
    ends = np.array([leg["geometry"]["coordinates"] for leg in legs])
    assert np.ptp(ends[..., 0]) < 0.01
    lines = np.stack(across.to_local(ends[..., 1], ends[..., 0]), -1)[
        [point.kind == "line" for point in mission.route[1:]]
    ]
    assert furthest_m(HOLED, shapely.multilinestrings(lines)) < 10.05

    plan = json.loads((tmp_path / "out" / "route.plan").read_text())
    params = np.array([item["params"][4:] for item in plan["mission"]["items"]])
    assert set(params[:, 2]) == {-7, -0.1}
    flown = shapely.LineString(np.column_stack(mission.plane.to_local(*params[:, :2].T)))
    assert flown.hausdorff_distance(path_of(mission)) < 0.01
    assert [polygon["inclusion"] for polygon in plan["geoFence"]["polygons"]] == [False]


@pytest.mark.parametrize("form", ["kml", "spaced.kml", "kmz", "bare.json", "utf16.geojson"])
def test_every_form_of_the_file_gives_the_same_area(tmp_path, form):
    path, bare = tmp_path / f"area.{form}", shapely.to_geojson(shapely.force_3d(in_degrees(HOLED)))
    if form == "kmz":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("doc.kml", as_kml(HOLED))
    else:
        text = as_kml(HOLED, ", " if "spaced" in form else ",") if "kml" in form else bare
        path.write_text(text, encoding="utf-16" if "16" in form else "utf-8")
    assert read_area(path, PLANE)[0].symmetric_difference(HOLED).area < 0.01


@pytest.mark.parametrize(
    ("area", "more", "words"),
    [
        (shapely.Polygon([(0, 0), (90, 90), (90, 0), (0, 90)]), {}, "no edges cross"),
        (ELL.exterior, {}, "holds no polygon"),
        (ELL, {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32629"}}}, "EPSG:4326"),
        (shapely.box(0, 0, 2e5, 10), {}, "50 km"),
        (ELL.union(affinity.translate(ELL, 900)), {}, "lie apart"),
        (shapely.box(0, 0, 45_000, 45_000), {}, "the limit of 60 h"),
    ],
    ids=range(6),
)
def test_an_area_that_cannot_be_surveyed_is_refused_with_the_cause(tmp_path, capsys, area, more, words):
    drawn = as_geojson(tmp_path / "area.geojson", area, **more)
    assert isurus("route", drawn, "--spacing", 20, "--depth", 5, "--out", tmp_path / "out") == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_marked_legs_are_the_survey_lines_whatever_their_length():
    mission = parse_mission(
        "plan: [{north: 0, east: 0}, {north: 900, east: 0}, {north: 900, east: 15, kind: Line},"
        " {north: 0, east: 15, kind: transit}, {north: 0, east: 30, kind: cross}]"
    )
    assert line_legs(mission).tolist() == [False, True, False, True]


def test_a_waypoint_may_be_given_in_degrees():
    origin = "Origin: {latitude: 40, longitude: -8}\n"
    (point,) = parse_mission(origin + "plan: [{Latitude: '40,0010', longitude: -8.001, Depth: 4}]").route
    assert (point.north, point.east, point.depth) == pytest.approx((111.03, -85.39, 4), abs=0.01)
    for text, words in [
        ("plan: [{latitude: 40, longitude: -8}]", "needs an origin"),
        (origin + "plan: [{latitude: -8, longitude: 40}]", "over 200 km"),
        (origin + "plan: [{latitude: 40, longitude: -8, north: 3}]", "either north and east"),
        (origin + "plan: [{latitude: 40}]", "longitude"),
    ]:
        with pytest.raises(InputError, match=words):
            parse_mission(text)


def test_the_way_home_goes_round_an_area_to_keep_out_of():
    island = {"north": 100, "east": 0, "radius": 40}
    route = [{"north": 0, "east": 0}, {"north": 100, "east": 90}, {"north": 200, "east": 0}, {"north": 900, "east": 0}]
    mission = scenario(plan=route, failsafe={"keep_out": [island], "max_duration": 330, "max_sigma": 1000})
    path = shapely.LineString([(tick.truth.north_m, tick.truth.east_m) for tick in Survey(mission, 1)])
    assert path.bounds[2] > 210
    assert math.hypot(*path.coords[-1]) < 30
    assert path.distance(shapely.Point(100, 0)) > 40
    with pytest.raises(InputError, match=r"waypoint 1 .* is inside failsafe.keep_out"):
        parse_mission(json.dumps({"plan": [{"north": 90, "east": 0}], "failsafe": {"keep_out": [island]}}))
