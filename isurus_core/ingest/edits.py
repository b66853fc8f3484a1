"""Applies what only the user knows: the mission's `edits`."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.times import CALENDAR_S, show_time
from isurus_core.ingest.choosing import is_named
from isurus_core.ingest.clocks import leading, main_span
from isurus_core.ingest.source import Source
from isurus_core.log import Log, Positions, Ranges, Usbl
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.edits import Clock, Edits, Place
from isurus_core.mission.schema import MAX_BEACONS

_MOVED_SIGMA_M = 50.0  # of a beacon that went nobody knows where
_TOP_SPEED_MPS = 2.5
_NOTED_WITHIN_S = 60.0
TRACK_MARGIN_S = 120.0  # of a beacon's track, before and after the dive


def on_clock(instant_s: float, first_s: float) -> float:
    """In a log whose clock tells the date, a small number counts from the log's start."""
    return first_s + instant_s if instant_s < CALENDAR_S <= first_s else instant_s


def on_track(log: Log, time_s: float) -> float | None:
    """A time that was noted by hand may lie a little outside the log, and is then taken for its end."""
    if not len(log.attitude):
        return None
    nearest_s = float(np.clip(time_s, *log.attitude.time_s[[0, -1]]))
    return nearest_s if abs(nearest_s - time_s) <= _NOTED_WITHIN_S else None


def undated(edits: Edits) -> list[str]:
    """The keys that tell of one dive, and have a time that would count from the start of any."""
    times_s = {
        "positions": [known.time for known in edits.positions],
        "moved_beacons": [move.after for move in edits.moved_beacons],
        "left_out": [time_s for stretch in edits.left_out for time_s in (stretch.start, stretch.end)],
        "on_deck": [time_s for stretch in edits.on_deck for time_s in (stretch.start, stretch.end)],
        "same_spots": [time_s for spot in edits.same_spots for time_s in spot.times],
    }
    return [f"edits.{key}" for key, given_s in times_s.items() if min(given_s, default=math.inf) < CALENDAR_S]


def _clocks_of(mission: Mission, name: str, label: str) -> list[Clock]:
    return [clock for key, clock in mission.edits.clocks.items() if key == name or is_named(label, key)]


def clock_edit(mission: Mission, name: str, label: str) -> Clock | None:
    """That which corrects a source's times, even if by 0."""
    return next((each for each in _clocks_of(mission, name, label) if each.model_fields_set != {"wraps_every"}), None)


def stated_period_s(mission: Mission, name: str, label: str) -> float | None:
    clocks = [*_clocks_of(mission, name, label), *_clocks_of(mission, "all", "")]
    return next((clock.wraps_every for clock in clocks if clock.wraps_every is not None), None)


def correct_clocks(sources: dict[str, Source], mission: Mission, findings: list[Finding]) -> None:
    """Each stream's own correction, and then that of the whole log."""

    def correct(chosen: list[Source], clock: Clock | None, label: str) -> None:
        chosen = [source for source in chosen if len(source.time_s)]
        if clock is None or not chosen:
            return
        first_s = main_span(chosen[0].time_s)[0]
        at_s = first_s if clock.at is None else on_clock(clock.at, first_s)
        for source in chosen:
            source.raw["time"] = source.time_s + clock.offset + clock.drift_ppm * 1e-6 * (source.time_s - at_s)
        message = (
            f"the clock of {label} is corrected by {clock.offset:+.3f} s at {show_time(at_s)}, "
            f"and by {clock.drift_ppm:+g} ppm from there"
        )
        findings.append(Finding("clock_corrected", "info", message, "Nothing is needed."))

    for name, source in sources.items():
        correct([source], clock_edit(mission, name, source.label), source.label)
    correct(list(sources.values()), clock_edit(mission, "all", ""), "the whole log")


def cut_to_window(sources: dict[str, Source], mission: Mission, first_s: float, findings: list[Finding]) -> Mission:
    """`first_s` is when the dive began. The mission's start holds then, so a later window makes it vaguer."""
    window = mission.edits.window
    leader = leading(sources)
    assert leader
    whole_s = leader.time_s
    if window.start is None and window.end is None:
        return mission
    start_s = -math.inf if window.start is None else on_clock(window.start, first_s)
    end_s = math.inf if window.end is None else on_clock(window.end, first_s)
    for source in sources.values():
        margin_s = TRACK_MARGIN_S * source.kind.outlasts_dive
        source.drop((source.time_s < start_s - margin_s) | (source.time_s > end_s + margin_s), "outside_the_window")
    if not len(kept_s := leader.time_s):
        span = f"{show_time(whole_s[0])} to {show_time(whole_s[-1])}"
        raise InputError(f"edits.window holds nothing of the log, which runs from {span}")
    message = f"only the window from {show_time(kept_s[0])} to {show_time(kept_s[-1])} is used"
    cure = "Nothing is needed."
    if mission.start and (cut_s := abs(kept_s[0] - first_s)) > 0:
        sigma_m = min(math.hypot(mission.start.sigma, _TOP_SPEED_MPS * cut_s), 1e5)
        mission = mission.model_copy(update={"start": mission.start.model_copy(update={"sigma": sigma_m})})
        message += f"; the mission's start is for {cut_s:.0f} s earlier, so its sigma is raised to {sigma_m:.0f} m"
        cure = "If you know where the vehicle was when the window opens, give that under edits.positions."
    findings.append(Finding("window", "info", message, cure))
    return mission


def edit_log(log: Log, mission: Mission, first_s: float, findings: list[Finding]) -> tuple[Log, Mission]:
    """Drops and moves beacons, and adds known positions. `first_s` is when the dive began."""

    def elapsed_s(instant_s: float | None, default_s: float) -> float:
        return default_s if instant_s is None else on_clock(instant_s, first_s) - log.start_s

    def note(code: str, count: int, message: str) -> None:
        if count:
            findings.append(Finding(code, "info", message, "Nothing is needed."))
        else:
            findings.append(Finding(code, "warning", message, "Check the edit's id and time."))

    def of_beacon(pings: Ranges | Usbl, name: str, after_s: float, until_s: float = np.inf) -> Bools:
        return (pings.beacon == name) & (pings.time_s >= after_s) & (pings.time_s <= until_s)

    ranges = log.ranges
    usbl = log.usbl
    for drop in mission.edits.dropped_beacons:
        span_s = elapsed_s(drop.after, -np.inf), elapsed_s(drop.until, np.inf)
        rows, usbl_rows = (of_beacon(pings, drop.id, *span_s) for pings in (ranges, usbl))
        ranges = ranges.take(~rows)
        usbl = usbl.take(~usbl_rows)
        count = rows.sum() + usbl_rows.sum()
        note("beacon_dropped", count, f"{count:,} ranges of beacon {drop.id} are dropped by an edit")

    beacons = {beacon.id: beacon for beacon in mission.beacons}
    names: dict[str, list[str]] = {}
    for move in sorted(mission.edits.moved_beacons, key=lambda move: elapsed_s(move.after, 0.0)):
        if move.id not in beacons:
            raise InputError(f"edits.moved_beacons names {move.id}, which is not among the mission's beacons")
        if beacons[move.id].moving:
            raise InputError(f"edits.moved_beacons names {move.id}, which is a moving beacon, and has its own track")
        earlier = names.setdefault(move.id, [move.id])
        before = beacons[earlier[-1]]
        name = f"{move.id}#{len(earlier) + 1}"
        north_m, east_m = _local_m(move, mission) if move.placed else mission.beacon_ned_m(before)[:2]
        # What the mission left out stays unknown.
        stated = before.model_dump(include={"depth", "depth_sigma", "turnaround"}, exclude_unset=True)
        stated |= {} if move.depth is None else {"depth": move.depth}
        beacons[name] = Beacon(
            id=name,
            north=north_m,
            east=east_m,
            sigma=(before.sigma if move.placed else _MOVED_SIGMA_M) if move.sigma is None else move.sigma,
            mount=before.mount,
            **stated,
        )
        rows, usbl_rows = (of_beacon(pings, before.id, elapsed_s(move.after, 0.0)) for pings in (ranges, usbl))
        usbl = replace(usbl, beacon=np.where(usbl_rows, name, usbl.beacon))
        count = rows.sum() + usbl_rows.sum()
        ranges = replace(ranges, beacon=np.where(rows, name, ranges.beacon))
        earlier.append(name)
        note("beacon_moved", count, f"beacon {move.id} was moved: its {count:,} later ranges go to {name}")
    if len(beacons) > MAX_BEACONS:
        raise InputError(f"each moved beacon counts as a new one, which makes more than the limit of {MAX_BEACONS}")

    known = list(zip(*vars(log.positions).values(), strict=True))
    for position in mission.edits.positions:
        time_s = elapsed_s(position.time, 0.0)
        if (on_track_s := on_track(log, time_s)) is not None:
            known.append((on_track_s, *_local_m(position, mission), position.sigma))
        else:
            note("position_outside", 0, f"the known position at {show_time(time_s + log.start_s)} is outside the dive")
    positions = Positions(*np.array(sorted({row[0]: row for row in known}.values())).reshape(-1, 4).T)
    edited = mission.model_copy(update={"beacons": tuple(beacons.values())}) if names else mission
    return replace(log, ranges=ranges, usbl=usbl, positions=positions), edited


def _local_m(place: Place, mission: Mission) -> tuple[float, float]:
    if place.north is not None and place.east is not None:
        return place.north, place.east
    if mission.plane is None:
        raise InputError("an edit gives a latitude and longitude, which needs an origin in the mission file")
    assert place.latitude is not None and place.longitude is not None
    north_m, east_m = map(float, mission.plane.to_local(place.latitude, place.longitude))
    if not math.hypot(north_m, east_m) < 2e5:
        raise InputError("an edit's place is over 200 km from the origin: check the order and signs of its coordinates")
    return north_m, east_m
