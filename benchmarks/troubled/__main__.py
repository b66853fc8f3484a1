"""Scores generated dives; or, with FOLDERs, each `log/` below them that has a `truth.csv` beside it."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.troubled.dives import troubled_dive
from benchmarks.troubled.scores import MUCH_WORSE, Score, print_figures, score
from isurus_core.readers import read_log, read_table
from isurus_smoother.results.accuracy import Truth


def generated(seeds: range) -> Iterator[tuple[str, Score]]:
    for seed in seeds:
        dive = troubled_dive(seed)
        kit = f"{len(dive.mission.beacons)} beacons{', DVL' * bool(len(dive.log.velocity))}"
        yield (
            f"seed {seed}, {kit}: {'; '.join(map(str, dive.troubles))}",
            score(dive.log, dive.mission, dive.truth, dive.heading_rad),
        )


def stored(folders: list[Path]) -> Iterator[tuple[str, Score]]:
    for file in (file for folder in folders for file in sorted(folder.rglob("truth.csv"))):
        log, mission = read_log(file.with_name("log"))
        table = read_table(file, ["north", "east"], units={"north": "m", "east": "m"})
        truth = Truth(time_s=np.asarray(table["time"]) - log.start_s, north_m=table["north"], east_m=table["east"])
        yield file.parent.name, score(log, mission, truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--all", action="store_true", help="list the good dives too")
    parser.add_argument("--unnamed", action="store_true", help="let the smoother admit no named fault")
    options = parser.parse_args()
    dives = (
        stored(options.folders) if options.folders else generated(range(options.first, options.first + options.runs))
    )
    scores = []
    with patch("isurus_smoother.full.diagnose.MOST_FAULTS", 0) if options.unnamed else nullcontext():
        for name, one in dives:
            scores.append(one)
            poor = one.confidently_wrong or one.state != "usable" or one.live_rms_m > MUCH_WORSE * one.plain_rms_m
            if options.all or options.folders or poor:
                print(f"{name}\n    {one}", flush=True)
    print_figures(scores)


if __name__ == "__main__":
    main()
