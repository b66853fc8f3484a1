"""The verdict as files carry it, so that one which is handed on alone still says what it is worth."""

from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.gaps import covered
from isurus_smoother.results.left_out import has_depth
from isurus_smoother.results.tables import Table
from isurus_smoother.results.verdict import LineVerdict, Verdict

MARK = "not_usable"


def verdict_summary(verdict: Verdict) -> dict[str, Any]:
    return {
        "state": verdict.state,
        "headline": verdict.headline,
        "reasons": list(verdict.reasons),
        "accuracy_m": float(verdict.accuracy_m),
        "passes_at_m": verdict.passes_at_m,
        "lines": [_line_summary(judged) for judged in verdict.lines],
    }


def verdict_tags(verdict: Verdict) -> dict[str, str]:
    """For a format that has attributes."""
    return {"verdict": verdict.state, "verdict_headline": verdict.headline}


def verdict_comment(verdict: Verdict) -> str:
    """For a format that has only comments: one line of ASCII."""
    return f"verdict: {verdict.state}. {verdict.headline}"


def titled(title: str, verdict: Verdict) -> str:
    """For a name that a viewer shows unasked."""
    return title if verdict.passed else f"{title} ({verdict.headline})"


def with_mark(table: Table, dive: Dive, verdict: Verdict, radius_m: Floats | None = None) -> Table:
    """With a last column that is 1 in each row that falls short, unless the whole result is usable.

    It is a number, so that whatever read the table as numbers still can. `radius_m` is the rows' own 95 % radius.
    """
    if verdict.passed:
        return table
    track_s = dive.solution.smoothed.time_s
    time_s = table["time"] - dive.solution.start_s
    if radius_m is None:
        radius_m = np.interp(time_s, track_s, dive.radius_95_m)
    usable = (radius_m <= verdict.accuracy_m) & covered(time_s, track_s[has_depth(dive)])
    return table | {MARK: ~usable | (verdict.state == "not_usable")}


def _line_summary(judged: LineVerdict) -> dict[str, Any]:
    line = judged.line
    return {
        "number": line.number,
        "passed": not judged.kind,
        "why_not": judged.fault or None,
        "cause": judged.kind or None,
        "waypoints": line.waypoints and list(line.waypoints),
        "worst_uncertainty_95": judged.worst_m if np.isfinite(judged.worst_m) else None,
    }
