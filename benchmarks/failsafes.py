"""Whether a vehicle with a minimal mission looks after itself, and whether a sound one is left in peace.

python -m benchmarks.failsafes faulty --runs 200
python -m benchmarks.failsafes sound --runs 200
"""

import argparse
import math
import random
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from isurus_core.messages.health import Level
from isurus_core.mission.validation import validate
from isurus_nav.control.status import healths
from isurus_sim.dynamics import Outcome
from isurus_sim.scenario import BUILTIN, Scenario, load_scenario
from isurus_sim.schema.faults import VEHICLE_KINDS
from isurus_sim.survey import Survey

MARGIN_M = 5.0
AFTERWARDS_S = 300.0  # for which the vehicle is watched after the run's end; twice that if it is still floating up
_AFLOAT_M = 0.6
_COARSE = {"depth": {"noise": 0.002, "resolution": 0.01}, "compass": {"noise_deg": 0.1, "resolution_deg": 1}}


class Ending(NamedTuple):
    fault: str
    outcome: str
    cause: str  # the key of the failsafe on /diagnostics
    past_limit_m: float
    delay_s: float  # from the fault's onset to the failsafe
    afloat_and_still: bool
    trials: int  # of the depth cell
    flown_s: float

    @property
    def is_safe(self) -> bool:
        sunk = self.outcome in (Outcome.AGROUND, Outcome.BATTERY_EMPTY)
        return self.afloat_and_still and self.past_limit_m <= MARGIN_M and not sunk


def minimal(seed: int, faults: list[Any]) -> Scenario:
    """A mission with no key `failsafe` or `battery_return`. The vehicle, its depth and its aids are drawn."""
    draw = random.Random(seed)
    vehicle, speed_mps = draw.choice([("isurus", 1.03), ("isurus", 1.54), ("survey", 1.5), ("remus100", 1.54)])
    corners_m = (-150, -100), (-150, 350), (200, 100)
    beacons = [
        {"id": f"B{number}", "north": north, "east": east, "depth": 30, "sigma": 1, "turnaround": 0.05}
        for number, (north, east) in enumerate(corners_m)
    ]
    payload = draw.choice([{}, {}, {"ctd": {}, "echosounder": {"min_range": 0.5}}, {"dvl": {"max_altitude": 200}}])
    bearing_rad, current_mps = draw.uniform(0, math.tau), draw.uniform(0, 0.3)
    simulation = {
        "vehicle": vehicle,
        "ocean": {
            "seabed": {"depth": 120},
            "current": {"north": current_mps * math.cos(bearing_rad), "east": current_mps * math.sin(bearing_rad)},
            "fields": {"temperature": 13, "salinity": 35},
        },
        "sensors": draw.choice([{}, _COARSE]) | payload,
        "faults": faults,
    }
    keys = {
        "origin": {"latitude": 40.64, "longitude": -8.79},
        "start": {"north": 0, "east": -20, "sigma": 2},
        "beacons": beacons,
        "lawnmower": {"north": 0, "east": 0, "bearing_deg": 90, "length": 200, "width": 60, "spacing": 20},
        "cruise_speed": speed_mps,
        "simulation": simulation,
    }
    depths = [
        {"cruise_depth": 3},
        {"cruise_depth": 10},
        {"cruise_depth": 25},
        {"undulation": {"shallow": 2, "deep": 15}},
    ]
    return validate(Scenario, keys | draw.choice(depths), "a minimal mission")


def flown(scenario: Scenario, seed: int, afterwards_s: float = AFTERWARDS_S) -> Ending:
    survey = Survey(scenario, seed)
    pilot, dynamics = survey.autopilot, survey.dynamics
    deepest_m, acted_s, trials, trying, turned = 0.0, math.nan, 0, False, False
    for tick in survey:
        deepest_m = max(deepest_m, tick.truth.depth_m)
        if pilot.state.breach and math.isnan(acted_s):
            acted_s = tick.truth.time_s
        was_trying, trying = trying, pilot.guard.trial_pitch_rad is not None
        trials += trying and not was_trying
    flown_s = tick.truth.time_s
    while tick.truth.time_s < flown_s + afterwards_s * (1 if tick.truth.depth_m < _AFLOAT_M else 2):
        dynamics.step(tick.actuators)
        tick = survey.tick()
        deepest_m = max(deepest_m, tick.truth.depth_m)
        turned |= tick.actuators.drives
    failsafe = next(each for each in healths(pilot, survey.mission, tick.actuators) if each.name == "failsafe")
    faults = dynamics.world.faults
    return Ending(
        fault=" and ".join(map(str, faults)),
        outcome=str(dynamics.outcome),
        cause=str(failsafe.values["key"]) if failsafe.level == Level.ERROR else "",
        past_limit_m=deepest_m - pilot.guard.limits.depth_m,
        delay_s=acted_s - faults[0].start if faults and faults[0].start is not None else math.nan,
        afloat_and_still=0 < tick.truth.depth_m < _AFLOAT_M and not turned,
        trials=trials,
        flown_s=flown_s,
    )


def faulty(seed: int) -> Ending:
    return flown(minimal(seed, [random.Random(-seed).choice(list(VEHICLE_KINDS))]), seed)


def sound(seed: int) -> Ending:
    name = list(BUILTIN)[seed % len(BUILTIN)]
    return flown(load_scenario(name), seed, 0.0)._replace(fault=name)


def sound_minimal(seed: int) -> Ending:
    return flown(minimal(seed, []), seed)._replace(fault="minimal")


def main() -> None:
    studies = {"faulty": faulty, "sound": sound, "minimal": sound_minimal}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.runs)
    with ProcessPoolExecutor(given.workers) as pool:
        endings = dict(zip(seeds, pool.map(studies[given.study], seeds), strict=True))

    groups: dict[str, list[Ending]] = defaultdict(list)
    for seed, ending in endings.items():
        groups[ending.fault.split()[0]].append(ending)
        if (not ending.is_safe or not ending.cause) if given.study == "faulty" else ending.cause:
            print(f"seed {seed}: {ending}")
    for name, group in sorted(groups.items()):
        causes = ", ".join(
            f"{cause or 'none'} {count}" for cause, count in Counter(e.cause for e in group).most_common()
        )
        delays_s = sorted(each.delay_s for each in group if math.isfinite(each.delay_s)) or [math.nan]
        print(
            f"{name:17} {len(group):3} runs; at most {max(each.past_limit_m for each in group):+.1f} m past the limit; "
            f"acted after {delays_s[len(delays_s) // 2]:.0f} s, at most {delays_s[-1]:.0f} s; {causes}"
        )
    every = list(endings.values())
    print(f"A failsafe acted in {sum(bool(each.cause) for each in every)} of {len(every)} runs.")
    if given.study == "faulty":
        safe = sum(each.is_safe for each in every)
        print(f"{safe} ended afloat and still, and were never over {MARGIN_M:g} m past the limit of depth.")
    else:
        hours = sum(each.flown_s for each in every) / 3600
        print(f"The depth cell was tried {sum(each.trials for each in every)} times in {hours:.0f} h.")


if __name__ == "__main__":
    main()
