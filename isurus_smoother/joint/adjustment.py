"""The rounds of an adjustment. Each dive is smoothed twice, whatever their number.

First each is smoothed alone, and gives its evidence on the shared terms with all else eliminated. Then each is smoothed
with the others' evidence as its prior, which gives what one fit of them all would. Those that nothing holds under
water come last, with the others' soundings as their chart.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from shutil import rmtree
from typing import Any

from isurus_core.chart import Chart
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.mission import Beacon
from isurus_smoother.full.shared import BEACON
from isurus_smoother.joint import passes
from isurus_smoother.joint.members import of_one_site, placers
from isurus_smoother.joint.outcome import changes, layings, listed
from isurus_smoother.joint.passes import Adjusted, Alone, Help
from isurus_smoother.joint.planes import Between
from isurus_smoother.joint.pool import Witness
from isurus_smoother.joint.sorting import sort_out
from isurus_smoother.pipeline import Delivery, Settings
from isurus_smoother.results.folders import without_folders
from isurus_smoother.science.soundings import TIDE_DATUM
from isurus_smoother.site.levelling import level
from isurus_smoother.site.points import Points
from isurus_smoother.site.site import Member, Site
from isurus_smoother.site.surface import surface
from isurus_smoother.solution import BeaconEstimate, Parameter

# Runs the jobs of one round. Each gives {"result": ...}, or {"error": why} if it failed.
Runner = Callable[[Mapping[str, Callable[[], dict[str, Any]]]], Mapping[str, dict[str, Any]]]
_OF_ONE_DIVE = ("sound_speed", "clock_", "current_", "fix_", "gyro_final")
_UNHELPED = "This dive could not be fitted with the others ({}), so this is its result alone."


@dataclass(frozen=True)
class Outcome:
    site: Site
    mission: str  # the calibrated one
    failures: Mapping[str, int]  # the exit status of each log that gave no result


class Adjustment:
    def __init__(self, logs: Mapping[str, Path], settings: Settings, delivery: Delivery, run: Runner) -> None:
        self._logs, self._settings, self._delivery, self._run = logs, settings, delivery, run
        self._left_out: dict[str, str] = {}
        self._failures: dict[str, int] = {}
        dives: dict[str, Alone] = self._results(
            run({name: partial(passes.alone, path, name, settings, delivery) for name, path in logs.items()})
        )
        self._plane, strangers = of_one_site(dives)
        self._left_out |= strangers
        self._refuse_if_none(dives.keys() - strangers)
        in_order = sorted(dives.keys() - strangers, key=lambda name: (dives[name].marks.start, name))
        self._dives = {name: dives[name] for name in in_order}
        self._pool, self._beliefs = sort_out([*filter(None, map(self._witness, self._dives))])
        self._layings = layings(self._pool)

    def _results(self, rows: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
        for name, row in rows.items():
            if "error" in row:
                self._left_out[name] = self._why(name, row)
                self._failures[name] = row["exit_status"]
        return {name: rows[name]["result"] for name in self._logs if "result" in rows.get(name, ())}

    def _why(self, name: str, row: dict[str, Any]) -> str:
        return without_folders(row["error"], [self._logs[name], *self._settings.files(self._logs[name])])

    def _refuse_if_none(self, dives: Any) -> None:
        if not dives:
            raise NoResultError(
                "no log gave a result. " + " ".join(f"{n}: {why}." for n, why in self._left_out.items())
            )

    def _to_site(self, name: str) -> Between:
        return Between(self._dives[name].plane, self._plane)

    def _witness(self, name: str) -> Witness | None:
        dive = self._dives[name]
        if dive.evidence is None:
            return None
        evidence = replace(dive.evidence, prior=self._to_site(name).belief(dive.evidence.prior))
        vehicle = f"{dive.mission.platform} {dive.mission.heading_source}"
        return Witness(name, dive.marks.start, evidence, vehicle, taught=bool(dive.mission.calibrated_on))

    def _beacons_for(self, name: str) -> dict[str, tuple[Beacon, BeaconEstimate]]:
        """Each where it last lay."""
        beacons = {}
        for laying in self._layings:
            teller = laying.dives[-1]
            mission, between = self._dives[teller].mission, Between(self._dives[teller].plane, self._dives[name].plane)
            stated = next(beacon for beacon in mission.beacons if beacon.id == laying.beacon)
            north_m, east_m = between.places(*mission.beacon_ned_m(stated)[:2])  # type: ignore[arg-type]
            keys = stated.model_dump(exclude_unset=True, exclude={"latitude", "longitude"})
            place = self._to_site(name).back.beacon(laying.place)
            beacons[laying.beacon] = Beacon(**keys | {"north": float(north_m), "east": float(east_m)}), place
        return beacons

    def _round(self, names: list[str], seabed: Chart | None, folder: Path) -> dict[str, Adjusted]:
        """One that fails with the others' help is delivered without it."""

        def job(name: str, given: Help) -> Callable[[], dict[str, Any]]:
            return partial(passes.helped, self._logs[name], name, self._settings, self._delivery, given, folder / name)

        def help_for(name: str) -> Help:
            back, belief = self._to_site(name).back, self._beliefs.get(name)
            teachers = [dive.marks for other, dive in self._dives.items() if other != name]
            return Help(
                belief and back.belief(belief), seabed and back.chart(seabed), teachers, self._beacons_for(name)
            )

        rows = dict(self._run({name: job(name, help_for(name)) for name in names}))
        again = {}
        for name in (name for name, row in rows.items() if "error" in row):
            message = _UNHELPED.format(self._why(name, rows[name]))
            finding = Finding("not_adjusted", "warning", message, "Check its mission against the others'.")
            again[name] = job(name, replace(help_for(name), belief=None, seabed=None, findings=[finding]))
        results = self._results(rows | dict(self._run(again)))
        for name in rows.keys() - results:
            rmtree(folder / name, ignore_errors=True)
        return results

    def _seabed(self, adjusted: Mapping[str, Adjusted], names: list[str]) -> Chart:
        tables = [self._to_site(name).dive(adjusted[name].dive).soundings for name in names]
        levels = level(Points.of([table for table in tables if table]), self._settings.tide is not None)
        return replace(surface(levels.points, None, levels.roughness), name="of the other dives' soundings")

    def _vehicles(self, adjusted: Mapping[str, Adjusted]) -> dict[str, dict[str, Parameter]]:
        """The calibration of each set of dives that met the same compass, hull and DVL. Any of them has it all."""
        groups: dict[tuple[Any, ...], list[str]] = {}
        for name in adjusted:
            states = self._pool.choice_of(name).items() if name in self._beliefs else [(name, 0)]
            met = tuple(one for one in states if getattr(one[0], "name", "") in ("compass", "hull", "DVL", ""))
            groups.setdefault(met, []).append(name)
        vehicles = {}
        for names in groups.values():
            parameters = adjusted[min(names, key=lambda name: self._dives[name].radius_95_m)].parameters
            label = "All dives" if len(groups) == 1 else listed(tuple(names))
            vehicles[label] = {key: value for key, value in parameters.items() if not key.startswith(_OF_ONE_DIVE)}
        return vehicles

    def _site_beacons(self) -> dict[str, BeaconEstimate]:
        ids = [laying.beacon for laying in self._layings]
        return {
            one.beacon if ids.count(one.beacon) == 1 else f"{one.beacon} ({listed(one.dives)})": one.place
            for one in self._layings
        }

    def _mission(self, adjusted: Mapping[str, Adjusted]) -> str:
        """That of the latest dive which is believed, and which heard beacons if any did."""

        def rank(name: str) -> tuple[bool, bool, float]:
            heard = name in self._beliefs and any(part.name == BEACON for part in self._pool.choice_of(name))
            return adjusted[name].dive.believed, heard, self._dives[name].marks.start

        return adjusted[max(adjusted, key=rank)].site_mission

    def deliver(self, site_name: str, folder: Path) -> Outcome:
        """Writes each dive's result to a folder of its own in `folder`."""
        held, loose = placers(self._dives)
        adjusted = self._round([name for name in self._dives if name not in loose], None, folder)
        held = [name for name in held if name in adjusted and adjusted[name].dive.believed]
        adjusted |= self._round(loose, self._seabed(adjusted, held) if held and loose else None, folder)
        self._refuse_if_none(adjusted)
        adjusted = {name: adjusted[name] for name in self._dives if name in adjusted}

        settings = self._settings
        members = tuple(
            Member(on_site.dive(self._dives[name].dive), on_site.dive(one.dive), tuple(held) * one.by_seabed)
            for name, one, on_site in zip(adjusted, adjusted.values(), map(self._to_site, adjusted), strict=True)
        )
        charts = [dive.mission.chart for dive in self._dives.values() if dive.charted]
        site = Site(
            name=site_name,
            plane=self._plane,
            dives=members,
            left_out=self._left_out,
            beacons=self._site_beacons(),
            calibration=self._vehicles(adjusted),
            findings=tuple(changes(self._pool)),
            datum=(settings.datum or TIDE_DATUM) if settings.tide else None,
            chart=Path(settings.chart or charts[0] or "").name if charts else None,
            provenance={
                "version": next(iter(self._dives.values())).provenance["version"],
                "inputs": {name: self._dives[name].provenance["inputs"] for name in adjusted},
            },
        )
        return Outcome(site, self._mission(adjusted), self._failures)
