"""The parts of the live filter, each on its own: the bank, the noise learner and the restarts."""

import math

import numpy as np
import pytest
from kinematic import dive

from isurus_nav.live import bank, learning
from isurus_nav.live.filter import BankFilter
from isurus_nav.models import agreement
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.epochs import first_sums
from isurus_smoother.full.prepared import prepare


def filter_of(flown):
    causal = prepare(flown.log, flown.mission)[2]
    live = BankFilter(causal.setup, flown.mission.start is not None)
    live.belief.sums[:] = first_sums(causal.rows[0], live.model.vehicle)
    return live, causal


def bank_of(*hypotheses):
    """Each is a log weight, a family and a distance north. Kernels run as plain Python too."""
    live = filter_of(dive(duration_s=10.0))[0]
    made = bank.empty_bank(len(hypotheses), live.layout.size, len(live.model.sources))
    made.size[0], made.cov[:] = len(hypotheses), np.eye(live.layout.size)
    made.notes["log_weight"], made.notes["family"], made.mean[:, 0] = np.transpose(hypotheses)
    return live.model, made


def reduced(model, made):
    bank.reduce(model, made)
    slots = made.slots[: made.size[0]]
    return made.notes["log_weight"][slots].tolist(), made.mean[slots, 0].tolist(), made.cov[slots, 0, 0].tolist()


def test_merging_keeps_the_weight_the_mean_and_the_variance():
    weights, north_m, variances = reduced(*bank_of((math.log(3), 0, 0.0), (0.0, 0, 0.4), (math.log(2), 0, 50.0)))
    assert weights == pytest.approx([0, math.log(2 / 4)])
    assert north_m == pytest.approx([0.1, 50])
    assert variances == pytest.approx([1 + 0.75 * 0.25 * 0.4**2, 1])


def test_other_families_and_other_modes_are_not_merged():
    model, made = bank_of((0, 0, 0.0), (-1, 2, 0.0), (-2, 0, 0.0))
    made.records["mode"][2, -1] = bank.IN_BURST
    assert reduced(model, made)[0] == [0, -1, -2]


def test_the_unlikely_and_the_overflowed_are_dropped():
    model, made = bank_of((5, 0, math.nan), (0, 0, 0.0), (-25, 0, 9.0))
    assert reduced(model, made)[:2] == ([0], [0])


def test_the_bank_is_bounded():
    weights = reduced(*bank_of(*((-0.01 * k, 0, 10.0 * k) for k in range(100))))[0]
    assert weights == pytest.approx(-0.01 * np.arange(bank.MAX_HYPOTHESES))


@pytest.mark.parametrize("rare", [3, 20])
def test_a_full_bank_keeps_the_best_of_each_rare_family(rare):
    usual = [(-0.01 * k, 0, 10.0 * k) for k in range(60)]
    others = [(-9 - 0.1 * k - worse, k + 1, 50.0 * worse) for k in range(rare) for worse in (0, 5)]
    saved = min(rare, bank.RESERVED)
    expected = [*-0.01 * np.arange(bank.MAX_HYPOTHESES - saved), *-9 - 0.1 * np.arange(saved)]
    assert reduced(*bank_of(*usual, *others))[0] == pytest.approx(expected)


@pytest.mark.parametrize("sigma_m", [0.1, 0.5, 3.0])
def test_the_learner_finds_the_range_noise(sigma_m):
    live, causal = filter_of(dive(range_sigma_m=sigma_m, duration_s=1500.0))
    live.run(causal.epochs)
    assert live.belief.learner.levels[LEVEL.range] ** 0.5 == pytest.approx(sigma_m, rel=0.2)


def test_the_learner_finds_a_rougher_sea():
    def learnt(wander_m):
        shove = np.cumsum(np.random.default_rng(1).normal(0, wander_m * 0.2**0.5, (7500, 2)) @ [1, 1j])
        live, causal = filter_of(dive(duration_s=1500.0, shove=lambda _: shove))
        live.run(causal.epochs)
        return live.belief.learner.levels[LEVEL.water] ** 0.5

    assert learnt(0.0) < 0.03
    assert learnt(0.2) == pytest.approx(0.2, rel=0.35)


@pytest.mark.parametrize("slope", [1e200, math.nan])
def test_slopes_that_have_run_away_begin_again(slope):
    layout = filter_of(dive(duration_s=10.0))[0].layout
    learner = learning.first_learner(layout)[0]
    learner.cov_slopes[0, 0, 0], learner.cov_slopes[1, 0, 0] = slope, 0.5
    learning.bound(learner, np.eye(layout.size))
    assert learner.cov_slopes[:2, 0, 0].tolist() == [0, 0.5]


def circles(place_m, centres_m, errors_m):
    rows = [
        (c, abs(place_m - c) + e, 5.0, 0.0, centres_m.index(c)) for c, e in zip(centres_m * 8, errors_m, strict=False)
    ]
    return np.array([(*row, 0j) for row in rows], agreement.CIRCLE)


def test_ranges_agree_on_a_place_among_outliers():
    found = agreement.agreeing_places(
        circles(30 + 80j, [0j, 400j, 300 + 0j], [0, 90, 0, 0, 0, -60, 45, 0, 0, 0, 200, 0])
    )
    assert found["place_m"] == pytest.approx([30 + 80j])


def test_two_beacons_give_both_mirror_places_and_one_gives_none():
    found = agreement.agreeing_places(circles(150 + 80j, [0j, 400j], [0] * 8))
    assert sorted(found["place_m"].real) == pytest.approx([-150, 150])
    assert not len(agreement.agreeing_places(circles(150 + 80j, [0j], [0] * 8)))


def placings_s(flown):
    live, causal = filter_of(flown)
    trace = live.run(causal.epochs)
    best = trace.notes[(np.cumsum(trace.sizes) - trace.sizes)[trace.sizes > 0]]
    return sorted(set(best["placed_s"][np.isfinite(best["placed_s"])]))


def test_it_starts_once_and_outliers_alone_never_restart_it():
    assert placings_s(dive(outliers=0.3)) == []
    assert placings_s(dive(outliers=0.0, start=None)) == [pytest.approx(9.4, abs=0.3)]


def test_it_restarts_soon_after_the_vehicle_is_thrown_aside():
    placed_s = placings_s(dive(shove=lambda time_s: (60 + 40j) * (time_s > 500)))
    assert placed_s and all(500 < time_s < 530 for time_s in placed_s)
