"""Whether each beacon that moves has a track, and whether that reaches all its pings."""

from collections.abc import Iterator, Mapping

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.beacon_tracks import local_m, locate
from isurus_core.doctor.legs import place
from isurus_core.findings import Finding, Severity
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin

_LEAST_SHARE = 0.02  # of a beacon's pings: fewer are lost to any receiver's hiccups


def check_tracks(log: Log, mission: Mission, labels: Mapping[str, str]) -> Iterator[Finding]:
    yield from _unused_tracks(log, mission, labels)
    ranges = log.ranges.take(np.isfinite(log.ranges.value))
    usbl = log.usbl
    bare = ranges.take(np.isnan(ranges.beacon_ned_m[:, 0]))
    plane = place(log, mission)
    origin = plane and Origin.model_construct(latitude=plane.latitude_deg, longitude=plane.longitude_deg)
    placed = mission.model_copy(update={"origin": mission.origin or origin})
    lost: dict[str, tuple[Floats, Bools]] = {}
    for beacon in mission.beacons:
        if beacon.moving:
            ping_s = np.sort(np.r_[bare.time_s[bare.beacon == beacon.id], usbl.time_s[usbl.beacon == beacon.id]])
            lost[beacon.id] = ping_s, np.isnan(locate(log.beacons, beacon, placed, ping_s).place_m)
    others = len(log.fixes) + len(ranges) + len(usbl) - sum(rows.sum() for _, rows in lost.values())
    for name, (ping_s, rows) in lost.items():
        if rows.sum() > _LEAST_SHARE * len(rows):
            yield _lost(log, name, labels, ping_s, rows, "warning" if others else "error")


def _lost(log: Log, name: str, labels: Mapping[str, str], ping_s: Floats, rows: Bools, severity: Severity) -> Finding:
    what = "bearings" if (log.usbl.beacon == name).any() else "ranges"
    known_s = log.beacons.time_s[log.beacons.beacon == name]
    if not len(known_s):
        others = ", ".join(np.unique(log.beacons.beacon)[:10].tolist())
        why = f"{labels['beacons']} has only {others}" if others else "the log does not say where it was"
        cure = (
            "Supply its GNSS track as beacons.csv, or name that table or topic under inputs.beacons. "
            "If it did not move, give its place in the mission file instead of moving: true."
        )
        message = f"beacon {name} moves, but {why}, so its {len(rows):,} {what} cannot be used"
        return Finding("no_track", severity, message, cure, stream="beacons")
    edges = np.flatnonzero(np.diff(np.r_[False, rows, False])).reshape(-1, 2)
    spans = ", ".join(f"{ping_s[first]:.0f} to {ping_s[after - 1]:.0f} s" for first, after in edges[:3])
    message = (
        f"the track of beacon {name} in {labels['beacons']} does not cover {rows.sum():,} of its {len(rows):,} {what}, "
        f"which cannot be used: {spans} into the log{', and more' * (len(edges) > 3)}"
    )
    cure = (
        "Supply the rest of the track. If it was logged on another clock, such as local time, "
        "give the offset under edits.clocks.beacons."
    )
    spans_s = tuple((float(ping_s[first]), float(ping_s[after - 1])) for first, after in edges[:3])
    return Finding("track_too_short", severity, message, cure, stream="beacons", spans_s=spans_s)


def _unused_tracks(log: Log, mission: Mission, labels: Mapping[str, str]) -> Iterator[Finding]:
    """A beacon that the mission places stays there, whatever the log says."""
    ranges = log.ranges.take(np.isfinite(log.ranges.beacon_ned_m[:, 0]))
    told = {
        "beacons": (log.beacons.beacon, local_m(log.beacons, place(log, mission))),
        "ranges": (ranges.beacon, ranges.beacon_ned_m[:, 0] + 1j * ranges.beacon_ned_m[:, 1]),
    }
    for beacon in mission.fixed_beacons:
        for stream, (names, place_m) in told.items():
            if (its := names == beacon.id).any():
                off_m = np.percentile(np.abs(place_m[its] - complex(*mission.beacon_ned_m(beacon)[:2])), 90)
                message = (
                    f"the places that {labels[stream]} gives for beacon {beacon.id} are not used, since the mission "
                    f"gives it one; they lie up to {off_m:.1f} m from that"
                )
                cure = "If it moved, give it moving: true and no place."
                grave = bool(off_m > 3 * np.hypot(beacon.sigma, mission.quality.gnss.sigma))
                yield Finding("not_moving", "warning" if grave else "info", message, cure, grave)
