"""Takes the frozen and the wild values out of a whole stream, and says so."""

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.ingest import frozen, spikes
from isurus_core.ingest.source import Source
from isurus_core.log import Log
from isurus_core.mission import Mission

_SUBMERGED_M = 2.0
_MOVED_M = 30.0  # more than the last digit of any receiver's fix


def screen(source: Source, mission: Mission, findings: list[Finding]) -> None:
    """Of a source that is in order, and holds only values."""
    for watched in source.kind.watched:
        raw = source.raw
        values = np.column_stack([raw[name] for name in watched.columns])
        rows = np.zeros(len(source.time_s), bool)
        known = np.isfinite(values).any(axis=1)
        for own in source.kind.instruments(raw):
            own = own & known
            rows[own] = frozen.frozen_rows(source.time_s[own], np.nan_to_num(values[own]), watched)
        _drop_frozen(source, rows, findings)
    wild = np.zeros(len(source.time_s), bool)
    for limit in source.kind.limits(mission):
        known = np.isfinite(values := source.raw[limit.column])
        wild[known] |= spikes.spike_rows(source.time_s[known], values[known], limit)
    if wild.any():
        message = (
            f"{source.label}: {wild.sum():,} of {len(wild):,} samples leap away from their neighbours, and are left "
            f"out; the first is {source.time_s[wild][0]:.0f} s into the log"
        )
        first_s = float(source.time_s[wild][0])
        cure = "Check the sensor's wiring and its driver."
        findings.append(
            source.finding("spikes", "warning", message, cure, spans_s=((first_s, first_s),), size=int(wild.sum()))
        )
        source.drop(wild, "spike")


def void_impossible(source: Source, findings: list[Finding]) -> None:
    """Such as an undeclared mark for no value. If most values are so, and differ, their unit is wrong instead."""
    for column, (least, most) in source.kind.possible.items():
        values = source.raw[column]
        beyond = (values < least) | (values > most)
        if 2 * beyond.sum() > np.isfinite(values).sum() and np.ptp(values[beyond]):
            continue
        if count := int(beyond.sum()):
            message = (
                f"{source.label}: {count:,} values of {column}, such as {values[beyond][0]:g}, are none that the sea "
                "gives, and are gaps"
            )
            findings.append(
                source.finding("invalid_values", "warning", message, "Check the sensor and its driver.", size=count)
            )
            source.raw[column] = np.where(beyond, np.nan, values)
            source.dropped[f"impossible_{column}"] += count


def drop_saturated(source: Source, findings: list[Finding]) -> None:
    """The greatest range is the instrument's limit if a lively series leaps to just that value, again and again."""
    values = source.raw[source.kind.saturates]
    known = values[np.isfinite(values)]
    if len(np.unique(known)) < 20:
        return
    at_top = known == known.max()
    leaps = np.abs(np.diff(known))[at_top[1:] != at_top[:-1]]
    if at_top.sum() >= 3 and np.median(leaps) > max(1.0, 0.1 * known.max()):
        count = source.drop(values == known.max(), "no_echo")
        message = f"{source.label}: {count:,} pings leap to {known.max():g} m, as without an echo, and are left out"
        findings.append(source.finding("no_echo", "info", message, "Nothing is needed.", size=count))


def screen_fixes(source: Source, log: Log, mission: Mission, findings: list[Finding]) -> None:
    """A fix that stays the same while the vehicle dives or travels is stale, however short the run before it."""
    time_s = source.time_s
    depth = log.depth
    propeller = log.propeller
    velocity = log.velocity
    starts, counts = frozen.runs(np.column_stack([source.raw["latitude"], source.raw["longitude"]]))
    starts, ends = starts[counts > 2], (starts + counts - 1)[counts > 2]
    if not len(starts):
        return
    locked = velocity.take(np.isfinite(velocity.body_mps[:, 0]))
    travelled_m = np.maximum(
        np.abs(_summed(time_s, starts, ends, propeller.time_s, propeller.rpm * mission.speed_per_rpm))
        * (not len(locked)),
        np.abs(_summed(time_s, starts, ends, locked.time_s, locked.body_mps[:, 0])),
    )
    under_s = _summed(time_s, starts, ends, depth.time_s, (depth.depth_m > _SUBMERGED_M).astype(float))
    stale = (travelled_m > _MOVED_M) | (under_s > 10)
    rows = np.zeros(len(time_s), bool)
    for start, end in zip(starts[stale], ends[stale], strict=True):
        rows[start + (start > 0) : end + 1] = True
    _drop_frozen(source, rows, findings)


def _summed(time_s: Floats, starts: np.ndarray, ends: np.ndarray, known_s: Floats, rate: Floats) -> Floats:
    """The integral of a rate over each span of rows."""
    if len(known_s) < 2:
        return np.zeros(len(starts))
    total = np.interp(time_s, known_s, np.r_[0, np.cumsum(rate[:-1] * np.minimum(np.diff(known_s), 5.0))])
    return total[ends] - total[starts]


def _drop_frozen(source: Source, rows: Bools, findings: list[Finding]) -> None:
    if not rows.any():
        return
    time_s = source.time_s
    edges = np.flatnonzero(np.diff(np.r_[False, rows, False]))
    spans_s = np.column_stack([time_s[edges[::2]], time_s[edges[1::2] - 1]])
    if source.kind.shared_by:  # those of the other beacons lie between
        spans_s = np.array([[spans_s[0, 0], spans_s[-1, 1]]])
    start_s, end_s = spans_s[np.diff(spans_s)[:, 0].argmax()]
    zeros = any(each.zeros_mean_none and not source.raw[each.columns[0]][rows].any() for each in source.kind.watched)
    what = "reads exactly zero while the vehicle moves, as without lock" if zeros else "repeats one value"
    message = (
        f"{source.label} is frozen: it {what}, {'at the longest ' * (len(spans_s) > 1)}for {end_s - start_s:.0f} s "
        f"from {start_s:.0f} s into the log; {rows.sum():,} samples are left out"
    )
    # The track ends with the attitude, so nothing else would show that the rest of the dive is missing.
    cuts_short = source.kind.essential and rows[-1] and np.ptp(spans_s[-1]) > 0.1 * np.ptp(time_s)
    cure = "Have its driver publish nothing, or mark the value as not valid, while the sensor has none."
    facts = {"spans_s": ((float(start_s), float(end_s)),), "size": int(rows.sum()), "undermines": bool(cuts_short)}
    findings.append(source.finding("frozen", "warning", message, cure, **facts))
    source.drop(rows, "frozen")
