"""Covariance analysis: the full method's own equations, linearised along the route, with no measured value in them."""

from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.log import Stream
from isurus_nav.models.faults import RARE, Fault
from isurus_nav.models.layout import Layout
from isurus_nav.models.measurements.kind import DIRECT
from isurus_nav.models.prior import Prior, centre_m
from isurus_nav.models.sources import ACOUSTIC_FIX, RANGE, SOUNDING, SOURCE_NUMBER
from isurus_sim.scenario import Scenario
from isurus_smoother.full import linear
from isurus_smoother.full.fill import position_covs
from isurus_smoother.full.fit import UNKNOWN_START_M
from isurus_smoother.full.linearise import Chain
from isurus_tools.plan import sizes
from isurus_tools.plan.measurements import Measurements
from isurus_tools.plan.route import Route
from isurus_tools.plan.unsure import allowance_m2

_UNHEARD_M2 = 1e14
_NUDGE = 1e-3
_TURNED_FIXES = Fault(next(kind for kind in RARE if kind.name == "fixes_turned"))  # as a head that is askew gives


@dataclass(frozen=True, kw_only=True)
class Errors(Stream):
    """The expected squares of the true errors, north and east."""

    live_m2: Floats
    smoothed_m2: Floats
    stated_m2: Floats  # what the live filter will say of itself, by which the autopilot goes


class Forecast:
    """The estimators' gains follow from what they believe, and their errors from those gains and from what is true."""

    def __init__(self, scenario: Scenario, route: Route, measured: Measurements) -> None:
        dive, centre = measured.dive, centre_m(scenario)
        self._layout = layout = Layout(replace(dive.setup, suspects=_TURNED_FIXES.kind.blocks))
        self._epoch_s = dive.time_s
        self._chain = chain = Chain(layout, dive.epochs, dive.paths_m)
        prior = _TURNED_FIXES.admitted_to(Prior.of(layout))
        self._states = np.tile(prior.mean, (len(dive.epochs), 1))
        self._states[:, layout["position"]] = route.at(self._epoch_s)[:, :2] - [centre.real, centre.imag]
        sigma = prior.sigma.copy()
        if not scenario.start and np.any(dive.source != SOURCE_NUMBER["beat"]):
            sigma[layout["position"]] = UNKNOWN_START_M
        prior = Prior(layout, self._states[0].copy(), sigma)

        # The water moves as the scenario says. What the models do not foresee of that is an error with a known sign.
        flows = sizes.true_flows_mps(layout, route)
        for block, flow_mps in flows.items():
            self._states[:, layout[block]] = route.sampled(flow_mps, self._epoch_s)
        line = chain.linearise(self._states, np.full(len(dive.epochs), DIRECT))
        line.defects[0] = prior.mean - self._states[0]
        line.defects[:, layout["position"]] = 0.0
        bias_m = measured.bias_m[chain.row_epochs]
        line = line._replace(residuals=bias_m)

        self._beacon, ranged = dive.epochs["beacon"][chain.row_epochs], chain.row_kinds == RANGE
        if scenario.usbl_beacons:  # its fixes would be lost with it
            self._beacon[chain.row_kinds == ACOUSTIC_FIX] = scenario.beacons.index(scenario.usbl_beacons[0])
        locks_s = measured.sounded.locks_s if measured.sounded else 0.0
        self._before_lock = (chain.row_kinds == SOUNDING) & (self._epoch_s[chain.row_epochs] < locks_s)

        worth = measured.worth[chain.row_epochs]
        by_layer_m = line.jacobians[ranged][:, layout["layers"]]
        learnt = sizes.learnt_levels(scenario, layout, measured, by_layer_m, bias_m[ranged])
        self._believed = chain.problem(line, prior.cov(), chain.noise(learnt), chain.own_variances(learnt) / worth)
        true_prior, levels = sizes.true_prior(scenario, prior), sizes.true_levels(scenario, layout, learnt)
        noise = chain.noise(levels)
        # A slow error that has no level keeps the variance of its prior.
        kept_up = chain.drives["state"][(chain.drives["level"] < 0) & (chain.drives["memory_s"] > 0)]
        noise[:, kept_up] *= (true_prior.sigma[kept_up] / np.maximum(prior.sigma[kept_up], 1e-12)) ** 2
        self._true = chain.problem(line, true_prior.cov(), noise, self._believed.variances)

    def errors(self, time_s: Floats, without: int | None) -> Errors:
        """With every beacon or `without` one."""
        unheard = self._beacon == without
        live_m2, smoothed_m2, stated_m2 = self._squares(unheard)
        if self._before_lock.any():
            unheard = unheard | self._before_lock
            live_m2, _, stated_m2 = self._squares(unheard)
        return Errors(
            time_s=time_s,
            live_m2=self._at(time_s, live_m2),
            smoothed_m2=self._at(time_s, smoothed_m2),
            stated_m2=self._at(time_s, stated_m2 + allowance_m2(self._chain, unheard)),
        )

    def _at(self, time_s: Floats, square_m2: Floats) -> Floats:
        columns = [np.interp(time_s, self._epoch_s, column) for column in square_m2.reshape(-1, 4).T]
        return np.column_stack(columns).reshape(-1, 2, 2)

    def _squares(self, unheard: Bools) -> list[Floats]:
        """At each epoch: the live error's, the smoothed error's, and the live covariance.

        The gains are the best for what is believed, so a small change of that changes the covariance just as the same
        change in the world would change the error. And the error is linear in the world's variances.
        """
        believed = self._believed._replace(variances=np.where(unheard, _UNHEARD_M2, self._believed.variances))
        nudged = believed._replace(
            first_cov=believed.first_cov + _NUDGE * (self._true.first_cov - believed.first_cov),
            noise=believed.noise + _NUDGE * (self._true.noise - believed.noise),
        )
        kept = np.concatenate([self._layout["position"], self._layout["scale"]])
        solved = _solved(believed, kept)
        squares = [
            cov + (nudged_cov - cov) / _NUDGE + shift[:, :, None] * shift[:, None]
            for (shift, cov), (_, nudged_cov) in zip(solved, _solved(nudged, kept), strict=True)
        ]
        return [position_covs(self._layout, self._states, square) for square in (*squares, solved[0][1])]


def _solved(problem: linear.Problem, kept: Ints) -> list[tuple[Floats, Floats]]:
    """The kept states and their covariance at each epoch, live and smoothed."""
    filtered, smoothed = linear.solve(problem, kept)
    return [(filtered.kept, filtered.kept_rows[:, :, kept]), (smoothed.corrections[:, kept], smoothed.kept_cov)]
