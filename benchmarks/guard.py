"""Runs every real log beside its peers, and says what got worse. Run it before any change to the estimator lands.

FOLDER holds the logs, each as `log/` beside `truth.csv` or `withheld.csv`; a log with neither is scored on fixes that
are left out. A glider's folder holds its own files, and its score is the median miss at every other surfacing, left out
in turn. Its "live" and "own" are the median miss at the end of a dive, of our live filter and of the vehicle's
own dead reckoning. The peers' scores do not change, so they are measured only where `guard.yaml` lacks them.
"""

import argparse
import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.peers import logs
from benchmarks.peers.__main__ import BEST, tuned
from benchmarks.peers.logs import Answer, Case
from benchmarks.peers.plain import plain_filter
from benchmarks.peers.reckoned import reckon
from benchmarks.peers.sighted import sight
from benchmarks.recorded import EVERY, STRETCH_S, SURFACING_GAP_S
from benchmarks.surfacings import every_other
from isurus_core.beacon_tracks import local_m
from isurus_core.readers import read_log
from isurus_smoother.estimate import estimate
from isurus_smoother.results.accuracy import SETTLING_S
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.dives import dive_table
from isurus_smoother.solution import Solution

RECORDED = Path(__file__).with_suffix(".yaml")
REAL = "plaza1", "goats14", *(f"real/{name}" for name in ("goats15", "charles", "iver", "snapir", "bluerov", "slocum"))
GLIDERS = tuple(
    f"native/{name}" for name in ("slocum_maria", "slocum_rosie", "seaglider_005", "seaexplorer_035", "seaexplorer_046")
)
OURS, PEERS = ("smoothed", "live"), ("GTSAM", "plain", "line", "own")
LEAST_INSIDE = 0.85
WORSE = 1.03
FAR_SIGMAS = 5.0


def _places(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The times and places of its acoustic fixes, or else of its GNSS fixes."""
    log, plane = case.log, case.mission.plane
    if len(log.fixes):
        return log.fixes.time_s, local_m(log.fixes, plane)
    if not (len(log.gnss) and plane):
        return np.empty(0), np.empty(0, complex)
    north_m, east_m = plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg)
    return log.gnss.time_s, north_m + 1j * east_m


def _with_fixes_as_truth(case: Case) -> Case:
    """Without every fifth stretch of its acoustic fixes, or else without its last surfacing."""
    time_s, place_m = _places(case)
    if len(case.log.fixes):
        out = time_s // STRETCH_S % EVERY == EVERY // 2
        log = replace(case.log, fixes=case.log.fixes.take(~out))
    else:
        out = np.arange(len(time_s)) > np.flatnonzero(np.diff(time_s) > SURFACING_GAP_S)[-1]
        log = replace(case.log, gnss=case.log.gnss.take(~out))
    truth = pd.DataFrame({"time": time_s + log.start_s, "north": place_m.real, "east": place_m.imag})
    return replace(case, log=log, truth=truth[out].dropna())


def _mended(case: Case, solution: Solution) -> Case:
    """The peers look for no faults, so they are told of a start or a heading that is far off."""
    keys = {}
    start, track = case.mission.start, solution.smoothed
    if start and math.hypot(track.north_m[0] - start.north, track.east_m[0] - start.east) > FAR_SIGMAS * start.sigma:
        keys["start"] = start.model_copy(update={"north": track.north_m[0], "east": track.east_m[0]})
    bias = solution.calibration.parameters.get("compass_bias")
    if bias and abs(bias.value) > FAR_SIGMAS * case.mission.quality.compass.bias_deg:
        keys["declination_deg"] = math.degrees(case.mission.declination_rad) + bias.value
    return replace(case, mission=case.mission.model_copy(update=keys))


def _peers_m(case: Case, guess: Answer) -> dict[str, float]:
    """Of those that can take this log."""
    log, mission = case.log, case.mission
    time_s, place_m = _places(case)
    scores_m = {}
    if len(time_s) > 1:
        scores_m["line"] = case.score_m(Answer(guess.time_s, np.interp(guess.time_s, time_s, place_m)))
    if len(log.propeller) or len(log.velocity):
        from benchmarks.peers import with_gtsam

        scores_m["plain"] = case.score_m(plain_filter(log, mission), SETTLING_S)
        dive, seen = reckon(log, mission), sight(log, mission)
        run = partial(with_gtsam.smooth, dive, seen, mission, guess)
        settings = yaml.safe_load(BEST.read_text()).get(case.name, {}).get("GTSAM")
        choices = with_gtsam.choices(dive, seen, mission)
        settings = settings or tuned(choices, [], lambda tried: case.score_m(run(**tried)[0]))
        scores_m["GTSAM"] = case.score_m(run(**settings)[0])
    return scores_m


def _scored(folder: Path, before: dict[str, float]) -> tuple[dict[str, float], Solution]:
    case = logs.recorded(folder)
    if case.truth is None and case.withheld is None:
        case = _with_fixes_as_truth(case)
    solution = estimate(case.log, case.mission)
    smoothed = Answer.of(solution.smoothed, solution)
    now = {"smoothed": case.score_m(smoothed), "live": case.score_m(Answer.of(solution.realtime, solution), SETTLING_S)}
    now |= {peer: before[peer] for peer in PEERS if peer in before} or _peers_m(_mended(case, solution), smoothed)
    return now, solution


def _scored_glider(folder: Path) -> tuple[dict[str, float], Solution]:
    log, mission = read_log(folder, None)
    solution, misses = estimate(log, mission), every_other(log, mission)
    now = {"smoothed": float(np.median(misses.ours)), "line": float(np.median(misses.line))}
    dives = dive_table(Dive(folder.name, log, mission, solution))
    if "own_miss" in dives:
        now |= {"live": float(np.nanmedian(dives["realtime_miss"])), "own": float(np.nanmedian(dives["own_miss"]))}
    return now | {"surfacings": len(misses.ours), "inside": int(misses.inside.sum())}, solution


def _over_gliders(scores: list[dict[str, float]]) -> list[str]:
    """Prints their common figures, and says if the ellipses are too small."""
    ratio = math.exp(np.mean([math.log(one["smoothed"] / one["line"]) for one in scores]))
    inside, count = (sum(one[key] for one in scores) for key in ("inside", "surfacings"))
    print(f"Gliders: {ratio:.2f} of a line's miss, and {inside} of {count} surfacings inside the 95 % ellipse.")
    return ["gliders: too few surfacings lie inside the ellipse"] if inside < LEAST_INSIDE * count else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("logs", nargs="*", default=(*REAL, *GLIDERS), metavar="LOG", help="below FOLDER")
    parser.add_argument("--record", action="store_true", help="keep these figures as those to compare with")
    options = parser.parse_args()
    recorded = yaml.safe_load(RECORDED.read_text())
    worse = []
    print(f"{'error, m':22}", *(f"{name:>9}" for name in (*OURS, *PEERS)), " warnings")
    for name in options.logs:
        folder, before = options.folder / name, recorded.get(name, {})
        now, solution = _scored(folder, before) if (folder / "log").is_dir() else _scored_glider(folder)
        warnings = sorted({finding.code for finding in solution.findings if finding.severity != "info"})
        columns = (f"{now.get(method, math.nan):9.2f}".replace("nan", "   ") for method in (*OURS, *PEERS))
        print(f"{name:22}", *columns, "", *warnings, flush=True)
        worse += [
            f"{name}, {method}: from {before[method]:.2f} m to {now[method]:.2f} m"
            for method in OURS
            if method in before and not now[method] <= WORSE * before[method]
        ]
        worse += [f"{name}: now warns of {code}" for code in warnings if code not in before.get("warnings", warnings)]
        recorded[name] = {method: round(score_m, 3) for method, score_m in now.items()} | {"warnings": warnings}
    if gliders := [recorded[name] for name in options.logs if "surfacings" in recorded[name]]:
        worse += _over_gliders(gliders)
    print("Worse than recorded:" if worse else "Nothing is worse than recorded.", *worse, sep="\n  ")
    if options.record:
        RECORDED.write_text(yaml.safe_dump(recorded, default_flow_style=None, sort_keys=False, width=120))
    raise SystemExit(bool(worse) and not options.record)


if __name__ == "__main__":
    main()
