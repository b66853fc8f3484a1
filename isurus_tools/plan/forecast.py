"""Covariance analysis: the full method's own equations, linearised along the route, with no measured value in them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.log import Stream
from isurus_nav.compiled import compiled
from isurus_nav.models import motion, observation, state
from isurus_nav.models.motion import carry_matrix, carry_vector
from isurus_nav.models.observation import correct, dot, project
from isurus_nav.models.prior import Prior, prior_of, stationary_exposure
from isurus_sim.scenario import Scenario
from isurus_smoother.full import linear
from isurus_smoother.full.fill import position_covs
from isurus_smoother.full.fit import UNKNOWN_START_M
from isurus_smoother.full.linear import KEPT, Problem
from isurus_smoother.full.linearise import layout_of, linearise
from isurus_tools.plan.measurements import Measurements
from isurus_tools.plan.route import Route

# The estimator begins with wary levels of process noise, and learns about this share of them on a well-behaved vehicle.
_LEARNT_SHARE = 0.4
_UNHEARD_M2 = 1e14
_NUDGE = 1e-3


@dataclass(frozen=True, kw_only=True)
class Errors(Stream):
    """The expected squares of the true errors, north and east."""

    live_m2: Floats
    smoothed_m2: Floats


class Forecast:
    def __init__(self, scenario: Scenario, route: Route, measured: Measurements) -> None:
        nodes, tallies, since = measured.nodes, measured.tallies, measured.since
        self._node_s, prior = measured.time_s, prior_of(scenario)
        self._states = np.tile(prior.mean, (len(nodes), 1))
        self._states[:, :2] = route.at(self._node_s)[:, :2] - [prior.centre_m.real, prior.centre_m.imag]
        sigma = prior.sigma.copy()
        if not scenario.start and np.any(nodes[:, observation.KIND] != observation.BEAT):
            sigma[:2] = UNKNOWN_START_M
        prior = Prior(prior.centre_m, self._states[0], sigma)
        self._true_cov = _true_prior(scenario, route, prior).cov()

        layout, links = layout_of(nodes, tallies, since), motion.links_of(len(sigma))
        layout.exposures[0] = stationary_exposure()
        rows, levels = layout.row_nodes, _levels(scenario, measured)
        noise = np.empty(self._states.shape)
        for exposure, blind_m2, variance in zip(layout.exposures, layout.blind_m2, noise, strict=True):
            motion.process_noise(exposure, levels, blind_m2, variance)
        factors, defects, jacobians, _ = linearise(self._states, nodes, tallies, since, links, rows)
        variances = (levels[layout.row_levels] * layout.row_exposures + layout.row_fixed) / measured.worth[rows]
        bias_m = measured.bias_m[rows]
        self._problem = Problem(links, factors, 0 * defects, prior.cov(), noise, rows, jacobians, bias_m, variances)
        self._beacon = np.where(nodes[:, observation.KIND] == observation.RANGE, nodes[:, observation.BEACON], -1)[rows]

    def errors(self, time_s: Floats, without: int | None) -> Errors:
        """With every beacon or `without` one.

        The estimator's prior is wider than the scenario's true errors. Its gains are the best for that prior, so a
        small change of the prior changes its covariance just as the same change in the world would change its error.
        """
        problem = self._problem._replace(
            variances=np.where(self._beacon == without, _UNHEARD_M2, self._problem.variances)
        )
        nudged = problem._replace(first_cov=problem.first_cov + _NUDGE * (self._true_cov - problem.first_cov))
        squares = []
        for solve in (_filtered, _smoothed):
            (shift, cov), (_, nudged_cov) = solve(problem), solve(nudged)
            square = position_covs(self._states, cov + (nudged_cov - cov) / _NUDGE + shift[:, :, None] * shift[:, None])
            columns = [np.interp(time_s, self._node_s, column) for column in square.reshape(-1, 4).T]
            squares.append(np.column_stack(columns).reshape(-1, 2, 2))
        return Errors(time_s=time_s, live_m2=squares[0], smoothed_m2=squares[1])


def _smoothed(problem: Problem) -> tuple[Floats, Floats]:
    answer = linear.solve(problem, True)
    return answer.corrections[:, KEPT], answer.kept_cov


@compiled
def _filtered(problem: Problem) -> tuple[Floats, Floats]:
    """The KEPT states and their covariance at each node, from what has arrived by then."""
    count, size = problem.noise.shape
    x, cov, cross = np.zeros(size), problem.first_cov.copy(), np.empty(size)
    kept, kept_cov, row = np.empty((count, len(KEPT))), np.empty((count, len(KEPT), len(KEPT))), 0
    for k in range(count):
        carry_vector(x, problem.links, problem.factors[k], False)
        carry_matrix(cov, problem.links, problem.factors[k], False)
        for i in range(size):
            cov[i, i] += problem.noise[k, i]
        while row < len(problem.row_nodes) and problem.row_nodes[row] == k:
            variance = project(cov, problem.jacobians[row], cross) + problem.variances[row]
            correct(x, cov, cross, problem.residuals[row] - dot(problem.jacobians[row], x), variance)
            row += 1
        for i in range(len(KEPT)):
            kept[k, i] = x[KEPT[i]]
            for j in range(len(KEPT)):
                kept_cov[k, i, j] = cov[KEPT[i], KEPT[j]]
    return kept, kept_cov


def _levels(scenario: Scenario, measured: Measurements) -> Floats:
    sensors, levels = scenario.simulation.sensors, state.LEVEL_GUESS * _LEARNT_SHARE**2
    if sensors.lbl:
        levels[state.RANGE_WHITE] = sensors.lbl.noise**2
        ranged = measured.nodes[:, observation.KIND] == observation.RANGE
        # What the steps of sound speed cannot explain is learnt as a slow error.
        paths_m = measured.nodes[ranged, observation.SHARES :] * measured.nodes[ranged, observation.VALUE, None]
        bias_m = measured.bias_m[ranged] - paths_m @ (np.linalg.pinv(paths_m) @ measured.bias_m[ranged])
        levels[state.RANGE_SLOW] += bias_m @ bias_m / max(len(bias_m), 1) / 4
    if sensors.gnss:
        levels[[state.FIX_WHITE, state.FIX_SLOW]] = sensors.gnss.noise**2, sensors.gnss.slow_error**2
    return np.maximum(levels, state.LEVEL_FLOOR)


def _true_prior(scenario: Scenario, route: Route, prior: Prior) -> Prior:
    """How large the errors really are, where the scenario says so."""
    truth, dvl, sigma = scenario.simulation.truth, scenario.simulation.sensors.dvl, prior.sigma.copy()
    sigma[state.SPEED_GAIN] = truth.speed_factor_sigma
    if scenario.heading_source == "gyro":
        sigma[state.HEADING_OFFSET] = math.radians(truth.gyro_offset_sigma_deg)
        sigma[state.GYRO_DRIFT] = math.radians(truth.gyro_drift_sigma_deg) / 3600
    else:
        sigma[state.HEADING_OFFSET] = math.radians(truth.compass_bias_sigma_deg)
        sigma[state.DEVIATION : state.DEVIATION + 4] = math.radians(truth.compass_deviation_sigma_deg)
    if "ocean" in scenario.simulation.model_fields_set:  # its layers are in the ranges' biases
        sigma[state.LAYER : state.BEACONS] = 0.0
    if dvl:
        sigma[[state.DVL_GAIN, state.DVL_YAW, state.DVL_LEVER]] = dvl.scale_error, 0.0, 0.0
    if "current" in scenario.simulation.ocean.model_fields_set:
        change_mps, dive_m = np.diff(route.current_mps, axis=0), np.diff(route.ned_m[:, 2])
        sigma[state.CURRENT : state.CURRENT + 2] = np.abs(route.current_mps[0])
        sigma[state.SHEAR : state.SHEAR + 2] = np.abs(dive_m @ change_mps) / (dive_m @ dive_m + 1e-9)
    return replace(prior, sigma=sigma)
