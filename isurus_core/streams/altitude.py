"""The range of an echosounder to the seabed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Fault,
    Kind,
    Mounting,
    Quantity,
    Reader,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Value, Values, is_known
from isurus_core.streams.standard import Standard, bare


class AltitudeSample(NamedTuple):
    """The range to the seabed."""

    time_s: float
    altitude_m: float  # along the beam; NaN without an echo


@dataclass(frozen=True)
class Altitude(Stream):
    altitude_m: Floats = empty()  # NaN without an echo


def echo_reader(name: str) -> Reader:
    def read(quantities: Values, *_: object) -> tuple[Values, Value]:
        range_m = quantities[name]
        return {name: range_m}, is_known(range_m) & (range_m != 0)

    return read


def echo_standards(name: str, hint: str, not_if: str = "$^") -> list[Standard]:
    def finish(values: Values) -> Values:
        least_m = values.pop("least")
        most_m = values.pop("most")
        # Without an echo, drivers give a limit itself. Those that leave both limits at 0 state none.
        return values | {"valid": (values[name] > least_m) & ((values[name] < most_m) | (most_m <= 0))}

    fields = {name: "range", "least": "min_range", "most": "max_range"}
    return [Standard(topics.ALTITUDE.type, fields, finish, hint=hint, by_type=False, not_if=not_if), *bare(name)]


KIND = Kind(
    name="altitude",
    about="Along the beam, to the seabed",
    role="science",
    topic=topics.ALTITUDE,
    sensor="altimeter",
    quantities={"altitude": Quantity("m", "(dvl_)?(altitude|alt)|altimeter|dtb|bottom_range")},
    enough=(("altitude",),),
    standards=echo_standards("altitude", "altimeter|altitude", not_if="/up$"),
    read=echo_reader("altitude"),
    unless_valid=Fault.NO_ECHO,
    unless_known=Fault.NO_ECHO,
    keeps_blanks=True,
    sample=AltitudeSample,
    arrays=Altitude,
    columns={"altitude_m": "altitude"},
    mounting=Mounting("echosounder", "altimeter|echosounder|beam_down", "beam"),
    one_instrument=True,
    possible={"altitude": (0.0, 12_000.0)},
    saturates="altitude",
    unlikely_frames=r"(^|[/_])(up|upward|front|forward)($|[/_])",
    watched=(Watched(("altitude",), math.inf, rest=0.0),),
)
