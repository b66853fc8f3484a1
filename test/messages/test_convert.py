import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from message_samples import EPOCH_NS, ESTIMATE, SAMPLES, TRUTH
from scipy.spatial.transform import Rotation

from isurus_core.geodesy import TangentPlane
from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages import topics
from isurus_core.messages.convert import attitude_of, quaternion_of
from isurus_core.messages.definitions import typestore
from isurus_core.messages.encode import Encoder
from isurus_core.mission import Mission
from isurus_core.samples import AttitudeSample, DepthSample, VelocitySample


def parse(topic, data):
    message = typestore().deserialize_cdr(data, topic.type)
    assert bytes(typestore().serialize_cdr(message, topic.type)) == data
    return message


# Each length of frame name pads differently.
@pytest.mark.parametrize("namespace", ["x" * length for length in range(9)])
def test_every_sample_survives_its_message(namespace):
    for sample in SAMPLES:
        messages = Encoder(EPOCH_NS, namespace).encode(sample)
        for topic, data in messages:
            assert parse(topic, data).header.frame_id.startswith(namespace)
        back = Decoder(EPOCH_NS).decode(*messages[0])
        assert type(back) is type(sample)
        assert back.time_s == sample.time_s
        for got, given_value in zip(back, sample, strict=True):
            if isinstance(given_value, str | None):
                assert got == given_value
            else:
                np.testing.assert_allclose(got, given_value, rtol=0, atol=1e-13)


def test_east_nose_up_and_five_metres_deep_in_rep_103():
    truth = TRUTH._replace(north_m=1, east_m=2, depth_m=5, heading_rad=math.pi / 2, pitch_rad=0.2, roll_rad=0)
    odometry = parse(*Encoder(0).encode(truth)[1])
    at, q = odometry.pose.pose.position, odometry.pose.pose.orientation
    assert (at.x, at.y, at.z) == (2, 1, -5)
    nose = Rotation.from_quat([q.x, q.y, q.z, q.w]).apply([1, 0, 0])
    assert nose == pytest.approx([math.cos(0.2), 0, math.sin(0.2)])
    assert odometry.twist.twist.linear.y == -truth.starboard_mps
    assert odometry.twist.twist.angular.z == -truth.yaw_rate_radps


def test_odometry_has_its_covariance_in_enu_and_its_twist_in_the_body():
    estimate = ESTIMATE._replace(heading_rad=0, pitch_rad=0, velocity_north_mps=1.5, velocity_east_mps=0.2)
    odometry = parse(*Encoder(0, "auv").encode(estimate)[1])
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("auv/map", "auv/base_link")
    cross = estimate.cov_north_east_m2
    expected = [[estimate.var_east_m2, cross], [cross, estimate.var_north_m2]]
    assert odometry.pose.covariance.reshape(6, 6)[:2, :2].tolist() == expected
    assert (odometry.twist.twist.linear.x, odometry.twist.twist.linear.y) == (1.5, -0.2)


def test_without_a_position_there_is_no_odometry_and_no_map_transform():
    estimate = ESTIMATE._replace(north_m=math.nan, east_m=math.nan)
    assert [topic for topic, _ in Encoder(0).encode(estimate)] == [topics.NAV_STATE]
    links = parse(topics.TF, Encoder(0).estimate_transforms(estimate)).transforms
    assert [link.child_frame_id for link in links] == ["base_link"]


def test_the_transforms_chain_to_the_estimate():
    body, odom = parse(topics.TF, Encoder(0, "a").estimate_transforms(ESTIMATE)).transforms
    assert (odom.header.frame_id, odom.child_frame_id, body.header.frame_id) == ("a/map", "a/odom", "a/odom")
    assert odom.transform.translation.x + body.transform.translation.x == pytest.approx(ESTIMATE.east_m)
    assert body.transform.translation.y == ESTIMATE.odom_north_m


def test_the_fix_is_the_estimate_on_the_globe():
    plane = TangentPlane(40.64, -8.79)
    fix = parse(topics.NAV_FIX, Encoder(0).fix(ESTIMATE, plane))
    assert plane.to_local(fix.latitude, fix.longitude) == pytest.approx((ESTIMATE.north_m, ESTIMATE.east_m), abs=1e-3)
    assert fix.position_covariance[[0, 1, 3, 4]].tolist() == [0.7, 0.1, 0.1, 0.5]


@given(st.floats(0, 6.28), st.floats(-1.5, 1.5), st.floats(-3.1, 3.1))
def test_quaternions_are_the_ned_rotation_between_swapped_axes(heading, pitch, roll):
    enu_R_ned = Rotation.from_quat([0.5**0.5, 0.5**0.5, 0, 0])
    expected = enu_R_ned * Rotation.from_euler("ZYX", [heading, pitch, roll]) * Rotation.from_quat([1, 0, 0, 0])
    quaternion = quaternion_of(heading, pitch, roll)
    assert (expected.inv() * Rotation.from_quat(quaternion)).magnitude() < 1e-12
    back = attitude_of(*(3 * part for part in quaternion))
    assert 0 <= back[0] < math.tau
    assert math.remainder(back[0] - heading, math.tau) == pytest.approx(0, abs=1e-12)
    assert back[1:] == pytest.approx((pitch, roll), abs=1e-12)


def test_an_attitude_that_is_not_one_stays_nan():
    assert np.isnan(attitude_of(0, 0, 0, 0)).all()
    assert math.isnan(Decoder(0).decode(*Encoder(0).encode(AttitudeSample(1, math.inf))[0]).heading_rad)


def test_instruments_read_as_the_mission_says_they_are_mounted_and_zeroed():
    mission = Mission(mounts={"compass": {"yaw_deg": 90}, "dvl": {"yaw_deg": 45}}, surface_pressure=80e3)
    cases = [
        (AttitudeSample(1, 0.1, 0, 0.2), (1, 0.1 + math.pi / 2, -0.2, 0)),
        (VelocitySample(1, 2**0.5, 0, 0.1), (1, 1, -1, 0.1)),
        (DepthSample(1, 3), (1, 3 - 21325 / 1025 / 9.80665)),
    ]
    for body, reading in cases:
        message = Encoder(0, mission=mission).encode(body)[0]
        assert Decoder(0).decode(*message) == pytest.approx(reading, abs=1e-12)
        assert Decoder(0, mission).decode(*message) == pytest.approx(body, abs=1e-12)
