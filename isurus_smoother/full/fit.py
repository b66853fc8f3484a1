"""Iterates until the track, the verdicts on the measurements and the noise levels all agree with each other."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.mission import Mission
from isurus_nav.live import hypothesis as hyp
from isurus_nav.models import motion, state
from isurus_nav.models.prior import Prior, stationary_exposure
from isurus_smoother.full import judge, linear
from isurus_smoother.full.first_pass import FirstPass, Loss
from isurus_smoother.full.linearise import layout_of, linearise
from isurus_smoother.full.nodes import Dive

MAX_ROUNDS = 40
SETTLED_M = 0.002  # RMS movement of the track in a round
SETTLED_SHARE = 0.1  # of the track's sigma: a last movement above this is reported
SETTLED_LEVELS = 0.05  # change of any noise level, in its own standard deviations
UNKNOWN_START_M = 100.0
JUMP_LOG_COST = 15.0
FREEDOM_LOG_COST = 3.0  # about what a fit gains by bending to one outlier
JUMP_REACH_S = 120.0
PRIOR_REACH = 3.0  # a prior that is further off than this, in sigmas, is widened to match
LOG_LEVEL_VARIANCE = np.where(np.arange(state.LEVELS) == state.FIX_SLOW, 1.0, 6.0)


def in_true_metres(x: Floats) -> Floats:
    """A state with its position and its beacons as the mission states them."""
    true = x.copy()
    for index in (state.POSITION, *range(state.BEACONS, len(x), state.PER_BEACON)):
        true[index : index + 2] /= 1 + x[state.SCALE]
    return true


class Fit:
    """`jumps` are those of the first pass's losses that are taken to be real."""

    def __init__(self, dive: Dive, mission: Mission, prior: Prior, first: FirstPass, jumps: list[Loss]) -> None:
        self.dive, self.stated, self.prior, self.jumps = dive, prior, prior, jumps
        has_start = mission.start is not None and all(loss.suspect for loss in first.losses)
        self.states, self.levels = first.states.copy(), first.levels.copy()
        self.layout = layout_of(dive.nodes, dive.tallies, dive.since)
        self.layout.exposures[0] = stationary_exposure()
        self.trust = (first.verdicts == hyp.ACCEPTED)[self.layout.row_nodes].astype(float)
        self.bursts = first.verdicts == hyp.IN_BURST
        self.settled = False
        self.scores = np.zeros(len(dive.nodes))  # how well the rest of the dive predicts each node
        size = len(prior.mean)
        self._free = [] if has_start else [state.POSITION, state.POSITION + 1]
        self._free += [state.HEADING_OFFSET] if mission.heading_source == "gyro" else []
        self.links = motion.links_of(size)
        self._sources = judge.sources_of(dive.nodes, self.layout.row_nodes)
        self._left_out_var = np.zeros(len(self.trust))
        self._drives = np.zeros((state.LEVELS, size))
        for level in range(state.LEVELS):
            motion.process_noise(np.eye(state.LEVELS)[level], np.ones(state.LEVELS), 0.0, self._drives[level])
        # Where the first pass lost the vehicle, something moved it that no model knows of, at some unknown instant.
        self.jolts = np.zeros((len(dive.nodes), 2))  # variances of position and current
        for suspect, _, found in set(first.losses) - set(jumps):
            self.trust[(suspect <= self.layout.row_nodes) & (self.layout.row_nodes < found)] = 0.0
            self.bursts[suspect:found] = False
        for _, lost, found in jumps:
            jump_m2 = np.sum((self.states[found, :2] - self.states[max(found - 1, 0), :2]) ** 2)
            self.jolts[lost : found + 1] += np.array([jump_m2 + 1.0, 0.2**2]) / (found + 1 - lost)
            self.bursts[lost : found + 1] = False

    @property
    def own_variances(self) -> Floats:
        return self.levels[self.layout.row_levels] * self.layout.row_exposures + self.layout.row_fixed

    def converge(self) -> linear.Answer:
        """The last round's answer, with covariances."""
        for round_ in range(MAX_ROUNDS):
            answer = self.solve()
            moved_m = np.sqrt(np.mean(answer.corrections[:, :2] ** 2))
            self.states += answer.corrections
            flipped = self._judge(answer)
            changed = self._learn(answer) if round_ else np.inf
            still = moved_m < SETTLED_M * max(1.0, self.levels[state.RANGE_WHITE] ** 0.5 / 0.3)
            if still and changed < SETTLED_LEVELS and flipped < 0.1:
                break
        answer = self.solve(with_cov=True)
        self.states += answer.corrections
        spread_m2 = np.mean(answer.kept_cov[:, [0, 1], [0, 1]])
        self.settled = bool(np.mean(answer.corrections[:, :2] ** 2) < SETTLED_M**2 + SETTLED_SHARE**2 * spread_m2)
        return answer

    def solve(self, without: Bools | None = None, with_cov: bool = False) -> linear.Answer:
        """One linear step from the present states, which it leaves as they are."""
        dive, layout = self.dive, self.layout
        factors, defects, jacobians, residuals = linearise(
            self.states, dive.nodes, dive.tallies, dive.since, self.links, layout.row_nodes
        )
        self.prior = self._yielding_prior()
        defects[0] = self.prior.mean - self.states[0]
        noise = (layout.exposures * self.levels) @ self._drives
        noise[:, :2] += layout.blind_m2[:, None]
        noise[:, :4] += np.repeat(self.jolts, 2, axis=1)
        trust = self.trust if without is None else np.where(without, 0.0, self.trust)
        variances = judge.weighted_variance(self.own_variances, self._left_out_var, trust)
        problem = linear.Problem(
            self.links, factors, defects, self.prior.cov(), noise, layout.row_nodes, jacobians, residuals, variances
        )
        return linear.solve(problem, with_cov)

    def _yielding_prior(self) -> Prior:
        """The stated prior, with heavy tails: where the dive contradicts it, it gives way."""
        found, mean, sigma = in_true_metres(self.states[0]), self.stated.mean.copy(), self.stated.sigma.copy()
        for index in self._free:
            mean[index], sigma[index] = found[index], UNKNOWN_START_M if index < 2 else 1.0
        yields = sigma > 0
        yields[state.SCALE] = True
        return replace(self.stated, mean=mean, sigma=np.maximum(sigma, yields * np.abs(found - mean) / PRIOR_REACH))

    def _judge(self, answer: linear.Answer) -> float:
        nodes, rows, rates = self.dive.nodes, self.layout.row_nodes, judge.outlier_rates(self.trust, self._sources)
        trust, self.scores = judge.trust_in(
            nodes, rows, answer.left_out, answer.left_out_var, self.own_variances, rates, self.bursts
        )
        change = trust - self.trust
        # All rows are judged at once, so two that hang on each other would take turns if nothing damped them.
        self.trust += np.where(self.trust + change < 0.01, 1.0, 0.7) * change
        self._left_out_var = answer.left_out_var
        return float(np.abs(change).max(initial=0.0))

    def _learn(self, answer: linear.Answer) -> float:
        """Scales each level by the noise seen over the noise expected (Fellner and Schall); returns the most change."""
        layout, levels = self.layout, self.levels
        pulls = answer.pull**2
        seen = levels * np.sum(layout.exposures * (pulls @ self._drives.T), axis=0)
        expected = levels * np.sum(layout.exposures * (answer.stiffness @ self._drives.T), axis=0)
        total = answer.left_out_var + self.own_variances
        share = self.trust * levels[layout.row_levels] * layout.row_exposures / total
        seen += np.bincount(layout.row_levels, share * answer.left_out**2 / total, state.LEVELS)
        expected += np.bincount(layout.row_levels, share, state.LEVELS)

        # A weak log-normal prior holds the levels that this dive says little about.
        restoring = 2 * np.log(state.LEVEL_GUESS / levels) / LOG_LEVEL_VARIANCE
        ballast = 2 / LOG_LEVEL_VARIANCE
        expected = np.maximum(expected, 0.0)
        ratio = (seen + np.maximum(restoring, 0) + ballast) / (expected + np.maximum(-restoring, 0) + ballast)
        self.levels = np.maximum(levels * ratio.clip(0.1, 10.0), state.LEVEL_FLOOR)

        for column, axes in enumerate((slice(0, 2), slice(2, 4))):
            stiffness = np.maximum(answer.stiffness[:, axes].sum(axis=1), 1e-12)
            self.jolts[:, column] *= np.sqrt(pulls[:, axes].sum(axis=1) / stiffness).clip(0.5, 2.0)
        return float(np.max(np.abs(np.log(self.levels / levels)) * np.sqrt(expected / 2)))


def best_fit(dive: Dive, mission: Mission, prior: Prior, first: FirstPass) -> tuple[Fit, linear.Answer]:
    """The converged fit, with a jump only where the measurements around it are much better explained by one."""
    fit = Fit(dive, mission, prior, first, first.losses)
    answer = fit.converge()
    if first.losses:
        steady = Fit(dive, mission, prior, first, [])
        steady_answer = steady.converge()
        # Jolts that can follow a run of outliers one by one explain anything, so each degree of freedom has its price.
        freedom = np.sum(np.repeat(fit.jolts, 2, axis=1) * answer.stiffness[:, :4], axis=1)
        gain, jumps = fit.scores - steady.scores - FREEDOM_LOG_COST * freedom, []
        for loss in first.losses:
            span_s = dive.time_s[[loss.suspect, loss.found]] + [-JUMP_REACH_S, JUMP_REACH_S]
            if gain[slice(*np.searchsorted(dive.time_s, span_s))].sum() > JUMP_LOG_COST:
                jumps.append(loss)
        if not jumps:
            return steady, steady_answer
        if len(jumps) < len(first.losses):
            fit = Fit(dive, mission, prior, first, jumps)
            answer = fit.converge()
    return fit, answer
