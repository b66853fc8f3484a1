"""How much of a recording has no part in its result."""

from dataclasses import dataclass

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.log import Log
from isurus_smoother.glider.surfacings import SHALLOW_M
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.gaps import longest_step_s, recorded_share

_NOTABLE = 0.05
_TRACK_STREAMS = ("attitude", "depth", "propeller", "velocity", "thrust", "ranges", "usbl")
_OFF_THE_TRACK = ("outside_the_dive", "no_time")  # such samples leave no gap that would show them
_NO_LOSS = (
    "duplicate",
    "repeated_time",
    "outside_the_window",
    "not_selected",
    "held",
    "exchanged",
    "wrong_depth",
    "on_deck",
    "thinned",
)
_NO_READING = ("marked_invalid", "no_lock", "no_fix", "no_echo")  # the instrument's own word, and no reader's doing
_LONGEST_DEPTH_GAP_S = 30.0
_LOST_MESSAGES = {
    "bag_cut_short": "The bag is cut short",
    "bag_damaged": "The bag is damaged",
    "missing_file": "Files of the bag are missing",
    "unlisted_file": "Files beside the bag were not read",
}


@dataclass(frozen=True)
class LeftOut:
    placed: Bools  # the track's rows whose depth was measured
    share: float  # of the recording, that the track covers
    phrase: str  # for the headline, if enough is missing to matter
    sentences: tuple[str, ...]


def left_out(dive: Dive) -> LeftOut:
    log = dive.log
    recorded = _recorded_share(dive)
    placed = has_depth(dive)
    phrase = ""
    sentences = []
    if 1 - recorded > _NOTABLE:
        phrase = "the log has gaps"
        sentences.append(
            f"The log has no attitude for {100 * (1 - recorded):.0f} % of its time, and so no track there."
        )
    if 1 - placed.mean() > _NOTABLE:
        phrase = "the log has gaps"
        sentences.append(f"The log has no depth for {100 * (1 - placed.mean()):.0f} % of the track.")
    for stream, reasons in log.dropped.items():
        lost = _lost_share(log, stream, tuple(reason for reason in reasons if reason not in _NO_LOSS + _NO_READING))
        if lost > _NOTABLE and stream != "beacons":  # a boat logs all day
            sentences.append(f"{100 * lost:.0f} % of the {stream} samples were left out.")
    if max(_lost_share(log, stream, _OFF_THE_TRACK) for stream in _TRACK_STREAMS) > _NOTABLE:
        phrase = "a part of the log was left out"
    for code in _LOST_MESSAGES.keys() & {finding.code for finding in log.findings}:
        if not dive.mission.route:  # else the lines show whether any of the survey is lacking
            phrase = "a part of the log was left out"
        sentences.append(f"{_LOST_MESSAGES[code]}, so the track may lack a part of the dive.")
    share = recorded * (1 - _lost_share(log, "attitude", _OFF_THE_TRACK))
    return LeftOut(placed, share, phrase, tuple(sorted(sentences)))


def _recorded_share(dive: Dive) -> float:
    log = dive.log
    witnesses_s = [log.under_water_s]
    # Attitudes that were refused at either end shorten the track, and only the other streams show by how much.
    if log.dropped.get("attitude", {}).keys() - {*_NO_LOSS, *_OFF_THE_TRACK}:
        witnesses_s += [stream.time_s[[0, -1]] for stream in (log.depth, log.propeller, log.velocity) if len(stream)]
    return recorded_share(np.unique(np.concatenate([dive.solution.smoothed.time_s, *witnesses_s])))


def has_depth(dive: Dive) -> Bools:
    """A gap in the depth is bridged by a straight line, and the ellipses know nothing of it."""
    track, depth = dive.solution.smoothed, dive.log.depth
    if not len(depth):
        return np.ones(len(track), bool)
    known_s = np.r_[min(track.time_s[0], depth.time_s[0]), depth.time_s, max(track.time_s[-1], depth.time_s[-1])]
    in_gap = np.diff(known_s) > max(_LONGEST_DEPTH_GAP_S, longest_step_s(depth.time_s))
    if dive.mission.platform == "glider":  # it logs little while it is afloat
        ends_m = np.r_[depth.depth_m[0], depth.depth_m, depth.depth_m[-1]]
        in_gap &= np.minimum(ends_m[:-1], ends_m[1:]) > SHALLOW_M
    return np.asarray(~in_gap[np.searchsorted(depth.time_s, track.time_s)])


def _lost_share(log: Log, stream: str, reasons: tuple[str, ...]) -> float:
    dropped = log.dropped.get(stream, {})
    lost = sum(dropped.get(reason, 0) for reason in reasons)
    science = sum(len(samples) for name, samples in log.payload.items() if name.startswith(stream))
    return lost / max(lost + dropped.get("thinned", 0) + len(getattr(log, stream, ())) + science, 1)
