"""The rows of the two tables."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.speed.timing import ROOT, Used, Words, busy_cores, installed, measured, median
from isurus_core.readers import read_log
from isurus_core.threads import LIMITS
from isurus_nav.live.navigator import FullNavigator
from isurus_smoother.replay import arrivals


@dataclass(frozen=True)
class Row:
    name: str
    about: str
    input: str
    run: Callable[[Path], Used]  # takes the input's folder
    over: str = "usual"  # the row that its ratio is to
    target: str = ""
    repeats: int = 1


def command(*words: str | Path) -> Words:
    return ["-m", "isurus_tools", *words, "--out", "out"]


def called(call: str, *paths: Path) -> Words:
    """In a new interpreter, as the command is."""
    return ["-c", f"from isurus_tools.api import *; paths = {list(map(str, paths))}; {call}"]


def smooth(*options: str, within: str = "") -> Callable[[Path], Used]:
    return lambda log: measured(command("smooth", log / within, *options))


def smooth_in_python(within: str = "") -> Callable[[Path], Used]:
    return lambda log: measured(called("smooth(*paths).write('out')", log / within))


def script(within: str = "") -> Callable[[Path], Used]:
    return lambda log: measured([ROOT / "benchmarks/plain_filterpy.py", log / within, "track.csv"])


def when_busy(**variables: str) -> Callable[[Path], Used]:
    def run(log: Path) -> Used:
        with busy_cores():
            return measured(command("smooth", log), **variables)

    return run


def first_use(log: Path) -> Used:
    with installed() as (site, install):
        used = measured(command("smooth", log), PYTHONPATH=site)
    return used._replace(remark=used.remark or f"pip took {install.clock_s:.0f} s")


def simulation(_: Path) -> Used:
    with tempfile.TemporaryDirectory() as out:
        used = measured(["-m", "isurus_tools", "simulate", "aveiro", "--out", out])
        flown_s = np.ptp(np.loadtxt(Path(out, "truth.csv"), delimiter=",", skiprows=1, usecols=0))
    return used._replace(remark=used.remark or f"{flown_s / used.clock_s:.0f} times real time")


def live_steps(folder: Path) -> Used:
    log, mission = read_log(folder / "log", None)
    navigator, steps_s, cpu_s = FullNavigator(mission), [], time.process_time()
    for batch in arrivals(log, mission):
        begun_s = time.perf_counter()
        for sample in batch:
            navigator.add(sample)
        navigator.estimate(batch[-1].time_s)
        steps_s.append(time.perf_counter() - begun_s)
    remark = "a step: median {:.3f} ms, 99th percentile {:.3f} ms".format(*1e3 * np.percentile(steps_s, [50, 99]))
    return Used(sum(steps_s), time.process_time() - cpu_s, np.nan, remark)


def survey_in(folder: Path) -> Used:
    return measured(command("survey-in", folder / "pings.csv", "--mission", folder / "mission.yaml"))


def dives(site: Path, count: int) -> list[Path]:
    return sorted(site.iterdir())[:count]


def route(*options: str) -> Callable[[Path], Used]:
    return lambda folder: measured(command("route", folder / "area.geojson", "--depth", "5", *options))


def both_ways(name: str, about: str, within: str = "") -> list[Row]:
    return [
        Row(name, about, name, smooth(within=within)),
        Row(f"{name}_python", "  through Python", name, smooth_in_python(within), name),
    ]


SMOOTHING = [
    Row("script", "The FilterPy script on the usual dive", "usual", script(), "", repeats=3),
    Row("usual", "The usual dive: 2 h at 10 Hz, 3 beacons", "usual", smooth(), "script", "0.5", 3),
    Row("usual_python", "  through Python", "usual", smooth_in_python(), "script", "0.5"),
    Row("aveiro_script", "The script on the simulator's aveiro", "aveiro", script("log"), "", repeats=3),
    Row("aveiro", "The simulator's aveiro, as tables", "aveiro", smooth(within="log"), "aveiro_script", "0.5", 3),
    Row("aveiro_bag", "  as a bag", "aveiro", smooth(within="bag"), "aveiro"),
    Row("busy_one", "Every core busy, one thread asked for", "usual", when_busy(**dict.fromkeys(LIMITS, "1")), ""),
    Row("busy", "Every core busy, nothing asked for", "usual", when_busy(), "busy_one", "1"),
    Row("20h", "20 h", "20h", smooth(), target="10, 800 MB"),
    Row("pings_10hz", "Pings at 10 Hz", "pings_10hz", smooth(), target="5"),
    Row("beacons_12", "12 beacons", "beacons_12", smooth(), target="1.5"),
    Row("beacons_32", "32 beacons", "beacons_32", smooth(), target="3"),
    Row("dragged", "A dragged beacon", "dragged", smooth(), target="2"),
    Row("attitude_100hz", "100 Hz attitude", "attitude_100hz", smooth(), target="2"),
    Row("export_all", "  with --export all", "attitude_100hz", smooth("--export", "all"), target="5"),
    Row("survey_in", "survey-in, 30,000 pings", "pings", survey_in, target="3"),
    Row("rows_18m", "18 million rows: 20 h at 250 Hz", "rows_18m", smooth(), target="4 GB, or refused"),
    Row("first_use", "The first use after pip install", "usual", first_use, "script", "3"),
    Row("simulate", "simulate aveiro", "usual", simulation, "", "700 times real time"),
    Row("live", "The live filter over aveiro", "aveiro", live_steps, "", "1 ms"),
]

FEATURES = [
    *both_ways("slocum", "Slocum, 100 dives of 30 min"),
    Row("seaexplorer", "SeaExplorer, the same", "seaexplorer", smooth()),
    Row("seaglider", "Seaglider, the same", "seaglider", smooth()),
    Row("glider", "A glider's tables, 100 dives of 2.2 h", "glider", smooth()),
    *both_ways("tlog", "ArduSub's telemetry, 2 h"),
    Row("dataflash", "ArduSub's DataFlash, 2 h", "dataflash", smooth()),
    *both_ways("charted", "30 min with a chart", "bag"),
    Row("adjust_3", "adjust, three dives of 2 h", "site", lambda site: measured(command("adjust", *dives(site, 3)))),
    Row(
        "adjust_3_python",
        "  through Python",
        "site",
        lambda site: measured(called("adjust(paths, out='out')", *dives(site, 3))),
        "adjust_3",
    ),
    Row(
        "one_by_one",
        "smooth, twenty dives of 2 h in turn",
        "site",
        lambda site: measured(*(command("smooth", dive) for dive in dives(site, 20))),
    ),
    Row(
        "adjust_20",
        "adjust, the same twenty",
        "site",
        lambda site: measured(command("adjust", *dives(site, 20))),
        "one_by_one",
    ),
    Row("route", "route, lines 20 m apart", "area", route("--spacing", "20")),
    Row(
        "route_python",
        "  through Python",
        "area",
        lambda folder: measured(called("route(*paths, spacing=20, depth=5, out='out')", folder / "area.geojson")),
        "route",
    ),
    Row(
        "route_beacons", "  with 4 beacons", "area", route("--spacing", "20", "--beacons", "4", "--beacon-depth", "20")
    ),
    Row(
        "compare",
        "compare, two tracks of 2 h",
        "results",
        lambda folder: measured(command("compare", folder / "full", folder / "paper")),
    ),
    Row(
        "compare_python",
        "  through Python",
        "results",
        lambda folder: measured(called("compare(*paths, out='out')", folder / "full", folder / "paper")),
        "compare",
    ),
]


def measure(row: Row, folder: Path, repeats: int | None) -> Used:
    return median([row.run(folder) for _ in range(repeats or row.repeats)])
