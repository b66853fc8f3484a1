"""The steps of a Kalman filter, in place and one measured number at a time.

A transition matrix F is a list of links, each of which adds a multiple of one state to another. Few states move, so
applying the links costs far less than a matrix product. An index below 0 is that of a block which the dive lacks.
"""

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.kernel import Records, kernel
from isurus_nav.models.lanes import combine
from isurus_nav.models.lanes import dot as dot

# No measurement is taken to be more exact than this share of the variances that it is made of. Rounding would otherwise
# leave the covariance indefinite after a precise measurement of a very uncertain state.
FINEST_SHARE = 1e-10


@kernel
def value(x: Floats, index: int) -> float:
    return x[index] if index >= 0 else 0.0


@kernel
def pair(x: Floats, index: int) -> complex:
    return complex(x[index], x[index + 1]) if index >= 0 else 0j


@kernel
def add(x: Floats, index: int, amount: float) -> None:
    if index >= 0:
        x[index] += amount


@kernel
def add_pair(x: Floats, index: int, amount: complex) -> None:
    if index >= 0:
        x[index] += amount.real
        x[index + 1] += amount.imag


@kernel
def along(vector: complex, direction: complex) -> float:
    return vector.real * direction.real + vector.imag * direction.imag


@kernel
def fill(x: Floats, amount: float) -> None:
    for k in range(len(x)):
        x[k] = amount


@kernel
def copy_into(target: Floats, source: Floats) -> None:
    """As `target[:] = source`, which takes Numba seconds to compile."""
    combine(target, (1.0,), (source,))


@kernel
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    combine(target, (1.0, factor), (target, source))


@kernel
def project(cov: Floats, jacobian: Floats, cross: Floats) -> float:
    """H P H'. `cross` gets P H'."""
    fill(cross, 0.0)
    gross = 0.0
    for i in range(len(cov)):
        if jacobian[i] != 0:
            add_multiple(cross, jacobian[i], cov[i])
            gross += jacobian[i] ** 2 * abs(cov[i, i])
    return max(dot(cross, jacobian), 0.0) + FINEST_SHARE * gross


@kernel
def narrow(cov: Floats, cross: Floats, variance: float) -> None:
    weight = 1 / variance
    for i in range(len(cov)):
        if cross[i] != 0:
            add_multiple(cov[i], -cross[i] * weight, cross)


@kernel
def correct(x: Floats, cov: Floats, cross: Floats, innovation: float, variance: float) -> None:
    add_multiple(x, innovation / variance, cross)
    narrow(cov, cross, variance)


@kernel
def carry_vector(vector: Floats, links: Records, factors: Floats) -> None:
    """F v."""
    for k in range(len(links)):
        vector[links[k].target] += factors[k] * vector[links[k].source]


@kernel
def carry_vector_back(vector: Floats, links: Records, factors: Floats) -> None:
    """F' v."""
    for k in range(len(links) - 1, -1, -1):
        vector[links[k].source] += factors[k] * vector[links[k].target]


@kernel
def _mirror(matrix: Floats, rows: Ints) -> None:
    for i in rows:
        for j in range(len(matrix)):
            matrix[j, i] = matrix[i, j]


@kernel
def _add_column(matrix: Floats, rows: Ints, target: int, factor: float, source: int) -> None:
    if factor != 0:
        for i in rows:
            line = matrix[np.uint64(i)]  # unsigned, so that it is not tested for counting from the end
            line[target] += factor * line[source]


@kernel
def carry_matrix(cov: Floats, links: Records, factors: Floats, targets: Ints) -> None:
    """F P F'. The `targets` are the states that others feed. The links by which states decay come last."""
    feeds = 0
    while feeds < len(links) and links[feeds].target != links[feeds].source:
        if factors[feeds] != 0:
            add_multiple(cov[links[feeds].target], factors[feeds], cov[links[feeds].source])
        feeds += 1
    for k in range(feeds):
        _add_column(cov, targets, links[k].target, factors[k], links[k].source)
    _mirror(cov, targets)
    for k in range(feeds, len(links)):
        state, factor = np.uint64(links[k].target), factors[k]
        if factor != 0:
            add_multiple(cov[state], factor, cov[state])
            for i in range(len(cov)):
                cov[i, state] += factor * cov[i, state]
