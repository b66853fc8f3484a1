"""The devices that make the estimators fast change none of their answers."""

from copy import copy

import numpy as np
import pytest
from kinematic import dive

from isurus_core.jit import numba
from isurus_nav.models import lanes
from isurus_nav.models.algebra import carry_matrix
from isurus_nav.models.faults import SWING, Fault
from isurus_nav.models.layout import LINK
from isurus_smoother.full import linear, trials
from isurus_smoother.full.first_pass import first_pass
from isurus_smoother.full.fit import MAX_ROUNDS, Fit
from isurus_smoother.full.pace import Pace
from isurus_smoother.full.prepared import prepare

SIZE = 11
FEEDS, DECAYS = [(0, 2), (1, 2), (0, 7), (2, 4), (9, 7), (4, 5)], [2, 4, 9, 10]
LINKS = np.array([(*pair, 0, 0.0) for pair in (*FEEDS, *zip(DECAYS, DECAYS, strict=True))], LINK)


def transition(factors):
    feeding, kept = np.eye(SIZE), np.ones(SIZE)
    feeding[tuple(np.transpose(FEEDS))] = factors[: len(FEEDS)]
    kept[DECAYS] += factors[len(FEEDS) :]
    return kept[:, None] * feeding


def test_the_vector_loops_serve_every_length_and_write_no_further():
    @numba.njit
    def both(target, first, second):
        lanes.combine(target, (1.0, 2.0, -0.5), (target, first, second))
        return lanes.dot(target, second)

    for count in range(2 * lanes.LANES + 2):
        room, first, second = np.random.default_rng(count).normal(size=(3, count + 3))
        expected = np.r_[(room + 2 * first - second / 2)[:count], room[count:]]
        assert both(room[:count], first, second) == pytest.approx(expected[:count] @ second[:count])
        np.testing.assert_allclose(room, expected)


def test_a_covariance_is_carried_as_by_the_whole_matrix():
    rng = np.random.default_rng(1)
    root, factors = rng.normal(size=(SIZE, SIZE)), rng.uniform(-1, 0, len(LINKS))
    cov, moved = root @ root.T, transition(factors) @ root
    carry_matrix(cov, LINKS, factors, np.unique(np.array(FEEDS)[:, 0]))
    np.testing.assert_allclose(cov, moved @ moved.T, atol=1e-12)


def test_states_that_decay_for_long_or_at_once_are_solved_as_by_a_plain_smoother():
    rng, count = np.random.default_rng(2), 2 * linear.RESCALED_EPOCHS + 50
    factors = rng.normal(0, 0.2, (count, len(LINKS)))
    factors[:, len(FEEDS) :] = [-0.01, -0.7, -1.0, -0.999]
    noise, defects, jacobians = rng.uniform(0.1, 1, (count, SIZE)), *rng.normal(size=(2, count, SIZE))
    read = rng.normal(size=count)
    problem = linear.Problem(
        LINKS, factors, defects, np.eye(SIZE), noise, np.arange(count), jacobians, read, np.ones(count)
    )

    x, cov, steps = np.zeros(SIZE), np.eye(SIZE), []
    for k, step in enumerate(map(transition, factors)):
        ahead, ahead_cov = step @ x + defects[k], step @ cov @ step.T + np.diag(noise[k])
        steps.append((x, cov, ahead, ahead_cov, cov @ step.T @ np.linalg.inv(ahead_cov)))
        gain = ahead_cov @ jacobians[k] / (jacobians[k] @ ahead_cov @ jacobians[k] + 1)
        x, cov = ahead + gain * (read[k] - jacobians[k] @ ahead), ahead_cov - np.outer(gain, jacobians[k] @ ahead_cov)
        cov = (cov + cov.T) / 2

    found = linear.solve(problem, np.arange(SIZE), with_next=True)[1]
    for k, (before, before_cov, ahead, ahead_cov, gain) in reversed(list(enumerate(steps))):
        information = np.linalg.solve(ahead_cov, np.linalg.solve(ahead_cov, ahead_cov - cov).T)
        np.testing.assert_allclose(found.corrections[k], x, atol=1e-5)
        np.testing.assert_allclose(found.kept_cov[k], cov, atol=1e-5)
        np.testing.assert_allclose(found.information[k], np.diag(information), atol=1e-5)
        np.testing.assert_allclose(found.next_information[k], np.diag(information, 1), atol=1e-5)
        x, cov = before + gain @ (x - ahead), before_cov + gain @ (cov - ahead_cov) @ gain.T


def first_guess(flown):
    *_, causal, prepared = prepare(flown.log, flown.mission)
    return Fit(prepared, first_pass(causal, started=True)[0], has_start=True)


def test_longer_steps_reach_the_same_fit_in_fewer_rounds(monkeypatch):
    paced = first_guess(dive(duration_s=2400.0))
    plain = copy(paced)
    paced_rounds = len(list(paced.rounds(MAX_ROUNDS, 1.0)))
    monkeypatch.setattr(Pace, "lengthened", lambda _, step: step)
    assert paced_rounds < 0.7 * len(list(plain.rounds(MAX_ROUNDS, 1.0)))
    assert paced.log_evidence() > plain.log_evidence() - 0.2
    np.testing.assert_allclose(paced.track_m, plain.track_m, atol=0.02)


def test_only_a_trial_that_cannot_matter_is_given_up():
    fit = first_guess(dive(beacon_moves=lambda ids, time_s: 8.0 * (ids == "B") * (time_s > 450)))
    fit.converge()
    wrong = Fault(SWING)
    whole = trials.refit(trials.with_fault(fit, wrong))
    assert trials.refit(trials.with_fault(fit, wrong), needed=whole) == whole
    assert trials.refit(trials.with_fault(fit, wrong), needed=whole + 1000) != whole
