"""The table of sources: a row for each instrument and each beacon that measurements can come from."""

from typing import NamedTuple

import numpy as np

from isurus_core.frames import ned_R_body
from isurus_core.mission import Mission
from isurus_nav.kernel import Records, record_type
from isurus_nav.models.blocks import FIX_SOURCES, LEVEL
from isurus_nav.models.outliers import ECHO_LEAN, ECHO_M

# The kinds of measurement, in the order of `measurements.KINDS`.
SLIP, FIX, KNOWN, RANGE, ACOUSTIC_FIX, BEARING, ELEVATION, SOUNDING, SPOT = range(9)
# How a source can give a start: not at all; by circles that agree; by two places that agree; on the user's word.
NO_START, CIRCLES, PLACES, VOUCHED = range(4)


class Source(NamedTuple):
    name: str
    kind: int
    level: int  # of its white noise
    starts: int
    outlier_rate: float  # until its own record says more
    outlier_m: float = ECHO_M
    outlier_lean: float = 0.0
    mount: str = ""
    spacing_s: float = 0.0  # only the first measurement of each such interval is used
    beacon: int = -1
    patience_s: float = 0.0  # for so long its places may all be wrong alike, and give no grounds for a restart
    number: int = 0  # among those of its kind
    rare: bool = False  # the live filter takes on its states only when it first speaks


def _acoustic(name: str, kind: int, starts: int) -> Source:
    return Source(name, kind, getattr(LEVEL, name), starts, 0.15, mount="usbl", patience_s=60.0, rare=True)


INSTRUMENTS = (
    Source("beat", SLIP, LEVEL.slip, NO_START, 0.05, outlier_m=1.0),
    # One fix a second says all that there is to say: their errors are slow.
    Source("gnss", FIX, LEVEL.gnss, PLACES, 0.15, mount="gnss", spacing_s=1.0),
    Source("known", KNOWN, LEVEL.gnss, VOUCHED, 0.0),
    *(_acoustic(name, ACOUSTIC_FIX, PLACES)._replace(spacing_s=1.0, number=k) for k, name in enumerate(FIX_SOURCES)),
    _acoustic("bearing", BEARING, PLACES),
    _acoustic("elevation", ELEVATION, NO_START),
    # These two measure nothing while their sigma is 0, which it is until an estimator knows where the vehicle is.
    Source("sounding", SOUNDING, LEVEL.sounding, NO_START, 0.05, outlier_m=3.0, mount="echosounder", spacing_s=1.0),
    Source("spot", SPOT, LEVEL.gnss, NO_START, 0.0),
)
BEACON = Source("range", RANGE, LEVEL.range, CIRCLES, 0.15, outlier_lean=ECHO_LEAN, mount="lbl")
FIRST_BEACON = len(INSTRUMENTS)
SOURCE_NUMBER = {source.name: number for number, source in enumerate(INSTRUMENTS)}

_NUMBERS = {name: kind for name, kind in Source.__annotations__.items() if kind is not str}
_SOURCE = record_type(**_NUMBERS, lever_body_m=(float, (3,)))
# For each beacon: its number among those that move, or -1; and the USBL's head that gives its bearings.
_HEAD = record_type(mover=np.int64, number=np.int64, on_vehicle=np.bool_, axes=(float, (3, 3)))


def sources_of(mission: Mission) -> Records:
    rows, levels = [], [LEVEL.moving_range if beacon.moving else LEVEL.range for beacon in mission.beacons]
    for source in (*INSTRUMENTS, *(BEACON._replace(beacon=k, level=level) for k, level in enumerate(levels))):
        lever_body_m = getattr(mission.mounts, source.mount).lever_body_m if source.mount else (0.0, 0.0, 0.0)
        rows.append((*(getattr(source, name) for name in _NUMBERS), lever_body_m))
    return np.array(rows, _SOURCE)


def heads_of(mission: Mission) -> Records:
    """Each row of `axes` is one of the head's, in those of its craft."""
    heads, moving = np.zeros(len(mission.beacons), _HEAD), [beacon.moving for beacon in mission.beacons]
    heads["mover"], heads["on_vehicle"] = np.where(moving, np.cumsum(moving) - 1, -1), mission.usbl_head == "vehicle"
    heads["number"], heads["axes"] = np.arange(len(heads)) * ~heads["on_vehicle"], np.eye(3)
    for head, beacon in zip(heads, mission.beacons, strict=True):
        mount = mission.mounts.usbl if head.on_vehicle else beacon.mount
        if any(angles_deg := [mount.yaw_deg, mount.pitch_deg, mount.roll_deg]):
            head.axes[:] = ned_R_body(*np.radians(angles_deg)).as_matrix().T
    return heads
