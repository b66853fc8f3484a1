"""The graph of a real vehicle with a minimal mission, closed round the simulator's hull on the wall clock."""

import re
import resource
import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from isurus.msg import Actuators
from piloting import scenario
from ros_graph import Running, bag_messages, running, seconds, statuses, values
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool, Empty
from std_srvs.srv import Trigger

from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.payload import AltitudeSample, CtdSample
from isurus_core.readers import read_log
from isurus_core.samples import AttitudeSample, DepthSample
from isurus_core.streams import USUAL_SENSORS
from isurus_core.vehicle import ActuatorSample, BatterySample
from isurus_sim.dynamics import Dynamics
from isurus_sim.sensors import Sensors
from isurus_tools.graph.hil import HIL
from isurus_tools.graph.table import SURVEY

MISSION = {"start": {"north": 0, "east": 0, "sigma": 1}, "plan": [{"north": 500, "east": 0}], "cruise_depth": 0}
OCEAN = {"seabed": {"depth": 20}, "fields": {"temperature": 13, "salinity": 35}}
ERROR = DiagnosticStatus.ERROR
NOISE = np.random.default_rng(1)


class Vehicle:
    """The test's node is its instruments and its actuator driver. `spoil` may change or drop each sample."""

    def __init__(self, graph):
        keys = scenario({"ocean": OCEAN, "sensors": {"ctd": {}, "echosounder": {}}}, **MISSION)
        self.graph, self.probe = graph, graph.probe
        self.dynamics, self.sensors, self.encoder = Dynamics(keys, 1), Sensors(keys, 1), Encoder(0)
        self.commands, self.diagnostics = map(self.probe.collect, (topics.ACTUATORS, topics.DIAGNOSTICS))
        self.outlets = {topic: self.probe.publisher(topic) for topic in USUAL_SENSORS}
        self.spoil = lambda sample: sample
        self.probe.node.create_timer(0.1, self.tick)

    def tick(self):
        if self.commands:
            last = self.commands[-1]
            self.dynamics.step(ActuatorSample(0, last.rudder, last.dive, last.rpm))
        else:
            self.dynamics.step(ActuatorSample(0, 0, 0, 0))
        for sample in self.sensors.sense(self.dynamics.truth):
            if sample := self.spoil(sample._replace(time_s=time.time())):
                self.publish(sample)

    def publish(self, sample):
        for topic, data in self.encoder.encode(sample):
            self.outlets[topic].publish(data)

    def status(self, node, name):
        return statuses(self.diagnostics[-30:], node)[name]

    def until_said(self, node, name, words, timeout_s=60):
        pattern = f"(?<!not ){re.escape(words)}"  # "not fit to dive" holds "fit to dive"
        self.graph.until(lambda: re.search(pattern, self.status(node, name).message), timeout_s=timeout_s)
        return self.status(node, name)

    def order(self, name):
        return self.probe.call(Trigger, f"autopilot/{name}")

    def start(self):
        self.diagnostics.clear()
        self.graph.until(lambda: self.status("autopilot", "checks").message == "fit to dive")
        assert (answer := self.order("start")).success, answer.message
        self.graph.until(lambda: self.commands[-1].rpm > 500)

    def refusal(self, words):
        self.until_said("autopilot", "checks", words)
        answer = self.order("start")
        assert not answer.success and words in answer.message

    def rpms(self, count=15):
        """Those of the commands that are given from now on, until the autopilot has given so many."""
        now_s = time.time()

        def is_its(command):
            return seconds(command) > now_s and command.header.frame_id != "watchdog"

        self.graph.until(lambda: sum(map(is_its, self.commands[-500:])) >= count)
        return [command.rpm for command in self.commands if seconds(command) > now_s]

    def seconds_to_stop(self):
        began_s = time.time()
        self.graph.until(lambda: self.commands[-1].rpm == 0, timeout_s=30)
        return min(seconds(each) for each in self.commands if seconds(each) > began_s and not each.rpm) - began_s

    def restart(self, name, by=signal.SIGKILL):
        self.graph.running[name].send_signal(by)
        self.probe.until(lambda: self.graph.running[name].poll() is not None)
        self.graph.start(name)


def on_deck(sample):
    in_air = {
        CtdSample: {"conductivity_s_per_m": 0.0},
        AltitudeSample: {"altitude_m": np.nan},
        DepthSample: {"depth_m": NOISE.normal(0, 0.01)},
    }
    return sample._replace(**in_air.get(type(sample), {}))


@contextmanager
def launched(folder, mission=MISSION, **arguments):
    (folder / "m.yaml").write_text(yaml.safe_dump(mission))
    rows = HIL.nodes(mission=folder / "m.yaml", out=folder / "run", autopilot="ours", **arguments)
    with running([row for row in rows if row.name != "rviz"], folder) as graph:
        yield Vehicle(graph)


def test_it_waits_for_an_order_refuses_one_that_is_unsafe_and_stops_when_lifted_out(tmp_path):
    with launched(tmp_path, rviz=True) as vehicle:
        drawn = vehicle.probe.collect(topics.VIEW_VEHICLE)
        vehicle.spoil = on_deck
        vehicle.refusal("the CTD reads air and the altimeter has no echo")
        vehicle.graph.until(lambda: {"hull", "route"} <= {marker.ns for array in drawn for marker in array.markers})
        assert not any(command.rpm for command in vehicle.commands)
        vehicle.graph.until(lambda: vehicle.order("bench_test").success)
        assert 200 < max(vehicle.rpms(20)) < 400 and vehicle.seconds_to_stop() < 4

        vehicle.spoil = lambda sample: None if type(sample) is BatterySample else sample
        battery = vehicle.probe.publisher(topics.BATTERY)
        as_mavros = BatteryState(voltage=15.0, charge=np.nan, capacity=np.nan, percentage=0.01, location="id1")
        vehicle.probe.node.create_timer(0.3, lambda: battery.publish(as_mavros))
        vehicle.refusal("the battery is down to 1%")
        as_mavros.percentage = 0.83
        vehicle.spoil = lambda sample: None if type(sample) is DepthSample else sample
        vehicle.refusal("/pressure has been silent")
        vehicle.spoil = lambda sample: sample
        assert not any(vehicle.rpms())

        vehicle.start()
        vehicle.spoil = on_deck
        assert vehicle.seconds_to_stop() < 3
        assert vehicle.until_said("autopilot", "failsafe", "left the water").level == ERROR
        vehicle.spoil = lambda sample: sample
        assert not any(vehicle.rpms(30))

        vehicle.start()
        leak = vehicle.probe.publisher(topics.LEAK)
        vehicle.probe.node.create_timer(0.3, lambda: leak.publish(Bool(data=True)))
        assert values(vehicle.until_said("autopilot", "failsafe", "the hull leaks"))["key"] == "leak"
        assert not any(vehicle.rpms())


def test_it_obeys_its_orders_through_restarts_and_does_not_go_on_by_itself_at_the_surface(tmp_path):
    with launched(tmp_path) as vehicle:
        vehicle.start()
        assert np.median(np.diff([seconds(command) for command in vehicle.commands])) == pytest.approx(0.1, abs=0.03)
        assert vehicle.order("pause").success and not any(vehicle.rpms())
        vehicle.restart("autopilot")
        assert not any(vehicle.rpms())
        vehicle.graph.until(lambda: vehicle.order("resume").success)
        assert max(vehicle.rpms()) > 500
        assert vehicle.order("abort").success and not any(vehicle.rpms())
        assert not vehicle.order("resume").success

        vehicle.start()
        vehicle.spoil = lambda sample: None if type(sample) is AttitudeSample else sample
        vehicle.until_said("autopilot", "failsafe", "the attitude is not known")
        vehicle.spoil = lambda sample: sample
        vehicle.until_said("navigation", "imu/data", "heard")
        assert not any(vehicle.rpms(20))


def test_the_watchdog_stops_a_hung_autopilot_and_a_hang_up_leaves_all_in_order(tmp_path):
    with launched(tmp_path) as vehicle:
        vehicle.start()
        autopilot = vehicle.graph.running["autopilot"]
        autopilot.send_signal(signal.SIGSTOP)
        try:
            assert vehicle.seconds_to_stop() < 2
            assert vehicle.until_said("watchdog", "actuators", "the propeller is stopped").level == ERROR
            assert vehicle.until_said("watchdog", "autopilot", "has been silent for 6 s").level == ERROR
        finally:
            autopilot.send_signal(signal.SIGCONT)
        vehicle.until_said("autopilot", "failsafe", "the propeller was stopped for")
        assert not any(vehicle.rpms())

        vehicle.start()
        for node in vehicle.graph.running.values():
            node.send_signal(signal.SIGHUP)
        vehicle.probe.until(lambda: None not in [node.poll() for node in vehicle.graph.running.values()])
        assert set(vehicle.graph.stop().values()) == {0}
        assert vehicle.commands[-1].rpm == 0
    recorded = bag_messages(tmp_path / "run/bag")["/actuators"]
    assert recorded[-1].rpm == 0 and max(command.rpm for command in recorded[-15:]) > 500


def test_a_watchdog_that_starts_after_the_autopilot_hung_stops_the_propeller(tmp_path):
    with launched(tmp_path) as vehicle:
        vehicle.start()
        watchdog, autopilot = (vehicle.graph.running[name] for name in ("watchdog", "autopilot"))
        watchdog.kill()
        watchdog.wait()
        autopilot.send_signal(signal.SIGSTOP)
        try:
            vehicle.probe.pause(2)
            assert vehicle.commands[-1].rpm > 500
            vehicle.graph.start("watchdog")
            vehicle.graph.until(lambda: vehicle.commands[-1].rpm == 0, timeout_s=60)
        finally:
            autopilot.send_signal(signal.SIGCONT)


def test_the_watchdog_repeats_a_command_that_drove_nothing_in_case_it_missed_a_later_one(tmp_path):
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(MISSION))
    rows = HIL.nodes(mission=tmp_path / "m.yaml", out=tmp_path / "run")
    with running([row for row in rows if row.name == "watchdog"], tmp_path) as graph:
        commands, theirs = graph.probe.collect(topics.ACTUATORS), graph.probe.publisher(topics.ACTUATORS)

        def watchdogs():
            return [each for each in commands if each.header.frame_id == "watchdog"]

        first = graph.until(watchdogs)[0]
        assert (first.rpm, first.rudder, first.phase) == (0, 0, Actuators.WAITING)
        graph.until(lambda: theirs.get_subscription_count() == 2)
        theirs.publish(Actuators(rudder=0.25, phase=Actuators.DONE))
        repeated = graph.until(lambda: [each for each in watchdogs() if each.rudder], timeout_s=30)[0]
        assert (repeated.rpm, repeated.rudder, repeated.phase) == (0, 0.25, Actuators.DONE)


def test_a_logger_that_dies_or_cannot_write_is_reported_and_goes_on_in_a_new_file(tmp_path):
    with launched(tmp_path) as vehicle:
        vehicle.until_said("autopilot", "checks", "fit to dive")
        vehicle.until_said("watchdog", "logger", "alive")
        vehicle.graph.running["logger"].kill()
        assert vehicle.until_said("watchdog", "logger", "has been silent").level == ERROR
        vehicle.refusal("the node logger is not heard")
        vehicle.graph.start("logger")
        vehicle.graph.until(lambda: int(values(vehicle.status("logger", "recording")).get("messages", 0)) > 50)
        vehicle.until_said("watchdog", "logger", "alive")

        logger = vehicle.graph.running["logger"].pid
        limits = resource.prlimit(logger, resource.RLIMIT_FSIZE)
        resource.prlimit(logger, resource.RLIMIT_FSIZE, (0, limits[1]))
        assert vehicle.until_said("logger", "recording", "nothing is being recorded").level == ERROR
        vehicle.refusal("the logger says that nothing is being recorded")
        resource.prlimit(logger, resource.RLIMIT_FSIZE, limits)
        vehicle.until_said("logger", "recording", "recording again")
        vehicle.probe.pause(1)
        ended_s = time.time()
    log, _ = read_log(tmp_path / "run/bag")
    assert len(list((tmp_path / "run/bag").iterdir())) == 3
    assert ended_s - log.start_s - log.attitude.time_s[-1] < 2 and log.attitude.time_s[-1] > 10


@pytest.mark.parametrize("graph", [SURVEY, HIL], ids=["survey", "hil"])
def test_a_rehearsal_beside_it_is_refused_and_commands_nothing(tmp_path, graph):
    with launched(tmp_path) as vehicle, (tmp_path / "rehearsal.log").open("wb") as log:
        vehicle.until_said("autopilot", "checks", "fit to dive")
        depths = vehicle.probe.collect(topics.PRESSURE)
        vehicle.spoil = lambda sample: None
        vehicle.probe.pause(0.5)
        depths.clear()
        with Running(graph.nodes(scenario="demo", out=tmp_path / "rehearsal"), output=log) as rehearsal:
            vehicle.probe.until(lambda: rehearsal.running["dynamics"].poll() is not None)
            assert rehearsal.running["dynamics"].returncode == 2
        assert not depths and not any(command.rpm for command in vehicle.commands)
        assert vehicle.status("autopilot", "graph").level == DiagnosticStatus.OK
    assert "a real vehicle's nodes run in the namespace /" in (tmp_path / "rehearsal.log").read_text()


def test_a_second_publisher_of_actuators_is_an_error_and_one_stray_stamp_is_none(tmp_path):
    with launched(tmp_path) as vehicle:
        states = vehicle.probe.collect(topics.NAV_STATE)
        vehicle.start()
        vehicle.publish(AttitudeSample(time.time() + 0.9, 0, 0, 0))
        vehicle.probe.pause(1.2)
        states.clear()
        for _ in range(50):
            vehicle.publish(AttitudeSample(time.time(), NOISE.normal(0, 0.01), 0, 0))
            vehicle.probe.pause(0.02)
        assert np.median(np.diff([seconds(state) for state in states])) < 0.07

        rival = vehicle.probe.publisher(topics.ACTUATORS)
        assert vehicle.until_said("autopilot", "graph", "/probe publishes actuators too").level == ERROR
        assert vehicle.until_said("watchdog", "actuators", "each publish actuators").level == ERROR
        assert not any(vehicle.rpms())
        assert not vehicle.order("start").success and not vehicle.order("bench_test").success
        vehicle.probe.node.destroy_publisher(rival)
        vehicle.start()
        assert vehicle.commands[-1].phase == Actuators.SURVEY


def test_a_sensor_that_is_looked_for_by_name_is_never_a_simulations(tmp_path):
    with launched(tmp_path, MISSION | {"inputs": {"depth": {"topic": "cell"}}}) as vehicle:
        node, kind = vehicle.probe.node, vehicle.outlets[topics.PRESSURE].msg_type
        node.create_publisher(Empty, "/rehearsal/realm/simulated", 1)
        vehicle.probe.pause(1.0)
        simulated, real = (node.create_publisher(kind, name, 1) for name in ("/rehearsal/cell", "/hull/cell"))
        vehicle.graph.until(real.get_subscription_count)
        assert not simulated.get_subscription_count()
