"""One survey as tables, in each shape that costs time in a way of its own."""

from pathlib import Path

import numpy as np
import yaml

from benchmarks.sites.dives import FIRST_S, STEP_S, TURNAROUND_S, _flown_m, _wander
from isurus_core.arrays import Floats
from isurus_smoother.results.csv_file import write_csv

SOUND_MPS, DEPTH_M, BEACON_DEPTH_M = 1500.0, 6.0, 20.0


def write_dive(
    folder: Path,
    hours: float = 2,
    attitude_hz: float = 10,
    ping_hz: float = 0.5,
    beacons: int = 3,
    dragged_m: float = 0,
) -> None:
    """Lines 25 m apart, flown again and again. The first beacon is dragged half way through."""
    rng, duration_s = np.random.default_rng(1), 3600 * hours
    flown_s = np.arange(0, duration_s + 1, STEP_S)
    corners_m = np.array([25 * line - 90 + 100j * side * (-1) ** line for line in range(8) for side in (-1, 1)])
    current_mps = -0.15 + 0.03 * _wander(rng, len(flown_s), 3000) + 0.02 * _wander(rng, len(flown_s), 8)
    place_m, heading_rad = _flown_m(corners_m, 1.25, current_mps)
    folder.mkdir()

    def noisy(values: Floats | float, sigma: float, digits: int) -> Floats:
        return rng.normal(values, sigma, len(time_s)).round(digits)

    time_s = np.arange(0, duration_s, 1 / attitude_hz)
    true_rad = np.interp(time_s, flown_s, heading_rad)
    read_deg = noisy(np.degrees(true_rad) - 2 - np.sin(true_rad), 0.3, 2) % 360
    angles = {"heading_deg": read_deg, "pitch_deg": noisy(0, 0.2, 1), "roll_deg": noisy(0, 0.2, 1)}
    write_csv(folder / "attitude.csv", {"time": FIRST_S + time_s, **angles})

    time_s = np.arange(0, duration_s, 0.1)
    write_csv(folder / "propeller.csv", {"time": FIRST_S + time_s, "rpm": noisy(1200, 3, 0)})
    write_csv(folder / "depth.csv", {"time": FIRST_S + time_s, "depth": noisy(DEPTH_M, 0.02, 3)})

    time_s = np.arange(1.03, duration_s - 2, 1 / ping_hz)
    laid_m = 240 * np.exp(2j * np.pi * (0.05 + np.arange(beacons) / beacons))
    which = np.arange(len(time_s)) % beacons
    there_m = laid_m[which] + dragged_m * (which == 0) * (time_s > duration_s / 2)

    def slant_m(at_s: Floats) -> Floats:
        return np.hypot(np.abs(np.interp(at_s, flown_s, place_m) - there_m), BEACON_DEPTH_M - DEPTH_M)

    out_m = slant_m(time_s)
    back_m = slant_m(time_s + 2 * out_m / SOUND_MPS + TURNAROUND_S)
    error_m = noisy(0, 0.3, 3) + (rng.random(len(time_s)) < 0.04) * rng.uniform(4, 80, len(time_s))
    travel_s = ((out_m + back_m + 2 * error_m) / SOUND_MPS + TURNAROUND_S).round(6)
    ids = np.array([f"B{number + 1}" for number in range(beacons)])
    write_csv(folder / "ranges.csv", {"time": FIRST_S + time_s, "beacon": ids[which], "travel_time": travel_s})

    stated_m = laid_m + rng.normal(0, 1, (beacons, 2)) @ [1, 1j]
    moored = {"depth": BEACON_DEPTH_M, "sigma": 1, "turnaround": TURNAROUND_S}
    keys = {
        "origin": {"latitude": 40.64, "longitude": -8.79},
        "declination_deg": 0,
        "start": _north_east(place_m[0]) | {"sigma": 1},
        "beacons": [{"id": str(name)} | _north_east(at_m) | moored for name, at_m in zip(ids, stated_m, strict=True)],
    }
    (folder / "mission.yaml").write_text(yaml.safe_dump(keys), encoding="utf-8")


def _north_east(place_m: complex) -> dict[str, float]:
    return {"north": round(float(place_m.real), 2), "east": round(float(place_m.imag), 2)}
