"""The sensors by the names that users give them, and the drivers that can stand behind each."""

from collections.abc import Sequence

from isurus_core.errors import InputError
from isurus_core.mission import Mission
from isurus_core.mission.hardware import InstrumentKeys, MicroModemKeys, NmeaKeys, Sbe49Keys, Tcm2Keys
from isurus_core.streams import STREAMS

SENSORS = {kind.sensor: kind.topic for kind in STREAMS.values() if kind.sensor}
DRIVERS: dict[str, InstrumentKeys] = {
    keys.driver: keys for keys in (MicroModemKeys(), Tcm2Keys(), NmeaKeys(), Sbe49Keys())
}
_NMEA_SENSORS = {"attitude": "compass", "gnss": "gnss", "altitude": "altimeter"}
_ONLY_SENSOR = {"micromodem": "lbl", "tcm2": "compass", "sbe49": "ctd"}


def sensors_of(keys: InstrumentKeys) -> list[str]:
    return [_NMEA_SENSORS[name] for name in keys.gives] if isinstance(keys, NmeaKeys) else [_ONLY_SENSOR[keys.driver]]


def instrument_keys(mission: Mission, instrument: str, sensors: Sequence[str] = ()) -> InstrumentKeys:
    """The mission's instrument of that name, or else that driver's defaults; kept to `sensors`, if any are named."""
    known = DRIVERS | mission.instruments
    if instrument not in known:
        raise InputError(f"{instrument!r} is neither a driver nor an instrument of the mission: {', '.join(known)}")
    keys = known[instrument]
    for sensor in sensors:
        if sensor not in sensors_of(keys):
            raise InputError(f"{instrument} gives no {sensor}, only {' and '.join(sensors_of(keys))}")
    if isinstance(keys, NmeaKeys) and sensors:
        return keys.model_copy(update={"gives": tuple(name for name in keys.gives if _NMEA_SENSORS[name] in sensors)})
    return keys
