"""What keeps the files of a long and fast log small."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from results_helpers import START_S, dive_of, isurus, track_through, write_tables
from rosbags.highlevel import AnyReader

from isurus_core.frames import radius_95
from isurus_smoother.exports import EXPORTS
from isurus_smoother.exports.simplified import simplified
from isurus_smoother.results.rate import rate_of_exports, thinned
from isurus_smoother.results.verdict import judge


def circling(step_s):
    """To starboard at 0.02 rad/s, at a speed of 1 m/s."""
    track = track_through([(0, 0), (600, 0)], step_s)
    turned_rad = 0.02 * track.time_s
    place = {"north_m": 50 * np.sin(turned_rad), "east_m": 50 - 50 * np.cos(turned_rad)}
    return replace(track, **place, heading_rad=turned_rad % (2 * np.pi))


def test_a_simplified_track_gives_the_place_at_any_time_within_its_accuracy():
    track = circling(0.01)
    time_s = track.time_s
    along_s = time_s - np.clip(time_s - 300, 0, 40)  # it stops on its way, which its shape does not show
    sigma_m = 0.1 + 0.5 * np.sin(time_s / 90) ** 2
    track = replace(
        track,
        north_m=np.interp(along_s, time_s, track.north_m),
        east_m=np.interp(along_s, time_s, track.east_m),
        depth_m=10 + 5 * np.sin(time_s / 20),
        cov_ne_m2=sigma_m[:, None, None] ** 2 * np.eye(2),
    )
    rows, radius_m = simplified(track), radius_95(track.cov_ne_m2)
    north_m, east_m, depth_m, radius_error_m = (
        np.abs(np.interp(time_s, time_s[rows], values[rows]) - values)
        for values in (track.north_m, track.east_m, track.depth_m, radius_m)
    )
    assert (np.hypot(north_m, east_m) <= radius_m / 2).all()
    assert depth_m.max() <= 0.1 and (radius_error_m <= 0.1 * radius_m).all()
    assert len(rows) < len(track) / 100


def test_thinning_keeps_the_ends_and_the_edges_of_a_gap():
    track = circling(0.1)
    track = track.take((track.time_s < 10.35) | ((track.time_s > 30.55) & (track.time_s < 33.25)))
    assert thinned(track, 0.5).time_s == pytest.approx([0, 2, 4, 6, 8, 10, 10.3, 30.6, 32, 33.2])


def test_only_a_track_that_is_both_long_and_fast_is_thinned_unasked():
    def rate_hz(length_s, step_s):
        return rate_of_exports(track_through([(0, 0), (length_s, 0)], step_s))[0]

    assert [rate_hz(3000, 0.01), rate_hz(1000, 0.01), rate_hz(30_000, 0.1)] == [10, np.inf, np.inf]


def test_the_rate_thins_each_track_and_changes_nothing_else(tmp_path):
    log = write_tables(tmp_path / "log", altitude={"time": np.arange(0.25, 120), "altitude": 20.0})
    options = "--method", "paper", "--accuracy", 0.9, "--export", "tum,mbsystem"
    assert isurus("smooth", log, *options, "--out", tmp_path / "whole") == 0
    assert isurus("smooth", log, *options, "--rate", 0.25, "--out", tmp_path / "thin") == 0
    for name in ("trajectory.csv", "realtime.csv"):
        whole, thin = (pd.read_csv(tmp_path / out / name) for out in ("whole", "thin"))
        assert "not_usable" in whole and thin.equals(whole[::8].reset_index(drop=True))
    for name, column in ("trajectory.tum", 0), ("trajectory.mbnav", 6):
        assert (np.loadtxt(tmp_path / "thin" / name)[:, column] - START_S).tolist() == [*range(0, 121, 4)]
    for name in ("summary.json", "samples/soundings.csv"):
        assert (tmp_path / "thin" / name).read_text() == (tmp_path / "whole" / name).read_text()
    assert isurus("smooth", log, "--rate", 0, "--out", tmp_path / "none") == 2


def test_the_bags_poses_have_their_speed_and_rate_of_turn(tmp_path):
    dive = dive_of(circling(0.2))
    EXPORTS["bag"].write(tmp_path, dive, judge(dive, None))
    with AnyReader([tmp_path / "trajectory_bag"]) as bag:
        topic = bag.topics["/smoother/odometry"]
        # From a time on, which goes by the file's index.
        late = bag.messages(topic.connections, start=round((START_S + 400) * 1e9))
        messages = [bag.deserialize(data, source.msgtype) for source, _, data in late]
    assert (topic.msgcount, len(messages)) == (3001, 1001)
    assert (messages[1].header.stamp.sec, messages[1].header.stamp.nanosec) == (START_S + 400, 200_000_000)
    twists = np.array([(m.twist.twist.linear.x, m.twist.twist.linear.y, m.twist.twist.angular.z) for m in messages])
    assert np.abs(twists - [1, 0, -0.02]).max() < 0.003
    assert messages[0].child_frame_id == "base_link" and messages[0].twist.covariance[::7].min() > 0
