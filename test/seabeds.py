"""Made-up seabeds, and dives over them whose errors are known. They share no model with the surface."""

from dataclasses import replace

import numpy as np
from results_helpers import START_S, dive_of, track_through

from isurus_core.geodesy import TangentPlane
from isurus_core.payload import Altitude
from isurus_smoother.results.verdict import judge
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import Samples
from isurus_smoother.science.soundings import SURFACE_DATUM, soundings
from isurus_smoother.site.site import Member, Site, SiteDive

ORIGIN = {"latitude": 40.64, "longitude": -8.79}
PLANE = TangentPlane(*ORIGIN.values())
KINDS = ("hills", "rock", "ridges", "half_flat", "flat", "scarp")


def seabed(kind="hills", seed=0):
    """The depth, as a function of north and east."""
    random = np.random.default_rng(seed)
    shortest_m, power = (6, 0.8) if kind == "rock" else (30, 1.0)
    length_m = np.exp(random.uniform(np.log(shortest_m), np.log(300), 60))
    bearing_rad = random.uniform(0, np.pi) + random.normal(0, 0.2 if kind == "ridges" else 9, 60)
    waves = 2 * np.pi / length_m * np.array([np.cos(bearing_rad), np.sin(bearing_rad)])
    height_m = length_m**power * 1.5 / np.sqrt(np.sum(length_m ** (2 * power)) / 2)
    phase_rad = random.uniform(0, 2 * np.pi, 60)

    def depth_m(north_m, east_m):
        relief_m = np.sin(np.stack([north_m, east_m], -1) @ waves + phase_rad) @ height_m
        if kind == "half_flat":
            relief_m *= 0.5 - 0.5 * np.tanh((east_m - 100) / 20)
        if kind == "scarp":
            relief_m = 0.3 * relief_m + 2 * np.tanh((east_m - 0.4 * north_m - 60) / 5)
        return 25 + relief_m * (0.02 if kind == "flat" else 1)

    return depth_m


def lawn(spacing_m=25, size_m=200, first_m=0, across=False):
    """The corners of lines that run east and west, or else north and south."""
    corners = [
        (north_m, east_m)
        for line, north_m in enumerate(np.arange(first_m, size_m + 1e-6, spacing_m))
        for east_m in (-5, size_m + 5)[:: -1 if line % 2 else 1]
    ]
    return np.array(corners, float)[:, :: -1 if across else 1]


def flown(
    bed, corners, day=0, sigma_m=0.3, level_m=0.0, shift_m=(0, 0), seed=0, findings=(), false_share=0.02, wander=1.0
):
    """A `Dive` whose places err slowly by `sigma_m`. `level_m` is a tide, or a function of time, that it knows not."""
    random = np.random.default_rng([seed, day])
    true = track_through(corners, sigma_m=sigma_m)
    time_s = true.time_s
    slow = np.sin(time_s[:, None, None] / random.uniform(30, 400, (2, 8)) + random.uniform(0, 7, (2, 8))).sum(-1) / 2
    north_m, east_m = (np.c_[true.north_m, true.east_m] + wander * sigma_m * slow + shift_m).T
    track = replace(true, north_m=north_m, east_m=east_m)
    dive = dive_of(track, start_s=START_S + 86_400 * day, findings=findings, origin=ORIGIN)

    altitude_m = bed(true.north_m, true.east_m) - true.depth_m + (level_m(time_s) if callable(level_m) else level_m)
    altitude_m += random.normal(0, 0.04, len(time_s)) + random.normal(0, 0.03)
    altitude_m *= np.where(random.random(len(time_s)) < false_share, random.uniform(0.2, 1, len(time_s)), 1)
    placer = Placer(track, dive.mission, dive.solution.start_s, PLANE)
    table = soundings(Altitude(time_s=time_s, altitude_m=altitude_m), placer, None)
    return replace(dive, name=f"day{day}", samples={"soundings": Samples(table, {"datum": SURFACE_DATUM})})


def kept(dive, accuracy_m=None):
    return SiteDive.of(dive, judge(dive, accuracy_m))


def site_of(dives, datum="chart datum", **more):
    """Of dives that the adjustment left as they were."""
    return Site("bay", PLANE, tuple(Member(each, each) for each in map(kept, dives)), datum=datum, **more)


def scored(chart, bed, size_m=200):
    """The share of the square that has a depth, the RMS error, and the share that 1.96 sigmas hold."""
    north_m, east_m = np.mgrid[0.7:size_m:3, 0.7:size_m:3].reshape(2, -1)
    error_m = chart.at(north_m, east_m) - bed(north_m, east_m)
    error_m -= np.nanmean(error_m)  # a chart's datum is its own
    known = np.isfinite(error_m)
    held = np.abs(error_m) <= 1.96 * chart.sample(chart.sigma_m, north_m, east_m)
    return known.mean(), np.sqrt(np.mean(error_m[known] ** 2)), held[known].mean()
