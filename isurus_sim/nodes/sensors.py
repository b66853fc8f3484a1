"""The simulated instruments, on topics or on pseudo-terminals."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from std_srvs.srv import Trigger

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.payload import EchogramSample
from isurus_core.ros import qos
from isurus_core.ros.lockstep import SENSED, Member, Step
from isurus_core.vehicle import Command, TruthSample
from isurus_nav.sources import SENSORS, instrument_keys
from isurus_sim.echogram_file import write_echogram
from isurus_sim.nodes.base import SimulatorNode
from isurus_sim.sensors import Sensors
from isurus_sim.sensors.inertial import Inertial
from isurus_sim.wire import Wire


class SensorsNode(SimulatorNode):
    def __init__(self) -> None:
        super().__init__("sensors")
        self.declare_lockstep()
        self._out = self.declare_out("echogram.nc")
        left_out = self.names("leave_out", f"Sensors not to publish, between commas: {', '.join(SENSORS)}.")
        self._ports = self.names(
            "ports", "Pseudo-terminals in out/ports/, between commas, each as NAME=INSTRUMENT[+SENSOR...]."
        )
        for name in set(left_out) - SENSORS.keys():
            raise InputError(f"sensors: leave_out names {name}, which is not one of {', '.join(SENSORS)}")
        if self._ports and (self.lockstep or not self._out):
            raise InputError("sensors: ports need the parameter out, and cannot be run in lock-step")
        left_out += ["leak"] * (self.scenario.simulation.sensors.leak is None)  # a common name for other topics
        self._published = {topic for name, topic in SENSORS.items() if name not in left_out} | {topics.HANDLED}
        self._pings: list[EchogramSample] = []
        self._wire: Wire | None = None
        self._begun = False
        self._reports_thrust = self.mission.platform == "hovering"
        self._truths: deque[bytes] = deque()
        self._awaits_command = False

    def work(self) -> None:
        self._sensors, self._inertial = Sensors(self.scenario, self.seed), Inertial(self.scenario, self.seed)
        self.realm.enter()
        for name in sorted(self.resolve_topic_name(topic.name) for topic in self._published):
            if self.realm.is_apart and self.count_publishers(name):
                raise InputError(
                    f"another simulation or a real sensor publishes {name}: "
                    "give this simulation another namespace or ROS_DOMAIN_ID, or leave that sensor out"
                )
        self.advertise(*self._published)
        if self.lockstep:
            self._sensed = self.create_publisher(Step, SENSED, qos.LOCKSTEP)
            self._member = Member(self, "sensors")
        if self._ports:
            self._open_ports()
        # Reliable, because the instruments must see every tick.
        self.listen(topics.TRUTH, self._on_truth, None if self.lockstep else qos.LIVE_OUT)
        if self._reports_thrust:
            usual = COMMANDS[self.mission.platform].topic
            for topic in {self.realm.commands} if self.lockstep else {self.realm.commands, usual}:
                self.listen(topic, partial(self._on_command, usual))
        self.spin()

    def close(self) -> None:
        if self._wire:
            self._wire.close()
        pings, self._pings = self._pings, []
        if self._out and pings:
            self._out.mkdir(parents=True, exist_ok=True)
            write_echogram(self._out / "echogram.nc", pings, self.encoder.epoch_ns / 1e9)

    def _open_ports(self) -> None:
        assert self._out
        instruments = {}
        for port in self._ports:
            name, _, rest = port.partition("=")
            instrument, *sensors = rest.split("+")
            if not (name.isascii() and name.isidentifier()):
                raise InputError(f"sensors: {name!r} cannot name a port: use letters, digits and underscores")
            instruments[name] = instrument_keys(self.mission, instrument, sensors)
        self._wire = Wire(self.scenario, self.seed, instruments, self._out / "ports")
        for name, terminal in self._wire.ports.items():
            self.get_logger().info(f"a simulated {instruments[name].driver} is on {terminal.path}")
            for fault in terminal.unplug, terminal.plug, terminal.garble:
                self.create_service(Trigger, f"ports/{name}/{fault.__name__}", partial(_obey, fault))

    def _on_truth(self, data: bytes) -> None:
        self._truths.append(data)
        self._catch_up()

    def _on_command(self, topic: topics.Topic, data: bytes) -> None:
        self._sensors.hear(cast(Command, self.decoder.decode(topic, data)))
        self._awaits_command = False
        self._catch_up()

    def _catch_up(self) -> None:
        """In lock-step the truth may overtake the command that led to it, which the report of thrust needs."""
        while self._truths and not self._awaits_command:
            self._on_tick(self._truths.popleft())
            self._awaits_command = self.lockstep and self._reports_thrust

    def _on_tick(self, data: bytes) -> None:
        if not self._begun:
            self._begun = True
            self.set_epoch(stamp_ns_of(data))
        truth = cast(TruthSample, self.decoder.decode(topics.TRUTH, data))
        samples = self._sensors.sense(truth)
        for sample in self._inertial.complete(truth, self._wire.exchange(truth, samples) if self._wire else samples):
            for topic, message in self.encoder.encode(sample):
                if topic in self._published:
                    self.send(topic, message)
            if self._out and isinstance(sample, EchogramSample):
                self._pings.append(sample)
        if self.lockstep:
            self._member.finish_tick(self.encoder.stamp_ns(truth.time_s))
            self._sensed.publish(self._member.step(self.sent))


def _obey(fault: Callable[[], None], _: Any, response: Any) -> Any:
    try:
        fault()
        response.success = True
    except (InputError, OSError) as error:
        response.message = str(error)
    return response


main = SensorsNode.main
