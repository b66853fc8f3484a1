"""Surveys of a made-up site, from a kinematic model that shares no code with the estimators or the simulator."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.signal import lfilter

from isurus_core import log as streams
from isurus_core.arrays import Floats
from isurus_core.chart import Chart
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission
from isurus_core.payload import Altitude
from isurus_core.samples import RangeKind
from isurus_smoother.results.accuracy import Truth

PLANE = TangentPlane(40.64, -8.79)
STEP_S, AFLOAT_S, DAY_S, FIRST_S = 0.25, 50.0, 86_400.0, 1.78e9
BEACON_DEPTH_M, CRUISE_M, TURNAROUND_S = 20.0, 8.0, 0.05


@dataclass(frozen=True)
class Seabed:
    seed: int
    kind: str = "hills"  # or half_flat, flat, dimples (which repeat), or dunes (which repeat in one direction)
    dug_m: float = 0.0  # how much a patch in the middle has changed

    def __call__(self, north_m: Floats, east_m: Floats) -> Floats:
        rng = np.random.default_rng([self.seed, 1])
        length_m = np.exp(rng.uniform(np.log(20), np.log(300), 40))
        waves = 2 * np.pi / length_m * np.exp(1j * rng.uniform(0, 7, 40))
        phases = north_m[..., None] * waves.real + east_m[..., None] * waves.imag + rng.uniform(0, 7, 40)
        relief_m = np.sin(phases) @ (length_m * rng.uniform(0.002, 0.005))
        relief_m = {
            "hills": relief_m,
            "half_flat": relief_m * (0.5 - 0.5 * np.tanh(east_m / 15)),
            "flat": 0.0 * relief_m,
            "dimples": 0.5 * np.sin(north_m / 2.2) * np.sin(east_m / 2.2),
            "dunes": 0.5 * np.sin((north_m + 0.6 * east_m) / 3),
        }[self.kind]
        patch = np.exp(-((np.hypot(north_m, east_m) / 60) ** 4))
        return 28 + relief_m + self.dug_m * patch * (1 + 0.5 * np.sin(north_m / 7 + east_m / 11))

    def chart(self, cell_m: float = 3.0, noise_m: float = 0.1, shift_m: complex = 0j) -> Chart:
        axis_m = np.arange(-330, 330, cell_m)
        depth_m = self(*np.meshgrid(axis_m - shift_m.real, axis_m - shift_m.imag, indexing="ij")) - 2.1
        depth_m += np.random.default_rng([self.seed, 2]).normal(0, noise_m, depth_m.shape)
        return Chart("chart.tif", (axis_m[0], axis_m[0]), cell_m, depth_m)


@dataclass(frozen=True)
class Vehicle:
    compass_rad: Floats  # a bias and four terms of deviation
    speed_factor: float

    @classmethod
    def drawn(cls, seed: int) -> "Vehicle":
        rng = np.random.default_rng([seed, 3])
        return cls(np.radians(rng.normal(0, [2.0, 1, 1, 0.7, 0.7])), rng.normal(1.0, 0.05))


@dataclass(frozen=True)
class Site:
    seed: int
    seabed: Seabed
    vehicle: Vehicle
    stated_m: dict[str, complex]
    beacons_m: dict[str, complex]
    sigma_m: float = 4.0

    @classmethod
    def drawn(cls, seed: int, kind: str = "hills") -> "Site":
        rng = np.random.default_rng([seed, 4])
        true_m = 240 * np.exp(1j * (rng.uniform(0, 7) + np.arange(3) * 2.1))
        stated_m = (true_m + rng.normal(0, cls.sigma_m, (3, 2)) @ [1, 1j]).round(2)
        places = (dict(zip(("B1", "B2", "B3"), each.tolist(), strict=True)) for each in (stated_m, true_m))
        return cls(seed, Seabed(seed, kind), Vehicle.drawn(seed), *places)

    def relaid(self, beacon: str, by_m: complex) -> "Site":
        return replace(self, beacons_m=self.beacons_m | {beacon: self.beacons_m[beacon] + by_m})


@dataclass(frozen=True)
class Flown:
    log: streams.Log
    truth: Truth
    keys: dict[str, Any] = field(default_factory=dict)

    @property
    def mission(self) -> Mission:
        return Mission(**self.keys)

    def save(self, folder: Path) -> Path:
        log, altitude = self.log, self.log.stream("altitude")
        tables = {
            "attitude": ("heading_deg", log.attitude, np.degrees(log.attitude.heading_rad)),
            "propeller": ("rpm", log.propeller, log.propeller.rpm),
            "depth": ("depth", log.depth, log.depth.depth_m),
            "altitude": ("altitude", altitude, altitude.altitude_m),
            "gnss": ("latitude,longitude", log.gnss, log.gnss.latitude_deg, log.gnss.longitude_deg),
            "ranges": ("beacon,travel_time", log.ranges, log.ranges.beacon, log.ranges.value),
        }
        folder.mkdir(parents=True)
        for name, (titles, stream, *columns) in tables.items():
            rows = zip((log.start_s + stream.time_s).tolist(), *(column.tolist() for column in columns), strict=True)
            if len(stream):
                lines = [f"time,{titles}", *(",".join(map(str, row)) for row in rows)]
                (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
        (folder / "mission.yaml").write_text(yaml.safe_dump(self.keys))
        return folder


def _wander(rng: np.random.Generator, count: int, memory: float) -> Any:
    """North + i east, each with a sigma of 1. The memory is in samples."""
    keep, shocks = np.exp(-1 / memory), rng.normal(size=(count + 1, 2)) @ [1, 1j]
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], shocks[1:], zi=keep * shocks[:1])[0]


def _flown_m(corners_m: Any, speed_mps: float, current_mps: Any) -> tuple[Any, Floats]:
    """It steers on the truth, and turns at 9° a second. After the last corner it flies them all again."""
    place_m, heading, leg = complex(corners_m[0]), float(np.angle(corners_m[1] - corners_m[0])), 0
    corners, places_m, headings = corners_m.tolist(), [], []
    for drift_mps in current_mps.tolist():
        begin_m, end_m = corners[leg % len(corners)], corners[(leg + 1) % len(corners)]
        along = (end_m - begin_m) / abs(end_m - begin_m)
        made_m = ((place_m - begin_m) / along).real
        leg += made_m > abs(end_m - begin_m) - 5
        error = np.angle((begin_m + along * (made_m + 10) - place_m) * np.exp(-1j * heading))
        turn = min(max(0.4 * error, -0.16), 0.16)
        places_m.append(place_m)
        headings.append(heading)
        heading += turn * STEP_S
        place_m += STEP_S * (speed_mps * (1 - 0.6 * abs(turn)) * np.exp(1j * (heading - 0.4 * turn)) + drift_mps)
    return np.array(places_m), np.array(headings)


def fly(
    site: Site,
    day: int,
    duration_s: float = 1500.0,
    beacons: bool = True,
    across: bool = False,
    first_m: float = -100.0,
    plane: TangentPlane = PLANE,
) -> Flown:
    """Lines 25 m apart, with GNSS at both ends. `plane` is the mission's own."""
    rng = np.random.default_rng([site.seed, 5, day])
    time_s = np.arange(0, duration_s, STEP_S)
    count = len(time_s)
    corners_m = np.array([first_m + 25 * k + 100j * side * (-1) ** k for k in range(8) for side in (-1, 1)])
    current_mps = rng.normal(0, 0.1, 2) @ [1, 1j] + 0.03 * _wander(rng, count, 3000) + 0.02 * _wander(rng, count, 8)
    speed_mps = 1.2 * site.vehicle.speed_factor * rng.normal(1, 0.005)
    place_m, heading = _flown_m(corners_m * (1j if across else 1), speed_mps, current_mps)
    under_s = np.minimum(time_s, duration_s - time_s) - AFLOAT_S
    depth_m = np.clip(0.25 * under_s, 0.1, CRUISE_M)

    waves = np.array([1 + 0 * heading, *(wave(k * heading) for k in (1, 2) for wave in (np.sin, np.cos))])
    read = heading - site.vehicle.compass_rad @ waves + rng.normal(0, np.radians(0.2)) + rng.normal(0, 0.005, count)
    tide_m = 0.8 * np.sin((time_s + day * DAY_S) * 2 * np.pi / 44_712)
    altitude_m = site.seabed(place_m.real, place_m.imag) + tide_m - depth_m + rng.normal(0, 0.05, count)
    altitude_m *= np.where(rng.random(count) < 0.02, rng.uniform(0.2, 1, count), 1.0)
    fix_m = place_m + 1.0 * _wander(rng, count, 7200) + 0.6 * _wander(rng, count, 400) + 0.3 * _wander(rng, count, 0.1)

    ping_s = np.arange(1.1, duration_s - 2, 2.0) if beacons else np.empty(0)
    ids = np.resize([*site.beacons_m], len(ping_s))
    there_m, sound_mps = np.array([site.beacons_m[name] for name in ids]), rng.normal(1500, 8)
    below_m = BEACON_DEPTH_M - np.interp(ping_s, time_s, depth_m)
    out_m = np.hypot(np.abs(np.interp(ping_s, time_s, place_m) - there_m), below_m)
    back_m = np.hypot(
        np.abs(np.interp(ping_s + 2 * out_m / sound_mps + TURNAROUND_S, time_s, place_m) - there_m), below_m
    )
    error_m = rng.normal(0, 0.3, len(ids)) + (rng.random(len(ids)) < 0.05) * rng.uniform(4, 80, len(ids))
    travel_s = (out_m + back_m + 2 * error_m) / sound_mps + TURNAROUND_S

    unknown, level, every = np.full(count, np.nan), np.zeros(count), np.arange(count)
    log = streams.Log(
        start_s=FIRST_S + day * DAY_S,
        attitude=streams.Attitude(time_s, read % (2 * np.pi), level, level),
        propeller=streams.Propeller(time_s, 1200 + rng.normal(0, 3, count)),
        depth=streams.Depth(time_s, depth_m + rng.normal(0, 0.02, count)),
        gnss=streams.Gnss(time_s, *PLANE.to_geodetic(fix_m.real, fix_m.imag), unknown).take(
            (under_s < 0) & (every % 4 == 0)
        ),
        ranges=streams.Ranges(
            *(ping_s, ids, np.full(len(ids), RangeKind.TWO_WAY_TIME), travel_s),
            *(unknown[: len(ids)], np.full((len(ids), 3), np.nan)),
        ),
        payload={"altitude": Altitude(time_s, altitude_m).take(every % 2 == 0)},
    )

    def on_plane(at_m: Any) -> tuple[Floats, Floats]:
        return plane.to_local(*PLANE.to_geodetic(np.real(at_m), np.imag(at_m)))

    stated = [
        dict(zip(("north", "east"), map(float, on_plane(at_m)), strict=True))
        | {"id": name, "depth": BEACON_DEPTH_M, "sigma": site.sigma_m, "turnaround": TURNAROUND_S}
        for name, at_m in site.stated_m.items()
    ]
    keys = {"origin": {"latitude": plane.latitude_deg, "longitude": plane.longitude_deg}, "declination_deg": 0}
    north_m, east_m = on_plane(place_m)
    return Flown(
        log, Truth(time_s=time_s, north_m=north_m, east_m=east_m), keys | ({"beacons": stated} if beacons else {})
    )
