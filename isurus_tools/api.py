"""Each command as a function, whose keywords are its options. docs/python.md is the manual.

The commands call these, or what these call. Each imports its work late, so that one does not pay for the others.
"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

import isurus_smoother
from isurus_core.errors import InputError, IsurusError, NoResultError
from isurus_smoother.calls import Accuracy, Files, Keys, OneTable, PathText, Several, Tables, checked, files, texts
from isurus_tools.outcome import Outcome

if TYPE_CHECKING:
    from isurus_smoother import Result, StoredResult, open_result, smooth
    from isurus_tools.compare.sides import Side

__all__ = [
    "InputError",
    "IsurusError",
    "NoResultError",
    "Outcome",
    "Result",
    "StoredResult",
    "adjust",
    "compare",
    "doctor",
    "open_result",
    "plan",
    "route",
    "simulate",
    "smooth",
    "survey_in",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(isurus_smoother, name)


def _within(least: float, most: float) -> Any:
    return Field(ge=least, le=most, allow_inf_nan=False)


@checked
def route(
    area: Keys,
    *,
    spacing: Annotated[float, _within(0.5, 10_000)],
    depth: Annotated[float, _within(0, 11_000)],
    out: PathText,
    mission: Keys | None = None,
    bearing: Annotated[float, _within(-360, 360)] | None = None,
    cross_lines: Annotated[int, Field(ge=0, le=200)] | None = None,
    run_in: Annotated[float, _within(0, 1000)] | None = None,
    clearance: Annotated[float, _within(1, 1000)] = 5.0,
    accuracy: Annotated[float, _within(0.01, 1e5)] | None = None,
    beacons: Annotated[int, Field(ge=1, le=32)] | None = None,
    beacon_depth: Annotated[float, _within(0, 12_000)] | None = None,
    beacon_sigma: Annotated[float, _within(0.001, 1000)] | None = None,
    replace: bool = False,
) -> Outcome:
    """A mission that surveys an area. As a dictionary, the area is GeoJSON."""
    from isurus_tools.route import files as written
    from isurus_tools.route.proposal import Request

    if not beacons and (beacon_depth is not None or beacon_sigma is not None):
        raise InputError(
            "--beacon-depth and --beacon-sigma are of the beacons that --beacons N proposes: give that too"
        )
    request = Request(
        spacing, depth, bearing, cross_lines, run_in, clearance, accuracy, beacons, beacon_depth, beacon_sigma
    )
    with files() as given:
        return written.route(given.geojson(area), given.keys(mission), request, Path(out), replace)


@checked
def plan(
    scenario: Keys, *, out: PathText | None = None, accuracy: Accuracy | None = None, replace: bool = False
) -> Outcome:
    """The error to expect along a mission, a scenario, or a built-in one."""
    from isurus_sim.scenario import scenario_path
    from isurus_tools.plan import results

    with files() as given:
        return results.plan(scenario_path(given.keys(scenario)), accuracy, _path(out), replace)


@checked
def survey_in(
    pings: OneTable,
    *,
    mission: Keys,
    out: PathText,
    forward: Annotated[float, _within(-300, 300)] | None = None,
    starboard: Annotated[float, _within(-100, 100)] | None = None,
    down: Annotated[float, _within(0, 1000)] | None = None,
    transducer_depth: Annotated[float, _within(0, 1000)] | None = None,
    gnss_sigma: Annotated[float, _within(0.005, 30)] | None = None,
    range_offset: Annotated[float, _within(-100, 100)] | None = None,
    cast: OneTable | None = None,
    replace: bool = False,
) -> Outcome:
    """The beacons' places from a boat's pings, and the mission with them."""
    from isurus_tools.survey_in import results
    from isurus_tools.survey_in.boat import Boat

    boat = Boat(forward, starboard, transducer_depth, gnss_sigma, down, range_offset)
    with files() as given:
        paths = given.table(pings, "pings"), given.keys(mission)
        summary = results.survey_in(*paths, boat, Path(out), given.table(cast, "cast"), replace)
    return Outcome(results.in_words(summary), summary, Path(out), {"residuals": Path(out, "residuals.csv").absolute()})


@checked
def simulate(
    scenario: Keys = "aveiro", *, out: PathText, seed: Annotated[int, Field(ge=0)] = 1, replace: bool = False
) -> Outcome:
    """Flies a mission, a scenario or a built-in one, and records it in `out`."""
    from isurus_sim.scenario import scenario_path
    from isurus_tools import simulated

    with files() as given:
        return simulated.simulate(scenario_path(given.keys(scenario)), seed, Path(out), replace)


@checked
def doctor(log: Tables, *, mission: Keys | None = None) -> Outcome:
    """What a log holds, and what is wrong with it."""
    from isurus_core.doctor.proposal import examine_or_propose
    from isurus_core.doctor.report import as_text, diagnosis
    from isurus_smoother.results.summary import plain
    from isurus_smoother.trial import with_trial

    with files() as given:
        found = diagnosis(with_trial(examine_or_propose(given.log(log), given.keys(mission))))
    if mission is not None and not isinstance(mission, str | os.PathLike):
        found["mission"] = "the dictionary that was given"
    return Outcome(as_text(found), plain(found))


@checked
def adjust(
    logs: Annotated[list[Tables], Field(min_length=1)],
    *,
    out: PathText,
    mission: Keys | None = None,
    tide: OneTable | None = None,
    datum: str | None = None,
    chart: PathText | None = None,
    accuracy: Accuracy | None = None,
    crs: str | None = None,
    cell: float | None = None,
    contours: float | None = None,
    export: Several = (),
    rate: float | None = None,
    scheduler: str | None = None,
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None,
    replace: bool = False,
) -> Outcome:
    """Several dives of one site in one fit, and one map of them. It works in this process unless it is told not to."""
    from isurus_smoother.exports import parse_exports
    from isurus_smoother.pipeline import Delivery, Settings
    from isurus_smoother.site.write import MapOptions
    from isurus_tools.adjust import adjust_logs
    from isurus_tools.campaign.cluster import Cluster
    from isurus_tools.campaign.in_process import InProcess

    delivery = Delivery(parse_exports(texts(export)), accuracy_m=accuracy, replace=replace, rate_hz=rate)
    cluster = Cluster(scheduler, workers) if scheduler or workers else InProcess()
    folder = Path(out).absolute()
    with files() as given:
        paths = [given.log(log, f"dive-{number}") for number, log in enumerate(logs, 1)]
        named = given.keys(mission), given.table(tide, "tide"), _path(chart)
        mission_path, tide_path, chart_path = (path and path.absolute() for path in named)
        settings = Settings(mission_path, tide=tide_path, datum=datum, chart=chart_path)
        judged = adjust_logs(paths, settings, delivery, MapOptions(crs, cell, contours), cluster, folder).assessment
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    tables = {path.stem: path for path in (*folder.glob("crossings.csv"), *sorted(folder.glob("samples/*.csv")))}
    return Outcome("\n".join([f"{judged.headline}.", *judged.reasons]), summary, Path(out), tables)


@checked
def compare(a: Any, b: Any, *, out: PathText | None = None, replace: bool = False) -> Outcome:
    """How two tracks of one dive differ. Each is a result, its folder, or a table."""
    from isurus_tools.compare import results

    with files() as given:
        return results.compare(_side(a, "A", given), _side(b, "B", given), _path(out), replace)


def _side(track: Any, name: str, given: Files) -> "Side":
    from isurus_smoother.stored import Readable
    from isurus_tools.compare.sides import read_side, side_of

    if isinstance(track, Readable) and not isinstance(track, os.PathLike):
        return side_of(track)
    if not (isinstance(track, str | os.PathLike) or hasattr(track, "columns")):
        raise InputError(f"{name.lower()} should be a result, a path or a DataFrame, not a {type(track).__name__}")
    return read_side(given.table(track, name))


def _path(text: PathText | None) -> Path | None:
    return None if text is None else Path(text)
