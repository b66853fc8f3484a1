"""The echoes of both beams of an echosounder."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Kind,
    Raw,
    Stream,
    take,
)
from isurus_core.streams.elementwise import Value, Values
from isurus_core.streams.standard import Standard, same

_BEAMS = {"echogram_down": 0, "echogram_up": 1}


class EchogramSample(NamedTuple):
    """One ping of one beam. Bin i covers the ranges from i to i + 1 times `bin_m`."""

    time_s: float
    upward: bool
    frequencies_hz: tuple[float, ...]
    bin_m: float
    sv_db: NDArray[np.float32]  # (frequency, bin): volume backscattering strength, dB re 1/m


@dataclass(frozen=True, kw_only=True)
class Echogram(Stream):
    frequencies_hz: Floats  # (n, frequency)
    bin_m: Floats
    sv_db: NDArray[np.float32]  # (n, frequency, bin)


def _read(quantities: Values, *_: object) -> tuple[Values, Value]:
    """A ping that lacks a frequency of its beam has no place in the array."""
    columns = {name: quantities[name] for name in ("upward", "frequencies", "bin_size", "sv")}
    counts = np.isfinite(columns["frequencies"]).sum(axis=-1)
    upward = columns["upward"] > 0
    most = np.where(upward, counts[upward].max(initial=1), counts[~upward].max(initial=1))
    return columns, counts == most


def _beams(raw: Raw) -> dict[str, Stream]:
    beams: dict[str, Stream] = {}
    for name, upward in _BEAMS.items():
        pings = take(raw, (raw["upward"] > 0) == upward)
        if not len(pings["time"]):
            continue
        count = int(np.isfinite(pings["frequencies"][0]).sum())
        sv_db = pings["sv"].reshape(len(pings["time"]), -1)
        # The other beam's pings may be longer, and these are then padded to match.
        length = np.flatnonzero(~np.isnan(sv_db).all(axis=0)).max(initial=-1) + 1
        bins = min(-(-length // count), sv_db.shape[1] // count)
        beams[name] = Echogram(
            time_s=pings["time"],
            frequencies_hz=pings["frequencies"][:, :count],
            bin_m=pings["bin_size"],
            sv_db=sv_db[:, : count * bins].reshape(len(sv_db), count, bins),
        )
    return beams


KIND = Kind(
    name="echogram",
    about="Volume backscatter, up and down",
    role="science",
    topic=topics.ECHOGRAM,
    sensor="echogram",
    standards=[Standard(topics.ECHOGRAM.type, same("upward", "frequencies", "bin_size", "sv"))],
    read=_read,
    lacking="echoes at some frequency",
    sample=EchogramSample,
    columns={"frequencies_hz": "frequencies", "bin_m": "bin_size", "sv_db": "sv"},
    make_arrays=_beams,
    pinged=True,
)
