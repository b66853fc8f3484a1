"""A long survey is fitted in normal points: each stands for a run of one beacon's pings, less their outliers.

That bounds the time. It also averages the noise out of what the boat logged, such as its course, which over thousands
of single pings would pass for evidence of a fault.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from isurus_core.arrays import Floats, Ints
from isurus_nav.models.measurements.kind import DIRECT
from isurus_smoother.full import judge
from isurus_tools.survey_in.chain import BoatChain
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.levels import first_doubt_m2
from isurus_tools.survey_in.replies import Replies

MOST_SINGLE = 800  # pings of one beacon
_POINTS = 400  # for a beacon that has more
_ROWS_AT_ONCE = 5000  # an epoch takes kilobytes
_ROUNDS = 4
_NORMAL_MEDIAN = 0.6745  # of the size of a normal number
_AVERAGED = "time_s", "flight_s", "antenna_m", "velocity_mps", "level_axes", "sinking_axes", "rise_m", "unsure_m2"


class Judged(NamedTuple):
    """Each row against a fit. The residuals are those of its constants, and so hold the slow errors."""

    replies: Replies
    residual: Floats  # of a range in metres, and of a bearing in radians
    trust: Floats


def runs_of(replies: Replies) -> Ints:
    """For each row, the number of its run. The runs are spans of time, so that none reaches across a gap."""
    spans = np.arange(len(replies))
    for beacon in np.flatnonzero(np.bincount(replies.beacon[replies.is_range]) > MOST_SINGLE):
        own = replies.beacon == beacon
        time_s = replies.time_s[own]
        steps_s = np.diff(np.unique(time_s))
        pinging_s = np.minimum(steps_s, np.quantile(steps_s, 0.99)).sum() if len(steps_s) else 1.0
        spans[own] = time_s // (pinging_s / _POINTS)
    return np.unique(np.column_stack([replies.beacon, replies.is_range, spans]), axis=0, return_inverse=True)[1].ravel()


def thinned(replies: Replies, runs: Ints) -> Replies:
    """The first row of each run, for a first fit."""
    return replies.take(np.sort(np.unique(runs, return_index=True)[1]))


def as_fitted(fit: SurveyFit) -> Judged:
    return Judged(fit.replies, _residuals(fit, fit.chain), fit.trust)


def judged_by(fit: SurveyFit, replies: Replies) -> Judged:
    """Rows that the fit has not taken one by one."""
    parts = np.array_split(np.arange(len(replies)), len(replies) // _ROWS_AT_ONCE + 1)
    residuals = []
    trusts = []
    for rows in parts:
        chain = fit.chain_of(replies.take(rows))
        residuals.append(_residuals(fit, chain))
        trusts.append(_trust(fit, chain))
    return Judged(replies, np.concatenate(residuals), np.concatenate(trusts))


def normal_points(fit: SurveyFit, replies: Replies, runs: Ints) -> Replies:
    """Each has its run's mean state of the boat, and reads what the fit predicts there plus the run's mean residual."""
    judged = judged_by(fit, replies)
    counts = np.bincount(runs, judged.trust)
    # A run of outliers stays, as another explanation may take it back.
    weights = judged.trust + 1e-3 * (counts[runs] < 0.5)
    means = csr_array((weights / np.bincount(runs, weights)[runs], (runs, np.arange(len(runs)))))
    averaged = {}
    for name in _AVERAGED:
        values = getattr(replies, name)
        averaged[name] = (means @ values.reshape(len(runs), -1)).reshape(-1, *values.shape[1:])
    firsts = replies.take(np.unique(runs, return_index=True)[1])
    order = np.argsort(averaged["time_s"], kind="stable")
    points = replace(firsts, count=np.maximum(counts, 1.0), **averaged).take(order)

    change = (means @ judged.residual)[order] - _residuals(fit, fit.chain_of(points))
    return replace(
        points,
        range_m=points.range_m + change * points.is_range,
        bearing_rad=points.bearing_rad + change * ~points.is_range,
    )


def _residuals(fit: SurveyFit, chain: BoatChain) -> Floats:
    rows = len(chain.replies)
    line = chain.linearise(fit.steady_states(rows), np.full(rows, DIRECT))
    arm_m = np.abs(line.jacobians[:, chain.layout.at.heading_offset])
    return line.residuals / np.where(chain.replies.is_range, 1.0, arm_m + 1e-9)


def _trust(fit: SurveyFit, chain: BoatChain) -> Floats:
    """By the smoother's outlier model. The slow errors between the fit's rows may add to the scatter."""
    residual_m = chain.linearise(fit.states_at(chain.replies.time_s), np.full(len(chain.replies), DIRECT)).residuals
    expected_m2 = first_doubt_m2(chain, fit.levels)
    variance_m2 = expected_m2.copy()
    for source in np.unique(chain.row_sources):
        own = chain.row_sources == source
        variance_m2[own] *= max(np.median(residual_m[own] ** 2 / expected_m2[own]) / _NORMAL_MEDIAN**2, 1.0)
    trust = np.ones(len(residual_m))
    for _ in range(_ROUNDS):
        right, wrong = judge.log_densities(chain, residual_m, variance_m2, judge.outlier_rates(chain, trust))
        trust = expit(right - wrong)
    return trust
