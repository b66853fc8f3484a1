"""Makes seconds on the log's clock of times that count from midnight, from the week's start, or round and round."""

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.findings import Finding
from isurus_core.formats.times import CALENDAR_S
from isurus_core.ingest import daytime
from isurus_core.ingest.daytime import DAY_S, WEEK_S
from isurus_core.ingest.edits import stated_period_s
from isurus_core.ingest.source import Source
from isurus_core.mission import Mission

_MARGIN_S = 60.0
_OUTLASTS_S = 3600.0  # by which an instrument may have been logging before and after the dive
Span = tuple[float, float]


def carry_on(sources: dict[str, Source], mission: Mission, corrected: set[str], findings: list[Finding]) -> None:
    """The streams in `corrected` have a clock edit, which is trusted."""
    timed = {name: source for name, source in sources.items() if "time" in source.raw and len(_known_s(source))}
    _unpack_hhmmss(timed, findings)
    periods_s = {
        _unwrap(source, stated_period_s(mission, name, source.label), findings) for name, source in timed.items()
    }
    if "attitude" not in timed:
        return
    attitude = timed["attitude"]
    time_s = np.where(attitude.time_s == 0, attitude.raw.get("received", 0.0), attitude.time_s)
    first_s, last_s = np.nanpercentile(time_s, [1, 99]).tolist()
    if daytime.may_span_midnight(attitude.time_s) and stated_period_s(mission, "attitude", attitude.label) is None:
        findings.append(_sorted_or_paused(attitude))
    for name, source in timed.items():
        if name in corrected or "received" in source.raw or source is attitude:
            continue
        if first_s >= CALENDAR_S > np.median(_known_s(source)):
            _give_date(source, (first_s, last_s), findings)
            continue
        for period_s in periods_s - {0.0}:
            _follow_turns(source, period_s, (first_s - _MARGIN_S, last_s + _MARGIN_S))


def _known_s(source: Source) -> Floats:
    return source.time_s[np.isfinite(source.time_s)]


def _unpack_hhmmss(timed: dict[str, Source], findings: list[Finding]) -> None:
    plain = [source for source in timed.values() if source.raw.pop("plain_time", None) is not None]
    packed = [source for source in plain if daytime.may_be_hhmmss(_known_s(source))]
    seconds = [
        _known_s(source)
        for source in timed.values()
        if source.kind.steady and not any(source is each for each in packed)
    ]
    # As seconds, these lie within the times of a stream that surely counts seconds.
    packed = [
        source
        for source in packed
        if daytime.shows_hhmmss(_known_s(source)) or not any(_overlap(_known_s(source), other_s) for other_s in seconds)
    ]
    if not any(daytime.minutes_ended(_known_s(source)) for source in packed):
        return
    for source in packed:
        source.raw["time"] = daytime.from_hhmmss(source.time_s)
        source.time_unit = "hhmmss"
        message = f"the times of {source.label} are read as times of day, hhmmss"
        findings.append(source.finding("time_of_day", "info", message, "If they are seconds, map time with unit: s."))


def _overlap(one_s: Floats, other_s: Floats) -> bool:
    return bool(one_s.min() <= other_s.max() and other_s.min() <= one_s.max())


def _unwrap(source: Source, stated_s: float | None, findings: list[Finding]) -> float:
    """Returns the period after which its times began again, or 0."""
    if stated_s == 0:
        return 0.0
    # A stamp of zero is none.
    time_s = np.where(source.time_s == 0, np.nan, source.time_s) if "received" in source.raw else source.time_s.copy()
    found_s = 0.0
    # A table that lists one beacon after another steps back too, but not for any one beacon.
    for own in source.kind.instruments(source.raw):
        time_s[own], period_s = daytime.unwrapped(time_s[own])
        found_s = period_s or found_s
    if stated_s and not found_s and np.nanmax(time_s, initial=0) <= stated_s and source.kind.steady:
        time_s = daytime.turned_at_longest_silence(time_s, stated_s)
    source.raw["time"] = np.where(np.isnan(time_s), source.time_s, time_s)
    if found_s:
        message = f"the log's times begin again {daytime.PERIODS_S[found_s]}, and are carried on"
        findings.append(Finding("clock_wraps", "info", message, "Nothing is needed.", size=found_s))
    return found_s or stated_s or 0.0


def _sorted_or_paused(source: Source) -> Finding:
    message = (
        f"the times of {source.label} fill both ends of a day, and their order shows no turn: either the dive went "
        "through midnight and its rows were sorted, or it paused for most of a day"
    )
    remedy = "edits.clocks.all.wraps_every: 86400"
    cure = f"For the first, add `{remedy}` to the mission. For the second, add it with 0."
    return source.finding("clock_wraps", "error", message, cure)


def _follow_turns(source: Source, period_s: float, dive_s: Span) -> None:
    """A stream that was silent as the times began again cannot show it by itself."""
    time_s = source.time_s
    later_s = time_s + period_s * np.ceil((dive_s[0] - time_s) / period_s)
    source.raw["time"] = np.where((time_s < dive_s[0]) & (later_s <= dive_s[1]), later_s, time_s)


def _give_date(source: Source, dive_s: Span, findings: list[Finding]) -> None:
    """By the one way of counting that puts the stream within the dive."""
    time_s = source.time_s
    if daytime.may_span_midnight(time_s):
        time_s = daytime.turned_at_longest_silence(time_s, DAY_S)
    unit = source.time_unit.lower().replace("_", "")
    of_day = unit.startswith(("timeofday", "hhmmss"))
    starts_s = {}
    if unit != "gpsweek" and np.nanmin(time_s) < DAY_S * (1 + of_day):
        starts_s["time_of_day"] = _start_that_fits(source, time_s, dive_s, dive_s[0] // DAY_S * DAY_S, DAY_S)
    if not of_day:
        starts_s["gps_week"] = _start_that_fits(source, time_s, dive_s, daytime.gps_week_start_s(dive_s[0]), WEEK_S)
    fitting = {way: start_s for way, start_s in starts_s.items() if start_s is not None}
    if not fitting:
        return
    way, start_s = next(iter(fitting.items()))
    source.raw["time"] = time_s + start_s
    key = f"inputs.{source.kind.name}.fields.time.unit"
    if len(fitting) > 1:
        message = (
            f"the times of {source.label} may be seconds of the day in UTC, or seconds of the GPS week, which on a "
            f"Sunday are {np.ptp([*fitting.values()]):.0f} s ahead of those"
        )
        cure = f"Add `{key}: time_of_day` or `{key}: gps_week` to the mission."
        findings.append(source.finding("time_of_day", "error", message, cure))
        return
    taken = "times of day in UTC, on the day of the dive" if way == "time_of_day" else "seconds of the dive's GPS week"
    cure = f"If they are not, give its clock's offset under edits.clocks.{source.kind.name}."
    findings.append(source.finding("time_of_day", "info", f"the times of {source.label} are taken for {taken}", cure))


def _start_that_fits(source: Source, time_s: Floats, dive_s: Span, start_s: float, period_s: float) -> float | None:
    """A logger that counts from its own start would lie far beyond one end of the dive."""
    first_s, last_s = np.nanpercentile(time_s, [1, 99]).tolist()
    for tried_s in start_s, start_s - period_s, start_s + period_s:
        meets = first_s + tried_s <= dive_s[1] + _MARGIN_S and last_s + tried_s >= dive_s[0] - _MARGIN_S
        within = first_s + tried_s >= dive_s[0] - _OUTLASTS_S and last_s + tried_s <= dive_s[1] + _OUTLASTS_S
        if meets and (within or source.kind.outlasts_dive or source.time_unit not in ("", "s")):
            return tried_s
    return None
