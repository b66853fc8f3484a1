"""Markers for RViz, from arrays in north-east-down."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from isurus_core.arrays import Floats
from isurus_core.messages.convert import quaternion_of, swap_body, swap_world


def points(ned_m: ArrayLike) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in swap_world(np.asarray(ned_m, float).reshape(-1, 3)).tolist()]


def body_points(fsd_m: Floats) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in swap_body(fsd_m).tolist()]


def pose(ned_m: ArrayLike, heading_rad: float, pitch_rad: float = 0.0, roll_rad: float = 0.0) -> Pose:
    x, y, z, w = quaternion_of(heading_rad, pitch_rad, roll_rad)
    return Pose(position=points(ned_m)[0], orientation=Quaternion(x=x, y=y, z=z, w=w))


def colour(rgba: Sequence[float]) -> ColorRGBA:
    return ColorRGBA(r=float(rgba[0]), g=float(rgba[1]), b=float(rgba[2]), a=float(rgba[3]))


def marker(
    header: Header, name: str, number: int, kind: int, scale: Sequence[float], rgba: Sequence[float], **fields: object
) -> Marker:
    size = Vector3(x=float(scale[0]), y=float(scale[1]), z=float(scale[2]))
    return Marker(header=header, ns=name, id=number, type=kind, scale=size, color=colour(rgba), **fields)


def beacon_markers(header: Header, beacons_ned_m: dict[str, tuple[float, float, float]]) -> list[Marker]:
    markers = []
    for number, (name, (north_m, east_m, depth_m)) in enumerate(beacons_ned_m.items()):
        at, above = pose((north_m, east_m, depth_m), 0.0), pose((north_m, east_m, depth_m - 8), 0.0)
        markers.append(marker(header, "beacons", number, Marker.SPHERE, (3, 3, 3), (1, 0.3, 0.2, 1), pose=at))
        label = marker(header, "beacon names", number, Marker.TEXT_VIEW_FACING, (0, 0, 6), (1, 1, 1, 1), pose=above)
        label.text = name
        markers.append(label)
    return markers
