"""What each stream is. A module here that has a `KIND` declares one, and all else about it is derived from that."""

from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from isurus_core.streams.declaration import Kind, Stream

# They are read in this order, in a log and within a tick, since some are held against earlier ones. Others follow.
_FIRST = ("attitude", "propeller", "velocity", "depth", "thrust", "gnss", "beacons", "ranges", "usbl", "fixes", "ctd")


def _declared() -> dict[str, Kind]:
    names = dict.fromkeys([*_FIRST, *(module.name for module in iter_modules(__path__))])
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return {module.KIND.name: module.KIND for module in modules if hasattr(module, "KIND")}


STREAMS = _declared()
KINDS = {name: kind for name, kind in STREAMS.items() if kind.quantities}  # those that a mission may map
LOGGED = [name for name, kind in STREAMS.items() if kind.role != "live"]
BY_TOPIC = {kind.topic: kind for kind in STREAMS.values()}
BY_SAMPLE = {kind.sample: kind for kind in STREAMS.values()}
NAV_INPUTS = tuple(kind.topic for kind in KINDS.values() if kind.navigates)
USUAL_NAV_INPUTS = tuple(topic for topic in NAV_INPUTS if BY_TOPIC[topic].usual)
USUAL_SENSORS = tuple(kind.topic for kind in STREAMS.values() if kind.sensor and kind.usual)


def arrays_of(samples: Iterable[Any]) -> dict[str, Stream]:
    """The streams that some samples make, each in the order of its stamps. What is no stream's sample is passed by."""
    grouped: dict[type, list[Any]] = defaultdict(list)
    for sample in samples:
        grouped[type(sample)].append(sample)
    made: dict[str, Stream] = {}
    for name in LOGGED:
        kind = STREAMS[name]
        if rows := sorted(grouped[kind.sample], key=lambda sample: sample.time_s):
            made |= kind.arrays_of(kind.raw_of(rows))
    return made
