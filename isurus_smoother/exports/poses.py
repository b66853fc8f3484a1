"""The track as poses, for evo, MB-System and ROS."""

import json
from pathlib import Path

import numpy as np
import yaml

from isurus_core.arrays import Floats
from isurus_core.mission import dump_mission
from isurus_core.mission.files import dump_yaml
from isurus_core.track import Track
from isurus_smoother.exports.maps import utc
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.folders import with_names_only
from isurus_smoother.results.marks import verdict_comment, verdict_summary
from isurus_smoother.results.tables import compass_degrees, geodetic_columns
from isurus_smoother.results.verdict import Verdict

_POSES_AT_ONCE = 100_000  # 70 MB of messages


def write_tum(folder: Path, dive: Dive, verdict: Verdict) -> None:
    from isurus_core.messages.convert import quaternions_of

    track = _posed(dive)
    xyzw = np.column_stack(quaternions_of(track.heading_rad, track.pitch_rad, track.roll_rad))
    rows = np.c_[track.time_s + dive.solution.start_s, track.east_m, track.north_m, -track.depth_m, xyzw]
    header = f"t x y z qx qy qz qw (east, north, up; the body is forward, left, up)\n{json.dumps(dive.provenance)}"
    header += f"\n{verdict_comment(verdict)}"
    np.savetxt(folder / "trajectory.tum", rows, "%.6f" + " %.4f" * 3 + " %.9f" * 4, header=header)


def write_mbsystem(folder: Path, dive: Dive, verdict: Verdict) -> None:
    """Navigation format 9 of `mbprocess`. The draft is the vehicle's depth, and heave is in it."""
    track = _posed(dive)
    instants, firsts = np.unique(utc(track.time_s + dive.solution.start_s), return_index=True)
    track = track.take(firsts)
    place = geodetic_columns(dive.solution.plane, track.north_m, track.east_m)
    values = np.c_[
        instants.astype(np.int64) / 1e6,
        place["longitude"],
        place["latitude"],
        compass_degrees(track.heading_rad),
        3.6 * np.hypot(*_velocity_mps(track)),
        track.depth_m,
        np.degrees(track.roll_rad),
        np.degrees(track.pitch_rad),
    ]
    form = "%s %s %s %s %s %s %.6f %.9f %.9f %.4f %.3f %.4f %.3f %.3f 0.0\n"
    with (folder / "trajectory.mbnav").open("w", encoding="ascii", newline="") as file:
        if not verdict.passed:  # mbprocess skips a line that does not begin with numbers
            file.write(f"# {verdict_comment(verdict)}\n")
        for iso, row in zip(np.datetime_as_string(instants).tolist(), values.tolist(), strict=True):
            file.write(form % (iso[:4], iso[5:7], iso[8:10], iso[11:13], iso[14:16], iso[17:], *row))


def write_bag(folder: Path, dive: Dive, verdict: Verdict) -> None:
    from isurus_core.messages import topics
    from isurus_core.messages.bag import BagWriter

    track = _posed(dive)
    odometry = topics.NAV_ODOMETRY._replace(name="smoother/odometry")
    mission_text = dump_yaml(with_names_only(yaml.safe_load(dump_mission(dive.mission))))
    with BagWriter(folder / "trajectory_bag", mission_text, round(dive.solution.start_s * 1e9)) as bag:
        for name, record in (("provenance", dive.provenance), ("verdict", verdict_summary(verdict))):
            topic = topics.MISSION._replace(name=f"smoother/{name}")
            bag.write(topic, bag.encoder.stamp_ns(track.time_s[0]), bag.encoder.text(json.dumps(record)))
        for first in range(0, len(track), _POSES_AT_ONCE):
            bag.write_all(odometry, *bag.encoder.odometries(track.take(slice(first, first + _POSES_AT_ONCE))))


def _posed(dive: Dive) -> Track:
    """None of these formats can say that a pose is unknown."""
    track = dive.written(dive.solution.smoothed)
    parts = track.north_m, track.east_m, track.depth_m, track.heading_rad, track.pitch_rad, track.roll_rad
    return track.take(np.isfinite(np.sum(parts, axis=0)))


def _velocity_mps(track: Track) -> tuple[Floats, Floats]:
    if len(track) < 2:
        return np.zeros(len(track)), np.zeros(len(track))
    return np.gradient(track.north_m, track.time_s), np.gradient(track.east_m, track.time_s)
