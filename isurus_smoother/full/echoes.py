"""Findings on runs of ranges that came by another way than the straight one, or from something else."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_nav.live.bank import IN_BURST, REFLECTED
from isurus_nav.models.measurements.kind import DIRECT
from isurus_nav.models.sources import FIRST_BEACON
from isurus_smoother.full.diagnose import swing_m
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.reflections import SEABED_BELOW_M, seabed_detour_m
from isurus_smoother.full.wording import runs_s, spans

FEWEST = 6  # ranges
LEAST_SIGMAS = 2.0  # a smaller detour cannot be told from none
BRIDGED_S = 45.0
CLEARLY_BETTER = 10.0  # in the sum of the squared misses over their variance


def _seabed_m(fit: Fit, rows: Bools, extra_m: Floats, beacon_m: float) -> float | None:
    """The depth of a level seabed whose echo explains these errors clearly better than one constant does."""
    seabeds_m = max(beacon_m, fit.dive.paths_m[:, 0].max()) + SEABED_BELOW_M
    echoes_m = extra_m - seabed_detour_m(fit, rows, seabeds_m[:, None], beacon_m)
    best = np.median(np.abs(echoes_m), axis=1).argmin()
    misses_m = echoes_m[best] - np.median(echoes_m[best]), extra_m - np.median(extra_m)
    echo, constant = (np.minimum(miss_m**2 / fit.own_variances[rows], 16).sum() for miss_m in misses_m)
    return float(seabeds_m[best]) if np.median(extra_m) > 0 and echo < constant - CLEARLY_BETTER else None


def echoes(fit: Fit) -> Iterator[Finding]:
    chain, modes = fit.chain, fit.modes[fit.chain.row_epochs]
    reflected, false = (modes == REFLECTED) & (fit.trust > 0.5), (modes == IN_BURST) & (fit.trust < 0.5)
    if max(reflected.sum(), false.sum()) < FEWEST:
        return
    extra_m, time_s = (
        chain.linearise(fit.states, np.full(len(fit.states), DIRECT)).residuals,
        fit.dive.time_s[chain.row_epochs],
    )
    for source, beacon in enumerate(fit.dive.mission.beacons, FIRST_BEACON):
        its = chain.row_sources == source
        for rows in (its & reflected, its & false):
            runs = [
                (b, e)
                for b, e in runs_s(time_s[its], rows[its], BRIDGED_S)
                if np.sum(rows & (b <= time_s) & (time_s <= e)) >= FEWEST
            ]
            if not runs:
                continue
            error_m = float(np.median(extra_m[rows]))
            if abs(error_m) < LEAST_SIGMAS * np.hypot(fit.range_sigma_m, swing_m(fit)):
                continue
            size = f"{abs(error_m):.1f} m {'long' if error_m > 0 else 'short'}"
            found = partial(Finding, stream="ranges", beacons=(beacon.id,), spans_s=tuple(runs), size=error_m)
            if reflected[rows].any():
                way, done = "the surface", "They are used as reflections."
            elif seabed_m := _seabed_m(fit, rows, extra_m[rows], beacon.depth):
                way, done = f"a seabed {seabed_m:.0f} m deep", "They are not used."
            else:
                message = f"The ranges to beacon {beacon.id} read about {size} at {spans(runs)}. They are not used."
                cure = "Look for a reflector near the beacon, or another source on its channel."
                yield found("false_ranges", "warning", message, cure)
                continue
            message = (
                f"Beacon {beacon.id} was heard only by way of {way} at {spans(runs)}, so its ranges read about {size}."
            )
            yield found(
                "reflected_path", "warning", f"{message} {done}", "Raise or move the beacon, to give it a clear view."
            )
