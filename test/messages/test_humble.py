import os
import subprocess
import sys
from pathlib import Path

from rosbags.typesys import Stores, get_typestore

from isurus_core.messages import topics
from isurus_core.readers import read_log

ON_HUMBLE = """
from pathlib import Path
from rosbags.typesys import Stores, get_typestore
from isurus_core.messages import topics
from isurus_core.messages.bag import BagWriter
from isurus_core.ingest.own_topics import Decoder
from isurus_core.payload import AltitudeSample
from isurus_core.samples import AttitudeSample, DepthSample, PropellerSample

humble = get_typestore(Stores.ROS2_HUMBLE)
with BagWriter(Path("bag"), "{}", 10**18) as bag:
    for t in range(20):
        bag.record(t, [AttitudeSample(t, t / 9, 0, 0), DepthSample(t, 2), PropellerSample(t, 900)])
        bag.record(t, [AltitudeSample(t, 7.5)])
((_, ours),) = bag.encoder.encode(AltitudeSample(1, 7.5))
theirs = bytes(humble.serialize_cdr(humble.deserialize_cdr(ours, topics.ALTITUDE.type), topics.ALTITUDE.type))
assert ours == theirs and Decoder(10**18).decode(topics.ALTITUDE, theirs) == (1, 7.5)
"""


def test_on_humble_a_range_is_humbles_and_its_bag_opens_elsewhere(tmp_path):
    root = str(Path(__file__).resolve().parents[2])
    environment = os.environ | {"ROS_DISTRO": "humble", "PYTHONPATH": f"{root}:{os.environ.get('PYTHONPATH', '')}"}
    subprocess.run([sys.executable, "-c", ON_HUMBLE], cwd=tmp_path, env=environment, check=True)
    assert read_log(tmp_path / "bag")[0].payload["altitude"].altitude_m.tolist() == [7.5] * 20


def test_no_other_type_that_we_pack_differs_on_humble():
    humble, jazzy = get_typestore(Stores.ROS2_HUMBLE), get_typestore(Stores.ROS2_JAZZY)
    used = {topic.type for topic in vars(topics).values() if isinstance(topic, topics.Topic)} & jazzy.types.keys()
    differing = {name for name in used if humble.hash_rihs01(name) != jazzy.hash_rihs01(name)}
    assert len(used) > 10 and differing == {"sensor_msgs/msg/Range"}
