"""Scenario keys for the boats and buoys that carry moving beacons."""

from typing import Annotated, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.section import Metres, Section
from isurus_sim.schema.sensors import Level, Rate, SensorKeys

Tilt = Annotated[float, Field(ge=0, le=15)]
_KEYS_OF = {
    "anchored": {"radius", "heading_deg", "swing_deg", "yaw_deg"},
    "escorts": {"radius", "speed"},
    "drifts": {"heading_deg", "yaw_deg"},
}


class CraftGnssKeys(SensorKeys):
    """Its rate and its link are also those of the craft's compass, since one message holds both."""

    rate: Rate = 2.0
    noise: Level = 0.7  #: The white noise of its place.
    slow_error: Level = 1.0  #: A Gauss-Markov error.
    slow_time: float = Field(120.0, gt=0)  #: The correlation time of that error.
    lasting_error: Level = 0.8  #: Another, which the receiver's stated sigma leaves out.
    lasting_time: float = Field(1800.0, gt=0)  #: The correlation time of that one.


class CraftCompassKeys(Section):
    bias_deg: Level = 1.0  #: It is drawn for each seed.
    slow_error_deg: Level = 0.7  #: A Gauss-Markov error.
    slow_time: float = Field(300.0, gt=0)  #: The correlation time of that error.
    noise_deg: Level = 0.3  #: Of the heading.
    tilt_noise_deg: Level = 0.2  #: Of pitch and roll.


class WaveKeys(Section):
    """How a craft answers the sea, as standard deviations."""

    period: float = Field(5.0, ge=1, le=30)  #: Of the waves.
    heave: float = Field(0.1, ge=0, le=5)  #: One standard deviation.
    roll_deg: Tilt = 2.0  #: Likewise.
    pitch_deg: Tilt = 1.0  #: Likewise.


class CraftKeys(Section):
    #: It swings round its anchor; or follows the vehicle 30 s behind, and circles its station; or goes with the current
    #: at its transducer's depth.
    motion: Literal["anchored", "escorts", "drifts"] = "anchored"
    #: Of the anchor or where it is set adrift; for an escort, of its station from the vehicle.
    north: Metres | None = None
    east: Metres | None = None  #: Of the same place.
    radius: float = Field(20.0, ge=0, le=1e4)  #: From the anchor, or of an escort's circle. With 0 it holds station.
    speed: float = Field(1.5, ge=0, le=10)  #: Of an escort, round that circle.
    heading_deg: float = 0.0  #: The mean heading, at anchor or adrift.
    swing_deg: float = Field(20.0, ge=0, le=180)  #: How far it swings round the anchor.
    yaw_deg: float = Field(8.0, ge=0, le=180)  #: How far the bow alone swings, which is quicker.
    waves: WaveKeys = WaveKeys()  #: How it answers the sea.
    gnss: CraftGnssKeys = CraftGnssKeys()  #: Its receiver, and its link to the vehicle.
    #: With `null` it gives no attitude, as a buoy does, and cannot carry a USBL's head.
    compass: CraftCompassKeys | None = CraftCompassKeys()

    @model_validator(mode="after")
    def _suits_its_motion(self) -> Self:
        if (self.north is None) != (self.east is None):
            raise ValueError("give a craft both north and east, or neither")
        others = set().union(*_KEYS_OF.values()) - _KEYS_OF[self.motion]
        for key in sorted(others):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"a craft with the motion {self.motion} takes no {key}")
        if self.motion == "escorts" and 0 < self.radius < 2 * self.speed:
            raise ValueError("no boat turns so tightly: widen the radius, or make it 0 for a craft that only follows")
        return self
