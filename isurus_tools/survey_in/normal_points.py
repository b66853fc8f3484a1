"""A long or dense survey is fitted in normal points: each stands for a run of one beacon's pings, less their outliers.

That bounds the time. It also averages the noise out of what the boat logged, such as its course, which over hundreds
of single pings would pass for evidence of a fault.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from isurus_core.arrays import Floats, Ints
from isurus_nav.models.measurements.kind import DIRECT
from isurus_tools.survey_in.boat import STEERAGE_MPS
from isurus_tools.survey_in.chain import BoatChain
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.replies import Replies

_FEWEST_POINTS = 150  # for each beacon
_MOST_POINTS = 400
_SHORTEST_RUN_S = 4.0
_SHORTEST_RUN_PINGS = 1.6  # on the whole: shorter runs are not worth making
_RESTING_SHARE = 0.25  # of the points
_LONGEST_STEP_S = 150.0
_LONGEST_RUN_S = 600.0
_WIDEST_RAD = 0.3  # of a run, as seen from its beacon
_ROWS_AT_ONCE = 5000  # an epoch takes kilobytes
_AVERAGED = "time_s", "flight_s", "antenna_m", "velocity_mps", "level_axes", "sinking_axes", "rise_m", "unsure_m2"


class Judged(NamedTuple):
    """Each row against a fit. The residuals are those of its constants, and so hold the slow errors."""

    replies: Replies
    residual: Floats  # of a range in metres, and of a bearing in radians
    trust: Floats


def runs_of(replies: Replies) -> Ints:
    """For each row, the number of its run."""
    spans = np.arange(len(replies))
    for beacon in np.unique(replies.beacon):
        own = replies.beacon == beacon
        time_s = replies.time_s[own]
        steps_s = np.minimum(np.diff(time_s, prepend=time_s[0]), _LONGEST_STEP_S)
        points = np.clip(steps_s.sum() / _SHORTEST_RUN_S, _FEWEST_POINTS, _MOST_POINTS)
        if replies.is_range[own].sum() > _SHORTEST_RUN_PINGS * points:
            spans[own] = points * _progress(steps_s, np.abs(replies.velocity_mps[own]))
    return np.unique(np.column_stack([replies.beacon, replies.is_range, spans]), axis=0, return_inverse=True)[1].ravel()


def _progress(steps_s: Floats, speed_mps: Floats) -> Floats:
    """From 0 to 1, mostly by the distance made, or hours at rest would crowd out the few minutes under way."""
    made_m = np.cumsum(np.maximum(speed_mps - STEERAGE_MPS, 0.0) * steps_s + 1e-9)
    return _RESTING_SHARE * np.linspace(0, 1, len(steps_s)) + (1 - _RESTING_SHARE) * made_m / made_m[-1]


def thinned(replies: Replies, runs: Ints) -> Replies:
    """The first row of each run, for a first fit."""
    return replies.take(np.sort(_firsts(runs)))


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
        trusts.append(fit.trust_in(chain))
    return Judged(replies, np.concatenate(residuals), np.concatenate(trusts))


def normal_points(fit: SurveyFit, replies: Replies, runs: Ints) -> Replies:
    """Each has its run's mean state of the boat, and reads what the fit predicts there plus the run's mean residual."""
    judged = judged_by(fit, replies)
    firsts = replies.take(_firsts(runs))
    range_m = np.abs(replies.range_m - judged.residual * replies.is_range)  # an echo must not widen its own reach
    # A mean of places all round a beacon would pass for a ping from above it.
    near = np.abs(replies.place_m - firsts.place_m[runs]) <= _WIDEST_RAD * range_m
    near &= replies.time_s - firsts.time_s[runs] <= _LONGEST_RUN_S
    counts = np.bincount(runs, near * judged.trust)
    # A run of outliers stays, as another explanation may take it back.
    weights = near * (judged.trust + 1e-3 * (counts[runs] < 0.5))
    means = csr_array((weights / np.bincount(runs, weights)[runs], (runs, np.arange(len(runs)))))
    averaged = {}
    for name in _AVERAGED:
        values = getattr(replies, name)
        averaged[name] = (means @ values.reshape(len(runs), -1)).reshape(-1, *values.shape[1:])
    order = np.argsort(averaged["time_s"], kind="stable")
    points = replace(firsts, count=np.maximum(counts, 1.0), **averaged).take(order)

    change = (means @ judged.residual)[order] - _residuals(fit, fit.chain_of(points))
    return replace(
        points,
        range_m=points.range_m + change * points.is_range,
        bearing_rad=points.bearing_rad + change * ~points.is_range,
    )


def _firsts(runs: Ints) -> Ints:
    return np.unique(runs, return_index=True)[1]


def _residuals(fit: SurveyFit, chain: BoatChain) -> Floats:
    rows = len(chain.replies)
    line = chain.linearise(fit.steady_states(rows), np.full(rows, DIRECT))
    arm_m = np.abs(line.jacobians[:, chain.layout.at.heading_offset])
    return line.residuals / np.where(chain.replies.is_range, 1.0, arm_m + 1e-9)
