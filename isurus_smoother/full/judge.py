"""How far to believe each measurement, given what all the others predict for it."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from isurus_core.arrays import Bools, Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.models import observation

NEIGHBOURS = 41  # a source's outlier rate is that of so many of its measurements
LEAST_TRUST = 1e-9
BURST_SIGMAS = 3.0


def sources_of(nodes: Floats, row_nodes: Ints) -> list[Ints]:
    """The rows of each beacon, of the GNSS and of the DVL."""
    kind = nodes[row_nodes, observation.KIND]
    source = np.where(kind == observation.RANGE, nodes[row_nodes, observation.BEACON], -1 - kind)
    return [np.flatnonzero(source == one) for one in np.unique(source)]


def outlier_rates(trust: Floats, sources: list[Ints]) -> Floats:
    rates = np.empty(len(trust))
    for rows in sources:
        doubt = 1 - trust[rows]
        rates[rows] = (uniform_filter1d(doubt, NEIGHBOURS) + doubt.mean()) / 2
    return rates.clip(0.005, 0.8)


@compiled
def trust_in(
    nodes: Floats, row_nodes: Ints, left_out: Floats, left_out_var: Floats, own: Floats, rates: Floats, bursts: Bools
) -> tuple[Floats, Floats]:
    """The probability that each row is no outlier, and each node's log density. A node's rows go together."""
    trust, scores = np.empty(len(row_nodes)), np.zeros(len(nodes))
    right = wrong = 0.0
    for row, k in enumerate(row_nodes):
        second = row > 0 and row_nodes[row - 1] == k
        if not second:
            right, wrong = 1 - rates[row], rates[row]
        kind = nodes[k, observation.KIND]
        right *= observation.normal_density(left_out[row], left_out_var[row] + own[row])
        wrong *= observation.outlier_density(kind, left_out[row])
        # However loosely the others hold the track, it must not be drawn onto ranges that only repeat one error.
        if bursts[k] and left_out[row] ** 2 > BURST_SIGMAS**2 * own[row]:
            right = 0.0
        trust[row] = trust[row - second] = 1.0 if kind == observation.KNOWN else right / (right + wrong + 1e-300)
        scores[k] = math.log(right + wrong + 1e-300)
    return trust, scores


def weighted_variance(own: Floats, left_out_var: Floats, trust: Floats) -> Floats:
    """The variance under which a row moves the track by its trust times what it would if believed."""
    return own + (own + left_out_var) * (1 / np.maximum(trust, LEAST_TRUST) - 1)
