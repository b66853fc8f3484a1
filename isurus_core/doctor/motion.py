"""Finds frames, signs and declinations that are wrong, by setting the dead reckoning against what else is known.

Horizontal vectors are complex here, north + i east, so that a gain on one both scales it and turns it clockwise.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.declination import declination_deg, east_or_west
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Log, Ranges
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind

Points = NDArray[np.complex128]
_LEG_S = 30.0  # the span over which displacements are compared
_LEAST_LEGS = 20


class _Fit(NamedTuple):
    gain: complex
    misfit: float  # the usual residual, as a share of the usual displacement


def slant_m(ranges: Ranges, mission: Mission) -> Floats:
    """Each range in metres, as if the vehicle stood still."""
    turnaround_s = np.zeros(len(ranges))
    for beacon in mission.beacons:
        turnaround_s[ranges.beacon == beacon.id] = beacon.turnaround
    one_way_s = np.where(ranges.kind == RangeKind.TWO_WAY_TIME, (ranges.value - turnaround_s) / 2, ranges.value)
    return np.where(ranges.kind == RangeKind.RANGE, ranges.value, one_way_s * mission.sound_speed)


def place(log: Log, mission: Mission) -> TangentPlane | None:
    """The mission's origin, or else the middle one of the fixes."""
    fixes = log.gnss.take((log.gnss.latitude_deg != 0) | (log.gnss.longitude_deg != 0))
    if mission.plane or not len(fixes):
        return mission.plane
    middle = np.argsort(fixes.latitude_deg)[len(fixes) // 2]
    return TangentPlane(float(fixes.latitude_deg[middle]), float(fixes.longitude_deg[middle]))


def local_declination_deg(log: Log, mission: Mission) -> float | None:
    plane = place(log, mission)
    return declination_deg(plane.latitude_deg, plane.longitude_deg, log.start_s) if plane else None


def check_motion(log: Log, mission: Mission) -> Iterator[Finding]:
    time_s = log.attitude.time_s
    # Evenly spaced, so that sums are integrals and a fast sensor costs no more than a slow one.
    grid_s = np.arange(time_s[0], time_s[-1], 0.5)
    if len(grid_s) < 2 * _LEG_S:
        return
    pitch_rad = np.interp(grid_s, time_s, log.attitude.pitch_rad)
    heading_rad = np.interp(grid_s, time_s, np.unwrap(log.attitude.heading_rad)) + mission.declination_rad
    locked = log.velocity.take(np.isfinite(log.velocity.body_mps[:, 0]))
    body_mps = np.zeros((3, len(grid_s)))
    by_dvl = len(locked) > len(log.velocity) / 2 or not len(log.propeller)
    if by_dvl:
        body_mps[:] = [np.interp(grid_s, locked.time_s, axis) for axis in locked.body_mps.T]
    else:
        body_mps[0] = np.interp(grid_s, log.propeller.time_s, log.propeller.rpm) * mission.speed_per_rpm
    if np.median(body_mps[0]) < -0.2:
        stream, quantity = ("velocity", "forward") if by_dvl else ("propeller", "rpm")
        cure = f"Turn the sign, as in inputs.{stream}.fields: {{{quantity}: {{scale: -1}}}}, or correct mounts.dvl."
        yield Finding("moving_astern", "warning", f"by its {stream}, the vehicle goes astern most of the time", cure)
        return
    if len(log.depth) > 1:
        yield from _vertical(np.interp(grid_s, log.depth.time_s, log.depth.depth_m), pitch_rad, body_mps)
    level_mps = body_mps[0] * np.cos(pitch_rad) + 1j * body_mps[1]
    # The second is the track that the same angles give if they are counted from east towards north.
    tracks_m = [np.cumsum(level_mps * np.exp(1j * angle)) * 0.5 for angle in (heading_rad, np.pi / 2 - heading_rad)]
    for fix_s, fix_m in (_ranged_fixes(log, mission), _gnss_fixes(log, mission)):
        direct, mirrored = (_fit(fix_s, fix_m, grid_s, track_m) for track_m in tracks_m)
        if direct and direct.misfit < 0.2:
            yield from _gain(direct.gain, log, mission, by_dvl)
            return
        if direct and mirrored and mirrored.misfit < min(0.2, direct.misfit / 3):
            message = (
                "the vehicle turns the other way from its headings: the attitude is NED read as ENU, or the reverse"
            )
            cure = "Set inputs.attitude.frame to ned or enu. With two beacons, check too that they are not exchanged."
            yield Finding("heading_mirrored", "warning", message, cure)
            return


def _vertical(depth_m: Floats, pitch_rad: Floats, body_mps: Floats) -> Iterator[Finding]:
    def means(values: Floats) -> Floats:
        return values[: len(values) // 10 * 10].reshape(-1, 10).mean(axis=1)

    def opposed(predicted_mps: Floats, seen_mps: Floats) -> bool:
        lively = min(predicted_mps.std(), seen_mps.std()) > 0.02
        return bool(lively and np.corrcoef(predicted_mps, seen_mps)[0, 1] < -0.7)

    sinking_mps = means(np.gradient(depth_m, 0.5))
    by_pitch_mps, down_mps = means(-body_mps[0] * np.sin(pitch_rad)), means(body_mps[2] * np.cos(pitch_rad))
    if opposed(by_pitch_mps, sinking_mps) and opposed(by_pitch_mps + down_mps, sinking_mps):
        message = "the vehicle sinks when its nose is up: the pitch or the depth has the wrong sign"
        cure = "An IMU that is NED but read as ENU does this: set inputs.attitude.frame. Or scale the field by -1."
        yield Finding("pitch_sign", "warning", message, cure)
    elif opposed(down_mps, sinking_mps - by_pitch_mps):
        message = "the DVL says up when the vehicle sinks: its y and z are probably both the wrong way round"
        yield Finding("velocity_frame", "warning", message, "Set inputs.velocity.frame to fsd or flu.")


def _gain(gain: complex, log: Log, mission: Mission, by_dvl: bool) -> Iterator[Finding]:
    if not 0.6 < abs(gain) < 1.6:
        message = f"the vehicle moves {abs(gain):.2f} times as fast as its {'velocity' if by_dvl else 'propeller'} says"
        cure = f"Set speed_per_rpm to about {mission.speed_per_rpm * abs(gain):.2g}."
        yield Finding("speed_scale", "warning", message, "Check the velocity's unit." if by_dvl else cure)
    turn_deg, given_deg = float(np.degrees(np.angle(gain))), float(np.degrees(mission.declination_rad))
    if mission.heading_source == "gyro" or abs(turn_deg) < 3:
        return

    def explained_by(angle_deg: float) -> bool:
        return abs(turn_deg - angle_deg) < max(1.5, 0.25 * abs(angle_deg))

    seen = f"the track lies {abs(turn_deg):.1f}° {'clockwise' if turn_deg > 0 else 'anticlockwise'} of the headings"
    given = east_or_west(given_deg)
    if explained_by(-given_deg):
        message = f"{seen}: the declination of {given} is applied twice, by the compass and by the mission"
        yield Finding("declination_twice", "warning", message, "Set declination_deg to 0.")
    elif explained_by(-2 * given_deg):
        message = f"{seen}: the declination of {given} has the wrong sign, and should be {east_or_west(-given_deg)}"
        yield Finding(
            "declination_sign", "warning", message, f"Set declination_deg to {-given_deg:g}: east is positive."
        )
    elif not given_deg and (local_deg := local_declination_deg(log, mission)) and explained_by(local_deg):
        message = f"{seen}, which is the declination there, {east_or_west(local_deg)}: the headings are magnetic"
        yield Finding("declination_missing", "warning", message, "Set declination_deg to auto.")
    elif abs(turn_deg) > 10:
        cure = "Check declination_deg and the yaw_deg of mounts.compass and mounts.dvl, or set heading_source to gyro."
        yield Finding("heading_offset", "warning", seen, cure)


def _fit(fix_s: Floats, fix_m: Points, grid_s: Floats, track_m: Points) -> _Fit | None:
    """The gain on the track's displacements that, with a steady current, best gives those between the fixes."""
    later = np.minimum(np.searchsorted(fix_s, fix_s + _LEG_S), len(fix_s) - 1)
    span_s = fix_s[later] - fix_s
    legs = np.flatnonzero(
        (span_s >= _LEG_S) & (span_s < 2 * _LEG_S) & (fix_s >= grid_s[0]) & (fix_s[later] <= grid_s[-1])
    )
    at_m = np.interp(fix_s, grid_s, track_m)
    seen_mps, reckoned_mps = (((each[later] - each)[legs] / span_s[legs]) for each in (fix_m, at_m))
    # On one heading, or adrift, a current explains anything.
    if (
        len(legs) < _LEAST_LEGS
        or np.ptp(fix_s[legs]) < 4 * _LEG_S
        or not reckoned_mps.std() > 0.5 * np.abs(reckoned_mps).mean()
    ):
        return None
    design, weights = np.column_stack([reckoned_mps, np.ones(len(legs))]), np.ones(len(legs))
    for _ in range(20):
        terms = np.linalg.lstsq(design * weights[:, None], seen_mps * weights, rcond=None)[0]
        residual_mps = np.abs(seen_mps - design @ terms)
        weights = 1 / np.hypot(1, residual_mps / (np.median(residual_mps) + 1e-6))
    spread_mps = np.median(np.abs(seen_mps - seen_mps.mean()))
    return _Fit(complex(terms[0]), float(np.percentile(residual_mps, 60) / spread_mps)) if spread_mps > 0.1 else None


def _gnss_fixes(log: Log, mission: Mission) -> tuple[Floats, Points]:
    plane = place(log, mission) or TangentPlane(0.0, 0.0)
    north_m, east_m = plane.to_local(log.gnss.latitude_deg, log.gnss.longitude_deg)
    near = np.hypot(north_m, east_m) < 2e5
    return log.gnss.time_s[near], (north_m + 1j * east_m)[near]


def _ranged_fixes(log: Log, mission: Mission) -> tuple[Floats, Points]:
    """Rough positions from the beacons heard most: where the circles of two cross, on the side that a third favours."""
    nothing = np.empty(0), np.empty(0, complex)
    ranges_m = slant_m(log.ranges, mission)
    heard = [(beacon, (log.ranges.beacon == beacon.id) & (ranges_m > 0)) for beacon in mission.beacons]
    heard = sorted((each for each in heard if each[1].sum() >= _LEAST_LEGS), key=lambda each: -each[1].sum())[:3]
    if len(heard) < 2 or (len(heard) == 2 and mission.start is None):
        return nothing
    fix_s = log.ranges.time_s[heard[0][1]]
    depth_m = np.interp(fix_s, log.depth.time_s, log.depth.depth_m) if len(log.depth) else 0.0
    centres_m, radii_m = [], []
    for beacon, rows in heard:
        north_m, east_m, down_m = mission.beacon_ned_m(beacon)
        ping_s = log.ranges.time_s[rows]
        squared_m2 = np.interp(fix_s, ping_s, ranges_m[rows]) ** 2 - (depth_m - down_m) ** 2
        centres_m.append(complex(north_m, east_m))
        radii_m.append(np.sqrt(np.maximum(squared_m2, 0.0)))
    baseline_m = centres_m[1] - centres_m[0]
    if abs(baseline_m) < 1:
        return nothing
    along_m = (radii_m[0] ** 2 - radii_m[1] ** 2 + abs(baseline_m) ** 2) / (2 * abs(baseline_m))
    across_m = np.sqrt(np.maximum(radii_m[0] ** 2 - along_m**2, 0.0))
    one_m, other_m = (centres_m[0] + (along_m + side * across_m) * baseline_m / abs(baseline_m) for side in (1j, -1j))
    if mission.start and len(heard) == 2:
        first = ((complex(mission.start.north, mission.start.east) - centres_m[0]) / baseline_m).imag > 0
    else:
        first = np.abs(np.abs(one_m - centres_m[2]) - radii_m[2]) < np.abs(np.abs(other_m - centres_m[2]) - radii_m[2])
    crossing = across_m > 0.1 * radii_m[0]
    return fix_s[crossing], np.where(first, one_m, other_m)[crossing]
