"""Whether water has got in, which only the autopilot needs."""

from typing import NamedTuple

from isurus_core.messages import topics
from isurus_core.streams.declaration import Kind, Quantity
from isurus_core.streams.reading import any_of
from isurus_core.streams.standard import Standard, bare


class LeakSample(NamedTuple):
    time_s: float
    leaking: bool


KIND = Kind(
    name="leak",
    about="Any value but 0 is a leak",
    role="live",
    topic=topics.LEAK,
    sensor="leak",
    quantities={"leak": Quantity()},
    enough=(("leak",),),
    standards=[Standard(topics.LEAK.type, {"leak": "data"}, hint="leak", by_type=False), *bare("leak")],
    read=any_of("leak"),
    usual=False,
    sample=LeakSample,
    columns={"leaking": "leak"},
    make_sample=lambda time_s, reading: LeakSample(time_s, abs(reading["leak"]) > 0),
)
