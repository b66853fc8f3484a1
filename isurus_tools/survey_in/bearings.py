"""Whether the bearings can be believed, and on which side of a straight track they put each beacon."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.frames import ned_R_body
from isurus_tools.survey_in.boat import Vectors
from isurus_tools.survey_in.first_guess import Rough, is_straight, line_of
from isurus_tools.survey_in.replies import Replies

_STEEPEST = 0.1  # the sine of the angle from the vertical, within which a bearing says nothing
_RING_POINTS = 24
_WIDEST_RAD = math.radians(25)  # of the scatter
_CLEARLY = 0.6  # of the scatter as they stand, that another reading of the bearings must stay under
_MISREADINGS = {
    "reversed": ("run the wrong way round", "Map bearing_deg with a negative scale: it is clockwise, seen from above."),
    "from_north": ("count from north, and not from the bow", "Give them from the bow, or leave the heading out."),
    "from_bow": ("count from the bow, and there is no heading", "Give the boat's heading_deg."),
    "unfit": ("do not fit the ranges", "Check their unit, and that of the heading."),
}


class Checked(NamedTuple):
    used: Bools  # for each ping
    yaw_rad: float
    scatter_rad: float
    roughs: list[Rough]  # each on the side of the track that its bearings favour
    findings: list[Finding]


def check(replies: Replies, roughs: Sequence[Rough], steered: bool) -> Checked:
    unused = Checked(np.zeros(len(replies), bool), 0.0, 0.0, list(roughs), [])
    if not np.isfinite(replies.bearing_rad).any():
        return unused
    read = np.exp(1j * replies.bearing_rad)
    bow = np.exp(1j * np.angle(replies.level_axes[:, 1, 0]))
    stated = _agreement(replies, roughs, read)
    others = {"reversed": read.conj()} | ({"from_north": read / bow} if steered else {"from_bow": read * bow})
    best_rad, cause = min((_agreement(replies, roughs, other).scatter_rad, name) for name, other in others.items())
    if best_rad > min(_CLEARLY * stated.scatter_rad - 0.01, _WIDEST_RAD):
        if stated.scatter_rad < _WIDEST_RAD:
            return stated
        cause = "unfit"
    fault, cure = _MISREADINGS[cause]
    finding = Finding("bearings_unused", "warning", f"The bearings {fault}, so they are left out.", cure, stream="usbl")
    return unused._replace(findings=[finding])


def _alike(rough: Rough, track_m: Vectors) -> list[Rough]:
    """The places that the ranges may not tell from this one: round a straight track, a whole ring."""
    centre_m, along = line_of(track_m)
    abeam_m = (rough.place_m - centre_m) / along
    radius_m = math.hypot(abeam_m.imag, rough.down_m)
    ring_m = radius_m * np.exp(1j * np.linspace(0, np.pi, _RING_POINTS if is_straight(track_m) else 0))
    points_m = [complex(side * abeam_m.imag, rough.down_m) for side in (1, -1)] + ring_m.tolist()
    return [Rough(centre_m + along * complex(abeam_m.real, at.real), at.imag, rough.scatter_m) for at in points_m]


def _seen_m(head_R_ned: Floats, level_m: Vectors, down_m: float) -> Vectors:
    """The forward plus i times the starboard part of a vector of the world."""
    parts_m = head_R_ned[..., 0] * level_m.real[:, None] + head_R_ned[..., 1] * level_m.imag[:, None]
    parts_m += head_R_ned[..., 2] * down_m
    return parts_m[:, 0] + 1j * parts_m[:, 1]


def _agreement(replies: Replies, roughs: Sequence[Rough], read: Vectors) -> Checked:
    used = np.zeros(len(replies), bool)
    turns = np.zeros(len(replies), complex)
    head_R_ned = ned_R_body(*replies.attitude_rad.T).inv().as_matrix()
    sided = []
    for index, rough in enumerate(roughs):
        rows = (replies.beacon == index) & np.isfinite(read)
        track_m = replies.place_m[rows]
        options = _alike(rough, replies.place_m[replies.beacon == index])
        flats_m = [_seen_m(head_R_ned[rows], each.place_m - track_m, each.down_m) for each in options]
        agreements = [np.exp(1j * np.angle(flat_m / read[rows])) for flat_m in flats_m]
        # The head may be turned by any angle, but is likelier not to be.
        best = int(np.argmax([abs(each.sum()) + 0.1 * each.sum().real for each in agreements]))
        used[rows] = np.abs(flats_m[best]) > _STEEPEST * options[best].down_m
        turns[rows] = agreements[best]
        sided.append(options[best])
    yaw_rad = float(np.angle(turns[used].sum()))
    misses_rad = np.abs(np.angle(turns[used] * np.exp(-1j * yaw_rad)))
    return Checked(used, yaw_rad, 1.5 * float(np.median(misses_rad)) if used.any() else 0.0, sided, [])
