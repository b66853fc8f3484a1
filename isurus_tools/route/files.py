"""`isurus route` from end to end, and the files that it writes."""

import dataclasses
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission
from isurus_core.mission.files import dump_yaml, parse_model, parse_yaml, read_text
from isurus_core.mission.validation import validate
from isurus_core.output import Claim, result_folder
from isurus_sim.scenario import Scenario
from isurus_sim.schema import with_grids_from
from isurus_smoother.exports.maps import feature
from isurus_smoother.results.folders import as_seen_from
from isurus_smoother.results.summary import plain
from isurus_smoother.results.verdict import default_accuracy_m
from isurus_tools.outcome import Outcome
from isurus_tools.plan.outlook import look_ahead
from isurus_tools.plan.report import write_report
from isurus_tools.plan.results import outcome_of
from isurus_tools.route.area import read_area
from isurus_tools.route.proposal import Request, base_scenario, propose

# MAVLink's numbers
_NAV_WAYPOINT, _FRAME_ABOVE_HOME, _ARDUPILOT, _SUBMARINE = 16, 3, 3, 12


def route(area_path: Path, mission_path: Path | None, request: Request, out: Path, replace: bool) -> Outcome:
    keys, source = (
        (parse_yaml(read_text(mission_path), str(mission_path)), str(mission_path)) if mission_path else ({}, "")
    )
    given = validate(Mission, {key: value for key, value in keys.items() if key.lower() != "simulation"}, source)
    if not given.origin and (given.start or given.given_home or (given.fixed_beacons and not request.beacons)):
        raise InputError(f"{source} gives places by north and east, so it needs an origin to tie them to the area")
    area, plane = read_area(area_path, given.plane)
    base = base_scenario(keys, source, plane, request.depth_m)
    if mission_path and "simulation" in base.model_fields_set:
        base = base.model_copy(update={"simulation": with_grids_from(base.simulation, mission_path.resolve().parent)})
    if mission_path and base.chart:
        base = base.model_copy(update={"chart": str(mission_path.resolve().parent / base.chart)})

    names = "mission.yaml", "route.geojson", "route.plan", "report.html"
    claim = Claim(names, likely=["beacons.geojson"], identity=[str(area_path.resolve())], replace=replace)
    with result_folder(out, "route", [area_path, mission_path], claim) as folder:
        proposal = propose(area, base, request)
        text = _mission_text(proposal.scenario, out)
        scenario = parse_model(Scenario, text, "the route")  # which holds it to the user's fence and depth
        scenario = scenario.model_copy(update={"chart": base.chart}) if base.chart else scenario
        outlook = look_ahead(scenario, request.accuracy_m or default_accuracy_m(scenario))
        (folder / "mission.yaml").write_text(text, encoding="utf-8")
        _write(folder / "route.geojson", {"type": "FeatureCollection", "features": _legs(scenario, plane)})
        if scenario.fixed_beacons:
            _write(folder / "beacons.geojson", {"type": "FeatureCollection", "features": _beacons(scenario, plane)})
        _write(folder / "route.plan", _ground_control_plan(scenario, plane))
        write_report(folder / "report.html", area_path.stem, outlook)
    made = outcome_of(outlook, out)
    made.summary["findings"][:0] = plain(list(map(dataclasses.asdict, proposal.findings)))
    made.summary["mission"] = parse_yaml(text, "the route")
    return dataclasses.replace(made, text="\n".join([*proposal.sentences[:2], made.text, *proposal.sentences[2:]]))


def _mission_text(scenario: Scenario, out: Path) -> str:
    keys = scenario.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    plan = keys.pop("plan")
    if scenario.chart:  # it must still be found from the new mission's folder
        keys |= as_seen_from(out, {"chart": scenario.chart})
    return dump_yaml({"format": 1, "origin": keys["origin"]} | keys | {"plan": plan})


def _degrees(plane: TangentPlane, north_m: float, east_m: float) -> list[float]:
    """Latitude and longitude."""
    return [round(float(each), 8) for each in plane.to_geodetic(north_m, east_m)]


def _legs(mission: Mission, plane: TangentPlane) -> list[dict[str, Any]]:
    """A leg that crosses the antimeridian stays on one side of it, so that it does not circle the Earth."""
    places = [_degrees(plane, point.north, point.east) for point in mission.route]
    places = [[round(plane.longitude_deg + (x - plane.longitude_deg + 180) % 360 - 180, 8), y] for y, x in places]
    return [
        feature("LineString", list(ends), {"kind": end.kind, "waypoint": number, "surface": end.surface})
        for number, (ends, end) in enumerate(zip(pairwise(places), mission.route[1:], strict=True), 2)
    ]


def _beacons(mission: Mission, plane: TangentPlane) -> list[dict[str, Any]]:
    return [
        feature("Point", _degrees(plane, *mission.beacon_ned_m(one)[:2])[::-1], {"name": one.id, "depth": one.depth})
        for one in mission.fixed_beacons
    ]


def _ground_control_plan(mission: Mission, plane: TangentPlane) -> dict[str, Any]:
    """ArduSub takes a depth as a negative height above home, and a height of 0 as "stay at this depth"."""

    def item(number: int, latitude_deg: float, longitude_deg: float, depth_m: float) -> dict[str, Any]:
        height_m = -max(depth_m, 0.1)
        keys = {"type": "SimpleItem", "doJumpId": number, "command": _NAV_WAYPOINT, "frame": _FRAME_ABOVE_HOME}
        keys |= {"autoContinue": True, "Altitude": height_m, "AltitudeMode": 1, "AMSLAltAboveTerrain": None}
        return keys | {"params": [0, 0, 0, None, latitude_deg, longitude_deg, height_m]}

    stops = [
        (*_degrees(plane, point.north, point.east), depth_m)
        for number, point in enumerate(mission.route)
        for depth_m in [mission.cruise_depth] * (number > 0 and point.depth is None) + [0.0] * point.surface
    ]
    holes = [
        {"inclusion": False, "version": 1, "polygon": [_degrees(plane, *corner) for corner in hole.outline_m()[:-1]]}
        for hole in mission.failsafe.keep_out
    ]
    flight = {"version": 2, "firmwareType": _ARDUPILOT, "vehicleType": _SUBMARINE}
    flight |= dict.fromkeys(("cruiseSpeed", "hoverSpeed"), mission.cruise_speed)  # type: ignore[arg-type]
    items = [item(number, *stop) for number, stop in enumerate(stops, 1)]
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Isurus",
        "mission": {**flight, "plannedHomePosition": [*stops[0][:2], 0], "items": items},
        "geoFence": {"version": 2, "circles": [], "polygons": holes},
        "rallyPoints": {"version": 2, "points": []},
    }


def _write(path: Path, keys: dict[str, Any]) -> None:
    path.write_text(json.dumps(keys) + "\n", encoding="utf-8")
