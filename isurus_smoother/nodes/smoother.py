"""Smooths a recording, and publishes the result for RViz."""

import math
import time
from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast, get_args

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from isurus.msg import Track as TrackMessage
from nav_msgs.msg import Path as PathMessage
from rclpy.time import Time
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.findings import printable
from isurus_core.messages import topics
from isurus_core.messages.convert import pose_covariance, quaternion_of
from isurus_core.mission.schema import Method
from isurus_core.ros import markers
from isurus_core.ros.node import IsurusNode
from isurus_core.shapes import chart_shape
from isurus_core.track import Track
from isurus_core.view import CRAFT_COLOUR, Extent, rviz_config
from isurus_smoother.nodes.uncertainty import Picture, ellipses, positions_m
from isurus_smoother.pipeline import Delivery, Settings, smooth_into, smooth_log
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import Verdict, judge
from isurus_smoother.solution import BeaconPath

_REPLAYED = "replay/base_link"
_FRAME_PERIOD_S = 0.05


def thinned(track: Track, most: int) -> Track:
    """Evenly spaced rows among those that have a position, the first and the last included."""
    rows = np.flatnonzero(np.isfinite(track.north_m + track.east_m + track.depth_m + track.cov_ne_m2.sum(axis=(1, 2))))
    return track.take(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.int64)])


def _path_m(path: BeaconPath, most: int) -> Floats:
    points_m = np.column_stack([path.north_m, path.east_m, np.zeros(len(path))])
    points_m = points_m[np.isfinite(points_m).all(axis=1)]
    # The means of short stretches, since its GNSS scribbles.
    stretches = np.array_split(points_m, max(min(most // 10, len(points_m) // 5), 1)) if len(points_m) else []
    return np.array([stretch.mean(axis=0) for stretch in stretches]).reshape(-1, 3)


def _craft_markers(header: Header, paths_m: Mapping[str, Floats], extent: Extent) -> list[Marker]:
    """The path of each moving beacon, dim beside the track. Its name is clear of both, on a line from its end."""
    drawn, pixel_m, dim = [], extent.pixel_m, (*CRAFT_COLOUR[:3], 0.45)
    for number, (name, path_m) in enumerate(paths_m.items()):
        if len(path_m):
            end_m, size_m = path_m[-1].tolist(), (8 * pixel_m,) * 3
            foot_m, name_m = extent.behind_m(end_m, 45), extent.behind_m(end_m, 70)
            drawn += [
                markers.line(header, "craft paths", path_m, 1.5 * pixel_m, dim, number),
                markers.marker(
                    header, "craft", number, Marker.SPHERE, size_m, CRAFT_COLOUR, pose=markers.pose(end_m, 0)
                ),
                markers.line(header, "lines to names", [end_m, foot_m], pixel_m, (1, 1, 1, 0.4), number),
                markers.label(header, "craft names", number, name, name_m, pixel_m, CRAFT_COLOUR),
            ]
    return drawn


class SmootherNode(IsurusNode):
    def __init__(self) -> None:
        super().__init__("smoother")
        self.declare_frames("map")
        self._bag = self.parameter("bag", "", "The recording: a bag, or a folder of tables.")
        self._mission_path = self.parameter("mission", "", "The mission file, if it is not the recording's own.")
        self._method = self.parameter("method", "full", "The estimator: full or paper.")
        self._most_poses = self.parameter("max_poses", 3000, "The paths and the track are thinned to this many poses.")
        self._most_ellipses = self.parameter("max_ellipses", 200, "How many 95 % ellipses are drawn.")
        self._out = self.parameter("out", "", "A folder for the files and the report. If empty, none are written.")
        self._config = self.parameter("rviz_config", "", "A file to write with a view of the result. May be empty.")
        self._replay_speed = self.parameter("replay_speed", 10.0, "Times real time of the replay; 0 for none.")
        corners = self.names(
            "extent", "What an open RViz shows: the least north, east and depth, and the greatest. Else the result."
        )
        try:
            self._extent = Extent.around(np.array(corners, float).reshape(2, 3)) if corners else None
        except ValueError:
            raise InputError(f"smoother: the extent is {' '.join(corners)}, and must be six numbers") from None
        if not self._bag:
            raise InputError("smoother: the parameter bag must name a recording")
        if self._method not in get_args(Method):
            raise InputError(f"smoother: the method is {self._method}, and can be {' or '.join(get_args(Method))}")

    def work(self) -> None:
        dive, verdict = self._smooth()
        solution = dive.solution
        # A table's clock may lie outside what a stamp can hold.
        self._start_s = solution.start_s if 0 <= solution.start_s < 2**31 - solution.smoothed.time_s[-1] else 0.0
        self.set_epoch(round(self._start_s * 1e9))
        self.advertise(*topics.SMOOTHER_OUTPUTS, topics.UNCERTAINTY, topics.TF_STATIC)
        # RViz knows only frames that a transform names.
        self.send(topics.TF_STATIC, self.encoder.map_ned_transform())

        smoothed = thinned(solution.smoothed, self._most_poses)
        header = self._header(solution.smoothed.time_s[-1])
        poses = self._poses(smoothed)
        self.send(topics.SMOOTHED_PATH, PathMessage(header=header, poses=poses))
        realtime = thinned(solution.realtime, self._most_poses)
        self.send(topics.REALTIME_PATH, PathMessage(header=header, poses=self._poses(realtime)))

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
        paths_m = {name: _path_m(path, self._most_poses) for name, path in solution.beacon_paths.items()}
        extent = self._extent or Extent.around([*positions_m(smoothed), *beacons.values(), *chain(*paths_m.values())])
        drawn = markers.beacon_markers(timeless, beacons, extent.pixel_m)
        if self._extent:  # the view of the dive shows the names and the craft already
            drawn = [marker for marker in drawn if not marker.text]
        else:
            drawn += _craft_markers(timeless, paths_m, extent)
        self.send(topics.BEACONS, MarkerArray(markers=drawn))
        chart = solution.chart or dive.log.chart
        if chart and len(smoothed) and not self._extent:  # the view of the dive has its own
            shape = chart_shape(chart, positions_m(smoothed), 0.0 if solution.chart else None)
            self.advertise(topics.CHART)
            self.send(topics.CHART, MarkerArray(markers=[markers.shape_marker(timeless, shape)]))
        if len(smoothed):
            picture = Picture(timeless, smoothed, realtime, extent)
            self.send(topics.UNCERTAINTY, MarkerArray(markers=picture.overview(verdict.headline, bool(self._extent))))
            if self._replay_speed:
                self.advertise(topics.REPLAY, topics.TF)
                self.every(_FRAME_PERIOD_S, partial(self._replay, picture, smoothed, extent.pixel_m, time.monotonic()))
        if self._config:
            self._write_config(Path(self._config).expanduser(), extent)
        self.get_logger().info(
            f"smoothed {solution.smoothed.time_s[-1]:.0f} s; the result stays published until stopped"
        )
        self.spin()

    def _smooth(self) -> tuple[Dive, Verdict]:
        log_path, say = Path(self._bag).expanduser(), self.get_logger()
        settings = Settings(
            Path(self._mission_path).expanduser() if self._mission_path else None, cast(Method, self._method)
        )
        say.info(f"smoothing {log_path}")
        if self._out:
            out = Path(self._out).expanduser()
            dive, verdict = smooth_into(out, log_path, settings, Delivery())
        else:
            dive = smooth_log(log_path, settings)
            verdict = judge(dive, None)
        for finding in dive.findings:
            if finding.severity != "info":
                say.warning(printable(f"{finding.message.removesuffix('.')}. {finding.cure}"))
        say.info(f"{verdict.headline}. The median 95 % radius is {np.nanmedian(dive.radius_95_m):.2f} m.")
        for reason in verdict.reasons:
            say.info(reason)
        if self._out:
            say.info(f"Report: {out / 'report.html'}")
        return dive, verdict

    def _write_config(self, path: Path, extent: Extent) -> None:
        frame = self.encoder.frame
        text = rviz_config(frame("map"), extent, frame(_REPLAYED), extent.distance_m / 4, live=False)
        # The launch starts RViz as soon as the file is there, so it must appear whole.
        draft = path.with_name(path.name + ".new")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)

    def _replay(self, picture: Picture, track: Track, pixel_m: float, began_s: float) -> None:
        """Flies the track over and over, so that RViz has a vehicle to follow."""
        time_s = track.time_s[0] + (time.monotonic() - began_s) * self._replay_speed % max(np.ptp(track.time_s), 1.0)
        row = min(int(np.searchsorted(track.time_s, time_s)), len(track) - 1)
        north_m, east_m, depth_m = at_m = [np.interp(time_s, track.time_s, axis) for axis in positions_m(track).T]
        header, heading_rad = Header(frame_id=self.encoder.frame("map")), float(track.heading_rad[row])
        link = "map", _REPLAYED, (east_m, north_m, -depth_m, *quaternion_of(heading_rad, 0.0, 0.0))
        # On the node's own clock, since a transform whose stamp goes back is dropped.
        now_s = (self.get_clock().now().nanoseconds - self.encoder.epoch_ns) / 1e9
        self.send(topics.TF, self.encoder.transforms(now_s, [link]))
        size_m, pose = (22 * pixel_m, 6 * pixel_m, 6 * pixel_m), markers.pose(at_m, heading_rad)
        vehicle = markers.marker(header, "vehicle", 0, Marker.SPHERE, size_m, (1.0, 0.3, 1.0, 1.0), pose=pose)
        self.send(topics.REPLAY, MarkerArray(markers=[vehicle, *picture.rings(row, "replayed", 0)]))

    def _header(self, time_s: float) -> Header:
        stamp = Time(nanoseconds=max(self.encoder.stamp_ns(time_s), 0)).to_msg()
        return Header(stamp=stamp, frame_id=self.encoder.frame("map"))

    def _poses(self, track: Track) -> list[PoseStamped]:
        columns = track.north_m, track.east_m, track.depth_m, track.heading_rad, track.pitch_rad, track.roll_rad
        return [
            PoseStamped(header=self._header(time_s), pose=markers.pose(row[:3], *row[3:]))
            for time_s, *row in np.column_stack([track.time_s, *columns]).tolist()
        ]


main = SmootherNode.main
