"""What the simulator's nodes share."""

from pathlib import Path

from isurus_core.messages.bag import require_unused
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_sim.faults import with_faults
from isurus_sim.scenario import load_scenario


class SimulatorNode(IsurusNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.realm = Realm(self, simulated=True)
        self.title = self.parameter("scenario", "aveiro", "A scenario file, or a built-in name.")
        self.scenario = load_scenario(self.title)
        self.seed = self.parameter("seed", 1, "Of the world's errors and the noise; 0 gives perfect instruments.")
        self.scenario = with_faults(self.scenario, self.seed)
        self.mission = self.scenario.mission
        self.set_epoch(int(self.scenario.simulation.start_time_s) * 10**9)

    def declare_out(self, *files: str) -> Path | None:
        out = self.parameter("out", "", f"A folder for {' and '.join(files)}. If empty, nothing is written.")
        if not out:
            return None
        folder = Path(out).expanduser()
        require_unused(*(folder / name for name in files))
        return folder
