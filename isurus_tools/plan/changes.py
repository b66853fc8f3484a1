"""What could be changed in a plan that falls short. Each change is a scenario, which can be forecast like any other."""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.mission import Beacon
from isurus_core.mission.schema import MAX_BEACONS
from isurus_sim.scenario import Scenario
from isurus_tools.plan.craft import is_afloat
from isurus_tools.plan.route import Route
from isurus_tools.survey_in.locate import PLAIN_GNSS_M

_SURFACE_EVERY_S = 600.0
_PLACES_TRIED = 6
_BEYOND_M = 50.0

Change = tuple[str, Scenario]  # in words, as the subject of a sentence


def changes(scenario: Scenario, route: Route) -> Iterator[list[Change]]:
    """Each list holds the rival ways to make one change."""
    beacons = scenario.beacons
    if any(beacon.sigma > PLAIN_GNSS_M for beacon in scenario.fixed_beacons):
        surveyed = tuple(beacon.model_copy(update={"sigma": min(beacon.sigma, PLAIN_GNSS_M)}) for beacon in beacons)
        yield [(f"Surveying the beacons in to {PLAIN_GNSS_M:g} m", scenario.model_copy(update={"beacons": surveyed}))]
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


def further_beacons(beacons: Sequence[Beacon], number: int) -> list[Beacon]:
    """Like the last of these, each with an id that is free."""
    last = beacons[-1] if beacons else Beacon(id="B", north=0, east=0)
    names = (f"B{each}" for each in count(1) if f"B{each}" not in [beacon.id for beacon in beacons])
    return [last.model_copy(update={"id": name}) for name in islice(names, number)]


def placed(beacons: Sequence[Beacon], places_m: Floats) -> tuple[Beacon, ...]:
    return tuple(
        beacon.model_copy(update={"north": north_m, "east": east_m, "latitude": None, "longitude": None})
        for beacon, (north_m, east_m) in zip(beacons, places_m.round().tolist(), strict=True)
    )


def _with_another_beacon(scenario: Scenario, route: Route) -> Iterator[Change]:
    places_m = route.ned_m[:, :2] @ [1, 1j]
    middle_m = complex(*(route.ned_m[:, :2].min(axis=0) + route.ned_m[:, :2].max(axis=0)) / 2)
    radius_m = np.abs(places_m - middle_m).max() + _BEYOND_M
    further = further_beacons(scenario.beacons, 1)
    for place_m in np.round(middle_m + radius_m * np.exp(1j * math.tau * np.arange(_PLACES_TRIED) / _PLACES_TRIED)):
        beacons = (*scenario.beacons, *placed(further, np.array([[place_m.real, place_m.imag]])))
        words = f"Another beacon at north {place_m.real:.0f}, east {place_m.imag:.0f}"
        yield words, scenario.model_copy(update={"beacons": beacons})
