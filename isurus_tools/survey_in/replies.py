"""The rows of the fit: a range for each ping and a bearing for some, each with all that is known of the boat then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.frames import ned_R_body
from isurus_core.log import Stream
from isurus_core.mission import Beacon
from isurus_tools.survey_in.boat import Boat, Vectors, motion_of
from isurus_tools.survey_in.pings import Pings

_UNMEASURED_OFFSET_M = 1.0


@dataclass(frozen=True, kw_only=True)
class Replies(Stream):
    """A pair is at sending and at reception. Axes are the boat's forward, starboard and downward ones."""

    ping: Ints
    beacon: Ints
    is_range: Bools  # or else a bearing
    count: Floats  # of the pings that it stands for
    range_m: Floats  # less the stated turnaround
    bearing_rad: Floats
    flight_s: Floats
    antenna_m: Vectors  # a pair
    velocity_mps: Vectors
    level_axes: Vectors  # a pair; shorter than they should be where the bow's direction is in doubt
    sinking_axes: Floats  # a pair: how far below their usual depth they point, where the antenna's height is known
    rise_m: Floats  # a pair, above the usual height
    attitude_rad: Floats  # at reception; 0 where it is not known
    unsure_m2: Floats  # what doubt about the boat's motion adds to the variance

    @property
    def place_m(self) -> Vectors:
        return self.antenna_m.mean(axis=1)


def replies_of(pings: Pings, beacons: Sequence[Beacon], sound_speed_mps: float, boat: Boat) -> Replies:
    """The ranges of those beacons' usable pings."""
    numbers = {beacon.id: index for index, beacon in enumerate(beacons)}
    rows = (pings.fault == "") & np.isin(pings.beacon, list(numbers))
    fixed = np.isfinite(pings.place_m)  # a ping with no reply still shows where the boat went
    motion = motion_of(pings.time_s[fixed], pings.place_m[fixed], pings.heading_rad[fixed], pings.velocity_mps[fixed])
    used, among = pings.take(rows), rows[fixed]
    facing, velocity_mps, followed = motion.facing[among], motion.velocity_mps[among], np.isfinite(used.antenna_m[:, 1])
    received_m = np.where(followed, used.antenna_m[:, 1], used.place_m + velocity_mps * used.flight_s)

    attitude_rad = _filled(used.attitude_rad)
    axes = ned_R_body(*np.nan_to_num(attitude_rad.reshape(-1, 3)).T).as_matrix().transpose(0, 2, 1).reshape(-1, 2, 3, 3)
    steered = np.isfinite(attitude_rad[:, :, 0])
    level_axes = (axes[..., 0] + 1j * axes[..., 1]) * np.where(steered, 1.0, facing[:, None])[..., None]
    # The transducer sinks with the tilt only as seen from the antenna: a heave is taken to be its own.
    by_height = np.isfinite(used.height_m[:, 0]).mean() > 0.5
    rise_m = _filled(used.height_m if by_height else used.heave_m)
    rise_m -= np.median(rise_m[known]) if (known := np.isfinite(rise_m)).any() else 0.0

    offset_m = max(abs(complex(boat.forward_m or 0.0, boat.starboard_m or 0.0)), _UNMEASURED_OFFSET_M)
    swing_m2 = offset_m**2 * np.maximum(1 - np.abs(facing) ** 2, 0.0) / 2
    beacon = np.array([numbers[name] for name in used.beacon.tolist()])
    turnaround_s = np.array([each.turnaround for each in beacons])[beacon]
    return Replies(
        time_s=used.time_s - used.time_s[0],
        ping=np.flatnonzero(rows),
        beacon=beacon,
        is_range=np.ones(len(used), bool),
        count=np.ones(len(used)),
        range_m=(used.travel_s - turnaround_s) * sound_speed_mps / 2,
        bearing_rad=np.where(steered[:, 1] | ~steered.any(), used.bearing_rad, np.nan),
        flight_s=used.flight_s,
        antenna_m=np.column_stack([used.place_m, received_m]),
        velocity_mps=velocity_mps,
        level_axes=level_axes,
        sinking_axes=(axes[..., 2] - np.median(axes[:, 0, :, 2], axis=0)) * (by_height & known)[..., None],
        rise_m=np.nan_to_num(rise_m),
        attitude_rad=np.nan_to_num(attitude_rad[:, 1]),
        unsure_m2=~followed * (motion.velocity_sigma_mps[among] * used.flight_s / 2) ** 2 / 2 + swing_m2,
    )


def with_bearings(replies: Replies, used: Bools) -> Replies:
    """Each ping whose bearing is used gets a second row."""
    rows = np.repeat(np.arange(len(replies)), 1 + used)
    return replace(replies.take(rows), is_range=np.diff(rows, prepend=-1) > 0)


def _filled(pairs: Floats) -> Floats:
    """What is not known at reception is as it was at sending."""
    return np.where(np.isnan(pairs), pairs[:, :1], pairs)
