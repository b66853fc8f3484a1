"""All the instruments of one vehicle."""

from isurus_core.vehicle import Command, HoverCommand, TruthSample
from isurus_sim.faults import with_faults
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import CARRIED
from isurus_sim.sensors.camera import Camera
from isurus_sim.sensors.ctd import Ctd
from isurus_sim.sensors.echosounder import Echosounder
from isurus_sim.sensors.housekeeping import BatteryGauge, Crew, LeakSensor
from isurus_sim.sensors.lbl import Lbl
from isurus_sim.sensors.navigation import Compass, DepthCell, Dvl, Encoder, Gnss, ThrustReport
from isurus_sim.sensors.parts import Run, Sample
from isurus_sim.sensors.tracker import Tracker
from isurus_sim.sensors.usbl import Usbl

__all__ = ["Sample", "Sensors"]


class Sensors:
    """They know the vehicle from a truth sample at each tick, and from its commands."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        scenario = with_faults(scenario, seed)
        run, keys, plane = Run(scenario, seed), scenario.simulation.sensors, scenario.plane
        self.compass, self.fleet = Compass(run, keys.compass), run.fleet
        trackers = {name: Tracker(run, name) for name in run.fleet.craft}
        self._thrust = ThrustReport(run, keys.thrust) if keys.thrust and scenario.platform == "hovering" else None
        fitted = (
            self.compass,
            Encoder(run, keys.propeller) if scenario.platform == "torpedo" else self._thrust,
            DepthCell(run, keys.depth),
            Dvl(run, keys.dvl) if keys.dvl else None,
            Gnss(run, keys.gnss, plane) if keys.gnss and plane else None,
            *trackers.values(),
            Lbl(run, keys.lbl) if keys.lbl and scenario.lbl_beacons else None,
            Usbl(run, keys.usbl, trackers) if keys.usbl else None,
            Ctd(run, keys.ctd) if keys.ctd else None,
            Echosounder(run, keys.echosounder) if keys.echosounder else None,
            Camera(run, keys.camera) if keys.camera else None,
            BatteryGauge(run, keys.battery),
            LeakSensor(run, keys.leak) if keys.leak else None,
            Crew(run) if run.world.faults_of(*CARRIED, "astern") else None,
        )
        self._sensors = [sensor for sensor in fitted if sensor]

    def hear(self, command: Command) -> None:
        if self._thrust and isinstance(command, HoverCommand):
            self._thrust.told = command.forward, command.starboard

    def sense(self, truth: TruthSample) -> list[Sample]:
        """What has arrived by this tick, always in the same order of instruments."""
        arrived: list[Sample] = []
        if self.fleet.craft:
            self.fleet.follow(*truth[:3])
        for sensor in self._sensors:
            sensor.sense(truth, arrived)
        return arrived
