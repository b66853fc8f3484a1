"""A kinematic survey of 15 min, with a vehicle, an array and troubles that are drawn from the seed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.signal import lfilter

from benchmarks.troubled.processes import Trouble, draw_troubles, log_uniform, wander
from isurus_core import log as streams
from isurus_core.arrays import Floats
from isurus_core.mission import Mission
from isurus_core.samples import RangeKind
from isurus_smoother.results.accuracy import Truth

DURATION_S = 900.0
STEP_S = 0.25
COMPASS_NOISE_RAD = 0.008
_TURNAROUND_S = 0.04
_BEACON_COUNTS = {0: 0.08, 2: 0.12, 3: 0.6, 4: 0.2}  # and the share of the dives that have each
_SURVEYED_M = 0.5
_AFLOAT_S = 50.0


@dataclass(frozen=True)
class Troubled:
    log: streams.Log
    mission: Mission
    truth: Truth
    heading_rad: Floats
    troubles: list[Trouble]


class _Draw:
    def __init__(self, seed: int) -> None:
        self.rng = rng = np.random.default_rng([seed, 77])
        self.time_s = np.arange(0.0, DURATION_S, STEP_S)
        self.ids = [f"T{k}" for k in range(rng.choice(list(_BEACON_COUNTS), p=list(_BEACON_COUNTS.values())))]
        speeds = [["propeller"], ["propeller", "velocity"], ["velocity"]][rng.choice(3, p=[0.6, 0.3, 0.1])]
        self.streams = ["attitude", "depth", "gnss", *speeds, *["ranges"] * bool(self.ids)]
        self.troubles = draw_troubles(rng, self.time_s, self.streams, self.ids)

    def trouble(self, quantity: str, of: str = "") -> Floats:
        return sum((one.values for one in self.troubles if (one.quantity, one.of) == (quantity, of)), 0 * self.time_s)

    def white(self, sigma: float) -> Floats:
        return self.rng.normal(0.0, sigma, len(self.time_s))

    def vector(self, sigma: float) -> complex:
        return complex(*self.rng.normal(0.0, sigma, 2))

    def slow_vector(self, sigma: float, memory_s: float) -> Floats:
        return sigma * (wander(self.rng, self.time_s, memory_s) + 1j * wander(self.rng, self.time_s, memory_s))

    def at(self, time_s: Floats, values: Floats) -> Floats:
        return np.interp(time_s, self.time_s, values)

    def logged(self, name: str, stream: Any, wanted: Any = True) -> Any:
        """The stream as its logger stamps it, and without what that misses."""
        heard = (self.at(stream.time_s, self.trouble("silence", name)) < 0.5) & wanted & (name in self.streams)
        stream.time_s[:] += self.at(stream.time_s, self.trouble("delay_s", name))
        return stream.take(heard)


def _lagged(values: Floats, lag_s: float) -> Floats:
    kept = np.exp(-STEP_S / lag_s)
    return np.asarray(lfilter([1 - kept], [1.0, -kept], values - values[0]) + values[0])


def _course_rad(draw: _Draw) -> Floats:
    """Lines to and fro, joined by two right angles."""
    line_s = draw.rng.uniform(90.0, 170.0)
    across_s = draw.rng.uniform(20.0, 35.0)
    turn_s = draw.rng.uniform(6.0, 14.0)
    lap, into_s = np.divmod(draw.time_s, line_s + across_s)
    turning = ((into_s > line_s - turn_s) & (into_s <= line_s)) | (into_s > line_s + across_s - turn_s)
    rate_radps = turning * np.where(lap % 2, 1, -1) * np.pi / 2 / turn_s
    return draw.rng.uniform(0, 2 * np.pi) + np.cumsum(_lagged(rate_radps, 1.0)) * STEP_S


def _ranges(draw: _Draw, place_m: Floats, depth_m: Floats, beacons_m: Floats, seabed_m: float) -> streams.Ranges:
    rng = draw.rng
    ping_s = np.arange(1.1, DURATION_S - 5, rng.uniform(1.5, 3.5)) if draw.ids else np.empty(0)
    which = np.arange(len(ping_s)) % max(len(draw.ids), 1)
    there_m = np.zeros(len(ping_s), complex)
    error_m = rng.normal(0.0, log_uniform(rng, 0.15, 0.6), len(ping_s))
    for number, name in enumerate(draw.ids):
        its = which == number
        there_m[its] = beacons_m[number] + draw.at(ping_s[its], draw.trouble("beacon_m", name))
        error_m[its] += draw.at(ping_s[its], draw.trouble("range_m", name))
    error_m += (rng.random(len(ping_s)) < rng.uniform(0.0, 0.1)) * np.exp(rng.uniform(1.0, 5.0, len(ping_s)))
    slowness = (1 + draw.at(ping_s, draw.trouble("slowness_share"))) / rng.normal(1500.0, 8.0)

    def leg_s(at_s: Floats) -> Floats:
        slant_m = np.hypot(np.abs(draw.at(at_s, place_m) - there_m), seabed_m - draw.at(at_s, depth_m))
        return (slant_m + error_m) * slowness

    out_s = leg_s(ping_s)
    travel_s = out_s + _TURNAROUND_S + leg_s(ping_s + 2 * out_s + _TURNAROUND_S)
    count = len(ping_s)
    kinds = np.full(count, RangeKind.TWO_WAY_TIME)
    ids = np.array(draw.ids, str)[which]
    ranges = streams.Ranges(ping_s, ids, kinds, travel_s, np.full(count, np.nan), np.full((count, 3), np.nan))
    return draw.logged("ranges", ranges, rng.random(count) > 0.05)


def troubled_dive(seed: int) -> Troubled:
    draw = _Draw(seed)
    rng = draw.rng
    time_s = draw.time_s
    heading_rad = _course_rad(draw)
    facing = np.exp(1j * heading_rad)
    rate_radps = _lagged(np.gradient(heading_rad, STEP_S), rng.uniform(1.0, 4.0))
    cruise_mps = rng.uniform(0.8, 1.6)
    speed_mps = cruise_mps * (1 + draw.trouble("speed_share")) * (1 - rng.uniform(0.0, 1.0) * np.abs(rate_radps))
    askew_rad = draw.trouble("crab_rad") - rng.uniform(0.0, 1.2) * rate_radps
    current_mps = draw.vector(0.12) + draw.slow_vector(0.02, 600.0) + draw.trouble("current_mps")
    velocity_mps = speed_mps * facing * np.exp(1j * askew_rad) + current_mps + draw.slow_vector(0.01, 3.0)
    place_m = cumulative_trapezoid(velocity_mps, time_s, initial=0)
    place_m -= place_m.mean()

    every_s = DURATION_S - _AFLOAT_S if draw.ids else (DURATION_S - _AFLOAT_S) / 3
    afloat = time_s % every_s < _AFLOAT_S
    seabed_m = rng.uniform(12.0, 50.0)
    under_s = np.minimum(time_s % every_s - _AFLOAT_S, every_s - time_s % every_s)
    depth_m = np.clip(0.2 * under_s, 0.1, seabed_m / 2)

    # Two beacons lie to one side, since a track along their baseline is another kind of trouble.
    around_rad = rng.uniform(0, 2 * np.pi) + np.arange(len(draw.ids)) * 2 * np.pi / max(
        len(draw.ids), 4 - len(draw.ids) % 2
    )
    beacons_m = (np.abs(place_m).max() + rng.uniform(80.0, 200.0, len(draw.ids))) * np.exp(1j * around_rad)
    stated_m = [one + draw.vector(_SURVEYED_M) for one in beacons_m]
    start_m = place_m[0] + draw.vector(1.0)
    beacon = {"depth": seabed_m, "sigma": _SURVEYED_M, "turnaround": _TURNAROUND_S}
    mission = Mission(
        origin={"latitude": 43.1, "longitude": 5.9},
        declination_deg=0,
        start={"north": start_m.real, "east": start_m.imag, "sigma": 1.0},
        beacons=[beacon | {"id": k, "north": m.real, "east": m.imag} for k, m in zip(draw.ids, stated_m, strict=True)],
    )

    level = np.zeros(len(time_s))
    deviation_rad = rng.normal(0, 0.03) + (draw.vector(0.015) * facing).real + (draw.vector(0.008) * facing**2).real
    compass_rad = heading_rad + deviation_rad + draw.trouble("compass_rad") + draw.white(COMPASS_NOISE_RAD)
    rpm = 1000 * cruise_mps * rng.normal(1.0, 0.05) * (1 + draw.trouble("tachometer_share")) + draw.white(5.0)
    body_mps = velocity_mps / facing * (1 + draw.vector(0.008)) + draw.trouble("dvl_mps")
    dvl_mps = np.column_stack([body_mps.real + draw.white(0.02), body_mps.imag + draw.white(0.02), level])
    fix_m = place_m + draw.slow_vector(1.0, 300.0) + draw.trouble("gnss_m") + draw.white(0.4) + 1j * draw.white(0.4)
    gnss = streams.Gnss(time_s.copy(), *mission.plane.to_geodetic(fix_m.real, fix_m.imag), level + np.nan)
    log = streams.Log(
        start_s=1.79e9,
        attitude=draw.logged("attitude", streams.Attitude(time_s.copy(), compass_rad % (2 * np.pi), level, level)),
        propeller=draw.logged("propeller", streams.Propeller(time_s.copy(), rpm)),
        velocity=draw.logged("velocity", streams.Velocity(time_s.copy(), dvl_mps)),
        depth=draw.logged("depth", streams.Depth(time_s.copy(), depth_m + draw.trouble("depth_m") + draw.white(0.02))),
        gnss=draw.logged("gnss", gnss, afloat & (time_s % 1 == 0)),
        ranges=_ranges(draw, place_m, depth_m, beacons_m, seabed_m),
    )
    truth = Truth(time_s=time_s, north_m=place_m.real, east_m=place_m.imag)
    return Troubled(log, mission, truth, heading_rad, draw.troubles)
