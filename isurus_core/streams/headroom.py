"""The range of an echosounder to the surface."""

from dataclasses import dataclass
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.altitude import echo_reader, echo_standards
from isurus_core.streams.declaration import (
    Fault,
    Kind,
    Quantity,
    Stream,
    empty,
)


class HeadroomSample(NamedTuple):
    """The range to the surface."""

    time_s: float
    headroom_m: float  # along the beam; NaN without an echo


@dataclass(frozen=True)
class Headroom(Stream):
    headroom_m: Floats = empty()  # NaN without an echo


KIND = Kind(
    name="headroom",
    about="Along the beam, to the surface",
    role="science",
    topic=topics.HEADROOM,
    sensor="headroom",
    quantities={"headroom": Quantity("m", "headroom")},
    enough=(("headroom",),),
    standards=echo_standards("headroom", "headroom"),
    read=echo_reader("headroom"),
    unless_valid=Fault.NO_ECHO,
    unless_known=Fault.NO_ECHO,
    keeps_blanks=True,
    sample=HeadroomSample,
    arrays=Headroom,
    columns={"headroom_m": "headroom"},
    one_instrument=True,
    possible={"headroom": (0.0, 12_000.0)},
    saturates="headroom",
)
