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

    delay: Seconds = 0.0  #: Before a sample arrives.
    dropout: Share = 0.0  #: The share of the samples that are lost.
    dropout_length: Seconds = 0.0  #: The mean length of a run of losses. 0 loses samples one by one.


class SensorKeys(LinkKeys):
    rate: Rate = 10.0  #: In Hz.


class CompassKeys(SensorKeys):
    noise_deg: Level = 0.3  #: Of the heading.
    tilt_noise_deg: Level = 0.1  #: Of pitch and roll.
    resolution_deg: Level = 0.1  #: Of all three.
    lag: Seconds = 0.15  #: Its time constant.
    afloat: bool = True  #: Whether it reports while the vehicle is above 0.5 m.


class DepthKeys(SensorKeys):
    noise: Level = 0.02  #: Its white noise.
    bias: Level = 0.0  #: It is drawn for each seed.
    resolution: Level = 0.001  #: In metres.


class PropellerKeys(SensorKeys):
    noise: Level = 3.0  #: In rpm.
    resolution: Level = 1.0  #: In rpm.


class GnssKeys(SensorKeys):
    rate: Rate = 1.0
    noise: Level = 0.7  #: Its white noise.
    slow_error: Level = 1.0  #: A Gauss-Markov error.
    slow_time: float = Field(300.0, gt=0)  #: The correlation time of that error.
    resolution: Level = 0.0  #: In metres.
    acquisition: Seconds = 5.0  #: The time from surfacing to the first fix.
    max_depth: float = 0.3  #: The greatest depth of the antenna at which it has fixes.


class DvlKeys(SensorKeys):
    rate: Rate = 5.0
    noise: Level = 0.01  #: Its white noise.
    scale_error: Share = 0.002  #: It is drawn for each seed.
    resolution: Level = 0.001  #: In m/s.
    max_altitude: Level = 50.0  #: It has lock while three of its four beams, 30° off its axis, reach the seabed.


class Spell(Section):
    """A stretch of time in which one beacon, or all, are silent or read wrong."""

    start: Seconds  #: In seconds from the first tick.
    duration: Seconds  #: How long it lasts.
    beacon: str | None = None  #: Without it, all beacons are affected.
    #: Metres that are added to the ranges. Without it, there are no replies.
    offset: float | None = Field(None, ge=-1e4, le=1e4)

    def strikes(self, beacon: str, time_s: float) -> bool:
        return 0 <= time_s - self.start < self.duration and self.beacon in (None, beacon)


class LblKeys(LinkKeys):
    period: float = Field(2.0, ge=0.01, le=1e4)  #: The time between pings.
    #: The beacons that it ranges. Without it, those are all that the USBL does not use.
    beacons: tuple[str, ...] | None = Field(None, min_length=1)
    #: Each ping asks the next beacon, or all reply to each.
    interrogation: Literal["one_by_one", "common"] = "one_by_one"
    one_way: bool = False  #: The beacons send by their own clocks, and the vehicle only listens.
    noise: Level = 0.3  #: In metres of range.
    resolution: Level = 1e-6  #: In seconds.
    max_range: float = Field(2500.0, gt=0, le=1e5)  #: Its reach.
    dropout: Share = 0.05  #: The share of whole pings that are lost.
    dropout_length: Seconds = 10.0
    missed: Share = 0.05  #: The share of the single replies to the other pings that are lost.
    multipath: Share = 0.02  #: The share that comes by one bounce off the surface or the seabed.
    outliers: Share = 0.01  #: The share that is wrong at random.
    outlier_spread: Level = 150.0  #: By up to so many metres either way.
    spells: tuple[Spell, ...] = Field((), max_length=1000)  #: Scripted troubles.


class UsblKeys(LinkKeys):
    period: float = Field(2.0, ge=0.01, le=1e4)  #: The time between pings.
    #: The beacons that it uses, in turn. Without it, it uses the first that moves; or all, if the head is on the
    #: vehicle.
    beacons: tuple[str, ...] | None = Field(None, min_length=1)
    #: Each range and bearing, or the positions that a boat's software would make of them.
    gives: Literal["bearings", "fixes"] = "bearings"
    noise: Level = 0.3  #: In metres of range.
    bearing_deg: Level = 1.5  #: The noise across the line of sight.
    elevation_deg: Level | None = 2.0  #: The noise in elevation. With `null` the head gives none.
    max_range: float = Field(1000.0, gt=0, le=1e5)  #: Its reach.
    delay: Seconds = 0.5
    dropout: Share = 0.05
    dropout_length: Seconds = 10.0
    missed: Share = 0.05  #: The share of single replies that are lost.
    multipath: Share = 0.03  #: The share that comes by the seabed, too long, too steep and to one side.
    multipath_length: Seconds = 10.0  #: The mean length of a burst of those.
    multipath_bearing_deg: Level = 8.0  #: How far their bearings are off.
    outliers: Share = 0.02  #: The share that is wrong at random, by up to 45° in bearing.
    outlier_spread: Level = 50.0  #: And by up to so many metres either way.
    spells: tuple[Spell, ...] = Field((), max_length=1000)  #: Scripted troubles.


class CtdKeys(SensorKeys):
    rate: Rate = 5.0
    temperature_lag: Seconds = 0.5  #: A time constant.
    conductivity_lag: Seconds = 0.05  #: A time constant.
    pressure_lag: Seconds = 0.02  #: A time constant.
    thermal_mass: Share = 0.0  #: Sea-Bird's α.
    thermal_mass_lag: Seconds = 7.0  #: Sea-Bird's τ.
    temperature_noise: Level = 0.001  #: In °C.
    conductivity_noise: Level = 0.0001  #: In S/m.
    pressure_noise: Level = 0.01  #: In dbar.
    temperature_bias: Level = 0.002  #: In °C. It is drawn for each seed.
    conductivity_bias: Level = 0.0003  #: In S/m. It is drawn for each seed.
    temperature_resolution: Level = 0.0001  #: In °C.
    conductivity_resolution: Level = 0.00001  #: In S/m.
    pressure_resolution: Level = 0.001  #: In dbar.


class Scatterer(Section):
    field: str  #: The ocean's field that gives their number.
    #: Copepods (Born approximation) are 27 dB stronger at 200 kHz than at 38, and fish (Foote) 2 dB weaker.
    kind: Literal["copepod", "fish"]
    length: float = Field(ge=1e-5, le=5)  #: Of one animal.


class EchogramKeys(Section):
    bin: float = Field(0.5, ge=0.01, le=100)  #: The size of a bin. There are at most 5,000.
    scatterers: tuple[Scatterer, ...] = Field((), max_length=20)  #: The animals that echo.
    #: The receiver's noise at each frequency, as Sv at 1 m. It rises with spreading and absorption (Ainslie and
    #: McColm).
    noise_db: tuple[float, float, float] = (-140.0, -135.0, -130.0)
    seabed_db: float = Field(-15.0, ge=-100, le=50)  #: The seabed's backscatter.
    resolution_db: Level = 0.01  #: Of each bin.


class EchosounderKeys(SensorKeys):
    rate: Rate = 2.0
    max_range_down: float = Field(100.0, gt=0, le=12000)  #: The reach of the downward beam.
    min_range: Level = 0.0  #: It is blind to a seabed that is nearer.
    max_range_up: float = Field(0.0, ge=0, le=12000)  #: The reach of the upward beam. With 0 there is none.
    beam_width_deg: float = Field(7.0, gt=0, le=90)  #: For the drawing alone.
    noise: Level = 0.03  #: Its white noise.
    resolution: Level = 0.01  #: In metres.
    outliers: Share = 0.0  #: The share of false echoes, from anywhere in the water below.
    echogram: EchogramKeys | None = None  #: Volume backscatter (Sv) at 38, 120 and 200 kHz, with speckle.

    @model_validator(mode="after")
    def _bins_are_bounded(self) -> Self:
        if self.echogram and max(self.max_range_down, self.max_range_up) > MAX_ECHOGRAM_BINS * self.echogram.bin:
            raise ValueError(f"the echogram has more than {MAX_ECHOGRAM_BINS} bins: widen them, or shorten the range")
        return self


class CameraKeys(SensorKeys):
    rate: Rate = 1.0  #: Of the reports, in Hz. Each is the sum of its frames.
    field: str  #: The ocean's field that it counts.
    frame_rate: Rate = 7.0  #: In Hz.
    pixel: float = Field(28e-6, ge=1e-7, le=1e-3)  #: The size of a pixel. Animals are counted from 12 pixels to 11 mm.
    path_length: float = Field(0.04, gt=0, le=1)  #: The depth of the volume that it sees.
    median_size: float = Field(1.2e-3, ge=1e-6, le=0.1)  #: The animals' equivalent circular diameter.
    size_spread: float = Field(0.3, ge=0.001, le=3)  #: The standard deviation of its logarithm.


class LeakKeys(SensorKeys):
    rate: Rate = 2.0


class SensorSet(Section):
    #: The attitude. It reads magnetic if the mission has a declination. A glider's has a rate of 1.
    compass: CompassKeys = CompassKeys()
    depth: DepthKeys = DepthKeys()  #: The depth cell. A glider's has a rate of 1.
    propeller: PropellerKeys = PropellerKeys()  #: A torpedo's tachometer.
    thrust: SensorKeys | None = SensorKeys(rate=4.0)  #: A hovering vehicle's report of its last command.
    gnss: GnssKeys | None = GnssKeys()  #: It is silent if the mission has no origin.
    lbl: LblKeys | None = LblKeys()  #: Ranges, if the mission has beacons.
    usbl: UsblKeys | None = None  #: Ranges and bearings, from a head that is askew and rolls with its craft.
    dvl: DvlKeys | None = None  #: The velocity over the ground.
    ctd: CtdKeys | None = None  #: It needs the fields `temperature` and `salinity`.
    echosounder: EchosounderKeys | None = None  #: One ray down and one up, which tilt with the vehicle.
    camera: CameraKeys | None = None  #: Poisson counts of plankton in the 52 size classes of SINTEF's SilCam.
    battery: SensorKeys = SensorKeys(rate=1.0)  #: The battery's gauge.
    leak: LeakKeys | None = None  #: A leak sensor.
