"""The shared models, evaluated along a guess at the whole dive."""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models import motion, observation, state
from isurus_nav.models.reckoning import Tally


class Layout(NamedTuple):
    """What does not depend on the guess."""

    exposures: Floats  # for each node and noise level
    blind_m2: Floats
    row_nodes: Ints  # a row for each measured number
    row_levels: Ints
    row_exposures: Floats
    row_fixed: Floats


@compiled
def layout_of(nodes: Floats, tallies: Tally, since: Tally) -> Layout:
    exposures, blind_m2 = np.zeros((len(nodes), state.LEVELS)), np.zeros(len(nodes))
    row_nodes, row_levels = np.empty(2 * len(nodes), np.int64), np.empty(2 * len(nodes), np.int64)
    row_exposures, row_fixed = np.empty(2 * len(nodes)), np.empty(2 * len(nodes))
    row = 0
    for k in range(len(nodes)):
        blind_m2[k] = motion.exposures(tallies[max(k - 1, 0)], tallies[k], exposures[k])
        for _ in range(observation.row_count(nodes[k], tallies[k], since[k])):
            row_nodes[row] = k
            row_levels[row], row_exposures[row], row_fixed[row] = observation.noise_terms(
                nodes[k], tallies[k], since[k]
            )
            row += 1
    return Layout(exposures, blind_m2, row_nodes[:row], row_levels[:row], row_exposures[:row], row_fixed[:row])


@compiled
def linearise(
    states: Floats, nodes: Floats, tallies: Tally, since: Tally, links: Ints, row_nodes: Ints
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each node's factors and defect, and each row's Jacobian and residual."""
    factors, defects = np.zeros((len(nodes), len(links))), np.zeros(states.shape)
    for k in range(1, len(nodes)):
        state.copy_into(defects[k], states[k - 1])
        motion.move(defects[k], tallies[k - 1], tallies[k], links, factors[k])
        for i in range(states.shape[1]):
            defects[k, i] -= states[k, i]
    jacobians, residuals = np.empty((len(row_nodes), states.shape[1])), np.empty(len(row_nodes))
    for row, k in enumerate(row_nodes):
        axis = int(row > 0 and row_nodes[row - 1] == k)
        residuals[row] = observation.observe(states[k], nodes[k], tallies[k], since[k], axis, jacobians[row])
    return factors, defects, jacobians, residuals
