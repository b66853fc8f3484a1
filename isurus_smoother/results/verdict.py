"""Whether a dive is good enough for the accuracy asked for, and what to fly again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ELLIPSE_95, radius_95
from isurus_core.log import is_within
from isurus_core.mission import Mission
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.left_out import LeftOut, left_out
from isurus_smoother.results.lines import Line, survey_lines
from isurus_smoother.results.planned_depth import knows_depth, stayed_afloat, was_to_dive

DEFAULT_ACCURACY_M = 2.0
_AFLOAT_ACCURACY_M, _GLIDER_ACCURACY_M = 5.0, 100.0
_GLIDER_ACCURACY_MPS = 0.05  # of a long dive's time: by about so much, the current strays from its mean
_ENOUGH = 0.95  # the share of a line, or of a track without lines, that must meet the accuracy
_PAPER_LEAST_ACCEPTED = 0.75  # below it, its gate may be shutting out the good ranges
_CUT_CORNERS_M = 30.0  # guidance turns before a waypoint, and settles on the next line after it
_MOST_CUT = 0.5  # of a short line
_MOST_OFF_DEPTH = 0.1  # of a line
_LOWER_START = r"(?:^|(?<=\. ))[a-z](?=[a-z]* )"  # of a sentence, unless that begins with the name of a file
_UNCHECKED = {
    "full": "the dive has too few ranges and fixes to leave some out as a test",
    "paper": "the paper's method does not test itself",
}
_VOIDING = {
    "not_converged": "the fit did not settle",
    "check_failed": "the track fails its own check",
    "uncertainty_widened": "the track fails its own check",
    "gnss_rejected": "the track disagrees with the GNSS",
    "fixes_rejected": "the track disagrees with the acoustic fixes",
    "bearings_rejected": "the track disagrees with the bearings",
}

# Why a line fails, and the words for that in a sentence.
_FAULTS = {
    "too_uncertain": "too uncertain",
    "off_depth": "not flown at the planned depth",
    "flown_in_part": "flown only in part",
    "not_flown": "not flown",
}

State = Literal["usable", "unchecked", "in_part", "not_usable"]
Level = Literal["good", "caution", "bad"]
_LEVELS: dict[State, Level] = {"usable": "good", "unchecked": "caution", "in_part": "caution", "not_usable": "bad"}


@dataclass(frozen=True)
class LineVerdict:
    line: Line
    worst_m: float
    within: float
    kind: str = ""  # of the fault, if there is one: a key of _FAULTS, or not_believed
    fault: str = ""  # the same in words

    @property
    def to_fly_again(self) -> bool:
        return self.kind in _FAULTS


@dataclass(frozen=True)
class Verdict:
    state: State
    headline: str
    reasons: tuple[str, ...]
    accuracy_m: float
    lines: tuple[LineVerdict, ...]
    passes_at_m: float | None = None  # the finest accuracy at which the whole dive passes, if there is one

    @property
    def level(self) -> Level:
        return _LEVELS[self.state]

    @property
    def passed(self) -> bool:
        return self.state in ("usable", "unchecked")


def judge(dive: Dive, accuracy_m: float | None) -> Verdict:
    """From the data alone: the truth, where there is one, has no say."""
    asked_m = _default_for_m(dive) if accuracy_m is None else accuracy_m
    lines = survey_lines(dive)
    missing = left_out(dive)
    verdict = _judge_at(dive, lines, missing, asked_m, " (the default accuracy)" if accuracy_m is None else "")
    least_m = _least_accuracy_m(dive, lines, missing)
    if verdict.passed:
        return replace(verdict, passes_at_m=min(least_m, asked_m))
    if least_m < np.inf and _judge_at(dive, lines, missing, least_m).passed:
        return replace(verdict, passes_at_m=least_m)
    return verdict


def _judge_at(dive: Dive, flown: Sequence[Line], missing: LeftOut, asked_m: float, default: str = "") -> Verdict:
    radius_m = _radius_m(dive)
    lines = tuple(_judge_line(line, radius_m, asked_m) for line in flown)
    if doubt := _doubt(dive, asked_m) or _no_dive(dive, flown):
        lines = tuple(each if each.kind else replace(each, kind="not_believed", fault=doubt[0]) for each in lines)
        return Verdict("not_usable", f"Not usable: {doubt[0]}", (doubt[1], *missing.sentences), asked_m, lines)

    checked = bool(dive.solution.check or dive.solution.block_checks)
    accurate = float(np.mean(radius_m <= asked_m))
    within = float(np.mean((radius_m <= asked_m) & missing.placed)) * missing.share
    state, headline = _headline(lines, accurate, within, missing.phrase, checked, f"at {asked_m:g} m")
    reasons = [
        *([_faults(lines)] if lines and (not missing.phrase or any(each.kind for each in lines)) else []),
        f"{np.floor(100 * within + 1e-9):.0f} % of the track is placed within {asked_m:g} m{default}, at 95 % "
        + (
            "confidence. Measurements left out of the fit bear that out."
            if checked
            else f"confidence. That is unchecked, since {_why_unchecked(dive)}."
        ),
        *missing.sentences,
    ]
    falls_short = state != "usable" and accurate < _ENOUGH
    if falls_short or any(judged.line.flown and judged.within < _ENOUGH for judged in lines):
        reasons += _remedies(dive, lines, asked_m, accurate)
    if dive.mission.surfacing.every and any(each.kind == "off_depth" and each.line.afloat for each in lines):
        reasons.append("To surface between the lines, give the plan a leg for that in place of surfacing.every.")
    return Verdict(state, headline, tuple(reasons), asked_m, lines)


def _why_unchecked(dive: Dive) -> str:
    if dive.mission.platform == "glider" and dive.solution.method == "full" and not dive.mission.beacons:
        return "the log has too few surfacings to leave some out as a test"
    return _UNCHECKED[dive.solution.method]


def _radius_m(dive: Dive) -> Floats:
    return np.nan_to_num(dive.radius_95_m, nan=np.inf, posinf=np.inf)


def _reached_m(radius_m: Floats, share: float) -> float:
    return float(np.quantile(radius_m, min(share, 1.0), method="higher"))


def _rounded_up(length_m: float) -> float:
    """To two digits."""
    if not 0 < length_m < np.inf:
        return length_m
    step_m = 10.0 ** (np.floor(np.log10(length_m)) - 1)
    return float(f"{(np.floor(length_m / step_m) + 1) * step_m:.2g}")


def _least_accuracy_m(dive: Dive, lines: Sequence[Line], missing: LeftOut) -> float:
    """That which the lines, the track as a whole and the method all meet."""
    radius_m = _radius_m(dive)
    needed = (0.5 if lines else _ENOUGH) / max(missing.share, 1e-9)
    track_m = _reached_m(np.where(missing.placed, radius_m, np.inf), needed)
    lines_m = [_reached_m(radius_m[line.rows], _ENOUGH) for line in lines if line.flown]
    return _rounded_up(max(track_m, *lines_m, _neglected_beacons_m(dive)))


def default_accuracy_m(mission: Mission, has_fixes: bool = False) -> float:
    """Without fixed beacons, a track is no better than the plain GNSS of a boat, a chart or a glider's surfacings."""
    if mission.fixed_beacons:
        return DEFAULT_ACCURACY_M
    if mission.beacons or has_fixes or (mission.chart and mission.platform != "glider"):
        return _AFLOAT_ACCURACY_M
    return _GLIDER_ACCURACY_M if mission.platform == "glider" else DEFAULT_ACCURACY_M


def _default_for_m(dive: Dive) -> float:
    """A glider's grows with the time between its surfacings, in steps of 1, 2 and 5."""
    least_m = default_accuracy_m(dive.mission, len(dive.log.fixes) > 0)
    dives_s = np.sort([one.end_s - one.start_s for one in dive.solution.dive_currents])
    if least_m != _GLIDER_ACCURACY_M or not len(dives_s):
        return least_m
    # Three quarters of the time under water are spent in dives that are no longer than this.
    long_s = dives_s[np.searchsorted(np.cumsum(dives_s), 0.75 * dives_s.sum())]
    steps_m = least_m * np.outer(10 ** np.arange(3), [1, 2, 5]).ravel()
    return float(steps_m[np.searchsorted(steps_m[:-1], _GLIDER_ACCURACY_MPS * long_s)])


def _headline(
    lines: Sequence[LineVerdict], accurate: float, within: float, missing: str, checked: bool, at: str
) -> tuple[State, str]:
    """`accurate` is the share of the track that meets the accuracy, and `within` that of the whole recording."""
    again = [judged.line.number for judged in lines if judged.fault]
    lines_within = float(np.mean([judged.within for judged in lines if judged.line.flown] or [accurate]))
    if lines and len(again) == len(lines) and lines_within >= _ENOUGH:
        how = "at its depth" if any(judged.kind == "off_depth" for judged in lines) else "whole"
        return "not_usable", f"Not usable: no line of the plan was flown {how}"
    if lines_within < 0.5 or (lines and len(again) == len(lines)):
        return "not_usable", f"Not usable {at}"
    unchecked = "" if checked else ", but unchecked"
    if again:
        return "in_part", f"Usable in part {at}{unchecked}: fly {_named(again)} again"
    if missing:
        return "in_part", f"Usable in part {at}{unchecked}: {missing}"
    if within < (0.5 if lines else _ENOUGH):
        return "in_part", f"Usable in part {at}{unchecked}: the map shows the stretches that fall short"
    return "usable" if checked else "unchecked", f"Usable {at}{unchecked}"


def _faults(lines: Sequence[LineVerdict]) -> str:
    sentences = []
    for kind, words in _FAULTS.items():
        if numbers := [judged.line.number for judged in lines if judged.kind == kind]:
            sentences.append(f"{_named(numbers).capitalize()} {'were' if len(numbers) > 1 else 'was'} {words}.")
    return " ".join(sentences) or "No line needs flying again."


def _remedies(dive: Dive, lines: Sequence[LineVerdict], asked_m: float, within: float) -> list[str]:
    """The accuracy that was reached, and what to do while the beacons are still in the water."""
    radius_m, residuals = _radius_m(dive), dive.solution.residuals
    flown = [radius_m[judged.line.rows] for judged in lines if judged.line.flown] or [radius_m]
    reached_m = max(_reached_m(part, _ENOUGH) for part in flown)
    remedies = []
    if asked_m < reached_m < np.inf:
        remedies.append(f"What was flown would pass at an accuracy of {_rounded_up(reached_m):g} m.")
    heard = set(residuals.beacon[residuals.accepted].tolist())
    found = [beacon for name, beacon in dive.solution.calibration.beacons.items() if name in heard]
    beacons_m = float(np.median([float(radius_95(beacon.cov_ne_m2)) for beacon in found] or [0.0]))
    if not heard and not dive.solution.fixes:
        remedies.append(_what_holds_it(dive))
    elif within < 0.5 and beacons_m > asked_m / 2 and not has_restless_beacons(dive):
        remedies.append(
            f"The beacons' places are known only to within {beacons_m:.1f} m. Before you lift them, locate them with"
            " isurus survey-in and smooth this log again: that may spare a second dive."
        )
    return [" ".join(remedies)] if remedies else []


def _what_holds_it(dive: Dive) -> str:
    """Of a track without ranges or acoustic fixes."""
    if dive.solution.chart is not None:
        return "The chart holds the track only where the seabed has relief."
    if dive.mission.platform == "glider":
        return "The track is least certain in long dives, and in those that lack a fix before or after them."
    return "No range was used, so only GNSS fixes and known positions can hold the track."


def has_restless_beacons(dive: Dive) -> bool:
    """No survey says where such a beacon was during the dive, or will be in the next."""
    return any(finding.code in ("beacon_drifts", "beacon_swings") for finding in dive.findings)


def doubts(dive: Dive) -> list[str]:
    """Why the stated uncertainty is not believed: the message of each finding that undermines it."""
    return [finding.message for finding in dive.findings if finding.undermines]


def _doubt(dive: Dive, asked_m: float) -> tuple[str, str] | None:
    """Why the stated uncertainty cannot be believed, if so: in a phrase, and in sentences."""
    if grave := [finding for finding in dive.findings if finding.undermines]:
        phrase = _VOIDING.get(grave[0].code, "its uncertainty cannot be believed")
        sentences = " ".join(f"{each.rstrip('.')}." for each in doubts(dive))
        sentences = re.sub(_LOWER_START, lambda found: found[0].upper(), sentences)
        return phrase, f"{sentences} So the stated uncertainty cannot be relied on."
    residuals = dive.solution.residuals
    if dive.solution.method != "paper" or not len(residuals):
        return None
    if (beacons_m := _neglected_beacons_m(dive)) > asked_m:
        why = f"The paper's method takes the beacons as exact, but they are known to {beacons_m:.1f} m."
        return "the stated uncertainty leaves out the beacons' error", f"{why} Use the full method."
    if (accepted := residuals.accepted.mean()) < _PAPER_LEAST_ACCEPTED:
        why = f"It rejected {100 * (1 - accepted):.0f} % of the ranges, and cannot tell whether they or it were wrong."
        return "the paper's filter may have lost its lock", f"{why} Use the full method."
    return None


def _neglected_beacons_m(dive: Dive) -> float:
    """The 95 % radius of the beacons' places, if the method takes them as exact."""
    residuals = dive.solution.residuals
    heard = set(residuals.beacon[residuals.accepted].tolist()) if dive.solution.method == "paper" else set()
    return ELLIPSE_95 * max((beacon.sigma for beacon in dive.mission.beacons if beacon.id in heard), default=0.0)


def _no_dive(dive: Dive, lines: Sequence[Line]) -> tuple[str, str] | None:
    """As `_doubt`. A craft that was not meant to dive may well run its lines at the surface."""
    mission, track = dive.mission, dive.solution.smoothed
    if is_within(track.time_s, dive.log.out_of_water_s).mean() > 0.99:
        return "the vehicle was never in the water", "The whole log was recorded ashore or on deck."
    if not knows_depth(dive) and was_to_dive(mission):
        return "the log has no depth", "The mission was to be flown under water, but the whole track is put at 0 m."
    # With no route, a vehicle that has to move to dive shows by its straight stretches that it was at work.
    idle = not mission.route and not lines and mission.platform != "hovering" and len(dive.log.depth)
    afloat_by_plan = was_to_dive(mission) or any(line.afloat > _MOST_OFF_DEPTH for line in lines)
    if stayed_afloat(dive) and (afloat_by_plan or idle or mission.platform == "glider"):
        return "the vehicle never dived", "It stayed at the surface for the whole log."
    return None


def _judge_line(line: Line, radius_m: Floats, asked_m: float) -> LineVerdict:
    radius_m = radius_m[line.rows]
    if not len(radius_m):
        return LineVerdict(line, np.nan, 0.0, "not_flown", "not flown")
    judged = LineVerdict(line, float(radius_m.max()), float(np.mean(radius_m <= asked_m)))
    may_miss_m = min(max(_CUT_CORNERS_M, 0.1 * line.length_m), _MOST_CUT * line.length_m)
    if (1 - line.flown) * line.length_m > may_miss_m:
        return replace(judged, kind="flown_in_part", fault=f"only {100 * line.flown:.0f} % flown")
    if line.off_depth > _MOST_OFF_DEPTH:
        where = "at the surface" if line.afloat > 0.9 * line.off_depth else "off the planned depth"
        return replace(judged, kind="off_depth", fault=f"{100 * line.off_depth:.0f} % {where}")
    if judged.within < _ENOUGH:
        return replace(judged, kind="too_uncertain", fault=f"{100 * (1 - judged.within):.0f} % too uncertain")
    return judged


def _named(numbers: Sequence[int]) -> str:
    """As in "lines 2, 5 to 9 and 12"."""
    parts: list[str] = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    if len(parts) > 8:
        return f"{len(numbers)} lines"
    listed = f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
    return f"line {listed}" if len(numbers) == 1 else f"lines {listed}"
