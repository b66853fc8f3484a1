"""Checks on a log that has been read: whether it can be smoothed, and whether its numbers are believable."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from isurus_core.declination import east_or_west
from isurus_core.doctor.clocks import check_track_clocks
from isurus_core.doctor.gaps import check_gaps
from isurus_core.doctor.legs import has_local_places, place
from isurus_core.doctor.motion import check_motion, local_declination_deg
from isurus_core.doctor.tracks import check_tracks
from isurus_core.doctor.units import check_units
from isurus_core.findings import Finding
from isurus_core.log import Log
from isurus_core.messages.topics import ANOTHER_CRAFT
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind
from isurus_core.streams import STREAMS

_UNDER_WATER_M = 3.0


def settle_declination(log: Log, mission: Mission, findings: list[Finding]) -> Mission:
    """The mission with a number in place of `auto`."""
    value_deg = mission.declination_deg
    how = "as given"
    if value_deg == "auto":
        local_deg = local_declination_deg(log, mission)
        if local_deg is None:
            message = "declination_deg is auto, but the log has no place, or no date that the magnetic model covers"
            findings.append(Finding("declination_unknown", "error", message, "Give it as a number, east positive."))
        value_deg = local_deg or 0.0
        how = "by the World Magnetic Model"
        mission = mission.model_copy(update={"declination_deg": value_deg})
    if value_deg:
        message = f"a declination of {east_or_west(value_deg)}, {how}, is added to the headings"
        findings.append(
            Finding("declination", "info", message, "Set declination_deg to 0 if the compass gives true headings.")
        )
    return mission


def check_log(
    log: Log, mission: Mission, labels: Mapping[str, str], has_mission: bool, skipped: list[str]
) -> list[Finding]:
    """`labels` gives the topic or file of each stream. Checks that the log does not allow are added to `skipped`."""
    findings = [
        *_above_the_sea(mission),
        *_enough(log, mission, has_mission),
        *_origin(log, mission, labels),
        *_beacons(log, mission),
    ]
    if len(log.attitude) >= 2:
        findings += [
            *check_tracks(log, mission, labels),
            *check_gaps(log, mission, labels),
            *_lock(log, labels),
            *_gnss_under_water(log, labels),
            *check_units(log, mission, labels),
        ]
    if any(finding.severity == "error" for finding in findings):
        skipped.append("headings, speed and depth against each other: an error must be cured first")
    elif len(log.attitude) < 2:
        skipped.append("headings, speed and depth against each other: the log has no attitude")
    else:
        findings += [*check_motion(log, mission, labels, skipped), *check_track_clocks(log, mission)]
    return findings


def _origin(log: Log, mission: Mission, labels: Mapping[str, str]) -> Iterator[Finding]:
    on_globe = [
        labels[name]
        for name, kind in STREAMS.items()
        if kind.place == "anywhere" and np.isfinite(log.stream(name).latitude_deg).any()
    ]
    if on_globe and not mission.origin and has_local_places(log, mission) and (plane := place(log, mission)):
        message = f"{on_globe[0]} gives latitudes and longitudes, but other places are north and east of no origin"
        cure = (
            "Give the mission the origin from which those count, which is near "
            f"origin: {{latitude: {plane.latitude_deg:.5f}, longitude: {plane.longitude_deg:.5f}}}."
        )
        yield Finding("no_origin", "error", message, cure)


def _enough(log: Log, mission: Mission, has_mission: bool) -> Iterator[Finding]:
    by_fixes_alone = len(log.attitude) < 2 and len(log.fixes) + len(log.usbl) * (mission.usbl_head == "beacon") > 1
    glides_between_fixes = mission.platform == "glider" and len(log.gnss) > 1
    if len(log.attitude) < 2:
        cure = "Record an Imu or supply attitude.csv; another source is named under inputs.attitude."
        yield Finding(
            "no_attitude",
            "warning" if by_fixes_alone or glides_between_fixes else "error",
            "the log has no attitude",
            cure,
        )
    has_speed = len(log.propeller) or np.isfinite(log.velocity.body_mps).any()
    if mission.platform == "torpedo" and not has_speed and not by_fixes_alone:
        cure = (
            "Supply propeller.csv or velocity.csv, or name a topic under inputs.propeller or inputs.velocity. "
            "If the vehicle has neither, set platform: hovering or platform: glider."
        )
        yield Finding("no_speed", "error", "the log has neither a propeller's speed nor a velocity", cure)
    if mission.platform == "glider" and not (len(log.depth) or len(log.propeller) or len(log.velocity)):
        message = "the log has no depth, and a glider's speed follows from the rate at which it sinks"
        yield Finding("no_depth", "error", message, "Supply depth.csv, or name a source under inputs.depth.")
    elif not len(log.depth):
        cure = "Supply depth.csv, or name a source under inputs.depth."
        yield Finding("no_depth", "warning", "the log has no depth, so it is taken to be 0", cure)
    aided = np.isfinite(log.ranges.value).any() or len(log.usbl) or len(log.fixes)
    if not aided and (mission.platform != "glider" or mission.beacons):
        cure = "If there are acoustic data, name their topic or table under inputs.ranges, inputs.usbl or inputs.fixes."
        yield Finding("no_ranges", "warning", "the log has no ranges, so the track's error grows with time", cure)
    if not has_mission:
        cure = "Write mission.yaml in the log's folder, or pass --mission; isurus doctor prints one to start from."
        yield Finding("no_mission", "warning", "there is no mission file, so every key has its default", cure)


def _above_the_sea(mission: Mission) -> Iterator[Finding]:
    for beacon in mission.beacons:
        if beacon.depth < 0:
            message = (
                f"the mission puts beacon {beacon.id} {-beacon.depth:g} m above the sea, where it could hear nothing"
            )
            cure = f"Depths count down. If it lies under water, give it depth: {-beacon.depth:g}."
            yield Finding("beacon_above_sea", "warning", message, cure, beacon.depth < -1, size=-beacon.depth)


def _beacons(log: Log, mission: Mission) -> Iterator[Finding]:
    ranges = log.ranges
    known = [beacon.id for beacon in mission.beacons]
    heard = np.r_[ranges.beacon, log.usbl.beacon]
    if not len(heard):
        return
    placed = np.r_[np.isfinite(ranges.beacon_ned_m[:, 0]), np.zeros(len(log.usbl), bool)]
    if (lacking := ~np.isin(heard, known)).any():
        names, counts = np.unique(heard[lacking], return_counts=True)
        listed = ", ".join(f"{names[i]} ({counts[i]:,} ranges)" for i in np.argsort(-counts, kind="stable")[:10])
        message = f"the mission lacks the beacons {listed}; it has {', '.join(known) or 'none'}"
        cure = "Add them under beacons in the mission file, or drop them under edits.dropped_beacons."
        if moving := heard[lacking & (placed | np.isin(heard, log.beacons.beacon))].tolist():
            cure += f" For one whose places are in the log, write only {{id: {moving[0]}, moving: true}}."
        yield Finding("unknown_beacon", "error" if (lacking & ~placed).all() else "warning", message, cure)
    dropped = {drop.id for drop in mission.edits.dropped_beacons}
    if silent := [name for name in known if name not in dropped and not (heard == name).any()]:
        message = f"no range was recorded for the beacons {', '.join(silent)}"
        yield Finding("silent_beacon", "warning", message, "Check their ids, channels and batteries.")
    timed = set(ranges.beacon[ranges.kind == RangeKind.TWO_WAY_TIME].tolist())
    if bare := [each.id for each in mission.beacons if each.id in timed and "turnaround" not in each.model_fields_set]:
        message = f"the beacons {', '.join(bare)} have travel times but no turnaround, so it must be estimated"
        yield Finding("no_turnaround", "warning", message, "Give each its turnaround: 50 ms left out is 37 m of range.")


def _gnss_under_water(log: Log, labels: Mapping[str, str]) -> Iterator[Finding]:
    """A `NavSatFix` does not say whose it is, or how it was found. Those that only repeat have been dropped."""
    if len(log.depth) < 2 or len(log.gnss) < 30:
        return
    depth_m = np.interp(log.gnss.time_s, log.depth.time_s, log.depth.depth_m)
    below_m = max(log.depth.depth_m.min(), 0.0) + _UNDER_WATER_M
    deep_s = log.depth.time_s[log.depth.depth_m > below_m]
    deep = depth_m > below_m
    heard = np.searchsorted(log.gnss.time_s, deep_s + 30) > np.searchsorted(log.gnss.time_s, deep_s - 30)
    if len(deep_s) and deep.mean() > 0.3 and heard.mean() > 0.7 and np.ptp(deep_s) > 120:
        message = (
            f"{labels['gnss']} gives {deep.sum():,} of its {len(deep):,} fixes while the vehicle is over "
            f"{_UNDER_WATER_M:.0f} m deep, so it is not the vehicle's GNSS"
        )
        cure = (
            "If they are acoustic fixes of the vehicle, name it under inputs.fixes. If they are a boat's, name it "
            "under inputs.beacons. For a table, set inputs.gnss.use to false too."
        )
        yield Finding(
            "not_its_gnss",
            "warning",
            message,
            cure,
            bool(re.search(ANOTHER_CRAFT, labels["gnss"])),
            stream="gnss",
            source=labels["gnss"],
        )


def _lock(log: Log, labels: Mapping[str, str]) -> Iterator[Finding]:
    if (
        len(log.velocity) > 10
        and not np.nan_to_num(log.velocity.body_mps).any()
        and np.isfinite(log.velocity.body_mps).any()
    ):
        message = f"{labels['velocity']} is frozen: it reads exactly zero throughout, as without lock"
        cure = "A turning propeller stands in for it. Check the DVL and its driver."
        yield Finding("frozen", "warning", message, cure, undermines=not log.propeller.rpm.any())
    lost = np.isnan(log.velocity.body_mps[:, 0])
    if lost.any():
        message = f"{labels['velocity']}: {lost.sum():,} of {len(lost):,} velocities have no bottom lock"
        yield Finding("no_lock", "info", message, "If that is many, fly nearer the seabed.")
