"""What five dives with common beacons gain from each other, and whether a beacon that was laid again is found.

Usage: python -m benchmarks.sites.beacons [SEEDS] [FIRST_SEED]
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.sites.dives import Site, Vehicle, fly
from isurus_core.frames import ELLIPSE_95
from isurus_smoother.estimate import estimate
from isurus_smoother.joint.outcome import changes, layings
from isurus_smoother.joint.pool import Witness
from isurus_smoother.joint.sorting import sort_out
from isurus_smoother.results.accuracy import true_error
from isurus_smoother.solution import BeaconEstimate

DAYS, CHANGED_ON = 5, 3
RELAID_M = 5.0


def _miss(found: BeaconEstimate, true_m: complex) -> tuple[float, bool]:
    miss_m = np.array([found.north_m - true_m.real, found.east_m - true_m.imag])
    return float(miss_m @ miss_m), bool(miss_m @ np.linalg.solve(found.cov_ne_m2, miss_m) < ELLIPSE_95**2)


def week(seed: int, changed: bool, rows: dict[str, list[tuple[float, float]]]) -> set[str]:
    """Adds squared errors and coverages to the rows. Returns what was said to have changed."""
    first = Site.drawn(seed)
    later = replace(first.relaid("B2", RELAID_M * np.exp(1j * seed)), vehicle=Vehicle.drawn(seed + 1000))
    sites = {str(day): later if changed and day >= CHANGED_ON else first for day in range(DAYS)}
    dives = {day: fly(site, int(day), 900.0, across=int(day) % 2 == 1) for day, site in sites.items()}
    witnesses = []
    for day, flown in dives.items():
        alone = estimate(flown.log, flown.mission)
        assert alone.evidence
        witnesses.append(Witness(day, flown.log.start_s, alone.evidence, ""))
        error = true_error(alone.smoothed, flown.truth)
        rows["Track, alone"].append((error.rms_m**2, error.coverage))
        rows["Beacons, alone"] += [
            _miss(at, sites[day].beacons_m[one]) for one, at in alone.calibration.beacons.items()
        ]
    pool, beliefs = sort_out(witnesses)
    for one in layings(pool):
        rows["Beacons, together"] += [_miss(one.place, sites[day].beacons_m[one.beacon]) for day in one.dives]
    for day, flown in dives.items():
        error = true_error(
            estimate(replace(flown.log, from_other_dives=beliefs[day]), flown.mission).smoothed, flown.truth
        )
        rows["Track, together"].append((error.rms_m**2, error.coverage))
    return {finding.source or finding.beacons[0] for finding in changes(pool)}


def main(seeds: int = 30, first: int = 0) -> None:
    for changed in False, True:
        rows: dict[str, list[tuple[float, float]]] = defaultdict(list)
        said = [week(seed, changed, rows) for seed in range(first, first + seeds)]
        print(f"B2 is moved by {RELAID_M:g} m, and the vehicle exchanged" if changed else "Nothing changes")
        for name in sorted(rows):
            square_m2, coverage = np.mean(rows[name], axis=0)
            print(f"  {name}: {square_m2**0.5:.2f} m RMS, {coverage:.0%} inside the 95 % ellipse")
        counts = {part: sum(part in one for one in said) for part in sorted(set().union(*said))}
        print(f"  Said to have changed, of {seeds}: {counts}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
