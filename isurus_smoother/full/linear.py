"""The exact solution of the linearised problem, by a forward filter and a backward (Bryson-Frazier) pass.

That form inverts no matrix, so states that never change need no care. It also yields, at no further cost, what each
measurement would have been predicted to read had it been left out, and the likelihood's slope in every noise level.
"""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models import state
from isurus_nav.models.motion import carry_matrix, carry_vector
from isurus_nav.models.observation import correct, dot, project
from isurus_nav.models.state import copy_into

KEPT = np.array([state.POSITION, state.POSITION + 1, state.CURRENT, state.CURRENT + 1, state.SCALE])


class Problem(NamedTuple):
    """In corrections d to a guess: d[k] = F[k] d[k-1] + defect[k] + noise, and residual = jacobian d + noise."""

    links: Ints
    factors: Floats  # F at each node
    defects: Floats  # the first is the prior's mean
    first_cov: Floats
    noise: Floats  # the diagonal of each node's process noise
    row_nodes: Ints  # for each measured number, in the nodes' order
    jacobians: Floats
    residuals: Floats
    variances: Floats


class Answer(NamedTuple):
    corrections: Floats
    kept_cov: Floats  # of the KEPT states at each node, if asked for
    last_cov: Floats  # of the whole state at the last node
    left_out: Floats  # each residual, had its row been left out
    left_out_var: Floats  # the variance of that prediction
    pull: Floats  # the smoothed process noise over its variance
    stiffness: Floats  # what the square of the pull is expected to be


@compiled
def _forward(problem: Problem, kept_rows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    size, count = len(problem.first_cov), len(problem.residuals)
    x, cov = np.zeros(size), problem.first_cov.copy()
    crosses, innovations, spreads = np.empty((count, size)), np.empty(count), np.empty(count)
    row = 0
    for k in range(len(problem.factors)):
        carry_vector(x, problem.links, problem.factors[k], False)
        carry_matrix(cov, problem.links, problem.factors[k], False)
        for i in range(size):
            x[i] += problem.defects[k, i]
            cov[i, i] += problem.noise[k, i]
        while row < count and problem.row_nodes[row] == k:
            innovations[row] = problem.residuals[row] - dot(problem.jacobians[row], x)
            spreads[row] = project(cov, problem.jacobians[row], crosses[row])
            correct(x, cov, crosses[row], innovations[row], spreads[row] + problem.variances[row])
            row += 1
        if len(kept_rows):
            for i in range(len(KEPT)):
                copy_into(kept_rows[k, i], cov[KEPT[i]])
    return crosses, innovations, spreads, cov


@compiled
def solve(problem: Problem, with_cov: bool) -> Answer:
    nodes, size = problem.defects.shape
    kept_rows = np.empty((nodes if with_cov else 0, len(KEPT), size))
    crosses, innovations, spreads, last_cov = _forward(problem, kept_rows)

    kept_cov = np.empty((len(kept_rows), len(KEPT), len(KEPT)))
    left_out, left_out_var = np.empty(len(spreads)), np.empty(len(spreads))
    pull, stiffness = np.empty((nodes, size)), np.empty((nodes, size))
    adjoint, information, seen = np.zeros(size), np.zeros((size, size)), np.empty(size)
    row = len(spreads) - 1
    for k in range(nodes - 1, -1, -1):
        if with_cov:
            for i in range(len(KEPT)):
                project(information, kept_rows[k, i], seen)
                for j in range(len(KEPT)):
                    kept_cov[k, i, j] = kept_rows[k, i, KEPT[j]] - dot(kept_rows[k, j], seen)
        while row >= 0 and problem.row_nodes[row] == k:
            jacobian, own = problem.jacobians[row], problem.variances[row]
            total, later = spreads[row] + own, project(information, crosses[row], seen)
            surprise = (innovations[row] - dot(crosses[row], adjoint)) / total
            left_out[row] = surprise * total**2 / (total + later)
            left_out_var[row] = max((total * spreads[row] - own * later) / (total + later), 0.0)
            weight = (total + later) / total**2
            for i in range(size):
                adjoint[i] += jacobian[i] * surprise
                by_jacobian, by_seen = weight * jacobian[i] - seen[i] / total, jacobian[i] / total
                for j in range(size):
                    information[i, j] += by_jacobian * jacobian[j] - by_seen * seen[j]
            row -= 1
        for i in range(size):
            pull[k, i], stiffness[k, i] = adjoint[i], information[i, i]
        carry_vector(adjoint, problem.links, problem.factors[k], True)
        carry_matrix(information, problem.links, problem.factors[k], True)

    corrections, x = np.empty((nodes, size)), np.empty(size)
    project(problem.first_cov, adjoint, x)
    for k in range(nodes):
        carry_vector(x, problem.links, problem.factors[k], False)
        for i in range(size):
            x[i] += problem.defects[k, i] + problem.noise[k, i] * pull[k, i]
        copy_into(corrections[k], x)
    return Answer(corrections, kept_cov, last_cov, left_out, left_out_var, pull, stiffness)
