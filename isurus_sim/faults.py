"""Draws the faults of one run: which there are, and whatever the scenario leaves open about each."""

import cmath
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from isurus_core.mission import Beacon
from isurus_sim.noise import Noise
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import CARRIED, KINDS, Area, Bounds, Fault
from isurus_sim.schema.sensors import DvlKeys, EchosounderKeys, LeakKeys

# The sensor that a vehicle is given if it has none, and the faults that need it.
_FITTED = {
    "dvl": (DvlKeys(max_altitude=200.0), {"noisy_dvl", "dvl_turned"}),
    "echosounder": (EchosounderKeys(min_range=0.5), {"beach", "altimeter_blind"}),
    "leak": (LeakKeys(), {"leak"}),
}
_THERMOCLINE_M = (6.0, 20.0)
_AREA_RADIUS = (0.3, 0.6)  # as shares of the route's extent
_BASELINE_OVERHANG_M = 150.0
Item = TypeVar("Item")


def with_faults(scenario: Scenario, seed: int) -> Scenario:
    """The scenario as this seed flies it, each of its faults stated in full. Drawing it again changes nothing."""
    simulation = scenario.simulation
    if not simulation.faults and not simulation.random_faults:
        return scenario
    faults = [*simulation.faults, *(Fault(kind=kind) for kind in _random_kinds(scenario, Noise(seed, "faults")))]
    kinds = [fault.kind for fault in faults]
    if "baseline" in kinds:
        scenario = scenario.model_copy(update={"beacons": _along_the_lines(scenario)})
    sensors = simulation.sensors
    for name, (keys, needing) in _FITTED.items():
        if not getattr(sensors, name) and needing & set(kinds):
            sensors = sensors.model_copy(update={name: keys})

    def drawn(number: int, launch_s: float) -> Fault:
        noise = Noise(seed, f"faults/{kinds[number]}/{kinds[:number].count(kinds[number])}")
        return _completed(faults[number], scenario, launch_s, noise)

    launch_s = sum(drawn(number, 0.0).duration or 0.0 for number, kind in enumerate(kinds) if kind in CARRIED)
    stated = tuple(drawn(number, launch_s) for number in range(len(faults)))
    changes = {"faults": stated, "random_faults": None, "sensors": sensors}
    return scenario.model_copy(update={"simulation": simulation.model_copy(update=changes)})


def _random_kinds(scenario: Scenario, noise: Noise) -> list[str]:
    keys, given = scenario.simulation.random_faults, [fault.kind for fault in scenario.simulation.faults]
    if not keys or noise.perfect:
        return []
    share = _share(noise) * sum(keys.shares)
    offered = keys.kinds or [name for name, kind in KINDS.items() if kind.at_random]
    chosen: list[str] = []
    for _ in range(sum(share >= bound for bound in accumulate(keys.shares))):
        taken = {*given, *chosen}
        taken |= set(CARRIED) if taken & set(CARRIED) else set()
        if left := [kind for kind in offered if kind not in taken and not scenario.lacks_for(kind)]:
            chosen.append(_one_of(left, noise))
    return chosen


def _completed(fault: Fault, scenario: Scenario, launch_s: float, noise: Noise) -> Fault:
    """Every draw is made whether or not it is used, so that stating one key moves no other."""
    kind, ids = KINDS[fault.kind], [beacon.id for beacon in scenario.struck_by(fault.kind)]
    route_m = _route_m(scenario)
    dive_s = _dive_s(scenario)
    drawn: dict[str, Any] = {"bearing_deg": round(360 * _share(noise)), "depth": _between(_THERMOCLINE_M, noise)}
    if kind.beacons != "none":
        one = _one_of(ids, noise)
        other = _one_of([name for name in ids if name != one] or ids, noise)
        choices = {"one": [one], "two": [one, other], "all": ids, "one or all": ids if noise.chance(0.5) else [one]}
        drawn["beacons"] = tuple(choices[kind.beacons])
    if kind.size:
        drawn["size"] = _between(kind.size, noise) * (-1 if noise.chance(0.5) and kind.signed else 1)
    if fault.kind == "beacon_depth":
        names = fault.beacons or drawn["beacons"]
        stated_m = min(beacon.depth for beacon in scenario.beacons if beacon.id in names)
        if stated_m + drawn["size"] > scenario.simulation.ocean.seabed.depth:
            drawn["size"] = -abs(drawn["size"])
        drawn["size"] = max(drawn["size"], -max(stated_m, 0.0))  # it cannot hang in the air
    if kind.period_s:
        drawn["period"] = _between(kind.period_s, noise)
    if kind.duration_s:
        drawn["duration"] = _between(kind.duration_s, noise)
        room_s = min(drawn.get("period", math.inf), max(dive_s - (fault.duration or drawn["duration"]), 0.0))
        drawn["start"] = round(launch_s + room_s * (0.15 + 0.7 * _share(noise)))
    elif kind.sets_in:
        drawn["start"] = round(launch_s + dive_s * (0.05 + 0.6 * _share(noise)))
    elif fault.kind in ("tide", "beacon_drifts"):
        drawn["duration"] = round(max(dive_s + 2 * launch_s - (fault.start or 0.0), 1.0))
    if "area" in kind.takes:
        if fault.area or fault.start is not None or fault.duration:
            del drawn["start"], drawn["duration"]
        elif noise.chance(0.6):
            del drawn["start"], drawn["duration"]
            centre_m = _one_of(route_m, noise)
            radius_m = _between(_AREA_RADIUS, noise) * max(abs(place_m - centre_m) for place_m in route_m) * 1.3
            drawn["area"] = Area(north=centre_m.real, east=centre_m.imag, radius=max(round(radius_m), 1))
    return Fault(**({key: drawn[key] for key in kind.takes if key in drawn} | fault.model_dump(exclude_none=True)))


def _along_the_lines(scenario: Scenario) -> tuple[Beacon, ...]:
    """The first two beacons alone, laid on a line through the middle of the route and along its longest leg."""
    route_m = _route_m(scenario)
    leg_m = max((end - start for start, end in pairwise(route_m)), key=abs, default=0j)
    along = cmath.rect(1.0, cmath.phase(leg_m))
    turned_m = [place_m / along for place_m in route_m]
    ahead_m, across_m = [place.real for place in turned_m], [place.imag for place in turned_m]
    middle_m = 1j * (min(across_m) + max(across_m)) / 2
    ends_m = min(ahead_m) - _BASELINE_OVERHANG_M + middle_m, max(ahead_m) + _BASELINE_OVERHANG_M + middle_m
    return tuple(
        Beacon(
            **beacon.model_dump(exclude_unset=True, exclude={"north", "east", "latitude", "longitude"}),
            north=round((end_m * along).real, 2),
            east=round((end_m * along).imag, 2),
        )
        for beacon, end_m in zip(scenario.beacons, ends_m, strict=False)
    )


def _route_m(scenario: Scenario) -> list[complex]:
    return [complex(place.north, place.east) for place in (scenario.start, *scenario.route) if place]


def _dive_s(scenario: Scenario) -> float:
    """Roughly, in still water."""
    length_m = sum(abs(end - start) for start, end in pairwise(_route_m(scenario)))
    return min(length_m / scenario.cruise_speed, scenario.simulation.duration or math.inf)


def _share(noise: Noise) -> float:
    return 0.5 + noise.uniform(0.5)


def _one_of(items: Sequence[Item], noise: Noise) -> Item:
    return items[int(_share(noise) * len(items))]


def _between(bounds: Bounds, noise: Noise) -> float:
    """Evenly in the logarithm, to three digits."""
    low, high = bounds
    return float(f"{low * (high / low) ** _share(noise):.3g}")
