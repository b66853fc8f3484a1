"""A lab's kind of sensor nodes. They take the simulator's measurements from /raw, and publish them their own way."""

import math
import signal
import subprocess
import sys

import numpy as np
from scipy.spatial.transform import Rotation

INPUTS = {
    "attitude": {"topic": "/ahrs/imu", "frame": "ned"},
    "depth": "/bar30/depth",
    "velocity": "/dvl/odom",
    "propeller": {"topic": "/joint_states", "fields": {"rpm": {"field": "velocity[screw]", "unit": "rad/s"}}},
    "ranges": {
        "topic": "/modem/reply",
        "fields": {
            "beacon": "source",
            "travel_time": {"field": "ticks", "unit": "us"},
            "valid": {"field": "flags", "bits": 4},
        },
    },
}
MOUNTS = {"lbl": {"forward": 0.8}, "depth": {"down": 0.2}}  # which only tf tells the nodes of
IMU_PERIOD_S = 0.005
_PACKAGE = {
    "msg/Reply.msg": "std_msgs/Header header\nstring<=8 source\nuint32 ticks\nuint8 flags\nfloat32[] snr\n",
    "package.xml": """<package format="3">
  <name>lab_msgs</name><version>0.0.0</version><description>A modem's reply</description>
  <maintainer email="isurus@example.invalid">The Isurus project</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(lab_msgs)
find_package(ament_cmake REQUIRED)
find_package(std_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(lab_msgs msg/Reply.msg DEPENDENCIES std_msgs)
ament_package()
""",
}


def build_messages(folder):
    """Builds lab_msgs, and returns the folders that must be added to each of the environment's paths."""
    for name, text in _PACKAGE.items():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "source" / name).write_text(text)
    options = [f"-DPython3_EXECUTABLE={sys.executable}", f"-DCMAKE_INSTALL_PREFIX={folder / 'install'}"]
    for step in ["-S", "source", "-B", "build", *options], ["--build", "build", "-j2"], ["--install", "build"]:
        done = subprocess.run(["cmake", *step], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    python = next((folder / "install").rglob("lab_msgs/__init__.py")).parents[1]
    return {"PYTHONPATH": python, "LD_LIBRARY_PATH": folder / "install" / "lib"}


def main():
    import rclpy
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
    from lab_msgs.msg import Reply
    from nav_msgs.msg import Odometry
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from rclpy.time import Time
    from sensor_msgs.msg import Imu, JointState
    from std_msgs.msg import Float32, Header, String
    from tf2_msgs.msg import TFMessage

    from isurus_core.ingest.own_topics import Decoder
    from isurus_core.messages import topics
    from isurus_core.ros import qos
    from isurus_core.ros.node import message_class

    rclpy.init()
    node, decoder = rclpy.create_node("lab"), Decoder(0)
    best_effort = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
    kinds = {"/ahrs/imu": Imu, "/bar30/depth": Float32, "/dvl/odom": Odometry, "/joint_states": JointState}
    kinds |= {"/modem/reply": Reply, "/leak": String}
    send = {name: node.create_publisher(kind, name, best_effort).publish for name, kind in kinds.items()}
    half_roll, dvl_turn = Rotation.from_euler("x", 180, degrees=True), Rotation.from_euler("z", 45, degrees=True)
    earlier = []

    def header(time_s, frame):
        return Header(stamp=Time(nanoseconds=round(time_s * 1e6) * 1000).to_msg(), frame_id=frame)

    def parts(kind, values):
        return kind(**dict(zip("xyzw", map(float, values), strict=False)))

    def link(child, place_m, turn):
        made = TransformStamped(header=header(0, "base_link"), child_frame_id=child)
        made.transform.translation, made.transform.rotation = parts(Vector3, place_m), parts(Quaternion, turn.as_quat())
        return made

    def attitude(sample):
        first, earlier[:] = np.array(earlier or sample), sample
        step = np.array(sample) - first
        step[1] = math.remainder(step[1], math.tau)
        count = max(round(step[0] / IMU_PERIOD_S), 1)
        rows = first + np.outer(np.arange(1, count + 1) / count, step)
        for row, turn in zip(rows, (Rotation.from_euler("ZYX", rows[:, 1:]) * half_roll).as_quat(), strict=True):
            send["/ahrs/imu"](Imu(header=header(row[0], "imu_link"), orientation=parts(Quaternion, turn)))

    def velocity(sample):
        message = Odometry(header=header(sample.time_s, "odom"), child_frame_id="a50")
        message.twist.twist.linear = parts(Vector3, dvl_turn.inv().apply(half_roll.apply(sample[1:])))
        send["/dvl/odom"](message)

    def propeller(sample):
        speeds = [0.1, sample.rpm * math.tau / 60]
        send["/joint_states"](JointState(header=header(sample.time_s, ""), name=["rudder", "screw"], velocity=speeds))

    def reply(sample):
        head, name = header(sample.time_s, "modem"), sample.beacon.lower()
        send["/modem/reply"](Reply(header=head, source=name, ticks=round(sample.value * 1e6), flags=5, snr=[9.0]))
        send["/leak"](String(data="dry"))

    def hearer(topic, take):
        return lambda data: take(decoder.decode(topic, data))

    level = Rotation.identity()
    links = [link("imu_link", [0, 0, 0], half_roll), link("a50", [0, 0, 0], dvl_turn)]
    links += [link("modem", [0.8, 0, 0], level), link("bar30", [0, 0, -0.2], level)]
    node.create_publisher(TFMessage, "/tf_static", qos.LATCHED).publish(TFMessage(transforms=links))
    for topic, take in {
        topics.IMU: attitude,
        topics.PRESSURE: lambda sample: send["/bar30/depth"](Float32(data=sample.depth_m)),
        topics.DVL: velocity,
        topics.PROPELLER: propeller,
        topics.LBL: reply,
    }.items():
        node.create_subscription(message_class(topic), f"/raw/{topic.name}", hearer(topic, take), 100, raw=True)
    node.create_publisher(DiagnosticArray, "/diagnostics", 1)  # by which the simulator knows that it is ready
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
