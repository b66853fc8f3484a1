"""The site's map against made-up seabeds: python benchmarks/site_map.py [SEEDS]

Two dives fly lines and cross lines over a square of 200 m. Their places share a shift, and wander as well.
"""

import sys
from itertools import product as each_of
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
from seabeds import KINDS, flown, lawn, seabed, site_of

from isurus_smoother.site.product import product

SIGMA_M = 0.7
SHARED = 0.8  # of that sigma


def trial(kind: str, spacing_m: float, seed: int) -> list[float]:
    bed = seabed(kind, 1000 + seed)
    shift_m = np.random.default_rng([seed, int(spacing_m), KINDS.index(kind)]).normal(0, SHARED * SIGMA_M, 2)
    plans = lawn(spacing_m), lawn(100, across=True)
    wander = np.sqrt(1 - SHARED**2)
    dives = [
        flown(bed, plan, day, SIGMA_M, shift_m=shift_m, seed=seed, wander=wander) for day, plan in enumerate(plans)
    ]
    made = product(site_of(dives))
    assert made.seabed
    places_m = np.mgrid[0.7:200:3, 0.7:200:3].reshape(2, -1)
    error_m = made.seabed.chart.at(*places_m) - bed(*places_m)
    stated_m = made.seabed.chart.sample(made.seabed.uncertainty_95_m, *places_m)
    known = np.isfinite(error_m)
    held = np.mean(np.abs(error_m[known]) <= stated_m[known])
    alarm = bool(made.levels.knots_s or made.unmapped or made.widened_by > 1)
    return [known.mean(), np.sqrt(np.mean(error_m[known] ** 2)), np.median(stated_m[known]), held, alarm]


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    print("seabed     spacing  mapped  RMS (m)  stated 95 % (m)  held  held at worst  false alarms")
    for kind, spacing_m in each_of(KINDS, (20, 50, 100)):
        trials = np.array([trial(kind, spacing_m, seed) for seed in range(seeds)])
        mapped, rms_m, stated_m, held, alarms = trials.mean(axis=0)
        print(
            f"{kind:10} {spacing_m:7} {mapped:7.0%} {rms_m:8.2f} {stated_m:16.2f} {held:5.0%} "
            f"{trials[:, 3].min():14.0%} {alarms:13.0%}"
        )
