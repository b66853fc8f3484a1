"""What is packed without ROS, against the types that colcon generated."""

import json
import math
from pathlib import Path

import isurus
import numpy as np
import pytest
from ament_index_python import get_package_prefix, get_package_share_directory
from message_samples import EPOCH_NS, SAMPLES
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages.definitions import ON_HUMBLE, own_definitions, typestore
from isurus_core.messages.encode import Encoder
from isurus_core.ros.node import message_class
from isurus_core.track import Track
from isurus_smoother.nodes.uncertainty import ellipses


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: type(sample).__name__)
def test_rclpy_reads_what_we_pack_and_we_read_what_it_packs(sample):
    decoder = Decoder(EPOCH_NS)
    (topic, data), *views = Encoder(EPOCH_NS, "auv").encode(sample)
    again = serialize_message(deserialize_message(data, message_class(topic)))
    np.testing.assert_equal(tuple(decoder.decode(topic, again)), tuple(decoder.decode(topic, data)))
    for topic, data in views:
        assert deserialize_message(data, message_class(topic)).pose.pose.position.x == sample.east_m


@pytest.mark.skipif(ON_HUMBLE, reason="Humble has no type hashes")
@pytest.mark.parametrize("name", own_definitions())
def test_a_bag_holds_the_real_type_hash(name):
    description = Path(get_package_share_directory("isurus"), name.removeprefix("isurus/") + ".json")
    hashes = {row["type_name"]: row["hash_string"] for row in json.loads(description.read_text())["type_hashes"]}
    assert typestore().hash_rihs01(name) == hashes[name]


@pytest.mark.parametrize(
    ("package", "launch"),
    [("isurus_sim", "survey"), ("isurus_sim", "hil"), ("isurus_nav", "hil"), ("isurus_smoother", "smooth")],
)
def test_ros2_launch_can_find_each_file(package, launch):
    assert Path(get_package_prefix(package), "share", package, "launch", f"{launch}.launch.py").is_file()


def test_a_long_ellipse_at_bearing_030_is_drawn_that_way():
    along = np.array([math.cos(math.pi / 6), math.sin(math.pi / 6)])
    covariance = 99 * np.outer(along, along) + np.eye(2)
    one = dict.fromkeys(("time_s", "north_m", "east_m", "depth_m", "heading_rad", "pitch_rad", "roll_rad"), np.ones(1))
    (marker,) = ellipses(Header(), Track(**one, cov_ne_m2=covariance[None]))
    assert (marker.scale.x, marker.scale.y) == pytest.approx((48.95, 4.895), 1e-3)
    assert math.degrees(2 * math.atan2(marker.pose.orientation.z, marker.pose.orientation.w)) == pytest.approx(60)


def test_colcon_installs_every_file_of_the_python_packages():
    root, site = Path(__file__).resolve().parents[2], Path(isurus.__file__).parents[1]
    files = [path for path in root.glob("isurus_*/**/*") if path.is_file() and "__pycache__" not in path.parts]
    assert [path for path in files if not (site / path.relative_to(root)).is_file()] == []
    assert len(list(site.glob("isurus_core/messages/msg/*.msg"))) == len(own_definitions())
