"""Dives without seabed beacons, made on the kinematic dives by code that the estimators and the simulator lack."""

from dataclasses import replace

import numpy as np
from kinematic import ORIGIN, Dive
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from isurus_core import log as streams
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind
from isurus_smoother.results.accuracy import Truth


def _white(rng, count):
    return rng.standard_normal(count) + 1j * rng.standard_normal(count)


def _slow(rng, time_s, memory_s):
    """Of a sigma of 1 in each axis."""
    grid_s, kept = np.arange(-5 * memory_s, time_s[-1] + 2), np.exp(-1 / memory_s)
    return np.interp(time_s, grid_s, lfilter([np.sqrt(1 - kept**2)], [1, -kept], _white(rng, len(grid_s))))


def _vehicle(flown, time_s):
    truth, depth = flown.truth, flown.log.depth
    return np.interp(time_s, truth.time_s, truth.north_m + 1j * truth.east_m), np.interp(
        time_s, depth.time_s, depth.depth_m
    )


def _track(rng, name, time_s, place_m, heading_rad=np.nan):
    read_m, none = (
        place_m + 0.8 * _slow(rng, time_s, 120) + 0.4 * _white(rng, len(time_s)),
        np.full(len(time_s), np.nan),
    )
    names = np.full(len(time_s), name)
    return streams.BeaconTracks(
        time_s, none, none, read_m.real, read_m.imag, names, none, none, heading_rad + 0 * time_s, none, none
    )


def with_usbl(flown, seed=1, askew_deg=(3.0, 0.0, 0.0), on_vehicle=False, elevation=False, boat_m=60 + 30j):
    """A boat that swings at anchor. One ping in ten is an echo."""
    rng, time_s = np.random.default_rng(seed), np.arange(0.0, flown.truth.time_s[-1] + 1)
    bow_rad = 2.6 + 0.5 * np.sin(time_s / 200)
    place_m, at_s = boat_m - 20 * np.exp(1j * bow_rad), np.arange(2.5, time_s[-1] - 2, 3.0)
    (vehicle_m, depth_m), count = _vehicle(flown, at_s), len(at_s)
    away_m = vehicle_m - np.interp(at_s, time_s, place_m)
    ned_m = np.column_stack([away_m.real, away_m.imag, depth_m - 2]) * (-1 if on_vehicle else 1)
    facing_rad = np.interp(at_s, *((flown.truth.time_s, flown.heading_rad) if on_vehicle else (time_s, bow_rad)))
    head = Rotation.from_euler("Z", facing_rad[:, None]) * Rotation.from_euler("ZYX", askew_deg, degrees=True)
    (forward, starboard, down), echo = head.inv().apply(ned_m).T, rng.random(count) < 0.1
    usbl = streams.Usbl(
        at_s,
        np.full(count, "BOAT"),
        np.linalg.norm(ned_m, axis=1) + rng.normal(0, 0.3, count) + echo * rng.exponential(12, count),
        np.arctan2(starboard, forward) + rng.normal(0, 0.026, count) + echo * rng.normal(0, 0.2, count),
        np.arctan2(-down, np.hypot(forward, starboard)) + rng.normal(0, 0.026, count) + (0 if elevation else np.nan),
    )
    beacons = _track(rng, "BOAT", time_s, place_m, bow_rad + 0.01 * _slow(rng, time_s, 300).real)
    keys = {"beacons": [{"id": "BOAT", "moving": True, "depth": 2}], "usbl_head": "vehicle" if on_vehicle else "beacon"}
    return flown.with_log(usbl=usbl, beacons=beacons).with_mission(**keys)


def fixes_at(time_s, place_m, source=""):
    none = np.full(len(time_s), np.nan)
    return streams.Fixes(
        time_s, none, none, place_m.real, place_m.imag, np.column_stack([none] * 3), np.full(len(time_s), source)
    )


def with_fixes(flown, seed=1, late_s=0.0, turn_deg=0.0, every_s=3.0, burst_s=(0, 0)):
    """Turned about a boat at 60 north, 30 east; 20 m off during the burst."""
    rng, at_s = np.random.default_rng(seed), np.arange(2.5, flown.truth.time_s[-1] - 8, every_s)
    place_m = (_vehicle(flown, at_s)[0] - (60 + 30j)) * np.exp(1j * np.radians(turn_deg)) + 60 + 30j
    wild = rng.random(len(at_s)) < 0.08
    place_m += (1.2 + 15 * wild) * _white(rng, len(at_s)) + 0.8 * _slow(rng, at_s, 120)
    return flown.with_log(fixes=fixes_at(at_s + late_s, place_m + 20 * ((burst_s[0] < at_s) & (at_s < burst_s[1]))))


def escorted(flown, seed=1, one_way=False, ahead_s=0.006, drift=1.5e-6):
    """A craft circles the vehicle at 50 m, and both ends move during a ping."""
    rng, time_s = np.random.default_rng(seed), np.arange(0.0, flown.truth.time_s[-1] + 1)
    at_s = np.arange(2.3, time_s[-1] - 3, 4.0)

    def craft_m(when_s):
        return _vehicle(flown, when_s)[0] + 50 * np.exp(1j * when_s / 35)

    def leg_s(craft_s, vehicle_s):
        vehicle_m, depth_m = _vehicle(flown, vehicle_s)
        return np.hypot(np.abs(vehicle_m - craft_m(craft_s)), depth_m - 2) / 1500

    heard_s = at_s + leg_s(at_s, at_s)
    travel_s = leg_s(heard_s, at_s) + 0.5 + leg_s(heard_s + 0.5, 2 * heard_s - at_s + 0.5)
    travel_s, kind = (
        (leg_s(at_s, heard_s) + ahead_s + drift * at_s, RangeKind.ONE_WAY_TIME)
        if one_way
        else (travel_s, RangeKind.TWO_WAY_TIME)
    )
    count = len(at_s)
    travel_s = travel_s + (rng.normal(0, 0.3, count) + (rng.random(count) < 0.08) * rng.exponential(15, count)) / (
        1500 if one_way else 750
    )
    ranges = streams.Ranges(
        at_s, np.full(count, "ASV"), np.full(count, kind), travel_s, np.full(count, np.nan), np.full((count, 3), np.nan)
    )
    flown = flown.with_log(ranges=ranges, beacons=_track(rng, "ASV", time_s, craft_m(time_s)))
    return flown.with_mission(beacons=[{"id": "ASV", "moving": True, "depth": 2, "turnaround": 0.5}])


def _dive(log, platform, time_s, place_m, heading_rad):
    truth = Truth(time_s=time_s, north_m=place_m.real, east_m=place_m.imag)
    return Dive(log, Mission(origin=ORIGIN, platform=platform), truth, np.empty(0, bool), heading_rad)


def hovering(seed=1, duration_s=600.0, thrust=False):
    """A pilot who drives ahead, crabs and stops. Full thrust gives 0.8 m/s ahead and 0.5 m/s sideways."""
    rng, time_s = np.random.default_rng(seed), np.arange(0, duration_s, 0.2)
    sticks = rng.choice([-1.0, 0.0, 1.0, 1.0], (2, 1000))[:, (time_s // 14).astype(int)]
    heading_rad, level = 1.5 * _slow(rng, time_s / 20, 10).real, 0 * time_s
    body_mps = lfilter([0.1], [1, -0.9], 0.8 * sticks[0] + 0.5j * sticks[1])
    place_m = np.cumsum(body_mps * np.exp(1j * heading_rad) + 0.05) * 0.2
    log = streams.Log(
        1.78e9,
        streams.Attitude(time_s, heading_rad % (2 * np.pi), level, level),
        depth=streams.Depth(time_s, level + 8),
    )
    log = replace(log, thrust=streams.Thrust(time_s, *sticks)) if thrust else log
    return with_fixes(_dive(log, "hovering", time_s, place_m, heading_rad), seed, every_s=1.0)


def glider(seed=1, dives=2, current_mps=(0.2 - 0.1j, 0.12 - 0.02j)):
    """Dives of 1800 s to 60 m between surfacings of 200 s. The current changes steadily, and has these means."""
    rng, time_s = np.random.default_rng(seed), np.arange(0, 2000.0 * dives + 200, 4.0)
    under_s = np.maximum(time_s % 2000 - 200, 0)
    depth_m, heading_rad = 60 - np.abs(under_s % 900 - 450) / 7.5 + 2 * (under_s > 0), 0.8 + 0.1 * np.sin(time_s / 170)
    sinking_mps = np.gradient(depth_m - 2 * (under_s > 0), time_s)
    pitch_rad = -np.radians(24) * np.clip(7.5 * sinking_mps, -1, 1)
    drift_mps = current_mps[0] + (current_mps[1] - current_mps[0]) * (time_s - 1100) / 2000
    place_m = 4 * np.cumsum(np.abs(sinking_mps) / np.tan(np.radians(26.5)) * np.exp(1j * heading_rad) + drift_mps)
    fix_m = place_m + _slow(rng, time_s, 120) + 0.5 * _white(rng, len(time_s))
    gnss = streams.Gnss(time_s, *Mission(origin=ORIGIN).plane.to_geodetic(fix_m.real, fix_m.imag), time_s * np.nan)
    attitude = streams.Attitude(time_s, heading_rad + rng.normal(0, 0.02, len(time_s)), pitch_rad, 0 * time_s)
    log = streams.Log(1.78e9, attitude, depth=streams.Depth(time_s, depth_m), gnss=gnss.take(under_s == 0))
    return _dive(log, "glider", time_s, place_m, heading_rad)
