"""The simulated instruments."""

from typing import cast

from isurus_core.messages import topics
from isurus_core.payload import EchogramSample
from isurus_core.ros import qos
from isurus_core.ros.lockstep import SENSED, Member, Step
from isurus_core.vehicle import TruthSample
from isurus_sim.echogram_file import write_echogram
from isurus_sim.nodes.base import SimulatorNode
from isurus_sim.sensors import Sensors


class SensorsNode(SimulatorNode):
    def __init__(self) -> None:
        super().__init__("sensors")
        self.declare_lockstep()
        self._out = self.declare_out("echogram.nc")
        self._pings: list[EchogramSample] = []
        self._sensors = Sensors(self.scenario, self.seed)

    def work(self) -> None:
        self.advertise(*topics.SENSORS)
        self._sensed = self.create_publisher(Step, SENSED, qos.LOCKSTEP)
        self._member = Member(self, "sensors")
        self.listen(topics.TRUTH, self._on_tick)
        self.spin()

    def close(self) -> None:
        pings, self._pings = self._pings, []
        if self._out and pings:
            self._out.mkdir(parents=True, exist_ok=True)
            write_echogram(self._out / "echogram.nc", pings, self.encoder.epoch_ns / 1e9)

    def _on_tick(self, data: bytes) -> None:
        truth = cast(TruthSample, self.decoder.decode(topics.TRUTH, data))
        for sample in self._sensors.sense(truth):
            self.send_sample(sample)
            if self._out and isinstance(sample, EchogramSample):
                self._pings.append(sample)
        self._member.finish_tick(self.encoder.stamp_ns(truth.time_s))
        self._sensed.publish(self._member.step(self.sent))


main = SensorsNode.main
