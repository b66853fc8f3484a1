"""The smoother with a chart, good or bad, beside the same dive without one.

Usage: python -m benchmarks.sites.charts [SEEDS] [FIRST_SEED] [CASE...]
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.sites.dives import Seabed, Site, fly
from isurus_core.chart import Chart
from isurus_smoother.estimate import estimate
from isurus_smoother.results.accuracy import true_error

# The kind of seabed, and its chart.
CASES: dict[str, tuple[str, Callable[[Seabed], Chart]]] = {
    "good": ("hills", Seabed.chart),
    "coarse": ("hills", lambda bed: bed.chart(10.0, 0.2)),
    "half_flat": ("half_flat", Seabed.chart),
    "flat": ("flat", Seabed.chart),
    "dimples": ("dimples", lambda bed: bed.chart(1.5)),
    "dunes": ("dunes", lambda bed: bed.chart(1.5)),
    "elsewhere": ("hills", lambda bed: replace(bed, seed=bed.seed + 1000).chart()),
    "outdated": ("hills", lambda bed: replace(bed, dug_m=1.5).chart()),
    "upside_down": ("hills", lambda bed: bed.chart().upside_down()),
    "shifted_4": ("hills", lambda bed: bed.chart(shift_m=4j)),
    "shifted_30": ("hills", lambda bed: bed.chart(shift_m=18 + 24j)),
}


def main(seeds: int = 20, first: int = 0, *names: str) -> None:
    print("| Chart | Without, m | With, m | Worst ratio | Coverage | Least | Live, m | Coverage | Used |")
    print("|---" * 9 + "|")
    for name in names or CASES:
        kind, chart_of = CASES[name]
        rows = []
        for seed in range(first, first + seeds):
            site = Site.drawn(seed, kind)
            flown = fly(site, 0, beacons=False)
            without = true_error(estimate(flown.log, flown.mission).smoothed, flown.truth)
            solution = estimate(replace(flown.log, chart=chart_of(site.seabed)), flown.mission)
            error, live = true_error(solution.smoothed, flown.truth), true_error(solution.realtime, flown.truth, 400.0)
            used = solution.chart is not None
            rows.append((without.rms_m, error.rms_m, error.coverage, live.rms_m, live.coverage, used))
        before_m, after_m, coverage, live_m, live_coverage, were_used = np.array(rows).T
        print(
            f"| {name} | {np.median(before_m):.1f} | {np.median(after_m):.2f} | {np.max(after_m / before_m):.2f} "
            f"| {coverage.mean():.0%} | {coverage.min():.0%} | {np.median(live_m):.1f} | {live_coverage.mean():.0%} "
            f"| {were_used.sum():.0f} of {seeds} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), *sys.argv[3:])  # type: ignore[arg-type]
