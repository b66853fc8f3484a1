"""A glider's deployment whose every figure is known, made without an estimator."""

from dataclasses import replace

import numpy as np
from results_helpers import START_S, dive_of

from isurus_core import seawater
from isurus_core.log import Attitude, Depth, Gnss, Log
from isurus_core.payload import Ctd
from isurus_core.streams.carried import Channel, OwnCurrent, OwnTrack
from isurus_core.track import Track
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import numbered, payload_samples
from isurus_smoother.solution import DiveCurrent

AFLOAT_S, UNDER_S = 600.0, 7200.0
CYCLE_S = AFLOAT_S + UNDER_S
SPEED_MPS = 0.3
OWN_MISS_M, LIVE_MISS_M = 300.0, 120.0


def current_mps(dive):
    """North and east, as a complex number, of the dive with that number."""
    return 0.2 * np.exp(0.3j * dive)


def depth_at(time_s):
    """Twice to 300 m in each dive, turning at 20 m between."""
    return np.interp(time_s % CYCLE_S - AFLOAT_S, np.linspace(0, UNDER_S, 5), [0, 300, 20, 300, 0])


def celsius_at(time_s):
    return 15 - depth_at(time_s) / 50 + 1e-6 * time_s


def deployment(dives=3, step_s=20.0, **keys):
    """North-east at a steady speed. It begins afloat, and so does each cycle."""
    time_s = np.arange(0, dives * CYCLE_S + AFLOAT_S, step_s)
    under = np.maximum(time_s % CYCLE_S - AFLOAT_S, 0) / UNDER_S
    place_m, ones = SPEED_MPS * time_s * np.exp(0.9j), np.ones(len(time_s))
    track = Track(
        time_s=time_s,
        north_m=place_m.real,
        east_m=place_m.imag,
        depth_m=depth_at(time_s),
        heading_rad=0.9 * ones,
        pitch_rad=0 * ones,
        roll_rad=0 * ones,
        cov_ne_m2=(3 + 25 * np.sin(np.pi * under))[:, None, None] ** 2 * np.eye(2),
    )
    dive = dive_of(track, platform="glider", origin={"latitude": 48.0, "longitude": -128.0}, **keys)
    plane, ends_s, true_mps = dive.solution.plane, CYCLE_S * np.arange(1, dives + 1), current_mps(np.arange(dives) + 1)
    currents = [
        DiveCurrent(end_s - UNDER_S, end_s, 300.0, mps.real, mps.imag, 0.01)
        for end_s, mps in zip(ends_s, true_mps, strict=True)
    ]
    live = replace(track, east_m=track.east_m + LIVE_MISS_M * under)
    solution = replace(dive.solution, realtime=live, dive_currents=tuple(currents))

    sampled_s, afloat = time_s[:-1] + step_s / 4, under == 0
    celsius, dbar = celsius_at(sampled_s), depth_at(sampled_s)
    payload = {
        "ctd": Ctd(sampled_s, celsius, seawater.conductivity_s_per_m(34 + dbar / 300, celsius, dbar), dbar),
        "chlorophyll": Channel(sampled_s, np.exp(-dbar / 40), "ug/l"),
        "oxygen": Channel(time_s[::3], 280 - depth_at(time_s[::3]) / 2, "uM"),
        "own_track": OwnTrack(time_s, *plane.to_geodetic(track.north_m + OWN_MISS_M * under, track.east_m)),
        "own_current": OwnCurrent(ends_s + 200, true_mps.real + 0.03, true_mps.imag),
    }
    log = Log(
        START_S,
        Attitude(time_s, track.heading_rad, track.pitch_rad, track.roll_rad).take(~afloat),
        depth=Depth(time_s, track.depth_m),
        gnss=Gnss(time_s, *plane.to_geodetic(track.north_m, track.east_m), np.nan * ones).take(afloat),
        payload=payload,
    )
    samples = payload_samples(log, Placer(track, dive.mission, START_S, plane), None, None)
    return replace(dive, log=log, solution=solution, samples=numbered(samples, solution))
