"""The track at every attitude sample, from the fit at the nodes."""

import math

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.track import Track
from isurus_nav.compiled import compiled
from isurus_nav.models import inputs, motion, reckoning, state
from isurus_nav.models.reckoning import Tally
from isurus_nav.models.state import pair, set_pair
from isurus_smoother.full.nodes import Dive

LEAST_VARIANCE_M2 = 1e-8
PLACE, RECKONED, DEPTH, HEADING = 0, 2, 4, 5


@compiled
def _walk(rows: Floats, rig: Floats, node_s: Floats, tallies: Tally, states: Floats) -> Floats:
    """Dead reckoning on from each node under its calibration, with the miss at the next node spread over the way."""
    table, slopes = np.empty((len(rows), 6)), np.empty(state.GAINS_END, np.complex128)
    tally = reckoning.first_tally(rows[0], rig)
    k, miss_m = -1, 0j
    for index in range(len(rows)):
        row = rows[index]
        reckoning.advance(tally, rows[max(index - 1, 0)], row, rig)
        while k < 0 or (k < len(node_s) - 2 and node_s[k + 1] < row[inputs.TIME]):
            k += 1
            miss_m = pair(states[k + 1], state.POSITION) - pair(states[k], state.POSITION)
            miss_m -= motion.displacement(states[k], tallies[k], tallies[k + 1], reckoning.MOTION, slopes)
        x = states[k]
        share = (row[inputs.TIME] - node_s[k]) / max(node_s[k + 1] - node_s[k], 1e-9)
        place_m = pair(x, state.POSITION) + motion.displacement(x, tallies[k], tally, reckoning.MOTION, slopes)
        set_pair(table[index], PLACE, (place_m + share * miss_m) / (1 + x[state.SCALE]))
        set_pair(table[index], RECKONED, tally[reckoning.NOMINAL])
        table[index, DEPTH] = tally[reckoning.DEPTH].real
        table[index, HEADING] = row[inputs.HEADING] + motion.heading_correction_rad(x, row[inputs.HEADING])
    return table


def position_covs(states: Floats, kept_cov: Floats) -> Floats:
    """At the nodes, in true metres, so with the uncertainty of the scale."""
    stretch = 1 + states[0, state.SCALE]
    slopes = np.zeros((len(states), 2, kept_cov.shape[1]))
    slopes[:, :, :2], slopes[:, :, -1] = np.eye(2) / stretch, -states[:, :2] / stretch**2
    covs = slopes @ kept_cov @ slopes.transpose(0, 2, 1)
    # After a long time without a measurement the covariance is a small difference of huge numbers.
    least = (covs[:, 0, 0] + covs[:, 1, 1]) / 2 - np.hypot((covs[:, 0, 0] - covs[:, 1, 1]) / 2, covs[:, 0, 1])
    return covs + np.eye(2) * np.maximum(LEAST_VARIANCE_M2 - least, -2 * least).clip(0)[:, None, None]


def fill(dive: Dive, states: Floats, node_covs: Floats, centre_m: complex) -> tuple[Track, Floats]:
    """The track, and the uncalibrated dead reckoning from its first point."""
    table = _walk(dive.rows, dive.rig, dive.time_s.copy(), dive.tallies, states)
    time_s = dive.rows[:, inputs.TIME].copy()
    place_m = table[:, PLACE : PLACE + 2] + [centre_m.real, centre_m.imag]
    covs = [np.interp(time_s, dive.time_s, node_covs[:, i, j]) for i, j in ((0, 0), (0, 1), (0, 1), (1, 1))]
    track = Track(
        time_s=time_s,
        north_m=place_m[:, 0],
        east_m=place_m[:, 1],
        depth_m=table[:, DEPTH],
        heading_rad=table[:, HEADING] % math.tau,
        pitch_rad=dive.rows[:, inputs.PITCH],
        roll_rad=dive.rows[:, inputs.ROLL],
        cov_ne_m2=np.column_stack(covs).reshape(-1, 2, 2),
    )
    return track, place_m[0] + table[:, RECKONED : RECKONED + 2]
