"""Smooths a recording, and publishes the result for RViz."""

import math
from pathlib import Path
from typing import cast, get_args

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from isurus.msg import Track as TrackMessage
from nav_msgs.msg import Path as PathMessage
from rclpy.time import Time
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from isurus_core.errors import InputError
from isurus_core.frames import ELLIPSE_95, ellipse
from isurus_core.messages import topics
from isurus_core.messages.convert import pose_covariance
from isurus_core.mission.schema import Method
from isurus_core.readers import read_log
from isurus_core.ros import markers
from isurus_core.ros.node import IsurusNode
from isurus_core.track import Track
from isurus_smoother.estimate import estimate


def thinned(track: Track, most: int) -> Track:
    """Evenly spaced rows among those that have a position, the first and the last included."""
    rows = np.flatnonzero(np.isfinite(track.north_m + track.east_m + track.depth_m + track.cov_ne_m2.sum(axis=(1, 2))))
    return track.take(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.int64)])


class SmootherNode(IsurusNode):
    def __init__(self) -> None:
        super().__init__("smoother")
        self.declare_frames("map")
        self._bag = self.parameter("bag", "", "The recording: a bag, or a folder of tables.")
        self._mission_path = self.parameter("mission", "", "The mission file, if it is not the recording's own.")
        self._method = self.parameter("method", "full", "The estimator: full or paper.")
        self._most_poses = self.parameter("max_poses", 3000, "The paths and the track are thinned to this many poses.")
        self._most_ellipses = self.parameter("max_ellipses", 200, "How many 95 % ellipses are drawn.")
        if not self._bag:
            raise InputError("smoother: the parameter bag must name a recording")
        if self._method not in get_args(Method):
            raise InputError(f"smoother: the method is {self._method}, and can be {' or '.join(get_args(Method))}")

    def work(self) -> None:
        mission_path = Path(self._mission_path).expanduser() if self._mission_path else None
        log, mission = read_log(Path(self._bag).expanduser(), mission_path)
        solution = estimate(log, mission, cast(Method, self._method))
        for finding in (*log.findings, *solution.findings):
            if finding.severity != "info":
                self.get_logger().warning(f"{finding.message} {finding.cure}")
        # A table's clock may lie outside what a stamp can hold.
        self._start_s = solution.start_s if 0 <= solution.start_s < 2**31 - solution.smoothed.time_s[-1] else 0.0
        self.set_epoch(round(self._start_s * 1e9))
        self.advertise(*topics.SMOOTHER_OUTPUTS, topics.TF_STATIC)
        # RViz knows only frames that a transform names.
        self.send(topics.TF_STATIC, self.encoder.map_ned_transform())

        smoothed = thinned(solution.smoothed, self._most_poses)
        header = self._header(solution.smoothed.time_s[-1])
        poses = self._poses(smoothed)
        self.send(topics.SMOOTHED_PATH, PathMessage(header=header, poses=poses))
        realtime = self._poses(thinned(solution.realtime, self._most_poses))
        self.send(topics.REALTIME_PATH, PathMessage(header=header, poses=realtime))

        track = TrackMessage(header=header, method=self._method)
        track.origin_latitude = solution.plane.latitude_deg if solution.plane else math.nan
        track.origin_longitude = solution.plane.longitude_deg if solution.plane else math.nan
        for stamped, ((nn, ne), (_, ee)) in zip(poses, smoothed.cov_ne_m2, strict=True):
            row = PoseWithCovarianceStamped(header=stamped.header)
            row.pose.pose, row.pose.covariance = stamped.pose, pose_covariance(nn, ne, ee)
            track.poses.append(row)
        self.send(topics.TRACK, track)

        timeless = Header(frame_id=header.frame_id)
        self.send(
            topics.ELLIPSES, MarkerArray(markers=ellipses(timeless, thinned(solution.smoothed, self._most_ellipses)))
        )
        beacons = {name: (at.north_m, at.east_m, at.depth_m) for name, at in solution.calibration.beacons.items()}
        self.send(topics.BEACONS, MarkerArray(markers=markers.beacon_markers(timeless, beacons)))
        self.get_logger().info(
            f"smoothed {solution.smoothed.time_s[-1]:.0f} s; the result stays published until stopped"
        )
        self.spin()

    def _header(self, time_s: float) -> Header:
        stamp = Time(nanoseconds=max(self.encoder.stamp_ns(time_s), 0)).to_msg()
        return Header(stamp=stamp, frame_id=self.encoder.frame("map"))

    def _poses(self, track: Track) -> list[PoseStamped]:
        columns = track.north_m, track.east_m, track.depth_m, track.heading_rad, track.pitch_rad, track.roll_rad
        return [
            PoseStamped(header=self._header(time_s), pose=markers.pose(row[:3], *row[3:]))
            for time_s, *row in np.column_stack([track.time_s, *columns]).tolist()
        ]


def ellipses(header: Header, track: Track) -> list[Marker]:
    """Flat discs that hold the position 95 % of the time."""
    major_m, minor_m, bearing_rad = ellipse(track.cov_ne_m2)
    # RViz refuses a scale of 0.
    diameters_m = np.maximum(2 * ELLIPSE_95 * np.column_stack([major_m, minor_m]), 1e-3)
    return [
        markers.marker(
            header,
            "95 % ellipses",
            row,
            Marker.CYLINDER,
            (*diameters_m[row], 0.02),
            (0.3, 0.9, 0.5, 0.4),
            pose=markers.pose((track.north_m[row], track.east_m[row], track.depth_m[row]), bearing_rad[row]),
        )
        for row in range(len(track))
    ]


main = SmootherNode.main
