"""The graph of a real vehicle, on the wall clock, with this test as its instruments."""

import math
import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from isurus.msg import Actuators
from isurus.srv import SetPosition
from rclpy.qos import qos_profile_sensor_data
from ros_graph import running, seconds, statuses, values
from std_srvs.srv import Trigger

from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.payload import CtdSample
from isurus_core.readers import read_log
from isurus_core.ros import qos
from isurus_core.ros.jumps import JumpWatch
from isurus_core.samples import AttitudeSample, DepthSample, PropellerSample
from isurus_tools.graph.hil import HIL

MISSION = """
origin: {latitude: 40.64, longitude: -8.79}
beacons: [{id: A, north: 300, east: 0}, {id: B, north: 0, east: 300}]
plan: [{north: 500, east: 0}]
"""
COMPASS = topics.IMU._replace(name="/ahrs/out")


class Instruments:
    """A vehicle that runs north at 1 m/s. Its compass publishes best-effort, and the others reliably."""

    def __init__(self, probe):
        self.heading_rad = 0.0
        self._outlets = {topic: probe.publisher(topic) for topic in (topics.PROPELLER, topics.PRESSURE)}
        self._outlets[topics.IMU] = probe.publisher(COMPASS, qos_profile_sensor_data)
        self.timer = probe.node.create_timer(0.1, lambda: self.tick(time.time()))

    def tick(self, time_s):
        for sample in PropellerSample(time_s, 1000), DepthSample(time_s, 3), AttitudeSample(time_s, self.heading_rad):
            ((topic, data),) = Encoder(0).encode(sample)
            self._outlets[topic].publish(data)


def vehicle(folder, **arguments):
    (folder / "mission.yaml").write_text(MISSION)
    return HIL.nodes(mission=folder / "mission.yaml", out=folder / "run", compass=COMPASS.name, **arguments)


def test_a_dive_on_other_peoples_sensors(tmp_path):
    rows = vehicle(tmp_path, autopilot="ours")
    rows[0].parameters["base_link_frame"] = "hull"
    with running(rows, tmp_path) as graph:
        probe = graph.probe
        diagnostics, states, fixes, commands, frames = map(
            probe.collect, (topics.DIAGNOSTICS, topics.NAV_STATE, topics.NAV_FIX, topics.ACTUATORS, topics.TF)
        )

        def status(name, node="navigation"):
            return statuses(diagnostics, node)[name]

        graph.until(lambda: status("imu/data").level == DiagnosticStatus.ERROR)
        assert status("imu/data").message == "waiting for /ahrs/out"

        instruments = Instruments(probe)
        graph.until(lambda: status("imu/data").message == "heard" and states[-1].position.z == pytest.approx(-3))
        assert math.isnan(states[-1].position.x) and not fixes

        assert not probe.call(SetPosition, "nav/set_position", east=math.nan, north=0.0, sigma=1.0).success
        assert probe.call(SetPosition, "nav/set_position", east=-200.0, north=100.0, sigma=1.0).success
        graph.until(lambda: fixes and status("checks", "autopilot").message == "fit to dive")
        assert probe.call(Trigger, "autopilot/start").success
        graph.until(lambda: commands and commands[-1].phase == Actuators.SURVEY)
        north_m, east_m = TangentPlane(40.64, -8.79).to_local(fixes[0].latitude, fixes[0].longitude)
        assert (north_m, east_m) == pytest.approx((100, -200), abs=3)
        graph.until(lambda: [link.child_frame_id for link in frames[-1].transforms] == ["hull", "odom"], timeout_s=30)

        instruments.heading_rad = math.nan
        before_m2 = states[-1].position_covariance[0]
        graph.until(lambda: status("imu/data").message == "/ahrs/out carries no valid values")
        graph.until(lambda: math.isnan(states[-1].yaw) and commands[-1].phase == Actuators.FLOATING)
        assert states[-1].position_covariance[0] > before_m2
        instruments.heading_rad = 0.0
        graph.until(lambda: status("imu/data").message == "heard" and commands[-1].phase == Actuators.SURVEY)

        assert probe.call(Trigger, "nav/reset").success
        graph.until(lambda: commands[-1].phase == Actuators.FLOATING and status("position").message == "not known yet")
        assert commands[-1].rpm == 0

        # More than the logger's queue holds, while it is frozen.
        graph.until(lambda: status("recording", "logger").message == "recording")
        ctd, ((_, scan),) = probe.publisher(topics.CTD), Encoder(0).encode(CtdSample(time.time(), 10, 4, 3))
        graph.until(ctd.get_subscription_count)
        for _ in range(10):
            ctd.publish(scan)
            probe.pause(0.1)
        graph.running["logger"].send_signal(signal.SIGSTOP)
        for _ in range(5 * qos.LIVE_IN.depth):
            ctd.publish(scan)
        graph.running["logger"].send_signal(signal.SIGCONT)
        graph.until(lambda: " on ctd" in status("recording", "logger").message, meanwhile=lambda: ctd.publish(scan))

        # Once it has caught up, as three more of its reports show.
        for _ in range(3):
            count = values(status("recording", "logger"))["messages"]
            graph.until(lambda count=count: values(status("recording", "logger"))["messages"] != count)
        graph.running["logger"].kill()
        killed_s = time.time()
        assert graph.stop() == {"navigation": 0, "logger": -signal.SIGKILL, "autopilot": 0, "watchdog": 0}
        assert "Traceback" not in graph.output

    odom = np.array([(seconds(m), *m.odom_position) for m in states])
    steps = np.diff(odom, axis=0)
    assert steps[:, 0].min() > 0 and odom[-1, 2] > 3
    assert (np.hypot(steps[:, 1], steps[:, 2]) <= 1.5 * steps[:, 0]).all()
    log, mission = read_log(tmp_path / "run/bag")
    print("seconds lost:", killed_s - log.start_s - log.attitude.time_s[-1])
    assert killed_s - log.start_s - log.attitude.time_s[-1] < 2
    assert len(mission.beacons) == 2


def test_the_filter_starts_again_when_a_bag_is_played_again(tmp_path):
    with running(vehicle(tmp_path, use_sim_time=True)[:1], tmp_path) as graph:
        probe = graph.probe
        clock, states, instruments = probe.publisher(topics.CLOCK), probe.collect(topics.NAV_STATE), Instruments(probe)
        instruments.timer.cancel()
        now_s = 5000.0

        def play():
            nonlocal now_s
            now_s += 0.1
            clock.publish(Encoder(0).clock(now_s))
            instruments.tick(now_s)

        probe.node.create_timer(0.05, play)
        graph.until(lambda: len(states) > 5)
        assert probe.call(SetPosition, "nav/set_position", east=10.0, north=20.0, sigma=1.0).success
        graph.until(lambda: states[-1].position.x == pytest.approx(10, abs=1))
        now_s = 1000.0
        graph.until(lambda: seconds(states[-1]) < 4000 and states[-1].position.z == pytest.approx(-3))
        assert math.isnan(states[-1].position.x)
        assert "the clock jumped by -4" in graph.output


def test_a_clock_that_is_set_is_told_from_a_process_that_is_held_up():
    watch, s = JumpWatch(), 10**9
    readings = [(0, 50, 0), (9, 59, 9), (10, 65, 15), (16, 64, 16), (17, 1e9 + 65, 17), (18, 1e9 + 66, 18)]
    assert [watch.step_ns(*(int(t) * s for t in reading)) / s for reading in readings] == [0, 0, 0, -2, 1e9, 0]
