"""Whether survey-in's sigmas are true, on pings from a generator that shares no model with it."""

import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pymap3d
import yaml
from scipy.signal import lfilter

from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.results import survey_in

ORIGIN = 40.64, -8.79
TURNAROUND_S = 0.05
_STEP_S = 0.5

_TURN = np.exp(1j * np.linspace(0, 2 * np.pi, 60))
CIRCLE = [*(120 * _TURN), 0, -120]  # north + i east: once round, then across the middle
STRAIGHT = [-200 + 0j, 200 + 0j]
CORNER = [-200 + 0j, 100 + 0j, 100 + 80j]


@dataclass(frozen=True)
class Trip:
    track_m: list[complex] = field(default_factory=lambda: CIRCLE)
    beacons: tuple[tuple[float, float, float], ...] = ((10.0, 35.0, 25.0),)
    speed_mps: float = 2.0
    period_s: float = 4.0
    noise_m: float = 0.3
    outliers: float = 0.1
    gnss_m: float = 1.5
    gnss_memory_s: float = 300.0
    lever_m: complex = 0j
    draught_m: float = 0.0
    gap_s: tuple[float, float] = (0.0, 0.0)
    any_boat: bool = False  # each seed draws the GNSS error's size and memory, and a small offset


def write_pings(path: Path, trip: Trip, sound_speed_mps: float, seed: int) -> None:
    """Each ping is followed out and back in Earth-centred axes, from a boat that crabs and rolls."""
    random, corners = np.random.default_rng(seed), np.array(trip.track_m)
    along_s = np.r_[0, np.cumsum(np.abs(np.diff(corners)))] / trip.speed_mps
    clock_s = np.arange(0, along_s[-1], _STEP_S)
    antenna = np.interp(clock_s, along_s, corners)
    bow = np.exp(1j * (np.angle(np.gradient(antenna)) + random.normal(0, 0.1) + 0.05 * np.sin(clock_s / 3)))
    kept = np.exp(-_STEP_S / trip.gnss_memory_s)
    shocks = random.normal(size=(len(clock_s), 2)) @ [1, 1j] * np.r_[1, np.full(len(clock_s) - 1, np.sqrt(1 - kept**2))]
    fixes = antenna + trip.gnss_m * (
        lfilter([1], [1, -kept], shocks) + 0.3 * random.normal(size=(len(clock_s), 2)) @ [1, 1j]
    )

    def earth(place: Any, depth_m: Any) -> Any:
        latitude, longitude, _ = pymap3d.ned2geodetic(np.real(place), np.imag(place), 0.0, *ORIGIN, 0.0)
        return np.stack(pymap3d.geodetic2ecef(latitude, longitude, -depth_m), axis=-1)

    def transducer(time_s: Any) -> Any:
        return earth(np.interp(time_s, clock_s, antenna + bow * trip.lever_m), trip.draught_m + 0.15 * np.sin(time_s))

    time_s = np.arange(0, clock_s[-1] - 10, trip.period_s)
    time_s = time_s[(time_s <= trip.gap_s[0]) | (time_s > trip.gap_s[1])]
    which = np.arange(len(time_s)) % len(trip.beacons)
    north, east, depth = np.array(trip.beacons)[which].T
    beacon, travel_s = earth(north + 1j * east, depth), 0 * time_s
    for _ in range(4):
        legs_m = (np.linalg.norm(transducer(when_s) - beacon, axis=1) for when_s in (time_s, time_s + travel_s))
        travel_s = sum(legs_m) / sound_speed_mps + TURNAROUND_S
    count = len(time_s)
    wrong_m = np.where(random.random(count) < 0.6, random.exponential(8, count), 40 * random.standard_cauchy(count))
    travel_s += (
        (random.normal(0, trip.noise_m, count) + wrong_m * (random.random(count) < trip.outliers)) * 2 / sound_speed_mps
    )
    fix = np.interp(time_s, clock_s, fixes)
    latitude, longitude, _ = pymap3d.ned2geodetic(fix.real, fix.imag, 0.0, *ORIGIN, 0.0)
    rows = zip(time_s, which + 1, travel_s, latitude, longitude, strict=True)
    lines = ["{:.1f},B{},{:.6f},{:.8f},{:.8f}\n".format(*row) for row in rows]
    path.write_text("time,beacon,travel_time,latitude,longitude\n" + "".join(lines))


def trial(trip: Trip, seed: int, folder: Path, boat: Boat = Boat(), depths: bool = False) -> dict[str, Any]:  # noqa: B008
    """The summary of a survey with no first guesses, and in it each error over its sigma."""
    random = np.random.default_rng([seed, 1])
    sound_speed_mps = random.normal(1500, 15)
    if trip.any_boat:
        gnss_m, memory_s = np.exp(random.normal(np.log([1.5, 600]), [0.5, 1.0]))
        trip = replace(trip, gnss_m=gnss_m, gnss_memory_s=memory_s, lever_m=complex(*random.normal(size=2)))
    write_pings(folder / "pings.csv", trip, sound_speed_mps, seed)
    beacons = [
        {"id": f"B{number}", "turnaround": TURNAROUND_S} | ({"depth": beacon[2]} if depths else {})
        for number, beacon in enumerate(trip.beacons, 1)
    ]
    origin = dict(zip(("latitude", "longitude"), ORIGIN, strict=True))
    (folder / "mission.yaml").write_text(yaml.safe_dump({"origin": origin, "beacons": beacons}))
    summary = survey_in(folder / "pings.csv", folder / "mission.yaml", boat, folder / "out")
    speed, scored = summary["calibration"]["sound_speed"], []
    for beacon, (north, east, depth) in zip(summary["calibration"]["beacons"].values(), trip.beacons, strict=True):
        error_m = complex(beacon["north"] - north, beacon["east"] - east)
        turned_m = error_m * np.exp(-1j * np.radians(beacon["sigma_bearing_deg"]))
        place = np.hypot(turned_m.real / beacon["sigma"], turned_m.imag / beacon["sigma_minor"])
        others = (beacon["depth"] - depth) / beacon["depth_sigma"], (speed["value"] - sound_speed_mps) / speed["sigma"]
        scored.append((abs(error_m), beacon["sigma"], place, *np.abs(others), beacon["side"] == "pings"))
    return summary | {"scored": np.array(scored)}


_THREE = (10.0, 35.0, 25.0), (-70.0, -30.0, 18.0), (150.0, -90.0, 30.0)
CASES: dict[str, tuple[Trip, Boat, bool]] = {
    "circle and cross": (Trip(), Boat(), False),
    "any boat and GNSS": (Trip(any_boat=True), Boat(), False),
    "three beacons": (Trip(beacons=_THREE, period_s=2), Boat(), False),
    "30 % outliers": (Trip(outliers=0.3), Boat(), False),
    "a ping in 30 s": (Trip(period_s=30), Boat(), True),
    "offset given": (Trip(lever_m=-6 + 2j, draught_m=2), Boat(-6, 2, 2), False),
    "offset not given": (Trip(lever_m=-6 + 2j, draught_m=2), Boat(), False),
    "GNSS 0.5 m": (Trip(gnss_m=0.5), Boat(), False),
    "GNSS 2 m for 30 min": (Trip(gnss_m=2, gnss_memory_s=1800), Boat(), True),
    "the same, stated": (Trip(gnss_m=2, gnss_memory_s=1800), Boat(gnss_sigma_m=2), True),
    "RTK": (Trip(gnss_m=0.02), Boat(0, 0, 0, 0.02), False),
    "3 km deep": (Trip([15 * at for at in CIRCLE], ((90.0, -60.0, 3000.0),), 4, 45, 0.7), Boat(), False),
    "a corner": (Trip(CORNER), Boat(), True),
    "straight": (Trip(STRAIGHT, period_s=2), Boat(), True),
    "straight, no depth": (Trip(STRAIGHT, period_s=2), Boat(), False),
    "straight overhead": (Trip(STRAIGHT, ((10.0, 6.0, 25.0),), period_s=2), Boat(), True),
}


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print(f"{seeds} seeds          RMS error, m  sigma, m   inside 95 %: place depth sound speed   side found")
    for name, (trip, boat, depths) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            scored = np.concatenate([trial(trip, seed, Path(folder), boat, depths)["scored"] for seed in range(seeds)])
        error_m, sigma_m = np.sqrt(np.mean(scored[:, :2] ** 2, axis=0))
        place, depth, speed = np.mean(scored[:, 2:5] < [2.448, 1.96, 1.96], axis=0)
        sided = scored[:, 5].mean()
        print(f"{name:22} {error_m:9.2f} {sigma_m:9.2f} {place:20.0%} {depth:5.0%} {speed:11.0%} {sided:12.0%}")


if __name__ == "__main__":
    main()
