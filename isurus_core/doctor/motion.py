"""Finds frames, signs and declinations that are wrong, by setting the dead reckoning against what else is known."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.circles import intersection_m
from isurus_core.declination import declination_deg, east_or_west
from isurus_core.doctor.bearings import check_bearings
from isurus_core.doctor.depth import STEP_S, check_depth, check_depth_alone
from isurus_core.doctor.fixes import check_fixes
from isurus_core.doctor.legs import GRAVE_TURN_DEG, LEAST_LEGS, LEGS_S, Points, Reckoning, fit, gnss_fixes, place
from isurus_core.doctor.remedies import with_scale
from isurus_core.findings import Finding
from isurus_core.log import Log, Velocity, is_within
from isurus_core.mission import Mission
from isurus_core.pings import pings_of

_GLIDER_MPS = 0.3
_FULL_THRUST_MPS = 1.0
_LONGEST_CHECKED_S = 7 * 86400.0  # a wrong sign or frame shows in the first week, if at all
_SCATTERED = "they scatter too much, or do not follow the dead reckoning"


def local_declination_deg(log: Log, mission: Mission) -> float | None:
    plane = place(log, mission)
    return declination_deg(plane.latitude_deg, plane.longitude_deg, log.start_s) if plane else None


def check_motion(log: Log, mission: Mission, labels: Mapping[str, str], skipped: list[str]) -> Iterator[Finding]:
    """Adds to `skipped` each check that this log does not allow, and why."""
    time_s = log.attitude.time_s
    # Evenly spaced, so that sums are integrals and a fast sensor costs no more than a slow one.
    grid_s = np.arange(time_s[0], min(time_s[-1], time_s[0] + _LONGEST_CHECKED_S), STEP_S)
    if len(grid_s) < 2 * LEGS_S[0]:
        skipped.append("headings, speed and depth against each other: the log is too short")
        return
    pitch_rad = np.interp(grid_s, time_s, log.attitude.pitch_rad)
    heading_rad = np.interp(grid_s, time_s, np.unwrap(log.attitude.heading_rad)) + mission.declination_rad
    locked = log.velocity.take(np.isfinite(log.velocity.body_mps[:, 0]))
    if log.propeller.rpm.any() and not locked.body_mps.any():
        locked = locked.take(slice(0))
    hovers = mission.platform == "hovering"
    if not len(locked) and (hovers or not len(log.propeller)):
        skipped.append("headings and speed against the fixes: the vehicle has no speed sensor")
        reckoning = Reckoning(grid_s, heading_rad, _guessed_track_m(log, mission, grid_s, heading_rad), False)
        yield from _check_acoustic(log, mission, labels, reckoning, skipped)[0]
        if len(log.depth) > 1:
            yield from check_depth_alone(log, labels["depth"], grid_s, None if hovers else pitch_rad)
        return
    body_mps = np.zeros((3, len(grid_s)))
    by_dvl = len(locked) > len(log.velocity) / 2 or not len(log.propeller) or hovers
    if by_dvl:
        body_mps[:] = [np.interp(grid_s, locked.time_s, axis) for axis in locked.body_mps.T]
    else:
        body_mps[0] = np.interp(grid_s, log.propeller.time_s, log.propeller.rpm) * mission.speed_per_rpm
    for start_s, end_s in log.out_of_water_s:
        body_mps[:, (grid_s >= start_s) & (grid_s <= end_s)] = 0.0
    if np.median(body_mps[0]) < -0.2 and not hovers:
        stream, quantity = ("velocity", "forward") if by_dvl else ("propeller", "rpm")
        remedy = with_scale(mission, stream, quantity, -1)
        cure = f"To turn the sign, add `{remedy}` to the mission; or correct mounts.dvl."
        message = f"by its {stream}, the vehicle goes astern most of the time"
        yield Finding(
            "moving_astern",
            "warning",
            message,
            cure,
            not by_dvl or len(log.propeller) > 0,
            stream=stream,
            remedy=remedy,
        )
        return
    level_mps = body_mps[0] * np.cos(pitch_rad) + body_mps[2] * np.sin(pitch_rad) + 1j * body_mps[1]
    held = bool(np.ptp(log.attitude.heading_rad) < 1e-6)
    reckoning = Reckoning(grid_s, heading_rad, np.cumsum(level_mps * np.exp(1j * heading_rad)) * STEP_S, by_dvl or held)
    surest = _ranged_fixes(log, mission), gnss_fixes(log, mission)
    gain, mirrored, why_not = _against_fixes(log, surest, reckoning, level_mps)
    if gain is None and not mirrored and reckoning.over_ground and not (held and why_not == _SCATTERED):
        gain = _across_the_dive(*surest[1], reckoning)
    or_acoustic = ""
    # Against a dead reckoning that is itself wrong, the blame would fall on the wrong instrument.
    if not (mirrored or (gain and abs(np.angle(gain, deg=True)) > GRAVE_TURN_DEG)):
        findings, acoustic = _check_acoustic(log, mission, labels, reckoning, skipped)
        yield from findings
        if gain is None and acoustic:
            gain, mirrored, why_not = _against_fixes(log, acoustic, reckoning, level_mps)
            or_acoustic = " Otherwise check the axes, units and clock of the USBL or the fixes."
            # A head that is a little askew turns all its fixes.
            gain = complex(abs(gain)) if gain and abs(np.angle(gain, deg=True)) < GRAVE_TURN_DEG else gain
    if held and gain is None and (why_not == _SCATTERED or _has_noise(log)):
        message = (
            f"{labels['attitude']} is frozen: its heading is {np.degrees(log.attitude.heading_rad[0]):.1f}° "
            "from the log's start to its end, as when an IMU gives no orientation"
        )
        yield Finding("frozen", "warning", message, "Name a source that has one under inputs.attitude.", True)
        return
    if by_dvl:
        yield from _constant_velocity(log, locked, labels)
    if held and not by_dvl:
        gain = None
        why_not = "the vehicle never turns"
    if mirrored:
        message = "the vehicle turns the other way from its headings: the attitude is NED read as ENU, or the reverse"
        cure = "Set inputs.attitude.frame to ned or enu. With two beacons, check too that they are not exchanged."
        yield Finding("heading_mirrored", "warning", message, cure + or_acoustic, True, stream="attitude")
    elif gain is None:
        skipped.append(f"headings and speed against the fixes: {why_not}")
    else:
        yield from _gain(gain, log, mission, by_dvl, or_acoustic)
    if len(log.depth) > 1:
        # The unit of acoustic fixes may be the wrong one.
        yield from _depth(
            log, mission, labels["depth"], reckoning.grid_s, body_mps, by_dvl, None if or_acoustic else gain
        )


def _constant_velocity(log: Log, locked: Velocity, labels: Mapping[str, str]) -> Iterator[Finding]:
    if len(locked) > 100 and locked.body_mps.any() and not np.ptp(locked.body_mps, axis=0).any() and _has_noise(log):
        message = f"{labels['velocity']} is frozen: it repeats one value from the log's start to its end"
        yield Finding("frozen", "warning", message, "If it is no measurement, set inputs.velocity.use to false.")


def _depth(
    log: Log, mission: Mission, label: str, grid_s: Floats, body_mps: Floats, by_dvl: bool, gain: complex | None
) -> Iterator[Finding]:
    pitch_rad = np.interp(grid_s, log.attitude.time_s, log.attitude.pitch_rad)
    if mission.platform != "torpedo" and not body_mps[2].any():
        yield from check_depth_alone(log, label, grid_s, None if mission.platform == "hovering" else pitch_rad)
        return
    # A hull dives a little more or less steeply than it points, and speed_per_rpm may be only a guess.
    square = body_mps[2].any() and abs(np.median(body_mps[1])) < 0.25 * abs(np.median(body_mps[0]))
    margin = 1.35 if square else 2.2 if by_dvl or gain or _knows_its_speed(mission) else 5.0
    speed = abs(gain) if gain and not 0.8 < abs(gain) < 1.25 else 1.0
    yield from check_depth(log, label, grid_s, pitch_rad, body_mps, (speed / margin, speed * margin))


def _guessed_track_m(log: Log, mission: Mission, grid_s: Floats, heading_rad: Floats) -> Points | None:
    """Of a vehicle without a speed sensor. It has roughly the right shape, but not the right size."""
    if mission.platform == "glider":
        return np.cumsum(_GLIDER_MPS * np.exp(1j * heading_rad)) * STEP_S
    if not log.thrust.forward.any():
        return None
    thrust = np.interp(grid_s, log.thrust.time_s, log.thrust.forward + 1j * log.thrust.starboard)
    return np.cumsum(_FULL_THRUST_MPS * thrust * np.exp(1j * heading_rad)) * STEP_S


def _check_acoustic(
    log: Log, mission: Mission, labels: Mapping[str, str], reckoning: Reckoning, skipped: list[str]
) -> tuple[list[Finding], list[tuple[Floats, Points]]]:
    """What is wrong with the USBL and the finished fixes, and the positions of those that may be right."""
    results = [check_bearings(log, mission, labels["usbl"], reckoning, skipped)] if len(log.usbl) else []
    results += [check_fixes(log, mission, labels["fixes"], reckoning)] if len(log.fixes) else []
    return [each for found, *_ in results for each in found], [result[1:] for result in results if len(result[1])]


def _has_noise(log: Log) -> bool:
    """As real instruments do. A log that a script drew may well hold one heading."""
    streams = log.depth.depth_m, log.propeller.rpm, log.velocity.body_mps[:, 0]
    bends = (np.diff(values[np.isfinite(values)].round(6), 2) for values in streams)
    return any(len(bend) > 30 and np.mean(bend[1:] * bend[:-1] < -1e-10) > 0.35 for bend in bends)


def _knows_its_speed(mission: Mission) -> bool:
    return "speed_per_rpm" in mission.model_fields_set


def _against_fixes(
    log: Log, fixes: Iterable[tuple[Floats, Points]], reckoning: Reckoning, level_mps: Points
) -> tuple[complex | None, bool, str]:
    """The gain on the dead reckoning, and whether it is a mirror image; or else why neither can be told."""
    grid_s, heading_rad, _, by_dvl = reckoning
    # The second is the track that the same angles give if they are counted from east towards north.
    angles_rad = heading_rad, np.pi / 2 - heading_rad
    tracks_m = [np.cumsum(level_mps * np.exp(1j * angle_rad)) * STEP_S for angle_rad in angles_rad]
    why_not = "that needs fixes, a USBL, or ranges to three beacons, or to two and a `start`"
    for fix_s, fix_m in fixes:
        afloat = ~is_within(fix_s, log.out_of_water_s)
        fix_s = fix_s[afloat]
        fix_m = fix_m[afloat]
        # A slow vehicle takes longer to move by more than the fixes scatter.
        for leg_s in LEGS_S if len(fix_s) else ():
            direct, mirrored = (fit(fix_s, fix_m, grid_s, track_m, leg_s, by_dvl) for track_m in tracks_m)
            if direct and direct.misfit < 0.2:
                return direct.gain, False, ""
            if direct and mirrored and mirrored.misfit < min(0.2, direct.misfit / 3):
                return None, True, ""
            if direct or leg_s == LEGS_S[0]:
                few = f"they do not cover a few minutes of travel{'' if by_dvl else ' with turns in it'}"
                why_not = _SCATTERED if direct else few
        if why_not == _SCATTERED and np.ptp(heading_rad) < 1e-6:
            return None, False, why_not  # a frozen heading does fit some part of a track
    return None, False, why_not


def _across_the_dive(fix_s: Floats, fix_m: Points, reckoning: Reckoning) -> complex | None:
    """The gain from the first fixes to the last, if the distances agree. It is too rough to tell small turns."""
    grid_s = reckoning.grid_s
    track_m = reckoning.at(reckoning.grid_s)
    rows = np.flatnonzero((fix_s >= grid_s[0]) & (fix_s <= grid_s[-1]))
    if len(rows) < 6:
        return None
    seen_m, reckoned_m = (
        complex(np.median((each[-3:] - each[:3]).real), np.median((each[-3:] - each[:3]).imag))
        for each in (fix_m[rows], np.interp(fix_s[rows], grid_s, track_m))
    )
    far = abs(reckoned_m) > max(20.0, 0.15 * np.abs(np.diff(track_m[:: len(track_m) // 100 + 1])).sum())
    gain = seen_m / reckoned_m if far else 0j
    return gain if 0.7 < abs(gain) < 1.4 and abs(np.angle(gain, deg=True)) > 2 * GRAVE_TURN_DEG else None


def _gain(gain: complex, log: Log, mission: Mission, by_dvl: bool, or_acoustic: str) -> Iterator[Finding]:
    if not 0.6 < abs(gain) < 1.6:
        message = f"the vehicle moves {abs(gain):.2f} times as fast as its {'velocity' if by_dvl else 'propeller'} says"
        cure = f"Set speed_per_rpm to about {mission.speed_per_rpm * abs(gain):.2g}."
        cure = "Check the velocity's unit." if by_dvl else cure
        remedy = "" if by_dvl or or_acoustic else f"speed_per_rpm: {mission.speed_per_rpm * abs(gain):.2g}"
        grave = by_dvl or not 0.4 < abs(gain) < 2.5
        yield Finding("speed_scale", "warning", message, cure + or_acoustic, grave, size=abs(gain), remedy=remedy)
    turn_deg = float(np.degrees(np.angle(gain)))
    given_deg = float(np.degrees(mission.declination_rad))
    if mission.heading_source == "gyro" or abs(turn_deg) < 3:
        return

    def explained_by(angle_deg: float) -> bool:
        return abs(turn_deg - angle_deg) < max(1.5, 0.25 * abs(angle_deg))

    seen = f"the track lies {abs(turn_deg):.1f}° {'clockwise' if turn_deg > 0 else 'anticlockwise'} of the headings"
    given = east_or_west(given_deg)
    if explained_by(-given_deg):
        message = f"{seen}: the declination of {given} is applied twice, by the compass and by the mission"
        yield Finding("declination_twice", "warning", message, "Set declination_deg to 0.", remedy="declination_deg: 0")
    elif explained_by(-2 * given_deg):
        message = f"{seen}: the declination of {given} has the wrong sign, and should be {east_or_west(-given_deg)}"
        yield Finding(
            "declination_sign",
            "warning",
            message,
            f"Set declination_deg to {-given_deg:g}: east is positive.",
            remedy=f"declination_deg: {-given_deg:g}",
        )
    elif not given_deg and (local_deg := local_declination_deg(log, mission)) and explained_by(local_deg):
        message = f"{seen}, which is the declination there, {east_or_west(local_deg)}: the headings are magnetic"
        yield Finding(
            "declination_missing", "warning", message, "Set declination_deg to auto.", remedy="declination_deg: auto"
        )
    elif abs(turn_deg) > 10:
        cure = (
            "Check declination_deg, the yaw_deg of mounts.compass and mounts.dvl, and that no two beacons are "
            "exchanged; or set heading_source to gyro."
        )
        yield Finding("heading_offset", "warning", seen, cure + or_acoustic, undermines=abs(turn_deg) > GRAVE_TURN_DEG)


def _ranged_fixes(log: Log, mission: Mission) -> tuple[Floats, Points]:
    """Rough positions from the beacons heard most: where the circles of two cross, on the side that a third favours."""
    nothing = np.empty(0), np.empty(0, complex)
    ranges_m = pings_of(log.ranges, mission).range_m
    heard = [(beacon, (log.ranges.beacon == beacon.id) & (ranges_m > 0)) for beacon in mission.fixed_beacons]
    heard = sorted((each for each in heard if each[1].sum() >= LEAST_LEGS), key=lambda each: -each[1].sum())[:3]
    if len(heard) < 2 or (len(heard) == 2 and mission.start is None):
        return nothing
    fix_s = log.ranges.time_s[heard[0][1]]
    depth_m = np.interp(fix_s, log.depth.time_s, log.depth.depth_m) if len(log.depth) else 0.0
    centres_m = []
    radii_m = []
    for beacon, rows in heard:
        north_m, east_m, down_m = mission.beacon_ned_m(beacon)
        ping_s = log.ranges.time_s[rows]
        squared_m2 = np.interp(fix_s, ping_s, ranges_m[rows]) ** 2 - (depth_m - down_m) ** 2
        centres_m.append(complex(north_m, east_m))
        radii_m.append(np.sqrt(np.maximum(squared_m2, 0.0)))
    baseline_m = centres_m[1] - centres_m[0]
    if abs(baseline_m) < 1:
        return nothing
    along_m, across_m = intersection_m(abs(baseline_m), *radii_m[:2])
    one_m, other_m = (centres_m[0] + (along_m + side * across_m) * baseline_m / abs(baseline_m) for side in (1j, -1j))
    if mission.start and len(heard) == 2:
        first = ((complex(mission.start.north, mission.start.east) - centres_m[0]) / baseline_m).imag > 0
    else:
        first = np.abs(np.abs(one_m - centres_m[2]) - radii_m[2]) < np.abs(np.abs(other_m - centres_m[2]) - radii_m[2])
    crossing = across_m > 0.1 * radii_m[0]
    if len(heard) == 2:  # the start tells the side only until the vehicle comes near the baseline
        crossing &= np.cumsum(np.convolve(across_m < 0.2 * radii_m[0], np.ones(5))[:-4] >= 4) == 0
    fix_m = np.where(first, one_m, other_m)
    # Where the third circle misses, the beacons are at fault, and the headings cannot be judged by them.
    if len(heard) == 3 and np.percentile(np.abs(np.abs(fix_m - centres_m[2]) / (radii_m[2] + 1) - 1), 50) > 0.1:
        return nothing
    return fix_s[crossing], fix_m[crossing]
