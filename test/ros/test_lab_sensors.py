"""Other people's sensor nodes, types and transforms."""

import math
import os
import subprocess
import sys
import time
from collections import Counter

import lab_vehicle
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Vector3
from isurus.srv import SetPosition
from ros_graph import bag_messages, rms_errors_m, running, scenario_file, seconds, statuses, values
from scipy.spatial.transform import Rotation
from std_msgs.msg import Float64

from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.topics import Topic
from isurus_core.readers import examine, read_log
from isurus_core.ros import qos
from isurus_core.samples import AttitudeSample, DepthSample, GnssSample, UsblSample
from isurus_nav.sources import SENSORS
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_tools.graph.hil import HIL


def test_a_mission_on_a_labs_sensors_is_as_accurate_as_on_our_own(tmp_path, monkeypatch):
    for name, folder in lab_vehicle.build_messages(tmp_path / "lab_msgs").items():
        monkeypatch.setenv(name, str(folder), prepend=os.pathsep)
    short = {
        "lawnmower": None,
        "plan": [{"north": 0, "east": 10}, {"north": 25, "east": 15}],
        "mounts": lab_vehicle.MOUNTS,
    }
    scenario = scenario_file(tmp_path, "demo", short | {"simulation.sensors.dvl": {}})
    (tmp_path / "direct").mkdir()
    record(load_scenario(scenario), 1, tmp_path / "direct")
    keys = {key: value for key, value in yaml.safe_load(scenario.read_text()).items() if key != "mounts"}
    (tmp_path / "lab.yaml").write_text(yaml.safe_dump(keys | {"inputs": lab_vehicle.INPUTS, "record": ["/leak"]}))

    theirs = dict.fromkeys(["compass", "depth", "dvl", "propeller", "lbl"], "outside")
    rows = {row.name: row for row in HIL.nodes(scenario=scenario, out=tmp_path / "run", speed=2, **theirs)}
    rows["sensors"].parameters["leave_out"] = ""
    rows["sensors"].remappings.update({SENSORS[name].name: f"/raw/{SENSORS[name].name}" for name in theirs})
    rows["dynamics"].parameters["wait_for"] += ",lab"
    for name in "navigation", "autopilot", "logger":
        rows[name].parameters["mission"] = str(tmp_path / "lab.yaml")
    with running(rows.values(), tmp_path) as graph, subprocess.Popen([sys.executable, lab_vehicle.__file__]) as lab:
        try:
            graph.wait()
        finally:
            lab.kill()
        assert "the vehicle completed" in graph.output

    direct, on_theirs = (rms_errors_m(tmp_path / name, after_s=10) for name in ("direct", "run"))
    print("live and smoothed RMS on our topics", direct, "and on the lab's", on_theirs)
    assert (np.array(on_theirs) <= 1.2 * np.array(direct)).all()

    recording = examine(tmp_path / "run" / "bag")
    # The depths have no stamps, and two may arrive within one tick of the simulated clock.
    assert {finding.code for finding in recording.log.findings if finding.severity != "info"} <= {"repeated_times"}
    assert np.median(np.diff(recording.log.attitude.time_s)) == pytest.approx(lab_vehicle.IMU_PERIOD_S)
    assert (recording.mission.mounts.lbl.forward, recording.mission.mounts.depth.down) == (0.8, 0.2)
    types = {channel.topic: channel.type for channel in recording.bag.channels}
    assert (types["/modem/reply"], types["/leak"]) == ("lab_msgs/msg/Reply", "std_msgs/msg/String")
    messages = bag_messages(tmp_path / "run" / "bag")
    assert {reply.source for reply in messages["/modem/reply"]} == {"b1", "b2", "b3"}
    children = Counter(link.child_frame_id for each in messages["/tf_static"] for link in each.transforms)
    assert children["imu_link"] == children["gnss_link"] == 1
    true = {round(seconds(m), 3): m for m in messages["/truth/state"]}
    pairs = [(m, true[at_s]) for m in messages["/nav/state"] if (at_s := round(seconds(m), 3)) in true]
    off = [(math.remainder(a.yaw - b.yaw, math.tau), a.pitch - b.pitch, a.position.z - b.position.z) for a, b in pairs]
    assert (np.nanmedian(np.abs(off), axis=0) < [0.05, 0.02, 0.05]).all()


MISSION = """
origin: {latitude: 40.64, longitude: -8.79}
inputs:
  attitude: {topic: ahrs/imu, frame: ned}
  depth: depth_pose
"""


def test_wrong_types_late_stamps_and_another_nodes_transforms(tmp_path):
    (tmp_path / "mission.yaml").write_text(MISSION)
    with running(HIL.nodes(mission=tmp_path / "mission.yaml", out=tmp_path / "run"), tmp_path) as graph:
        probe = graph.probe
        diagnostics, states, moving = map(probe.collect, (topics.DIAGNOSTICS, topics.NAV_STATE, topics.TF))

        def status(name):
            return statuses(diagnostics, "navigation")[name]

        imu, fix = probe.publisher(topics.IMU._replace(name="/auv/ahrs/imu")), probe.publisher(topics.GNSS)
        pose = probe.publisher(Topic("depth_pose", "geometry_msgs/msg/PoseStamped"))
        motor = probe.publisher(Topic("propeller", "geometry_msgs/msg/Vector3"))
        # An ENU quaternion of these angles is the NED one of heading 030 and nose up 5.
        as_ned = math.radians(60), math.radians(-5), 0.0
        tasks = [
            lambda now_s: imu.publish(Encoder(0).encode(AttitudeSample(now_s, *as_ned))[0][1]),
            lambda now_s: fix.publish(Encoder(0).encode(GnssSample(now_s, 40.64, -8.79))[0][1]),
            lambda _: motor.publish(Vector3(x=1000.0)),
        ]

        def depth(now_s):
            message = PoseStamped()
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(round((now_s - 45) * 1e9), 10**9)
            message.pose.position.z = -3.0
            pose.publish(message)

        tasks.append(depth)
        probe.node.create_timer(0.1, lambda: [task(time.time()) for task in tasks])
        graph.until(lambda: "s is taken off" in status("pressure").message, timeout_s=100)
        assert "-45.0 s" in status("pressure").message
        assert (90 - math.degrees(states[-1].yaw), -math.degrees(states[-1].pitch)) == pytest.approx((30, 5), abs=0.1)
        assert states[-1].position.z == pytest.approx(-3)
        assert status("gnss/fix").level == DiagnosticStatus.WARN
        assert int(values(status("gnss/fix"))["dropped (too_deep)"]) > 0
        for words in "geometry_msgs/msg/Vector3", "isurus/msg/Propeller", "fields: {rpm: FIELD}":
            assert words in status("propeller").message
        assert status("propeller").level == DiagnosticStatus.ERROR

        # The driver is replaced by one of another type.
        del tasks[2]
        probe.node.destroy_publisher(motor)
        rpm = probe.publisher(Topic("propeller", "std_msgs/msg/Float64"))
        tasks.append(lambda _: rpm.publish(Float64(data=1000.0)))
        graph.until(lambda: status("propeller").message == "heard" and states[-1].water_speed > 0.9, timeout_s=30)

        assert probe.call(SetPosition, "nav/set_position", east=100.0, north=50.0, sigma=1.0).success
        odom = probe.publisher(topics.TF, qos.LIVE_OUT)
        their_pose = 7.0, -2.0, -3.0, 0.0, 0.0, math.sin(0.4), math.cos(0.4)
        tasks.append(lambda now_s: odom.publish(Encoder(0).transforms(now_s, [("odom", "base_link", their_pose)])))
        graph.until(lambda: "another node publishes the transform to base_link" in status("tf").message, timeout_s=30)
        moving.clear()
        graph.until(lambda: sum(each.transforms[0].child_frame_id == "odom" for each in moving) > 3, timeout_s=30)
        assert {len(each.transforms) for each in moving} == {1}
        ours = [each.transforms[0] for each in moving if each.transforms[0].child_frame_id == "odom"][-1]
        turn, shift = ours.transform.rotation, ours.transform.translation
        base_m = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(their_pose[:3])
        base_m += shift.x, shift.y, shift.z
        at = min(states, key=lambda state: abs(seconds(state) - seconds(ours))).position
        assert base_m == pytest.approx([at.x, at.y, at.z], abs=0.5)
        graph.until(lambda: statuses(diagnostics, "logger")["recording"].message == "recording", timeout_s=30)
        assert "Traceback" not in graph.output

    log, _ = read_log(tmp_path / "run" / "bag")
    assert np.degrees([log.attitude.heading_rad[-1], log.attitude.pitch_rad[-1]]) == pytest.approx([30, 5])
    assert (log.depth.depth_m[-1], log.propeller.rpm[-1]) == (3, 1000)
    assert abs(log.depth.time_s[-1] - log.attitude.time_s[-1]) < 1


AFLOAT = """
origin: {latitude: 40.64, longitude: -8.79}
platform: hovering
beacons: [{id: BOAT, moving: true, depth: 2}]
inputs:
  beacons: /boat/fix
  fixes: /ugps/fix
"""


def test_a_hovering_vehicle_on_a_usbl_a_boats_gnss_and_finished_fixes(tmp_path):
    (tmp_path / "mission.yaml").write_text(AFLOAT)
    plane, noise = TangentPlane(40.64, -8.79), np.random.default_rng(1).normal
    with running(HIL.nodes(mission=tmp_path / "mission.yaml", out=tmp_path / "run"), tmp_path) as graph:
        diagnostics, states, tasks = *map(graph.probe.collect, (topics.DIAGNOSTICS, topics.NAV_STATE)), []

        def status(name):
            return statuses(diagnostics, "navigation")[name]

        def publish(topic, sample_at):
            publisher = graph.probe.publisher(topic)
            tasks.append(lambda now_s: publisher.publish(Encoder(0).encode(sample_at(now_s))[0][1]))

        def near(north_m, east_m):
            return lambda now_s: GnssSample(now_s, *plane.to_geodetic(noise(north_m, 0.3), noise(east_m, 0.3)), 1.0)

        publish(topics.IMU, lambda now_s: AttitudeSample(now_s, noise(1, 0.01)))
        publish(topics.PRESSURE, lambda now_s: DepthSample(now_s, noise(32, 0.02)))
        publish(topics.USBL, lambda now_s: UsblSample(now_s, "boat", noise(50, 0.2), noise(math.pi / 2, 0.01)))
        graph.probe.node.create_timer(0.25, lambda: [task(time.time()) for task in tasks])
        graph.until(lambda: "no_track" in status("usbl/reply").message, timeout_s=100)
        assert status("beacons/state").message == "waiting for /boat/fix"

        publish(topics.GNSS._replace(name="/boat/fix"), near(100, 20))
        publish(topics.GNSS._replace(name="/ugps/fix"), near(100, 60))
        heard = "usbl/reply", "usbl/fix", "beacons/state", "position"
        graph.until(lambda: {status(name).level for name in heard} == {DiagnosticStatus.OK}, timeout_s=30)
        graph.until(lambda: int(values(status("ranges")).get("accepted", 0)) > 3, timeout_s=30)
        assert (states[-1].position.y, states[-1].position.x) == pytest.approx((100, 60), abs=2)
        assert {status(name).level for name in ("propeller", "dvl/twist", "lbl/range")} == {DiagnosticStatus.OK}

        # As ROS 1's publishers give a mount: over and over on /tf.
        mount, turned = graph.probe.publisher(topics.TF, qos.LIVE_OUT), (0, 0, 0, 0, 0, math.sin(0.1), math.cos(0.1))
        tasks.append(lambda now_s: mount.publish(Encoder(0).transforms(now_s, [("base_link", "imu_link", turned)])))
        graph.until(lambda: abs(states[-1].yaw - (math.pi / 2 - 1.2)) < 0.03, timeout_s=30)

    log, _ = read_log(tmp_path / "run" / "bag")
    assert set(log.usbl.beacon) == set(log.beacons.beacon) == {"BOAT"} and not len(log.gnss)
    assert log.fixes.cov_m2[-1].tolist() == [1, 0, 1]
    assert np.median(log.attitude.heading_rad) == pytest.approx(1.2, abs=0.01)
