"""Where a record may be interpolated, and where it has a gap."""

import numpy as np

from isurus_core.arrays import Bools, Floats


def longest_step_s(time_s: Floats) -> float:
    """A longer step than this is a gap in the record: 5 s, or five usual steps of a slow one."""
    return max(5.0, 5 * float(np.median(np.diff(time_s)))) if len(time_s) > 1 else 5.0


def covered(time_s: Floats, known_time_s: Floats) -> Bools:
    """Which instants lie on a known one, or between two with no gap."""
    if not len(known_time_s):
        return np.zeros(len(time_s), bool)
    slack_s = 1e-6  # Unix times in float64 are no finer
    padded_s = np.r_[-np.inf, known_time_s, np.inf]
    before_s = padded_s[np.searchsorted(known_time_s, time_s + slack_s, "right")]
    after_s = padded_s[np.searchsorted(known_time_s, time_s - slack_s, "left") + 1]
    return after_s - before_s <= longest_step_s(known_time_s)


def broken_at_gaps(time_s: Floats, values: Floats) -> Floats:
    """With NaN before each gap, so that a chart draws no line across it."""
    return np.where(np.r_[np.diff(time_s) > longest_step_s(time_s), False], np.nan, values)


def recorded_share(time_s: Floats) -> float:
    """The share of the time from first to last that lies in no gap."""
    steps_s = np.diff(time_s)
    return 1 - float(steps_s[steps_s > longest_step_s(time_s)].sum() / max(steps_s.sum(), 1e-9))
