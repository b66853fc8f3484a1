"""The propeller's speed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Kind,
    Limit,
    Quantity,
    Stream,
    Watched,
    empty,
)
from isurus_core.streams.elementwise import Values
from isurus_core.streams.reading import (
    any_of,
)
from isurus_core.streams.standard import JOINT_STATE, Standard, bare, same


class PropellerSample(NamedTuple):
    time_s: float
    rpm: float


@dataclass(frozen=True)
class Propeller(Stream):
    rpm: Floats = empty()


def _joint(values: Values) -> Values:
    return values | {"rpm": values["rpm"] * (60 / math.tau)}


KIND = Kind(
    name="propeller",
    about="A `torpedo` needs this, or `velocity`, or both. The other platforms need neither",
    other_names=("rpm",),
    role="navigation",
    topic=topics.PROPELLER,
    sensor="propeller",
    quantities={
        "rpm": Quantity("rpm", "(prop|propeller|motor|thruster|shaft)?_?rpm|(prop|propeller|motor|shaft)(_?speed)?")
    },
    enough=(("rpm",),),
    standards=[
        Standard(topics.PROPELLER.type, same("rpm")),
        Standard(JOINT_STATE, {"rpm": "velocity[0]"}, _joint, by_type=False),
        *bare("rpm", "(^|[/_])rpm$"),
    ],
    read=any_of("rpm"),
    sample=PropellerSample,
    arrays=Propeller,
    one_instrument=True,
    steady=True,
    least_gap_s=10.0,
    watched=(Watched(("rpm",), math.inf, rest=0.0, stops_at_once=True),),
    limits=lambda mission: [Limit("rpm", 2.5 / mission.speed_per_rpm, 5.0 / mission.speed_per_rpm)],
    stand_in="velocity",
)
