"""All that is worked out about one plan, and the verdict on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import ellipse
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_sim.preflight import energy_wh
from isurus_sim.scenario import Scenario
from isurus_smoother.report.page import duration, metres, percent
from isurus_tools.plan.changes import changes
from isurus_tools.plan.craft import is_afloat
from isurus_tools.plan.flown import Expected, Flown, Foreseen
from isurus_tools.plan.layout import Geometry, Zone, crossings, geometry
from isurus_tools.plan.route import Route
from isurus_tools.plan.seabed import SEED, altimeter
from isurus_tools.plan.sizes import states_current

ENOUGH = 0.95  # the share of the route that must meet the accuracy
_ALIKE = 1.03  # errors within this factor of each other
_WORTH_A_CHANGE = 0.9
_MOSTLY = 0.5


@dataclass(frozen=True)
class Case:
    """The plan with all its beacons, or with one lost."""

    live: Expected
    smoothed: Expected
    along: Geometry

    def share(self, zone: Zone) -> float:
        return float(np.mean(self.along.zone == zone))


@dataclass(frozen=True)
class Outlook:
    scenario: Scenario
    accuracy_m: float
    flown: Flown
    foreseen: Foreseen
    whole: Case
    losses: dict[str, Case]
    unheard: float  # the share of the route that lies over a minute from any ping
    lacking_wh: float = 0.0  # in the battery, above its reserve

    @property
    def route(self) -> Route:
        return self.foreseen.route

    @property
    def level(self) -> Literal["good", "caution", "bad"]:
        within = self.whole.smoothed.within(self.accuracy_m)
        warned = any(finding.severity == "warning" for finding in self.findings)
        return "bad" if within < 0.5 else "caution" if within < ENOUGH or warned else "good"

    @property
    def headline(self) -> str:
        within = self.whole.smoothed.within(self.accuracy_m)
        if within < ENOUGH:
            return f"Misses {self.accuracy_m:g} m on {percent(1 - within)} of the route"
        return f"Meets {self.accuracy_m:g} m" + ("" if self.level == "good" else ", with warnings")

    @cached_property
    def loss_costs(self) -> dict[str, float]:
        """By what factor each beacon's loss grows the live or the smoothed error, the dearest first."""
        costs = {
            name: max(loss.live.rms_m / self.whole.live.rms_m, loss.smoothed.rms_m / self.whole.smoothed.rms_m)
            for name, loss in self.losses.items()
        }
        return dict(sorted(costs.items(), key=lambda item: -item[1]))

    @property
    def dearest(self) -> list[str]:
        """The beacon that matters most, and those that the forecast cannot tell from it."""
        return [name for name, cost in self.loss_costs.items() if cost * _ALIKE > max(self.loss_costs.values())]

    @cached_property
    def sentences(self) -> list[str]:
        live, smoothed = self.whole.live, self.whole.smoothed
        said = [
            f"Expect an RMS error of {metres(live.rms_m)} live and {metres(smoothed.rms_m)} smoothed.",
            f"The smoothed 95 % radius is typically {metres(smoothed.median_95_m)}, and at worst "
            f"{metres(smoothed.worst_95_m)}.",
        ]
        if dearest := self.dearest:
            loss, ranking = self.losses[dearest[0]], f"Losing {' or '.join(dearest)} would cost most. "
            if len(dearest) == len(self.losses):
                ranking = "No beacon matters clearly more than the others. " * (len(dearest) > 1)
            errors = f"{metres(loss.live.rms_m)} live and {metres(loss.smoothed.rms_m)} smoothed"
            said.append(f"{ranking}Without {dearest[0]}, expect {errors}.")
        said += self._of_chart()
        said += self._advice() if smoothed.within(self.accuracy_m) < ENOUGH else ()
        lbl = self.scenario.simulation.sensors.lbl
        if lbl and self.scenario.beacons and "simulation" not in self.scenario.model_fields_set:
            said.append(
                f"The mission describes no modem, so this takes a ping every {lbl.period:g} s, with {lbl.noise:g} m of"
                f" noise and a reach of {metres(lbl.max_range)}. Give yours under simulation.sensors.lbl."
            )
        if not (states_current(self.scenario) or self.scenario.simulation.sensors.dvl or self.losses):
            live, smoothed = self.flown.expected(self.scenario.changed({"simulation.ocean.current": {"north": 0}}))
            said.append(
                "No current is given under simulation.ocean.current, so this allows for a usual one. In still water, as"
                f" the simulator would fly it, expect {metres(live.rms_m)} live and {metres(smoothed.rms_m)} smoothed."
            )
        return said

    def _of_chart(self) -> list[str]:
        if not ((sounded := self.flown.sounded) and sounded.placing):
            return []
        live, smoothed = replace(self.flown, sounded=None).expected(self.scenario)
        said = [
            f"The chart places the vehicle on {percent(sounded.placing)} of the route, and live from about"
            f" {duration(sounded.locks_s)} on. Without it, expect {metres(live.rms_m)} live and"
            f" {metres(smoothed.rms_m)} smoothed."
        ]
        relief = self.scenario.simulation.ocean.seabed.relief
        if self.scenario.chart:
            said.append("This takes the chart to be up to date, and to lie within a few decimetres of its true place.")
        elif relief and relief.seed is None:
            said.append(f"Each seed draws another seabed, and this is that of seed {SEED}.")
        return said

    def _advice(self) -> list[str]:
        """The changes that would help, the best first."""
        best = []
        for rivals in changes(self.scenario, self.route):
            reroutes = rivals[0][1].surfacing != self.scenario.surfacing
            flown = Flown.of(rivals[0][1]) if reroutes else self.flown
            forecasts = [(flown.expected(scenario)[1], words) for words, scenario in rivals]
            best.append(min(forecasts, key=lambda each: each[0].worst_95_m))
        return [
            f"{words} would bring the worst radius to {metres(smoothed.worst_95_m)}"
            + (f", and meet {self.accuracy_m:g} m." if smoothed.within(self.accuracy_m) >= ENOUGH else ".")
            for smoothed, words in sorted(best, key=lambda each: each[0].worst_95_m)
            if smoothed.worst_95_m < _WORTH_A_CHANGE * self.whole.smoothed.worst_95_m
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        return [
            *self._on_route(),
            *self._on_chart(),
            *(self._on_reach() if is_afloat(self.scenario) else self._on_layout()),
        ]

    def _on_route(self) -> Iterator[Finding]:
        scenario, route, whole = self.scenario, self.route, self.whole
        if not self.flown.finishes:
            message = f"The route is not finished after {duration(route.time_s[-1])}: the current is too strong."
            yield Finding("route_unfinished", "warning", message, "Fly faster, or at another state of the tide.")
        if self.lacking_wh > 0:
            message = (
                f"The battery is {self.lacking_wh:.3g} Wh short of this route, so the vehicle will turn for home early."
            )
            yield Finding("battery", "warning", message, "Shorten the route, or fly slower.", size=self.lacking_wh)
        if not (scenario.start or route.has_fix.any() or whole.along.heard.any()):
            message = "No start, GNSS or ranges place this dive, so the errors count from where it begins."
            yield Finding("relative_track", "warning", message, "Give a start, an origin or beacons.")
        if unasked_s := self.foreseen.unasked_s:
            times = "once" if len(unasked_s) == 1 else f"{len(unasked_s)} times"
            message = (
                f"The vehicle will grow so unsure of its place that it comes up for a fix by itself: {times}, first"
                f" after about {duration(unasked_s[0])}. The figures allow for that."
            )
            cure = "To keep it down on the lines, surface between them, add beacons, or raise failsafe.max_sigma."
            yield Finding("surfaces_unasked", "info", message, cure, size=len(unasked_s))
        sigma_m = ellipse(self.foreseen.errors.stated_m2)[0][route.time_s >= whole.live.after_s].max()
        if sigma_m > scenario.failsafe.max_sigma and not unasked_s:
            message = f"The live filter's sigma reaches {metres(sigma_m)}, and the failsafe stops the propeller."
            yield Finding("failsafe", "warning", message, "Add beacons, or surface for GNSS more often.")

    def _on_chart(self) -> Iterator[Finding]:
        if not (sounded := self.flown.sounded) or sounded.placing:
            return
        if not altimeter(self.scenario):
            cause, cure = "the vehicle has no altimeter", "Give yours under simulation.sensors.echosounder."
        elif sounded.on_chart < _MOSTLY:
            cause = f"the altimeter reaches a charted seabed on only {percent(sounded.on_chart)} of the route"
            cure = "Fly nearer to the seabed, or give a chart that covers the route."
        else:
            cause = "along this route it is too flat or too coarse, or repeats itself too well, to single out a place"
            cure = "Rely on beacons or surfacings, or lead the route over relief."
        yield Finding("chart_no_aid", "info", f"No gain is expected from the chart: {cause}.", cure)

    def _on_reach(self) -> Iterator[Finding]:
        if self.unheard:
            message = f"{percent(self.unheard)} of the route is out of reach of every beacon."
            severity: Literal["info", "warning"] = "warning" if self.unheard > 0.2 else "info"
            yield Finding("out_of_reach", severity, message, "Keep the boat closer, or surface for GNSS.")

    def _on_layout(self) -> Iterator[Finding]:
        scenario, whole = self.scenario, self.whole
        if not scenario.beacons:
            return
        zones = {
            Zone.OUT_OF_REACH: ("out of reach of every beacon", "Move a beacon there, or surface for GNSS."),
            Zone.ONE_BEACON: ("in reach of one beacon only", "Add one: there the error may be larger than forecast."),
            Zone.BASELINE: (
                "near a baseline, where the range circles cut at a shallow angle",
                "Move a beacon so that it is seen at a right angle to the others.",
            ),
        }
        for zone, (where, cure) in zones.items():
            if share := whole.share(zone):
                severity: Literal["info", "warning"] = "warning" if share > 0.2 else "info"
                yield Finding(zone.name.lower(), severity, f"{percent(share)} of the route is {where}.", cure)
        cure = "Keep the route on one side of that line, or add a beacon off it."
        if count := len(crossings(whole.along)):
            times = "once" if count == 1 else f"{count} times"
            message = f"The route crosses a line of beacons {times} with no other in reach, so it may be mirrored."
            yield Finding("mirror_crossed", "warning", message, cure)
        if whole.along.side[0] and not (scenario.start or self.route.has_fix[0]):
            message = "At the launch the beacons in reach stand in one line, and nothing gives the side of that line."
            yield Finding("mirror_start", "warning", message, "Give `start` in the mission file.")
        for name, loss in self.losses.items():
            if np.array_equal(loss.along.heard, whole.along.heard):
                yield Finding("beacon_unheard", "warning", f"Beacon {name} is never in reach.", "Move it closer.")
            elif loss.smoothed.within(self.accuracy_m) < ENOUGH <= whole.smoothed.within(self.accuracy_m):
                message = f"If beacon {name} is lost, the plan misses the accuracy of {self.accuracy_m:g} m."
                yield Finding("no_spare", "info", message, "Add a beacon if the dive cannot be repeated.")


def look_ahead(scenario: Scenario, accuracy_m: float) -> Outlook:
    flown = Flown.of(scenario)
    foreseen = flown.foresee(scenario)
    route, dive = foreseen.route, foreseen.measured.dive
    ping_s = dive.time_s[(dive.epochs["beacon"] >= 0) | (dive.source == SOURCE_NUMBER["fix"])]
    unheard = float(np.mean(np.searchsorted(ping_s, route.time_s - 60) == np.searchsorted(ping_s, route.time_s + 60)))

    def case(without: int | None) -> Case:
        return Case(*foreseen.expected(without), geometry(scenario, route.ned_m, without))

    pinged = scenario.beacons if scenario.simulation.sensors.lbl or scenario.usbl_beacons else ()
    losses = {beacon.id: case(index) for index, beacon in enumerate(pinged)}
    # A plain mission says nothing of its battery.
    needed_wh, usable_wh = energy_wh(scenario, flown.world) if "simulation" in scenario.model_fields_set else (0, 0)
    return Outlook(scenario, accuracy_m, flown, foreseen, case(None), losses, unheard, needed_wh - usable_wh)
