"""A campaign of simulated flights: each is flown, smoothed, and scored against its truth."""

import json
import math
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from isurus_core import __version__
from isurus_core.doctor.checks import check_log
from isurus_core.doctor.dry import out_of_water
from isurus_core.errors import InputError, NoResultError
from isurus_core.findings import Finding
from isurus_core.frames import radius_95
from isurus_core.mission.files import dump_yaml
from isurus_core.mission.schema import Method
from isurus_core.output import Claim, result_folder
from isurus_sim.faults import with_faults
from isurus_sim.flight import Flight, fly
from isurus_sim.scenario import Scenario
from isurus_sim.schema.faults import Fault
from isurus_smoother.estimate import estimate
from isurus_smoother.results.accuracy import SETTLING_S, Truth, true_error
from isurus_smoother.results.csv_file import write_rows
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.folders import as_seen_from, without_folders
from isurus_smoother.results.verdict import judge
from isurus_smoother.solution import Solution
from isurus_tools.campaign.cluster import Cluster, run_jobs
from isurus_tools.campaign.earlier import other_flights
from isurus_tools.campaign.flights_report import TERM, term_columns, write_campaign_report
from isurus_tools.campaign.grid import Variant
from isurus_tools.campaign.journal import Journal, Row, file_state, job_key
from isurus_tools.campaign.true_terms import term_coverage

MAX_RUNS = 1_000_000
_SCORES = ("rms", "worst", "coverage", "uncertainty_95", "live_rms", "live_worst", "live_coverage")
_COLUMNS = ("method", *_SCORES, "ranges", "accepted_share", "check", "duration", "outcome", "error")
_DIAGNOSIS = ("faults", "findings", "verdict")


def run_campaign(
    name: str,
    variants: list[Variant],
    runs: int,
    method: Method,
    cluster: Cluster,
    out: Path,
    inputs: list[Path | None],
    accuracy_m: float | None = None,
    replace_other: bool = False,
) -> list[Row]:
    """Every variant flies the same seeds, so that they differ by the change and not by luck."""
    if runs * len(variants) > MAX_RUNS:
        raise InputError(f"that is {runs * len(variants):,} runs, and the limit is {MAX_RUNS:,}")
    if accuracy_m is not None and not 0 < accuracy_m < math.inf:
        raise InputError(f"the accuracy must be a distance above 0 m, not {accuracy_m}")
    jobs = {}
    heads: list[Row] = []
    for variant in variants:
        grids = _grid_paths(variant.scenario)
        scenario_key = job_key(variant.number, variant.scenario.model_dump_json(), list(map(file_state, grids)))
        for seed in range(1, runs + 1):
            settings = seed, method, accuracy_m
            jobs[job_key(scenario_key, *settings)] = partial(score_flight, variant.scenario, *settings)
            head = {"seed": seed, "variant": variant.number, **variant.labels, "method": method}
            heads.append(head | {"accuracy": accuracy_m})

    journal = Journal(out, "campaign")
    scenarios = [variant.scenario for variant in variants]
    other_input = partial(other_flights, scenarios=scenarios, runs=runs, method=method)
    files = ["runs.csv", "report.html", *(variant.file for variant in variants)]
    with result_folder(out, "campaign", inputs, Claim(files, other_input=other_input, replace=replace_other)) as folder:
        rows = [head | row for head, row in zip(heads, run_jobs(jobs, journal.read(), journal, cluster), strict=True)]
        if all("error" in row for row in rows):
            raise NoResultError(f"every run failed, the first because {rows[0]['error']}")
        for row in rows:
            if "error" in row:  # its job told nothing, and its faults may be the cause
                scenario = scenarios[row["variant"] - 1]
                row |= _faults(with_faults(scenario, row["seed"]).simulation.faults)
                row["error"] = without_folders(row["error"], _grid_paths(scenario))
        columns = ["seed", "variant", *variants[0].labels, *_COLUMNS, *_DIAGNOSIS, *term_columns(rows), "state"]
        write_rows(folder / "runs.csv", columns, rows)
        (folder / "scenarios").mkdir()
        for variant in variants:
            keys = variant.scenario.model_dump(mode="json", exclude_unset=True)
            text = dump_yaml(as_seen_from((out / variant.file).parent, keys))
            heading = f"# Variant {variant.number} of {json.dumps(name)}, as flown by Isurus {__version__}\n"
            (folder / variant.file).write_text(heading + text, encoding="utf-8")
        write_campaign_report(folder / "report.html", name, variants, rows)
    return rows


def score_flight(scenario: Scenario, seed: int, method: Method, accuracy_m: float | None = None) -> Row:
    """The estimator sees the log and the mission only."""
    flight = as_read(fly(scenario, seed))
    return score(flight, estimate(flight.log, flight.mission, method), accuracy_m)


def as_read(flight: Flight) -> Flight:
    """With what a reader would add to its log, so that a run is judged as `isurus smooth` would judge its bag."""
    findings: list[Finding] = []
    log = replace(flight.log, out_of_water_s=out_of_water(flight.log, flight.mission, findings))
    labels = {stream.name: stream.name for stream in fields(log)}
    findings += check_log(log, flight.mission, labels, True, [])
    if errors := [finding.message for finding in findings if finding.severity == "error"]:
        raise NoResultError(errors[0])
    return replace(flight, log=replace(log, findings=tuple(findings)))


def score(flight: Flight, solution: Solution, accuracy_m: float | None) -> Row:
    truth = Truth(time_s=flight.truth.time_s, north_m=flight.truth.north_m, east_m=flight.truth.east_m)
    smoothed, live = true_error(solution.smoothed, truth), true_error(solution.realtime, truth, SETTLING_S)
    if not len(smoothed):
        raise NoResultError("the smoother found no position at any time")
    stated_m = float(np.nanmedian(radius_95(solution.smoothed.cov_ne_m2)))
    scores = smoothed.rms_m, smoothed.worst_m, smoothed.coverage, stated_m, live.rms_m, live.worst_m, live.coverage
    accepted = solution.residuals.accepted
    dive = Dive("flight", flight.log, flight.mission, solution)
    verdict = judge(dive, accuracy_m)
    # Rounded, so that the last bits of another machine's arithmetic seldom show.
    return {name: round(value, 6) for name, value in zip(_SCORES, scores, strict=True)} | {
        "ranges": len(accepted),
        "accepted_share": round(float(accepted.mean()), 6) if len(accepted) else math.nan,
        "check": "" if solution.check is None else "passed" if solution.check.passed else "failed",
        "duration": round(float(truth.time_s[-1]), 3),
        "outcome": str(flight.outcome),
        "mishap": flight.outcome.is_mishap,
        **_faults(flight.world.faults),
        "findings": " ".join(dict.fromkeys(finding.code for finding in dive.findings)),
        "verdict": verdict.headline,
        "level": verdict.level,
        "state": verdict.state,
        **{TERM + name: round(share, 6) for name, share in term_coverage(solution, flight).items()},
    }


def _faults(faults: tuple[Fault, ...]) -> Row:
    return {"faults": "; ".join(map(str, faults)), "kinds": list(dict.fromkeys(fault.kind for fault in faults))}


def _grid_paths(scenario: Scenario) -> list[Path]:
    ocean = scenario.simulation.ocean
    grids = ocean.seabed.grid, *(keys.grid for keys in ocean.fields.values())
    files = scenario.chart, *(grid.file for grid in grids if grid)
    return [Path(file) for file in files if file]
