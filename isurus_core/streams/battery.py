"""The state of a battery, which only the autopilot needs."""

import math
from typing import TYPE_CHECKING, NamedTuple

from isurus_core.messages import topics
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import (
    TEXT,
    Kind,
    Quantity,
)
from isurus_core.streams.elementwise import Value, Values, only_if
from isurus_core.streams.reading import (
    any_of,
)
from isurus_core.streams.standard import Standard, same

if TYPE_CHECKING:
    from isurus_core.mission import Mission

_UNITS = {"percentage": "fraction", "voltage": "V", "current": "A", "charge": "Ah", "capacity": "Ah"}
_numbers = any_of(*_UNITS)


class BatterySample(NamedTuple):
    """The fields of `sensor_msgs/BatteryState`."""

    time_s: float
    voltage_v: float
    current_a: float  # negative while discharging
    charge_ah: float
    capacity_ah: float
    share: float = math.nan  # `percentage`, which the message defines from 0 to 1
    location: str = ""  # which tells apart the batteries on one topic


def _read(quantities: Values, axes: Axes, mission: "Mission") -> tuple[Values, Value]:
    columns, known = _numbers(quantities, axes, mission)
    return columns | {"location": quantities.get("location", "")}, known


def _state(values: Values) -> Values:
    # Drivers that do not know the capacity leave it at 0, and MAVROS gives an unknown percentage as -0.01.
    return values | {"percentage": only_if(values["percentage"] >= 0, values["percentage"])}


KIND = Kind(
    name="battery",
    about="`location` tells apart the batteries on one topic",
    role="live",
    topic=topics.BATTERY,
    sensor="battery",
    quantities={name: Quantity(unit) for name, unit in _UNITS.items()} | {"location": TEXT},
    enough=(("percentage",), ("charge", "capacity")),
    standards=[Standard(topics.BATTERY.type, same(*_UNITS, "location"), _state)],
    read=_read,
    sample=BatterySample,
    columns={
        "voltage_v": "voltage",
        "current_a": "current",
        "charge_ah": "charge",
        "capacity_ah": "capacity",
        "share": "percentage",
    },
)
