"""The scenario's key `simulation`."""

import difflib
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Literal

from pydantic import Field, field_validator, model_validator
from typing_extensions import Self

from isurus_core.mission.section import Metres, Section
from isurus_sim.schema.craft import CraftKeys
from isurus_sim.schema.faults import MAX_FAULTS, Fault, RandomFaults
from isurus_sim.schema.ocean import ChartKeys, OceanKeys
from isurus_sim.schema.sensors import Level, SensorSet
from isurus_sim.schema.vehicle import VehicleKeys

MAX_DURATION_S = 360_000.0
MAX_TICKS = 10_000_000


class Launch(Section):
    north: Metres | None = None
    east: Metres | None = None
    depth: float | None = Field(None, ge=0, le=11000)  #: Without it, the vehicle begins afloat.
    heading_deg: float | None = None  #: Without it, the vehicle faces along the first leg.


class TrueBeacon(Section):
    north: Metres
    east: Metres
    depth: float = Field(ge=-100, le=12000)  #: Of its transducer.


class TruthKeys(Section):
    """True values, and the standard deviations of those that are drawn for each seed."""

    beacons: dict[str, TrueBeacon] = Field({})  #: True places by id. The others are drawn from the mission's sigmas.
    #: `water` computes it from the temperature and salinity, and is the default if the ocean has both. `drawn` draws it
    #: about the mission's. A drawn or given speed shifts the temperature to match, so that a CTD agrees with the
    #: ranges.
    sound_speed: float | Literal["drawn", "water"] | None = None
    speed_factor_sigma: float = Field(0.03, ge=0, le=0.2)  #: The error of `speed_per_rpm`, as a share of it.
    compass_bias_sigma_deg: Level = 1.0  #: The compass's error on every heading.
    compass_deviation_sigma_deg: Level = 0.5  #: Each of the four terms of its deviation.
    gyro_offset_sigma_deg: Level = 10.0  #: A gyro's offset.
    gyro_drift_sigma_deg: Level = 10.0  #: Its drift in an hour.
    gyro_walk_deg: Level = 0.5  #: Its random walk, for each root of an hour.
    usbl_yaw_sigma_deg: Level = 3.0  #: How far a USBL's head is turned beyond what its mount says.
    usbl_tilt_sigma_deg: Level = 0.5  #: The same for each of its pitch and roll.
    usbl_yaw_deg: float | None = Field(None, ge=-180, le=180)  #: That turn, in place of a drawn one.
    clock_offset_sigma: float = Field(0.005, ge=0, le=10)  #: How far the vehicle's clock is off, for one-way times.
    clock_drift_sigma_ppm: float = Field(1.0, ge=0, le=1000)  #: How fast that clock gains.

    @field_validator("sound_speed")
    @classmethod
    def _of_water(cls, value: float | str | None) -> float | str | None:
        if isinstance(value, float) and not 1300 <= value <= 1700:
            raise ValueError("a sound speed lies between 1300 and 1700 m/s")
        return value


class Simulation(Section):
    #: One tick: at most 0.25 s, but for a glider, whose default is 0.5 s. The motion is integrated in finer steps.
    step: float = Field(0.1, ge=0.005, le=1)
    #: Ends the run early. A run has at most 10 million ticks.
    duration: float | None = Field(None, gt=0, le=MAX_DURATION_S)
    start_time: datetime = datetime(2026, 6, 1, 9, tzinfo=timezone.utc)  #: The first stamp.
    #: The true place at the start. Without it, that is drawn about the mission's `start`, or is the first waypoint.
    launch: Launch = Launch()
    #: A built-in vehicle's name, or these keys. One that is left out comes from `base`, scaled to the hull's size.
    vehicle: VehicleKeys = VehicleKeys()
    ocean: OceanKeys = OceanKeys()  #: The seabed and the water.
    #: The errors of the chart that is made of the seabed. One with `relief` gets a chart unasked if the mission has an
    #: origin, and `null` makes none. It needs the extra `geotiff`.
    chart: ChartKeys | None = ChartKeys()
    #: The boats and buoys, by the id of the moving beacon that each carries. One that is not described lies at anchor
    #: in the middle of the route.
    craft: dict[str, CraftKeys] = Field({})
    sensors: SensorSet = SensorSet()  #: The instruments.
    truth: TruthKeys = TruthKeys()  #: True values, or the sigmas by which each seed draws them.
    #: What goes wrong without the mission saying so. A kind's name alone will do.
    faults: tuple[Fault, ...] = Field((), max_length=MAX_FAULTS)
    random_faults: RandomFaults | None = None  #: Faults whose number and kinds are drawn too. Seed 0 draws none.

    @property
    def start_time_s(self) -> float:
        """The Unix time of the first tick, a whole second."""
        return float(round(self.start_time.replace(tzinfo=self.start_time.tzinfo or timezone.utc).timestamp()))

    def _fields_used(self) -> Iterator[tuple[str, str | None]]:
        sensors = self.sensors
        yield "ocean.current.north_field", self.ocean.current.north_field
        yield "ocean.current.east_field", self.ocean.current.east_field
        if sensors.camera:
            yield "sensors.camera", sensors.camera.field
        echogram = sensors.echosounder.echogram if sensors.echosounder else None
        for scatterer in echogram.scatterers if echogram else ():
            yield "sensors.echosounder.echogram", scatterer.field
        for name in ("temperature", "salinity"):
            if sensors.ctd:
                yield "sensors.ctd", name
            if self.truth.sound_speed == "water":
                yield "truth.sound_speed", name
            if difflib.get_close_matches(name, [given.lower() for given in self.ocean.fields], cutoff=0.85):
                yield "the sound speed", name

    @model_validator(mode="after")
    def _fields_exist(self) -> Self:
        for user, name in self._fields_used():
            if name is not None and name not in self.ocean.fields:
                known = ", ".join(self.ocean.fields) or "none"
                raise ValueError(f"{user} needs a field named {name}, but ocean.fields has: {known}")
        return self

    @model_validator(mode="after")
    def _fits_a_bag(self) -> Self:
        if not 0 < self.start_time_s < 2**31 - MAX_DURATION_S:
            raise ValueError("start_time must lie between 1970 and 2037, as a ROS stamp does")
        if (self.duration or 0) > MAX_TICKS * self.step:
            raise ValueError(f"the duration is more than {MAX_TICKS:,} steps")
        return self
