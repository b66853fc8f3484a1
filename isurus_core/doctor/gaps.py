"""Finds the times at which a stream falls silent, and should not."""

from collections.abc import Iterator, Mapping

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.ingest.stretches import joined, left_out_s
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.streams import STREAMS

_GLIDER_GAP_S = 1800.0  # what a glider sends by satellite may be thinned to a sample in ten minutes
_NEAR_SURFACE_M = 6.0  # its last depth before it floats, or its first after, may be as much
_LONG_PAUSE_S = 3 * 3600.0


def check_gaps(log: Log, mission: Mission, labels: Mapping[str, str]) -> Iterator[Finding]:
    glides = mission.platform == "glider"
    afloat_s = _afloat_s(log) if glides else np.empty((0, 2))
    first_s, last_s = log.attitude.time_s[[0, -1]]
    for name, kind in STREAMS.items():
        time_s = np.unique(log.stream(name).time_s)
        if kind.least_gap_s is None or len(time_s) < 2:
            continue
        edges_s = np.r_[first_s, time_s[(time_s > first_s) & (time_s < last_s)], last_s]
        ashore_s = () if kind.essential else log.out_of_water_s  # nothing else is missed there
        excused_s = joined([*ashore_s, *afloat_s, *left_out_s(log.findings, name)])
        gaps_s = np.diff(edges_s - _passed_in(excused_s, edges_s))
        least_s = max(kind.least_gap_s, 10 * np.median(np.diff(time_s)), _GLIDER_GAP_S * (glides and kind.steady))
        if count := (gaps_s > least_s).sum():
            label = labels[name] + f" ({name})" * (list(labels.values()).count(labels[name]) > 1)
            message = (
                f"{label} falls silent {f'{count} times, at the longest ' * int(count > 1)}for "
                f"{gaps_s.max():.0f} s from {edges_s[gaps_s.argmax()]:.0f} s into the log"
            )
            cure = f"{kind.gap_effect} Check the sensor and its link."
            if glides and kind.steady:
                cure = "The track is less certain there. Check that no file is missing."
            from_s = float(edges_s[gaps_s.argmax()])
            longest_s = from_s, from_s + float(gaps_s.max())
            yield Finding("gap", "warning", message, cure, stream=name, source=labels[name], spans_s=(longest_s,))
    yield from _at_the_ends(log, labels, _GLIDER_GAP_S if glides else 30.0)
    if glides:
        yield from _pauses(log)


def _passed_in(spans_s: Floats, time_s: Floats) -> Floats:
    """How much of the spans, which are in order and apart, lies before each time."""
    if not len(spans_s):
        return np.zeros(len(time_s))
    passed_s = np.cumsum(np.column_stack([np.zeros(len(spans_s)), np.diff(spans_s)[:, 0]]))
    return np.interp(time_s, spans_s.ravel(), passed_s)


def _afloat_s(log: Log) -> Floats:
    """The spans in which no depth shows a dive. A glider then logs little but its fixes."""
    time_s = log.depth.time_s
    shallow = log.depth.depth_m < _NEAR_SURFACE_M
    afloat = (shallow[:-1] & shallow[1:]) | (np.diff(np.searchsorted(log.gnss.time_s, time_s)) > 0)
    return time_s[np.flatnonzero(np.diff(np.r_[False, afloat, False]))].reshape(-1, 2)


def _at_the_ends(log: Log, labels: Mapping[str, str], least_s: float) -> Iterator[Finding]:
    first_s, last_s = log.attitude.time_s[[0, -1]]
    began_s = min([first_s, *log.under_water_s])
    ended_s = max([last_s, *log.under_water_s])
    for missed_s, how, at_s in (first_s - began_s, "begins", began_s), (ended_s - last_s, "ends", last_s):
        if missed_s > max(least_s, 0.05 * (ended_s - began_s)):
            message = (
                f"{labels['attitude']} {how} while the vehicle is under water, so there is no track for "
                f"{missed_s:.0f} s from {at_s:.0f} s into the log"
            )
            cure = "Supply the rest of the attitude, or set edits.window."
            yield Finding(
                "gap", "warning", message, cure, stream="attitude", spans_s=((float(at_s), float(at_s + missed_s)),)
            )


def _pauses(log: Log) -> Iterator[Finding]:
    time_s = np.sort(np.r_[log.attitude.time_s, log.depth.time_s, log.gnss.time_s])
    steps_s = np.diff(time_s)
    if count := int((steps_s > _LONG_PAUSE_S).sum()):
        from_s, to_s = time_s[steps_s.argmax() :][:2].tolist()
        message = (
            f"nothing is logged {f'{count} times, at the longest ' * (count > 1)}for {(to_s - from_s) / 3600:.1f} h "
            f"from {from_s:.0f} s into the log"
        )
        cure = "If the glider dived then, its files of that time are missing."
        yield Finding("pause", "info", message, cure, spans_s=((from_s, to_s),), size=count)
