"""Puts every stream on one steady clock, and in order."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.formats.limits import MAX_DEPLOYED_PAUSE_S, MAX_PAUSE_S
from isurus_core.formats.times import CALENDAR_S, show_time
from isurus_core.ingest.choosing import or_leave_out
from isurus_core.ingest.source import Source
from isurus_core.streams.declaration import Raw, take

MAX_SILENCE_S = 3600.0  # what lies beyond a longer one is a further part of the recording, or has wrong times
_FEWEST_IN_PART = 10
_FEWEST_IF_SHARED = 3
_LEAST_FAR_SHARE = 0.05
_LEAST_STEP_S = 0.25
_MAX_STEPS = 100


def period_s(time_s: Floats) -> float:
    steps_s = np.diff(time_s)
    return float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else np.inf


def mend_clock(sources: dict[str, Source], findings: list[Finding]) -> None:
    """Drops what was recorded twice, and joins what came before and after the clock was set, or stepped back."""
    stepped = False
    for source in sources.values():
        # After a step back, a steady propeller's rows look like copies.
        if not stepped:
            _drop_copies(source, findings)
        stepped = stepped or (source.kind.essential and bool(_steps_back(source.time_s)))
    _mend_leap(sources, findings)
    steps = {name: _own_steps(source) for name, source in sources.items()}
    shared = steps.get("attitude", [])
    told: list[float] = []
    for name, source in sources.items():
        time_s = source.time_s.copy()
        for row, before_s, size_s in steps[name]:
            time_s[row:] += size_s
            if not any(abs(before_s - other_s) < 5 for other_s in told):
                told.append(before_s)
                message = (
                    f"the clock of {source.label} steps back {size_s:.2f} s at {show_time(before_s)}; "
                    "later times are moved on by as much, in every stream that shows the step"
                )
                findings.append(Finding("clock_step", "warning", message, "Set the clock before recording starts."))
        if shared and not steps[name] and period_s(time_s) > min(size_s for *_, size_s in shared) / 3:
            time_s = _follow_steps(time_s, shared, sources, steps)
        source.raw["time"] = time_s
        source.drop(np.isnan(time_s), "no_time")
        if stepped:
            _drop_copies(source, findings)


Step = tuple[int, float, float]  # the first row after it, the time before it, and its size


def _own_steps(source: Source) -> list[Step]:
    """A table that lists one beacon after another goes back in time too, but not for any one beacon."""
    steps = _steps_back(source.time_s)
    if not steps or not (shared_by := source.kind.shared_by):
        return steps
    names = source.raw[shared_by]
    return [step for step in steps if names[step[0]] in set(names[: step[0]].tolist())]


def _follow_steps(
    time_s: Floats, shared: list[Step], sources: dict[str, Source], steps: dict[str, list[Step]]
) -> Floats:
    """For a stream too sparse to show the attitude's steps. Its rows in the seconds that came twice become NaN."""
    least_s = min(size_s for *_, size_s in shared)
    aboard = {name: source for name, source in sources.items() if not source.kind.relayed}
    if any(not steps[name] and period_s(source.time_s) <= least_s / 3 for name, source in aboard.items()):
        return time_s  # a stream that would have shown them did not, so they were the compass's own
    mended_s = time_s.copy()
    for _, before_s, size_s in shared:
        mended_s[time_s > before_s] += size_s
        mended_s[(time_s > before_s - size_s) & (time_s <= before_s)] = np.nan
    return mended_s


def _steps_back(time_s: Floats) -> list[Step]:
    """Places after which a span of time is filled for the second time. Late rows fill a hole instead."""
    if (np.diff(time_s) > -_LEAST_STEP_S).all():
        return []
    period = period_s(time_s)
    rows = np.flatnonzero(np.diff(time_s) < -max(_LEAST_STEP_S, 1.5 * period)) + 1
    if len(rows) > min(_MAX_STEPS, len(time_s) / 20):  # the rows are shuffled
        return []

    def steady(run_s: Floats) -> bool:
        return bool(len(run_s) >= 3 and (np.diff(run_s) >= 0).all() and np.ptp(run_s) < 1.25 * len(run_s) * period)

    steps = []
    for row in rows.tolist():
        size_s = time_s[row - 1] + period - time_s[row]
        count = max(round(size_s / period), 3)
        before_s = time_s[max(row - count - 2, 0) : row]
        after_s = time_s[row : row + count + 2]
        if all(map(steady, (before_s, after_s))) and after_s[-1] > before_s[0] + 2 * period:
            steps.append((row, float(time_s[row - 1]), float(size_s)))
    return steps


def _mend_leap(sources: dict[str, Source], findings: list[Finding]) -> None:
    """A computer without a battery starts in 1970, and leaps to the present when it first hears the time."""
    shift_s = None
    unset_span_s = (0.0, 0.0)
    for source in sources.values():
        time_s = source.time_s
        unset = time_s < CALENDAR_S
        count = int(unset.sum())
        if shift_s is None and 10 <= count <= len(time_s) - 10 and unset[:count].all():
            early_s = np.sort(time_s[:count])
            late_s = np.sort(time_s[count:])
            steady = max(np.diff(early_s).max(), late_s[9] - late_s[0]) < MAX_SILENCE_S and early_s[-1] > early_s[0]
            if steady and late_s[0] - early_s[-1] > MAX_PAUSE_S:
                shift_s = late_s[0] - early_s[-1] - period_s(early_s)
                unset_span_s = (early_s[0], early_s[-1])
                message = (
                    f"the clock of {source.label} leaps from {early_s[-1]:.1f} s to {show_time(late_s[0])}; "
                    f"the {np.ptp(early_s):.1f} s before the leap are joined to the rest, as if no time had passed"
                )
                cure = "Set the clock before recording starts. To leave that part out, set edits.window.start."
                findings.append(Finding("clock_leap", "warning", message, cure))
    if shift_s is None:
        return
    for source in sources.values():
        early = (source.time_s > unset_span_s[0] - 600) & (source.time_s < unset_span_s[1] + 60)
        source.raw["time"] = source.time_s + early * shift_s


def _drop_copies(source: Source, findings: list[Finding]) -> None:
    """Rows that repeat another in every value. The order of the rest is kept."""
    if source.every_row or (np.diff(source.time_s) > 0).all():
        return
    order = _order(source.raw)
    same = np.ones(len(order) - 1, bool)
    for values in source.raw.values():
        flat = values[order].reshape(len(order), -1)
        same &= ((flat[1:] == flat[:-1]) | ((flat[1:] != flat[1:]) & (flat[:-1] != flat[:-1]))).all(axis=1)
    if same.any():
        message = f"{source.label}: {same.sum():,} samples were recorded twice, and count once"
        findings.append(Finding("duplicates", "info", message, "Nothing is needed."))
        source.drop(np.isin(np.arange(len(order)), order[1:][same]), "duplicate")


def _order(raw: Raw) -> np.ndarray:
    """By time, and then by value, so that the order of recording does not matter."""
    values = [each for name, each in raw.items() if name != "time" and each.ndim == 1]
    values.sort(key=lambda each: each.dtype.kind == "U")
    return np.lexsort([*reversed(values), raw["time"]])


def put_in_order(source: Source, findings: list[Finding]) -> None:
    steps_s = np.diff(source.time_s)
    if (steps_s > 2e-6).all():
        return
    if source.every_row:
        source.raw = take(source.raw, np.argsort(source.time_s, kind="stable"))
        return
    # Ranges and echoes are recorded as they arrive, and share their ping's time.
    several = source.kind.pinged
    if (steps_s < 0).any() and not several and not source.kind.shared_by:
        message = f"{source.label}: {(steps_s < 0).sum():,} samples are out of order, and were sorted"
        findings.append(Finding("unordered", "info", message, "Nothing is needed."))
    source.raw = take(source.raw, _order(source.raw))
    first = np.ones(len(source.time_s), bool)
    for own in () if several else source.kind.instruments(source.raw):
        first[own] = np.r_[True, np.diff(source.time_s[own]) > 2e-6]
    if not first.all():
        message = f"{source.label}: {(~first).sum():,} of {len(first):,} samples repeat a time, and are left out"
        cure = "Record or save the times with more digits; a spreadsheet rounds them to what it shows."
        cure = "Have its driver give each message a stamp of its own." if source.label.startswith("/") else cure
        coarse = first.mean() < 0.5 and period_s(source.time_s) > 5 and source.kind.essential
        findings.append(
            Finding("repeated_times", "error" if coarse else "warning", message, cure, stream=source.kind.name)
        )
        source.drop(~first, "repeated_time")


def main_span(time_s: Floats, silence_s: float = MAX_SILENCE_S) -> tuple[float, float]:
    """The first and last of the largest run of sorted times without a long silence."""
    edges = np.r_[0, np.flatnonzero(np.diff(time_s) > silence_s) + 1, len(time_s)]
    run = np.diff(edges).argmax()
    return float(time_s[edges[run]]), float(time_s[edges[run + 1] - 1])


def leading(sources: dict[str, Source]) -> Source | None:
    """That whose times are the dive's: the attitude, or for want of one the next likeliest."""
    names = ("attitude", "depth", "velocity", "propeller", "gnss", "fixes", "usbl")
    return next((sources[name] for name in names if name in sources and len(sources[name].time_s)), None)


def recorded_span(sources: dict[str, Source], leader: Source) -> tuple[float, float]:
    """From the first part of the recording to its last, however long it paused.

    A part is a run of the leader's samples that another instrument shares. Others are only stamped wrongly.
    """
    time_s = leader.time_s
    others_s = [source.time_s for source in sources.values() if source.kind.steady and source is not leader]
    main_s = main_span(time_s)
    ends_s = [*main_s]
    for part_s in np.split(time_s, np.flatnonzero(np.diff(time_s) > MAX_SILENCE_S) + 1):
        if len(part_s) < (_FEWEST_IF_SHARED if others_s else _FEWEST_IN_PART):
            continue
        shared = not others_s or any(np.any((other_s >= part_s[0]) & (other_s <= part_s[-1])) for other_s in others_s)
        far = max(part_s[0] - main_s[1], main_s[0] - part_s[-1]) > MAX_PAUSE_S
        if shared and not (far and len(part_s) < _LEAST_FAR_SHARE * len(time_s)):
            ends_s += [float(part_s[0]), float(part_s[-1])]
    return min(ends_s), max(ends_s)


def deployed_span(sources: dict[str, Source], leader: Source) -> tuple[float, float]:
    """Of a vehicle whose instruments take turns, and that may log nothing for days. Any of them extends it."""
    aboard = [
        source for source in sources.values() if source.kind.steady or source.kind.place == "afloat" or source is leader
    ]
    time_s = np.sort(np.concatenate([source.time_s for source in aboard]), kind="stable")
    parts_s = np.split(time_s, np.flatnonzero(np.diff(time_s) > MAX_DEPLOYED_PAUSE_S) + 1)
    first_s, last_s = main_span(leader.time_s, MAX_DEPLOYED_PAUSE_S)
    part_s = next(each_s for each_s in parts_s if each_s[0] <= first_s and last_s <= each_s[-1])
    # A lone stamp far from all others is wrong.
    runs_s = np.split(part_s, np.flatnonzero(np.diff(part_s) > MAX_PAUSE_S) + 1)
    runs_s = [run_s for run_s in runs_s if len(run_s) >= _FEWEST_IF_SHARED] or runs_s
    return float(runs_s[0][0]), float(runs_s[-1][-1])


def set_aside_strays(sources: dict[str, Source], span_s: tuple[float, float], findings: list[Finding]) -> None:
    for name, source in sources.items():
        near = (source.time_s >= span_s[0] - MAX_SILENCE_S) & (source.time_s <= span_s[1] + MAX_SILENCE_S)
        within = (source.time_s >= span_s[0] - 60) & (source.time_s <= span_s[1] + 60)
        stray_s = source.time_s[~near if within.any() else slice(None)]
        if not len(stray_s) or (source.kind.outlasts_dive and within.any()):  # a boat logs all day
            continue
        where = f"{show_time(stray_s[0])} to {show_time(stray_s[-1])}"
        dive = f"{show_time(span_s[0])} to {show_time(span_s[1])}"
        if within.any():
            message = f"{source.label}: {len(stray_s):,} samples from {where} lie far from the dive, and are set aside"
            cure = f"The dive is {dive}. To smooth another part, set edits.window."
            findings.append(Finding("stray_times", "warning", message, cure))
        else:
            message = f"{source.label} runs from {where}, wholly outside the dive, {dive}"
            cure = f"Give its clock's offset under edits.clocks.{name}{or_leave_out(name)}."
            findings.append(
                Finding("no_overlap", "error" if source.kind.shared_by else "warning", message, cure, stream=name)
            )
        source.drop(~(near & within.any()), "outside_the_dive")
