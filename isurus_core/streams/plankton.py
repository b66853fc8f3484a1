"""A camera's counts of particles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.messages import topics
from isurus_core.streams.declaration import (
    Kind,
    Mounting,
    Raw,
    Stream,
)
from isurus_core.streams.elementwise import Value, Values
from isurus_core.streams.standard import Standard, same

# SilCam's 52 classes of equivalent circular diameter.
SIZE_EDGES_M = 2.4752e-6 * 1.18 ** np.arange(53)
SIZE_CENTRES_M = 2.72e-6 * 1.18 ** np.arange(52)
_CLASSES = len(SIZE_CENTRES_M)


class PlanktonSample(NamedTuple):
    """What the camera counted in the frames since its last sample."""

    time_s: float
    volume_m3: float  # imaged
    counts: tuple[int, ...]  # in each class of SIZE_EDGES_M


@dataclass(frozen=True, kw_only=True)
class Plankton(Stream):
    volume_m3: Floats
    counts: Ints  # (n, 52)


def _read(quantities: Values, *_: object) -> tuple[Values, Value]:
    counts = quantities["counts"]
    return {"volume": quantities["volume"], "counts": counts}, np.isfinite(counts).sum(axis=-1) == _CLASSES


def _arrays(raw: Raw) -> dict[str, Stream]:
    counts = raw["counts"][:, :_CLASSES].astype(np.int64)
    return {"plankton": Plankton(time_s=raw["time"], volume_m3=raw["volume"], counts=counts)}


KIND = Kind(
    name="plankton",
    about="Counts in each class of size",
    role="science",
    topic=topics.PLANKTON,
    sensor="camera",
    standards=[Standard(topics.PLANKTON.type, same("volume", "counts"))],
    read=_read,
    lacking=f"{_CLASSES} size classes",
    sample=PlanktonSample,
    columns={"volume_m3": "volume"},
    make_arrays=_arrays,
    mounting=Mounting("camera", "$^"),
)
