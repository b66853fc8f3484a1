"""What could be changed in a plan that falls short. Each change is a scenario, which can be forecast like any other."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from isurus_core.mission.schema import MAX_BEACONS
from isurus_sim.scenario import Scenario
from isurus_tools.plan.craft import is_afloat
from isurus_tools.plan.route import Route

SURVEYED_M = 1.8  # the sigma that `survey-in` reaches with a plain GNSS
_SURFACE_EVERY_S = 600.0
_PLACES_TRIED = 6
_BEYOND_M = 50.0

Change = tuple[str, Scenario]  # in words, as the subject of a sentence


def changes(scenario: Scenario, route: Route) -> Iterator[list[Change]]:
    """Each list holds the rival ways to make one change."""
    beacons = scenario.beacons
    if any(beacon.sigma > SURVEYED_M for beacon in scenario.fixed_beacons):
        surveyed = tuple(beacon.model_copy(update={"sigma": min(beacon.sigma, SURVEYED_M)}) for beacon in beacons)
        yield [(f"Surveying the beacons in to {SURVEYED_M:g} m", scenario.model_copy(update={"beacons": surveyed}))]
    if 0 < len(beacons) < MAX_BEACONS and not is_afloat(scenario):
        yield list(_with_another_beacon(scenario, route))
    if (
        scenario.origin
        and scenario.simulation.sensors.gnss
        and (scenario.surfacing.every or math.inf) > _SURFACE_EVERY_S
    ):
        surfacing = scenario.surfacing.model_copy(update={"every": _SURFACE_EVERY_S})
        words = f"Surfacing between the lines about every {_SURFACE_EVERY_S / 60:g} min"
        yield [(words, scenario.model_copy(update={"surfacing": surfacing}))]


def _with_another_beacon(scenario: Scenario, route: Route) -> Iterator[Change]:
    places_m = route.ned_m[:, :2] @ [1, 1j]
    middle_m = complex(*(route.ned_m[:, :2].min(axis=0) + route.ned_m[:, :2].max(axis=0)) / 2)
    radius_m = np.abs(places_m - middle_m).max() + _BEYOND_M
    name = next(f"B{number}" for number in count(1) if f"B{number}" not in [each.id for each in scenario.beacons])
    for place_m in np.round(middle_m + radius_m * np.exp(1j * math.tau * np.arange(_PLACES_TRIED) / _PLACES_TRIED)):
        place = {"north": float(place_m.real), "east": float(place_m.imag), "latitude": None, "longitude": None}
        beacons = (*scenario.beacons, scenario.beacons[-1].model_copy(update={"id": name, **place}))
        words = f"Another beacon at north {place_m.real:.0f}, east {place_m.imag:.0f}"
        yield words, scenario.model_copy(update={"beacons": beacons})
