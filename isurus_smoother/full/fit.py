"""Iterates until the track, the verdicts on the measurements and the noise levels all agree with each other."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_nav.live.bank import ACCEPTED, IN_BURST, REFLECTED
from isurus_nav.models.blocks import LEVEL, LEVELS, lacks_depth
from isurus_nav.models.faults import Fault
from isurus_nav.models.layout import Layout
from isurus_nav.models.measurements.kind import BY_SURFACE, DIRECT
from isurus_nav.models.outliers import log_normal_density
from isurus_nav.models.prior import Prior, in_true_metres
from isurus_nav.models.sources import FIRST_BEACON
from isurus_smoother.full import judge, linear
from isurus_smoother.full.first_pass import FirstPass
from isurus_smoother.full.linearise import Chain
from isurus_smoother.full.pace import Pace
from isurus_smoother.full.prepared import Prepared
from isurus_smoother.full.roughness import DORMANT, Roughness
from isurus_smoother.full.shared import believed

MAX_ROUNDS = 40
ROUGHENING_ROUNDS = 12  # the shape of a spell would go on changing long after the track has settled
SETTLED_M = 0.002  # RMS movement of the track in a round, with ranges of USUAL_RANGE_M or better
USUAL_RANGE_M = 0.3
SETTLED_SHARE = 0.1  # of the track's sigma: a last movement above this is reported
SETTLED_LEVELS = 0.05  # change of any noise level, in its own standard deviations
SETTLED_TRUST = 0.1
CALM_SHARE = 0.05  # a dive that is rough for less of its time counts as calm
REBOUND = 0.6  # a step that undoes this much of the last is halved
UNKNOWN_START_M = 100.0
PRIOR_REACH = 3.0  # a prior that is further off than this, in sigmas, is widened to match
BURST_SIGMAS = 3.0
SPAN_LOG_COST = 6.0  # of each shock, and each run of false or reflected ranges: their instants are fitted
_LOG_VARIANCE = np.array([level.log_variance for level in LEVELS])


@dataclass(frozen=True)
class Shock:
    """Variance that some states of one block gain over a span of epochs. The fit learns where in the span it lies."""

    block: str
    beacon: int
    first: int
    variances: Floats
    fault: Fault | None = None

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + len(self.variances))

    def states(self, layout: Layout) -> Ints:
        return layout[self.block] if self.beacon < 0 else layout.of_beacon(self.block, self.beacon)


@dataclass(frozen=True)
class Rival:
    """Another fit that the dive does not rule out."""

    layout: Layout
    apart: Floats  # its states at each epoch, less those of the fit
    weight: float

    def covering(self, layout: Layout, states: Ints, epochs: slice) -> Floats:
        """What it adds to the covariance of these states."""
        here, there = layout.shared_with(self.layout)
        apart = np.zeros((len(self.apart[epochs]), layout.size))
        apart[:, here] = self.apart[epochs, there]
        return self.weight * apart[:, states, None] * apart[:, None, states]


class Fit:
    """Its arrays are replaced and never changed, so that a shallow copy can go its own way."""

    echo_share = 1.0  # of the usual detour of an echo

    def __init__(self, dive: Prepared, first: FirstPass, has_start: bool) -> None:
        self.dive, self.has_start, self.levels = dive, has_start, first.levels
        self.roughness = Roughness.guessed(dive, np.broadcast_to(first.regimes, len(dive.epochs)))
        self.faults: tuple[Fault, ...] = ()
        self.shocks: tuple[Shock, ...] = ()
        self.states = first.states
        self.north_rad = 0.0  # the declination that the prior adds to the headings, beyond the mission's
        self.rival: Rival | None = None
        self._found_depths_m = first.states[-1, first.layout["beacon_depth"]]
        self._lay_out(first.layout, DORMANT if self.roughness.in_reckoning else frozenset())
        self.trust = (first.verdicts <= REFLECTED)[self.chain.row_epochs].astype(float)
        self.modes = np.where(first.verdicts <= IN_BURST, first.verdicts, ACCEPTED)  # of each epoch
        self.yields = True  # a prior that the dive contradicts gives way
        self.settled = False
        self.scores = np.zeros(len(dive.epochs))  # how well the rest of the dive predicts each epoch
        self._left_out_var = np.zeros(len(self.trust))
        self._last_move_m, self._share = np.zeros(1), 1.0
        self.filtered: linear.Filtered
        self.smoothed: linear.Smoothed

    def _lay_out(self, before: Layout, suspects: frozenset[str]) -> None:
        self.layout = layout = Layout(replace(self.dive.setup, suspects=suspects))
        self.chain, self.stated = Chain(layout, self.dive.epochs, self.dive.paths_m), Prior.of(layout)
        self.stated.mean[layout.at.heading_offset] += self.north_rad
        for state, beacon, depth_m in zip(
            layout["beacon_depth"], self.dive.mission.beacons, self._found_depths_m, strict=True
        ):
            if not beacon.moving and lacks_depth(layout.setup, beacon) and depth_m > self.stated.mean[state]:
                self.stated.mean[state] = self.stated.sigma[state] = depth_m
        here, there = layout.shared_with(before)
        states = np.zeros((len(self.states), layout.size))
        states[:, here] = self.states[:, there]
        self.states = states

    def carrying(self, blocks: frozenset[str]) -> "Fit":
        """A copy that has these dormant blocks too."""
        fit = copy(self)
        if not blocks <= self.layout.setup.suspects:
            fit._lay_out(self.layout, blocks | self.layout.setup.suspects)
        return fit

    def dropping(self, blocks: frozenset[str]) -> "Fit":
        fit = copy(self)
        fit._lay_out(self.layout, self.layout.setup.suspects - blocks)
        return fit

    def measuring(self, dive: Prepared) -> "Fit":
        """A copy on the same epochs, of which others may measure something. Those that are new to it are believed."""
        fit, trust = copy(self), np.ones(len(dive.epochs))
        trust[self.chain.row_epochs] = self.trust
        fit.dive, fit.roughness = dive, self.roughness.on(dive)
        fit._lay_out(self.layout, self.layout.setup.suspects)
        fit.trust = trust[fit.chain.row_epochs]
        fit.modes = np.where(dive.aiding & ~self.dive.aiding, ACCEPTED, self.modes)
        fit._left_out_var = np.zeros(len(fit.trust))
        return fit

    def with_north(self, north_rad: float) -> "Fit":
        fit = copy(self)
        mean = self.stated.mean.copy()
        mean[self.layout.at.heading_offset] += north_rad - self.north_rad
        fit.stated = replace(self.stated, mean=mean)
        fit.north_rad = north_rad
        return fit

    @property
    def own_variances(self) -> Floats:
        return self.chain.own_variances(self.levels)

    @property
    def range_sigma_m(self) -> float:
        """The white noise of the noisier kind of beacon; or the first guess at it, if there is none."""
        levels = self.chain.row_levels[self.chain.row_sources >= FIRST_BEACON]
        return float(np.sqrt(self.levels[levels if len(levels) else [LEVEL.range]].max()))

    @property
    def paths(self) -> Ints:
        return np.where(self.modes == REFLECTED, BY_SURFACE, DIRECT)

    @property
    def track_m(self) -> Floats:
        """North and east at each epoch, in true metres from the centre."""
        return self.states[:, self.layout["position"]] / (1 + self.states[0, self.layout.at.scale])

    @property
    def kept(self) -> Ints:
        """The states whose covariance is wanted at every epoch."""
        return np.concatenate([self.layout[name] for name in ("position", "scale", "dive_drift", "current")])

    def prior(self, yields: bool = False) -> Prior:
        """As the mission or other dives state it, but wide where a fault is admitted, or where nothing is stated."""
        layout, found = self.layout, in_true_metres(self.layout, self.states[0])
        prior = believed(self.stated, self.dive.from_other_dives)
        for fault in self.faults:
            prior = fault.admitted_to(prior)
        mean, sigma = prior.mean.copy(), prior.sigma.copy()
        if yields:
            sigma = np.maximum(sigma, (sigma > 0) * np.abs(found - mean) / PRIOR_REACH)
        if not self.has_start:
            mean[layout["position"]], sigma[layout["position"]] = found[layout["position"]], UNKNOWN_START_M
        if self.dive.mission.heading_source == "gyro":
            mean[layout.at.heading_offset], sigma[layout.at.heading_offset] = found[layout.at.heading_offset], 1.0
        return replace(prior, mean=mean, sigma=sigma)

    def problem(self) -> linear.Problem:
        """Linearised about the present states."""
        line, prior = self.chain.linearise(self.states, self.paths), self.prior(self.yields)
        line.defects[0] = prior.mean - self.states[0]
        noise = self.chain.noise(self.levels)
        self.roughness.add_to(noise, self.layout)
        for shock in self.shocks:
            noise[shock.span, shock.states(self.layout)] += shock.variances[:, None]
        return self.chain.problem(line, prior.cov(), noise, self.variances(self.trust))

    def variances(self, trust: Floats) -> Floats:
        return judge.weighted_variance(self.own_variances, self._left_out_var, trust)

    def converge(self, rounds: int = MAX_ROUNDS, slack: float = 1.0) -> None:
        for _ in self.rounds(rounds, slack):
            pass

    def rounds(self, most: int, slack: float) -> Iterator[int]:
        """Yields how many are left, after each that has not settled the fit."""
        self._last_move_m, self._share = np.zeros(1), 1.0
        pace = Pace(LEVEL.size)
        for round_ in range(most):
            if self.roughness.in_reckoning != ((suspects := self.layout.setup.suspects) >= DORMANT):
                self._lay_out(self.layout, suspects ^ DORMANT)
            moved_m2 = self._step()
            flipped = self._judge()
            variances = self._left_out_var + self.own_variances
            self.echo_share = judge.likeliest_echo_share(self.chain, self.smoothed.left_out, variances, self._rates())
            # Levels must not outrun faults or spells that explain the same noise. A trial's odds are for plain steps.
            if not self.yields or self.faults or self.roughness.share > CALM_SHARE:
                pace = Pace(LEVEL.size)
            changed = self._learn(pace) if round_ else np.inf
            if 0 < round_ <= ROUGHENING_ROUNDS:
                # In a trial it only shrinks, or a fault would be credited with what more rounds gain.
                self.roughness = self.roughness.learnt(self.smoothed, self.layout, may_grow=self.yields)
            still_m = SETTLED_M * max(1.0, self.range_sigma_m / USUAL_RANGE_M)
            if max(moved_m2**0.5 / still_m, changed / SETTLED_LEVELS, flipped / SETTLED_TRUST) < slack:
                return
            yield most - 1 - round_

    def finish(self) -> None:
        """A last step, with covariances."""
        moved_m2 = self._step(self.kept)
        # In a pause of hours, a variance is the difference of two huge numbers, and may have either sign.
        spread_m2 = np.mean(np.abs(self.smoothed.kept_cov[:, [0, 1], [0, 1]]))
        self.settled = bool(moved_m2 < SETTLED_M**2 + SETTLED_SHARE**2 * spread_m2)
        if self.rival:
            self.smoothed.kept_cov[:] += self.rival.covering(self.layout, self.kept, slice(None))
            self.filtered.last_cov[:] += self.rival.covering(self.layout, np.arange(self.layout.size), slice(-1, None))[
                0
            ]

    def _step(self, kept: Ints | None = None) -> float:
        filtered, smoothed = linear.solve(self.problem(), kept)
        unkept = np.empty(0)  # of a long dive, several fits are held at once
        self.filtered = filtered._replace(crosses=unkept, kept_rows=unkept)
        self.smoothed = smoothed._replace(corrections=unkept)
        move = smoothed.corrections
        move_m = move[:, self.layout["position"]]
        # The travel time has kinks in the layers, across which whole steps would go to and fro.
        rebound = -np.sum(move_m * self._last_move_m) > REBOUND * np.sum(self._last_move_m**2)
        self._share, self._last_move_m = self._share / 2 if rebound else min(1.5 * self._share, 1.0), move_m
        move *= self._share
        move += self.states
        self.states = move
        return float(np.mean((self._share * move_m) ** 2))

    def _in_burst(self, residuals: Floats) -> Bools:
        """However loosely the others hold the track, it must not be drawn onto ranges that only repeat one error."""
        return (self.modes[self.chain.row_epochs] == IN_BURST) & (residuals**2 > BURST_SIGMAS**2 * self.own_variances)

    def _rates(self) -> Floats:
        in_burst = self.modes[self.chain.row_epochs] == IN_BURST
        return judge.outlier_rates(self.chain, np.maximum(self.trust, in_burst))

    def _judge(self) -> float:
        """Returns the most change."""
        chain, left_out, self._left_out_var = self.chain, self.smoothed.left_out, self.smoothed.left_out_var
        variances = self._left_out_var + self.own_variances
        right, wrong = judge.log_densities(chain, left_out, variances, self._rates(), self.echo_share)
        right[chain.row_epochs[self._in_burst(left_out)]] = -np.inf
        self.scores = np.logaddexp(right, wrong)
        change = np.exp(right - self.scores)[chain.row_epochs] - self.trust
        # All rows are judged at once, so two that hang on each other would take turns if nothing damped them.
        self.trust = self.trust + np.where(self.trust + change < 0.01, 1.0, 0.7) * change
        return float(np.abs(change).max(initial=0.0))

    def _learn(self, pace: Pace | None = None) -> float:
        """Scales each level by the noise seen over the noise expected (Fellner and Schall); returns the most change."""
        chain, levels, found = self.chain, self.levels, self.smoothed
        learnt = np.flatnonzero(chain.drives["level"] >= 0)
        states, driven = chain.drives["state"][learnt], chain.drives["level"][learnt]
        total = found.left_out_var + self.own_variances
        shares = self.trust * chain.row_exposures / total
        seen, expected = (
            levels * np.bincount(driven, (chain.exposures.T @ of_states)[learnt, states], LEVEL.size)
            + levels * np.bincount(chain.row_levels, of_rows, LEVEL.size)
            for of_states, of_rows in (
                (found.adjoint**2, shares * found.left_out**2 / total),
                (found.information, shares),
            )
        )

        # A weak log-normal prior holds the levels that this dive says little about.
        restoring, damping = 2 * np.log(self.layout.level_guess / levels) / _LOG_VARIANCE, 2 / _LOG_VARIANCE
        expected = np.maximum(expected, 0.0)
        ratio = (seen + np.maximum(restoring, 0) + damping) / (expected + np.maximum(-restoring, 0) + damping)
        floor = self.layout.level_floor
        step = np.log(np.maximum(ratio.clip(0.1, 10.0), floor / levels))
        self.levels = np.maximum(levels * np.exp(pace.lengthened(step) if pace else step), floor)
        self.shocks = tuple(map(self._sharpened, self.shocks))
        return float(np.max(np.abs(step) * np.sqrt(expected / 2)))

    def _sharpened(self, shock: Shock) -> Shock:
        where = shock.span, shock.states(self.layout)
        seen, expected = (self.smoothed.adjoint[where] ** 2).sum(axis=1), self.smoothed.information[where].sum(axis=1)
        return replace(shock, variances=shock.variances * np.sqrt(seen / np.maximum(expected, 1e-12)).clip(0.5, 2.0))

    def freedom(self, shock: Shock) -> Floats:
        """The degrees of freedom that a shock takes at each of its epochs."""
        return shock.variances * self.smoothed.information[shock.span, shock.states(self.layout)].sum(axis=1)

    def log_evidence(self) -> float:
        """The density of the measurements, each as predicted from those before, times the priors of the noise levels.

        Unlike a sum of residuals it pays for every state that is added, so it compares fits with different faults.
        """
        chain, own, rates, left_out = self.chain, self.own_variances, self._rates(), self.smoothed.left_out
        right, wrong = judge.log_densities(
            chain, self.filtered.innovations, self.filtered.predicted_var + own, rates, self.echo_share
        )
        spans, in_burst = len(self.shocks), self._in_burst(left_out)
        for source in range(FIRST_BEACON, len(chain.model.sources)):
            its = chain.row_sources == source
            lies = np.flatnonzero(its & in_burst)
            step_m = np.diff(left_out[lies], prepend=np.inf)
            right[chain.row_epochs[lies]] = np.log1p(-rates[lies]) + log_normal_density(step_m, 2 * own[lies])
            modes = self.modes[chain.row_epochs[its & (in_burst | (self.trust > 0.5))]]
            spans += int(np.sum((np.diff(modes, prepend=ACCEPTED) != 0) & (modes != ACCEPTED)))
        of_levels = np.sum(np.log(self.levels / self.layout.level_guess) ** 2 / _LOG_VARIANCE) / 2
        return float(np.logaddexp(right, wrong).sum() - SPAN_LOG_COST * spans - of_levels - self.roughness.log_cost())
