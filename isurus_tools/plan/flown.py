"""A plan as it would be flown, and the errors to expect along it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ellipse, radius_95
from isurus_sim.scenario import Scenario
from isurus_sim.world import World, draw_world
from isurus_smoother.results.accuracy import SETTLING_S
from isurus_tools.plan.forecast import Errors, Forecast
from isurus_tools.plan.measurements import Measurements, measure
from isurus_tools.plan.route import Route, follow_plan
from isurus_tools.plan.seabed import Sounded, chart_for, sound
from isurus_tools.plan.unsure import calls_s, surfaced

_MOST_ROWS = 20_000
_MOST_ROUNDS = 5  # each finds one more surfacing in every dive, and the last repeats it


@dataclass(frozen=True)
class Expected:
    """One track's error along the route."""

    time_s: Floats
    square_m2: Floats
    after_s: float = 0.0  # the figures leave out what comes before

    @cached_property
    def error_m(self) -> Floats:
        """The root of the mean square, over many dives."""
        return np.sqrt(np.trace(self.square_m2, axis1=1, axis2=2))

    @cached_property
    def radius_95_m(self) -> Floats:
        return radius_95(self.square_m2)

    @property
    def rms_m(self) -> float:
        return float(np.sqrt(np.mean(self.error_m[self.time_s >= self.after_s] ** 2)))

    @property
    def median_95_m(self) -> float:
        return float(np.median(self.radius_95_m[self.time_s >= self.after_s]))

    @property
    def worst_95_m(self) -> float:
        return float(self.radius_95_m[self.time_s >= self.after_s].max())

    def within(self, accuracy_m: float) -> float:
        return float(np.mean(self.radius_95_m[self.time_s >= self.after_s] <= accuracy_m))


@dataclass(frozen=True)
class Foreseen:
    route: Route
    measured: Measurements
    forecast: Forecast
    errors: Errors  # with every beacon
    unasked_s: list[float]  # when the vehicle comes up for a fix by itself

    def expected(self, without: int | None = None) -> tuple[Expected, Expected]:
        """Live and smoothed, with every beacon or `without` one."""
        time_s = self.route.time_s
        errors = self.errors if without is None else self.forecast.errors(time_s, without)
        return Expected(time_s, errors.live_m2, min(SETTLING_S, time_s[-1] / 2)), Expected(time_s, errors.smoothed_m2)


@dataclass(frozen=True)
class Flown:
    """A plan's route and its soundings, which other beacons would not change."""

    world: World
    every_step: Route
    finishes: bool
    sounded: Sounded | None = None

    @classmethod
    def of(cls, scenario: Scenario) -> "Flown":
        world = draw_world(scenario, 0)
        flown = cls(world, *follow_plan(scenario, world))
        if (chart := chart_for(scenario)) is None:
            return flown
        errors = flown._with(scenario, []).errors
        sigma_m = np.interp(flown.every_step.time_s, errors.time_s, ellipse(errors.smoothed_m2)[0])
        return replace(flown, sounded=sound(scenario, flown.every_step, chart, sigma_m))

    @cached_property
    def route(self) -> Route:
        return _thinned(self.every_step)

    def foresee(self, scenario: Scenario) -> Foreseen:
        """With that scenario's beacons."""
        foreseen = self._with(scenario, [])
        for round_ in range(1, _MOST_ROUNDS + 1):
            if not (further_s := calls_s(scenario, foreseen.route, foreseen.errors.stated_m2, round_ == _MOST_ROUNDS)):
                break
            foreseen = self._with(scenario, sorted(foreseen.unasked_s + further_s))
        return foreseen

    def expected(self, scenario: Scenario) -> tuple[Expected, Expected]:
        return self.foresee(scenario).expected()

    def _with(self, scenario: Scenario, unasked_s: list[float]) -> Foreseen:
        every_step = surfaced(scenario, self.every_step, unasked_s) if unasked_s else self.every_step
        route = _thinned(every_step)
        measured = measure(scenario, draw_world(scenario, 0), every_step, self.sounded)
        forecast = Forecast(scenario, every_step, measured)
        return Foreseen(route, measured, forecast, forecast.errors(route.time_s, None), unasked_s)


def _thinned(route: Route) -> Route:
    return route.take(slice(None, None, 1 + len(route) // _MOST_ROWS))
