"""What a chart is worth along a route, by a rehearsal of the estimators' own tests on made-up soundings."""

import math
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.beacon_tracks import Vectors
from isurus_core.chart import Chart
from isurus_nav.kernel import Records
from isurus_nav.models.declaration import Setup
from isurus_nav.models.epochs import measurements
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_nav.terrain.bearing_out import Witness
from isurus_nav.terrain.locking import FEWEST, MOST_REACH_M, MOST_STRETCHES, SHIFTED_M, SURE_SHARE
from isurus_nav.terrain.matching import PROVEN_LOG_ODDS
from isurus_nav.terrain.relief import SPACING_M, USUAL_SIGMA_M, Relief, around, smoothed
from isurus_nav.terrain.search import STRETCH_CELLS, STRETCH_M, Grid
from isurus_sim.scenario import Scenario
from isurus_sim.schema.sensors import EchosounderKeys
from isurus_sim.users_chart import chart_of, check_chart
from isurus_tools.plan.route import Route

SEED = 1  # of a seabed that each run draws anew; 0 would give a chart with no noise
_TOGETHER = 4  # stretches, over which dead reckoning keeps its shape
_FOLLOWED_M = 30.0  # a vehicle that follows the chart from its first sounding on strays by no greater a sigma
_FITS_SHARE = 1e-3  # of the best likelihood
_DENOISED_CELLS = 1.5  # a fifth of the noise is left


@dataclass(frozen=True)
class Sounded:
    chart: Chart
    soundings: Records  # those that would place the vehicle, each with its plane
    on_chart: float = 0.0  # the share of the route at which the altimeter reaches a charted seabed
    placing: float = 0.0  # and the share at which that places the vehicle
    locks_s: float = math.inf  # when the live filter has seen enough to trust the chart
    noise_m: float = 0.0  # of the altimeter
    miss_m: float = 0.0  # the RMS of the chart's own error under the route
    good_share: float = 1.0
    memory_s: float = Setup.chart_memory_s


def altimeter(scenario: Scenario) -> EchosounderKeys | None:
    """A plain mission that names a chart is taken to have one."""
    is_plain = "simulation" not in scenario.model_fields_set
    return EchosounderKeys() if is_plain else scenario.simulation.sensors.echosounder


def chart_for(scenario: Scenario) -> Chart | None:
    check_chart(scenario)
    return chart_of(scenario, SEED)


def sound(scenario: Scenario, route: Route, given: Chart, sigma_m: Floats) -> Sounded:
    """`sigma_m` is the smoothed error without the chart, at each of the route's rows. So far the chart is searched."""
    nothing = Sounded(given, measurements(SOURCE_NUMBER["sounding"], np.empty(0)))
    if not (keys := altimeter(scenario)):
        return nothing
    place_m = route.ned_m[:, 0] + 1j * route.ned_m[:, 1]
    altitude_m = given.at(place_m.real, place_m.imag) - route.ned_m[:, 2]
    heard = (altitude_m >= keys.min_range) & (altitude_m <= keys.max_range_down)
    run_m = np.cumsum(np.abs(np.diff(place_m, prepend=place_m[0])))
    rows = np.flatnonzero(heard & (np.diff(route.time_s * keys.rate // 1, prepend=-1) > 0))
    rows = rows[np.diff(run_m[rows] // max(SPACING_M, given.cell_m / 4), prepend=-1) > 0]
    nothing = replace(nothing, on_chart=float(heard.mean()))
    if len(rows) < _TOGETHER * FEWEST:
        return nothing

    reach_m = SHIFTED_M + 4 * max(sigma_m[rows[0]], min(sigma_m.max(), _FOLLOWED_M))
    reach_m = min(reach_m, MOST_REACH_M)
    chart = around(given, place_m, reach_m + 8 * given.cell_m)
    # The soundings will differ from the chart by its noise, for which another draw of as much stands in.
    time_s, place_m, draw = route.time_s[rows], place_m[rows], np.random.default_rng(SEED)
    errors = replace(chart, depth_m=_noise_m(chart) * draw.standard_normal(chart.depth_m.shape))
    miss_m = errors.at(place_m.real, place_m.imag)
    error_m = miss_m + keys.noise * draw.standard_normal(len(rows))
    sure, locks = _singled_out(smoothed(chart, _DENOISED_CELLS * chart.cell_m), place_m, run_m[rows], error_m, reach_m)
    if not locks.any():
        return nothing

    relief, depth_m = Relief(chart, chart.cell_m), chart.at(place_m.real, place_m.imag) + error_m
    witness = Witness(chart, time_s, place_m, depth_m, sure)
    agreement = witness.agreement(relief, place_m)
    soundings = measurements(SOURCE_NUMBER["sounding"], time_s, altitude_m[rows])
    relief.lay(soundings, place_m, 0 * place_m, depth_m, agreement.least)
    used = (agreement.used | (agreement.at_odds & sure)) & (soundings["sigma"] > 0)
    if not (used & locks).any():
        return nothing
    return replace(
        nothing,
        soundings=soundings[used],
        placing=nothing.on_chart * float(used.mean()),
        locks_s=float(time_s[used & locks][0]),
        noise_m=keys.noise,
        miss_m=float(np.sqrt(np.mean(miss_m**2))),
        good_share=(1 - keys.outliers) * (1 - keys.dropout),
        memory_s=witness.memory_s,
    )


def _noise_m(chart: Chart) -> float:
    """Of one cell, from second differences along both axes. Resampling ties neighbours together, so it skips them."""
    rough_m = np.diff(np.diff(chart.depth_m[::2, ::2], 2, axis=0), 2, axis=1) / 6
    rough_m = rough_m[np.isfinite(rough_m)]
    return max(1.4826 * float(np.median(np.abs(rough_m))) if rough_m.size else 0.0, USUAL_SIGMA_M)


def _singled_out(
    seabed: Chart, place_m: Vectors, run_m: Floats, error_m: Floats, reach_m: float
) -> tuple[Bools, Bools]:
    """For each sounding: whether no other place within reach fits as well, and whether the chart is proven by then."""
    grid = Grid(seabed, place_m, reach_m)
    depth_m = seabed.at(place_m.real, place_m.imag) + error_m
    length_m = max(STRETCH_M, STRETCH_CELLS * seabed.cell_m, np.ptp(run_m) / MOST_STRETCHES)
    parts = np.split(np.arange(len(run_m)), np.flatnonzero(np.diff(run_m // length_m)) + 1)
    stretches = [rows for rows in parts if len(rows) >= FEWEST]
    here = np.abs(grid.offsets_m).argmin()

    sure, locks = np.zeros((2, len(place_m)), bool)
    lately: list[Floats] = []
    evidence = np.zeros(len(stretches))
    counted = np.zeros(len(stretches), bool)
    for k, rows in enumerate(stretches):
        lately = [*lately[1 - _TOGETHER :], grid.ratios(place_m[rows], depth_m[rows])[0]]
        evidence[k] = math.log(lately[-1].flat[here])
        mass = np.prod(lately, axis=0)
        # The true place is lifted to the top, so that the hill which is weighed is its own.
        if k + 1 >= _TOGETHER and mass.flat[here] > _FITS_SHARE * mass.max():
            mass.flat[here] = 1.001 * mass.max()
            if grid.peak(mass)[1] > SURE_SHARE:
                counted[k + 1 - _TOGETHER : k + 1] = True
                sure[stretches[k + 1 - _TOGETHER][0] : rows[-1] + 1] = True
        if evidence[counted].sum() - math.log(mass.size) > PROVEN_LOG_ODDS + 2 * math.log(k + 1):
            locks[rows[-1] :] = True
    return sure, locks
