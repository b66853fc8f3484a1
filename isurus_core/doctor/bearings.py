"""Finds a USBL's angles that follow another convention than ours, by trying each of the usual ones.

Two things tell them apart: where the vehicle was at its last GNSS fix, and the shape of its dead reckoning.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.beacon_tracks import local_m
from isurus_core.doctor import legs
from isurus_core.doctor.clocks import Suspects, check_clock
from isurus_core.doctor.legs import Points, Reckoning
from isurus_core.doctor.remedies import with_scale, with_unit
from isurus_core.findings import Finding
from isurus_core.frames import wrap
from isurus_core.log import Log, Usbl
from isurus_core.mission import Beacon, Mission

_MOST_PINGS = 2000
_REACH_S = 15.0  # from a place of the beacon's
_GOOD_MISFIT = 0.35
_ANCHORS = 7  # the pings nearest to a GNSS fix, whose median counts


class _Change(NamedTuple):
    """Of an angle's map."""

    stream: str
    quantity: str
    factor: float = 1.0
    then_add_deg: float = 0.0
    in_radians: bool = False

    def remedy(self, mission: Mission) -> str:
        if self.in_radians and self.factor == 1:
            return with_unit(self.stream, (self.quantity,), "rad")
        factor = self.factor * (180 / np.pi if self.in_radians else 1.0)
        return with_scale(mission, self.stream, self.quantity, factor, self.then_add_deg)


class _Convention(NamedTuple):
    code: str
    what: str
    cure: str | _Change

    def finding(self, subject: str, mission: Mission) -> Finding:
        remedy = self.cure.remedy(mission) if isinstance(self.cure, _Change) else ""
        cure = self.cure if isinstance(self.cure, str) else f"Add `{remedy}` to the mission."
        return Finding(self.code, "warning", f"{subject} {self.what}", cure, True, stream="usbl", remedy=remedy)


class _Trial(NamedTuple):
    """Each turn is that by which the directions would have to be turned clockwise. It is None if it is not known."""

    fix_m: Points
    anchor_miss_deg: float | None  # the usual size of that turn, even if the pings do not agree on one
    anchor_turn_deg: float | None
    shape_turn_deg: float | None
    misfit: float

    def passes(self, within_deg: float) -> bool:
        return all(abs(turn or 0.0) < within_deg for turn in (self.anchor_miss_deg, self.shape_turn_deg))


_ANTICLOCKWISE = _Convention(
    "bearing_mirrored",
    "run the wrong way round: they are anticlockwise, and ours are clockwise",
    _Change("usbl", "bearing_deg", -1),
)
_FROM_STARBOARD = _Convention(
    "bearing_mirrored",
    "run the wrong way round, and from east or starboard: ours are clockwise from north or the bow",
    _Change("usbl", "bearing_deg", -1, 90),
)
_RADIANS = _Convention("implausible_unit", "are in radians", _Change("usbl", "bearing_deg", in_radians=True))
_FROM_NORTH = _Convention(
    "bearing_frame",
    "count from north already, so that the heading of the head's craft is added twice",
    "Give the bearings from the bow, or for a head on a boat add "
    "`inputs.beacons.fields: {heading_deg: {field: [], value: 0}}`.",
)
_YAW = _Convention(
    "bearing_frame",
    "fit only if the boat's headings run anticlockwise from east, as a yaw of REP 103 does",
    _Change("beacons", "heading_deg", -1, 90),
)
_HEADING_RADIANS = _Convention(
    "implausible_unit",
    "fit only if the boat's headings are in radians",
    _Change("beacons", "heading_deg", in_radians=True),
)
_OTHER_HEAD = {
    head: _Convention("bearing_frame", f"fit only if the head is on the {head}", f"Set usbl_head to {head}.")
    for head in ("beacon", "vehicle")
}


class _Head:
    """The pings between the vehicle and one beacon."""

    def __init__(self, log: Log, mission: Mission, beacon: Beacon, pings: Usbl, reckoning: Reckoning) -> None:
        self.pings = pings
        self.reckoning = reckoning
        self.aboard = mission.usbl_head == "vehicle"
        time_s = pings.time_s
        track = log.beacons.take((log.beacons.beacon == beacon.id) & beacon.moving)
        self.mount = mission.mounts.usbl if self.aboard else beacon.mount
        self._track_s = track.time_s if beacon.moving else np.zeros(1)
        self._track_m = np.array([complex(*mission.beacon_ned_m(beacon)[:2])])
        if beacon.moving:
            self._track_m = local_m(track, legs.place(log, mission))
        self._steered = track.take(np.isfinite(track.heading_rad))
        self.has_heading = self.aboard or len(self._steered) > 0
        depth_m = np.interp(time_s, log.depth.time_s, log.depth.depth_m) if len(log.depth) else 0 * time_s
        lowered = track.take(np.isfinite(track.depth_m))
        self.below_m = depth_m - (np.interp(time_s, lowered.time_s, lowered.depth_m) if len(lowered) else beacon.depth)
        self.level_m = np.sqrt(np.maximum(pings.range_m**2 - self.below_m**2, 0.0))
        self.anchored = legs.anchored(log, mission, reckoning, time_s)

    def beacon_m(self, time_s: Floats) -> Points:
        return np.interp(time_s, self._track_s, self._track_m)

    def _boat_rad(self, time_s: Floats, scale: float = 1.0) -> Floats:
        if not len(self._steered):
            return np.zeros(len(time_s))
        return np.interp(time_s, self._steered.time_s, np.unwrap(scale * wrap(self._steered.heading_rad)))

    def _own_rad(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self.reckoning.grid_s, self.reckoning.heading_rad)

    def fixes_m(self, vehicle_s: Floats, beacon_s: Floats) -> Points:
        """As the bearings stand, if each craft's clock read those times at the pings."""
        bow_rad = self._own_rad(vehicle_s) + np.pi if self.aboard else self._boat_rad(beacon_s)
        direction_rad = bow_rad + self.pings.bearing_rad + np.radians(self.mount.yaw_deg)
        fix_m = self.beacon_m(beacon_s) + self.level_m * np.exp(1j * direction_rad)
        tracked = (beacon_s >= self._track_s[0] - _REACH_S) & (beacon_s <= self._track_s[-1] + _REACH_S)
        return np.where(tracked | (len(self._track_s) == 1), fix_m, np.nan)

    def directions_rad(self) -> dict[_Convention | None, Floats]:
        """From the beacon to the vehicle, under each convention. None is ours."""
        time_s = self.pings.time_s
        bearing_rad = self.pings.bearing_rad
        boat_rad = self._boat_rad(time_s)
        own_rad = self._own_rad(time_s) + np.pi
        bow_rad = own_rad if self.aboard else boat_rad
        found = {None: bow_rad + bearing_rad, _ANTICLOCKWISE: bow_rad - bearing_rad}
        found[_FROM_STARBOARD] = bow_rad + np.pi / 2 - bearing_rad
        found[_OTHER_HEAD["beacon" if self.aboard else "vehicle"]] = bearing_rad + (
            boat_rad if self.aboard else own_rad
        )
        if _may_be_radians(bearing_rad):
            found[_RADIANS] = bow_rad + np.degrees(wrap(bearing_rad))
        if self.has_heading:
            found[_FROM_NORTH] = bearing_rad + np.pi * self.aboard
        if self.has_heading and not self.aboard:
            found[_YAW] = np.pi / 2 - boat_rad + bearing_rad
            if _may_be_radians(self._steered.heading_rad):
                found[_HEADING_RADIANS] = self._boat_rad(time_s, 180 / np.pi) + bearing_rad
        return {convention: each + np.radians(self.mount.yaw_deg) for convention, each in found.items()}

    def trial(self, direction_rad: Floats) -> _Trial:
        time_s = self.pings.time_s
        reckoning = self.reckoning
        beacon_m = self.beacon_m(time_s)
        seen_m = self.level_m * np.exp(1j * direction_rad)
        due_m = self.anchored.place_m - beacon_m
        doubt = self.anchored.doubt_m / np.maximum(np.abs(due_m), 1e-9)
        near = np.argsort(doubt)[: min(_ANCHORS, int((doubt < 0.25).sum()))]
        turns_rad = wrap(np.angle(due_m[near]) - direction_rad[near])
        anchor_miss_deg = float(np.degrees(np.median(np.abs(turns_rad)))) if len(near) >= 3 else None
        anchor_turn_deg = _usual_turn_deg(turns_rad) if len(near) >= 3 else None
        shape_turn_deg = None
        misfit = np.inf
        if reckoning.track_m is not None:
            apart_m = reckoning.track_m - self.beacon_m(reckoning.grid_s)
            fits = (
                legs.fit(time_s, seen_m, reckoning.grid_s, apart_m, leg_s, reckoning.over_ground)
                for leg_s in legs.LEGS_S[:2]
            )
            if best := min(filter(None, fits), key=lambda each: each.misfit, default=None):
                misfit = best.misfit
                shape_turn_deg = -float(np.angle(best.gain, deg=True)) if misfit < _GOOD_MISFIT else None
        return _Trial(beacon_m + seen_m, anchor_miss_deg, anchor_turn_deg, shape_turn_deg, misfit)

    def wander_m(self, trial: _Trial) -> float:
        """How far the fixes move in half a minute, beyond the dead reckoning."""
        first, last = legs.legs_of(self.pings.time_s, self.reckoning.grid_s, legs.LEGS_S[0])
        off_m = trial.fix_m - self.reckoning.at(self.pings.time_s)
        return float(np.median(np.abs(off_m[last] - off_m[first]))) if len(first) >= legs.LEAST_LEGS else np.inf


def _may_be_radians(angle_rad: Floats) -> bool:
    least, most = np.percentile(np.degrees(wrap(angle_rad)), [1, 99])
    return bool(least < most and ((least >= 0 and most < 6.3) or (least > -3.15 and most < 3.15)))


def _usual_turn_deg(turns_rad: Floats) -> float | None:
    """The one that lies nearest to the others, if most agree with it."""
    apart_rad = np.median(np.abs(wrap(turns_rad[:, None] - turns_rad)), axis=1)
    return float(np.degrees(wrap(turns_rad[apart_rad.argmin()]))) if apart_rad.min() < 0.2 else None


def check_bearings(
    log: Log, mission: Mission, label: str, reckoning: Reckoning, skipped: list[str]
) -> tuple[list[Finding], Floats, Points]:
    """The findings; and the times and places that the busiest beacon without one gives for the vehicle."""
    findings: list[Finding] = []
    fix_s = np.empty(0)
    fix_m = np.empty(0, complex)
    usable = log.usbl.take((log.usbl.range_m > 0) & np.isfinite(log.usbl.bearing_rad))
    for beacon in mission.beacons:
        pings = usable.take(usable.beacon == beacon.id)
        known_s = log.beacons.time_s[log.beacons.beacon == beacon.id] if beacon.moving else reckoning.grid_s
        before, after = (np.searchsorted(known_s, pings.time_s + side * _REACH_S) for side in (-1, 1))
        pings = pings.take(after > before)
        if len(pings) < 3 or (not beacon.moving and beacon.id in log.beacons.beacon):
            continue
        head = _Head(log, mission, beacon, pings.take(slice(None, None, len(pings) // _MOST_PINGS + 1)), reckoning)
        subject = f"{label}: the bearings of beacon {beacon.id}"
        found = list(_ranges(head, label)) or list(_convention(head, mission, subject, skipped))
        found = list(_clocks(head, beacon, label)) or found
        if not found and len(head.pings) > len(fix_s):
            fix_s = head.pings.time_s
            fix_m = head.fixes_m(head.pings.time_s, head.pings.time_s)
        findings += [*found, *_elevations(head, mission, f"{label}: the elevations of beacon {beacon.id}")]
    return findings, fix_s, fix_m


def _convention(head: _Head, mission: Mission, subject: str, skipped: list[str]) -> Iterator[Finding]:
    within_deg = max(legs.GRAVE_TURN_DEG, 3 * mission.quality.usbl.alignment_deg)
    directions_rad = head.directions_rad()
    ours = head.trial(directions_rad.pop(None))
    if ours.passes(within_deg) and None not in (ours.anchor_turn_deg, ours.shape_turn_deg) and ours.misfit < 0.2:
        return
    trials = {convention: head.trial(each) for convention, each in directions_rad.items() if convention}
    our_wander_m = head.wander_m(ours)

    def is_better(convention: _Convention, trial: _Trial) -> bool:
        if not trial.passes(within_deg) or trial.misfit > 1.3 * ours.misfit < np.inf:
            return False
        if trial.shape_turn_deg is not None:
            # A mirrored compass fits the shape as mirrored bearings do, but leaves the anchor as it was.
            return trial.misfit < ours.misfit / 1.5 or not ours.passes(within_deg)
        wander_m = head.wander_m(trial)
        if convention == _RADIANS:  # which hardly move at all, if they are read as degrees
            return trial.anchor_miss_deg is None or trial.anchor_miss_deg < (ours.anchor_miss_deg or 0.0) / 2
        by_anchor = (ours.anchor_miss_deg or 0.0) > 2 * within_deg
        return wander_m < our_wander_m / 2 or (by_anchor and wander_m <= 1.02 * our_wander_m)

    if better := {convention: trial for convention, trial in trials.items() if is_better(convention, trial)}:
        yield min(better, key=lambda each: head.wander_m(better[each])).finding(subject, mission)
    elif ours.anchor_miss_deg is None and ours.shape_turn_deg is None:
        few = "that takes a GNSS fix or a start shortly before a ping from afar, or a speed sensor and some turns"
        why = few if ours.misfit == np.inf else "they scatter too much, or do not follow the dead reckoning"
        skipped.append(f"which way the USBL's bearings run: {why}")
    else:
        yield from _offset(head, ours, subject, within_deg)


def _offset(head: _Head, ours: _Trial, subject: str, within_deg: float) -> Iterator[Finding]:
    anchor = "where the GNSS or the start puts the vehicle"
    turn_deg = ours.anchor_turn_deg
    by = anchor
    other_cure = ""
    if ours.anchor_miss_deg is None:
        turn_deg = ours.shape_turn_deg
        by = "the dead reckoning"
        other_cure = " Otherwise check the vehicle's compass, its mount and declination_deg."
    elif ours.anchor_miss_deg < 1.5 * within_deg:
        return
    elif ours.shape_turn_deg and turn_deg and abs(wrap(np.radians(ours.shape_turn_deg - turn_deg))) < 0.3:
        turn_deg = ours.shape_turn_deg  # which all the pings vouch for
    if not head.has_heading:
        other_cure += " If they count from the boat's bow, give its track a heading_deg."
    if turn_deg is None:
        message = f"{subject} point {ours.anchor_miss_deg:.0f}° away from {anchor}, and not always to one side"
        cure = "Make them run clockwise from the bow of the head's craft, in degrees." + other_cure
        yield Finding("bearing_offset", "warning", message, cure, undermines=True)
    elif abs(turn_deg) > within_deg:
        mount = "mounts.usbl" if head.aboard else "that beacon's mount"
        yaw_deg = (head.mount.yaw_deg + turn_deg + 180) % 360 - 180
        cure = f"If the head is turned so, give {mount} a yaw_deg of {yaw_deg:.0f}." + other_cure
        message = f"{subject} point {abs(turn_deg):.0f}° {'anticlockwise' if turn_deg > 0 else 'clockwise'} of {by}"
        yield Finding("bearing_offset", "warning", message, cure, undermines=True)


def _ranges(head: _Head, label: str) -> Iterator[Finding]:
    due_m = np.hypot(np.abs(head.anchored.place_m - head.beacon_m(head.pings.time_s)), head.below_m)
    near = np.flatnonzero(head.anchored.doubt_m < 0.25 * due_m)
    ratio = head.pings.range_m[near] / due_m[near]
    if len(near) >= 5 and not (np.percentile(ratio, 25) < 1.6 and np.percentile(ratio, 75) > 0.6):
        message = (
            f"{label}: the ranges are {np.median(ratio):.2g} times the distance from the beacon to where the GNSS "
            "or the start puts the vehicle"
        )
        cure = "Give their unit, as in inputs.usbl.fields: {range: {unit: dm}}, or check the beacon's place."
        yield Finding("implausible_unit", "warning", message, cure, undermines=True)


def _clocks(head: _Head, beacon: Beacon, label: str) -> Iterator[Finding]:
    """The pings may be off alone, or with the boat's track, or that alone."""
    time_s = head.pings.time_s
    suspects: Suspects = {("usbl",): lambda lag_s: (time_s + lag_s, head.fixes_m(time_s + lag_s, time_s + lag_s))}
    if beacon.moving:
        suspects |= {
            ("usbl", "beacons"): lambda lag_s: (time_s + lag_s, head.fixes_m(time_s + lag_s, time_s)),
            ("beacons",): lambda lag_s: (time_s, head.fixes_m(time_s, time_s - lag_s)),
        }
    return check_clock(suspects, head.reckoning, {"usbl": label, "beacons": f"the track of beacon {beacon.id}"})


def _elevations(head: _Head, mission: Mission, subject: str) -> Iterator[Finding]:
    """The depth cell says what they should be."""
    sine = (head.below_m if head.aboard else -head.below_m) / head.pings.range_m
    rows = np.isfinite(head.pings.elevation_rad) & (np.abs(sine) > 0.1) & (np.abs(sine) < 1)
    if rows.sum() < 10 or head.mount.pitch_deg or head.mount.roll_deg:
        return
    seen_rad = head.pings.elevation_rad[rows]
    due_rad = np.arcsin(sine[rows])
    tried = {
        "have the wrong sign: ours are negative below the head": _Change("usbl", "elevation_deg", -1),
        "count from straight down, and ours from the level": _Change("usbl", "elevation_deg", 1, -90),
        "count from straight up, and ours from the level": _Change("usbl", "elevation_deg", -1, 90),
        "are in radians": _Change("usbl", "elevation_deg", in_radians=True),
        "are in radians, and have the wrong sign": _Change("usbl", "elevation_deg", -1, in_radians=True),
    }

    def miss_rad(change: _Change) -> float:
        changed_rad = change.factor * (np.degrees(seen_rad) if change.in_radians else seen_rad)
        return float(np.median(np.abs(changed_rad + np.radians(change.then_add_deg) - due_rad)))

    what = min(tried, key=lambda each: miss_rad(tried[each]))
    if np.median(np.abs(seen_rad - due_rad)) > max(2 * miss_rad(tried[what]), 0.1):
        yield _Convention("elevation_frame", what, tried[what]).finding(subject, mission)
