"""Markers for RViz, from arrays in north-east-down."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from isurus_core.arrays import Floats
from isurus_core.messages.convert import quaternion_of, swap_body, swap_world
from isurus_core.mission import Mission
from isurus_core.shapes import Shape
from isurus_core.view import Extent

WHITE = (1.0, 1.0, 1.0, 1.0)
_KINDS = {"triangles": Marker.TRIANGLE_LIST, "line": Marker.LINE_STRIP, "lines": Marker.LINE_LIST}
_KINDS["points"] = Marker.POINTS
_TEXT_PIXELS, _MOST_RINGS = 20, 50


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


def shape_marker(header: Header, shape: Shape, on_body: bool = False) -> Marker:
    rgba = np.asarray(shape.rgba)
    overall = rgba if rgba.ndim == 1 else (1, 1, 1, rgba[:, 3].min(initial=1.0))
    drawn = marker(header, shape.name, 0, _KINDS[shape.kind], shape.size_m, list(overall))
    drawn.points = body_points(shape.points_m) if on_body else points(shape.points_m)
    # RViz lights triangles of one colour itself, and leaves those that face away from its lamp black.
    if rgba.ndim == 2 or shape.kind == "triangles":
        drawn.colors = [colour(row) for row in np.broadcast_to(rgba, (len(drawn.points), 4)).tolist()]
    if not drawn.points:
        drawn.action = Marker.DELETE
    return drawn


def line(header: Header, name: str, ned_m: ArrayLike, width_m: float, rgba: Sequence[float], number: int = 0) -> Marker:
    return marker(header, name, number, Marker.LINE_STRIP, (width_m, 0, 0), rgba, points=points(ned_m))


def label(
    header: Header, name: str, number: int, text: str, ned_m: ArrayLike, pixel_m: float, rgba: Sequence[float] = WHITE
) -> Marker:
    height_m = _TEXT_PIXELS * pixel_m
    # RViz takes the width of a space from the scale's x, and without one makes it far too wide.
    scale = 0.35 * height_m, 0, height_m
    return marker(header, name, number, Marker.TEXT_VIEW_FACING, scale, rgba, pose=pose(ned_m, 0.0), text=text)


def beacon_markers(header: Header, beacons_ned_m: Mapping[str, Sequence[float]], pixel_m: float) -> list[Marker]:
    markers = []
    for number, (name, (north_m, east_m, depth_m)) in enumerate(beacons_ned_m.items()):
        at, size = pose((north_m, east_m, depth_m), 0.0), (12 * pixel_m,) * 3
        markers.append(marker(header, "beacons", number, Marker.SPHERE, size, (1, 0.3, 0.2, 1), pose=at))
        markers.append(label(header, "beacon names", number, name, (north_m, east_m, depth_m - 35 * pixel_m), pixel_m))
    return markers


def goal_markers(frame: str, ahead_m: Sequence[tuple[float, float]], mission: Mission) -> MarkerArray:
    """A ring on the surface round each of the next places that the vehicle is sent to."""
    header, pixel_m = Header(frame_id=frame), Extent.of(mission).pixel_m
    angles = np.linspace(0, math.tau, 25)
    ring_m = 10 * pixel_m * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    rings = [
        line(header, "goal", ring_m + np.array([*at_m, 0.0]), 3 * pixel_m, (1, 0.3, 1, 1), number)
        for number, at_m in enumerate(ahead_m[:_MOST_RINGS])
    ]
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *rings])
