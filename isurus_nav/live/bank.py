"""One step of the bank: move every hypothesis to the node, then split each into believing it and not."""

import math
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.mission import Mission
from isurus_nav.compiled import compiled
from isurus_nav.live import hypothesis as hyp
from isurus_nav.live import learning, record, starting
from isurus_nav.live.hypothesis import LOG_WEIGHT, NOTES, STATE, copy_hypothesis
from isurus_nav.models import motion, observation, state
from isurus_nav.models.observation import KIND, correct, normal_density, observe, project
from isurus_nav.models.prior import Prior, stationary_exposure
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import pair

GYRO_OFFSETS = 10
DOUBT_LOG_WEIGHT = -5.0
MOST_BEACONS_DOUBTED = 6
SLIP_OUTLIER_RATE = 0.05


class Belief(NamedTuple):
    """All that the filter knows after a node. A step makes a new one, so an old one is a point to rewind to."""

    bank: Floats
    learner: Floats
    recent: Floats


def first_belief(mission: Mission, prior: Prior, started: bool) -> Belief:
    """The mission as stated and, less likely, as doubted; for a gyro, each at offsets all round the compass."""
    beliefs = [prior, prior.doubted()]
    if mission.heading_source == "compass" and 3 <= len(mission.beacons) <= MOST_BEACONS_DOUBTED:
        beliefs += [prior.with_beacon_astray(index) for index in range(len(mission.beacons))]
    slow = np.empty(len(prior.mean))
    motion.process_noise(stationary_exposure(), state.LEVEL_GUESS, 0.0, slow)
    offsets = GYRO_OFFSETS if mission.heading_source == "gyro" else 1
    bank = []
    for family, belief in enumerate(beliefs):
        for turn in range(offsets):
            mean, cov = belief.mean.copy(), belief.cov() + np.diag(slow)
            if offsets > 1:
                mean[state.HEADING_OFFSET] = math.remainder(math.tau * turn / offsets, math.tau)
                cov[state.HEADING_OFFSET, state.HEADING_OFFSET] = (math.pi / offsets) ** 2
            # The gyro's own zero comes first, for as long as nothing tells the offsets apart.
            bank.append(hyp.pack(mean, cov, bool(family) * DOUBT_LOG_WEIGHT - (0.5 if turn else 0.0), family))
    return Belief(np.array(bank), learning.first_learner(), starting.first_recent(started))


@compiled
def _predict(bank: Floats, learner: Floats, before: Tally, tally: Tally, links: Ints) -> None:
    size = bank.shape[2]
    exposure, noise, factors = np.zeros(state.LEVELS), np.empty(size), np.empty(len(links))
    blind_m2 = motion.exposures(before, tally, exposure)
    motion.process_noise(exposure, learning.levels_of(learner), blind_m2, noise)
    for index in range(len(bank)):
        one = bank[index]
        motion.move(one[STATE], before, tally, links, factors)
        motion.carry_matrix(one[:size], links, factors, False)
        for k in range(size):
            one[k, k] += noise[k]
        one[NOTES, hyp.PARENT], one[NOTES, hyp.VERDICT], one[NOTES, hyp.RESIDUAL] = index, hyp.UNSTARTED, math.nan
        if index == 0:
            learning.carry(learner, links, factors, exposure)


@compiled
def _curvature_m2(one: Floats, beacon: int) -> float:
    """The variance that a range gains because its circle bends away within a wide uncertainty."""
    b = state.BEACONS + state.PER_BEACON * beacon
    away_m = pair(one[STATE], state.POSITION) - pair(one[STATE], b)
    along = 1j * away_m / max(abs(away_m), 1e-9)
    spread_m2 = 0.0
    for i, weight_i in ((0, along.real), (1, along.imag), (b, -along.real), (b + 1, -along.imag)):
        spread_m2 += weight_i * (along.real * (one[i, 0] - one[i, b]) + along.imag * (one[i, 1] - one[i, b + 1]))
    return 0.75 * spread_m2**2 / (abs(away_m) ** 2 + abs(spread_m2) + 1e-9)


@compiled
def _keep_turning_unknown(one: Floats, before: Floats) -> None:
    """Turning the whole dive changes no range, but which states that moves depends on where they are.

    So the covariance follows each correction, as in an invariant filter. Left alone, it would come to claim a bearing
    that nothing has measured.
    """
    size = one.shape[1]
    for index in range(size):
        is_beacon = index >= state.BEACONS and (index - state.BEACONS) % state.PER_BEACON == 0
        if is_beacon or index in (state.POSITION, state.CURRENT, state.CURRENT_RATE, state.SHEAR):
            swing = 1j * (pair(one[STATE], index) - pair(before, index))
            motion.link_matrix(one[:size], index, state.HEADING_OFFSET, swing.real)
            motion.link_matrix(one[:size], index + 1, state.HEADING_OFFSET, swing.imag)


@compiled
def _split(
    doubter: Floats, believer: Floats, learner: Floats, teaches: bool, node: Floats, tally: Tally, since: Tally
) -> None:
    """Two copies of a hypothesis become the one that rejects the node's measurement and the one that takes it."""
    size, kind, time_s, beacon = believer.shape[1], node[KIND], node[observation.TIME], int(node[observation.BEACON])
    jacobian, cross = np.empty(size), np.empty(size)
    level, exposure, fixed = observation.noise_terms(node, tally, since)
    own = exposure * math.exp(learner[level, learning.LOG_LEVEL])
    if kind == observation.RANGE:
        rate, fixed = doubter[hyp.RECORDS, 4 * beacon + hyp.OUTLIER_RATE], fixed + _curvature_m2(doubter, beacon)
    else:
        rate = doubter[NOTES, hyp.FIX_OUTLIER_RATE] if kind == observation.FIX else SLIP_OUTLIER_RATE
    wrong, right, residual, variance = rate, math.log(1 - rate), 0.0, 1.0
    for axis in range(observation.row_count(node, tally, since)):
        residual = observe(believer[STATE], node, tally, since, axis, jacobian)
        variance = project(believer[:size], jacobian, cross) + own + fixed
        right -= 0.5 * (residual**2 / variance + math.log(math.tau * variance))
        wrong *= observation.outlier_density(kind, residual)
        if teaches and residual**2 < 12 * variance:
            learning.learn(learner, jacobian, cross, residual, variance, level, own)
        correct(believer[STATE], believer[:size], cross, residual, variance)
    _keep_turning_unknown(believer, doubter[STATE])

    doubter[NOTES, hyp.VERDICT], believer[NOTES, hyp.VERDICT] = hyp.REJECTED, hyp.ACCEPTED
    doubter[NOTES, hyp.RESIDUAL] = believer[NOTES, hyp.RESIDUAL] = residual
    if kind == observation.RANGE:
        if record.in_burst(doubter, beacon, time_s):
            wrong += 0.6 * normal_density(residual - doubter[hyp.BURSTS, 4 * beacon + hyp.BURST_M], 1.5 * own)
        record.note_hit(believer, beacon, time_s)
        if record.note_miss(doubter, beacon, time_s, residual, math.sqrt(own)):
            doubter[NOTES, hyp.VERDICT] = hyp.IN_BURST
    elif kind == observation.FIX:
        doubter[NOTES, hyp.FIX_OUTLIER_RATE] = record.next_outlier_rate(rate, False)
        believer[NOTES, hyp.FIX_OUTLIER_RATE] = record.next_outlier_rate(rate, True)
        doubter[NOTES, hyp.FIX_MISSES] += 1
        believer[NOTES, hyp.FIX_MISSES] = 0
    believer[NOTES, hyp.TAKEN] += kind != observation.BEAT
    believer[NOTES, LOG_WEIGHT] += right
    doubter[NOTES, LOG_WEIGHT] += -1e300 if kind == observation.KNOWN else math.log(wrong + 1e-300)


@compiled
def step(
    bank: Floats,
    learner: Floats,
    recent: Floats,
    fresh: Floats,
    links: Ints,
    node: Floats,
    before: Tally,
    tally: Tally,
    since: Tally,
) -> tuple[Floats, Floats, Floats]:
    """The next belief. The tallies are those of the last node, of this one, and of its `SINCE_S`."""
    bank, learner, recent = bank.copy(), learner.copy(), recent.copy()
    _predict(bank, learner, before, tally, links)
    if observation.row_count(node, tally, since) == 0:
        return bank, learner, recent
    bank = starting.consider(bank, fresh, recent, node, tally)
    if not recent[starting.SHARED, starting.STARTED] and node[KIND] != observation.BEAT:
        return bank, learner, recent
    split = np.empty((2 * len(bank), bank.shape[1], bank.shape[2]))
    for index in range(len(bank)):
        copy_hypothesis(split[2 * index], bank[index])
        copy_hypothesis(split[2 * index + 1], bank[index])
        _split(split[2 * index], split[2 * index + 1], learner, index == 0, node, tally, since)
    return hyp.reduce(split), learner, recent
