"""What only the autopilot listens to: the battery's gauge, the leak sensor, and the crew."""

import math
from collections.abc import Sequence

from isurus_core.vehicle import BatterySample, HandledSample, LeakSample, TruthSample
from isurus_sim.schema.faults import CARRIED
from isurus_sim.schema.sensors import LinkKeys, SensorKeys
from isurus_sim.sensors.parts import Run, Sensor, any_acts, single


class BatteryGauge(Sensor):
    """It counts charge, at a constant voltage."""

    def __init__(self, run: Run, keys: SensorKeys) -> None:
        super().__init__(run, "battery", keys, keys.rate)
        self._battery = run.scenario.simulation.vehicle.battery
        self._other_shares = [(fault.size or 0.0) / 100 for fault in run.world.faults_of("second_battery")]

    def measure(self, truth: TruthSample) -> Sequence[BatterySample]:
        battery, volts = self._battery, self._battery.voltage
        left_wh = max(battery.capacity * battery.charge - truth.energy_used_wh, 0.0)
        share = left_wh / battery.capacity
        if self._other_shares:  # as MAVROS gives them: whole per cent, and neither charge nor capacity
            unmetered = BatterySample(truth.time_s, single(volts), math.nan, math.nan, math.nan)
            return [
                unmetered._replace(share=single(round(each, 2)), location=f"id{number}")
                for number, each in enumerate([share, *self._other_shares])
            ]
        values = volts, -truth.power_w / volts, left_wh / volts, battery.capacity / volts, share
        return (BatterySample(truth.time_s, *map(single, values)),)  # type: ignore[arg-type]


class LeakSensor(Sensor):
    def __init__(self, run: Run, keys: SensorKeys) -> None:
        super().__init__(run, "leak", keys, keys.rate)
        self._leaks = run.world.faults_of("leak")

    def measure(self, truth: TruthSample) -> Sequence[LeakSample]:
        return (LeakSample(truth.time_s, any_acts(self._leaks, truth.time_s)),)


class Crew(Sensor):
    """It gives no order to start while it carries the vehicle, and says when it drives it astern by hand."""

    def __init__(self, run: Run) -> None:
        super().__init__(run, "crew", LinkKeys(), 1 / run.scenario.simulation.step)
        self._launch_s = sum(fault.duration or 0.0 for fault in run.world.faults_of(*CARRIED))
        self._astern = run.world.faults_of("astern")

    def measure(self, truth: TruthSample) -> Sequence[HandledSample]:
        handled = truth.time_s < self._launch_s or any(fault.repeats_at(truth.time_s) for fault in self._astern)
        return (HandledSample(truth.time_s),) if handled else ()
