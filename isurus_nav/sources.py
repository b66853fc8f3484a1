"""The sensors by the names that users give them, and the drivers that can stand behind each."""

from collections.abc import Sequence

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.mission import Mission
from isurus_core.mission.hardware import InstrumentKeys, MicroModemKeys, NmeaKeys, Sbe49Keys, Tcm2Keys

SENSORS = {
    "compass": topics.IMU,
    "propeller": topics.PROPELLER,
    "depth": topics.PRESSURE,
    "dvl": topics.DVL,
    "gnss": topics.GNSS,
    "lbl": topics.LBL,
    "usbl": topics.USBL,
    "fixes": topics.FIX,
    "beacons": topics.BEACON_STATE,
    "thrust": topics.THRUST,
    "ctd": topics.CTD,
    "altimeter": topics.ALTITUDE,
    "headroom": topics.HEADROOM,
    "echogram": topics.ECHOGRAM,
    "camera": topics.PLANKTON,
    "battery": topics.BATTERY,
    "leak": topics.LEAK,
}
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
