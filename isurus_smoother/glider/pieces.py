"""A deployment of months is solved in overlapping pieces of some days, which meet at fixes.

Time and memory then grow linearly, and each piece learns the tides of its own waters and the trim of its own days.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding, gravest_first
from isurus_core.log import Log, Stream
from isurus_smoother.solution import Solution

DAY_S = 86400.0
PIECE_S = 5 * DAY_S
OVERLAP_S = DAY_S / 2  # on either side: a tide's period
LONGEST_PAUSE_S = DAY_S / 2  # nothing before a longer one says anything of what comes after it
_CUT = ("attitude", "propeller", "velocity", "thrust", "gnss", "positions")
Rows = TypeVar("Rows", bound=Stream)


class Piece(NamedTuple):
    solved_s: tuple[float, float]
    kept_s: tuple[float, float]  # without its end


def _within(stream: Rows, span_s: tuple[float, float]) -> Rows:
    return stream.take(slice(*np.searchsorted(stream.time_s, span_s)))


def pieces_of(time_s: Floats, fix_s: Floats) -> list[Piece]:
    pieces = []
    for run_s in np.split(time_s, np.flatnonzero(np.diff(time_s) > LONGEST_PAUSE_S) + 1):
        if len(run_s) < 2:
            continue
        first_s, last_s = run_s[0] - 1, run_s[-1] + 1
        places_s = np.r_[first_s, fix_s[(first_s < fix_s) & (fix_s < last_s)], last_s]
        even_s = np.linspace(first_s, last_s, max(round((last_s - first_s) / PIECE_S), 1) + 1)
        for begin_s, end_s in pairwise(np.unique(places_s[np.searchsorted(places_s, even_s)]).tolist()):
            earlier = max(np.searchsorted(places_s, begin_s - OVERLAP_S) - 1, 0)
            later = min(np.searchsorted(places_s, end_s + OVERLAP_S), len(places_s) - 1)
            pieces.append(Piece((places_s[earlier] - 1, places_s[later] + 1), (begin_s, end_s)))
    return pieces


def cut(log: Log, piece: Piece) -> Log:
    first, last = np.searchsorted(log.depth.time_s, piece.solved_s)
    streams = {name: _within(getattr(log, name), piece.solved_s) for name in _CUT}
    return replace(log, depth=log.depth.take(slice(max(first - 1, 0), last + 1)), **streams)


def trimmed(solution: Solution, piece: Piece) -> Solution:
    begin_s, end_s = piece.kept_s
    first, last = np.searchsorted(solution.smoothed.time_s, piece.kept_s)
    return replace(
        solution,
        smoothed=solution.smoothed.take(slice(first, last)),
        realtime=_within(solution.realtime, piece.kept_s),
        dead_reckoning_ne_m=solution.dead_reckoning_ne_m[first:last],
        current=solution.current and _within(solution.current, piece.kept_s),
        dive_currents=tuple(one for one in solution.dive_currents if begin_s <= (one.start_s + one.end_s) / 2 < end_s),
    )


def _in_a_row(parts: Sequence[Rows]) -> Rows:
    names = [column.name for column in fields(parts[0])]
    return replace(parts[0], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def _days(piece: Piece) -> str:
    return f"days {max(piece.kept_s[0], 0) / DAY_S:.1f} to {piece.kept_s[1] / DAY_S:.1f}"


def _findings(solutions: Sequence[Solution], pieces: Sequence[Piece]) -> list[Finding]:
    """The gravest of each code, with the times of all."""
    alike: dict[str, list[tuple[Finding, Piece]]] = {}
    for solution, piece in zip(solutions, pieces, strict=True):
        for finding in solution.findings:
            alike.setdefault(finding.code, []).append((finding, piece))
    merged = []
    for found in alike.values():
        ranked = gravest_first(finding for finding, _ in found)
        gravest = max(ranked, key=lambda finding: finding.undermines)
        message = gravest.message
        if len(ranked) > 1 or len(found) < len(pieces):
            others = f", and the like of {len(found) - 1} more of the {len(pieces)} pieces" if len(found) > 1 else ""
            message += f" That is of {_days(dict(found)[gravest])}{others}."
        spans_s = tuple(sorted({span for finding in ranked for span in finding.spans_s}))
        merged.append(replace(gravest, message=message, spans_s=spans_s))
    return merged


def joined(solutions: Sequence[Solution], pieces: Sequence[Piece]) -> Solution:
    """The calibration is that of the piece with the most dives, and the checks are those of the worst."""
    fullest = max(range(len(pieces)), key=lambda number: len(solutions[number].dive_currents))
    worst = max(solutions, key=lambda one: max((check.rms_sigmas for check in one.block_checks), default=0.0))
    smoothed, currents = (
        _in_a_row([one.smoothed for one in solutions]),
        [one.current for one in solutions if one.current],
    )
    steps_m = [np.diff(one.dead_reckoning_ne_m, axis=0, prepend=one.dead_reckoning_ne_m[:1]) for one in solutions]
    message = (
        f"The deployment is solved in {len(pieces)} pieces, each with its own calibration. "
        f"The one that is reported is that of {_days(pieces[fullest])}."
    )
    return replace(
        solutions[fullest],
        smoothed=smoothed,
        realtime=_in_a_row([one.realtime for one in solutions]),
        dead_reckoning_ne_m=np.cumsum(np.vstack(steps_m), axis=0) + np.array([smoothed.north_m[0], smoothed.east_m[0]]),
        current=_in_a_row(currents) if currents else None,
        dive_currents=tuple(dive for one in solutions for dive in one.dive_currents),
        evidence=None,
        block_checks=worst.block_checks,
        widened_by=worst.widened_by,
        findings=(Finding("solved_in_pieces", "info", message, ""), *_findings(solutions, pieces)),
    )
