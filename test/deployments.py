"""A glider's deployment, by code that shares no model with the estimators or the simulator.

Its water has tidal ellipses, inertial circles, eddies and standing vertical modes, all made of sinusoids. It flies on
the ellipsoid, its angle of attack follows its pitch, and it logs as sparsely as one that sends its data ashore.
"""

from dataclasses import dataclass

import numpy as np
from kinematic import Dive
from pygeomag import GeoMag

from isurus_core import log as streams
from isurus_core.mission import Mission
from isurus_smoother.results.accuracy import Truth

STEP_S = 10.0
HOUR_S = 3600.0
START_S = 1.78e9
_YEAR = 2026.4


@dataclass(frozen=True)
class Deployment:
    dive: Dive
    currents_mps: np.ndarray  # the mean of each dive, towards true north plus i times east
    surfacing: np.ndarray  # the number of each fix's


def _waves(rng, time_s, size_mps, shortest_h, longest_h, count=12):
    """With this sigma in each axis."""
    rates = rng.choice([-1, 1], count) * 2 * np.pi / (HOUR_S * np.geomspace(shortest_h, longest_h, count))
    sizes = size_mps * (rng.standard_normal(count) + 1j * rng.standard_normal(count)) / np.sqrt(count)
    coarse_s = np.arange(0, time_s[-1] + 600, 300.0)
    return np.interp(time_s, coarse_s, np.exp(1j * np.outer(coarse_s, rates)) @ sizes)


def _water_mps(rng, time_s, depth_m, tide_mps):
    water_mps = _waves(rng, time_s, 0.1, 60, 600) + _waves(rng, time_s, 0.015, 2, 30)
    axis = np.exp(2j * np.pi * rng.random())
    for period_h, share in (12.42, 1.0), (12.0, 0.3), (23.93, 0.2):
        phase = 2 * np.pi * (time_s / (period_h * HOUR_S) + rng.random())
        water_mps += tide_mps * share * axis * (np.cos(phase) + 0.4j * np.sin(phase))
    for mode in 1, 2, 3:
        water_mps += _waves(rng, time_s, 0.05 / mode, 12, 300) * np.cos(mode * np.pi * np.sqrt(depth_m / 1500))
    return water_mps + _waves(rng, time_s, 0.08, 14, 16) / (1 + (depth_m / 30) ** 4)


def _on_the_earth(velocity_mps, latitude_deg, longitude_deg):
    latitudes_deg = np.full(len(velocity_mps), latitude_deg)
    for _ in range(3):
        flattened = 1 - 0.00669438 * np.sin(np.radians(latitudes_deg)) ** 2
        meridian_m = 6378137.0 * (1 - 0.00669438) / flattened**1.5
        latitudes_deg = latitude_deg + np.degrees(np.cumsum(velocity_mps.real * STEP_S / meridian_m))
    parallel_m = 6378137.0 / np.sqrt(flattened) * np.cos(np.radians(latitudes_deg))
    return latitudes_deg, longitude_deg + np.degrees(np.cumsum(velocity_mps.imag * STEP_S / parallel_m))


def deployment(
    seed=1,
    dives=6,
    deepest_m=200.0,
    yos=1,
    tide_mps=0.15,
    wind_mps=0.2,
    stream_mps=0j,
    heading_every_s=120.0,
    depth_every_s=30.0,
    fixes=4,
    place_deg=(48.0, -130.0),
    compass_deg=2.0,
):
    """It is afloat for 10 min before each dive and after the last, and logs nothing but its fixes then."""
    rng, afloat_s = np.random.default_rng(seed), 600.0
    yo_s = STEP_S * round(2 * deepest_m / 0.15 / STEP_S)
    cycle_s = afloat_s + yos * yo_s
    time_s = np.arange(0, dives * cycle_s + afloat_s, STEP_S)
    number, under_s = (time_s // cycle_s).astype(int), time_s % cycle_s - afloat_s
    under = under_s > 0
    depth_m = under * (deepest_m - np.abs(under_s % yo_s - yo_s / 2) * 2 * deepest_m / yo_s)
    sinking_mps = np.gradient(depth_m, time_s)
    pitch_rad = -np.sign(sinking_mps) * np.radians(rng.uniform(18, 26) + _waves(rng, time_s, 1.5, 0.5, 5).real)
    glide_rad = np.abs(pitch_rad) + np.radians(rng.uniform(0.7, 1.6)) / np.tan(np.abs(pitch_rad) + 1e-3)
    course_rad = np.pi / 2 + rng.normal(0, 0.6, dives + 1)[number] + _waves(rng, time_s, 0.08, 0.2, 2).real
    flown_mps = under * (np.abs(sinking_mps) + _waves(rng, time_s, 0.004, 0.5, 12).real) / np.tan(glide_rad + 1e-3)
    water_mps = stream_mps + _water_mps(rng, time_s, depth_m, tide_mps)
    blown_mps = ~under * _waves(rng, time_s, wind_mps / np.sqrt(2), 5, 150)
    velocity_mps = (sinking_mps != 0) * flown_mps * np.exp(1j * course_rad) + water_mps + blown_mps
    latitude_deg, longitude_deg = _on_the_earth(velocity_mps, *place_deg)

    some, field = np.linspace(0, len(time_s) - 1, 12).astype(int), GeoMag(base_year=int(_YEAR))
    declination_deg = [field.calculate(latitude_deg[k], longitude_deg[k], 0.0, _YEAR).d for k in some]
    error_deg = compass_deg * (rng.normal() + rng.normal() * np.sin(course_rad + 7 * rng.random()) / 2)
    error_deg += rng.normal(0, 1.0, len(time_s)) + np.interp(time_s, time_s[some], declination_deg)
    attitude = streams.Attitude(time_s, course_rad - np.radians(error_deg), pitch_rad, 0 * time_s)
    depth = streams.Depth(time_s, depth_m + rng.normal(0, 0.05, len(time_s)))

    origin = dict(zip(("latitude", "longitude"), place_deg, strict=True))
    mission = Mission(origin=origin, platform="glider", declination_deg=declination_deg[0])
    fixed = np.isin(time_s % cycle_s, STEP_S * np.linspace(52, 8, fixes).round())
    north_deg, east_deg = rng.normal(0, 2.0 / 111e3, (2, fixed.sum()))
    gnss = streams.Gnss(
        time_s[fixed], latitude_deg[fixed] + north_deg, longitude_deg[fixed] + east_deg, np.nan * north_deg
    )
    log = streams.Log(
        START_S,
        attitude.take(under & (time_s % heading_every_s == 0)),
        depth=depth.take(under & (time_s % depth_every_s == 0)),
        gnss=gnss,
    )
    north_m, east_m = mission.plane.to_local(latitude_deg, longitude_deg)
    truth = Truth(time_s=time_s, north_m=north_m, east_m=east_m)
    means_mps = np.array([np.bincount(number[under], axis[under]) for axis in (water_mps.real, water_mps.imag)])
    means_mps /= np.bincount(number[under])
    return Deployment(
        Dive(log, mission, truth, np.empty(0, bool), course_rad), means_mps[0] + 1j * means_mps[1], number[fixed]
    )
