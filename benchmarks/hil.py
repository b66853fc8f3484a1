"""Whole missions through pseudo-terminals and the driver nodes, beside the same seeds flown directly."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.on_graph import rms_errors_m, running, scenario_file
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_tools.graph.hil import HIL

# The direct run pings as the modem's driver does.
AS_THE_MODEM = {"simulation.sensors.lbl.interrogation": "common", "simulation.sensors.lbl.period": 2}
WIRED = {"compass": "tcm2:sim", "lbl": "micromodem:sim", "gnss": "nmea:sim"}


def errors_m(name: str, seed: int, speed: float, folder: Path) -> list[float]:
    scenario = scenario_file(folder, name, AS_THE_MODEM)
    (folder / "direct").mkdir()
    record(load_scenario(scenario), seed, folder / "direct")
    rows = HIL.nodes(scenario=scenario, seed=seed, out=folder / "run", speed=speed, **WIRED)
    with running(rows, folder, quiet=True) as graph:
        if any(graph.wait().values()) or "the vehicle completed" not in graph.output:
            sys.exit(graph.output)
    return [*rms_errors_m(folder / "direct"), *rms_errors_m(folder / "run")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="demo")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--speed", type=float, default=1, help="times real time; at 1 the stamps are the wall clock's")
    arguments = parser.parse_args()
    print("RMS error in m   direct: live, smoothed   through the ports: live, smoothed")
    rows = []
    for seed in range(1, arguments.seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(errors_m(arguments.scenario, seed, arguments.speed, Path(folder)))
        print("seed {:<3} {:21.3f} {:9.3f} {:25.3f} {:9.3f}".format(seed, *rows[-1]), flush=True)
    direct, wired = np.sqrt(np.mean(np.square(rows), axis=0)).reshape(2, 2)
    print("through the ports over direct: {:.2f} live, {:.2f} smoothed (target 1.2)".format(*wired / direct))


if __name__ == "__main__":
    main()
