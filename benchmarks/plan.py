"""`isurus plan` against the true errors of simulated runs, pooled over seeds.

python -m benchmarks.plan dvl beacons propeller --runs 8
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import shapely.affinity

from benchmarks.route import PLANE, random_area
from isurus_core.arrays import Floats
from isurus_sim.scenario import Scenario, load_scenario
from isurus_tools.campaign.flights import score_flight
from isurus_tools.plan.flown import Flown
from isurus_tools.route.proposal import Request, base_scenario, propose

KINDS = "dvl", "beacons", "propeller"


def _beacons(sigma_m: float, *places_m: tuple[float, float]) -> dict[str, Any]:
    keys = {"depth": 12, "sigma": sigma_m, "turnaround": 0.05}
    return {"beacons": [{"id": f"B{k}", "north": n, "east": e, **keys} for k, (n, e) in enumerate(places_m, 1)]}


_ROUND = (-150, -100), (-150, 180), (110, 40)
LAYOUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "demo": ("demo", {}),
    "rough beacons": ("demo", _beacons(4, *_ROUND) | {"sound_speed_sigma": 15}),
    "near the baseline": ("demo", _beacons(0.3, (25, -200), (25, 270))),
    "far and narrow": ("demo", _beacons(1, (-900, -150), (-900, 200)) | {"sound_speed_sigma": 5}),
    "partly in reach": ("demo", {"simulation.sensors.lbl.max_range": 190}),
    "slow noisy pings": ("demo", {"simulation.sensors.lbl": {"period": 8, "noise": 1.2, "missed": 0.2}}),
    "DVL, no beacons": ("demo", {"beacons": [], "simulation.sensors.dvl": {}}),
    "aveiro, 30 min": ("aveiro", {"simulation.duration": 1800}),
    "field, 45 min": ("field", {"simulation.duration": 2700, "simulation.sensors.ctd": None}),
    "hostile, 40 min": ("hostile", {"simulation.duration": 2400}),
    "usbl, 15 min": ("usbl", {"simulation.duration": 900}),
    "its fixes, 15 min": ("usbl", {"simulation.duration": 900, "simulation.sensors.usbl.gives": "fixes"}),
    "escort, 15 min": ("escort", {"simulation.duration": 900}),
    "front": ("front", {f"simulation.sensors.{name}": None for name in ("ctd", "camera", "echosounder.echogram")}),
    **{name: (name, {}) for name in ("charted", "rov", "glider")},
}


def layout(name: str) -> Scenario:
    base, changes = LAYOUTS[name]
    return load_scenario(base).changed(changes)


def over_area(kind: str, seed: int) -> Scenario:
    """The route that is proposed for a random area, shrunk so that it takes about half an hour."""
    area = shapely.affinity.scale(random_area(seed), 0.4, 0.4, origin=(0, 0))
    sensors: dict[str, Any] = {name: {"rate": 5} for name in ("compass", "depth", "propeller")}
    ocean: dict[str, Any] = {"seabed": {"depth": 30}}
    if kind == "dvl":
        sensors["dvl"] = {}
    elif kind == "propeller" or seed % 2:
        north, east, *tide = np.random.default_rng(seed).normal(0, [0.12, 0.12, 0.04, 0.04]).round(2).tolist()
        tides = [{"north": tide[0], "east": tide[1], "phase_deg": 90}]
        ocean["current"] = {"north": north, "east": east, "decay_depth": 30, "tides": tides}
    request = Request(25, 6)
    if kind == "beacons":
        request = replace(
            request, beacons=3 + seed // 2 % 3, beacon_depth_m=25, beacon_sigma_m=(0.5, 1.5, 5)[seed // 3 % 3]
        )
    keys = {"simulation": {"step": 0.2, "ocean": ocean, "sensors": sensors}}
    return propose(area, base_scenario(keys, "", PLANE, request.depth_m), request).scenario


def squares_m2(scenario: Scenario, seeds: Iterable[int]) -> Floats:
    """For each run the mean squares of the live and the smoothed error, as a campaign measures them."""
    rows = (score_flight(scenario, seed, "full") for seed in seeds)
    return np.array([(row["live_rms"], row["rms"]) for row in rows]) ** 2


def true_rms_m(scenario: Scenario, seeds: Iterable[int]) -> tuple[float, float]:
    live_m, smoothed_m = np.sqrt(squares_m2(scenario, seeds).mean(axis=0))
    return live_m, smoothed_m


def _ratios(shares: Floats) -> str:
    """Of the plan's errors to the true ones, each with its standard error, from each run's square over the plan's."""
    mean = shares.mean(axis=0)
    spread = shares.std(axis=0, ddof=1) / mean / (2 * np.sqrt(len(shares)))
    return "   ".join(f"{ratio:5.2f} ± {ratio * share:.2f}" for ratio, share in zip(mean**-0.5, spread, strict=True))


def _compare(name: str, scenario: Scenario, seeds: Iterable[int]) -> Floats:
    planned_m = np.array([track.rms_m for track in Flown.of(scenario).expected(scenario)])
    shares = squares_m2(scenario, seeds) / planned_m**2
    print(f"{name:20} {planned_m[0]:9.2f} {planned_m[1]:9.2f}   {_ratios(shares)}", flush=True)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of layouts, or of {', '.join(KINDS)} for random areas")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--areas", type=int, default=10)
    given = parser.parse_args()
    print("the plan's RMS in m:      live  smoothed   over the true one, live and smoothed")
    for name in given.names or [*LAYOUTS, *KINDS]:
        if name in LAYOUTS:
            _compare(name, layout(name), range(1, given.runs + 1))
            continue
        shares = [
            _compare(f"{name} {area}", over_area(name, area), range(100 * area + 1, 100 * area + 1 + given.runs))
            for area in range(1, given.areas + 1)
        ]
        print(f"{name + ', pooled':40}   {_ratios(np.concatenate(shares))}")
    print("target: each ratio from 0.75 to 1.25")


if __name__ == "__main__":
    main()
