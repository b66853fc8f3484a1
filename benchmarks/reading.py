"""How fast a 2 h bag loads beside `rosbags`, and what 2 GB of camera images in it do to the peak memory."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from isurus_core.messages.bag import BagWriter
from isurus_core.messages.definitions import typestore
from isurus_core.messages.topics import Topic
from isurus_core.readers import examine, read_log

CAMERA = Topic("camera/image", "sensor_msgs/msg/Image")
IMAGE_BYTES = 10**6
# The kernel's own high-water mark. Unlike ru_maxrss, it is not inherited from the parent.
PEAK = """
import re, sys
from pathlib import Path
from isurus_core.readers import read_log
read_log(Path(sys.argv[1]))
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def decode_with_rosbags(bag: Path, topics: set[str]) -> None:
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages([each for each in reader.connections if each.topic in topics]):
            reader.deserialize(data, connection.msgtype)


def add_images(bag: Path, folder: Path, count: int) -> None:
    """A copy of the bag, with images of noise, which does not compress, spread through it."""
    store, noise = typestore(), np.random.default_rng(1)
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](0, 0), "camera")
    with (bag / "bag_0.mcap").open("rb") as file, BagWriter(folder, None, 0) as writer:
        reader = make_reader(file)
        every = reader.get_summary().statistics.message_count // count
        for number, (schema, channel, message) in enumerate(reader.iter_messages(log_time_order=False)):
            writer.write(Topic(channel.topic, schema.name), message.log_time, message.data)
            if number % every == 0:
                pixels = np.frombuffer(noise.bytes(IMAGE_BYTES), np.uint8)
                image = store.types[CAMERA.type](header, 1000, 1000, "mono8", 0, 1000, pixels)
                writer.write(CAMERA, message.log_time, bytes(store.serialize_cdr(image, CAMERA.type)))


def peak_mb(bag: Path) -> float:
    return int(subprocess.run([sys.executable, "-c", PEAK, bag], check=True, capture_output=True).stdout) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000, help="of 1 MB each")
    images = parser.parse_args().images
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate = [sys.executable, "-m", "isurus_tools", "simulate", "aveiro", "--out", str(folder / "run")]
        subprocess.run(simulate, check=True, capture_output=True)
        bag = folder / "run" / "bag"
        topics = set(examine(bag).labels.values())
        ours_s, theirs_s = [], []
        for _ in range(3):
            for times_s, load in (
                (ours_s, lambda: read_log(bag)),
                (theirs_s, lambda: decode_with_rosbags(bag, topics)),
            ):
                began_s = time.process_time()
                load()
                times_s.append(time.process_time() - began_s)
        print(f"read_log, checks included: {min(ours_s):.2f} s of CPU")
        print(f"rosbags, decoding the same {len(topics)} topics: {min(theirs_s):.2f} s")
        print(f"ratio: {min(ours_s) / min(theirs_s):.2f} (target: at most 1.3)")
        add_images(bag, folder / "images", images)
        size_gb = (folder / "images" / "bag_0.mcap").stat().st_size / 1e9
        plain_mb, with_images_mb = peak_mb(bag), peak_mb(folder / "images")
        print(f"peak memory: {plain_mb:.0f} MB; with the images, in a bag of {size_gb:.2f} GB: {with_images_mb:.0f} MB")
        print(f"ratio: {with_images_mb / plain_mb:.2f} (target: under 2)")


if __name__ == "__main__":
    main()
