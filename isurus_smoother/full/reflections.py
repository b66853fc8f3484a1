"""Which of a beacon's ranges were reflected, judged against the track that the other measurements give."""

from copy import copy

import numpy as np
import scipy

from isurus_core.arrays import Bools, Floats
from isurus_nav.live.bank import ACCEPTED, IN_BURST, REFLECTED
from isurus_nav.models.measurements.kind import BY_SURFACE, DIRECT
from isurus_nav.models.outliers import ECHO_LEAN, ECHO_M, log_normal_density, outlier_density
from isurus_nav.models.sources import FIRST_BEACON
from isurus_smoother.full.check import solved_without
from isurus_smoother.full.fit import SPAN_LOG_COST, Fit
from isurus_smoother.full.screening import quietened

OUTLIER_RATE = 0.1
FEWEST = 5  # ranges whose path would change
MOST_TRIED = 2
SEABED_BELOW_M = np.geomspace(1.0, 200.0, 100)  # the deeper of vehicle and beacon


def likeliest_spans(gains: Floats, switch_cost: float) -> Bools:
    """Viterbi's algorithm on two states, the second of which gains so much at each step."""
    lead, leads = -switch_cost, []
    for gain in gains.tolist():
        lead = min(max(lead, -switch_cost), switch_cost) + gain
        leads.append(lead)
    second, states = lead > 0, []
    for lead in reversed(leads):
        second = lead > (-switch_cost if second else switch_cost)
        states.append(second)
    return np.array(states[::-1], bool)


def _log_density(miss_m: Floats, variance_m2: Floats) -> Floats:
    as_outlier = np.log(OUTLIER_RATE * outlier_density(miss_m, ECHO_M, ECHO_LEAN))
    return np.logaddexp(log_normal_density(miss_m, variance_m2), as_outlier)


def seabed_detour_m(fit: Fit, rows: Bools, seabed_m: Floats | float, beacon_m: float) -> Floats:
    """What an echo from a level seabed adds to each range. Depths of the seabed may stand in a column."""
    epochs = fit.dive.epochs[fit.chain.row_epochs[rows]]
    vehicle_m, heard_m = epochs["now"]["depth_m"], epochs["values"][:, 0]
    return heard_m - np.sqrt(np.maximum(heard_m**2 - 4 * (seabed_m - vehicle_m) * (seabed_m - beacon_m), 0.0))


def relabelled(fit: Fit) -> list[tuple[int, Fit]]:
    """The beacons whose paths seem most to be other than the fit has them, each with a fit that has them so.

    An echo from the surface is used. One from the seabed is left out, since no seabed is level enough.
    """
    chain, quiet, options = fit.chain, copy(fit), []
    quiet.levels = quietened(fit.levels)
    direct_m, surface_m = (
        chain.linearise(fit.states, np.full(len(fit.states), path)).residuals for path in (DIRECT, BY_SURFACE)
    )
    problem = quiet.problem()
    for source in np.unique(chain.row_sources[chain.row_sources >= FIRST_BEACON]).tolist():
        its, beacon_m = chain.row_sources == source, fit.dive.mission.beacons[source - FIRST_BEACON].depth
        found = solved_without(quiet, problem, its)
        shift_m, variance_m2 = (found.left_out - problem.residuals)[its], (found.left_out_var + fit.own_variances)[its]
        seabeds_m = max(beacon_m, fit.dive.paths_m[:, 0].max()) + SEABED_BELOW_M[:, None]
        misses_m = np.vstack([surface_m[its], direct_m[its] - seabed_detour_m(fit, its, seabeds_m, beacon_m)]) + shift_m
        gains = _log_density(misses_m, variance_m2) - _log_density(direct_m[its] + shift_m, variance_m2)
        ways = [
            0,
            *1 + np.argsort(np.maximum(scipy.ndimage.uniform_filter1d(gains[1:], 2 * FEWEST), 0).sum(axis=1))[-1:],
        ]
        spans = {way: likeliest_spans(gains[way], SPAN_LOG_COST / 2) for way in ways}
        way = max(ways, key=lambda way: gains[way][spans[way]].sum() - SPAN_LOG_COST * bool(way))
        modes, epochs = np.where(spans[way], IN_BURST if way else REFLECTED, ACCEPTED), chain.row_epochs[its]
        if (changed := np.sum(modes != fit.modes[epochs])) >= FEWEST and spans[way].any():
            other = copy(fit)
            other.modes, other.trust = fit.modes.copy(), fit.trust.copy()
            miss_m = np.where(spans[way], misses_m[way], direct_m[its] + shift_m)
            other.modes[epochs], other.trust[its] = modes, (miss_m**2 < 9 * variance_m2) & (modes != IN_BURST)
            options.append(
                (gains[way][spans[way]].sum() * min(changed / spans[way].sum(), 1), source - FIRST_BEACON, other)
            )
    options.sort(key=lambda option: -option[0])
    return [(beacon, other) for _, beacon, other in options[:MOST_TRIED]]
