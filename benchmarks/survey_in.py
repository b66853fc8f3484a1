"""python -m benchmarks.survey_in [SEEDS [WORD]]

Whether survey-in's sigmas are true, on generated surveys: all kinds, or those with WORD in their name.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.survey_trips import (
    CIRCLE,
    CORNER,
    LINES,
    ORIGIN,
    SPOKES,
    STRAIGHT,
    TURNAROUND_S,
    Trip,
    write_cast,
    write_pings,
)
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.results import survey_in

Draw = Callable[[np.random.Generator], dict[str, Any]]  # what each seed changes in a trip


@dataclass(frozen=True)
class Case:
    """A trip, and what survey-in is told of it."""

    trip: Trip
    boat: Boat = Boat()
    depths: bool = False
    cast: bool = False
    draw: Draw = lambda _: {}


def trial(case: Case, seed: int, folder: Path) -> dict[str, Any]:
    """The summary of a survey with no first guesses, and in it each beacon's errors and sigmas."""
    random = np.random.default_rng([seed, 1])
    sound_speed_mps, trip = random.normal(1500, 15), replace(case.trip, **case.draw(random))
    write_pings(folder / "pings.csv", trip, sound_speed_mps, seed)
    if case.cast:
        write_cast(folder / "cast.csv", trip, sound_speed_mps, seed)
    beacons = [
        {"id": f"B{number}", "turnaround": TURNAROUND_S} | ({"depth": beacon[2]} if case.depths else {})
        for number, beacon in enumerate(trip.beacons, 1)
    ]
    keys = {"origin": dict(zip(("latitude", "longitude"), ORIGIN, strict=True)), "beacons": beacons}
    keys |= {"inputs": {"gnss": {"file": "gnss.csv"}}} if "gnss" in trip.logged else {}
    (folder / "mission.yaml").write_text(yaml.safe_dump(keys))
    cast = folder / "cast.csv" if case.cast else None
    summary = survey_in(
        folder / "pings.csv", folder / "mission.yaml", case.boat, folder / "out", cast, replace_other=True
    )
    speed, scored = summary["calibration"]["sound_speed"], []
    for beacon, (north, east, depth) in zip(summary["calibration"]["beacons"].values(), trip.beacons, strict=True):
        error_m, too_deep_m = complex(beacon["north"] - north, beacon["east"] - east), beacon["depth"] - depth
        turned_m = error_m * np.exp(-1j * np.radians(beacon["sigma_bearing_deg"]))
        place = np.hypot(turned_m.real / beacon["sigma"], turned_m.imag / beacon["sigma_minor"])
        others = np.abs([too_deep_m / beacon["depth_sigma"], (speed["value"] - sound_speed_mps) / speed["sigma"]])
        sided = beacon["side"] in ("pings", "bearings")
        scored.append((abs(error_m), beacon["sigma"], place, *others, sided, too_deep_m, beacon["depth_sigma"]))
    return summary | {"scored": np.array(scored)}


def contradictions(summary: dict[str, Any]) -> list[str]:
    return [finding["code"] for finding in summary["findings"] if finding["code"].endswith("_contradicted")]


def any_boat(random: np.random.Generator) -> dict[str, Any]:
    gnss_m, memory_s = np.exp(random.normal(np.log([1.5, 600]), [0.5, 1.0]))
    return {"gnss_m": gnss_m, "gnss_memory_s": memory_s, "lever_m": complex(*random.normal(size=2))}


def any_ship(random: np.random.Generator) -> dict[str, Any]:
    lever_m = complex(random.uniform(-30, 30), random.uniform(-5, 5))
    return {"lever_m": lever_m, "draught_m": random.uniform(3, 8), "stamped": random.integers(2)}


def any_offset(random: np.random.Generator) -> dict[str, Any]:
    return {"offset_m": random.uniform(-1, 3)}


def any_head(random: np.random.Generator) -> dict[str, Any]:
    return {"askew_deg": tuple(random.normal(0, 3, 3))}


_THREE = (10.0, 35.0, 25.0), (-70.0, -30.0, 18.0), (150.0, -90.0, 30.0)
_FLOATING = (-25.0, 20.0, 0.5), (100.0, -20.0, 1.0), (120.0, 95.0, 0.3)
_THERMOCLINE = (0.0, 32.0), (4.0, 32.0), (14.0, 0.0), (60.0, -5.0)
_OCEAN = (0.0, 45.0), (80.0, 45.0), (300.0, 10.0), (1000.0, -10.0), (5000.0, 50.0)
_ASTERN, _SLOW_GNSS = Trip(lever_m=-6 + 2j, draught_m=2), Trip(gnss_m=2, gnss_memory_s=1800)
_SHIP = Trip(SPOKES, ((90.0, -60.0, 4700.0),), 4, 40, 1.0, 0.04, heave_m=1.0, profile=_OCEAN)
_SWELL = Trip(
    [9 * at for at in CIRCLE], ((300.0, 0.0, 1340.0), (-250.0, 200.0, 1300.0)), 3, 15, 0.05, 0.02, 0.05, 600.0
)
_SWELL = replace(_SWELL, lever_m=2 - 1j, draught_m=5, down_m=24, roll_deg=5, heave_m=1.0, profile=_OCEAN)
_SURVEYED = Boat(2, -1, 5, 0.05, 24, 0)
_LONG = Trip(4 * CIRCLE, ((10.0, 35.0, 30.0),), period_s=0.25, outliers=0.02)
_USBL = Trip(bearing_deg=2, roll_deg=3, logged=("attitude", "gnss"))
CASES = {
    "circle and cross": Case(Trip()),
    "any boat and GNSS": Case(Trip(), draw=any_boat),
    "three beacons": Case(Trip(beacons=_THREE, period_s=2)),
    "30 % outliers": Case(Trip(outliers=0.3)),
    "a ping in 30 s": Case(Trip(period_s=30), depths=True),
    "offset given": Case(_ASTERN, Boat(-6, 2, 2)),
    "offset not given": Case(_ASTERN),
    "GNSS 0.5 m": Case(Trip(gnss_m=0.5)),
    "GNSS 2 m for 30 min": Case(_SLOW_GNSS, depths=True),
    "the same, stated": Case(_SLOW_GNSS, Boat(gnss_sigma_m=2), True),
    "RTK": Case(Trip(gnss_m=0.02), Boat(0, 0, 0, 0.02)),
    "3 km deep": Case(Trip([15 * at for at in CIRCLE], ((90.0, -60.0, 3000.0),), 4, 45, 0.7)),
    "a corner": Case(Trip(CORNER), depths=True),
    "straight": Case(Trip(STRAIGHT, period_s=2), depths=True),
    "straight, no depth": Case(Trip(STRAIGHT, period_s=2)),
    "straight overhead": Case(Trip(STRAIGHT, ((10.0, 6.0, 25.0),), period_s=2), depths=True),
    "ship, arm unknown": Case(_SHIP, draw=any_ship),
    "ship, 20 % outliers": Case(replace(_SHIP, outliers=0.2), draw=any_ship),
    "ship, circle only": Case(replace(_SHIP, track_m=[1850 / 120 * at for at in CIRCLE[:60]]), draw=any_ship),
    "swell, nothing logged": Case(_SWELL),
    "swell, heave": Case(replace(_SWELL, logged=("attitude", "heave")), _SURVEYED, cast=True),
    "swell, all logged": Case(replace(_SWELL, logged=("attitude", "height", "reply")), _SURVEYED, cast=True),
    "thermocline, no cast": Case(Trip(gnss_m=0.02, profile=_THERMOCLINE), Boat(0, 0, 0, 0.02)),
    "thermocline, cast": Case(Trip(gnss_m=0.02, profile=_THERMOCLINE), Boat(0, 0, 0, 0.02), cast=True),
    "range offset": Case(Trip(), draw=any_offset),
    "range offset, afloat": Case(Trip(LINES, _FLOATING, 1, 3, 0.1, 0.03, logged=("gnss",)), draw=any_offset),
    "bearings, circle": Case(_USBL, draw=any_head),
    "bearings, straight": Case(replace(_USBL, track_m=STRAIGHT, period_s=2), depths=True, draw=any_head),
    "9,000 pings": Case(_LONG),
    "the same, offset given": Case(replace(_LONG, lever_m=-6 + 2j, draught_m=2, outliers=0.1), Boat(-6, 2, 2)),
    "the same, bearings": Case(replace(_LONG, bearing_deg=2, roll_deg=3, logged=_USBL.logged), draw=any_head),
    "30,000 pings": Case(replace(_LONG, track_m=27 * CIRCLE, period_s=0.5)),
}


def main() -> None:
    seeds, word = int(sys.argv[1]) if sys.argv[1:] else 100, "".join(sys.argv[2:3])
    print(
        f"{seeds:3} seeds               place, m       depth, m          inside 95 %       side   rivals  contradicted"
    )
    print(f"{'':22}   RMS  sigma     RMS  sigma   place depth speed   found    named")
    for name, case in CASES.items():
        if word not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            summaries = [trial(case, seed, Path(folder)) for seed in range(seeds)]
        scored = np.concatenate([each["scored"] for each in summaries])
        metres = " ".join(f"{rms_m:6.2f}" for rms_m in np.sqrt(np.mean(scored[:, [0, 1, 6, 7]] ** 2, axis=0)))
        inside = " ".join(f"{share:5.0%}" for share in np.mean(scored[:, 2:5] < [2.448, 1.96, 1.96], axis=0))
        named = np.mean([any(one["code"] == "rival_explanation" for one in each["findings"]) for each in summaries])
        told = np.mean([bool(contradictions(each)) for each in summaries])
        print(f"{name:22}{metres}    {inside} {scored[:, 5].mean():7.0%} {named:8.0%} {told:13.0%}", flush=True)


if __name__ == "__main__":
    main()
