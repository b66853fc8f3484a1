"""The fit's starting point: the live bank run over the dive, and the history of the hypothesis that won in the end."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.mission import Mission
from isurus_nav.live import bank, learning, starting
from isurus_nav.live import hypothesis as hyp
from isurus_nav.models import motion, observation, reckoning, state
from isurus_nav.models.prior import Prior
from isurus_smoother.full.nodes import Dive

RIVAL_LOG_WEIGHT = -7.0
RIVAL_APART_M = 10.0
LONGEST_LOSS_S = 900.0
FALSE_START_S = 300.0


class Loss(NamedTuple):
    """Nodes. Either something moved the vehicle between the last two, or the bank was wrong since the first."""

    suspect: int
    last_known: int
    found: int


@dataclass(frozen=True)
class FirstPass:
    states: Floats  # at each node
    verdicts: Ints
    levels: Floats
    losses: list[Loss]
    rivals: list[tuple[float, Floats]]  # the probability of a distant track that fits too, and its offset at each node


def _lineage(history: list[Floats], last: int) -> Floats:
    """The core state and the notes, at each node, of a hypothesis and its ancestors."""
    line = np.empty((len(history), *history[0].shape[1:]))
    for k in range(len(history) - 1, -1, -1):
        line[k] = history[k][last]
        last = int(line[k, 1, hyp.PARENT])
    return line


def _last_known(dive: Dive, verdicts: Ints, found: int) -> int:
    """The earliest of the last measurements that were believed, among the sources that found the vehicle again."""
    kind = dive.nodes[:, observation.KIND]
    first, last = np.searchsorted(dive.time_s, dive.time_s[found] + np.array([-LONGEST_LOSS_S, 60.0]))
    believed = first + np.flatnonzero((verdicts[first:last] == hyp.ACCEPTED) & (kind[first:last] != observation.BEAT))
    source = np.where(kind[believed] == observation.RANGE, dive.nodes[believed, observation.BEACON], -1)
    lasts = [believed[(source == one) & (believed < found)].max(initial=first) for one in source[believed >= found]]
    return min(lasts, default=first)


def first_pass(dive: Dive, mission: Mission, prior: Prior, started: bool) -> FirstPass | None:
    """None if the measurements never agreed on a start."""
    belief: tuple[Floats, Floats, Floats] = bank.first_belief(mission, prior, started)
    fresh, links, history = belief[0], motion.links_of(len(prior.mean)), []
    begun = 0
    for k, node in enumerate(dive.nodes):
        belief = bank.step(*belief, fresh, links, node, dive.tallies[max(k - 1, 0)], dive.tallies[k], dive.since[k])
        history.append(belief[0][:, hyp.STATE : hyp.RECORDS, : state.FIX_DRIFT].copy())
        if not belief[2][starting.SHARED, starting.STARTED]:
            begun = k + 1
    if begun == len(history):
        return None

    final, line = belief[0], _lineage(history, 0)
    states = np.tile(final[0, hyp.STATE], (len(line), 1))
    states[:, : state.CORE] = line[:, 0, : state.CORE]
    states[:, state.HEADING_OFFSET] = np.unwrap(states[:, state.HEADING_OFFSET])
    states[:begun, : state.CORE] = states[begun, : state.CORE]
    reckoned_m = dive.tallies[:begun, reckoning.NOMINAL] - dive.tallies[begun, reckoning.NOMINAL]
    reckoned_m = reckoned_m * np.exp(1j * states[begun, state.HEADING_OFFSET])
    wet_s = (dive.tallies[:begun, reckoning.WET_S] - dive.tallies[begun, reckoning.WET_S]).real
    reckoned_m += wet_s * complex(*states[begun, state.CURRENT : state.CURRENT + 2])
    states[:begun, :2] += np.column_stack([reckoned_m.real, reckoned_m.imag])

    verdicts = line[:, 1, hyp.VERDICT].astype(int)
    placed = np.flatnonzero(line[:, 1, hyp.PLACED_S] > np.concatenate([[-np.inf], line[:-1, 1, hyp.PLACED_S]]))
    losses, before = [], 0
    for found in placed[started | (placed > begun)].tolist():
        known = int(_last_known(dive, verdicts, found))
        brief = dive.time_s[found] - dive.time_s[max(before, begun)] < FALSE_START_S
        losses.append(Loss(min(before, known) if brief else known, known, found))
        before = found

    rivals = []
    weights = np.exp(final[:, hyp.NOTES, hyp.LOG_WEIGHT])
    reach_m = max(RIVAL_APART_M, 3 * np.sqrt(final[0, 0, 0] + final[0, 1, 1]))
    for index in np.flatnonzero(weights > np.exp(RIVAL_LOG_WEIGHT)).tolist():
        if np.hypot(*(final[index, hyp.STATE, :2] - final[0, hyp.STATE, :2])) > reach_m:
            offset_m = _lineage(history, index)[:, 0, :2] - line[:, 0, :2]
            offset_m[:begun] = offset_m[begun]
            rivals.append((weights[index] / weights.sum(), offset_m))
    return FirstPass(states, verdicts, learning.levels_of(belief[1]), losses, rivals)
