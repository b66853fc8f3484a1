"""The science payload's samples, and their streams in `Log.payload`. Conventions are those of `samples`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Floats, Ints
from isurus_core.log import Stream

# SilCam's 52 classes of equivalent circular diameter.
SIZE_EDGES_M = 2.4752e-6 * 1.18 ** np.arange(53)
SIZE_CENTRES_M = 2.72e-6 * 1.18 ** np.arange(52)


class CtdSample(NamedTuple):
    time_s: float
    temperature_c: float  # in situ, ITS-90
    conductivity_s_per_m: float
    pressure_dbar: float  # of the sea alone


class AltitudeSample(NamedTuple):
    """The range to the seabed."""

    time_s: float
    altitude_m: float  # along the beam; NaN without an echo


class HeadroomSample(NamedTuple):
    """The range to the surface."""

    time_s: float
    headroom_m: float  # along the beam; NaN without an echo


class EchogramSample(NamedTuple):
    """One ping of one beam. Bin i covers the ranges from i to i + 1 times `bin_m`."""

    time_s: float
    upward: bool
    frequencies_hz: tuple[float, ...]
    bin_m: float
    sv_db: NDArray[np.float32]  # (frequency, bin): volume backscattering strength, dB re 1/m


class PlanktonSample(NamedTuple):
    """What the camera counted in the frames since its last sample."""

    time_s: float
    volume_m3: float  # imaged
    counts: tuple[int, ...]  # in each class of SIZE_EDGES_M


PayloadSample = CtdSample | AltitudeSample | HeadroomSample | EchogramSample | PlanktonSample


@dataclass(frozen=True, kw_only=True)
class Ctd(Stream):
    temperature_c: Floats
    conductivity_s_per_m: Floats
    pressure_dbar: Floats


@dataclass(frozen=True, kw_only=True)
class Altitude(Stream):
    altitude_m: Floats  # NaN without an echo


@dataclass(frozen=True, kw_only=True)
class Headroom(Stream):
    headroom_m: Floats  # NaN without an echo


@dataclass(frozen=True, kw_only=True)
class Echogram(Stream):
    frequencies_hz: Floats  # (n, frequency)
    bin_m: Floats
    sv_db: NDArray[np.float32]  # (n, frequency, bin)


@dataclass(frozen=True, kw_only=True)
class Plankton(Stream):
    volume_m3: Floats
    counts: Ints  # (n, 52)


STREAMS: dict[str, type[Stream]] = {
    "ctd": Ctd,
    "altitude": Altitude,
    "headroom": Headroom,
    "echogram_down": Echogram,
    "echogram_up": Echogram,
    "plankton": Plankton,
}
_NAMES = {CtdSample: "ctd", AltitudeSample: "altitude", HeadroomSample: "headroom", PlanktonSample: "plankton"}


def stream_name(sample: PayloadSample) -> str:
    if isinstance(sample, EchogramSample):
        return "echogram_up" if sample.upward else "echogram_down"
    return _NAMES[type(sample)]


def payload_streams(samples: Iterable[PayloadSample]) -> dict[str, Stream]:
    """`Log.payload` from samples in order of time. A stream without samples is left out."""
    grouped: dict[str, list[PayloadSample]] = defaultdict(list)
    for sample in samples:
        grouped[stream_name(sample)].append(sample)
    return {
        name: STREAMS[name](
            **{column.name: np.array([getattr(row, column.name) for row in rows]) for column in fields(STREAMS[name])}
        )
        for name, rows in grouped.items()
    }
