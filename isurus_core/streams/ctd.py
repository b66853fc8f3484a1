"""Temperature, conductivity and pressure."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Kind,
    Limit,
    Mounting,
    Quantity,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.reading import (
    any_of,
)
from isurus_core.streams.standard import Standard, same

_COLUMNS = ("temperature", "conductivity", "pressure")


class CtdSample(NamedTuple):
    time_s: float
    temperature_c: float  # in situ, ITS-90
    conductivity_s_per_m: float
    pressure_dbar: float  # of the sea alone


@dataclass(frozen=True)
class Ctd(Stream):
    temperature_c: Floats = empty()
    conductivity_s_per_m: Floats = empty()
    pressure_dbar: Floats = empty()


KIND = Kind(
    name="ctd",
    about="The pressure is that of the sea alone",
    role="science",
    topic=topics.CTD,
    sensor="ctd",
    quantities={
        "temperature": Quantity("degC", "(water_|ctd_)?temp(erature)?|t0?90c?"),
        "conductivity": Quantity("S/m", "(water_|ctd_)?cond(uctivity)?"),
        "pressure": Quantity("dbar", "(water_|ctd_)?(pressure|press|pres)|prdm"),
    },
    enough=(_COLUMNS,),
    standards=[Standard(topics.CTD.type, same("temperature", "conductivity") | {"pressure": "pressure_dbar"})],
    read=any_of(*_COLUMNS),
    sample=CtdSample,
    arrays=Ctd,
    columns={"temperature_c": "temperature", "conductivity_s_per_m": "conductivity", "pressure_dbar": "pressure"},
    mounting=Mounting("ctd", "ctd"),
    one_instrument=True,
    possible={"temperature": (-5.0, 45.0), "conductivity": (-0.1, 9.0), "pressure": (-15.0, 12_000.0)},
    limits=lambda _: [Limit("temperature", 2.0, 3.0), Limit("conductivity", 1.0, 1.0), Limit("pressure", 1.0, 1.5)],
    watched=(Watched(_COLUMNS, math.inf),),
)
