"""Carries what the live filter knows into a wider state, when a kind of measurement speaks that most dives lack."""

import numpy as np

from isurus_core.arrays import Ints
from isurus_nav.kernel import Record, Records
from isurus_nav.live.bank import Bank, empty_bank
from isurus_nav.live.families import Family
from isurus_nav.live.learning import FIRST_LOG_VARIANCE, Learner, Lessons
from isurus_nav.models.sources import INSTRUMENTS, SOURCE_NUMBER

_OF_SOURCE = {number: frozenset([source.name]) for number, source in enumerate(INSTRUMENTS) if source.rare}
_SOUNDING, _SOUNDED = SOURCE_NUMBER["sounding"], frozenset(["sounding"])
_ONE_WAY = frozenset(["one_way"])
RARE = _ONE_WAY.union(_SOUNDED, *_OF_SOURCE.values())


def needs(epoch: Record) -> frozenset[str]:
    if epoch["source"] == _SOUNDING and epoch["sigma"] > 0:
        return _SOUNDED
    return _ONE_WAY if epoch["one_way"] else _OF_SOURCE.get(int(epoch["source"]), frozenset())


def first_needs(epochs: Records) -> list[int]:
    """The epochs at which the filter widens."""
    kinds = [epochs["one_way"], *(epochs["source"] == source for source in _OF_SOURCE)]
    return [int(its.argmax()) for its in kinds if its.any()]


def widened(held: Bank, before: list[Family], families: list[Family]) -> tuple[Bank, Ints]:
    """The new states have their priors, and each new family begins as a copy of the best hypothesis.

    With the rank in `held` that each comes from.
    """
    layout, doubts = families[0].prior.layout, [family.doubt for family in families]
    kept = [doubts.index(family.doubt) for family in before]
    added = [number for number in range(len(families)) if number not in kept]
    ranks = np.r_[np.arange(held.size[0]), np.zeros(len(added), int)]
    bank = empty_bank(len(ranks), layout.size, held.records.shape[1])
    bank.size[0], bank.notes[:], bank.records[:] = len(ranks), held.notes[ranks], held.records[ranks]
    bank.notes["family"] = [*(kept[family] for family in held.notes["family"]), *added]
    bank.notes["log_weight"][held.size[0] :] += [families[number].log_weight for number in added]
    bank.notes["taken"][held.size[0] :] = 0

    here, there = layout.shared_with(before[0].prior.layout)
    slow = layout.stationary_variance(layout.level_guess)
    for slot, rank in enumerate(ranks):
        prior = families[bank.notes[slot].family].prior
        bank.mean[slot], bank.cov[slot] = prior.mean, np.diag(prior.sigma**2 + slow)
        bank.mean[slot, here], bank.cov[slot][np.ix_(here, here)] = (
            held.mean[rank, there],
            held.cov[rank][np.ix_(there, there)],
        )
    return bank, ranks


def teach(learner: Learner, lessons: Lessons, before: Learner, earlier: Lessons) -> None:
    """Gives a learner all that one of fewer levels knows. Both have the same core."""
    known = np.searchsorted(lessons.learnt, earlier.learnt)
    learner.levels[:], learner.log_cov[:] = before.levels, FIRST_LOG_VARIANCE * np.eye(len(lessons.learnt))
    learner.log_cov[np.ix_(known, known)] = before.log_cov
    for slopes, earlier_slopes in (
        (learner.state_slopes, before.state_slopes),
        (learner.cov_slopes, before.cov_slopes),
    ):
        slopes[:] = 0.0
        slopes[known] = earlier_slopes
