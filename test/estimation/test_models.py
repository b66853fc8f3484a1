"""The full method's models and its linear solver, against finite differences and dense algebra."""

import numpy as np
import pytest
from kinematic import dive

from isurus_core.log import Positions
from isurus_nav.models import motion, observation, state
from isurus_nav.models.prior import prior_of
from isurus_smoother.full import linear
from isurus_smoother.full.nodes import dive_of

ARM = {"forward": 0.6, "starboard": -0.2, "down": 0.15}


def tallied(dvl):
    flown = dive(duration_s=130.0, dvl=dvl, surfaced=lambda time_s: time_s > 103)
    flown = flown.with_mission(mounts=dict.fromkeys(("lbl", "gnss", "dvl", "depth"), ARM))
    flown = flown.with_log(positions=Positions(*np.array([[104.0], [5.0], [7.0], [1.0]])))
    prior = prior_of(flown.mission)
    x = prior.mean + np.random.default_rng(2).normal(0, 0.05, len(prior.mean))
    return dive_of(flown.log, flown.mission, prior.centre_m), x


def in_the_turn(nodes, kind):
    return np.flatnonzero((nodes.nodes[:, observation.KIND] == kind) & (nodes.time_s > 103.5))[0]


def differences(function, x):
    return np.array([(function(x + nudge) - function(x - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(x))]).T


def dense(links, factors, size):
    transition = np.eye(size)
    for column in range(size):
        moved = transition[:, column].copy()
        motion.carry_vector(moved, links, factors, False)
        transition[:, column] = moved
    return transition


@pytest.mark.parametrize("dvl", [False, True])
def test_the_motion_jacobian(dvl):
    nodes, x = tallied(dvl)
    links = motion.links_of(len(x))
    factors, k = np.empty(len(links)), in_the_turn(nodes, observation.BEAT)

    def moved(before):
        after = before.copy()
        motion.move(after, nodes.tallies[k - 8], nodes.tallies[k], links, factors)
        return after

    numeric = differences(moved, x)
    moved(x)
    np.testing.assert_allclose(dense(links, factors, len(x)), numeric, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "axis"),
    [
        (observation.RANGE, 0),
        *((kind, axis) for kind in (observation.FIX, observation.KNOWN, observation.BEAT) for axis in (0, 1)),
    ],
)
def test_each_measurements_jacobian(kind, axis):
    nodes, x = tallied(dvl=kind == observation.BEAT)
    k, jacobian = in_the_turn(nodes, kind), np.empty(len(x))

    def predicted(at):
        return -observation.observe(at, nodes.nodes[k], nodes.tallies[k], nodes.since[k], axis, jacobian)

    numeric = differences(predicted, x)
    predicted(x)
    # The slip's slope in the heading is taken where the slip is zero, on purpose.
    compared = np.arange(len(x)) != (state.HEADING_OFFSET if kind == observation.BEAT else -1)
    assert np.count_nonzero(jacobian) >= 2
    np.testing.assert_allclose(jacobian[compared], numeric[compared], atol=1e-6)


@pytest.fixture(scope="module")
def problem():
    rng, nodes, size = np.random.default_rng(3), 12, state.BEACONS + state.PER_BEACON
    links, root = motion.links_of(size), rng.normal(size=(size, size))
    noise = rng.uniform(0.01, 0.5, (nodes, size)) * (rng.random(size) < 0.4)  # most states never change
    return linear.Problem(
        *(links, rng.normal(0, 0.2, (nodes, len(links))), rng.normal(size=(nodes, size)), root @ root.T / size, noise),
        *(np.sort(rng.choice(nodes, 30)), rng.normal(size=(30, size)), rng.normal(size=30), rng.uniform(0.1, 2, 30)),
    )


def conditioned(problem, used):
    """The joint Gaussian of all the states, given the measurements in `used`."""
    nodes, size = problem.defects.shape
    from_noise = np.zeros((nodes, size, (nodes + 1) * size))
    mean, before, before_mean = np.zeros((nodes, size)), np.eye(size, (nodes + 1) * size), np.zeros(size)
    for k in range(nodes):
        transition = dense(problem.links, problem.factors[k], size)
        before = from_noise[k] = transition @ before + np.eye(size, (nodes + 1) * size, (k + 1) * size)
        before_mean = mean[k] = transition @ before_mean + problem.defects[k]
    noise = np.diag(np.r_[np.zeros(size), problem.noise.ravel()])
    noise[:size, :size] = problem.first_cov
    from_noise, mean = from_noise.reshape(nodes * size, -1), mean.ravel()
    cov = from_noise @ noise @ from_noise.T
    seeing = np.zeros((len(problem.residuals), nodes, size))
    seeing[np.arange(len(seeing)), problem.row_nodes] = problem.jacobians
    seeing = seeing.reshape(len(seeing), -1)
    taken = seeing[used]
    gain = np.linalg.solve(taken @ cov @ taken.T + np.diag(problem.variances[used]), taken @ cov).T
    return mean + gain @ (problem.residuals[used] - taken @ mean), cov - gain @ taken @ cov, seeing


def test_the_linear_solver_equals_dense_conditioning(problem):
    answer, (nodes, size) = linear.solve(problem, True), problem.defects.shape
    mean, cov, _ = conditioned(problem, np.full(30, True))
    cov = cov.reshape(nodes, size, nodes, size)[np.arange(nodes), :, np.arange(nodes)]
    np.testing.assert_allclose(answer.corrections.ravel(), mean, atol=1e-7)
    np.testing.assert_allclose(answer.kept_cov, cov[:, linear.KEPT][:, :, linear.KEPT], atol=1e-7)
    np.testing.assert_allclose(answer.last_cov, cov[-1], atol=1e-7)


@pytest.mark.parametrize("row", [0, 13, 29])
def test_a_left_out_residual_is_that_of_a_solution_without_it(problem, row):
    answer = linear.solve(problem, False)
    mean, cov, seeing = conditioned(problem, np.arange(30) != row)
    assert answer.left_out[row] == pytest.approx(problem.residuals[row] - seeing[row] @ mean)
    assert answer.left_out_var[row] == pytest.approx(seeing[row] @ cov @ seeing[row])
