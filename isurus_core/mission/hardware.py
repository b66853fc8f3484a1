"""Mission keys for real instruments."""

from typing import Annotated, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from isurus_core.mission.section import Section

Hertz = Annotated[int, Field(ge=1000, le=100_000)]


class PortKeys(Section):
    port: str | None = None  #: A device, or any URL that pyserial takes.
    baud: int = Field(9600, ge=300, le=4_000_000)  #: The line always has 8 data bits, no parity and 1 stop bit.
    #: The time from a measurement to the end of its line. A reading is stamped on arrival, less this.
    latency: float = Field(0.0, ge=0, le=10)


class MicroModemKeys(PortKeys):
    driver: Literal["micromodem"] = "micromodem"  #: A WHOI Micro-Modem.
    baud: int = Field(19200, ge=300, le=4_000_000)
    #: Their ids, in the order of the channels A to D. Without it, the mission's beacons are taken.
    beacons: tuple[str, ...] = ()
    #: Each beacon's reply frequency. With it the pings are narrow-band, and more than four beacons are pinged four at a
    #: time. Without it they are REMUS digital.
    reply_hz: tuple[Hertz, ...] = ()
    transmit_hz: Hertz = 26000  #: The frequency of a narrow-band ping.
    pulse_ms: int = Field(5, ge=1, le=100)  #: The length of that ping.
    channel: int = Field(1, ge=1, le=4)  #: The channel of a digital ping.
    period: float = Field(2.0, ge=0.2, le=3600)  #: The time between pings.
    #: How long the modem listens; 1.8 s reaches about 1.3 km. Without it, that is 90 % of the period, and at most 20 s.
    timeout: float | None = Field(None, ge=0.1, le=60)
    #: The modem's setting. Without it, the beacons' shortest is set.
    turnaround: float | None = Field(None, ge=0, le=10)

    @model_validator(mode="after")
    def _one_ping_at_a_time(self) -> Self:
        if self.timeout is not None and self.timeout > self.period:
            raise ValueError("the modem's timeout is longer than its period")
        return self


class Tcm2Keys(PortKeys):
    driver: Literal["tcm2"] = "tcm2"  #: A PNI TCM2 compass.


class NmeaKeys(PortKeys):
    driver: Literal["nmea"] = "nmea"  #: Any talker of NMEA 0183.
    baud: int = Field(4800, ge=300, le=4_000_000)
    #: What to take from this port.
    gives: tuple[Literal["attitude", "gnss", "altitude"], ...] = ("attitude", "gnss", "altitude")
    checksums: bool = True  #: Whether a sentence must have one.
    sigma_per_hdop: float = Field(1.5, gt=0, le=1000)  #: A fix's sigma for an HDOP of 1.


class Sbe49Keys(PortKeys):
    driver: Literal["sbe49"] = "sbe49"  #: A Sea-Bird SBE 49 CTD.


InstrumentKeys = MicroModemKeys | Tcm2Keys | NmeaKeys | Sbe49Keys
# It becomes the name of a node, and of a simulated port.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


class HardwareKeys(Section):
    #: Serial instruments, under names of your choice. Each takes a `driver`, `port`, `baud` and `latency`.
    instruments: dict[Name, Annotated[InstrumentKeys, Field(discriminator="driver")]] = Field({}, max_length=16)
