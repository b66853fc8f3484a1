"""Drivers for real instruments, without ROS. Their samples are in the instrument's own axes."""

from isurus_core.errors import InputError
from isurus_core.mission import Mission
from isurus_core.mission.hardware import InstrumentKeys, MicroModemKeys, NmeaKeys, Tcm2Keys
from isurus_nav.instruments.link import Link
from isurus_nav.instruments.micromodem import MicroModem
from isurus_nav.instruments.nmea import Nmea
from isurus_nav.instruments.protocol import Protocol, Reading
from isurus_nav.instruments.sbe49 import Sbe49
from isurus_nav.instruments.tcm2 import Tcm2

__all__ = ["Link", "Reading", "make_link", "make_protocol"]


def make_protocol(keys: InstrumentKeys, mission: Mission) -> Protocol:
    if isinstance(keys, MicroModemKeys):
        return MicroModem(keys, mission.beacons)
    if isinstance(keys, NmeaKeys):
        return Nmea(keys, mission.declination_deg)
    return Tcm2() if isinstance(keys, Tcm2Keys) else Sbe49()


def make_link(keys: InstrumentKeys, mission: Mission, port: str | None = None) -> Link:
    """`port` overrides that of the keys."""
    if not (port := port or keys.port):
        raise InputError(f"the {keys.driver} has no port: give one under instruments in the mission file")
    return Link(make_protocol(keys, mission), port, keys.baud, keys.latency)
