"""Scenario keys for the instruments. Where each sits is the mission's `mounts`."""

from typing import Annotated, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.section import Section

Rate = Annotated[float, Field(ge=1e-4, le=1000)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, le=1e6)]
Level = Annotated[float, Field(ge=0, le=1e4)]
MAX_ECHOGRAM_BINS = 5000


class LinkKeys(Section):
    """What happens to any sample on its way."""

    delay: Seconds = 0.0
    dropout: Share = 0.0
    dropout_length: Seconds = 0.0  # the mean of a burst; 0 loses samples one by one


class SensorKeys(LinkKeys):
    rate: Rate = 10.0  # Hz


class CompassKeys(SensorKeys):
    noise_deg: Level = 0.3
    tilt_noise_deg: Level = 0.1
    resolution_deg: Level = 0.1
    lag: Seconds = 0.15
    afloat: bool = True  # whether it reports while the vehicle is at the surface


class DepthKeys(SensorKeys):
    noise: Level = 0.02
    bias: Level = 0.0  # one standard deviation, drawn for each seed
    resolution: Level = 0.001


class PropellerKeys(SensorKeys):
    noise: Level = 3.0  # rpm
    resolution: Level = 1.0


class GnssKeys(SensorKeys):
    rate: Rate = 1.0
    noise: Level = 0.7
    slow_error: Level = 1.0  # a Gauss-Markov process
    slow_time: float = Field(300.0, gt=0)
    resolution: Level = 0.0
    acquisition: Seconds = 5.0  # from surfacing to the first fix
    max_depth: float = 0.3  # of the antenna's mount


class DvlKeys(SensorKeys):
    rate: Rate = 5.0
    noise: Level = 0.01
    scale_error: Share = 0.002  # one standard deviation, drawn for each seed
    resolution: Level = 0.001
    max_altitude: Level = 50.0


class Spell(Section):
    """A stretch of time in which one beacon, or all, are silent or read wrong."""

    start: Seconds
    duration: Seconds
    beacon: str | None = None
    offset: float | None = Field(None, ge=-1e4, le=1e4)  # m added to the range; silence without it

    def strikes(self, beacon: str, time_s: float) -> bool:
        return 0 <= time_s - self.start < self.duration and self.beacon in (None, beacon)


class LblKeys(LinkKeys):
    period: float = Field(2.0, ge=0.01, le=1e4)
    beacons: tuple[str, ...] | None = Field(None, min_length=1)  # else all that the USBL does not use
    interrogation: Literal["one_by_one", "common"] = "one_by_one"
    one_way: bool = False  # the beacons send by their own clocks, and the vehicle only listens
    noise: Level = 0.3  # m of range
    resolution: Level = 1e-6  # s
    max_range: float = Field(2500.0, gt=0, le=1e5)
    dropout: Share = 0.05  # of the pings
    dropout_length: Seconds = 10.0
    missed: Share = 0.05  # of the single replies to the other pings
    multipath: Share = 0.02
    outliers: Share = 0.01
    outlier_spread: Level = 150.0  # m either way
    spells: tuple[Spell, ...] = Field((), max_length=1000)


class UsblKeys(LinkKeys):
    period: float = Field(2.0, ge=0.01, le=1e4)
    beacons: tuple[str, ...] | None = Field(None, min_length=1)  # else the first that moves; all, for a vehicle's head
    gives: Literal["bearings", "fixes"] = "bearings"
    noise: Level = 0.3  # m of range
    bearing_deg: Level = 1.5  # across the line of sight
    elevation_deg: Level | None = 2.0  # without it, the head gives no elevation
    max_range: float = Field(1000.0, gt=0, le=1e5)
    delay: Seconds = 0.5
    dropout: Share = 0.05
    dropout_length: Seconds = 10.0
    missed: Share = 0.05
    multipath: Share = 0.03
    multipath_length: Seconds = 10.0  # the mean of a burst
    multipath_bearing_deg: Level = 8.0
    outliers: Share = 0.02
    outlier_spread: Level = 50.0  # m either way
    spells: tuple[Spell, ...] = Field((), max_length=1000)


class CtdKeys(SensorKeys):
    rate: Rate = 5.0
    temperature_lag: Seconds = 0.5
    conductivity_lag: Seconds = 0.05
    pressure_lag: Seconds = 0.02
    thermal_mass: Share = 0.0  # Sea-Bird's alpha
    thermal_mass_lag: Seconds = 7.0
    temperature_noise: Level = 0.001
    conductivity_noise: Level = 0.0001
    pressure_noise: Level = 0.01
    temperature_bias: Level = 0.002  # one standard deviation, drawn for each seed
    conductivity_bias: Level = 0.0003
    temperature_resolution: Level = 0.0001
    conductivity_resolution: Level = 0.00001
    pressure_resolution: Level = 0.001


class Scatterer(Section):
    field: str  # animals in a cubic metre
    kind: Literal["copepod", "fish"]
    length: float = Field(ge=1e-5, le=5)  # m


class EchogramKeys(Section):
    bin: float = Field(0.5, ge=0.01, le=100)  # m
    scatterers: tuple[Scatterer, ...] = Field((), max_length=20)
    noise_db: tuple[float, float, float] = (-140.0, -135.0, -130.0)  # the receiver's, as Sv at 1 m
    seabed_db: float = Field(-15.0, ge=-100, le=50)
    resolution_db: Level = 0.01


class EchosounderKeys(SensorKeys):
    rate: Rate = 2.0
    max_range_down: float = Field(100.0, gt=0, le=12000)
    min_range: Level = 0.0  # it is blind to a seabed that is nearer
    max_range_up: float = Field(0.0, ge=0, le=12000)  # 0: there is no upward beam
    beam_width_deg: float = Field(7.0, gt=0, le=90)  # for the drawing alone
    noise: Level = 0.03
    resolution: Level = 0.01
    outliers: Share = 0.0  # false echoes, from anywhere in the water below
    echogram: EchogramKeys | None = None

    @model_validator(mode="after")
    def _bins_are_bounded(self) -> Self:
        if self.echogram and max(self.max_range_down, self.max_range_up) > MAX_ECHOGRAM_BINS * self.echogram.bin:
            raise ValueError(f"the echogram has more than {MAX_ECHOGRAM_BINS} bins: widen them, or shorten the range")
        return self


class CameraKeys(SensorKeys):
    rate: Rate = 1.0  # of the reports, each the sum of its frames
    field: str  # animals in a cubic metre
    frame_rate: Rate = 7.0
    pixel: float = Field(28e-6, ge=1e-7, le=1e-3)  # m
    path_length: float = Field(0.04, gt=0, le=1)
    median_size: float = Field(1.2e-3, ge=1e-6, le=0.1)  # m of equivalent circular diameter
    size_spread: float = Field(0.3, ge=0.001, le=3)  # the standard deviation of its logarithm


class LeakKeys(SensorKeys):
    rate: Rate = 2.0


class SensorSet(Section):
    compass: CompassKeys = CompassKeys()
    depth: DepthKeys = DepthKeys()
    propeller: PropellerKeys = PropellerKeys()  # of a torpedo
    thrust: SensorKeys | None = SensorKeys(rate=4.0)  # a hovering vehicle's report of its commands
    gnss: GnssKeys | None = GnssKeys()  # silent if the mission has no origin
    lbl: LblKeys | None = LblKeys()
    usbl: UsblKeys | None = None
    dvl: DvlKeys | None = None
    ctd: CtdKeys | None = None
    echosounder: EchosounderKeys | None = None
    camera: CameraKeys | None = None
    battery: SensorKeys = SensorKeys(rate=1.0)
    leak: LeakKeys | None = None
