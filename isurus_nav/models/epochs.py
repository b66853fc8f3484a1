"""An epoch is an instant at which the estimators step: when a measurement arrives, and every `BEAT_S` in any case.

The live filter, the smoother and the plan all build their epochs here.
"""

import math
from typing import Any

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_nav.compiled import compiled
from isurus_nav.kernel import Record, Records, kernel, record_type
from isurus_nav.models import inputs, motion
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.sources import FIRST_BEACON, SOURCE_NUMBER
from isurus_nav.models.sums import SUMS

BEAT_S = 5.0
MAX_BEATS = 50  # after a leap of the clock, the time before these is crossed in one step

# What a moving beacon's track says of it. All is zero for a fixed one, but for the depth beside a bearing.
_THERE = record_type(
    place_m=(complex, (2,)),  # from the centre: as it sent to the vehicle, and as it heard it
    steady_m=complex,  # what the scale multiplies: a fit would shrink the scale if that shrank the track's noise
    velocity_mps=complex,
    depth_m=float,
    lowered_m=float,  # below the mission's depth
    sigma_m=float,  # that its receiver states
    doubt_m=float,  # from the gaps in its track
    attitude_rad=(float, (3,)),
)
_ELLIPSE = record_type(axis=complex, sigmas_m=(float, (2,)))  # along that axis, and across it
_MEASURED: dict[str, Any] = {
    "time_s": float,
    "source": np.int64,
    "values": (float, (3,)),  # a range; north and east from the centre; or as `angles.py` has them
    "sigma": float,  # of a place; of a range, what its instrument states beyond the usual
    "since_s": float,  # when the ping was sent, or the beat before
    "mounted": np.int64,  # the source whose lever arm it has
    "beacon": np.int64,  # or -1
    "one_way": np.int64,
    "there": _THERE,
    "ellipse": _ELLIPSE,  # of a finished fix
    "pivot_m": complex,  # the first fix of its source; the vehicle's place on the chart, for a sounding
    "slope": complex,  # of the chart under a sounding
}
MEASUREMENT = record_type(**_MEASURED)
# The vehicle at one end of a measurement, and the lever arm of the source's instrument then.
_END = record_type(sums=SUMS, lever_m=complex, depth_m=float)
EPOCH = record_type(**_MEASURED, now=_END, since=_END)


def measurements(source: Any, time_s: Any, *values: Any, sigma: Any = 0.0, since_s: Any = None) -> Records:
    """Each argument is a number, or an array as long as `time_s`."""
    made = np.zeros(np.size(time_s), MEASUREMENT)
    made["time_s"], made["source"], made["sigma"] = time_s, source, sigma
    made["since_s"] = time_s if since_s is None else since_s
    made["mounted"], made["beacon"] = source, np.maximum(source - FIRST_BEACON, -1)
    for column, value in enumerate(values):
        made["values"][:, column] = value
    return made


def beats(after_s: float, time_s: Floats) -> Records:
    """Those that fall due after `after_s`, as the clock shows each of the rising times."""
    last = np.unique(np.floor(time_s / BEAT_S))
    counts = np.clip(np.diff(last, prepend=np.floor(after_s / BEAT_S)), 0, MAX_BEATS).astype(int)
    beat_s = BEAT_S * (np.repeat(last - np.cumsum(counts), counts) + np.arange(1, counts.sum() + 1))
    return measurements(SOURCE_NUMBER["beat"], beat_s, since_s=beat_s - BEAT_S)


def beats_until(after_s: float, time_s: float) -> Records:
    """As `beats`, for one time, and five times as fast."""
    last = math.floor(time_s / BEAT_S)
    beat_s = BEAT_S * np.arange(max(math.floor(after_s / BEAT_S), last - MAX_BEATS) + 1.0, last + 1.0)
    return measurements(SOURCE_NUMBER["beat"], beat_s, since_s=beat_s - BEAT_S)


def is_aiding(epochs: Records) -> Bools:
    """Whether each is neither a beat, nor a sounding or a spot that is not in use."""
    source = epochs["source"]
    waiting = np.isin(source, [SOURCE_NUMBER["sounding"], SOURCE_NUMBER["spot"]]) & (epochs["sigma"] == 0)
    return np.asarray((source != SOURCE_NUMBER["beat"]) & ~waiting)


def first_sums(row: Floats, vehicle: Records) -> Records:
    sums = np.zeros(1, SUMS)
    advance_sums(sums, sums, row, row, vehicle)
    return sums


@compiled
def advance_sums(last: Records, sums: Records, before: Floats, row: Floats, vehicle: Records) -> None:
    """From `last` at one row to `sums` at the next. With the same time twice, the sums begin there."""
    sums[0] = last[0]
    if row[inputs.TIME] == before[inputs.TIME]:
        motion.begin(sums[0], row, vehicle[0])
    motion.advance(sums[0], before, row, row[inputs.TIME], vehicle[0])


@kernel
def _note_lever(end: Record, arm_m: Floats) -> None:
    sums = end.sums
    lever_m, down_m = inputs.rotate(sums.heading_rad, sums.pitch_rad, sums.roll_rad, arm_m[0], arm_m[1], arm_m[2])
    end.lever_m, end.depth_m = lever_m, sums.depth_m + down_m


@compiled
def _preintegrate(
    epochs: Records, order: Ints, rows: Floats, sums: Records, sources: Records, vehicle: Records, causal: bool
) -> None:
    row = 0
    for index in order:
        epoch = epochs[index % len(epochs)]
        time_s, end = (epoch.time_s, 0) if index < len(epochs) else (epoch.since_s, 1)
        while row + 1 < len(rows) and rows[row + 1, inputs.TIME] <= time_s:
            motion.advance(sums[0], rows[row], rows[row + 1], rows[row + 1, inputs.TIME], vehicle[0])
            row += 1
        reached = epoch.since if end else epoch.now
        reached.sums = sums[0]
        ahead = row if causal or row + 1 == len(rows) else row + 1
        motion.advance(reached.sums, rows[row], rows[ahead], time_s, vehicle[0])
        _note_lever(reached, sources[epoch.mounted].lever_body_m[:])


def epochs_of(
    measured: Records, rows: Floats, sources: Records, vehicle: Records, causal: bool, sums: Records = None
) -> Records:
    """The measurements, with the dead reckoning up to each. `sums` are those at the first row, if any came before.

    A causal epoch rests on no later row, so it does not matter when it is built. Before the rows, nothing moves.
    """
    epochs = np.zeros(len(measured), EPOCH)
    # An epoch begins with the fields of a measurement, and NumPy is slow to copy nested records one by one.
    as_bytes = np.ascontiguousarray(measured).view(np.uint8).reshape(-1, MEASUREMENT.itemsize)
    epochs.view(np.uint8).reshape(-1, EPOCH.itemsize)[:, : MEASUREMENT.itemsize] = as_bytes
    order = np.argsort(np.concatenate([measured["time_s"], measured["since_s"]]))
    sums = first_sums(rows[0], vehicle) if sums is None else sums.view(np.uint8).copy().view(SUMS)
    _preintegrate(epochs, order, rows, sums, sources, vehicle, causal)
    return epochs


def totals_of(epochs: Records, name: str) -> Floats:
    return epochs["now"]["sums"]["totals"][:, getattr(TOTAL, name)]
