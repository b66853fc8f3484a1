"""The exact solution of the linearised problem, by a forward filter and a backward (Bryson-Frazier) pass.

That form inverts no matrix, so states that never change need no care. Its adjoint and information also yield, at no
further cost, what each measurement would have been predicted to read had it been left out, and the likelihood's slope
and curvature in any disturbance of any state.

Two devices keep a step from touching the whole matrix. States that decay do not shrink their rows and columns: both
passes hold their matrix in units of a `scale` for each state, which shrinks instead. And the backward pass holds a
matrix A, of which the information is A + A'. A step or a measurement then changes only the rows of the states in it.
"""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.kernel import Records, kernel
from isurus_nav.models.algebra import (
    FINEST_SHARE,
    add_multiple,
    carry_matrix,
    carry_vector,
    carry_vector_back,
    fill,
    narrow,
    project,
)
from isurus_nav.models.lanes import aligned_zeros, dot, padded

LEAST_DECAY = 1e-17  # what rounding leaves of a state that is forgotten at once
LEAST_SCALE = 1e-60
RESCALED_EPOCHS = 256  # or the part of A that cancels in A + A' would grow, and cost digits


class Problem(NamedTuple):
    """In corrections d to a guess: d[k] = F[k] d[k-1] + defect[k] + noise, and residual = jacobian d + noise."""

    links: Records  # each reads a state as it was before the step; those by which a state decays come last
    factors: Floats  # of F at each epoch
    defects: Floats  # the first is the prior's mean
    first_cov: Floats
    noise: Floats  # the diagonal of each epoch's process noise
    row_epochs: Ints  # for each measured number, in the epochs' order
    jacobians: Floats
    residuals: Floats
    variances: Floats


class Filtered(NamedTuple):
    """From what has arrived by each epoch."""

    innovations: Floats
    predicted_var: Floats  # of each row, less its own noise
    crosses: Floats  # P H' of each row
    kept: Floats  # the corrections to the states that were asked for
    kept_rows: Floats  # and their rows of the covariance
    last_cov: Floats  # of the whole state at the last epoch


class Smoothed(NamedTuple):
    corrections: Floats
    kept_cov: Floats
    left_out: Floats  # each residual, had its row been left out
    left_out_var: Floats  # the variance of that prediction
    adjoint: Floats  # the slope of the log likelihood in a disturbance of each state at each epoch
    information: Floats  # its curvature, which is also the adjoint's variance
    next_information: Floats  # the cross term with the next state, if that was asked for
    first_information: Floats  # the whole matrix, at the first epoch


class _Work(NamedTuple):
    """The rows of numbers are padded with zeros."""

    feeds: Records  # the links but for the decays
    targets: Ints  # of those
    factors: Floats  # and theirs, between scaled states
    matrix: Floats
    spare: Floats
    scale: Floats
    x: Floats
    given: Floats
    seen: Floats


@kernel
def _rescale(work: _Work) -> None:
    """Brings the matrix back to true units, and makes it symmetric."""
    matrix, scale = work.matrix, work.scale
    for i in range(len(matrix)):
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = (matrix[i, j] + matrix[j, i]) / 2 * scale[i] * scale[j]
    fill(scale, 1.0)


@kernel
def _decay(problem: Problem, k: int, work: _Work) -> None:
    due = k % RESCALED_EPOCHS == 0
    for link in range(len(work.feeds), len(problem.links)):
        state = problem.links[link].target
        work.scale[state] *= max(1 + problem.factors[k, link], LEAST_DECAY)
        due |= work.scale[state] < LEAST_SCALE
    if due:
        _rescale(work)


@kernel
def _multiply(out: Floats, first: Floats, second: Floats) -> None:
    for i in range(min(len(out), len(first))):
        out[i] = first[i] * second[i]


@kernel
def _forward(problem: Problem, kept: Ints, work: _Work, out: Filtered) -> None:
    cov, scale, cross = work.matrix, work.scale, work.seen
    x = work.x[: len(cov)]
    row = 0
    for k in range(len(problem.factors)):
        for link in range(len(work.feeds)):
            feed = work.feeds[link]
            work.factors[link] = problem.factors[k, link] * scale[feed.source] / scale[feed.target]
        carry_matrix(cov, work.feeds, work.factors, work.targets)
        carry_vector(x, problem.links, problem.factors[k])
        add_multiple(x, 1.0, problem.defects[k])
        _decay(problem, k, work)
        for i in range(len(cov)):
            if problem.noise[k, i] != 0:
                cov[i, i] += problem.noise[k, i] / scale[i] ** 2
        while row < len(problem.row_epochs) and problem.row_epochs[row] == k:
            out.innovations[row] = problem.residuals[row] - dot(problem.jacobians[row], x)
            _multiply(work.given, problem.jacobians[row], scale)
            out.predicted_var[row] = project(cov, work.given, cross)
            total = out.predicted_var[row] + problem.variances[row]
            _multiply(out.crosses[row], cross, scale)
            add_multiple(x, out.innovations[row] / total, out.crosses[row])
            narrow(cov, cross, total)
            row += 1
        for i in range(len(kept)):
            out.kept[k, i] = x[kept[i]]
            _multiply(work.given, cov[kept[i]], scale)
            add_multiple(out.kept_rows[k, i], scale[kept[i]], work.given)
    _rescale(work)


@kernel
def _inform(work: _Work, vector: Floats) -> float:
    """v' N v. `work.seen` gets N v, in scaled units."""
    half, given, seen, gross = work.matrix, work.given, work.seen, 0.0
    _multiply(given, vector, work.scale)
    fill(seen, 0.0)
    for i in range(len(half)):
        add_multiple(seen, given[i], half[i])
        work.spare[0, i] = dot(given, half[i])
        gross += 2 * given[i] ** 2 * abs(half[i, i])
    add_multiple(seen, 1.0, work.spare[0])
    return max(dot(seen, given), 0.0) + FINEST_SHARE * gross


@kernel
def _carry_back(problem: Problem, k: int, work: _Work) -> None:
    """F' N F. With G the feeds, A gains G' (N + N G / 2), for which only the targets' rows of N are needed."""
    half, feeds, halves, scale, rows = work.matrix, work.feeds, work.factors, work.scale, work.spare
    _decay(problem, k, work)
    for link in range(len(feeds)):
        halves[link] = problem.factors[k, link] * scale[feeds[link].target] / (2 * scale[feeds[link].source])
    for target in work.targets:
        for j in range(len(half)):
            rows[target, j] = half[target, j] + half[j, target]
        carry_vector_back(rows[target], feeds, halves)
    for link in range(len(feeds)):
        if halves[link] != 0:
            add_multiple(half[feeds[link].source], 2 * halves[link], rows[feeds[link].target])


@kernel
def _backward(problem: Problem, kept: Ints, ahead: Filtered, work: _Work, out: Smoothed) -> None:
    half, scale, seen, given = work.matrix, work.scale, work.seen, work.given
    adjoint = work.x[: len(half)]
    row = len(problem.row_epochs) - 1
    for k in range(len(problem.factors) - 1, -1, -1):
        for i in range(len(kept)):
            _multiply(given, ahead.kept_rows[k, i], scale)
            project(half, given, seen)
            _multiply(seen, seen, scale)
            for j in range(len(kept)):
                part = ahead.kept_rows[k, i, kept[j]] / 2 - dot(ahead.kept_rows[k, j], seen)
                out.kept_cov[k, i, j] += part
                out.kept_cov[k, j, i] += part
        while row >= 0 and problem.row_epochs[row] == k:
            jacobian, own, predicted = problem.jacobians[row], problem.variances[row], ahead.predicted_var[row]
            total, later = predicted + own, _inform(work, ahead.crosses[row])
            surprise = (ahead.innovations[row] - dot(ahead.crosses[row], adjoint)) / total
            out.left_out[row] = surprise * total**2 / (total + later)
            out.left_out_var[row] = max((total * predicted - own * later) / (total + later), 0.0)
            add_multiple(adjoint, surprise, jacobian)
            for i in range(len(half)):
                given[i] = jacobian[i] / scale[i]
            add_multiple(seen, -(total + later) / (2 * total), given)
            for i in range(len(half)):
                if given[i] != 0:
                    add_multiple(half[i], -given[i] / total, seen)
            row -= 1
        for i in range(out.adjoint.shape[1]):
            out.adjoint[k, i] = adjoint[i]
            out.information[k, i] = 2 * half[i, i] * scale[i] ** 2
        for i in range(out.next_information.shape[1]):
            out.next_information[k, i] = (half[i, i + 1] + half[i + 1, i]) * scale[i] * scale[i + 1]
        carry_vector_back(adjoint, problem.links, problem.factors[k])
        _carry_back(problem, k, work)
    _rescale(work)


@compiled
def _passes(problem: Problem, kept: Ints, forth: _Work, back: _Work, ahead: Filtered, out: Smoothed) -> None:
    _forward(problem, kept, forth, ahead)
    _backward(problem, kept, ahead, back, out)
    x = forth.x[: len(forth.matrix)]
    for i in range(len(x)):
        x[i] = dot(problem.first_cov[i], back.x)
    for k in range(len(out.corrections)):
        carry_vector(x, problem.links, problem.factors[k])
        for i in range(len(x)):
            x[i] += problem.defects[k, i] + problem.noise[k, i] * out.adjoint[k, i]
            out.corrections[k, i] = x[i]


def _work(links: Records, size: int) -> _Work:
    feeds = links[links["target"] != links["source"]]
    rows = aligned_zeros(2 * size + 4, padded(size))
    rows[2 * size] = 1.0
    matrices = rows[:size], rows[size : 2 * size]
    return _Work(feeds, np.unique(feeds["target"]), np.zeros(len(feeds)), *matrices, *rows[2 * size :])


def solve(
    problem: Problem, kept: Ints | None = None, with_next: bool = False, rows_only: bool = False
) -> tuple[Filtered, Smoothed]:
    """With the covariance at each epoch of the `kept` states. `rows_only` leaves out what is found for each state."""
    kept = np.empty(0, int) if kept is None else kept
    count, size = problem.defects.shape
    rows, few = len(problem.row_epochs), len(kept)
    of_states = (0, 0) if rows_only else (count, size)
    ahead = Filtered(
        innovations=np.empty(rows),
        predicted_var=np.empty(rows),
        crosses=np.empty((rows, size)),
        kept=np.empty((count, few)),
        kept_rows=np.zeros((count, few, size)),
        last_cov=np.empty((size, size)),
    )
    out = Smoothed(
        corrections=np.empty(of_states),
        kept_cov=np.zeros((count, few, few)),
        left_out=np.empty(rows),
        left_out_var=np.empty(rows),
        adjoint=np.empty(of_states),
        information=np.empty(of_states),
        next_information=np.empty((count, (size - 1) * with_next)),
        first_information=np.empty((size, size)),
    )
    forth, back = _work(problem.links, size), _work(problem.links, size)
    forth.matrix[:, :size] = problem.first_cov
    _passes(problem, kept, forth, back, ahead, out)
    ahead.last_cov[:] = forth.matrix[:, :size]
    out.first_information[:] = 2 * back.matrix[:, :size]
    return ahead, out
