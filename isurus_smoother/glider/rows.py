"""The instants of a glider's track, and its attitude at each, from samples that may be minutes apart."""

import math
from dataclasses import replace

import numpy as np
import scipy

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.log import Attitude, Depth, Log, is_within
from isurus_core.running import running_median
from isurus_nav.models.inputs import GLIDER_AFLOAT_M, GLIDER_LOST_S
from isurus_smoother.glider.surfacings import DIVED_M
from isurus_smoother.time_axis import LONGEST_REACH_S, Bridged

USUAL_PITCH_RAD = math.radians(22.0)  # Slocums fly at 26 degrees, and the others at 15 to 22
ASSUMED_PITCH_SHARE = 0.2  # one sigma of the speed that follows from it
_CLOSEST_S = 4.0  # between the depths that are given a row
_SHARP_TURN_S = 15.0  # closer samples show a turn as it was
_WIDEST_S = 30.0
_LONGEST_BRIDGE_S = 3600.0
_GLIDING_RAD = math.radians(8.0)
_STEADY_OF = 5  # pitches: one that was logged in a turn says nothing of the minutes around it

NO_PITCH = Finding(
    "pitch_assumed",
    "warning",
    f"The log has no pitch, so the glider is taken to fly at {math.degrees(USUAL_PITCH_RAD):.0f}°. Its speed through "
    "the water may be a fifth off, and the current along its heading with it.",
    "Log the pitch, or add it to the sensors that are sent ashore.",
    stream="attitude",
)


def _with_turns(depth: Depth) -> Depth:
    """Sparse samples cut off the tip of each turn, and the flight in it. It lies where the legs on either side meet."""
    time_s, depth_m = depth.time_s, depth.depth_m
    rate_mps, step_s = np.diff(depth_m) / np.diff(time_s), np.diff(time_s)[1:-1]
    before_mps, within_mps, after_mps = rate_mps[:-2], rate_mps[1:-1], rate_mps[2:]
    turns = (before_mps * after_mps < 0) & (np.abs(within_mps) < np.minimum(np.abs(before_mps), np.abs(after_mps)))
    turns &= (
        (step_s > _SHARP_TURN_S)
        & (step_s < GLIDER_LOST_S)
        & (np.minimum(depth_m[1:-2], depth_m[2:-1]) > GLIDER_AFLOAT_M)
    )
    at = np.flatnonzero(turns)
    until_s = step_s[at] * (within_mps[at] - after_mps[at]) / (before_mps[at] - after_mps[at])
    tip_m = np.maximum(depth_m[at + 1] + before_mps[at] * until_s, GLIDER_AFLOAT_M)
    return Depth(np.insert(time_s, at + 2, time_s[at + 1] + until_s), np.insert(depth_m, at + 2, tip_m))


def _lost_s(depth: Depth) -> Floats:
    """The gaps in the depth that may hide a turn from diving to climbing, or whole dives."""
    silent_s, depth_m = np.diff(depth.time_s), depth.depth_m
    rate_mps, under = np.abs(np.diff(depth_m)) / silent_s, np.maximum(depth_m[:-1], depth_m[1:]) > GLIDER_AFLOAT_M
    usual_mps = np.median(rate_mps[under]) if under.any() else 0.0
    explained = (silent_s < _LONGEST_BRIDGE_S) & (~under | (rate_mps > usual_mps / 2))
    lost = np.flatnonzero((silent_s > GLIDER_LOST_S) & ~explained)
    return np.column_stack([depth.time_s[lost], depth.time_s[lost + 1]])


def _times_s(log: Log) -> Floats:
    """Those of the attitude, the depths and the fixes, out to the science. None are where the glider is lost."""
    known_s, depth_s = log.attitude.time_s, log.depth.time_s
    ends_s = np.r_[known_s[:1], known_s[-1:], depth_s[[0, -1]]]
    aided_s = np.concatenate([stream.time_s for stream in (log.gnss, log.fixes, log.ranges, log.usbl)])
    aided_s = aided_s[np.abs(aided_s - aided_s.clip(ends_s.min(), ends_s.max())) < LONGEST_REACH_S]
    others_s = np.union1d(depth_s, aided_s)
    kept = np.diff(others_s // _CLOSEST_S, prepend=-np.inf) > 0
    others_s = others_s[kept | (np.diff(others_s, append=np.inf) > _CLOSEST_S)]
    if len(known_s):
        nearest = np.interp(others_s, known_s, np.arange(len(known_s))).round().astype(int)
        others_s = others_s[np.abs(others_s - known_s[nearest]) > _CLOSEST_S / 2]
    time_s = np.union1d(known_s, others_s)
    width_s = min(2 * float(np.median(np.diff(time_s))), _WIDEST_S)  # so that no step is a gap among the others
    sampled_s = np.concatenate(
        [time_s[:1], *(stream.time_s[[0, -1]] for stream in log.payload.values() if len(stream))]
    )
    sampled_s = sampled_s[np.abs(sampled_s - sampled_s.clip(time_s[0], time_s[-1])) < GLIDER_LOST_S]
    time_s = np.union1d(time_s, [sampled_s.min(), max(sampled_s.max(), time_s[-1])])
    parts = np.where(np.diff(time_s) < _LONGEST_BRIDGE_S, np.diff(time_s) // width_s, 1).clip(1)
    counted = np.r_[0, np.cumsum(parts)]
    time_s = np.interp(np.arange(counted[-1] + 1), counted, time_s)
    lost = is_within(time_s, _lost_s(log.depth) + np.array([1, -1]) * _CLOSEST_S)
    return time_s[~lost | np.isin(time_s, aided_s)]


def _steady_pitch_rad(known: Attitude, depth: Depth, time_s: Floats) -> Floats | None:
    """That of the nearest dives where it dives, and of the nearest climbs where it climbs."""

    def climbs(at_s: Floats) -> Bools:
        return np.asarray(np.diff(depth.depth_m)[np.searchsorted(depth.time_s[1:-1], at_s)] < 0)

    steep = np.abs(known.pitch_rad) > _GLIDING_RAD
    steep &= np.interp(known.time_s, depth.time_s, depth.depth_m) > DIVED_M
    if not steep.any():
        return None
    pitch_rad = np.empty(len(time_s))
    for climbing in False, True:
        alike = steep & (climbs(known.time_s) == climbing)
        its, sign = (known.take(alike), 1) if alike.any() else (known.take(steep), -1)
        steady_rad = running_median(np.abs(its.pitch_rad), _STEADY_OF)
        steady_rad *= sign * np.sign(its.pitch_rad.sum())
        rows = climbs(time_s) == climbing
        pitch_rad[rows] = np.interp(time_s[rows], its.time_s, steady_rad)
    return pitch_rad


def _silences_s(clock_s: Floats, known_s: Floats) -> Floats:
    """How long it is from the sample before each instant to that after it; beyond the last, twice the time since."""
    after = np.searchsorted(known_s, clock_s)
    since_s, until_s = clock_s - np.r_[-np.inf, known_s][after], np.r_[known_s, np.inf][after] - clock_s
    silent_s = np.where(np.isfinite(since_s + until_s), since_s + until_s, 2 * np.minimum(since_s, until_s))
    return np.asarray(silent_s.clip(_CLOSEST_S, 2 * LONGEST_REACH_S))


def with_rows(log: Log) -> tuple[Log, list[Finding]]:
    """A log whose attitude is `Bridged`. Without any heading it is level throughout, and so goes nowhere by itself."""
    log = replace(log, depth=_with_turns(log.depth))
    depth, time_s = log.depth, _times_s(log)
    known = log.attitude.take(np.isin(log.attitude.time_s, time_s))
    if not len(known):
        level = np.zeros(len(time_s))
        return replace(log, attitude=Bridged(time_s, level, level, level, silent_s=level + _WIDEST_S)), []
    true = np.searchsorted(time_s, known.time_s)
    depth_m = np.interp(time_s, depth.time_s, depth.depth_m)
    under = depth_m > GLIDER_AFLOAT_M
    flown = scipy.ndimage.binary_dilation(under)  # with the rows at which it leaves the surface and reaches it

    # Afloat it swings with the wind, so a course is bridged by a clock that runs only under water.
    clock_s = np.cumsum(np.diff(time_s, prepend=time_s[0]) * under)
    steered = true[under[true]] if under[true].any() else true
    heading_rad = np.interp(time_s, known.time_s, np.unwrap(known.heading_rad))
    course_rad = np.interp(clock_s, clock_s[steered], np.unwrap(heading_rad[steered]))
    silent_s = np.where(flown, _silences_s(clock_s, clock_s[steered]), _silences_s(time_s, known.time_s))
    silent_s[true] = 0.0
    heading_rad = np.where(flown & (silent_s > 0), course_rad, heading_rad) % math.tau

    pitch_rad, findings = np.interp(time_s, known.time_s, known.pitch_rad), []
    if (steady_rad := _steady_pitch_rad(known, depth, time_s)) is not None:
        pitch_rad = np.where(flown & (silent_s > _WIDEST_S), steady_rad, pitch_rad)
    elif depth_m.max() > DIVED_M and not known.pitch_rad.any() and not (len(log.propeller) or len(log.velocity)):
        pitch_rad = np.where(np.diff(depth_m, prepend=0.0) < 0, USUAL_PITCH_RAD, -USUAL_PITCH_RAD) * flown
        findings.append(NO_PITCH)
    roll_rad = np.interp(time_s, known.time_s, np.unwrap(known.roll_rad))
    return replace(log, attitude=Bridged(time_s, heading_rad, pitch_rad, roll_rad, silent_s=silent_s)), findings
