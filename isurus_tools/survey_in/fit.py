"""The smoother's fit, with its verdicts and its learning of the noise, begun from the beacons' rough places.

A dive's fit begins near its answer. This one may begin far down a curved valley, so its steps are held back.
"""

from copy import copy

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.live.bank import ACCEPTED
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.prior import Prior, centre_m, in_true_metres
from isurus_smoother.full import linear
from isurus_smoother.full.fit import MAX_ROUNDS, SETTLED_TRUST, Fit
from isurus_tools.survey_in.blocks import place_states
from isurus_tools.survey_in.chain import BoatChain
from isurus_tools.survey_in.levels import gnss_sigma_m
from isurus_tools.survey_in.replies import Replies

_NEAR_SIGMAS = 4.0
_HALVINGS = 10
_LEAST_GAIN = 0.02  # of the log posterior in a step
_FEWEST_OUTVOTED = 3
_JUDGING_ROUNDS = 4
_SETTLED_GAIN = 0.05
_SETTLED_LEVELS = 0.1  # in their own standard deviations


class SurveyFit(Fit):
    """`stated` is the prior. After `descend`, `filtered` and `smoothed` belong to the present states."""

    chain: BoatChain

    def __init__(self, chain: BoatChain, stated: Prior, x: Floats, levels: Floats) -> None:
        """`x` must be near an answer, and `levels` say how near."""
        rows = len(chain.epochs)
        self.chain = chain
        self.layout = chain.layout
        self.replies = chain.replies
        self.stated = stated
        self.levels = levels
        self.shocks = ()
        self.modes = np.full(rows, ACCEPTED)
        self.cov_of_levels = np.zeros((self.layout.size, self.layout.size))  # what doubt about them adds
        self._left_out_var = np.zeros(rows)
        self._constant = ~np.isin(np.arange(self.layout.size), self.layout.flagged("decay"))
        self._places = self.layout.flagged("place")
        self.states = np.zeros((rows, self.layout.size))
        self.move_to(x)
        self.trust = self._first_trust()

    @property
    def x(self) -> Floats:
        """The constants, with the beacons' places in true metres from the centre."""
        return in_true_metres(self.layout, self.states[0])

    @property
    def cov(self) -> Floats:
        """Of `x`."""
        return self.cov_at_levels + self.cov_of_levels

    @property
    def cov_at_levels(self) -> Floats:
        """Of `x`, were the noise levels known."""
        stretch = 1 + self.states[0, self.layout.at.scale]
        slopes = np.eye(self.layout.size)
        slopes[self._places, self._places] = 1 / stretch
        slopes[self._places, self.layout.at.scale] = -self.x[self._places] / stretch
        return slopes @ self.filtered.last_cov @ slopes.T

    @property
    def beacon_count(self) -> int:
        return len(self.layout.setup.mission.beacons)

    @property
    def residual_m(self) -> Floats:
        return self.chain.linearise(self.states, self.paths).residuals

    @property
    def gnss_sigma_m(self) -> float:
        return gnss_sigma_m(self.levels)

    @property
    def cost(self) -> float:
        """Minus the log likelihood of the pings, with all states integrated out. It compares priors."""
        total = self.filtered.predicted_var + self.variances(self.trust)
        return float(np.sum(self.filtered.innovations**2 / total + np.log(total))) / 2

    @property
    def misfit(self) -> float:
        """Minus the log posterior of the present states. It compares states."""
        return self._misfit(self.problem())

    def place_m(self, beacon: int, x: Floats | None = None) -> complex:
        """From the mission's origin."""
        north_m, east_m = (self.x if x is None else x)[place_states(self.layout, beacon)]
        return complex(north_m, east_m) + centre_m(self.layout.setup.mission)

    def problem(self) -> linear.Problem:
        line = self.chain.linearise(self.states, self.paths)
        line.defects[0] = self.stated.mean - self.states[0]
        return self.chain.problem(line, self.stated.cov(), self.chain.noise(self.levels), self.variances(self.trust))

    def move_to(self, x: Floats) -> None:
        """The slow errors stay as they are."""
        acoustic = x.copy()
        acoustic[self._places] *= 1 + x[self.layout.at.scale]
        self.states = np.where(self._constant, acoustic, self.states)

    def steady_states(self, count: int) -> Floats:
        """With no slow errors."""
        return np.tile(self.states[0] * self._constant, (count, 1))

    def chain_of(self, replies: Replies) -> BoatChain:
        return BoatChain(self.layout, replies, self.chain.depths_m)

    def on(self, chain: BoatChain) -> "SurveyFit":
        """A fit of other rows, which begins where this one is."""
        other = SurveyFit(chain, self.stated, self.x, self.levels)
        time_s = chain.replies.time_s
        other.states = np.column_stack([np.interp(time_s, self.replies.time_s, column) for column in self.states.T])
        other.states[:, self.layout["boat_white"]] = 0.0
        other.trust = other._first_trust()
        return other

    def trust_in(self, chain: BoatChain) -> Floats:
        """The verdicts on other rows, with the constants held."""
        other = self.on(chain)
        for _ in range(_JUDGING_ROUNDS):
            problem = other.problem()
            problem.defects[0, self._constant] = 0.0
            other.filtered, other.smoothed = linear.solve(problem._replace(first_cov=0 * problem.first_cov))
            other._judge()
            other._learn()
        return other.trust

    def under(self, sigma: Floats, mean: Floats | None = None, x: Floats | None = None) -> "SurveyFit":
        """The best fit near `x` under another prior, with the same verdicts and noise."""
        other = copy(self)
        other.stated = Prior(self.layout, self.stated.mean if mean is None else mean, sigma)
        if x is not None:
            other.move_to(x)
        other.descend()
        return other

    def descend(self) -> None:
        """Fits the states alone."""
        for _ in range(MAX_ROUNDS):
            if self._step() < _LEAST_GAIN:
                break
        self.filtered, self.smoothed = linear.solve(self.problem())

    def at_levels(self, levels: Floats) -> "SurveyFit":
        """After one linear step."""
        other = copy(self)
        other.levels = levels
        other.filtered, other.smoothed = linear.solve(other.problem())
        other.states = self.states + other.smoothed.corrections
        return other

    def settle(self) -> None:
        """Fits the states and the noise levels, for the present verdicts."""
        for _ in range(MAX_ROUNDS):
            if max(self._step() / _SETTLED_GAIN, self._learn() / _SETTLED_LEVELS) < 1:
                break
        self.descend()

    def converge(self, rounds: int = MAX_ROUNDS, slack: float = 1.0) -> None:
        """A verdict needs states that fit, or a wrong first guess would throw out the pings that correct it."""
        self.descend()
        # The scale is of the water down to the beacons, which the rough depths may have mistaken.
        self.chain = BoatChain(self.layout, self.replies, self.x[self.layout["beacon_depth"]])
        self._judge()
        for _ in range(rounds):
            changes = self._step() / _SETTLED_GAIN, self._judge() / SETTLED_TRUST, self._learn() / _SETTLED_LEVELS
            if max(changes) < slack:
                break
        self.descend()

    def reconsidered(self) -> "SurveyFit":
        """Or a better fit that takes rejected pings back: a circle can outvote the one crossing that gives a depth."""
        ranged = self.replies.is_range
        rejected = ranged & (self.trust < 0.5)
        if rejected.sum() < _FEWEST_OUTVOTED:
            return self
        other = copy(self)
        other._left_out_var = np.zeros(len(ranged))
        widest_m = 2 * float(np.median(np.abs(self.residual_m[rejected])))
        for scale_m in np.geomspace(widest_m, 2 * np.hypot(self.range_sigma_m, self.gnss_sigma_m), 5):
            other.levels = self.levels.copy()
            other.levels[self.chain.row_levels[ranged]] = max(scale_m / 4, self.range_sigma_m) ** 2
            other.trust = np.where(ranged, (1 + (other.residual_m / scale_m) ** 2) ** -2, self.trust)
            other.descend()
        if (other.trust[rejected] > 0.5).sum() < _FEWEST_OUTVOTED:
            return self
        other.converge()
        return other if other.scores.sum() > self.scores.sum() else self

    def sigmas_from(self, x: Floats) -> float:
        """By how much the rows would differ under the constants `x`, against all their errors, slow ones included."""
        other = copy(self)
        other.move_to(x)
        problem = self.problem()
        apart = problem._replace(
            defects=0 * problem.defects, first_cov=0 * problem.first_cov, residuals=other.residual_m - problem.residuals
        )
        filtered = linear.solve(apart)[0]
        return float(np.sqrt(np.sum(filtered.innovations**2 / (filtered.predicted_var + problem.variances))))

    def _first_trust(self) -> Floats:
        variances_m2 = self.own_variances + self.levels[LEVEL.boat_white]
        return (self.residual_m**2 < _NEAR_SIGMAS**2 * variances_m2).astype(float)

    def _step(self, kept: Ints | None = None) -> float:
        """Gauss-Newton, halved until it gains. Returns the gain."""
        problem = self.problem()
        self.filtered, self.smoothed = linear.solve(self._curved(problem), kept)
        before = self._misfit(problem)
        start = self.states
        move = self.smoothed.corrections
        for _ in range(_HALVINGS):
            self.states = start + move
            # A bearing's residual is weighed by a distance, which the step must gain nothing by shrinking.
            expected_m = problem.residuals - np.einsum("ki,ki->k", problem.jacobians, move)
            line = self.chain.linearise(self.states, self.paths)
            residuals_m = np.where(self.replies.is_range, line.residuals, expected_m)
            gain = before - self._misfit(problem._replace(defects=line.defects, residuals=residuals_m))
            if gain > -_LEAST_GAIN:
                return gain
            move = move / 2
        self.states = start
        return 0.0

    def _curved(self, problem: linear.Problem) -> linear.Problem:
        """Far ranges go with the square of a depth. Without that curvature, steps would overshoot the surface."""
        depths = self.layout["beacon_depth"]
        down_m = self.states[0, depths] - self.states[0, self.layout.at.draught]
        pull = (problem.residuals / problem.variances) @ problem.jacobians[:, depths]
        curvature = np.maximum(-pull * down_m / (down_m**2 + 1e-4), 0.0)
        share = 1 / (1 + curvature * problem.first_cov[depths, depths])
        curved = problem._replace(first_cov=problem.first_cov.copy(), defects=problem.defects.copy())
        curved.first_cov[depths, depths] *= share
        curved.defects[0, depths] *= share
        return curved

    def _misfit(self, problem: linear.Problem) -> float:
        """With the defects and the residuals of the present states."""
        mean = self.stated.mean.copy()
        mean[self._places] *= 1 + self.states[0, self.layout.at.scale]
        first = (mean - self.states[0]) ** 2 / (self.stated.sigma**2 + problem.noise[0])
        driven = problem.noise[1:] > 0
        disturbances = problem.defects[1:][driven] ** 2 / problem.noise[1:][driven]
        return float(first.sum() + disturbances.sum() + np.sum(problem.residuals**2 / problem.variances)) / 2
