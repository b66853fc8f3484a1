"""The edits that name two times: a stretch left out, a time on deck, and a spot that was passed twice."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import Finding, Span
from isurus_core.formats.times import show_time
from isurus_core.ingest.edits import on_clock, on_track
from isurus_core.ingest.source import Source
from isurus_core.log import Log, is_within
from isurus_core.mission.edits import Edits, LeftOut, Stretch

LEFT_OUT = "left_out"
_UNDER_WATER_M = 2.0  # below the log's least depth


def cut_out(sources: dict[str, Source], edits: Edits, first_s: float) -> dict[LeftOut, int]:
    """Before any screen sees the samples. It gives how many each edit matched. `first_s` is when the dive began."""

    def within(source: Source, stretch: Stretch) -> np.ndarray:
        return is_within(source.time_s, np.array([_ends_s(stretch, first_s)]))

    matched = {edit: within(sources[edit.stream], edit) for edit in edits.left_out if edit.stream in sources}
    for name, source in sources.items():
        rows = np.zeros(len(source.time_s), bool)
        for edit in (edit for edit in matched if edit.stream == name):
            rows |= matched[edit]
        if source.kind.essential and rows[:1].any():
            raise InputError(
                f"edits.left_out takes the first of the {name} samples, where the track begins: "
                "to begin later, set edits.window.start instead"
            )
        source.drop(rows, "dropped_by_edit")
        # No sound reaches an instrument in air, so what these report on deck is false.
        if source.kind.navigates and (source.kind.pinged or source.kind.over_ground or _is_acoustic_fix(source)):
            for stretch in edits.on_deck:
                source.drop(within(source, stretch), "on_deck")
    return {edit: int(np.count_nonzero(matched.get(edit, ()))) for edit in edits.left_out}


def _is_acoustic_fix(source: Source) -> bool:
    return source.kind.relayed and not source.kind.outlasts_dive


def with_stretches(
    log: Log, edits: Edits, first_s: float, counts: Mapping[LeftOut, int], findings: list[Finding]
) -> Log:
    """With its times on deck and its same spots. Each edit gets a finding; `counts` are those of `cut_out`."""

    def elapsed_s(stretch: Stretch) -> Span:
        start_s, end_s = _ends_s(stretch, first_s)
        return start_s - log.start_s, end_s - log.start_s

    findings += [_of_left_out(log, edit.stream, elapsed_s(edit), count) for edit, count in counts.items()]
    on_deck_s = list(_on_deck_s(log, map(elapsed_s, edits.on_deck), findings))
    same_spots = set()
    for spot in edits.same_spots:
        earlier_s, later_s = sorted(on_clock(time_s, first_s) - log.start_s for time_s in spot.times)
        both = " and ".join(show_time(log.start_s + time_s) for time_s in (earlier_s, later_s))
        from_s, to_s = on_track(log, earlier_s), on_track(log, later_s)
        if from_s is None or to_s is None or from_s == to_s:
            findings.append(_unmatched(log, f"the times {both} of edits.same_spots are not two times of the dive"))
            continue
        same_spots.add((from_s, to_s, spot.sigma))
        message = f"an edit puts the vehicle at one spot at {both}, to within {spot.sigma:g} m"
        spans_s = (from_s, from_s), (to_s, to_s)
        findings.append(Finding("same_spot", "info", message, "Nothing is needed.", spans_s=spans_s, size=spot.sigma))
    return replace(log, out_of_water_s=joined(on_deck_s), same_spots=np.array(sorted(same_spots)).reshape(-1, 3))


def joined(spans_s: Iterable[Span]) -> Floats:
    """In order, and with those that overlap made one."""
    apart: list[list[float]] = []
    for start_s, end_s in sorted(map(tuple, spans_s)):
        if apart and start_s <= apart[-1][1]:
            apart[-1][1] = max(apart[-1][1], end_s)
        else:
            apart.append([start_s, end_s])
    return np.array(apart, float).reshape(-1, 2)


def left_out_s(findings: Iterable[Finding], stream: str) -> Floats:
    """The spans in which the user made that stream silent."""
    return joined(span for each in findings if (each.code, each.stream) == (LEFT_OUT, stream) for span in each.spans_s)


def _ends_s(stretch: Stretch, first_s: float) -> Span:
    start_s, end_s = on_clock(stretch.start, first_s), on_clock(stretch.end, first_s)
    if end_s < start_s:
        raise InputError(f"an edit ends at {show_time(end_s)}, before its start at {show_time(start_s)}")
    return start_s, end_s


def _of_left_out(log: Log, stream: str, span_s: Span, count: int) -> Finding:
    if not count:
        return _unmatched(log, f"edits.left_out finds no {stream} {_when(log, span_s)}", stream)
    message = f"{count:,} samples of the {stream} {_when(log, span_s)} are left out by an edit"
    return Finding(LEFT_OUT, "info", message, "Nothing is needed.", stream=stream, spans_s=(span_s,), size=count)


def _on_deck_s(log: Log, spans_s: Iterable[Span], findings: list[Finding]) -> Iterator[Span]:
    depth = log.depth
    deep_s = depth.time_s[depth.depth_m > max(depth.depth_m.min(initial=np.inf), 0.0) + _UNDER_WATER_M]
    for given_s in spans_s:
        when = _when(log, given_s)
        start_s, end_s = np.clip(given_s, *log.attitude.time_s[[0, -1]]).tolist() if len(log.attitude) else (0, 0)
        if start_s == end_s:
            findings.append(_unmatched(log, f"edits.on_deck holds nothing of the dive {when}"))
            continue
        yield start_s, end_s
        message = f"an edit declares the vehicle on deck {when}"
        if len(wet_s := deep_s[(deep_s >= start_s) & (deep_s <= end_s)]):
            wet = float(wet_s[0]), float(wet_s[-1])
            message += f", but its depth cell has it under water {_when(log, wet)}"
            cure = "Correct the edit's times. If the depth is wrong there, leave it out under edits.left_out."
            findings.append(Finding("deck_under_water", "warning", message, cure, spans_s=(wet,)))
        else:
            cure = "Nothing is needed: the samples of that time are marked, and its acoustic data are left out."
            findings.append(Finding("on_deck", "info", message, cure, spans_s=((start_s, end_s),)))


def _unmatched(log: Log, message: str, stream: str = "") -> Finding:
    if len(log.attitude):
        message += f"; the dive runs {_when(log, log.attitude.time_s[[0, -1]])}"
    cure = f"Correct the edit's {'stream or ' * bool(stream)}times, or remove it if it belongs to another dive."
    return Finding("edit_unmatched", "warning", message, cure, stream=stream)


def _when(log: Log, span_s: Span | Floats) -> str:
    return f"from {show_time(log.start_s + span_s[0])} to {show_time(log.start_s + span_s[1])}"
