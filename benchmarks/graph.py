"""The lock-step graph beside `isurus simulate`'s loop, on the same scenario. Needs the built package sourced.

python -m benchmarks.graph [SCENARIO]
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.on_graph import own_domain
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey
from isurus_tools.graph.processes import Processes
from isurus_tools.graph.table import SURVEY


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "aveiro"
    scenario = load_scenario(name)
    next(iter(Survey(scenario, 1)))  # compiles
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        began = time.perf_counter()
        flown_s = record(scenario, 1, folder).truth.time_s
        plain_s = time.perf_counter() - began

        began = time.perf_counter()
        with (
            own_domain(),
            (folder / "log").open("wb") as output,
            Processes(SURVEY.nodes(scenario=name, out=folder / "graph"), output=output) as processes,
        ):
            statuses = processes.wait()
        graph_s = time.perf_counter() - began
        log = (folder / "log").read_text()
        if any(statuses.values()):
            sys.exit(log)
        plain, graph = (np.loadtxt(at / "truth.csv", delimiter=",", skiprows=1) for at in (folder, folder / "graph"))

    flying = re.findall(r"at (\S+) times real time", log)[0]
    apart_m = np.abs(plain[: len(graph)] - graph[: len(plain)]).max()
    print(f"{name}: {flown_s:.0f} s flown, bag included")
    print(f"  one process, no ROS   {plain_s:7.1f} s  {flown_s / plain_s:6.0f}x real time")
    print(f"  five nodes            {graph_s:7.1f} s  {flown_s / graph_s:6.0f}x real time (target 20x)")
    print(f"  five nodes, once started          {flying}x real time")
    print(f"  the graph takes {graph_s / plain_s:.1f} times as long; the true tracks are at most {apart_m:.4f} m apart")


if __name__ == "__main__":
    main()
