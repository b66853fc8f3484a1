"""The base of every node: parameters, topics as raw CDR, time, the mission, and a clean start and end."""

import gc
import importlib
import os
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from isurus_core.declination import declination_deg
from isurus_core.errors import InputError, IsurusError
from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages import topics
from isurus_core.messages.convert import Sample
from isurus_core.messages.definitions import ON_HUMBLE
from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Health, Level
from isurus_core.messages.topics import Topic
from isurus_core.mission import Mission, dump_mission, load_mission, parse_mission
from isurus_core.ros import qos
from isurus_core.ros.deadline import exit_at_the_latest
from isurus_core.ros.jumps import JumpWatch
from isurus_core.signals import ending_signals

try:
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:  # early releases of Jazzy have only the executor that is half as fast
    Executor = SingleThreadedExecutor

Value = TypeVar("Value", str, bool, int, float)

_DISCOVERY_S = 3.5  # a new node may learn of another only when that announces itself, which in Fast DDS is every 3 s
_PATIENCE_S = 4.0
_SHUTDOWN_S = 3  # it takes a tenth of this, and `launch` loses patience after 5 s


class Stopped(Exception):
    """A signal, or the end of the run, has asked the node to end."""


def message_class(topic: Topic) -> Any:
    module, _, name = topic.type.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), name)


class IsurusNode(Node):
    """A subclass declares its parameters in `__init__` and does its job in `work`."""

    stopping = False
    mission = Mission()
    encoder: Encoder
    decoder: Decoder

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lockstep = False
        self._born_at = time.monotonic()
        self.sent: Counter[Topic] = Counter()
        self._outlets: dict[Topic, Any] = {}
        self._reported: dict[str, Level] = {}
        self._fault: Exception | None = None
        self._jumps = JumpWatch()
        self._frame_names: dict[str, str] = {}
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._spinner = Executor()
        self._spinner.add_node(self)

    def work(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called however `work` ends, and perhaps more than once."""

    def on_rewind(self) -> None:
        """Called when simulated time has gone back, as when a bag is played again."""

    @classmethod
    def main(cls) -> None:
        def stop(*_: object) -> None:
            IsurusNode.stopping = True

        # rclpy's own handlers shut the context down under a running callback.
        endings = ending_signals()
        for ending in endings:
            signal.signal(ending, stop)
        if not (os.environ.get("ROS_HOME") or os.access(os.environ.get("HOME", ""), os.W_OK)):
            os.environ.setdefault("ROS_LOG_DIR", tempfile.gettempdir())  # rclpy will not start without a log
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node, status = None, 0
        try:
            node = cls()  # type: ignore[call-arg]
            try:
                node.work()
            finally:
                node.close()
        except Stopped:
            pass
        except (IsurusError, OSError) as error:
            print(f"isurus: {error}", file=sys.stderr, flush=True)
            status = error.exit_status if isinstance(error, IsurusError) else 2
        except Exception:
            traceback.print_exc()  # now, since the shutdown may not return
            status = 1
        # Python gives a signal its default action back while it shuts down, unless it is ignored.
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        exit_at_the_latest(_SHUTDOWN_S, status)
        if node is not None:
            node._spinner.shutdown()
            node.destroy_node()
        rclpy.try_shutdown()
        gc.freeze()  # else Python takes long to end
        sys.exit(status)

    def parameter(self, name: str, default: Value, description: str) -> Value:
        """Declares a read-only parameter. Numbers are never negative; 2 will do for 2.0, and 2024 for a name."""
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        if type(default) in (int, float):
            descriptor.additional_constraints = "0 or more"
        value: object = self.declare_parameter(name, default, descriptor).value
        if type(value) is int and isinstance(default, float | str):
            value = float(value) if isinstance(default, float) else str(value)
        if type(value) is not type(default) or (isinstance(value, int | float) and not value >= 0):
            raise InputError(f"{self.get_name()}: the parameter {name} cannot be {value!r}. {description}")
        return value  # type: ignore[return-value]

    def names(self, name: str, description: str) -> list[str]:
        """A parameter that lists names between commas, since ROS cannot pass an empty list."""
        return self.parameter(name, "", description).replace(",", " ").split()

    def declare_lockstep(self) -> None:
        self.lockstep = self.parameter(
            "lockstep", False, "Take each tick in turn with the other nodes of a simulation."
        )

    def declare_frames(self, *names: str) -> None:
        for name in names:
            usual = topics.prefixed(self.get_namespace(), name)
            self._frame_names[name] = self.parameter(
                f"{name}_frame", usual, f"The name of the frame {name} of REP 105."
            )

    def advertise(self, *wanted: Topic, profile: QoSProfile | None = None) -> None:
        for topic in wanted:
            usual = qos.LATCHED if topic.latched else qos.LOCKSTEP if self.lockstep else qos.LIVE_OUT
            self._outlets[topic] = self.create_publisher(message_class(topic), topic.name, profile or usual)

    def send(self, topic: Topic, message: Any) -> None:
        """Publishes CDR bytes or a message object."""
        self._outlets[topic].publish(message)
        self.sent[topic] += 1

    def send_sample(self, sample: Sample) -> None:
        for topic, data in self.encoder.encode(sample):
            self.send(topic, data)

    def await_delivery(self, topic: Topic) -> None:
        """Gives what was last sent a moment to arrive, before the node ends."""
        self._outlets[topic].wait_for_all_acked(Duration(nanoseconds=300_000_000))

    def linger(self, duration_s: float, until: Callable[[], object] = bool) -> None:
        """Serves callbacks for a while, though the node has been asked to end."""
        deadline = time.monotonic() + duration_s
        while time.monotonic() < deadline and not until():
            self._spinner.spin_once(timeout_sec=0.02)

    def listen(self, topic: Topic, callback: Callable[[bytes], None], profile: QoSProfile | None = None) -> Any:
        """Subscribes to CDR bytes."""
        usual = qos.LATCHED_BY_MANY if topic.latched else qos.LOCKSTEP if self.lockstep else qos.LIVE_IN
        guarded = self.guarded(callback)
        return self.create_subscription(
            message_class(topic), topic.name, lambda data: guarded(data), profile or usual, raw=True
        )

    def listen_numbered(self, topic: Topic, callback: Callable[[bytes, int | None], None]) -> Any:
        """Like `listen`, with the number that its publisher gave each message, if the middleware tells it."""
        if ON_HUMBLE:
            return self.listen(topic, lambda data: callback(data, None))
        guarded = self.guarded(lambda data, info: callback(data, info.get("publication_sequence_number")))

        # rclpy wants the signature of two arguments, but its EventsExecutor passes them as one tuple.
        @wraps(lambda data, info: None)
        def take(*taken: Any) -> None:
            guarded(*(taken[0] if len(taken) == 1 else taken))

        profile = qos.LATCHED_BY_MANY if topic.latched else qos.LIVE_IN
        return self.create_subscription(message_class(topic), topic.name, take, profile, raw=True)

    def every(self, period_s: float, callback: Callable[[], object]) -> None:
        """On the wall clock, so that it goes on while simulated time stands still."""
        guarded = self.guarded(callback)
        self.create_timer(period_s, lambda: guarded(), clock=self._steady)

    def guarded(self, callback: Callable[..., object]) -> Callable[..., None]:
        """Carries a callback's plain error past the executor, which would print a traceback."""

        def call(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except (Stopped, IsurusError, OSError) as error:
                self._fault = self._fault or error

        return call

    def spin_once(self, timeout_s: float = 0.1) -> None:
        if self._fault:
            raise self._fault
        if self.stopping:
            raise Stopped
        self._spinner.spin_once(timeout_sec=timeout_s)

    def pause(self, duration_s: float) -> None:
        """Serves callbacks for so long on the wall clock, and at least once."""
        deadline = time.monotonic() + duration_s
        self.spin_once(0.0)
        while (left_s := deadline - time.monotonic()) > 0:
            self.spin_once(min(left_s, 0.1))

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._born_at

    @property
    def has_discovered(self) -> bool:
        """Whether the node can be trusted to know of all the others."""
        return self.age_s > _DISCOVERY_S

    def await_discovery(self) -> None:
        self.pause(_DISCOVERY_S - self.age_s)

    def spin(self) -> None:
        gc.freeze()  # a full collection would walk all that the libraries hold, and delay an estimate
        while True:
            self.spin_once()

    def spin_until(self, condition: Callable[[], object], awaited: str = "") -> None:
        """Says what is `awaited` if it does not come soon."""
        tell_at = time.monotonic() + _PATIENCE_S * (10 if self.lockstep else 1)
        while not condition():
            self.spin_once()
            if awaited and time.monotonic() > tell_at:
                self.get_logger().warning(f"waiting for {awaited}")
                awaited = ""

    def obtain_mission(self) -> str:
        """Sets `mission` from the file that the parameter names, or else from its topic, and returns its text."""
        path = self.parameter("mission", "", "The mission file. If empty, the mission is taken from its topic.")
        if path:
            self._take_mission(load_mission(Path(path).expanduser()))
            return dump_mission(self.mission)
        texts: list[str] = []
        name = self.resolve_topic_name(topics.MISSION.name)
        self.create_subscription(message_class(topics.MISSION), name, lambda m: texts.append(m.data), qos.LATCHED)
        self.spin_until(lambda: texts, f"a mission on {name}, since the parameter mission names no file")
        self._take_mission(parse_mission(texts[0], name))
        return texts[0]

    def _take_mission(self, mission: Mission) -> None:
        if mission.declination_deg == "auto" and mission.origin:
            found_deg = declination_deg(mission.origin.latitude, mission.origin.longitude, time.time())
            mission = mission if found_deg is None else mission.model_copy(update={"declination_deg": found_deg})
        self.mission = mission

    def set_epoch(self, epoch_ns: int) -> None:
        """Makes this stamp the one of `time_s` 0."""
        self.encoder = Encoder(epoch_ns, self.get_namespace(), self.mission, self._frame_names)
        self.decoder = Decoder(epoch_ns, self.mission)

    def start_clock(self) -> None:
        """Counts `now_s` from the node's present time."""
        self.spin_until(lambda: self.get_clock().now().nanoseconds, "/clock, since use_sim_time is set")
        self.set_epoch(self.get_clock().now().nanoseconds)

    def now_s(self) -> float:
        """The node's time, which goes on smoothly when the clock is set: the epoch takes the jump."""
        clock: Any = self.get_clock()
        before_ns, now_ns, after_ns = time.monotonic_ns(), clock.now().nanoseconds, time.monotonic_ns()
        simulated = clock.ros_time_is_active
        if jump_ns := self._jumps.rewind_ns(now_ns) if simulated else self._jumps.step_ns(before_ns, now_ns, after_ns):
            self.get_logger().warning(f"the clock jumped by {jump_ns / 1e9:+.1f} s")
            self.set_epoch(self.encoder.epoch_ns + jump_ns)
            if simulated:
                self.on_rewind()
        return (now_ns - self.encoder.epoch_ns) / 1e9

    def report(self, time_s: float, healths: Iterable[Health]) -> None:
        """Publishes diagnostics, and logs each one whose level has changed."""
        if topics.DIAGNOSTICS not in self._outlets:
            self._outlets[topics.DIAGNOSTICS] = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS.name, 10)
        array = DiagnosticArray()
        array.header.stamp = Time(nanoseconds=self.encoder.stamp_ns(time_s)).to_msg()
        for health in healths:
            status = DiagnosticStatus(level=bytes([health.level]), message=health.message)
            status.name = f"{self.get_fully_qualified_name().lstrip('/')}: {health.name}"
            status.hardware_id = self.get_namespace().strip("/") or "isurus"
            status.values = [KeyValue(key=key, value=str(value)) for key, value in health.values.items()]
            array.status.append(status)
            if self._reported.get(health.name, Level.OK) != health.level:
                if health.level == Level.OK:
                    self.get_logger().info(f"{health.name}: {health.message}")
                else:
                    self.get_logger().warning(f"{health.name}: {health.message}")
            self._reported[health.name] = health.level
        self._outlets[topics.DIAGNOSTICS].publish(array)
