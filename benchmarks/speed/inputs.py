"""Each input by its name. A maker gets a path that does not exist yet."""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks import deployment, survey_trips
from benchmarks.route import PLANE, random_area
from benchmarks.sites.dives import Site, fly
from benchmarks.speed.dives import write_dive
from isurus_core.mission import dump_mission
from isurus_core.readers import read_log
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_smoother.results.csv_file import write_csv
from isurus_tools.api import smooth

sys.path.append(str(Path(__file__).resolve().parents[2] / "test"))

import vehicle_files

SITE_DIVES = 20
GLIDER_DIVES = 100


def simulated(name: str, folder: Path, **changes: object) -> None:
    folder.mkdir()
    record(load_scenario(name).changed(changes), 1, folder)


def aveiro(folder: Path) -> None:
    """The simulator's bag of 2 h, and the same as tables."""
    scenario = load_scenario("aveiro")
    changes = {"lawnmower.depths": list(scenario.lawnmower.depths) * 2, "simulation.duration": 7200}
    changes["simulation.vehicle"] = {"base": "isurus", "battery": {"capacity": 3000}}
    simulated("aveiro", folder, **changes)
    log, mission = read_log(folder / "bag", None)
    angles = {f"{name}_deg": np.degrees(getattr(log.attitude, f"{name}_rad")) for name in ("heading", "pitch", "roll")}
    tables = {
        "attitude": {name: values.round(2) for name, values in angles.items()},
        "propeller": {"rpm": log.propeller.rpm.round()},
        "depth": {"depth": log.depth.depth_m},
        "ranges": {"beacon": log.ranges.beacon, "travel_time": log.ranges.value},
    }
    (folder / "log").mkdir()
    for name, columns in tables.items():
        write_csv(folder / "log" / f"{name}.csv", {"time": getattr(log, name).time_s + log.start_s, **columns})
    (folder / "log/mission.yaml").write_text(dump_mission(mission), encoding="utf-8")


def pings(folder: Path) -> None:
    """A boat goes eight times round three beacons, and pings 30,000 times."""
    track_m = survey_trips.CIRCLE * 8
    duration_s = np.abs(np.diff(track_m)).sum() / 2.0 - 10
    beacons = (10.0, 35.0, 25.0), (-50.0, -20.0, 28.0), (45.0, -40.0, 22.0)
    folder.mkdir()
    trip = survey_trips.Trip(track_m, beacons, speed_mps=2.0, period_s=duration_s / 30_000)
    survey_trips.write_pings(folder / "pings.csv", trip, 1490.0, 1)
    keys = {
        "origin": dict(zip(("latitude", "longitude"), survey_trips.ORIGIN, strict=True)),
        "beacons": [{"id": f"B{number}", "turnaround": survey_trips.TURNAROUND_S} for number in (1, 2, 3)],
    }
    (folder / "mission.yaml").write_text(yaml.safe_dump(keys), encoding="utf-8")


def site(folder: Path) -> None:
    drawn = Site.drawn(1)
    for day in range(SITE_DIVES):
        fly(drawn, day, 7200.0, across=day % 2 == 1, first_m=-100.0 + day // 2 * 2.5).save(folder / f"{day:02}")


def glider(folder: Path) -> None:
    every_s = deployment.STEP_S
    flown = deployment.deployment(
        dives=GLIDER_DIVES, deepest_m=540, heading_every_s=every_s, depth_every_s=every_s, fixes=20
    )
    deployment.write_log(flown, folder)


def ardusub(suffix: str, written: Callable[[int], bytes], folder: Path) -> None:
    folder.mkdir()
    (folder / f"dive.{suffix}").write_bytes(written(7200))


def area(folder: Path) -> None:
    outline = random_area(1)
    rings = [PLANE.to_geodetic(*np.array(ring.coords).T) for ring in (outline.exterior, *outline.interiors)]
    polygon = {"type": "Polygon", "coordinates": [np.column_stack(ring[::-1]).tolist() for ring in rings]}
    folder.mkdir()
    (folder / "area.geojson").write_text(json.dumps(polygon), encoding="utf-8")


def results(folder: Path) -> None:
    folder.mkdir()
    write_dive(folder / "log")
    for method in "full", "paper":
        smooth(folder / "log", method=method).write(folder / method)


MAKERS: dict[str, Callable[[Path], object]] = {
    "usual": write_dive,
    "aveiro": aveiro,
    "20h": partial(write_dive, hours=20),
    "pings_10hz": partial(write_dive, ping_hz=10),
    "beacons_12": partial(write_dive, beacons=12),
    "beacons_32": partial(write_dive, beacons=32),
    "dragged": partial(write_dive, dragged_m=15),
    "attitude_100hz": partial(write_dive, attitude_hz=100),
    "rows_18m": partial(write_dive, hours=20, attitude_hz=250),
    "pings": pings,
    "slocum": partial(vehicle_files.write_slocum, dives=GLIDER_DIVES),
    "seaexplorer": partial(vehicle_files.write_seaexplorer, dives=GLIDER_DIVES),
    "seaglider": partial(vehicle_files.write_seaglider, dives=GLIDER_DIVES),
    "glider": glider,
    "tlog": partial(ardusub, "tlog", vehicle_files.tlog_bytes),
    "dataflash": partial(ardusub, "bin", vehicle_files.dataflash_bytes),
    "site": site,
    "charted": partial(simulated, "charted"),
    "area": area,
    "results": results,
}


def made(name: str, folder: Path) -> Path:
    """Only a finished input gets its name."""
    if not (folder / name).exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            MAKERS[name](Path(scratch, name))
            Path(scratch, name).rename(folder / name)
    return folder / name
