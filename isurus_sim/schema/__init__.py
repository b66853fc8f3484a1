"""A scenario: a mission, and under `simulation` all that only the simulator knows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ModelWrapValidatorHandler, model_validator
from typing_extensions import Self

from isurus_core.chart import Bounds
from isurus_core.declination import declination_deg
from isurus_core.errors import InputError
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.platforms import CONTROL_DEFAULTS, with_defaults
from isurus_core.mission.validation import validate
from isurus_sim.schema.craft import CraftKeys
from isurus_sim.schema.faults import CARRIED, KINDS
from isurus_sim.schema.simulation import Simulation as Simulation

CHART_FILE = "chart.tif"
_AROUND_PLAN_M = 300.0
# REMUS is unstable in yaw and pitch, and weaves on the default gains.
_REMUS_GAINS = {"heading": {"p": 0.9, "i": 0.02, "d": 1.5}, "pitch": {"p": 1.0, "i": 0.05, "d": 1.3}}
_LONGEST_STEP_S = 0.25  # but for a glider
_EACH_SECOND = {"rate": 1.0}
_SIMULATION_DEFAULTS: dict[str, dict[str, Any]] = {
    "hovering": {"vehicle": {"base": "rov"}},
    "glider": {
        "step": 0.5,
        "vehicle": {"base": "glider"},
        "sensors": {"compass": _EACH_SECOND | {"afloat": False}, "depth": _EACH_SECOND},
    },
}


class Scenario(Mission):
    simulation: Simulation = Simulation()

    @model_validator(mode="wrap")
    @classmethod
    def _with_its_platforms_defaults(cls, keys: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        platform = str(keys.get("platform")) if isinstance(keys, dict) else ""
        if platform not in CONTROL_DEFAULTS:
            return handler(keys)
        simulation = with_defaults(keys.get("simulation", {}), _SIMULATION_DEFAULTS[platform], levels=3)
        scenario = handler(with_defaults(keys, CONTROL_DEFAULTS[platform]) | {"simulation": simulation})
        if "simulation" not in keys:
            scenario.model_fields_set.discard("simulation")
        return scenario

    @model_validator(mode="after")
    def _suits_its_platform(self) -> Self:
        vehicle = self.simulation.vehicle
        if vehicle.platform != self.platform:
            raise ValueError(f"the vehicle {vehicle.base} needs platform: {vehicle.platform}, not {self.platform}")
        if self.simulation.step > _LONGEST_STEP_S and self.platform != "glider":
            raise ValueError(f"simulation.step is at most {_LONGEST_STEP_S:g} s, but for a glider")
        return self

    @model_validator(mode="after")
    def _can_be_flown(self) -> Self:
        sensors, route = self.simulation.sensors, self.route
        if not route:
            raise ValueError("there is nothing to fly: give a plan or a lawnmower")
        acoustic = [keys for keys in (sensors.lbl, sensors.usbl) if keys]
        named = [*self.simulation.truth.beacons, *self.simulation.craft]
        named += [spell.beacon for keys in acoustic for spell in keys.spells if spell.beacon]
        named += [name for keys in acoustic for name in keys.beacons or ()]
        for name in [*named, *(name for fault in self.simulation.faults for name in fault.beacons or ())]:
            if name not in [beacon.id for beacon in self.beacons]:
                raise ValueError(f"the simulation names a beacon {name}, which the mission does not have")
        surfaces = self.surfacing.every is not None or any(point.surface for point in route)
        if surfaces and not sensors.gnss:
            raise ValueError("the mission surfaces for GNSS, but simulation.sensors.gnss is null")
        if sensors.gnss and not self.origin and (surfaces or "gnss" in sensors.model_fields_set):
            raise ValueError("GNSS needs the mission's origin")
        if self.simulation.chart and "chart" in self.simulation.model_fields_set:
            if self.chart:
                raise ValueError("give the mission's chart, or simulation.chart to have one made, not both")
            if not self.origin:
                raise ValueError("simulation.chart needs the mission's origin")
        return self

    @model_validator(mode="after")
    def _can_carry_its_beacons(self) -> Self:
        simulation, usbl = self.simulation, self.simulation.sensors.usbl
        for beacon in self.beacons:
            if beacon.moving and beacon.id in simulation.truth.beacons:
                raise ValueError(f"beacon {beacon.id} moves: place it under simulation.craft, not truth.beacons")
            if not beacon.moving and beacon.id in simulation.craft:
                raise ValueError(f"a craft carries beacon {beacon.id}: add moving: true to its entry in beacons")
        if usbl and not self.usbl_beacons:
            lacking = "a beacon" if self.usbl_head == "vehicle" else "a moving beacon to carry its head"
            raise ValueError(f"the sensor usbl needs {lacking}")
        for beacon in self.usbl_beacons:
            if usbl and usbl.gives == "fixes" and (self.usbl_head == "vehicle" or not beacon.moving):
                raise ValueError("usbl.gives is fixes, which the simulator makes only from a head on a craft")
            if self.usbl_head == "beacon" and beacon.moving and not self.craft_of(beacon.id).compass:
                raise ValueError(f"the craft {beacon.id} carries a USBL's head, and so needs a compass")
        return self

    @model_validator(mode="after")
    def _can_have_its_faults(self) -> Self:
        kinds, random = [fault.kind for fault in self.simulation.faults], self.simulation.random_faults
        for kind in (*kinds, *(random.kinds or () if random else ())):
            if lacking := self.lacks_for(kind):
                raise ValueError(f"the fault {kind} needs {lacking}")
        for fault in self.simulation.faults:
            for name in sorted({*(fault.beacons or ())} - {beacon.id for beacon in self.struck_by(fault.kind)}):
                which = "fixed beacons" if KINDS[fault.kind].of_place else "beacons"
                raise ValueError(f"the fault {fault.kind} strikes only {which} of the sensor lbl, and {name} is none")
        if sum(kind in CARRIED for kind in kinds) > 1:
            raise ValueError("the vehicle is carried in one way only: give one fault of the kinds deck and tow")
        return self

    def lacks_for(self, kind: str) -> str:
        """What the scenario would need in order to have that kind of fault; empty if it has all."""
        simulation, needs = self.simulation, KINDS[kind].needs
        if (platforms := KINDS[kind].platforms) and self.platform not in platforms:
            return f"platform: {' or '.join(platforms)}"
        if needs == "water" and not simulation.ocean.has_water:
            return "the fields temperature and salinity"
        if needs == "gnss" and not (simulation.sensors.gnss and self.origin):
            return "GNSS, and the mission's origin"
        if needs == "lbl" and not self.lbl_beacons:
            return "beacons, and the sensor lbl"
        if needs == "lbl" and not self.struck_by(kind):
            return "a fixed beacon"
        if kind == "turnaround" and simulation.sensors.lbl and simulation.sensors.lbl.one_way:
            return "two-way times"
        if kind in ("beacons_exchanged", "baseline") and len(self.struck_by(kind)) < 2:
            return "two beacons" if self.beacons == self.fixed_beacons else "two beacons that are fixed"
        if kind == "baseline" and self.struck_by(kind) != self.beacons:
            return "to lay the beacons itself: all must be fixed, and ranged by the sensor lbl"
        named = {name for fault in simulation.faults for name in fault.beacons or ()}
        if kind == "baseline" and (simulation.truth.beacons or named - {beacon.id for beacon in self.beacons[:2]}):
            return "to lay the first two beacons itself: give no truth.beacons, and no fault of another beacon"
        return ""

    def struck_by(self, kind: str) -> tuple[Beacon, ...]:
        """The beacons that can have that kind of fault."""
        return tuple(beacon for beacon in self.lbl_beacons if not (beacon.moving and KINDS[kind].of_place))

    @property
    def usbl_beacons(self) -> tuple[Beacon, ...]:
        keys = self.simulation.sensors.usbl
        if not keys:
            return ()
        if keys.beacons:
            return tuple(beacon for beacon in self.beacons if beacon.id in keys.beacons)
        return self.beacons if self.usbl_head == "vehicle" else tuple(each for each in self.beacons if each.moving)[:1]

    @property
    def lbl_beacons(self) -> tuple[Beacon, ...]:
        keys, taken = self.simulation.sensors.lbl, self.usbl_beacons
        if not keys:
            return ()
        return tuple(each for each in self.beacons if (each.id in keys.beacons if keys.beacons else each not in taken))

    def craft_of(self, name: str) -> CraftKeys:
        return self.simulation.craft.get(name) or CraftKeys()

    def craft_place_m(self, name: str) -> complex:
        """Its `north` and `east`, as north + i east."""
        keys = self.craft_of(name)
        if keys.north is not None and keys.east is not None:
            return complex(keys.north, keys.east)
        north_m, east_m = zip(*((point.north, point.east) for point in self.route), strict=True)
        return 0j if keys.motion == "escorts" else complex(min(north_m) + max(north_m), min(east_m) + max(east_m)) / 2

    @property
    def mission(self) -> Mission:
        """What the estimators and the autopilot may know."""
        keys = {key: getattr(self, key) for key in self.model_fields_set - {"simulation"}}
        if self.declination_deg == "auto" and self.origin:
            found_deg = declination_deg(self.origin.latitude, self.origin.longitude, self.simulation.start_time_s)
            keys["declination_deg"] = "auto" if found_deg is None else found_deg
        if self.is_charted:
            keys["chart"] = CHART_FILE
        if self.simulation.vehicle.base == "remus100":
            keys["autopilot"] = _REMUS_GAINS | self.autopilot.model_dump(exclude_unset=True)
        return Mission(**keys)

    @property
    def is_charted(self) -> bool:
        """Whether a chart goes with its recordings: the mission's own, or one that the simulator makes."""
        simulation = self.simulation
        is_asked_for = simulation.ocean.seabed.relief or "chart" in simulation.model_fields_set
        return bool(self.chart or (simulation.chart and is_asked_for and self.origin))

    @property
    def waters_m(self) -> Bounds:
        """Where the vehicle may go."""
        places = [place for place in (self.start, self.given_home, *self.route) if place]
        north_m, east_m = [place.north for place in places], [place.east for place in places]
        more_m = _AROUND_PLAN_M
        return min(north_m) - more_m, max(north_m) + more_m, min(east_m) - more_m, max(east_m) + more_m

    @property
    def usual_depth_m(self) -> float:
        """On a leg that has no depth of its own."""
        return (self.undulation.shallow + self.undulation.deep) / 2 if self.undulation else self.cruise_depth

    @property
    def deepest_m(self) -> list[float]:
        """On the leg to each waypoint."""
        return [self.deepest_on_leg_m(point) for point in self.route]

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with new values at dotted keys, such as `simulation.sensors.lbl.period` or `beacons.0.north`."""
        keys = self.model_dump(mode="json", exclude_unset=True)
        for dotted, value in changes.items():
            *parents, last = (int(part) if part.isdigit() else part for part in dotted.split("."))
            try:
                section: Any = keys
                for parent in parents:
                    if isinstance(section, dict) and section.get(parent) is None:
                        section[parent] = {}
                    section = section[parent]
                section[last] = value
            except (IndexError, TypeError):
                raise InputError(f"the scenario has no key {dotted}") from None
        return validate(Scenario, keys, "the changed scenario")


def with_grids_from(simulation: Simulation, folder: Path) -> Simulation:
    """Grid files are named from the scenario's own folder."""
    keys = simulation.model_dump(exclude_unset=True)
    ocean = keys.get("ocean", {})
    for part in (ocean.get("seabed", {}), *ocean.get("fields", {}).values()):
        if part.get("grid"):
            part["grid"]["file"] = str(folder / Path(part["grid"]["file"]).expanduser())
    return Simulation(**keys)
